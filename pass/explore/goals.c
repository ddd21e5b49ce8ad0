/* Directed search. A goal is a branch or guard that has kept every guess from a shared access, or a
 * loop that none has gone round twice. Its condition is sliced back to the inputs, and those are
 * given the constants that it compares with, and other telling values, one after another. */
#include "explore/search.h"

enum { MOST_INPUTS = 6, MOST_CHOICES = 10, MOST_SHAPES = 4, NEAR = 16, LARGEST_SIZE = 1 << 20 };
enum { ROUNDS = 3, PIPELINE_ROUNDS = 12, LOOP_WEIGHT = 4, EXHAUSTED = UINT8_MAX };

struct goal {
    const struct smf_op *op;
    uint32_t block;  /* its number */
    uint32_t wanted; /* the number of the block that it is to lead to, or SMF_NOWHERE */
    uint32_t weight;
    bool is_loop;
};

struct pursuit {
    struct smf_search *search;
    struct smf_subject *subject;
    size_t absorbed;    /* trials */
    uint64_t last_gain; /* the search's steps when a trial last reached an access first */
    /* By block. */
    struct smf_trial **visitors; /* the trial to go on from */
    uint32_t *rounds, *stamps, stamp;
    /* By op. */
    bool *reached;
    uint8_t *attempts, *cursors; /* the trials that it has had, and the next way to bend one */
    smf_indices pending;
};

static bool is_better(const struct smf_trial *trial, const struct smf_trial *old) {
    return !old || trial->misfit < old->misfit ||
           (trial->misfit == old->misfit && old->endless && !trial->endless);
}

static void absorb(struct pursuit *pursuit) {
    const struct smf_flow *flow = &pursuit->subject->flow;
    for (; pursuit->absorbed < pursuit->search->trials.count; pursuit->absorbed++) {
        struct smf_trial *trial = pursuit->search->trials.items[pursuit->absorbed];
        if (trial->is_abandoned || smf_is_oversized(pursuit->search, &trial->plan.guess) ||
            trial->misfit > pursuit->search->base->misfit)
            continue;
        for (uint32_t i = 0; i < flow->block_count; i++) {
            bool goes_further = trial->visits[i].rounds > pursuit->rounds[i];
            if (goes_further)
                pursuit->rounds[i] = trial->visits[i].rounds;
            if (trial->visits[i].count && is_better(trial, pursuit->visitors[i]))
                pursuit->visitors[i] = trial;
        }
        for (uint32_t i = 0; i < flow->op_count; i++) {
            if (trial->reached[i] && !pursuit->reached[i])
                pursuit->last_gain = pursuit->search->steps;
            pursuit->reached[i] |= trial->reached[i];
        }
    }
}

static bool is_missed(const struct pursuit *pursuit, const struct smf_flow_part *part,
                      const struct smf_op *op) {
    return (op->flags & SMF_TOUCHES_SHARED) && !pursuit->reached[part->first_op + op->index];
}

/* The accesses and calls in the unvisited blocks from `first` on, that no other goal has counted.
 */
static uint32_t weigh(struct pursuit *pursuit, const struct smf_flow_part *part, uint32_t first) {
    const struct smf_code *code = part->control.instance->code;
    uint32_t weight = 0;
    SMF_PUSH(pursuit->subject->arena, pursuit->pending, first);
    while (pursuit->pending.count) {
        uint32_t index = pursuit->pending.items[--pursuit->pending.count];
        uint32_t number = part->first_block + index;
        if (pursuit->visitors[number] || pursuit->stamps[number] == pursuit->stamp)
            continue;
        pursuit->stamps[number] = pursuit->stamp;
        const struct smf_basic_block *block = &part->control.blocks.items[index];
        for (const struct smf_op *op = &code->ops.items[block->first];
             op != code->ops.items + block->end; op++)
            weight += is_missed(pursuit, part, op) ||
                      (op->form->action == SMF_DO_CALL && code->callees.count && !smf_op_traps(op));
        SMF_EACH (after, block->successors)
            SMF_PUSH(pursuit->subject->arena, pursuit->pending, *after);
    }
    return weight;
}

static unsigned attempts_at(const struct pursuit *pursuit, const struct smf_op *op) {
    return pursuit->attempts[smf_op_number(&pursuit->subject->flow, op)];
}

static void consider(const struct pursuit *pursuit, struct goal *best, struct goal goal) {
    unsigned attempts = attempts_at(pursuit, goal.op);
    if (goal.weight && attempts != EXHAUSTED &&
        (!best->op || (uint64_t)goal.weight * (attempts_at(pursuit, best->op) + 1) >
                          (uint64_t)best->weight * (attempts + 1)))
        *best = goal;
}

static void consider_block(struct pursuit *pursuit, const struct smf_flow_part *part,
                           uint32_t index, struct goal *best) {
    const struct smf_basic_block *block = &part->control.blocks.items[index];
    const struct smf_op *ops = part->control.instance->code->ops.items;
    const struct smf_op *last = &ops[block->end - 1];
    uint32_t number = part->first_block + index;
    struct goal guard = {.block = number, .wanted = SMF_NOWHERE};
    for (const struct smf_op *op = &ops[block->first]; op <= last; op++) {
        if (!(op->flags & SMF_GUARDED) || !is_missed(pursuit, part, op))
            continue;
        guard.op = guard.op ? guard.op : op;
        guard.weight++;
    }
    if (guard.op)
        consider(pursuit, best, guard);
    if (block->successors.count < 2 || attempts_at(pursuit, last) == EXHAUSTED)
        return;
    SMF_EACH (after, block->successors)
        consider(pursuit, best,
                 (struct goal){.op = last,
                               .block = number,
                               .wanted = part->first_block + *after,
                               .weight = weigh(pursuit, part, *after)});
    uint32_t rounds = pursuit->rounds[number];
    if (rounds && block->controlled.touches_shared && block->controlled.synchronizes &&
        rounds < (block->controlled.is_pipelined ? PIPELINE_ROUNDS : ROUNDS))
        consider(pursuit, best, (struct goal){last, number, SMF_NOWHERE, LOOP_WEIGHT, true});
}

static struct goal best_goal(struct pursuit *pursuit) {
    struct goal best = {0};
    absorb(pursuit);
    pursuit->stamp++;
    SMF_EACH (part, pursuit->subject->flow.parts)
        for (uint32_t i = 0; i < part->control.blocks.count; i++)
            if (pursuit->visitors[part->first_block + i])
                consider_block(pursuit, part, i, &best);
    return best;
}

/* What a goal's condition looks at. */
struct condition {
    uint32_t inputs[MOST_INPUTS];
    size_t input_count;
    uint32_t pointer; /* an input that it compares as a pointer, plus 1 */
    int64_t constant,
        scale; /* what it compares with, and the largest that it adds or multiplies by */
    bool has_constant, tests_equality, tests_real, reads_thread;
};

static void read_comparison(const struct smf_subject *subject, const struct smf_node *node,
                            struct condition *condition) {
    const struct smf_flow *flow = &subject->flow;
    const struct smf_node *left = smf_operand_of(flow, node, 0);
    const struct smf_input *input =
        left && left->input ? &subject->inputs.items[left->input - 1] : NULL;
    if (input && input->kind == SMF_BUFFER_INPUT && !input->given && smf_reads_parameter(left))
        condition->pointer = left->input;
    condition->tests_real |=
        !condition->has_constant && node->op->form->type.kind >= SMF_TYPE_FLOAT;
    if (condition->has_constant || node->op->form->type.kind > SMF_TYPE_SIGNED)
        return;
    condition->has_constant =
        smf_constant_of(flow, node, smf_source_slot(node->op, 1), &condition->constant);
    condition->tests_equality |= !smf_is_ordered(node->op->form);
}

static struct condition read_condition(struct smf_subject *subject, const struct goal *goal) {
    struct condition condition = {0};
    unsigned parts = goal->op->flags & SMF_TOUCHES_SHARED ? SMF_SLICE_GUARD : SMF_SLICE_OPERANDS;
    condition.input_count =
        smf_inputs_behind(subject, goal->op, parts, condition.inputs, MOST_INPUTS);
    condition.scale = smf_scale_of_slice(&subject->flow);
    const smf_indices *slice = &subject->flow.slice;
    for (size_t i = 0; i < slice->count; i++) {
        const struct smf_node *node = &subject->flow.nodes.items[slice->items[i]];
        condition.reads_thread |= smf_special_of(node) < SMF_CTAID;
        if (i < NEAR && node->op && node->op->form->action == SMF_DO_COMPARE)
            read_comparison(subject, node, &condition);
    }
    return condition;
}

static int64_t grown(int64_t value, unsigned times) {
    enum { GROWTH_BITS = 3 };
    for (value = value < 1 ? 1 : value; times && value < LARGEST_SIZE; times--)
        value <<= GROWTH_BITS;
    return value;
}

/* The choice of this rank for one input. Returns false past the last. Sizes are 7 past a multiple
 * of 8, which takes every remainder of an unrolled loop. */
static bool choose(const struct condition *condition, const struct smf_input *input, unsigned rank,
                   int64_t busy, struct smf_choice *choice) {
    int64_t constant = (int32_t)condition->constant;
    int64_t reach = constant > condition->scale ? constant : condition->scale;
    int64_t past = reach > 1 && reach < LARGEST_SIZE ? (reach + (reach / 2)) | 7 : 39;
    int64_t large = past > choice->value ? past : grown(choice->value, 1) + 7;
    const int64_t equal[] = {constant, 0, 1, 7, 2, constant + 1, busy + 7};
    const int64_t ordered[] = {
        large, 1, 39, 0, constant + 1, 7, busy + 7, constant, grown(busy, 2) + 7};
    static const int64_t reals[] = {0, 1, -2};
    static const struct smf_choice grids[] = {{SMF_FILLED, 2}, {SMF_CYCLING, 3}, {SMF_FILLED, 1}};
    const struct smf_choice lengths[] = {
        {SMF_ASCENDING, past},  {SMF_FILLED, past}, {SMF_ASCENDING, busy + 7}, {SMF_FILLED, 1},
        {SMF_FILLED, busy + 7}, {SMF_FILLED, 0},    {SMF_IN_RUNS, 3},          {SMF_ASCENDING, 7},
        {SMF_RANDOM, 0},        {SMF_CYCLING, 8}};
    const struct smf_choice keys[] = {
        {SMF_FILLED, constant}, {SMF_ASCENDING, 39}, {SMF_IN_RUNS, 3},
        {SMF_FILLED, 1},        {SMF_FILLED, 0},     {SMF_ASCENDING, busy + 7},
        {SMF_FILLED, busy + 7}, {SMF_CYCLING, 8},    {SMF_RANDOM, 0}};
    static const struct smf_choice factors[] = {{SMF_FILLED, 0}, {SMF_FILLED, 1}, {SMF_RANDOM, 0}};
#define PICK(list, result) (rank < SMF_COUNT(list) && ((result) = (list)[rank], true))
    if (input->kind == SMF_BUFFER_INPUT && condition->tests_real && input->holds_reals)
        return PICK(factors, *choice);
    if (input->kind == SMF_BUFFER_INPUT)
        return condition->tests_equality ? PICK(keys, *choice) : PICK(lengths, *choice);
    if (input->kind == SMF_GRID_INPUT)
        return PICK(grids, *choice);
    if (input->kind == SMF_REAL_INPUT)
        return PICK(reals, choice->value);
    return condition->tests_equality ? PICK(equal, choice->value) : PICK(ordered, choice->value);
#undef PICK
}

/* All sizes grow alike, and so keep their proportions. */
static void grow_all(const struct smf_subject *subject, const struct condition *condition,
                     unsigned times, struct smf_guess *guess) {
    for (size_t i = 0; i < condition->input_count; i++) {
        const struct smf_input *input = &subject->inputs.items[condition->inputs[i]];
        struct smf_choice *choice = &guess->choices[condition->inputs[i]];
        bool is_size = input->kind == SMF_INTEGER_INPUT && input->size > 1 &&
                       !(input->uses & (SMF_USED_AS_DIVISOR | SMF_USED_AS_SHIFT));
        if (is_size || (input->kind == SMF_BUFFER_INPUT && choice->pattern == SMF_ASCENDING))
            choice->value = grown(choice->value, times + (is_size ? 0 : times));
    }
}

/* Makes the attempt of this number at a goal. Returns false if there is no such attempt. */
static bool bend(const struct pursuit *pursuit, const struct goal *goal,
                 const struct condition *condition, unsigned attempt, struct smf_guess *guess) {
    enum { GROWTHS = 2 };
    const struct smf_subject *subject = pursuit->subject;
    const smf_shapes *shapes = &pursuit->search->shapes;
    if (attempt < GROWTHS) {
        if (goal->is_loop)
            grow_all(subject, condition, attempt + 1, guess);
        guess->is_lengthened = goal->is_loop;
        return goal->is_loop;
    }
    guess->is_directed = true;
    attempt -= GROWTHS;
    if (!attempt--) {
        if (condition->pointer)
            guess->choices[condition->pointer - 1].pattern = SMF_NO_BUFFER;
        return condition->pointer;
    }
    if (attempt < MOST_CHOICES * MOST_INPUTS) {
        if (attempt % MOST_INPUTS >= condition->input_count)
            return false;
        uint32_t input = condition->inputs[attempt % MOST_INPUTS];
        return choose(condition, &subject->inputs.items[input], attempt / MOST_INPUTS,
                      smf_busy_size(&guess->shape), &guess->choices[input]);
    }
    attempt -= MOST_CHOICES * MOST_INPUTS;
    if (!condition->reads_thread || goal->is_loop || attempt >= shapes->count ||
        shapes->items[attempt].is_unusual)
        return false;
    guess->shape = shapes->items[attempt];
    return true;
}

static void pursue(struct pursuit *pursuit, const struct goal *goal) {
    enum { LAST_ATTEMPT = 3 + (MOST_CHOICES * MOST_INPUTS) + (2 * MOST_SHAPES), REMEDIES = 2 };
    struct smf_subject *subject = pursuit->subject;
    const struct smf_trial *parent = pursuit->visitors[goal->block];
    struct condition condition = read_condition(subject, goal);
    uint32_t number = smf_op_number(&subject->flow, goal->op);
    struct smf_trial *trial = NULL;
    while (!trial && pursuit->cursors[number] < LAST_ATTEMPT) {
        struct smf_guess guess = smf_copy_guess(subject, &parent->plan.guess);
        guess.has_signs = false;
        if (!bend(pursuit, goal, &condition, pursuit->cursors[number]++, &guess))
            continue;
        struct smf_trial_plan plan = smf_plan_for(pursuit->search, guess);
        plan.must_fit = guess.is_directed && parent->misfit < SMF_GRAVE_MISFIT;
        if (goal->wanted != SMF_NOWHERE && !smf_block_of(&subject->flow, goal->op)->is_in_loop) {
            plan.branch = goal->op;
            plan.chances = parent->visits[goal->block].count;
            plan.visitors = pursuit->visitors;
        }
        trial = smf_try(pursuit->search, plan);
    }
    pursuit->attempts[number] = trial ? (uint8_t)(pursuit->attempts[number] + 1) : EXHAUSTED;
    if (trial && goal->wanted != SMF_NOWHERE && trial->visits[goal->wanted].count &&
        trial->misfit > parent->misfit)
        smf_tame(pursuit->search, trial, REMEDIES);
}

void smf_pursue_goals(struct smf_search *search) {
    struct smf_arena *arena = search->subject->arena;
    const struct smf_flow *flow = &search->subject->flow;
    struct pursuit pursuit = {
        .search = search,
        .subject = search->subject,
        .visitors = (struct smf_trial **)smf_alloc(arena, flow->block_count, sizeof(void *)),
        .rounds = smf_alloc(arena, flow->block_count, sizeof(uint32_t)),
        .stamps = smf_alloc(arena, flow->block_count, sizeof(uint32_t)),
        .reached = smf_alloc(arena, flow->op_count, sizeof(bool)),
        .attempts = smf_alloc(arena, flow->op_count, 1),
        .cursors = smf_alloc(arena, flow->op_count, 1)};
    while (search->steps < search->budget) {
        struct goal goal = best_goal(&pursuit);
        if (!goal.op || search->steps - pursuit.last_gain > search->patience)
            return;
        pursue(&pursuit, &goal);
        /* Choosing is work too. */
        search->steps += flow->op_count / 8;
    }
}
