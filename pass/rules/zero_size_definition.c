/* An empty definition is printed as a one-byte static. One that is accessed can only be meant for
 * the dynamic region; one that is not may be a real empty array. */
#include "rules/rules.h"

static void make_dynamic(struct smf_unit *unit, struct smf_variable *variable,
                         smemfix_severity severity, const char *why) {
    struct smf_finding finding = {.severity = severity,
                                  .variable = variable,
                                  .note = "as a definition it lies among the static variables, and "
                                          "writes past its end overwrite them",
                                  .remedy = "an unsized extern declaration"};
    const char *fault =
        smf_phrase(unit, "the shared variable '%s' %s", smf_variable_name(unit, variable), why);
    if (variable->has_alias) {
        finding.severity = SMEMFIX_WARNING;
        finding.help = "it is left alone because an alias names it, so use it directly";
        smf_report(unit, finding, "%s", fault);
        return;
    }
    bool edit = smf_repair(unit, finding, "%s", fault);
    variable->storage = SMF_DYNAMIC;
    variable->assumed_align = 0;
    if (edit)
        unit->format->make_dynamic(unit, variable);
}

/* In PTX, it must be more than what a real byte would get. */
static bool is_access(const struct smf_variable *variable, const struct smf_traced_access *access) {
    bool fits = variable->size && !smf_access_is_outside(access, variable->size) &&
                access->size <= variable->size &&
                smf_offset_stride(access->offset) == SMF_LARGEST_STEP;
    return variable->storage == SMF_STATIC && (!variable->size || variable->may_be_empty) &&
           (access->effects & (SMF_READS | SMF_WRITES)) && !fits;
}

/* By variable. A real empty array may have accesses in a loop that never runs. */
static const bool *find_certain_accesses(struct smf_unit *unit) {
    bool *is_certain = smf_alloc(unit->arena, unit->variables.count, sizeof *is_certain);
    smf_sightings sightings = smf_find_accesses(unit, is_access);
    SMF_EACH (each, sightings)
        is_certain[each->variable->index] |= each->is_certain;
    return is_certain;
}

/* A register that holds several addresses in turn can lend a real byte another's accesses. */
static bool is_never_a_byte(const struct smf_variable *variable) {
    SMF_EACH (usage, variable->usages)
        SMF_EACH (access, (*usage)->summary.accesses.kept)
            if ((access->effects & (SMF_READS | SMF_WRITES)) && !is_access(variable, access))
                return false;
    return variable->effects & (SMF_READS | SMF_WRITES);
}

static void examine_empty(struct smf_unit *unit, struct smf_variable *variable, bool is_certain) {
    uint8_t effects = variable->effects;
    struct smf_finding finding = {.variable = variable};
    const char *name = smf_variable_name(unit, variable);
    /* Rewritten, it would no longer give way to, or be found by, another unit. */
    const char *open = variable->exported ? smf_unit_open_to_linking(unit, variable) : NULL;

    const char *if_dynamic = smf_phrase(
        unit, "if it is meant for the dynamic region, pass --dynamic=%s", variable->name);

    if (!(effects & (SMF_READS | SMF_WRITES))) {
        finding.note = "no access to it can be seen";
        finding.help = if_dynamic;
        if (effects & SMF_ESCAPES)
            smf_report(unit, finding, "the empty shared variable '%s' is left alone", name);
    } else if (variable->kept) {
        smf_report(unit, finding, "the empty shared variable '%s' is left alone, as --keep asks",
                   name);
    } else if (open) {
        finding.severity = SMEMFIX_WARNING;
        finding.note =
            "that overwrites other shared variables, unless another unit's definition replaces it";
        finding.help = if_dynamic;
        smf_report(unit, finding, "the shared variable '%s' is empty yet accessed", name);
    } else {
        make_dynamic(unit, variable, is_certain ? SMEMFIX_ERROR : SMEMFIX_WARNING,
                     "is empty yet accessed, so it stands for the dynamic region");
    }
}

void smf_rule_zero_size_definition(struct smf_unit *unit) {
    const bool *certain = NULL;
    SMF_EACH (each, unit->variables) {
        struct smf_variable *variable = *each;
        if (variable->storage != SMF_STATIC)
            continue;
        if (variable->forced_dynamic) {
            make_dynamic(unit, variable, variable->used ? SMEMFIX_ERROR : SMEMFIX_NOTE,
                         "is the dynamic region by --dynamic");
        } else if ((!variable->size || variable->may_be_empty) && variable->used) {
            certain = certain ? certain : find_certain_accesses(unit);
            if (!variable->size || certain[variable->index] || is_never_a_byte(variable))
                examine_empty(unit, variable, certain[variable->index]);
        }
    }
}
