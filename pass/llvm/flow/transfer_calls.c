/* An argument starts a root of its own in the callee. What the callee returns or stores for its
 * caller is an outcome of that root, and goes back only to the calls that passed it. */
#include "llvm/flow/transfer.h"

static void hand_back(struct smf_ir_flow *flow, const struct smf_fact *outcome, LLVMValueRef call,
                      struct smf_carried carried) {
    if (outcome->place.kind == SMF_AT_RESULT) {
        smf_carry(flow, call, carried);
        return;
    }
    unsigned index = smf_llvm_argument_index(outcome->place.value);
    if (index < LLVMGetNumArgOperands(call))
        smf_carry_into_memory(flow, LLVMGetOperand(call, index), carried);
}

static void apply_outcome(struct smf_ir_flow *flow, const struct smf_fact *outcome,
                          const struct smf_fact_call *call) {
    const struct smf_carried *passed = &call->argument->carried;
    hand_back(flow, outcome, call->instruction,
              (struct smf_carried){passed->root, outcome->carried.shape,
                                   smf_address_compose(passed->offset, outcome->carried.offset),
                                   passed->uncertain || outcome->carried.uncertain});
}

void smf_follow_outcome(struct smf_ir_flow *flow, struct smf_fact *outcome) {
    struct smf_root *root = outcome->carried.root;
    if (!root->variable) {
        if (!outcome->was_followed)
            SMF_PUSH(flow->arena, root->outcomes, outcome);
        SMF_EACH (call, root->callers)
            apply_outcome(flow, outcome, call);
        return;
    }
    /* The function took the variable's address itself, so every caller gets it. */
    LLVMValueRef function = outcome->place.kind == SMF_AT_RESULT
                                ? outcome->place.value
                                : LLVMGetParamParent(outcome->place.value);
    bool address_taken = false;
    smf_values calls = smf_calls_of(flow->arena, function, &address_taken);
    SMF_EACH (call, calls)
        hand_back(flow, outcome, *call, outcome->carried);
    if (address_taken || !calls.count)
        smf_record_effect(flow, root, SMF_ESCAPES);
}

void smf_transfer_return(const struct smf_step *step) {
    LLVMValueRef function = smf_function_of(step->user);
    void **count = smf_map_slot(step->flow->arena, &step->flow->return_counts, function);
    if (!*count) {
        size_t *counted = SMF_NEW(step->flow->arena, size_t);
        *counted = smf_returned_values(step->flow->arena, function).count;
        *count = counted;
    }
    struct smf_carried carried = step->fact->carried;
    carried.uncertain |= *(size_t *)*count > 1;
    smf_carry_to(step->flow, (struct smf_fact_place){.kind = SMF_AT_RESULT, .value = function},
                 carried);
}

/* NULL if the parameter has too many. */
static struct smf_root *root_of(struct smf_ir_flow *flow, LLVMValueRef parameter,
                                const struct smf_pointer_shape *shape) {
    size_t others = 0;
    for (const struct smf_fact *fact = smf_map_get(&flow->facts, parameter); fact;
         fact = fact->next, others++)
        if (fact->carried.root->parameter == parameter && fact->carried.root->shape == shape)
            return fact->carried.root;
    if (others >= SMF_MOST_FACTS_AT_A_PLACE)
        return NULL;
    struct smf_root *root = SMF_NEW(flow->arena, struct smf_root);
    root->parameter = parameter;
    root->shape = shape;
    smf_carry(flow, parameter, (struct smf_carried){.root = root, .shape = shape});
    return root;
}

static void enter(const struct smf_step *step, LLVMValueRef parameter) {
    struct smf_ir_flow *flow = step->flow;
    const struct smf_pointer_shape *shape = step->fact->carried.shape;
    if (smf_llvm_is_byval(parameter) && smf_is_plain_address(shape)) {
        smf_transfer_by_value(step);
        return;
    }
    struct smf_fact_call call = {step->fact, step->user, root_of(flow, parameter, shape), NULL};
    if (!call.parameter) {
        smf_step_escapes(step);
        return;
    }
    if (!step->fact->was_followed) {
        SMF_PUSH(flow->arena, flow->calls, call);
        SMF_PUSH(flow->arena, call.parameter->callers, call);
        SMF_PUSH(flow->arena, step->fact->carried.root->passed_for, call.parameter);
    }
    SMF_EACH (outcome, call.parameter->outcomes)
        apply_outcome(flow, *outcome, &call);
}

void smf_transfer_call(const struct smf_step *step) {
    if (step->operand >= LLVMGetNumArgOperands(step->user))
        return; /* in an operand bundle, as for llvm.assume */
    LLVMValueRef callee = smf_callee(step->user);
    if (!callee && LLVMIsAInlineAsm(LLVMGetCalledValue(step->user)))
        smf_transfer_assembly(step);
    else if (callee && LLVMIsDeclaration(callee))
        smf_transfer_intrinsic(step, smf_value_name(callee));
    else if (callee && step->operand < LLVMCountParams(callee))
        enter(step, LLVMGetParam(callee, step->operand));
    else
        smf_step_escapes(step);
}
