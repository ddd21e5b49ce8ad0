/* A block's shared memory exists only while the block runs. Finds the accesses that are not ordered
 * within that time: those of other blocks of the cluster, and its own bulk stores. */
#ifndef SMF_LIFETIMES_H
#define SMF_LIFETIMES_H

#include "simulate/order/shadow.h"

struct smf_stray {
    struct smf_party party;
    uint32_t address, size;
    bool is_early; /* the block may not have started; else it may have ended */
};

struct smf_lifetimes {
    struct smf_machine *machine;
    void (*handler)(struct smf_machine *machine, const struct smf_stray *stray);
    struct smf_visit *visits; /* by block, then by warp; NULL until there is one */
};

void smf_lifetimes_touch(struct smf_lifetimes *lifetimes, const struct smf_touch *touch);

/* The step's lanes have exited. */
void smf_lifetimes_exit(struct smf_lifetimes *lifetimes, const struct smf_step *step);

#endif
