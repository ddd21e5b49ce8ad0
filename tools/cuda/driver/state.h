/* The stand-in driver's one device, its lock, and the handles that it has given out. All the
 * driver's own functions are called with the lock held. */
#ifndef SMF_CUDA_STATE_H
#define SMF_CUDA_STATE_H

#include "cuda/calls.h"
#include "cuda/session.h"
#include "device.h"
#include "support/arena.h"

#include <time.h>

extern struct driver {
    const char *session; /* its folder */
    const char *test;    /* the folder that SMF_RUN_TEST names, or NULL */
    struct run_settings settings;
    SMF_VECTOR(const char *) option_words;
    smemfix_options *options;
    unsigned sm; /* such as 90 */
    struct smf_device *device;
    bool is_device_busy; /* a launch is running, without the lock */
    unsigned waiters;    /* the threads that wait for it, or for the queue */
    /* A failed launch fails all later calls, from the first one that waits for it. */
    status fault;
    bool is_fault_known;
    struct smf_arena *arena; /* of the settings */
} driver;

enum need { NEEDS_NOTHING, NEEDS_DEVICE, NEEDS_CONTEXT };

/* Opens each exported call. It holds the lock until the call returns, which it does at once if the
 * need is not met. */
#define ENTER(need)                                                                                \
    __attribute__((cleanup(call_end))) const status entered = call_begin(need);                    \
    if (entered)                                                                                   \
    return entered

status call_begin(enum need need);
void call_end(const status *entered);

/* For the queue's thread, and for whoever runs a launch or a host function. */
void lock(void);
void unlock(void);
void become_queue_thread(void);

/* Gives up the lock until another thread announces a change. Returns false at the deadline, which
 * may be NULL. */
bool await_change(const struct timespec *deadline);
void announce_change(void);

/* The device, once no launch is running. The lock may be given up meanwhile. */
struct smf_device *idle_device(void);

double now_in_seconds(void);
_Noreturn void out_of_memory(void);
void *resize(void *array, size_t count, size_t size);
char *copy_text(const char *text);

/* Runs `body` with an arena that lasts as long as it does. */
void with_arena(void (*body)(struct smf_arena *arena, void *context), void *context);

/* Stores through a pointer that the program gave. */
#define ANSWER(pointer, value) ((pointer) ? (*(pointer) = (value), SUCCESS) : BAD_VALUE)

/* Handles. Each object starts with a struct handle, so a bad or stale one is an error. */

enum handle_kind {
    CONTEXT,
    ALLOCATION,
    POOL,
    MODULE,
    FUNCTION,
    LINK,
    STREAM,
    EVENT,
    GRAPH,
    EXECUTABLE,
    NODE,
    HANDLE_KIND_COUNT,
};

struct handle {
    enum handle_kind kind;
    uint64_t id;
    struct context *context; /* that it ends with, or NULL */
    struct handle *older, *newer;
};

void *handle_new(enum handle_kind kind, size_t size, struct context *context);
void handle_free(void *object);
bool handle_is(const void *object, enum handle_kind kind);

/* The newest of a kind, and the one before another; else NULL. */
void *handle_newest(enum handle_kind kind);
void *handle_older(const void *object);

/* contexts.c. NULL if this thread has none. */
struct context *current_context(void);

/* devices.c. */
int device_attribute(enum device_attribute attribute);
uint64_t device_memory(void);

#endif
