/* Checks a kernel with its recorded launches, in place of a search. */
#ifndef SMF_RECORDED_H
#define SMF_RECORDED_H

#include "explore/findings.h"

/* None if a launch of the kernel is given by hand. */
smf_recordings smf_recordings_for(const struct smf_subject *subject);

/* Once the subject is loaded. */
struct smf_shortfall smf_replay_recordings(struct smf_subject *subject, smf_recordings recordings,
                                           const smf_finding_indices *earlier,
                                           smemfix_coverage *coverage);

#endif
