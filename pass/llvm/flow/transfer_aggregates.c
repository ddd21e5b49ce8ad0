#include "llvm/flow/transfer.h"

/* Of the member that an instruction on aggregates or vectors names. */
static struct smf_position member_position(const struct smf_step *step, LLVMOpcode opcode) {
    const struct smf_module *module = step->flow->module;
    LLVMTypeRef type = LLVMTypeOf(LLVMGetOperand(step->user, 0));
    struct smf_position position = {0};
    if (opcode == LLVMExtractValue || opcode == LLVMInsertValue) {
        const unsigned *indices = LLVMGetIndices(step->user);
        for (unsigned i = 0; i < LLVMGetNumIndices(step->user); i++)
            position.bytes += smf_member_offset(module, &type, indices[i]);
        return position;
    }
    int64_t index = 0;
    if (smf_constant_integer(LLVMGetOperand(step->user, opcode == LLVMInsertElement ? 2 : 1),
                             &index))
        position.bytes = smf_member_offset(module, &type, (unsigned)index);
    else
        position.period = smf_module_size_of(module, LLVMGetElementType(type));
    return position;
}

void smf_transfer_extract(const struct smf_step *step, LLVMOpcode opcode) {
    struct smf_carried carried = step->fact->carried;
    if (carried.shape->kind != SMF_IN_AGGREGATE)
        return;
    struct smf_position position = member_position(step, opcode);
    carried.shape =
        smf_shape_after_extract(step->flow, carried.shape, position, LLVMTypeOf(step->user));
    carried.uncertain |= position.period != 0;
    smf_carry(step->flow, step->user, carried);
}

void smf_transfer_insert(const struct smf_step *step, LLVMOpcode opcode) {
    struct smf_carried carried = step->fact->carried;
    struct smf_position position = member_position(step, opcode);
    LLVMTypeRef inserted = LLVMTypeOf(LLVMGetOperand(step->user, 1));
    carried.uncertain |= position.period || (!step->operand && carried.shape->position.period);
    if (step->operand == 1) {
        carried.shape =
            smf_shape_after_insert(step->flow, SMF_IN_AGGREGATE, position, inserted, carried.shape);
    } else if (carried.shape->kind != SMF_IN_AGGREGATE ||
               (!position.period && !carried.shape->position.period &&
                smf_shape_after_extract(step->flow, carried.shape, position, inserted))) {
        return; /* overwritten */
    }
    smf_carry(step->flow, step->user, carried);
}

void smf_transfer_constant(const struct smf_step *step) {
    struct smf_carried carried = step->fact->carried;
    LLVMTypeRef member = LLVMTypeOf(step->fact->place.value);
    struct smf_position position = {0};
    if (!LLVMIsAGlobalVariable(step->user)) {
        LLVMTypeRef type = LLVMTypeOf(step->user);
        position.bytes = smf_member_offset(step->flow->module, &type, step->operand);
        carried.shape =
            smf_shape_after_insert(step->flow, SMF_IN_AGGREGATE, position, member, carried.shape);
        smf_carry(step->flow, step->user, carried);
    } else if (!smf_starts_with(smf_value_name(step->user), "llvm.")) {
        carried.shape =
            smf_shape_after_insert(step->flow, SMF_IN_MEMORY, position, member, carried.shape);
        smf_carry_into_memory(step->flow, step->user, carried);
    }
}

void smf_transfer_shuffle(const struct smf_step *step) {
    const struct smf_module *module = step->flow->module;
    struct smf_carried carried = step->fact->carried;
    LLVMTypeRef lane = LLVMGetElementType(LLVMTypeOf(step->user));
    if (!LLVMIsAInstruction(step->user) || carried.shape->kind != SMF_IN_AGGREGATE ||
        !smf_llvm_has_fixed_size(LLVMTypeOf(step->user))) {
        smf_step_escapes(step);
        return;
    }
    int64_t lane_bytes = (int64_t)smf_module_size_of(module, lane);
    int64_t lanes = LLVMGetVectorSize(LLVMTypeOf(step->fact->place.value));
    for (unsigned to = 0; to < LLVMGetVectorSize(LLVMTypeOf(step->user)); to++) {
        int64_t from = smf_llvm_shuffle_source(step->user, to) - (step->operand * lanes);
        const struct smf_pointer_shape *held =
            from < 0 || from >= lanes
                ? NULL
                : smf_shape_after_extract(step->flow, carried.shape,
                                          (struct smf_position){from * lane_bytes, 0}, lane);
        if (held)
            smf_carry(step->flow, step->user,
                      smf_reshaped(carried,
                                   smf_shape_after_insert(step->flow, SMF_IN_AGGREGATE,
                                                          (struct smf_position){to * lane_bytes, 0},
                                                          lane, held)));
    }
}
