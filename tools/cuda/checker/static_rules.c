/* The rules that need no launch, applied once to a module that launches a kernel which they may
 * concern. They are those on what a declaration means, which a launch can only show by its effect.
 * The other rules listen to the launch, which settles what they could only suspect. */
#include "cuda/checker/kernels.h"
#include "cuda/checker/reports.h"
#include "results/results.h"

#include <string.h>

static void set_option(smemfix_options *options, const char *option) {
    if (smemfix_options_set(options, option) != SMEMFIX_OK)
        out_of_memory();
}

smemfix_options *options_of_user(void) {
    smemfix_options *options = smemfix_options_new();
    if (!options)
        out_of_memory();
    SMF_EACH (word, checker.option_words)
        set_option(options, *word);
    return options;
}

static smemfix_options *options_for(struct smf_arena *arena, const struct code *code) {
    smemfix_options *options = options_of_user();
    const char *rule = NULL;
    for (size_t i = 0; (rule = smemfix_rule_name(i)); i++)
        if (!smemfix_rule_has(rule, SMEMFIX_FINDS_DYNAMIC) &&
            !smemfix_rule_has(rule, SMEMFIX_MISLEADS_OPTIMIZER))
            set_option(options, smf_format(arena, "disable=%s", rule));
    if (!code->lacks_units)
        set_option(options, "whole-program");
    for (size_t i = 0; code->count > 1 && i < code->count; i++)
        smemfix_options_add_ptx(options, code->units[i].text, code->units[i].size);
    return options;
}

static void check_module(struct smf_arena *arena, struct module *module) {
    const struct code *code = &module->code;
    smemfix_options *options = options_for(arena, code);
    module->static_reports = smemfix_allocate(code->count, sizeof(smemfix_report *));
    for (size_t i = 0; i < code->count; i++)
        if ((checker.settings.wants_layout ? smemfix_ptx_layout : smemfix_ptx_check)(
                code->units[i].text, code->units[i].size, options, &module->static_reports[i]) ==
            SMEMFIX_OUT_OF_MEMORY)
            out_of_memory();
    smemfix_options_free(options);
}

static void take_layout(struct result_kernel *launched, const struct results *unit) {
    SMF_EACH (kernel, unit->kernels)
        if (kernel->has_layout && strcmp(kernel->coverage.name, launched->coverage.name) == 0) {
            launched->has_layout = true;
            launched->layout = kernel->layout;
            launched->variables = kernel->variables;
        }
}

/* A finding of no one kernel comes with the launch that has the module checked. */
void static_rules_apply(struct function *function, struct results *results) {
    struct module *module = function->module;
    struct result_kernel *launched = results->kernels.items;
    bool is_first = !module->static_reports;
    if (!launched || (function->facts->has_plain_shared && !checker.settings.wants_layout))
        return;
    if (is_first)
        check_module(results->arena, module);
    for (size_t i = 0; i < module->code.count; i++) {
        const smemfix_report *report = module->static_reports[i];
        for (size_t name = 0; is_first && smemfix_report_matched(report, name); name++)
            SMF_PUSH(results->arena, results->matched, smemfix_report_matched(report, name));
        if (!smemfix_report_count(report) && !checker.settings.wants_layout)
            continue;
        struct results unit =
            results_of_report(results->arena, report, launched->file, module->name);
        SMF_EACH (each, unit.findings)
            if (*each->finding.kernel ? strcmp(each->finding.kernel, function->name) == 0
                                      : is_first)
                SMF_PUSH(results->arena, results->findings, *each);
        take_layout(launched, &unit);
    }
}
