#include "cuda/driver/streams.h"

static struct stream legacy;
static _Thread_local struct stream *own_stream;

/* The calls for per-thread streams are mostly other names of the usual ones, and so a null handle
 * may mean either default stream. They differ only in that the legacy one cannot be captured. */
status stream_resolve(struct stream **stream) {
    if (*stream == PER_THREAD_STREAM) {
        if (!own_stream)
            own_stream = handle_new(STREAM, sizeof *own_stream, NULL);
        *stream = own_stream;
    } else if (!*stream && own_stream && own_stream->capture) {
        *stream = own_stream;
    } else if (!*stream || *stream == LEGACY_STREAM) {
        *stream = &legacy;
    }
    return *stream == &legacy || handle_is(*stream, STREAM) ? SUCCESS : BAD_HANDLE;
}

bool stream_is_legacy(const struct stream *stream) {
    return stream == &legacy;
}

void stream_wait_for(struct stream *stream, uint64_t ticket) {
    if (ticket > stream->ticket)
        stream->ticket = ticket;
    if (ticket > legacy.ticket && !(stream->flags & STREAM_NON_BLOCKING))
        legacy.ticket = ticket;
}

status stream_submit(struct stream *stream, struct work work) {
    if (stream->capture)
        return capture_add(stream, work);
    stream_wait_for(stream, queue_last() + 1);
    if (work.type == NODE_RECORD)
        event_expect(work.event, queue_last() + 1);
    queue_submit(work);
    return SUCCESS;
}

static void free_stream(struct stream *stream) {
    capture_leave(stream);
    handle_free(stream);
}

void streams_end_with(const struct context *context) {
    for (struct stream *each = handle_newest(STREAM), *older; each; each = older) {
        older = handle_older(each);
        if (each->handle.context == context)
            free_stream(each);
    }
    events_end_with(context);
}

status cuStreamCreateWithPriority(struct stream **stream, unsigned flags, int priority) {
    ENTER(NEEDS_CONTEXT);
    if (!stream || flags > STREAM_NON_BLOCKING)
        return BAD_VALUE;
    *stream = handle_new(STREAM, sizeof **stream, current_context());
    (*stream)->flags = flags;
    priority = priority > 0 ? 0 : priority;
    (*stream)->attributes[LAUNCH_PRIORITY].number =
        priority < GREATEST_PRIORITY ? GREATEST_PRIORITY : priority;
    return SUCCESS;
}

status cuStreamCreate(struct stream **stream, unsigned flags) {
    return cuStreamCreateWithPriority(stream, flags, 0);
}

status cuStreamDestroy_v2(struct stream *stream) {
    ENTER(NEEDS_DEVICE);
    if (!handle_is(stream, STREAM))
        return BAD_HANDLE;
    free_stream(stream);
    return SUCCESS;
}

status cuStreamGetFlags(struct stream *stream, unsigned *flags) {
    ENTER(NEEDS_CONTEXT);
    TRY(stream_resolve(&stream));
    return ANSWER(flags, stream->flags);
}

status cuStreamGetPriority(struct stream *stream, int *priority) {
    ENTER(NEEDS_CONTEXT);
    TRY(stream_resolve(&stream));
    return ANSWER(priority, stream->attributes[LAUNCH_PRIORITY].number);
}

status cuStreamGetId(struct stream *stream, uint64_t *id) {
    ENTER(NEEDS_CONTEXT);
    TRY(stream_resolve(&stream));
    return ANSWER(id, stream->handle.id);
}

status cuStreamGetDevice(struct stream *stream, int *device) {
    ENTER(NEEDS_CONTEXT);
    TRY(stream_resolve(&stream));
    return ANSWER(device, 0);
}

status cuStreamGetCtx_v2(struct stream *stream, struct context **context, void **green_context) {
    ENTER(NEEDS_DEVICE);
    TRY(stream_resolve(&stream));
    struct context *owner = stream->handle.context ? stream->handle.context : current_context();
    if (context)
        *context = owner;
    if (green_context)
        *green_context = NULL;
    return owner ? SUCCESS : BAD_CONTEXT;
}

status cuStreamGetCtx(struct stream *stream, struct context **context) {
    return cuStreamGetCtx_v2(stream, context, NULL);
}

/* A stream's attributes only tune its speed. */
status cuStreamGetAttribute(struct stream *stream, enum launch_attribute_id id,
                            union launch_value *value) {
    ENTER(NEEDS_CONTEXT);
    TRY(stream_resolve(&stream));
    return id < LAUNCH_ATTRIBUTE_COUNT ? ANSWER(value, stream->attributes[id]) : BAD_VALUE;
}

status cuStreamSetAttribute(struct stream *stream, enum launch_attribute_id id,
                            const union launch_value *value) {
    ENTER(NEEDS_CONTEXT);
    TRY(stream_resolve(&stream));
    if (!value || id >= LAUNCH_ATTRIBUTE_COUNT)
        return BAD_VALUE;
    stream->attributes[id] = *value;
    return SUCCESS;
}

status cuStreamQuery(struct stream *stream) {
    ENTER(NEEDS_CONTEXT);
    TRY(stream_resolve(&stream));
    return stream->capture ? capture_break(stream, CAPTURE_UNSUPPORTED)
                           : queue_query(stream->ticket);
}

status cuStreamSynchronize(struct stream *stream) {
    ENTER(NEEDS_CONTEXT);
    TRY(stream_resolve(&stream));
    return stream->capture ? capture_break(stream, CAPTURE_UNSUPPORTED)
                           : queue_synchronize(stream->ticket);
}

status cuLaunchHostFunc(struct stream *stream, void (*call)(void *data), void *data) {
    ENTER(NEEDS_CONTEXT);
    TRY(call ? stream_resolve(&stream) : BAD_VALUE);
    return stream_submit(stream,
                         (struct work){.type = NODE_HOST, .host = {.call = call, .data = data}});
}

status cuStreamAddCallback(struct stream *stream, stream_callback *call, void *data,
                           unsigned flags) {
    ENTER(NEEDS_CONTEXT);
    struct host_call host = {.callback = call, .stream = stream, .data = data};
    TRY(call && !flags ? stream_resolve(&stream) : BAD_VALUE);
    return stream->capture ? capture_break(stream, CAPTURE_UNSUPPORTED)
                           : stream_submit(stream, (struct work){.type = NODE_HOST, .host = host});
}
