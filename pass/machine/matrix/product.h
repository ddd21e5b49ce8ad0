/* The product of two matrices, whichever instruction asks for it and wherever they lie.
 *
 * A float holds each element exactly, and each product of two, and each sum of integer products
 * that one instruction makes. So all types but f64 share one kernel. */
#ifndef SMF_MATRIX_PRODUCT_H
#define SMF_MATRIX_PRODUCT_H

#include "machine/arithmetic/formats.h"

enum {
    SMF_CHUNK = 16,      /* bytes of a row that always lie together */
    SMF_STRIP = 16,      /* rows of A that are multiplied at once */
    SMF_PANEL = 8,       /* and columns of B */
    SMF_MOST_ROWS = 272, /* of a factor: 256, and a chunk that tcgen05.mma.ws may shift in */
    SMF_MOST_COLUMNS = 256,
    SMF_MOST_DEPTH = 256,
    SMF_MOST_SCALES = 6,
    SMF_FACTOR_BYTES = SMF_MOST_ROWS * 4 * SMF_CHUNK,
};

/* Like SMF_VECTORIZED, for a function of one pointer. It is called as name[simd](pointer). */
#if SMF_HAS_X86_PATHS
#define SMF_VECTORIZED_ON(name, type, pointer)                                                     \
    SMF_INLINE void name##_body(type pointer, enum smf_simd simd __attribute__((unused)));         \
    static void name##_portable(type pointer) {                                                    \
        name##_body(pointer, SMF_SIMD_PORTABLE);                                                   \
    }                                                                                              \
    SMF_AVX2 static void name##_avx2(type pointer) {                                               \
        name##_body(pointer, SMF_SIMD_AVX2);                                                       \
    }                                                                                              \
    SMF_AVX512 static void name##_avx512(type pointer) {                                           \
        name##_body(pointer, SMF_SIMD_AVX512);                                                     \
    }                                                                                              \
    static void (*const name[])(type) = {name##_portable, name##_avx2, name##_avx512};             \
    SMF_INLINE void name##_body(type pointer, enum smf_simd simd __attribute__((unused)))
#else
#define SMF_VECTORIZED_ON(name, type, pointer)                                                     \
    SMF_INLINE void name##_body(type pointer, enum smf_simd simd);                                 \
    static void name##_any(type pointer) {                                                         \
        name##_body(pointer, SMF_SIMD_PORTABLE);                                                   \
    }                                                                                              \
    static void (*const(name)[])(type) = {name##_any, name##_any, name##_any};                     \
    SMF_INLINE void name##_body(type pointer, enum smf_simd simd __attribute__((unused)))
#endif

/* A short loop that is to become vector instructions, and not to be unrolled first. */
#ifdef __clang__
#define SMF_EACH_OF(i, count) for (size_t(i) = 0; (i) < (count); (i)++)
#else
#define SMF_EACH_OF(i, count)                                                                      \
    _Pragma("GCC ivdep") _Pragma("GCC unroll 1") for (size_t i = 0; i < (count); i++)
#endif

/* How a factor is stored. B counts as transposed: its rows here are the product's columns. */
struct smf_factor_format {
    enum smf_scalar type;
    unsigned bits;      /* that an element takes; fp4 and fp6 may have a byte each */
    unsigned rows;      /* a multiple of SMF_STRIP for A, and of SMF_PANEL for B */
    unsigned chunks;    /* of a row */
    bool is_padded;     /* those bytes are still packed at the start of each chunk */
    bool is_transposed; /* a column's elements lie together, and not a row's */
};

struct smf_factor {
    /* By chunk and then by row; or if it is transposed, one column after another. */
    _Alignas(64) uint8_t bytes[SMF_FACTOR_BYTES];
    uint8_t unwritten_bits[SMF_FACTOR_BYTES]; /* alike; only if `has_unwritten_bits` */
    /* By strip or panel, then by column, then by row. */
    float values[SMF_MOST_COLUMNS * SMF_MOST_DEPTH];
    float weights[SMF_MOST_COLUMNS * SMF_MOST_DEPTH]; /* alike: see product.c */

    struct smf_factor_format format;
    bool has_unwritten_bits;
    uint8_t scales[SMF_MOST_ROWS][SMF_MOST_SCALES];
    /* Rows whose scales or metadata nothing has written; only if `has_unwritten_rows`. */
    bool has_unwritten_rows, unwritten_rows[SMF_MOST_ROWS];
};

struct smf_product_settings {
    enum smf_simd simd;
    bool is_negated, counts_differences; /* the latter is .xor.popc */
    bool is_sparse, is_ordered;
    enum smf_scalar scale_type;
    unsigned scale_count; /* for each row, or 0 */
};

/* A cluster has one of these, in which each instruction does all its work. */
struct smf_product {
    struct smf_factor a, b;
    _Alignas(64) float sums[SMF_MOST_COLUMNS][SMF_STRIP];
    float spare[8 * SMF_STRIP * SMF_MOST_DEPTH];
    uint16_t unwritten[SMF_MOST_COLUMNS]; /* of the sums, a bit for each row; if `has_unwritten` */
    uint64_t metadata[8 * SMF_STRIP];     /* by row of a sparse A: 4 bits for each group */

    struct smf_product_settings settings;
    unsigned depth;
    bool has_unwritten, is_made_up, skips_gaps;
    struct smf_origin origin;
};

static inline unsigned smf_depth_of(const struct smf_factor_format *format) {
    return format->chunks * SMF_CHUNK * 8 / format->bits;
}

/* Whether some instruction multiplies such factors into such an accumulator. */
bool smf_can_multiply(enum smf_scalar a, enum smf_scalar b, enum smf_scalar accumulator);

/* Then the caller fills in the bytes, the scales and the metadata. */
struct smf_product *smf_product_begin(struct smf_cluster *cluster,
                                      const struct smf_product_settings *settings,
                                      const struct smf_factor_format *a,
                                      const struct smf_factor_format *b);

/* The factor's `unwritten_bits`, which are zeros at first. */
uint8_t *smf_unwritten_bits_of(struct smf_product *product, struct smf_factor *factor,
                               struct smf_origin origin);
void smf_mark_row_unwritten(struct smf_product *product, struct smf_factor *factor, unsigned row,
                            struct smf_origin origin);

/* Once all that is there. `lanes` are blamed for metadata that mean nothing. */
void smf_product_decode(struct smf_product *product, struct smf_warp *warp, const struct smf_op *op,
                        uint32_t lanes);

/* After decoding, column n of B becomes what column n + `shift` was, or zeros if `is_zero[n]`. */
void smf_product_select_columns(struct smf_product *product, unsigned count, unsigned shift,
                                const bool *is_zero);

/* Sets `sums` and `unwritten` for one strip of A and these columns of B, both counted in panels. */
void smf_product_multiply(struct smf_product *product, unsigned strip, unsigned first_panel,
                          unsigned panels);

/* elements.c */

/* Gives each of the 16 elements of 4 or 6 bits at the start of a chunk a byte, from bit `shift`. */
void smf_unpack_chunk(uint8_t chunk[SMF_CHUNK], unsigned bits, unsigned shift);
/* Where a multiplication wants such an element in its byte. */
static inline unsigned smf_shift_in_byte(unsigned bits) {
    return bits == 4 ? 2 : 0;
}

/* Each element of `bytes` goes into a word of `to`, laid out as a factor's values in panels of
 * `width` rows. It is a float if `decodes`, and else the element's bits. */
struct smf_spreading {
    const struct smf_factor_format *format;
    uint8_t *bytes;
    float *to;
    unsigned width;
    bool decodes;
};
void smf_spread(enum smf_simd simd, const struct smf_spreading *spreading);

/* What an accumulator becomes. */
SMF_INLINE uint32_t smf_add_integer_sum(uint32_t old, float sum, bool saturates) {
    uint32_t term = (uint32_t)(int32_t)sum, total = old + term;
    bool overflows = (int32_t)((old ^ total) & (term ^ total)) < 0;
    return (saturates & overflows) ? (old >> 31) + INT32_MAX : total;
}

#endif
