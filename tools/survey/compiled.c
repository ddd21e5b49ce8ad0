#include "survey/compiled.h"

#include "survey/workers.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

/* LLVM's handler takes no context. */
static struct attempt {
    const struct input *input;
    struct results *results;
    enum layout_need layout;
    bool simulates;
} attempt;

/* The IR's findings stay, but it has no layout to show. */
static void drop_layout(void) {
    if (attempt.layout == LAYOUT_NEEDED)
        attempt.results->kernels.count = attempt.results->module_count = 0;
}

static void record_failure(const char *what, const char *reason) {
    drop_layout();
    static const char *const losses[] = {[LAYOUT_UNWANTED] = "its kernels were not simulated; ",
                                         [LAYOUT_WANTED] =
                                             "its kernels were neither laid out nor simulated; ",
                                         [LAYOUT_NEEDED] = ""};
    enum gap_kind kind = attempt.simulates ? GAP_WARNING : GAP_NOTE;
    results_add_unchecked(attempt.results, attempt.input->name,
                          attempt.layout == LAYOUT_NEEDED ? GAP_UNUSABLE : kind, "%s%s: %s",
                          losses[attempt.layout], what, reason);
}

_Noreturn static void on_fatal_error(const char *reason) {
    record_failure("cannot compile it to PTX", reason);
    workers_leave(attempt.results);
}

static const char *compile(struct request *request, const struct smf_ir *ir) {
    void *library = dlopen(smf_format(request->arena, "%s/codegen.so", request->folder),
                           RTLD_LAZY | RTLD_LOCAL);
    __typeof__(&smemfix_compile) entry = NULL;
    *(void **)&entry = library ? dlsym(library, "smemfix_compile") : NULL;
    if (!entry) {
        record_failure("cannot load the code generator, so give smemfix the PTX instead",
                       dlerror());
        return NULL;
    }
    struct smf_read_error error;
    char *ptx = entry(ir->bytes, ir->size, ir->is_bitcode, request->arch, on_fatal_error, &error);
    smf_arena_defer(request->arena, free, ptx);
    if (!ptx)
        record_failure("cannot compile it to PTX", error.message);
    return ptx;
}

/* PTX no longer shows an empty definition, or which front end made a sized extern. */
static bool is_for_ir_to_decide(const smemfix_finding *finding) {
    return smemfix_rule_has(finding->rule, SMEMFIX_FINDS_DYNAMIC);
}

static void pass_on_decisions(struct request *request, const struct results *results) {
    SMF_EACH (each, results->findings)
        if (is_for_ir_to_decide(&each->finding))
            smemfix_options_set(
                request->options,
                smf_format(request->arena, "%s=%s",
                           each->finding.severity == SMEMFIX_ERROR ? "dynamic" : "keep",
                           each->finding.symbol));
}

/* The back end spells '.' and '@' in a name as "_$_". */
static const char *key_of(struct smf_arena *arena, const smemfix_finding *finding, unsigned line) {
    char *key =
        smf_format(arena, "%s %u %s", finding->rule, line,
                   finding_is_gap(finding) ? finding_sentence(arena, finding) : finding->symbol);
    char *out = key;
    for (const char *in = key; *in; out++) {
        bool is_respelled = strncmp(in, "_$_", 3) == 0;
        *out = *in;
        if (is_respelled || *in == '@')
            *out = '.';
        in += is_respelled ? 3 : 1;
    }
    *out = '\0';
    return key;
}

/* The back end puts the folder before a file's name, even if it is ".". */
static const char *without_dot(const char *path) {
    return path + (strncmp(path, "./", 2) == 0 ? 2 : 0);
}

/* The user never sees that text. */
static void drop_lines_of_ptx(struct result_finding *each) {
    smemfix_finding *finding = &each->finding;
    if (!each->is_in_source)
        finding->line = finding->column = 0;
    else
        finding->file = without_dot(finding->file);
    for (size_t i = 0; i < finding->related_count; i++) {
        smemfix_related *related = (smemfix_related *)&finding->related[i];
        if (related->file == attempt.input->name)
            related->line = related->column = 0;
        else
            related->file = without_dot(related->file);
    }
}

/* An access is known by its source line. Without one, and for a fault of a declaration, the rule
 * and the variable have to do. What a launch makes certain is new, even if the IR warned of it. */
static void add_new_findings(struct results *results, const struct results *of_ptx) {
    struct smf_arena *arena = results->arena;
    struct smf_names known = {0}; /* the gravest of the IR's findings, by key */
    SMF_VECTOR(struct result_finding) added = {0};
    SMF_EACH (each, results->findings) {
        const char *keys[] = {key_of(arena, &each->finding, each->finding.line),
                              key_of(arena, &each->finding, 0)};
        for (size_t i = 0; i < SMF_COUNT(keys); i++) {
            void **slot = smf_names_slot(arena, &known, keys[i], strlen(keys[i]));
            const smemfix_finding *other = *slot;
            *slot = other && other->severity >= each->finding.severity ? *slot : &each->finding;
        }
    }
    SMF_EACH (each, of_ptx->findings) {
        smemfix_finding *finding = &each->finding;
        drop_lines_of_ptx(each);
        const char *key = key_of(arena, finding, finding_is_of_access(finding) ? finding->line : 0);
        const smemfix_finding *in_ir = smf_names_get(&known, key, strlen(key));
        if (!is_for_ir_to_decide(finding) && (!in_ir || in_ir->severity < finding->severity))
            SMF_PUSH(arena, added, *each);
    }
    SMF_EACH (each, added)
        SMF_PUSH(arena, results->findings, *each);
}

void compiled_examine(struct request *request, struct input *input, struct results *results,
                      enum layout_need layout) {
    attempt = (struct attempt){input, results, layout, smemfix_options_simulates(request->options)};
    const char *ptx = compile(request, &input->ir);
    if (!ptx)
        return;
    /* For the names that only the IR has. */
    if (input->ir.engine->add_module(request->options, input->ir.module) != SMEMFIX_OK)
        smf_arena_abandon(request->arena);
    pass_on_decisions(request, results);
    smemfix_report *report = NULL;
    smemfix_status status = (layout ? smemfix_ptx_layout : smemfix_ptx_check)(
        ptx, strlen(ptx), request->options, &report);
    if (!input_accept(request, input, status, report)) {
        drop_layout();
        if (status == SMEMFIX_BAD_INPUT)
            record_failure("cannot compile it to PTX", input->fault.reason);
        else
            results_add_unchecked(results, input->name, GAP_UNUSABLE, "%s", input->fault.reason);
        return;
    }
    struct results of_ptx = results_of_report(request->arena, report, input->name, input->origin);
    results->kernels = of_ptx.kernels;
    SMF_EACH (gap, of_ptx.unchecked)
        SMF_PUSH(request->arena, results->unchecked, *gap);
    SMF_EACH (kernel, results->kernels)
        kernel->is_from_ir = true;
    if (smemfix_options_simulates(request->options))
        add_new_findings(results, &of_ptx);
    results_mark_misplaced(results);
}
