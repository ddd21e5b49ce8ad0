/* --write-launches with no GPU: before a launch runs, a sample of it runs on a copy of its memory.
 */
#ifndef SMF_CUDA_RECORDING_H
#define SMF_CUDA_RECORDING_H

#include "cuda/driver/modules.h"

/* Whether this launch is to be recorded. It is taken that it will be. */
bool recording_is_due(struct function *function, const struct smf_launch_request *request);

/* Called without the lock, while the device is busy. */
void recording_make(struct function *function, const struct smf_launch_request *request);

#endif
