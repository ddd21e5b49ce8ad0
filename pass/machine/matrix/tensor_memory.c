/* Allocates tensor memory, and checks each access to it. */
#include "machine/matrix/tensor_memory.h"

#include "machine/families.h"
#include "machine/matrix/fragments.h"
#include "machine/matrix/state.h"

struct smf_promise {
    uint32_t units;
    struct smf_tensor_holder asker;
};

static struct smf_tensor_memory *tensor_of(struct smf_block *block) {
    struct smf_arena *arena = block->cluster->arena;
    struct smf_tensor_memory *tensor = block->tensor;
    if (tensor && tensor->block_number == block->number)
        return tensor;
    if (!tensor)
        tensor = block->tensor = SMF_NEW(arena, struct smf_tensor_memory);
    *tensor =
        (struct smf_tensor_memory){tensor->memory, block->number, .promises = tensor->promises};
    tensor->promises.count = 0;
    tensor->memory.kind = SMF_TENSOR_MEMORY;
    tensor->memory.block = block;
    smf_memory_reset(arena, &tensor->memory, smf_cell_offset(0, SMF_TENSOR_COLUMNS));
    return tensor;
}

static struct smf_block *peer_of(const struct smf_block *block) {
    return &block->cluster->blocks[block->rank ^ 1];
}

/* A pair allocates and frees together, so each may use the units while either holds them. */
static uint32_t usable_units(struct smf_block *block) {
    const struct smf_tensor_memory *tensor = tensor_of(block);
    return tensor->held | (tensor->is_paired ? tensor_of(peer_of(block))->held : 0);
}

static uint32_t units_of(uint32_t column, uint32_t columns) {
    if (column + columns > SMF_TENSOR_COLUMNS)
        return UINT32_MAX;
    return (uint32_t)(smf_ones((column + columns + SMF_TENSOR_UNIT - 1) / SMF_TENSOR_UNIT) &
                      ~smf_ones(column / SMF_TENSOR_UNIT));
}

struct smf_area smf_area_of(uint32_t first_lane, uint32_t lanes, uint32_t column,
                            uint32_t columns) {
    struct smf_area area = {.column = column, .columns = columns};
    for (uint32_t i = 0, start = 0; i < SMF_QUARTERS; i++, start += SMF_LANES) {
        uint32_t low = SMF_MAX(first_lane, start),
                 high = SMF_MIN(first_lane + lanes, start + SMF_LANES);
        area.lanes[i] = low < high ? (uint32_t)smf_ones(high - low) << (low - start) : 0;
    }
    return area;
}

/* CUTLASS leaves the number of a byte of scales in the two highest bits. */
struct smf_tensor_address smf_tensor_address(struct smf_warp *warp, const struct smf_op *op,
                                             size_t index, uint32_t lanes) {
    const struct smf_address *operand = &op->addresses[index];
    uint64_t bits =
        smf_agreed(warp, op, operand->slot, lanes, "address") + (uint64_t)operand->displacement;
    return (struct smf_tensor_address){bits >> 16 & 0x3fff, bits & 0xffff};
}

/* `count` ranges of `size` bytes, each a column after the last. */
struct ranges {
    size_t offset, size, count;
    uint32_t lane;
};

static bool has_lane(const struct smf_area *area, uint32_t lane) {
    return lane < SMF_TENSOR_LANES && area->lanes[lane / SMF_LANES] >> lane % SMF_LANES & 1;
}

/* Goes on to the next run of the area's lanes. Start with zeros. */
static bool next_ranges(const struct smf_area *area, struct ranges *ranges) {
    uint32_t first = ranges->lane;
    while (first < SMF_TENSOR_LANES && !has_lane(area, first))
        first += area->lanes[first / SMF_LANES] ? 1 : SMF_LANES;
    uint32_t end = first;
    while (has_lane(area, end))
        end += area->lanes[end / SMF_LANES] == SMF_ALL_LANES ? SMF_LANES : 1;
    *ranges = (struct ranges){smf_cell_offset(first, area->column), (size_t)4 * (end - first),
                              area->columns, end};
    if (end - first == SMF_TENSOR_LANES) {
        ranges->size *= ranges->count;
        ranges->count = 1;
    }
    return first < end;
}

static struct smf_access completed(const struct smf_access *given, struct smf_memory *memory) {
    static const struct smf_address operand = {.space = SMF_IN_GENERIC};
    struct smf_access access = *given;
    access.operand = &operand;
    access.size = access.align = 4;
    access.shape = SMF_SCATTERED;
    access.memory = memory;
    return access;
}

struct smf_memory *smf_tensor_access(const struct smf_access *given, struct smf_block *block,
                                     const struct smf_area *area) {
    struct smf_access access = completed(given, &tensor_of(block)->memory);
    struct ranges ranges = {0};
    uint32_t missing = units_of(area->column, area->columns) & ~usable_units(block);
    if (missing) {
        uint32_t column = area->column;
        while (!(units_of(column, 1) & ~usable_units(block)))
            column++;
        next_ranges(area, &ranges);
        uint64_t lane = ranges.offset / 4 % SMF_TENSOR_LANES;
        smf_tell_fault(&(struct smf_fault){SMF_OUTSIDE_MEMORY, &access,
                                           smf_first_lane(access.threads), SMF_TENSOR_MEMORY,
                                           .address = lane << 16 | column});
        return NULL;
    }
    uint32_t steps[SMF_LANES];
    access.steps = steps;
    while (next_ranges(area, &ranges))
        for (size_t first = 0; first < ranges.count; first += SMF_LANES) {
            uint32_t count = (uint32_t)SMF_MIN(ranges.count - first, SMF_LANES);
            for (uint32_t i = 0; i < SMF_LANES; i++)
                steps[i] = i < count ? (uint32_t)smf_cell_offset(0, i) : 0;
            access.size = (uint32_t)ranges.size;
            access.lanes = (uint32_t)smf_ones(count);
            access.low = ranges.offset + smf_cell_offset(0, (uint32_t)first);
            access.high = access.low + steps[count - 1] + access.size;
            smf_tell_access(&access);
        }
    return access.memory;
}

static size_t first_set(const uint8_t *bytes, size_t low, size_t high) {
    while (bytes && low < high && !bytes[low])
        low++;
    return bytes ? low : high;
}

static struct smf_origin origin_at(const struct smf_access *given, struct smf_memory *memory,
                                   size_t offset) {
    static const uint32_t steps[SMF_LANES];
    struct smf_access access = completed(given, memory);
    uint8_t bytes[SMF_SLOT_BYTES], bits[SMF_SLOT_BYTES];
    struct smf_payload payload = {.bytes = bytes, .unwritten_bits = bits};
    access.lanes = 1;
    access.low = offset - (offset % 4);
    access.high = access.low + 4;
    access.steps = steps;
    smf_access_read(&access, &payload);
    return payload.origin;
}

struct smf_tensor_marks smf_tensor_marks(const struct smf_access *access, struct smf_memory *memory,
                                         const struct smf_area *area) {
    struct smf_tensor_marks marks = {0};
    for (struct ranges ranges = {0}; next_ranges(area, &ranges);)
        for (uint32_t i = 0; i < ranges.count; i++) {
            size_t low = ranges.offset + smf_cell_offset(0, i), high = low + ranges.size;
            if (!smf_may_be_marked(memory, low, high))
                continue;
            marks.is_made_up = marks.is_made_up || first_set(memory->made_up, low, high) < high;
            size_t unwritten = marks.has_unwritten ? high : first_set(memory->unwritten, low, high);
            if (unwritten < high)
                marks = (struct smf_tensor_marks){true, marks.is_made_up,
                                                  origin_at(access, memory, unwritten)};
        }
    return marks;
}

void smf_tensor_written(struct smf_memory *memory, const struct smf_area *area, bool is_made_up) {
    for (struct ranges ranges = {0}; next_ranges(area, &ranges);)
        for (uint32_t i = 0; i < ranges.count; i++) {
            size_t low = ranges.offset + smf_cell_offset(0, i);
            if (is_made_up || smf_may_be_marked(memory, low, low + ranges.size))
                smf_memory_mark(memory->block->cluster->arena, memory, low, ranges.size, NULL,
                                is_made_up);
        }
}

void smf_mark_cell(struct smf_memory *memory, uint32_t lane, uint32_t column, uint32_t unwritten,
                   bool is_made_up) {
    smf_memory_mark(memory->block->cluster->arena, memory, smf_cell_offset(lane, column), 4,
                    unwritten ? (const uint8_t *)&unwritten : NULL, is_made_up);
}

unsigned smf_take_cta_group(struct smf_binder *binder) {
    int group = smf_take_one(binder, "cta_group::1 cta_group::2");
    binder->has_failed |= group < 0;
    return group == 1 ? 2 : 1;
}

bool smf_blocks_of_group(struct smf_warp *warp, const struct smf_op *op, uint32_t lanes,
                         unsigned count, struct smf_block *blocks[2]) {
    struct smf_block *block = warp->block;
    blocks[0] = block;
    if (count == 1)
        return true;
    bool has_peer = (block->rank ^ 1) < warp->cluster->block_count;
    if (!has_peer || !peer_of(block)->live_warps) {
        smf_undefined(warp, op, lanes, "acts for a pair of blocks, and %s",
                      has_peer ? "the other has exited" : "its cluster has no other");
        smf_fail(warp, op, SMF_LAUNCH_ILLEGAL_INSTRUCTION);
        return false;
    }
    blocks[block->rank % 2] = block;
    blocks[1 - (block->rank % 2)] = peer_of(block);
    return true;
}

static void refuse(struct smf_warp *warp, const struct smf_op *op, uint32_t lanes,
                   const char *phrase) {
    smf_undefined(warp, op, lanes, "%s", phrase);
    smf_fail(warp, op, SMF_LAUNCH_ILLEGAL_INSTRUCTION);
}

/* 0 if it is not valid. */
static uint32_t column_count(struct smf_warp *warp, const struct smf_op *op, uint32_t lanes) {
    uint32_t count = (uint32_t)smf_agreed(warp, op, 1, lanes, "number of columns");
    if (count >= SMF_TENSOR_UNIT && count <= SMF_TENSOR_COLUMNS && !(count & (count - 1)))
        return count;
    smf_undefined(warp, op, lanes,
                  "names %u columns of tensor memory, which is no power of two from 32 to 512",
                  count);
    smf_fail(warp, op, SMF_LAUNCH_ILLEGAL_INSTRUCTION);
    return 0;
}

static void make_unwritten(struct smf_block *block, uint32_t units) {
    uint8_t ones[SMF_TENSOR_LANES * 4];
    struct smf_memory *memory = &tensor_of(block)->memory;
    memset(ones, 0xff, sizeof ones);
    SMF_EACH_LANE (unit, units)
        for (uint32_t i = 0; i < SMF_TENSOR_UNIT; i++)
            smf_memory_mark(block->cluster->arena, memory,
                            smf_cell_offset(0, (unit * SMF_TENSOR_UNIT) + i), sizeof ones, ones,
                            false);
}

/* The first block of a pair to ask allocates for both. Returns 0 if it gets nothing now. */
static uint32_t find_units(struct smf_warp *warp, const struct smf_op *op, uint32_t lanes,
                           uint32_t columns) {
    struct smf_tensor_memory *tensor = tensor_of(warp->block);
    struct smf_block *blocks[2];
    uint32_t units = 0;
    if (tensor->promises.count) {
        units = tensor->promises.items->units;
        memmove(tensor->promises.items, tensor->promises.items + 1,
                --tensor->promises.count * sizeof *tensor->promises.items);
        if ((uint32_t)__builtin_popcount(units) * SMF_TENSOR_UNIT == columns)
            return units;
        refuse(warp, op, lanes,
               "allocates another number of columns than the other block of its pair");
        return 0;
    }
    if (!smf_blocks_of_group(warp, op, lanes, op->mode, blocks))
        return 0;
    for (unsigned i = 0; i < op->mode; i++)
        tensor_of(blocks[i])->is_paired = op->mode == 2;
    for (uint32_t column = 0; column < SMF_TENSOR_COLUMNS && !units; column += columns)
        units =
            units_of(column, columns) & usable_units(warp->block) ? 0 : units_of(column, columns);
    if (!units)
        smf_park(warp, lanes, SMF_AT_TENSOR_MEMORY);
    for (unsigned i = 0; units && i < op->mode; i++) {
        make_unwritten(blocks[i], units);
        if (blocks[i] != warp->block)
            SMF_PUSH(warp->cluster->arena, blocks[i]->tensor->promises,
                     (struct smf_promise){units, {warp, op}});
    }
    return units;
}

static void wake_allocators(const struct smf_block *block) {
    SMF_EACH_LANE (index, block->live_warps)
        smf_retry(&block->warps[index], SMF_ALL_LANES, SMF_AT_TENSOR_MEMORY);
}

/* The manual orders its store with what each lane of the warp does at that address. */
static void store_address(struct smf_warp *warp, const struct smf_op *op, uint32_t lanes,
                          uint32_t column) {
    struct smf_sync_event synced = {.kind = SMF_WARP_SYNCED, .lanes = lanes, .op = op};
    struct smf_access access = {warp, op, op->addresses, 4, 4, .threads = lanes};
    uint32_t words[SMF_LANES];
    uint64_t addresses[SMF_LANES];
    SMF_ALL (lane)
        words[lane] = column;
    smf_addresses(warp, op, op->addresses, addresses);
    smf_tell_sync(warp, synced);
    smf_store(&access, addresses, lanes & -lanes, &(struct smf_payload){.bytes = (uint8_t *)words});
    smf_tell_sync(warp, synced);
}

static void allocate(struct smf_warp *warp, const struct smf_op *op, uint32_t lanes) {
    struct smf_tensor_memory *tensor = tensor_of(warp->block);
    uint32_t columns = column_count(warp, op, lanes);
    if (tensor->has_given_up_permit)
        refuse(warp, op, lanes, "allocates tensor memory after its block has given up the permit");
    uint32_t units = columns ? find_units(warp, op, lanes, columns) : 0;
    if (!units)
        return;
    tensor->held |= units;
    SMF_EACH_LANE (unit, units)
        tensor->holders[unit] = (struct smf_tensor_holder){warp, op};
    if (tensor->is_paired)
        wake_allocators(peer_of(warp->block));
    store_address(warp, op, lanes, smf_first_lane(units) * SMF_TENSOR_UNIT);
}

/* Another block may get the columns at once, so freeing them counts as writing them. */
static void deallocate(struct smf_warp *warp, const struct smf_op *op, uint32_t lanes) {
    struct smf_tensor_memory *tensor = tensor_of(warp->block);
    uint64_t column = smf_agreed(warp, op, 0, lanes, "address");
    uint32_t columns = column_count(warp, op, lanes);
    if (!columns)
        return;
    uint32_t units = column < SMF_TENSOR_COLUMNS ? units_of((uint32_t)column, columns) : UINT32_MAX;
    if (column % SMF_TENSOR_UNIT || units & ~tensor->held) {
        refuse(warp, op, lanes, "frees tensor memory that is not allocated");
        return;
    }
    struct smf_area area = smf_area_of(0, SMF_TENSOR_LANES, (uint32_t)column, columns);
    smf_tensor_access(
        &(struct smf_access){warp, op, .effects = SMF_ACCESS_WRITES, .threads = lanes}, warp->block,
        &area);
    tensor->held &= ~units;
    wake_allocators(warp->block);
    if (tensor->is_paired)
        wake_allocators(peer_of(warp->block));
}

static void give_up_permit(struct smf_warp *warp, const struct smf_op *op, uint32_t lanes) {
    (void)op, (void)lanes;
    tensor_of(warp->block)->has_given_up_permit = true;
}

void smf_tensor_memory_left(struct smf_block *block) {
    const struct smf_tensor_memory *tensor = block->tensor;
    if (tensor->block_number != block->number)
        return;
    if (tensor->held) {
        struct smf_tensor_holder holder = tensor->holders[smf_first_lane(tensor->held)];
        smf_undefined(holder.warp, holder.op, holder.warp->threads,
                      "allocates tensor memory, and its block exits without freeing it");
    } else if (tensor->promises.count) {
        struct smf_tensor_holder asker = tensor->promises.items->asker;
        smf_undefined(asker.warp, asker.op, asker.warp->threads,
                      "allocates tensor memory for a pair of blocks, and the other never does");
    }
}

static void take_group_of_warps(struct smf_binder *binder) {
    smf_take_whole_warp(binder);
    binder->op.mode = smf_take_cta_group(binder);
}

static smf_handler bind_alloc(struct smf_binder *binder) {
    take_group_of_warps(binder);
    smf_address(binder, smf_take_space(binder));
    smf_source(binder, smf_take_type(binder));
    binder->op.flags |= SMF_MAY_WAIT | SMF_TOUCHES_SHARED;
    return allocate;
}

static smf_handler bind_dealloc(struct smf_binder *binder) {
    take_group_of_warps(binder);
    smf_source(binder, SMF_B32);
    smf_source(binder, smf_take_type(binder));
    return deallocate;
}

static smf_handler bind_relinquish(struct smf_binder *binder) {
    take_group_of_warps(binder);
    return give_up_permit;
}

const struct smf_instruction_row smf_tensor_memory_rows[] = {
    {"tcgen05.alloc", bind_alloc},
    {"tcgen05.dealloc", bind_dealloc},
    {"tcgen05.relinquish_alloc_permit", bind_relinquish},
    {NULL, NULL},
};
