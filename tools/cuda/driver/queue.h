/* The work of all streams, done in the order in which it was given. That order keeps every
 * dependency. Work is done at the call, unless it or earlier work may wait for the host. */
#ifndef SMF_CUDA_QUEUE_H
#define SMF_CUDA_QUEUE_H

#include "cuda/checker/host_line.h"
#include "cuda/driver/state.h"

struct launch {
    struct function *function;
    uint64_t function_id;              /* a graph can outlive the function */
    struct smf_launch_request request; /* owns its parameters */
    size_t parameter_bytes;
    struct call_stack caller;
};

struct copy {
    struct copy_side {
        uint64_t address;
        size_t pitch, slice_pitch;
        bool must_be_allocated;
    } from, to;
    size_t width, height, depth;
};

/* One of the two functions is set. */
struct host_call {
    void (*call)(void *data);
    stream_callback *callback;
    struct stream *stream;
    void *data;
};

struct work {
    enum node_type type;
    union {
        struct launch launch;
        struct copy copy;
        struct fill fill;
        struct host_call host;
        struct event *event;
        void *freed;
    };
};

struct work work_copy(const struct work *work);
void work_free(struct work *work);

/* Work is known by its ticket, which counts from 1. The queue frees the work. */
uint64_t queue_last(void);
void queue_submit(struct work work);
bool queue_has_done(uint64_t ticket);
void queue_await(uint64_t ticket);

/* Also flushes what kernels have printed, and makes a fault known. */
status queue_synchronize(uint64_t ticket);
status queue_query(uint64_t ticket);

/* For the machine, which calls it without the lock. */
bool queue_await_host(void *context);

/* In the child of a fork. */
void queue_forget(void);

/* launches.c and copies.c. Each *_prepare checks what the program gave. */
status launch_prepare(struct work *work, const struct launch_config *config,
                      struct function *function, void **arguments, void **extra);
status launch_perform(const struct launch *launch);
status copy_prepare(struct work *work, const struct copy_3d *given);
status copy_perform(const struct copy *copy);
status fill_prepare(struct work *work, const struct fill *given);
status fill_perform(const struct fill *fill);

#endif
