/* The marks of a memory's bytes. */
#include "machine/memory.h"

#include <stdlib.h>
#include <string.h>

static uint64_t mask_words(uint64_t size) {
    return (size / 4 / 64) + 1;
}

/* Each plane has whole words. */
static uint8_t *new_plane(struct smf_arena *arena, uint64_t size) {
    return smf_alloc_aligned(arena, size + 4, 64);
}

void smf_memory_reset(struct smf_arena *arena, struct smf_memory *memory, uint64_t size) {
    if (!memory->bytes) {
        memory->size = size;
        memory->unwritten = new_plane(arena, size);
        memory->marked = smf_alloc(arena, mask_words(size), sizeof *memory->marked);
        memory->bytes = new_plane(arena, size);
    } else {
        memset(memory->bytes, 0, size);
    }
    memset(memory->unwritten, UINT8_MAX, size);
    memset(memory->marked, UINT8_MAX, mask_words(size) * sizeof *memory->marked);
    if (memory->made_up)
        memset(memory->made_up, 0, size);
}

static void mark_global(struct smf_arena *arena, struct smf_memory *memory, uint64_t offset,
                        uint64_t size, bool is_made_up) {
    if (is_made_up && !memory->made_up)
        memory->made_up = calloc(memory->size + 1, 1);
    if (is_made_up && !memory->made_up)
        smf_arena_abandon(arena);
    if (memory->made_up)
        memset(memory->made_up + offset, is_made_up, size);
}

static void update_word(struct smf_memory *memory, uint64_t word) {
    uint32_t unwritten = 0;
    uint32_t made_up = 0;
    if (memory->unwritten)
        memcpy(&unwritten, memory->unwritten + (word * 4), sizeof unwritten);
    if (memory->made_up)
        memcpy(&made_up, memory->made_up + (word * 4), sizeof made_up);
    uint64_t bit = (uint64_t)1 << word % 64;
    memory->marked[word / 64] =
        (memory->marked[word / 64] & ~bit) | (unwritten | made_up ? bit : 0);
}

static void set_words(uint64_t *marked, uint64_t first, uint64_t last, bool value) {
    for (uint64_t i = first / 64; i <= last / 64; i++) {
        uint64_t bits = (i == first / 64 ? UINT64_MAX << first % 64 : UINT64_MAX) &
                        (i == last / 64 ? UINT64_MAX >> (63 - last % 64) : UINT64_MAX);
        marked[i] = value ? marked[i] | bits : marked[i] & ~bits;
    }
}

void smf_memory_mark(struct smf_arena *arena, struct smf_memory *memory, uint64_t offset,
                     uint64_t size, const uint8_t *unwritten, bool is_made_up) {
    if (memory->kind == SMF_GLOBAL_MEMORY) {
        mark_global(arena, memory, offset, size, is_made_up);
        return;
    }
    if (!size || (!memory->marked && !unwritten && !is_made_up))
        return;
    if (!memory->marked)
        memory->marked = smf_alloc(arena, mask_words(memory->size), sizeof *memory->marked);
    if (unwritten && !memory->unwritten)
        memory->unwritten = new_plane(arena, memory->size);
    if (is_made_up && !memory->made_up)
        memory->made_up = new_plane(arena, memory->size);
    if (unwritten)
        memmove(memory->unwritten + offset, unwritten, size);
    else if (memory->unwritten)
        memset(memory->unwritten + offset, 0, size);
    if (memory->made_up)
        memset(memory->made_up + offset, is_made_up, size);

    uint64_t first = offset / 4;
    uint64_t last = (offset + size - 1) / 4;
    if (unwritten) {
        for (uint64_t word = first; word <= last; word++)
            update_word(memory, word);
        return;
    }
    set_words(memory->marked, first, last, is_made_up);
    if ((offset | size) % 4) {
        update_word(memory, first);
        update_word(memory, last);
    }
}
