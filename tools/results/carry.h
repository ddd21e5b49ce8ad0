/* Structs between processes of one build. One walk serves both directions, so they cannot disagree:
 * a struct goes as its bytes, followed by what its pointers lead to. */
#ifndef SMF_CARRY_H
#define SMF_CARRY_H

#include "support/arena.h"

struct wire {
    FILE *file;
    struct smf_arena *arena; /* NULL when writing */
    bool has_failed;
};

void carry_bytes(struct wire *wire, void *bytes, size_t size);
/* Returns the array: a new one when reading. */
void *carry_array(struct wire *wire, const void *items, size_t count, size_t size);
/* NULL arrives as an empty text. */
void carry_text(struct wire *wire, const char **text);

#define CARRY_TEXTS(wire, ...)                                                                     \
    do {                                                                                           \
        const char **texts[] = {__VA_ARGS__};                                                      \
        for (size_t text = 0; text < SMF_COUNT(texts); text++)                                     \
            carry_text(wire, texts[text]);                                                         \
    } while (0)

#define CARRY_VECTOR(wire, vector)                                                                 \
    do {                                                                                           \
        carry_bytes(wire, &(vector).count, sizeof(vector).count);                                  \
        (vector).items =                                                                           \
            carry_array(wire, (vector).items, (vector).count, sizeof *(vector).items);             \
        (vector).capacity = (vector).count;                                                        \
    } while (0)

#endif
