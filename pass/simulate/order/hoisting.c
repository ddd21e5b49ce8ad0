/* Runs the arithmetic after the load ahead of time, and then puts the registers back. */
#include "simulate/order/hoisting.h"

#include "simulate/execute.h"
#include "simulate/plan.h"

#include <string.h>

enum { MOST_RESULTS = 48 };

/* A register that an instruction from the load on has written. */
struct result {
    uint32_t slot;
    uint32_t derived;       /* the lanes in which it hangs on the load */
    bool is_read, is_blank; /* a blank one was not computed */
    struct smf_value before;
    uint64_t lanes[SMF_LANES];
};

struct preview {
    struct smf_step step;
    struct result results[MOST_RESULTS];
    size_t count;
    uint32_t used;
};

static bool can_be_moved(const struct smf_op *op) {
    return op->form->action == SMF_DO_LOAD && op->form->order == SMF_WEAK && op->result_count &&
           smf_term_at(op, 1)->kind == SMF_TERM_SHARED;
}

bool smf_may_be_hoisted(const struct smf_op *op) {
    return can_be_moved(op) && op->terms->is_temporary;
}

static unsigned count_derived(const bool *is_derived, const struct smf_op *op) {
    unsigned count = op->guard.kind == SMF_TERM_REGISTER && is_derived[op->guard.index];
    for (uint32_t i = op->result_count; i < op->term_count; i++)
        count += op->terms[i].kind == SMF_TERM_REGISTER && is_derived[op->terms[i].index];
    return count;
}

bool smf_may_be_hoisted_far(struct smf_machine *machine, const struct smf_op *load) {
    const struct smf_code *code = load->code;
    if (!can_be_moved(load) || load->result_count > 1 || load->terms->kind != SMF_TERM_REGISTER ||
        load->terms->is_temporary || code->plan->is_merged[load->terms->index])
        return false;
    bool *is_derived = smf_machine_alloc(machine, code->plan->slot_count, sizeof *is_derived);
    is_derived[load->terms->index] = true;
    machine->steps += code->ops.count / 8;
    for (size_t i = 1; i < code->ops.count; i++) {
        const struct smf_op *op = &code->ops.items[(smf_op_index(load) + i) % code->ops.count];
        enum smf_action action = op->form->action;
        unsigned count = count_derived(is_derived, op);
        bool passes_on = count > (action == SMF_DO_SELECT);
        if (passes_on && (action < SMF_DO_OPAQUE || action > SMF_DO_CONVERT))
            return false;
        for (uint32_t j = 0; j < op->result_count; j++) {
            if (op->terms[j].kind != SMF_TERM_REGISTER)
                continue;
            if (passes_on && code->plan->is_merged[op->terms[j].index])
                return false;
            is_derived[op->terms[j].index] = passes_on;
        }
    }
    return true;
}

static struct result *result_in(struct preview *preview, const struct smf_term *term) {
    for (size_t i = preview->count; term->kind == SMF_TERM_REGISTER && i-- > 0;)
        if (preview->results[i].slot == term->index)
            return &preview->results[i];
    return NULL;
}

static void add_results(struct preview *preview, uint32_t derived, bool is_blank) {
    const struct smf_op *op = preview->step.op;
    for (unsigned i = 0; i < op->result_count; i++) {
        const struct smf_term *term = &op->terms[i];
        if (term->kind != SMF_TERM_REGISTER)
            continue;
        struct smf_value *value = &preview->step.frame->registers[term->index];
        struct result *result = &preview->results[preview->count++];
        *result = (struct result){term->index, derived, .is_blank = is_blank, .before = *value};
        if (value->varies)
            memcpy(result->lanes, value->lanes, sizeof result->lanes);
        value->lanes = result->lanes;
        preview->used |= term->is_temporary ? 0 : derived;
    }
}

/* The lanes in which the input at this position can make a difference. */
static uint32_t lanes_that_heed(struct preview *preview, unsigned position) {
    const struct smf_op *op = preview->step.op;
    const struct smf_form *form = op->form;
    bool selects = form->action == SMF_DO_SELECT && position < 3;
    bool combines = form->action == SMF_DO_INTEGER && form->type.kind == SMF_TYPE_PREDICATE &&
                    (form->operation == SMF_INT_AND || form->operation == SMF_INT_OR);
    if (!selects && !combines)
        return SMF_ALL_LANES;
    const struct smf_term *gate = smf_term_at(op, selects ? 3 : 3 - position);
    const struct result *source = result_in(preview, gate);
    if (source && source->is_blank)
        return SMF_ALL_LANES;
    uint32_t holds = (uint32_t)smf_read_predicate(&preview->step, gate).scalar;
    bool is_open_if_true = selects ? position == 1 : form->operation == SMF_INT_AND;
    return (is_open_if_true ? holds : ~holds) | (source ? source->derived : 0);
}

static void run_ahead(struct preview *preview) {
    const struct smf_op *op = preview->step.op;
    enum smf_action action = op->form->action;
    bool is_pure = action >= SMF_DO_OPAQUE && action <= SMF_DO_SELECT && !op->guard.kind;
    bool is_blank = !is_pure;
    uint32_t derived = 0;
    for (uint32_t i = op->result_count; i <= op->term_count; i++) {
        const struct smf_term *term = i < op->term_count ? &op->terms[i] : &op->guard;
        struct result *input = result_in(preview, term);
        if (!input)
            continue;
        input->is_read = true;
        is_blank |= input->is_blank;
        if (input->derived)
            derived |= input->derived &
                       (is_pure ? lanes_that_heed(preview, term->position) : SMF_ALL_LANES);
    }
    preview->used |= is_pure ? 0 : derived;
    add_results(preview, derived, is_blank);
    if (!is_blank)
        smf_execute(&preview->step);
}

uint32_t smf_lanes_that_use(const struct smf_step *load) {
    size_t end = smf_block_at(load->op)->end;
    if (load->op->result_count > MOST_RESULTS)
        return load->lanes;
    struct preview preview;
    preview.step = *load;
    preview.count = preview.used = 0;
    add_results(&preview, load->lanes, false);
    for (preview.step.op++; smf_op_index(preview.step.op) < end; preview.step.op++) {
        if (!(load->lanes & ~preview.used) ||
            preview.count + preview.step.op->result_count > MOST_RESULTS)
            break;
        run_ahead(&preview);
    }
    while (preview.count) {
        const struct result *result = &preview.results[--preview.count];
        preview.used |= result->is_read ? 0 : result->derived;
        load->frame->registers[result->slot] = result->before;
    }
    return preview.used & load->lanes;
}
