/* What compilers do not vectorise well by themselves, for each kind of processor. `simd` is that of
 * the handler, and so a constant. */
#ifndef SMF_VECTORS_H
#define SMF_VECTORS_H

#include "machine/execute.h"

#if SMF_HAS_X86_PATHS
#include <immintrin.h>

SMF_AVX2 static inline uint32_t smf_mask_avx2(const uint32_t *truths) {
    uint32_t mask = 0;
    for (unsigned i = 0; i < SMF_LANES; i += 8)
        mask |= (uint32_t)_mm256_movemask_ps(_mm256_loadu_ps((const void *)(truths + i))) << i;
    return mask;
}

SMF_AVX512 static inline uint32_t smf_mask_avx512(const uint32_t *truths) {
    return _mm512_kunpackw(_mm512_movepi32_mask(_mm512_loadu_si512(truths + 16)),
                           _mm512_movepi32_mask(_mm512_loadu_si512(truths)));
}

SMF_AVX512 static inline bool smf_equal_avx512(const uint32_t *a, const uint32_t *b) {
    return _kortestz_mask16_u8(
        _mm512_cmpneq_epi32_mask(_mm512_loadu_si512(a), _mm512_loadu_si512(b)),
        _mm512_cmpneq_epi32_mask(_mm512_loadu_si512(a + 16), _mm512_loadu_si512(b + 16)));
}

/* From at most 64 words, which are all that it reads. */
SMF_AVX512 static inline void smf_permute_avx512(uint32_t *result, const uint8_t *from,
                                                 const uint32_t *steps, uint32_t words) {
    uint64_t present = _bzhi_u64(UINT64_MAX, words);
    __m512i parts[4];
    /* A load waits for its cache line even if its mask is empty. */
    if (words <= 16) {
        parts[0] = _mm512_maskz_loadu_epi32((__mmask16)present, from);
        for (unsigned i = 0; i < SMF_LANES; i += 16)
            _mm512_storeu_si512(result + i,
                                _mm512_permutexvar_epi32(
                                    _mm512_srli_epi32(_mm512_loadu_si512(steps + i), 2), parts[0]));
        return;
    }
    for (unsigned i = 0; i < 4; i++)
        parts[i] = _mm512_maskz_loadu_epi32((__mmask16)(present >> 16 * i), from + (64 * i));
    for (unsigned i = 0; i < SMF_LANES; i += 16) {
        __m512i index = _mm512_srli_epi32(_mm512_loadu_si512(steps + i), 2);
        _mm512_storeu_si512(result + i, _mm512_mask_blend_epi32(
                                            _mm512_test_epi32_mask(index, _mm512_set1_epi32(32)),
                                            _mm512_permutex2var_epi32(parts[0], index, parts[1]),
                                            _mm512_permutex2var_epi32(parts[2], index, parts[3])));
    }
}

/* The values of some lanes, to be picked by their rank among those. */
struct smf_packed_lanes {
    __m512i low, high, low_count;
};

SMF_AVX512 static inline struct smf_packed_lanes smf_pack_avx512(const uint32_t *values,
                                                                 uint32_t lanes) {
    return (struct smf_packed_lanes){
        _mm512_maskz_compress_epi32((__mmask16)lanes, _mm512_loadu_si512(values)),
        _mm512_maskz_compress_epi32((__mmask16)(lanes >> 16), _mm512_loadu_si512(values + 16)),
        _mm512_set1_epi32(__builtin_popcount(lanes & UINT16_MAX))};
}

SMF_AVX512 static inline __m512i smf_pick_avx512(struct smf_packed_lanes packed, __m512i ranks) {
    __m512i gap = _mm512_sub_epi32(_mm512_set1_epi32(16), packed.low_count);
    __mmask16 is_high = _mm512_cmpge_epu32_mask(ranks, packed.low_count);
    return _mm512_permutex2var_epi32(packed.low, _mm512_mask_add_epi32(ranks, is_high, ranks, gap),
                                     packed.high);
}

SMF_AVX512 static inline __m512i smf_count_from_avx512(int first) {
    return _mm512_add_epi32(_mm512_set1_epi32(first),
                            _mm512_set_epi32(15, 14, 13, 12, 11, 10, 9, 8, 7, 6, 5, 4, 3, 2, 1, 0));
}

SMF_AVX512 static inline uint64_t smf_rising_words_avx512(const uint32_t *steps, uint32_t lanes) {
    struct smf_packed_lanes packed = smf_pack_avx512(steps, lanes);
    __m512i bits = _mm512_setzero_si512();
    uint32_t falls = 0;
    for (int i = 0; i < SMF_LANES; i += 16) {
        falls |=
            (uint32_t)_mm512_cmpge_epu32_mask(smf_pick_avx512(packed, smf_count_from_avx512(i)),
                                              smf_pick_avx512(packed, smf_count_from_avx512(i + 1)))
            << i;
        __m512i words = _mm512_srli_epi32(_mm512_loadu_si512(steps + i), 2);
        __m512i one = _mm512_set1_epi64(1);
        bits |=
            _mm512_rolv_epi64(one, words) | _mm512_rolv_epi64(one, _mm512_srli_epi64(words, 32));
    }
    return _bzhi_u32(falls, (unsigned)__builtin_popcount(lanes) - 1)
               ? 0
               : (uint64_t)_mm512_reduce_or_epi64(bits);
}

SMF_AVX512 static inline void smf_spread_avx512(uint8_t *to, const uint32_t *values, uint32_t lanes,
                                                uint64_t words) {
    struct smf_packed_lanes packed = smf_pack_avx512(values, lanes);
    for (unsigned i = 0; i < 4 && words >> 16 * i; i++) {
        __mmask16 part = (__mmask16)(words >> 16 * i);
        __m512i ranks = _mm512_maskz_expand_epi32(
            part, smf_count_from_avx512(__builtin_popcountll(_bzhi_u64(words, 16 * i))));
        _mm512_mask_storeu_epi32(to + (64 * i), part, smf_pick_avx512(packed, ranks));
    }
}

#endif

/* Of lanes that are all ones or 0. */
SMF_INLINE uint32_t smf_mask_of(enum smf_simd simd, const uint32_t *truths) {
#if SMF_HAS_X86_PATHS
    if (simd != SMF_SIMD_PORTABLE)
        return simd == SMF_SIMD_AVX2 ? smf_mask_avx2(truths) : smf_mask_avx512(truths);
#endif
    (void)simd;
    uint32_t mask = 0;
    for (unsigned lane = 0; lane < SMF_LANES; lane++)
        mask |= truths[lane] & 1U << lane;
    return mask;
}

SMF_INLINE bool smf_lanes_equal(enum smf_simd simd, const uint32_t *a, const uint32_t *b) {
#if SMF_HAS_X86_PATHS
    if (simd == SMF_SIMD_AVX512)
        return smf_equal_avx512(a, b);
#endif
    (void)simd;
    uint32_t differences = 0;
    SMF_ALL (lane)
        differences |= a[lane] ^ b[lane];
    return !differences;
}

/* Each lane gets the word that is its step of bytes past `from`. All lie within `span` bytes. */
SMF_INLINE void smf_gather_words(enum smf_simd simd, uint32_t *result, const uint8_t *from,
                                 const uint32_t *steps, uint64_t span) {
#if SMF_HAS_X86_PATHS
    if (simd == SMF_SIMD_AVX512 && span <= 256) {
        smf_permute_avx512(result, from, steps, (uint32_t)span / 4);
        return;
    }
#endif
    (void)simd;
    (void)span;
    SMF_ALL (lane)
        result[lane] = *(const uint32_t *)(from + steps[lane]);
}

/* The `words` of an access of 4 bytes a lane, or 0 where they would save no time. */
SMF_INLINE uint64_t smf_rising_words(enum smf_simd simd, const uint32_t *steps, uint32_t lanes,
                                     uint64_t span) {
#if SMF_HAS_X86_PATHS
    if (simd == SMF_SIMD_AVX512 && span <= 256)
        return smf_rising_words_avx512(steps, lanes);
#endif
    (void)simd, (void)steps, (void)lanes, (void)span;
    return 0;
}

/* Stores the values of the lanes, in turn, to those words. */
SMF_INLINE void smf_spread_words(enum smf_simd simd, uint8_t *to, const uint32_t *values,
                                 uint32_t lanes, uint64_t words) {
#if SMF_HAS_X86_PATHS
    if (simd == SMF_SIMD_AVX512) {
        smf_spread_avx512(to, values, lanes, words);
        return;
    }
#endif
    (void)simd;
    SMF_EACH_LANE (lane, lanes) {
        ((uint32_t *)to)[__builtin_ctzll(words)] = values[lane];
        words &= words - 1;
    }
}

/* Makes the table name[enum smf_simd] of a function that is no handler, from name##_body, which
 * takes `simd` after the same parameters. */
#define SMF_LIST(...) __VA_ARGS__
#if SMF_HAS_X86_PATHS
#define SMF_FOR_EACH_SIMD(result, name, parameters, arguments)                                     \
    static result name##_portable parameters {                                                     \
        return name##_body(SMF_LIST arguments, SMF_SIMD_PORTABLE);                                 \
    }                                                                                              \
    SMF_AVX2 static result name##_avx2 parameters {                                                \
        return name##_body(SMF_LIST arguments, SMF_SIMD_AVX2);                                     \
    }                                                                                              \
    SMF_AVX512 static result name##_avx512 parameters {                                            \
        return name##_body(SMF_LIST arguments, SMF_SIMD_AVX512);                                   \
    }                                                                                              \
    __typeof__(name##_portable) *const name[SMF_SIMD_COUNT] = {name##_portable, name##_avx2,       \
                                                               name##_avx512}
#else
#define SMF_FOR_EACH_SIMD(result, name, parameters, arguments)                                     \
    static result name##_any parameters {                                                          \
        return name##_body(SMF_LIST arguments, SMF_SIMD_PORTABLE);                                 \
    }                                                                                              \
    __typeof__(name##_any) *const name[SMF_SIMD_COUNT] = {name##_any, name##_any, name##_any}
#endif

#endif
