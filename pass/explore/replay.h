/* Tries cures on a real launch, once it is over. Each run gets a private copy of the memory that it
 * touches. That memory is as the launch left it, so the fault must first show again without a cure.
 */
#ifndef SMF_REPLAY_H
#define SMF_REPLAY_H

#include "rules/claims.h"

/* A kernel of a device. */
struct smf_replay_source {
    struct smf_arena *arena; /* lasts as long as the kernel */
    struct smf_unit *const *units;
    size_t unit_count;
    const struct smf_window *window;
    const smemfix_options *options;
    /* Start with zeros: the advice for each fault, so that its cure is looked for only once. */
    struct smf_names cures;
    unsigned searches;
};

/* Gives the settled claims that have a cure its advice. */
void smf_advise_cures(struct smf_replay_source *source, struct smf_claims *claims);

#endif
