#include "model/unit.h"

#include "support/demangle.h"

#include <string.h>

const char *smf_variable_name(struct smf_unit *unit, struct smf_variable *variable) {
    if (!variable->demangled)
        variable->demangled =
            *variable->name ? smf_demangle(unit->arena, variable->name) : "<unnamed>";
    return variable->demangled;
}

static bool matches(struct smf_unit *unit, enum smf_mark mark, const char *name) {
    bool is_found = name && smf_options_marked(unit->options, mark, name);
    if (is_found)
        smf_report_match(unit->report, name);
    return is_found;
}

bool smf_unit_marked(struct smf_unit *unit, enum smf_mark mark, const char *symbol) {
    if (!smf_options_any_marked(unit->options, mark))
        return false;
    bool is_found = matches(unit, mark, symbol);
    return matches(unit, mark, smf_demangle(unit->arena, symbol)) || is_found;
}

static bool is_marked(struct smf_unit *unit, enum smf_mark mark,
                      const struct smf_variable *variable) {
    return smf_unit_marked(unit, mark, variable->name) || matches(unit, mark, variable->demangled);
}

struct smf_variable *smf_unit_add_variable(struct smf_unit *unit, struct smf_variable variable) {
    struct smf_variable *added = SMF_NEW(unit->arena, struct smf_variable);
    *added = variable;
    added->index = unit->variables.count;
    added->placed_align = added->align;
    if (!added->demangled && unit->form == SMF_PTX)
        added->demangled =
            smf_names_get(&unit->options->source_names, added->name, strlen(added->name));
    added->kept = is_marked(unit, SMF_MARK_KEEP, added);
    added->forced_dynamic = !added->kept && is_marked(unit, SMF_MARK_DYNAMIC, added);
    SMF_PUSH(unit->arena, unit->variables, added);
    return added;
}

struct smf_function *smf_unit_add_function(struct smf_unit *unit, struct smf_function function) {
    struct smf_function *added = SMF_NEW(unit->arena, struct smf_function);
    *added = function;
    SMF_PUSH(unit->arena, unit->functions, added);
    return added;
}

static struct smf_usage *last_of(const smf_usages *usages) {
    return usages->count ? usages->items[usages->count - 1] : NULL;
}

struct smf_summary *smf_unit_usage(struct smf_unit *unit, struct smf_function *function,
                                   struct smf_variable *variable) {
    struct smf_usage *usage = function ? last_of(&function->usages) : variable->stray;
    if (!usage || usage->variable != variable)
        usage = last_of(&variable->usages);
    if (usage && usage->function == function)
        return &usage->summary;
    usage = SMF_NEW(unit->arena, struct smf_usage);
    usage->variable = variable;
    usage->function = function;
    usage->summary.accesses.keeps_faults = true;
    if (variable->storage == SMF_STATIC && variable->size && !variable->may_be_empty)
        usage->summary.accesses.safe_bytes = variable->size;
    else
        usage->summary.accesses.safe_bytes = UINT64_MAX;
    SMF_PUSH(unit->arena, variable->usages, usage);
    if (function)
        SMF_PUSH(unit->arena, function->usages, usage);
    else
        variable->stray = usage;
    return &usage->summary;
}

void smf_unit_complete_usages(struct smf_unit *unit) {
    smf_summaries summaries = {0};
    SMF_EACH (variable, unit->variables)
        SMF_EACH (usage, (*variable)->usages)
            SMF_PUSH(unit->arena, summaries, &(*usage)->summary);
    smf_summaries_complete(unit->arena, &summaries);
    SMF_EACH (variable, unit->variables) {
        SMF_EACH (usage, (*variable)->usages)
            (*variable)->effects |= (*usage)->summary.accesses.effects;
        SMF_EACH (usage, (*variable)->usages)
            smf_accesses_settle(&(*usage)->summary.accesses, (*variable)->effects);
    }
}

void smf_unit_trace(struct smf_unit *unit) {
    if (!unit->traced && unit->format->trace)
        unit->format->trace(unit);
    unit->traced = true;
}

const struct smf_variable *smf_unit_copy_variables(struct smf_unit *unit) {
    struct smf_variable *copies = smf_alloc(unit->arena, unit->variables.count, sizeof *copies);
    SMF_EACH (variable, unit->variables)
        copies[(*variable)->index] = **variable;
    return copies;
}

void smf_unit_undo_repairs(struct smf_unit *unit, const struct smf_variable *before) {
    SMF_EACH (each, unit->variables) {
        struct smf_variable *variable = *each;
        const struct smf_variable *old = &before[variable->index];
        variable->is_meant_as_dynamic = variable->storage != old->storage;
        variable->needed_align = variable->align > old->align ? variable->align : 0;
        variable->storage = old->storage;
        variable->align = old->align;
    }
    SMF_EACH (variable, unit->variables) {
        struct smf_variable *into = (*variable)->merged_into;
        if (into && into->align < (*variable)->align)
            into->align = (*variable)->align;
    }
    SMF_EACH (function, unit->functions)
        (*function)->padding = 0;
    unit->fillings = NULL;
}

const char *smf_unit_open_to_linking(const struct smf_unit *unit,
                                     const struct smf_variable *variable) {
    if (variable->storage == SMF_SIZED_EXTERN &&
        (smf_options_marked(unit->options, SMF_MARK_DEFINED, variable->name) ||
         (unit->defined_nearby &&
          smf_names_get(unit->defined_nearby, variable->name, strlen(variable->name)))))
        return "another input defines it";
    if (unit->options->linking == SMF_LINKING_RELOCATABLE)
        return "under --relocatable another unit may define it";
    return unit->options->linking == SMF_LINKING_DEFAULT ? unit->relocatable_because : NULL;
}

enum smf_company smf_unit_company(const struct smf_unit *unit) {
    if (unit->options->linking != SMF_LINKING_DEFAULT)
        return unit->options->linking == SMF_LINKING_RELOCATABLE ? SMF_LINKED : SMF_ALONE;
    /* Front ends other than clang hand over a whole program, and may leave kernels unmarked. */
    if (unit->form != SMF_PTX && !unit->relocatable_because)
        return SMF_ALONE;
    if (unit->calls_other_units || !unit->kernels.count)
        return SMF_LINKED;
    SMF_EACH (variable, unit->variables)
        if ((*variable)->storage == SMF_SIZED_EXTERN && !(*variable)->kept)
            return SMF_LINKED;
    SMF_EACH (function, unit->functions)
        if ((*function)->exported && !(*function)->is_kernel)
            return SMF_MAYBE_LINKED;
    return SMF_ALONE;
}

bool smf_is_built_in(const char *name) {
    return strncmp(name, "__", 2) == 0 || strncmp(name, "cuda", 4) == 0 ||
           strcmp(name, "vprintf") == 0 || strcmp(name, "malloc") == 0 || strcmp(name, "free") == 0;
}

const char *smf_unit_arch(const struct smf_unit *unit, const struct smf_function *kernel) {
    const char *own = kernel ? kernel->arch : unit->arch;
    return *unit->options->arch || !own ? unit->options->arch : own;
}

struct smf_target smf_unit_target(const struct smf_unit *unit, const struct smf_function *kernel) {
    return smf_target_find(smf_unit_arch(unit, kernel));
}
