/* Reads operands, and writes registers. */
#include "simulate/claims.h"
#include "simulate/inputs.h"
#include "simulate/shared.h"

#include <string.h>

enum { ROOMS_AT_ONCE = 64 };

static uint32_t coordinate(const uint32_t shape[3], uint32_t number, unsigned axis) {
    for (unsigned i = 0; i < axis; i++)
        number /= shape[i];
    return number % shape[axis];
}

static uint64_t lane_special(enum smf_special special, unsigned lane) {
    uint32_t own = 1U << lane;
    switch (special) {
    case SMF_LANEMASK_EQ:
        return own;
    case SMF_LANEMASK_LT:
        return own - 1;
    case SMF_LANEMASK_LE:
        return own | (own - 1);
    case SMF_LANEMASK_GT:
        return ~(own | (own - 1));
    case SMF_LANEMASK_GE:
        return ~(own - 1);
    default:
        return lane;
    }
}

static void read_thread_index(const struct smf_step *step, unsigned axis, struct smf_value *value) {
    const uint32_t *block = step->machine->trial.block;
    step->machine->outcome->reads_axis[axis] = true;
    uint32_t first = step->warp->index_in_block * SMF_LANES;
    uint32_t at[3] = {coordinate(block, first, 0), coordinate(block, first, 1),
                      coordinate(block, first, 2)};
    value->scalar = at[axis];
    for (unsigned lane = 0; lane < SMF_LANES; lane++) {
        value->lanes[lane] = at[axis];
        value->varies |= at[axis] != value->scalar && (step->warp->alive >> lane & 1);
        for (unsigned i = 0; i < 3 && ++at[i] == block[i]; i++)
            at[i] = 0;
    }
}

static void read_special(const struct smf_step *step, uint32_t index, struct smf_value *value) {
    const struct smf_machine *machine = step->machine;
    const struct smf_trial *trial = &machine->trial;
    const struct smf_launch *given = &machine->kernel->given;
    unsigned axis = index < SMF_LANEID ? index % 3 : 0;
    enum smf_special special = index - axis;
    switch (special) {
    case SMF_TID:
        read_thread_index(step, axis, value);
        break;
    case SMF_NTID:
        value->scalar = trial->block[axis];
        break;
    case SMF_CTAID:
    case SMF_CLUSTER_CTAID:
        value->scalar = coordinate(trial->cluster, step->warp->block->rank, axis);
        break;
    case SMF_NCTAID:
    case SMF_NCLUSTERID:
        value->scalar = trial->grid[axis] / (special == SMF_NCTAID ? 1 : trial->cluster[axis]);
        if (!given->grid[0] && given->arguments_text && trial->is_shape_certain)
            step->machine->assumes_grid = true;
        else if (!given->grid[0])
            value->marks.guessed = SMF_ALL_LANES;
        break;
    case SMF_CLUSTER_NCTAID:
    case SMF_CLUSTER_NCTARANK:
        value->scalar = special == SMF_CLUSTER_NCTAID ? trial->cluster[axis] : machine->block_count;
        value->marks = given->cluster[0] ? value->marks : smf_unknown_marks;
        break;
    case SMF_CLUSTERID:
        break;
    case SMF_WARPID:
        value->scalar = step->warp->index_in_block;
        value->marks = smf_unknown_marks;
        break;
    case SMF_CLUSTER_CTARANK:
        value->scalar = step->warp->block->rank;
        break;
    case SMF_RESERVED_SCRATCH:
        value->scalar = smf_open_reserved(step);
        break;
    case SMF_DYNAMIC_SMEM_SIZE:
        value->scalar = machine->kernel->window_bytes - machine->kernel->dynamic_offset;
        value->marks = given->has_dynamic_bytes ? value->marks : smf_unknown_marks;
        break;
    default:
        step->machine->outcome->reads_axis[0] = true;
        value->varies = true;
        for (unsigned lane = 0; lane < SMF_LANES; lane++)
            value->lanes[lane] = lane_special(special, lane);
    }
}

static void read_shared_symbol(const struct smf_step *step, uint32_t index,
                               struct smf_value *value) {
    const struct smf_kernel *kernel = step->machine->kernel;
    uint32_t place = kernel->place_of[index];
    if (!place) {
        value->marks = smf_unknown_marks;
        return;
    }
    value->scalar =
        step->warp->block->rank << SMF_RANK_SHIFT | kernel->places.items[place - 1].offset;
    value->marks.variable = (uint8_t)(place < SMF_SOME_VARIABLE ? place : SMF_SOME_VARIABLE);
}

const struct smf_value *smf_read_other(const struct smf_step *step, const struct smf_term *term,
                                       struct smf_scratch *scratch) {
    struct smf_value *value = &scratch->value;
    *value = (struct smf_value){.lanes = scratch->lanes};
    switch (term->kind) {
    case SMF_TERM_REGISTER:
        *value = step->frame->registers[term->index];
        break;
    case SMF_TERM_SPECIAL:
        read_special(step, term->index, value);
        break;
    case SMF_TERM_SHARED:
        read_shared_symbol(step, term->index, value);
        break;
    case SMF_TERM_LOCAL:
        value->scalar = step->frame->base;
        break;
    case SMF_TERM_PARAMETER:
        value->scalar = SMF_PARAMETER_BASE;
        break;
    case SMF_TERM_GLOBAL:
        value->scalar = SMF_SYMBOL_BASE + ((uint64_t)term->index << SMF_BUFFER_SHIFT);
        break;
    case SMF_TERM_FUNCTION:
        value->scalar = SMF_FUNCTION_BASE + term->index;
        break;
    default:
        value->marks = smf_unknown_marks;
    }
    value->scalar += (uint64_t)term->number;
    if (value->varies) {
        const uint64_t *lanes = value->lanes;
        for (unsigned lane = 0; lane < SMF_LANES; lane++)
            scratch->lanes[lane] = lanes[lane] + (uint64_t)term->number;
        value->lanes = scratch->lanes;
    }
    return value;
}

struct smf_value smf_read_predicate(const struct smf_step *step, const struct smf_term *term) {
    struct smf_value value = {.marks = smf_unknown_marks};
    if (term->kind == SMF_TERM_REGISTER)
        value = step->frame->registers[term->index];
    else if (term->kind == SMF_TERM_NUMBER)
        value = (struct smf_value){.scalar = term->number ? SMF_ALL_LANES : 0};
    value.scalar = (uint32_t)(term->is_negated ? ~value.scalar : value.scalar);
    value.varies = false;
    return value;
}

static uint64_t *room_of(struct smf_machine *machine, struct smf_value *target) {
    if (target->lanes)
        return target->lanes;
    if (!machine->spare_lane_count) {
        machine->spare_lane_count = ROOMS_AT_ONCE;
        machine->spare_lanes =
            smf_machine_alloc(machine, ROOMS_AT_ONCE, sizeof(uint64_t[SMF_LANES]));
    }
    return target->lanes = machine->spare_lanes + (--machine->spare_lane_count * SMF_LANES);
}

static void blend_marks(struct smf_marks *old, uint32_t kept, struct smf_marks marks) {
    marks.guessed &= ~kept;
    marks.unknown &= ~kept;
    marks.unwritten &= ~kept;
    marks.taints = marks.guessed ? marks.taints : 0;
    old->guessed &= kept;
    old->unknown &= kept;
    old->unwritten &= kept;
    old->taints = old->guessed ? old->taints : 0;
    smf_marks_add(old, &marks);
    if (old->variable != marks.variable)
        old->variable = SMF_SOME_VARIABLE;
}

static void blend_lanes(struct smf_machine *machine, struct smf_value *target, uint32_t lanes,
                        const struct smf_value *value) {
    if (!target->varies && !value->varies && target->scalar == value->scalar)
        return;
    uint64_t *room = room_of(machine, target);
    for (unsigned lane = 0; !target->varies && lane < SMF_LANES; lane++)
        room[lane] = target->scalar;
    SMF_EACH_LANE (lane, lanes)
        room[lane] = smf_lane(value, lane);
    target->varies = true;
}

/* The lanes that hold something for other paths. */
static uint32_t kept_lanes(const struct smf_step *step, const struct smf_term *term,
                           const struct smf_value *target) {
    return term->is_temporary ? 0 : target->defined & step->warp->alive & ~step->lanes;
}

void smf_write(const struct smf_step *step, const struct smf_term *term,
               const struct smf_value *value) {
    if (term->kind != SMF_TERM_REGISTER)
        return;
    struct smf_value *target = &step->frame->registers[term->index];
    uint32_t kept = kept_lanes(step, term, target);
    target->defined = kept | step->lanes;
    if (kept) {
        blend_lanes(step->machine, target, step->lanes, value);
        blend_marks(&target->marks, kept, value->marks);
        return;
    }
    target->marks = value->marks;
    target->scalar = value->scalar;
    target->varies = value->varies;
    if (value->varies && value->lanes != target->lanes)
        memcpy(room_of(step->machine, target), value->lanes, sizeof(uint64_t[SMF_LANES]));
}

void smf_write_predicate(const struct smf_step *step, const struct smf_term *term, uint32_t holds,
                         struct smf_marks marks) {
    if (term->kind != SMF_TERM_REGISTER)
        return;
    struct smf_value *target = &step->frame->registers[term->index];
    uint32_t kept = kept_lanes(step, term, target);
    target->defined = kept | step->lanes;
    target->scalar = (target->scalar & kept) | (holds & ~kept);
    target->varies = false;
    marks.variable = SMF_NO_VARIABLE;
    if (kept)
        blend_marks(&target->marks, kept, marks);
    else
        target->marks = marks;
}

void smf_write_unknown(const struct smf_step *step) {
    struct smf_value value = {.marks = smf_unknown_marks};
    for (uint32_t i = 0; i < step->op->result_count; i++) {
        value.scalar = smf_made_up_real(step->machine, step->machine->steps + i, 32);
        smf_write(step, &step->op->terms[i], &value);
    }
}

const struct smf_term *smf_term_at(const struct smf_op *op, unsigned position) {
    static const struct smf_term missing;
    for (uint32_t i = position; i < op->term_count; i++)
        if (op->terms[i].position == position)
            return &op->terms[i];
    return &missing;
}
