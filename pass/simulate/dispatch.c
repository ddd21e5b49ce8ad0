/* Runs one path, an instruction at a time. */
#include "simulate/claims.h"
#include "simulate/execute.h"
#include "simulate/paths.h"
#include "simulate/shared.h"
#include "simulate/sync.h"

static void execute_unknown(struct smf_step *step) {
    struct smf_spelling spelling = step->op->form->spelling;
    smf_lose_track(step->machine, "the instruction %.*s at %s is not modelled",
                   (int)spelling.length, spelling.text, smf_say_line(step->machine, step->op));
    smf_write_unknown(step);
}

static void execute_nothing(struct smf_step *step) {
    (void)step;
}

static void execute_fetch(struct smf_step *step) {
    smf_write_unknown(step);
}

/* The scheduler runs it if its lanes are not all here yet. */
static void meet(struct smf_step *step) {
    struct smf_scratch scratch;
    const struct smf_value *members = smf_read_members(step, &scratch);
    uint32_t named = 0;
    SMF_EACH_LANE (lane, members->varies ? step->lanes : 1)
        named |= (uint32_t)smf_lane(members, lane);
    step->path->awaited = named | step->lanes;
    if (named & step->warp->alive & ~step->lanes)
        step->path->state = SMF_MEETING;
    else
        smf_execute_collective(step);
}

static void (*const functions[SMF_DO_BARRIER])(struct smf_step *step) = {
    [SMF_DO_UNKNOWN] = execute_unknown,
    [SMF_DO_NOTHING] = execute_nothing,
    [SMF_DO_OPAQUE] = smf_execute_opaque,
    [SMF_DO_INTEGER] = smf_execute_integer,
    [SMF_DO_FLOAT] = smf_execute_float,
    [SMF_DO_MOVE] = smf_execute_move,
    [SMF_DO_CONVERT] = smf_execute_convert,
    [SMF_DO_COMPARE] = smf_execute_compare,
    [SMF_DO_SELECT] = smf_execute_select,
    [SMF_DO_CONVERT_ADDRESS] = smf_execute_convert_address,
    [SMF_DO_TEST_ADDRESS] = smf_execute_test_address,
    [SMF_DO_MAP_ADDRESS] = smf_execute_map_address,
    [SMF_DO_RANK_OF_ADDRESS] = smf_execute_rank_of_address,
    [SMF_DO_FETCH] = execute_fetch,
    [SMF_DO_LOAD] = smf_execute_load,
    [SMF_DO_STORE] = smf_execute_store,
    [SMF_DO_ATOMIC] = smf_execute_atomic,
    [SMF_DO_CALL] = smf_execute_call,
    [SMF_DO_ACTIVE_MASK] = smf_execute_active_mask,
    [SMF_DO_SHUFFLE] = meet,
    [SMF_DO_VOTE] = meet,
    [SMF_DO_MATCH] = meet,
    [SMF_DO_REDUCE] = meet,
    [SMF_DO_ELECT] = meet,
    [SMF_DO_MATRIX] = smf_execute_matrix,
    [SMF_DO_LOAD_MATRIX] = smf_execute_load_matrix,
    [SMF_DO_STORE_MATRIX] = smf_execute_store_matrix,
    [SMF_DO_MOVE_FRAGMENT] = smf_execute_move_fragment,
    [SMF_DO_WARP_BARRIER] = meet,
};

void smf_execute(struct smf_step *step) {
    enum smf_action action = step->op->form->action;
    if (action >= SMF_DO_LOAD && !step->machine->is_astray)
        step->op->code->plan->has_run[smf_op_index(step->op)] = true;
    (action < SMF_DO_BARRIER ? functions[action] : smf_sync_execute)(step);
}

/* A guessed guard is a guessed branch over one instruction. */
static void execute_guarded(struct smf_step *step) {
    const struct smf_op *op = step->op;
    struct smf_value test = smf_read_predicate(step, &op->guard);
    uint32_t guessed = test.marks.guessed & step->lanes;
    if (op->code->plan->writes[smf_op_index(op)] || op->form->action == SMF_DO_STORE)
        smf_expose(step, &test.marks, step->lanes, "a branch");
    step->lanes &= (uint32_t)test.scalar;
    if (guessed) {
        struct smf_region region = {0};
        smf_region_add(&region, op);
        smf_note_guess(step, &test.marks, &region);
    }
    if (step->lanes && (op->form->action == SMF_DO_CALL || smf_may_wait(op->form->action)))
        smf_split_guarded(step, step->lanes, guessed);
    if (step->lanes)
        smf_execute(step);
    for (uint32_t i = 0; guessed && i < op->result_count; i++)
        if (op->terms[i].kind == SMF_TERM_REGISTER)
            smf_steer(&step->frame->registers[op->terms[i].index], guessed);
}

static bool is_jump(const struct smf_kernel *kernel, const struct smf_op *op) {
    enum smf_action action = op->form->action;
    return action >= SMF_DO_BRANCH && action <= SMF_DO_TRAP &&
           (action != SMF_DO_CALL || smf_op_traps(kernel, op));
}

/* Returns whether the path went back. */
static bool jump(struct smf_step *step) {
    const struct smf_op *op = step->op;
    if (smf_op_index(op) + 1 < op->code->ops.count) {
        smf_execute_jump(step);
        return step->path->op <= op;
    }
    if (step->frame->caller)
        smf_execute_return(step);
    else
        smf_execute_exit(step);
    return false;
}

/* Runs up to the next jump, join or wait. Returns whether the path went back. */
static bool run_stretch(struct smf_machine *machine, struct smf_warp *warp, struct smf_path *path) {
    const struct smf_op *end = path->join ? path->join->op : NULL;
    const struct smf_step common = smf_path_step(machine, warp, path);
    const struct smf_op *op = path->op;
    do {
        enum smf_action action = op->form->action;
        machine->steps++;
        bool stores = action == SMF_DO_STORE || action == SMF_DO_ATOMIC;
        if (!op->is_needed && !smf_may_wait(action) && !stores)
            continue;
        struct smf_step step = common;
        step.op = path->op = op;
        if (machine->trial.cure && !smf_sync_apply_cure(&step))
            return false;
        if (stores && !op->is_needed) {
            smf_sync_stored(&step);
            continue;
        }
        if (is_jump(machine->kernel, op))
            return jump(&step);
        if (op->guard.kind)
            execute_guarded(&step);
        else
            smf_execute(&step);
        if (action == SMF_DO_CALL || smf_may_wait(action)) {
            path->op += path->op == op && path->state == SMF_READY && !step.has_jumped;
            return false;
        }
    } while (++op != end && !machine->is_stopped);
    path->op = op;
    return false;
}

bool smf_path_run(struct smf_machine *machine, struct smf_warp *warp, struct smf_path *path) {
    uint32_t own = 1U << (path - warp->paths);
    machine->running = path;
    while ((warp->in_use & own) && path->state == SMF_READY && !machine->is_stopped) {
        if (path->join && path->op == path->join->op && path->frame == path->join->frame) {
            if (!smf_join_arrive(machine, warp, path))
                return false;
        } else if (machine->steps > machine->most_steps) {
            smf_stop(machine, smf_format(machine->arena,
                                         "it was stopped after %llu instructions of its warps",
                                         (unsigned long long)machine->most_steps));
        } else if (run_stretch(machine, warp, path) &&
                   (warp->has_polled || machine->is_impatient)) {
            machine->is_watched |= warp->has_polled;
            warp->has_polled = false;
            return true;
        }
    }
    return false;
}
