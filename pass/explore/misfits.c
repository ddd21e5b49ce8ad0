/* Tells the faults that a wrong guess would cause from those that are the kernel's own. */
#include "explore/trial.h"

enum { DEEPEST = 12, WIDEST_MISS = 4, BYTE_VALUES = 256, MOST_INPUTS = 8 };

static bool is_store(const struct smf_op *op) {
    return op->form->action == SMF_DO_STORE;
}

static bool is_same_pair(const struct smf_claim *a, const struct smf_claim *b) {
    uint64_t keys[] = {smf_line_key(a->op), smf_line_key(a->other), smf_line_key(b->op),
                       smf_line_key(b->other)};
    return (keys[0] == keys[2] && keys[1] == keys[3]) || (keys[0] == keys[3] && keys[1] == keys[2]);
}

/* Which line is the first to read unwritten bytes can depend on the launch. */
bool smf_is_alike(const struct smf_claim *a, const struct smf_claim *b) {
    return a->rule == b->rule && (a->needs_order ? a->place == b->place : is_same_pair(a, b));
}

bool smf_has_like(const struct smf_trial *trial, const struct smf_claim *claim) {
    SMF_EACH (other, trial->claims.items)
        if (smf_is_alike(*other, claim))
            return true;
    return false;
}

bool smf_is_moot(const struct smf_trial *trial, const struct smf_claim *claim) {
    uint64_t bit = claim->place ? smf_place_bit(claim->place) : UINT64_MAX;
    return claim->reads_unwritten && ((trial->promised_fills & bit) || trial->has_made_up_maps);
}

/* Random indices collide, as those of a permutation would not. But a load whose index the kernel
 * bounds may look up any element. */
static bool is_placed_by_guess(struct smf_subject *subject, const struct smf_trial *trial,
                               const struct smf_op *op, const struct smf_place *place) {
    bool may_look_up =
        op->form->action == SMF_DO_LOAD && place && smf_has_bounded_index(subject, op, place);
    uint32_t inputs[MOST_INPUTS];
    size_t count = smf_inputs_behind(subject, op, SMF_SLICE_ADDRESSES, inputs, MOST_INPUTS);
    for (size_t i = 0; i < count; i++)
        if (subject->inputs.items[inputs[i]].kind == SMF_INTEGER_INPUT ||
            (trial->plan.guess.choices[inputs[i]].pattern == SMF_RANDOM && !may_look_up))
            return true;
    return false;
}

/* By loaded data, or by a quotient whose reciprocal may be an argument: few values make sense. */
static bool has_fragile_address(struct smf_subject *subject, const struct smf_op *op) {
    uint32_t inputs[MOST_INPUTS];
    size_t count = smf_inputs_behind(subject, op, SMF_SLICE_ADDRESSES, inputs, MOST_INPUTS);
    for (size_t i = 0; i < count; i++)
        if (subject->inputs.items[inputs[i]].kind == SMF_BUFFER_INPUT)
            return true;
    SMF_EACH (index, subject->flow.slice)
        if (count && smf_operation_of(&subject->flow.nodes.items[*index]) == SMF_INT_MUL_HI)
            return true;
    return count == MOST_INPUTS;
}

bool smf_may_be_overlap(struct smf_subject *subject, const struct smf_trial *trial,
                        const struct smf_claim *claim) {
    if (!claim->is_race || !claim->other ||
        (claim->op->form->action > SMF_DO_MOVE_FRAGMENT ||
         claim->other->form->action > SMF_DO_MOVE_FRAGMENT))
        return false;
    /* Parts of a static array that overlap make stores collide too, which speaks against the trial.
     */
    if (claim->has_made_up_address && claim->place && !claim->place->is_dynamic &&
        claim->is_across_warps && is_store(claim->op) != is_store(claim->other) &&
        !has_fragile_address(subject, claim->op) && !has_fragile_address(subject, claim->other))
        return false;
    if (claim->has_made_up_address)
        return trial->plan.guess.is_directed ||
               is_placed_by_guess(subject, trial, claim->op, claim->place) ||
               is_placed_by_guess(subject, trial, claim->other, claim->place);
    return claim->has_made_up_path && claim->op != claim->other && is_store(claim->op) &&
           is_store(claim->other) && !subject->given.arguments_text;
}

uint32_t smf_count_input(const struct smf_subject *subject, const struct smf_op *op) {
    const struct smf_flow *flow = &subject->flow;
    const struct smf_node *count =
        smf_origin_of(flow, smf_source_of(flow, smf_node_of(flow, op), op->slot_count - 1U));
    return count && count->input && smf_reads_parameter(count) &&
                   subject->inputs.items[count->input - 1].kind == SMF_INTEGER_INPUT
               ? count->input
               : 0;
}

bool smf_has_guessed_count(struct smf_subject *subject, const struct smf_claim *claim) {
    const struct smf_op *setter = claim->mentions[0].op;
    uint32_t input = 0;
    int64_t count = 0;
    if (!claim->has_made_up_address || !setter || setter->form->action != SMF_DO_MBARRIER)
        return false;
    return smf_count_input(subject, setter) ||
           (smf_spelling_has(setter->form->spelling, "init") &&
            !smf_constant_of(&subject->flow, smf_node_of(&subject->flow, setter),
                             setter->slot_count - 1U, &count) &&
            smf_inputs_behind(subject, setter, SMF_SLICE_OPERANDS, &input, 1));
}

uint32_t smf_sign_tested_by(const struct smf_subject *subject, const struct smf_node *node) {
    int64_t limit = 0;
    if (!node || !node->op || node->op->form->action != SMF_DO_COMPARE ||
        node->op->form->type.kind != SMF_TYPE_SIGNED || !smf_is_ordered(node->op->form) ||
        !smf_constant_of(&subject->flow, node, smf_source_slot(node->op, 1), &limit) ||
        (int32_t)limit < -1 || (int32_t)limit > 1)
        return 0;
    const struct smf_node *tested = smf_operand_of(&subject->flow, node, 0);
    return tested && tested->op && tested->op->form->action == SMF_DO_LOAD &&
                   !smf_reads_parameter(tested)
               ? tested->input
               : 0;
}

bool smf_may_go_either_way(struct smf_subject *subject, const struct smf_op *op) {
    const struct smf_flow *flow = &subject->flow;
    if (!subject->given.block[0] || !subject->given.arguments_text || !(op->flags & SMF_GUARDED))
        return false;
    const struct smf_node *node = smf_node_of(flow, op);
    uint32_t guard = node->sources[node->source_count - 1];
    if (guard != SMF_NOWHERE && smf_sign_tested_by(subject, &flow->nodes.items[guard]))
        return true;
    uint32_t inputs[2];
    if (!(op->flags & SMF_BRANCHES) || !smf_block_of(flow, op)->leaves_loop ||
        smf_inputs_behind(subject, op, SMF_SLICE_GUARD, inputs, 2) != 1 || *inputs != SMF_THE_GRID)
        return false;
    SMF_EACH (index, flow->slice)
        if (smf_special_of(&flow->nodes.items[*index]) == SMF_CTAID)
            return true;
    return false;
}

/* Threads of the right block each have places of their own to store to. */
static bool is_collision(const struct smf_claim *race) {
    if (!race->other)
        return false;
    return race->op == race->other || race->has_known_cause ||
           (is_store(race->op) && is_store(race->other) && !race->has_made_up_path &&
            !race->has_made_up_address);
}

enum smf_misfit smf_misfit_of(const struct smf_trial *trial, const struct smf_claim *claim) {
    if (claim->severity == SMEMFIX_NOTE || !claim->op || smf_is_moot(trial, claim) ||
        claim->lacks_proxy_fence)
        return SMF_NO_MISFIT;
    if (claim->is_race)
        return is_collision(claim) ? SMF_SLIGHT_MISFIT : SMF_NO_MISFIT;
    return claim->needs_order ? SMF_SLIGHT_MISFIT : SMF_GRAVE_MISFIT;
}

/* How a value varies with loaded data. */
struct index_range {
    enum { FIXED, BOUNDED, LOADED, UNKNOWN } kind;
    uint64_t span;               /* of a bounded one; for a loaded one, what it is multiplied by */
    const struct smf_node *load; /* of a loaded one */
};

static struct index_range range_of(const struct smf_subject *subject, const struct smf_node *node,
                                   unsigned depth);

static struct index_range range_of_source(const struct smf_subject *subject,
                                          const struct smf_node *node, unsigned number,
                                          unsigned depth) {
    return range_of(subject, smf_operand_of(&subject->flow, node, number), depth);
}

static struct index_range sum_of(struct index_range a, struct index_range b) {
    if (a.kind == FIXED || b.kind == FIXED)
        return a.kind == FIXED ? b : a;
    return a.kind == BOUNDED && b.kind == BOUNDED
               ? (struct index_range){.kind = BOUNDED, .span = a.span + b.span}
               : (struct index_range){.kind = UNKNOWN};
}

static struct index_range scaled(struct index_range range, uint64_t factor) {
    range.span = (range.span & UINT32_MAX) * (factor & UINT32_MAX);
    return range;
}

/* Compilers turn x % n into x - (q >> shift) * n, where q is a high product. Returns n, or 0. */
static uint64_t divisor_of(const struct smf_flow *flow, const struct smf_node *difference) {
    enum { DEEPEST_QUOTIENT = 3 };
    const struct smf_node *node = smf_operand_of(flow, difference, 1);
    int64_t divisor = 0;
    if (smf_operation_of(node) != SMF_INT_MUL ||
        !smf_constant_of(flow, node, smf_source_slot(node->op, 1), &divisor))
        return 0;
    for (unsigned i = 0; i < DEEPEST_QUOTIENT && smf_operation_of(node); i++) {
        node = smf_operand_of(flow, node, 0);
        if (smf_operation_of(node) == SMF_INT_SHR || smf_operation_of(node) == SMF_INT_MUL_HI)
            return (uint64_t)divisor & UINT32_MAX;
    }
    return 0;
}

static struct index_range range_of_integer(const struct smf_subject *subject,
                                           const struct smf_node *node, unsigned depth) {
    enum smf_operation operation = smf_operation_of(node);
    struct index_range left = range_of_source(subject, node, 0, depth);
    int64_t constant = 0;
    bool has_constant =
        smf_constant_of(&subject->flow, node, smf_source_slot(node->op, 1), &constant);
    uint64_t number = (uint64_t)constant & UINT32_MAX;
    if (left.kind == UNKNOWN)
        return left;
    if (operation == SMF_INT_SUB && left.kind != FIXED && divisor_of(&subject->flow, node))
        return (struct index_range){.kind = BOUNDED, .span = divisor_of(&subject->flow, node)};
    if (operation == SMF_INT_ADD || operation == SMF_INT_OR || operation == SMF_INT_SUB)
        return sum_of(left, range_of_source(subject, node, 1, depth));
    if (!has_constant)
        return left.kind == FIXED && range_of_source(subject, node, 1, depth).kind == FIXED
                   ? range_of_source(subject, node, 2, depth)
                   : (struct index_range){.kind = UNKNOWN};
    if (operation == SMF_INT_MUL || operation == SMF_INT_MUL_WIDE)
        return sum_of(scaled(left, number), range_of_source(subject, node, 2, depth));
    if (left.kind == FIXED || operation == SMF_INT_SHL)
        return scaled(left, (uint64_t)1 << (number & 31));
    if (operation == SMF_INT_AND || operation == SMF_INT_REM || operation == SMF_INT_MIN)
        return (struct index_range){.kind = BOUNDED, .span = number};
    if (operation == SMF_INT_BFE &&
        smf_constant_of(&subject->flow, node, smf_source_slot(node->op, 2), &constant))
        return (struct index_range){.kind = BOUNDED, .span = ((uint64_t)1 << (constant & 63)) - 1};
    if (operation == SMF_INT_SHR)
        return (struct index_range){.kind = BOUNDED,
                                    .span = (left.kind == BOUNDED ? left.span : UINT32_MAX) >>
                                            (number & 31)};
    return (struct index_range){.kind = UNKNOWN};
}

/* Only arithmetic in the thread's own registers is followed. */
static struct index_range range_of(const struct smf_subject *subject, const struct smf_node *node,
                                   unsigned depth) {
    if (!node || (node->op && node->op->form->action == SMF_DO_MOVE) ||
        (node->op && smf_reads_parameter(node) && !node->input))
        return (struct index_range){.kind = FIXED};
    if (!depth || !node->op || smf_reads_parameter(node))
        return (struct index_range){.kind = UNKNOWN};
    if (node->input && node->op->form->action == SMF_DO_LOAD)
        return (struct index_range){LOADED, 1, node};
    if (node->op->form->action == SMF_DO_CONVERT_ADDRESS)
        return range_of_source(subject, node, 0, depth - 1);
    return smf_operation_of(node) ? range_of_integer(subject, node, depth - 1)
                                  : (struct index_range){.kind = UNKNOWN};
}

static struct index_range range_of_address(const struct smf_subject *subject,
                                           const struct smf_op *op) {
    const struct smf_flow *flow = &subject->flow;
    if (!op->address_count)
        return (struct index_range){.kind = UNKNOWN};
    const struct smf_node *base = smf_source_of(flow, smf_node_of(flow, op), op->addresses->slot);
    return range_of(subject, smf_origin_of(flow, base), DEEPEST);
}

/* A table of 256 is meant for every byte. */
static bool stays_near(struct index_range range, const struct smf_place *place) {
    if (range.kind == LOADED)
        return range.load->op->form->type.bits == 8 && place->size == BYTE_VALUES * range.span;
    return range.kind == BOUNDED && range.span < (uint64_t)WIDEST_MISS * place->size;
}

bool smf_has_bounded_index(const struct smf_subject *subject, const struct smf_op *op,
                           const struct smf_place *place) {
    return stays_near(range_of_address(subject, op), place);
}

/* Whether the kernel compares the loaded value with this number or the next, as a limit. */
static bool tests_limit(const struct smf_flow *flow, const struct smf_node *load, uint64_t limit) {
    SMF_EACH (node, flow->nodes) {
        int64_t constant = 0;
        if (node->op && node->op->form->action == SMF_DO_COMPARE &&
            smf_is_ordered(node->op->form) && smf_operand_of(flow, node, 0) == load &&
            smf_constant_of(flow, node, smf_source_slot(node->op, 1), &constant) &&
            (uint64_t)constant - limit <= 1)
            return true;
    }
    return false;
}

bool smf_bounds_own_index(const struct smf_subject *subject, const struct smf_claim *claim) {
    if (!claim->place || !claim->op)
        return false;
    struct index_range range = range_of_address(subject, claim->op);
    return stays_near(range, claim->place) ||
           (range.kind == LOADED && range.span && claim->has_made_up_path &&
            tests_limit(&subject->flow, range.load, claim->place->size / range.span));
}
