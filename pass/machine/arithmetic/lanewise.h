/* What the arithmetic families share. Each of their ops is pure, and has its result in slot 0 and
 * its sources after that. */
#ifndef SMF_LANEWISE_H
#define SMF_LANEWISE_H

#include "machine/families.h"

/* A vectorised handler that gives each lane `expression` of its sources `a`, `b` and `c`, and of
 * the op's `mode`. The capitals are the C types of the result and the sources. */
#define SMF_LANEWISE(name, D, sources, values, expression)                                         \
    SMF_VECTORIZED(name) {                                                                         \
        typedef D result;                                                                          \
        result *results = smf_slot_at(warp, op->slots[0]);                                         \
        uint32_t mode __attribute__((unused)) = op->mode;                                          \
        sources SMF_ALL (lane) {                                                                   \
            values results[lane] = (result)(expression);                                           \
        }                                                                                          \
    }
#define SMF_LANES_OF(T, x, slot) const T *x##s = smf_slot_at(warp, op->slots[slot]);
#define SMF_LANE_OF(T, x) const T x = x##s[lane];
#define SMF_UNARY(name, D, A, expression)                                                          \
    SMF_LANEWISE(name, D, SMF_LANES_OF(A, a, 1), SMF_LANE_OF(A, a), expression)
#define SMF_BINARY(name, D, A, B, expression)                                                      \
    SMF_LANEWISE(name, D, SMF_LANES_OF(A, a, 1) SMF_LANES_OF(B, b, 2),                             \
                 SMF_LANE_OF(A, a) SMF_LANE_OF(B, b), expression)
#define SMF_TERNARY(name, D, A, B, C, expression)                                                  \
    SMF_LANEWISE(name, D, SMF_LANES_OF(A, a, 1) SMF_LANES_OF(B, b, 2) SMF_LANES_OF(C, c, 3),       \
                 SMF_LANE_OF(A, a) SMF_LANE_OF(B, b) SMF_LANE_OF(C, c), expression)

/* A row's `bind`, which passes more arguments on to a function that several rows share. */
#define SMF_BINDS(name, function, ...)                                                             \
    static smf_handler name(struct smf_binder *binder) {                                           \
        return function(binder, __VA_ARGS__);                                                      \
    }

/* Sets of types. */
#define SMF_SET(type) ((uint64_t)1 << (type))
#define SMF_UNTYPED (SMF_SET(SMF_B16) | SMF_SET(SMF_B32) | SMF_SET(SMF_B64))
#define SMF_WORDS (SMF_SET(SMF_U32) | SMF_SET(SMF_S32))
#define SMF_LONGS (SMF_SET(SMF_U64) | SMF_SET(SMF_S64))
#define SMF_INTEGERS (SMF_SET(SMF_U16) | SMF_SET(SMF_S16) | SMF_WORDS | SMF_LONGS)
#define SMF_FLOATS (SMF_SET(SMF_F32) | SMF_SET(SMF_F64))
#define SMF_HALVES (SMF_SET(SMF_F16) | SMF_SET(SMF_F16X2) | SMF_SET(SMF_BF16) | SMF_SET(SMF_BF16X2))

static inline bool smf_is_among(enum smf_scalar type, uint64_t set) {
    return set >> type & 1;
}

/* The next type, if it is in the set. Otherwise the row does not bind, and this gives SMF_B32. */
enum smf_scalar smf_take_type_of(struct smf_binder *binder, uint64_t set);
/* `flag` if the modifier is there, else 0. */
uint32_t smf_take_flag(struct smf_binder *binder, const char *modifier, uint32_t flag);
void smf_sources(struct smf_binder *binder, enum smf_scalar type, unsigned count);
/* Makes the op pure, and takes its result and `count` sources. */
void smf_operands(struct smf_binder *binder, enum smf_scalar result, enum smf_scalar source,
                  unsigned count);

/* A handler for the rare integer instructions that isa/integer.h knows. It sets the op's mode. */
smf_handler smf_by_definition(struct smf_binder *binder, enum smf_operation operation,
                              enum smf_scalar type, bool wraps);

static inline struct smf_width smf_width_of(enum smf_scalar type) {
    return (struct smf_width){(uint8_t)smf_bits_of(type), smf_is_signed(type), false};
}

/* To the range of a type of at most 32 bits. */
SMF_INLINE int64_t smf_clamp(int64_t value, struct smf_width width) {
    int64_t largest = (int64_t)smf_ones(width.bits - (unsigned)width.is_signed);
    int64_t least = width.is_signed ? -largest - 1 : 0;
    return value < least ? least : SMF_MIN(value, largest);
}

#endif
