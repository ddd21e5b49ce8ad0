/* Chooses the launches of one kernel, each from what the earlier ones reached. */
#ifndef SMF_SEARCH_H
#define SMF_SEARCH_H

#include "explore/clues.h"
#include "explore/trial.h"

struct smf_search {
    struct smf_subject *subject;
    struct smf_clues clues;
    smf_shapes shapes;

    SMF_VECTOR(struct smf_trial *) trials;
    struct smf_trial *base; /* the one that describes the kernel */
    uint64_t steps, budget; /* of all trials */
    uint64_t patience;      /* the steps that may go by with no new access reached */
    uint64_t most_threads;  /* if a larger block has been found to have spare warps */
    bool has_tried_all_shapes;
};

static inline bool smf_is_oversized(const struct smf_search *search,
                                    const struct smf_guess *guess) {
    return smf_volume(guess->shape.block) > search->most_threads;
}

void smf_search(struct smf_search *search);

/* For goals.c. */

struct smf_trial_plan smf_plan_for(const struct smf_search *search, struct smf_guess guess);
/* NULL if that guess has been tried. */
struct smf_trial *smf_try(struct smf_search *search, struct smf_trial_plan plan);
/* Tames the inputs behind an endless loop or a misfit, at most so many times. */
struct smf_trial *smf_tame(struct smf_search *search, struct smf_trial *trial, unsigned steps);

/* goals.c: bends the guesses toward the shared accesses that none has reached, and round the loops
 * that none has gone twice. */
void smf_pursue_goals(struct smf_search *search);

#endif
