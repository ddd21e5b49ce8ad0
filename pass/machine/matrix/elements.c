/* Takes a matrix's elements out of their bytes, and makes a float of each. */
#include "machine/matrix/product.h"

enum { WORDS = SMF_CHUNK / 4 };

void smf_unpack_chunk(uint8_t chunk[SMF_CHUNK], unsigned bits, unsigned shift) {
    uint64_t halves[2];
    memcpy(&halves[0], chunk, sizeof *halves);
    memcpy(&halves[1], chunk + bits, sizeof *halves);
    for (unsigned i = 0; i < SMF_CHUNK; i++)
        chunk[i] = (uint8_t)((halves[i / 8] >> (i % 8 * bits) & smf_ones(bits)) << shift);
}

SMF_INLINE void spread_chunk(uint32_t *restrict to, const uint32_t *restrict from, unsigned width,
                             unsigned bits) {
    uint32_t words[WORDS][SMF_STRIP];
    SMF_EACH_OF (row, width)
        for (size_t word = 0; word < WORDS; word++)
            words[word][row] = from[(row * WORDS) + word];
    for (size_t word = 0; word < WORDS; word++)
        for (unsigned shift = 0; shift < 32; shift += bits, to += width)
            SMF_EACH_OF (row, width)
                to[row] = words[word][row] >> shift & UINT32_MAX >> (32 - bits);
}

SMF_INLINE void spread_column(uint32_t *restrict to, const void *restrict from, unsigned width,
                              unsigned bits) {
    SMF_EACH_OF (row, width) {
        if (bits == 8)
            to[row] = ((const uint8_t *)from)[row];
        else
            to[row] = bits == 16 ? ((const uint16_t *)from)[row] : ((const uint32_t *)from)[row];
    }
}

SMF_INLINE void spread_panels(const struct smf_spreading *job, unsigned width, unsigned bits) {
    const struct smf_factor_format format = *job->format;
    const uint8_t *bytes = job->bytes;
    uint32_t *to = (void *)job->to;
    size_t in_chunk = SMF_CHUNK * 8 / bits;
    for (size_t row = 0; row < format.rows; row += width) {
        if (format.is_transposed && bits >= 8) {
            for (size_t k = 0; k < format.chunks * in_chunk; k++, to += width)
                spread_column(to, bytes + (((k * format.rows) + row) * (bits / 8)), width, bits);
        } else {
            for (size_t chunk = 0; chunk < format.chunks; chunk++, to += in_chunk * width)
                spread_chunk(to,
                             (const void *)(bytes + (((chunk * format.rows) + row) * SMF_CHUNK)),
                             width, bits);
        }
    }
}

SMF_INLINE void spread_by_size(const struct smf_spreading *job, unsigned width) {
    switch (job->format->bits) {
    case 32:
        spread_panels(job, width, 32);
        break;
    case 16:
        spread_panels(job, width, 16);
        break;
    case 8:
        spread_panels(job, width, 8);
        break;
    case 4:
        spread_panels(job, width, 4);
        break;
    default:
        spread_panels(job, width, 1);
    }
}

/* With its point where a half has it, a small format differs from a half only by its bias. */
SMF_INLINE float from_small(uint32_t code, unsigned exponent_bits, unsigned fraction_bits) {
    unsigned size_bits = exponent_bits + fraction_bits;
    uint32_t size = code & ((1U << size_bits) - 1), sign = code >> size_bits & 1;
    float scale = (float)(1U << (16 - (1U << (exponent_bits - 1))));
    return smf_from_half(sign << 15 | size << (10 - fraction_bits)) * scale;
}

#define DECODE(value)                                                                              \
    for (size_t first = 0; first < count; first += SMF_LANES)                                      \
        SMF_ALL (i) {                                                                              \
            uint32_t code = smf_float_bits(values[first + i]);                                     \
            values[first + i] = (value);                                                           \
        }                                                                                          \
    break

SMF_INLINE void decode(enum smf_simd simd, const struct smf_factor_format *format, float *values) {
    size_t count = (size_t)format->rows * smf_depth_of(format);
    unsigned shift = format->bits == 8 ? smf_shift_in_byte(4) : 0;
    uint32_t sign = smf_is_signed(format->type) ? 1U << (format->bits - 1) : 0;
    switch (format->type) {
    case SMF_F16:
        for (size_t first = 0; first < count; first += SMF_LANES) {
            uint16_t halves[SMF_LANES];
            SMF_ALL (i)
                halves[i] = (uint16_t)smf_float_bits(values[first + i]);
            smf_from_halves(simd, values + first, halves, SMF_LANES);
        }
        break;
    case SMF_BF16:
        DECODE(smf_from_bfloat(code));
    case SMF_TF32:
        DECODE(smf_as_float(code >> 13 << 13));
    case SMF_E5M2:
        DECODE(smf_from_half(code << 8));
    case SMF_E4M3:
        DECODE(smf_as_float(smf_float_bits(from_small(code, 4, 3)) |
                            ((code & 0x7f) == 0x7f ? SMF_FLOAT_NAN : 0)));
    case SMF_E3M2:
        DECODE(from_small(code, 3, 2));
    case SMF_E2M3:
        DECODE(from_small(code, 2, 3));
    case SMF_E2M1:
        DECODE(from_small(code >> shift, 2, 1));
    default:
        DECODE((float)((int32_t)(code ^ sign) - (int32_t)sign));
    }
}

SMF_VECTORIZED_ON(spread, const struct smf_spreading *, job) {
    if (job->width == SMF_STRIP)
        spread_by_size(job, SMF_STRIP);
    else
        spread_by_size(job, SMF_PANEL);
    if (job->decodes)
        decode(simd, job->format, job->to);
}

void smf_spread(enum smf_simd simd, const struct smf_spreading *spreading) {
    const struct smf_factor_format *format = spreading->format;
    unsigned bits = format->is_padded ? smf_bits_of(format->type) : 8;
    for (size_t i = 0; bits < 8 && i < (size_t)format->rows * format->chunks; i++)
        smf_unpack_chunk(spreading->bytes + (i * SMF_CHUNK), bits, smf_shift_in_byte(bits));
    spread[simd](spreading);
}
