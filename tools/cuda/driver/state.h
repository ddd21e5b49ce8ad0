/* The stand-in driver's one device. All the driver's own functions are called with the lock held.
 */
#ifndef SMF_CUDA_STATE_H
#define SMF_CUDA_STATE_H

#include "cuda/calls.h"
#include "cuda/checker/state.h"

extern struct driver {
    struct smf_device *device;
    bool is_device_busy; /* a launch is running, without the lock */
    unsigned waiters;    /* the threads that wait for it, or for the queue */
    /* A failed launch fails all later calls, from the first one that waits for it. */
    status fault;
    bool is_fault_known;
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

void become_queue_thread(void);

/* The device, once no launch is running. The lock may be given up meanwhile. */
struct smf_device *idle_device(void);

/* Stores through a pointer that the program gave. */
#define ANSWER(pointer, value) ((pointer) ? (*(pointer) = (value), SUCCESS) : BAD_VALUE)

/* contexts.c. NULL if this thread has none. */
struct context *current_context(void);

/* devices.c. */
int device_attribute(enum device_attribute attribute);
uint64_t device_memory(void);

#endif
