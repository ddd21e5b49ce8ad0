#include "llvm/flow/transfer.h"

/* No shared-memory load or store is wider; the back end splits what is. */
enum { WIDEST_ACCESS = 16 };

static uint32_t smaller(uint64_t a, uint32_t b) {
    return a < b ? (uint32_t)a : b;
}

static uint32_t widest_part(uint64_t size) {
    uint32_t part = WIDEST_ACCESS;
    while (size && part > size)
        part /= 2;
    return part;
}

/* The back end splits an access down to the alignment that it claims, and joins neighbours up to
 * it. So the claim is needed as far as the size goes, and beyond that it is advisory. */
static void record_claimed(const struct smf_step *step, struct smf_traced_access access,
                           unsigned claim) {
    uint32_t useful = smaller(claim ? claim : 1, WIDEST_ACCESS);
    access.need = smaller(useful, widest_part(access.size));
    smf_record_access(step->flow, step->fact, step->user, access);
    if (useful > access.need) {
        access.need = useful;
        access.size = 0;
        access.certainty = SMF_POSSIBLE;
        access.is_advisory = true;
        smf_record_access(step->flow, step->fact, step->user, access);
    }
}

static void record_typed(const struct smf_step *step, const char *operation, uint8_t effects,
                         LLVMTypeRef type) {
    if (!smf_llvm_has_fixed_size(type)) {
        smf_step_escapes(step);
        return;
    }
    LLVMTargetDataRef layout = step->flow->module->layout;
    struct smf_traced_access access = {.size = LLVMStoreSizeOfType(layout, type),
                                       .effects = effects,
                                       .operation = operation,
                                       .element = type};
    unsigned claim = LLVMGetAlignment(step->user);
    if (access.size)
        record_claimed(step, access, claim ? claim : LLVMABIAlignmentOfType(layout, type));
}

void smf_carry_definition(struct smf_ir_flow *flow, const struct smf_definition *definition,
                          struct smf_carried carried) {
    SMF_EACH (load, definition->loads)
        smf_carry(flow, *load, carried);
    SMF_EACH (merge, definition->merges)
        smf_carry_to(flow, (struct smf_fact_place){.kind = SMF_AT_MERGE, .merge = *merge}, carried);
}

void smf_carry_into_memory(struct smf_ir_flow *flow, LLVMValueRef pointer,
                           struct smf_carried carried) {
    if (!carried.shape) {
        smf_record_effect(flow, carried.root, SMF_ESCAPES);
        return;
    }
    struct smf_position position;
    LLVMValueRef base = smf_pointer_base(flow->module, &flow->slots, pointer, &position);
    carried.shape = smf_moved_shape(flow, carried.shape, SMF_IN_MEMORY, position);
    /* Stores to memory are not put in order, so another may have come between. */
    carried.uncertain |= !LLVMIsAGlobalVariable(base) || !LLVMIsGlobalConstant(base);

    bool is_parameter = LLVMIsAArgument(base) && !smf_llvm_is_byval(base) &&
                        !smf_module_is_kernel(flow->module, LLVMGetParamParent(base));
    if (is_parameter)
        smf_carry_to(flow, (struct smf_fact_place){.kind = SMF_AT_PARAMETER, .value = base},
                     carried);
    else if (!LLVMIsAAllocaInst(base))
        smf_record_effect(flow, carried.root, SMF_ESCAPES);
    /* Other functions can read a global, and there a parameter means nothing. */
    if (LLVMIsAConstant(base) && !(LLVMIsAGlobalVariable(base) && carried.root->variable))
        return;
    smf_carry(flow, base, carried);
}

void smf_transfer_load(const struct smf_step *step) {
    struct smf_carried carried = step->fact->carried;
    LLVMTypeRef type = LLVMTypeOf(step->user);
    if (smf_is_plain_address(carried.shape)) {
        record_typed(step, "load", SMF_READS, type);
    } else if (carried.shape->kind == SMF_IN_MEMORY) {
        carried.shape =
            smf_shape_after_extract(step->flow, carried.shape, (struct smf_position){0}, type);
        smf_carry(step->flow, step->user, carried);
    }
}

void smf_transfer_store(const struct smf_step *step) {
    struct smf_ir_flow *flow = step->flow;
    struct smf_carried carried = step->fact->carried;
    LLVMTypeRef type = LLVMTypeOf(LLVMGetOperand(step->user, 0));
    if (step->operand == 1) {
        if (smf_is_plain_address(carried.shape))
            record_typed(step, "store", SMF_WRITES, type);
        return;
    }
    const struct smf_definition *definition = smf_slot_definition(&flow->slots, step->user);
    if (definition) {
        smf_carry_definition(flow, definition, carried);
        return;
    }
    carried.shape =
        smf_shape_after_insert(flow, SMF_IN_MEMORY, (struct smf_position){0}, type, carried.shape);
    smf_carry_into_memory(flow, LLVMGetOperand(step->user, 1), carried);
}

void smf_transfer_atomic(const struct smf_step *step) {
    if (step->operand != 0 || !smf_is_plain_address(step->fact->carried.shape)) {
        smf_step_escapes(step);
        return;
    }
    LLVMTypeRef type = LLVMTypeOf(LLVMGetOperand(step->user, 1));
    uint64_t size = smf_module_size_of(step->flow->module, type);
    smf_record_access(step->flow, step->fact, step->user,
                      (struct smf_traced_access){.size = size,
                                                 .need = widest_part(size),
                                                 .effects = SMF_READS | SMF_WRITES,
                                                 .operation = "atomic",
                                                 .element = type});
}

void smf_transfer_memory_intrinsic(const struct smf_step *step, const char *name) {
    struct smf_carried carried = step->fact->carried;
    bool is_set = smf_starts_with(name, "llvm.memset");
    if (step->operand > (is_set ? 0 : 1))
        return;
    struct smf_offset length = smf_integer_of(&step->flow->integers, LLVMGetOperand(step->user, 2));
    bool is_sized = smf_offset_is_exact(length);
    if (is_sized && length.constant <= 0)
        return;

    if (smf_is_plain_address(carried.shape)) {
        struct smf_traced_access access = {.size = is_sized ? (uint64_t)length.constant : 0,
                                           .effects = step->operand ? SMF_READS : SMF_WRITES,
                                           .certainty = is_sized ? SMF_CERTAIN : SMF_POSSIBLE,
                                           .writes_constant = is_set,
                                           .operation = is_set ? "memset" : "copy"};
        record_claimed(step, access, smf_llvm_call_argument_alignment(step->user, step->operand));
    } else if (carried.shape->kind == SMF_IN_MEMORY && step->operand == 1 &&
               (!is_sized || carried.shape->position.bytes < length.constant)) {
        smf_carry_into_memory(step->flow, LLVMGetOperand(step->user, 0), carried);
    }
}

void smf_transfer_by_value(const struct smf_step *step) {
    struct smf_traced_access access = {.effects = SMF_READS, .operation = "copy"};
    record_claimed(step, access, smf_llvm_call_argument_alignment(step->user, step->operand));
}
