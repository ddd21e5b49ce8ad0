/* ld and st. */
#include "machine/families.h"
#include "machine/shapes.h"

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

/* Copies what a load has read at `start` of each lane's bytes. */
static void merge_part(struct smf_payload *whole, size_t whole_size, const struct smf_payload *part,
                       size_t start, size_t size, uint32_t lanes) {
    SMF_EACH_LANE (lane, lanes)
        memcpy(whole->bytes + (lane * whole_size) + start, part->bytes + (lane * size), size);
    SMF_EACH_LANE (lane, part->unwritten)
        memcpy(whole->unwritten_bits + (lane * whole_size) + start,
               part->unwritten_bits + (lane * size), size);
    whole->origin = whole->unwritten ? whole->origin : part->origin;
    whole->unwritten |= part->unwritten;
    whole->made_up |= part->made_up;
}

/* The bytes that a compiler has added to a load may lie past the array, or be another thread's.
 * So only the used ones are read, in aligned parts. The first has the alignment of the whole. */
static void load_used_bytes(struct smf_warp *warp, const struct smf_op *op, uint32_t lanes) {
    uint64_t addresses[SMF_LANES];
    uint64_t moved[SMF_LANES];
    uint8_t bytes[4][SMF_LANES * LARGEST] = {0};
    struct smf_payload whole = {.bytes = bytes[0], .unwritten_bits = bytes[1], .is_raw = true};
    uint64_t used = *(const uint32_t *)op->data;
    smf_addresses(warp, op, op->addresses, addresses);
    for (uint32_t start = 0, left = lanes; start < op->mode;) {
        uint32_t size = start ? start & -start : op->mode;
        while (size && (~used >> start & (((uint64_t)1 << size) - 1)))
            size /= 2;
        if (size) {
            struct smf_payload part = {.bytes = bytes[2], .unwritten_bits = bytes[3]};
            struct smf_access access = access_of(warp, op);
            access.size = size;
            access.align = start ? 1 : op->mode;
            SMF_ALL (lane)
                moved[lane] = addresses[lane] + start;
            left = smf_load(&access, moved, left, &part);
            merge_part(&whole, op->mode, &part, start, size, left);
        }
        start += size ? size : 1;
    }
    smf_payload_to_slots(&whole, warp, op, 0, value_count(op), lanes);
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

SMF_INLINE struct smf_access *find(struct smf_warp *warp, const struct smf_op *op, uint32_t lanes,
                                   uint32_t size, uint8_t effects, enum smf_simd simd) {
    const struct smf_address *operand = op->addresses;
    struct smf_access *access = NULL;
    if (size == 4 && lanes == SMF_ALL_LANES && operand->space == SMF_IN_SHARED &&
        op->slots[operand->slot].bytes == 4)
        access = smf_find_regular_shared(warp, op, size, effects, simd);
    return access ? access : smf_find_access[simd](warp, op, lanes, size, effects);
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

SMF_INLINE void read_slots(const struct smf_access *access, uint32_t width, uint32_t count,
                           enum smf_simd simd) {
    const uint8_t *from = access->memory->bytes + access->low;
    for (size_t i = 0; i < count; i++, from += width) {
        void *result = smf_slot_at(access->warp, access->op->slots[i]);
        if (access->shape == SMF_UNIFORM)
            read_lanes(result, from, NULL, 0, width);
        else if (access->shape == SMF_CONTIGUOUS)
            read_lanes(result, from, NULL, (int)(width * count), width);
        else if (width == 4)
            smf_gather_words(simd, result, from, access->steps,
                             access->high - access->low - (i * width));
        else
            read_lanes(result, from, access->steps, -1, width);
    }
}

/* Leaves in the group whether all its loads lie where the leader's does, and touch no mark. */
static void vouch_for_group(struct smf_quick_access *group, const struct smf_access *leader) {
    const struct smf_address *operand = leader->operand;
    uint64_t low = 0;
    uint64_t high = 0;
    smf_shared_bounds(leader->warp->cluster->run, smf_named_place(leader), leader->low, &low,
                      &high);
    if (leader->low - low < (uint64_t)-operand->least ||
        high - leader->high < (uint64_t)operand->most ||
        smf_may_be_marked(leader->memory, leader->low + (uint64_t)operand->least,
                          leader->high + (uint64_t)operand->most))
        return;
    group->reached = leader->warp->frame->instance->reached;
    group->start = leader->low;
    group->span = leader->high - leader->low;
}

SMF_INLINE void load(struct smf_warp *warp, const struct smf_op *op, uint32_t lanes, uint32_t width,
                     uint32_t count, enum smf_simd simd) {
    const struct smf_address *operand = op->addresses;
    struct smf_quick_access *group = &warp->cluster->quick[operand->group];
    struct smf_access *access = &group->access;
    group->span = 0;
    if (!find(warp, op, lanes, width * count, SMF_ACCESS_READS, simd) ||
        smf_touches_marks(access)) {
        load_anyhow(warp, op, lanes);
        return;
    }
    if (operand->leads)
        vouch_for_group(group, access);
    const struct smf_allocation *allocation = access->memory->allocation;
    if (!allocation || !allocation->mapping.is_read_only)
        smf_announce(access);
    if (op->order != SMF_WEAK)
        smf_note_poll(access);
    read_slots(access, width, count, simd);
}

/* Returns false unless it is a later load of a group, for which the leader has vouched. That needs
 * so little that it has a handler of its own. */
SMF_INLINE bool follow(struct smf_warp *warp, const struct smf_op *op, uint32_t width,
                       uint32_t count, enum smf_simd simd) {
    const struct smf_address *operand = op->addresses;
    struct smf_quick_access *group = &warp->cluster->quick[operand->group];
    struct smf_access *access = &group->access;
    if (!operand->group || operand->leads || !group->span)
        return false;
    access->op = op;
    access->operand = operand;
    access->low = group->start + (uint64_t)operand->least;
    access->high = access->low + group->span;
    smf_set_reached(&group->reached[op->index]);
    smf_tell_hearers(access);
    read_slots(access, width, count, simd);
    return true;
}

static void clear_marks(const struct smf_access *access) {
    struct smf_arena *arena = access->warp->cluster->arena;
    bool has_gaps =
        access->shape == SMF_SCATTERED && (!access->words || access->words & (access->words + 1));
    if (!has_gaps)
        smf_memory_mark(arena, access->memory, access->low, access->high - access->low, NULL,
                        false);
    SMF_EACH_LANE (lane, has_gaps ? access->lanes : 0)
        smf_memory_mark(arena, access->memory, smf_offset_of(access, lane), access->size, NULL,
                        false);
}

static bool stores_marks(const struct smf_warp *warp, const struct smf_op *op, uint32_t lanes) {
    uint32_t marked = warp->made_up_sources | warp->steered;
    for (size_t i = 1; i < op->slot_count; i++)
        marked |= smf_marks_of(warp, op->slots[i]).unwritten;
    return marked & lanes;
}

SMF_INLINE void store(struct smf_warp *warp, const struct smf_op *op, uint32_t lanes,
                      uint32_t width, uint32_t count, enum smf_simd simd) {
    _Alignas(64) uint8_t bytes[SMF_LANES * LARGEST];
    uint32_t size = width * count;
    struct smf_access *access = warp->has_marks && stores_marks(warp, op, lanes)
                                    ? NULL
                                    : find(warp, op, lanes, size, SMF_ACCESS_WRITES, simd);
    if (!access) {
        store_anyhow(warp, op, lanes);
        return;
    }
    bool is_one_slot = count == 1 && width >= 4;
    for (size_t i = 0; !is_one_slot && i < count; i++) {
        const uint8_t *values = smf_slot_at(warp, op->slots[1 + i]);
        SMF_ALL (lane)
            memcpy(bytes + ((size_t)lane * size) + (i * width),
                   values + ((size_t)lane * (width == 8 ? 8 : 4)), width);
    }
    const uint8_t *stored = is_one_slot ? smf_slot_at(warp, op->slots[1]) : bytes;
    const uint32_t *steps = access->steps;
    uint8_t *to = access->memory->bytes + access->low;
    access->stored = stored;
    smf_announce(access);
    access->stored = NULL;
    if (access->shape == SMF_CONTIGUOUS) {
        SMF_ALL (lane)
            for (uint32_t i = 0; i < size; i += SMF_MIN(size, 4))
                memcpy(to + ((size_t)lane * size) + i, stored + ((size_t)lane * size) + i,
                       SMF_MIN(size, 4));
    } else if (size == 4 && access->shape == SMF_SCATTERED && access->words) {
        smf_spread_words(simd, to, (const uint32_t *)stored, lanes, access->words);
    } else {
        SMF_EACH_LANE (lane, lanes)
            memcpy(to + steps[lane], stored + ((size_t)lane * size), size);
    }
    warp->cluster->activity += access->memory->kind == SMF_GLOBAL_MEMORY;
    if (smf_touches_marks(access))
        clear_marks(access);
}

#define QUICK(width, count)                                                                        \
    SMF_VECTORIZED(load_##width##_##count) {                                                       \
        load(warp, op, lanes, width, count, simd);                                                 \
    }                                                                                              \
    SMF_VECTORIZED(follow_##width##_##count) {                                                     \
        if (!follow(warp, op, width, count, simd))                                                 \
            load_##width##_##count[warp->cluster->simd](warp, op, lanes);                          \
    }                                                                                              \
    SMF_VECTORIZED(store_##width##_##count) {                                                      \
        store(warp, op, lanes, width, count, simd);                                                \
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
    const smf_handler *load, *follow, *store;
} quick_handlers[] = {
    {1, 1, load_1_1, follow_1_1, store_1_1}, {2, 1, load_2_1, follow_2_1, store_2_1},
    {2, 2, load_2_2, follow_2_2, store_2_2}, {4, 1, load_4_1, follow_4_1, store_4_1},
    {4, 2, load_4_2, follow_4_2, store_4_2}, {4, 4, load_4_4, follow_4_4, store_4_4},
    {8, 1, load_8_1, follow_8_1, store_8_1}, {8, 2, load_8_2, follow_8_2, store_8_2},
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

static smf_handler choose_handler(struct smf_binder *binder, bool stores) {
    const struct smf_address *address = binder->addresses.items;
    uint32_t size = binder->op.mode;
    uint32_t count = (uint32_t)binder->slots.count - 1;
    if (address->space == SMF_IN_PARAMETER && !stores &&
        binder->slots.items[address->slot].bank == SMF_CONSTANTS && address->displacement >= 0 &&
        address->displacement % size == 0 &&
        address->displacement <= (int64_t)binder->code->parameter_bytes - size)
        return load_parameter[binder->simd];
    if (!stores && binder->used_bytes) {
        uint32_t *used = smf_binder_alloc(binder, 1, sizeof *used);
        *used = binder->used_bytes;
        binder->op.data = used;
        return load_used_bytes;
    }
    /* In global memory an access that is not weak needs the allocation's lock. */
    bool is_plain = binder->op.order == SMF_WEAK
                        ? address->space != SMF_IN_LOCAL && address->space != SMF_IN_PARAMETER
                        : address->space == SMF_IN_SHARED;
    for (size_t i = 0; is_plain && i < SMF_COUNT(quick_handlers); i++) {
        const smf_handler *loads =
            address->space == SMF_IN_SHARED ? quick_handlers[i].follow : quick_handlers[i].load;
        if (quick_handlers[i].count == count && quick_handlers[i].width * count == size)
            return (stores ? quick_handlers[i].store : loads)[binder->simd];
    }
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
