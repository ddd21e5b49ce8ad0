/* mma and wmma.mma: products whose matrices all lie in one warp's registers. */
#include "machine/families.h"
#include "machine/matrix/wmma.h"

#include <fenv.h>
#include <math.h>

enum { MOST_ACCUMULATORS = 8 };

struct mma {
    struct smf_product_settings settings;
    struct smf_factor_format formats[2];
    enum smf_scalar d_type, c_type;
    unsigned m, n, k;
    unsigned a, b, c, metadata, scales; /* slots; D's come first */
    unsigned selector;
    enum smf_rounding rounding;
    bool saturates, by_columns[2];
};

/* Each factor has three operands: its scales, which of their bytes count, and in which lanes. */
static void find_scales(struct smf_product *product, struct smf_warp *warp, const struct smf_op *op,
                        uint32_t lanes, bool is_b) {
    const struct mma *mma = op->data;
    struct smf_factor *factor = is_b ? &product->b : &product->a;
    size_t slot = mma->scales + (is_b ? 3U : 0U);
    unsigned count = mma->settings.scale_count, sharing = is_b ? 1 : 2;
    uint64_t byte = smf_agreed(warp, op, slot + 1, lanes, "byte of scales");
    uint64_t thread = smf_agreed(warp, op, slot + 2, lanes, "thread of scales");
    if (byte % count || byte > 3 || thread * sharing > 3) {
        smf_undefined(warp, op, lanes, "selects scales with {%u, %u}, which is out of range",
                      (unsigned)byte, (unsigned)thread);
        byte = thread = 0;
    }
    struct smf_marks marks = smf_marks_of(warp, op->slots[slot]);
    for (unsigned row = 0; row < factor->format.rows; row++) {
        unsigned lane = (4 * (row % SMF_TILE)) + ((unsigned)thread * sharing) + (row / SMF_TILE);
        uint32_t word = smf_u32(warp, op, slot)[lane] >> (8 * byte);
        memcpy(factor->scales[row], &word, sizeof word);
        if (marks.unwritten >> lane & 1 &&
            smf_unwritten_bits(warp, op->slots[slot], lane) >> (8 * byte) & smf_ones(8 * count))
            smf_mark_row_unwritten(product, factor, row, marks.origin);
    }
}

static unsigned accumulator_registers(enum smf_scalar type, unsigned elements) {
    return elements / (type == SMF_F16 ? 2 * SMF_LANES : SMF_LANES);
}

static void multiply(struct smf_warp *warp, const struct smf_op *op, uint32_t lanes) {
    const struct mma *mma = op->data;
    struct smf_product *product =
        smf_product_begin(warp->cluster, &mma->settings, &mma->formats[0], &mma->formats[1]);
    product->is_made_up = warp->made_up_sources;
    smf_factor_from_registers(product, &product->a, warp, op, mma->a, mma->m);
    smf_factor_from_registers(product, &product->b, warp, op, mma->b, mma->n);
    if (mma->settings.is_sparse)
        smf_metadata_from_register(product, warp, op, mma->metadata, mma->selector);
    for (unsigned i = 0; mma->settings.scale_count && i < 2; i++)
        find_scales(product, warp, op, lanes, i);
    smf_product_decode(product, warp, op, lanes);
    for (unsigned row = 0; row < mma->m; row += SMF_STRIP) {
        smf_product_multiply(product, row / SMF_STRIP, 0, mma->n / SMF_PANEL);
        smf_accumulate(&(struct smf_accumulation){
            product, warp, op, accumulator_registers(mma->d_type, row * mma->n),
            mma->c + accumulator_registers(mma->c_type, row * mma->n), mma->d_type, mma->c_type,
            mma->n / SMF_PANEL, mma->m == SMF_TILE ? 1 : 2, .saturates = mma->saturates});
    }
}

/* For a D that has C's registers in another order. A copy of the op reads C from spare results. */
static void multiply_apart(struct smf_warp *warp, const struct smf_op *op, uint32_t lanes) {
    enum { MOST_SLOTS = 64 };
    const struct mma *mma = op->data;
    size_t count = accumulator_registers(mma->c_type, mma->m * mma->n);
    size_t spare = op->slot_count - count;
    struct smf_slot slots[MOST_SLOTS];
    struct smf_op copy = *op;
    uint8_t bits[MOST_ACCUMULATORS * SMF_SLOT_BYTES];
    struct smf_marks marks;
    copy.slots = memcpy(slots, op->slots, op->slot_count * sizeof *slots);
    for (size_t i = 0; i < count; i++) {
        memcpy(smf_u32(warp, op, spare + i), smf_u32(warp, op, mma->c + i), SMF_SLOT_BYTES);
        slots[mma->c + i] = slots[spare + i];
    }
    if (smf_get_unwritten(warp, op, mma->c, count, bits, &marks))
        smf_put_unwritten(warp, op, spare, count, bits, marks.origin, false);
    multiply(warp, &copy, lanes);
}

/* Doubles are a chain of fused operations that starts from C, as on a GPU. */
static void multiply_doubles(struct smf_warp *warp, const struct smf_op *op, uint32_t lanes) {
    static const int roundings[] = {FE_TONEAREST, FE_TOWARDZERO, FE_DOWNWARD, FE_UPWARD};
    const struct mma *mma = op->data;
    unsigned halves = mma->m / SMF_TILE;
    volatile double sums[4][SMF_LANES]; /* so that they are made while the rounding is set */
    (void)lanes;
    if (mma->rounding != SMF_RN)
        fesetround(roundings[mma->rounding]);
    for (unsigned i = 0; i < 2 * halves; i++)
        for (unsigned lane = 0; lane < SMF_LANES; lane++) {
            unsigned row = lane / 4, column = (2 * (lane % 4)) + (i % 2);
            double sum = smf_f64(warp, op, mma->c + i)[lane];
            for (unsigned k = 0; k < mma->k; k++)
                sum =
                    fma(smf_f64(warp, op, mma->a + (k / 4 * halves) + (i / 2))[(4 * row) + (k % 4)],
                        smf_f64(warp, op, mma->b + (k / 4))[(4 * column) + (k % 4)], sum);
            sums[i][lane] = sum;
        }
    if (mma->rounding != SMF_RN)
        fesetround(FE_TONEAREST);
    for (unsigned i = 0; i < 2 * halves; i++)
        for (unsigned lane = 0; lane < SMF_LANES; lane++)
            smf_f64(warp, op, i)[lane] = sums[i][lane];
}

/* m8n8k4 of halves is four products. Each belongs to a quad of lanes and the one 16 lanes on. */

static float half_at(const struct smf_warp *warp, const struct smf_op *op, size_t first,
                     unsigned lane, unsigned index) {
    return smf_from_half(smf_u32(warp, op, first + (index / 2))[lane] >> (16 * (index % 2)));
}

static unsigned lane_in_quads(unsigned quad, unsigned member) {
    return (4 * quad) + (member % 4) + (16 * (member / 4));
}

/* Element `i` of a lane's accumulator. */
static struct smf_matrix_element element_in_quads(enum smf_scalar type, unsigned lane, unsigned i) {
    unsigned upper = lane / 16 * 4;
    if (type == SMF_F16)
        return (struct smf_matrix_element){upper + (lane % 4), i};
    return (struct smf_matrix_element){upper + (lane & 1) + (i & 2), (i & 5) + (lane & 2)};
}

static float factor_in_quads(const struct smf_warp *warp, const struct smf_op *op, bool is_b,
                             unsigned quad, unsigned row, unsigned k) {
    const struct mma *mma = op->data;
    size_t first = is_b ? mma->b : mma->a;
    if (mma->by_columns[is_b] == is_b)
        return half_at(warp, op, first, lane_in_quads(quad, row), k);
    return half_at(warp, op, first, lane_in_quads(quad, (row & 4) + k), row % 4);
}

static void multiply_in_quads(struct smf_warp *warp, const struct smf_op *op, uint32_t lanes) {
    const struct mma *mma = op->data;
    float sums[4][SMF_TILE][SMF_TILE];
    (void)lanes;
    for (unsigned each = 0; each < SMF_TILE * SMF_LANES; each++) {
        unsigned lane = each % SMF_LANES, i = each / SMF_LANES, quad = lane / 4 % 4;
        struct smf_matrix_element at = element_in_quads(mma->c_type, lane, i);
        float sum = 0;
        for (unsigned k = 0; k < 4; k++)
            sum += factor_in_quads(warp, op, false, quad, at.row, k) *
                   factor_in_quads(warp, op, true, quad, at.column, k);
        sums[quad][at.row][at.column] =
            sum + (mma->c_type == SMF_F16 ? half_at(warp, op, mma->c, lane, i)
                                          : smf_f32(warp, op, mma->c + i)[lane]);
    }
    for (unsigned each = 0; each < SMF_TILE * SMF_LANES; each++) {
        unsigned lane = each % SMF_LANES, i = each / SMF_LANES;
        struct smf_matrix_element at = element_in_quads(mma->d_type, lane, i);
        float sum = sums[lane / 4 % 4][at.row][at.column];
        if (mma->d_type == SMF_F16)
            ((uint16_t *)smf_u32(warp, op, i / 2))[(2 * lane) + (i % 2)] = smf_to_half(sum);
        else
            smf_u32(warp, op, i)[lane] = smf_canonical(sum);
    }
}

/* Takes the modifiers that mma and wmma.mma share. */
static struct mma *new_mma(struct smf_binder *binder) {
    struct mma *mma = smf_binder_alloc(binder, 1, sizeof *mma);
    binder->op.data = mma;
    mma->settings.simd = binder->simd;
    smf_take_whole_warp(binder);
    smf_take_shape(binder, &mma->m, &mma->n, &mma->k);
    mma->d_type = smf_take_type(binder);
    for (size_t i = 0; i < 2; i++) {
        mma->formats[i].type = smf_take_type(binder);
        mma->formats[i].bits = smf_bits_of(mma->formats[i].type);
        smf_take_one(binder, "row col");
    }
    mma->c_type = smf_take_type(binder);
    mma->saturates = mma->d_type == SMF_S32 && smf_take(binder, "satfinite");
    if (mma->formats->type == SMF_B1 && smf_take(binder, "popc"))
        mma->settings.counts_differences = smf_take_one(binder, "and xor") == 1;
    int rounding = mma->d_type == SMF_F64 ? smf_take_one(binder, SMF_ROUNDINGS) : SMF_RN;
    mma->rounding = (enum smf_rounding)SMF_MAX(rounding, SMF_RN);
    return mma;
}

/* A register that is read too must keep its marks until the handler has seen them. */
static void take_accumulator(struct smf_binder *binder, enum smf_scalar type) {
    const struct smf_term *term = smf_peek(binder), *end = binder->terms + binder->term_count;
    bool is_read = false;
    for (const struct smf_term *later = term + 1; later < end; later++)
        is_read |= term->kind == SMF_TERM_REGISTER && later->kind == SMF_TERM_REGISTER &&
                   later->index == term->index;
    (is_read ? smf_updated : smf_result)(binder, type);
}

static bool take_matrices(struct smf_binder *binder, struct mma *mma, unsigned elements,
                          unsigned a_count, unsigned b_count) {
    enum smf_scalar factors = smf_register_type(mma->formats->type);
    unsigned d_count = accumulator_registers(mma->d_type, elements);
    smf_take_registers(binder, d_count, smf_register_type(mma->d_type), take_accumulator);
    mma->a = smf_take_registers(binder, a_count, factors, smf_source);
    mma->b = smf_take_registers(binder, b_count, factors, smf_source);
    mma->c = smf_take_registers(binder, accumulator_registers(mma->c_type, elements),
                                smf_register_type(mma->c_type), smf_source);
    return !binder->has_failed;
}

static bool overwrites_c_early(const struct smf_binder *binder, const struct mma *mma,
                               size_t count) {
    const struct smf_slot *slots = binder->slots.items;
    for (size_t d = 0; d < accumulator_registers(mma->d_type, mma->m * mma->n); d++)
        for (size_t c = 0; c < count; c++)
            if (slots[mma->c + c].bank == SMF_REGISTERS &&
                slots[mma->c + c].offset == slots[d].offset &&
                (c != d || mma->c_type != mma->d_type))
                return true;
    return false;
}

static smf_handler choose_handler(struct smf_binder *binder, struct mma *mma) {
    if (binder->has_failed)
        return NULL;
    if (mma->d_type == SMF_F64) {
        binder->op.flags |= SMF_PURE | SMF_CROSSES_LANES;
        return multiply_doubles;
    }
    for (unsigned i = 0; i < 2; i++) {
        struct smf_factor_format *format = &mma->formats[i];
        format->rows = i ? mma->n : SMF_MAX(mma->m, SMF_STRIP);
        format->chunks =
            mma->k * format->bits / 8 / SMF_CHUNK / (!i && mma->settings.is_sparse ? 2 : 1);
    }
    size_t count = accumulator_registers(mma->c_type, mma->m * mma->n);
    if (!overwrites_c_early(binder, mma, count))
        return multiply;
    for (size_t i = 0; i < count; i++)
        smf_implied_result(binder, SMF_B32);
    return multiply_apart;
}

static bool has_types(const struct mma *mma) {
    const struct smf_factor_format *a = &mma->formats[0], *b = &mma->formats[1];
    if (a->type == SMF_F64)
        return b->type == SMF_F64 && mma->c_type == SMF_F64 && mma->d_type == SMF_F64;
    return a->bits == b->bits && smf_can_multiply(a->type, b->type, mma->d_type) &&
           smf_can_multiply(a->type, b->type, mma->c_type);
}

static void take_kind(struct smf_binder *binder, struct mma *mma) {
    /* The order is relied on: the scaled kinds come last. */
    enum { PLAIN, SCALED_BYTES, SCALED_NIBBLES };
    int kind = smf_take_one(binder, "kind::f8f6f4 kind::mxf8f6f4 kind::mxf4 kind::mxf4nvf4");
    if (kind == PLAIN || kind == SCALED_BYTES)
        mma->formats[0].bits = mma->formats[1].bits = 8;
    if (kind < SCALED_BYTES || !smf_take(binder, "block_scale"))
        return;
    int given = smf_take_one(binder, "scale_vec::1X scale_vec::2X scale_vec::4X");
    mma->settings.scale_count = 1U << (given >= 0 ? given : kind >= SCALED_NIBBLES);
    mma->settings.scale_type = smf_take_type(binder);
    binder->has_failed |=
        mma->settings.scale_type != SMF_UE8M0 && mma->settings.scale_type != SMF_UE4M3;
}

static smf_handler bind_quads(struct smf_binder *binder, struct mma *mma) {
    const char *text = binder->op.form->spelling.text;
    const char *row = strstr(text, ".row"), *column = strstr(text, ".col");
    mma->by_columns[0] = !row || (column && column < row);
    mma->by_columns[1] = !row || (column && column > row);
    binder->op.flags |= SMF_PURE | SMF_CROSSES_LANES;
    return take_matrices(binder, mma, SMF_TILE * SMF_LANES, 2, 2) ? multiply_in_quads : NULL;
}

static smf_handler bind_mma(struct smf_binder *binder) {
    struct mma *mma = new_mma(binder);
    int sparsity = smf_take_one(binder, "sp sp::ordered_metadata");
    mma->settings.is_sparse = sparsity >= 0;
    mma->settings.is_ordered = sparsity == 1;
    take_kind(binder, mma);
    if (!has_types(mma) || mma->n != SMF_PANEL || (mma->m != SMF_TILE && mma->m != SMF_STRIP))
        return NULL;
    if (mma->formats->type == SMF_F16 && mma->k == 4)
        return bind_quads(binder, mma);
    unsigned bits = SMF_MIN(mma->formats->bits, 32), chunks = mma->k * bits / 8 / SMF_CHUNK;
    unsigned stored = chunks >> mma->settings.is_sparse;
    if (chunks * SMF_CHUNK * 8 != mma->k * bits || stored > (mma->d_type == SMF_F64 ? 4 : 2) ||
        !take_matrices(binder, mma, mma->m * mma->n, stored * mma->m / SMF_TILE, chunks))
        return NULL;
    if (mma->settings.is_sparse) {
        mma->metadata = smf_take_registers(binder, 1, SMF_B32, smf_source);
        mma->selector = (unsigned)smf_immediate(binder);
        struct smf_factor_format a = {.bits = bits, .chunks = stored};
        if (mma->m != SMF_STRIP || bits == 1 || mma->d_type == SMF_F64 || chunks % 2 ||
            mma->selector >= smf_selector_count(&a))
            return NULL;
    }
    mma->scales = (unsigned)binder->slots.count;
    for (size_t i = 0; mma->settings.scale_count && i < 2; i++) {
        smf_source(binder, SMF_B32);
        smf_take_registers(binder, 2, SMF_U16, smf_source);
    }
    return choose_handler(binder, mma);
}

static smf_handler bind_wmma(struct smf_binder *binder) {
    struct mma *mma = new_mma(binder);
    if (!mma->formats[1].type) { /* only the types of D and C are given */
        mma->c_type = mma->formats[0].type;
        mma->formats[0] = mma->formats[1] = (struct smf_factor_format){.type = SMF_F16, .bits = 16};
    }
    struct smf_fragment a, b;
    unsigned m = mma->m, n = mma->n;
    if (!has_types(mma) || mma->formats[0].type != mma->formats[1].type ||
        !smf_fragment_of(&a, SMF_MATRIX_A, mma->formats[0].type, m, n, mma->k) ||
        !smf_fragment_of(&b, SMF_MATRIX_B, mma->formats[1].type, m, n, mma->k) ||
        !take_matrices(binder, mma, m * n, a.registers, b.registers))
        return NULL;
    if (smf_wmma_swaps(m, n)) {
        unsigned first = mma->a;
        mma->a = mma->b;
        mma->b = first;
        mma->m = n;
        mma->n = m;
    }
    return choose_handler(binder, mma);
}

const struct smf_instruction_row smf_mma_rows[] = {
    {"mma", bind_mma},
    {"wmma.mma", bind_wmma},
    {NULL, NULL},
};
