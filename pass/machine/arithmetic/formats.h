/* The floating-point formats of PTX. A `type` here is that of one number: SMF_F64, SMF_F32,
 * SMF_TF32, SMF_F16, SMF_BF16, or one from SMF_E4M3 to SMF_UE4M3. */
#ifndef SMF_FORMATS_H
#define SMF_FORMATS_H

#include "machine/execute.h"

#include <string.h>

#if SMF_HAS_X86_PATHS
#include <immintrin.h>
#endif

/* The first four are in the order of SMF_ROUNDINGS. A tie goes to even, or for .rna away from zero.
 */
enum smf_rounding { SMF_RN, SMF_RZ, SMF_RM, SMF_RP, SMF_RNA };
#define SMF_ROUNDINGS "rn rz rm rp"

/* The type of each part of a pair, such as SMF_F16X2. Any other is returned as it is. */
enum smf_scalar smf_part_of(enum smf_scalar type);

/* Exact. The bits above the format's are ignored, as are the low 13 of a tf32. */
double smf_decode_real(enum smf_scalar type, uint64_t bits);

/* What is too large becomes the largest finite number if `stays_finite`, or if the format has no
 * infinity. A NaN becomes all ones but for the sign. */
uint64_t smf_encode_real(enum smf_scalar type, double value, enum smf_rounding rounding,
                         bool stays_finite);
uint64_t smf_encode_integer(enum smf_scalar type, bool is_negative, uint64_t magnitude,
                            enum smf_rounding rounding);
/* Rounds away from zero if adding `random` to the first 32 bits that are dropped gives a carry. */
uint64_t smf_encode_stochastic(enum smf_scalar type, double value, uint32_t random,
                               bool stays_finite);

/* The rest has no branch, so that loops over it vectorise. */

#define SMF_SIGN 0x80000000U
#define SMF_FLOAT_NAN 0x7fffffffU /* the only one that a GPU's arithmetic gives */
#define SMF_FLOAT_INFINITY 0x7f800000U
#define SMF_DOUBLE_QUIET ((uint64_t)1 << 51)
enum {
    SMF_HALF_NAN = 0x7fff, /* of a bfloat16 too */
    SMF_HALF_INFINITY = 0x7c00,
    SMF_HALF_ONE = 0x3c00,
    SMF_BFLOAT_INFINITY = 0x7f80,
    SMF_BFLOAT_ONE = 0x3f80,
    SMF_OOB_NAN = 0x7ff7, /* what a tensor copy fills 16-bit elements with */
};

#define SMF_BIT_CAST(name, to, from)                                                               \
    SMF_INLINE to name(from value) {                                                               \
        to result;                                                                                 \
        memcpy(&result, &value, sizeof result);                                                    \
        return result;                                                                             \
    }
SMF_BIT_CAST(smf_as_float, float, uint32_t)
SMF_BIT_CAST(smf_as_double, double, uint64_t)
SMF_BIT_CAST(smf_float_bits, uint32_t, float)
SMF_BIT_CAST(smf_double_bits, uint64_t, double)

SMF_INLINE bool smf_is_nan(float value) {
    return __builtin_isunordered(value, value);
}

SMF_INLINE uint32_t smf_canonical(float value) {
    return smf_is_nan(value) ? SMF_FLOAT_NAN : smf_float_bits(value);
}

/* A double's NaN goes through arithmetic, and is made quiet. Processors differ in which of several
 * they take, and in the one that they make, so these two decide that. */

SMF_INLINE uint64_t smf_nan_or(double source, uint64_t otherwise) {
    return __builtin_isunordered(source, source) ? smf_double_bits(source) | SMF_DOUBLE_QUIET
                                                 : otherwise;
}

SMF_INLINE uint64_t smf_made_double(double result) {
    return __builtin_isunordered(result, result) ? 0xfff8000000000000U : smf_double_bits(result);
}

/* If `flushes`, a subnormal number becomes the zero of its sign. */
SMF_INLINE float smf_flush(float value, bool flushes) {
    uint32_t bits = smf_float_bits(value);
    uint32_t kept = SMF_SIGN | ((uint32_t)flushes - 1);
    return smf_as_float(bits & SMF_FLOAT_INFINITY ? bits : bits & kept);
}

/* The same for a result, which is subnormal if it would be so with no limit to the exponent. So it
 * may have been rounded up to the least normal number; `doubled` is twice the exact result,
 * rounded. */
SMF_INLINE float smf_flush_result(float result, float doubled) {
    bool is_tiny = (__builtin_fabsf(result) <= 0x1p-126F) & (__builtin_fabsf(doubled) < 0x1p-125F);
    return smf_as_float(smf_float_bits(result) & (is_tiny ? SMF_SIGN : UINT32_MAX));
}

/* To [+0, 1]. A NaN becomes 0. */
SMF_INLINE float smf_saturate(float value) {
    float positive = value > 0 ? value : 0;
    return positive < 1 ? positive : 1;
}

SMF_INLINE float smf_from_bfloat(uint32_t bits) {
    return smf_as_float(bits << 16);
}

SMF_INLINE uint16_t smf_to_bfloat(float value) {
    uint32_t bits = smf_float_bits(value);
    return (uint16_t)(smf_is_nan(value) ? SMF_HALF_NAN : (bits + 0x7fff + (bits >> 16 & 1)) >> 16);
}

SMF_INLINE float smf_from_half(uint32_t bits) {
    uint32_t size = bits & 0x7fff;
    uint32_t normal = (size << 13) + (size >= SMF_HALF_INFINITY ? 224U << 23 : 112U << 23);
    uint32_t subnormal = smf_float_bits((float)(int32_t)size * 0x1p-24F);
    return smf_as_float((size < 0x400 ? subnormal : normal) | (bits & 0x8000) << 16);
}

SMF_INLINE uint16_t smf_to_half(float value) {
    uint32_t bits = smf_float_bits(value), size = bits & ~SMF_SIGN;
    uint32_t normal = (size - (112U << 23) + 0xfff + (size >> 13 & 1)) >> 13;
    /* The last place of 0.5 is that of a subnormal half, so the addition does the rounding. */
    uint32_t subnormal = smf_float_bits(smf_as_float(size) + 0.5F) - smf_float_bits(0.5F);
    uint32_t finite = size < 113U << 23 ? subnormal : normal;
    uint32_t result = (size < 143U << 23 ? finite : SMF_HALF_INFINITY) | (bits >> 16 & 0x8000);
    return (uint16_t)(size > SMF_FLOAT_INFINITY ? SMF_HALF_NAN : result);
}

/* Arrays of halves, whose length is a multiple of 16. Compilers do not use F16C in loops of their
 * own accord. A NaN stays one, and no more is promised of it. */

#if SMF_HAS_X86_PATHS
SMF_AVX2 static inline void smf_from_8_halves(float *to, const uint16_t *from) {
    _mm256_storeu_ps(to, _mm256_cvtph_ps(_mm_loadu_si128((const void *)from)));
}

SMF_AVX512 static inline void smf_from_16_halves(float *to, const uint16_t *from) {
    _mm512_storeu_ps(to, _mm512_cvtph_ps(_mm256_loadu_si256((const void *)from)));
}

/* These store whole vectors, which the loop after them can load without a stall. */
SMF_AVX2 static inline void smf_to_16_halves(uint16_t *to, const float *from) {
    _mm256_storeu_si256((void *)to, _mm256_set_m128i(_mm256_cvtps_ph(_mm256_loadu_ps(from + 8), 0),
                                                     _mm256_cvtps_ph(_mm256_loadu_ps(from), 0)));
}

SMF_AVX512 static inline void smf_to_32_halves(uint16_t *to, const float *from) {
    __m512i low = _mm512_castsi256_si512(_mm512_cvtps_ph(_mm512_loadu_ps(from), 0));
    __m256i high = _mm512_cvtps_ph(_mm512_loadu_ps(from + 16), 0);
    _mm512_storeu_si512(to, _mm512_inserti64x4(low, high, 1));
}
#endif

SMF_INLINE void smf_from_halves(enum smf_simd simd, float *to, const uint16_t *from, size_t count) {
    size_t i = 0;
#if SMF_HAS_X86_PATHS
    for (; simd == SMF_SIMD_AVX512 && i < count; i += 16)
        smf_from_16_halves(to + i, from + i);
    for (; simd == SMF_SIMD_AVX2 && i < count; i += 8)
        smf_from_8_halves(to + i, from + i);
#endif
    (void)simd;
    for (; i < count; i++)
        to[i] = smf_from_half(from[i]);
}

SMF_INLINE void smf_to_halves(enum smf_simd simd, uint16_t *to, const float *from, size_t count) {
    size_t i = 0;
#if SMF_HAS_X86_PATHS
    for (; simd == SMF_SIMD_AVX512 && i + 32 <= count; i += 32)
        smf_to_32_halves(to + i, from + i);
    for (; simd != SMF_SIMD_PORTABLE && i < count; i += 16)
        smf_to_16_halves(to + i, from + i);
#endif
    (void)simd;
    for (; i < count; i++)
        to[i] = smf_to_half(from[i]);
}

#endif
