#include "llvm/flow/arithmetic.h"
#include "llvm/flow/transfer.h"

static void pass_on(const struct smf_step *step) {
    smf_carry(step->flow, step->user, step->fact->carried);
}

static struct smf_offset integer_operand(const struct smf_step *step, unsigned index) {
    return smf_integer_of(&step->flow->integers, LLVMGetOperand(step->user, index));
}

static struct smf_offset gep_offset(struct smf_ir_flow *flow, LLVMValueRef gep) {
    struct smf_offset offset = {0};
    for (struct smf_gep_walk walk = {.gep = gep}; smf_gep_next(flow->module, &walk);) {
        struct smf_offset term = smf_offset_exact(walk.scale);
        if (walk.index)
            term = smf_offset_multiply(smf_integer_of(&flow->integers, walk.index), term);
        offset = smf_offset_add(offset, term);
    }
    return offset;
}

static const struct smf_pointer_shape *in_every_lane(const struct smf_step *step) {
    const struct smf_pointer_shape *shape = step->fact->carried.shape;
    LLVMTypeRef lane = LLVMGetElementType(LLVMTypeOf(step->user));
    return smf_shape_after_insert(
        step->flow, SMF_IN_AGGREGATE,
        (struct smf_position){0, smf_module_size_of(step->flow->module, lane)}, lane, shape);
}

static void transfer_gep(const struct smf_step *step) {
    struct smf_carried carried = step->fact->carried;
    if (step->operand != 0) {
        /* As an index, an address is most often one side of a pointer difference. */
        if (LLVMIsNull(LLVMGetOperand(step->user, 0)))
            smf_step_escapes(step);
        return;
    }
    bool is_vector = LLVMGetTypeKind(LLVMTypeOf(step->user)) != LLVMPointerTypeKind;
    bool is_in_lane = carried.shape->kind == SMF_IN_AGGREGATE;
    if (smf_is_plain_address(is_in_lane ? carried.shape->inner : carried.shape)) {
        carried.offset = smf_offset_add(carried.offset, gep_offset(step->flow, step->user));
        if (is_vector && !is_in_lane)
            carried.shape = in_every_lane(step);
    } else if (carried.shape->kind == SMF_IN_MEMORY && !is_vector) {
        struct smf_position by = smf_gep_position(step->flow->module, step->user);
        /* A loop that steps backward would make new positions without end. */
        if (by.bytes < 0)
            return;
        by.bytes = -by.bytes;
        carried.shape = smf_moved_shape(step->flow, carried.shape, SMF_IN_MEMORY, by);
    } else {
        smf_step_escapes(step);
        return;
    }
    smf_carry(step->flow, step->user, carried);
}

static void carry_changed(const struct smf_step *step, unsigned fate, struct smf_offset offset,
                          struct smf_encoding encoding) {
    struct smf_carried carried = step->fact->carried;
    if (fate & SMF_SHOWS_LOW_BITS)
        smf_record_effect(step->flow, carried.root, SMF_EXAMINES);
    if (!(fate & SMF_STAYS_ADDRESS))
        return;
    carried.offset = offset;
    if (encoding.shift || carried.shape->encoding.shift)
        carried.shape = smf_address_shape(step->flow, encoding);
    smf_carry(step->flow, step->user, carried);
}

void smf_transfer_arithmetic(const struct smf_step *step, enum smf_operation operation) {
    struct smf_offset offset = step->fact->carried.offset;
    struct smf_encoding encoding = step->fact->carried.shape->encoding;
    if (step->fact->carried.shape->kind != SMF_IS_ADDRESS) {
        smf_step_escapes(step);
    } else if (!step->operand || smf_commutes(operation)) {
        unsigned fate = smf_address_compute(operation, &offset, &encoding,
                                            integer_operand(step, !step->operand));
        carry_changed(step, fate, offset, encoding);
    }
}

static bool keeps_size(const struct smf_step *step) {
    return smf_module_size_of(step->flow->module, LLVMTypeOf(step->user)) ==
           smf_module_size_of(step->flow->module, LLVMTypeOf(step->fact->place.value));
}

static void transfer_cast(const struct smf_step *step) {
    LLVMTypeRef type = LLVMTypeOf(step->user);
    const struct smf_pointer_shape *shape = step->fact->carried.shape;
    LLVMTypeKind kind = LLVMGetTypeKind(type);
    if (shape->kind == SMF_IN_AGGREGATE && kind != LLVMVectorTypeKind) {
        /* Two halves packed into a descriptor: the low one still holds the address. */
        if (!shape->position.bytes && shape->inner->kind == SMF_IS_ADDRESS)
            smf_carry(step->flow, step->user, smf_reshaped(step->fact->carried, shape->inner));
    } else if (kind == LLVMIntegerTypeKind && shape->kind == SMF_IS_ADDRESS) {
        struct smf_offset offset = step->fact->carried.offset;
        struct smf_encoding encoding = shape->encoding;
        unsigned fate = smf_address_convert(LLVMGetIntTypeWidth(type), &offset, &encoding);
        carry_changed(step, fate, offset, encoding);
    } else if (kind == LLVMIntegerTypeKind || kind == LLVMPointerTypeKind ||
               (shape->kind == SMF_IN_AGGREGATE && keeps_size(step))) {
        pass_on(step);
    } else {
        smf_step_escapes(step);
    }
}

void smf_transfer_value(const struct smf_step *step, LLVMOpcode opcode) {
    switch (opcode) {
    case LLVMGetElementPtr:
        transfer_gep(step);
        break;
    case LLVMBitCast:
    case LLVMAddrSpaceCast:
    case LLVMPtrToInt:
    case LLVMIntToPtr:
    case LLVMTrunc:
    case LLVMZExt:
    case LLVMSExt:
        transfer_cast(step);
        break;
    case LLVMPHI:
        pass_on(step);
        break;
    case LLVMSelect: {
        struct smf_offset condition = integer_operand(step, 0);
        if (!smf_offset_is_exact(condition) || (condition.constant != 0) == (step->operand == 1))
            pass_on(step);
        break;
    }
    case LLVMExtractValue:
    case LLVMExtractElement:
        smf_transfer_extract(step, opcode);
        break;
    case LLVMInsertValue:
    case LLVMInsertElement:
        smf_transfer_insert(step, opcode);
        break;
    case LLVMShuffleVector:
        smf_transfer_shuffle(step);
        break;
    case LLVMICmp:
    case LLVMSwitch:
        break;
    default:
        if (smf_llvm_is_disjoint_or(step->user) && smf_is_plain_address(step->fact->carried.shape))
            smf_transfer_arithmetic(step, SMF_INT_ADD);
        else if (smf_operation_of(opcode))
            smf_transfer_arithmetic(step, smf_operation_of(opcode));
        else if (smf_llvm_is_freeze(step->user) ||
                 (LLVMIsAGlobalAlias(step->user) && !smf_llvm_is_interposable(step->user)))
            pass_on(step);
        else if (!opcode && (LLVMIsAGlobalVariable(step->user) || !LLVMIsAGlobalValue(step->user)))
            smf_transfer_constant(step);
        else
            smf_step_escapes(step);
    }
}
