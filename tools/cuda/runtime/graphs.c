/* Graphs and their capture, whose handles are the driver's. */
#include "cuda/runtime/runtime.h"

#include <string.h>

static status convert_kernel(struct kernel_node *converted, const struct kernel_node *kernel) {
    *converted = (struct kernel_node){0};
    if (!kernel)
        return BAD_VALUE;
    memcpy(converted, kernel, offsetof(struct kernel_node, kernel));
    return registry_function(&converted->function, kernel->function);
}

static status add_kernel(struct node **node, struct graph *graph, struct node *const *after,
                         size_t count, const struct kernel_node *kernel) {
    struct kernel_node converted;
    TRY(convert_kernel(&converted, kernel));
    return cuGraphAddKernelNode_v2(node, graph, after, count, &converted);
}

/* `executable` is NULL to change the node itself. */
static status set_kernel(struct graph *const *executable, struct node *node,
                         const struct kernel_node *kernel) {
    struct kernel_node converted;
    TRY(convert_kernel(&converted, kernel));
    return executable ? cuGraphExecKernelNodeSetParams_v2(*executable, node, &converted)
                      : cuGraphKernelNodeSetParams_v2(node, &converted);
}

static status add_copy(struct node **node, struct graph *graph, struct node *const *after,
                       size_t count, struct runtime_copy copy) {
    struct copy_3d converted;
    TRY(convert_copy(&converted, &copy));
    return cuGraphAddMemcpyNode(node, graph, after, count, &converted, NULL);
}

CALL(cudaStreamBeginCapture, (struct stream * stream, enum capture_mode mode),
     cuStreamBeginCapture_v2(stream, mode))
CALL(cudaStreamBeginCapture_ptsz, (struct stream * stream, enum capture_mode mode),
     cuStreamBeginCapture_v2(stream ? stream : PER_THREAD_STREAM, mode))
CALL(cudaStreamEndCapture, (struct stream * stream, struct graph **graph),
     cuStreamEndCapture(stream, graph))
CALL(cudaStreamIsCapturing, (struct stream * stream, enum capture_state *state),
     cuStreamGetCaptureInfo_v3(stream, state, NULL, NULL, NULL, NULL, NULL))
CALL(NEW_FORM(cudaStreamGetCaptureInfo, _v3),
     (struct stream * stream, enum capture_state *state, uint64_t *id, struct graph **graph,
      struct node *const **last, const void **edges, size_t *last_count),
     cuStreamGetCaptureInfo_v3(stream, state, id, graph, last, edges, last_count))
CALL(cudaThreadExchangeStreamCaptureMode, (enum capture_mode * mode),
     cuThreadExchangeStreamCaptureMode(mode))

CALL(cudaGraphCreate, (struct graph * *graph, unsigned flags), cuGraphCreate(graph, flags))
CALL(cudaGraphDestroy, (struct graph * graph), cuGraphDestroy(graph))
CALL(cudaGraphClone, (struct graph * *clone, struct graph *graph), cuGraphClone(clone, graph))
CALL(cudaGraphNodeFindInClone, (struct node * *found, struct node *node, struct graph *clone),
     cuGraphNodeFindInClone(found, node, clone))
CALL(cudaGraphGetNodes, (struct graph * graph, struct node **nodes, size_t *count),
     cuGraphGetNodes(graph, nodes, count))
CALL(cudaGraphGetRootNodes, (struct graph * graph, struct node **nodes, size_t *count),
     cuGraphGetRootNodes(graph, nodes, count))
CALL(NEW_FORM(cudaGraphGetEdges, _v2),
     (struct graph * graph, struct node **from, struct node **to, void *data, size_t *count),
     cuGraphGetEdges_v2(graph, from, to, data, count))
CALL(NEW_FORM(cudaGraphAddDependencies, _v2),
     (struct graph * graph, struct node *const *from, struct node *const *to, const void *data,
      size_t count),
     cuGraphAddDependencies_v2(graph, from, to, data, count))
CALL(cudaGraphNodeGetType, (struct node * node, enum node_type *type),
     cuGraphNodeGetType(node, type))

#define NEW_NODE struct node **node, struct graph *graph, struct node *const *after, size_t count

CALL(cudaGraphAddKernelNode, (NEW_NODE, const struct kernel_node *kernel),
     add_kernel(node, graph, after, count, kernel))
CALL(cudaGraphAddMemcpyNode, (NEW_NODE, const struct runtime_copy *copy),
     copy ? add_copy(node, graph, after, count, *copy) : BAD_VALUE)
CALL(cudaGraphAddMemcpyNode1D,
     (NEW_NODE, void *to, const void *from, size_t size, enum direction direction),
     add_copy(node, graph, after, count, linear_copy(to, from, size, direction)))
CALL(cudaGraphAddMemsetNode, (NEW_NODE, const struct fill *fill),
     cuGraphAddMemsetNode(node, graph, after, count, fill, NULL))
CALL(cudaGraphAddHostNode, (NEW_NODE, const struct host_node *host),
     cuGraphAddHostNode(node, graph, after, count, host))
CALL(cudaGraphAddEmptyNode, (NEW_NODE), cuGraphAddEmptyNode(node, graph, after, count))
CALL(cudaGraphKernelNodeSetParams, (struct node * node, const struct kernel_node *kernel),
     set_kernel(NULL, node, kernel))

CALL(cudaGraphInstantiate, (struct graph * *executable, struct graph *graph, uint64_t flags),
     cuGraphInstantiateWithFlags(executable, graph, flags))
CALL(cudaGraphInstantiateWithFlags,
     (struct graph * *executable, struct graph *graph, uint64_t flags),
     cuGraphInstantiateWithFlags(executable, graph, flags))
CALL(cudaGraphInstantiateWithParams,
     (struct graph * *executable, struct graph *graph, struct instantiation *how),
     cuGraphInstantiateWithParams(executable, graph, how))
CALL(cudaGraphExecDestroy, (struct graph * executable), cuGraphExecDestroy(executable))
CALL(cudaGraphExecKernelNodeSetParams,
     (struct graph * executable, struct node *node, const struct kernel_node *kernel),
     set_kernel(&executable, node, kernel))
CALL(cudaGraphExecUpdate,
     (struct graph * executable, struct graph *graph, struct update_result *result),
     cuGraphExecUpdate_v2(executable, graph, result))
CALL(cudaGraphUpload, (struct graph * executable, struct stream *stream),
     cuGraphUpload(executable, stream))
CALL(cudaGraphLaunch, (struct graph * executable, struct stream *stream),
     cuGraphLaunch(executable, stream))

#if RUNTIME_MAJOR == 12
CALL(cudaStreamGetCaptureInfo_v2,
     (struct stream * stream, enum capture_state *state, uint64_t *id, struct graph **graph,
      struct node *const **last, size_t *last_count),
     cuStreamGetCaptureInfo_v3(stream, state, id, graph, last, NULL, last_count))
CALL(cudaGraphGetEdges, (struct graph * graph, struct node **from, struct node **to, size_t *count),
     cuGraphGetEdges_v2(graph, from, to, NULL, count))
CALL(cudaGraphAddDependencies,
     (struct graph * graph, struct node *const *from, struct node *const *to, size_t count),
     cuGraphAddDependencies_v2(graph, from, to, NULL, count))
#endif
