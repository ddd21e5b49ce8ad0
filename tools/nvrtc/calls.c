/* The handles are the real library's, so every call that is not here still works on them. As there,
 * one thread at a time may use a program. */
#include "nvrtc/nvrtc.h"
#include "results/record.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

struct tracked_program {
    struct tracked_program *next;
    struct compilation compilation;
    char name[];
};

static pthread_mutex_t programs_lock = PTHREAD_MUTEX_INITIALIZER;
static struct tracked_program *programs;

static struct tracked_program *find_program(nvrtc_program handle, bool removes) {
    pthread_mutex_lock(&programs_lock);
    struct tracked_program **link = &programs;
    while (*link && (*link)->compilation.handle != handle)
        link = &(*link)->next;
    struct tracked_program *program = *link;
    if (program && removes)
        *link = program->next;
    pthread_mutex_unlock(&programs_lock);
    return program;
}

int nvrtcCreateProgram(nvrtc_program *handle, const char *source, const char *name,
                       int header_count, const char *const *headers,
                       const char *const *header_names) {
    int status = real_nvrtc.create(handle, source, name, header_count, headers, header_names);
    name = name && *name ? name : "default_program";
    struct tracked_program *program =
        status == NVRTC_SUCCESS ? malloc(sizeof *program + strlen(name) + 1) : NULL;
    if (!program)
        return status;
    memcpy(program->name, name, strlen(name) + 1);
    program->compilation = (struct compilation){.handle = *handle};
    pthread_mutex_lock(&programs_lock);
    program->next = programs;
    programs = program;
    pthread_mutex_unlock(&programs_lock);
    return status;
}

int nvrtcDestroyProgram(nvrtc_program *handle) {
    struct tracked_program *program = handle ? find_program(*handle, true) : NULL;
    if (program)
        smf_arena_free(program->compilation.arena);
    free(program);
    return real_nvrtc.destroy(handle);
}

static void repair(void *compilation) {
    repair_compilation(compilation);
}

int nvrtcCompileProgram(nvrtc_program handle, int option_count, const char *const *options) {
    int status = real_nvrtc.compile(handle, option_count, options);
    struct tracked_program *program = find_program(handle, false);
    if (!program)
        return status;
    struct compilation *compilation = &program->compilation;
    smf_arena_free(compilation->arena);
    *compilation = (struct compilation){
        .handle = handle, .name = program->name, .option_count = option_count, .options = options};
    if (status != NVRTC_SUCCESS || !smf_session_folder())
        return status;
    compilation->arena = smf_arena_new();
    if (!compilation->arena || !smf_arena_try(compilation->arena, repair, compilation))
        fputs("smemfix: warning: out of memory, so a compilation is not checked\n", stderr);
    return status;
}

static struct text repaired(nvrtc_program handle, enum output output) {
    const struct tracked_program *program = find_program(handle, false);
    return program ? program->compilation.repaired[output] : (struct text){0};
}

static int get_size(nvrtc_program handle, enum output output, size_t *size) {
    struct text text = repaired(handle, output);
    if (!text.bytes || !size)
        return real_nvrtc.get_size[output](handle, size);
    *size = text.size;
    return NVRTC_SUCCESS;
}

static int get(nvrtc_program handle, enum output output, char *buffer) {
    struct text text = repaired(handle, output);
    if (!text.bytes || !buffer)
        return real_nvrtc.get[output](handle, buffer);
    memcpy(buffer, text.bytes, text.size);
    return NVRTC_SUCCESS;
}

int nvrtcGetPTXSize(nvrtc_program handle, size_t *size) {
    return get_size(handle, PTX, size);
}

int nvrtcGetPTX(nvrtc_program handle, char *buffer) {
    return get(handle, PTX, buffer);
}

int nvrtcGetCUBINSize(nvrtc_program handle, size_t *size) {
    return get_size(handle, CUBIN, size);
}

int nvrtcGetCUBIN(nvrtc_program handle, char *buffer) {
    return get(handle, CUBIN, buffer);
}
