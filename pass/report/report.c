#include "report/report.h"

#include "support/demangle.h"
#include "support/headline.h"
#include "support/printable.h"
#include "support/shorten.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct build {
    void (*body)(smemfix_report *report, struct smf_arena *scratch, void *context);
    void *context;
    smemfix_report *report;
};

static void run_build(void *context) {
    struct build *build = context;
    struct smf_arena *scratch = smf_arena_child(build->report->arena);
    build->body(build->report, scratch, build->context);
    smf_arena_reset(scratch);
}

smemfix_status smf_report_build(void (*body)(smemfix_report *report, struct smf_arena *scratch,
                                             void *context),
                                void *context, smemfix_report **result) {
    *result = NULL;
    smemfix_report *report = malloc(sizeof *report);
    if (!report)
        return SMEMFIX_OUT_OF_MEMORY;
    *report = (smemfix_report){.arena = smf_arena_new()};
    struct build build = {body, context, report};
    if (!report->arena || !smf_arena_try(report->arena, run_build, &build)) {
        smemfix_report_free(report);
        return SMEMFIX_OUT_OF_MEMORY;
    }
    *result = report;
    return SMEMFIX_OK;
}

const char *smf_report_keep(smemfix_report *report, const char *text) {
    return text && *text ? smf_copy_text(report->arena, text, strlen(text)) : "";
}

static void *keep_array(smemfix_report *report, const void *items, size_t count, size_t size) {
    return count ? memcpy(smf_alloc(report->arena, count, size), items, count * size) : NULL;
}

/* Hosts print a message as it is, and it quotes names from the input. */
static const char *keep_printable(smemfix_report *report, const char *text) {
    size_t size = smf_printable(text, NULL, 0) + 1;
    if (size == strlen(text) + 1)
        return smf_report_keep(report, text);
    char *kept = smf_alloc(report->arena, size, 1);
    smf_printable(text, kept, size);
    return kept;
}

static const char *keep_message(smemfix_report *report, const char *message) {
    return keep_printable(report, smf_shorten_quoted(report->arena, message, SMF_WIDEST_NAME));
}

static void keep_finding(smemfix_report *report, smemfix_finding finding) {
    finding.symbol = smf_report_keep(report, finding.symbol);
    finding.demangled = smf_report_keep(report, finding.demangled);
    finding.function = smf_report_keep(report, finding.function);
    finding.file = smf_report_keep(report, finding.file);
    finding.kernel = smf_report_keep(report, finding.kernel);
    finding.arch = smf_report_keep(report, finding.arch);
    finding.note = finding.note ? keep_message(report, finding.note) : "";
    finding.space = smf_report_keep(report, finding.space ? finding.space : "shared");
    finding.label = finding.label ? keep_message(report, finding.label) : "";
    finding.launch = finding.launch ? keep_message(report, finding.launch) : "";
    finding.help = finding.help ? keep_message(report, finding.help) : "";
    finding.witness =
        keep_array(report, finding.witness, finding.witness != NULL, sizeof *finding.witness);
    smemfix_related *related =
        keep_array(report, finding.related, finding.related_count, sizeof *related);
    for (size_t i = 0; i < finding.related_count; i++) {
        related[i].file = smf_report_keep(report, related[i].file);
        related[i].message = keep_message(report, related[i].message);
    }
    finding.related = related;
    SMF_PUSH(report->arena, report->findings, finding);
}

void smf_report_add(smemfix_report *report, smemfix_finding finding) {
    finding.message = keep_printable(report, finding.message);
    smf_fit_headline(report->arena, &finding.message, &finding.note);
    keep_finding(report, finding);
}

void smf_report_refusal(smemfix_report *report, smemfix_finding finding) {
    finding.severity = SMEMFIX_ERROR;
    finding.message = keep_message(report, finding.message);
    keep_finding(report, finding);
}

void smf_report_cover(smemfix_report *report, smemfix_coverage coverage) {
    coverage.name = smf_report_keep(report, coverage.name);
    coverage.demangled = NULL;
    coverage.arch = smf_report_keep(report, coverage.arch);
    coverage.reason = coverage.reason ? keep_message(report, coverage.reason) : "";
    coverage.launch = smf_report_keep(report, coverage.launch);
    coverage.spans =
        keep_array(report, coverage.spans, coverage.span_count, sizeof *coverage.spans);
    smemfix_line *lines =
        keep_array(report, coverage.unreached, coverage.unreached_count, sizeof *lines);
    for (size_t i = 0; i < coverage.unreached_count; i++)
        lines[i].file = smf_report_keep(report, lines[i].file);
    coverage.unreached = lines;
    SMF_PUSH(report->arena, report->coverage, coverage);
}

void smf_report_match(smemfix_report *report, const char *name) {
    SMF_EACH (known, report->matched)
        if (strcmp(*known, name) == 0)
            return;
    SMF_PUSH(report->arena, report->matched, smf_report_keep(report, name));
}

void smf_report_leave_out(smemfix_report *report, const char *kernel) {
    SMF_PUSH(report->arena, report->matched, smf_report_keep(report, kernel));
}

const char *smemfix_report_matched(const smemfix_report *report, size_t index) {
    return report && index < report->matched.count ? report->matched.items[index] : NULL;
}

size_t smemfix_report_count(const smemfix_report *report) {
    return report ? report->findings.count : 0;
}

const smemfix_finding *smemfix_report_finding(const smemfix_report *report, size_t index) {
    return index < smemfix_report_count(report) ? &report->findings.items[index] : NULL;
}

bool smemfix_report_has_errors(const smemfix_report *report) {
    for (size_t i = 0; i < smemfix_report_count(report); i++)
        if (report->findings.items[i].severity == SMEMFIX_ERROR)
            return true;
    return false;
}

bool smemfix_report_changed(const smemfix_report *report) {
    return report && report->changed;
}

const char *smemfix_report_ptx(const smemfix_report *report, size_t *size) {
    if (size)
        *size = report ? report->ptx_size : 0;
    return report ? report->ptx : NULL;
}

const smemfix_kernel *smemfix_report_kernel(const smemfix_report *report, size_t index) {
    return report && index < report->kernels.count ? &report->kernels.items[index] : NULL;
}

struct demangling {
    struct smf_arena *arena;
    smemfix_coverage *coverage;
};

static void demangle_kernel(void *context) {
    const struct demangling *work = context;
    work->coverage->demangled = smf_demangle(work->arena, work->coverage->name);
}

/* Demangling can cost more than the check, and a compiler never asks. */
const smemfix_coverage *smemfix_report_coverage(const smemfix_report *report, size_t index) {
    if (!report || index >= report->coverage.count)
        return NULL;
    struct demangling work = {report->arena, &report->coverage.items[index]};
    if (!work.coverage->demangled && !smf_arena_try(work.arena, demangle_kernel, &work))
        work.coverage->demangled = work.coverage->name;
    return work.coverage;
}

const char *smemfix_simulated_name(smemfix_simulated simulated) {
    if (simulated == SMEMFIX_SIMULATED_NO)
        return "no";
    return simulated == SMEMFIX_SIMULATED_PARTIAL ? "partial" : "complete";
}

const char *smemfix_guess_name(smemfix_guess guess) {
    static const char *const names[] = {"block", "grid", "args", "data"};
    for (size_t i = 0; i < SMF_COUNT(names); i++)
        if ((unsigned)guess == 1U << i)
            return names[i];
    return NULL;
}

void smemfix_report_free(smemfix_report *report) {
    if (report)
        smf_arena_free(report->arena);
    free(report);
}

const char *smemfix_severity_name(smemfix_severity severity) {
    if (severity == SMEMFIX_NOTE)
        return "note";
    return severity == SMEMFIX_WARNING ? "warning" : "error";
}

size_t smemfix_finding_format(const smemfix_finding *finding, const char *input_name, char *buffer,
                              size_t size) {
    const char *file = *finding->file ? finding->file : input_name;
    size_t used = smf_printable(file ? file : "<input>", buffer, size);

    char position[32] = "";
    if (finding->line)
        snprintf(position, sizeof position, ":%u:%u", finding->line,
                 finding->column ? finding->column : 1);
    bool has_room = used < size;
    int rest =
        snprintf(has_room ? buffer + used : NULL, has_room ? size - used : 0,
                 "%s: %s: %s [%s]%s%s%s%s", position, smemfix_severity_name(finding->severity),
                 finding->message, finding->rule, *finding->note ? "\n  note: " : "", finding->note,
                 *finding->help ? "\n  help: " : "", finding->help);
    return used + (rest < 0 ? 0 : (size_t)rest);
}
