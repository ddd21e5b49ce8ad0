/* The control flow of one function: its basic blocks, loops, post-dominators, and which branches
 * decide whether a block runs. A path into a trap does not count, since no launch may take it. */
#ifndef SMF_CONTROL_H
#define SMF_CONTROL_H

#include "machine/kernel.h"

#define SMF_NOWHERE UINT32_MAX

typedef SMF_VECTOR(uint32_t) smf_indices;

/* What some code does. */
struct smf_effects {
    uint64_t fills; /* a bit for each shared variable that it stores to; see smf_place_bit */
    bool touches_shared, synchronizes;
    bool stores;       /* to other than global memory */
    bool is_pipelined; /* it has an mbarrier or an asynchronous operation */
};

void smf_add_effects(struct smf_effects *effects, const struct smf_instance *instance,
                     const struct smf_op *op);
/* Returns whether that adds any. */
bool smf_unite_effects(struct smf_effects *into, const struct smf_effects *more);

struct smf_basic_block {
    uint32_t first, end; /* ops */
    smf_indices successors, predecessors;
    smf_indices controllers; /* the blocks on whose branches it is control dependent */
    uint32_t join;           /* its immediate post-dominator */
    uint32_t distance;       /* from the function's end; SMF_NOWHERE if it can only trap or loop */
    bool is_in_loop, leaves_loop;
    struct smf_effects controlled; /* of all that its branch decides */

    /* For smf_merged_at. */
    smf_indices branches; /* the blocks that have this one as their join */
    const struct smf_merged *merged;
    uint32_t visitor;
};

struct smf_control {
    const struct smf_instance *instance;
    SMF_VECTOR(struct smf_basic_block) blocks;
    uint32_t *block_of;  /* by op */
    uint32_t *merged_at; /* by register: the last join whose list has it, plus 1 */
};

struct smf_merged {
    SMF_VECTOR(struct smf_slot) slots;
};

void smf_control_build(struct smf_arena *arena, struct smf_control *control,
                       const struct smf_instance *instance);

/* The registers whose value at this join depends on the way that led there. */
const struct smf_merged *smf_merged_at(struct smf_arena *arena, struct smf_control *control,
                                       uint32_t join);

bool smf_op_traps(const struct smf_op *op);

/* Variables may share a bit. */
static inline uint64_t smf_place_bit(const struct smf_place *place) {
    return place->is_dynamic ? 1 : (uint64_t)2 << place->variable->index % 63;
}

#endif
