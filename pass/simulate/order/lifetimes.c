#include "simulate/order/lifetimes.h"

#include "simulate/sync.h"

/* A warp's latest access to a block, while no thread that left the block has known of it. */
struct smf_visit {
    struct smf_stray stray;
    uint32_t lanes;
};

static bool has_started(const struct smf_machine *machine, const struct smf_block *block,
                        uint32_t thread) {
    for (const struct smf_warp *warp = block->warps; warp < block->warps + block->warp_count;
         warp++) {
        struct smf_moment start = {warp->index, SMF_ALL_LANES, 1};
        if (smf_sync_cluster_passed(machine, thread, start) ||
            smf_order_known(smf_sync_order(machine), thread, start))
            return true;
    }
    return false;
}

static void add_visit(struct smf_lifetimes *lifetimes, const struct smf_touch *touch,
                      uint32_t lanes) {
    struct smf_machine *machine = lifetimes->machine;
    const struct smf_warp *warp = touch->step->warp;
    unsigned lane = smf_first_lane(lanes);
    const struct smf_block *block = &machine->blocks[touch->addresses[lane] >> SMF_RANK_SHIFT];
    struct smf_stray stray = {
        .party = {.op = touch->step->op,
                  .async = touch->async,
                  .thread = smf_thread_of(warp, smf_acting_lane(touch->async, lane)),
                  .time = smf_sync_order(machine)->now,
                  .writes = touch->demand.writes,
                  .is_guessed = touch->guessed & lanes,
                  .is_chosen = touch->chosen & lanes},
        .address = touch->addresses[lane],
        .size = (uint32_t)touch->demand.size};
    stray.is_early = block != warp->block && !has_started(machine, block, stray.party.thread);
    if (stray.is_early || !block->live_warps)
        lifetimes->handler(machine, &stray);

    /* The end of asynchronous work is seen only through an mbarrier, if at all. */
    enum smf_action action = touch->step->op->form->action;
    bool is_signal =
        touch->async ? touch->demand.writes || action == SMF_DO_TCGEN05 : action > SMF_DO_MBARRIER;
    if (is_signal || (action == SMF_DO_MBARRIER && touch->step->op->form->order == SMF_RELAXED))
        return;
    if (!lifetimes->visits)
        lifetimes->visits = smf_machine_alloc(
            machine, (size_t)machine->block_count * machine->warp_count, sizeof(struct smf_visit));
    stray.is_early = false;
    lifetimes->visits[(block->rank * machine->warp_count) + warp->index] =
        (struct smf_visit){stray, lanes};
}

void smf_lifetimes_touch(struct smf_lifetimes *lifetimes, const struct smf_touch *touch) {
    enum smf_action action = touch->step->op->form->action;
    bool is_bulk_source = touch->async && !touch->demand.writes &&
                          (action == SMF_DO_BULK_COPY || action == SMF_DO_TENSOR_COPY);
    if (lifetimes->machine->block_count == 1 && !is_bulk_source)
        return;
    uint32_t left = touch->inside & ~touch->unknown;
    for (uint32_t lanes = 0; left; left &= ~lanes) {
        uint32_t rank = touch->addresses[smf_first_lane(left)] >> SMF_RANK_SHIFT;
        lanes = 0;
        SMF_EACH_LANE (lane, left)
            lanes |= (uint32_t)(touch->addresses[lane] >> SMF_RANK_SHIFT == rank) << lane;
        if (is_bulk_source || rank != touch->step->warp->block->rank)
            add_visit(lifetimes, touch, lanes);
    }
}

static uint32_t known_lanes(const struct smf_machine *machine, uint32_t thread,
                            const struct smf_visit *visit) {
    const struct smf_party *party = &visit->stray.party;
    struct smf_moment moment = {party->thread / SMF_LANES, visit->lanes, party->time};
    if (party->async)
        return smf_flight_landed(smf_sync_order(machine), thread, party->async, visit->lanes);
    if (smf_sync_cluster_passed(machine, thread, moment))
        return visit->lanes;
    return smf_order_known(smf_sync_order(machine), thread, moment);
}

void smf_lifetimes_exit(struct smf_lifetimes *lifetimes, const struct smf_step *step) {
    struct smf_machine *machine = lifetimes->machine;
    const struct smf_block *block = step->warp->block;
    for (uint32_t warp = 0; lifetimes->visits && warp < machine->warp_count; warp++) {
        struct smf_visit *visit = &lifetimes->visits[(block->rank * machine->warp_count) + warp];
        SMF_EACH_LANE (lane, visit->lanes ? step->lanes : 0)
            visit->lanes &= ~known_lanes(machine, smf_thread_of(step->warp, lane), visit);
        if (visit->lanes && !block->live_warps)
            lifetimes->handler(machine, &visit->stray);
    }
}
