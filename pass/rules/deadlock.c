/* A wait that nothing can end. One wait holds up others in turn, so only the likeliest cause is
 * named. */
#include "machine/execute.h"
#include "rules/phrases.h"
#include "rules/rules.h"

#include <inttypes.h>

struct waiter {
    const struct smf_claimant *claimant;
    const struct smf_warp *warp;
    const struct smf_op *op;
    uint32_t lanes;
};

static uint32_t thread_of(struct waiter waiter) {
    return smf_thread_of(waiter.warp, smf_first_lane(waiter.lanes));
}

static const char *say_waiter(struct waiter waiter) {
    const struct smf_cluster *cluster = waiter.warp->cluster;
    return smf_say_thread(cluster->arena, cluster->run, thread_of(waiter));
}

static struct smf_claim claim_of(struct waiter waiter, const char *advice) {
    return (struct smf_claim){.severity = SMEMFIX_ERROR,
                              .op = waiter.op,
                              .warp = waiter.warp,
                              .lane = smf_first_lane(waiter.lanes),
                              .advice = advice,
                              .witness =
                                  smf_witness(waiter.warp->cluster->run, thread_of(waiter), 0, 0)};
}

/* Sets the claim's advice and its mention, too. */
static const char *say_lack(struct smf_arena *arena, enum smf_sync_kind kind,
                            const struct smf_mbarrier *mbarrier, struct smf_claim *claim) {
    claim->advice = "make its count the number of arrivals in a phase";
    if (!mbarrier->is_live) {
        claim->advice = "run mbarrier.init, and then a barrier, before any use of it";
        return mbarrier->initializer ? "it has been invalidated" : "nothing initialises it";
    }
    claim->mentions[0] = (struct smf_mention){mbarrier->initializer, "its count is set here"};
    if (kind == SMF_MBARRIER_OVERRUN)
        return smf_format(arena, "phase %u has room for %d more of its %d", mbarrier->phase,
                          mbarrier->pending, mbarrier->expected);
    if (kind == SMF_PHASE_MISSED) {
        claim->advice = "check its count, and let no phase end before all have seen the last";
        return smf_format(arena, "it can run two phases ahead, to phase %u", mbarrier->phase);
    }
    if (!mbarrier->pending) {
        claim->advice = "expect exactly the bytes that are copied";
        claim->mentions[0] =
            (struct smf_mention){mbarrier->last_expectation, "the bytes are expected here"};
        return smf_format(arena, "phase %u expects %" PRId64 " bytes, %" PRId64 " arrive",
                          mbarrier->phase, mbarrier->expected_bytes, mbarrier->arrived_bytes);
    }
    if (mbarrier->pending == mbarrier->expected)
        claim->advice = "check the parity of the wait, and who is meant to arrive";
    return smf_format(arena, "phase %u expects %d arrival%s, %d arrive", mbarrier->phase,
                      mbarrier->expected, mbarrier->expected == 1 ? "" : "s",
                      mbarrier->expected - mbarrier->pending);
}

static void report_mbarrier(struct waiter waiter, enum smf_sync_kind kind,
                            const struct smf_mbarrier *mbarrier) {
    const struct smf_cluster *cluster = waiter.warp->cluster;
    if (!smf_may_claim(waiter.claimant, cluster, waiter.op, NULL, 0))
        return;
    struct smf_claim claim = claim_of(waiter, NULL);
    claim.has_made_up_address = mbarrier->is_made_up;
    claim.place = smf_place_at(cluster->run->kernel, mbarrier->offset);
    claim.witness = smf_witness(cluster->run, thread_of(waiter), mbarrier->offset, 8);
    const char *lack = say_lack(cluster->arena, kind, mbarrier, &claim);
    const char *deed = kind == SMF_PHASE_MISSED ? "may wait for ever" : "waits for ever";
    smf_claim(waiter.claimant, cluster, claim, "%s %s on %s: %s", say_waiter(waiter),
              kind == SMF_MBARRIER_OVERRUN ? "makes too many arrivals" : deed,
              smf_say_shared(cluster->arena, claim.place, mbarrier->offset, 8), lack);
}

/* The lanes that are not held up by any barrier. */
static uint32_t looping_lanes(const struct smf_warp *warp) {
    return smf_waiting(warp, SMF_READY) | smf_waiting(warp, SMF_AT_MBARRIER);
}

static const struct smf_mbarrier *awaited_by(const struct smf_warp *warp) {
    uint32_t lanes = warp->failed_waits & looping_lanes(warp);
    return lanes ? warp->block->mbarriers[warp->awaited_mbarriers[smf_first_lane(lanes)] / 8]
                 : NULL;
}

/* The cause is more likely one that has had a part of what it needs, and most likely one that has
 * had all arrivals. */
static unsigned blame(const struct smf_mbarrier *mbarrier) {
    if (!mbarrier)
        return 0;
    if (!mbarrier->is_live || !mbarrier->pending)
        return 3;
    return mbarrier->pending != mbarrier->expected ? 2 : 1;
}

static bool blame_mbarriers(const struct smf_claimant *claimant,
                            const struct smf_cluster *cluster) {
    unsigned most = 0;
    for (uint32_t i = 0; i < cluster->warp_count; i++) {
        unsigned share = blame(awaited_by(&cluster->warps[i]));
        most = share > most ? share : most;
    }
    for (uint32_t i = 0; most && i < cluster->warp_count; i++) {
        const struct smf_warp *warp = &cluster->warps[i];
        struct waiter waiter = {claimant, warp, warp->failed_wait,
                                warp->failed_waits & looping_lanes(warp)};
        if (blame(awaited_by(warp)) == most)
            report_mbarrier(waiter, SMF_STALLED, awaited_by(warp));
    }
    return most;
}

static bool blame_loops(const struct smf_claimant *claimant, const struct smf_cluster *cluster) {
    bool has_cause = false;
    for (uint32_t i = 0; i < cluster->warp_count; i++) {
        const struct smf_warp *warp = &cluster->warps[i];
        struct waiter waiter = {claimant, warp, warp->polled, 0};
        /* Other lanes may be behind the loop, waiting to reconverge. */
        for (uint32_t path = 0, rank = UINT32_MAX; path < warp->path_count; path++)
            if (warp->paths[path].wait == SMF_READY && warp->paths[path].rank < rank) {
                rank = warp->paths[path].rank;
                waiter.lanes = warp->paths[path].lanes;
            }
        if (!waiter.lanes || !waiter.op)
            continue;
        const char *advice =
            cluster->run->cluster_count > cluster->run->resident_clusters
                ? "check who is to store it; a block cannot wait for one that has no room to start"
                : "check who is to store it, and that the load is volatile or atomic";
        smf_claim(claimant, cluster, claim_of(waiter, advice),
                  "%s loops for ever, waiting for a value that nothing stores", say_waiter(waiter));
        has_cause = true;
    }
    return has_cause;
}

/* Names a thread that is held up somewhere else. */
static void mention_absentee(struct smf_claim *claim, const struct smf_warp *warps,
                             uint32_t count) {
    const struct smf_cluster *cluster = warps->cluster;
    for (const struct smf_warp *warp = warps; warp < warps + count; warp++)
        for (uint32_t i = 0; i < warp->path_count; i++) {
            const struct smf_path *path = &warp->paths[i];
            if (path->op == claim->op)
                continue;
            uint32_t thread = smf_thread_of(warp, smf_first_lane(path->lanes));
            claim->mentions[0] = (struct smf_mention){
                path->op, smf_format(cluster->arena, "%s waits here",
                                     smf_say_thread(cluster->arena, cluster->run, thread))};
            return;
        }
    claim->label = "all others have exited";
}

static const char barrier_advice[] = "let as many threads come to it as it counts";

static bool blame_barriers(const struct smf_claimant *claimant, const struct smf_cluster *cluster,
                           bool is_counted) {
    bool has_cause = false;
    for (uint32_t i = 0; i < cluster->warp_count; i++) {
        const struct smf_warp *warp = &cluster->warps[i];
        const struct smf_block *block = warp->block;
        struct waiter waiter = {claimant, warp, warp->barrier.op, warp->barrier.lanes};
        if (!waiter.lanes || (warp->barrier.count != 0) != is_counted)
            continue;
        struct smf_claim claim = claim_of(waiter, barrier_advice);
        mention_absentee(&claim, block->warps, cluster->run->warps_in_block);
        smf_claim(claimant, cluster, claim,
                  "%s waits for ever at barrier %u, which expects %u threads, %u arrive",
                  say_waiter(waiter), warp->barrier.number,
                  is_counted ? warp->barrier.count
                             : (uint32_t)__builtin_popcount(block->live_warps) * SMF_LANES,
                  block->barriers[warp->barrier.number].arrivals);
        has_cause = true;
    }
    return has_cause;
}

static bool blame_cluster_barrier(const struct smf_claimant *claimant,
                                  const struct smf_cluster *cluster) {
    struct waiter waiter = {.claimant = claimant};
    int expected = 0;
    int arrived = 0;
    for (const struct smf_warp *warp = cluster->warps; warp < cluster->warps + cluster->warp_count;
         warp++) {
        expected += __builtin_popcount(warp->live);
        arrived += __builtin_popcount(warp->live & warp->cluster_arrived);
        for (uint32_t i = 0; !waiter.op && i < warp->path_count; i++)
            if (warp->paths[i].wait == SMF_AT_CLUSTER_BARRIER)
                waiter = (struct waiter){claimant, warp, warp->paths[i].op, warp->paths[i].lanes};
    }
    if (!waiter.op)
        return false;
    struct smf_claim claim = claim_of(waiter, barrier_advice);
    mention_absentee(&claim, cluster->warps, cluster->warp_count);
    smf_claim(claimant, cluster, claim,
              "%s waits for ever at the cluster's barrier, which expects %d threads, %d arrive",
              say_waiter(waiter), expected, arrived);
    return true;
}

static bool blame_allocations(const struct smf_claimant *claimant,
                              const struct smf_cluster *cluster) {
    for (const struct smf_warp *warp = cluster->warps; warp < cluster->warps + cluster->warp_count;
         warp++)
        for (uint32_t i = 0; i < warp->path_count; i++) {
            struct waiter waiter = {claimant, warp, warp->paths[i].op, warp->paths[i].lanes};
            if (warp->paths[i].wait != SMF_AT_TENSOR_MEMORY)
                continue;
            smf_claim(claimant, cluster,
                      claim_of(waiter, "free some columns first; a block has 512"),
                      "%s waits for ever for free columns of tensor memory", say_waiter(waiter));
            return true;
        }
    return false;
}

/* The manual releases a barrier "for all threads" when some exit, and does not say whether one
 * that counts them all is such a barrier. */
static void check_shortfall(const struct smf_claimant *claimant,
                            const struct smf_sync_event *event) {
    uint32_t arrivals = event->block->barriers[event->number].arrivals;
    if (arrivals >= event->count || !event->warps)
        return;
    const struct smf_warp *warp = &event->block->warps[smf_first_lane(event->warps)];
    struct waiter waiter = {claimant, warp, warp->barrier.op, warp->barrier.lanes};
    struct smf_claim claim = claim_of(waiter, barrier_advice);
    claim.severity = SMEMFIX_WARNING;
    claim.label = "all others have exited";
    if (smf_may_claim(claimant, event->cluster, waiter.op, NULL, 0))
        smf_claim(claimant, event->cluster, claim,
                  "%s may wait for ever at barrier %u, which expects %u threads, %u arrive",
                  say_waiter(waiter), event->number, event->count, arrivals);
}

static void check_waits(void *claimant, const struct smf_sync_event *event) {
    const struct smf_cluster *cluster = event->cluster;
    if (event->kind == SMF_MBARRIER_OVERRUN || event->kind == SMF_PHASE_MISSED)
        report_mbarrier((struct waiter){claimant, event->warp, event->op, event->lanes},
                        event->kind, event->mbarrier);
    if (event->kind == SMF_BARRIER_COMPLETED)
        check_shortfall(claimant, event);
    if (event->kind != SMF_STALLED)
        return;
    /* A barrier for all threads is held up by any other wait, so it is blamed last. */
    if (!blame_allocations(claimant, cluster) && !blame_mbarriers(claimant, cluster) &&
        !blame_loops(claimant, cluster) && !blame_barriers(claimant, cluster, true) &&
        !blame_cluster_barrier(claimant, cluster))
        blame_barriers(claimant, cluster, false);
}

const struct smf_listener smf_listener_deadlock = {.sync = check_waits};
