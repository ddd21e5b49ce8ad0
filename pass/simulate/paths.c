#include "simulate/paths.h"

#include "simulate/sync.h"

void smf_path_add(struct smf_warp *warp, struct smf_path path) {
    unsigned index = smf_first_lane(~warp->in_use);
    warp->in_use |= 1U << index;
    warp->paths[index] = path;
}

static void end_path(struct smf_warp *warp, struct smf_path *path) {
    warp->in_use &= ~(1U << (path - warp->paths));
    path->lanes = 0;
}

void smf_path_pass(struct smf_machine *machine, struct smf_path *path) {
    path->state = SMF_READY;
    path->op++;
    machine->wakings++;
}

struct smf_step smf_path_step(struct smf_machine *machine, struct smf_warp *warp,
                              struct smf_path *path) {
    const struct smf_join *join = path->join;
    return (struct smf_step){machine,
                             warp,
                             path,
                             path->frame,
                             path->op,
                             path->lanes,
                             .is_guessed = join && join->is_guessed,
                             .is_chosen = join && join->is_chosen,
                             .is_sized = join && join->is_sized};
}

struct smf_join *smf_join_open(const struct smf_step *step, const struct smf_op *op) {
    struct smf_machine *machine = step->machine;
    struct smf_join *join = machine->spare_joins;
    if (join)
        machine->spare_joins = join->next;
    else
        join = smf_machine_alloc(machine, 1, sizeof *join);
    struct smf_join *outer = step->path->join;
    *join = (struct smf_join){op,
                              step->frame,
                              outer,
                              step->warp->joins,
                              step->op,
                              .pending = step->path->lanes,
                              .is_guessed = step->is_guessed,
                              .is_chosen = step->is_chosen,
                              .is_sized = step->is_sized};
    return step->path->join = step->warp->joins = join;
}

static void close_join(struct smf_machine *machine, struct smf_warp *warp, struct smf_join *join) {
    struct smf_join **link = &warp->joins;
    while (*link != join)
        link = &(*link)->next;
    *link = join->next;
    join->next = machine->spare_joins;
    machine->spare_joins = join;
    if (join->callee)
        SMF_PUSH(machine->arena, machine->spare_frames, join->callee);
}

void smf_steer(struct smf_value *value, uint32_t lanes) {
    value->marks.guessed |= lanes;
    value->marks.taints |= SMF_CHOSEN;
    value->marks.unwritten &= ~lanes;
}

/* What the other side of a guessed branch would have written is as uncertain as what this did. */
static void leave(const struct smf_join *join, uint32_t lanes) {
    if (join->region)
        SMF_EACH (slot, join->region->merged)
            smf_steer(&join->frame->registers[*slot], lanes);
}

static void resume(struct smf_warp *warp, struct smf_join *join, uint32_t lanes) {
    leave(join, lanes);
    join->parked &= ~lanes;
    smf_path_add(warp,
                 (struct smf_path){lanes, SMF_READY, join->op, join->frame, .join = join->outer});
}

bool smf_join_arrive(struct smf_machine *machine, struct smf_warp *warp, struct smf_path *path) {
    struct smf_join *join = path->join;
    join->pending &= ~path->lanes;
    /* Lanes that have nothing left to do must not keep the others waiting at a barrier. */
    if (join->pending && (path->op->guard.kind || !smf_is_at_exit(path))) {
        join->parked |= path->lanes;
        end_path(warp, path);
        return false;
    }
    path->join = join->outer;
    if (!join->pending) {
        path->lanes |= join->parked;
        leave(join, path->lanes);
        close_join(machine, warp, join);
    }
    return true;
}

uint32_t smf_release_lanes(struct smf_machine *machine, struct smf_warp *warp, uint32_t wanted) {
    struct smf_join *join = warp->joins;
    while (join && !(join->parked & wanted))
        join = join->next;
    if (!join)
        return 0;
    uint32_t released = join->parked;
    resume(warp, join, released);
    machine->wakings++;
    return released;
}

void smf_execute_exit(struct smf_step *step) {
    struct smf_warp *warp = step->warp;
    uint32_t lanes = step->path->lanes;
    warp->alive &= ~lanes;
    warp->block->live_warps -= !warp->alive;
    step->machine->progress++;
    step->lanes = lanes;
    end_path(warp, step->path);
    smf_sync_lanes_exited(step);
    for (struct smf_join *join = step->path->join, *outer = NULL; join; join = outer) {
        outer = join->outer;
        join->pending &= ~lanes;
        if (!join->pending && join->parked)
            resume(warp, join, join->parked);
        if (!join->pending)
            close_join(step->machine, warp, join);
    }
}
