/* libNVVM's exports. As with the real library, one thread at a time may use a program. */
#include "nvvm/program.h"

#include <fcntl.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static pthread_mutex_t programs_lock = PTHREAD_MUTEX_INITIALIZER;
static struct program *programs;

/* NULL for a handle that we know nothing of, which is then only passed on. */
static struct program *find_program(nvvm_program handle, bool removes) {
    pthread_mutex_lock(&programs_lock);
    struct program **link = &programs;
    while (*link && (*link)->original != handle)
        link = &(*link)->next;
    struct program *program = *link;
    if (program && removes)
        *link = program->next;
    pthread_mutex_unlock(&programs_lock);
    return program;
}

static void drop_shadow(struct program *program) {
    if (program->shadow)
        real_nvvm()->destroy(&program->shadow);
    program->shadow = NULL;
}

int nvvmCreateProgram(nvvm_program *handle) {
    int status = real_nvvm() ? real_nvvm()->create(handle) : NVVM_ERROR_PROGRAM_CREATION_FAILURE;
    struct program *program = status == NVVM_SUCCESS ? malloc(sizeof *program) : NULL;
    if (!program)
        return status;
    *program = (struct program){.original = *handle, .arena = smf_arena_new()};
    program->is_incomplete = !program->arena;
    pthread_mutex_lock(&programs_lock);
    program->next = programs;
    programs = program;
    pthread_mutex_unlock(&programs_lock);
    return status;
}

int nvvmDestroyProgram(nvvm_program *handle) {
    struct program *program = handle ? find_program(*handle, true) : NULL;
    if (program) {
        drop_shadow(program);
        smf_arena_free(program->arena);
        free(program);
    }
    return real_nvvm() ? real_nvvm()->destroy(handle) : NVVM_ERROR_INVALID_PROGRAM;
}

/* Running out of memory only ends the repairs. */
static void attempt(struct program *program, void (*body)(void *context), void *context) {
    if (program && !program->is_incomplete)
        program->is_incomplete = !smf_arena_try(program->arena, body, context);
}

struct addition {
    struct program *program;
    struct module module;
};

static void remember_module(void *context) {
    struct addition *addition = context;
    struct program *program = addition->program;
    struct module module = addition->module;
    module.name =
        smf_format(program->arena, "%s", module.name && *module.name ? module.name : "<unnamed>");
    module.bytes = smf_copy_text(program->arena, module.bytes, module.size);
    SMF_PUSH(program->arena, program->modules, module);
    program->repaired_for = NULL;
}

static int add_to_real(nvvm_program handle, const struct module *module) {
    return (module->is_lazy ? real_nvvm()->add_lazily : real_nvvm()->add)(
        handle, module->repaired ? module->repaired : module->bytes,
        module->repaired ? module->repaired_size : module->size, module->name);
}

static int add_module(nvvm_program handle, struct module module) {
    int status = real_nvvm() ? add_to_real(handle, &module) : NVVM_ERROR_INVALID_PROGRAM;
    struct addition addition = {find_program(handle, false), module};
    if (status == NVVM_SUCCESS)
        attempt(addition.program, remember_module, &addition);
    return status;
}

int nvvmAddModuleToProgram(nvvm_program handle, const char *bytes, size_t size, const char *name) {
    return add_module(handle, (struct module){.name = name, .bytes = bytes, .size = size});
}

int nvvmLazyAddModuleToProgram(nvvm_program handle, const char *bytes, size_t size,
                               const char *name) {
    return add_module(handle,
                      (struct module){.name = name, .bytes = bytes, .size = size, .is_lazy = true});
}

struct build {
    struct program *program;
    int (*step)(nvvm_program program, int option_count, const char **options);
    int option_count;
    const char **options;
};

/* libNVVM takes an intrinsic that it does not know for an external function, without a word. */
static bool calls_unknown_intrinsic(nvvm_program handle) {
    size_t size = 0;
    char *result =
        real_nvvm()->result_size(handle, &size) == NVVM_SUCCESS ? calloc(size + 1, 1) : NULL;
    bool does = result && real_nvvm()->result(handle, result) == NVVM_SUCCESS &&
                (strstr(result, ".func llvm.") || strstr(result, ") llvm."));
    free(result);
    return does;
}

static bool build_shadow(const struct build *build) {
    struct program *program = build->program;
    int status = real_nvvm()->create(&program->shadow);
    SMF_EACH (module, program->modules)
        if (status == NVVM_SUCCESS)
            status = add_to_real(program->shadow, module);
    return status == NVVM_SUCCESS &&
           build->step(program->shadow, build->option_count, build->options) == NVVM_SUCCESS &&
           (build->step != real_nvvm()->compile || !calls_unknown_intrinsic(program->shadow));
}

static void build_repaired(void *context) {
    struct build *build = context;
    struct program *program = build->program;
    program_repair(program, build->option_count, build->options);
    bool has_repairs = false;
    SMF_EACH (module, program->modules)
        has_repairs |= module->repaired != NULL;
    if (!has_repairs || build_shadow(build)) {
        program->log = program->findings;
        return;
    }
    drop_shadow(program);
    program->log = smf_format(
        program->arena,
        "%ssmemfix: warning: libNVVM rejects the repaired program, so it gets the original\n",
        program_check(program));
}

/* For `smemfix exec`. One write, so that parallel builds do not mix their lines. */
static void append_to_log_file(void *context) {
    struct program *program = context;
    const char *path = getenv("SMEMFIX_LOG");
    if (!path)
        return;
    const char *text = smf_format(program->arena, "%s\n", program->log);
    int file = open(path, O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC, 0666);
    if (file < 0)
        return;
    (void)!write(file, text, strlen(text));
    close(file);
}

static int run_step(nvvm_program handle, bool compiles, int option_count, const char **options) {
    if (!real_nvvm())
        return NVVM_ERROR_INVALID_PROGRAM;
    struct program *program = find_program(handle, false);
    struct build build = {program, compiles ? real_nvvm()->compile : real_nvvm()->verify,
                          option_count, options};
    if (program) {
        drop_shadow(program);
        program->log = NULL;
    }
    attempt(program, build_repaired, &build);
    if (compiles)
        attempt(program, append_to_log_file, program);
    return program && program->shadow ? NVVM_SUCCESS : build.step(handle, option_count, options);
}

int nvvmCompileProgram(nvvm_program handle, int option_count, const char **options) {
    return run_step(handle, true, option_count, options);
}

int nvvmVerifyProgram(nvvm_program handle, int option_count, const char **options) {
    return run_step(handle, false, option_count, options);
}

static nvvm_program with_result(nvvm_program handle) {
    const struct program *program = find_program(handle, false);
    return program && program->shadow ? program->shadow : handle;
}

static const char *own_log(nvvm_program handle) {
    const struct program *program = find_program(handle, false);
    return program && program->log ? program->log : "";
}

int nvvmGetCompiledResultSize(nvvm_program handle, size_t *size) {
    return real_nvvm() ? real_nvvm()->result_size(with_result(handle), size)
                       : NVVM_ERROR_INVALID_PROGRAM;
}

int nvvmGetCompiledResult(nvvm_program handle, char *buffer) {
    return real_nvvm() ? real_nvvm()->result(with_result(handle), buffer)
                       : NVVM_ERROR_INVALID_PROGRAM;
}

int nvvmGetProgramLogSize(nvvm_program handle, size_t *size) {
    int status =
        real_nvvm() ? real_nvvm()->log_size(with_result(handle), size) : NVVM_ERROR_INVALID_PROGRAM;
    if (status == NVVM_SUCCESS && size)
        *size += strlen(own_log(handle));
    return status;
}

int nvvmGetProgramLog(nvvm_program handle, char *buffer) {
    const char *own = buffer ? own_log(handle) : "";
    char *rest = *own ? stpcpy(buffer, own) : buffer;
    return real_nvvm() ? real_nvvm()->log(with_result(handle), rest) : NVVM_ERROR_INVALID_PROGRAM;
}
