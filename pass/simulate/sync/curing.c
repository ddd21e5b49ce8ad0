/* Executes the cure of a trial, which has no instruction of its own. */
#include "simulate/order/cures.h"
#include "simulate/sync/state.h"

static void meet(struct smf_machine *machine, struct smf_warp *warps, uint32_t count) {
    struct smf_order *order = &machine->sync->order;
    struct smf_clock *clock = NULL;
    for (struct smf_warp *warp = warps; warp < warps + count; warp++)
        smf_order_release(order, warp, SMF_ALL_LANES, &clock);
    for (struct smf_warp *warp = warps; warp < warps + count; warp++) {
        smf_order_acquire(order, warp, SMF_ALL_LANES, clock);
        machine->sync->warps[warp->index].is_at_cure = false;
    }
    smf_clock_drop(order, &clock);
    machine->progress++;
}

/* A warp that took part in the work and then exits without coming would make this barrier
 * divergent. The others wait for it in vain, and so the cure fails. */
static void arrive(const struct smf_step *step, enum smf_reach reach) {
    struct smf_machine *machine = step->machine;
    bool is_wide = reach == SMF_CLUSTER_REACH;
    struct smf_warp *warps = is_wide ? machine->warps : step->warp->block->warps;
    uint32_t count = is_wide ? machine->warp_count : step->warp->block->warp_count;
    for (const struct smf_warp *warp = warps; warp < warps + count; warp++) {
        const struct smf_warp_sync *other = &machine->sync->warps[warp->index];
        if (!other->is_at_cure && (warp->alive || other->work.op))
            return;
    }
    meet(machine, warps, count);
}

/* Lanes that are about to exit need not come. */
static bool has_whole_warp(const struct smf_step *step) {
    uint32_t absent = step->warp->alive & ~step->lanes;
    SMF_EACH_LANE (index, step->warp->in_use)
        if (smf_is_at_exit(&step->warp->paths[index]))
            absent &= ~step->warp->paths[index].lanes;
    return !absent;
}

static bool is_site(const struct smf_cure *cure, const struct smf_step *step) {
    const struct smf_op *op = step->op;
    if (!cure->symptom->ops[1])
        return smf_is_at_exit(step->path);
    /* It goes before a run of such accesses, as before a loop, and not between them. */
    return (smf_is_same_site(op, cure->before[0]) || smf_is_same_site(op, cure->before[1])) &&
           !smf_is_same_site(cure->guarded ? cure->guarded : op, smf_own_sync(step)->last_access);
}

bool smf_sync_apply_cure(struct smf_step *step) {
    struct smf_machine *machine = step->machine;
    const struct smf_cure *cure = machine->trial.cure;
    const struct smf_symptom *symptom = cure->symptom;
    struct smf_warp_sync *own = smf_own_sync(step);
    if (symptom->lacks_proxy_fence) {
        machine->sync->order.now++;
        if (own->unfenced & step->lanes)
            smf_sync_tell(machine, (struct smf_sync_event){.kind = SMF_PROXY_FENCED, .step = step});
        own->unfenced &= ~step->lanes;
        own->unfenced |= smf_is_same_site(step->op, symptom->ops[0]) ? step->lanes : 0;
        return true;
    }
    if (own->is_at_cure && own->cure_op != step->op)
        return true;
    if (own->cure_op != step->op) {
        own->cure_op = NULL;
        if (!is_site(cure, step))
            return true;
        if (cure->barrier && !has_whole_warp(step)) {
            smf_cure_reject(machine);
            return false;
        }
        machine->sync->order.now++;
        /* A condition may take several branches, of which only the first gets the cure. */
        own->last_access = cure->guarded;
        if (cure->waits && symptom->is_signalled)
            smf_mbarriers_await_all(step);
        else if (cure->waits)
            smf_queue_drain(step, symptom->queue);
        if (cure->barrier)
            smf_order_meet_lanes(&machine->sync->order, step->warp, step->lanes);
        own->is_at_cure = cure->barrier > SMF_WARP_REACH;
        own->cure_op = own->is_at_cure ? step->op : NULL;
    }
    if (own->is_at_cure)
        arrive(step, cure->barrier);
    if (own->is_at_cure)
        step->path->state = SMF_POLLING;
    return !own->is_at_cure;
}
