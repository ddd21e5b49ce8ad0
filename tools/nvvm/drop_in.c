/* libNVVM's exports. As with the real library, one thread at a time may use a program. */
#include "nvvm/program.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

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

/* Running out of memory only ends the repairs. */
static void attempt(struct program *program, void (*body)(void *context), void *context) {
    if (program && !program->is_incomplete)
        program->is_incomplete = !smf_arena_try(program->arena, body, context);
}

static void add_arenas(void *context) {
    struct program *program = context;
    program->scratch = smf_arena_child(program->arena);
    program->result.arena = smf_arena_child(program->arena);
    program->log.arena = smf_arena_child(program->arena);
}

int nvvmCreateProgram(nvvm_program *handle) {
    int status = real_nvvm() ? real_nvvm()->create(handle) : NVVM_ERROR_PROGRAM_CREATION_FAILURE;
    struct program *program = status == NVVM_SUCCESS ? malloc(sizeof *program) : NULL;
    if (!program)
        return status;
    *program = (struct program){.original = *handle, .arena = smf_arena_new()};
    program->is_incomplete = !program->arena;
    attempt(program, add_arenas, program);
    pthread_mutex_lock(&programs_lock);
    program->next = programs;
    programs = program;
    pthread_mutex_unlock(&programs_lock);
    return status;
}

int nvvmDestroyProgram(nvvm_program *handle) {
    struct program *program = handle ? find_program(*handle, true) : NULL;
    if (program) {
        smf_arena_free(program->arena);
        free(program);
    }
    return real_nvvm() ? real_nvvm()->destroy(handle) : NVVM_ERROR_INVALID_PROGRAM;
}

struct module_addition {
    struct program *program;
    struct added_module module;
};

static void remember_module(void *context) {
    struct module_addition *addition = context;
    struct program *program = addition->program;
    struct added_module module = addition->module;
    module.name = module.name ? smf_format(program->arena, "%s", module.name) : NULL;
    module.bytes = smf_copy_text(program->arena, module.bytes, module.size);
    SMF_PUSH(program->arena, program->modules, module);
}

static int add_module(nvvm_program handle, struct added_module module) {
    int status = real_nvvm() ? real_add(handle, &module) : NVVM_ERROR_INVALID_PROGRAM;
    struct module_addition addition = {find_program(handle, false), module};
    if (status == NVVM_SUCCESS)
        attempt(addition.program, remember_module, &addition);
    return status;
}

int nvvmAddModuleToProgram(nvvm_program handle, const char *bytes, size_t size, const char *name) {
    return add_module(handle, (struct added_module){.name = name, .bytes = bytes, .size = size});
}

int nvvmLazyAddModuleToProgram(nvvm_program handle, const char *bytes, size_t size,
                               const char *name) {
    return add_module(
        handle, (struct added_module){.name = name, .bytes = bytes, .size = size, .is_lazy = true});
}

int nvvmCompileProgram(nvvm_program handle, int option_count, const char **options) {
    struct program *program = find_program(handle, false);
    if (program)
        return program_compile(program, option_count, options);
    return real_nvvm() ? real_nvvm()->compile(handle, option_count, options)
                       : NVVM_ERROR_INVALID_PROGRAM;
}

int nvvmVerifyProgram(nvvm_program handle, int option_count, const char **options) {
    struct program *program = find_program(handle, false);
    if (program)
        return program_verify(program, option_count, options);
    return real_nvvm() ? real_nvvm()->verify(handle, option_count, options)
                       : NVVM_ERROR_INVALID_PROGRAM;
}

static bool give_size(const struct answer *answer, size_t *size) {
    if (answer->bytes && size)
        *size = answer->size;
    return answer->bytes && size;
}

static bool give_bytes(const struct answer *answer, char *buffer) {
    return answer->bytes && buffer && memcpy(buffer, answer->bytes, answer->size);
}

int nvvmGetCompiledResultSize(nvvm_program handle, size_t *size) {
    const struct program *program = find_program(handle, false);
    if (program && give_size(&program->result, size))
        return NVVM_SUCCESS;
    return real_nvvm() ? real_nvvm()->result_size(handle, size) : NVVM_ERROR_INVALID_PROGRAM;
}

int nvvmGetCompiledResult(nvvm_program handle, char *buffer) {
    const struct program *program = find_program(handle, false);
    if (program && give_bytes(&program->result, buffer))
        return NVVM_SUCCESS;
    return real_nvvm() ? real_nvvm()->result(handle, buffer) : NVVM_ERROR_INVALID_PROGRAM;
}

int nvvmGetProgramLogSize(nvvm_program handle, size_t *size) {
    const struct program *program = find_program(handle, false);
    if (program && give_size(&program->log, size))
        return NVVM_SUCCESS;
    return real_nvvm() ? real_nvvm()->log_size(handle, size) : NVVM_ERROR_INVALID_PROGRAM;
}

int nvvmGetProgramLog(nvvm_program handle, char *buffer) {
    const struct program *program = find_program(handle, false);
    if (program && give_bytes(&program->log, buffer))
        return NVVM_SUCCESS;
    return real_nvvm() ? real_nvvm()->log(handle, buffer) : NVVM_ERROR_INVALID_PROGRAM;
}
