/* Weighs the claims of all of a kernel's trials: which are findings, and how certain. */
#ifndef SMF_VERDICT_H
#define SMF_VERDICT_H

#include "explore/search.h"

struct smf_accepted {
    const struct smf_trial *trial;
    struct smf_claim *claim;
    smemfix_severity severity;
    bool is_certain; /* it hangs on no guess */
};

struct smf_verdict {
    SMF_VECTOR(struct smf_accepted) accepted;
    /* The trials that keep the kernel's contract, as far as anything shows. */
    SMF_VECTOR(const struct smf_trial *) plausible;
    const char *excuse; /* what was put down to a guess, and not cleared by another; or NULL */
};

struct smf_verdict smf_weigh(const struct smf_search *search);

/* Whether the trial's block and cluster are the given ones. */
bool smf_has_given_shape(const struct smf_subject *subject, const struct smf_trial *trial);

#endif
