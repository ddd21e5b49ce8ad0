/* flang reaches a managed module variable through a companion pointer. The runtime fills in one
 * pointer for each variable, and only those registered before the image is first initialised. */
#include "model/finding.h"
#include "support/demangle.h"
#include "llvm/constructors.h"
#include "llvm/ir.h"
#include "llvm/managed.h"
#include "llvm/module.h"

#include <string.h>

static bool is_kept(struct smf_unit *unit, const struct smf_registration *registration) {
    return smf_unit_marked(unit, SMF_MARK_KEEP, registration->variable_name) ||
           smf_unit_marked(unit, SMF_MARK_KEEP, smf_value_name(registration->pointer));
}

static bool is_private_copy(struct smf_unit *unit, const struct smf_registration *registration) {
    return registration->role != SMF_MANAGED_LOCAL &&
           smf_has_local_linkage(registration->pointer) && !LLVMGetFirstUse(registration->call) &&
           !is_kept(unit, registration);
}

static bool report_copy(struct smf_unit *unit, const struct smf_registration *registration) {
    const char *symbol = smf_value_name(registration->pointer);
    bool is_user = registration->role == SMF_MANAGED_USER;
    bool is_mixed = smf_options_marked(unit->options, SMF_MARK_PROGRAM_POINTER, symbol);
    const char *outcome = is_user ? "it stays null or names a second copy"
                                  : "other units that use the variable cannot share it";
    return smf_repair(
        unit,
        (struct smf_finding){
            .severity = is_user || is_mixed ? SMEMFIX_ERROR : SMEMFIX_WARNING,
            .symbol = symbol,
            .at = smf_function_of(registration->call),
            .note =
                smf_phrase(unit, "%s%s",
                           is_mixed ? "repaired and unrepaired units are mixed, so " : "", outcome),
            .remedy = "one pointer for the whole program"},
        "this unit has its own pointer to the managed variable '%s'",
        smf_demangle(unit->arena, registration->variable_name));
}

static void share_pointer(const struct smf_registration *registration) {
    LLVMValueRef pointer = registration->pointer;
    LLVMLinkage linkage = LLVMExternalLinkage;
    if (registration->role == SMF_MANAGED_USER) {
        LLVMSetInitializer(pointer, NULL);
        LLVMSetSection(pointer, "");
    } else if (LLVMGetLinkage(registration->variable) != LLVMExternalLinkage &&
               LLVMGetLinkage(registration->variable) != LLVMCommonLinkage) {
        linkage = LLVMWeakAnyLinkage; /* as several units may define the variable */
    }
    LLVMSetLinkage(pointer, linkage);
    LLVMSetUnnamedAddress(pointer, LLVMNoUnnamedAddr);
    smf_llvm_clear_dso_local(pointer);
}

/* Only a call that its constructor always makes can move without a condition going with it. */
static bool can_postpone(LLVMValueRef call, int64_t *priority) {
    LLVMValueRef function = smf_function_of(call);
    return LLVMGetNumArgOperands(call) == 1 && !LLVMGetFirstUse(call) &&
           LLVMGetInstructionParent(call) == LLVMGetEntryBasicBlock(function) &&
           smf_constructor_priority(function, priority) && *priority < SMF_LAST_PRIORITY;
}

/* `example` is a variable that the unit registers, or NULL. */
static void postpone(struct smf_unit *unit, LLVMValueRef call,
                     const struct smf_registration *example) {
    const char *fault = smf_phrase(unit,
                                   "this unit initialises %s before later units have registered "
                                   "%s",
                                   example ? "its managed variables" : "the device image",
                                   example ? "theirs" : "any managed variables");
    /* A unit that has none cannot tell whether the program has any. */
    struct smf_finding finding = {
        .severity = example ? SMEMFIX_WARNING : SMEMFIX_NOTE,
        .symbol = smf_value_name(example ? example->pointer : smf_function_of(call)),
        .at = smf_function_of(call),
        .note = "their pointers then stay null",
        .remedy = "a later constructor for the initialisation"};
    int64_t priority = 0;
    if (!can_postpone(call, &priority)) {
        finding.help = "call _FortranACUFInitModule after all registrations";
        smf_report(unit, finding, "%s", fault);
    } else if (smf_repair(unit, finding, "%s", fault)) {
        smf_postpone_call(unit->arena, call, priority + 1);
    }
}

/* A call that has been postponed no longer gets its handle straight from the registration. */
static bool follows_registration(LLVMValueRef call, const struct smf_registration *example) {
    if (example && smf_function_of(call) == smf_function_of(example->call))
        return true;
    LLVMValueRef handle = LLVMGetNumArgOperands(call) ? LLVMGetOperand(call, 0) : NULL;
    return handle && LLVMIsACallInst(handle) &&
           strcmp(smf_callee_name(handle), "_FortranACUFRegisterModule") == 0;
}

void smf_rule_managed_pointer(struct smf_unit *unit) {
    struct smf_module *module = smf_module_of(unit);
    struct smf_managed managed = smf_find_managed(unit->arena, module->llvm);
    size_t remaining = managed.other_registrations + managed.registrations.count;
    bool registers_nothing = !remaining;
    const struct smf_registration *example = NULL;
    struct smf_map repaired = {0};
    SMF_EACH (registration, managed.registrations) {
        if (registration->role != SMF_MANAGED_USER && !is_kept(unit, registration))
            example = registration;
        if (is_private_copy(unit, registration) &&
            smf_map_mark(unit->arena, &repaired, registration->pointer) &&
            report_copy(unit, registration))
            share_pointer(registration);
        if (registration->role != SMF_MANAGED_USER ||
            !smf_map_get(&repaired, registration->pointer))
            continue;
        remaining--;
        if (unit->repairing)
            LLVMInstructionEraseFromParent(registration->call);
    }
    SMF_EACH (call, managed.initializations) {
        bool is_needless = managed.registrations.count && !remaining && !LLVMGetFirstUse(*call);
        if (is_needless && unit->repairing)
            LLVMInstructionEraseFromParent(*call);
        else if ((example || registers_nothing) && follows_registration(*call, example))
            postpone(unit, *call, example);
    }
}
