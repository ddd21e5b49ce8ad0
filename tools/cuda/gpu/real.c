#include "cuda/gpu/real.h"

#include <dlfcn.h>
#include <pthread.h>
#include <string.h>

struct real_driver real;

/* The preloaded dlsym knows this library, and gives it the driver's own. */
void *real_find(const char *name) {
    static void *_Atomic library;
    if (!library)
        library = dlopen("libcuda.so.1", RTLD_LAZY | RTLD_LOCAL);
    void *found = library ? dlsym(library, name) : NULL;
    if (!found)
        dlerror();
    return found;
}

static status lack(void) {
    return NOT_SUPPORTED;
}

#define FIND(name) *(void **)&real.name = real_find(#name) ? real_find(#name) : (void *)lack

static void start(void) {
    FIND(cuCtxGetDevice);
    FIND(cuCtxPushCurrent_v2);
    FIND(cuCtxPopCurrent_v2);
    FIND(cuDeviceGetAttribute);
    FIND(cuThreadExchangeStreamCaptureMode);
    FIND(cuStreamGetCtx);
    FIND(cuStreamIsCapturing);
    FIND(cuStreamCreate);
    FIND(cuStreamSynchronize);
    FIND(cuStreamDestroy_v2);
    FIND(cuEventCreate);
    FIND(cuEventRecord);
    FIND(cuEventQuery);
    FIND(cuEventDestroy_v2);
    FIND(cuPointerGetAttributes);
    FIND(cuMemGetAddressRange_v2);
    FIND(cuMemcpyAsync);
    FIND(cuFuncGetAttribute);
    FIND(cuFuncGetModule);
    FIND(cuFuncGetName);
    FIND(cuKernelGetFunction);
    FIND(cuKernelGetLibrary);
    FIND(cuKernelGetName);
    FIND(cuModuleGetGlobal_v2);
    FIND(cuGraphGetNodes);
    FIND(cuGraphNodeGetType);
    FIND(cuGraphKernelNodeGetParams_v2);
    FIND(cuGraphChildGraphNodeGetGraph);
    lock();
    if (checker_start())
        checker.sm = real_capability();
    unlock();
}

/* It is first called once the program has a handle from the driver, so that is ready. */
bool hook_start(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, start);
    return checker.session;
}

struct smf_device *hook_device(void) {
    static struct smf_device *device;
    if (!device)
        device = checker_new_device(
            (struct smf_device_settings){.multiprocessors = (unsigned)real_attribute(DEVICE_SMS)});
    return device;
}

int real_attribute(enum device_attribute attribute) {
    int device = 0, value = 0;
    if (real.cuCtxGetDevice(&device))
        device = 0;
    return real.cuDeviceGetAttribute(&value, attribute, device) ? 0 : value;
}

unsigned real_capability(void) {
    return (unsigned)((10 * real_attribute(DEVICE_MAJOR)) + real_attribute(DEVICE_MINOR));
}

struct visit visit_begin(struct context *context) {
    struct visit visit = {.mode = CAPTURE_RELAXED};
    real.cuThreadExchangeStreamCaptureMode(&visit.mode);
    visit.has_pushed = !real.cuCtxPushCurrent_v2(context);
    return visit;
}

void visit_end(struct visit *visit) {
    struct context *context = NULL;
    if (visit->has_pushed)
        real.cuCtxPopCurrent_v2(&context);
    real.cuThreadExchangeStreamCaptureMode(&visit->mode);
}
