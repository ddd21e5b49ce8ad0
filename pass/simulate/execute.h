/* The function for each kind of instruction. dispatch.c has the table of them. */
#ifndef SMF_EXECUTE_H
#define SMF_EXECUTE_H

#include "simulate/machine.h"

/* dispatch.c: for any instruction but a jump, whatever its guard. */
void smf_execute(struct smf_step *step);

/* arithmetic.c */
void smf_execute_integer(struct smf_step *step);
/* With SMF_INT_AND, SMF_INT_OR or SMF_INT_XOR, into `a`. */
void smf_combine_predicates(enum smf_operation operation, struct smf_value *a, struct smf_value b);

/* reals.c */
void smf_execute_float(struct smf_step *step);
void smf_execute_opaque(struct smf_step *step);
void smf_execute_convert(struct smf_step *step);
uint64_t smf_bits_of(double real, unsigned width);
/* As an instruction of this form reads it. */
double smf_real_input(const struct smf_form *form, uint64_t bits);

/* moves.c */
void smf_execute_move(struct smf_step *step);
void smf_execute_compare(struct smf_step *step);
void smf_execute_select(struct smf_step *step);

/* addresses.c */
void smf_execute_convert_address(struct smf_step *step);
void smf_execute_test_address(struct smf_step *step);
void smf_execute_map_address(struct smf_step *step);
void smf_execute_rank_of_address(struct smf_step *step);

/* access.c */
void smf_execute_load(struct smf_step *step);
void smf_execute_store(struct smf_step *step);
void smf_execute_atomic(struct smf_step *step);

/* matrices.c */
void smf_execute_load_matrix(struct smf_step *step);
void smf_execute_store_matrix(struct smf_step *step);
void smf_execute_move_fragment(struct smf_step *step);
void smf_execute_matrix(struct smf_step *step);

/* collectives.c: for an instruction whose lanes have met. */
void smf_execute_collective(struct smf_step *step);
void smf_execute_active_mask(struct smf_step *step);
/* The lanes that each lane names as taking part. */
const struct smf_value *smf_read_members(const struct smf_step *step, struct smf_scratch *scratch);

/* The value of each lane, in `room` unless the value has that already. */
SMF_INLINE const uint64_t *smf_lanes_of(const struct smf_value *value, uint64_t room[SMF_LANES]) {
    if (value->varies)
        return value->lanes;
    for (unsigned lane = 0; lane < SMF_LANES; lane++)
        room[lane] = value->scalar;
    return room;
}

enum { SMF_MOST_INPUTS = 4 };

/* The terms after an instruction's results. Those that it lacks read as 0. */
struct smf_inputs_read {
    const struct smf_value *values[SMF_MOST_INPUTS];
    unsigned count;
    bool varies;
    struct smf_marks marks; /* of them all, with no variable */
    struct smf_scratch scratch[SMF_MOST_INPUTS];
};

SMF_INLINE void smf_read_inputs(const struct smf_step *step, struct smf_inputs_read *inputs) {
    static const struct smf_value zero;
    const struct smf_op *op = step->op;
    unsigned count = op->term_count - op->result_count;
    inputs->count = count < SMF_MOST_INPUTS ? count : SMF_MOST_INPUTS;
    inputs->varies = false;
    inputs->marks = (struct smf_marks){0};
    for (unsigned i = 0; i < SMF_MOST_INPUTS; i++)
        inputs->values[i] = &zero;
    for (unsigned i = 0; i < inputs->count; i++) {
        const struct smf_value *value =
            smf_read(step, &op->terms[op->result_count + i], &inputs->scratch[i]);
        inputs->values[i] = value;
        inputs->varies |= value->varies;
        if (value->marks.guessed & step->lanes)
            smf_marks_add(&inputs->marks, &value->marks);
    }
}

/* For an instruction that packs its inputs: a part that is unwritten may yet be discarded. */
void smf_keep_wholly_unwritten(const struct smf_step *step, struct smf_inputs_read *inputs);

#endif
