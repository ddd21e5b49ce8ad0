#include "survey/examine.h"

#include "survey/compiled.h"

#include <string.h>

static void add_declaration(struct request *request, struct smf_names *lines, const char *line,
                            unsigned number) {
    line += strspn(line, " \t");
    if (strncmp(line, "define ", 7) == 0)
        line += strcspn(line, "@\n");
    if (*line++ != '@')
        return;
    bool is_quoted = *line == '"';
    line += is_quoted;
    unsigned *kept = SMF_NEW(request->arena, unsigned);
    *kept = number;
    void **slot =
        smf_names_slot(request->arena, lines, line, strcspn(line, is_quoted ? "\"\n" : " \t=(\n"));
    *slot = *slot ? *slot : kept;
}

static struct smf_names declaration_lines(struct request *request, const char *text) {
    struct smf_names lines = {0};
    for (unsigned number = 1; text; number++) {
        add_declaration(request, &lines, text, number);
        text = strchr(text, '\n');
        text = text ? text + 1 : NULL;
    }
    return lines;
}

static void locate_in_ir(struct request *request, const struct input *input,
                         struct results *results) {
    if (input->ir.is_bitcode || !results->findings.count)
        return;
    struct smf_names lines = declaration_lines(request, input->ir.bytes);
    SMF_EACH (each, results->findings) {
        smemfix_finding *finding = &each->finding;
        const unsigned *line = smf_names_get(&lines, finding->symbol, strlen(finding->symbol));
        if (!line || finding->witness)
            line = smf_names_get(&lines, finding->kernel, strlen(finding->kernel));
        if (!finding->line && line) {
            finding->line = *line;
            finding->column = 1;
        }
    }
}

struct results examine_results(struct request *request, const struct input *input,
                               const smemfix_report *report) {
    struct results results = results_of_report(request->arena, report, input->name, input->origin);
    if (!input->is_ptx)
        locate_in_ir(request, input, &results);
    return results;
}

struct results examine_fault(struct request *request, const struct input *input) {
    struct results results = {.arena = request->arena};
    SMF_PUSH(request->arena, results.unchecked, input->fault);
    return results;
}

static const smemfix_report *lay_out(struct request *request, struct input *input) {
    smemfix_report *report = NULL;
    smemfix_status status =
        smemfix_ptx_layout(input->bytes, input->size, request->options, &report);
    return input_accept(request, input, status, report);
}

struct results examine_input(struct request *request, struct input *input,
                             enum layout_need layout) {
    if (!input_open(request, input))
        return examine_fault(request, input);
    const smemfix_report *report =
        input->is_ptx && layout ? lay_out(request, input) : input_examine(request, input, false);
    if (!report)
        return examine_fault(request, input);
    struct results results = examine_results(request, input, report);
    /* Whoever asks for the layout of a host module is told that it has none. */
    bool needs_ptx = results.kernels.count ? layout || smemfix_options_simulates(request->options)
                                           : layout == LAYOUT_NEEDED && input->is_named_by_user;
    if (!input->is_ptx && needs_ptx) {
        compiled_examine(request, input, &results, layout);
        locate_in_ir(request, input, &results);
    }
    return results;
}
