/* llc renames only local symbols that PTX cannot spell. The dynamic region's name binds to nothing,
 * so it is free to change; any other exported name is not. */
#include "model/finding.h"
#include "llvm/ir.h"
#include "llvm/module.h"
#include "llvm/values.h"

#include <string.h>

static const char letters[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ";

static bool can_continue_name(char character) {
    return strchr(letters, character) || strchr("0123456789_$", character);
}

static bool can_start_name(const char *name) {
    return strchr(letters, name[0]) || (strchr("_$", name[0]) && name[1]);
}

static bool is_valid(const char *name) {
    name += *name == '\1'; /* LLVM's mark for "print as it is" */
    if (!can_start_name(name) || strcmp(name, "WARP_SZ") == 0)
        return false;
    while (*name && can_continue_name(*name))
        name++;
    return !*name;
}

static bool is_taken(LLVMModuleRef llvm, const char *name) {
    return LLVMGetNamedGlobal(llvm, name) || LLVMGetNamedFunction(llvm, name) ||
           LLVMGetNamedGlobalAlias(llvm, name, strlen(name));
}

static const char *valid_name(struct smf_module *module, const char *name) {
    struct smf_arena *arena = module->unit.arena;
    char *stem = smf_format(arena, "_%s", name);
    for (char *character = stem; *character; character++)
        if (!can_continue_name(*character))
            *character = '_';
    stem += is_valid(stem + 1);
    const char *candidate = stem;
    for (unsigned number = 1; is_taken(module->llvm, candidate); number++)
        candidate = smf_format(arena, "%s_%u", stem, number);
    return candidate;
}

static void examine(struct smf_module *module, struct smf_variable *variable) {
    struct smf_unit *unit = &module->unit;
    struct smf_finding finding = {.severity = SMEMFIX_ERROR,
                                  .variable = variable,
                                  .note = "the module will not assemble as it is"};
    if (variable->storage == SMF_DYNAMIC && !variable->kept &&
        !unit->format->is_named_in_assembly(unit, variable)) {
        const char *name = valid_name(module, variable->name);
        finding.remedy = smf_phrase(unit, "the name '%s'", name);
        if (smf_repair(unit, finding, "PTX cannot spell the dynamic shared symbol '%s'",
                       variable->name))
            LLVMSetValueName2(variable->origin, name, strlen(name));
    } else if (!smf_has_local_linkage(variable->origin) &&
               unit->options->stage != SMEMFIX_STAGE_BEFORE_OPTIMIZATION) {
        /* A later step may still make a definition internal. */
        finding.severity = variable->exported ? SMEMFIX_WARNING : SMEMFIX_ERROR;
        finding.help = "use only letters, digits, '_' and '$'";
        smf_report(unit, finding, "PTX cannot spell the external shared symbol '%s'",
                   variable->name);
    }
}

void smf_rule_invalid_name(struct smf_unit *unit) {
    struct smf_module *module = smf_module_of(unit);
    SMF_EACH (variable, module->unit.variables)
        if (!(*variable)->merged_into && *(*variable)->name && !is_valid((*variable)->name))
            examine(module, *variable);
}
