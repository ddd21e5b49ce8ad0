/* Floats, halves and bfloat16s at the top of a word, where one piece of code can order them all. A
 * `mode` has the format's infinity in its upper half, and these flags in its lower. */
#ifndef SMF_EXTREMES_H
#define SMF_EXTREMES_H

#include "machine/arithmetic/formats.h"

enum {
    SMF_IS_MAX = 1 << 0,
    SMF_FLUSHES = 1 << 1,
    SMF_SPREADS_NAN = 1 << 2,
    SMF_BY_SIZE = 1 << 3,
    SMF_XORS_SIGNS = 1 << 4,
};

static inline uint32_t smf_infinity_at_top(enum smf_scalar type) {
    return type == SMF_F16 ? (uint32_t)SMF_HALF_INFINITY << 16 : SMF_FLOAT_INFINITY;
}

/* All ones if the mode has the flag. */
SMF_INLINE uint32_t smf_if(uint32_t mode, uint32_t flag) {
    return 0 - (mode / flag & 1);
}

SMF_INLINE bool smf_is_nan_at_top(uint32_t a, uint32_t mode) {
    return (int32_t)(a & ~SMF_SIGN) > (int32_t)(mode & 0xffff0000U);
}

SMF_INLINE uint32_t smf_flush_at_top(uint32_t a, uint32_t mode) {
    return a & mode & 0xffff0000U ? a : a & (SMF_SIGN | ~smf_if(mode, SMF_FLUSHES));
}

/* -0 is less than +0. */
SMF_INLINE uint32_t smf_extreme(uint32_t a, uint32_t b, uint32_t mode) {
    uint32_t kept = ~(SMF_SIGN & smf_if(mode, SMF_BY_SIZE)), flip = smf_if(mode, SMF_IS_MAX);
    uint32_t x = smf_flush_at_top(a, mode) & kept, y = smf_flush_at_top(b, mode) & kept;
    int32_t x_rank = (int32_t)(x ^ (uint32_t)((int32_t)x >> 31) >> 1 ^ flip);
    int32_t y_rank = (int32_t)(y ^ (uint32_t)((int32_t)y >> 31) >> 1 ^ flip);
    uint32_t x_nan = 0U - smf_is_nan_at_top(a, mode), y_nan = 0U - smf_is_nan_at_top(b, mode);
    uint32_t takes_x = ((0U - (x_rank < y_rank)) | y_nan) & ~x_nan;
    uint32_t sign = (a ^ b) & SMF_SIGN & smf_if(mode, SMF_XORS_SIGNS);
    uint32_t is_nan = (x_nan & y_nan) | ((x_nan | y_nan) & smf_if(mode, SMF_SPREADS_NAN));
    return is_nan ? SMF_FLOAT_NAN : (x & takes_x) | (y & ~takes_x) | sign;
}

#endif
