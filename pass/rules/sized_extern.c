/* Only an unsized extern names the dynamic region. ptxas gives a sized one a place among the static
 * variables, which writes past its size then destroy. */
#include "rules/rules.h"
#include "support/demangle.h"

#include <inttypes.h>
#include <string.h>

enum { LARGEST_SCALAR = 16 };

/* What the unit shows of its sized externs. The arrays are by variable. */
struct evidence {
    bool has_unsized;
    const bool *is_reached_from_outside;
    bool *is_overrun; /* found at the first need */
};

static bool leaves_extern(const struct smf_variable *variable,
                          const struct smf_traced_access *access) {
    return variable->storage == SMF_SIZED_EXTERN &&
           (access->size > variable->size || smf_access_is_outside(access, variable->size));
}

/* Whether an access that can be seen may lie outside the declared size. */
static bool may_be_left(const struct smf_variable *variable) {
    SMF_EACH (usage, variable->usages)
        SMF_EACH (access, (*usage)->summary.accesses.kept)
            if ((access->effects & (SMF_READS | SMF_WRITES)) &&
                (!access->size || !smf_offset_is_exact(access->offset) ||
                 leaves_extern(variable, access)))
                return true;
    return false;
}

static bool is_of_cuda_cpp(struct smf_unit *unit, const struct smf_traced_access *access) {
    struct smf_site site = unit->format->locate(unit, access->origin);
    const char *suffix = site.file ? strrchr(site.file, '.') : NULL;
    return (suffix && strcmp(suffix, ".cu") == 0) ||
           (site.function && strchr(smf_demangle(unit->arena, site.function), '('));
}

/* CUDA C++ gives a sized extern only under separate compilation, where an index may well pick one
 * of its parts. In other languages, such an index is how the fault looks. */
static bool is_indexed_within(struct smf_unit *unit, const struct smf_variable *variable) {
    bool is_cuda_cpp = false;
    SMF_EACH (usage, variable->usages)
        SMF_EACH (access, (*usage)->summary.accesses.kept) {
            if (!(access->effects & (SMF_READS | SMF_WRITES)))
                continue;
            if (leaves_extern(variable, access) ||
                (!smf_offset_is_exact(access->offset) &&
                 smf_offset_stride(access->offset) >= variable->size))
                return false;
            is_cuda_cpp = is_cuda_cpp || is_of_cuda_cpp(unit, access);
        }
    return is_cuda_cpp;
}

static bool is_overrun(struct smf_unit *unit, struct evidence *evidence,
                       const struct smf_variable *variable) {
    if (!evidence->is_overrun) {
        evidence->is_overrun = smf_alloc(unit->arena, unit->variables.count, sizeof(bool));
        smf_sightings sightings = smf_find_accesses(unit, leaves_extern);
        SMF_EACH (each, sightings)
            evidence->is_overrun[each->variable->index] |= each->is_certain;
    }
    return evidence->is_overrun[variable->index];
}

/* Front ends that get the dynamic region wrong declare one scalar, and hand over a whole program.
 * PTX may come from anywhere, so there each sign counts by itself. */
static const char *sign_of_other_units(struct smf_unit *unit, const struct evidence *evidence,
                                       const struct smf_variable *variable) {
    bool is_scalar = variable->size <= LARGEST_SCALAR && variable->size <= variable->align;
    if (unit->form != SMF_PTX && (is_scalar || !variable->used))
        return NULL;
    if (!unit->kernels.count)
        return "the module has no kernel";
    if (evidence->is_reached_from_outside[variable->index])
        return "an exported device function uses it";
    if (unit->form != SMF_PTX)
        return NULL;
    if (evidence->has_unsized)
        return "the module has an unsized extern too";
    if (!is_scalar)
        return "it is larger than one scalar";
    if (!may_be_left(variable))
        return "no access that can be followed leaves it";
    return is_indexed_within(unit, variable) ? "the code is CUDA C++, and its index may stay inside"
                                             : NULL;
}

static void examine(struct smf_unit *unit, struct evidence *evidence,
                    struct smf_variable *variable) {
    const char *name = smf_variable_name(unit, variable);
    struct smf_finding finding = {.variable = variable};
    if (variable->kept) {
        smf_report(unit, finding, "the sized shared extern '%s' is left alone, as --keep asks",
                   name);
        return;
    }
    const char *open = variable->forced_dynamic ? NULL : smf_unit_open_to_linking(unit, variable);
    bool is_guess = unit->options->linking == SMF_LINKING_DEFAULT && !variable->forced_dynamic;
    if (open && open == unit->relocatable_because && unit->form == SMF_PTX &&
        is_overrun(unit, evidence, variable))
        open = NULL;
    const char *sign = is_guess ? sign_of_other_units(unit, evidence, variable) : NULL;
    const char *if_dynamic = smf_phrase(
        unit, "if it is meant for the dynamic region, pass --dynamic=%s", variable->name);
    if (open) {
        finding.note = open;
        finding.help = if_dynamic;
        smf_report(unit, finding, "the sized shared extern '%s' is left alone", name);
        return;
    }
    if (unit->form == SMF_PTX && !variable->forced_dynamic && !may_be_left(variable) &&
        !(variable->effects & SMF_ESCAPES)) {
        finding.note = smf_phrase(unit, "no access leaves its %" PRIu64 " bytes", variable->size);
        finding.help = if_dynamic;
        smf_report(unit, finding, "the sized shared extern '%s' is left alone", name);
        return;
    }
    if (sign && !is_overrun(unit, evidence, variable)) {
        finding.severity = variable->used ? SMEMFIX_WARNING : SMEMFIX_NOTE;
        finding.note = smf_phrase(unit, "%s, so another unit may define it", sign);
        finding.help = smf_phrase(unit,
                                  "if one does, pass --relocatable; if it is meant for the dynamic "
                                  "region, pass --whole-program or --dynamic=%s",
                                  variable->name);
        smf_report(unit, finding, "the sized shared extern '%s' is left alone", name);
        return;
    }

    finding.severity = variable->used ? SMEMFIX_ERROR : SMEMFIX_NOTE;
    finding.remedy = "an unsized declaration";
    finding.note = "writes past them overwrite other shared variables";
    bool edit = smf_repair(unit, finding,
                           "the shared extern '%s' is given %" PRIu64
                           " static bytes instead of the dynamic region",
                           name, variable->size);
    variable->storage = SMF_DYNAMIC;
    if (edit)
        unit->format->make_dynamic(unit, variable);
}

void smf_rule_sized_extern(struct smf_unit *unit) {
    struct evidence evidence = {0};
    SMF_EACH (variable, unit->variables)
        evidence.has_unsized |= (*variable)->storage == SMF_DYNAMIC;
    SMF_EACH (variable, unit->variables) {
        if ((*variable)->storage != SMF_SIZED_EXTERN)
            continue;
        if (!evidence.is_reached_from_outside)
            evidence.is_reached_from_outside = smf_reached_from_outside(unit);
        examine(unit, &evidence, *variable);
    }
}
