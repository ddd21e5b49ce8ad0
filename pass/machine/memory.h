/* The machine's memories, with the marks of their bytes, and the map of global addresses. */
#ifndef SMF_MEMORY_H
#define SMF_MEMORY_H

#include "device.h"
#include "support/arena.h"

#include <pthread.h>
#include <stdatomic.h>

/* Constants and a kernel's parameters are global memory that is only read. */
enum smf_memory_kind { SMF_SHARED_MEMORY, SMF_GLOBAL_MEMORY, SMF_LOCAL_MEMORY, SMF_TENSOR_MEMORY };

/* Tensor memory has one column after another, each with a word for every lane. */
enum { SMF_TENSOR_LANES = 128, SMF_TENSOR_COLUMNS = 512 };

struct smf_memory {
    uint8_t *bytes;
    uint64_t size;
    /* Each is NULL while no byte has that mark. */
    uint8_t *unwritten; /* a bit for each bit; never of global memory */
    uint8_t *made_up;   /* a byte for each byte */
    uint64_t *marked;   /* a bit for each 4 bytes that have a mark; never of global memory */
    enum smf_memory_kind kind;
    struct smf_block *block;           /* of shared and tensor memory */
    struct smf_allocation *allocation; /* of global memory */
};

/* Gives a memory of a block zeros that nothing has written. It allocates only the first time. */
void smf_memory_reset(struct smf_arena *arena, struct smf_memory *memory, uint64_t size);

/* Whether any of these bytes may have a mark. */
static inline bool smf_may_be_marked(const struct smf_memory *memory, uint64_t low, uint64_t high) {
    if (!memory->marked)
        return memory->made_up;
    uint64_t first = low / 4, last = (high - 1) / 4;
    uint64_t bits = memory->marked[first / 64] & UINT64_MAX << first % 64;
    for (uint64_t i = first / 64; i < last / 64; bits = memory->marked[++i])
        if (bits)
            return true;
    return bits & UINT64_MAX >> (63 - last % 64);
}

/* `unwritten` is NULL, or has a bit for each bit. */
void smf_memory_mark(struct smf_arena *arena, struct smf_memory *memory, uint64_t offset,
                     uint64_t size, const uint8_t *unwritten, bool is_made_up);

struct smf_allocation {
    struct smf_mapping mapping;
    struct smf_memory memory;
    bool is_freed, is_heap;
    /* Held around each access that is not weak, and while the listeners hear of it. */
    pthread_mutex_t lock;
    atomic_bool *fetched; /* by page, if the mapping has a `fetch` */
    struct smf_allocation *next;
};

/* Start with all zeros. Allocations come and go only between launches; a kernel's own malloc takes
 * from the heap, which is one of them. */
struct smf_address_space {
    struct smf_allocation **items; /* by address, the latest that were freed among them */
    size_t count, capacity;
    struct smf_allocation *oldest_freed, *newest_freed;
    size_t freed_count;
    uint64_t constant_bytes;
    struct smf_heap *heap;
};

/* NULL if it overlaps a live one, or when out of memory. */
struct smf_allocation *smf_space_map(struct smf_address_space *space,
                                     const struct smf_mapping *mapping);
void smf_space_unmap(struct smf_address_space *space, uint64_t address);
void smf_space_free(struct smf_address_space *space);

/* The live one that holds the address, or NULL. */
struct smf_allocation *smf_space_find(const struct smf_address_space *space, uint64_t address);
/* For a message: the one, live or freed, that holds the address or lies close to it; or NULL. */
const struct smf_allocation *smf_space_nearest(const struct smf_address_space *space,
                                               uint64_t address);

/* heap.c: what a kernel's malloc takes from. Any thread may call all but the first. */

/* Returns false when out of memory. */
bool smf_heap_prepare(struct smf_address_space *space);
/* Returns 0 if there is no room. */
uint64_t smf_heap_allocate(struct smf_heap *heap, uint64_t size, uint64_t align);
/* Returns false if no live chunk starts there. */
bool smf_heap_release(struct smf_heap *heap, uint64_t address);
void smf_heap_free(struct smf_heap *heap);

struct smf_chunk {
    uint64_t address, size, room;
    bool is_freed;
};

/* The last that starts at or before the address; zeros if there is none. */
struct smf_chunk smf_heap_find(struct smf_heap *heap, uint64_t address);

struct smf_global;

/* Gives a variable zeroed memory in `arena`, which is unmapped with it. */
void smf_space_place(struct smf_address_space *space, struct smf_arena *arena,
                     struct smf_global *variable);

struct smf_access; /* see machine/events.h */

#endif
