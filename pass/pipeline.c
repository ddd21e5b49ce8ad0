/* The public calls that examine an input: a reader makes units of it, and the rules run on each. */
#include "explore/explore.h"
#include "model/coverage.h"
#include "model/layout.h"
#include "model/selection.h"
#include "ptx/input.h"
#include "rules/table.h"
#include "llvm/ir.h"

#include <stdio.h>
#include <string.h>

enum pipeline_task { CHECK, FIX, LAYOUT };

struct pipeline_request {
    enum pipeline_task task;
    const smemfix_options *options;
    /* Returns false for malformed input. */
    bool (*read)(struct pipeline_request *request, const struct smf_unit *like);
    const void *input;
    size_t size;
    bool is_malformed;
};

static void run_stage(struct smf_unit *unit, enum smf_rule_stage stage) {
    const struct smf_rule *rule = NULL;
    for (size_t i = 0; (rule = smf_rule_at(i)); i++) {
        if (rule->stage != stage || !rule->run || !smf_rule_applies(i, unit))
            continue;
        unit->rule = rule->name;
        rule->run(unit);
    }
}

static void list_kernels(struct smf_unit *unit) {
    SMF_EACH (kernel, unit->kernels)
        if (smf_selects_kernel(unit, (*kernel)->name))
            smf_list_kernel(unit, *kernel);
}

static void list_left_out(struct smf_unit *unit) {
    SMF_EACH (kernel, unit->kernels)
        if (!smf_selects_kernel(unit, (*kernel)->name))
            smf_report_leave_out(unit->report, (*kernel)->name);
}

static void examine_unit(struct smf_unit *unit, void *context) {
    const struct pipeline_request *request = context;
    size_t first_finding = unit->report->findings.count;
    if (request->task == LAYOUT)
        smf_report_layout(unit);
    const struct smf_variable *as_read = unit->repairing ? NULL : smf_unit_copy_variables(unit);
    run_stage(unit, SMF_DECLARATIONS);
    run_stage(unit, SMF_WINDOWS);
    if (!unit->repairing)
        smf_unit_undo_repairs(unit, as_read);
    run_stage(unit, SMF_ACCESSES);
    if (unit->form == SMF_PTX && unit->options->simulates)
        smf_explore(unit, first_finding);
    else
        list_kernels(unit);
    if (unit->options->launches.count)
        list_left_out(unit);
    run_stage(unit, SMF_GAPS);
}

static void build_report(smemfix_report *report, struct smf_arena *scratch, void *context) {
    struct pipeline_request *request = context;
    struct smf_unit like = {.arena = scratch,
                            .options = smf_options_or_defaults(request->options),
                            .report = report,
                            .repairing = request->task == FIX};
    request->is_malformed = !request->read(request, &like);
    if (!report->misfit || request->is_malformed)
        return;
    smf_report_refusal(report, (smemfix_finding){.rule = "launch", .message = report->misfit});
    smemfix_finding *findings = report->findings.items;
    smemfix_finding misfit = findings[report->findings.count - 1];
    memmove(findings + 1, findings, (report->findings.count - 1) * sizeof *findings);
    findings[0] = misfit;
}

static smemfix_status run(struct pipeline_request request, smemfix_report **report) {
    if (report)
        *report = NULL;
    if (!request.input || !report)
        return SMEMFIX_BAD_ARGUMENT;
    smemfix_status status = smf_report_build(build_report, &request, report);
    if (status == SMEMFIX_OK && request.is_malformed)
        return SMEMFIX_BAD_INPUT;
    return status == SMEMFIX_OK && (*report)->misfit ? SMEMFIX_BAD_ARGUMENT : status;
}

static bool read_ptx(struct pipeline_request *request, const struct smf_unit *like) {
    return smf_ptx_visit(like, request->input, request->size, examine_unit, request);
}

smemfix_status smemfix_ptx_check(const char *text, size_t size, const smemfix_options *options,
                                 smemfix_report **report) {
    return run((struct pipeline_request){CHECK, options, read_ptx, text, size, false}, report);
}

smemfix_status smemfix_ptx_fix(const char *text, size_t size, const smemfix_options *options,
                               smemfix_report **report) {
    return run((struct pipeline_request){FIX, options, read_ptx, text, size, false}, report);
}

smemfix_status smemfix_ptx_layout(const char *text, size_t size, const smemfix_options *options,
                                  smemfix_report **report) {
    return run((struct pipeline_request){LAYOUT, options, read_ptx, text, size, false}, report);
}

static void mark_variables(void *context) {
    const struct smf_unit *unit = context;
    SMF_EACH (variable, unit->variables)
        if ((*variable)->exported)
            smf_options_mark((smemfix_options *)unit->options, SMF_MARK_DEFINED, (*variable)->name,
                             strlen((*variable)->name));
}

static void mark_unit(struct smf_unit *unit, void *options) {
    if (smf_options_update(options, mark_variables, unit) != SMEMFIX_OK)
        smf_arena_abandon(unit->arena);
}

static bool mark_ptx(struct pipeline_request *request, const struct smf_unit *like) {
    return smf_ptx_visit(like, request->input, request->size, mark_unit, (void *)request->options);
}

smemfix_status smemfix_options_add_ptx(smemfix_options *options, const char *text, size_t size) {
    if (!options)
        return SMEMFIX_BAD_ARGUMENT;
    smemfix_report *report = NULL;
    smemfix_status status =
        run((struct pipeline_request){CHECK, options, mark_ptx, text, size, false}, &report);
    if (status == SMEMFIX_BAD_INPUT)
        smemfix_finding_format(smemfix_report_finding(report, 0), "PTX", options->error,
                               sizeof options->error);
    else if (status != SMEMFIX_OK)
        snprintf(options->error, sizeof options->error, "%s", text ? "out of memory" : "no text");
    smemfix_report_free(report);
    return status;
}

#ifdef SMF_WITH_LLVM

static bool read_ir(struct pipeline_request *request, const struct smf_unit *like) {
    examine_unit(smf_ir_read(like, (LLVMModuleRef)request->input), request);
    return true;
}

smemfix_status smemfix_module_check(LLVMModuleRef module, const smemfix_options *options,
                                    smemfix_report **report) {
    return run((struct pipeline_request){CHECK, options, read_ir, module, 0, false}, report);
}

smemfix_status smemfix_module_fix(LLVMModuleRef module, const smemfix_options *options,
                                  smemfix_report **report) {
    return run((struct pipeline_request){FIX, options, read_ir, module, 0, false}, report);
}

static void mark_ir(void *context) {
    const struct pipeline_request *request = context;
    smf_ir_mark_definitions((smemfix_options *)request->options, (LLVMModuleRef)request->input);
}

smemfix_status smemfix_options_add_module(smemfix_options *options, LLVMModuleRef module) {
    if (!options || !module)
        return SMEMFIX_BAD_ARGUMENT;
    return smf_options_update(options, mark_ir,
                              &(struct pipeline_request){.options = options, .input = module});
}

#endif
