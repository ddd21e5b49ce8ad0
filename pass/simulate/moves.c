/* Copies, comparisons and choices. */
#include "simulate/execute.h"

static void pack(struct smf_step *step) {
    struct smf_inputs_read inputs;
    uint64_t lanes[SMF_LANES] = {0};
    smf_read_inputs(step, &inputs);
    smf_keep_wholly_unwritten(step, &inputs);
    unsigned bits = step->op->form->type.bits / inputs.count;
    for (unsigned i = 0; i < inputs.count && i * bits < 64; i++)
        for (unsigned lane = 0; lane < (inputs.varies ? SMF_LANES : 1); lane++)
            lanes[lane] |= (smf_lane(inputs.values[i], lane) & smf_ones(bits)) << (i * bits);
    inputs.marks.variable = inputs.values[0]->marks.variable;
    smf_write(step, step->op->terms,
              &(struct smf_value){inputs.marks, lanes[0], lanes, .varies = inputs.varies});
}

static void unpack(struct smf_step *step, const struct smf_value *whole) {
    const struct smf_op *op = step->op;
    unsigned bits = op->form->type.bits / op->result_count;
    uint64_t lanes[SMF_LANES];
    for (unsigned i = 0; i < op->result_count; i++) {
        struct smf_value part = {whole->marks, .lanes = lanes, .varies = whole->varies};
        unsigned shift = i * bits % 64;
        part.scalar = whole->scalar >> shift;
        for (unsigned lane = 0; whole->varies && lane < SMF_LANES; lane++)
            lanes[lane] = whole->lanes[lane] >> shift;
        part.marks.variable = i ? SMF_NO_VARIABLE : part.marks.variable;
        /* A register keeps only its low 64 bits. */
        if (i * bits >= 64)
            part.marks = smf_unknown_marks;
        smf_write(step, &op->terms[i], &part);
    }
}

void smf_execute_move(struct smf_step *step) {
    const struct smf_op *op = step->op;
    struct smf_scratch scratch;
    if (!op->result_count || op->result_count == op->term_count)
        return;
    const struct smf_term *source = &op->terms[op->result_count];
    if (op->form->type.kind == SMF_TYPE_PREDICATE) {
        struct smf_value value = smf_read_predicate(step, source);
        smf_write_predicate(step, op->terms, (uint32_t)value.scalar, value.marks);
    } else if (op->result_count > 1) {
        unpack(step, smf_read(step, source, &scratch));
    } else if (op->term_count > 2) {
        pack(step);
    } else {
        smf_write(step, op->terms, smf_read(step, source, &scratch));
    }
}

static unsigned order_of_reals(double a, double b) {
    if (a < b)
        return SMF_LESS;
    if (a > b)
        return SMF_GREATER;
    return a == b ? SMF_EQUAL : SMF_UNORDERED;
}

static uint32_t compare_lanes(const struct smf_form *form, const uint64_t *a, const uint64_t *b,
                              unsigned count) {
    struct smf_width width = smf_form_width(form);
    uint32_t less = 0;
    uint32_t greater = 0;
    uint32_t holds = 0;
    if (form->type.kind == SMF_TYPE_FLOAT) {
        for (unsigned lane = 0; lane < count; lane++)
            if (form->comparison &
                order_of_reals(smf_real_input(form, a[lane]), smf_real_input(form, b[lane])))
                holds |= 1U << lane;
        return holds;
    }
    for (unsigned lane = count; lane-- > 0;) {
        uint64_t left = smf_rank(a[lane], width);
        uint64_t right = smf_rank(b[lane], width);
        less = (less * 2) + (left < right);
        greater = (greater * 2) + (right < left);
    }
    return (form->comparison & SMF_LESS ? less : 0) |
           (form->comparison & SMF_GREATER ? greater : 0) |
           (form->comparison & SMF_EQUAL ? ~(less | greater) : 0);
}

static bool is_made_up_size(const struct smf_value *value) {
    return value->marks.unknown && (value->marks.taints & SMF_CHOSEN);
}

/* The contract may allow only the values that the kernel names. 0 and -1 name the absent. */
static bool tests_for_kind(const struct smf_form *form, const struct smf_term *right) {
    return !(form->comparison & SMF_LESS) == !(form->comparison & SMF_GREATER) && right->number > 0;
}

static struct smf_value compare(const struct smf_step *step) {
    const struct smf_form *form = step->op->form;
    const struct smf_term *left = smf_term_at(step->op, 1);
    const struct smf_term *right = smf_term_at(step->op, 2);
    struct smf_scratch scratch[2];
    const struct smf_value *a = smf_read(step, left, &scratch[0]);
    const struct smf_value *b = smf_read(step, right, &scratch[1]);
    struct smf_value result = {0};
    if (a->varies || b->varies)
        result.scalar = compare_lanes(form, smf_lanes_of(a, scratch[0].lanes),
                                      smf_lanes_of(b, scratch[1].lanes), SMF_LANES);
    else
        result.scalar = 0 - (compare_lanes(form, &a->scalar, &b->scalar, 1) & 1);
    if (a->marks.guessed & step->lanes)
        smf_marks_add(&result.marks, &a->marks);
    if (b->marks.guessed & step->lanes)
        smf_marks_add(&result.marks, &b->marks);
    if (result.marks.unknown && form->type.kind <= SMF_TYPE_SIGNED &&
        ((left->kind != SMF_TERM_NUMBER && right->kind != SMF_TERM_NUMBER) ||
         tests_for_kind(form, right)))
        result.marks.taints |= SMF_MIXED;
    if ((a->varies && is_made_up_size(b)) || (b->varies && is_made_up_size(a)))
        result.marks.taints |= SMF_SIZED;
    /* Halves were compared as integers. */
    if (form->type.kind == SMF_TYPE_OTHER && (step->lanes & ~result.marks.unknown))
        result.marks = smf_unknown_marks;
    return result;
}

static void write_truth(struct smf_step *step, struct smf_value truth) {
    struct smf_type type = step->op->form->first_type;
    uint64_t lanes[SMF_LANES];
    for (unsigned lane = 0; lane < SMF_LANES; lane++)
        lanes[lane] = (truth.scalar >> lane & 1) *
                      (type.kind == SMF_TYPE_FLOAT ? smf_bits_of(1, type.bits) : UINT64_MAX);
    if (type.kind == SMF_TYPE_OTHER || step->op->form->type.kind == SMF_TYPE_OTHER)
        truth.marks = smf_unknown_marks;
    smf_write(step, step->op->terms, &(struct smf_value){truth.marks, 0, lanes, .varies = true});
}

void smf_execute_compare(struct smf_step *step) {
    const struct smf_op *op = step->op;
    struct smf_value results[2] = {compare(step)};
    results[1] = results[0];
    results[1].scalar = ~results[0].scalar;
    for (unsigned i = 0; op->form->operation && i < 2; i++)
        smf_combine_predicates(op->form->operation, &results[i],
                               smf_read_predicate(step, smf_term_at(op, 3)));
    if (op->result_count && op->form->spelling.text[3] != 'p')
        write_truth(step, results[0]);
    for (unsigned i = 0; op->form->spelling.text[3] == 'p' && i < op->result_count && i < 2; i++)
        smf_write_predicate(step, &op->terms[i], (uint32_t)results[i].scalar, results[i].marks);
}

static void add_lanes(struct smf_marks *marks, struct smf_marks from, uint32_t lanes) {
    from.guessed &= lanes;
    from.unknown &= lanes;
    from.unwritten &= lanes;
    if (from.guessed)
        smf_marks_add(marks, &from);
}

/* What a guess picks may be ruled out, so an unwritten value that it picks is not held against it.
 */
void smf_execute_select(struct smf_step *step) {
    const struct smf_op *op = step->op;
    if (op->term_count != 4)
        return;
    struct smf_scratch scratch[2];
    uint64_t lanes[SMF_LANES];
    const struct smf_value *a = smf_read(step, &op->terms[1], &scratch[0]);
    const struct smf_value *b = smf_read(step, &op->terms[2], &scratch[1]);
    struct smf_value test = smf_read_predicate(step, &op->terms[3]);
    uint32_t first = (uint32_t)test.scalar & step->lanes;
    struct smf_value result = first ? *a : *b;
    if (first && first != step->lanes) {
        const uint64_t *sides[] = {smf_lanes_of(b, scratch[1].lanes),
                                   smf_lanes_of(a, scratch[0].lanes)};
        for (unsigned lane = 0; lane < SMF_LANES; lane++)
            lanes[lane] = sides[first >> lane & 1][lane];
        result = (struct smf_value){.lanes = lanes, .varies = true};
        add_lanes(&result.marks, a->marks, first);
        add_lanes(&result.marks, b->marks, step->lanes & ~first);
        result.marks.variable =
            a->marks.variable == b->marks.variable ? a->marks.variable : SMF_SOME_VARIABLE;
    }
    if (test.marks.guessed & step->lanes) {
        result.marks.unwritten &= ~test.marks.guessed;
        test.marks.taints |= SMF_CHOSEN;
        add_lanes(&result.marks, test.marks, step->lanes);
    }
    smf_write(step, op->terms, &result);
}
