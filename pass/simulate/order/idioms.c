#include "simulate/order/idioms.h"

#include "simulate/plan.h"

/* Long enough for unoptimised code. */
enum { HORIZON = 64 };

static const struct smf_op *horizon_of(const struct smf_op *op) {
    size_t left = (size_t)(op->code->ops.items + op->code->ops.count - op);
    return op + (left < HORIZON ? left : HORIZON);
}

const struct smf_op *smf_branch_target(const struct smf_op *op) {
    if (op->form->action != SMF_DO_BRANCH || !op->term_count || op->terms->kind != SMF_TERM_LABEL)
        return NULL;
    return &op->code->ops.items[op->terms->index];
}

struct registers {
    uint32_t numbers[HORIZON];
    size_t count;
};

static bool is_among(const struct registers *set, const struct smf_term *term) {
    for (size_t i = 0; term->kind == SMF_TERM_REGISTER && i < set->count; i++)
        if (set->numbers[i] == term->index)
            return true;
    return false;
}

static void add_results(struct registers *set, const struct smf_op *op) {
    for (unsigned i = 0; i < op->result_count && set->count < HORIZON; i++)
        if (op->terms[i].kind == SMF_TERM_REGISTER)
            set->numbers[set->count++] = op->terms[i].index;
}

static void drop_results(struct registers *set, const struct smf_op *op) {
    for (unsigned i = 0; i < op->result_count; i++)
        for (size_t j = set->count; op->terms[i].is_temporary && j-- > 0;)
            if (set->numbers[j] == op->terms[i].index)
                set->numbers[j] = set->numbers[--set->count];
}

static const struct smf_op *decided_branch(const struct smf_op *load) {
    struct registers derived = {0};
    add_results(&derived, load);
    for (const struct smf_op *op = load + 1; op < horizon_of(load); op++) {
        if (smf_branch_target(op) && is_among(&derived, &op->guard))
            return op;
        bool is_derived = false;
        for (unsigned i = op->result_count; i < op->term_count; i++)
            is_derived |= is_among(&derived, &op->terms[i]);
        if (is_derived)
            add_results(&derived, op);
        else
            drop_results(&derived, op);
    }
    return NULL;
}

bool smf_decides_branch(const struct smf_op *load) {
    return decided_branch(load) != NULL;
}

/* The branch repeats the load, or leaves a loop that only this branch can leave. */
static bool closes_loop(const struct smf_op *load, const struct smf_op *branch) {
    if (smf_branch_target(branch) <= load)
        return true;
    for (const struct smf_op *op = branch + 1; op < horizon_of(branch); op++) {
        const struct smf_op *target = smf_branch_target(op);
        if (target && (op->guard.kind != SMF_TERM_NONE || target <= load))
            return op->guard.kind == SMF_TERM_NONE;
    }
    return false;
}

bool smf_has_spin_loop(const struct smf_code *code) {
    SMF_EACH (op, code->ops) {
        const struct smf_form *form = op->form;
        bool is_strong = form->action == SMF_DO_ATOMIC ||
                         (form->action == SMF_DO_LOAD && form->order != SMF_WEAK);
        const struct smf_op *branch =
            is_strong && form->spaces[0] <= SMF_IN_CLUSTER ? decided_branch(op) : NULL;
        if (branch && closes_loop(op, branch))
            return true;
    }
    return false;
}

bool smf_is_peek(const struct smf_op *load, const struct smf_op *atomic) {
    enum smf_operation operation = atomic->form->operation;
    if (operation != SMF_INT_CAS && !smf_decides_branch(load))
        return false;
    for (const struct smf_op *op = load + 1; op < horizon_of(load); op++) {
        enum smf_action action = op->form->action;
        if (action == SMF_DO_BARRIER)
            return false;
        /* Without optimisation, the atomic is in a function of its own. */
        if ((action == SMF_DO_ATOMIC && op->form->operation == operation) ||
            (action == SMF_DO_CALL && atomic->code != load->code))
            return true;
    }
    return false;
}

bool smf_can_reach(struct smf_arena *arena, const struct smf_op *from, const struct smf_op *to) {
    const struct smf_plan *plan = from->code->plan;
    bool *is_entered = smf_alloc(arena, plan->blocks.count, sizeof *is_entered);
    SMF_VECTOR(uint32_t) pending = {0};
    SMF_PUSH(arena, pending, smf_block_index(from));
    while (pending.count) {
        const struct smf_basic_block *block = &plan->blocks.items[pending.items[--pending.count]];
        SMF_EACH (after, block->successors) {
            if (!is_entered[*after])
                SMF_PUSH(arena, pending, *after);
            is_entered[*after] = true;
        }
    }
    return is_entered[smf_block_index(to)] ||
           (smf_block_at(from) == smf_block_at(to) && from <= to);
}
