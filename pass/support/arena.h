/* Memory that is freed all at once.
 *
 * An allocation never returns NULL: when memory runs out, control returns from the enclosing
 * smf_arena_try. So allocate first and edit the user's input after, hand anything else that needs
 * freeing to smf_arena_defer, and never allocate in a callback from C++. */
#ifndef SMF_ARENA_H
#define SMF_ARENA_H

#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdio.h>

#define SMF_PRINTF(format_index, first) __attribute__((format(printf, format_index, first)))
#define SMF_COUNT(array) (sizeof(array) / sizeof((array)[0]))

struct smf_arena;

/* Returns NULL when out of memory. */
struct smf_arena *smf_arena_new(void);
void smf_arena_free(struct smf_arena *arena);

/* Runs `body`. Returns false if this arena or a child of it was abandoned meanwhile. */
bool smf_arena_try(struct smf_arena *arena, void (*body)(void *context), void *context);
_Noreturn void smf_arena_abandon(struct smf_arena *arena);

/* An arena that can be reset on its own, and is freed with its parent. */
struct smf_arena *smf_arena_child(struct smf_arena *parent);
void smf_arena_reset(struct smf_arena *arena);

/* Calls `release(object)` at the next reset, or at once if even that cannot be recorded. */
void smf_arena_defer(struct smf_arena *arena, void (*release)(void *object), void *object);
void smf_arena_defer_close(struct smf_arena *arena, FILE *file);

/* Zeroed. */
void *smf_alloc(struct smf_arena *arena, size_t count, size_t size);
void *smf_alloc_aligned(struct smf_arena *arena, size_t bytes, size_t align);
#define SMF_NEW(arena, type) ((type *)smf_alloc(arena, 1, sizeof(type)))

/* Frees an array from smf_alloc early, if it is large enough to be worth it. */
void smf_discard(void *array, size_t count, size_t size);

char *smf_copy_text(struct smf_arena *arena, const char *text, size_t length);
char *smf_format(struct smf_arena *arena, const char *format, ...) SMF_PRINTF(2, 3);
char *smf_vformat(struct smf_arena *arena, const char *format, va_list arguments) SMF_PRINTF(2, 0);

/* A growable array; all zeros is an empty one. Pushing moves the items, and may free their old
 * place. */
#define SMF_VECTOR(type)                                                                           \
    struct {                                                                                       \
        type *items;                                                                               \
        size_t count, capacity;                                                                    \
    }

#define SMF_PUSH(arena, vector, ...)                                                               \
    do {                                                                                           \
        if ((vector).count == (vector).capacity)                                                   \
            (vector).items = (__typeof__((vector).items))smf_grow(                                 \
                arena, (void *)(vector).items, &(vector).capacity,                                 \
                sizeof(__typeof__(*(vector).items)));                                              \
        (vector).items[(vector).count] = (__VA_ARGS__);                                            \
        (vector).count++;                                                                          \
    } while (0)

/* Declares `item` as a pointer to each element in turn. The body must not push to the vector. */
#define SMF_EACH(item, vector)                                                                     \
    for (__typeof__(*(vector).items) *(item) = (vector).items;                                     \
         (item) && (item) != (vector).items + (vector).count; (item)++)

void *smf_grow(struct smf_arena *arena, void *items, size_t *capacity, size_t item_size);

#endif
