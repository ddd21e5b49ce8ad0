#include "cuda/checker/state.h"

#include "cuda/checker/reports.h"
#include "exec/files.h"
#include "results/record.h"

#include <pthread.h>
#include <search.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

struct checker checker;

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t change = PTHREAD_COND_INITIALIZER;

void lock(void) {
    pthread_mutex_lock(&mutex);
}

void unlock(void) {
    pthread_mutex_unlock(&mutex);
}

bool await_change(const struct timespec *deadline) {
    return (deadline ? pthread_cond_timedwait(&change, &mutex, deadline)
                     : pthread_cond_wait(&change, &mutex)) == 0;
}

void announce_change(void) {
    pthread_cond_broadcast(&change);
}

void forget_waiters(void) {
    change = (pthread_cond_t)PTHREAD_COND_INITIALIZER;
}

double now_in_seconds(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + (double)time.tv_nsec * 1e-9;
}

_Noreturn void out_of_memory(void) {
    fputs("smemfix: error: out of memory\n", stderr);
    smf_record_loss_in(checker.session);
    _exit(2);
}

void *smemfix_allocate(size_t count, size_t size) {
    void *memory = calloc(count ? count : 1, size);
    if (!memory)
        out_of_memory();
    return memory;
}

void *resize(void *array, size_t count, size_t size) {
    void *resized = reallocarray(array, count ? count : 1, size);
    if (!resized)
        out_of_memory();
    return resized;
}

char *copy_text(const char *text) {
    size_t size = strlen(text) + 1;
    return memcpy(smemfix_allocate(size, 1), text, size);
}

struct arena_call {
    void (*body)(struct smf_arena *arena, void *context);
    struct smf_arena *arena;
    void *context;
};

static void call_with_arena(void *context) {
    const struct arena_call *call = context;
    call->body(call->arena, call->context);
}

void with_arena(void (*body)(struct smf_arena *arena, void *context), void *context) {
    struct arena_call call = {body, smf_arena_new(), context};
    if (!call.arena || !smf_arena_try(call.arena, call_with_arena, &call))
        out_of_memory();
    smf_arena_free(call.arena);
}

static struct {
    void *tree;
    struct handle *newest[HANDLE_KIND_COUNT];
    uint64_t last_id;
} handles;

static int compare_pointers(const void *a, const void *b) {
    return ((uintptr_t)a > (uintptr_t)b) - ((uintptr_t)a < (uintptr_t)b);
}

void *handle_new(enum handle_kind kind, size_t size, struct context *context) {
    struct handle *handle = smemfix_allocate(1, size);
    *handle = (struct handle){kind, ++handles.last_id, context, handles.newest[kind], NULL};
    if (handle->older)
        handle->older->newer = handle;
    handles.newest[kind] = handle;
    if (!tsearch(handle, &handles.tree, compare_pointers))
        out_of_memory();
    return handle;
}

void handle_free(void *object) {
    struct handle *handle = object;
    if (handle->older)
        handle->older->newer = handle->newer;
    *(handle->newer ? &handle->newer->older : &handles.newest[handle->kind]) = handle->older;
    tdelete(handle, &handles.tree, compare_pointers);
    free(handle);
}

bool handle_is(const void *object, enum handle_kind kind) {
    return object && tfind(object, &handles.tree, compare_pointers) &&
           ((const struct handle *)object)->kind == kind;
}

void *handle_newest(enum handle_kind kind) {
    return handles.newest[kind];
}

void *handle_older(const void *object) {
    return ((const struct handle *)object)->older;
}

static void read_settings(void *unused) {
    (void)unused;
    const char *folder = getenv(SMF_RUN_SESSION);
    struct smf_arena *arena = checker.arena;
    struct text text = smf_is_live_session(folder)
                           ? read_file(arena, smf_format(arena, "%s/" SMF_RUN_SETTINGS, folder))
                           : (struct text){0};
    if (text.size < sizeof checker.settings)
        return;
    memcpy(&checker.settings, text.bytes, sizeof checker.settings);
    for (size_t at = sizeof checker.settings; at < text.size; at += strlen(text.bytes + at) + 1)
        SMF_PUSH(arena, checker.option_words, text.bytes + at);
    checker.session = smf_format(arena, "%s", folder);
    checker.test = getenv(SMF_RUN_TEST) ? smf_format(arena, "%s", getenv(SMF_RUN_TEST)) : NULL;
}

bool checker_start(void) {
    if (!checker.arena) {
        checker.arena = smf_arena_new();
        if (!checker.arena || !smf_arena_try(checker.arena, read_settings, NULL))
            out_of_memory();
    }
    return checker.session;
}

struct smf_device *checker_new_device(struct smf_device_settings settings) {
    char arch[sizeof checker.settings.arch];
    snprintf(arch, sizeof arch, "sm_%u", checker.sm);
    enum smf_simd simd = smf_simd_available();
    settings.arch = arch;
    settings.jobs = checker.settings.jobs;
    settings.simd = simd < checker.settings.simd ? simd : (enum smf_simd)checker.settings.simd;
    checker.options = options_of_user();
    struct smf_device *device = smf_device_new(checker.options, &settings);
    if (!device)
        out_of_memory();
    return device;
}
