/* One encoder and one decoder for all floating-point formats, in every rounding mode. */
#include "machine/arithmetic/formats.h"

#include <math.h>

enum specials { HAS_BOTH, HAS_ONLY_NAN, HAS_NEITHER }; /* of infinity and NaN */

static const struct float_format {
    uint8_t exponent_bits, fraction_bits, specials;
    uint8_t padding; /* bits below the fraction */
    bool is_unsigned;
} formats[SMF_SCALAR_COUNT] = {
    [SMF_F64] = {11, 52, HAS_BOTH, 0, false},    [SMF_F32] = {8, 23, HAS_BOTH, 0, false},
    [SMF_TF32] = {8, 10, HAS_BOTH, 13, false},   [SMF_F16] = {5, 10, HAS_BOTH, 0, false},
    [SMF_BF16] = {8, 7, HAS_BOTH, 0, false},     [SMF_E5M2] = {5, 2, HAS_BOTH, 0, false},
    [SMF_E4M3] = {4, 3, HAS_ONLY_NAN, 0, false}, [SMF_E3M2] = {3, 2, HAS_NEITHER, 0, false},
    [SMF_E2M3] = {2, 3, HAS_NEITHER, 0, false},  [SMF_E2M1] = {2, 1, HAS_NEITHER, 0, false},
    [SMF_UE8M0] = {8, 0, HAS_ONLY_NAN, 0, true}, [SMF_UE4M3] = {4, 3, HAS_ONLY_NAN, 0, true},
};

enum smf_scalar smf_part_of(enum smf_scalar type) {
    static const uint8_t parts[SMF_SCALAR_COUNT] = {
        [SMF_U16X2] = SMF_U16,   [SMF_S16X2] = SMF_S16,     [SMF_F16X2] = SMF_F16,
        [SMF_BF16X2] = SMF_BF16, [SMF_F32X2] = SMF_F32,     [SMF_E4M3X2] = SMF_E4M3,
        [SMF_E5M2X2] = SMF_E5M2, [SMF_E3M2X2] = SMF_E3M2,   [SMF_E2M3X2] = SMF_E2M3,
        [SMF_E2M1X2] = SMF_E2M1, [SMF_UE8M0X2] = SMF_UE8M0,
    };
    return parts[type] ? (enum smf_scalar)parts[type] : type;
}

static int bias_of(const struct float_format *format) {
    return (int)smf_ones(format->exponent_bits - 1U);
}

static uint64_t fraction_mask(const struct float_format *format) {
    return ((uint64_t)1 << format->fraction_bits) - 1;
}

/* Without the sign. */
static uint64_t all_ones(const struct float_format *format) {
    return ((uint64_t)1 << (format->exponent_bits + format->fraction_bits)) - 1;
}

static uint64_t largest_finite(const struct float_format *format) {
    if (format->specials == HAS_BOTH)
        return all_ones(format) - fraction_mask(format) - 1;
    return all_ones(format) - (format->specials == HAS_ONLY_NAN);
}

/* ue8m0 has no fraction, and so no subnormal numbers and no zero. */
static int lowest_normal_field(const struct float_format *format) {
    return format->fraction_bits != 0;
}

double smf_decode_real(enum smf_scalar type, uint64_t bits) {
    const struct float_format *format = &formats[type];
    if (type == SMF_F64)
        return smf_as_double(bits);
    bits >>= format->padding;
    uint64_t size = bits & all_ones(format), fraction = size & fraction_mask(format);
    double sign = !format->is_unsigned && bits & (all_ones(format) + 1) ? -1 : 1;
    if (size > largest_finite(format))
        return copysign(format->specials == HAS_BOTH && !fraction ? INFINITY : NAN, sign);
    int field = (int)(size >> format->fraction_bits);
    if (field >= lowest_normal_field(format))
        fraction |= (uint64_t)1 << format->fraction_bits;
    else
        field++;
    int exponent = field - bias_of(format) - format->fraction_bits;
    return sign * (double)fraction * smf_as_double((uint64_t)(exponent + 1023) << 52);
}

/* significand * 2^exponent */
struct number {
    bool is_negative;
    uint64_t significand;
    int exponent;
};

/* A number is rounded away from zero if adding this to its dropped bits gives a carry. */
struct rule {
    uint64_t addend;
    bool ties_to_even, stays_finite;
};

static struct rule rule_for(enum smf_rounding rounding, bool is_negative, bool stays_finite) {
    if (rounding == SMF_RN || rounding == SMF_RNA)
        return (struct rule){(uint64_t)1 << 63, rounding == SMF_RN, stays_finite};
    bool grows = rounding == (is_negative ? SMF_RM : SMF_RP);
    return (struct rule){grows ? UINT64_MAX : 0, false, stays_finite || !grows};
}

/* Of a number that is not zero. It may be past the largest finite one. */
static uint64_t rounded_size(const struct float_format *format, struct number number,
                             struct rule rule) {
    int zeros = __builtin_clzll(number.significand);
    uint64_t top = number.significand << zeros;
    int field = number.exponent + 63 - zeros + bias_of(format);
    int lacking = field < lowest_normal_field(format) ? lowest_normal_field(format) - field : 0;
    if (lacking && !format->fraction_bits)
        return 0;
    int shift = 63 - format->fraction_bits + lacking;
    uint64_t kept = 0, dropped = 1;
    if (shift < 64) {
        kept = top >> shift;
        dropped = top << (64 - shift);
    } else if (shift < 128) {
        dropped = top >> (shift - 64) | ((top & smf_ones((unsigned)shift - 64)) != 0);
    }
    /* The leading one of a normal number adds 1 to the field. */
    uint64_t size = kept + ((uint64_t)(field + lacking - 1) << format->fraction_bits);
    return size + (dropped + rule.addend - (rule.ties_to_even && !(size & 1)) < dropped);
}

static uint64_t finish(const struct float_format *format, bool is_negative, uint64_t size,
                       bool stays_finite) {
    uint64_t largest = largest_finite(format);
    /* ue8m0 overflows to its NaN. */
    bool may_overflow = !stays_finite && (format->specials == HAS_BOTH || !format->fraction_bits);
    if (size > largest)
        size = largest + may_overflow;
    return (size | (is_negative && !format->is_unsigned ? all_ones(format) + 1 : 0))
           << format->padding;
}

static uint64_t encode(const struct float_format *format, struct number number, struct rule rule) {
    uint64_t size = number.significand ? rounded_size(format, number, rule) : 0;
    return finish(format, number.is_negative, size, rule.stays_finite);
}

static uint64_t encode_double(const struct float_format *format, double value, struct rule rule,
                              bool stays_finite) {
    uint64_t bits = smf_double_bits(value), field = bits >> 52 & 0x7ff;
    if (isnan(value))
        return all_ones(format) << format->padding;
    if (isinf(value))
        return finish(format, value < 0, UINT64_MAX, stays_finite);
    struct number number = {bits >> 63, (bits & smf_ones(52)) | (uint64_t)(field != 0) << 52,
                            (int)(field ? field : 1) - 1075};
    return encode(format, number, rule);
}

uint64_t smf_encode_real(enum smf_scalar type, double value, enum smf_rounding rounding,
                         bool stays_finite) {
    bool is_negative = value < 0 && !formats[type].is_unsigned;
    return encode_double(&formats[type], value, rule_for(rounding, is_negative, stays_finite),
                         stays_finite);
}

uint64_t smf_encode_integer(enum smf_scalar type, bool is_negative, uint64_t magnitude,
                            enum smf_rounding rounding) {
    return encode(&formats[type], (struct number){is_negative, magnitude, 0},
                  rule_for(rounding, is_negative, false));
}

uint64_t smf_encode_stochastic(enum smf_scalar type, double value, uint32_t random,
                               bool stays_finite) {
    struct rule rule = {(uint64_t)random << 32, false, stays_finite};
    return encode_double(&formats[type], value, rule, stays_finite);
}
