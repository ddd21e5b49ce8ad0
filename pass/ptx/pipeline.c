/* The public calls on PTX. */
#include "ptx/module.h"
#include "rules/rules.h"

#include <stdio.h>

enum task { CHECK, FIX, LAYOUT, LIST_DEFINITIONS };

struct request {
    struct smf_text text;
    const smemfix_options *options;
    enum task task;
    smemfix_options *definitions;
    bool is_malformed;
    size_t module_count;
    struct smf_names *defined; /* by any of the modules; NULL until a sized extern needs it */
};

static const struct smf_format ptx_format = {
    .locate = smf_ptx_locate,
    .make_dynamic = smf_ptx_make_dynamic,
    .set_alignment = smf_ptx_set_alignment,
};

static void run_rules(struct smf_unit *unit) {
    smf_rule_sized_extern(unit);
    smf_rule_zero_size_definition(unit);
    smf_rule_dynamic_alias(unit);
    smf_rule_alignment(unit);
    smf_rule_misaligned_offset(unit);
    smf_rule_out_of_bounds(unit);
    smf_rule_over_budget(unit);
}

static void mark_definitions(void *context) {
    const struct smf_ptx_module *module = context;
    SMF_EACH (variable, module->unit.variables)
        if ((*variable)->exported)
            smf_options_mark((smemfix_options *)module->unit.options, SMF_MARK_DEFINED,
                             (*variable)->name, strlen((*variable)->name));
}

typedef void module_visitor(struct request *request, struct smf_ptx_module *module);

/* One module is in memory at a time. */
static void visit_modules(struct request *request, struct smf_ptx_input *input,
                          smemfix_report *report, module_visitor *visit) {
    struct smf_arena *arena = smf_arena_child(input->arena);
    while (smf_ptx_find_module(input)) {
        struct smf_ptx_module module = {
            .input = input,
            .unit = {.arena = arena,
                     .options = smf_options_or_defaults(request->options),
                     .report = report,
                     .format = &ptx_format,
                     .repairing = request->task == FIX}};
        smf_ptx_read_module(&module);
        if (!input->lexer.error)
            visit(request, &module);
        smf_arena_reset(arena);
    }
}

static struct smf_ptx_input *open_input(struct smf_arena *arena, struct smf_text text) {
    struct smf_ptx_input *input = SMF_NEW(arena, struct smf_ptx_input);
    input->arena = arena;
    input->text = text;
    smf_lexer_start(&input->lexer, text.start, text.length);
    return input;
}

static void note_definitions(struct request *request, struct smf_ptx_module *module) {
    SMF_EACH (variable, module->unit.variables)
        if ((*variable)->exported)
            *smf_names_slot(module->input->arena, request->defined, (*variable)->name,
                            strlen((*variable)->name)) = request;
}

/* The modules of one input are one program. */
static void find_nearby_definitions(struct request *request, struct smf_ptx_module *module) {
    struct smf_ptx_input *input = module->input;
    bool is_needed = false;
    SMF_EACH (variable, module->unit.variables)
        is_needed |= (*variable)->storage == SMF_SIZED_EXTERN;
    if (is_needed && !request->defined &&
        (request->module_count || input->lexer.kind != SMF_TOKEN_END)) {
        request->defined = SMF_NEW(input->arena, struct smf_names);
        visit_modules(request, open_input(input->arena, input->text), module->unit.report,
                      note_definitions);
    }
    module->unit.defined_nearby = request->defined;
    request->module_count++;
}

static void examine_module(struct request *request, struct smf_ptx_module *module) {
    if (request->task == LIST_DEFINITIONS) {
        if (smf_options_update(request->definitions, mark_definitions, module) != SMEMFIX_OK)
            smf_arena_abandon(module->unit.arena);
        return;
    }
    find_nearby_definitions(request, module);
    if (request->task == LAYOUT)
        smf_ptx_add_layout(module);
    run_rules(&module->unit);
    smf_ptx_collect_edits(module);
}

/* Editors add a byte-order mark, and NVRTC and libNVVM count the terminator in their size. */
static struct smf_text content_of(struct smf_text text) {
    if (text.length >= 3 && memcmp(text.start, "\xef\xbb\xbf", 3) == 0)
        text = (struct smf_text){text.start + 3, text.length - 3};
    while (text.length && !text.start[text.length - 1])
        text.length--;
    return text;
}

static void report_syntax(smemfix_report *report, struct smf_ptx_input *input) {
    const struct smf_lexer *lexer = &input->lexer;
    struct smf_site site = smf_ptx_position(input, lexer->error_at);
    const char *message = lexer->error;
    if (lexer->error_at == lexer->end && strncmp(message, "expected", 8) == 0)
        message = smf_format(input->arena, "%s, but the input ends here", message);
    smf_report_add(report, (smemfix_finding){.rule = "syntax",
                                             .severity = SMEMFIX_ERROR,
                                             .message = message,
                                             .line = site.line,
                                             .column = site.column});
}

static void examine(smemfix_report *report, struct smf_arena *scratch, void *context) {
    struct request *request = context;
    struct smf_ptx_input *input = open_input(scratch, content_of(request->text));
    if (request->text.length > SMEMFIX_LARGEST_INPUT)
        smf_lexer_fail(&input->lexer, "PTX can be at most 1 GiB long");
    /* Not even in a comment, since ptxas would stop reading there. */
    const char *nul = memchr(input->text.start, '\0', input->text.length);
    if (nul) {
        input->lexer.token.start = nul;
        smf_lexer_fail(&input->lexer, "PTX cannot contain this byte");
    }
    if (!smf_ptx_find_module(input))
        smf_lexer_fail(&input->lexer, "there is no PTX module in this input");

    visit_modules(request, input, report, examine_module);
    request->is_malformed = input->lexer.error;
    if (request->is_malformed) {
        report->findings.count = report->kernels.count = 0;
        report->changed = false;
        report_syntax(report, input);
    } else if (input->edits.count) {
        struct smf_text edited = smf_apply_edits(report->arena, request->text, &input->edits);
        report->ptx = edited.start;
        report->ptx_size = edited.length;
    }
}

static smemfix_status run(struct request request, smemfix_report **report) {
    if (report)
        *report = NULL;
    if (!request.text.start || !report)
        return SMEMFIX_BAD_ARGUMENT;
    smemfix_status status = smf_report_build(examine, &request, report);
    return status == SMEMFIX_OK && request.is_malformed ? SMEMFIX_BAD_INPUT : status;
}

smemfix_status smemfix_ptx_check(const char *text, size_t size, const smemfix_options *options,
                                 smemfix_report **report) {
    return run((struct request){.text = {text, size}, .options = options, .task = CHECK}, report);
}

smemfix_status smemfix_ptx_fix(const char *text, size_t size, const smemfix_options *options,
                               smemfix_report **report) {
    return run((struct request){.text = {text, size}, .options = options, .task = FIX}, report);
}

smemfix_status smemfix_ptx_layout(const char *text, size_t size, const smemfix_options *options,
                                  smemfix_report **report) {
    return run((struct request){.text = {text, size}, .options = options, .task = LAYOUT}, report);
}

smemfix_status smemfix_options_add_ptx(smemfix_options *options, const char *text, size_t size) {
    if (!options)
        return SMEMFIX_BAD_ARGUMENT;
    smemfix_report *report = NULL;
    smemfix_status status = run((struct request){.text = {text, size},
                                                 .options = options,
                                                 .task = LIST_DEFINITIONS,
                                                 .definitions = options},
                                &report);
    if (status == SMEMFIX_BAD_INPUT)
        smemfix_finding_format(smemfix_report_finding(report, 0), "PTX", options->error,
                               sizeof options->error);
    else if (status != SMEMFIX_OK)
        snprintf(options->error, sizeof options->error, "%s", text ? "out of memory" : "no text");
    smemfix_report_free(report);
    return status;
}
