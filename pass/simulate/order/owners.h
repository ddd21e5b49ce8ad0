/* A quick filter in front of the shadow: for each word, who has touched it since the last barrier
 * of all threads, and how. Most accesses meet no other thread's there, and need no closer look. */
#ifndef SMF_OWNERS_H
#define SMF_OWNERS_H

#include "simulate/events.h"
#include "simulate/order/clocks.h"

/* All zeros is an empty one. */
struct smf_owners {
    struct smf_owner *words;
    size_t count;
};

/* Adds these lanes of a touch. Returns whether one of them may conflict with an earlier access. */
bool smf_owners_add(struct smf_owners *owners, const struct smf_order *order,
                    const struct smf_touch *touch, uint32_t lanes);

#endif
