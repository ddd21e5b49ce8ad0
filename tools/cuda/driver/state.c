/* Starts the device, serialises the calls, and keeps both right across fork and exit. */
#include "cuda/driver/state.h"

#include "cuda/checker/reports.h"
#include "cuda/driver/output.h"
#include "cuda/driver/queue.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

struct driver driver;

/* A host function or a signal handler may call us while we wait for it. */
static _Thread_local unsigned depth;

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

struct smf_device *idle_device(void) {
    driver.waiters++;
    while (driver.is_device_busy)
        await_change(NULL);
    driver.waiters--;
    return driver.device;
}

static void before_fork(void) {
    lock();
    idle_device();
}

/* The child has a copy of the device, and none of the parent's threads or pending work. */
static void in_child(void) {
    forget_waiters();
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

static void start_device(void) {
    checker.sm = (unsigned)strtoul(strchr(checker.settings.arch, '_') + 1, NULL, 10);
    driver.device = checker_new_device(
        (struct smf_device_settings){.multiprocessors = (unsigned)device_attribute(DEVICE_SMS),
                                     .print = output_print,
                                     .progress = output_progress,
                                     .await_host = queue_await_host});
    if (pthread_atfork(before_fork, unlock, in_child) != 0)
        out_of_memory();
}

status cuInit(unsigned flags) {
    ENTER(NEEDS_NOTHING);
    if (flags)
        return BAD_VALUE;
    if (!checker.arena) {
        if (checker_start())
            start_device();
        else
            fputs("smemfix: error: this CUDA library works only under 'smemfix run'\n", stderr);
    }
    return driver.device ? SUCCESS : NO_DEVICE;
}

status smemfix_refuse(const char *feature) {
    TRY(cuInit(0));
    ENTER(NEEDS_DEVICE);
    return refuse("%s", feature);
}
