/* tcgen05.ld, .st, .cp and .shift: what moves data into, out of and within tensor memory. */
#include "machine/arithmetic/extremes.h"
#include "machine/families.h"
#include "machine/matrix/descriptors.h"
#include "machine/matrix/fragments.h"
#include "machine/matrix/tensor_memory.h"

/* In the order of SHAPES. */
enum shape { LANES_32, BITS_64, BITS_128, BITS_256, TWO_HALVES };
#define SHAPES "32x32b 16x64b 16x128b 16x256b 16x32bx2"

struct transfer {
    enum shape shape;
    unsigned first, count; /* slots */
    unsigned cells;        /* for each register: 2 if it packs their low halves */
    uint32_t split;        /* how many columns after the first half the second lies */
    enum smf_scalar reduced_type;
    uint32_t reduction; /* a mode of smf_extreme */
};

/* Of a lane's register, counted from the instruction's address. */
static struct smf_tensor_address cell_of(const struct transfer *transfer, unsigned index,
                                         unsigned lane) {
    unsigned g = lane / 4, t = lane % 4, cells = transfer->cells;
    switch (transfer->shape) {
    case LANES_32:
        return (struct smf_tensor_address){lane, index * cells};
    case BITS_64:
        return (struct smf_tensor_address){g + (8 * (t % 2)), ((2 * index) + (t / 2)) * cells};
    case BITS_128:
        return (struct smf_tensor_address){g + (8 * (index % 2)), ((4 * (index / 2)) + t) * cells};
    case BITS_256:
        return (struct smf_tensor_address){g + (8 * (index / 2 % 2)),
                                           ((8 * (index / 4)) + (2 * t) + (index % 2)) * cells};
    default:
        return (struct smf_tensor_address){lane % 16,
                                           (index * cells) + (lane / 16 * transfer->split)};
    }
}

struct tensor_visit {
    struct smf_async async;
    struct smf_access access;
    struct smf_tensor_address start;
    struct smf_area areas[2];
    size_t area_count;
    struct smf_memory *memory;
};

/* A warp reaches only its own quarter of the lanes. Working code, such as DeepGEMM, relies on that
 * and gives the address of the first quarter in every warp. */
static bool begin(struct tensor_visit *visit, struct smf_warp *warp, const struct smf_op *op,
                  uint32_t lanes, bool stores) {
    const struct transfer *transfer = op->data;
    struct smf_tensor_address start = smf_tensor_address(warp, op, 0, lanes);
    uint32_t own = warp->index_in_block % SMF_QUARTERS * SMF_LANES;
    uint32_t height = transfer->shape == LANES_32 ? SMF_LANES : SMF_LANES / 2;
    uint32_t first = start.lane < SMF_LANES ? own + start.lane : start.lane;
    if (first < own || first + height > own + SMF_LANES) {
        smf_undefined(
            warp, op, lanes,
            "accesses lanes %u to %u of tensor memory, and its warp may reach only %u to %u", first,
            first + height - 1, own, own + SMF_LANES - 1);
        first = own;
    }
    bool is_whole = transfer->shape == LANES_32 || transfer->shape == TWO_HALVES;
    uint32_t columns = transfer->count * transfer->cells * (is_whole ? 1 : 2);
    visit->async =
        smf_async_issue(warp, op, lanes, stores ? SMF_TCGEN05_STORES : SMF_TCGEN05_LOADS, false);
    visit->access =
        (struct smf_access){warp, op, .effects = stores ? SMF_ACCESS_WRITES : SMF_ACCESS_READS,
                            .threads = lanes, .async = &visit->async};
    visit->start = (struct smf_tensor_address){first, start.column};
    visit->area_count = transfer->split ? 2 : 1;
    for (uint32_t i = 0; i < visit->area_count; i++) {
        visit->areas[i] = smf_area_of(first, height, start.column + (i * transfer->split), columns);
        visit->memory = smf_tensor_access(&visit->access, warp->block, &visit->areas[i]);
        if (!visit->memory)
            return false;
    }
    return true;
}

/* `cells` are the memory's bytes, or its unwritten bits. */
static void gather(const struct tensor_visit *visit, const struct transfer *transfer,
                   const uint8_t *cells, unsigned index, uint32_t words[SMF_LANES]) {
    cells += smf_cell_offset(visit->start.lane, visit->start.column);
    if (transfer->shape == LANES_32 && transfer->cells == 1) {
        memcpy(words, cells + smf_cell_offset(0, index), SMF_SLOT_BYTES);
        return;
    }
    for (unsigned lane = 0; lane < SMF_LANES; lane++) {
        struct smf_tensor_address at = cell_of(transfer, index, lane);
        const uint32_t *cell = (const void *)(cells + smf_cell_offset(at.lane, at.column));
        words[lane] =
            transfer->cells == 1 ? *cell : (*cell & 0xffff) | cell[SMF_TENSOR_LANES] << 16;
    }
}

static uint32_t reduce_pair(const struct transfer *transfer, uint32_t a, uint32_t b) {
    if (transfer->reduced_type == SMF_F32)
        return smf_extreme(a, b, transfer->reduction);
    uint32_t sign = transfer->reduced_type == SMF_S32 ? SMF_SIGN : 0;
    return ((a ^ sign) < (b ^ sign)) == !(transfer->reduction & SMF_IS_MAX) ? a : b;
}

static void reduce(struct smf_warp *warp, const struct smf_op *op) {
    const struct transfer *transfer = op->data;
    for (unsigned lane = 0; lane < SMF_LANES; lane++) {
        uint32_t result = smf_u32(warp, op, 0)[lane];
        for (unsigned i = 1; i < transfer->count; i++)
            result = reduce_pair(transfer, result, smf_u32(warp, op, i)[lane]);
        smf_u32(warp, op, transfer->count)[lane] = result;
    }
    for (unsigned i = 0; warp->has_marks && i < transfer->count; i++) {
        struct smf_marks marks = smf_marks_of(warp, op->slots[i]);
        smf_mark_made_up(warp, op->slots[transfer->count], marks.made_up);
        SMF_EACH_LANE (lane, marks.unwritten)
            smf_mark_unwritten(warp, op->slots[transfer->count], lane, UINT32_MAX, marks.origin,
                               false);
    }
}

static void load(struct smf_warp *warp, const struct smf_op *op, uint32_t lanes) {
    const struct transfer *transfer = op->data;
    struct tensor_visit visit;
    if (!begin(&visit, warp, op, lanes, false)) {
        for (unsigned i = 0; i < transfer->count + (transfer->reduced_type != SMF_NO_TYPE); i++)
            memset(smf_u32(warp, op, i), 0, SMF_SLOT_BYTES);
        return;
    }
    for (unsigned i = 0; i < transfer->count; i++)
        gather(&visit, transfer, visit.memory->bytes, i, smf_u32(warp, op, i));
    for (size_t area = 0; area < visit.area_count; area++) {
        struct smf_tensor_marks marks =
            smf_tensor_marks(&visit.access, visit.memory, &visit.areas[area]);
        if (marks.is_made_up)
            smf_put_made_up(warp, op, 0, transfer->count);
        for (unsigned i = 0; marks.has_unwritten && i < transfer->count; i++) {
            uint32_t bits[SMF_LANES];
            gather(&visit, transfer, visit.memory->unwritten, i, bits);
            smf_put_unwritten(warp, op, i, 1, (const uint8_t *)bits, marks.origin, true);
        }
    }
    if (transfer->reduced_type)
        reduce(warp, op);
}

static void scatter(const struct tensor_visit *visit, const struct transfer *transfer,
                    unsigned index, const uint32_t words[SMF_LANES], bool are_marks) {
    for (unsigned lane = 0; lane < SMF_LANES; lane++) {
        struct smf_tensor_address at = cell_of(transfer, index, lane);
        for (unsigned half = 0; half < transfer->cells; half++) {
            uint32_t word =
                transfer->cells == 1 ? words[lane] : words[lane] >> (16 * half) & 0xffff;
            uint32_t row = visit->start.lane + at.lane,
                     column = visit->start.column + at.column + half;
            if (!are_marks)
                *smf_cell(visit->memory, row, column) = word;
            else if (word)
                smf_mark_cell(visit->memory, row, column, word,
                              visit->access.warp->made_up_sources);
        }
    }
}

static void store(struct smf_warp *warp, const struct smf_op *op, uint32_t lanes) {
    const struct transfer *transfer = op->data;
    struct tensor_visit visit;
    if (!begin(&visit, warp, op, lanes, true))
        return;
    for (size_t area = 0; area < visit.area_count; area++)
        smf_tensor_written(visit.memory, &visit.areas[area], warp->made_up_sources);
    for (unsigned i = 0; i < transfer->count; i++) {
        uint32_t bits[SMF_LANES];
        struct smf_marks marks;
        scatter(&visit, transfer, i, smf_u32(warp, op, transfer->first + i), false);
        if (smf_get_unwritten(warp, op, transfer->first + i, 1, (uint8_t *)bits, &marks))
            scatter(&visit, transfer, i, bits, true);
    }
}

static struct transfer *new_transfer(struct smf_binder *binder, const char *packing) {
    struct transfer *transfer = smf_binder_alloc(binder, 1, sizeof *transfer);
    int shape = smf_take_one(binder, SHAPES);
    binder->op.data = transfer;
    binder->has_failed |= shape < 0;
    smf_take_whole_warp(binder);
    transfer->shape = (enum shape)SMF_MAX(shape, 0);
    transfer->count = smf_take_number(binder, "x", "");
    if (shape == BITS_128 || shape == BITS_256)
        transfer->count *= shape == BITS_128 ? 2 : 4;
    transfer->cells = smf_take(binder, packing) ? 2 : 1;
    return transfer;
}

static void take_address(struct smf_binder *binder, struct transfer *transfer) {
    smf_address(binder, SMF_IN_GENERIC);
    if (transfer->shape == TWO_HALVES)
        transfer->split = (uint16_t)smf_immediate(binder);
}

static smf_handler bind_ld(struct smf_binder *binder) {
    struct transfer *transfer = new_transfer(binder, "pack::16b");
    enum smf_scalar type = smf_take_type(binder);
    smf_take_registers(binder, transfer->count, SMF_B32, smf_result);
    if (smf_take(binder, "red")) {
        transfer->reduced_type = type;
        transfer->reduction = SMF_FLOAT_INFINITY |
                              (smf_take_one(binder, "min max") ? SMF_IS_MAX : 0U) |
                              (smf_take(binder, "abs") ? SMF_BY_SIZE : 0U) |
                              (smf_take(binder, "NaN") ? SMF_SPREADS_NAN : 0U);
        smf_result(binder, SMF_B32);
    }
    take_address(binder, transfer);
    return smf_bits_of(type) == 32 ? load : NULL;
}

static smf_handler bind_st(struct smf_binder *binder) {
    struct transfer *transfer = new_transfer(binder, "unpack::16b");
    take_address(binder, transfer);
    transfer->first = smf_take_registers(binder, transfer->count, SMF_B32, smf_source);
    return smf_take(binder, "b32") ? store : NULL;
}

struct tensor_memory_copy {
    struct smf_product_settings settings;
    struct smf_factor_format format;
    unsigned blocks;
    unsigned packed_bits;  /* of elements that it widens to bytes, or 0 */
    bool pairs_neighbours; /* quarters 0 and 1 get the same rows, and not 0 and 2 */
};

/* The row that goes to a lane. Four rows go to one lane of each quarter. */
static unsigned row_for(const struct tensor_memory_copy *copy, uint32_t lane) {
    if (copy->format.rows == SMF_QUARTERS)
        return lane / SMF_LANES;
    if (copy->pairs_neighbours)
        return (lane / (2 * SMF_LANES) * SMF_LANES) + (lane % SMF_LANES);
    return lane % copy->format.rows;
}

static void copy_rows(const struct tensor_memory_copy *copy, struct smf_product *product,
                      struct smf_memory *memory, const struct smf_area *area) {
    struct smf_factor *rows = &product->b;
    size_t chunks = (size_t)copy->format.rows * copy->format.chunks;
    for (size_t i = 0; copy->packed_bits && i < chunks; i++) {
        unsigned shift = smf_shift_in_byte(copy->packed_bits);
        smf_unpack_chunk(rows->bytes + (i * SMF_CHUNK), copy->packed_bits, shift);
        smf_unpack_chunk(rows->unwritten_bits + (i * SMF_CHUNK), copy->packed_bits, shift);
    }
    smf_tensor_written(memory, area, product->is_made_up);
    for (uint32_t quarter = 0; quarter < SMF_QUARTERS; quarter++)
        SMF_EACH_LANE (member, area->lanes[quarter]) {
            uint32_t lane = (quarter * SMF_LANES) + member;
            size_t row = row_for(copy, lane);
            for (uint32_t i = 0; i < area->columns; i++) {
                size_t word = (4 * (((size_t)i / 4 * copy->format.rows) + row)) + (i % 4);
                uint32_t bits =
                    rows->has_unwritten_bits ? ((uint32_t *)rows->unwritten_bits)[word] : 0;
                *smf_cell(memory, lane, area->column + i) = ((uint32_t *)rows->bytes)[word];
                if (bits)
                    smf_mark_cell(memory, lane, area->column + i, bits, product->is_made_up);
            }
        }
}

static void copy_for_lane(struct smf_warp *warp, const struct smf_op *op, uint32_t lane) {
    const struct tensor_memory_copy *copy = op->data;
    struct smf_tensor_address to = smf_tensor_address(warp, op, 0, lane);
    struct smf_area area = smf_area_of(0, SMF_TENSOR_LANES, to.column, 4 * copy->format.chunks);
    struct smf_reading reading = {warp, .rows = copy->format.rows};
    struct smf_block *blocks[2];
    bool is_sparse = copy->format.rows == SMF_QUARTERS;
    if (to.lane >= (is_sparse ? SMF_LANES : 1U)) {
        smf_undefined(warp, op, lane, "copies past the last lane of tensor memory, from lane %u on",
                      to.lane);
        return;
    }
    for (size_t i = 0; is_sparse && i < SMF_QUARTERS; i++)
        area.lanes[i] = 1U << to.lane;
    if (!smf_take_descriptor(warp, op, 1, lane, &copy->format, &reading.descriptor) ||
        !smf_blocks_of_group(warp, op, lane, copy->blocks, blocks))
        return;
    struct smf_async async = smf_async_issue(warp, op, lane, SMF_TCGEN05_OPS, true);
    struct smf_access access = {warp, op, .effects = SMF_ACCESS_WRITES, .threads = lane,
                                .async = &async};
    reading.async = &async;
    for (size_t i = 0; i < copy->blocks; i++) {
        struct smf_product *product =
            smf_product_begin(warp->cluster, &copy->settings, &copy->format, &copy->format);
        reading.block = blocks[i];
        product->is_made_up = warp->made_up_sources & lane;
        smf_factor_from_shared(product, &product->b, &reading);
        struct smf_memory *memory = smf_tensor_access(&access, blocks[i], &area);
        if (memory)
            copy_rows(copy, product, memory, &area);
    }
}

static void copy_in(struct smf_warp *warp, const struct smf_op *op, uint32_t lanes) {
    SMF_EACH_LANE (lane, lanes)
        copy_for_lane(warp, op, 1U << lane);
}

static smf_handler bind_cp(struct smf_binder *binder) {
    static const uint8_t rows[] = {128, 4, 128, 64, 32};
    struct tensor_memory_copy *copy = smf_binder_alloc(binder, 1, sizeof *copy);
    int shape = smf_take_one(binder, "128x256b 4x256b 128x128b 64x128b 32x128b");
    if (shape < 0)
        return NULL;
    copy->settings.simd = binder->simd;
    copy->format = (struct smf_factor_format){SMF_U8, 8, rows[shape], .chunks = shape < 2 ? 2 : 1};
    copy->blocks = smf_take_cta_group(binder);
    copy->pairs_neighbours = smf_take_one(binder, "warpx2::01_23 warpx2::02_13 warpx4") == 0;
    copy->packed_bits = smf_take_packed_bits(binder);
    smf_address(binder, SMF_IN_GENERIC);
    smf_source(binder, SMF_B64);
    binder->op.data = copy;
    binder->op.flags |= SMF_TOUCHES_SHARED;
    return copy_in;
}

void smf_tensor_shift(const struct smf_access *given, struct smf_block *block,
                      const struct smf_area *area) {
    struct smf_access access = *given;
    access.effects = SMF_ACCESS_READS | SMF_ACCESS_WRITES;
    struct smf_memory *memory = smf_tensor_access(&access, block, area);
    if (!memory)
        return;
    struct smf_tensor_marks marks = smf_tensor_marks(&access, memory, area);
    for (uint32_t lane = 0; lane < SMF_TENSOR_LANES; lane++) {
        if (!area->lanes[lane / SMF_LANES] || lane % SMF_LANES == SMF_LANES - 1)
            continue;
        for (uint32_t column = area->column; column < area->column + area->columns; column++) {
            *smf_cell(memory, lane, column) = *smf_cell(memory, lane + 1, column);
            if (marks.has_unwritten || marks.is_made_up)
                smf_mark_cell(memory, lane, column,
                              marks.has_unwritten ? smf_cell_unwritten(memory, lane + 1, column)
                                                  : 0,
                              marks.is_made_up);
        }
    }
}

static void shift(struct smf_warp *warp, const struct smf_op *op, uint32_t lanes) {
    SMF_EACH_LANE (index, lanes) {
        uint32_t lane = 1U << index;
        struct smf_tensor_address at = smf_tensor_address(warp, op, 0, lane);
        struct smf_block *blocks[2];
        if (at.lane % SMF_LANES || at.lane >= SMF_TENSOR_LANES) {
            smf_undefined(warp, op, lane,
                          "shifts tensor memory from lane %u, and not from 0, 32, 64 or 96",
                          at.lane);
            continue;
        }
        if (!smf_blocks_of_group(warp, op, lane, op->mode, blocks))
            continue;
        struct smf_async async = smf_async_issue(warp, op, lane, SMF_TCGEN05_OPS, true);
        struct smf_area area = smf_area_of(at.lane, SMF_LANES, at.column, 8);
        for (size_t i = 0; i < op->mode; i++)
            smf_tensor_shift(&(struct smf_access){warp, op, .threads = lane, .async = &async},
                             blocks[i], &area);
    }
}

static smf_handler bind_shift(struct smf_binder *binder) {
    binder->op.mode = smf_take_cta_group(binder);
    smf_address(binder, SMF_IN_GENERIC);
    return smf_take(binder, "down") ? shift : NULL;
}

const struct smf_instruction_row smf_tensor_move_rows[] = {
    {"tcgen05.ld", bind_ld},
    {"tcgen05.st", bind_st},
    {"tcgen05.cp", bind_cp},
    {"tcgen05.shift", bind_shift},
    {NULL, NULL},
};
