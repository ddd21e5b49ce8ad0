#include "cuda/driver/memory.h"

#include "cuda/driver/streams.h"

#include <search.h>

enum { PITCH_ALIGN = 512, ATTACH_GLOBAL = 1, ATTACH_HOST = 2, ALL_HOST_FLAGS = 15 };

static struct {
    void *tree;
    uint64_t device_bytes;
    size_t shared_with_host;
} memory;

/* Ranges that overlap are equal. */
static int compare_ranges(const void *a, const void *b) {
    const struct range *first = &((const struct allocation *)a)->range;
    const struct range *second = &((const struct allocation *)b)->range;
    if (first->address < second->address)
        return second->address - first->address < first->size ? 0 : -1;
    return first->address - second->address < second->size ? 0 : 1;
}

static struct allocation *overlapping(uint64_t address, uint64_t size) {
    struct allocation key = {.range = {.address = address, .size = size}};
    struct allocation **found = tfind(&key, &memory.tree, compare_ranges);
    return found ? *found : NULL;
}

struct allocation *memory_at(const void *pointer) {
    struct allocation *found = overlapping((uintptr_t)pointer, 1);
    return found && found->range.address == (uintptr_t)pointer ? found : NULL;
}

bool memory_find(uint64_t address, struct allocation *found) {
    const struct allocation *ours = overlapping(address, 1);
    const struct smf_mapping *variable = ours ? NULL : smf_device_find(idle_device(), address);
    if (ours)
        *found = *ours;
    else if (variable)
        *found =
            (struct allocation){.handle.context = current_context(),
                                .range = {variable->address, variable->size, variable->bytes, NULL},
                                .kind = variable->is_host_visible ? MANAGED_MEMORY : DEVICE_MEMORY};
    return ours || variable;
}

bool memory_is_shared_with_host(void) {
    return memory.shared_with_host;
}

void memory_share_variable(void) {
    memory.shared_with_host++;
}

static bool add(struct smf_device *device, struct allocation wanted, const char *name) {
    const struct smf_mapping mapping = {.address = wanted.range.address,
                                        .size = wanted.range.size,
                                        .bytes = wanted.range.bytes,
                                        .name = name,
                                        .is_read_only = wanted.kind == REGISTERED_MEMORY &&
                                                        wanted.flags & HOST_READ_ONLY,
                                        .is_host_visible = wanted.kind != DEVICE_MEMORY};
    if (!smf_device_map(device, &mapping))
        return false;
    struct allocation *allocation = handle_new(ALLOCATION, sizeof wanted, current_context());
    wanted.handle = allocation->handle;
    *allocation = wanted;
    if (!tsearch(allocation, &memory.tree, compare_ranges))
        out_of_memory();
    memory.shared_with_host += mapping.is_host_visible;
    memory.device_bytes += mapping.is_host_visible ? 0 : mapping.size;
    return true;
}

status memory_allocate(void **pointer, struct allocation wanted) {
    /* Managed memory may exceed the device's. */
    enum { OVERSUBSCRIPTION = 16 };
    if (!pointer || !wanted.range.size)
        return BAD_VALUE;
    TRY(capture_forbids(BREAKS_STRICT_CAPTURE));
    struct smf_device *device = idle_device();
    bool is_for_host = wanted.kind != DEVICE_MEMORY;
    uint64_t room =
        is_for_host ? OVERSUBSCRIPTION * device_memory() : device_memory() - memory.device_bytes;
    if (wanted.range.size > room || !range_reserve(&wanted.range, wanted.range.size, is_for_host))
        return NO_MEMORY;
    if (!add(device, wanted, NULL)) {
        range_release(&wanted.range);
        return NO_MEMORY;
    }
    *pointer = pointer_to(wanted.range.address);
    return SUCCESS;
}

status memory_lend(void *bytes, size_t size, const char *name) {
    struct allocation wanted = {.range = {(uintptr_t)bytes, size, bytes, NULL}};
    return add(idle_device(), wanted, name) ? SUCCESS : ALREADY_REGISTERED;
}

void memory_release(struct allocation *allocation) {
    tdelete(allocation, &memory.tree, compare_ranges);
    struct allocation gone = *allocation;
    handle_free(allocation);
    smf_device_unmap(idle_device(), gone.range.address);
    memory.shared_with_host -= gone.kind != DEVICE_MEMORY;
    memory.device_bytes -= gone.kind == DEVICE_MEMORY ? gone.range.size : 0;
    pool_take_back(gone.pool, gone.range.size);
    if (gone.range.chunk)
        range_release(&gone.range);
}

void memory_end_with(const struct context *context) {
    for (struct allocation *each = handle_newest(ALLOCATION), *older; each; each = older) {
        older = handle_older(each);
        if (each->handle.context == context)
            memory_release(each);
    }
}

status cuMemGetInfo_v2(size_t *unused, size_t *total) {
    ENTER(NEEDS_CONTEXT);
    if (unused)
        *unused = device_memory() - memory.device_bytes;
    if (total)
        *total = device_memory();
    return SUCCESS;
}

status cuMemAlloc_v2(void **pointer, size_t size) {
    ENTER(NEEDS_CONTEXT);
    return memory_allocate(pointer, (struct allocation){.range.size = size});
}

status cuMemAllocPitch_v2(void **pointer, size_t *pitch, size_t width, size_t height,
                          unsigned element_size) {
    size_t size = 0;
    if (!pitch || (element_size != 4 && element_size != 8 && element_size != 16))
        return BAD_VALUE;
    *pitch = (width + PITCH_ALIGN - 1) / PITCH_ALIGN * PITCH_ALIGN;
    bool overflows = *pitch < width || __builtin_mul_overflow(*pitch, height, &size);
    return overflows ? NO_MEMORY : cuMemAlloc_v2(pointer, size);
}

status cuMemAllocManaged(void **pointer, size_t size, unsigned flags) {
    ENTER(NEEDS_CONTEXT);
    if (flags != ATTACH_GLOBAL && flags != ATTACH_HOST)
        return BAD_VALUE;
    return memory_allocate(pointer,
                           (struct allocation){.range.size = size, .kind = MANAGED_MEMORY});
}

status cuMemHostAlloc(void **pointer, size_t size, unsigned flags) {
    ENTER(NEEDS_CONTEXT);
    if (flags > ALL_HOST_FLAGS)
        return BAD_VALUE;
    if (!size)
        return ANSWER(pointer, NULL);
    return memory_allocate(
        pointer, (struct allocation){.range.size = size, .kind = PINNED_MEMORY, .flags = flags});
}

status cuMemAllocHost_v2(void **pointer, size_t size) {
    return cuMemHostAlloc(pointer, size, 0);
}

status cuMemHostRegister_v2(void *pointer, size_t size, unsigned flags) {
    ENTER(NEEDS_CONTEXT);
    if (!pointer || !size || flags > ALL_HOST_FLAGS)
        return BAD_VALUE;
    struct allocation wanted = {.range = {(uintptr_t)pointer, size, pointer, NULL},
                                .kind = REGISTERED_MEMORY,
                                .flags = flags};
    return add(idle_device(), wanted, NULL) ? SUCCESS : ALREADY_REGISTERED;
}

/* `kinds` has a bit for each that this call may free. */
static status free_after_work(const void *pointer, unsigned kinds, status otherwise) {
    ENTER(NEEDS_CONTEXT);
    if (!pointer)
        return SUCCESS;
    TRY(capture_forbids(BREAKS_STRICT_CAPTURE));
    TRY(queue_synchronize(queue_last()));
    struct allocation *allocation = memory_at(pointer);
    if (!allocation || !(kinds >> allocation->kind & 1))
        return otherwise;
    memory_release(allocation);
    return SUCCESS;
}

status cuMemFree_v2(void *pointer) {
    return free_after_work(pointer, 1 << DEVICE_MEMORY | 1 << MANAGED_MEMORY, BAD_VALUE);
}

status cuMemFreeHost(void *pointer) {
    return free_after_work(pointer, 1 << PINNED_MEMORY, BAD_VALUE);
}

status cuMemHostUnregister(void *pointer) {
    return pointer ? free_after_work(pointer, 1 << REGISTERED_MEMORY, NOT_REGISTERED) : BAD_VALUE;
}
