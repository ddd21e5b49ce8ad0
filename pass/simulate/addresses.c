/* Conversions between state spaces, and between the blocks of a cluster. */
#include "simulate/execute.h"
#include "simulate/inputs.h"

static uint64_t base_of(unsigned space) {
    if (space == SMF_IN_SHARED || space == SMF_IN_CLUSTER)
        return SMF_SHARED_BASE;
    return space == SMF_IN_LOCAL ? SMF_LOCAL_BASE : 0;
}

void smf_execute_convert_address(struct smf_step *step) {
    const struct smf_form *form = step->op->form;
    struct smf_term source = *smf_term_at(step->op, 1);
    struct smf_scratch scratch;
    uint64_t base = base_of(form->spaces[0]);
    source.number =
        (int64_t)((uint64_t)source.number + (form->modifiers & SMF_TO ? 0 - base : base));
    smf_write(step, smf_term_at(step->op, 0), smf_read(step, &source, &scratch));
}

static bool is_in_space(const struct smf_step *step, uint64_t generic, unsigned wanted) {
    unsigned space = smf_space_of(generic);
    if (space == SMF_IN_SHARED && wanted == SMF_IN_SHARED)
        return (generic - SMF_SHARED_BASE) >> SMF_RANK_SHIFT == step->warp->block->rank;
    return space == wanted || (space == SMF_IN_SHARED && wanted == SMF_IN_CLUSTER) ||
           (space == SMF_IN_PARAMETER && wanted == SMF_IN_GLOBAL);
}

void smf_execute_test_address(struct smf_step *step) {
    struct smf_scratch scratch;
    const struct smf_value *address = smf_read(step, smf_term_at(step->op, 1), &scratch);
    unsigned wanted = step->op->form->spaces[0];
    uint32_t holds = 0;
    /* A made-up pointer is a global one. */
    struct smf_marks marks =
        address->marks.variable == SMF_SOME_VARIABLE ? address->marks : (struct smf_marks){0};
    SMF_EACH_LANE (lane, step->lanes) {
        uint64_t generic = smf_lane(address, lane);
        holds |= (uint32_t)is_in_space(step, generic, wanted) << lane;
        /* A module's constant variables are not told from its global ones. */
        if (wanted == SMF_IN_CONSTANT && generic >= SMF_SYMBOL_BASE && generic < SMF_FUNCTION_BASE)
            marks = smf_unknown_marks;
    }
    smf_write_predicate(step, smf_term_at(step->op, 0), holds, marks);
}

enum { RANK_MASK = (SMF_SPACE_BYTES - 1) & ~SMF_OFFSET_MASK };

void smf_execute_map_address(struct smf_step *step) {
    struct smf_inputs_read inputs;
    uint64_t lanes[SMF_LANES];
    smf_read_inputs(step, &inputs);
    for (unsigned lane = 0; lane < SMF_LANES; lane++)
        lanes[lane] = (smf_lane(inputs.values[0], lane) & ~(uint64_t)RANK_MASK) |
                      (smf_lane(inputs.values[1], lane) << SMF_RANK_SHIFT & RANK_MASK);
    inputs.marks.variable = inputs.values[0]->marks.variable;
    smf_write(step, smf_term_at(step->op, 0),
              &(struct smf_value){inputs.marks, lanes[0], lanes, .varies = inputs.varies});
}

void smf_execute_rank_of_address(struct smf_step *step) {
    struct smf_inputs_read inputs;
    uint64_t lanes[SMF_LANES];
    smf_read_inputs(step, &inputs);
    for (unsigned lane = 0; lane < SMF_LANES; lane++)
        lanes[lane] = (smf_lane(inputs.values[0], lane) & RANK_MASK) >> SMF_RANK_SHIFT;
    smf_write(step, smf_term_at(step->op, 0),
              &(struct smf_value){inputs.marks, lanes[0], lanes, .varies = inputs.varies});
}
