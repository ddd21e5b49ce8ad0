/* Modules, libraries and their kernels. A library is a module that belongs to no context. */
#ifndef SMF_CUDA_MODULES_H
#define SMF_CUDA_MODULES_H

#include "cuda/checker/kernels.h"
#include "cuda/driver/state.h"

/* Checks the program's handle, and loads the kernel again after a reset. */
status function_resolve(struct function *function);

/* With the primary context go the variables of all libraries. */
void modules_end_with(const struct context *context, bool is_primary);

/* functions.c. */
void function_reset_attributes(struct function *function);

/* The launch's own, or else the function's; zeros for none. */
struct dimensions function_cluster(const struct function *function,
                                   const struct launch_config *config);
unsigned function_largest_cluster(const struct function *function);

#endif
