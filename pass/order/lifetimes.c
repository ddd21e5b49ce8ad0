/* Finds accesses to a block that may not have started, or may have exited. */
#include "order/lifetimes.h"

#include "order/shadow.h"

struct smf_visit {
    struct smf_stray stray;
    struct smf_moment moment;
};

void smf_lifetimes_reset(struct smf_lifetimes *lifetimes) {
    SMF_EACH (visit, lifetimes->visits)
        (*visit)->moment.lanes = 0;
}

static bool has_started(const struct smf_order *order, const struct smf_block *block,
                        uint32_t thread) {
    if (smf_passed_cluster_barrier(order, thread, block->warps->index, 0))
        return true;
    const struct smf_lane_clocks *known = &order->views[thread / SMF_LANES].known;
    for (uint32_t i = 0; i < known->count; i++)
        for (uint32_t j = 0; j < order->cluster->run->warps_in_block; j++)
            if (known->groups[i].lanes >> thread % SMF_LANES & 1 &&
                smf_clock_knows(known->groups[i].clock,
                                (struct smf_moment){block->warps[j].index, SMF_ALL_LANES, 1}))
                return true;
    return false;
}

static bool has_exited(const struct smf_order *order, const struct smf_block *block) {
    for (uint32_t i = 0; i < order->cluster->run->warps_in_block; i++)
        if (order->views[block->warps[i].index].exited != block->warps[i].threads)
            return false;
    return true;
}

static struct smf_visit *visit_of(struct smf_lifetimes *lifetimes, const struct smf_memory *memory,
                                  uint32_t actor) {
    struct smf_visit *last = lifetimes->last;
    if (last && last->moment.actor == actor && last->stray.memory == memory)
        return last;
    struct smf_arena *arena = lifetimes->order->arena;
    uint32_t key[] = {memory->block->rank, actor};
    void **slot = smf_names_slot(arena, &lifetimes->index, key, sizeof key);
    if (!*slot) {
        *slot = SMF_NEW(arena, struct smf_visit);
        SMF_PUSH(arena, lifetimes->visits, *slot);
    }
    return lifetimes->last = *slot;
}

void smf_lifetimes_touch(struct smf_lifetimes *lifetimes, const struct smf_access *access,
                         const struct smf_touch *touch) {
    const struct smf_order *order = lifetimes->order;
    const struct smf_block *block = access->memory->block;
    enum smf_actor_kind kind = smf_actor_kind(touch->moment.actor);
    bool is_remote = block != access->warp->block;
    if (!is_remote && kind != SMF_BULK_READS && kind != SMF_SIGNALS)
        return;
    unsigned lane = smf_first_lane(touch->moment.lanes);
    struct smf_stray stray = {smf_party_of(touch, lane), access->memory,
                              smf_offset_of(access, smf_first_lane(access->lanes)),
                              access->threads ? 1 : access->size, false};
    stray.is_early = is_remote && !has_started(order, block, stray.party.thread);
    if (stray.is_early || (is_remote && has_exited(order, block)))
        lifetimes->found(lifetimes->context, &stray);

    /* A wait sees such a use of an mbarrier only as its arrival, which has no moment. */
    if (touch->flags & SMF_ON_MBARRIER &&
        (touch->op->form->action != SMF_DO_MBARRIER || touch->op->order == SMF_RELAXED ||
         (touch->op->scope == SMF_SCOPE_BLOCK &&
          smf_traits_of(&lifetimes->order->traits, touch->op)->names_scope)))
        return;
    struct smf_visit *visit = visit_of(lifetimes, access->memory, touch->moment.actor);
    if (visit->moment.lanes && visit->moment.time == touch->moment.time && access->async)
        return;
    stray.is_early = false;
    *visit = (struct smf_visit){stray, touch->moment};
}

/* Whether some thread of the block has come after each lane of it. */
static bool was_awaited(struct smf_order *order, const struct smf_block *block,
                        const struct smf_visit *visit) {
    const struct smf_party *party = &visit->stray.party;
    struct smf_moment moment = visit->moment;
    uint32_t warps = order->cluster->run->warps_in_block;
    for (uint32_t i = 0; i < warps; i++) {
        const struct smf_lane_clocks *known = &order->views[block->warps[i].index].known;
        for (uint32_t j = 0; j < known->count; j++)
            moment.lanes &= ~smf_clock_knows(known->groups[j].clock, moment);
    }
    uint32_t warp = party->thread / SMF_LANES;
    bool is_own = order->cluster->warps[warp].block == block;
    SMF_EACH_LANE (lane, is_own ? moment.lanes : 0)
        if (smf_follows(order, (warp * SMF_LANES) + lane,
                        (struct smf_moment){moment.actor, 1U << lane, moment.time}))
            moment.lanes &= ~(1U << lane);
    if (!moment.lanes)
        return true;
    /* Its own bulk stores are for the block to wait for. */
    for (uint32_t i = 0; smf_actor_kind(moment.actor) != SMF_BULK_READS && i < warps; i++) {
        if (smf_passed_cluster_barrier(order, block->warps[i].index * SMF_LANES, warp,
                                       party->issued)) {
            smf_note_excuse(&order->excuses, SMF_RELAXED_CLUSTER_BARRIER, party->op, NULL);
            return true;
        }
    }
    return false;
}

void smf_lifetimes_exit(struct smf_lifetimes *lifetimes, const struct smf_block *block) {
    if (!lifetimes->visits.count || !has_exited(lifetimes->order, block))
        return;
    SMF_EACH (each, lifetimes->visits) {
        struct smf_visit *visit = *each;
        if (visit->moment.lanes && visit->stray.memory->block == block &&
            !was_awaited(lifetimes->order, block, visit))
            lifetimes->found(lifetimes->context, &visit->stray);
    }
}
