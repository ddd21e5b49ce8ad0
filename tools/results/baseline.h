/* The findings that a project has accepted for now. docs/ci.md has the format. */
#ifndef SMF_BASELINE_H
#define SMF_BASELINE_H

#include "results/results.h"

/* What stays of a finding when lines move and the project is built anew. No text is NULL. */
struct fingerprint {
    const char *rule, *variable, *kernel;
    const char *source; /* its line, less comments and layout; empty if that is not at hand */
};

struct fingerprint fingerprint_of(struct results *results, const struct result_finding *each);

struct baseline;

/* These two say why they fail. */
struct baseline *baseline_read(struct smf_arena *arena, const char *path);
bool baseline_write(struct results *results, const char *path);

/* Each entry silences one finding at most. Returns how many silenced none. */
size_t baseline_apply(struct baseline *baseline, struct results *results);

#endif
