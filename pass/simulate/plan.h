/* What is worked out once for a function, before it runs. */
#ifndef SMF_PLAN_H
#define SMF_PLAN_H

#include "simulate/machine.h"

#define SMF_NEVER UINT32_MAX

/* What lies between a branch and the point where its sides meet again. */
struct smf_region {
    SMF_VECTOR(uint32_t) merged; /* the registers that it writes and other code writes too */
    uint64_t writes;             /* the places that it may write */
    uint64_t fills;              /* those of them where it does not only accumulate */
    bool stores_locally, signals;
    bool is_loop; /* the branch lies in its own region */
};

struct smf_basic_block {
    uint32_t first, end; /* instructions */
    SMF_VECTOR(uint32_t) successors, predecessors;
    uint32_t meeting;  /* the block where all paths from here to the end meet first */
    uint32_t distance; /* in blocks to the function's end; SMF_NEVER if all paths trap or loop */
    const struct smf_region *region;
    uint32_t visitor;
};

struct smf_plan {
    SMF_VECTOR(struct smf_basic_block) blocks;
    uint32_t *block_of; /* for each instruction */
    uint64_t *writes;   /* for each instruction, the places that it may write */
    bool *has_run;      /* for each instruction on memory: some run has checked it */
    uint32_t slot_count;
    bool *is_merged; /* for each slot */
};

/* The function's code, decoded and planned on first use. NULL if another unit has it. */
struct smf_code *smf_kernel_code(struct smf_kernel *kernel, const struct smf_function *function);

/* Whether the instruction ends the thread with an error, as a failed assertion does. */
bool smf_op_traps(const struct smf_kernel *kernel, const struct smf_op *op);

/* Of a call; an SMF_TERM_NONE if it is malformed. */
static inline const struct smf_term *smf_call_target(const struct smf_op *op) {
    return smf_term_at(op, op->result_count != 0);
}

static inline size_t smf_op_index(const struct smf_op *op) {
    return (size_t)(op - op->code->ops.items);
}

static inline uint32_t smf_block_index(const struct smf_op *op) {
    return op->code->plan->block_of[smf_op_index(op)];
}

static inline struct smf_basic_block *smf_block_at(const struct smf_op *op) {
    return &op->code->plan->blocks.items[smf_block_index(op)];
}

/* control_flow.c */
/* Adds what the instruction does to memory and to other threads. */
void smf_region_add(struct smf_region *region, const struct smf_op *op);
void smf_plan_blocks(struct smf_kernel *kernel, struct smf_code *code);
const struct smf_region *smf_region_of(struct smf_machine *machine, const struct smf_op *branch);

/* slice.c: finds the instructions that feed a check, and where addresses come from. */
void smf_plan_slice(struct smf_kernel *kernel, struct smf_code *code);

#endif
