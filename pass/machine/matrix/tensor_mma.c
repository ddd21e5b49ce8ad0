/* tcgen05.mma, which one thread issues for a block or a pair of them.
 *
 * Each block of a pair has its own rows of A and D, and half of B's columns. Whatever else a row
 * needs from tensor memory lies in the quarter that has the row. */
#include "machine/matrix/tensor_mma.h"

#include "machine/families.h"
#include "machine/matrix/descriptors.h"
#include "machine/matrix/fragments.h"
#include "machine/matrix/tensor_memory.h"

enum { CHUNK_COLUMNS = SMF_CHUNK / 4 };

struct tensor_mma {
    struct smf_mma_modifiers modifiers;
    /* Slots, or indices among the op's addresses. D's address is the first, and A's the next. */
    unsigned factors[2], descriptor, disabled, keeps_d, zero_columns;
    unsigned metadata, scales;
    float d_scale;
    bool shifts_a;
};

/* One thread's issue of it. */
struct issue {
    const struct tensor_mma *mma;
    struct smf_mma_plan plan;
    struct smf_async async;
    struct smf_access access;
    struct smf_descriptor descriptors[2];
    struct smf_block *blocks[2];
    struct smf_tensor_address d;
    struct smf_product *product;
};

static uint64_t operand(const struct issue *issue, size_t slot) {
    return smf_agreed(issue->access.warp, issue->access.op, slot, issue->access.threads, "operand");
}

static struct smf_tensor_address address(const struct issue *issue, size_t index) {
    return smf_tensor_address(issue->access.warp, issue->access.op, index, issue->access.threads);
}

/* Of a row of the product's A. */
static uint32_t lane_of(const struct issue *issue, unsigned row) {
    return issue->plan.uses_half ? (row / SMF_STRIP * SMF_LANES) + issue->d.lane + (row % SMF_STRIP)
                                 : row;
}

static struct smf_area area_of(const struct issue *issue, uint32_t column, uint32_t columns) {
    struct smf_area area = smf_area_of(0, SMF_TENSOR_LANES, column, columns);
    for (size_t i = 0; issue->plan.uses_half && i < SMF_QUARTERS; i++)
        area.lanes[i] = 0xffffU << issue->d.lane;
    return area;
}

/* An operand in tensor memory that has been accessed. */
struct cells {
    struct smf_memory *memory; /* NULL after a fault */
    struct smf_tensor_marks marks;
    uint32_t column;
};

static struct cells read_cells(struct issue *issue, struct smf_block *block, struct smf_area area) {
    struct cells cells = {smf_tensor_access(&issue->access, block, &area), .column = area.column};
    if (cells.memory)
        cells.marks = smf_tensor_marks(&issue->access, cells.memory, &area);
    issue->product->is_made_up |= cells.marks.is_made_up;
    return cells;
}

static uint32_t word_at(const struct cells *cells, uint32_t lane, uint32_t column) {
    return cells->memory ? *smf_cell(cells->memory, lane, cells->column + column) : 0;
}

static uint32_t unwritten_at(const struct cells *cells, uint32_t lane, uint32_t column) {
    return cells->marks.has_unwritten
               ? smf_cell_unwritten(cells->memory, lane, cells->column + column)
               : 0;
}

static struct smf_area area_of_a(const struct issue *issue) {
    return area_of(issue, address(issue, 1).column, issue->plan.formats->chunks * CHUNK_COLUMNS);
}

static void read_a(struct issue *issue, struct smf_block *block) {
    struct smf_product *product = issue->product;
    struct smf_factor *a = &product->a;
    if (!issue->mma->modifiers.has_a_in_tensor_memory) {
        for (unsigned row = 0; row < a->format.rows; row += issue->plan.rows)
            smf_factor_from_shared(product, a,
                                   &(struct smf_reading){issue->access.warp, &issue->async, block,
                                                         issue->descriptors[0], 0, row,
                                                         issue->plan.rows, NULL});
        return;
    }
    struct cells cells = read_cells(issue, block, area_of_a(issue));
    uint32_t *words = (void *)a->bytes, *bits = NULL;
    if (cells.marks.has_unwritten)
        bits = (void *)smf_unwritten_bits_of(product, a, cells.marks.origin);
    for (uint32_t column = 0; column < a->format.chunks * CHUNK_COLUMNS; column++)
        for (unsigned row = 0; row < a->format.rows; row++) {
            size_t at = (((column / CHUNK_COLUMNS * a->format.rows) + row) * CHUNK_COLUMNS) +
                        (column % CHUNK_COLUMNS);
            words[at] = word_at(&cells, lane_of(issue, row), column);
            if (bits)
                bits[at] = unwritten_at(&cells, lane_of(issue, row), column);
        }
}

/* For bytes and less, a row has two columns of its own lane. Otherwise each of its chunks has half
 * a word: the second chunk 8 lanes after the first, and row r+8 above row r. */
static uint64_t metadata_of(const struct issue *issue, const struct cells *cells, unsigned row,
                            uint32_t (*at)(const struct cells *, uint32_t, uint32_t)) {
    uint32_t lane = lane_of(issue, row), shift = lane & SMF_TILE ? 16 : 0;
    if (issue->plan.formats->bits <= 8)
        return at(cells, lane, 0) | (uint64_t)at(cells, lane, 1) << 32;
    return (at(cells, lane & ~(uint32_t)SMF_TILE, 0) >> shift & 0xffff) |
           at(cells, lane | SMF_TILE, 0) >> shift << 16;
}

static void read_metadata(struct issue *issue, struct smf_block *block) {
    struct smf_product *product = issue->product;
    uint32_t column = address(issue, issue->mma->metadata).column + issue->plan.selector;
    struct cells cells =
        read_cells(issue, block, area_of(issue, column, issue->plan.formats->bits <= 8 ? 2 : 1));
    for (unsigned row = 0; row < product->a.format.rows; row++) {
        product->metadata[row] = metadata_of(issue, &cells, row, word_at);
        if (metadata_of(issue, &cells, row, unwritten_at))
            smf_mark_row_unwritten(product, &product->a, row, cells.marks.origin);
    }
}

/* Each 32 rows have a column. Scales past a word's last byte go on in the next set of columns.
 * Every quarter should have the same for B, so the first that needs them stands for all. */
static void read_scales(struct issue *issue, struct smf_block *block, bool is_b) {
    const struct smf_mma_plan *plan = &issue->plan;
    struct smf_factor *factor = is_b ? &issue->product->b : &issue->product->a;
    unsigned in_part = factor->format.rows / plan->parts, first = plan->scale_bytes[is_b];
    uint32_t column = address(issue, issue->mma->scales + is_b).column;
    struct cells cells = {0};
    for (unsigned i = 0; i < plan->settings.scale_count; i++) {
        unsigned byte = (first + i) % 4, set = (first + i) / 4 * (in_part > 128 ? 8 : 4);
        if (!i || !byte)
            cells = read_cells(issue, block,
                               smf_area_of(0, SMF_TENSOR_LANES, column + set,
                                           (in_part + SMF_LANES - 1) / SMF_LANES));
        for (unsigned row = 0; row < factor->format.rows; row++) {
            unsigned own = row % in_part;
            uint32_t lane = is_b ? (row / in_part * plan->rows) + (own % SMF_LANES) : row;
            factor->scales[row][i] =
                (uint8_t)(word_at(&cells, lane, own / SMF_LANES) >> (8 * byte));
            if (unwritten_at(&cells, lane, own / SMF_LANES) >> (8 * byte) & 0xff)
                smf_mark_row_unwritten(issue->product, factor, row, cells.marks.origin);
        }
    }
}

/* 16 lanes of D. */
struct strip {
    const struct smf_product *product;
    uint32_t *cells;
    uint32_t columns, enabled;
    enum smf_scalar type;
    float scale;
    bool keeps_d, saturates;
};

SMF_INLINE uint32_t next_cell(const struct strip *strip, enum smf_scalar type, uint32_t cell,
                              float sum) {
    uint32_t old = strip->keeps_d ? cell : 0;
    if (type == SMF_S32)
        return smf_add_integer_sum(old, sum, strip->saturates);
    if (type == SMF_F16)
        return smf_to_half(sum + (smf_from_half(old) * strip->scale));
    return smf_canonical(sum + (smf_as_float(old) * strip->scale));
}

SMF_INLINE void add_columns(const struct strip *strip, enum smf_scalar type) {
    uint32_t enabled[SMF_STRIP];
    for (unsigned i = 0; i < SMF_STRIP; i++)
        enabled[i] = 0 - (strip->enabled >> i & 1);
    for (size_t column = 0; column < strip->columns; column++) {
        uint32_t *cells = strip->cells + (column * SMF_TENSOR_LANES);
        const float *sums = strip->product->sums[column];
        SMF_EACH_OF (i, SMF_STRIP)
            cells[i] ^= (cells[i] ^ next_cell(strip, type, cells[i], sums[i])) & enabled[i];
    }
}

SMF_VECTORIZED_ON(add_to_cells, const struct strip *, given) {
    const struct strip strip = *given;
    if (strip.type == SMF_F32)
        add_columns(&strip, SMF_F32);
    else if (strip.type == SMF_F16)
        add_columns(&strip, SMF_F16);
    else
        add_columns(&strip, SMF_S32);
}

static void carry_marks(const struct strip *strip, const struct cells *old, uint32_t lane,
                        bool is_made_up) {
    const struct smf_product *product = strip->product;
    uint32_t counted = strip->type == SMF_F16 ? 0xffff : UINT32_MAX;
    for (uint32_t column = 0; column < strip->columns; column++)
        SMF_EACH_LANE (i, strip->enabled) {
            bool is_unwritten = (unwritten_at(old, lane + i, column) & counted) ||
                                (product->has_unwritten && product->unwritten[column] >> i & 1);
            smf_mark_cell(old->memory, lane + i, old->column + column, is_unwritten ? counted : 0,
                          is_made_up);
        }
}

static void accumulate(struct issue *issue, struct smf_block *block) {
    const struct smf_mma_plan *plan = &issue->plan;
    const struct tensor_mma *mma = issue->mma;
    struct smf_product *product = issue->product;
    struct smf_area area = area_of(issue, issue->d.column, plan->columns / plan->parts);
    size_t masks = mma->disabled + (size_t)(block->rank % mma->modifiers.blocks * SMF_QUARTERS);
    for (size_t i = 0; mma->disabled && i < SMF_QUARTERS; i++)
        area.lanes[i] &= ~(uint32_t)operand(issue, masks + i);
    bool keeps_d = operand(issue, mma->keeps_d);
    struct smf_access access = issue->access;
    access.effects = SMF_ACCESS_WRITES | (keeps_d ? SMF_ACCESS_READS : 0);
    struct cells old = {smf_tensor_access(&access, block, &area), .column = area.column};
    if (!old.memory)
        return;
    if (keeps_d)
        old.marks = smf_tensor_marks(&access, old.memory, &area);
    bool is_made_up = product->is_made_up || old.marks.is_made_up;
    bool has_unwritten = product->has_unwritten || old.marks.has_unwritten;
    if (!has_unwritten)
        smf_tensor_written(old.memory, &area, is_made_up);
    unsigned panels = area.columns / SMF_PANEL;
    for (unsigned row = 0; row < product->a.format.rows; row += SMF_STRIP) {
        uint32_t lane = lane_of(issue, row);
        struct strip strip = {
            product,      smf_cell(old.memory, lane, area.column),
            area.columns, area.lanes[lane / SMF_LANES] >> lane % SMF_LANES & 0xffff,
            plan->d_type, mma->d_scale,
            keeps_d,      plan->saturates};
        smf_product_multiply(product, row / SMF_STRIP, row / plan->rows * panels, panels);
        add_to_cells[plan->settings.simd](&strip);
        if (has_unwritten)
            carry_marks(&strip, &old, lane, is_made_up);
    }
}

static void multiply_for_block(struct issue *issue, struct smf_block *block) {
    const struct tensor_mma *mma = issue->mma;
    const struct smf_mma_plan *plan = &issue->plan;
    struct smf_warp *warp = issue->access.warp;
    uint64_t mask = mma->zero_columns ? operand(issue, mma->zero_columns) : 0;
    /* B may start at a later column. If that lies within a chunk, a little more is read. */
    struct smf_factor_format b = plan->formats[1];
    unsigned shift = mask >> 56 & 0x3f, in_chunk = SMF_CHUNK * 8 / b.bits;
    unsigned within = b.is_transposed ? shift % in_chunk : 0;
    b.rows += within ? SMF_MAX(in_chunk, SMF_PANEL) : 0;

    struct smf_product *product = issue->product =
        smf_product_begin(warp->cluster, &plan->settings, &plan->formats[0], &b);
    product->is_made_up = warp->made_up_sources & issue->access.threads;
    read_a(issue, block);
    for (unsigned i = 0, rows = b.rows / mma->modifiers.blocks; i < mma->modifiers.blocks; i++)
        smf_factor_from_shared(product, &product->b,
                               &(struct smf_reading){warp, &issue->async, issue->blocks[i],
                                                     issue->descriptors[1], shift - within,
                                                     i * rows, rows, NULL});
    if (plan->settings.is_sparse)
        read_metadata(issue, block);
    for (unsigned i = 0; plan->settings.scale_count && i < 2; i++)
        read_scales(issue, block, i);
    smf_product_decode(product, warp, issue->access.op, issue->access.threads);
    if (mask) {
        bool is_zero[SMF_MOST_COLUMNS];
        smf_find_zero_columns(plan, mask, is_zero);
        smf_product_select_columns(product, plan->columns, within, is_zero);
    }
    accumulate(issue, block);
    if (mma->shifts_a) {
        struct smf_area area = area_of_a(issue);
        smf_tensor_shift(&issue->access, block, &area);
    }
}

/* NULL, or what is wrong with the lanes at which its matrices start. */
static const char *check_lanes(const struct issue *issue) {
    const struct tensor_mma *mma = issue->mma;
    if (issue->d.lane != 0 && !(issue->plan.uses_half && issue->d.lane == SMF_STRIP))
        return "cannot start at that lane of tensor memory";
    if ((mma->modifiers.has_a_in_tensor_memory && address(issue, 1).lane != issue->d.lane) ||
        (mma->modifiers.is_sparse && address(issue, mma->metadata).lane != issue->d.lane))
        return "needs all its matrices to start at one lane of tensor memory";
    return mma->shifts_a && issue->plan.uses_half ? "cannot shift A" : NULL;
}

static void multiply_for_lane(struct smf_warp *warp, const struct smf_op *op, uint32_t lane) {
    const struct tensor_mma *mma = op->data;
    struct issue issue = {mma, .access = {warp, op, .effects = SMF_ACCESS_READS, .threads = lane,
                                          .async = &issue.async}};
    uint32_t descriptor = (uint32_t)operand(&issue, mma->descriptor);
    issue.d = address(&issue, 0);
    const char *problem = smf_plan_mma(&issue.plan, &mma->modifiers, descriptor);
    problem = problem ? problem : check_lanes(&issue);
    if (problem) {
        smf_undefined(warp, op, lane,
                      "gives the instruction descriptor 0x%08x to a product that %s", descriptor,
                      problem);
        smf_fail(warp, op, SMF_LAUNCH_ILLEGAL_INSTRUCTION);
        return;
    }
    for (size_t i = mma->modifiers.has_a_in_tensor_memory; i < 2; i++)
        if (!smf_take_descriptor(warp, op, mma->factors[i], lane, &issue.plan.formats[i],
                                 &issue.descriptors[i]))
            return;
    if (!smf_blocks_of_group(warp, op, lane, mma->modifiers.blocks, issue.blocks))
        return;
    issue.async = smf_async_issue(warp, op, lane, SMF_TCGEN05_OPS, true);
    for (size_t i = 0; i < mma->modifiers.blocks; i++)
        multiply_for_block(&issue, issue.blocks[i]);
}

static void multiply(struct smf_warp *warp, const struct smf_op *op, uint32_t lanes) {
    SMF_EACH_LANE (lane, lanes)
        multiply_for_lane(warp, op, 1U << lane);
}

/* A collector only lets the GPU skip a read, and the operand must stay as it is all the same. */
static void take_collector(struct smf_binder *binder) {
    static const char *const buffers[] = {"a", "b0", "b1", "b2", "b3"};
    static const char *const uses[] = {"fill", "use", "lastuse", "discard"};
    for (size_t i = 0; i < SMF_COUNT(buffers) * SMF_COUNT(uses); i++) {
        char modifier[sizeof "collector::b0::discard"];
        snprintf(modifier, sizeof modifier, "collector::%s::%s", buffers[i / SMF_COUNT(uses)],
                 uses[i % SMF_COUNT(uses)]);
        smf_take(binder, modifier);
    }
}

static void take_modifiers(struct smf_binder *binder, struct smf_mma_modifiers *modifiers) {
    int kind = smf_take_one(binder, SMF_KINDS);
    binder->has_failed |= kind < 0;
    modifiers->simd = binder->simd;
    modifiers->kind = (enum smf_mma_kind)SMF_MAX(kind, 0);
    modifiers->blocks = smf_take_cta_group(binder);
    modifiers->is_sparse = smf_take(binder, "sp");
    modifiers->is_stationary =
        kind < SMF_KIND_MXF8F6F4 && modifiers->blocks == 1 && smf_take(binder, "ws");
    take_collector(binder);
    if (kind < SMF_KIND_MXF8F6F4)
        return;
    smf_take(binder, "block_scale");
    modifiers->has_small_blocks =
        kind == SMF_KIND_MXF4NVF4 && smf_take_one(binder, "block16 scale_vec::4X") >= 0;
    smf_take_one(binder,
                 kind == SMF_KIND_MXF8F6F4 ? "block32 scale_vec::1X" : "block32 scale_vec::2X");
}

static unsigned take_address(struct smf_binder *binder) {
    smf_address(binder, SMF_IN_GENERIC);
    return (unsigned)binder->addresses.count - 1;
}

static smf_handler bind_mma(struct smf_binder *binder) {
    struct tensor_mma *mma = smf_binder_alloc(binder, 1, sizeof *mma);
    struct smf_mma_modifiers *modifiers = &mma->modifiers;
    take_modifiers(binder, modifiers);
    take_address(binder);
    modifiers->has_a_in_tensor_memory = smf_peek(binder) && smf_peek(binder)->is_address;
    mma->shifts_a = modifiers->has_a_in_tensor_memory && smf_take(binder, "ashift");
    mma->factors[0] = modifiers->has_a_in_tensor_memory
                          ? take_address(binder)
                          : smf_take_registers(binder, 1, SMF_B64, smf_source);
    mma->factors[1] = smf_take_registers(binder, 1, SMF_B64, smf_source);
    mma->metadata = modifiers->is_sparse ? take_address(binder) : 0;
    mma->descriptor = smf_take_registers(binder, 1, SMF_B32, smf_source);
    if (modifiers->kind >= SMF_KIND_MXF8F6F4) {
        mma->scales = take_address(binder);
        take_address(binder);
    } else if (smf_members(binder) > 1) {
        mma->disabled =
            smf_take_registers(binder, SMF_QUARTERS * modifiers->blocks, SMF_B32, smf_source);
    }
    mma->keeps_d = smf_take_registers(binder, 1, SMF_PRED, smf_source);
    mma->d_scale = 1;
    if (smf_peek(binder) && modifiers->is_stationary)
        mma->zero_columns = smf_take_registers(binder, 1, SMF_B64, smf_source);
    else if (smf_peek(binder))
        mma->d_scale /= (float)(1 << (smf_immediate(binder) & 15));
    binder->op.data = mma;
    binder->op.flags |= SMF_TOUCHES_SHARED;
    return multiply;
}

const struct smf_instruction_row smf_tensor_mma_rows[] = {{"tcgen05.mma", bind_mma}, {NULL, NULL}};
