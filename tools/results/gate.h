/* Decides which findings count. */
#ifndef SMF_GATE_H
#define SMF_GATE_H

#include "launch.h"
#include "results/results.h"

enum { EXIT_CLEAN = 0, EXIT_ERRORS = 1, EXIT_UNUSABLE = 2 };

struct given_launch {
    struct smf_launch launch;
    const char *file;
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

/* Notes a gap for each --kernel that matched nothing and each launch that is not used, and warns of
 * such a --keep or
 * --dynamic. Returns false if --kernel left nothing to check, which is unusable. */
bool gate_check_names(const struct gate *gate, struct results *results);

/* For a gate that must not pass in that case: notes that nothing was checked, if so, as unusable.
 * A module with no kernel counts as checked only if the user pointed at it. */
void gate_require_code(struct results *results, bool are_modules_named, const char *advice);

/* Makes findings of the gaps, silences findings by their comments and by the baseline, and writes a
 * new baseline if one is asked for. Last it words them for Python. Returns false, with a message,
 * if that fails. */
bool gate_apply(const struct gate *gate, struct results *results);

#endif
