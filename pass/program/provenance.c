/* Follows values through a function's registers, whatever the order of its instructions: forward
 * from the shared variables to the addresses, and backward from the branches. */
#include "program/decoder.h"

/* Compilers write most definitions before their uses, so a few sweeps settle any real function. */
enum { MOST_SWEEPS = 32 };

/* What a register holds. In between is a variable's index plus 1. */
enum { UNSET = 0, NUMBER = INT32_MAX - 1, MIXED = INT32_MAX };

static uint32_t held_by(const uint32_t *held, struct smf_slot slot) {
    return slot.bank == SMF_REGISTERS && slot.bytes ? held[slot.offset] : NUMBER;
}

static uint32_t either(uint32_t a, uint32_t b) {
    if (a == UNSET || b == UNSET)
        return a | b;
    return a == b ? a : MIXED;
}

/* Of an address and a number that moves it. */
static uint32_t moved(uint32_t address, uint32_t number) {
    if (address == UNSET || number == UNSET)
        return UNSET;
    return number == NUMBER ? address : MIXED;
}

static uint32_t sum(uint32_t a, uint32_t b) {
    return a == NUMBER ? b : moved(a, b);
}

static bool rounds_down(const struct smf_decoder *decoder, struct smf_slot mask) {
    enum { HIGH_BITS = 0x00ff0000 };
    return mask.bank == SMF_CONSTANTS &&
           (decoder->constants.items[mask.offset / sizeof(uint32_t)] & HIGH_BITS) == HIGH_BITS;
}

static uint32_t result_of(const struct smf_decoder *decoder, const uint32_t *held,
                          const struct smf_op *op) {
    const struct smf_form *form = op->form;
    uint32_t sources[3] = {NUMBER, NUMBER, NUMBER};
    uint32_t any = NUMBER;
    size_t count = 0;
    for (size_t i = 0; i < op->slot_count; i++) {
        if (op->slots[i].roles != SMF_SOURCE)
            continue;
        uint32_t source = held_by(held, op->slots[i]);
        any = source == NUMBER || source == UNSET ? any : MIXED;
        if (count < SMF_COUNT(sources))
            sources[count] = source;
        count++;
    }
    enum smf_operation operation = form->action == SMF_DO_INTEGER ? form->operation : SMF_INT_NONE;
    bool is_copy = form->action == SMF_DO_MOVE || form->action == SMF_DO_CONVERT;
    if ((is_copy && op->slot_count == 2) || form->action == SMF_DO_CONVERT_ADDRESS ||
        form->action == SMF_DO_MAP_ADDRESS ||
        (operation == SMF_INT_AND && count == 2 && rounds_down(decoder, op->slots[2])))
        return sources[0];
    if (form->action == SMF_DO_SELECT)
        return either(sources[0], sources[1]);
    if (operation == SMF_INT_ADD && count == 2)
        return sum(sources[0], sources[1]);
    if (operation == SMF_INT_SUB && count == 2)
        return moved(sources[0], sources[1]);
    if ((operation == SMF_INT_MUL || operation == SMF_INT_MUL_WIDE) && count == 3)
        return moved(sources[2], moved(moved(NUMBER, sources[0]), sources[1]));
    return any;
}

/* Returns whether anything changed. */
static bool sweep_forward(const struct smf_decoder *decoder, uint32_t *held) {
    bool has_changed = false;
    SMF_EACH (op, decoder->code->ops) {
        uint32_t named = decoder->named_variables.items[op->index];
        uint32_t result = named ? named : result_of(decoder, held, op);
        for (size_t i = 0; i < op->slot_count; i++) {
            if (!(op->slots[i].roles & SMF_RESULT))
                continue;
            uint32_t *now = &held[op->slots[i].offset];
            has_changed |= either(*now, result) != *now;
            *now = either(*now, result);
        }
    }
    return has_changed;
}

void smf_trace_addresses(struct smf_decoder *decoder) {
    uint32_t *held = smf_alloc(decoder->arena, decoder->register_count, sizeof *held);
    int sweeps = 0;
    while (decoder->code->variables.count && sweeps < MOST_SWEEPS && sweep_forward(decoder, held))
        sweeps++;
    SMF_EACH (op, decoder->code->ops)
        for (size_t i = 0; i < op->address_count; i++) {
            struct smf_address *address = &op->addresses[i];
            uint32_t variable = held_by(held, op->slots[address->slot]);
            address->variable = variable < NUMBER && sweeps < MOST_SWEEPS ? variable : 0;
            if (address->variable || address->space == SMF_IN_SHARED ||
                address->space == SMF_IN_CLUSTER)
                op->flags |= SMF_TOUCHES_SHARED;
        }
}

/* A value that leaves the registers for anything but global memory may come back. */
static bool may_pass_on(const struct smf_op *op) {
    return !(op->flags & SMF_PURE) && op->form->action != SMF_DO_LOAD &&
           (!op->address_count || op->addresses[0].space != SMF_IN_GLOBAL);
}

static bool sweep_backward(const struct smf_decoder *decoder, bool *decides) {
    bool has_changed = false;
    for (size_t index = decoder->code->ops.count; index-- > 0;) {
        struct smf_op *op = &decoder->code->ops.items[index];
        for (size_t i = 0; i < op->slot_count; i++)
            if ((op->slots[i].roles & SMF_RESULT) && decides[op->slots[i].offset])
                op->flags |= SMF_DECIDES;
        for (size_t i = 0; ((op->flags & SMF_DECIDES) || may_pass_on(op)) && i < op->slot_count;
             i++) {
            struct smf_slot slot = op->slots[i];
            if (slot.bank == SMF_REGISTERS && (slot.roles & ~SMF_RESULT) == SMF_SOURCE) {
                has_changed |= !decides[slot.offset];
                decides[slot.offset] = true;
            }
        }
    }
    return has_changed;
}

void smf_trace_decisions(struct smf_decoder *decoder) {
    bool *decides = smf_alloc(decoder->arena, decoder->register_count, sizeof *decides);
    bool may_poll = false;
    SMF_EACH (op, decoder->code->ops) {
        may_poll |= op->order != SMF_WEAK && op->address_count;
        if (op->flags & SMF_GUARDED)
            decides[op->guard.offset] = true;
    }
    int sweeps = 0;
    while (may_poll && sweeps < MOST_SWEEPS && sweep_backward(decoder, decides))
        sweeps++;
    SMF_EACH (op, decoder->code->ops)
        if (sweeps == MOST_SWEEPS)
            op->flags |= SMF_DECIDES;
}
