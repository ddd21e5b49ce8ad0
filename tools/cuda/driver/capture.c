/* Stream capture: a stream's work becomes the nodes of a graph, and other streams join by events.
 */
#include "cuda/driver/streams.h"

#include <pthread.h>
#include <stdlib.h>

struct capture {
    struct graph *graph; /* whose id is the capture's */
    struct stream *origin;
    enum capture_mode mode;
    pthread_t thread;
    bool is_broken;
    struct capture *next;
};

static struct capture *captures;
static _Thread_local enum capture_mode thread_mode;

static bool is_own(const struct capture *capture) {
    return pthread_equal(capture->thread, pthread_self());
}

static bool is_harmed(const struct capture *capture, enum capture_hazard hazard) {
    if (hazard == BREAKS_BLOCKING_CAPTURE)
        return !(capture->origin->flags & STREAM_NON_BLOCKING);
    if (hazard == BREAKS_EVERY_CAPTURE)
        return true;
    if (thread_mode == CAPTURE_RELAXED || capture->mode == CAPTURE_RELAXED)
        return false;
    return is_own(capture) || (thread_mode == CAPTURE_GLOBAL && capture->mode == CAPTURE_GLOBAL);
}

status capture_forbids(enum capture_hazard hazard) {
    status error = SUCCESS;
    for (struct capture *each = captures; each; each = each->next)
        if (is_harmed(each, hazard)) {
            each->is_broken = true;
            error = hazard == BREAKS_BLOCKING_CAPTURE ? CAPTURE_IMPLICIT : CAPTURE_UNSUPPORTED;
        }
    return error;
}

status capture_break(struct stream *stream, status cause) {
    if (stream->capture)
        stream->capture->is_broken = true;
    return cause;
}

status capture_add(struct stream *stream, struct work work) {
    if (stream->capture->is_broken) {
        work_free(&work);
        return CAPTURE_INVALIDATED;
    }
    struct node *node = graph_add(stream->capture->graph, &stream->last, work);
    nodes_clear(&stream->last);
    nodes_add(&stream->last, node);
    return SUCCESS;
}

uint64_t capture_id(const struct stream *stream) {
    return stream->capture->graph->handle.id;
}

static struct capture *find_capture(uint64_t id) {
    struct capture *each = captures;
    while (each && each->graph->handle.id != id)
        each = each->next;
    return each;
}

bool capture_is_open(uint64_t id) {
    return find_capture(id);
}

status capture_join(struct stream *stream, uint64_t id, const struct nodes *last) {
    struct capture *capture = find_capture(id);
    if (stream_is_legacy(stream))
        return capture_break(capture->origin, CAPTURE_IMPLICIT);
    if (stream->capture && stream->capture != capture)
        return capture_break(stream, CAPTURE_MERGE);
    stream->capture = capture;
    nodes_add_all(&stream->last, last);
    return SUCCESS;
}

/* Returns its graph. */
static struct graph *close_capture(struct capture *capture) {
    for (struct stream *each = handle_newest(STREAM); each; each = handle_older(each))
        if (each->capture == capture) {
            each->capture = NULL;
            nodes_clear(&each->last);
        }
    struct capture **link = &captures;
    while (*link != capture)
        link = &(*link)->next;
    *link = capture->next;
    struct graph *graph = capture->graph;
    graph->is_being_captured = false;
    free(capture);
    return graph;
}

void capture_leave(struct stream *stream) {
    if (stream->capture && stream->capture->origin == stream)
        graph_free(close_capture(stream->capture));
    nodes_clear(&stream->last);
}

static bool is_followed(const struct capture *capture, const struct node *node) {
    SMF_EACH (each, capture->graph->nodes)
        if (nodes_have(&(*each)->after, node))
            return true;
    return nodes_have(&capture->origin->last, node);
}

static status check_whole(const struct capture *capture) {
    if (capture->is_broken)
        return CAPTURE_INVALIDATED;
    for (const struct stream *each = handle_newest(STREAM); each; each = handle_older(each))
        SMF_EACH (node, each->last)
            if (each->capture == capture && !is_followed(capture, *node))
                return CAPTURE_UNJOINED;
    return SUCCESS;
}

status cuStreamBeginCapture_v2(struct stream *stream, enum capture_mode mode) {
    ENTER(NEEDS_CONTEXT);
    TRY(mode > CAPTURE_RELAXED ? BAD_VALUE : stream_resolve(&stream));
    if (stream_is_legacy(stream))
        return CAPTURE_UNSUPPORTED;
    if (stream->capture)
        return BAD_STATE;
    struct capture *capture = smemfix_allocate(1, sizeof *capture);
    *capture = (struct capture){graph_new(GRAPH), stream, mode, pthread_self(), false, captures};
    capture->graph->is_being_captured = true;
    stream->capture = captures = capture;
    return SUCCESS;
}

status cuStreamBeginCapture_v2_ptsz(struct stream *stream, enum capture_mode mode) {
    return cuStreamBeginCapture_v2(stream ? stream : PER_THREAD_STREAM, mode);
}

status cuStreamEndCapture(struct stream *stream, struct graph **graph) {
    ENTER(NEEDS_CONTEXT);
    TRY(stream_resolve(&stream));
    struct capture *capture = stream->capture;
    if (!capture)
        return BAD_STATE;
    if (capture->origin != stream)
        return capture_break(stream, CAPTURE_UNMATCHED);
    if (capture->mode != CAPTURE_RELAXED && !is_own(capture))
        return CAPTURE_WRONG_THREAD;
    status error = check_whole(capture);
    struct graph *captured = close_capture(capture);
    if (graph)
        *graph = error ? NULL : captured;
    if (error || !graph)
        graph_free(captured);
    return error;
}

status cuStreamGetCaptureInfo_v3(struct stream *stream, enum capture_state *state, uint64_t *id,
                                 struct graph **graph, struct node *const **last,
                                 const void **edges, size_t *last_count) {
    ENTER(NEEDS_CONTEXT);
    TRY(stream_resolve(&stream));
    const struct capture *capture = stream->capture;
    if (!capture || capture->is_broken)
        return ANSWER(state, capture ? CAPTURE_BROKEN : CAPTURE_NONE);
    if (id)
        *id = capture_id(stream);
    if (graph)
        *graph = capture->graph;
    if (last)
        *last = stream->last.items;
    if (edges)
        *edges = NULL;
    if (last_count)
        *last_count = stream->last.count;
    return ANSWER(state, CAPTURE_ACTIVE);
}

status cuStreamGetCaptureInfo_v2(struct stream *stream, enum capture_state *state, uint64_t *id,
                                 struct graph **graph, struct node *const **last,
                                 size_t *last_count) {
    return cuStreamGetCaptureInfo_v3(stream, state, id, graph, last, NULL, last_count);
}

status cuStreamIsCapturing(struct stream *stream, enum capture_state *state) {
    return cuStreamGetCaptureInfo_v3(stream, state, NULL, NULL, NULL, NULL, NULL);
}

status cuThreadExchangeStreamCaptureMode(enum capture_mode *mode) {
    if (!mode || *mode > CAPTURE_RELAXED)
        return BAD_VALUE;
    enum capture_mode old = thread_mode;
    thread_mode = *mode;
    *mode = old;
    return SUCCESS;
}
