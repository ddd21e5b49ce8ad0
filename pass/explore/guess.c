#include "explore/guess.h"

#include <stdlib.h>
#include <string.h>

enum { MOST_SHRUNK = 32, FEWEST_THREADS = 64 };

int64_t smf_busy_size(const struct smf_shape *shape) {
    uint64_t threads = smf_align_up(smf_volume(shape->block), FEWEST_THREADS);
    return 3 * (int64_t)threads;
}

static struct smf_choice first_choice(const struct smf_input *input, int64_t busy) {
    enum { DIVISOR = 4, SHIFT = 2, REAL = 2 };
    if (input->kind == SMF_BUFFER_INPUT)
        return (struct smf_choice){SMF_ASCENDING, 1};
    if (input->kind == SMF_REAL_INPUT)
        return (struct smf_choice){.value = REAL};
    if (input->kind == SMF_GRID_INPUT || input->size == 1)
        return (struct smf_choice){.value = 1};
    if (input->uses == SMF_USED_AS_OFFSET)
        return (struct smf_choice){0};
    if (input->uses & SMF_USED_AS_SHIFT)
        return (struct smf_choice){.value = SHIFT};
    return (struct smf_choice){.value = input->uses & SMF_USED_AS_DIVISOR ? DIVISOR : busy};
}

struct smf_guess smf_first_guess(const struct smf_subject *subject, struct smf_shape shape) {
    struct smf_guess guess = {
        .shape = shape,
        .choices = smf_alloc(subject->arena, subject->inputs.count, sizeof *guess.choices)};
    for (size_t i = 0; i < subject->inputs.count; i++)
        guess.choices[i] = first_choice(&subject->inputs.items[i], smf_busy_size(&shape));
    return guess;
}

struct smf_guess smf_copy_guess(const struct smf_subject *subject, const struct smf_guess *guess) {
    struct smf_guess copy = *guess;
    copy.choices = smf_alloc(subject->arena, subject->inputs.count, sizeof *copy.choices);
    memcpy(copy.choices, guess->choices, subject->inputs.count * sizeof *copy.choices);
    return copy;
}

static bool is_open(const struct smf_subject *subject, const struct smf_node *node) {
    const struct smf_input *input = &subject->inputs.items[node->input - 1];
    if (input->kind != SMF_BUFFER_INPUT)
        return true;
    bool is_given = input->given && (input->given->contents == SMF_CONTENTS_IOTA ||
                                     input->given->contents == SMF_CONTENTS_FILL);
    return !is_given && !smf_reads_parameter(node);
}

size_t smf_inputs_behind(struct smf_subject *subject, const struct smf_op *op, unsigned parts,
                         uint32_t *inputs, size_t most) {
    size_t count = 0;
    const smf_indices *slice = smf_slice(&subject->flow, op, parts);
    SMF_EACH (index, *slice) {
        const struct smf_node *node = &subject->flow.nodes.items[*index];
        bool is_new = node->input && count < most && is_open(subject, node);
        for (size_t i = 0; is_new && i < count; i++)
            is_new = inputs[i] != node->input - 1;
        if (is_new)
            inputs[count++] = node->input - 1;
    }
    return count;
}

static bool is_tamer(struct smf_choice a, struct smf_choice b) {
    return a.pattern == b.pattern ? a.value < b.value : a.pattern < b.pattern;
}

bool smf_shrink_guess(struct smf_subject *subject, struct smf_guess *guess, const struct smf_op *op,
                      unsigned parts) {
    static const struct step {
        enum smf_input_kind kind;
        struct smf_choice choice;
    } steps[] = {
        {SMF_BUFFER_INPUT, {SMF_ASCENDING, 37}}, {SMF_INTEGER_INPUT, {.value = 64}},
        {SMF_BUFFER_INPUT, {SMF_ASCENDING, 1}},  {SMF_INTEGER_INPUT, {.value = 8}},
        {SMF_BUFFER_INPUT, {SMF_CYCLING, 8}},    {SMF_INTEGER_INPUT, {.value = 2}},
        {SMF_BUFFER_INPUT, {SMF_FILLED, 1}},     {SMF_INTEGER_INPUT, {.value = 1}},
        {SMF_BUFFER_INPUT, {SMF_FILLED, 0}},
    };
    uint32_t inputs[MOST_SHRUNK];
    size_t count = smf_inputs_behind(subject, op, parts, inputs, MOST_SHRUNK);
    bool has_changed = false;
    for (const struct step *step = steps; !has_changed && step < steps + SMF_COUNT(steps); step++) {
        for (size_t i = 0; i < count; i++) {
            struct smf_choice *choice = &guess->choices[inputs[i]];
            if (subject->inputs.items[inputs[i]].kind != step->kind ||
                !is_tamer(step->choice, *choice))
                continue;
            *choice = step->choice;
            has_changed = true;
        }
    }
    return has_changed;
}

int64_t smf_scale_of_slice(const struct smf_flow *flow) {
    enum { NEAR = 16, LARGEST_SCALE = 1 << 16 };
    int64_t scale = 1;
    for (size_t i = 0; i < flow->slice.count && i < NEAR; i++) {
        const struct smf_node *node = &flow->nodes.items[flow->slice.items[i]];
        enum smf_operation operation = smf_operation_of(node);
        int64_t number = 0;
        if (!operation || !smf_constant_of(flow, node, smf_source_slot(node->op, 1), &number))
            continue;
        number = operation == SMF_INT_SHL || operation == SMF_INT_SHR ? (int64_t)1 << (number & 31)
                                                                      : llabs((int32_t)number);
        scale = number > scale && number <= LARGEST_SCALE ? number : scale;
    }
    return scale;
}

bool smf_shorten_loop(struct smf_subject *subject, struct smf_guess *guess,
                      const struct smf_op *branch) {
    enum { ROUNDS = 3, PIPELINE_ROUNDS = 16 };
    uint32_t inputs[MOST_SHRUNK];
    size_t count = smf_inputs_behind(subject, branch, SMF_SLICE_OPERANDS, inputs, MOST_SHRUNK);
    bool is_pipelined = smf_block_of(&subject->flow, branch)->controlled.is_pipelined;
    int64_t step = smf_scale_of_slice(&subject->flow);
    /* A loop that doubles or halves is short anyway, and often needs a power of two. */
    if (step == 2)
        return false;
    int64_t size = step * (is_pipelined ? PIPELINE_ROUNDS : ROUNDS);
    bool has_changed = false;
    for (size_t i = 0; i < count; i++) {
        struct smf_choice *choice = &guess->choices[inputs[i]];
        if (subject->inputs.items[inputs[i]].kind != SMF_INTEGER_INPUT || choice->value <= size)
            continue;
        choice->value = size;
        has_changed = true;
    }
    return has_changed;
}

bool smf_add_tails(const struct smf_subject *subject, struct smf_guess *guess) {
    enum { LONG_TAIL = 25, LEAST_SIZE = 8 };
    bool has_changed = false;
    for (size_t i = 0; i < subject->inputs.count; i++) {
        const struct smf_input *input = &subject->inputs.items[i];
        int64_t *value = &guess->choices[i].value;
        if (input->kind != SMF_INTEGER_INPUT || !(input->uses & SMF_USED_AS_LIMIT) ||
            *value < LEAST_SIZE)
            continue;
        /* Three are left over after any unrolled loop. */
        *value -= *value > 2 * LONG_TAIL ? LONG_TAIL : 1;
        has_changed = true;
    }
    return has_changed;
}

unsigned smf_compare_guesses(const struct smf_subject *subject, const struct smf_guess *a,
                             const struct smf_guess *b) {
    bool is_same_shape = memcmp(a->shape.block, b->shape.block, sizeof a->shape.block) == 0 &&
                         memcmp(a->shape.cluster, b->shape.cluster, sizeof a->shape.cluster) == 0;
    unsigned differences = is_same_shape ? 0 : SMF_OTHER_SHAPE;
    for (size_t i = 0; i < subject->inputs.count; i++)
        if (a->choices[i].pattern != b->choices[i].pattern ||
            a->choices[i].value != b->choices[i].value)
            differences |= subject->inputs.items[i].kind == SMF_BUFFER_INPUT ? SMF_OTHER_DATA
                                                                             : SMF_OTHER_NUMBERS;
    return differences;
}
