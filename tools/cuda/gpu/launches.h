/* Checks a sample of a launch just before the GPU gets it. */
#ifndef SMF_GPU_LAUNCHES_H
#define SMF_GPU_LAUNCHES_H

#include "cuda/gpu/registry.h"

struct gpu_launch {
    void *handle;
    struct launch_shape shape;
    struct stream *stream;
    bool is_cooperative;
    void **arguments, **extra;
    /* Set by launch_before if a GPU should refuse the launch. */
    struct launched refused;
};

/* Around the driver's own call. */
void launch_before(struct gpu_launch *launch);
void launch_after(struct gpu_launch *launch, status outcome);

/* Names the launches of a graph that were not checked outside it. What their memory holds is known
 * only while the graph runs. */
void graph_note_kernels(struct graph *graph);
void graph_note_kernel(struct kernel_node given);

/* Names a way of launching that the hook does not look into. */
void launch_note_unseen(const char *way);

#endif
