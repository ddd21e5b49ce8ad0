/* CUDA promises that all dynamic symbols start at one address. But LLVM takes different symbols for
 * different memory, and ptxas aligns each by itself. */
#include "core/reach.h"
#include "rules/rules.h"

static struct smf_finding finding_for(struct smf_variable *variable) {
    return (struct smf_finding){
        .rule = SMF_RULE_DYNAMIC_ALIAS, .severity = SMEMFIX_WARNING, .variable = variable};
}

static void warn_unmerged(struct smf_unit *unit, struct smf_variable *variable,
                          struct smf_variable *other, const void *at, const char *advice) {
    struct smf_finding finding = finding_for(variable);
    finding.at = at;
    smf_report(
        unit, finding,
        "'%s' and '%s' are the same dynamic shared memory, but the optimiser takes them to be "
        "apart, so a write through one can be missed by a read through the other; %s",
        smf_variable_name(unit, variable), smf_variable_name(unit, other), advice);
}

static void merge(struct smf_unit *unit, struct smf_variable *variable, struct smf_variable *into) {
    struct smf_finding finding = finding_for(variable);
    finding.remedy = smf_format(unit->arena, "'%s' in its place", smf_variable_name(unit, into));
    bool edit = smf_repair(unit, finding,
                           "'%s' and '%s' are the same dynamic shared memory, but the optimiser "
                           "takes them to be apart, so a write through one can be missed by a read "
                           "through the other",
                           smf_variable_name(unit, variable), smf_variable_name(unit, into));
    if (variable->align > into->align) {
        into->align = variable->align;
        if (edit)
            unit->format->set_alignment(unit, into);
    }
    if (edit)
        unit->format->merge(unit, variable, into);
    variable->merged_into = into;
    into->is_in_initializer |= variable->is_in_initializer;
    unit->traced = false;
}

static void merge_region(struct smf_unit *unit, const smf_variables *region) {
    struct smf_variable *survivor = NULL;
    SMF_EACH (each, *region) {
        struct smf_variable *variable = *each;
        struct smf_variable *other = region->items[variable == region->items[0]];
        if (variable->kept)
            warn_unmerged(unit, variable, other, NULL,
                          "--keep forbids the repair, so use one name for both");
        else if (!survivor)
            survivor = variable;
        else if (unit->format->is_named_in_assembly(unit, variable))
            warn_unmerged(unit, variable, other, NULL,
                          "inline assembly names it, so use one name for both");
        else
            merge(unit, variable, survivor);
    }
}

static void align_region(struct smf_unit *unit, const smf_variables *region) {
    struct smf_variable *strictest = NULL;
    SMF_EACH (variable, *region)
        if (!strictest || (*variable)->align > strictest->align)
            strictest = *variable;
    SMF_EACH (each, *region) {
        struct smf_variable *variable = *each;
        if (variable->align == strictest->align || variable->kept)
            continue;
        struct smf_finding finding = finding_for(variable);
        if (strictest->align <= SMF_DYNAMIC_BASE_ALIGN)
            finding.severity = SMEMFIX_NOTE;
        finding.remedy = smf_format(unit->arena, "alignment %u", strictest->align);
        bool edit =
            smf_repair(unit, finding,
                       "'%s' is aligned to %u and '%s' to %u, and above 16 that puts two names "
                       "for the dynamic region at different addresses",
                       smf_variable_name(unit, variable), variable->align,
                       smf_variable_name(unit, strictest), strictest->align);
        variable->align = strictest->align;
        if (edit)
            unit->format->set_alignment(unit, variable);
    }
}

static void warn_of_entry(struct smf_unit *unit, const struct smf_function *entry) {
    struct smf_variable *first = NULL;
    SMF_EACH (variable, entry->reached) {
        if ((*variable)->storage != SMF_DYNAMIC)
            continue;
        if (first) {
            warn_unmerged(
                unit, *variable, first, entry->origin,
                "PTX is past that point, so use one name in the source, or repair the IR");
            return;
        }
        first = *variable;
    }
}

void smf_rule_dynamic_alias(struct smf_unit *unit) {
    if (!smf_unit_runs(unit, SMF_RULE_DYNAMIC_ALIAS))
        return;
    smf_regions regions = smf_unit_regions(unit);
    SMF_EACH (region, regions) {
        if (region->count < 2)
            continue;
        if (unit->format->merge)
            merge_region(unit, region);
        else
            align_region(unit, region);
    }
    if (unit->format->merge)
        return;
    const smf_functions *entries = smf_unit_entries(unit);
    SMF_EACH (entry, *entries)
        warn_of_entry(unit, *entry);
}
