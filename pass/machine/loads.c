/* ld and st. A weak access whose lanes all lie in one variable or allocation, with no mark in the
 * way, is checked once for the whole warp; any other takes the general way. */
#include "machine/access.h"
#include "machine/families.h"

enum { LARGEST = 32 }; /* bytes of one lane */

/* The values are all of the op's slots but one: the last of a load, and the first of a store. */
static size_t value_count(const struct smf_op *op) {
    return op->slot_count - 1U;
}

static struct smf_access access_of(struct smf_warp *warp, const struct smf_op *op) {
    return (struct smf_access){
        .warp = warp, .op = op, .operand = op->addresses, .size = op->mode, .align = op->mode};
}

static void load_anyhow(struct smf_warp *warp, const struct smf_op *op, uint32_t lanes) {
    uint64_t addresses[SMF_LANES];
    uint8_t bytes[2][SMF_LANES * LARGEST];
    struct smf_payload payload = {.bytes = bytes[0], .unwritten_bits = bytes[1]};
    struct smf_access access = access_of(warp, op);
    smf_addresses(warp, op, op->addresses, addresses);
    smf_load(&access, addresses, lanes, &payload);
    smf_payload_to_slots(&payload, warp, op, 0, value_count(op), lanes);
}

static void store_anyhow(struct smf_warp *warp, const struct smf_op *op, uint32_t lanes) {
    uint64_t addresses[SMF_LANES];
    uint8_t bytes[2][SMF_LANES * LARGEST];
    struct smf_payload payload = {.bytes = bytes[0], .unwritten_bits = bytes[1]};
    struct smf_access access = access_of(warp, op);
    smf_addresses(warp, op, op->addresses, addresses);
    smf_payload_from_slots(&payload, warp, op, 1, value_count(op), lanes);
    payload.made_up |= warp->made_up_sources;
    smf_store(&access, addresses, lanes, &payload);
}

/* Leaves each lane's distance from the first in `steps`, and that lane's address in `first`.
 * Returns false if they are too far apart. */
SMF_INLINE bool measure(const struct smf_access *access, uint32_t lanes, uint32_t *steps,
                        uint64_t *first) {
    const struct smf_address *operand = access->operand;
    struct smf_slot slot = access->op->slots[operand->slot];
    unsigned leader = smf_first_lane(lanes);
    if (slot.bytes == 4) {
        const uint32_t *bases = smf_slot_at(access->warp, slot);
        uint32_t base = bases[leader];
        *first = base + (uint32_t)operand->displacement;
        SMF_ALL (lane)
            steps[lane] = bases[lane] - base;
        return operand->space == SMF_IN_SHARED || operand->space == SMF_IN_CLUSTER;
    }
    const uint64_t *bases = smf_slot_at(access->warp, slot);
    uint64_t base = bases[leader];
    uint32_t far = 0;
    *first = base + (uint64_t)operand->displacement;
    SMF_ALL (lane) {
        steps[lane] = (uint32_t)(bases[lane] - base);
        far |= (uint32_t)((bases[lane] - base + (1U << 31)) >> 32) & smf_lane_mask(lanes, lane);
    }
    return !far;
}

/* Makes the steps count from the lowest address, which it returns as `low`. Returns false if any
 * is misaligned. */
SMF_INLINE bool find_shape(struct smf_access *access, uint32_t lanes, uint32_t size,
                           uint32_t *steps, uint64_t first) {
    uint32_t any = 0;
    uint32_t gaps = 0;
    access->low = first;
    SMF_ALL (lane) {
        any |= steps[lane];
        gaps |= steps[lane] ^ (lane * size);
    }
    if (lanes == SMF_ALL_LANES && (!any || !gaps)) {
        access->shape = any ? SMF_CONTIGUOUS : SMF_UNIFORM;
        access->high = first + (any ? size * SMF_LANES : size);
        return first % size == 0;
    }
    int32_t least = 0;
    int32_t most = 0;
    any = (uint32_t)first;
    SMF_ALL (lane) {
        int32_t step = (int32_t)(steps[lane] & smf_lane_mask(lanes, lane));
        least = step < least ? step : least;
        most = step > most ? step : most;
        any |= (uint32_t)step;
    }
    SMF_ALL (lane)
        steps[lane] = (steps[lane] - (uint32_t)least) & smf_lane_mask(lanes, lane);
    access->shape = SMF_SCATTERED;
    access->low = first + (uint64_t)least;
    access->high = first + (uint64_t)most + size;
    return any % size == 0;
}

/* Turns `low` and `high` into offsets, if they lie in one piece of memory. */
SMF_INLINE bool find_memory(struct smf_access *access) {
    struct smf_warp *warp = access->warp;
    uint8_t space = access->operand->space;
    uint64_t span = access->high - access->low;
    uint64_t low = 0;
    uint64_t high = 0;
    if (space == SMF_IN_SHARED || space == SMF_IN_CLUSTER ||
        (space == SMF_IN_GENERIC && access->low - SMF_SHARED_BASE < SMF_CLUSTER_BYTES)) {
        access->low -= (space == SMF_IN_GENERIC ? SMF_SHARED_BASE : 0) +
                       ((uint64_t)warp->block->rank << SMF_RANK_SHIFT);
        access->memory = &warp->block->shared;
        smf_shared_bounds(warp->cluster->run, smf_named_place(access), access->low, &low, &high);
        smf_note_reached(access);
    } else {
        struct smf_allocation *allocation = *smf_recent_allocation(access);
        if (!allocation || allocation->fetched || allocation->is_heap ||
            (allocation->mapping.is_read_only && (access->effects & SMF_ACCESS_WRITES)))
            return false;
        access->low += space == SMF_IN_CONSTANT ? SMF_CONSTANT_BASE : 0;
        access->low -= allocation->mapping.address;
        access->memory = &allocation->memory;
        high = allocation->mapping.size;
    }
    access->high = access->low + span;
    return access->low >= low && access->low <= high && span <= high - access->low;
}

SMF_INLINE bool find_quickly(struct smf_access *access, uint32_t lanes, uint32_t size,
                             uint32_t *steps) {
    uint64_t first = 0;
    access->lanes = lanes;
    access->steps = steps;
    return measure(access, lanes, steps, &first) && find_shape(access, lanes, size, steps, first) &&
           find_memory(access);
}

/* Padding that nothing writes often lies between the words that are used. */
SMF_INLINE bool touches_marks(const struct smf_access *access, uint32_t size) {
    const struct smf_memory *memory = access->memory;
    if (!smf_may_be_marked(memory, access->low, access->high))
        return false;
    if (access->shape != SMF_SCATTERED || !memory->marked)
        return true;
    uint64_t any = 0;
    for (unsigned lane = 0; lane < SMF_LANES; lane++) {
        uint64_t word = smf_offset_of(access, lane) / 4;
        any |= memory->marked[word / 64] >> word % 64;
    }
    return any & ((1U << ((size + 3) / 4)) - 1);
}

SMF_INLINE uint64_t read_element(const uint8_t *at, uint32_t width) {
    if (width < 4)
        return width == 1 ? *at : *(const uint16_t *)at;
    return width == 4 ? *(const uint32_t *)at : *(const uint64_t *)at;
}

/* `stride` is 0 for a uniform access, and negative for a scattered one. */
SMF_INLINE void read_lanes(void *result, const uint8_t *from, const uint32_t *steps, int stride,
                           uint32_t width) {
    SMF_ALL (lane) {
        uint64_t value =
            read_element(from + (stride < 0 ? steps[lane] : lane * (size_t)stride), width);
        if (width == 8)
            ((uint64_t *)result)[lane] = value;
        else
            ((uint32_t *)result)[lane] = (uint32_t)value;
    }
}

SMF_INLINE void load(struct smf_warp *warp, const struct smf_op *op, uint32_t lanes, uint32_t width,
                     uint32_t count) {
    _Alignas(64) uint32_t steps[SMF_LANES];
    uint32_t size = width * count;
    struct smf_access access = {.warp = warp,
                                .op = op,
                                .operand = op->addresses,
                                .size = size,
                                .align = size,
                                .effects = SMF_ACCESS_READS};
    if (!find_quickly(&access, lanes, size, steps) || touches_marks(&access, size)) {
        load_anyhow(warp, op, lanes);
        return;
    }
    if (!access.memory->allocation || !access.memory->allocation->mapping.is_read_only)
        smf_announce(&access);
    const uint8_t *from = access.memory->bytes + access.low;
    for (size_t i = 0; i < count; i++, from += width) {
        void *result = smf_slot_at(warp, op->slots[i]);
        if (access.shape == SMF_UNIFORM)
            read_lanes(result, from, steps, 0, width);
        else if (access.shape == SMF_CONTIGUOUS)
            read_lanes(result, from, steps, (int)size, width);
        else
            read_lanes(result, from, steps, -1, width);
    }
}

static void clear_marks(const struct smf_access *access) {
    struct smf_arena *arena = access->warp->cluster->arena;
    if (access->shape != SMF_SCATTERED)
        smf_memory_mark(arena, access->memory, access->low, access->high - access->low, NULL,
                        false);
    SMF_EACH_LANE (lane, access->shape == SMF_SCATTERED ? access->lanes : 0)
        smf_memory_mark(arena, access->memory, smf_offset_of(access, lane), access->size, NULL,
                        false);
}

static bool stores_marks(const struct smf_warp *warp, const struct smf_op *op, uint32_t lanes) {
    uint32_t marked = warp->made_up_sources;
    for (size_t i = 1; i < op->slot_count; i++)
        marked |= smf_marks_of(warp, op->slots[i]).unwritten;
    return marked & lanes;
}

SMF_INLINE void store(struct smf_warp *warp, const struct smf_op *op, uint32_t lanes,
                      uint32_t width, uint32_t count) {
    _Alignas(64) uint32_t steps[SMF_LANES];
    _Alignas(64) uint8_t bytes[SMF_LANES * LARGEST];
    uint32_t size = width * count;
    struct smf_access access = {.warp = warp,
                                .op = op,
                                .operand = op->addresses,
                                .size = size,
                                .align = size,
                                .effects = SMF_ACCESS_WRITES,
                                .stored = bytes};
    if ((warp->has_marks && stores_marks(warp, op, lanes)) ||
        !find_quickly(&access, lanes, size, steps)) {
        store_anyhow(warp, op, lanes);
        return;
    }
    for (size_t i = 0; i < count; i++) {
        const uint8_t *values = smf_slot_at(warp, op->slots[1 + i]);
        SMF_ALL (lane)
            memcpy(bytes + ((size_t)lane * size) + (i * width),
                   values + ((size_t)lane * (width == 8 ? 8 : 4)), width);
    }
    smf_announce(&access);
    uint8_t *to = access.memory->bytes + access.low;
    if (access.shape == SMF_CONTIGUOUS)
        memcpy(to, bytes, (size_t)size * SMF_LANES);
    SMF_EACH_LANE (lane, access.shape == SMF_CONTIGUOUS ? 0 : lanes)
        memcpy(to + steps[lane], bytes + ((size_t)lane * size), size);
    warp->cluster->activity += access.memory->kind == SMF_GLOBAL_MEMORY;
    if (touches_marks(&access, size))
        clear_marks(&access);
}

#define QUICK(width, count)                                                                        \
    SMF_VECTORIZED(load_##width##_##count) {                                                       \
        load(warp, op, lanes, width, count);                                                       \
    }                                                                                              \
    SMF_VECTORIZED(store_##width##_##count) {                                                      \
        store(warp, op, lanes, width, count);                                                      \
    }
QUICK(1, 1)
QUICK(2, 1)
QUICK(2, 2)
QUICK(4, 1)
QUICK(4, 2)
QUICK(4, 4)
QUICK(8, 1)
QUICK(8, 2)

static const struct {
    uint32_t width, count;
    const smf_handler *load, *store;
} quick_handlers[] = {
    {1, 1, load_1_1, store_1_1}, {2, 1, load_2_1, store_2_1}, {2, 2, load_2_2, store_2_2},
    {4, 1, load_4_1, store_4_1}, {4, 2, load_4_2, store_4_2}, {4, 4, load_4_4, store_4_4},
    {8, 1, load_8_1, store_8_1}, {8, 2, load_8_2, store_8_2},
};

/* At a constant offset, which the binder has checked. */
SMF_VECTORIZED(load_parameter) {
    const struct smf_memory *memory = &warp->cluster->run->parameters.memory;
    size_t offset = (size_t)op->addresses->displacement;
    if (memory->made_up && memchr(memory->made_up + offset, 1, op->mode)) {
        load_anyhow(warp, op, lanes);
        return;
    }
    for (size_t i = 0; i < value_count(op); i++) {
        uint32_t width = op->slots[i].bits / 8U;
        uint64_t value = read_element(memory->bytes + offset + (i * width), width);
        if (width == 8)
            read_lanes(smf_slot_at(warp, op->slots[i]), (const uint8_t *)&value, NULL, 0, 8);
        else
            read_lanes(smf_slot_at(warp, op->slots[i]), (const uint8_t *)&value, NULL, 0, 4);
    }
}

static smf_handler choose_handler(const struct smf_binder *binder, bool stores) {
    const struct smf_address *address = binder->addresses.items;
    uint32_t size = binder->op.mode;
    uint32_t count = (uint32_t)binder->slots.count - 1;
    if (address->space == SMF_IN_PARAMETER && !stores &&
        binder->slots.items[address->slot].bank == SMF_CONSTANTS && address->displacement >= 0 &&
        address->displacement % size == 0 &&
        address->displacement <= (int64_t)binder->code->parameter_bytes - size)
        return load_parameter[binder->simd];
    bool is_plain = binder->op.order == SMF_WEAK && address->space != SMF_IN_LOCAL &&
                    address->space != SMF_IN_PARAMETER;
    for (size_t i = 0; is_plain && i < SMF_COUNT(quick_handlers); i++)
        if (quick_handlers[i].count == count && quick_handlers[i].width * count == size)
            return (stores ? quick_handlers[i].store : quick_handlers[i].load)[binder->simd];
    return stores ? store_anyhow : load_anyhow;
}

static smf_handler bind_access(struct smf_binder *binder, bool stores) {
    smf_take(binder, "mmio");
    smf_take_order(binder, SMF_WEAK, SMF_SCOPE_GPU);
    enum smf_state_space space = smf_take_space(binder);
    bool has_policy = smf_take_hints(binder);
    unsigned count = smf_take_number(binder, "v", "");
    enum smf_scalar type = smf_take_type(binder);
    count += !count;
    binder->op.mode = count * smf_bits_of(type) / 8;
    if (!binder->op.mode || binder->op.mode > LARGEST || (count & (count - 1)))
        return NULL;
    if (stores)
        smf_address(binder, space);
    for (unsigned i = 0; i < count; i++) {
        const struct smf_term *term = smf_peek(binder);
        /* A store that leaves some of a vector out has no handler. */
        if (stores && term && term->kind == SMF_TERM_SINK)
            return NULL;
        (stores ? smf_source : smf_result)(binder, type);
    }
    if (!stores)
        smf_address(binder, space);
    if (has_policy)
        smf_skip(binder);
    return binder->has_failed ? NULL : choose_handler(binder, stores);
}

static smf_handler bind_load(struct smf_binder *binder) {
    smf_take(binder, "nc");
    return bind_access(binder, false);
}

static smf_handler bind_store(struct smf_binder *binder) {
    return bind_access(binder, true);
}

const struct smf_instruction_row smf_load_rows[] = {
    {"ld", bind_load}, {"ldu", bind_load}, {"st", bind_store}, {0}};
