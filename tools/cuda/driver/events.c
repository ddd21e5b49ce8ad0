/* Events. Their times are the host's. */
#include "cuda/driver/streams.h"

enum { ALL_EVENT_FLAGS = 7 };

struct event {
    struct handle handle;
    unsigned flags;
    uint64_t ticket; /* 0 until it is recorded */
    double seconds;
    uint64_t capture; /* in which it was last recorded, or 0 */
    struct nodes last;
};

void event_expect(struct event *event, uint64_t ticket) {
    if (!handle_is(event, EVENT))
        return;
    event->ticket = ticket;
    event->capture = 0;
}

void event_happen(struct event *event) {
    if (handle_is(event, EVENT))
        event->seconds = now_in_seconds();
}

static void free_event(struct event *event) {
    nodes_clear(&event->last);
    handle_free(event);
}

void events_end_with(const struct context *context) {
    for (struct event *each = handle_newest(EVENT), *older; each; each = older) {
        older = handle_older(each);
        if (each->handle.context == context)
            free_event(each);
    }
}

status cuEventCreate(struct event **event, unsigned flags) {
    ENTER(NEEDS_CONTEXT);
    if (!event || flags > ALL_EVENT_FLAGS)
        return BAD_VALUE;
    *event = handle_new(EVENT, sizeof **event, current_context());
    (*event)->flags = flags;
    return SUCCESS;
}

status cuEventDestroy_v2(struct event *event) {
    ENTER(NEEDS_DEVICE);
    if (!handle_is(event, EVENT))
        return BAD_HANDLE;
    free_event(event);
    return SUCCESS;
}

status cuEventRecordWithFlags(struct event *event, struct stream *stream, unsigned flags) {
    ENTER(NEEDS_CONTEXT);
    TRY(handle_is(event, EVENT) ? stream_resolve(&stream) : BAD_HANDLE);
    if (!stream->capture || flags & EVENT_EXTERNAL)
        return stream_submit(stream, (struct work){.type = NODE_RECORD, .event = event});
    event->capture = capture_id(stream);
    nodes_clear(&event->last);
    nodes_add_all(&event->last, &stream->last);
    return SUCCESS;
}

status cuEventRecord(struct event *event, struct stream *stream) {
    return cuEventRecordWithFlags(event, stream, 0);
}

/* A graph comes after all that was given before it, so an external wait needs no node. */
status cuStreamWaitEvent(struct stream *stream, struct event *event, unsigned flags) {
    ENTER(NEEDS_CONTEXT);
    TRY(handle_is(event, EVENT) ? stream_resolve(&stream) : BAD_HANDLE);
    if (capture_is_open(event->capture) && !(flags & EVENT_EXTERNAL))
        return capture_join(stream, event->capture, &event->last);
    if (!stream->capture)
        stream_wait_for(stream, event->ticket);
    return SUCCESS;
}

static status check_outside_capture(const struct event *event) {
    if (!handle_is(event, EVENT))
        return BAD_HANDLE;
    return capture_is_open(event->capture) ? CAPTURED_EVENT : SUCCESS;
}

status cuEventQuery(struct event *event) {
    ENTER(NEEDS_DEVICE);
    TRY(check_outside_capture(event));
    return queue_query(event->ticket);
}

status cuEventSynchronize(struct event *event) {
    ENTER(NEEDS_DEVICE);
    TRY(check_outside_capture(event));
    return queue_synchronize(event->ticket);
}

status cuEventElapsedTime_v2(float *milliseconds, struct event *start, struct event *end) {
    ENTER(NEEDS_DEVICE);
    TRY(check_outside_capture(start));
    TRY(check_outside_capture(end));
    if (!start->ticket || !end->ticket || (start->flags | end->flags) & EVENT_UNTIMED)
        return BAD_HANDLE;
    TRY(queue_query(start->ticket > end->ticket ? start->ticket : end->ticket));
    return ANSWER(milliseconds, (float)((end->seconds - start->seconds) * 1000));
}

status cuEventElapsedTime(float *milliseconds, struct event *start, struct event *end) {
    return cuEventElapsedTime_v2(milliseconds, start, end);
}
