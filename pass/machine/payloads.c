/* Moves bytes, with their marks, between memory, payloads and registers. */
#include "machine/access.h"

enum { REMEMBERED_READS = 256 };

const struct smf_unwritten_read *smf_find_unwritten_read(const struct smf_cluster *cluster,
                                                         struct smf_origin origin) {
    if (!cluster->unwritten_reads || !origin.serial)
        return NULL;
    const struct smf_unwritten_read *read =
        &cluster->unwritten_reads[origin.serial % REMEMBERED_READS];
    return read->serial == origin.serial ? read : NULL;
}

static struct smf_origin remember_read(const struct smf_access *access, uint32_t lanes) {
    struct smf_warp *warp = access->warp;
    struct smf_cluster *cluster = warp->cluster;
    /* The stack only passes on what some other read brought. */
    if (access->memory->kind == SMF_LOCAL_MEMORY)
        return warp->stack_origin;
    uint64_t offset = smf_offset_of(access, smf_first_lane(lanes));
    for (size_t age = 1; age <= SMF_COUNT(cluster->copies) && age <= cluster->copy_count; age++) {
        const struct smf_unwritten_copy *copy =
            &cluster->copies[(cluster->copy_count - age) % SMF_COUNT(cluster->copies)];
        if (copy->memory == access->memory && offset >= copy->low && offset < copy->high)
            return copy->origin;
    }
    if (!cluster->unwritten_reads)
        cluster->unwritten_reads =
            smf_alloc(cluster->arena, REMEMBERED_READS, sizeof *cluster->unwritten_reads);
    uint32_t serial = ++cluster->unwritten_read_count;
    struct smf_unwritten_read *read = &cluster->unwritten_reads[serial % REMEMBERED_READS];
    *read = (struct smf_unwritten_read){serial, lanes,          access->size, access->threads,
                                        warp,   access->memory, {0}};
    SMF_EACH_LANE (lane, lanes)
        read->offsets[lane] = (uint32_t)smf_offset_of(access, lane);
    return (struct smf_origin){access->op, serial};
}

SMF_INLINE bool has_any(const uint8_t *plane, uint64_t offset, size_t size) {
    uint32_t any = 0;
    uint32_t done = 0;
    for (uint32_t word = 0; done + sizeof word <= size; done += sizeof word) {
        memcpy(&word, plane + offset + done, sizeof word);
        any |= word;
    }
    for (; done < size; done++)
        any |= plane[offset + done];
    return any;
}

static inline void copy(uint8_t *to, const uint8_t *from, size_t size) {
    if (size == 4)
        memcpy(to, from, 4);
    else if (size == 8)
        memcpy(to, from, 8);
    else if (size == 16)
        memcpy(to, from, 16);
    else if (size == 128)
        memcpy(to, from, 128);
    else
        memcpy(to, from, size);
}

/* The lanes that find any mark of this plane, which may be NULL. */
SMF_INLINE uint32_t lanes_with(const uint8_t *plane, const struct smf_access *access, size_t size) {
    uint32_t lanes = 0;
    SMF_EACH_LANE (lane, plane ? access->lanes : 0)
        lanes |= (uint32_t)has_any(plane, smf_offset_of(access, lane), size) << lane;
    return lanes;
}

SMF_INLINE void read_lanes(const struct smf_access *access, struct smf_payload *payload,
                           size_t size) {
    const struct smf_memory *memory = access->memory;
    const uint8_t *from = memory->bytes + access->low;
    const uint32_t *steps = access->steps;
    uint8_t *to = payload->bytes;
    SMF_EACH_LANE (lane, access->lanes)
        copy(to + (lane * size), from + steps[lane], size);
    if (!size || access->is_stray || !smf_may_be_marked(memory, access->low, access->high))
        return;
    payload->made_up |= lanes_with(memory->made_up, access, size);
    uint32_t unwritten = lanes_with(memory->unwritten, access, size);
    SMF_EACH_LANE (lane, payload->unwritten_bits ? unwritten : 0)
        memcpy(payload->unwritten_bits + (lane * size),
               memory->unwritten + smf_offset_of(access, lane), size);
    if (!unwritten)
        return;
    payload->unwritten |= unwritten;
    payload->origin = remember_read(access, unwritten);
    payload->is_raw = true;
}

/* The common sizes get loops of their own. */
#define WITH_SIZE(function, access, ...)                                                           \
    switch ((access)->size) {                                                                      \
    case 4:                                                                                        \
        function(access, __VA_ARGS__, 4);                                                          \
        break;                                                                                     \
    case 8:                                                                                        \
        function(access, __VA_ARGS__, 8);                                                          \
        break;                                                                                     \
    case 16:                                                                                       \
        function(access, __VA_ARGS__, 16);                                                         \
        break;                                                                                     \
    default:                                                                                       \
        function(access, __VA_ARGS__, (access)->size);                                             \
    }

void smf_access_read(const struct smf_access *access, struct smf_payload *payload) {
    WITH_SIZE(read_lanes, access, payload)
}

/* Bytes that were only copied may be the padding of a struct, unless none of them was written. */
static uint32_t telling_lanes(const struct smf_access *access, const struct smf_payload *payload) {
    uint32_t lanes = payload->unwritten & access->lanes;
    SMF_EACH_LANE (lane, payload->is_raw && payload->unwritten_bits ? lanes : 0) {
        const uint8_t *bits = payload->unwritten_bits + ((size_t)lane * access->size);
        uint8_t all = UINT8_MAX;
        for (uint32_t i = 0; i < access->size; i++)
            all &= bits[i];
        lanes &= ~((uint32_t)(all != UINT8_MAX) << lane);
    }
    return lanes;
}

/* So that a read of the copy is put down to the read that it came from. */
static void remember_copy(const struct smf_access *access, uint32_t lanes,
                          struct smf_origin origin) {
    struct smf_cluster *cluster = access->warp->cluster;
    struct smf_unwritten_copy copy = {access->memory, UINT64_MAX, 0, origin};
    SMF_EACH_LANE (lane, lanes) {
        copy.low = SMF_MIN(copy.low, smf_offset_of(access, lane));
        copy.high = SMF_MAX(copy.high, smf_offset_of(access, lane) + access->size);
    }
    cluster->copies[cluster->copy_count++ % SMF_COUNT(cluster->copies)] = copy;
}

/* A number that hangs on unwritten bits is stored as unwritten whole, or a copy of it would pass
 * for padding. */
static void spoil_stored_numbers(const struct smf_payload *payload, uint32_t lanes, size_t size) {
    SMF_EACH_LANE (lane, lanes & payload->numbers)
        for (size_t at = lane * size; at < (lane + 1) * size; at += payload->number_size)
            if (has_any(payload->unwritten_bits, at, payload->number_size))
                memset(payload->unwritten_bits + at, UINT8_MAX, payload->number_size);
}

/* For written values. The plane of made-up bytes is there, and any words are whole. */
SMF_INLINE void mark_lanes(const struct smf_access *access, uint32_t made_up, size_t size) {
    const struct smf_memory memory = *access->memory;
    SMF_EACH_LANE (lane, access->lanes) {
        uint64_t offset = smf_offset_of(access, lane);
        bool is_made_up = made_up >> lane & 1;
        memset(memory.made_up + offset, is_made_up, size);
        if (memory.unwritten)
            memset(memory.unwritten + offset, 0, size);
        for (uint64_t word = offset / 4; memory.marked && word < (offset + size) / 4; word++)
            memory.marked[word / 64] = (memory.marked[word / 64] & ~((uint64_t)1 << word % 64)) |
                                       (uint64_t)is_made_up << word % 64;
    }
}

void smf_access_write(const struct smf_access *access, const struct smf_payload *payload) {
    struct smf_warp *warp = access->warp;
    struct smf_memory *memory = access->memory;
    size_t size = access->size;
    SMF_EACH_LANE (lane, access->lanes)
        copy(memory->bytes + smf_offset_of(access, lane), payload->bytes + (lane * size), size);
    uint32_t unwritten = payload->unwritten_bits ? payload->unwritten & access->lanes : 0;
    if (memory->kind == SMF_GLOBAL_MEMORY) {
        warp->cluster->activity++;
        smf_expose(warp, access->op, telling_lanes(access, payload), SMF_INTO_GLOBAL,
                   payload->origin);
    } else if (memory->kind == SMF_LOCAL_MEMORY && unwritten) {
        warp->stack_origin = payload->origin;
    } else if (unwritten && payload->origin.op) {
        spoil_stored_numbers(payload, unwritten, size);
        remember_copy(access, unwritten, payload->origin);
    }
    if (!size || (!((payload->made_up | unwritten) & access->lanes) &&
                  !smf_may_be_marked(memory, access->low, access->high)))
        return;
    uint32_t made_up = payload->made_up & access->lanes;
    if (access->shape == SMF_CONTIGUOUS && !unwritten && (!made_up || made_up == SMF_ALL_LANES)) {
        smf_memory_mark(warp->cluster->arena, memory, access->low, size * SMF_LANES, NULL, made_up);
        return;
    }
    if (!unwritten && memory->made_up && (!memory->marked || !((access->align | size) % 4))) {
        WITH_SIZE(mark_lanes, access, made_up)
        return;
    }
    SMF_EACH_LANE (lane, access->lanes)
        smf_memory_mark(warp->cluster->arena, memory, smf_offset_of(access, lane), size,
                        unwritten >> lane & 1 ? payload->unwritten_bits + (lane * size) : NULL,
                        made_up >> lane & 1);
}

void smf_note_poll(const struct smf_access *access) {
    struct smf_cluster *cluster = access->warp->cluster;
    const struct smf_allocation *allocation = access->memory->allocation;
    if (!(access->op->flags & SMF_DECIDES) || access->memory->kind == SMF_LOCAL_MEMORY)
        return;
    uint64_t hash = allocation ? allocation->mapping.address : access->memory->block->rank;
    SMF_EACH_LANE (lane, access->lanes) {
        uint64_t value[2] = {0};
        memcpy(value, access->memory->bytes + smf_offset_of(access, lane),
               access->size < sizeof value ? access->size : sizeof value);
        hash += smf_mix(
            smf_mix(smf_mix(smf_offset_of(access, lane) * SMF_LANES + lane) + value[0]) + value[1]);
    }
    cluster->polls_global |= allocation != NULL;
    cluster->has_polled_global |= allocation != NULL;
    cluster->polls_host |= allocation && allocation->mapping.is_host_visible;
    smf_polled(access->warp, access->op, hash);
}

uint32_t smf_load(struct smf_access *access, const uint64_t addresses[SMF_LANES], uint32_t lanes,
                  struct smf_payload *payload) {
    struct smf_cursor cursor;
    access->effects = SMF_ACCESS_READS;
    access->stored = NULL;
    access->failed = payload->unwritten = payload->made_up = 0;
    for (uint32_t left = lanes; smf_next_access(access, &cursor, addresses, &left);) {
        smf_access_read(access, payload);
        if (access->op->order != SMF_WEAK && !access->async)
            smf_note_poll(access);
    }
    SMF_EACH_LANE (lane, access->failed)
        memset(payload->bytes + ((size_t)lane * access->size), 0, access->size);
    access->steps = NULL;
    return lanes & ~access->failed;
}

uint32_t smf_store(struct smf_access *access, const uint64_t addresses[SMF_LANES], uint32_t lanes,
                   const struct smf_payload *payload) {
    struct smf_cursor cursor;
    access->effects = SMF_ACCESS_WRITES;
    access->stored = payload->bytes;
    access->made_up_values = payload->made_up;
    access->failed = 0;
    for (uint32_t left = lanes; smf_next_access(access, &cursor, addresses, &left);)
        smf_access_write(access, payload);
    access->steps = NULL;
    return lanes & ~access->failed;
}

static void copy_lanes(uint8_t *to, size_t to_pitch, const uint8_t *from, size_t from_pitch,
                       uint32_t lanes, size_t width) {
    if (lanes == SMF_ALL_LANES && to_pitch == width && from_pitch == width)
        memcpy(to, from, SMF_LANES * width);
    else if (width == 4)
        SMF_EACH_LANE (lane, lanes)
            memcpy(to + (lane * to_pitch), from + (lane * from_pitch), 4);
    else
        SMF_EACH_LANE (lane, lanes)
            copy(to + (lane * to_pitch), from + (lane * from_pitch), width);
}

static size_t width_of(struct smf_slot slot) {
    return (slot.bits + 7U) / 8;
}

void smf_payload_from_slots(struct smf_payload *payload, const struct smf_warp *warp,
                            const struct smf_op *op, size_t first, size_t count, uint32_t lanes) {
    size_t width = width_of(op->slots[first]);
    size_t size = width * count;
    payload->made_up = warp->steered;
    payload->unwritten = 0;
    payload->numbers = lanes;
    payload->number_size = (uint32_t)width;
    payload->is_raw = true;
    for (size_t i = 0; i < count; i++) {
        struct smf_slot slot = op->slots[first + i];
        const uint8_t *values = smf_slot_at(warp, slot);
        copy_lanes(payload->bytes + (i * width), size, values, slot.bytes, lanes, width);
        struct smf_marks marks = smf_marks_of(warp, slot);
        payload->made_up |= marks.made_up;
        if (marks.unwritten & lanes) {
            payload->unwritten |= marks.unwritten & lanes;
            payload->numbers &= marks.numbers | ~marks.unwritten;
            payload->origin = marks.origin;
            payload->is_raw &= marks.is_raw;
        }
    }
    payload->numbers &= payload->unwritten;
    SMF_EACH_LANE (lane, payload->unwritten_bits ? payload->unwritten : 0)
        for (size_t i = 0; i < count; i++) {
            uint64_t bits = smf_unwritten_bits(warp, op->slots[first + i], lane);
            memcpy(payload->unwritten_bits + (lane * size) + (i * width), &bits, width);
        }
}

void smf_payload_to_slots(const struct smf_payload *payload, struct smf_warp *warp,
                          const struct smf_op *op, size_t first, size_t count, uint32_t lanes) {
    size_t width = width_of(op->slots[first]);
    size_t size = width * count;
    for (size_t i = 0; i < count; i++) {
        struct smf_slot slot = op->slots[first + i];
        uint8_t *values = smf_slot_at(warp, slot);
        copy_lanes(values, slot.bytes, payload->bytes + (i * width), size, lanes, width);
        smf_mark_made_up(warp, slot, payload->made_up & lanes);
        SMF_EACH_LANE (lane, payload->unwritten & lanes) {
            uint64_t bits = UINT64_MAX;
            if (payload->unwritten_bits)
                memcpy(&bits, payload->unwritten_bits + (lane * size) + (i * width), width);
            smf_mark_unwritten(warp, slot, lane, bits, payload->origin, payload->is_raw);
        }
    }
}
