/* A block's shared memory exists only while the block runs. An access from another block must come
 * after its start and before its exit, and the copies to and from it must be over when it exits. */
#ifndef SMF_LIFETIMES_H
#define SMF_LIFETIMES_H

#include "order/touches.h"

/* An access that may lie outside that time. */
struct smf_stray {
    struct smf_party party;
    const struct smf_memory *memory;
    uint64_t offset;
    uint32_t size;
    bool is_early;
};

/* Start with the first three set. */
struct smf_lifetimes {
    struct smf_order *order;
    void (*found)(void *context, const struct smf_stray *stray);
    void *context;
    struct smf_names index;
    /* The latest of each actor in each block. One that has no lanes is of an earlier cluster. */
    SMF_VECTOR(struct smf_visit *) visits;
    struct smf_visit *last;
};

void smf_lifetimes_reset(struct smf_lifetimes *lifetimes);
/* For another block's shared memory, and for an asynchronous access. */
void smf_lifetimes_touch(struct smf_lifetimes *lifetimes, const struct smf_access *access,
                         const struct smf_touch *touch);
/* After the order has heard of it. */
void smf_lifetimes_exit(struct smf_lifetimes *lifetimes, const struct smf_block *block);

#endif
