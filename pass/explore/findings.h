/* Turns a kernel's verdict into findings and coverage. */
#ifndef SMF_EXPLORE_FINDINGS_H
#define SMF_EXPLORE_FINDINGS_H

#include "explore/verdict.h"
#include "model/coverage.h"

typedef SMF_VECTOR(size_t) smf_finding_indices;

/* findings.c. `earlier` are the kernel's findings from before it ran. One that a run has settled,
 * or shown better, loses its rule. `is_whole_story` if a given launch ran in full with no guess. */
void smf_report_verdict(const struct smf_search *search, const struct smf_verdict *verdict,
                        const smf_finding_indices *earlier, bool is_whole_story);

/* The two steps of that. `op` is the finding's instruction, or NULL. */
void smf_drop_suspicions(struct smf_unit *unit, const smf_finding_indices *earlier);
void smf_merge_finding(struct smf_unit *unit, smemfix_finding finding, const struct smf_op *op,
                       const smf_finding_indices *earlier);

/* As options would give the trial's shapes, and whatever else was given. */
const char *smf_say_launch(const struct smf_subject *subject, const struct smf_trial *trial);

/* coverage.c */
struct smf_shortfall smf_measure_coverage(const struct smf_search *search,
                                          const struct smf_verdict *verdict,
                                          smemfix_coverage *coverage);

#endif
