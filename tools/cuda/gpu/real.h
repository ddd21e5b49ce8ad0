/* The functions of NVIDIA's driver that the hook calls for itself. */
#ifndef SMF_GPU_REAL_H
#define SMF_GPU_REAL_H

#include "cuda/checker/state.h"

/* One that this driver lacks gives NOT_SUPPORTED. */
extern struct real_driver {
    status (*cuCtxGetDevice)(int *device);
    status (*cuCtxPushCurrent_v2)(struct context *context);
    status (*cuCtxPopCurrent_v2)(struct context **context);
    status (*cuDeviceGetAttribute)(int *value, enum device_attribute attribute, int device);
    status (*cuThreadExchangeStreamCaptureMode)(enum capture_mode *mode);

    status (*cuStreamGetCtx)(struct stream *stream, struct context **context);
    status (*cuStreamIsCapturing)(struct stream *stream, enum capture_state *state);
    status (*cuStreamCreate)(struct stream **stream, unsigned flags);
    status (*cuStreamSynchronize)(struct stream *stream);
    status (*cuStreamDestroy_v2)(struct stream *stream);
    status (*cuEventCreate)(struct event **event, unsigned flags);
    status (*cuEventRecord)(struct event *event, struct stream *stream);
    status (*cuEventQuery)(struct event *event);
    status (*cuEventDestroy_v2)(struct event *event);

    status (*cuPointerGetAttributes)(unsigned count, const enum pointer_attribute *attributes,
                                     void **values, uint64_t address);
    status (*cuMemGetAddressRange_v2)(uint64_t *start, size_t *size, uint64_t address);
    status (*cuMemcpyAsync)(uint64_t to, uint64_t from, size_t size, struct stream *stream);

    status (*cuFuncGetAttribute)(int *value, enum function_attribute attribute, void *function);
    status (*cuFuncGetModule)(void **module, void *function);
    status (*cuFuncGetName)(const char **name, void *function);
    status (*cuKernelGetFunction)(void **function, void *kernel);
    status (*cuKernelGetLibrary)(void **library, void *kernel);
    status (*cuKernelGetName)(const char **name, void *kernel);
    status (*cuModuleGetGlobal_v2)(uint64_t *address, size_t *size, void *module, const char *name);

    status (*cuGraphGetNodes)(struct graph *graph, struct node **nodes, size_t *count);
    status (*cuGraphNodeGetType)(struct node *node, enum node_type *type);
    status (*cuGraphKernelNodeGetParams_v2)(struct node *node, struct kernel_node *parameters);
    status (*cuGraphChildGraphNodeGetGraph)(struct node *node, struct graph **graph);
} real;

/* The driver's own function of this name, or NULL. */
void *real_find(const char *name);

/* Fills in `real`, and reads the settings. Returns false outside `smemfix run`. It takes the lock.
 */
bool hook_start(void);

/* The machine, made like the program's GPU at the first call. */
struct smf_device *hook_device(void);

/* Of the current context's GPU, or else of the first; 0 if it is not known. */
int real_attribute(enum device_attribute attribute);
unsigned real_capability(void);

/* Between these two, this thread has the context, and its calls leave any capture of a stream
 * alone. */
struct visit {
    enum capture_mode mode;
    bool has_pushed;
};

struct visit visit_begin(struct context *context);
void visit_end(struct visit *visit);

#endif
