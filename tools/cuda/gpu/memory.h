/* Reads the GPU's memory for a sample. Nothing here writes to it. */
#ifndef SMF_GPU_MEMORY_H
#define SMF_GPU_MEMORY_H

#include "cuda/gpu/real.h"

/* Start with the first two set. */
struct gpu_memory {
    struct context *context;
    void *module; /* the driver's, which has the kernel's variables */
    struct stream *stream;
    bool reaches_host; /* kernels may use any memory of the process */
};

/* These are called during a visit to the context. */

/* Waits for all that a launch on this stream would wait for. Gives NOT_READY if that takes too
 * long. */
status await_stream(struct stream *stream);

struct smf_memory_source gpu_memory_open(struct gpu_memory *memory);
void gpu_memory_close(struct gpu_memory *memory);

#endif
