/* What a page of a buffer holds at first. */
#include "explore/memory.h"
#include "machine/execute.h"

#include <string.h>

enum { POINTEES = 1 << 10, POINTEE_SHIFT = 36, ZEROS_ONE_IN = 16, ZERO_AT = 2 };

uint64_t smf_whole_real(int64_t value, unsigned bytes) {
    enum { HALF_ONE = 0x3c00, HALF_SIGN = 0x8000 };
    if (bytes > 2)
        return smf_real_bits((double)value, bytes);
    return value ? HALF_ONE | (value < 0 ? HALF_SIGN : 0) : 0;
}

/* Between 0.5 and 2; halves are so as bfloat16 too, more or less. */
SMF_INLINE uint64_t real_at(uint32_t index, unsigned bytes, bool has_sign) {
    uint32_t hash = index * 0x9e3779b1U;
    uint32_t sign = hash << 11 & (uint32_t)has_sign << 31;
    if (bytes == 8)
        return (uint64_t)(sign | 0x3fe00000 | hash >> 11) << 32;
    return bytes == 4 ? sign | 0x3f000000 | hash >> 8 : sign >> 16 | 0x3800 | hash >> 21;
}

/* A word has no sign, since few kernels are meant for a negative index. */
static uint64_t random_at(uint64_t index, unsigned bytes) {
    uint64_t hash = smf_mix(smf_mix(index + 1));
    return index % ZEROS_ONE_IN == ZERO_AT ? 0 : hash >> (bytes >= 4 ? 33 : 0);
}

SMF_INLINE void put(uint8_t *at, uint64_t bits, unsigned bytes) {
    uint32_t word = (uint32_t)bits;
    memcpy(at, bytes == sizeof word ? (const void *)&word : &bits, bytes);
}

SMF_INLINE void fill(uint8_t *page, uint64_t first, unsigned bytes, struct smf_element element,
                     struct smf_choice choice) {
    uint64_t value = (uint64_t)choice.value;
#define FILL(expression)                                                                           \
    for (uint32_t i = 0, index = (uint32_t)first; i < SMF_PAGE_BYTES / bytes; i++, index++) {      \
        uint64_t bits = (expression);                                                              \
        put(page + ((size_t)i * bytes), bits, bytes);                                              \
    }
    if (element.kind == SMF_REAL_ELEMENT && choice.pattern != SMF_FILLED) {
        FILL(real_at(index, bytes, choice.pattern == SMF_RANDOM))
    } else if (choice.pattern == SMF_FILLED) {
        value = element.kind == SMF_REAL_ELEMENT ? smf_whole_real(choice.value, bytes) : value;
        FILL(value)
    } else if (choice.pattern == SMF_CYCLING) {
        FILL(index & (value - 1))
    } else if (choice.pattern == SMF_IN_RUNS) {
        FILL(index / (uint32_t)value)
    } else if (choice.pattern == SMF_ASCENDING) {
        FILL(bytes == 8 ? (uint64_t)(int32_t)index * value : index * (uint32_t)value)
    } else if (choice.pattern == SMF_SIGNED) {
        FILL(smf_mix(smf_mix(index + 1)) & 1 ? UINT64_MAX : index)
    } else {
        FILL(random_at(index, bytes))
    }
#undef FILL
}

void smf_make_up_page(uint8_t *page, int64_t offset, struct smf_element element,
                      struct smf_choice choice, uint64_t far) {
    uint64_t first = (uint64_t)(offset / element.bytes);
    if (element.kind == SMF_POINTER_ELEMENT) {
        for (size_t i = 0; i < SMF_PAGE_BYTES / sizeof far; i++) {
            uint64_t pointer = far + ((first + i) % POINTEES << POINTEE_SHIFT);
            memcpy(page + (i * sizeof far), &pointer, sizeof far);
        }
    } else if (element.bytes == 8) {
        fill(page, first, 8, element, choice);
    } else if (element.bytes == 4) {
        fill(page, first, 4, element, choice);
    } else if (element.bytes == 2) {
        fill(page, first, 2, element, choice);
    } else {
        fill(page, first, 1, element, choice);
    }
}

void smf_give_page(uint8_t *page, uint8_t *made_up, int64_t offset,
                   const struct smf_argument *buffer) {
    unsigned bytes = buffer->bytes;
    for (size_t at = 0; offset >= 0 && buffer->contents && at < SMF_PAGE_BYTES; at += bytes) {
        uint64_t index = ((uint64_t)offset + at) / bytes, bits = (uint64_t)buffer->integer;
        if (buffer->contents == SMF_CONTENTS_LISTED && index >= buffer->elements.count)
            return;
        if (buffer->contents == SMF_CONTENTS_LISTED)
            bits = (uint64_t)buffer->elements.items[index];
        else if (buffer->contents == SMF_CONTENTS_IOTA)
            bits = buffer->has_real_elements ? smf_real_bits((double)index, bytes) : index;
        memcpy(page + at, &bits, bytes);
        memset(made_up + at, 0, bytes);
    }
}
