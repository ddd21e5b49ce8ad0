/* What an atomic operation or a bulk reduction leaves in memory. */
#ifndef SMF_REDUCTIONS_H
#define SMF_REDUCTIONS_H

#include "program/binder.h"

/* `operation` is any that takes one value, so not SMF_INT_CAS; for a floating-point type it is ADD,
 * MIN or MAX. The type may be a pair. The bits above its width are ignored, and mean nothing in the
 * result. `is_global` is for the memory: a sum of floats is flushed there, and not in shared. */
uint64_t smf_reduce(enum smf_operation operation, enum smf_scalar type, uint64_t old,
                    uint64_t value, bool is_global);

#endif
