/* The calls of the stand-in driver that the stand-in runtime makes. */
#ifndef SMF_CUDA_CALLS_H
#define SMF_CUDA_CALLS_H

#include "cuda/abi.h"

#include <stdbool.h>

/* Returns a status that is an error. */
#define TRY(...)                                                                                   \
    do {                                                                                           \
        const status tried = (__VA_ARGS__);                                                        \
        if (tried)                                                                                 \
            return tried;                                                                          \
    } while (0)

/* Ours alone. The first two tell `smemfix run` what could not be carried out, which makes its
 * status 2. The last is calloc, but ends the process rather than return NULL. */
status smemfix_refuse(const char *feature);
status smemfix_lacks_symbol(struct module *module, const char *name);
void *smemfix_allocate(size_t count, size_t size);

status cuInit(unsigned flags);
status cuDriverGetVersion(int *version);
status cuGetProcAddress_v2(const char *name, void **address, int version, uint64_t flags,
                           int *outcome);

status cuDeviceGet(int *device, int ordinal);
status cuDeviceGetCount(int *count);
status cuDeviceGetName(char *name, int room, int device);
status cuDeviceGetUuid_v2(char uuid[16], int device);
status cuDeviceTotalMem_v2(size_t *bytes, int device);
status cuDeviceGetAttribute(int *value, enum device_attribute attribute, int device);
status cuDeviceGetPCIBusId(char *text, int room, int device);
status cuDeviceGetByPCIBusId(int *device, const char *text);
status cuDeviceCanAccessPeer(int *can, int device, int peer);

status cuDevicePrimaryCtxRetain(struct context **context, int device);
status cuDevicePrimaryCtxReset_v2(int device);
status cuDevicePrimaryCtxSetFlags_v2(int device, unsigned flags);
status cuDevicePrimaryCtxGetState(int device, unsigned *flags, int *is_active);
status cuCtxGetCurrent(struct context **context);
status cuCtxSetCurrent(struct context *context);
status cuCtxSynchronize(void);
status cuCtxGetLimit(size_t *value, enum limit limit);
status cuCtxSetLimit(enum limit limit, size_t value);
status cuCtxGetCacheConfig(unsigned *config);
status cuCtxSetCacheConfig(unsigned config);
status cuCtxGetSharedMemConfig(unsigned *config);
status cuCtxSetSharedMemConfig(unsigned config);
status cuCtxGetStreamPriorityRange(int *least, int *greatest);
status cuCtxResetPersistingL2Cache(void);
status cuProfilerStart(void);
status cuProfilerStop(void);

status cuMemGetInfo_v2(size_t *unused, size_t *total);
status cuMemAlloc_v2(void **pointer, size_t size);
status cuMemAllocPitch_v2(void **pointer, size_t *pitch, size_t width, size_t height,
                          unsigned element_size);
status cuMemAllocManaged(void **pointer, size_t size, unsigned flags);
status cuMemHostAlloc(void **pointer, size_t size, unsigned flags);
status cuMemHostRegister_v2(void *pointer, size_t size, unsigned flags);
status cuMemFree_v2(void *pointer);
status cuMemFreeHost(void *pointer);
status cuMemHostUnregister(void *pointer);
status cuMemHostGetDevicePointer_v2(void **on_device, void *pointer, unsigned flags);
status cuMemHostGetFlags(unsigned *flags, void *pointer);
status cuPointerGetAttributes(unsigned count, const enum pointer_attribute *attributes,
                              void **values, const void *pointer);
status cuMemAdvise(const void *pointer, size_t size, int advice, int device);
status cuMemAdvise_v2(const void *pointer, size_t size, int advice, struct location location);
status cuMemPrefetchAsync(const void *pointer, size_t size, int device, struct stream *stream);
status cuMemPrefetchAsync_v2(const void *pointer, size_t size, struct location location,
                             unsigned flags, struct stream *stream);
status cuStreamAttachMemAsync(struct stream *stream, void *pointer, size_t size, unsigned flags);

status cuMemAllocAsync(void **pointer, size_t size, struct stream *stream);
status cuMemAllocFromPoolAsync(void **pointer, size_t size, struct pool *pool,
                               struct stream *stream);
status cuMemFreeAsync(void *pointer, struct stream *stream);
status cuDeviceGetDefaultMemPool(struct pool **pool, int device);
status cuDeviceGetMemPool(struct pool **pool, int device);
status cuDeviceSetMemPool(int device, struct pool *pool);
status cuMemPoolCreate(struct pool **pool, const struct pool_properties *properties);
status cuMemPoolDestroy(struct pool *pool);
status cuMemPoolSetAccess(struct pool *pool, const void *grants, size_t count);
status cuMemPoolTrimTo(struct pool *pool, size_t kept);
status cuMemPoolGetAttribute(struct pool *pool, enum pool_attribute attribute, void *value);
status cuMemPoolSetAttribute(struct pool *pool, enum pool_attribute attribute, const void *value);

status cuMemcpy3D_v2(const struct copy_3d *copy);
status cuMemcpy3DAsync_v2(const struct copy_3d *copy, struct stream *stream);
status cuMemsetD2D8_v2(uint64_t address, size_t pitch, unsigned char value, size_t width,
                       size_t height);
status cuMemsetD2D8Async(uint64_t address, size_t pitch, unsigned char value, size_t width,
                         size_t height, struct stream *stream);

status cuLibraryLoadData(struct module **module, const void *code, const enum jit_option *options,
                         void **values, unsigned count, const int *library_options,
                         void **library_values, unsigned library_count);
status cuLibraryLoadFromFile(struct module **module, const char *path,
                             const enum jit_option *options, void **values, unsigned count,
                             const int *library_options, void **library_values,
                             unsigned library_count);
status cuLibraryUnload(struct module *module);
status cuLibraryGetKernel(struct function **function, struct module *module, const char *name);
status cuLibraryGetGlobal(void **pointer, size_t *size, struct module *module, const char *name);
status cuLibraryGetManaged(void **pointer, size_t *size, struct module *module, const char *name);
status cuLibraryGetKernelCount(unsigned *count, struct module *module);
status cuLibraryEnumerateKernels(struct function **functions, unsigned room, struct module *module);

status cuFuncGetName(const char **name, struct function *function);
status cuFuncGetParamInfo(struct function *function, size_t index, size_t *offset, size_t *size);
status cuFuncGetAttribute(int *value, enum function_attribute attribute, struct function *function);
status cuFuncSetAttribute(struct function *function, enum function_attribute attribute, int value);
status cuFuncSetCacheConfig(struct function *function, unsigned config);
status cuFuncSetSharedMemConfig(struct function *function, unsigned config);
status cuOccupancyMaxActiveBlocksPerMultiprocessor(int *blocks, struct function *function,
                                                   int threads, size_t dynamic_bytes);
status cuOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(int *blocks, struct function *function,
                                                            int threads, size_t dynamic_bytes,
                                                            unsigned flags);
status cuOccupancyAvailableDynamicSMemPerBlock(size_t *bytes, struct function *function, int blocks,
                                               int threads);
status cuOccupancyMaxActiveClusters(int *clusters, struct function *function,
                                    const struct launch_config *config);
status cuOccupancyMaxPotentialClusterSize(int *size, struct function *function,
                                          const struct launch_config *config);
status cuLaunchKernelEx(const struct launch_config *config, struct function *function,
                        void **arguments, void **extra);

status cuStreamCreateWithPriority(struct stream **stream, unsigned flags, int priority);
status cuStreamDestroy_v2(struct stream *stream);
status cuStreamGetFlags(struct stream *stream, unsigned *flags);
status cuStreamGetPriority(struct stream *stream, int *priority);
status cuStreamGetId(struct stream *stream, uint64_t *id);
status cuStreamGetDevice(struct stream *stream, int *device);
status cuStreamGetAttribute(struct stream *stream, enum launch_attribute_id id,
                            union launch_value *value);
status cuStreamSetAttribute(struct stream *stream, enum launch_attribute_id id,
                            const union launch_value *value);
status cuStreamQuery(struct stream *stream);
status cuStreamSynchronize(struct stream *stream);
status cuStreamAddCallback(struct stream *stream, stream_callback *call, void *data,
                           unsigned flags);
status cuLaunchHostFunc(struct stream *stream, void (*call)(void *data), void *data);

status cuEventCreate(struct event **event, unsigned flags);
status cuEventDestroy_v2(struct event *event);
status cuEventRecordWithFlags(struct event *event, struct stream *stream, unsigned flags);
status cuEventQuery(struct event *event);
status cuEventSynchronize(struct event *event);
status cuEventElapsedTime_v2(float *milliseconds, struct event *start, struct event *end);
status cuStreamWaitEvent(struct stream *stream, struct event *event, unsigned flags);

status cuStreamBeginCapture_v2(struct stream *stream, enum capture_mode mode);
status cuStreamEndCapture(struct stream *stream, struct graph **graph);
status cuStreamGetCaptureInfo_v3(struct stream *stream, enum capture_state *state, uint64_t *id,
                                 struct graph **graph, struct node *const **last,
                                 const void **edges, size_t *last_count);
status cuThreadExchangeStreamCaptureMode(enum capture_mode *mode);

status cuGraphCreate(struct graph **graph, unsigned flags);
status cuGraphDestroy(struct graph *graph);
status cuGraphClone(struct graph **clone, struct graph *graph);
status cuGraphNodeFindInClone(struct node **found, struct node *node, struct graph *clone);
status cuGraphGetNodes(struct graph *graph, struct node **nodes, size_t *count);
status cuGraphGetRootNodes(struct graph *graph, struct node **nodes, size_t *count);
status cuGraphGetEdges_v2(struct graph *graph, struct node **from, struct node **to, void *data,
                          size_t *count);
status cuGraphAddDependencies_v2(struct graph *graph, struct node *const *from,
                                 struct node *const *to, const void *data, size_t count);
status cuGraphNodeGetType(struct node *node, enum node_type *type);
status cuGraphAddKernelNode_v2(struct node **node, struct graph *graph, struct node *const *after,
                               size_t count, const struct kernel_node *kernel);
status cuGraphAddMemcpyNode(struct node **node, struct graph *graph, struct node *const *after,
                            size_t count, const struct copy_3d *copy, struct context *context);
status cuGraphAddMemsetNode(struct node **node, struct graph *graph, struct node *const *after,
                            size_t count, const struct fill *fill, struct context *context);
status cuGraphAddHostNode(struct node **node, struct graph *graph, struct node *const *after,
                          size_t count, const struct host_node *host);
status cuGraphAddEmptyNode(struct node **node, struct graph *graph, struct node *const *after,
                           size_t count);
status cuGraphKernelNodeSetParams_v2(struct node *node, const struct kernel_node *kernel);
status cuGraphInstantiateWithFlags(struct graph **executable, struct graph *graph, uint64_t flags);
status cuGraphInstantiateWithParams(struct graph **executable, struct graph *graph,
                                    struct instantiation *how);
status cuGraphExecDestroy(struct graph *executable);
status cuGraphExecKernelNodeSetParams_v2(struct graph *executable, struct node *node,
                                         const struct kernel_node *kernel);
status cuGraphExecUpdate_v2(struct graph *executable, struct graph *graph,
                            struct update_result *result);
status cuGraphUpload(struct graph *executable, struct stream *stream);
status cuGraphLaunch(struct graph *executable, struct stream *stream);

#endif
