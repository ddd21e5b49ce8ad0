/* Turns a function's data flow into accesses, and says how certain each is. */
#include "model/paths.h"
#include "ptx/body.h"

/* A round solves each chain of calls that runs one way through the module. */
enum { MOST_ROUNDS = 32, MOST_WAITING_NODES = 1 << 17 };

/* What is known of an instruction's predicate. */
enum truth { NEVER, NOT_IN_FIRST_THREAD, SOMETIMES, BY_ADDRESS, IN_FIRST_THREAD, ALWAYS };

static enum truth truth_of(const struct smf_body *body, struct smf_ptx_moment moment) {
    if (!moment.guard)
        return ALWAYS;
    const struct smf_ptx_value *value = smf_registers_value(&body->registers, moment.guard);
    if (!value->is_known || value->root_count)
        return SOMETIMES;
    if (smf_offset_is_exact(value->offset))
        return (value->offset.constant & 1) != moment.is_negated ? ALWAYS : NEVER;
    if (value->offset.step[SMF_FROM_ADDRESS])
        return BY_ADDRESS;
    struct smf_offset first = smf_registers_first_value(&body->registers, moment.guard);
    if (!smf_offset_is_exact(first))
        return SOMETIMES;
    return (first.constant & 1) != moment.is_negated ? IN_FIRST_THREAD : NOT_IN_FIRST_THREAD;
}

static uint8_t certainty_at(const struct smf_body *body, const uint8_t *by_position,
                            struct smf_ptx_moment moment) {
    static const uint8_t by_truth[] = {[NEVER] = SMF_NEVER,
                                       [NOT_IN_FIRST_THREAD] = SMF_POSSIBLE,
                                       [SOMETIMES] = SMF_POSSIBLE,
                                       [BY_ADDRESS] = SMF_SELF_TESTED,
                                       [IN_FIRST_THREAD] = SMF_CERTAIN,
                                       [ALWAYS] = SMF_CERTAIN};
    return smf_less_certain(by_position[moment.position], by_truth[truth_of(body, moment)]);
}

static bool may_end_thread(const struct smf_ptx_transfer *transfer) {
    if (transfer->action != SMF_DO_CALL)
        return transfer->action == SMF_DO_EXIT || transfer->action == SMF_DO_TRAP;
    return !transfer->callee || transfer->callee->is_pending || transfer->callee->may_end_thread;
}

static bool ends_at(const struct smf_body *body, struct smf_ptx_label label) {
    return label.next_transfer < body->transfers.count &&
           body->transfers.items[label.next_transfer].moment.position == label.position &&
           may_end_thread(&body->transfers.items[label.next_transfer]);
}

/* An assertion offers no other way to do the work, so it excuses nothing. */
static void pass_transfer(struct smf_body *body, const struct smf_ptx_transfer *transfer,
                          enum truth truth, struct smf_paths *paths) {
    uint8_t here = smf_paths_at(paths, transfer->moment.position);
    bool may_end = may_end_thread(transfer);
    body->function->may_end_thread |= may_end;
    if (truth == NOT_IN_FIRST_THREAD && here != SMF_SELF_TESTED)
        return;
    if (may_end)
        smf_paths_jump(paths, SMF_PATHS_END, SMF_POSSIBLE);
    else if (transfer->action != SMF_DO_CALL)
        smf_paths_jump(paths, transfer->label.position ? transfer->label.position : SMF_PATHS_END,
                       truth == BY_ADDRESS && !ends_at(body, transfer->label) ? SMF_SELF_TESTED
                                                                              : here);
}

/* For each position. */
static const uint8_t *find_certainties(struct smf_body *body, struct smf_arena *scratch) {
    uint8_t *certainties = smf_alloc(scratch, (size_t)body->position + 1, 1);
    struct smf_paths paths = {0};
    size_t next = 0;
    bool is_dead = false;
    for (size_t position = 0; position <= body->position; position++) {
        certainties[position] = is_dead ? SMF_NEVER : smf_paths_at(&paths, position);
        if (next == body->transfers.count ||
            body->transfers.items[next].moment.position != position) {
            is_dead = false; /* at a label */
            continue;
        }
        const struct smf_ptx_transfer *transfer = &body->transfers.items[next++];
        enum truth truth = is_dead ? NEVER : truth_of(body, transfer->moment);
        if (truth != NEVER)
            pass_transfer(body, transfer, truth, &paths);
        is_dead |= truth == ALWAYS && transfer->action != SMF_DO_CALL;
    }
    return certainties;
}

static struct smf_summary *summary_of(const struct smf_body *body, uint32_t id) {
    struct smf_ptx_root *root = body->module->roots.items[id];
    return root->variable
               ? smf_unit_usage(&body->module->unit, body->function->node, root->variable)
               : &root->summary;
}

static void note_examined(void *context, uint32_t root) {
    const struct smf_body *body = context;
    smf_accesses_add_effect(body->module->unit.arena, &summary_of(body, root)->accesses,
                            SMF_EXAMINES);
}

static bool is_constant(const struct smf_body *body, smf_step_input input) {
    const struct smf_ptx_value *value = smf_registers_value(&body->registers, input);
    return input && value->is_known && !value->root_count && smf_offset_is_exact(value->offset);
}

static void record_uses(const struct smf_body *body, const uint8_t *certainties) {
    struct smf_arena *arena = body->module->unit.arena;
    struct smf_ptx_place *place = NULL;
    SMF_EACH (use, body->uses) {
        const struct smf_ptx_value *value = smf_registers_value(&body->registers, use->input);
        if (!value->root_count)
            continue;
        if (use->access.effects & (SMF_READS | SMF_WRITES))
            smf_body_count_access(body, use->place.at);
        struct smf_traced_access accesses[2] = {use->access};
        accesses[0].writes_constant = is_constant(body, use->stored);
        size_t count = use->described
                           ? smf_descriptor_accesses(use->described, value->encoding, accesses)
                           : !value->encoding.shift;
        uint8_t certainty = smf_less_certain(certainty_at(body, certainties, use->moment),
                                             value->uncertain ? SMF_POSSIBLE : SMF_CERTAIN);
        for (struct smf_traced_access *access = accesses; access != accesses + count; access++) {
            access->offset = smf_offset_add(value->offset, access->offset);
            access->certainty = smf_less_certain(access->certainty, certainty);
            for (unsigned i = 0; i < value->root_count; i++) {
                /* Few accesses are kept, so a place is used again until one is. */
                place = place ? place : SMF_NEW(arena, struct smf_ptx_place);
                *place = use->place;
                access->origin = place;
                if (smf_accesses_add(arena, &summary_of(body, value->roots[i])->accesses, access))
                    place = NULL;
            }
        }
    }
}

static void record_call(const struct smf_body *body, const struct smf_ptx_transfer *call,
                        uint8_t certainty) {
    struct smf_ptx_module *module = body->module;
    if (certainty == SMF_CERTAIN)
        SMF_PUSH(module->unit.arena, body->function->node->sure_callees, call->callee->node);
    for (size_t index = 0; index < call->argument_count; index++) {
        const struct smf_ptx_value *value = smf_registers_value(
            &body->registers, body->arguments.items[call->first_argument + index]);
        for (unsigned i = 0; !value->encoding.shift && i < value->root_count; i++)
            smf_summary_hand_over(
                module->unit.arena, summary_of(body, value->roots[i]),
                &smf_ptx_parameter(module, call->callee, index)->summary, value->offset,
                smf_less_certain(certainty, value->uncertain ? SMF_POSSIBLE : SMF_CERTAIN));
    }
}

static void bind_result(struct smf_body *body, const struct smf_ptx_transfer *call) {
    struct smf_ptx_value result = call->callee->result;
    if (!call->result || result.root_count != 1)
        return;
    uint32_t parameter = body->module->roots.items[result.roots[0]]->parameter;
    if (parameter <= call->argument_count)
        smf_registers_bind_result(
            &body->registers, call->result, result,
            parameter ? &body->arguments.items[call->first_argument + parameter - 1] : NULL);
}

static void solve(struct smf_body *body) {
    struct smf_arena *scratch = body->module->scopes.local_arena;
    SMF_EACH (transfer, body->transfers)
        if (transfer->callee)
            bind_result(body, transfer);
    smf_registers_solve(&body->registers, scratch, note_examined, body);
    const uint8_t *certainties = find_certainties(body, scratch);
    record_uses(body, certainties);
    SMF_EACH (transfer, body->transfers)
        if (transfer->callee)
            record_call(body, transfer, certainty_at(body, certainties, transfer->moment));
    body->function->result =
        *smf_registers_value(&body->registers, body->function->result_register);
    body->function->is_pending = false;
}

static bool awaits_callee(const struct smf_body *body) {
    SMF_EACH (transfer, body->transfers)
        if (transfer->callee && transfer->callee != body->function && transfer->callee->is_pending)
            return true;
    return false;
}

/* Unoptimised code gets its addresses from functions that are defined later. Waiting for them costs
 * memory, so a module that shows no sign of being such code has an allowance. */
void smf_body_finish(struct smf_body *body) {
    struct smf_ptx_module *module = body->module;
    bool may_wait = module->unit.is_debug || body->stack_slots.table.count ||
                    module->waiting_nodes < MOST_WAITING_NODES;
    if (!may_wait || !awaits_callee(body)) {
        solve(body);
        return;
    }
    module->waiting_nodes += body->registers.nodes.capacity;
    SMF_PUSH(module->unit.arena, module->postponed, body);
    module->body = NULL;
    module->registers = (struct smf_registers){.arena = module->unit.arena};
}

void smf_ptx_solve_postponed(struct smf_ptx_module *module) {
    size_t count = module->postponed.count;
    for (unsigned round = 1; round <= MOST_ROUNDS; round++) {
        for (size_t i = 0; i < count; i++) {
            struct smf_body **body = &module->postponed.items[round % 2 ? count - 1 - i : i];
            if (!*body || (round < MOST_ROUNDS && awaits_callee(*body)))
                continue;
            solve(*body);
            *body = NULL;
            smf_arena_reset(module->scopes.local_arena);
        }
    }
}
