#include "cuda/driver/queue.h"

#include "cuda/driver/memory.h"
#include "cuda/driver/output.h"
#include "cuda/driver/streams.h"

#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>

struct entry {
    struct work work;
    uint64_t ticket;
    struct entry *next;
};

static struct {
    struct entry *first, *last;
    uint64_t given, done;
    uint64_t last_to_wait; /* the latest work that may wait for the host */
    bool has_thread;
    /* Of a kernel that waits for the host. */
    uint64_t hopeful_ticket;
    double hopeful_until;
} queue;

struct work work_copy(const struct work *work) {
    struct work copy = *work;
    if (work->type == NODE_KERNEL) {
        size_t size = work->launch.parameter_bytes;
        copy.launch.request.parameters =
            memcpy(smemfix_allocate(size, 1), work->launch.request.parameters, size);
    }
    return copy;
}

void work_free(struct work *work) {
    if (work->type == NODE_KERNEL)
        free((void *)work->launch.request.parameters);
    work->type = NODE_EMPTY;
}

/* After a fault only the older kind of callback is made, and it is told of the fault. */
static void call_host(const struct host_call *host) {
    status fault = driver.fault;
    output_flush();
    unlock();
    if (host->callback)
        host->callback(host->stream, fault, host->data);
    else if (!fault)
        host->call(host->data);
    lock();
}

static status use_device(const struct work *work) {
    switch (work->type) {
    case NODE_KERNEL:
        return launch_perform(&work->launch);
    case NODE_COPY:
        return copy_perform(&work->copy);
    case NODE_FILL:
        return fill_perform(&work->fill);
    case NODE_FREE:
        if (memory_at(work->freed))
            memory_release(memory_at(work->freed));
        return SUCCESS;
    default:
        return SUCCESS;
    }
}

static void perform(struct work *work) {
    if (work->type == NODE_HOST)
        call_host(&work->host);
    else if (work->type == NODE_RECORD)
        event_happen(work->event);
    else if (!driver.fault)
        driver.fault = use_device(work);
    work_free(work);
    queue.done++;
    announce_change();
}

/* It ends when it has nothing to do, so that it keeps no process alive. */
static void *serve(void *unused) {
    become_queue_thread();
    for (struct entry *entry; (entry = queue.first);) {
        queue_await(entry->ticket - 1);
        queue.first = entry->next;
        perform(&entry->work);
        free(entry);
    }
    queue.has_thread = false;
    unlock();
    return unused;
}

/* The program's signals are for its own threads. */
static void start_thread(void) {
    sigset_t all;
    sigset_t usual;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &usual);
    pthread_t thread;
    if (pthread_create(&thread, NULL, serve, NULL) != 0)
        out_of_memory();
    pthread_detach(thread);
    pthread_sigmask(SIG_SETMASK, &usual, NULL);
    queue.has_thread = true;
}

static void defer(struct work work, uint64_t ticket) {
    struct entry *entry = smemfix_allocate(1, sizeof *entry);
    *entry = (struct entry){work, ticket, NULL};
    *(queue.first ? &queue.last->next : &queue.first) = entry;
    queue.last = entry;
    if (!queue.has_thread)
        start_thread();
}

/* Most kernels that could wait for the host do not, and then end within their call. */
static void await_briefly(uint64_t ticket) {
    enum { SECOND = 1000000000, PATIENCE = SECOND / 10 };
    struct timespec deadline;
    clock_gettime(CLOCK_REALTIME, &deadline);
    deadline.tv_sec += (deadline.tv_nsec + PATIENCE) / SECOND;
    deadline.tv_nsec = (deadline.tv_nsec + PATIENCE) % SECOND;
    while (!queue_has_done(ticket) && await_change(&deadline)) {
    }
}

void queue_submit(struct work work) {
    uint64_t ticket = ++queue.given;
    bool is_held_up = !queue_has_done(queue.last_to_wait);
    bool is_kernel = work.type == NODE_KERNEL;
    bool may_wait = work.type == NODE_HOST || (is_kernel && memory_is_shared_with_host());
    if (!may_wait && !is_held_up) {
        queue_await(ticket - 1);
        perform(&work);
        return;
    }
    if (may_wait)
        queue.last_to_wait = ticket;
    defer(work, ticket);
    if (is_kernel && !is_held_up)
        await_briefly(ticket);
}

uint64_t queue_last(void) {
    return queue.given;
}

bool queue_has_done(uint64_t ticket) {
    return queue.done >= ticket;
}

void queue_await(uint64_t ticket) {
    driver.waiters++;
    while (!queue_has_done(ticket))
        await_change(NULL);
    driver.waiters--;
}

/* Once the program waits for the kernel, only another of its threads could help. */
bool queue_await_host(void *context) {
    enum { PATIENCE_SECONDS = 3, PAUSE_NANOSECONDS = 200000 };
    (void)context;
    nanosleep(&(struct timespec){.tv_nsec = PAUSE_NANOSECONDS}, NULL);
    lock();
    double now = now_in_seconds();
    if (queue.hopeful_ticket != queue.done + 1 || (queue.has_thread && !driver.waiters)) {
        queue.hopeful_ticket = queue.done + 1;
        queue.hopeful_until = now + (double)PATIENCE_SECONDS;
    }
    bool has_hope = now < queue.hopeful_until;
    unlock();
    return has_hope;
}

status queue_query(uint64_t ticket) {
    if (!queue_has_done(ticket))
        return NOT_READY;
    driver.is_fault_known = driver.fault;
    return driver.fault;
}

status queue_synchronize(uint64_t ticket) {
    queue_await(ticket);
    output_flush();
    return queue_query(ticket);
}

void queue_forget(void) {
    for (struct entry *entry; (entry = queue.first); free(entry)) {
        queue.first = entry->next;
        work_free(&entry->work);
    }
    queue.done = queue.given;
    queue.has_thread = false;
}
