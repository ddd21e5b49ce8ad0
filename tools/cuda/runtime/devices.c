/* The device, its primary context, and each thread's last error. */
#include "cuda/errors.h"
#include "cuda/runtime/runtime.h"

enum { RUNTIME_VERSION = RUNTIME_MAJOR == 12 ? 12090 : STAND_IN_VERSION };

static _Thread_local status last_error;

static status use_primary(void) {
    struct context *context = NULL;
    TRY(cuDevicePrimaryCtxRetain(&context, 0));
    return cuCtxSetCurrent(context);
}

status runtime_start(void) {
    struct context *context = NULL;
    if (cuCtxGetCurrent(&context))
        TRY(cuInit(0));
    return context ? SUCCESS : use_primary();
}

status runtime_note(status outcome) {
    if (outcome && outcome != NOT_READY)
        last_error = outcome;
    return outcome;
}

status runtime_refuse(const char *name) {
    return runtime_note(smemfix_refuse(name));
}

status cudaPeekAtLastError(void) {
    return last_error;
}

status cudaGetLastError(void) {
    status error = last_error;
    last_error = SUCCESS;
    return error;
}

const char *cudaGetErrorName(int code) {
    const char *name = error_names(code).in_runtime;
    return name ? name : "unrecognized error code";
}

const char *cudaGetErrorString(int code) {
    const char *description = error_names(code).description;
    return description ? description : cudaGetErrorName(code);
}

static status answer(int *place, int value) {
    if (place)
        *place = value;
    return place ? SUCCESS : BAD_VALUE;
}

status cudaRuntimeGetVersion(int *version) {
    return runtime_note(answer(version, RUNTIME_VERSION));
}

status cudaDriverGetVersion(int *version) {
    return runtime_note(cuDriverGetVersion(version));
}

static status get_flags(unsigned *flags) {
    int is_active = 0;
    TRY(cuDevicePrimaryCtxGetState(0, flags, &is_active));
    *flags |= CONTEXT_MAPS_HOST;
    return SUCCESS;
}

static status reset(void) {
    TRY(cuDevicePrimaryCtxReset_v2(0));
    registry_after_reset();
    return SUCCESS;
}

static status check_devices(const int *devices, int count) {
    for (int i = 0; i < count; i++)
        TRY(devices ? cuDeviceGet(&(int){0}, devices[i]) : BAD_VALUE);
    return SUCCESS;
}

CALL(cudaGetDeviceCount, (int *count), cuDeviceGetCount(count))
CALL(cudaGetDevice, (int *device), answer(device, 0))
CALL(cudaSetDevice, (int device), device ? BAD_DEVICE : use_primary())
CALL(cudaInitDevice, (int device, unsigned device_flags, unsigned are_flags_valid),
     are_flags_valid ? cuDevicePrimaryCtxSetFlags_v2(device, device_flags)
                     : check_devices(&device, 1))
CALL(cudaChooseDevice, (int *device, const void *wishes), wishes ? answer(device, 0) : BAD_VALUE)
CALL(cudaSetValidDevices, (const int *devices, int count), check_devices(devices, count))
CALL(cudaSetDeviceFlags, (unsigned flags), cuDevicePrimaryCtxSetFlags_v2(0, flags))
CALL(cudaGetDeviceFlags, (unsigned *flags), get_flags(flags))
CALL(cudaDeviceGetAttribute, (int *value, enum device_attribute attribute, int device),
     cuDeviceGetAttribute(value, attribute, device))
CALL(cudaDeviceGetPCIBusId, (char *text, int room, int device),
     cuDeviceGetPCIBusId(text, room, device))
CALL(cudaDeviceGetByPCIBusId, (int *device, const char *text), cuDeviceGetByPCIBusId(device, text))
CALL(cudaDeviceCanAccessPeer, (int *can, int device, int peer),
     cuDeviceCanAccessPeer(can, device, peer))
CALL(cudaDeviceEnablePeerAccess, (int peer, unsigned flags),
     peer    ? BAD_DEVICE
     : flags ? BAD_VALUE
             : NO_PEER_ACCESS)
CALL(cudaDeviceReset, (void), reset())
CALL(cudaDeviceSynchronize, (void), cuCtxSynchronize())
CALL(cudaDeviceGetLimit, (size_t *value, enum limit limit), cuCtxGetLimit(value, limit))
CALL(cudaDeviceSetLimit, (enum limit limit, size_t value), cuCtxSetLimit(limit, value))
CALL(cudaDeviceGetCacheConfig, (unsigned *config), cuCtxGetCacheConfig(config))
CALL(cudaDeviceSetCacheConfig, (unsigned config), cuCtxSetCacheConfig(config))
CALL(cudaDeviceGetSharedMemConfig, (unsigned *config), cuCtxGetSharedMemConfig(config))
CALL(cudaDeviceSetSharedMemConfig, (unsigned config), cuCtxSetSharedMemConfig(config))
CALL(cudaDeviceGetStreamPriorityRange, (int *least, int *greatest),
     cuCtxGetStreamPriorityRange(least, greatest))
CALL(cudaCtxResetPersistingL2Cache, (void), cuCtxResetPersistingL2Cache())
CALL(cudaProfilerStart, (void), cuProfilerStart())
CALL(cudaProfilerStop, (void), cuProfilerStop())

#if RUNTIME_MAJOR == 12
CALL(cudaThreadSynchronize, (void), cuCtxSynchronize())
CALL(cudaThreadExit, (void), reset())
#endif

/* With no flag, the form of the caller's own default stream is wanted. */
#define ENTRY_POINTS(suffix, usual)                                                                \
    CALL(cudaGetDriverEntryPointByVersion##suffix,                                                 \
         (const char *name, void **address, unsigned version, uint64_t flags, int *outcome),       \
         cuGetProcAddress_v2(name, address, (int)version, flags ? flags : (usual), outcome))       \
    CALL(cudaGetDriverEntryPoint##suffix,                                                          \
         (const char *name, void **address, uint64_t flags, int *outcome),                         \
         cuGetProcAddress_v2(name, address, RUNTIME_VERSION, flags ? flags : (usual), outcome))

ENTRY_POINTS(, 0)
ENTRY_POINTS(_ptsz, LOOKUP_PER_THREAD)
