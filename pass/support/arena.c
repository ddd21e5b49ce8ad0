#include "support/arena.h"

#include <setjmp.h>
#include <stdalign.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* With a block for each allocation, a sanitizer sees overruns and a test can fail any one. */
#ifdef SMF_SANITIZED
enum { FIRST_BLOCK_BYTES = 0, LARGEST_BLOCK_BYTES = 0 };
#else
enum { FIRST_BLOCK_BYTES = 4096, LARGEST_BLOCK_BYTES = 64 * 1024 };
#endif

/* An array this large has a block of its own, and so can be resized or freed by itself. */
enum { LONE_BYTES = LARGEST_BLOCK_BYTES / 4 };

struct arena_block {
    struct arena_block *next;
    struct arena_block **link; /* what points to it */
    alignas(max_align_t) char bytes[];
};

struct cleanup {
    struct cleanup *next;
    void (*release)(void *object);
    void *object;
};

struct smf_arena {
    struct smf_arena *parent;
    jmp_buf *escape;
    struct arena_block *blocks;
    struct cleanup *cleanups;
    struct arena_block *pool; /* of `block_bytes`; small allocations come from it */
    size_t unused_bytes;
    size_t block_bytes;
};

struct smf_arena *smf_arena_new(void) {
    struct smf_arena *arena = malloc(sizeof *arena);
    if (arena)
        *arena = (struct smf_arena){.block_bytes = FIRST_BLOCK_BYTES};
    return arena;
}

/* Keeps the pool, since some arenas are reset for every finding or function. */
void smf_arena_reset(struct smf_arena *arena) {
    for (struct cleanup *cleanup = arena->cleanups; cleanup; cleanup = cleanup->next)
        cleanup->release(cleanup->object);
    arena->cleanups = NULL;
    for (struct arena_block *next = arena->blocks; next;) {
        struct arena_block *block = next;
        next = block->next;
        if (block != arena->pool)
            free(block);
    }
    arena->blocks = arena->pool;
    if (!arena->pool)
        return;
    *arena->pool = (struct arena_block){.link = &arena->blocks};
    arena->unused_bytes = arena->block_bytes;
}

static void release_all(void *object) {
    struct smf_arena *arena = object;
    smf_arena_reset(arena);
    free(arena->pool);
}

void smf_arena_free(struct smf_arena *arena) {
    if (arena)
        release_all(arena);
    free(arena);
}

bool smf_arena_try(struct smf_arena *arena, void (*body)(void *context), void *context) {
    jmp_buf escape;
    jmp_buf *const outer = arena->escape;
    arena->escape = &escape;
    if (setjmp(escape)) {
        arena->escape = outer;
        return false;
    }
    body(context);
    arena->escape = outer;
    return true;
}

_Noreturn void smf_arena_abandon(struct smf_arena *arena) {
    while (!arena->escape)
        arena = arena->parent;
    longjmp(*arena->escape, 1);
}

static void *link_block(struct arena_block *block) {
    *block->link = block;
    if (block->next)
        block->next->link = &block->next;
    return block->bytes;
}

static void *add_block(struct smf_arena *arena, size_t bytes) {
    struct arena_block *block = malloc(sizeof *block + bytes);
    if (!block)
        return NULL;
    block->next = arena->blocks;
    block->link = &arena->blocks;
    return link_block(block);
}

/* NULL if the array shares its block. */
static struct arena_block *own_block(void *array, size_t bytes) {
    return array && bytes + 1 > LONE_BYTES
               ? (struct arena_block *)((char *)array - offsetof(struct arena_block, bytes))
               : NULL;
}

/* Not zeroed; NULL when out of memory. */
static void *take(struct smf_arena *arena, size_t bytes) {
    if (bytes >= arena->block_bytes / 4)
        return add_block(arena, bytes);
    bytes = (bytes + alignof(max_align_t) - 1) & ~(alignof(max_align_t) - 1);
    if (!arena->pool || bytes > arena->unused_bytes) {
        bool grows = arena->pool && arena->block_bytes != LARGEST_BLOCK_BYTES;
        size_t block_bytes = arena->block_bytes * (grows ? 2 : 1);
        if (!add_block(arena, block_bytes))
            return NULL;
        arena->pool = arena->blocks;
        arena->block_bytes = arena->unused_bytes = block_bytes;
    }
    void *memory = arena->pool->bytes + (arena->block_bytes - arena->unused_bytes);
    arena->unused_bytes -= bytes;
    return memory;
}

static size_t bytes_for(struct smf_arena *arena, size_t count, size_t size) {
    size_t bytes = 0;
    if (__builtin_mul_overflow(count, size, &bytes) || bytes > PTRDIFF_MAX / 2)
        smf_arena_abandon(arena);
    return bytes;
}

static void *take_or_abandon(struct smf_arena *arena, size_t count, size_t size) {
    void *memory = take(arena, bytes_for(arena, count, size));
    if (!memory)
        smf_arena_abandon(arena);
    return memory;
}

void *smf_alloc(struct smf_arena *arena, size_t count, size_t size) {
    return memset(take_or_abandon(arena, count, size), 0, count * size);
}

void *smf_alloc_aligned(struct smf_arena *arena, size_t bytes, size_t align) {
    char *memory = smf_alloc(arena, bytes + align, 1);
    return memory + (align - ((uintptr_t)memory % align)) % align;
}

void smf_arena_defer(struct smf_arena *arena, void (*release)(void *object), void *object) {
    struct cleanup *cleanup = take(arena, sizeof *cleanup);
    if (!cleanup) {
        release(object);
        smf_arena_abandon(arena);
    }
    *cleanup = (struct cleanup){arena->cleanups, release, object};
    arena->cleanups = cleanup;
}

static void close_file(void *file) {
    fclose(file);
}

void smf_arena_defer_close(struct smf_arena *arena, FILE *file) {
    smf_arena_defer(arena, close_file, file);
}

struct smf_arena *smf_arena_child(struct smf_arena *parent) {
    struct smf_arena *child = SMF_NEW(parent, struct smf_arena);
    child->parent = parent;
    child->block_bytes = FIRST_BLOCK_BYTES;
    smf_arena_defer(parent, release_all, child);
    return child;
}

void *smf_grow(struct smf_arena *arena, void *items, size_t *capacity, size_t item_size) {
    size_t larger = *capacity + (*capacity / 2) + (item_size > sizeof(void *) ? 1 : 2);
    struct arena_block *block = own_block(items, *capacity * item_size);
    void *moved = NULL;
    if (block) {
        struct arena_block *resized =
            realloc(block, sizeof *block + bytes_for(arena, larger, item_size));
        if (!resized)
            smf_arena_abandon(arena);
        moved = link_block(resized);
    } else {
        moved = take_or_abandon(arena, larger, item_size);
        if (items)
            memcpy(moved, items, *capacity * item_size);
    }
    *capacity = larger;
    return moved;
}

void smf_discard(void *array, size_t count, size_t size) {
    struct arena_block *block = own_block(array, count * size);
    if (!block)
        return;
    *block->link = block->next;
    if (block->next)
        block->next->link = block->link;
    free(block);
}

char *smf_copy_text(struct smf_arena *arena, const char *text, size_t length) {
    char *copy = take_or_abandon(arena, length + 1, 1);
    if (length)
        memcpy(copy, text, length);
    copy[length] = '\0';
    return copy;
}

char *smf_vformat(struct smf_arena *arena, const char *format, va_list arguments) {
    char usual[4096];
    va_list first_try;
    va_copy(first_try, arguments);
    int length = vsnprintf(usual, sizeof usual, format, first_try);
    va_end(first_try);
    if (length < 0)
        smf_arena_abandon(arena);
    if ((size_t)length < sizeof usual)
        return smf_copy_text(arena, usual, (size_t)length);
    char *text = take_or_abandon(arena, (size_t)length + 1, 1);
    vsnprintf(text, (size_t)length + 1, format, arguments);
    return text;
}

char *smf_format(struct smf_arena *arena, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    char *text = smf_vformat(arena, format, arguments);
    va_end(arguments);
    return text;
}
