/* The results of many launches, in many processes, as one. */
#ifndef SMF_LAUNCHES_H
#define SMF_LAUNCHES_H

#include "results/results.h"

/* The same for a fault in every launch that shows it, whatever its threads and addresses. */
const char *launch_finding_key(struct smf_arena *arena, const struct result_finding *each);

/* Start with {.whole.arena = ARENA}. */
struct launch_log {
    struct results whole; /* which has only what was not checked, until the log is closed */
    SMF_VECTOR(struct results *) kernels;
    struct smf_names by_key;
};

/* Takes in the results of a kernel's launches, or of none, and goes on borrowing their texts. */
void launch_log_add(struct launch_log *log, const struct results *launches);

/* In an order that does not depend on which process came first. */
struct results *launch_log_close(struct launch_log *log);

#endif
