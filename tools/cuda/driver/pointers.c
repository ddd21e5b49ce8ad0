/* Questions about an address, and hints about managed memory. That memory never migrates here, so a
 * hint that is valid has no more to do. */
#include "cuda/checker/reports.h"
#include "cuda/driver/memory.h"
#include "cuda/driver/streams.h"

static bool is_on_host(const struct allocation *allocation) {
    return allocation->kind == PINNED_MEMORY || allocation->kind == REGISTERED_MEMORY;
}

/* `found` is NULL for an address that is no allocation's, which gives zeros. */
static status describe(void *value, enum pointer_attribute attribute,
                       const struct allocation *found, const void *pointer) {
    enum { NO_SUCH_DEVICE = -2 };
    const struct allocation *is = found ? found : &(struct allocation){0};
    switch (attribute) {
    case POINTER_CONTEXT:
        return ANSWER((struct context **)value, is->handle.context);
    case POINTER_MEMORY_TYPE:
        return ANSWER((int *)value, !found ? 0 : is_on_host(is) ? MEMORY_HOST : MEMORY_DEVICE);
    case POINTER_ON_DEVICE:
        return ANSWER((const void **)value, found ? pointer : NULL);
    case POINTER_ON_HOST:
        return ANSWER((const void **)value, found && is->kind == DEVICE_MEMORY ? NULL : pointer);
    case POINTER_BUFFER_ID:
        return ANSWER((uint64_t *)value, is->handle.id);
    case POINTER_DEVICE:
        return ANSWER((int *)value, found ? 0 : NO_SUCH_DEVICE);
    case POINTER_START:
        return ANSWER((uint64_t *)value, is->range.address);
    case POINTER_SIZE:
        return ANSWER((size_t *)value, is->range.size);
    case POINTER_POOL:
        return ANSWER((struct pool **)value, is->pool);
    case POINTER_IS_MANAGED:
        return ANSWER((int *)value, is->kind == MANAGED_MEMORY);
    case POINTER_SYNCHRONOUS:
    case POINTER_IS_MAPPED:
        return ANSWER((int *)value, found != NULL);
    case POINTER_HAS_IPC:
    case POINTER_HAS_RDMA:
        return ANSWER((int *)value, 0);
    }
    return refuse("pointer attribute %d", attribute);
}

status cuPointerGetAttribute(void *value, enum pointer_attribute attribute, const void *pointer) {
    ENTER(NEEDS_DEVICE);
    struct allocation found;
    if (!memory_find((uintptr_t)pointer, &found) ||
        (attribute == POINTER_ON_HOST && found.kind == DEVICE_MEMORY))
        return BAD_VALUE;
    return describe(value, attribute, &found, pointer);
}

status cuPointerGetAttributes(unsigned count, const enum pointer_attribute *attributes,
                              void **values, const void *pointer) {
    ENTER(NEEDS_DEVICE);
    struct allocation found;
    bool is_found = memory_find((uintptr_t)pointer, &found);
    if (!attributes || !values)
        return BAD_VALUE;
    for (unsigned i = 0; i < count; i++)
        TRY(describe(values[i], attributes[i], is_found ? &found : NULL, pointer));
    return SUCCESS;
}

status cuMemGetAddressRange_v2(uint64_t *start, size_t *size, uint64_t address) {
    ENTER(NEEDS_CONTEXT);
    struct allocation found;
    if (!memory_find(address, &found))
        return NOT_FOUND;
    if (start)
        *start = found.range.address;
    if (size)
        *size = found.range.size;
    return SUCCESS;
}

status cuMemHostGetFlags(unsigned *flags, void *pointer) {
    ENTER(NEEDS_CONTEXT);
    struct allocation found;
    bool is_pinned = memory_find((uintptr_t)pointer, &found) && is_on_host(&found);
    return is_pinned ? ANSWER(flags, found.flags | HOST_MAPPED) : BAD_VALUE;
}

status cuMemHostGetDevicePointer_v2(void **on_device, void *pointer, unsigned flags) {
    ENTER(NEEDS_CONTEXT);
    struct allocation found;
    bool is_mapped = memory_find((uintptr_t)pointer, &found) && found.kind != DEVICE_MEMORY;
    return is_mapped && !flags ? ANSWER(on_device, pointer) : BAD_VALUE;
}

static status check_hint(const void *pointer, size_t size, int device, struct stream *stream) {
    ENTER(NEEDS_CONTEXT);
    struct allocation found;
    if (!memory_find((uintptr_t)pointer, &found) || found.kind != MANAGED_MEMORY ||
        size > found.range.address + found.range.size - (uintptr_t)pointer)
        return BAD_VALUE;
    return device > 0 ? BAD_DEVICE : stream_resolve(&stream);
}

status cuMemAdvise(const void *pointer, size_t size, int advice, int device) {
    enum { LAST_ADVICE = 6 };
    return advice < 1 || advice > LAST_ADVICE ? BAD_VALUE : check_hint(pointer, size, device, NULL);
}

status cuMemAdvise_v2(const void *pointer, size_t size, int advice, struct location location) {
    return cuMemAdvise(pointer, size, advice, location.type == ON_DEVICE ? location.id : 0);
}

status cuMemPrefetchAsync(const void *pointer, size_t size, int device, struct stream *stream) {
    return check_hint(pointer, size, device, stream);
}

status cuMemPrefetchAsync_v2(const void *pointer, size_t size, struct location location,
                             unsigned flags, struct stream *stream) {
    return flags ? BAD_VALUE
                 : check_hint(pointer, size, location.type == ON_DEVICE ? location.id : 0, stream);
}

status cuStreamAttachMemAsync(struct stream *stream, void *pointer, size_t size, unsigned flags) {
    return flags ? check_hint(pointer, size, 0, stream) : BAD_VALUE;
}
