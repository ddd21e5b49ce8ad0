#include "nvvm/repair.h"
#include "results/record.h"

#include "engine/cleanups.h"
#include "engine/loader.h"

#include <stdlib.h>
#include <string.h>

static void require(struct smf_arena *arena, bool had_memory) {
    if (!had_memory)
        smf_arena_abandon(arena);
}

static smemfix_options *new_options(struct smf_arena *arena) {
    smemfix_options *options = smemfix_options_new();
    smf_arena_defer(arena, free_options, options);
    require(arena, options);
    return options;
}

static smemfix_options *parsed_options(const struct examination *examination) {
    smemfix_options *options = new_options(examination->arena);
    require(examination->arena, smemfix_options_parse(options, examination->options) == SMEMFIX_OK);
    require(examination->arena, smf_session_add_launches(examination->arena, options));
    return options;
}

struct examination *examination_new(struct smf_arena *arena, const struct program *program,
                                    int option_count, const char **options) {
    struct examination *examination = SMF_NEW(arena, struct examination);
    *examination = (struct examination){.arena = arena, .program = program, .gives_ptx = true};
    smemfix_options *trial = new_options(arena);
    const char *arch = "";
    for (int i = 0; options && i < option_count; i++) {
        const char *option = options[i] ? options[i] + strspn(options[i], "-") : "";
        if (strncmp(option, "arch=", 5) == 0 && smemfix_options_set(trial, option) == SMEMFIX_OK)
            arch = option;
        if (strcmp(option, "gen-lto") == 0)
            examination->gives_ptx = false;
    }
    /* The user's come last, so that they override what libNVVM's imply. */
    const char *own = getenv("SMEMFIX_OPTIONS");
    examination->options = smf_format(arena, "%s %s %s", arch,
                                      examination->gives_ptx ? "" : "relocatable", own ? own : "");
    if (smemfix_options_parse(trial, examination->options) != SMEMFIX_OK)
        examination->bad_options = smf_format(arena, "%s", smemfix_options_error(trial));
    return examination;
}

static struct smf_ir *read_module(struct smf_arena *arena, struct smf_arena *scratch,
                                  struct examined *examined, smemfix_options *options) {
    struct smf_ir *ir = SMF_NEW(scratch, struct smf_ir);
    *ir = smf_ir_identify(examined->module.bytes, examined->module.size);
    if (!ir->may_have_shared_variables)
        return ir;
    smf_arena_defer(scratch, dispose_ir, ir);
    if (smf_ir_read(ir, &(struct smf_ir_reading){.folder = own_folder()}))
        require(arena, ir->engine->add_module(options, ir->module) == SMEMFIX_OK);
    else
        examined->obstacle = smf_format(arena, "smemfix cannot read this IR: %.*s",
                                        (int)strcspn(ir->error.message, "\n"), ir->error.message);
    return ir;
}

static void examine(struct examination *examination, struct examined *examined,
                    const struct smf_ir *ir, const smemfix_options *options, bool repairs) {
    struct smf_arena *arena = examination->arena;
    bool is_typed = ir->engine->llvm_major == SMF_TYPED_POINTER_LLVM;
    bool loses_dialect = !is_typed && ir->llvm_major && ir->llvm_major <= SMF_TYPED_POINTER_LLVM;
    smemfix_status status = (repairs && !loses_dialect ? ir->engine->fix : ir->engine->check)(
        ir->module, options, &examined->report);
    smf_arena_defer(arena, free_report, examined->report);
    require(arena, status == SMEMFIX_OK);
    if (loses_dialect)
        examined->obstacle = "this IR is not repaired, since smemfix's LLVM 7 is missing or cannot "
                             "read it";
    if (!smemfix_report_changed(examined->report))
        return;
    /* libNVVM 13.0 takes newer IR with debug info only as text, but a lazy module only as bitcode.
     */
    bool as_bitcode = examined->module.is_lazy ? ir->is_bitcode : is_typed;
    char *written = ir->engine->write(ir->module, as_bitcode, &examined->module.size);
    require(arena, written);
    smf_arena_defer(arena, free, written);
    examined->module.bytes = written;
    examination->has_repairs = true;
}

void examine_modules(struct examination *examination, bool repairs) {
    struct smf_arena *arena = examination->arena;
    size_t count = examination->program->modules.count;
    examination->modules = smf_alloc(arena, count, sizeof *examination->modules);
    examination->has_repairs = false;
    for (size_t i = 0; i < count; i++) {
        struct added_module module = examination->program->modules.items[i];
        const char *name = module.name && *module.name ? module.name : "<unnamed>";
        examination->modules[i] = (struct examined){.name = name, .module = module};
    }
    if (examination->bad_options)
        return;

    smemfix_options *options = parsed_options(examination);
    struct smf_arena *scratch = smf_arena_child(arena);
    SMF_VECTOR(struct smf_ir *) irs = {0};
    for (size_t i = 0; i < count; i++)
        SMF_PUSH(scratch, irs, read_module(arena, scratch, &examination->modules[i], options));
    for (size_t i = 0; i < count; i++)
        if (irs.items[i]->module)
            examine(examination, &examination->modules[i], irs.items[i], options, repairs);
    smf_arena_reset(scratch);
}

/* IR shows better than PTX that another unit may define a sized extern. */
static void keep_what_ir_leaves(struct smf_arena *arena, const smemfix_report *report,
                                smemfix_options *options) {
    for (size_t i = 0; report && i < smemfix_report_count(report); i++) {
        const smemfix_finding *finding = smemfix_report_finding(report, i);
        if (finding->repaired || finding->severity != SMEMFIX_NOTE ||
            !smemfix_rule_has(finding->rule, SMEMFIX_FINDS_DYNAMIC) ||
            !smemfix_rule_has(finding->rule, SMEMFIX_SEES_PROGRAM))
            continue;
        const char *option = smf_format(arena, "keep=%s", finding->symbol);
        require(arena, smemfix_options_set(options, option) != SMEMFIX_OUT_OF_MEMORY);
    }
}

void examine_ptx(struct examination *examination, const char *text, size_t size) {
    if (examination->bad_options)
        return;
    struct smf_arena *arena = examination->arena;
    smemfix_options *options = parsed_options(examination);
    for (size_t i = 0; i < examination->program->modules.count; i++)
        keep_what_ir_leaves(arena, examination->modules[i].report, options);
    smemfix_report *report = NULL;
    smemfix_status status = smemfix_ptx_fix(text, size, options, &report);
    smf_arena_defer(arena, free_report, report);
    require(arena, report);
    /* The fault is then ours, and no error of the program's. */
    if (status == SMEMFIX_BAD_INPUT)
        examination->ptx_obstacle = smf_format(arena, "smemfix cannot read the PTX: %s",
                                               smemfix_report_finding(report, 0)->message);
    else
        examination->ptx_report = report;
}
