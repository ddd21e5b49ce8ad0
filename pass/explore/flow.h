/* What each value of a kernel depends on, as a graph that can be sliced. It only chooses and weighs
 * guesses, so it need not be exact: memory is one node for each variable. */
#ifndef SMF_FLOW_H
#define SMF_FLOW_H

#include "explore/control.h"

enum smf_node_kind {
    SMF_NODE_RESULT,  /* one of an op's, or the op itself if it has none */
    SMF_NODE_MERGE,   /* a register that several ops write */
    SMF_NODE_MEMORY,  /* what is stored in it */
    SMF_NODE_CONTROL, /* whether a basic block runs */
};

/* What a value is used as, itself or after little change. */
enum smf_use {
    SMF_USED_AS_POINTER = 1 << 0, /* by cvta, or as it is in an address */
    SMF_ADDED_TO_ADDRESS = 1 << 1,
    SMF_USED_AS_REAL = 1 << 2,
    SMF_USED_AS_FACTOR = 1 << 3,
    SMF_USED_AS_DIVISOR = 1 << 4,
    SMF_USED_AS_SHIFT = 1 << 5,
    SMF_USED_AS_LIMIT = 1 << 6,  /* in an ordered comparison, or cut to 32 bits */
    SMF_USED_AS_OFFSET = 1 << 7, /* of a block's index, or of a loaded one */
};

struct smf_node {
    const struct smf_op *op; /* NULL for the other kinds */
    /* Of a result: a node for each of the op's slots and then its guard, or SMF_NOWHERE. */
    uint32_t *sources;
    uint32_t source_count;
    uint32_t memory;  /* what a load may find, or SMF_NOWHERE */
    uint32_t control; /* of its block, or SMF_NOWHERE */
    uint32_t input;   /* for whoever knows the kernel's inputs; 0 at first */
    uint32_t visitor;
    uint8_t kind, uses;
    uint8_t result; /* which of the op's it is */
};

/* One function of the kernel. Its ops and blocks are numbered from these on. */
struct smf_flow_part {
    struct smf_control control;
    uint32_t first_op, first_block;
};

struct smf_flow {
    struct smf_arena *arena;
    SMF_VECTOR(struct smf_flow_part) parts;
    struct smf_map part_of; /* by code */
    uint32_t op_count, block_count;
    uint32_t *first_node; /* by op number */
    SMF_VECTOR(struct smf_node) nodes;
    smf_indices slice;
    uint32_t visitor;
};

void smf_flow_build(struct smf_arena *arena, struct smf_flow *flow,
                    const struct smf_loaded_kernel *kernel);

static inline struct smf_flow_part *smf_part_of(const struct smf_flow *flow,
                                                const struct smf_code *code) {
    return code == flow->parts.items->control.instance->code ? flow->parts.items
                                                             : smf_map_get(&flow->part_of, code);
}

static inline uint32_t smf_op_number(const struct smf_flow *flow, const struct smf_op *op) {
    return smf_part_of(flow, op->code)->first_op + op->index;
}

static inline struct smf_basic_block *smf_block_of(const struct smf_flow *flow,
                                                   const struct smf_op *op) {
    const struct smf_control *control = &smf_part_of(flow, op->code)->control;
    return &control->blocks.items[control->block_of[op->index]];
}

static inline uint32_t smf_block_number(const struct smf_flow *flow, const struct smf_op *op) {
    const struct smf_flow_part *part = smf_part_of(flow, op->code);
    return part->first_block + part->control.block_of[op->index];
}

static inline struct smf_node *smf_node_of(const struct smf_flow *flow, const struct smf_op *op) {
    return &flow->nodes.items[flow->first_node[smf_op_number(flow, op)]];
}

/* The node behind one of the op's slots; NULL for a literal, or a register that nothing writes. */
const struct smf_node *smf_source_of(const struct smf_flow *flow, const struct smf_node *node,
                                     size_t slot);

/* Whether that slot has one value in every launch, as a literal or by way of moves and sums. */
bool smf_constant_of(const struct smf_flow *flow, const struct smf_node *node, size_t slot,
                     int64_t *value);

/* Skips moves and conversions between integers. */
const struct smf_node *smf_origin_of(const struct smf_flow *flow, const struct smf_node *node);

/* The index of the op's source of this number among its slots; past them if there is none. */
size_t smf_source_slot(const struct smf_op *op, unsigned number);

/* The origin of the op's source of this number. */
static inline const struct smf_node *smf_operand_of(const struct smf_flow *flow,
                                                    const struct smf_node *node, unsigned number) {
    return smf_origin_of(flow, smf_source_of(flow, node, smf_source_slot(node->op, number)));
}

enum smf_slicing {
    SMF_SLICE_OPERANDS = 1,  /* of the op that is asked about, with its guard */
    SMF_SLICE_ADDRESSES = 2, /* of that op alone */
    SMF_SLICE_GUARD = 4,
    SMF_SLICE_CONTROL = 8, /* its guard, and the branches that lead to it */
};

/* The nodes that these parts of the op depend on, nearest first. It lasts until the next slice. */
const smf_indices *smf_slice(struct smf_flow *flow, const struct smf_op *op, unsigned parts);

/* The integer operation of a node, which may be NULL; or SMF_INT_NONE. */
static inline enum smf_operation smf_operation_of(const struct smf_node *node) {
    return node && node->op && node->op->form->action == SMF_DO_INTEGER ? node->op->form->operation
                                                                        : SMF_INT_NONE;
}

static inline bool smf_is_ordered(const struct smf_form *form) {
    return !(form->comparison & SMF_LESS) != !(form->comparison & SMF_GREATER);
}

/* The special register that the node reads, or SMF_SPECIAL_COUNT. */
enum smf_special smf_special_of(const struct smf_node *node);

/* uses.c */

/* Whether 64 bits that are used so are more likely a pointer than a number. */
bool smf_is_pointer(unsigned uses);
void smf_flow_find_uses(struct smf_flow *flow);

#endif
