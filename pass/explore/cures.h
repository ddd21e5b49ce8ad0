/* Finds a barrier, wait or fence that removes a race, by running the launch again on a program that
 * has it. The input is never changed. */
#ifndef SMF_CURES_H
#define SMF_CURES_H

#include "rules/claims.h"

/* Runs the launch once more, from the same memory, with these rewrites. Gives its settled claims,
 * which must last until the next call; or NULL if no more runs can be afforded. */
struct smf_rerun {
    const struct smf_claims *(*run)(void *context, const struct smf_rewrite *rewrites,
                                    size_t count);
    void *context;
};

bool smf_may_have_cure(const struct smf_claim *claim);

/* Advice that names a cure of one of the claims, or NULL if none of those that were tried is one.
 */
const char *smf_find_cure(struct smf_arena *arena, const struct smf_claims *claims,
                          const struct smf_claim *claim, struct smf_rerun rerun);

#endif
