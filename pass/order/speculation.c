/* Follows a loaded value to its selects, and works out their conditions ahead of time. */
#include "order/speculation.h"

#include "machine/execute.h"
#include "order/slots.h"

#include <string.h>

enum { MOST_GATES = 8, MOST_STEPS = 12 };

/* An instruction that lets the value through only where a predicate is true, or false. */
struct select_gate {
    const struct smf_op *op;
    size_t predicate; /* its slot */
    bool opens_if;
    struct smf_slot_set inputs; /* the registers at the load from which the predicate comes */
    size_t step_count;
    const struct smf_op *steps[MOST_STEPS]; /* and how, last first */
};

struct smf_speculation {
    size_t gate_count;
    struct select_gate gates[MOST_GATES];
    uint8_t *registers; /* for the steps; NULL at first */
};

/* `derived` has a bit for each slot that holds the value. */
static bool is_gate(const struct smf_op *op, uint32_t derived, struct select_gate *gate) {
    const struct smf_form *form = op->form;
    if (op->flags & SMF_GUARDED || (derived != 1 << 1 && derived != 1 << 2))
        return false;
    if (form->action == SMF_DO_SELECT && op->slot_count == 4 && !op->slots[3].bytes) {
        *gate = (struct select_gate){op, 3, .opens_if = derived == 1 << 1};
        return true;
    }
    *gate = (struct select_gate){op, derived == 1 << 1 ? 2 : 1,
                                 .opens_if = form->operation == SMF_INT_AND};
    return form->action == SMF_DO_INTEGER && form->type.kind == SMF_TYPE_PREDICATE &&
           (form->operation == SMF_INT_AND || form->operation == SMF_INT_OR);
}

static bool add_gate(struct smf_speculation *found, const struct select_gate *gate) {
    for (size_t i = 0; i < found->gate_count; i++)
        if (found->gates[i].op == gate->op)
            return true;
    if (found->gate_count == MOST_GATES)
        return false;
    found->gates[found->gate_count++] = *gate;
    return true;
}

/* Returns false if the value has another use. Twice round the function takes in its loops. */
static bool find_gates(const struct smf_op *load, struct smf_speculation *found) {
    const struct smf_code *code = load->code;
    struct smf_slot_set derived = {0};
    smf_set_add(&derived, load, SMF_RESULT);
    const struct smf_op *op = load;
    for (size_t left = 2 * code->ops.count, steps = 0; derived.count && left; left--) {
        op = op + 1 == smf_end_of(code) ? code->ops.items : op + 1;
        uint32_t read = smf_set_meets(&derived, op, SMF_READ_ROLES);
        struct select_gate gate;
        if (smf_set_guards(&derived, op))
            return false;
        if (read && !is_gate(op, read, &gate)) {
            smf_set_add(&derived, op, SMF_RESULT);
            if (!(op->flags & SMF_PURE) || op->flags & SMF_CROSSES_LANES ||
                derived.has_overflowed || ++steps > MOST_STEPS)
                return false;
        } else if (read && !add_gate(found, &gate)) {
            return false;
        } else {
            smf_set_kill(&derived, op, code->lasting_bytes);
        }
    }
    return found->gate_count;
}

/* Returns false if the predicate hangs on what has not happened yet. */
static bool plan_gate(const struct smf_op *load, struct select_gate *gate) {
    const struct smf_op *run_end = load + 1;
    while (run_end < gate->op && !((run_end - 1)->flags & SMF_BRANCHES) &&
           !(run_end->flags & SMF_JOINS))
        run_end++;
    bool is_far =
        run_end != gate->op || gate->op->flags & SMF_JOINS || (gate->op - 1)->flags & SMF_BRANCHES;
    struct smf_slot_set *needed = &gate->inputs;
    if (gate->op->slots[gate->predicate].bank == SMF_REGISTERS)
        needed->offsets[needed->count++] = gate->op->slots[gate->predicate].offset;
    for (const struct smf_op *op = gate->op - 1; op >= load; op--) {
        if (!smf_set_meets(needed, op, SMF_RESULT))
            continue;
        if (!(op->flags & SMF_PURE) || op->flags & SMF_GUARDED || gate->step_count == MOST_STEPS ||
            (is_far && op->slots->offset < load->code->lasting_bytes))
            return false;
        gate->steps[gate->step_count++] = op;
        smf_set_kill(needed, op, 0);
        smf_set_add(needed, op, SMF_READ_ROLES);
    }
    for (const struct smf_op *op = gate->op; is_far && op < smf_end_of(load->code); op++)
        if (smf_set_meets(needed, op, SMF_RESULT))
            return false;
    return !needed->has_overflowed;
}

struct smf_speculation *smf_find_speculation(struct smf_arena *arena, const struct smf_op *load,
                                             bool *may_be_discarded) {
    struct smf_speculation found;
    found.gate_count = 0;
    found.registers = NULL;
    if (load->addresses->space == SMF_IN_GLOBAL || !find_gates(load, &found))
        return NULL;
    for (size_t i = 0; i < found.gate_count; i++) {
        if (found.gates[i].op < load || !plan_gate(load, &found.gates[i])) {
            *may_be_discarded = true;
            return NULL;
        }
    }
    return memcpy(SMF_NEW(arena, struct smf_speculation), &found, sizeof found);
}

static uint32_t open_lanes(const struct select_gate *gate, const struct smf_warp *warp,
                           struct smf_warp *ahead, uint32_t lanes) {
    size_t bytes = gate->op->code->register_bytes;
    for (size_t i = 0; i < gate->inputs.count; i++) {
        size_t at = gate->inputs.offsets[i], widest = (size_t)2 * SMF_SLOT_BYTES;
        memcpy(ahead->banks[SMF_REGISTERS] + at, warp->banks[SMF_REGISTERS] + at,
               bytes - at < widest ? bytes - at : widest);
    }
    for (size_t i = gate->step_count; i-- > 0;)
        gate->steps[i]->run(ahead, gate->steps[i], lanes);
    uint32_t holds;
    memcpy(&holds, smf_predicate(ahead, gate->op, gate->predicate), sizeof holds);
    return gate->opens_if ? holds : ~holds;
}

uint32_t smf_lanes_that_use(struct smf_speculation *speculation, const struct smf_warp *warp,
                            uint32_t lanes, struct smf_arena *arena) {
    enum { ALIGN = 64 };
    if (!speculation->registers) {
        uint8_t *room = smf_alloc(arena, speculation->gates->op->code->register_bytes + ALIGN, 1);
        speculation->registers = room + (-(uintptr_t)room % ALIGN);
    }
    struct smf_warp ahead = *warp;
    ahead.banks[SMF_REGISTERS] = speculation->registers;
    uint32_t used = 0;
    for (size_t i = 0; i < speculation->gate_count; i++)
        used |= open_lanes(&speculation->gates[i], warp, &ahead, lanes);
    return used & lanes;
}
