/* A launch with every open part filled in. */
#ifndef SMF_GUESS_H
#define SMF_GUESS_H

#include "explore/subject.h"

/* What element i of a buffer of integers holds. Real numbers are all `value` if it is filled, have
 * either sign if it is random, and else lie between 0.5 and 2. */
enum smf_pattern {
    SMF_FILLED,    /* value */
    SMF_CYCLING,   /* i modulo value */
    SMF_IN_RUNS,   /* i divided by value */
    SMF_ASCENDING, /* i times value, which suits offsets, keys and permutations */
    SMF_SIGNED,    /* i, or at random -1 */
    SMF_RANDOM,    /* with some zeros */
    SMF_NO_BUFFER, /* the pointer is null */
};

/* A number is its `value`. A grid has `value` clusters along each axis that the kernel reads, of
 * which the last runs if it is filled, and else the second. */
struct smf_choice {
    enum smf_pattern pattern;
    int64_t value;
};

/* What one copy through a made-up tensor map moves. */
struct smf_box {
    uint64_t map; /* its generic address */
    uint32_t bytes;
};

typedef SMF_VECTOR(struct smf_box) smf_boxes;

struct smf_guess {
    struct smf_shape shape;
    struct smf_choice *choices; /* by input */
    /* It was bent to reach one place, and is the less likely to keep the kernel's contract. */
    bool is_directed;
    bool is_lengthened; /* so that a loop goes round more often */
    bool has_signs;     /* it is the base's, with signs given to data whose sign the kernel tests */
};

/* Sizes that keep this block busy for several rounds. */
struct smf_guess smf_first_guess(const struct smf_subject *subject, struct smf_shape shape);
struct smf_guess smf_copy_guess(const struct smf_subject *subject, const struct smf_guess *guess);
int64_t smf_busy_size(const struct smf_shape *shape);

/* These return whether they changed anything. */

/* Makes the inputs that these parts of the op depend on one step tamer. */
bool smf_shrink_guess(struct smf_subject *subject, struct smf_guess *guess, const struct smf_op *op,
                      unsigned parts);
/* Gives the loop that this branch ends a few rounds, if it counts in steps that the code shows. */
bool smf_shorten_loop(struct smf_subject *subject, struct smf_guess *guess,
                      const struct smf_op *branch);
/* Makes the sizes no multiple of any tile. */
bool smf_add_tails(const struct smf_subject *subject, struct smf_guess *guess);

enum smf_difference { SMF_OTHER_SHAPE = 1, SMF_OTHER_NUMBERS = 2, SMF_OTHER_DATA = 4 };

unsigned smf_compare_guesses(const struct smf_subject *subject, const struct smf_guess *a,
                             const struct smf_guess *b);

/* The largest constant that the nearest nodes of the latest slice add, multiply or shift by. */
int64_t smf_scale_of_slice(const struct smf_flow *flow);

/* The inputs that these parts of the op depend on, nearest first. A pointer is not its data. */
size_t smf_inputs_behind(struct smf_subject *subject, const struct smf_op *op, unsigned parts,
                         uint32_t *inputs, size_t most);

#endif
