/* Allocation in stream order. A pool only counts: it holds back no memory, so that a use after a
 * free is found. */
#include "cuda/checker/reports.h"
#include "cuda/driver/memory.h"
#include "cuda/driver/streams.h"

struct pool {
    struct handle handle;
    enum memory_kind kind;
    uint64_t attributes[POOL_MOST_USED + 1];
};

static struct pool *default_pool, *chosen_pool;

static struct pool *new_pool(enum memory_kind kind) {
    struct pool *pool = handle_new(POOL, sizeof *pool, NULL);
    pool->kind = kind;
    for (int policy = POOL_FIRST_POLICY; policy < POOL_THRESHOLD; policy++)
        pool->attributes[policy] = true;
    return pool;
}

static void set_used(struct pool *pool, uint64_t used) {
    uint64_t *attributes = pool->attributes;
    attributes[POOL_USED] = attributes[POOL_RESERVED] = used;
    if (used > attributes[POOL_MOST_USED])
        attributes[POOL_MOST_USED] = attributes[POOL_MOST_RESERVED] = used;
}

void pool_take_back(struct pool *pool, uint64_t size) {
    if (handle_is(pool, POOL))
        set_used(pool, pool->attributes[POOL_USED] - size);
}

status cuDeviceGetDefaultMemPool(struct pool **pool, int device) {
    ENTER(NEEDS_DEVICE);
    default_pool = default_pool ? default_pool : new_pool(DEVICE_MEMORY);
    return device ? BAD_DEVICE : ANSWER(pool, default_pool);
}

status cuDeviceGetMemPool(struct pool **pool, int device) {
    TRY(cuDeviceGetDefaultMemPool(pool, device));
    ENTER(NEEDS_DEVICE);
    return ANSWER(pool, handle_is(chosen_pool, POOL) ? chosen_pool : default_pool);
}

status cuDeviceSetMemPool(int device, struct pool *pool) {
    ENTER(NEEDS_DEVICE);
    if (device || !handle_is(pool, POOL))
        return BAD_VALUE;
    chosen_pool = pool;
    return SUCCESS;
}

status cuMemPoolCreate(struct pool **pool, const struct pool_properties *properties) {
    enum { PINNED = 1 };
    ENTER(NEEDS_DEVICE);
    if (!properties)
        return BAD_VALUE;
    if (properties->handle_types)
        return refuse("a memory pool for other processes");
    enum memory_kind kind = properties->location.type == ON_DEVICE ? DEVICE_MEMORY : PINNED_MEMORY;
    return ANSWER(pool, new_pool(properties->type == PINNED ? kind : MANAGED_MEMORY));
}

status cuMemPoolDestroy(struct pool *pool) {
    ENTER(NEEDS_DEVICE);
    if (!handle_is(pool, POOL) || pool == default_pool)
        return BAD_VALUE;
    handle_free(pool);
    return SUCCESS;
}

status cuMemPoolTrimTo(struct pool *pool, size_t kept) {
    (void)kept;
    ENTER(NEEDS_DEVICE);
    return handle_is(pool, POOL) ? SUCCESS : BAD_VALUE;
}

static bool has_attribute(const struct pool *pool, enum pool_attribute attribute) {
    return handle_is(pool, POOL) && attribute >= POOL_FIRST_POLICY && attribute <= POOL_MOST_USED;
}

status cuMemPoolGetAttribute(struct pool *pool, enum pool_attribute attribute, void *value) {
    ENTER(NEEDS_DEVICE);
    if (!has_attribute(pool, attribute))
        return BAD_VALUE;
    return attribute < POOL_THRESHOLD ? ANSWER((int *)value, (int)pool->attributes[attribute])
                                      : ANSWER((uint64_t *)value, pool->attributes[attribute]);
}

status cuMemPoolSetAttribute(struct pool *pool, enum pool_attribute attribute, const void *value) {
    ENTER(NEEDS_DEVICE);
    if (!has_attribute(pool, attribute) || !value || attribute == POOL_USED ||
        attribute == POOL_RESERVED)
        return BAD_VALUE;
    pool->attributes[attribute] =
        attribute < POOL_THRESHOLD ? *(const unsigned *)value : *(const uint64_t *)value;
    return SUCCESS;
}

/* The one device has access to every pool from the start. */
status cuMemPoolSetAccess(struct pool *pool, const void *grants, size_t count) {
    return grants || !count ? cuMemPoolTrimTo(pool, 0) : BAD_VALUE;
}

status cuMemAllocFromPoolAsync(void **pointer, size_t size, struct pool *pool,
                               struct stream *stream) {
    ENTER(NEEDS_CONTEXT);
    TRY(stream_resolve(&stream));
    if (!handle_is(pool, POOL))
        return BAD_VALUE;
    if (stream->capture)
        return refuse("an allocation in a graph");
    if (!size)
        return ANSWER(pointer, NULL);
    TRY(memory_allocate(pointer,
                        (struct allocation){.range.size = size, .kind = pool->kind, .pool = pool}));
    set_used(pool, pool->attributes[POOL_USED] + size);
    return SUCCESS;
}

status cuMemAllocAsync(void **pointer, size_t size, struct stream *stream) {
    struct pool *pool = NULL;
    TRY(cuDeviceGetMemPool(&pool, 0));
    return cuMemAllocFromPoolAsync(pointer, size, pool, stream);
}

status cuMemFreeAsync(void *pointer, struct stream *stream) {
    ENTER(NEEDS_CONTEXT);
    TRY(stream_resolve(&stream));
    if (!pointer)
        return SUCCESS;
    if (stream->capture)
        return refuse("a free in a graph");
    if (!memory_at(pointer))
        return BAD_VALUE;
    return stream_submit(stream, (struct work){.type = NODE_FREE, .freed = pointer});
}
