#include "io/progress.h"

#include "io/terminal.h"
#include "support/printable.h"

#include <inttypes.h>
#include <time.h>

enum { SILENT_MS = 1000 };

static int64_t now_ms(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (int64_t)time.tv_sec * 1000 + time.tv_nsec / 1000000;
}

struct progress progress_new(bool is_wanted) {
    int64_t now = now_ms();
    return (struct progress){.is_wanted = is_wanted && terminal_is_capable(stderr),
                             .start_ms = now,
                             .next_ms = now + SILENT_MS};
}

bool progress_is_due(const struct progress *progress) {
    return progress->is_wanted && now_ms() >= progress->next_ms;
}

void progress_show(struct progress *progress, const char *name) {
    if (!progress_is_due(progress))
        return;
    int64_t now = now_ms();
    char printable[512];
    smf_printable(name, printable, sizeof printable);
    /* A line that wrapped could not be erased, so wrapping is off meanwhile. */
    fprintf(stderr, "\r\033[K\033[?7lsmemfix: %" PRId64 " s, %zu done, checking %s\033[?7h",
            (now - progress->start_ms) / 1000, progress->done, printable);
    progress->is_shown = true;
    progress->next_ms = now + PROGRESS_INTERVAL_MS;
}

void progress_clear(struct progress *progress) {
    if (progress->is_shown)
        fputs("\r\033[K", stderr);
    progress->is_shown = false;
}
