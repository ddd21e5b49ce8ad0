/* cvt. One handler converts anything to anything, and the common forms have quicker ones. */
#include "machine/arithmetic/formats.h"
#include "machine/arithmetic/lanewise.h"

#include <math.h>

#define INTEGERS (SMF_INTEGERS | SMF_SET(SMF_U8) | SMF_SET(SMF_S8))
#define SMALL_PAIRS                                                                                \
    (SMF_SET(SMF_E4M3X2) | SMF_SET(SMF_E5M2X2) | SMF_SET(SMF_E3M2X2) | SMF_SET(SMF_E2M3X2) |       \
     SMF_SET(SMF_E2M1X2) | SMF_SET(SMF_UE8M0X2))
#define CONVERTIBLE (INTEGERS | SMF_FLOATS | SMF_HALVES | SMALL_PAIRS)

enum { FLUSHES = 1, SATURATES = 2, RECTIFIES = 4, STAYS_FINITE = 8, IS_STOCHASTIC = 16 };

struct conversion {
    enum smf_scalar to, from; /* of one part */
    enum smf_rounding rounding;
    uint32_t flags;
    bool is_integral;                /* it rounds to an integer */
    unsigned parts;                  /* of the result */
    unsigned to_stride, from_stride; /* in bits; the latter is 0 if each part has its own source */
};

static uint64_t from_integer(const struct conversion *conversion, uint64_t bits) {
    struct smf_width from = smf_width_of(conversion->from), to = smf_width_of(conversion->to);
    uint64_t value = smf_widen(bits, from);
    bool is_negative = from.is_signed && value >> 63;
    if (!smf_is_among(conversion->to, INTEGERS)) {
        if (conversion->flags & SATURATES)
            return smf_encode_integer(conversion->to, false, value && !is_negative, SMF_RN);
        return smf_encode_integer(conversion->to, is_negative, is_negative ? 0 - value : value,
                                  conversion->rounding);
    }
    if (!(conversion->flags & SATURATES))
        return value;
    uint64_t largest = smf_ones(to.bits - (unsigned)to.is_signed);
    if (!is_negative)
        return SMF_MIN(value, largest);
    return to.is_signed ? SMF_MAX(value, ~largest) : 0;
}

static uint64_t to_integer(const struct conversion *conversion, double value) {
    struct smf_width to = smf_width_of(conversion->to);
    uint64_t largest = smf_ones(to.bits - (unsigned)to.is_signed);
    if (isnan(value))
        return conversion->from == SMF_F64 || to.bits == 64 ? (uint64_t)1 << (to.bits - 1) : 0;
    if (value >= (double)largest)
        return largest;
    if (value >= 0)
        return (uint64_t)value;
    if (!to.is_signed)
        return 0;
    return value > (double)(int64_t)~largest ? (uint64_t)(int64_t)value : ~largest;
}

static double to_integral(double value, enum smf_rounding rounding) {
    if (rounding == SMF_RN || rounding == SMF_RZ)
        return rounding == SMF_RN ? rint(value) : trunc(value);
    return rounding == SMF_RM ? floor(value) : ceil(value);
}

/* A NaN keeps its sign and payload on the way to or from a double, and is made quiet. */
static uint64_t convert_nan(const struct conversion *conversion, uint64_t bits) {
    static const uint8_t fraction_bits[SMF_SCALAR_COUNT] = {
        [SMF_F64] = 52, [SMF_F32] = 23, [SMF_F16] = 10, [SMF_BF16] = 7};
    unsigned from = fraction_bits[conversion->from], to = fraction_bits[conversion->to];
    uint64_t nan = smf_encode_real(conversion->to, NAN, SMF_RN, false);
    if (!from || !to || (conversion->from != SMF_F64 && conversion->to != SMF_F64))
        return nan;
    uint64_t sign = bits >> (smf_bits_of(conversion->from) - 1) & 1 ? nan + 1 : 0;
    return sign | (nan & ~smf_ones(to - 1)) | bits << (64 - from) >> (64 - to);
}

SMF_INLINE uint32_t flush(float value) {
    return smf_canonical(smf_flush(value, true));
}

static uint64_t convert(const struct conversion *conversion, uint64_t bits, uint32_t random) {
    uint32_t flags = conversion->flags;
    if (smf_is_among(conversion->from, INTEGERS))
        return from_integer(conversion, bits);
    /* A GPU does not flush what it makes a half of. */
    if (flags & FLUSHES && conversion->from == SMF_F32 && conversion->to != SMF_F16)
        bits = flush(smf_as_float((uint32_t)bits));
    double value = smf_decode_real(conversion->from, bits);
    if (conversion->is_integral)
        value = to_integral(value, conversion->rounding);
    if (smf_is_among(conversion->to, INTEGERS))
        return to_integer(conversion, value);
    if (flags & SATURATES)
        value = value > 0 ? fmin(value, 1) : 0;
    if (isnan(value))
        return convert_nan(conversion, bits);
    if (flags & RECTIFIES && value <= 0)
        return 0;
    if (flags & IS_STOCHASTIC)
        return smf_encode_stochastic(conversion->to, value, random, flags & STAYS_FINITE);
    bits = smf_encode_real(conversion->to, value, conversion->rounding, flags & STAYS_FINITE);
    if (!(flags & FLUSHES) || conversion->to != SMF_F32)
        return bits;
    uint64_t doubled = smf_encode_real(SMF_F32, 2 * value, conversion->rounding, false);
    return smf_float_bits(
        smf_flush_result(smf_as_float((uint32_t)bits), smf_as_float((uint32_t)doubled)));
}

static void convert_any(SMF_HANDLER_PARAMETERS) {
    const struct conversion *conversion = op->data;
    unsigned random_shift = conversion->to == SMF_F16 ? 19 : 16;
    SMF_EACH_LANE (lane, lanes) {
        uint32_t random = conversion->flags & IS_STOCHASTIC ? smf_u32(warp, op, 3)[lane] : 0;
        uint64_t result = 0;
        for (unsigned part = 0; part < conversion->parts; part++) {
            size_t slot = conversion->from_stride ? 1 : conversion->parts - part;
            uint64_t bits = smf_get(warp, op, slot, lane) >> (part * conversion->from_stride);
            result |= convert(conversion, bits, random >> (16 * part) << random_shift)
                      << (part * conversion->to_stride);
        }
        smf_put(warp, op, 0, lane, result);
    }
}

/* The quick handlers. Where the source is an integer of up to 32 bits, the mode is the number of
 * bits that it lacks. */

#define UNSIGNED(a) ((a) << mode >> mode)
#define SIGNED(a) ((int32_t)((a) << mode) >> mode)

SMF_UNARY(unsigned_to_32, uint32_t, uint32_t, UNSIGNED(a))
SMF_UNARY(signed_to_32, int32_t, uint32_t, SIGNED(a))
SMF_UNARY(unsigned_to_64, uint64_t, uint32_t, UNSIGNED(a))
SMF_UNARY(signed_to_64, int64_t, uint32_t, SIGNED(a))
SMF_UNARY(unsigned_to_float, float, uint32_t, UNSIGNED(a))
SMF_UNARY(signed_to_float, float, uint32_t, SIGNED(a))
SMF_UNARY(unsigned_to_double, double, uint32_t, UNSIGNED(a))
SMF_UNARY(signed_to_double, double, uint32_t, SIGNED(a))
SMF_UNARY(long_to_32, uint32_t, uint64_t, a)
SMF_UNARY(long_to_64, uint64_t, uint64_t, a)
SMF_UNARY(u64_to_float, float, uint64_t, a)
SMF_UNARY(s64_to_float, float, int64_t, a)
SMF_UNARY(u64_to_double, double, uint64_t, a)
SMF_UNARY(s64_to_double, double, int64_t, a)

static const smf_handler *quick_from_integer(struct smf_binder *binder,
                                             const struct conversion *conversion) {
    /* By the result, by whether the source is long, and by its sign. */
    static const smf_handler *const handlers[][2][2] = {
        {{unsigned_to_32, signed_to_32}, {long_to_32, long_to_32}},
        {{unsigned_to_64, signed_to_64}, {long_to_64, long_to_64}},
        {{unsigned_to_float, signed_to_float}, {u64_to_float, s64_to_float}},
        {{unsigned_to_double, signed_to_double}, {u64_to_double, s64_to_double}},
    };
    struct smf_width from = smf_width_of(conversion->from);
    if (conversion->flags & ~(uint32_t)FLUSHES || conversion->rounding != SMF_RN ||
        !smf_is_among(conversion->to, INTEGERS | SMF_FLOATS))
        return NULL;
    binder->op.mode = (32U - from.bits) & 31;
    size_t row =
        (smf_is_among(conversion->to, SMF_FLOATS) ? 2U : 0U) + (smf_bits_of(conversion->to) == 64);
    return handlers[row][from.bits == 64][from.is_signed];
}

/* For the others, the mode has the flags. */

#define IN(a) smf_flush(a, mode &FLUSHES)

SMF_INLINE int32_t to_s32(float value) {
    int32_t result = (int32_t)(fabsf(value) < 0x1p31F ? value : 0);
    result = value >= 0x1p31F ? INT32_MAX : result;
    return value <= -0x1p31F ? INT32_MIN : result;
}

SMF_INLINE uint32_t to_u32(float value) {
    float positive = value > 0 ? value : 0;
    return (uint32_t)(positive < 0x1p32F ? positive : 0) | (positive < 0x1p32F ? 0 : UINT32_MAX);
}

SMF_INLINE int32_t double_to_s32(double value) {
    double low = value > INT32_MIN ? value : INT32_MIN;
    return (int32_t)(low < INT32_MAX ? low : INT32_MAX);
}

/* With .rna. A GPU cuts a NaN short, and takes it for an infinity that is to be made finite. */
SMF_INLINE uint32_t to_tf32(uint32_t bits, uint32_t mode) {
    uint32_t rounded = (~bits & SMF_FLOAT_INFINITY ? bits + 0x1000 : bits) & ~0x1fffU;
    return rounded - (~rounded & SMF_FLOAT_INFINITY ? 0 : (mode / STAYS_FINITE & 1) * 0x2000);
}

#define ROUNDED(name, function)                                                                    \
    SMF_UNARY(name##_to_s32, int32_t, float, to_s32(function(IN(a))))                              \
    SMF_UNARY(name##_to_float, uint32_t, float, smf_canonical(function(IN(a))))
ROUNDED(nearest, rintf)
ROUNDED(truncated, truncf)
ROUNDED(floor, floorf)
ROUNDED(ceiling, ceilf)

SMF_UNARY(truncated_to_u32, uint32_t, float, to_u32(a))
SMF_UNARY(truncated_double_to_s32, int32_t, double, double_to_s32(a))
SMF_UNARY(saturate_float, float, float, smf_saturate(IN(a)))
SMF_UNARY(float_to_double, double, float, a)
SMF_UNARY(flushed_to_double, double, float, smf_as_float(flush(a)))
SMF_UNARY(double_to_float, float, double, a)
SMF_UNARY(double_to_flushed, float, double, smf_flush_result((float)a, (float)(2 * a)))
SMF_UNARY(float_to_tf32, uint32_t, uint32_t, to_tf32(a, mode))
SMF_UNARY(bfloat_to_float, uint32_t, uint32_t, a << 16)
SMF_UNARY(float_to_bfloat, uint32_t, float, smf_to_bfloat(a))
SMF_BINARY(floats_to_bfloats, uint32_t, float, float,
           (uint32_t)smf_to_bfloat(a) << 16 | smf_to_bfloat(b))

SMF_VECTORIZED(half_to_float) {
    const uint32_t *sources = smf_u32(warp, op, 1);
    uint32_t *results = smf_u32(warp, op, 0);
    uint16_t halves[SMF_LANES];
    float floats[SMF_LANES];
    SMF_ALL (lane)
        halves[lane] = (uint16_t)sources[lane];
    smf_from_halves(simd, floats, halves, SMF_LANES);
    SMF_ALL (lane)
        results[lane] = smf_canonical(floats[lane]);
}

SMF_INLINE void narrow(enum smf_simd simd, uint16_t *halves, const float *sources) {
    float floats[SMF_LANES];
    SMF_ALL (lane)
        floats[lane] = smf_as_float(smf_canonical(sources[lane]));
    smf_to_halves(simd, halves, floats, SMF_LANES);
}

SMF_VECTORIZED(float_to_half) {
    uint32_t *results = smf_u32(warp, op, 0);
    uint16_t halves[SMF_LANES];
    narrow(simd, halves, smf_f32(warp, op, 1));
    SMF_ALL (lane)
        results[lane] = halves[lane];
}

SMF_VECTORIZED(floats_to_halves) {
    uint32_t *results = smf_u32(warp, op, 0);
    uint16_t high[SMF_LANES], low[SMF_LANES];
    narrow(simd, high, smf_f32(warp, op, 1));
    narrow(simd, low, smf_f32(warp, op, 2));
    SMF_ALL (lane)
        results[lane] = (uint32_t)high[lane] << 16 | low[lane];
}

static const struct quick {
    uint8_t to, from, rounding;
    bool is_integral;
    uint8_t flags, optional_flags;
    const smf_handler *handlers;
} quick_ones[] = {
    {SMF_S32, SMF_F32, SMF_RN, true, 0, FLUSHES | SATURATES, nearest_to_s32},
    {SMF_S32, SMF_F32, SMF_RZ, true, 0, FLUSHES | SATURATES, truncated_to_s32},
    {SMF_S32, SMF_F32, SMF_RM, true, 0, FLUSHES | SATURATES, floor_to_s32},
    {SMF_S32, SMF_F32, SMF_RP, true, 0, FLUSHES | SATURATES, ceiling_to_s32},
    {SMF_U32, SMF_F32, SMF_RZ, true, 0, FLUSHES | SATURATES, truncated_to_u32},
    {SMF_S32, SMF_F64, SMF_RZ, true, 0, SATURATES, truncated_double_to_s32},
    {SMF_F32, SMF_F32, SMF_RN, true, 0, FLUSHES, nearest_to_float},
    {SMF_F32, SMF_F32, SMF_RZ, true, 0, FLUSHES, truncated_to_float},
    {SMF_F32, SMF_F32, SMF_RM, true, 0, FLUSHES, floor_to_float},
    {SMF_F32, SMF_F32, SMF_RP, true, 0, FLUSHES, ceiling_to_float},
    {SMF_F32, SMF_F32, SMF_RN, false, SATURATES, FLUSHES, saturate_float},
    {SMF_F32, SMF_F32, SMF_RN, false, 0, 0, unsigned_to_32},
    {SMF_F64, SMF_F64, SMF_RN, false, 0, 0, long_to_64},
    {SMF_F64, SMF_F32, SMF_RN, false, 0, 0, float_to_double},
    {SMF_F64, SMF_F32, SMF_RN, false, FLUSHES, 0, flushed_to_double},
    {SMF_F32, SMF_F64, SMF_RN, false, 0, 0, double_to_float},
    {SMF_F32, SMF_F64, SMF_RN, false, FLUSHES, 0, double_to_flushed},
    {SMF_TF32, SMF_F32, SMF_RNA, false, 0, STAYS_FINITE, float_to_tf32},
    {SMF_F32, SMF_F16, SMF_RN, false, 0, FLUSHES, half_to_float},
    {SMF_F16, SMF_F32, SMF_RN, false, 0, FLUSHES, float_to_half},
    {SMF_F16X2, SMF_F32, SMF_RN, false, 0, 0, floats_to_halves},
    {SMF_F32, SMF_BF16, SMF_RN, false, 0, 0, bfloat_to_float},
    {SMF_BF16, SMF_F32, SMF_RN, false, 0, 0, float_to_bfloat},
    {SMF_BF16X2, SMF_F32, SMF_RN, false, 0, 0, floats_to_bfloats},
};

static const smf_handler *quick_from_real(struct smf_binder *binder,
                                          const struct conversion *conversion, enum smf_scalar to,
                                          enum smf_scalar from) {
    binder->op.mode = conversion->flags;
    for (size_t i = 0; i < sizeof quick_ones / sizeof *quick_ones; i++) {
        const struct quick *quick = &quick_ones[i];
        if (quick->to == to && quick->from == from && quick->rounding == conversion->rounding &&
            quick->is_integral == conversion->is_integral &&
            (conversion->flags & ~(uint32_t)quick->optional_flags) == quick->flags)
            return quick->handlers;
    }
    return NULL;
}

static void take_modifiers(struct smf_binder *binder, struct conversion *conversion) {
    int rounding = smf_take_one(binder, "rni rzi rmi rpi");
    conversion->is_integral = rounding >= 0;
    if (rounding < 0)
        rounding = smf_take_one(binder, SMF_ROUNDINGS " rna");
    conversion->rounding = (enum smf_rounding)SMF_MAX(rounding, 0);
    conversion->flags =
        smf_take_flag(binder, "ftz", FLUSHES) | smf_take_flag(binder, "sat", SATURATES) |
        smf_take_flag(binder, "relu", RECTIFIES) | smf_take_flag(binder, "satfinite", STAYS_FINITE);
    if (conversion->parts == 2 && conversion->from == SMF_F32 &&
        smf_is_among(conversion->to, SMF_HALVES))
        conversion->flags |= smf_take_flag(binder, "rs", IS_STOCHASTIC);
}

static smf_handler bind_cvt(struct smf_binder *binder) {
    enum smf_scalar to = smf_take_type_of(binder, CONVERTIBLE | SMF_SET(SMF_TF32));
    enum smf_scalar from = smf_take_type_of(binder, CONVERTIBLE);
    struct conversion conversion = {.to = smf_part_of(to), .from = smf_part_of(from)};
    conversion.parts = conversion.to == to ? 1 : 2;
    conversion.to_stride = smf_bits_of(to) / 2;
    conversion.from_stride = conversion.from == from ? 0 : smf_bits_of(from) / 2;
    if (binder->has_failed ||
        (conversion.parts == 1 ? conversion.from_stride != 0 : smf_is_among(from, INTEGERS)))
        return NULL;
    take_modifiers(binder, &conversion);
    smf_operands(binder, to, from, conversion.from_stride ? 1 : conversion.parts);
    smf_sources(binder, SMF_B32, conversion.flags / IS_STOCHASTIC & 1);
    const smf_handler *quick = smf_is_among(from, INTEGERS)
                                   ? quick_from_integer(binder, &conversion)
                                   : quick_from_real(binder, &conversion, to, from);
    if (quick)
        return quick[binder->simd];
    struct conversion *kept = smf_binder_alloc(binder, 1, sizeof *kept);
    *kept = conversion;
    binder->op.data = kept;
    return convert_any;
}

/* cvt.pack. The mode is the type of a part. */
static void pack(SMF_HANDLER_PARAMETERS) {
    struct smf_width width = smf_width_of((enum smf_scalar)op->mode);
    SMF_EACH_LANE (lane, lanes) {
        uint64_t result = op->slot_count > 3 ? smf_u32(warp, op, 3)[lane] : 0;
        for (size_t slot = 1; slot <= 2; slot++) {
            int64_t part = smf_clamp((int32_t)smf_u32(warp, op, slot)[lane], width);
            result = result << width.bits | ((uint64_t)part & smf_ones(width.bits));
        }
        smf_u32(warp, op, 0)[lane] = (uint32_t)result;
    }
}

static smf_handler bind_pack(struct smf_binder *binder) {
    uint64_t nibbles = SMF_SET(SMF_U2) | SMF_SET(SMF_S2) | SMF_SET(SMF_U4) | SMF_SET(SMF_S4);
    enum smf_scalar part =
        smf_take_type_of(binder, nibbles | (INTEGERS & ~(SMF_WORDS | SMF_LONGS)));
    binder->op.mode = part;
    smf_operands(binder, SMF_U32, smf_take_type_of(binder, SMF_SET(SMF_S32)), 2);
    if (smf_bits_of(part) < 16)
        smf_source(binder, smf_take_type_of(binder, SMF_SET(SMF_B32)));
    return smf_take(binder, "sat") ? pack : NULL;
}

const struct smf_instruction_row smf_conversion_rows[] = {
    {"cvt", bind_cvt},
    {"cvt.pack", bind_pack},
    {NULL, NULL},
};
