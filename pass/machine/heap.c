/* What a kernel's malloc takes from. Freed chunks are reused only once there is no fresh room, so
 * that an access after a free is seen. */
#include "machine/memory.h"

#include <stdlib.h>

enum { HEAP_BYTES = 256 << 20, GRANULE = 16 };

struct smf_heap {
    pthread_mutex_t lock;
    uint8_t *bytes;
    uint64_t used;
    struct smf_chunk *chunks; /* by address */
    size_t count, capacity, live, cursor;
};

void smf_heap_free(struct smf_heap *heap) {
    if (!heap)
        return;
    pthread_mutex_destroy(&heap->lock);
    free(heap->chunks);
    free(heap->bytes);
    free(heap);
}

bool smf_heap_prepare(struct smf_address_space *space) {
    struct smf_heap *heap = space->heap;
    if (heap && !heap->live && heap->used > HEAP_BYTES / 2)
        heap->used = heap->count = heap->cursor = 0;
    if (heap)
        return true;
    heap = calloc(1, sizeof *heap);
    if (!heap)
        return false;
    pthread_mutex_init(&heap->lock, NULL);
    heap->bytes = calloc(HEAP_BYTES, 1);
    struct smf_mapping mapping = {.address = (uintptr_t)heap->bytes,
                                  .size = HEAP_BYTES,
                                  .bytes = heap->bytes,
                                  .name = "the device's heap"};
    struct smf_allocation *allocation = heap->bytes ? smf_space_map(space, &mapping) : NULL;
    if (!allocation) {
        smf_heap_free(heap);
        return false;
    }
    allocation->is_heap = true;
    space->heap = heap;
    return true;
}

static struct smf_chunk *take_fresh(struct smf_heap *heap, uint64_t size, uint64_t align) {
    uint64_t base = (uintptr_t)heap->bytes;
    uint64_t address = (base + heap->used + GRANULE + align - 1) / align * align;
    uint64_t room = (size + GRANULE - 1) / GRANULE * GRANULE;
    if (address - base + room > HEAP_BYTES)
        return NULL;
    if (heap->count == heap->capacity) {
        size_t capacity = (2 * heap->capacity) + 64;
        struct smf_chunk *chunks = realloc(heap->chunks, capacity * sizeof *chunks);
        if (!chunks)
            return NULL;
        heap->chunks = chunks;
        heap->capacity = capacity;
    }
    heap->used = address - base + room;
    heap->chunks[heap->count] = (struct smf_chunk){.address = address, .room = room};
    return &heap->chunks[heap->count++];
}

static struct smf_chunk *take_freed(struct smf_heap *heap, uint64_t size, uint64_t align) {
    for (size_t tried = 0; tried < heap->count && heap->live < heap->count; tried++) {
        struct smf_chunk *chunk = &heap->chunks[heap->cursor++ % heap->count];
        if (chunk->is_freed && chunk->room >= size && chunk->address % align == 0)
            return chunk;
    }
    return NULL;
}

uint64_t smf_heap_allocate(struct smf_heap *heap, uint64_t size, uint64_t align) {
    if (!size || size > HEAP_BYTES || align > HEAP_BYTES)
        return 0;
    align = align > GRANULE ? align : GRANULE;
    pthread_mutex_lock(&heap->lock);
    struct smf_chunk *chunk = take_fresh(heap, size, align);
    chunk = chunk ? chunk : take_freed(heap, size, align);
    uint64_t address = 0;
    if (chunk) {
        chunk->size = size;
        chunk->is_freed = false;
        address = chunk->address;
        heap->live++;
    }
    pthread_mutex_unlock(&heap->lock);
    return address;
}

static struct smf_chunk *find(const struct smf_heap *heap, uint64_t address) {
    size_t low = 0;
    for (size_t high = heap->count; low < high;) {
        size_t middle = (low + high) / 2;
        if (heap->chunks[middle].address <= address)
            low = middle + 1;
        else
            high = middle;
    }
    return low ? &heap->chunks[low - 1] : NULL;
}

bool smf_heap_release(struct smf_heap *heap, uint64_t address) {
    pthread_mutex_lock(&heap->lock);
    struct smf_chunk *chunk = find(heap, address);
    bool is_live = chunk && chunk->address == address && !chunk->is_freed;
    if (is_live) {
        chunk->is_freed = true;
        heap->live--;
    }
    pthread_mutex_unlock(&heap->lock);
    return is_live;
}

struct smf_chunk smf_heap_find(struct smf_heap *heap, uint64_t address) {
    pthread_mutex_lock(&heap->lock);
    const struct smf_chunk *found = find(heap, address);
    struct smf_chunk chunk = found ? *found : (struct smf_chunk){0};
    pthread_mutex_unlock(&heap->lock);
    return chunk;
}
