/* The machine's ways into this folder. */
#include "simulate/claims.h"
#include "simulate/sync/state.h"

struct smf_sync *smf_sync_make(struct smf_machine *machine) {
    struct smf_sync *sync = smf_machine_alloc(machine, 1, sizeof *sync);
    smf_order_start(&sync->order, machine);
    sync->blocks = smf_machine_alloc(machine, machine->block_count, sizeof *sync->blocks);
    sync->warps = smf_machine_alloc(machine, machine->warp_count, sizeof *sync->warps);
    return sync;
}

struct smf_order *smf_sync_order(const struct smf_machine *machine) {
    return &machine->sync->order;
}

void smf_sync_tell(struct smf_machine *machine, struct smf_sync_event event) {
    SMF_TELL(machine, synced, &event);
}

void smf_sync_fault(struct smf_machine *machine, struct smf_sync_event event, bool is_chosen) {
    /* Once threads are out of step, what follows says nothing about a guess. */
    if (is_chosen && machine->sync->has_fault)
        smf_go_astray(machine);
    else if (is_chosen)
        smf_break_contract(machine);
    else
        smf_sync_tell(machine, event);
    machine->sync->has_fault |= !is_chosen;
}

uint64_t smf_sync_operand(const struct smf_step *step, unsigned position, unsigned lane,
                          uint64_t absent, struct smf_marks *marks) {
    const struct smf_term *term = smf_term_at(step->op, position);
    if (term->kind == SMF_TERM_NONE)
        return absent;
    struct smf_scratch scratch;
    const struct smf_value *value = smf_read(step, term, &scratch);
    if (marks && value->marks.guessed >> lane & 1)
        smf_marks_add(marks, &value->marks);
    return smf_lane(value, lane);
}

void smf_sync_resolve(struct smf_touch *touch, const struct smf_step *step, unsigned position,
                      unsigned space, uint32_t lanes, struct smf_demand demand) {
    struct smf_scratch scratch;
    const struct smf_value *address = smf_read(step, smf_term_at(step->op, position), &scratch);
    smf_touch_resolve(touch, step, address, space, lanes, demand);
}

void smf_sync_execute(struct smf_step *step) {
    static void (*const executors[SMF_ACTION_COUNT])(struct smf_step *) = {
        [SMF_DO_BARRIER] = smf_execute_barrier,
        [SMF_DO_CLUSTER_BARRIER] = smf_execute_cluster_barrier,
        [SMF_DO_FENCE] = smf_execute_fence,
        [SMF_DO_MBARRIER] = smf_execute_mbarrier,
        [SMF_DO_ASYNC_COPY] = smf_execute_async_copy,
        [SMF_DO_ASYNC_ARRIVE] = smf_execute_async_arrive,
        [SMF_DO_ASYNC_GROUP] = smf_execute_group,
        [SMF_DO_ASYNC_STORE] = smf_execute_async_store,
        [SMF_DO_BULK_COPY] = smf_execute_bulk_copy,
        [SMF_DO_TENSOR_COPY] = smf_execute_tensor_copy,
        [SMF_DO_TENSOR_MAP] = smf_execute_tensor_map,
        [SMF_DO_WGMMA] = smf_execute_wgmma,
        [SMF_DO_TCGEN05] = smf_execute_tcgen05,
        [SMF_DO_CANCEL_CLUSTER] = smf_execute_cancel_cluster,
    };
    step->machine->sync->order.now++;
    smf_own_sync(step)->last_access = NULL;
    executors[step->op->form->action](step);
}

void smf_sync_lanes_met(const struct smf_step *step, uint32_t lanes) {
    smf_order_meet_lanes(&step->machine->sync->order, step->warp, lanes);
}

void smf_sync_lanes_missed(const struct smf_step *step, uint32_t missing) {
    const struct smf_warp *warp = step->warp;
    struct smf_sync_event event = {.kind = SMF_LANE_MISSING,
                                   .op = step->op,
                                   .thread = smf_first_thread(step),
                                   .other_thread = smf_thread_of(warp, smf_first_lane(missing)),
                                   .is_guessed = step->is_guessed};
    SMF_EACH_LANE (index, warp->in_use)
        if (warp->paths[index].lanes >> smf_first_lane(missing) & 1)
            event.other = warp->paths[index].op;
    smf_sync_fault(step->machine, event, step->is_chosen);
}

void smf_sync_lanes_exited(const struct smf_step *step) {
    struct smf_machine *machine = step->machine;
    const struct smf_block *block = step->warp->block;
    machine->sync->order.now++;
    smf_sync_tell(machine, (struct smf_sync_event){.kind = SMF_LANES_EXITED, .step = step});
    smf_meeting_note_exit(step);
    smf_cluster_after_exit(step);
    smf_barriers_after_exit(step);
    if (!block->live_warps) {
        smf_meeting_block_ended(machine, block);
        smf_mbarriers_block_ended(machine, block);
    }
}

void smf_sync_access(const struct smf_touch *touch) {
    const struct smf_form *form = touch->step->op->form;
    touch->step->machine->sync->order.now++;
    smf_meeting_note_work(touch->step, true);
    smf_own_sync(touch->step)->last_access = touch->step->op;
    if (form->order != SMF_WEAK || form->action == SMF_DO_ATOMIC)
        smf_flags_access(touch);
}

void smf_sync_stored(const struct smf_step *step) {
    if (step->op->guard.kind == SMF_TERM_NONE)
        smf_meeting_note_work(step, false);
}

void smf_sync_guessed(const struct smf_step *step) {
    step->machine->sync->is_guessed = true;
    step->machine->sync->is_chosen |= step->is_chosen;
    step->machine->outcome->wants_other_data |= !step->is_chosen;
}
