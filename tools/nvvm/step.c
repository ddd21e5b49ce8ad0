/* Compiling and verifying: on the repaired modules if libNVVM takes them, else on the originals. */
#include "nvvm/findings.h"

#include <string.h>

struct nvvm_step {
    struct program *program;
    int (*run)(nvvm_program program, int option_count, const char **options);
    int option_count;
    const char **options;

    nvvm_program shadow;
    bool has_status;
    int status;
};

static struct answer fetch(struct smf_arena *arena, nvvm_program handle,
                           int (*get_size)(nvvm_program program, size_t *size),
                           int (*get)(nvvm_program program, char *buffer)) {
    size_t size = 0;
    bool has_size = get_size(handle, &size) == NVVM_SUCCESS;
    char *bytes = smf_alloc(arena, size + 1, 1);
    if (!has_size || get(handle, bytes) != NVVM_SUCCESS)
        smf_arena_abandon(arena);
    return (struct answer){arena, bytes, size};
}

static void forget(struct answer *answer) {
    answer->bytes = NULL;
    if (answer->arena)
        smf_arena_reset(answer->arena);
}

static void fetch_result(struct program *program, nvvm_program handle) {
    program->result =
        fetch(program->result.arena, handle, real_nvvm()->result_size, real_nvvm()->result);
}

static void fetch_log(struct program *program, nvvm_program handle, const char *own) {
    struct smf_arena *arena = program->log.arena;
    struct answer real = fetch(arena, handle, real_nvvm()->log_size, real_nvvm()->log);
    const char *log = smf_format(arena, "%s%s", own, real.bytes);
    program->log = (struct answer){arena, log, strlen(log) + 1};
}

static bool run_on_shadow(struct nvvm_step *step, const struct examination *examination) {
    if (!examination->has_repairs)
        return false;
    int status = real_nvvm()->create(&step->shadow);
    for (size_t i = 0; i < step->program->modules.count && status == NVVM_SUCCESS; i++)
        status = real_add(step->shadow, &examination->modules[i].module);
    return status == NVVM_SUCCESS &&
           step->run(step->shadow, step->option_count, step->options) == NVVM_SUCCESS;
}

static void run_on_original(struct nvvm_step *step) {
    step->status = step->run(step->program->original, step->option_count, step->options);
    step->has_status = true;
}

/* libNVVM takes an intrinsic that it does not know for an external function, without a word. */
static bool calls_unknown_intrinsic(const char *ptx) {
    return strstr(ptx, ".func llvm.") || strstr(ptx, ") llvm.");
}

static bool compile_shadow(struct nvvm_step *step, const struct examination *examination) {
    if (!run_on_shadow(step, examination))
        return false;
    fetch_result(step->program, step->shadow);
    if (calls_unknown_intrinsic(step->program->result.bytes))
        forget(&step->program->result);
    return step->program->result.bytes;
}

static void compile_original(struct nvvm_step *step, struct examination *examination) {
    run_on_original(step);
    if (step->status != NVVM_SUCCESS)
        return;
    fetch_result(step->program, step->program->original);
    if (!examination->has_repairs)
        return;
    const struct examined *repaired = examination->modules;
    examine_modules(examination, false);
    for (size_t i = 0; i < step->program->modules.count; i++)
        if (repaired[i].module.bytes != examination->modules[i].module.bytes)
            examination->modules[i].obstacle =
                "libNVVM rejects the repaired program, so it gets the original";
}

static void repair_result(struct answer *result, struct examination *examination) {
    examine_ptx(examination, result->bytes, strlen(result->bytes));
    size_t size = 0;
    const char *ptx =
        examination->ptx_report ? smemfix_report_ptx(examination->ptx_report, &size) : NULL;
    if (ptx)
        *result = (struct answer){result->arena, smf_copy_text(result->arena, ptx, size), size + 1};
}

static struct examination *begin(struct nvvm_step *step) {
    struct examination *examination =
        examination_new(step->program->scratch, step->program, step->option_count, step->options);
    examine_modules(examination, true);
    return examination;
}

static void compile(void *context) {
    struct nvvm_step *step = context;
    struct program *program = step->program;
    struct examination *examination = begin(step);
    bool is_shadow = compile_shadow(step, examination);
    if (!is_shadow)
        compile_original(step, examination);
    step->has_status = true;
    if (step->status != NVVM_SUCCESS)
        return;
    if (examination->gives_ptx)
        repair_result(&program->result, examination);
    fetch_log(program, is_shadow ? step->shadow : program->original, publish_findings(examination));
}

/* Some faults that have a repair, such as an initializer, fail libNVVM's verifier. */
static void verify(void *context) {
    struct nvvm_step *step = context;
    run_on_original(step);
    if (step->status == NVVM_SUCCESS || !run_on_shadow(step, begin(step)))
        return;
    fetch_log(step->program, step->shadow, "");
    step->status = NVVM_SUCCESS;
}

/* Running out of memory only ends the repairs. */
static int take(struct nvvm_step step, void (*body)(void *context)) {
    struct program *program = step.program;
    forget(&program->log);
    if (!program->is_incomplete) {
        smf_arena_try(program->arena, body, &step);
        smf_arena_reset(program->scratch);
    }
    if (step.shadow)
        real_nvvm()->destroy(&step.shadow);
    if (!step.has_status)
        run_on_original(&step);
    return step.status;
}

int program_compile(struct program *program, int option_count, const char **options) {
    forget(&program->result);
    return take((struct nvvm_step){.program = program,
                                   .run = real_nvvm()->compile,
                                   .option_count = option_count,
                                   .options = options},
                compile);
}

int program_verify(struct program *program, int option_count, const char **options) {
    return take((struct nvvm_step){.program = program,
                                   .run = real_nvvm()->verify,
                                   .option_count = option_count,
                                   .options = options},
                verify);
}
