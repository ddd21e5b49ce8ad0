/* What the rules about one lane's faulty access have in common. */
#ifndef SMF_FAULTS_H
#define SMF_FAULTS_H

#include "rules/phrases.h"

/* It lies past the end of the window, and was meant for the dynamic region. */
bool smf_overruns_dynamic_region(const struct smf_fault *fault);
/* Its offset is aligned as it needs, but its variable is not. */
bool smf_has_misaligned_variable(const struct smf_fault *fault);

bool smf_may_claim_fault(const struct smf_claimant *claimant, const struct smf_fault *fault);
struct smf_claim smf_claim_about(const struct smf_fault *fault, smemfix_severity severity,
                                 const char *advice);
/* The message is as "thread 4 writes tile[260]", and then `ending`. */
void smf_claim_fault(const struct smf_claimant *claimant, const struct smf_fault *fault,
                     smemfix_severity severity, const char *advice, const char *ending);

#endif
