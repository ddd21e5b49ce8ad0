/* Which launches of a kernel get a sample run, and the recording of it. */
#ifndef SMF_CUDA_SAMPLES_H
#define SMF_CUDA_SAMPLES_H

#include "cuda/checker/kernels.h"

enum { MOST_SHAPES = 64 };

struct launch_shape {
    struct dimensions grid, block;
    unsigned dynamic_bytes;
    struct dimensions cluster; /* zeros unless the launch itself gives one */
};

struct sampled_shape {
    struct launch_shape shape;
    uint64_t scalars; /* a hash of the parameters, for a caller that tells those apart */
    bool has_findings;
};

/* Returns NULL if the kernel has MOST_SHAPES already. */
struct sampled_shape *shapes_add(struct function *function, struct launch_shape shape);

/* Runs the sample, and records it if that was asked for. It needs no lock, but the device to
 * itself. The report is NULL when out of memory. */
enum smf_launch_status sample_launch(struct smf_device *device,
                                     const struct smf_launch_request *request,
                                     struct smf_memory_source source, smemfix_report **report);

#endif
