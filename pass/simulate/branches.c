/* Branches, and what it means to guess one. */
#include "simulate/claims.h"
#include "simulate/paths.h"
#include "simulate/shared.h"
#include "simulate/sync.h"

/* A guessed loop is left early after this many rounds, or after the second once the run is long. */
enum { MOST_GUESSED_ROUNDS = 300, MOST_LATER_ROUNDS = 8 };

/* The lanes that go to one instruction. */
struct side {
    const struct smf_op *op;
    uint32_t lanes;
};

static const struct smf_op *meeting_of(const struct smf_op *branch) {
    const struct smf_code *code = branch->code;
    return &code->ops.items[code->plan->blocks.items[smf_block_at(branch)->meeting].first];
}

/* A loop comes back to its branch while the join is still open. */
static struct smf_join *join_for(const struct smf_step *step, const struct smf_op *op,
                                 bool is_guess) {
    for (struct smf_join *join = step->path->join;
         join && join->op == op && join->frame == step->frame; join = join->outer)
        if (join->branch == step->op || !is_guess)
            return join;
    return smf_join_open(step, op);
}

void smf_note_guess(struct smf_step *step, const struct smf_marks *marks,
                    const struct smf_region *region) {
    struct smf_machine *machine = step->machine;
    machine->outcome->has_guessed = step->is_guessed = true;
    machine->outcome->has_tested_data |= marks->unknown && !(marks->taints & SMF_CHOSEN);
    step->is_sized |= (marks->taints & SMF_SIZED) != 0;
    step->is_chosen |= (marks->taints & (SMF_MIXED | SMF_CHOSEN)) != 0;
    smf_steer_places(machine, region->writes, step->is_chosen ? SMF_CHOSEN : marks->taints);
    machine->filled |= region->fills;
    step->warp->is_local_steered |= region->stores_locally;
    if (region->signals)
        smf_sync_guessed(step);
}

/* The step's guess holds until its lanes have left the join. */
static void guess_until(const struct smf_step *step, struct smf_join *join) {
    struct smf_join *innermost = step->path->join;
    join->is_own_guess = innermost->is_guessed = true;
    innermost->is_sized = step->is_sized;
    innermost->is_chosen = step->is_chosen;
}

void smf_split_guarded(struct smf_step *step, uint32_t holds, bool is_guess) {
    struct smf_path *path = step->path;
    if (holds == path->lanes && !is_guess)
        return;
    struct smf_join *join = join_for(step, step->op + 1, is_guess);
    if (is_guess)
        guess_until(step, join);
    uint32_t others = path->lanes & ~holds;
    path->lanes = holds;
    if (others)
        smf_path_add(step->warp, (struct smf_path){others, SMF_READY, step->op + 1, step->frame,
                                                   .join = path->join});
}

static uint32_t distance_from(const struct smf_step *step, const struct smf_op *op) {
    return op == step->op ? SMF_NEVER : smf_block_at(op)->distance;
}

/* Sends every lane the way that is nearer to the end. Returns whether any wanted the other. */
static bool force(const struct smf_step *step, struct side sides[2]) {
    bool is_second = distance_from(step, sides[1].op) < distance_from(step, sides[0].op);
    bool changes = sides[!is_second].lanes;
    sides[is_second].lanes |= sides[!is_second].lanes;
    sides[!is_second].lanes = 0;
    return changes;
}

static bool is_overdue(const struct smf_machine *machine, uint32_t rounds,
                       const struct smf_marks *marks) {
    if (machine->is_astray || machine->steps > machine->patience)
        return rounds > 2;
    bool is_later = machine->trial.guesses && machine->kernel->has_completed;
    return rounds > (is_later ? MOST_LATER_ROUNDS : MOST_GUESSED_ROUNDS) && marks->unknown;
}

static void guess(struct smf_step *step, struct side sides[2], const struct smf_marks *marks) {
    struct smf_machine *machine = step->machine;
    struct smf_join *join = join_for(step, meeting_of(step->op), true);
    const struct smf_region *region = smf_region_of(machine, step->op);
    bool avoids_trap = sides && (distance_from(step, sides[0].op) == SMF_NEVER) !=
                                    (distance_from(step, sides[1].op) == SMF_NEVER);
    /* A check that has been passed leaves nothing to chance. */
    if (avoids_trap) {
        machine->outcome->has_guessed = true;
        if (force(step, sides))
            smf_break_contract(machine);
        return;
    }
    smf_note_guess(step, marks, region);
    guess_until(step, join);
    join->region = region;
    machine->outcome->wants_many_tiles |= region->is_loop && region->signals && marks->unknown &&
                                          (marks->taints & SMF_CHOSEN) &&
                                          machine->kernel->given.arguments_text;
    if (!region->is_loop)
        return;
    SMF_EACH (slot, region->merged)
        smf_steer(&step->frame->registers[*slot], step->path->lanes);
    if (sides && is_overdue(machine, ++join->rounds, marks) && force(step, sides))
        smf_go_astray(machine);
}

static void part(struct smf_step *step, const struct side *sides, size_t count) {
    struct smf_path *path = step->path;
    bool has_moved = false;
    uint32_t all = path->lanes;
    for (size_t i = 0; i < count; i++) {
        if (!sides[i].lanes)
            continue;
        if (has_moved) {
            smf_path_add(step->warp, (struct smf_path){sides[i].lanes, SMF_READY, sides[i].op,
                                                       step->frame, .join = path->join});
            continue;
        }
        if (sides[i].lanes != all)
            join_for(step, meeting_of(step->op), false);
        has_moved = true;
        path->op = sides[i].op;
        path->lanes = sides[i].lanes;
    }
}

static void jump_by_index(struct smf_step *step, uint32_t lanes) {
    const struct smf_op *op = step->op;
    struct smf_scratch scratch;
    const struct smf_value *index = smf_read(step, op->terms, &scratch);
    struct side sides[SMF_LANES + 1] = {{op + 1, step->lanes & ~lanes}};
    size_t count = 1;
    smf_expose(step, &index->marks, lanes, "a branch");
    if (index->marks.guessed & lanes)
        guess(step, NULL, &index->marks);
    SMF_EACH_LANE (lane, lanes) {
        uint32_t chosen = (uint32_t)smf_lane(index, lane);
        if (chosen >= op->term_count - 1)
            smf_break_contract(step->machine);
        const struct smf_op *target =
            &op->code->ops.items[op->terms[1 + (chosen % (op->term_count - 1))].index];
        size_t i = 0;
        while (i < count && sides[i].op != target)
            i++;
        count += i == count;
        sides[i] = (struct side){target, sides[i].lanes | 1U << lane};
    }
    part(step, sides, count);
}

static void trap(struct smf_step *step) {
    struct smf_machine *machine = step->machine;
    if (step->is_guessed || machine->is_astray) {
        smf_break_contract(machine);
        smf_execute_exit(step);
        return;
    }
    machine->outcome->has_trapped = true;
    smf_stop(machine, smf_format(machine->arena, "%s traps at %s",
                                 smf_say_thread(machine, smf_first_thread(step)),
                                 smf_say_line(machine, step->op)));
}

void smf_execute_jump(struct smf_step *step) {
    const struct smf_op *op = step->op;
    const struct smf_op *last = &op->code->ops.items[op->code->ops.count - 1];
    enum smf_action action = op->form->action;
    bool traps = action == SMF_DO_TRAP || action == SMF_DO_CALL;
    struct smf_value test = {.scalar = SMF_ALL_LANES};
    if (op->guard.kind) {
        test = smf_read_predicate(step, &op->guard);
        smf_expose(step, &test.marks, step->lanes, "a branch");
    }
    uint32_t taken = step->lanes & (uint32_t)test.scalar;
    struct side sides[2] = {{op + 1, step->lanes & ~taken}, {traps ? op : last, taken}};
    if (action == SMF_DO_BRANCH)
        sides[1].op = &op->code->ops.items[op->terms->index];
    if (action == SMF_DO_BRANCH_INDEXED) {
        jump_by_index(step, taken);
        return;
    }
    if (test.marks.guessed & step->lanes)
        guess(step, sides, &test.marks);
    if (traps && sides[1].lanes) {
        step->lanes = sides[1].lanes;
        trap(step);
    } else if (action == SMF_DO_EXIT && sides[1].lanes) {
        smf_split_guarded(step, sides[1].lanes, false);
        smf_execute_exit(step);
    } else {
        part(step, sides, 2);
    }
}
