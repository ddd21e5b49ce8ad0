/* Floating-point literals, and the bits of any literal as an instruction's type. */
#include "program/decoder.h"

#include <stdlib.h>

enum { LONGEST_LITERAL = 400 };

static bool is_digit(char character) {
    return character >= '0' && character <= '9';
}

/* 0f and eight digits, or 0d and sixteen. */
static bool read_exact(struct smf_text token, struct smf_term *term) {
    int letter = token.length > 2 && token.start[0] == '0' ? token.start[1] | 0x20 : 0;
    if ((letter != 'f' || token.length != 2 + 8) && (letter != 'd' || token.length != 2 + 16))
        return false;
    uint64_t bits = 0;
    for (size_t i = 2; i < token.length; i++)
        bits = bits << 4 | (uint64_t)((token.start[i] & 15) + (token.start[i] > '9' ? 9 : 0));
    term->kind = letter == 'f' ? SMF_TERM_SINGLE : SMF_TERM_DOUBLE;
    term->number = (int64_t)bits;
    return true;
}

/* strtod's decimal point is the host program's, so the point is moved into the exponent. Returns
 * the end of the literal, or NULL. */
static const char *read_decimal(const char *at, const char *end, struct smf_term *term) {
    char digits[LONGEST_LITERAL + 32];
    size_t length = 0;
    long exponent = 0;
    bool has_point = false;
    for (; at < end && length < LONGEST_LITERAL && (is_digit(*at) || (*at == '.' && !has_point));
         at++) {
        exponent -= has_point;
        has_point |= *at == '.';
        digits[length] = *at;
        length += *at != '.';
    }
    bool has_exponent = end - at > 1 && (*at | 0x20) == 'e';
    if (has_exponent) {
        long sign = *++at == '-' ? -1 : 1;
        long written = 0;
        for (at += !is_digit(*at); at < end && is_digit(*at) && written < 100000; at++)
            written = (written * 10) + (*at - '0');
        exponent += sign * written;
    }
    snprintf(digits + length, sizeof digits - length, "e%ld", exponent);
    double value = strtod(digits, NULL);
    term->kind = SMF_TERM_DOUBLE;
    memcpy(&term->number, &value, sizeof value);
    return has_point || has_exponent ? at : NULL;
}

bool smf_read_real(struct smf_lexer *lexer, struct smf_term *term) {
    struct smf_lexer ahead = *lexer;
    struct smf_term read = *term;
    bool is_negative = smf_lexer_accept(&ahead, '-');
    if (ahead.kind != SMF_TOKEN_NUMBER)
        return false;
    const char *end = read_exact(ahead.token, &read)
                          ? ahead.token.start + ahead.token.length
                          : read_decimal(ahead.token.start, ahead.end, &read);
    if (!end)
        return false;
    uint64_t sign = (uint64_t)is_negative << (read.kind == SMF_TERM_SINGLE ? 31 : 63);
    read.number = (int64_t)((uint64_t)read.number ^ sign);
    *term = read;
    smf_lexer_resume(lexer, end);
    return true;
}

static uint64_t bits_of_real(double value, unsigned bits) {
    float single = (float)value;
    uint32_t narrow = 0;
    uint64_t wide = 0;
    memcpy(&narrow, &single, sizeof narrow);
    memcpy(&wide, &value, sizeof wide);
    return bits == 64 ? wide : narrow;
}

bool smf_literal_bits(const struct smf_term *term, enum smf_scalar type, uint64_t *bits) {
    unsigned width = smf_bits_of(type);
    uint32_t narrow = (uint32_t)term->number;
    float single = 0;
    double wide = 0;
    memcpy(&single, &narrow, sizeof single);
    memcpy(&wide, &term->number, sizeof wide);
    *bits = (uint64_t)term->number;
    switch (term->kind) {
    case SMF_TERM_PARAMETER:
        return true;
    case SMF_TERM_INTEGER:
        if (type == SMF_F32 || type == SMF_F64)
            *bits = bits_of_real((double)term->number, width);
        return true;
    case SMF_TERM_SINGLE:
        *bits = width == 64 ? bits_of_real(single, width) : *bits;
        return width == 32 || width == 64;
    case SMF_TERM_DOUBLE:
        *bits = width == 32 ? bits_of_real(wide, width) : *bits;
        return width == 32 || width == 64;
    default:
        return false;
    }
}
