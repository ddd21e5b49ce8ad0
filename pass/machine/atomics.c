/* atom and red. The lanes of a warp take their turns from the lowest. */
#include "machine/arithmetic/reductions.h"
#include "machine/families.h"
#include "machine/shapes.h"

enum { LARGEST = 16, EFFECTS = SMF_ACCESS_READS | SMF_ACCESS_WRITES | SMF_ACCESS_IS_ATOMIC };

struct atomic {
    enum smf_operation operation;
    enum smf_scalar type;
    uint32_t size;   /* of all that one lane updates */
    size_t count;    /* of the slots that hold so many bytes */
    size_t operands; /* the index of the first such slot */
    bool has_result;
};

/* Changes `value`, the lane's operand, into what memory is to hold. */
static void update(const struct atomic *atomic, const uint8_t *old, const uint8_t *expected,
                   uint8_t *value, bool is_global) {
    if (atomic->operation == SMF_INT_CAS && memcmp(old, expected, atomic->size) != 0)
        memcpy(value, old, atomic->size);
    if (atomic->operation == SMF_INT_CAS || atomic->operation == SMF_INT_EXCH)
        return;
    size_t width = smf_bits_of(atomic->type) / 8;
    for (size_t at = 0; at < atomic->size; at += width) {
        uint64_t a = 0;
        uint64_t b = 0;
        memcpy(&a, old + at, width);
        memcpy(&b, value + at, width);
        a = smf_reduce(atomic->operation, atomic->type, a, b, is_global);
        memcpy(value + at, &a, width);
    }
}

struct operands {
    struct smf_payload old, expected, values;
    uint8_t bytes[5][SMF_LANES * LARGEST];
};

/* What an atomic adds to is still as unwritten, or as made up, as it was. */
static void update_lane(struct smf_access access, unsigned lane, struct operands *operands) {
    const struct atomic *atomic = access.op->data;
    size_t at = (size_t)lane * atomic->size;
    uint64_t activity = access.warp->cluster->activity;
    access.lanes = 1U << lane;
    access.shape = SMF_SCATTERED;
    smf_access_read(&access, &operands->old);
    uint8_t *left = operands->values.unwritten_bits + at;
    bool was_unwritten = operands->old.unwritten & access.lanes;
    /* A zero of `and`, and a one of `or`, set a bit whatever it was. */
    for (size_t i = 0; was_unwritten && atomic->operation != SMF_INT_EXCH && i < atomic->size;
         i++) {
        uint8_t value = operands->values.bytes[at + i];
        uint8_t kept = atomic->operation == SMF_INT_AND ? value : UINT8_MAX;
        kept = atomic->operation == SMF_INT_OR ? (uint8_t)~value : kept;
        left[i] = operands->old.unwritten_bits[at + i] & kept;
    }
    update(atomic, operands->old.bytes + at, operands->expected.bytes + at,
           operands->values.bytes + at, access.memory->kind == SMF_GLOBAL_MEMORY);
    struct smf_payload stored = operands->values;
    if (atomic->operation != SMF_INT_EXCH) {
        stored.made_up |= operands->old.made_up | operands->expected.made_up;
        if (was_unwritten) {
            stored.unwritten = access.lanes;
            stored.origin = operands->old.origin;
        }
    }
    smf_access_write(&access, &stored);
    if (memcmp(operands->old.bytes + at, stored.bytes + at, atomic->size) == 0)
        access.warp->cluster->activity = activity;
}

static void run_atomic(struct smf_warp *warp, const struct smf_op *op, uint32_t lanes) {
    const struct atomic *atomic = op->data;
    struct operands operands;
    operands.old =
        (struct smf_payload){.bytes = operands.bytes[0], .unwritten_bits = operands.bytes[1]};
    operands.values =
        (struct smf_payload){.bytes = operands.bytes[2], .unwritten_bits = operands.bytes[3]};
    operands.expected = (struct smf_payload){.bytes = operands.bytes[4]};
    size_t slot = atomic->operands;
    if (atomic->operation == SMF_INT_CAS) {
        smf_payload_from_slots(&operands.expected, warp, op, slot, atomic->count, lanes);
        slot += atomic->count;
    }
    smf_payload_from_slots(&operands.values, warp, op, slot, atomic->count, lanes);
    operands.values.made_up |= warp->made_up_sources;

    uint64_t addresses[SMF_LANES];
    struct smf_cursor cursor;
    struct smf_access access = {.warp = warp,
                                .op = op,
                                .operand = op->addresses,
                                .size = atomic->size,
                                .align = atomic->size,
                                .effects = EFFECTS};
    smf_addresses(warp, op, op->addresses, addresses);
    for (uint32_t left = lanes; smf_next_access(&access, &cursor, addresses, &left);) {
        smf_note_poll(&access);
        SMF_EACH_LANE (lane, access.lanes)
            update_lane(access, lane, &operands);
    }
    SMF_EACH_LANE (lane, access.failed)
        memset(operands.old.bytes + ((size_t)lane * atomic->size), 0, atomic->size);
    operands.old.is_raw = false;
    if (atomic->has_result)
        smf_payload_to_slots(&operands.old, warp, op, 0, atomic->count, lanes);
}

/* One word in each lane, with no mark in the way. */
static void update_words(struct smf_warp *warp, const struct smf_op *op, uint32_t lanes) {
    const struct atomic *atomic = op->data;
    struct smf_cluster *cluster = warp->cluster;
    const struct smf_access *access = smf_find_access[cluster->simd](warp, op, lanes, 4, EFFECTS);
    if (!access || smf_touches_marks(access) || warp->made_up_sources || warp->steered ||
        (smf_marks_of(warp, op->slots[atomic->operands]).unwritten & lanes)) {
        run_atomic(warp, op, lanes);
        return;
    }
    struct smf_allocation *allocation = access->memory->allocation;
    const uint32_t *values = smf_u32(warp, op, atomic->operands);
    bool is_sum = atomic->operation == SMF_INT_ADD && !smf_is_real(atomic->type);
    uint32_t changes = 0;
    if (allocation)
        smf_lock(cluster, &allocation->lock);
    smf_announce(access);
    smf_note_poll(access);
    SMF_EACH_LANE (lane, lanes) {
        uint32_t *word = (uint32_t *)(access->memory->bytes + smf_offset_of(access, lane));
        uint32_t old = *word;
        *word = is_sum ? old + values[lane]
                       : (uint32_t)smf_reduce(atomic->operation, atomic->type, old, values[lane],
                                              allocation);
        changes |= *word ^ old;
        if (atomic->has_result)
            smf_u32(warp, op, 0)[lane] = old;
    }
    if (allocation)
        smf_unlock(cluster);
    cluster->activity += allocation && changes;
}

static bool is_half(enum smf_scalar type) {
    return type == SMF_F16 || type == SMF_F16X2 || type == SMF_BF16 || type == SMF_BF16X2;
}

static bool is_defined(const struct atomic *atomic) {
    enum smf_operation operation = atomic->operation;
    if (operation == SMF_INT_EXCH || operation == SMF_INT_CAS)
        return atomic->size == smf_bits_of(atomic->type) / 8;
    if (is_half(atomic->type))
        return operation == SMF_INT_ADD || operation == SMF_INT_MIN || operation == SMF_INT_MAX;
    if (smf_is_real(atomic->type))
        return operation == SMF_INT_ADD && (atomic->type == SMF_F32 || atomic->type == SMF_F64);
    return atomic->size == 4 || atomic->size == 8;
}

static smf_handler bind_atomic(struct smf_binder *binder, bool has_result) {
    static const enum smf_operation operations[] = {
        SMF_INT_ADD, SMF_INT_AND, SMF_INT_OR,  SMF_INT_XOR,  SMF_INT_MIN,
        SMF_INT_MAX, SMF_INT_INC, SMF_INT_DEC, SMF_INT_EXCH, SMF_INT_CAS};
    struct atomic *atomic = smf_binder_alloc(binder, 1, sizeof *atomic);
    smf_take_order(binder, SMF_RELAXED, SMF_SCOPE_GPU);
    enum smf_state_space space = smf_take_space(binder);
    bool has_policy = smf_take_hints(binder);
    int operation = smf_take_one(binder, "add and or xor min max inc dec exch cas");
    unsigned count = smf_take_number(binder, "v", "");
    count += !count;
    atomic->operation = operation < 0 ? SMF_INT_NONE : operations[operation];
    atomic->type = smf_take_type(binder);
    if (is_half(atomic->type))
        smf_take(binder, "noftz");
    atomic->size = count * smf_bits_of(atomic->type) / 8;
    atomic->count = atomic->type == SMF_B128 ? 2 : count;
    atomic->has_result = has_result;
    if (operation < 0 || !atomic->size || atomic->size > LARGEST || (count & (count - 1)) ||
        !is_defined(atomic))
        return NULL;
    for (unsigned i = 0; has_result && i < count; i++)
        smf_result(binder, atomic->type);
    smf_address(binder, space);
    atomic->operands = binder->slots.count;
    for (unsigned i = 0; i < (atomic->operation == SMF_INT_CAS ? 2 : 1) * count; i++)
        smf_source(binder, atomic->type);
    if (has_policy)
        smf_skip(binder);
    binder->op.data = atomic;
    bool is_word = atomic->size == 4 && count == 1 && atomic->operation != SMF_INT_CAS &&
                   atomic->operation != SMF_INT_EXCH;
    return is_word ? update_words : run_atomic;
}

static smf_handler bind_atom(struct smf_binder *binder) {
    return bind_atomic(binder, true);
}

static smf_handler bind_red(struct smf_binder *binder) {
    return bind_atomic(binder, false);
}

const struct smf_instruction_row smf_atomic_rows[] = {{"atom", bind_atom}, {"red", bind_red}, {0}};
