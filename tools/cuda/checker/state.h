/* What checks launches inside a program's process, for the stand-in driver or beside a real one:
 * its settings, its lock, and the objects that it knows. Its functions are called with the lock
 * held. */
#ifndef SMF_CUDA_CHECKER_STATE_H
#define SMF_CUDA_CHECKER_STATE_H

#include "cuda/calls.h"
#include "cuda/session.h"
#include "device.h"
#include "support/arena.h"

#include <time.h>

extern struct checker {
    const char *session; /* its folder */
    const char *test;    /* the folder that SMF_RUN_TEST names, or NULL */
    struct run_settings settings;
    SMF_VECTOR(const char *) option_words;
    smemfix_options *options;
    unsigned sm;             /* of the GPU, such as 90 */
    struct smf_arena *arena; /* of the settings */
} checker;

/* Reads the settings, unless it has tried before. Returns false outside `smemfix run`. */
bool checker_start(void);

/* Makes a device like this GPU, with the user's options. Its callbacks are taken from `settings`.
 */
struct smf_device *checker_new_device(struct smf_device_settings settings);

void lock(void);
void unlock(void);

/* Gives up the lock until another thread announces a change. Returns false at the deadline, which
 * may be NULL. */
bool await_change(const struct timespec *deadline);
void announce_change(void);

/* In the child of a fork. */
void forget_waiters(void);

double now_in_seconds(void);
_Noreturn void out_of_memory(void);
void *resize(void *array, size_t count, size_t size);
char *copy_text(const char *text);

/* Runs `body` with an arena that lasts as long as it does. */
void with_arena(void (*body)(struct smf_arena *arena, void *context), void *context);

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

#endif
