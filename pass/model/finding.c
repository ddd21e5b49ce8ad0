#include "model/finding.h"

#include "model/selection.h"
#include "support/demangle.h"
#include "support/headline.h"
#include "support/shorten.h"

#include <string.h>

static struct smf_arena *phrases(struct smf_unit *unit) {
    if (!unit->phrases)
        unit->phrases = smf_arena_child(unit->arena);
    return unit->phrases;
}

const char *smf_phrase(struct smf_unit *unit, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    const char *phrase = smf_vformat(phrases(unit), format, arguments);
    va_end(arguments);
    return phrase;
}

/* Findings come function by function, and demangling is the dearest part of one. */
static const char *function_name(struct smf_unit *unit, const char *mangled) {
    if (unit->last_function != mangled)
        unit->last_demangled = smf_demangle(unit->arena, mangled);
    unit->last_function = mangled;
    return unit->last_demangled;
}

/* A fix is of the whole unit, and says all that it does. */
static bool is_selected(struct smf_unit *unit, const char *kernel,
                        const struct smf_variable *variable) {
    if (unit->repairing)
        return true;
    return kernel ? smf_selects_kernel(unit, kernel)
                  : !variable || smf_selects_variable(unit, variable);
}

/* The name of the function is what a long headline can spare best, so it moves to the note. */
static void spare_function(struct smf_unit *unit, const char *function, const char **message,
                           const char **note) {
    const char *where = smf_phrase(unit, " in '%s'", function_name(unit, function));
    const char *at = strstr(*message, where);
    if (!at || strlen(smf_unscope_quoted(phrases(unit), *message)) <= SMF_WIDEST_HEADLINE)
        return;
    *message = smf_phrase(unit, "%.*s%s", (int)(at - *message), *message, at + strlen(where));
    *note = smf_join_clauses(phrases(unit), *note, where + 1);
}

static void add(struct smf_unit *unit, const struct smf_finding *finding, bool repaired,
                const char *message) {
    struct smf_variable *variable = finding->variable;
    const void *at = finding->at || !variable ? finding->at : variable->origin;
    struct smf_site site = at ? unit->format->locate(unit, at) : (struct smf_site){0};
    if (finding->site)
        site = *finding->site;
    if (finding->line && site.line) {
        site.line = finding->line;
        site.column = 0;
    }
    const char *own_kernel = finding->at && site.in_kernel ? site.function : NULL;
    const char *kernel = finding->kernel ? finding->kernel->name : own_kernel;
    if (!is_selected(unit, kernel, variable)) {
        smf_arena_reset(phrases(unit));
        return;
    }
    const char *note = finding->note;
    if (site.function)
        spare_function(unit, site.function, &message, &note);
    if (finding->kernel && site.function && !site.in_kernel)
        note = smf_join_clauses(
            phrases(unit), note,
            smf_phrase(unit, "called from '%s'", smf_demangle(phrases(unit), kernel)));
    smemfix_severity severity = repaired ? SMEMFIX_NOTE : finding->severity;
    if (severity == SMEMFIX_WARNING && unit->options->warnings_are_errors)
        severity = SMEMFIX_ERROR;

    smf_report_add(unit->report,
                   (smemfix_finding){
                       .rule = unit->rule,
                       .severity = severity,
                       .repaired = repaired,
                       .symbol = variable ? variable->name : finding->symbol,
                       .demangled = variable ? smf_variable_name(unit, variable)
                                             : smf_demangle(phrases(unit), finding->symbol),
                       .message = message,
                       .note = note,
                       .help = finding->help,
                       .function = site.function ? function_name(unit, site.function) : NULL,
                       .file = site.file,
                       .line = site.line,
                       .column = site.column,
                       .value = site.value,
                       .kernel = kernel,
                       .arch = smf_unit_arch(unit, finding->kernel),
                   });
    smf_arena_reset(phrases(unit));
}

void smf_report(struct smf_unit *unit, struct smf_finding finding, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    const char *message = smf_vformat(phrases(unit), format, arguments);
    va_end(arguments);
    add(unit, &finding, false, message);
}

bool smf_repair(struct smf_unit *unit, struct smf_finding finding, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    const char *fault = smf_vformat(phrases(unit), format, arguments);
    va_end(arguments);
    if (unit->repairing)
        finding.note = smf_join_clauses(phrases(unit), finding.note,
                                        smf_phrase(unit, "repaired with %s", finding.remedy));
    else
        finding.help = smf_join_clauses(
            phrases(unit),
            smf_phrase(unit, "it needs %s, which 'smemfix fix' provides", finding.remedy),
            finding.help);
    add(unit, &finding, unit->repairing, fault);
    unit->report->changed |= unit->repairing;
    return unit->repairing;
}

const char *smf_describe_access(struct smf_unit *unit, const struct smf_sighting *sighting) {
    const struct smf_traced_access *access = sighting->access;
    struct smf_site site = unit->format->locate(unit, access->origin);
    return smf_phrase(unit, "the %s in '%s'", access->operation,
                      function_name(unit, site.function));
}

struct smf_finding smf_finding_at(const struct smf_unit *unit, const struct smf_sighting *sighting,
                                  smemfix_severity severity) {
    const struct smf_function *entry = unit->entries.items[sighting->entry];
    return (struct smf_finding){.severity = severity,
                                .variable = sighting->variable,
                                .kernel = entry->is_kernel ? entry : NULL,
                                .at = sighting->access->origin};
}

const void *smf_place_of_use(struct smf_unit *unit, const struct smf_function *entry,
                             const struct smf_variable *variable) {
    smf_unit_trace(unit);
    SMF_EACH (usage, variable->usages)
        if ((*usage)->function == entry && (*usage)->summary.accesses.kept.count) {
            const void *access = (*usage)->summary.accesses.kept.items->origin;
            const char *file = unit->format->locate(unit, access).file;
            return file && *file ? access : entry->origin;
        }
    return entry->origin;
}
