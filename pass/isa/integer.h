/* What PTX's integer instructions compute. Inline, so that a loop over lanes with a constant
 * operation vectorises.
 *
 * The bits of an input above its type's width are ignored, and those of a result mean nothing. */
#ifndef SMF_INTEGER_H
#define SMF_INTEGER_H

#include <stdbool.h>
#include <stdint.h>

#define SMF_INLINE static inline __attribute__((always_inline))

/* The products, and those from SMF_INT_SAD to SMF_INT_SHR_ADD, add their third input. The order is
 * relied on: those up to SMF_INT_MUL_WIDE are what addresses are computed with. */
enum smf_operation {
    SMF_INT_NONE,
    SMF_INT_ADD,
    SMF_INT_SUB,
    SMF_INT_MUL,
    SMF_INT_MUL_WIDE,
    SMF_INT_MUL_HI,
    SMF_INT_DIV,
    SMF_INT_REM,
    SMF_INT_MIN,
    SMF_INT_MAX,
    SMF_INT_AND,
    SMF_INT_OR,
    SMF_INT_XOR,
    SMF_INT_NOT,
    SMF_INT_NEG,
    SMF_INT_ABS,
    SMF_INT_SHL,
    SMF_INT_SHR,
    SMF_INT_BFE,
    SMF_INT_MUL24,
    SMF_INT_SAD,
    SMF_INT_SHL_ADD,
    SMF_INT_SHR_ADD,
    SMF_INT_CNOT,
    SMF_INT_POPC,
    SMF_INT_CLZ,
    SMF_INT_BFIND,
    SMF_INT_BFIND_SHIFT,
    SMF_INT_BREV,
    SMF_INT_BFI,
    SMF_INT_PRMT,
    SMF_INT_LOP3,
    SMF_INT_FUNNEL_LEFT,
    SMF_INT_FUNNEL_RIGHT,
    SMF_INT_BMSK,
    SMF_INT_SZEXT,
    /* Of atomics: the first input is the old contents, and the result is the new. */
    SMF_INT_INC,
    SMF_INT_DEC,
    SMF_INT_EXCH,
    SMF_INT_CAS,
};

struct smf_width {
    uint8_t bits;
    bool is_signed;
    bool wraps; /* a count is taken modulo 32, not clamped */
};

SMF_INLINE uint64_t smf_ones(uint64_t bits) {
    return bits >= 64 ? UINT64_MAX : ((uint64_t)1 << bits) - 1;
}

SMF_INLINE uint64_t smf_widen(uint64_t value, struct smf_width width) {
    uint64_t sign = (uint64_t)width.is_signed << ((width.bits - 1) & 63);
    return ((value & smf_ones(width.bits)) ^ sign) - sign;
}

/* Unsigned order of the results is the type's order of the inputs. */
SMF_INLINE uint64_t smf_rank(uint64_t value, struct smf_width width) {
    return (value & smf_ones(width.bits)) ^ ((uint64_t)width.is_signed << ((width.bits - 1) & 63));
}

SMF_INLINE uint64_t smf_shift_right(uint64_t value, uint32_t count, struct smf_width width) {
    uint64_t fill = 0 - ((smf_widen(value, width) >> 63) & width.is_signed);
    return count > 63 ? fill : ((smf_widen(value, width) ^ fill) >> count) ^ fill;
}

/* The operations that are too rare or too long to inline. */
uint64_t smf_integer_other(enum smf_operation operation, struct smf_width width, uint64_t a,
                           uint64_t b, uint64_t c, uint64_t d);

/* Inputs that the instruction lacks are 0. A division by zero gives all ones. */
SMF_INLINE uint64_t smf_integer(enum smf_operation operation, struct smf_width width, uint64_t a,
                                uint64_t b, uint64_t c, uint64_t d) {
    switch (operation) {
    case SMF_INT_ADD:
        return a + b;
    case SMF_INT_SUB:
        return a - b;
    case SMF_INT_MUL:
        return (a * b) + c;
    case SMF_INT_MUL_WIDE:
        return (smf_widen(a, width) * smf_widen(b, width)) + c;
    case SMF_INT_MIN:
        return smf_rank(a, width) < smf_rank(b, width) ? a : b;
    case SMF_INT_MAX:
        return smf_rank(a, width) < smf_rank(b, width) ? b : a;
    case SMF_INT_AND:
        return a & b;
    case SMF_INT_OR:
        return a | b;
    case SMF_INT_XOR:
        return a ^ b;
    case SMF_INT_NOT:
        return ~a;
    case SMF_INT_NEG:
        return 0 - a;
    case SMF_INT_SHL:
        return (uint32_t)b > 63 ? 0 : a << (uint32_t)b;
    case SMF_INT_SHR:
        return smf_shift_right(a, (uint32_t)b, width);
    default:
        return smf_integer_other(operation, width, a, b, c, d);
    }
}

#endif
