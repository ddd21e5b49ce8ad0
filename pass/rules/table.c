#include "rules/table.h"

#include "rules/rules.h"
#include "llvm/ir.h"

#include <string.h>

/* A program without LLVM reads no IR, but still lists and disables every rule. */
#ifdef SMF_WITH_LLVM
#define NEEDS_LLVM(function) function
#else
#define NEEDS_LLVM(function) NULL
#endif

enum {
    IR = SMF_DEVICE_IR,
    PTX = SMF_PTX,
    BEFORE = SMF_BEFORE_OPTIMIZATION,
    AFTER = SMF_AFTER_OPTIMIZATION,
};

/* smemfix_rule_name gives this order, so a new rule goes at the end. */
static const struct smf_rule rules[] = {
    {"sized-extern", SMF_DECLARATIONS, IR | PTX, BEFORE,
     SMEMFIX_FINDS_DYNAMIC | SMEMFIX_SEES_PROGRAM, smf_rule_sized_extern, NULL,
     "an extern with a size, which misses the dynamic region"},
    {"zero-size-definition", SMF_DECLARATIONS, IR | PTX, BEFORE, SMEMFIX_FINDS_DYNAMIC,
     smf_rule_zero_size_definition, NULL, "an empty definition that stands for the dynamic region"},
    {"dynamic-alias", SMF_WINDOWS, IR | PTX, BEFORE, SMEMFIX_MISLEADS_OPTIMIZER,
     smf_rule_dynamic_alias, NULL, "several names for the dynamic region in one kernel"},
    {"invalid-name", SMF_WINDOWS, IR, BEFORE | AFTER, 0, NEEDS_LLVM(smf_rule_invalid_name), NULL,
     "a shared symbol that PTX cannot spell"},
    /* Inlining shows uses that lay behind function pointers. */
    {"alignment", SMF_WINDOWS, IR | PTX, BEFORE | AFTER, SMEMFIX_JUDGES_PLACE, smf_rule_alignment,
     &smf_listener_alignment, "a variable that is less aligned than its uses need"},
    {"misaligned-offset", SMF_ACCESSES, IR | PTX, BEFORE, SMEMFIX_JUDGES_ADDRESS,
     smf_rule_misaligned_offset, &smf_listener_misaligned_offset,
     "an offset that no alignment of the variable can cure"},
    {"out-of-bounds", SMF_ACCESSES, IR | PTX, BEFORE, SMEMFIX_JUDGES_ADDRESS,
     smf_rule_out_of_bounds, &smf_listener_out_of_bounds, "an access outside its variable"},
    {"initializer", SMF_DECLARATIONS, IR, BEFORE, 0, NEEDS_LLVM(smf_rule_initializer), NULL,
     "an initial value, which shared memory never gets"},
    /* The optimiser removes the constant that clang copies a local aggregate from. */
    {"address-in-initializer", SMF_WINDOWS, IR | PTX, AFTER, 0, smf_rule_address_in_initializer,
     NULL, "a shared address in a global's initial value"},
    /* The optimiser removes variables, too. */
    {"over-budget", SMF_ACCESSES, IR | PTX, AFTER, SMEMFIX_JUDGES_TOTAL, smf_rule_over_budget,
     &smf_listener_over_budget, "more shared memory than the GPU gives a block"},
    {"debug-info", SMF_DECLARATIONS, IR, BEFORE, 0, NEEDS_LLVM(smf_rule_debug_info), NULL,
     "debug info that sends a debugger to the wrong memory"},
    {"managed-pointer", SMF_DECLARATIONS, SMF_HOST_IR, BEFORE, SMEMFIX_SEES_PROGRAM,
     NEEDS_LLVM(smf_rule_managed_pointer), NULL,
     "flang's pointer to a managed variable, private to each unit"},
    {"address-space", SMF_ACCESSES, PTX, AFTER, 0, NULL, &smf_listener_address_space,
     "a window offset used as a generic or global address, or the reverse"},
    {"dynamic-size", SMF_ACCESSES, PTX, AFTER, 0, NULL, &smf_listener_dynamic_size,
     "an access outside the dynamic bytes of the launch"},
    {"uninitialized", SMF_ACCESSES, PTX, AFTER, 0, NULL, &smf_listener_uninitialized,
     "bytes that nothing wrote reach a global store, an address or a branch"},
    {"race", SMF_ACCESSES, PTX, AFTER, 0, NULL, &smf_listener_race,
     "two accesses, one a write, that nothing orders"},
    {"barrier-divergence", SMF_ACCESSES, PTX, AFTER, 0, NULL, &smf_listener_barrier_divergence,
     "live threads of a block or warp that do not meet at the same barrier"},
    {"deadlock", SMF_ACCESSES, PTX, AFTER, 0, NULL, &smf_listener_deadlock,
     "a wait that nothing can end"},
    {"proxy-fence", SMF_ACCESSES, PTX, AFTER, 0, NULL, &smf_listener_proxy_fence,
     "ordinary and asynchronous accesses with no proxy fence between them"},
    {"bank-conflict", SMF_ACCESSES, PTX, AFTER, 0, NULL, &smf_listener_bank_conflict,
     "an access that takes more passes than its width needs"},
    {"not-checked", SMF_GAPS, IR | PTX, BEFORE | AFTER, SMEMFIX_NAMES_GAP, smf_rule_not_checked,
     NULL, "code or a launch that was not checked, or only in part"},
    {"undefined-use", SMF_WINDOWS, PTX, AFTER, 0, NULL, &smf_listener_undefined_use,
     "an instruction used in a way that the PTX manual leaves undefined"},
};

_Static_assert(SMF_COUNT(rules) <= SMF_MOST_RULES, "the options have a flag for each rule");

const struct smf_rule *smf_rule_at(size_t index) {
    return index < SMF_COUNT(rules) ? &rules[index] : NULL;
}

bool smf_rule_applies(size_t index, const struct smf_unit *unit) {
    smemfix_stage stage = unit->options->stage;
    unsigned now = stage == SMEMFIX_STAGE_BEFORE_OPTIMIZATION ? BEFORE : AFTER;
    return (rules[index].forms & unit->form) && !unit->options->disabled[index] &&
           (stage == SMEMFIX_STAGE_ONLY || (rules[index].times & now));
}

const char *smemfix_rule_name(size_t index) {
    return index < SMF_COUNT(rules) ? rules[index].name : NULL;
}

const char *smemfix_rule_summary(size_t index) {
    return index < SMF_COUNT(rules) ? rules[index].summary : NULL;
}

bool smemfix_rule_has(const char *rule, smemfix_trait trait) {
    for (size_t i = 0; rule && i < SMF_COUNT(rules); i++)
        if ((rules[i].traits & trait) && strcmp(rules[i].name, rule) == 0)
            return true;
    return false;
}
