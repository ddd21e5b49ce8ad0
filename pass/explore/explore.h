/* Checks a unit's kernels by running them, with the launches that are given or with guessed ones.
 */
#ifndef SMF_EXPLORE_H
#define SMF_EXPLORE_H

#include "model/unit.h"

/* The report's findings from `first_finding` on are what the static rules say of this unit. */
void smf_explore(struct smf_unit *unit, size_t first_finding);

#endif
