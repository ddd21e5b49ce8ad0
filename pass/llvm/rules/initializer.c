/* Shared memory starts with whatever the last block left there. The back ends drop an initializer
 * without a word, while libNVVM's verifier rejects even a zero one. */
#include "model/finding.h"
#include "llvm/ir.h"
#include "llvm/values.h"

static bool is_zero_or_undefined(struct smf_arena *arena, LLVMValueRef initializer) {
    smf_values pending = {0};
    struct smf_map seen = {0};
    for (LLVMValueRef value = initializer; value;
         value = pending.count ? pending.items[--pending.count] : NULL) {
        if (smf_is_placeholder(value) || !smf_map_mark(arena, &seen, value))
            continue;
        if (!LLVMIsAConstantStruct(value) && !LLVMIsAConstantArray(value) &&
            !LLVMIsAConstantVector(value))
            return false;
        for (int i = 0; i < LLVMGetNumOperands(value); i++)
            SMF_PUSH(arena, pending, LLVMGetOperand(value, (unsigned)i));
    }
    return true;
}

/* The optimiser can then fold its loads to zero, so the program may be right as it is. */
static bool is_read_and_never_written(struct smf_unit *unit, const struct smf_variable *variable) {
    smf_unit_trace(unit);
    uint8_t effects = variable->effects;
    if (LLVMIsGlobalConstant(variable->origin))
        return effects & (SMF_READS | SMF_ESCAPES);
    if (variable->exported && smf_unit_open_to_linking(unit, variable))
        return false;
    return (effects & SMF_READS) && !(effects & (SMF_WRITES | SMF_ESCAPES));
}

/* Whether `value` is computed from something in `known`, by a few steps of arithmetic. */
static bool is_computed_from(const struct smf_map *known, LLVMValueRef value, unsigned steps) {
    if (smf_map_get(known, value))
        return true;
    bool is_arithmetic = LLVMIsABinaryOperator(value) || LLVMIsACastInst(value);
    for (int i = 0; is_arithmetic && steps && i < LLVMGetNumOperands(value); i++)
        if (is_computed_from(known, LLVMGetOperand(value, (unsigned)i), steps - 1))
            return true;
    return false;
}

/* The value that gets the pointer through this use; NULL if there is none that we can see. */
static LLVMValueRef receiver_of(LLVMUseRef use) {
    LLVMValueRef user = LLVMGetUser(use);
    LLVMOpcode opcode = smf_opcode_of(user);
    if (opcode == LLVMGetElementPtr || opcode == LLVMBitCast || opcode == LLVMAddrSpaceCast ||
        opcode == LLVMPHI || opcode == LLVMSelect)
        return user;
    LLVMValueRef callee = opcode == LLVMCall ? smf_callee_with_body(user) : NULL;
    unsigned index = smf_llvm_operand_index(use);
    return callee && index < LLVMCountParams(callee) ? LLVMGetParam(callee, index) : NULL;
}

static bool updates_atomically(LLVMValueRef user) {
    return smf_opcode_of(user) == LLVMAtomicCmpXchg ||
           (smf_opcode_of(user) == LLVMAtomicRMW && !smf_llvm_is_atomic_exchange(user));
}

/* Like a counter that nothing clears: it is written, but only with what depends on its old value.
 */
static bool is_only_updated(struct smf_arena *arena, LLVMValueRef global) {
    enum { MOST_STEPS = 4 };
    smf_values pending = {0};
    smf_values stored = {0};
    struct smf_map pointers = {0};
    struct smf_map loads = {0};
    bool is_updated = false;
    for (LLVMValueRef pointer = global; pointer;
         pointer = pending.count ? pending.items[--pending.count] : NULL) {
        SMF_EACH_USE (use, pointer) {
            LLVMValueRef user = LLVMGetUser(use);
            LLVMValueRef receiver = receiver_of(use);
            if (receiver && smf_map_mark(arena, &pointers, receiver))
                SMF_PUSH(arena, pending, receiver);
            else if (LLVMIsALoadInst(user))
                smf_map_mark(arena, &loads, user);
            else if (LLVMIsAStoreInst(user) && smf_llvm_operand_index(use) == 1)
                SMF_PUSH(arena, stored, LLVMGetOperand(user, 0));
            else if (updates_atomically(user) && smf_llvm_operand_index(use) == 0)
                is_updated = true;
            else if (!receiver)
                return false;
        }
    }
    SMF_EACH (value, stored)
        if (!is_computed_from(&loads, *value, MOST_STEPS))
            return false;
    return is_updated || stored.count;
}

static bool relies_on_zero(struct smf_unit *unit, const struct smf_variable *variable) {
    return !(variable->exported && smf_unit_open_to_linking(unit, variable)) &&
           !unit->format->is_named_in_assembly(unit, variable) &&
           is_only_updated(unit->arena, variable->origin);
}

static void examine(struct smf_unit *unit, struct smf_variable *variable) {
    LLVMValueRef initializer = LLVMGetInitializer(variable->origin);
    if (LLVMIsUndef(initializer))
        return;
    const char *name = smf_variable_name(unit, variable);
    struct smf_finding finding = {
        .severity = SMEMFIX_WARNING,
        .variable = variable,
        .note = "its zero initializer is never applied, so it starts with arbitrary contents",
        .help = "store the zeros in the kernel, then synchronise"};
    struct smf_finding needless = {.variable = variable,
                                   .note = "libNVVM's verifier rejects it",
                                   .remedy = "undef in its place"};
    if (!is_zero_or_undefined(unit->arena, initializer)) {
        finding.severity = SMEMFIX_ERROR;
        finding.note = "it starts with arbitrary contents";
        finding.help = "store the value in the kernel, then synchronise";
        smf_report(unit, finding,
                   "the shared variable '%s' has an initializer, which is never applied", name);
    } else if (is_read_and_never_written(unit, variable)) {
        smf_report(unit, finding, "the shared variable '%s' is read and never written", name);
    } else if (relies_on_zero(unit, variable)) {
        smf_report(unit, finding, "the shared variable '%s' is updated and never set", name);
    } else if (!variable->kept &&
               smf_repair(unit, needless,
                          "the zero initializer of the shared variable '%s' is never applied",
                          name)) {
        /* A common symbol must be zero, and llc prints it as a weak one anyway. */
        if (LLVMGetLinkage(variable->origin) == LLVMCommonLinkage)
            LLVMSetLinkage(variable->origin, LLVMWeakAnyLinkage);
        LLVMSetInitializer(variable->origin, LLVMGetUndef(LLVMTypeOf(initializer)));
    }
}

void smf_rule_initializer(struct smf_unit *unit) {
    SMF_EACH (variable, unit->variables)
        if ((*variable)->storage == SMF_STATIC)
            examine(unit, *variable);
}
