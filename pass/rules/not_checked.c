/* Names what was left unchecked, so that silence means checked. */
#include "rules/rules.h"
#include "support/demangle.h"

static void report_limits(struct smf_unit *unit) {
    if (unit->is_too_large)
        smf_report(unit,
                   (struct smf_finding){
                       .severity = SMEMFIX_WARNING,
                       .symbol = "",
                       .note = smf_phrase(unit,
                                          "the kernels together reach more than %d shared "
                                          "variables, or %d calls and names",
                                          SMF_MOST_REACHED_VARIABLES, SMF_MOST_REACHED_NAMES),
                       .help = "split the module"},
                   "only the declarations were checked");
    if (unit->has_lost_addresses)
        smf_report(
            unit,
            (struct smf_finding){.severity = SMEMFIX_NOTE,
                                 .symbol = "",
                                 .note = "too many shared addresses may be in the same pointers"},
            "some accesses were not checked");
    if (unit->has_unlisted_faults)
        smf_report(unit,
                   (struct smf_finding){
                       .severity = SMEMFIX_WARNING,
                       .symbol = "",
                       .note = smf_phrase(
                           unit, "a function has more than %d, or more than %d kernels call it",
                           SMF_MOST_KEPT_ACCESSES, SMF_MOST_BLAMED),
                       .help = "correct those that are listed, and check again"},
                   "some faults are not listed");
}

void smf_rule_not_checked(struct smf_unit *unit) {
    /* Of several parts, the first speaks for the module. */
    if (!unit->options->part)
        report_limits(unit);
    SMF_EACH (gap, unit->gaps)
        smf_report(unit,
                   (struct smf_finding){.severity = gap->severity,
                                        .symbol = gap->kernel->name,
                                        .kernel = gap->kernel,
                                        .site = &gap->site},
                   "'%s' was %s: %s", smf_demangle(unit->arena, gap->kernel->name),
                   gap->has_run ? "simulated only in part" : "not simulated", gap->reason);
}
