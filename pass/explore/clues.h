/* What a kernel's code shows of the block and the cluster that it is meant for. */
#ifndef SMF_CLUES_H
#define SMF_CLUES_H

#include "explore/subject.h"

struct smf_clues {
    bool reads[3];       /* each axis of the thread's index */
    bool flattens;       /* those into one, as cooperative groups do for any block */
    bool knows_warps;    /* so it expects whole ones */
    bool has_warpgroups; /* or whole groups of four */
    bool trades_registers;
    bool has_block_barrier, has_warp_barrier, uses_cluster;
    uint32_t row;           /* what it multiplies y by, to add x; or 0 */
    uint32_t widest[3];     /* of an axis of which it takes only the low bits; else 0 */
    uint32_t plane;         /* what it multiplies z by, to add a sum with x in it; or 0 */
    uint32_t least;         /* threads that some barrier counts */
    smf_indices tested[3];  /* what it compares each axis of the block's size with */
    smf_indices strides[3]; /* what it multiplies an outer index by, to add the thread's */
    smf_indices limits;     /* what it compares the thread's index with */
    smf_indices factors;    /* any of which may be the pitch of an array's rows */
};

struct smf_clues smf_read_clues(const struct smf_subject *subject);

/* shapes.c: the blocks and clusters that the kernel may be meant for, likeliest first. */
smf_shapes smf_plausible_shapes(const struct smf_subject *subject, const struct smf_clues *clues);

#endif
