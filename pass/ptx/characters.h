/* The classes of PTX's characters, for the two files that read text byte by byte. */
#ifndef SMF_CHARACTERS_H
#define SMF_CHARACTERS_H

#include <stdint.h>
#include <string.h>

/* A PREFIX is a mark that may start something longer: a comment, a string or a directive. The order
 * is relied on: those from DIGIT on can continue a name. */
enum character_class { INVALID, SPACE, PREFIX, MARK, DIGIT, LETTER };

static inline enum character_class class_of(char character) {
    /* 32 characters to a row, from NUL on; the digit is the class. To ptxas, DOS's end-of-file
     * mark is a space. */
    static const char classes[257] =
        "\0\0\0\0\0\0\0\0\0\1\1\1\1\1\0\0\0\0\0\0\0\0\0\0\0\0\1\0\0\0\0\0"
        "\1\3\2\2\5\5\3\3\3\3\3\3\3\3\2\2\4\4\4\4\4\4\4\4\4\4\3\3\3\3\3\3"
        "\3\5\5\5\5\5\5\5\5\5\5\5\5\5\5\5\5\5\5\5\5\5\5\5\5\5\5\3\3\3\3\5"
        "\3\5\5\5\5\5\5\5\5\5\5\5\5\5\5\5\5\5\5\5\5\5\5\5\5\5\5\3\3\3\3\0";
    return (enum character_class)classes[(unsigned char)character];
}

/* Words are read in chunks, because a loop over bytes mispredicts the end of nearly every one. */
typedef unsigned char chunk __attribute__((vector_size(16)));

static inline chunk chunk_at(const char *at) {
    chunk bytes;
    memcpy(&bytes, at, sizeof bytes);
    return bytes;
}

/* All ones for each DIGIT or LETTER. */
static inline chunk in_word(chunk bytes) {
    return (chunk)(((bytes | 0x20) - 'a' < 26) | (bytes - '0' < 10) | (bytes - '$' < 2) |
                   (bytes == '_'));
}

static inline size_t leading_matches(chunk matches) {
    _Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "the first byte must be the lowest");
    uint64_t halves[2];
    memcpy(halves, &matches, sizeof halves);
    if (~halves[0])
        return (size_t)__builtin_ctzll(~halves[0]) / 8;
    return ~halves[1] ? 8 + ((size_t)__builtin_ctzll(~halves[1]) / 8) : sizeof matches;
}

static inline const char *end_of_word(const char *at, const char *end) {
    for (; (size_t)(end - at) >= sizeof(chunk); at += sizeof(chunk)) {
        size_t count = leading_matches(in_word(chunk_at(at)));
        if (count < sizeof(chunk))
            return at + count;
    }
    while (at < end && class_of(*at) >= DIGIT)
        at++;
    return at;
}

#endif
