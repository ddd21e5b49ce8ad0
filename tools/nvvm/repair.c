#include "engine/loader.h"
#include "nvvm/program.h"

#include <stdlib.h>
#include <string.h>

struct pass {
    struct program *program;
    struct smf_arena *scratch;
    smemfix_options *options;
    SMF_VECTOR(char) text;
};

static void append(struct pass *pass, const char *line) {
    for (; *line; line++)
        SMF_PUSH(pass->scratch, pass->text, *line);
    SMF_PUSH(pass->scratch, pass->text, '\n');
}

static void free_options(void *options) {
    smemfix_options_free(options);
}

static void free_report(void *report) {
    smemfix_report_free(report);
}

static void dispose_ir(void *ir) {
    smf_ir_dispose(ir);
}

static void require(struct pass *pass, bool had_memory) {
    if (!had_memory)
        smf_arena_abandon(pass->scratch);
}

static struct smf_ir *read_module(struct pass *pass, const struct module *module) {
    struct smf_ir *ir = SMF_NEW(pass->scratch, struct smf_ir);
    *ir = smf_ir_identify(module->bytes, module->size);
    if (!ir->may_have_shared_variables)
        return ir;
    smf_arena_defer(pass->scratch, dispose_ir, ir);
    if (smf_ir_read(ir, &(struct smf_reading){.folder = own_folder()}))
        require(pass, ir->engine->add_module(pass->options, ir->module) == SMEMFIX_OK);
    else
        append(
            pass,
            smf_format(pass->scratch,
                       "%s: note: smemfix cannot read this module, and passes it on as it is: %.*s",
                       module->name, (int)strcspn(ir->error.message, "\n"), ir->error.message));
    return ir;
}

static void examine(struct pass *pass, struct module *module, const struct smf_ir *ir,
                    bool repairs) {
    bool is_typed = ir->engine->llvm_major == SMF_TYPED_POINTER_LLVM;
    bool loses_dialect = !is_typed && ir->llvm_major && ir->llvm_major <= SMF_TYPED_POINTER_LLVM;
    smemfix_report *report = NULL;
    require(pass, (repairs && !loses_dialect ? ir->engine->fix : ir->engine->check)(
                      ir->module, pass->options, &report) == SMEMFIX_OK);
    smf_arena_defer(pass->scratch, free_report, report);
    for (size_t i = 0; i < smemfix_report_count(report); i++) {
        const smemfix_finding *finding = smemfix_report_finding(report, i);
        size_t size = smemfix_finding_format(finding, module->name, NULL, 0) + 1;
        char *line = smf_alloc(pass->scratch, size, 1);
        smemfix_finding_format(finding, module->name, line, size);
        append(pass, line);
    }
    if (loses_dialect && smemfix_report_count(report))
        append(pass,
               smf_format(pass->scratch,
                          "%s: warning: smemfix leaves this module as it is, since its LLVM 7 "
                          "is missing or cannot read it; run 'smemfix fix' on the PTX",
                          module->name));
    if (!smemfix_report_changed(report))
        return;
    /* libNVVM 13.0 takes newer IR with debug info only as text. */
    char *written = ir->engine->write(ir->module, is_typed, &module->repaired_size);
    require(pass, written);
    smf_arena_defer(pass->program->arena, free, written);
    module->repaired = written;
}

static const char *run_pass(struct program *program, bool repairs) {
    struct pass pass = {.program = program,
                        .scratch = smf_arena_child(program->arena),
                        .options = smemfix_options_new()};
    smf_arena_defer(pass.scratch, free_options, pass.options);
    require(&pass, pass.options);
    SMF_EACH (module, program->modules)
        module->repaired = NULL;

    if (smemfix_options_parse(pass.options, program->repaired_for) == SMEMFIX_OK) {
        SMF_VECTOR(struct smf_ir *) irs = {0};
        SMF_EACH (module, program->modules)
            SMF_PUSH(pass.scratch, irs, read_module(&pass, module));
        for (size_t i = 0; i < irs.count; i++)
            if (irs.items[i]->module)
                examine(&pass, &program->modules.items[i], irs.items[i], repairs);
    } else {
        append(&pass,
               smf_format(pass.scratch,
                          "smemfix: warning: nothing is repaired, because of SMEMFIX_OPTIONS: %s",
                          smemfix_options_error(pass.options)));
    }
    const char *text = smf_copy_text(program->arena, pass.text.items, pass.text.count);
    smf_arena_reset(pass.scratch);
    return text;
}

static bool is_valid_option(const char *option) {
    smemfix_options *trial = smemfix_options_new();
    bool is_valid = smemfix_options_set(trial, option) == SMEMFIX_OK;
    smemfix_options_free(trial);
    return is_valid;
}

/* What libNVVM's options imply, and then the user's, which override that. */
static const char *options_for(struct smf_arena *arena, int count, const char **given) {
    const char *arch = "";
    const char *linking = "";
    for (int i = 0; given && i < count; i++) {
        const char *option = given[i] ? given[i] + strspn(given[i], "-") : "";
        if (strncmp(option, "arch=", 5) == 0 && is_valid_option(option))
            arch = option;
        if (strcmp(option, "gen-lto") == 0)
            linking = "relocatable";
    }
    const char *own = getenv("SMEMFIX_OPTIONS");
    return smf_format(arena, "%s %s %s", arch, linking, own ? own : "");
}

void program_repair(struct program *program, int option_count, const char **options) {
    const char *wanted = options_for(program->arena, option_count, options);
    if (program->repaired_for && strcmp(program->repaired_for, wanted) == 0)
        return;
    program->repaired_for = wanted;
    program->findings = run_pass(program, true);
}

const char *program_check(struct program *program) {
    const char *findings = run_pass(program, false);
    program->repaired_for = NULL;
    return findings;
}
