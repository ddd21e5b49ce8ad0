/* Decides how far a simulation has checked a kernel, and keeps the gaps for rules/not_checked.c. */
#ifndef SMF_COVERAGE_H
#define SMF_COVERAGE_H

#include "model/unit.h"

/* What the runs of one kernel have left open. Each is a clause, or NULL. */
struct smf_shortfall {
    const char *stop;  /* why it did not run to its end: a budget, or what is not modelled */
    const char *cap;   /* which faults were found and not reported, since there were too many */
    const char *guess; /* what was put down to a guess, or cut short because it was one */
};

/* The parts of the launch that are missing, as a set of smemfix_guess. A run adds what it makes up.
 */
unsigned smf_launch_guesses(const struct smf_launch *launch, bool has_parameters);

/* Adds the kernel's coverage to the report. This fills in `name`, `arch`, `accesses`, `simulated`
 * and `reason`; a kernel that did not run has no `launches`. Its gaps are reported at `site`. */
void smf_cover_kernel(struct smf_unit *unit, const struct smf_function *kernel,
                      smemfix_coverage coverage, struct smf_shortfall shortfall,
                      struct smf_site site);

/* For a kernel that no simulation was asked of. */
void smf_list_kernel(struct smf_unit *unit, const struct smf_function *kernel);

#endif
