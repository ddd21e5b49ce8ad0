/* Instructions that pass registers between the lanes of a warp. */
#include "simulate/execute.h"
#include "simulate/sync.h"

static void spread_marks(struct smf_marks *marks, const struct smf_marks *from, uint32_t sources,
                         uint32_t lanes) {
    if (!(from->guessed & sources))
        return;
    marks->guessed |= lanes;
    marks->unknown |= from->unknown & sources ? lanes : 0;
    marks->taints |= from->taints;
}

static unsigned source_lane(uint32_t modifiers, unsigned lane, uint64_t b, uint64_t c,
                            bool *is_valid) {
    int offset = (int)(b & 31);
    int segment = (int)(c >> 8 & 31);
    int own = (int)lane;
    int limit = (own & segment) | ((int)(c & 31) & ~segment);
    int source = (own & segment) | (offset & ~segment);
    if (modifiers & (SMF_UP | SMF_DOWN))
        source = modifiers & SMF_UP ? own - offset : own + offset;
    else if (modifiers & SMF_BUTTERFLY)
        source = own ^ offset;
    *is_valid = modifiers & SMF_UP ? source >= limit : source <= limit;
    return *is_valid ? (unsigned)source : lane;
}

static void shuffle(struct smf_step *step) {
    const struct smf_op *op = step->op;
    struct smf_inputs_read inputs;
    smf_read_inputs(step, &inputs);
    const struct smf_value *a = inputs.values[0];
    uint64_t lanes[SMF_LANES];
    struct smf_value result = {
        {.origin = a->marks.origin, .taints = a->marks.taints, .variable = a->marks.variable},
        a->scalar,
        lanes,
        .varies = a->varies};
    uint32_t valid = 0;
    uint32_t absent = 0;
    for (unsigned lane = 0; lane < SMF_LANES; lane++) {
        bool is_valid = false;
        unsigned source = source_lane(op->form->modifiers, lane, smf_lane(inputs.values[1], lane),
                                      smf_lane(inputs.values[2], lane), &is_valid);
        lanes[lane] = smf_lane(a, source);
        valid |= (uint32_t)is_valid << lane;
        absent |= (~step->lanes >> source & 1) << lane;
        result.marks.guessed |= (a->marks.guessed >> source & 1) << lane;
        result.marks.unknown |= (a->marks.unknown >> source & 1) << lane;
        result.marks.unwritten |= (a->marks.unwritten >> source & 1) << lane;
    }
    struct smf_marks choice = inputs.values[1]->marks;
    smf_marks_add(&choice, &inputs.values[2]->marks);
    absent &= step->lanes;
    choice.unwritten = 0;
    if (absent)
        smf_marks_add(&result.marks,
                      &(struct smf_marks){absent, absent, .taints = SMF_WILD | SMF_CHOSEN});
    result.marks.unwritten &= ~(absent | choice.guessed);
    smf_marks_add(&result.marks, &choice);
    smf_write(step, op->terms, &result);
    if (op->result_count > 1)
        smf_write_predicate(step, &op->terms[1], valid, choice);
}

struct group {
    uint32_t lanes;
    uint64_t *results;
    uint32_t holds;
};

static void vote(const struct smf_form *form, uint32_t yes, struct group *group) {
    yes &= group->lanes;
    bool holds = yes == group->lanes ||
                 (form->modifiers & SMF_ANY ? yes : !yes && !(form->modifiers & SMF_ALL));
    group->holds |= holds ? group->lanes : 0;
    SMF_EACH_LANE (lane, group->lanes)
        group->results[lane] = yes;
}

static void match(const struct smf_form *form, const struct smf_value *a, struct group *group) {
    uint64_t bits = smf_ones(form->type.bits);
    for (uint32_t left = group->lanes, same = 0; left; left &= ~same) {
        uint64_t wanted = smf_lane(a, smf_first_lane(left));
        same = 0;
        SMF_EACH_LANE (lane, left)
            same |= (smf_lane(a, lane) ^ wanted) & bits ? 0 : smf_lane_bits[lane];
        group->holds |= same == group->lanes ? same : 0;
        SMF_EACH_LANE (lane, same)
            group->results[lane] = (form->modifiers & SMF_ALL) && same != group->lanes ? 0 : same;
    }
}

static void reduce(const struct smf_form *form, const struct smf_value *a, struct group *group) {
    uint64_t total = smf_lane(a, smf_first_lane(group->lanes));
    SMF_EACH_LANE (lane, group->lanes & (group->lanes - 1))
        total = smf_integer(form->operation, smf_form_width(form), total, smf_lane(a, lane), 0, 0);
    SMF_EACH_LANE (lane, group->lanes)
        group->results[lane] = total;
}

static void run_group(const struct smf_step *step, const struct smf_value *a, struct group *group) {
    const struct smf_form *form = step->op->form;
    if (form->action == SMF_DO_VOTE) {
        vote(form, (uint32_t)a->scalar, group);
    } else if (form->action == SMF_DO_MATCH) {
        step->machine->steps += (unsigned)__builtin_popcount(group->lanes) / 2;
        match(form, a, group);
    } else if (form->action == SMF_DO_REDUCE) {
        reduce(form, a, group);
    } else if (form->action == SMF_DO_ELECT) {
        group->holds |= 1U << smf_first_lane(group->lanes);
        SMF_EACH_LANE (lane, group->lanes)
            group->results[lane] = smf_first_lane(group->lanes);
    } else {
        smf_sync_lanes_met(step, group->lanes);
    }
}

const struct smf_value *smf_read_members(const struct smf_step *step, struct smf_scratch *scratch) {
    const struct smf_op *op = step->op;
    if ((op->form->modifiers & SMF_SYNC) && op->term_count)
        return smf_read(step, &op->terms[op->term_count - 1], scratch);
    scratch->value = (struct smf_value){.scalar = step->lanes};
    return &scratch->value;
}

void smf_execute_collective(struct smf_step *step) {
    const struct smf_op *op = step->op;
    const struct smf_form *form = op->form;
    if (!op->is_needed)
        return;
    if (form->action == SMF_DO_SHUFFLE && op->result_count) {
        shuffle(step);
        return;
    }
    struct smf_scratch scratch[2];
    const struct smf_value *members = smf_read_members(step, &scratch[0]);
    struct smf_value a = {0};
    if (form->action == SMF_DO_VOTE)
        a = smf_read_predicate(step, smf_term_at(op, 1));
    else if (form->action == SMF_DO_MATCH || form->action == SMF_DO_REDUCE)
        a = *smf_read(step, smf_term_at(op, 1), &scratch[1]);

    uint64_t lanes[SMF_LANES] = {0};
    struct smf_value result = {members->marks, .lanes = lanes};
    struct group group = {.results = lanes};
    for (uint32_t left = step->lanes; left; left &= ~group.lanes) {
        uint32_t named = (uint32_t)smf_lane(members, smf_first_lane(left)) | (left & (0 - left));
        group.lanes = named & left;
        run_group(step, &a, &group);
        spread_marks(&result.marks, &a.marks, group.lanes, group.lanes);
        if ((named & step->warp->alive & ~step->lanes) || form->type.kind == SMF_TYPE_FLOAT)
            spread_marks(&result.marks, &smf_unknown_marks, group.lanes, group.lanes);
        result.varies |= group.lanes != step->lanes || form->action == SMF_DO_MATCH;
    }
    result.scalar = lanes[smf_first_lane(step->lanes)];
    /* How many lanes have some property is for the contract to bound. */
    if (result.marks.guessed && form->type.kind != SMF_TYPE_PREDICATE)
        result.marks.taints |= SMF_CHOSEN;
    bool gives_predicate = form->type.kind == SMF_TYPE_PREDICATE;
    if (op->result_count && !gives_predicate)
        smf_write(step, op->terms, &result);
    if (op->result_count > !gives_predicate)
        smf_write_predicate(step, &op->terms[!gives_predicate], group.holds, result.marks);
}

void smf_execute_active_mask(struct smf_step *step) {
    struct smf_value result = {.scalar = step->lanes};
    if (step->is_guessed)
        result.marks = (struct smf_marks){.guessed = SMF_ALL_LANES, .taints = SMF_CHOSEN};
    smf_write(step, smf_term_at(step->op, 0), &result);
}
