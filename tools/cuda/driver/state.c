/* Starts the device, serialises the calls, and keeps both right across fork and exit. */
#include "cuda/driver/state.h"

#include "cuda/driver/output.h"
#include "cuda/driver/queue.h"
#include "cuda/driver/reports.h"
#include "exec/files.h"
#include "results/record.h"

#include <pthread.h>
#include <search.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

struct driver driver;

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t change = PTHREAD_COND_INITIALIZER;

/* A host function or a signal handler may call us while we wait for it. */
static _Thread_local unsigned depth;

void lock(void) {
    pthread_mutex_lock(&mutex);
}

void unlock(void) {
    pthread_mutex_unlock(&mutex);
}

void become_queue_thread(void) {
    depth++;
    lock();
}

status call_begin(enum need need) {
    if (depth++)
        return NOT_PERMITTED;
    lock();
    if (need != NEEDS_NOTHING && !driver.device)
        return NOT_INITIALIZED;
    if (need == NEEDS_CONTEXT && !current_context())
        return BAD_CONTEXT;
    return need == NEEDS_CONTEXT && driver.is_fault_known ? driver.fault : SUCCESS;
}

void call_end(const status *entered) {
    (void)entered;
    if (!--depth)
        unlock();
}

bool await_change(const struct timespec *deadline) {
    return (deadline ? pthread_cond_timedwait(&change, &mutex, deadline)
                     : pthread_cond_wait(&change, &mutex)) == 0;
}

void announce_change(void) {
    pthread_cond_broadcast(&change);
}

struct smf_device *idle_device(void) {
    driver.waiters++;
    while (driver.is_device_busy)
        await_change(NULL);
    driver.waiters--;
    return driver.device;
}

double now_in_seconds(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + (double)time.tv_nsec * 1e-9;
}

_Noreturn void out_of_memory(void) {
    fputs("smemfix: error: out of memory\n", stderr);
    smf_record_loss_in(driver.session);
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

static void before_fork(void) {
    lock();
    idle_device();
}

/* The child has a copy of the device, and none of the parent's threads or pending work. */
static void in_child(void) {
    change = (pthread_cond_t)PTHREAD_COND_INITIALIZER;
    driver.waiters = 0;
    queue_forget();
    output_forget();
    reports_forget();
    unlock();
}

__attribute__((destructor)) static status at_exit(void) {
    ENTER(NEEDS_DEVICE);
    queue_await(queue_last());
    output_flush();
    reports_flush_all();
    return SUCCESS;
}

static void read_settings(void *unused) {
    (void)unused;
    const char *folder = getenv(SMF_RUN_SESSION);
    struct smf_arena *arena = driver.arena;
    struct text text = smf_is_live_session(folder)
                           ? read_file(arena, smf_format(arena, "%s/" SMF_RUN_SETTINGS, folder))
                           : (struct text){0};
    if (text.size < sizeof driver.settings)
        return;
    memcpy(&driver.settings, text.bytes, sizeof driver.settings);
    for (size_t at = sizeof driver.settings; at < text.size; at += strlen(text.bytes + at) + 1)
        SMF_PUSH(arena, driver.option_words, text.bytes + at);
    driver.session = smf_format(arena, "%s", folder);
    driver.test = getenv(SMF_RUN_TEST) ? smf_format(arena, "%s", getenv(SMF_RUN_TEST)) : NULL;
}

static void start_device(void) {
    driver.options = options_of_user();
    driver.sm = (unsigned)strtoul(strchr(driver.settings.arch, '_') + 1, NULL, 10);
    enum smf_simd simd = smf_simd_available();
    struct smf_device_settings settings = {
        .arch = driver.settings.arch,
        .multiprocessors = (unsigned)device_attribute(DEVICE_SMS),
        .jobs = driver.settings.jobs,
        .simd = simd < driver.settings.simd ? simd : (enum smf_simd)driver.settings.simd,
        .print = output_print,
        .progress = output_progress,
        .await_host = queue_await_host};
    driver.device = smf_device_new(driver.options, &settings);
    if (!driver.device || pthread_atfork(before_fork, unlock, in_child) != 0)
        out_of_memory();
}

status cuInit(unsigned flags) {
    ENTER(NEEDS_NOTHING);
    if (flags)
        return BAD_VALUE;
    if (!driver.arena) {
        driver.arena = smf_arena_new();
        if (!driver.arena || !smf_arena_try(driver.arena, read_settings, NULL))
            out_of_memory();
        if (driver.session)
            start_device();
        else
            fputs("smemfix: error: this CUDA library works only under 'smemfix run'\n", stderr);
    }
    return driver.device ? SUCCESS : NO_DEVICE;
}
