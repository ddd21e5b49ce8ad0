#include "nvvm/findings.h"

#include "results/record.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

typedef SMF_VECTOR(char) log_text;

struct publication {
    const struct examination *examination;
    struct smf_arena *arena;
    struct results results;
    log_text all, serious;
};

static void append(struct smf_arena *arena, log_text *lines, const char *line) {
    for (; *line; line++)
        SMF_PUSH(arena, *lines, *line);
    SMF_PUSH(arena, *lines, '\n');
}

static void add_line(struct publication *publication, smemfix_severity severity, const char *line) {
    append(publication->arena, &publication->all, line);
    if (severity != SMEMFIX_NOTE)
        append(publication->arena, &publication->serious, line);
}

static void tell(struct publication *publication, const struct result_finding *found) {
    SMF_PUSH(publication->arena, publication->results.findings, *found);
    size_t size = smemfix_finding_format(&found->finding, NULL, NULL, 0) + 1;
    char *line = smf_alloc(publication->arena, size, 1);
    smemfix_finding_format(&found->finding, NULL, line, size);
    add_line(publication, found->finding.severity, line);
}

static void tell_of_kernels(struct publication *publication, const struct results *results) {
    SMF_EACH (kernel, results->kernels)
        SMF_PUSH(publication->arena, publication->results.kernels, *kernel);
}

static void add_matched(struct publication *publication, const struct results *results) {
    SMF_EACH (name, results->matched)
        SMF_PUSH(publication->arena, publication->results.matched, *name);
}

static void tell_obstacle(struct publication *publication, const char *name, enum gap_kind kind,
                          smemfix_severity severity, const char *obstacle) {
    results_add_unchecked(&publication->results, name, kind, "%s", obstacle);
    add_line(publication, severity,
             smf_format(publication->arena, "%s: %s: %s", name, smemfix_severity_name(severity),
                        obstacle));
}

/* libNVVM may rename a variable or a function, so a name that one report lacks proves nothing. */
static bool may_be_one_fault(const smemfix_finding *in_ir, const smemfix_finding *in_ptx) {
    return !in_ir->repaired && strcmp(in_ir->rule, in_ptx->rule) == 0 &&
           (strcmp(in_ir->symbol, in_ptx->symbol) == 0 || !*in_ir->symbol || !*in_ptx->symbol) &&
           (strcmp(in_ir->kernel, in_ptx->kernel) == 0 || !*in_ir->kernel || !*in_ptx->kernel);
}

static bool are_apart(const struct result_finding *a, const struct result_finding *b) {
    if (finding_is_gap(&a->finding))
        return strcmp(a->finding.message, b->finding.message) != 0 ||
               strcmp(a->finding.note, b->finding.note) != 0;
    return finding_is_of_access(&a->finding) && a->is_in_source && b->is_in_source &&
           a->finding.line != b->finding.line;
}

static void lend_place(const struct result_finding *from, struct result_finding *to) {
    if (to->is_in_source || !from->is_in_source)
        return;
    to->is_in_source = true;
    to->finding.file = from->finding.file;
    to->finding.line = from->finding.line;
    to->finding.column = from->finding.column;
}

/* Of two findings of one fault the IR's is told, as it is nearer the source, unless the PTX's has a
 * repair or is graver. Marks the PTX's findings that this one stands for. */
static bool holds(const struct result_finding *in_ir, struct results *ptx, bool *is_repeated) {
    /* The optimiser drops arrays that nothing reads, so only the PTX knows a kernel's size. */
    bool is_for_ptx =
        ptx->module_count && smemfix_rule_has(in_ir->finding.rule, SMEMFIX_JUDGES_TOTAL);
    bool is_outranked = is_for_ptx;
    for (size_t i = 0; i < ptx->findings.count; i++) {
        struct result_finding *in_ptx = &ptx->findings.items[i];
        if (!may_be_one_fault(&in_ir->finding, &in_ptx->finding) || are_apart(in_ir, in_ptx))
            continue;
        if (is_for_ptx || in_ptx->finding.repaired ||
            in_ptx->finding.severity > in_ir->finding.severity) {
            is_outranked = true;
            lend_place(in_ir, in_ptx);
        } else {
            is_repeated[i] = true;
        }
    }
    return !is_outranked;
}

static struct results results_or_none(struct smf_arena *arena, const smemfix_report *report,
                                      const char *name) {
    return report ? results_of_report(arena, report, name, name) : (struct results){.arena = arena};
}

static void tell_of_module(struct publication *publication, const struct examined *module,
                           struct results *ptx, bool *is_repeated) {
    struct results ir = results_or_none(publication->arena, module->report, module->name);
    add_matched(publication, &ir);
    bool has_fault_left = false;
    SMF_EACH (found, ir.findings) {
        if (!holds(found, ptx, is_repeated))
            continue;
        tell(publication, found);
        has_fault_left |= found->finding.severity != SMEMFIX_NOTE;
    }
    if (module->obstacle && (has_fault_left || !module->report))
        tell_obstacle(publication, module->name, GAP_NOTE,
                      has_fault_left ? SMEMFIX_WARNING : SMEMFIX_NOTE, module->obstacle);
    if (!publication->examination->ptx_report)
        tell_of_kernels(publication, &ir);
}

/* One write, so that parallel builds do not mix their lines. An empty line ends each program. */
static void append_to_log_file(struct publication *publication) {
    const char *path = getenv("SMEMFIX_LOG");
    append(publication->arena, &publication->all, "");
    int file = path ? open(path, O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC, 0666) : -1;
    if (file < 0)
        return;
    (void)!write(file, publication->all.items, publication->all.count);
    close(file);
}

const char *publish_findings(const struct examination *examination) {
    struct smf_arena *arena = examination->arena;
    struct publication publication = {
        .examination = examination, .arena = arena, .results = {.arena = arena, .module_count = 1}};
    if (examination->bad_options)
        tell_obstacle(&publication, "smemfix", GAP_FAILURE, SMEMFIX_WARNING,
                      smf_format(arena, "nothing is repaired, because of SMEMFIX_OPTIONS: %s",
                                 examination->bad_options));

    const char *name = smf_format(arena, "%s (PTX)", examination->modules[0].name);
    struct results ptx = results_or_none(arena, examination->ptx_report, name);
    bool *is_repeated = smf_alloc(arena, ptx.findings.count, sizeof *is_repeated);
    for (size_t i = 0; i < examination->program->modules.count; i++)
        tell_of_module(&publication, &examination->modules[i], &ptx, is_repeated);
    for (size_t i = 0; i < ptx.findings.count; i++)
        if (!is_repeated[i])
            tell(&publication, &ptx.findings.items[i]);
    tell_of_kernels(&publication, &ptx);
    if (examination->ptx_obstacle)
        tell_obstacle(&publication, name, GAP_FAILURE, SMEMFIX_NOTE, examination->ptx_obstacle);
    SMF_EACH (gap, ptx.unchecked)
        tell_obstacle(&publication, name, gap->kind, severity_of_gap(gap->kind), gap->reason);
    add_matched(&publication, &ptx);

    smf_record(arena, "libNVVM", &publication.results);
    append_to_log_file(&publication);
    return smf_session_folder()
               ? ""
               : smf_copy_text(arena, publication.serious.items, publication.serious.count);
}
