/* ldmatrix, stmatrix, movmatrix, wmma.load and wmma.store.
 *
 * Each moves whole lines of memory, which are one access of the warp. A table says where in those
 * lines, laid end to end, each part of each register lies. */
#include "machine/families.h"
#include "machine/matrix/wmma.h"

enum { MOST_BYTES = 8 * SMF_SLOT_BYTES, ROW_BYTES = 16 };

struct move {
    unsigned lines, line_bytes, align;
    unsigned first, count;         /* slots */
    unsigned part_bytes, parts;    /* the latter in each register of the warp */
    unsigned packed_bits;          /* of elements that ldmatrix widens to bytes, or 0 */
    unsigned element_bits, stride; /* of wmma; the latter is a slot */
    uint16_t *offsets;             /* NULL if the registers are the lines as they stand */
};

SMF_INLINE void move_parts(const struct move *move, size_t index, uint8_t *lanes, uint8_t *lines,
                           bool stores, size_t size) {
    const uint16_t *offsets = move->offsets + (index * move->parts);
    for (size_t i = 0, parts = move->parts; i < parts; i++, lanes += size)
        memcpy(stores ? lines + offsets[i] : lanes, stores ? lanes : lines + offsets[i], size);
}

SMF_INLINE void move_register(const struct move *move, size_t index, uint8_t *lanes, uint8_t *lines,
                              bool stores) {
    uint8_t *own = lines + (index * SMF_SLOT_BYTES);
    if (!move->offsets)
        memcpy(stores ? own : lanes, stores ? lanes : own, SMF_SLOT_BYTES);
    else if (move->part_bytes == 1)
        move_parts(move, index, lanes, lines, stores, 1);
    else if (move->part_bytes == 2)
        move_parts(move, index, lanes, lines, stores, 2);
    else if (move->part_bytes == 4)
        move_parts(move, index, lanes, lines, stores, 4);
    else
        move_parts(move, index, lanes, lines, stores, 8);
}

static struct smf_access access_of(struct smf_warp *warp, const struct smf_op *op, uint32_t lanes) {
    const struct move *move = op->data;
    return (struct smf_access){.warp = warp,
                               .op = op,
                               .operand = op->addresses,
                               .size = move->line_bytes,
                               .align = move->align,
                               .threads = lanes};
}

static void unpack(const struct move *move, uint8_t *lines) {
    for (size_t line = 0; move->packed_bits && line < move->lines; line++)
        smf_unpack_chunk(lines + (line * ROW_BYTES), move->packed_bits, 0);
}

static void load(struct smf_warp *warp, const struct smf_op *op, uint32_t lanes,
                 const uint64_t addresses[SMF_LANES], uint32_t lines) {
    const struct move *move = op->data;
    _Alignas(64) uint8_t bytes[SMF_LANES * 128], bits[SMF_LANES * 128];
    struct smf_payload payload = {.bytes = bytes, .unwritten_bits = bits};
    struct smf_access access = access_of(warp, op, lanes);
    if (lines != smf_ones(move->lines))
        memset(bytes, 0, MOST_BYTES);
    if (lines)
        smf_load(&access, addresses, lines, &payload);
    unpack(move, bytes);
    for (size_t i = 0; i < move->count; i++)
        move_register(move, i, smf_slot_at(warp, op->slots[move->first + i]), bytes, false);
    if (payload.made_up)
        smf_put_made_up(warp, op, move->first, move->count);
    if (!payload.unwritten)
        return;
    SMF_EACH_LANE (line, ~payload.unwritten & (uint32_t)smf_ones(move->lines))
        memset(bits + ((size_t)line * move->line_bytes), 0, move->line_bytes);
    unpack(move, bits);
    for (size_t i = 0; i < move->count; i++) {
        move_register(move, i, bytes, bits, false);
        smf_put_unwritten(warp, op, move->first + i, 1, bytes, payload.origin, payload.is_raw);
    }
}

static void store(struct smf_warp *warp, const struct smf_op *op, uint32_t lanes,
                  const uint64_t addresses[SMF_LANES], uint32_t lines) {
    const struct move *move = op->data;
    _Alignas(64) uint8_t bytes[SMF_LANES * 128], bits[SMF_LANES * 128], by_register[MOST_BYTES];
    struct smf_payload payload = {
        .bytes = bytes, .unwritten_bits = bits, .made_up = warp->made_up_sources ? lines : 0};
    struct smf_marks marks;
    for (size_t i = 0; i < move->count; i++)
        move_register(move, i, smf_slot_at(warp, op->slots[move->first + i]), bytes, true);
    if (smf_get_unwritten(warp, op, move->first, move->count, by_register, &marks)) {
        memset(bits, 0, MOST_BYTES);
        for (size_t i = 0; i < move->count; i++)
            move_register(move, i, by_register + (i * move->parts * move->part_bytes), bits, true);
        for (unsigned i = 0; i < move->lines * move->line_bytes; i++)
            payload.unwritten |= (uint32_t)(bits[i] != 0) << (i / move->line_bytes) & lines;
        payload.origin = marks.origin;
        payload.is_raw = marks.is_raw;
    }
    struct smf_access access = access_of(warp, op, lanes);
    if (lines)
        smf_store(&access, addresses, lines, &payload);
}

/* ldmatrix and stmatrix: each of the first lanes gives the address of a row. */

static void load_matrix(struct smf_warp *warp, const struct smf_op *op, uint32_t lanes) {
    uint32_t rows = lanes & (uint32_t)smf_ones(((const struct move *)op->data)->lines);
    uint64_t addresses[SMF_LANES];
    smf_addresses(warp, op, op->addresses, addresses);
    uint32_t misaligned = 0;
    SMF_EACH_LANE (lane, rows == lanes ? 0 : lanes)
        misaligned |= (uint32_t)(addresses[lane] % ROW_BYTES != 0) << lane;
    if (misaligned && !(misaligned & rows)) {
        unsigned lane = smf_first_lane(misaligned);
        struct smf_access access = access_of(warp, op, lanes);
        access.effects = SMF_ACCESS_READS;
        smf_tell_fault(&(struct smf_fault){
            SMF_SPARE_LANE_MISALIGNED, &access, lane, SMF_SHARED_MEMORY,
            addresses[lane] & SMF_OFFSET_MASK,
            .place = smf_place_at(warp->cluster->run->kernel, addresses[lane] & SMF_OFFSET_MASK)});
    }
    load(warp, op, lanes, addresses, rows);
}

static void store_matrix(struct smf_warp *warp, const struct smf_op *op, uint32_t lanes) {
    uint64_t addresses[SMF_LANES];
    smf_addresses(warp, op, op->addresses, addresses);
    store(warp, op, lanes, addresses,
          lanes & (uint32_t)smf_ones(((const struct move *)op->data)->lines));
}

static struct move *new_move(struct smf_binder *binder) {
    struct move *move = smf_binder_alloc(binder, 1, sizeof *move);
    smf_take_whole_warp(binder);
    binder->op.data = move;

    move->part_bytes = 4;
    move->parts = SMF_LANES;
    return move;
}

static void take_operands(struct smf_binder *binder, struct move *move, enum smf_scalar type,
                          bool stores) {
    enum smf_state_space space = smf_take_space(binder);
    if (!stores)
        move->first = smf_take_registers(binder, move->count, type, smf_result);
    smf_address(binder, space);
    if (stores)
        move->first = smf_take_registers(binder, move->count, type, smf_source);
}

/* Where part `part` of lane 4g+t of a register lies, in the three transposed shapes. */
static unsigned transposed_offset(unsigned m, unsigned n, unsigned index, unsigned lane,
                                  unsigned part) {
    unsigned g = lane / 4, t = lane % 4;
    if (m == 8)
        return (((8 * index) + (2 * t) + part) * ROW_BYTES) + (2 * g);
    if (n == 8)
        return (((8 * index) + (2 * t) + (part % 2)) * ROW_BYTES) + g + (8 * (part / 2));
    return (((16 * (index / 2)) + (4 * t) + part) * ROW_BYTES) + g + (8 * (index % 2));
}

static bool bind_rows(struct smf_binder *binder, bool stores) {
    struct move *move = new_move(binder);
    unsigned m, n, k;
    smf_take_shape(binder, &m, &n, &k);
    bool transposes = smf_take(binder, "trans");
    move->packed_bits = stores ? 0 : smf_take_packed_bits(binder);
    unsigned bits = move->packed_bits ? 8 : smf_bits_of(smf_take_type(binder));
    move->count = smf_take_number(binder, "x", "") * (m * n * bits / 8 / SMF_SLOT_BYTES);
    move->lines = SMF_TILE * move->count;
    move->line_bytes = move->align = ROW_BYTES;
    bool is_square = m == 8 && n == 8 && bits == 16;
    bool is_of_bytes = bits == 8 && (m == 8 || m == 16) && n == (stores ? 8 : 16);
    if (move->count > 4 || !(is_square || (is_of_bytes && transposes == (m == 16))))
        return false;
    if (transposes) {
        unsigned in_lane = 32 / bits;
        move->part_bytes = bits / 8;
        move->parts = SMF_LANES * in_lane;
        move->offsets =
            smf_binder_alloc(binder, (size_t)move->count * move->parts, sizeof(uint16_t));
        for (unsigned i = 0; i < move->count * move->parts; i++)
            move->offsets[i] = (uint16_t)transposed_offset(m, n, i / move->parts,
                                                           i % move->parts / in_lane, i % in_lane);
    }
    take_operands(binder, move, SMF_B32, stores);
    binder->op.flags |= SMF_TOUCHES_SHARED;
    return true;
}

static smf_handler bind_ldmatrix(struct smf_binder *binder) {
    return bind_rows(binder, false) ? load_matrix : NULL;
}

static smf_handler bind_stmatrix(struct smf_binder *binder) {
    return bind_rows(binder, true) ? store_matrix : NULL;
}

static void transpose(struct smf_warp *warp, const struct smf_op *op, uint32_t lanes) {
    uint16_t from[SMF_TILE][SMF_TILE], to[SMF_TILE][SMF_TILE];
    (void)lanes;
    memcpy(from, smf_u32(warp, op, 1), sizeof from);
    for (unsigned row = 0; row < SMF_TILE; row++)
        for (unsigned column = 0; column < SMF_TILE; column++)
            to[row][column] = from[column][row];
    memcpy(smf_u32(warp, op, 0), to, sizeof to);
}

static smf_handler bind_movmatrix(struct smf_binder *binder) {
    smf_take_whole_warp(binder);
    smf_result(binder, SMF_B32);
    smf_source(binder, SMF_B32);
    binder->op.flags |= SMF_PURE | SMF_CROSSES_LANES;
    return smf_take(binder, "m8n8") && smf_take(binder, "trans") && smf_take(binder, "b16")
               ? transpose
               : NULL;
}

/* wmma: the warp gives one address and a stride. One that is less than a line is left alone, for
 * programs load a bias into every row with a stride of 0. */

static uint32_t find_lines(struct smf_warp *warp, const struct smf_op *op, uint32_t lanes,
                           uint64_t addresses[SMF_LANES]) {
    const struct move *move = op->data;
    smf_agreed(warp, op, op->addresses->slot, lanes, "address");
    int64_t stride = (int32_t)smf_agreed(warp, op, move->stride, lanes, "stride");
    smf_addresses(warp, op, op->addresses, addresses);
    uint64_t start = addresses[smf_first_lane(lanes)];
    for (unsigned line = 0; line < SMF_LANES; line++)
        addresses[line] = start + (uint64_t)(stride * line * move->element_bits / 8);
    if (warp->made_up_addresses || smf_marks_of(warp, op->slots[move->stride]).made_up & lanes)
        warp->made_up_addresses = SMF_ALL_LANES;
    return (uint32_t)smf_ones(move->lines);
}

static void load_fragment(struct smf_warp *warp, const struct smf_op *op, uint32_t lanes) {
    uint64_t addresses[SMF_LANES];
    load(warp, op, lanes, addresses, find_lines(warp, op, lanes, addresses));
}

static void store_fragment(struct smf_warp *warp, const struct smf_op *op, uint32_t lanes) {
    uint64_t addresses[SMF_LANES];
    store(warp, op, lanes, addresses, find_lines(warp, op, lanes, addresses));
}

/* The manual asks for more. This is what the loads and stores that ptxas makes of it need. */
static unsigned alignment_of(const struct smf_fragment *fragment, bool is_along, bool is_shared) {
    unsigned bytes = fragment->bits / 8;
    if (fragment->matrix == SMF_ACCUMULATOR)
        return SMF_MAX(is_along ? 2 * bytes : bytes, 4);
    if (!is_along && bytes == 1)
        return 1;
    return is_shared && bytes <= 2 ? ROW_BYTES : SMF_MAX(bytes, 4);
}

static bool bind_lines(struct smf_binder *binder, bool stores) {
    struct move *move = new_move(binder);
    int matrix =
        stores ? (smf_take(binder, "d") ? SMF_ACCUMULATOR : -1) : smf_take_one(binder, "a b c");
    int layout = smf_take_one(binder, "row col");
    unsigned m, n, k;
    smf_take_shape(binder, &m, &n, &k);
    enum smf_scalar type = smf_take_type(binder);
    struct smf_fragment fragment;
    if (matrix < 0 || layout < 0 ||
        !smf_fragment_of(&fragment, (enum smf_matrix_role)matrix, type, m, n, k))
        return false;
    /* Whether a line of memory is a row of the fragment, along which a lane's elements follow. */
    bool is_along = (layout == 0) != fragment.is_transposed;
    unsigned bits = fragment.bits, register_bits = SMF_MAX(bits, 32);
    unsigned length = is_along ? fragment.columns : fragment.rows;
    unsigned part_bits = is_along ? register_bits : bits, in_lane = register_bits / part_bits;
    if (part_bits < 8)
        return false;
    move->count = fragment.registers;
    move->lines = is_along ? fragment.rows : fragment.columns;
    move->line_bytes = length * bits / 8;
    move->element_bits = bits;
    move->part_bytes = part_bits / 8;
    move->parts = SMF_LANES * in_lane;
    move->offsets = smf_binder_alloc(binder, (size_t)move->count * move->parts, sizeof(uint16_t));
    for (unsigned i = 0; i < move->count * move->parts; i++) {
        struct smf_matrix_element at =
            smf_fragment_element(&fragment, i / move->parts, i % move->parts / in_lane);
        at.column += i % in_lane;
        unsigned element = is_along ? (at.row * length) + at.column : (at.column * length) + at.row;
        move->offsets[i] = (uint16_t)(element * bits / 8);
    }
    take_operands(binder, move, smf_register_type(type), stores);
    move->align =
        alignment_of(&fragment, is_along, binder->addresses.items->space == SMF_IN_SHARED);
    move->stride = (unsigned)binder->slots.count;
    if (smf_peek(binder))
        smf_source(binder, SMF_U32);
    else
        smf_implied_source(binder, SMF_U32, length);
    return true;
}

static smf_handler bind_wmma_load(struct smf_binder *binder) {
    return bind_lines(binder, false) ? load_fragment : NULL;
}

static smf_handler bind_wmma_store(struct smf_binder *binder) {
    return bind_lines(binder, true) ? store_fragment : NULL;
}

const struct smf_instruction_row smf_matrix_move_rows[] = {
    {"ldmatrix", bind_ldmatrix},   {"stmatrix", bind_stmatrix},     {"movmatrix", bind_movmatrix},
    {"wmma.load", bind_wmma_load}, {"wmma.store", bind_wmma_store}, {NULL, NULL},
};
