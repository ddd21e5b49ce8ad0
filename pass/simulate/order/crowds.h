/* Indices from data may be meant to differ, as those of a permutation do. They cannot once the
 * threads have stored to more places, between two barriers, than the variable has. */
#ifndef SMF_CROWDS_H
#define SMF_CROWDS_H

#include "simulate/events.h"

/* All zeros is an empty one. */
struct smf_crowds {
    uint32_t floor;  /* the barrier since which the stores are counted */
    uint64_t *bytes; /* for each place; NULL until there is such a store */
    /* A bit for each pair of thread and address. Pairs that share one only make the count low. */
    uint64_t *seen;
};

void smf_crowds_touch(struct smf_crowds *crowds, const struct smf_touch *touch);

/* Whether the variable that holds this address has too few elements for those stores. */
bool smf_is_crowded(const struct smf_crowds *crowds, const struct smf_machine *machine,
                    uint32_t address);

#endif
