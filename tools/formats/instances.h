/* Tells apart the instances of a template whose shortened names are the same. */
#ifndef SMF_INSTANCES_H
#define SMF_INSTANCES_H

#include "results/results.h"

/* Start with the results set. */
struct instances {
    const struct results *results;
    bool is_indexed;
    struct smf_names by_short_name;
};

/* Says which instance a finding is of, unless its own words do; else is empty. */
const char *describe_instance(struct instances *instances, struct smf_arena *arena,
                              const smemfix_finding *finding);

#endif
