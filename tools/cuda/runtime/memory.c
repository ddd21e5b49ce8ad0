/* Allocations, pools and pointers. */
#include "cuda/runtime/runtime.h"

static status allocate_nothing(void **pointer) {
    if (pointer)
        *pointer = NULL;
    return pointer ? SUCCESS : BAD_VALUE;
}

static status allocate_rows(void **pointer, size_t *pitch, size_t width, size_t height) {
    if (pitch)
        *pitch = 0;
    return width && height ? cuMemAllocPitch_v2(pointer, pitch, width, height, sizeof(int))
                           : allocate_nothing(pointer);
}

static status allocate_box(struct pitched *box, struct extent extent) {
    size_t rows = 0;
    if (!box || __builtin_mul_overflow(extent.height, extent.depth, &rows))
        return box ? NO_MEMORY : BAD_VALUE;
    *box = (struct pitched){.width = extent.width, .height = extent.height};
    return allocate_rows(&box->pointer, &box->pitch, extent.width, rows);
}

static status describe(struct pointer_facts *facts, const void *pointer) {
    static const enum pointer_attribute asked[] = {POINTER_MEMORY_TYPE, POINTER_DEVICE,
                                                   POINTER_ON_DEVICE, POINTER_ON_HOST,
                                                   POINTER_IS_MANAGED};
    if (!facts)
        return BAD_VALUE;
    int is_managed = 0;
    void *values[] = {&facts->type, &facts->device, &facts->on_device, &facts->on_host,
                      &is_managed};
    TRY(cuPointerGetAttributes(sizeof asked / sizeof *asked, asked, values, pointer));
    if (is_managed)
        facts->type = MANAGED_TYPE;
    return SUCCESS;
}

CALL(cudaMemGetInfo, (size_t *unused, size_t *total), cuMemGetInfo_v2(unused, total))
CALL(cudaMalloc, (void **pointer, size_t size),
     size ? cuMemAlloc_v2(pointer, size) : allocate_nothing(pointer))
CALL(cudaMallocManaged, (void **pointer, size_t size, unsigned flags),
     size ? cuMemAllocManaged(pointer, size, flags) : allocate_nothing(pointer))
CALL(cudaMallocPitch, (void **pointer, size_t *pitch, size_t width, size_t height),
     allocate_rows(pointer, pitch, width, height))
CALL(cudaMalloc3D, (struct pitched * box, struct extent extent), allocate_box(box, extent))
CALL(cudaMallocHost, (void **pointer, size_t size), cuMemHostAlloc(pointer, size, 0))
CALL(cudaHostAlloc, (void **pointer, size_t size, unsigned flags),
     cuMemHostAlloc(pointer, size, flags))
CALL(cudaHostRegister, (void *pointer, size_t size, unsigned flags),
     cuMemHostRegister_v2(pointer, size, flags))
CALL(cudaFree, (void *pointer), cuMemFree_v2(pointer))
CALL(cudaFreeHost, (void *pointer), cuMemFreeHost(pointer))
CALL(cudaHostUnregister, (void *pointer), cuMemHostUnregister(pointer))

CALL(cudaHostGetDevicePointer, (void **on_device, void *pointer, unsigned flags),
     cuMemHostGetDevicePointer_v2(on_device, pointer, flags))
CALL(cudaHostGetFlags, (unsigned *flags, void *pointer), cuMemHostGetFlags(flags, pointer))
CALL(cudaPointerGetAttributes, (struct pointer_facts * facts, const void *pointer),
     describe(facts, pointer))
CALL(cudaGetSymbolAddress, (void **pointer, const void *key), registry_variable(pointer, NULL, key))
CALL(cudaGetSymbolSize, (size_t *size, const void *key), registry_variable(NULL, size, key))

CALL(NEW_FORM(cudaMemAdvise, _v2),
     (const void *pointer, size_t size, int advice, struct location location),
     cuMemAdvise_v2(pointer, size, advice, location))
CALL(NEW_FORM(cudaMemPrefetchAsync, _v2),
     (const void *pointer, size_t size, struct location location, unsigned flags,
      struct stream *stream),
     cuMemPrefetchAsync_v2(pointer, size, location, flags, stream))
CALL(cudaStreamAttachMemAsync, (struct stream * stream, void *pointer, size_t size, unsigned flags),
     cuStreamAttachMemAsync(stream, pointer, size, flags))

#if RUNTIME_MAJOR == 12
CALL(cudaMemAdvise, (const void *pointer, size_t size, int advice, int device),
     cuMemAdvise(pointer, size, advice, device))
CALL(cudaMemPrefetchAsync, (const void *pointer, size_t size, int device, struct stream *stream),
     cuMemPrefetchAsync(pointer, size, device, stream))
#endif

CALL(cudaMallocAsync, (void **pointer, size_t size, struct stream *stream),
     cuMemAllocAsync(pointer, size, stream))
CALL(cudaMallocFromPoolAsync,
     (void **pointer, size_t size, struct pool *pool, struct stream *stream),
     cuMemAllocFromPoolAsync(pointer, size, pool, stream))
CALL(cudaFreeAsync, (void *pointer, struct stream *stream), cuMemFreeAsync(pointer, stream))
CALL(cudaDeviceGetDefaultMemPool, (struct pool * *pool, int device),
     cuDeviceGetDefaultMemPool(pool, device))
CALL(cudaDeviceGetMemPool, (struct pool * *pool, int device), cuDeviceGetMemPool(pool, device))
CALL(cudaDeviceSetMemPool, (int device, struct pool *pool), cuDeviceSetMemPool(device, pool))
CALL(cudaMemPoolCreate, (struct pool * *pool, const struct pool_properties *properties),
     cuMemPoolCreate(pool, properties))
CALL(cudaMemPoolDestroy, (struct pool * pool), cuMemPoolDestroy(pool))
CALL(cudaMemPoolTrimTo, (struct pool * pool, size_t kept), cuMemPoolTrimTo(pool, kept))
CALL(cudaMemPoolSetAccess, (struct pool * pool, const void *grants, size_t count),
     cuMemPoolSetAccess(pool, grants, count))
CALL(cudaMemPoolGetAttribute, (struct pool * pool, enum pool_attribute attribute, void *value),
     cuMemPoolGetAttribute(pool, attribute, value))
CALL(cudaMemPoolSetAttribute,
     (struct pool * pool, enum pool_attribute attribute, const void *value),
     cuMemPoolSetAttribute(pool, attribute, value))
