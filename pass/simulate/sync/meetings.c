/* The hardware matches barriers by number and does not wait for threads that have exited, and
 * working code relies on both. So this looks for the signs that threads met by mistake. */
#include "simulate/claims.h"
#include "simulate/order/idioms.h"
#include "simulate/sync/state.h"

void smf_meeting_note_work(const struct smf_step *step, bool is_shared) {
    struct smf_warp_sync *own = smf_own_sync(step);
    own->work = (struct smf_farewell){step->op, 0, is_shared, step->is_guessed};
    own->work_lanes = step->lanes;
}

/* The barrier, or the call that leads to it, in the same function as `op`; or NULL. */
static const struct smf_op *beside(const struct smf_arrival *arrival, const struct smf_op *op) {
    const struct smf_op *site = arrival->op;
    for (const struct smf_frame *frame = arrival->frame; site && site->code != op->code;
         frame = frame->caller)
        site = frame->caller ? frame->call : NULL;
    return site;
}

/* Threads that return early do not run what follows the barrier. Those that skip it do. */
static void judge_farewell(struct smf_machine *machine, const struct smf_arrival *arrival,
                           uint32_t thread, const struct smf_farewell *farewell) {
    const struct smf_op *site = beside(arrival, farewell->op);
    /* A global store with no line of its own, as in a macro, may be one that the compiler merged
     * from two ways out. */
    const struct smf_location *location = farewell->op->location;
    const struct smf_location *own = smf_own_frame(machine->kernel, arrival->op);
    bool is_merged = !farewell->is_shared &&
                     (!location || !location->line ||
                      (own && own->file == location->file && own->line == location->line));
    if (!site || is_merged || !smf_can_reach(machine->arena, site, farewell->op) ||
        smf_can_reach(machine->arena, farewell->op, site))
        return;
    /* With a guess, the rest of the run is still one that the hardware could make. */
    if (arrival->is_chosen && !farewell->is_shared)
        return;
    smf_sync_fault(machine,
                   (struct smf_sync_event){.kind = SMF_BARRIER_SKIPPED,
                                           .op = arrival->op,
                                           .other = farewell->op,
                                           .thread = thread,
                                           .other_thread = farewell->thread,
                                           .is_guessed = arrival->is_guessed ||
                                                         farewell->is_guessed ||
                                                         !farewell->is_shared},
                   arrival->is_chosen);
}

/* A warp-wide instruction that names lanes which have gone on without it. Libraries do that with
 * launches in mind that we do not know, so it counts only where the launch is given. */
static void judge_lanes(const struct smf_step *step, uint32_t gone, struct smf_farewell farewell) {
    struct smf_warp *warp = step->warp;
    farewell.is_guessed = true;
    SMF_EACH_LANE (index, step->machine->trial.is_shape_certain ? warp->in_use : 0) {
        struct smf_step waiting = smf_path_step(step->machine, warp, &warp->paths[index]);
        if (waiting.path->state == SMF_MEETING && (waiting.path->awaited & gone) &&
            !waiting.is_chosen)
            judge_farewell(step->machine,
                           &(struct smf_arrival){.op = waiting.op, .frame = waiting.frame},
                           smf_first_thread(&waiting), &farewell);
    }
}

void smf_meeting_note_exit(const struct smf_step *step) {
    const struct smf_warp_sync *own = smf_own_sync(step);
    struct smf_farewell *farewell = &step->machine->sync->blocks[step->warp->block->rank].farewell;
    uint32_t gone = own->work_lanes & step->lanes;
    if (!gone)
        return;
    *farewell = own->work;
    farewell->thread = smf_thread_of(step->warp, smf_first_lane(gone));
    judge_lanes(step, gone, *farewell);
}

static const struct smf_arrival *arrival_of(const struct smf_machine *machine,
                                            const struct smf_warp *warp) {
    return &machine->sync->warps[warp->index].arrival;
}

static bool is_plain(const struct smf_arrival *arrival) {
    return !arrival->count && smf_is_aligned(arrival->op);
}

static void find_mismatch(struct smf_machine *machine, const struct smf_block *block,
                          const struct smf_barrier *barrier) {
    struct smf_block_sync *sync = &machine->sync->blocks[block->rank];
    const struct smf_warp *first = &block->warps[smf_first_lane(barrier->waiting)];
    const struct smf_arrival *one = arrival_of(machine, first);
    SMF_EACH_LANE (index, barrier->waiting) {
        const struct smf_warp *warp = &block->warps[index];
        const struct smf_arrival *other = arrival_of(machine, warp);
        if (other->op == one->op || !is_plain(one) || !is_plain(other))
            continue;
        /* The one that comes first in the text is the one that the others passed by. */
        bool is_swapped = other->op->at < one->op->at;
        sync->mismatch =
            (struct smf_sync_event){.op = is_swapped ? other->op : one->op,
                                    .other = is_swapped ? one->op : other->op,
                                    .thread = smf_thread_of(is_swapped ? warp : first, 0),
                                    .other_thread = smf_thread_of(is_swapped ? first : warp, 0),
                                    .is_guessed = one->is_guessed || other->is_guessed};
        if (one->is_chosen || other->is_chosen)
            smf_break_contract(machine);
        return;
    }
}

static void tell_mismatch(struct smf_machine *machine, struct smf_block_sync *sync,
                          enum smf_sync_kind kind) {
    sync->mismatch.kind = kind;
    sync->is_mismatch_told = true;
    smf_sync_tell(machine, sync->mismatch);
}

/* Warps with roles of their own never come to each other's barriers. */
static bool is_one_role(struct smf_machine *machine, const struct smf_sync_event *mismatch) {
    return mismatch->op->code != mismatch->other->code ||
           smf_can_reach(machine->arena, mismatch->op, mismatch->other) ||
           smf_can_reach(machine->arena, mismatch->other, mismatch->op);
}

/* A loop that each thread leaves by its own count, with nothing after it, cannot be told from early
 * returns. So it gets only a note. */
static void note_thinning(struct smf_machine *machine, const struct smf_block *block,
                          const struct smf_arrival *arrival, uint32_t thread) {
    void **slot =
        smf_map_slot(machine->arena, &machine->sync->blocks[block->rank].threads_met, arrival->op);
    uint32_t *before = *slot = *slot ? *slot : smf_machine_alloc(machine, 1, sizeof *before);
    uint32_t now = 0;
    for (uint32_t i = 0; i < block->warp_count; i++)
        now += (uint32_t)__builtin_popcount(block->warps[i].alive);
    if (now < *before && !arrival->is_guessed)
        smf_sync_tell(machine, (struct smf_sync_event){.kind = SMF_BARRIER_THINNED,
                                                       .op = arrival->op,
                                                       .thread = thread,
                                                       .other_thread = thread,
                                                       .expected = *before,
                                                       .actual = now});
    *before = now;
}

void smf_meeting_judge(struct smf_machine *machine, const struct smf_block *block,
                       const struct smf_barrier *barrier) {
    struct smf_block_sync *sync = &machine->sync->blocks[block->rank];
    if (barrier->count || !barrier->waiting || machine->is_astray)
        return;
    const struct smf_warp *first = &block->warps[smf_first_lane(barrier->waiting)];
    const struct smf_arrival *arrival = arrival_of(machine, first);
    if (sync->mismatch.op && !sync->is_mismatch_told &&
        block->live_warps < sync->warps_at_last_meeting && is_one_role(machine, &sync->mismatch))
        tell_mismatch(machine, sync, SMF_OUT_OF_STEP);
    if (sync->farewell.op && !sync->is_mismatch_told)
        judge_farewell(machine, arrival, smf_thread_of(first, smf_first_lane(arrival->lanes)),
                       &sync->farewell);
    if (!sync->mismatch.op)
        find_mismatch(machine, block, barrier);
    if (!sync->mismatch.op && machine->trial.is_shape_certain)
        note_thinning(machine, block, arrival,
                      smf_thread_of(first, smf_first_lane(arrival->lanes)));
    sync->farewell.op = NULL;
    sync->warps_at_last_meeting = block->live_warps;
}

void smf_meeting_block_ended(struct smf_machine *machine, const struct smf_block *block) {
    struct smf_block_sync *sync = &machine->sync->blocks[block->rank];
    if (sync->mismatch.op && !sync->is_mismatch_told)
        tell_mismatch(machine, sync, SMF_BARRIERS_PAIRED);
}
