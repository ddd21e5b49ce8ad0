/* Loads, stores and atomics, in any state space. */
#include "simulate/execute.h"
#include "simulate/inputs.h"
#include "simulate/memory.h"
#include "simulate/shared.h"
#include "simulate/sync.h"

/* An instruction's lanes, by where their address leads. */
struct route {
    struct smf_step *step;
    const struct smf_value *address;
    struct smf_scratch scratch;
    unsigned size;  /* of an element, as far as a register holds it */
    unsigned pitch; /* between elements */
    uint32_t local, outside;
    struct smf_touch touch;
};

static void find_route(struct route *route, struct smf_step *step) {
    const struct smf_op *op = step->op;
    const struct smf_form *form = op->form;
    unsigned space = form->spaces[0];
    route->step = step;
    route->address = smf_read(step, smf_term_at(op, op->result_count != 0), &route->scratch);
    route->pitch = form->type.bits < 8 ? 1 : form->type.bits / 8U;
    route->size = route->pitch < 8 ? route->pitch : 8;
    route->local = route->touch.lanes = route->touch.misplaced = 0;

    const struct smf_value *address = route->address;
    if (space <= SMF_IN_CLUSTER || (space == SMF_IN_GLOBAL && address->marks.variable))
        smf_touch_resolve(&route->touch, step, address, space, step->lanes,
                          smf_form_demand(form, 0, 0));
    else
        smf_expose(step, &address->marks, step->lanes, "an address");
    uint32_t rest = step->lanes & ~route->touch.lanes;
    if (space == SMF_IN_LOCAL ||
        (space == SMF_IN_PARAMETER && smf_lane(address, smf_first_lane(rest)) < SMF_SPACE_BYTES))
        route->local = rest;
    SMF_EACH_LANE (lane, space == SMF_IN_GENERIC ? rest : 0)
        route->local |= (uint32_t)(smf_space_of(smf_lane(address, lane)) == SMF_IN_LOCAL) << lane;
    route->outside = rest & ~route->local;
}

static void finish(struct route *route) {
    const struct smf_form *form = route->step->op->form;
    if (route->touch.lanes) {
        route->step->warp->has_polled |=
            form->action == SMF_DO_ATOMIC || (form->action == SMF_DO_LOAD && form->order);
        smf_sync_access(&route->touch);
    }
    if (route->touch.lanes | route->touch.misplaced)
        smf_touch_tell(&route->touch);
}

static void load_local(const struct route *route, uint32_t skip, struct smf_value *result) {
    const struct smf_step *step = route->step;
    uint32_t cells[SMF_LANES];
    uint32_t within = smf_local_cells(step, route->address, skip, route->size, route->local, cells);
    smf_memory_load(&step->warp->local, (struct smf_cells){cells, 0, route->size, within}, result);
    bool is_steered = step->warp->is_local_steered && step->op->form->spaces[0] != SMF_IN_PARAMETER;
    uint32_t unknown = route->local & (~within | route->address->marks.unknown);
    uint32_t guessed =
        is_steered ? route->local : unknown | (route->local & route->address->marks.guessed);
    result->marks.unknown |= unknown;
    result->marks.guessed |= guessed;
    result->marks.unwritten &= ~guessed;
    result->marks.taints |= guessed ? SMF_CHOSEN : 0;
}

static void write_loaded(const struct route *route, uint32_t lanes, const struct smf_term *term,
                         struct smf_value *value) {
    struct smf_step part = *route->step;
    struct smf_width width = smf_form_width(part.op->form);
    part.lanes = lanes;
    if (width.is_signed) {
        value->scalar = smf_widen(value->scalar, width);
        for (unsigned lane = 0; value->varies && lane < SMF_LANES; lane++)
            value->lanes[lane] = smf_widen(value->lanes[lane], width);
    }
    if (value->marks.guessed && route->size < 4)
        value->marks.taints |= SMF_NARROW;
    /* The parts of a generic load must not overwrite each other. */
    struct smf_term target = *term;
    target.is_temporary &= lanes == route->step->lanes;
    smf_write(&part, &target, value);
}

static void load_element(const struct route *route, unsigned index) {
    const struct smf_term *term = &route->step->op->terms[index];
    uint32_t skip = index * route->pitch;
    uint64_t lanes[SMF_LANES];
    struct smf_value value = {.lanes = lanes};
    if (term->kind != SMF_TERM_REGISTER)
        return;
    if (route->touch.lanes) {
        smf_touch_load(&route->touch, skip, route->size, &value);
        write_loaded(route, route->touch.lanes, term, &value);
    }
    if (route->local) {
        load_local(route, skip, &value);
        write_loaded(route, route->local, term, &value);
    }
    if (route->outside) {
        struct smf_step part = *route->step;
        part.lanes = route->outside;
        smf_inputs_load(&part, term, route->address, skip, route->size, &value);
        write_loaded(route, route->outside, term, &value);
    }
}

/* A result may replace the register that holds the address. */
static void keep_address(struct route *route) {
    const struct smf_value *address = route->address;
    if (address == &route->scratch.value)
        return;
    route->scratch.value = *address;
    route->scratch.value.lanes = route->scratch.lanes;
    for (unsigned lane = 0; address->varies && lane < SMF_LANES; lane++)
        route->scratch.lanes[lane] = address->lanes[lane];
    route->address = &route->scratch.value;
}

static unsigned element_count(const struct smf_op *op, unsigned listed) {
    return listed < op->form->count ? listed : op->form->count;
}

void smf_execute_load(struct smf_step *step) {
    struct route route;
    find_route(&route, step);
    if (step->op->result_count > 1 || route.touch.lanes != step->lanes)
        keep_address(&route);
    for (unsigned i = 0; i < element_count(step->op, step->op->result_count); i++)
        load_element(&route, i);
    finish(&route);
}

static void store_outside(const struct route *route, const struct smf_value *value) {
    struct smf_machine *machine = route->step->machine;
    uint8_t variable = value->marks.variable;
    smf_expose(route->step, &value->marks, route->outside, "a global store");
    smf_sync_stored(route->step);
    /* Whoever loads the address again can write through it unseen. */
    if (variable)
        smf_blur(machine, smf_place_bit(variable == SMF_SOME_VARIABLE
                                            ? NULL
                                            : &machine->kernel->places.items[variable - 1]));
    if (machine->kernel->has_given_contents)
        smf_inputs_forget(machine, route->address, route->outside);
}

static void store_element(struct route *route, uint32_t skip, const struct smf_value *value) {
    struct smf_warp *warp = route->step->warp;
    if (route->touch.lanes)
        route->touch.unchanged &= smf_touch_store(&route->touch, skip, route->size, value);
    if (route->local) {
        uint32_t cells[SMF_LANES];
        uint32_t within =
            smf_local_cells(route->step, route->address, skip, route->size, route->local, cells);
        smf_memory_store(&warp->local, (struct smf_cells){cells, 0, route->size, within}, value);
        warp->is_local_steered |= (route->address->marks.guessed & route->local) != 0;
    }
    if (route->outside)
        store_outside(route, value);
}

void smf_execute_store(struct smf_step *step) {
    const struct smf_op *op = step->op;
    struct route route;
    struct smf_scratch scratch;
    find_route(&route, step);
    route.touch.unchanged = route.touch.lanes;
    for (unsigned i = 0; op->term_count && i < element_count(op, op->term_count - 1); i++) {
        const struct smf_value *value = smf_read(step, &op->terms[1 + i], &scratch);
        store_element(&route, i * route.pitch, value);
        if (route.pitch == route.size)
            continue;
        /* A register keeps only the low half of 128 bits. */
        struct smf_value high = *value;
        smf_marks_add(&high.marks, &smf_unknown_marks);
        high.marks.variable = SMF_NO_VARIABLE;
        store_element(&route, (i * route.pitch) + route.size, &high);
    }
    finish(&route);
}

/* One lane after the other, which is one of the orders that a GPU may take. */
static void update_shared(struct route *route, const struct smf_value *b, const struct smf_value *c,
                          struct smf_value *result) {
    const struct smf_form *form = route->step->op->form;
    struct smf_touch *touch = &route->touch;
    uint32_t lanes = touch->lanes;
    uint32_t inside = touch->inside;
    uint64_t room[SMF_LANES];
    route->step->machine->steps += (unsigned)__builtin_popcount(lanes) / 2;
    SMF_EACH_LANE (lane, lanes) {
        struct smf_value old = {.lanes = room};
        touch->lanes = 1U << lane;
        touch->inside = inside & touch->lanes;
        smf_touch_load(touch, 0, route->size, &old);
        result->lanes[lane] = smf_widen(old.scalar, smf_form_width(form));
        smf_marks_add(&result->marks, &old.marks);
        struct smf_value updated = {form->operation == SMF_INT_EXCH ? b->marks : old.marks,
                                    .scalar = smf_integer(form->operation, smf_form_width(form),
                                                          old.scalar, smf_lane(b, lane),
                                                          smf_lane(c, lane), 0)};
        if (form->operation == SMF_INT_AND)
            updated.marks.unwritten = 0;
        smf_marks_add(&updated.marks, &b->marks);
        smf_marks_add(&updated.marks, &c->marks);
        if (form->type.kind > SMF_TYPE_SIGNED || route->pitch > route->size)
            smf_marks_add(&updated.marks, &smf_unknown_marks);
        touch->unchanged |= smf_touch_store(touch, 0, route->size, &updated);
    }
    touch->lanes = lanes;
    touch->inside = inside;
}

void smf_execute_atomic(struct smf_step *step) {
    static const struct smf_value zero;
    const struct smf_op *op = step->op;
    unsigned first = 1U + (op->result_count != 0);
    struct route route;
    struct smf_scratch scratch[2];
    uint64_t lanes[SMF_LANES] = {0};
    find_route(&route, step);
    const struct smf_value *b = smf_read(step, smf_term_at(op, first), &scratch[0]);
    const struct smf_value *c = op->form->operation == SMF_INT_CAS
                                    ? smf_read(step, smf_term_at(op, first + 1), &scratch[1])
                                    : &zero;
    struct smf_value result = {.lanes = lanes, .varies = true};
    uint32_t others = step->lanes & ~route.touch.lanes;
    if (route.touch.lanes)
        update_shared(&route, b, c, &result);
    if (others) {
        store_outside(&route, b);
        smf_marks_add(&result.marks, &smf_unknown_marks);
    }
    /* Like a counter that only this block draws from. */
    SMF_EACH_LANE (lane, others) {
        bool counts = op->form->operation == SMF_INT_ADD || op->form->operation == SMF_INT_INC;
        lanes[lane] = counts && op->result_count ? step->machine->tickets++ : smf_lane(b, lane);
    }
    for (unsigned i = 0; i < op->result_count; i++)
        smf_write(step, &op->terms[i], &result);
    finish(&route);
}
