#include "survey/examine.h"

#include "survey/compiled.h"
#include "survey/ir_lines.h"

struct results examine_results(struct request *request, const struct input *input,
                               const smemfix_report *report) {
    struct results results = results_of_report(request->arena, report, input->name, input->origin);
    if (!input->is_ptx)
        locate_in_ir(input, report, &results);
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
        locate_in_ir(input, NULL, &results);
    }
    return results;
}
