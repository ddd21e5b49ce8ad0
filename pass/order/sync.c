/* The order that barriers, mbarriers and fences give. */
#include "order/order.h"

#include <string.h>

static void drop_releases(struct smf_order *order, struct smf_releases *releases) {
    releases->moments.count = 0;
    smf_clock_drop(&order->pool, &releases->clock);
    smf_clock_drop(&order->pool, &releases->last_added);
    smf_relay_drop(order, &releases->relay);
}

static void initialize(struct smf_order *order, struct smf_mbarrier_order *mbarrier) {
    drop_releases(order, &mbarrier->near);
    drop_releases(order, &mbarrier->far);
    smf_clock_drop(&order->pool, &mbarrier->ended_near);
    smf_clock_drop(&order->pool, &mbarrier->ended_far);
    smf_relay_drop(order, &mbarrier->ended_relay);
}

void smf_sync_reset(struct smf_order *order) {
    for (size_t i = 0; i < (size_t)order->cluster->block_count * SMF_BARRIERS; i++)
        drop_releases(order, &order->barriers[i]);
    drop_releases(order, &order->cluster_arrivals);
    smf_clock_drop(&order->pool, &order->cluster_phase);
    smf_relay_drop(order, &order->cluster_relay);
    order->cluster_phases = 0;
    SMF_EACH (commit, order->commits)
        smf_clock_drop(&order->pool, &commit->clock);
    order->commits.count = order->first_commit = 0;
    SMF_EACH (mbarrier, order->mbarriers)
        initialize(order, *mbarrier);
}

/* Block barriers. A warp that waits does nothing meanwhile, so it releases at the end. */

static struct smf_releases *barrier_of(const struct smf_order *order,
                                       const struct smf_sync_event *event) {
    return &order->barriers[(event->block->rank * SMF_BARRIERS) + (event->number % SMF_BARRIERS)];
}

static void arrive_at_barrier(struct smf_order *order, const struct smf_sync_event *event) {
    if (event->count && (event->op->form->modifiers & SMF_ARRIVE || event->other)) {
        struct smf_releases *releases = barrier_of(order, event);
        smf_order_release(order, event->warp->index, SMF_ALL_LANES, releases);
        smf_relay_take(order, event->warp->index, SMF_ALL_LANES, &releases->relay);
        order->now++;
    }
}

static void relay_at_barrier(struct smf_order *order, const struct smf_sync_event *event,
                             struct smf_relay *relay) {
    uint32_t first = event->block->warps->index;
    for (uint32_t i = 0; i < order->cluster->run->warps_in_block; i++)
        if (event->is_whole_block || event->warps >> i & 1)
            smf_relay_take(order, first + i, SMF_ALL_LANES, relay);
    SMF_EACH_LANE (i, event->warps)
        smf_relay_give(order, first + i, SMF_ALL_LANES, relay);
    smf_relay_drop(order, relay);
}

static void complete_barrier(struct smf_order *order, const struct smf_sync_event *event) {
    struct smf_releases *releases = barrier_of(order, event);
    if (order->has_fence_news)
        relay_at_barrier(order, event, &releases->relay);
    if (event->is_whole_block && order->cluster->block_count == 1) {
        order->has_fence_news = false;
        if (order->is_used)
            drop_releases(order, releases);
        smf_order_sync_all(order);
        return;
    }
    uint32_t first = event->block->warps->index;
    for (uint32_t i = 0; i < order->cluster->run->warps_in_block; i++)
        if (event->is_whole_block || event->warps >> i & 1)
            smf_order_release(order, first + i, SMF_ALL_LANES, releases);
    struct smf_clock *clock = smf_releases_take(order, releases);
    SMF_EACH_LANE (i, event->warps) {
        smf_lane_clocks_clear(&order->pool, &order->views[first + i].known, SMF_ALL_LANES);
        smf_order_acquire(order, first + i, SMF_ALL_LANES, clock);
        order->views[first + i].unshared = 0;
    }
    smf_clock_drop(&order->pool, &clock);
    order->now++;
}

static void sync_warp(struct smf_order *order, const struct smf_sync_event *event) {
    smf_order_sync_lanes(order, event->warp, event->lanes);
    if (!order->has_fence_news)
        return;
    struct smf_relay relay = {0};
    smf_relay_take(order, event->warp->index, event->lanes, &relay);
    smf_relay_give(order, event->warp->index, event->lanes, &relay);
    smf_relay_drop(order, &relay);
}

/* An arrival that is relaxed passes on only what a fence has released. */
static void arrive(struct smf_order *order, const struct smf_sync_event *event,
                   enum smf_scope scope, struct smf_releases *into) {
    if (event->op->order != SMF_RELAXED) {
        smf_order_release(order, event->warp->index, event->lanes, into);
        smf_relay_take(order, event->warp->index, event->lanes, &into->relay);
    } else {
        struct smf_clock *clock =
            smf_flags_released(order, event->warp->index, event->lanes, scope);
        smf_releases_add(order, into, clock);
        smf_clock_drop(&order->pool, &clock);
    }
    order->is_used = true;
    order->now++;
}

/* The cluster barrier. */

static void arrive_at_cluster(struct smf_order *order, const struct smf_sync_event *event) {
    order->arrival_times[(order->cluster_phases + 1) % 3][event->warp->index] = order->now;
    arrive(order, event, SMF_SCOPE_CLUSTER, &order->cluster_arrivals);
}

static void complete_cluster(struct smf_order *order) {
    uint32_t phase = ++order->cluster_phases;
    for (uint32_t i = 0; i < order->cluster->warp_count; i++) {
        const struct smf_view *view = &order->views[i];
        if (view->exited)
            smf_order_release(order, i, view->exited, &order->cluster_arrivals);
        if (view->exited == order->cluster->warps[i].threads)
            order->arrival_times[phase % 3][i] = order->now;
    }
    smf_releases_add_moment(order, &order->cluster_arrivals,
                            (struct smf_moment){smf_actor(SMF_CLUSTER_PHASES, 0), 1, phase});
    smf_clock_drop(&order->pool, &order->cluster_phase);
    order->cluster_phase = smf_releases_take(order, &order->cluster_arrivals);
    smf_relay_move(order, &order->cluster_relay, &order->cluster_arrivals.relay);
    order->now++;
}

bool smf_passed_cluster_barrier(const struct smf_order *order, uint32_t thread, uint32_t warp,
                                uint32_t time) {
    /* A thread that arrives for a phase has waited for the one before. */
    for (uint32_t phase = order->cluster_phases; phase && phase + 2 > order->cluster_phases;
         phase--)
        if (smf_follows(order, thread,
                        (struct smf_moment){smf_actor(SMF_CLUSTER_PHASES, 0), 1, phase}))
            return time <= order->arrival_times[phase % 3][warp];
    return false;
}

/* mbarriers. Each arrival carries on what those before it released, through all phases. */

static struct smf_mbarrier_order *order_of(struct smf_order *order,
                                           const struct smf_mbarrier *mbarrier) {
    while (order->mbarriers.count <= mbarrier->index)
        SMF_PUSH(order->arena, order->mbarriers, SMF_NEW(order->arena, struct smf_mbarrier_order));
    order->is_used = true;
    return order->mbarriers.items[mbarrier->index];
}

/* Whether the instruction can synchronise with another block. */
static bool reaches_far(struct smf_order *order, const struct smf_op *op) {
    if (op->scope != SMF_SCOPE_BLOCK)
        return true;
    if (smf_traits_of(&order->traits, op)->names_scope)
        return false;
    smf_note_excuse(&order->excuses, SMF_DEFAULT_SCOPE, op, NULL);
    return true;
}

static void arrive_at_mbarrier(struct smf_order *order, const struct smf_sync_event *event) {
    struct smf_mbarrier_order *mbarrier = order_of(order, event->mbarrier);
    struct smf_view *view = &order->views[event->warp->index];
    if (view->product_wait && event->warp->live & ~event->lanes)
        smf_note_excuse(&order->excuses, SMF_WARPGROUP_WAIT, view->product_wait, event->op);
    view->product_wait = NULL;
    if (event->mbarrier->block == event->warp->block)
        arrive(order, event, SMF_SCOPE_BLOCK, &mbarrier->near);
    else if (reaches_far(order, event->op))
        arrive(order, event, SMF_SCOPE_CLUSTER, &mbarrier->far);
}

static void end_phase(struct smf_order *order, struct smf_releases *releases,
                      struct smf_clock **ended) {
    struct smf_clock *clock = smf_releases_take(order, releases);
    smf_clock_add(&order->pool, ended, clock);
    smf_clock_drop(&order->pool, &clock);
}

static void pass(struct smf_order *order, const struct smf_sync_event *event) {
    const struct smf_mbarrier_order *mbarrier = order_of(order, event->mbarrier);
    uint32_t warp = event->warp->index;
    bool acquires = event->op->order != SMF_RELAXED;
    if (acquires)
        smf_order_acquire(order, warp, event->lanes, mbarrier->ended_near);
    else
        smf_flags_observe(order, warp, event->lanes, SMF_SCOPE_BLOCK, mbarrier->ended_near);
    if (acquires)
        smf_relay_give(order, warp, event->lanes, &mbarrier->ended_relay);
    if (!mbarrier->ended_far || !reaches_far(order, event->op))
        return;
    if (acquires)
        smf_order_acquire(order, warp, event->lanes, mbarrier->ended_far);
    else
        smf_flags_observe(order, warp, event->lanes, SMF_SCOPE_CLUSTER, mbarrier->ended_far);
}

/* A copy's signal releases that copy alone. tcgen05.commit also releases what its thread knew. */

static void issue(struct smf_order *order, const struct smf_sync_event *event) {
    const struct smf_async *async = event->async;
    order->signals_copies |= async->op->form->action == SMF_DO_ASYNC_ARRIVE;
    if (async->queue != SMF_TCGEN05_OPS || !smf_traits_of(&order->traits, async->op)->commits)
        return;
    struct smf_clock *clock = smf_order_snapshot(order, async->warp->index, async->lanes);
    SMF_PUSH(order->arena, order->commits, (struct smf_commit){async->serial, clock});
}

/* Signals come in the order of their issue, and one commit may send several. */
static struct smf_clock *find_commit(struct smf_order *order, uint64_t serial) {
    struct smf_commit *commits = order->commits.items;
    size_t first = order->first_commit;
    for (; first < order->commits.count && commits[first].serial < serial; first++)
        smf_clock_drop(&order->pool, &commits[first].clock);
    if (first > order->commits.count / 2) {
        order->commits.count -= first;
        memmove(commits, commits + first, order->commits.count * sizeof *commits);
        first = 0;
    }
    order->first_commit = first;
    return first < order->commits.count ? commits[first].clock : NULL;
}

static void signal_mbarrier(struct smf_order *order, const struct smf_sync_event *event) {
    struct smf_mbarrier_order *mbarrier = order_of(order, event->mbarrier);
    const struct smf_async *async = event->async;
    uint32_t lanes = async->queue == SMF_OWN_MBARRIER ? SMF_ALL_LANES : async->lanes;
    smf_releases_add_moment(order, &mbarrier->near, smf_async_moment(order, async, lanes, true));
    if (async->is_multicast)
        smf_releases_add_moment(order, &mbarrier->near,
                                smf_async_moment(order, async, lanes, false));
    if (async->queue == SMF_TCGEN05_OPS)
        smf_releases_add(order, &mbarrier->near, find_commit(order, async->serial));
}

/* A proxy fence covers the accesses that its lanes come after. */
static void fence_proxies(struct smf_order *order, uint32_t warp, uint32_t lanes) {
    SMF_EACH_LANE (lane, lanes)
        smf_order_learn_own(order, warp, lane, SMF_SELF_FENCED, order->now);
    const struct smf_view *view = &order->views[warp];
    struct smf_releases *fenced = &order->scratch;
    for (uint32_t i = 0; i < view->known.count; i++) {
        const struct smf_clock *clock = view->known.groups[i].clock;
        for (uint32_t j = 0; view->known.groups[i].lanes & lanes && j < clock->count; j++) {
            struct smf_moment moment = clock->moments[j];
            if (smf_actor_kind(moment.actor) != SMF_THREADS)
                break;
            moment.actor = smf_actor(SMF_ANY_FENCED, moment.actor);
            smf_releases_add_moment(order, fenced, moment);
        }
    }
    smf_releases_add_moment(
        order, fenced,
        (struct smf_moment){smf_actor(SMF_ANY_FENCED, warp), SMF_ALL_LANES, view->floor});
    smf_releases_add_moment(order, fenced,
                            (struct smf_moment){smf_actor(SMF_ALL_FENCED, 0), 1, order->floor});
    struct smf_clock *clock = smf_releases_take(order, fenced);
    smf_order_acquire(order, warp, lanes, clock);
    smf_clock_drop(&order->pool, &clock);
    order->now++;
}

static void fence(struct smf_order *order, const struct smf_sync_event *event) {
    uint32_t warp = event->warp->index;
    switch (event->fence) {
    case SMF_MEMORY_FENCE:
    case SMF_SHARED_FENCE:
        smf_flags_fence(order, warp, event->lanes, event->op->order, smf_scope_of(event->op));
        order->has_fence_news = true;
        break;
    /* These two let relaxed arrivals and waits order tcgen05's work. */
    case SMF_TCGEN05_FENCE_BEFORE:
        smf_flags_fence(order, warp, event->lanes, SMF_RELEASE, SMF_SCOPE_CLUSTER);
        break;
    case SMF_TCGEN05_FENCE_AFTER:
        smf_flags_fence(order, warp, event->lanes, SMF_ACQUIRE, SMF_SCOPE_CLUSTER);
        break;
    case SMF_ASYNC_PROXY_FENCE:
        if (order->follows_proxies && event->number != SMF_IN_GLOBAL)
            fence_proxies(order, warp, event->lanes);
        break;
    default:
        break;
    }
}

/* No fence has come between the read and the warp's next barrier or exit. */
static void count_unfenced_read(struct smf_order *order, struct smf_view *view) {
    if (view->unfenced_read)
        smf_note_excuse(&order->excuses, SMF_UNFENCED_READER, view->unfenced_read, NULL);
    view->unfenced_read = NULL;
}

void smf_order_hear(struct smf_order *order, const struct smf_sync_event *event) {
    switch (event->kind) {
    case SMF_BARRIER_ARRIVED:
        count_unfenced_read(order, &order->views[event->warp->index]);
        order->views[event->warp->index].product_wait = NULL;
        arrive_at_barrier(order, event);
        break;
    case SMF_BARRIER_COMPLETED:
        complete_barrier(order, event);
        break;
    case SMF_WARP_SYNCED:
        sync_warp(order, event);
        break;
    case SMF_CLUSTER_ARRIVED:
        arrive_at_cluster(order, event);
        break;
    case SMF_CLUSTER_COMPLETED:
        complete_cluster(order);
        break;
    case SMF_CLUSTER_WAITED:
        smf_order_acquire(order, event->warp->index, event->lanes, order->cluster_phase);
        smf_relay_give(order, event->warp->index, event->lanes, &order->cluster_relay);
        break;
    case SMF_FENCED:
        fence(order, event);
        break;
    case SMF_MBARRIER_INITIALIZED:
        initialize(order, order_of(order, event->mbarrier));
        break;
    case SMF_MBARRIER_ARRIVED:
        arrive_at_mbarrier(order, event);
        break;
    case SMF_MBARRIER_PASSED:
        pass(order, event);
        break;
    case SMF_ASYNC_ISSUED:
        issue(order, event);
        smf_async_hear(order, event);
        break;
    case SMF_MBARRIER_SIGNALLED:
        signal_mbarrier(order, event);
        break;
    case SMF_PHASE_ENDED: {
        struct smf_mbarrier_order *mbarrier = order_of(order, event->mbarrier);
        end_phase(order, &mbarrier->near, &mbarrier->ended_near);
        end_phase(order, &mbarrier->far, &mbarrier->ended_far);
        smf_relay_move(order, &mbarrier->ended_relay, &mbarrier->near.relay);
        smf_relay_move(order, &mbarrier->ended_relay, &mbarrier->far.relay);
        break;
    }
    case SMF_EXITED:
        order->views[event->warp->index].exited |= event->lanes;
        count_unfenced_read(order, &order->views[event->warp->index]);
        break;
    default:
        smf_async_hear(order, event);
        break;
    }
}
