/* barrier.cluster. */
#include "simulate/sync/state.h"

static void complete_if_full(struct smf_machine *machine) {
    struct smf_sync *sync = machine->sync;
    uint32_t arrived = 0;
    for (uint32_t index = 0; index < machine->warp_count; index++) {
        if (machine->warps[index].alive & ~sync->warps[index].cluster_arrived)
            return;
        arrived |= sync->warps[index].cluster_arrived;
    }
    if (!arrived)
        return;
    for (uint32_t index = 0; index < machine->warp_count; index++) {
        struct smf_warp_sync *warp = &sync->warps[index];
        warp->cluster_completed_at =
            machine->warps[index].alive ? warp->cluster_arrived_at : sync->order.now;
        warp->cluster_arrived = 0;
    }
    for (uint32_t rank = 0; rank < machine->block_count; rank++)
        smf_clock_add(&sync->order, &sync->cluster_gathering, sync->blocks[rank].exited);
    smf_clock_drop(&sync->order, &sync->cluster_completed);
    sync->cluster_completed = sync->cluster_gathering;
    sync->cluster_gathering = NULL;
    machine->progress++;
}

void smf_execute_cluster_barrier(struct smf_step *step) {
    struct smf_sync *sync = step->machine->sync;
    struct smf_warp_sync *own = smf_own_sync(step);
    if (step->op->form->modifiers & SMF_ARRIVE) {
        smf_flags_publish(step, step->lanes, step->op->form->order != SMF_RELAXED,
                          &sync->cluster_gathering);
        own->cluster_arrived |= step->lanes;
        own->cluster_owing |= step->lanes;
        own->cluster_arrived_at = sync->order.now;
        complete_if_full(step->machine);
    } else if (!(step->lanes & (own->cluster_arrived | ~own->cluster_owing)) || sync->is_forcing) {
        smf_order_acquire(&sync->order, step->warp, step->lanes, sync->cluster_completed);
        own->cluster_owing &= ~step->lanes;
        own->has_passed_cluster = true;
    } else {
        step->path->state = SMF_POLLING;
    }
}

void smf_cluster_after_exit(const struct smf_step *step) {
    struct smf_sync *sync = step->machine->sync;
    if (step->machine->block_count > 1)
        smf_order_release(&sync->order, step->warp, step->lanes,
                          &sync->blocks[step->warp->block->rank].exited);
    complete_if_full(step->machine);
}

bool smf_sync_cluster_passed(const struct smf_machine *machine, uint32_t thread,
                             struct smf_moment moment) {
    const struct smf_warp_sync *warps = machine->sync->warps;
    return warps[thread / SMF_LANES].has_passed_cluster &&
           moment.time <= warps[moment.warp].cluster_completed_at;
}
