/* atom and red. The lanes of a warp take their turns from the lowest. */
#include "machine/access.h"
#include "machine/families.h"

enum operation { ADD, AND, OR, XOR, MIN, MAX, INC, DEC, EXCH, CAS };
enum { LARGEST = 16 };

struct atomic {
    enum operation operation;
    enum smf_scalar type;
    uint32_t size;   /* of all that one lane updates */
    size_t count;    /* of the slots that hold so many bytes */
    size_t operands; /* the index of the first such slot */
    bool has_result;
};

static bool is_less(enum smf_scalar type, uint64_t a, uint64_t b) {
    uint64_t sign = smf_is_signed(type) ? (uint64_t)1 << (smf_bits_of(type) - 1) : 0;
    return (a ^ sign) < (b ^ sign);
}

static uint64_t add_reals(enum smf_scalar type, uint64_t a, uint64_t b) {
    union {
        uint64_t bits;
        float single;
        double wide;
    } x = {a}, y = {b};
    if (type == SMF_F32)
        x.single += y.single;
    else
        x.wide += y.wide;
    return x.bits;
}

static uint64_t combine(const struct atomic *atomic, uint64_t old, uint64_t value) {
    switch (atomic->operation) {
    case ADD:
        return smf_is_real(atomic->type) ? add_reals(atomic->type, old, value) : old + value;
    case AND:
        return old & value;
    case OR:
        return old | value;
    case XOR:
        return old ^ value;
    case MIN:
        return is_less(atomic->type, value, old) ? value : old;
    case MAX:
        return is_less(atomic->type, old, value) ? value : old;
    case INC:
        return old >= value ? 0 : old + 1;
    case DEC:
        return !old || old > value ? value : old - 1;
    default:
        return value;
    }
}

/* Changes `value`, the lane's operand, into what memory is to hold. */
static void update(const struct atomic *atomic, const uint8_t *old, const uint8_t *expected,
                   uint8_t *value) {
    size_t width = smf_bits_of(atomic->type) / 8;
    if (atomic->operation == CAS && memcmp(old, expected, atomic->size) != 0)
        memcpy(value, old, atomic->size);
    for (size_t at = 0; atomic->operation != CAS && atomic->operation != EXCH && at < atomic->size;
         at += width) {
        uint64_t a = 0;
        uint64_t b = 0;
        memcpy(&a, old + at, width);
        memcpy(&b, value + at, width);
        a = combine(atomic, a, b);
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
    update(atomic, operands->old.bytes + at, operands->expected.bytes + at,
           operands->values.bytes + at);
    struct smf_payload stored = operands->values;
    if (atomic->operation != EXCH) {
        stored.made_up |= operands->old.made_up | operands->expected.made_up;
        if (operands->old.unwritten & access.lanes) {
            stored.unwritten = access.lanes;
            stored.unwritten_bits = operands->old.unwritten_bits;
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
    if (atomic->operation == CAS) {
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
                                .effects =
                                    SMF_ACCESS_READS | SMF_ACCESS_WRITES | SMF_ACCESS_IS_ATOMIC};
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

static bool is_defined(const struct atomic *atomic) {
    if (atomic->operation == EXCH || atomic->operation == CAS)
        return atomic->size == smf_bits_of(atomic->type) / 8;
    if (smf_is_real(atomic->type))
        return atomic->operation == ADD && (atomic->type == SMF_F32 || atomic->type == SMF_F64);
    return atomic->size == 4 || atomic->size == 8;
}

static smf_handler bind_atomic(struct smf_binder *binder, bool has_result) {
    struct atomic *atomic = smf_binder_alloc(binder, 1, sizeof *atomic);
    smf_take_order(binder, SMF_RELAXED, SMF_SCOPE_GPU);
    enum smf_state_space space = smf_take_space(binder);
    bool has_policy = smf_take_hints(binder);
    int operation = smf_take_one(binder, "add and or xor min max inc dec exch cas");
    unsigned count = smf_take_number(binder, "v", "");
    count += !count;
    atomic->operation = operation < 0 ? ADD : (enum operation)operation;
    atomic->type = smf_take_type(binder);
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
    for (unsigned i = 0; i < (operation == CAS ? 2 : 1) * count; i++)
        smf_source(binder, atomic->type);
    if (has_policy)
        smf_skip(binder);
    binder->op.data = atomic;
    return run_atomic;
}

static smf_handler bind_atom(struct smf_binder *binder) {
    return bind_atomic(binder, true);
}

static smf_handler bind_red(struct smf_binder *binder) {
    return bind_atomic(binder, false);
}

const struct smf_instruction_row smf_atomic_rows[] = {{"atom", bind_atom}, {"red", bind_red}, {0}};
