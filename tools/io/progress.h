/* One line on standard error, if that is a terminal, once the work has taken a second. */
#ifndef SMF_PROGRESS_H
#define SMF_PROGRESS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { PROGRESS_INTERVAL_MS = 200 };

struct progress {
    bool is_wanted, is_shown;
    int64_t start_ms, next_ms;
    size_t done;
};

struct progress progress_new(bool is_wanted);
bool progress_is_due(const struct progress *progress);
void progress_show(struct progress *progress, const char *name);
void progress_clear(struct progress *progress);

#endif
