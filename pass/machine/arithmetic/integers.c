/* Integer arithmetic. A 16-bit type uses the 32-bit handler wherever upper bits cannot reach lower
 * ones. */
#include "machine/arithmetic/lanewise.h"

#define PAIRS (SMF_SET(SMF_U16X2) | SMF_SET(SMF_S16X2))
#define SIGNED (SMF_SET(SMF_S16) | SMF_SET(SMF_S32) | SMF_SET(SMF_S64))

static const struct smf_width signed_word = {32, true, false};

static bool is_long(enum smf_scalar type) {
    return smf_bits_of(type) == 64;
}

/* Sums. */

SMF_BINARY(add_32, uint32_t, uint32_t, uint32_t, a + b)
SMF_BINARY(add_64, uint64_t, uint64_t, uint64_t, a + b)
SMF_BINARY(add_pairs, uint32_t, uint32_t, uint32_t,
           ((a + b) & 0xffff) | ((a >> 16) + (b >> 16)) << 16)
SMF_BINARY(subtract_32, uint32_t, uint32_t, uint32_t, a - b)
SMF_BINARY(subtract_64, uint64_t, uint64_t, uint64_t, a - b)
SMF_BINARY(add_saturating, int32_t, int32_t, int32_t,
           smf_clamp(mode ? (int64_t)a - b : (int64_t)a + b, signed_word))

static smf_handler bind_sum(struct smf_binder *binder, bool subtracts) {
    enum smf_scalar type = smf_take_type_of(binder, SMF_INTEGERS | (subtracts ? 0 : PAIRS));
    smf_operands(binder, type, type, 2);
    binder->op.mode = subtracts;
    if (type == SMF_S32 && smf_take(binder, "sat"))
        return add_saturating[binder->simd];
    if (smf_is_among(type, PAIRS))
        return add_pairs[binder->simd];
    if (subtracts)
        return (is_long(type) ? subtract_64 : subtract_32)[binder->simd];
    return (is_long(type) ? add_64 : add_32)[binder->simd];
}

SMF_BINDS(bind_add, bind_sum, false)
SMF_BINDS(bind_sub, bind_sum, true)

static smf_handler bind_sad(struct smf_binder *binder) {
    enum smf_scalar type = smf_take_type_of(binder, SMF_INTEGERS);
    smf_operands(binder, type, type, 3);
    return smf_by_definition(binder, SMF_INT_SAD, type, false);
}

SMF_UNARY(negate_32, uint32_t, uint32_t, 0 - a)
SMF_UNARY(negate_64, uint64_t, uint64_t, 0 - a)
SMF_UNARY(absolute_32, uint32_t, uint32_t, a &mode ? 0 - a : a) /* the mode is the sign bit */
SMF_UNARY(absolute_64, uint64_t, uint64_t, (int64_t)a < 0 ? 0 - a : a)

static smf_handler bind_neg(struct smf_binder *binder) {
    enum smf_scalar type = smf_take_type_of(binder, SIGNED);
    smf_operands(binder, type, type, 1);
    return (is_long(type) ? negate_64 : negate_32)[binder->simd];
}

static smf_handler bind_abs(struct smf_binder *binder) {
    enum smf_scalar type = smf_take_type_of(binder, SIGNED);
    smf_operands(binder, type, type, 1);
    binder->op.mode = type == SMF_S16 ? 1U << 15 : 1U << 31;
    return (is_long(type) ? absolute_64 : absolute_32)[binder->simd];
}

/* Products. */

/* The low 16 bits, extended. `sign` is their sign bit, or 0. */
SMF_INLINE uint32_t extend(uint32_t value, uint32_t sign) {
    return ((value & 0xffff) ^ sign) - sign;
}

static uint32_t short_sign(enum smf_scalar type) {
    return type == SMF_S16 ? 0x8000 : 0;
}

SMF_BINARY(multiply_32, uint32_t, uint32_t, uint32_t, (a * b))
SMF_BINARY(multiply_64, uint64_t, uint64_t, uint64_t, (a * b))
SMF_BINARY(widen_u32, uint64_t, uint32_t, uint32_t, (uint64_t)a *b)
SMF_BINARY(widen_s32, uint64_t, int32_t, int32_t, (int64_t)a *b)
SMF_TERNARY(accumulate_32, uint32_t, uint32_t, uint32_t, uint32_t, (a * b) + c)
SMF_TERNARY(accumulate_64, uint64_t, uint64_t, uint64_t, uint64_t, (a * b) + c)
SMF_TERNARY(accumulate_wide_16, uint32_t, uint32_t, uint32_t, uint32_t,
            (extend(a, mode) * extend(b, mode)) + c)
SMF_TERNARY(accumulate_wide_u32, uint64_t, uint32_t, uint32_t, uint64_t, ((uint64_t)a * b) + c)
SMF_TERNARY(accumulate_wide_s32, uint64_t, int32_t, int32_t, uint64_t,
            (uint64_t)((int64_t)a * b) + c)
SMF_TERNARY(accumulate_high_16, uint32_t, uint32_t, uint32_t, uint32_t,
            (extend(a, mode) * extend(b, mode) >> 16) + c)
SMF_TERNARY(accumulate_high_u32, uint32_t, uint32_t, uint32_t, uint32_t,
            (uint32_t)((uint64_t)a * b >> 32) + c)
SMF_TERNARY(accumulate_high_s32, uint32_t, int32_t, int32_t, uint32_t,
            (uint32_t)((int64_t)a * b >> 32) + c)

enum { IS_SIGNED = 1, IS_HIGH = 2, SATURATES = 4, HAS_24_BITS = 8 };

/* mad24, and mad.hi.sat. */
static void accumulate_rare(SMF_HANDLER_PARAMETERS) {
    struct smf_width width = {op->mode & HAS_24_BITS ? 24 : 32, op->mode & IS_SIGNED, false};
    unsigned shift = op->mode & IS_HIGH ? 16 : 0;
    shift = op->mode & HAS_24_BITS ? shift : 32;
    SMF_EACH_LANE (lane, lanes) {
        uint64_t product = smf_widen(smf_u32(warp, op, 1)[lane], width) *
                           smf_widen(smf_u32(warp, op, 2)[lane], width);
        int64_t sum = (int64_t)(int32_t)(product >> shift) + (int32_t)smf_u32(warp, op, 3)[lane];
        smf_u32(warp, op, 0)[lane] =
            (uint32_t)(op->mode & SATURATES ? smf_clamp(sum, signed_word) : sum);
    }
}

static void take_addend(struct smf_binder *binder, enum smf_scalar type, bool adds) {
    if (adds)
        smf_source(binder, type);
    else
        smf_implied_source(binder, type, 0);
}

static smf_handler bind_wide(struct smf_binder *binder, enum smf_scalar type, bool adds) {
    bool is_short = smf_bits_of(type) == 16;
    enum smf_scalar wide = smf_is_signed(type) ? SMF_S64 : SMF_U64;
    if (is_short)
        wide = smf_is_signed(type) ? SMF_S32 : SMF_U32;
    smf_operands(binder, wide, type, 2);
    if (is_long(type))
        return NULL;
    if (!adds && !is_short)
        return (type == SMF_S32 ? widen_s32 : widen_u32)[binder->simd];
    take_addend(binder, wide, adds);
    if (is_short)
        return accumulate_wide_16[binder->simd];
    return (type == SMF_S32 ? accumulate_wide_s32 : accumulate_wide_u32)[binder->simd];
}

static smf_handler bind_high(struct smf_binder *binder, enum smf_scalar type, bool adds) {
    smf_operands(binder, type, type, 2);
    take_addend(binder, type, adds);
    if (is_long(type))
        return smf_by_definition(binder, SMF_INT_MUL_HI, type, false);
    if (smf_bits_of(type) == 16)
        return accumulate_high_16[binder->simd];
    if (adds && type == SMF_S32 && smf_take(binder, "sat")) {
        binder->op.mode = IS_SIGNED | SATURATES;
        return accumulate_rare;
    }
    return (type == SMF_S32 ? accumulate_high_s32 : accumulate_high_u32)[binder->simd];
}

static smf_handler bind_product(struct smf_binder *binder, bool adds) {
    enum smf_scalar type = smf_take_type_of(binder, SMF_INTEGERS);
    binder->op.mode = short_sign(type);
    if (smf_take(binder, "wide"))
        return bind_wide(binder, type, adds);
    if (smf_take(binder, "hi"))
        return bind_high(binder, type, adds);
    if (!smf_take(binder, "lo"))
        return NULL;
    smf_operands(binder, type, type, adds ? 3 : 2);
    if (adds)
        return (is_long(type) ? accumulate_64 : accumulate_32)[binder->simd];
    return (is_long(type) ? multiply_64 : multiply_32)[binder->simd];
}

SMF_BINDS(bind_mul, bind_product, false)
SMF_BINDS(bind_mad, bind_product, true)

static smf_handler bind_product_24(struct smf_binder *binder, bool adds) {
    enum smf_scalar type = smf_take_type_of(binder, SMF_WORDS);
    int half = smf_take_one(binder, "lo hi");
    smf_operands(binder, type, type, 2);
    take_addend(binder, type, adds);
    binder->op.mode = HAS_24_BITS | (type == SMF_S32 ? IS_SIGNED : 0) | (half ? IS_HIGH : 0);
    if (adds && half && type == SMF_S32)
        binder->op.mode |= smf_take_flag(binder, "sat", SATURATES);
    return half < 0 ? NULL : accumulate_rare;
}

SMF_BINDS(bind_mul24, bind_product_24, false)
SMF_BINDS(bind_mad24, bind_product_24, true)

/* Dot products. The mode has the sign bits of a part of `a` and of a byte of `b`, and a shift. */

SMF_INLINE uint32_t term(uint32_t a, uint32_t a_mask, uint32_t b, uint32_t mode) {
    uint32_t a_sign = mode & 0xffff, b_sign = mode >> 16 & 0xff;
    return (((a & a_mask) ^ a_sign) - a_sign) * (((b & 0xff) ^ b_sign) - b_sign);
}

SMF_TERNARY(dot_4, uint32_t, uint32_t, uint32_t, uint32_t,
            c + term(a, 0xff, b, mode) + term(a >> 8, 0xff, b >> 8, mode) +
                term(a >> 16, 0xff, b >> 16, mode) + term(a >> 24, 0xff, b >> 24, mode))
SMF_TERNARY(dot_2, uint32_t, uint32_t, uint32_t, uint32_t,
            c + term(a, 0xffff, b >> (mode >> 24), mode) +
                term(a >> 16, 0xffff, b >> (mode >> 24) >> 8, mode))

static void take_dot_product(struct smf_binder *binder, uint32_t a_sign) {
    binder->op.mode = smf_take_type_of(binder, SMF_WORDS) == SMF_S32 ? a_sign : 0;
    binder->op.mode |= smf_take_type_of(binder, SMF_WORDS) == SMF_S32 ? 0x80U << 16 : 0;
    smf_operands(binder, SMF_B32, SMF_B32, 3);
}

static smf_handler bind_dp4a(struct smf_binder *binder) {
    take_dot_product(binder, 0x80);
    return dot_4[binder->simd];
}

static smf_handler bind_dp2a(struct smf_binder *binder) {
    int half = smf_take_one(binder, "lo hi");
    take_dot_product(binder, 0x8000);
    binder->op.mode |= half ? 16U << 24 : 0;
    return half < 0 ? NULL : dot_2[binder->simd];
}

/* Division. Doubles give the exact quotient of 32-bit numbers, and processors divide them in
 * vectors. A division by zero gives all ones, as on a GPU. `sign` is the sign bit, or 0. */

SMF_INLINE uint32_t quotient(uint32_t a, uint32_t b, uint32_t sign) {
    uint32_t dividend = a & sign ? 0 - a : a, divisor = b & sign ? 0 - b : b;
    uint32_t size = (uint32_t)((double)dividend / (double)(divisor | !divisor));
    return (a ^ b) & sign ? 0 - size : size;
}

SMF_BINARY(divide_32, uint32_t, uint32_t, uint32_t, quotient(a, b, mode) | (b ? 0 : UINT32_MAX))
SMF_BINARY(remainder_32, uint32_t, uint32_t, uint32_t,
           (a - (quotient(a, b, mode) * b)) | (b ? 0 : UINT32_MAX))

static smf_handler bind_division(struct smf_binder *binder, enum smf_operation operation) {
    enum smf_scalar type = smf_take_type_of(binder, SMF_INTEGERS);
    smf_operands(binder, type, type, 2);
    if (smf_bits_of(type) != 32)
        return smf_by_definition(binder, operation, type, false);
    binder->op.mode = type == SMF_S32 ? 1U << 31 : 0;
    return (operation == SMF_INT_DIV ? divide_32 : remainder_32)[binder->simd];
}

SMF_BINDS(bind_div, bind_division, SMF_INT_DIV)
SMF_BINDS(bind_rem, bind_division, SMF_INT_REM)

const struct smf_instruction_row smf_integer_rows[] = {
    {"add", bind_add},     {"sub", bind_sub},     {"mul", bind_mul},   {"mad", bind_mad},
    {"neg", bind_neg},     {"abs", bind_abs},     {"div", bind_div},   {"rem", bind_rem},
    {"mul24", bind_mul24}, {"mad24", bind_mad24}, {"dp4a", bind_dp4a}, {"dp2a", bind_dp2a},
    {"sad", bind_sad},     {NULL, NULL},
};
