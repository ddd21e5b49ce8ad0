#include "cuda/driver/addresses.h"

#include "cuda/driver/state.h"

#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#define FIRST_ADDRESS ((uint64_t)0x2000 << 32)
#define LAST_ADDRESS ((uint64_t)0x5000 << 32)

enum { CHUNK_BYTES = 1 << 28, SMALLEST_GAP = 1 << 16, LARGEST_GAP = 1 << 26 };

/* Ranges are cut from chunks, since a process may have only so many mappings. A chunk's first half
 * is addresses that fault, and its second half their bytes. */
struct chunk {
    char *start;
    uint64_t half, used;
    size_t range_count;
};

static struct chunk *open_chunk;

/* Only a hint, which sweeps a part of the address space that Linux leaves alone. */
static uint64_t next_address = FIRST_ADDRESS;
static uint64_t highest_address = FIRST_ADDRESS;

static uint64_t in_pages(uint64_t size) {
    uint64_t page = (uint64_t)getpagesize();
    return (size + page - 1) / page * page;
}

static struct chunk *new_chunk(uint64_t half) {
    if (next_address + 2 * half > LAST_ADDRESS)
        next_address = FIRST_ADDRESS;
    char *start = mmap(pointer_to(next_address), 2 * half, PROT_NONE,
                       MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (start == MAP_FAILED)
        return NULL;
    if (mprotect(start + half, half, PROT_READ | PROT_WRITE) != 0) {
        munmap(start, 2 * half);
        return NULL;
    }
    /* A huge page would fill the gaps. */
    madvise(start + half, half, MADV_NOHUGEPAGE);
    if ((uintptr_t)start == next_address && next_address == highest_address)
        highest_address += 2 * half;
    next_address += 2 * half;
    struct chunk *chunk = smemfix_allocate(1, sizeof *chunk);
    *chunk = (struct chunk){.start = start, .half = half, .used = SMALLEST_GAP};
    return chunk;
}

static void free_if_spent(struct chunk *chunk) {
    if (!chunk || chunk->range_count || chunk == open_chunk)
        return;
    munmap(chunk->start, 2 * chunk->half);
    free(chunk);
}

bool range_reserve(struct range *range, uint64_t size, bool is_for_host) {
    uint64_t gap = size < LARGEST_GAP ? size : LARGEST_GAP;
    uint64_t room = in_pages(size) + in_pages(gap > SMALLEST_GAP ? gap : SMALLEST_GAP);
    if (!open_chunk || room > open_chunk->half - open_chunk->used) {
        struct chunk *full = open_chunk;
        open_chunk = new_chunk(SMALLEST_GAP + (room > CHUNK_BYTES ? room : CHUNK_BYTES));
        free_if_spent(full);
    }
    struct chunk *chunk = open_chunk;
    if (!chunk)
        return false;
    char *bytes = chunk->start + chunk->half + chunk->used;
    *range = (struct range){(uintptr_t)bytes - (is_for_host ? 0 : chunk->half), size, bytes, chunk};
    chunk->used += room;
    chunk->range_count++;
    return true;
}

void range_release(const struct range *range) {
    madvise(range->bytes, in_pages(range->size), MADV_DONTNEED);
    range->chunk->range_count--;
    free_if_spent(range->chunk);
}

bool range_is_vacant(uint64_t address) {
    return address >= FIRST_ADDRESS && address < highest_address;
}
