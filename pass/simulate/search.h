/* Runs a kernel as often as its guesses call for, and keeps the claims that do not hang on them. */
#ifndef SMF_SEARCH_H
#define SMF_SEARCH_H

#include "simulate/claims.h"

/* Has the claims to report, and otherwise describes the run that fitted the kernel best. */
struct smf_outcome smf_search(struct smf_kernel *kernel);

#endif
