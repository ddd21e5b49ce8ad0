#include "ptx/input.h"

#include "ptx/module.h"

struct visit_request {
    const struct smf_unit *like;
    void (*visit)(struct smf_unit *unit, void *context);
    void *context;
    size_t module_count;
    struct smf_names *defined; /* by any of the modules; NULL until a sized extern needs it */
};

static const struct smf_format ptx_format = {
    .locate = smf_ptx_locate,
    .make_dynamic = smf_ptx_make_dynamic,
    .set_alignment = smf_ptx_set_alignment,
    .pad = smf_ptx_pad,
    .can_empty = smf_ptx_can_empty,
    .empty = smf_ptx_empty,
};

typedef void module_visitor(struct visit_request *request, struct smf_ptx_module *module);

static void read_module(struct smf_ptx_module *module, const struct smf_unit *like,
                        struct smf_ptx_input *input, struct smf_arena *arena) {
    *module = (struct smf_ptx_module){.input = input, .unit = *like};
    module->unit.arena = arena;
    module->unit.format = &ptx_format;
    module->unit.form = SMF_PTX;
    smf_ptx_read_module(module);
    module->unit.arch = module->arch;
}

/* One module is in memory at a time. */
static void visit_modules(struct visit_request *request, struct smf_ptx_input *input,
                          module_visitor *visit) {
    struct smf_arena *arena = smf_arena_child(input->arena);
    while (smf_ptx_find_module(input)) {
        struct smf_ptx_module module;
        read_module(&module, request->like, input, arena);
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

static void note_definitions(struct visit_request *request, struct smf_ptx_module *module) {
    SMF_EACH (variable, module->unit.variables)
        if ((*variable)->exported)
            *smf_names_slot(module->input->arena, request->defined, (*variable)->name,
                            strlen((*variable)->name)) = request;
}

/* The modules of one input are one program. */
static void find_nearby_definitions(struct visit_request *request, struct smf_ptx_module *module) {
    struct smf_ptx_input *input = module->input;
    bool is_needed = false;
    SMF_EACH (variable, module->unit.variables)
        is_needed |= (*variable)->storage == SMF_SIZED_EXTERN;
    if (is_needed && !request->defined &&
        (request->module_count || input->lexer.kind != SMF_TOKEN_END)) {
        request->defined = SMF_NEW(input->arena, struct smf_names);
        visit_modules(request, open_input(input->arena, input->text), note_definitions);
    }
    module->unit.defined_nearby = request->defined;
    request->module_count++;
}

static void examine_module(struct visit_request *request, struct smf_ptx_module *module) {
    find_nearby_definitions(request, module);
    request->visit(&module->unit, request->context);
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
    smf_report_refusal(report, (smemfix_finding){.rule = "syntax",
                                                 .message = message,
                                                 .line = site.line,
                                                 .column = site.column});
}

/* Leaves the lexer at the first module, or with an error. */
static struct smf_ptx_input *start_input(struct smf_arena *arena, struct smf_text whole) {
    struct smf_ptx_input *input = open_input(arena, content_of(whole));
    if (whole.length > SMEMFIX_LARGEST_INPUT)
        smf_lexer_fail(&input->lexer, "PTX can be at most 1 GiB long");
    /* Not even in a comment, since ptxas would stop reading there. */
    const char *nul = memchr(input->text.start, '\0', input->text.length);
    if (nul) {
        input->lexer.token.start = nul;
        smf_lexer_fail(&input->lexer, "PTX cannot contain this byte");
    }
    if (!smf_ptx_find_module(input))
        smf_lexer_fail(&input->lexer, "there is no PTX module in this input");
    return input;
}

struct smf_unit *smf_ptx_open(const struct smf_unit *like, const char *text, size_t size,
                              const char **problem) {
    struct smf_ptx_input *input = start_input(like->arena, (struct smf_text){text, size});
    struct smf_ptx_module *module = SMF_NEW(like->arena, struct smf_ptx_module);
    read_module(module, like, input, like->arena);
    if (!input->lexer.error)
        return &module->unit;
    *problem = smf_format(like->arena, "line %u of the PTX: %s",
                          smf_ptx_position(input, input->lexer.error_at).line, input->lexer.error);
    return NULL;
}

bool smf_ptx_visit(const struct smf_unit *like, const char *text, size_t size,
                   void (*visit)(struct smf_unit *unit, void *context), void *context) {
    smemfix_report *report = like->report;
    struct smf_text whole = {text, size};
    struct smf_ptx_input *input = start_input(like->arena, whole);
    visit_modules(&(struct visit_request){.like = like, .visit = visit, .context = context}, input,
                  examine_module);
    if (input->lexer.error) {
        report->findings.count = report->kernels.count = report->coverage.count = 0;
        report->changed = false;
        report_syntax(report, input);
    } else if (input->edits.count) {
        struct smf_text edited = smf_apply_edits(report->arena, whole, &input->edits);
        report->ptx = edited.start;
        report->ptx_size = edited.length;
    }
    return !input->lexer.error;
}
