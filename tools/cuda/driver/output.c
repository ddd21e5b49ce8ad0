#include "cuda/driver/output.h"

#include "cuda/driver/state.h"
#include "io/progress.h"
#include "support/demangle.h"

#include <inttypes.h>
#include <string.h>

/* A GPU would lose what does not fit in its buffer. We print it early. */
enum { MOST_HELD = 8 << 20 };

static struct held {
    char *bytes;
    size_t size, room;
} held[2]; /* for standard output, and for standard error */

static struct {
    struct progress line;
    const char *kernel;
    uint64_t blocks;
} shown;

void output_flush(void) {
    for (size_t i = 0; i < SMF_COUNT(held); i++) {
        if (!held[i].size)
            continue;
        FILE *stream = i ? stderr : stdout;
        fwrite(held[i].bytes, 1, held[i].size, stream);
        fflush(stream);
        held[i].size = 0;
    }
}

void output_forget(void) {
    held[0].size = held[1].size = 0;
}

void output_print(void *context, const char *text, size_t length, bool is_error) {
    (void)context;
    lock();
    struct held *buffer = &held[is_error];
    if (length >= buffer->room - buffer->size) {
        buffer->room = 2 * (buffer->size + length) + 1;
        buffer->bytes = resize(buffer->bytes, buffer->room, 1);
    }
    memcpy(buffer->bytes + buffer->size, text, length);
    buffer->size += length;
    if (buffer->size > MOST_HELD)
        output_flush();
    unlock();
}

void output_begin(const char *kernel) {
    shown.line = progress_new(checker.settings.shows_progress);
    shown.kernel = kernel;
}

static void show_progress(struct smf_arena *arena, void *unused) {
    (void)unused;
    progress_show(&shown.line, smf_format(arena, "the %" PRIu64 " blocks of %s", shown.blocks,
                                          smf_demangle(arena, shown.kernel)));
}

void output_progress(void *context, uint64_t blocks_done, uint64_t blocks) {
    shown.line.done = blocks_done;
    shown.blocks = blocks;
    if (progress_is_due(&shown.line))
        with_arena(show_progress, context);
}

void output_end(void) {
    progress_clear(&shown.line);
}
