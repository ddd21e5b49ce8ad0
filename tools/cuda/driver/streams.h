/* Streams, events, and the capture of their work into a graph. */
#ifndef SMF_CUDA_STREAMS_H
#define SMF_CUDA_STREAMS_H

#include "cuda/driver/graphs.h"

enum { GREATEST_PRIORITY = -5 };

struct stream {
    struct handle handle;
    unsigned flags;
    union launch_value attributes[LAUNCH_ATTRIBUTE_COUNT];
    uint64_t ticket; /* of the last work that it waits for */
    struct capture *capture;
    struct nodes last; /* in the capture, what its next work comes after */
};

/* Checks the program's handle, and replaces a default stream's. */
status stream_resolve(struct stream **stream);
bool stream_is_legacy(const struct stream *stream);
void stream_wait_for(struct stream *stream, uint64_t ticket);

/* Queues or captures the work, and frees it even if that fails. */
status stream_submit(struct stream *stream, struct work work);
void streams_end_with(const struct context *context);

/* events.c. */
void event_expect(struct event *event, uint64_t ticket);
void event_happen(struct event *event);
void events_end_with(const struct context *context);

/* capture.c. */

enum capture_hazard {
    BREAKS_EVERY_CAPTURE,
    BREAKS_STRICT_CAPTURE,   /* one whose mode is not relaxed */
    BREAKS_BLOCKING_CAPTURE, /* one that the legacy stream would wait for */
};

/* An error if the call breaks a capture, which it then does. */
status capture_forbids(enum capture_hazard hazard);

/* Breaks the stream's capture, if it has one, and returns `cause`. */
status capture_break(struct stream *stream, status cause);
status capture_add(struct stream *stream, struct work work);

/* A capture is known by a number, since events outlive it. */
uint64_t capture_id(const struct stream *stream);
bool capture_is_open(uint64_t id);
status capture_join(struct stream *stream, uint64_t id, const struct nodes *last);
void capture_leave(struct stream *stream);

#endif
