/* A shared address exists only while a block runs, so ptxas takes none as an initial value. */
#include "rules/rules.h"
#include "support/demangle.h"

static bool is_kept(struct smf_unit *unit, const struct smf_holder *holder) {
    SMF_EACH (variable, holder->variables)
        if ((*variable)->kept)
            return true;
    return smf_unit_marked(unit, SMF_MARK_KEEP, holder->name);
}

static void examine(struct smf_unit *unit, const struct smf_holder *holder) {
    struct smf_variable *variable = holder->variables.items[0];
    while (variable->merged_into)
        variable = variable->merged_into;
    struct smf_finding finding = {
        .severity = SMEMFIX_ERROR,
        .variable = variable,
        .at = holder->origin,
        .note = "ptxas rejects that, since a shared address exists only while a block runs",
        .remedy = "zero in its place, and the address itself wherever it is read"};
    const char *fault =
        smf_phrase(unit, "the address of the shared variable '%s' is in the initializer of '%s'",
                   smf_variable_name(unit, variable), smf_demangle(unit->arena, holder->name));
    if (is_kept(unit, holder))
        finding.help = "--keep forbids the repair, so assign it at run time instead";
    else if (!unit->format->can_empty(unit, holder))
        finding.help = smf_phrase(
            unit, "assign it at run time instead, member by member%s",
            unit->form == SMF_PTX ? ", or give smemfix the IR if a compiler made this table" : "");
    if (finding.help)
        smf_report(unit, finding, "%s", fault);
    else if (smf_repair(unit, finding, "%s", fault))
        unit->format->empty(unit, holder);
}

void smf_rule_address_in_initializer(struct smf_unit *unit) {
    SMF_EACH (holder, unit->holders)
        examine(unit, *holder);
}
