/* What each kind of user does with a value that carries an address. `operand` is the value's
 * position among the user's operands. */
#ifndef SMF_TRANSFER_H
#define SMF_TRANSFER_H

#include "llvm/flow/facts.h"

struct smf_step {
    struct smf_ir_flow *flow;
    struct smf_fact *fact;
    LLVMValueRef user;
    unsigned operand;
};

/* transfer_values.c: casts, arithmetic, and whatever the others do not take. */
void smf_transfer_value(const struct smf_step *step, LLVMOpcode opcode);
/* The user has two operands. */
void smf_transfer_arithmetic(const struct smf_step *step, enum smf_operation operation);

/* transfer_aggregates.c: structs, arrays and vectors as values. */
void smf_transfer_extract(const struct smf_step *step, LLVMOpcode opcode);
void smf_transfer_insert(const struct smf_step *step, LLVMOpcode opcode);
void smf_transfer_shuffle(const struct smf_step *step);
/* The user is a constant aggregate, or the global that the value initialises. */
void smf_transfer_constant(const struct smf_step *step);

/* transfer_memory.c */
void smf_transfer_load(const struct smf_step *step);
void smf_transfer_store(const struct smf_step *step);
void smf_transfer_atomic(const struct smf_step *step);
void smf_transfer_memory_intrinsic(const struct smf_step *step, const char *name);
void smf_transfer_by_value(const struct smf_step *step);
void smf_carry_definition(struct smf_ir_flow *flow, const struct smf_definition *definition,
                          struct smf_carried carried);
/* `carried` has the shape that `pointer` is to have. */
void smf_carry_into_memory(struct smf_ir_flow *flow, LLVMValueRef pointer,
                           struct smf_carried carried);

/* transfer_calls.c */
void smf_transfer_call(const struct smf_step *step);
void smf_transfer_return(const struct smf_step *step);
void smf_follow_outcome(struct smf_ir_flow *flow, struct smf_fact *outcome);

/* transfer_intrinsics.c: a call to a function without a body. */
void smf_transfer_intrinsic(const struct smf_step *step, const char *name);

/* transfer_assembly.c */
void smf_transfer_assembly(const struct smf_step *step);

static inline void smf_step_escapes(const struct smf_step *step) {
    smf_record_effect(step->flow, step->fact->carried.root, SMF_ESCAPES);
}

#endif
