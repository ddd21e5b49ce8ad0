/* Multiplies two factors, and finds which sums depend on bytes that nothing wrote.
 *
 * The latter is a product too, of weights. An element weighs UNWRITTEN if it is, 0 if it makes the
 * element that it meets count for nothing, and else 1. Only an integer zero and a gap in a sparse
 * matrix do that: a floating-point zero does not hide a NaN. */
#include "machine/matrix/product.h"

#include "machine/matrix/state.h"

#include <math.h>

#define UNWRITTEN ((float)(2 * SMF_MOST_DEPTH))

static bool is_factor_of(enum smf_scalar type, enum smf_scalar accumulator) {
    if (accumulator == SMF_S32)
        return type == SMF_B1 || type == SMF_U4 || type == SMF_S4 || type == SMF_U8 ||
               type == SMF_S8;
    bool is_small = type >= SMF_E4M3 && type <= SMF_E2M1;
    return (accumulator == SMF_F16 || accumulator == SMF_F32) &&
           (is_small || type == SMF_F16 || type == SMF_BF16 || type == SMF_TF32);
}

bool smf_can_multiply(enum smf_scalar a, enum smf_scalar b, enum smf_scalar accumulator) {
    return is_factor_of(a, accumulator) && is_factor_of(b, accumulator);
}

struct smf_product *smf_product_begin(struct smf_cluster *cluster,
                                      const struct smf_product_settings *settings,
                                      const struct smf_factor_format *a,
                                      const struct smf_factor_format *b) {
    struct smf_matrix_state *state = smf_matrix_state(cluster);
    if (!state->product)
        state->product =
            smf_alloc_aligned(cluster->arena, sizeof *state->product, _Alignof(struct smf_product));
    struct smf_product *product = state->product;
    product->settings = *settings;
    product->a.format = *a;
    product->b.format = *b;
    product->depth = smf_depth_of(b);
    product->a.has_unwritten_bits = product->a.has_unwritten_rows = false;
    product->b.has_unwritten_bits = product->b.has_unwritten_rows = false;
    product->has_unwritten = product->is_made_up = product->skips_gaps = false;
    return product;
}

static void note_origin(struct smf_product *product, struct smf_origin origin) {
    if (!product->has_unwritten)
        product->origin = origin;
    product->has_unwritten = true;
}

uint8_t *smf_unwritten_bits_of(struct smf_product *product, struct smf_factor *factor,
                               struct smf_origin origin) {
    if (!factor->has_unwritten_bits)
        memset(factor->unwritten_bits, 0,
               (size_t)factor->format.rows * factor->format.chunks * SMF_CHUNK);
    factor->has_unwritten_bits = true;
    note_origin(product, origin);
    return factor->unwritten_bits;
}

void smf_mark_row_unwritten(struct smf_product *product, struct smf_factor *factor, unsigned row,
                            struct smf_origin origin) {
    if (!factor->has_unwritten_rows)
        memset(factor->unwritten_rows, 0, sizeof factor->unwritten_rows);
    factor->has_unwritten_rows = factor->unwritten_rows[row] = true;
    note_origin(product, origin);
}

static size_t place_of(unsigned width, unsigned depth, unsigned row, unsigned column) {
    return ((((size_t)row / width * depth) + column) * width) + (row % width);
}

static unsigned width_of(const struct smf_product *product, const struct smf_factor *factor) {
    return factor == &product->a ? SMF_STRIP : SMF_PANEL;
}

static void weigh(struct smf_product *product, struct smf_factor *factor) {
    const struct smf_factor_format *format = &factor->format;
    unsigned width = width_of(product, factor), depth = smf_depth_of(format);
    bool zero_counts = smf_is_real(format->type);
    if (factor->has_unwritten_bits)
        smf_spread(product->settings.simd, &(struct smf_spreading){format, factor->unwritten_bits,
                                                                   factor->weights, width, false});
    else
        memset(factor->weights, 0, sizeof(float) * format->rows * depth);
    for (size_t i = 0; i < (size_t)format->rows * depth; i++) {
        float written = (zero_counts | (factor->values[i] != 0)) ? 1 : 0;
        factor->weights[i] = smf_float_bits(factor->weights[i]) ? UNWRITTEN : written;
    }
    for (unsigned row = 0; factor->has_unwritten_rows && row < format->rows; row++)
        for (unsigned k = 0; factor->unwritten_rows[row] && k < depth; k++)
            factor->weights[place_of(width, depth, row, k)] = UNWRITTEN;
}

/* Metadata give two indices for each group of 4 units, of which A stores 2. A unit is half a tf32,
 * two elements of 4 bits, or else one element. */
static unsigned stored_in_group(const struct smf_factor_format *format) {
    if (format->bits == 32)
        return 1;
    return format->bits == 4 ? 4 : 2;
}

static void fill_gaps(struct smf_product *product, float *values) {
    unsigned rows = product->a.format.rows, depth = product->depth;
    unsigned stored = stored_in_group(&product->a.format);
    memcpy(product->spare, values, sizeof(float) * rows * depth / 2);
    memset(values, 0, sizeof(float) * rows * depth);
    for (unsigned row = 0; row < rows; row++) {
        const float *from = product->spare + place_of(SMF_STRIP, depth / 2, row, 0);
        float *to = values + place_of(SMF_STRIP, depth, row, 0);
        uint64_t indices = product->metadata[row];
        for (size_t first = 0; first < depth; first += 2 * stored, indices >>= 4)
            for (size_t i = 0; i < stored; i++, from += SMF_STRIP) {
                size_t index = indices >> (2 * i >= stored ? 2 : 0) & 3;
                to[(first + (index * stored / 2) + (stored == 4 ? i % 2 : 0)) * SMF_STRIP] = *from;
            }
    }
}

static bool is_meaningful(const struct smf_product *product, unsigned indices) {
    if (product->a.format.bits == 32)
        return indices == 0x4 || indices == 0xe;
    return product->settings.is_ordered ? indices % 4 < indices / 4 : indices % 4 != indices / 4;
}

/* Past the edge of a matrix, kernels fill both A and its metadata with zeros. That does no harm. */
static void check_metadata(const struct smf_product *product, struct smf_warp *warp,
                           const struct smf_op *op, uint32_t lanes) {
    const struct smf_factor *a = &product->a;
    unsigned stored = stored_in_group(&a->format), depth = product->depth / 2;
    for (unsigned row = 0; row < a->format.rows; row++) {
        if (a->has_unwritten_rows && a->unwritten_rows[row])
            continue;
        uint64_t indices = product->metadata[row];
        for (unsigned first = 0; first < depth; first += stored, indices >>= 4)
            for (unsigned k = first; !is_meaningful(product, indices % 16) && k < first + stored;
                 k++)
                if (a->values[place_of(SMF_STRIP, depth, row, k)] != 0) {
                    smf_undefined(warp, op, lanes,
                                  "gives a sparse matrix the metadata 0x%x, which are not valid",
                                  (unsigned)(indices % 16));
                    return;
                }
    }
}

static void scale(struct smf_product *product, struct smf_factor *factor) {
    unsigned width = width_of(product, factor), count = product->settings.scale_count;
    float *values = factor->values;
    for (unsigned first = 0; first < factor->format.rows; first += width)
        for (unsigned block = 0; block < count; block++) {
            float scales[SMF_STRIP];
            for (unsigned row = 0; row < width; row++)
                scales[row] = (float)smf_decode_real(product->settings.scale_type,
                                                     factor->scales[first + row][block]);
            for (unsigned k = 0; k < product->depth / count; k++, values += width)
                for (unsigned row = 0; row < width; row++)
                    values[row] *= scales[row];
        }
}

static void transform(struct smf_factor *factor, float slope, float offset) {
    size_t count = (size_t)factor->format.rows * smf_depth_of(&factor->format);
    for (size_t i = 0; i < count; i++)
        factor->values[i] = (factor->values[i] * slope) + offset;
}

static bool is_finite(const float *values, size_t count) {
    uint32_t found = 0;
    for (size_t i = 0; i < count; i++)
        found |= (smf_float_bits(values[i]) & SMF_FLOAT_INFINITY) == SMF_FLOAT_INFINITY;
    return !found;
}

void smf_product_decode(struct smf_product *product, struct smf_warp *warp, const struct smf_op *op,
                        uint32_t lanes) {
    const struct smf_product_settings *settings = &product->settings;
    struct smf_factor *a = &product->a, *b = &product->b;
    smf_spread(settings->simd,
               &(struct smf_spreading){&a->format, a->bytes, a->values, SMF_STRIP, true});
    smf_spread(settings->simd,
               &(struct smf_spreading){&b->format, b->bytes, b->values, SMF_PANEL, true});
    if (settings->is_negated)
        transform(a, -1, 0);
    if (settings->counts_differences) { /* as 1 and -1, bits that differ have the product -1 */
        transform(a, -2, 1);
        transform(b, -2, 1);
    }
    if (settings->is_sparse) {
        product->skips_gaps = !is_finite(b->values, (size_t)b->format.rows * product->depth);
        if (!product->is_made_up)
            check_metadata(product, warp, op, lanes);
    }
    bool has_weights = product->has_unwritten || product->skips_gaps;
    if (has_weights) {
        weigh(product, a);
        weigh(product, b);
    }
    if (settings->is_sparse)
        fill_gaps(product, a->values);
    if (settings->is_sparse && has_weights)
        fill_gaps(product, a->weights);
    if (settings->scale_count) {
        scale(product, a);
        scale(product, b);
    }
}

void smf_product_select_columns(struct smf_product *product, unsigned count, unsigned shift,
                                const bool *is_zero) {
    struct smf_factor *b = &product->b;
    for (unsigned column = 0; column < count; column++)
        for (unsigned k = 0; k < product->depth; k++) {
            size_t to = place_of(SMF_PANEL, product->depth, column, k);
            size_t from = place_of(SMF_PANEL, product->depth, column + shift, k);
            b->values[to] = is_zero[column] ? 0 : b->values[from];
            b->weights[to] = is_zero[column] ? 1 : b->weights[from];
        }
}

/* A panel's sums stay in registers. Each is a chain of fused operations, so all paths agree. */
#define KERNEL(name, vector, width, add_product)                                                   \
    static void name(float *sums, const float *a, const float *b, size_t depth, size_t panels) {   \
        for (; panels--; sums += SMF_PANEL * SMF_STRIP, b += depth * SMF_PANEL)                    \
            for (size_t row = 0; row < SMF_STRIP; row += (width)) {                                \
                vector totals[SMF_PANEL] = {0};                                                    \
                for (size_t k = 0; k < depth; k++) {                                               \
                    vector column = *(const vector *)(a + (k * SMF_STRIP) + row);                  \
                    _Pragma("GCC unroll 8") for (size_t n = 0; n < SMF_PANEL; n++) totals[n] =     \
                        add_product(column, b[(k * SMF_PANEL) + n], totals[n]);                    \
                }                                                                                  \
                _Pragma("GCC unroll 8") for (size_t n = 0; n < SMF_PANEL; n++) *                   \
                    (vector *)(sums + (n * SMF_STRIP) + row) = totals[n];                          \
            }                                                                                      \
    }

typedef void kernel(float *sums, const float *a, const float *b, size_t depth, size_t panels);
KERNEL(multiply_portable, float, 1, fmaf)
#if SMF_HAS_X86_PATHS
#define ADD_8_PRODUCTS(a, b, c) _mm256_fmadd_ps(a, _mm256_set1_ps(b), c)
#define ADD_16_PRODUCTS(a, b, c) _mm512_fmadd_ps(a, _mm512_set1_ps(b), c)
SMF_AVX2 KERNEL(multiply_avx2, __m256, 8, ADD_8_PRODUCTS)
SMF_AVX512 KERNEL(multiply_avx512, __m512, 16, ADD_16_PRODUCTS) static kernel *const kernels[] = {
    multiply_portable, multiply_avx2, multiply_avx512};
#else
static kernel *const kernels[] = {multiply_portable, multiply_portable, multiply_portable};
#endif

/* A gap is no zero: it does not meet B's element at all, which matters if that is not finite. */
static void multiply_around_gaps(struct smf_product *product, size_t a, size_t b,
                                 unsigned columns) {
    for (unsigned n = 0; n < columns; n++)
        for (unsigned row = 0; row < SMF_STRIP; row++) {
            float sum = 0;
            for (unsigned k = 0; k < product->depth; k++) {
                size_t at = a + place_of(SMF_STRIP, product->depth, row, k);
                if (product->a.weights[at] != 0)
                    sum =
                        fmaf(product->a.values[at],
                             product->b.values[b + place_of(SMF_PANEL, product->depth, n, k)], sum);
            }
            product->sums[n][row] = sum;
        }
}

void smf_product_multiply(struct smf_product *product, unsigned strip, unsigned first_panel,
                          unsigned panels) {
    kernel *multiply = kernels[product->settings.simd];
    size_t depth = product->depth;
    size_t a = strip * depth * SMF_STRIP, b = first_panel * depth * SMF_PANEL;
    unsigned columns = panels * SMF_PANEL;
    float *sums = (float *)product->sums;
    if (product->has_unwritten) {
        multiply(sums, product->a.weights + a, product->b.weights + b, depth, panels);
        for (unsigned n = 0; n < columns; n++) {
            unsigned rows = 0;
            for (unsigned row = 0; row < SMF_STRIP; row++)
                rows |= (unsigned)(product->sums[n][row] >= UNWRITTEN) << row;
            product->unwritten[n] = (uint16_t)rows;
        }
    }
    if (product->skips_gaps)
        multiply_around_gaps(product, a, b, columns);
    else
        multiply(sums, product->a.values + a, product->b.values + b, depth, panels);
    for (unsigned i = 0; product->settings.counts_differences && i < columns * SMF_STRIP; i++)
        sums[i] = ((float)depth - sums[i]) / 2;
}
