/* Decides which findings count. */
#ifndef SMF_GATE_H
#define SMF_GATE_H

#include "results/results.h"

enum { EXIT_CLEAN = 0, EXIT_ERRORS = 1, EXIT_UNUSABLE = 2 };

/* As smemfix_options_add_launch took them. */
struct given_launch {
    const char *kernels, *list;
};

typedef SMF_VECTOR(struct given_launch) given_launches;

/* What the user asked for. */
struct gate {
    word_list option_words; /* the library's, as given */
    given_launches launches;
    struct baseline *baseline;
    const char *new_baseline; /* its path */
    bool is_quiet;            /* prints no notes */
};

/* Silences findings by their comments and by the baseline, and writes a new baseline if one is
 * asked for. Returns false, with a message, if that fails. */
bool gate_apply(const struct gate *gate, struct results *results);

/* Warns of each --keep, --dynamic, --kernel and launch that matched nothing. Returns false if
 * --kernel left nothing to check. */
bool gate_check_names(const struct gate *gate, const struct results *results);

#endif
