/* min and max of every type, and the other instructions that only look at a floating-point
 * number's bits: abs, neg and copysign. */
#include "machine/arithmetic/extremes.h"
#include "machine/arithmetic/lanewise.h"

#include <math.h>

#define PAIRS (SMF_SET(SMF_U16X2) | SMF_SET(SMF_S16X2))

/* Integers. The mode is a mask that makes signed order the one that is wanted. */

SMF_INLINE uint32_t first_of(uint32_t a, uint32_t b, uint32_t mask) {
    return (uint32_t)SMF_MIN((int32_t)(a ^ mask), (int32_t)(b ^ mask)) ^ mask;
}

SMF_INLINE uint64_t first_long_of(uint64_t a, uint64_t b, uint32_t mode) {
    uint64_t mask = (uint64_t)mode << 32 | (0 - (mode & 1));
    return (int64_t)(a ^ mask) < (int64_t)(b ^ mask) ? a : b;
}

SMF_INLINE uint32_t rectify(uint32_t value) {
    return (uint32_t)SMF_MAX((int32_t)value, 0);
}

#define IN_EACH_HALF(high, low) (((high) & 0xffff0000U) | (low) >> 16)

SMF_BINARY(first_32, uint32_t, uint32_t, uint32_t, first_of(a, b, mode))
SMF_BINARY(first_64, uint64_t, uint64_t, uint64_t, first_long_of(a, b, mode))
SMF_BINARY(first_16, uint32_t, uint32_t, uint32_t,
           IN_EACH_HALF(first_of(a, b, mode), first_of(a << 16, b << 16, mode)))
SMF_BINARY(rectified_32, uint32_t, uint32_t, uint32_t, rectify(first_of(a, b, mode)))
SMF_BINARY(rectified_16, uint32_t, uint32_t, uint32_t,
           IN_EACH_HALF(rectify(first_of(a, b, mode)), rectify(first_of(a << 16, b << 16, mode))))

static smf_handler bind_integers(struct smf_binder *binder, enum smf_scalar type, bool is_max) {
    enum smf_scalar part = smf_part_of(type);
    binder->op.mode = (smf_is_signed(part) ? 0 : SMF_SIGN) ^ (is_max ? UINT32_MAX : 0);
    if ((type == SMF_S32 || type == SMF_S16X2) && smf_take(binder, "relu"))
        return (type == SMF_S32 ? rectified_32 : rectified_16)[binder->simd];
    if (smf_bits_of(part) == 16)
        return first_16[binder->simd];
    return (smf_bits_of(part) == 32 ? first_32 : first_64)[binder->simd];
}

/* Floating-point numbers. */

SMF_INLINE uint64_t double_extreme(double a, double b, bool is_max) {
    uint64_t x = smf_double_bits(a), y = smf_double_bits(b), flip = 0 - (uint64_t)is_max;
    int64_t x_rank = (int64_t)(x ^ (uint64_t)((int64_t)x >> 63) >> 1 ^ flip);
    int64_t y_rank = (int64_t)(y ^ (uint64_t)((int64_t)y >> 63) >> 1 ^ flip);
    uint64_t first = x_rank < y_rank ? x : y;
    uint64_t if_a_is_nan = isunordered(b, b) ? y | SMF_DOUBLE_QUIET : y;
    uint64_t otherwise = isunordered(b, b) ? x : first;
    return isunordered(a, a) ? if_a_is_nan : otherwise;
}

SMF_BINARY(min_floats, uint32_t, uint32_t, uint32_t, smf_extreme(a, b, SMF_FLOAT_INFINITY))
SMF_BINARY(max_floats, uint32_t, uint32_t, uint32_t,
           smf_extreme(a, b, SMF_FLOAT_INFINITY | SMF_IS_MAX))
SMF_BINARY(extreme_floats, uint32_t, uint32_t, uint32_t, smf_extreme(a, b, mode))
SMF_BINARY(extreme_halves, uint32_t, uint32_t, uint32_t,
           IN_EACH_HALF(smf_extreme(a & 0xffff0000U, b & 0xffff0000U, mode),
                        smf_extreme(a << 16, b << 16, mode)))
SMF_BINARY(extreme_doubles, uint64_t, double, double, double_extreme(a, b, mode &SMF_IS_MAX))
SMF_TERNARY(extreme_of_three, uint32_t, uint32_t, uint32_t, uint32_t,
            smf_extreme(smf_extreme(a, b, mode), c, mode))

static uint32_t take_format(struct smf_binder *binder, enum smf_scalar type) {
    enum smf_scalar part = smf_part_of(type);
    bool may_flush = part == SMF_F32 || part == SMF_F16;
    return smf_infinity_at_top(part) | (may_flush ? smf_take_flag(binder, "ftz", SMF_FLUSHES) : 0);
}

static smf_handler bind_extreme(struct smf_binder *binder, bool is_max) {
    enum smf_scalar type = smf_take_type_of(binder, SMF_INTEGERS | PAIRS | SMF_FLOATS | SMF_HALVES);
    uint32_t *mode = &binder->op.mode;
    smf_operands(binder, type, type, 2);
    if (smf_is_among(type, SMF_INTEGERS | PAIRS))
        return bind_integers(binder, type, is_max);
    uint32_t plain = SMF_FLOAT_INFINITY | (is_max ? SMF_IS_MAX : 0);
    *mode = take_format(binder, type) | (is_max ? SMF_IS_MAX : 0);
    if (type == SMF_F64)
        return extreme_doubles[binder->simd];
    *mode |= smf_take_flag(binder, "NaN", SMF_SPREADS_NAN);
    *mode |= smf_take_flag(binder, "abs", SMF_BY_SIZE);
    if (type == SMF_F32 && smf_peek(binder)) {
        smf_source(binder, type);
        return extreme_of_three[binder->simd];
    }
    *mode |= smf_take_flag(binder, "xorsign", SMF_XORS_SIGNS);
    if (type != SMF_F32)
        return extreme_halves[binder->simd];
    if (*mode != plain)
        return extreme_floats[binder->simd];
    return (is_max ? max_floats : min_floats)[binder->simd];
}

SMF_BINDS(bind_min, bind_extreme, false)
SMF_BINDS(bind_max, bind_extreme, true)

/* Signs. The mode is as for smf_extreme: abs goes by size, and neg does not. */

SMF_INLINE uint32_t change_sign(uint32_t a, uint32_t mode) {
    uint32_t value = smf_flush_at_top(a, mode);
    uint32_t changed = (value | (mode & SMF_BY_SIZE ? SMF_SIGN : 0)) ^ SMF_SIGN;
    return smf_is_nan_at_top(a, mode) ? SMF_FLOAT_NAN : changed;
}

SMF_INLINE uint64_t change_double_sign(double a, uint32_t mode) {
    uint64_t bits = smf_double_bits(a), sign = (uint64_t)1 << 63;
    uint64_t changed = (bits | (mode & SMF_BY_SIZE ? sign : 0)) ^ sign;
    return isunordered(a, a) ? bits | SMF_DOUBLE_QUIET : changed;
}

SMF_UNARY(sign_floats, uint32_t, uint32_t, change_sign(a, mode))
SMF_UNARY(sign_halves, uint32_t, uint32_t,
          IN_EACH_HALF(change_sign(a & 0xffff0000U, mode), change_sign(a << 16, mode)))
SMF_UNARY(sign_doubles, uint64_t, double, change_double_sign(a, mode))

static smf_handler bind_neg(struct smf_binder *binder) {
    enum smf_scalar type = smf_take_type_of(binder, SMF_FLOATS | SMF_HALVES);
    smf_operands(binder, type, type, 1);
    binder->op.mode = take_format(binder, type);
    if (type == SMF_F64)
        return sign_doubles[binder->simd];
    return (type == SMF_F32 ? sign_floats : sign_halves)[binder->simd];
}

static smf_handler bind_abs(struct smf_binder *binder) {
    smf_handler handler = bind_neg(binder);
    binder->op.mode |= SMF_BY_SIZE;
    return handler;
}

SMF_BINARY(copy_float_sign, float, float, float, copysignf(b, a))
SMF_BINARY(copy_double_sign, double, double, double, copysign(b, a))

static smf_handler bind_copysign(struct smf_binder *binder) {
    enum smf_scalar type = smf_take_type_of(binder, SMF_FLOATS);
    smf_operands(binder, type, type, 2);
    return (type == SMF_F32 ? copy_float_sign : copy_double_sign)[binder->simd];
}

const struct smf_instruction_row smf_extreme_rows[] = {
    {"min", bind_min}, {"max", bind_max},           {"neg", bind_neg},
    {"abs", bind_abs}, {"copysign", bind_copysign}, {NULL, NULL},
};
