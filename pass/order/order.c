/* What each thread knows: the questions about it, and the releases and acquires that change it. */
#include "order/order.h"

#include <string.h>

enum { MOST_UNSORTED = 64 };

void smf_order_attach(struct smf_order *order, const struct smf_cluster *cluster,
                      struct smf_excuses *excuses) {
    struct smf_arena *arena = cluster->arena;
    order->cluster = cluster;
    order->arena = arena;
    order->excuses.all = excuses;
    order->excuses.traits = &order->traits;
    order->excuses.arena = order->traits.arena = arena;
    order->views = smf_alloc(arena, cluster->warp_count, sizeof *order->views);
    order->barriers =
        smf_alloc(arena, (size_t)cluster->block_count * SMF_BARRIERS, sizeof *order->barriers);
    for (size_t i = 0; i < SMF_COUNT(order->arrival_times); i++)
        order->arrival_times[i] = smf_alloc(arena, cluster->warp_count, sizeof(uint32_t));
    smf_clock_pool_start(&order->pool, arena, cluster->run->cluster_count);
}

void smf_order_reset(struct smf_order *order) {
    if (order->is_used) {
        smf_flags_reset(order);
        smf_sync_reset(order);
        smf_clock_drop(&order->pool, &order->base);
    }
    for (uint32_t i = 0; i < order->cluster->warp_count; i++) {
        struct smf_view *view = &order->views[i];
        view->floor = view->unshared = view->exited = view->polled = 0;
        view->unfenced_read = view->product_wait = NULL;
        if (!order->is_used)
            continue;
        smf_lane_clocks_clear(&order->pool, &view->known, SMF_ALL_LANES);
        smf_async_reset(view);
        if (view->own)
            memset(view->own, 0, SMF_OWN_KINDS * sizeof *view->own);
    }
    order->now = 1;
    order->floor = 0;
    order->has_news = order->has_fence_news = order->is_used = order->signals_copies = false;
}

/* The lanes of the moment that each know it of themselves. */
static uint32_t known_to_self(const struct smf_view *view, uint32_t warp, uint32_t lanes,
                              struct smf_moment moment) {
    enum smf_actor_kind kind = smf_actor_kind(moment.actor);
    if (kind >= SMF_OWN_KINDS || smf_actor_index(moment.actor) != warp)
        return 0;
    if (kind == SMF_THREADS)
        return lanes;
    uint32_t known = 0;
    SMF_EACH_LANE (lane, view->own ? lanes : 0)
        known |= (uint32_t)(view->own[kind][lane] >= moment.time) << lane;
    return known;
}

bool smf_find_unordered(const struct smf_order *order, uint32_t warp, uint32_t lanes,
                        struct smf_moment moment, struct smf_lane_pair *pair) {
    const struct smf_view *view = &order->views[warp];
    if (smf_actor_kind(moment.actor) == SMF_THREADS &&
        (moment.time <= order->floor || (moment.actor == warp && moment.time <= view->floor)))
        return false;
    for (uint32_t i = 0; i <= view->known.count; i++) {
        struct smf_lane_group group = i < view->known.count
                                          ? view->known.groups[i]
                                          : (struct smf_lane_group){~view->known.lanes, NULL};
        uint32_t askers = group.lanes & lanes;
        uint32_t unknown = askers ? moment.lanes & ~smf_clock_knows(group.clock, moment) : 0;
        uint32_t own = unknown ? known_to_self(view, warp, askers & unknown, moment) : 0;
        SMF_EACH_LANE (lane, unknown ? askers : 0) {
            uint32_t left = unknown & ~(own & 1U << lane);
            if (left) {
                *pair = (struct smf_lane_pair){lane, smf_first_lane(left)};
                return true;
            }
        }
    }
    return false;
}

bool smf_follows_cluster(const struct smf_order *order, uint32_t warp, uint32_t lanes,
                         uint64_t cluster, struct smf_moment moment) {
    const struct smf_lane_clocks *known = &order->views[warp].known;
    for (uint32_t i = 0; i < known->count; i++)
        if (known->groups[i].lanes & lanes &&
            smf_clock_knows(smf_clock_of(&order->pool, known->groups[i].clock, cluster), moment))
            lanes &= ~known->groups[i].lanes;
    return !lanes;
}

void smf_releases_add(struct smf_order *order, struct smf_releases *into, struct smf_clock *clock) {
    if (!clock || clock == into->last_added)
        return;
    smf_clock_add(&order->pool, &into->clock, clock);
    smf_clock_drop(&order->pool, &into->last_added);
    into->last_added = smf_clock_hold(clock);
}

static void sort_in(struct smf_order *order, struct smf_releases *releases) {
    if (releases->moments.count)
        smf_clock_add_moments(&order->pool, &releases->clock, order->floor, releases->moments.items,
                              releases->moments.count);
    releases->moments.count = 0;
}

void smf_releases_add_moment(struct smf_order *order, struct smf_releases *into,
                             struct smf_moment moment) {
    order->is_used = true;
    if (into->moments.count == MOST_UNSORTED)
        sort_in(order, into);
    SMF_PUSH(order->arena, into->moments, moment);
}

struct smf_clock *smf_releases_take(struct smf_order *order, struct smf_releases *releases) {
    sort_in(order, releases);
    smf_clock_drop(&order->pool, &releases->last_added);
    struct smf_clock *clock = releases->clock;
    releases->clock = NULL;
    return clock;
}

static void release_own(struct smf_order *order, uint32_t warp, uint32_t lanes,
                        struct smf_releases *into) {
    const struct smf_view *view = &order->views[warp];
    SMF_EACH_LANE (kind, view->unshared) {
        const uint32_t *times = view->own[kind];
        for (uint32_t left = lanes, same = 0; left; left &= ~same) {
            uint32_t time = times[smf_first_lane(left)];
            same = 0;
            for (unsigned lane = 0; lane < SMF_LANES; lane++)
                same |= (uint32_t)(times[lane] == time) << lane;
            if (time)
                smf_releases_add_moment(
                    order, into, (struct smf_moment){smf_actor(kind, warp), same & left, time});
        }
    }
}

/* All but the accesses of the warp itself. */
static void release_known(struct smf_order *order, uint32_t warp, uint32_t lanes,
                          struct smf_releases *into) {
    const struct smf_lane_clocks *known = &order->views[warp].known;
    for (uint32_t i = 0; i < known->count; i++)
        if (known->groups[i].lanes & lanes)
            smf_releases_add(order, into, known->groups[i].clock);
    release_own(order, warp, lanes, into);
}

void smf_order_release(struct smf_order *order, uint32_t warp, uint32_t lanes,
                       struct smf_releases *into) {
    uint32_t floor = order->views[warp].floor;
    release_known(order, warp, lanes, into);
    smf_releases_add_moment(order, into, (struct smf_moment){warp, lanes, order->now});
    if (floor > order->floor && lanes != SMF_ALL_LANES)
        smf_releases_add_moment(order, into, (struct smf_moment){warp, ~lanes, floor});
}

struct smf_clock *smf_order_snapshot(struct smf_order *order, uint32_t warp, uint32_t lanes) {
    smf_order_release(order, warp, lanes, &order->scratch);
    order->now++;
    return smf_releases_take(order, &order->scratch);
}

void smf_order_acquire(struct smf_order *order, uint32_t warp, uint32_t lanes,
                       struct smf_clock *clock) {
    if (!clock)
        return;
    order->has_news = order->is_used = true;
    smf_lane_clocks_add(&order->pool, &order->views[warp].known, lanes, clock);
}

void smf_order_learn_own(struct smf_order *order, uint32_t warp, unsigned lane,
                         enum smf_actor_kind kind, uint32_t time) {
    struct smf_view *view = &order->views[warp];
    if (!view->own)
        view->own = smf_alloc(order->arena, SMF_OWN_KINDS, sizeof *view->own);
    if (view->own[kind][lane] >= time)
        return;
    view->own[kind][lane] = time;
    view->unshared |= 1U << kind;
    order->has_news = order->is_used = true;
}

/* The lanes know no more than the clock does. */
static void replace_known(struct smf_order *order, struct smf_view *view, uint32_t lanes,
                          struct smf_clock *clock) {
    smf_lane_clocks_clear(&order->pool, &view->known, lanes);
    smf_lane_clocks_add(&order->pool, &view->known, lanes, clock);
}

void smf_order_sync_lanes(struct smf_order *order, const struct smf_warp *warp, uint32_t lanes) {
    struct smf_view *view = &order->views[warp->index];
    struct smf_clock *clock = NULL;
    if (warp->live & ~lanes) {
        clock = smf_order_snapshot(order, warp->index, lanes);
    } else {
        view->floor = order->now++;
        view->syncs++;
        view->product_wait = NULL;
        bool is_uniform = view->known.count == 1 && view->known.lanes == SMF_ALL_LANES;
        if (!view->unshared && (is_uniform || !view->known.count))
            return;
        lanes = SMF_ALL_LANES;
        release_known(order, warp->index, lanes, &order->scratch);
        clock = smf_releases_take(order, &order->scratch);
        view->unshared = 0;
    }
    order->has_news = true;
    replace_known(order, view, lanes, clock);
    smf_clock_drop(&order->pool, &clock);
}

void smf_order_sync_all(struct smf_order *order) {
    order->floor = order->now++;
    if (!order->has_news)
        return;
    for (uint32_t i = 0; i < order->cluster->warp_count; i++)
        release_known(order, i, SMF_ALL_LANES, &order->scratch);
    smf_clock_drop(&order->pool, &order->base);
    order->base = smf_releases_take(order, &order->scratch);
    /* The floor stands for the threads' own moments, which this takes out. */
    smf_clock_add_moments(&order->pool, &order->base, order->floor, NULL, 0);
    if (!order->base->count && !order->base->others)
        smf_clock_drop(&order->pool, &order->base);
    for (uint32_t i = 0; i < order->cluster->warp_count; i++) {
        order->views[i].unshared = 0;
        replace_known(order, &order->views[i], SMF_ALL_LANES, order->base);
    }
    order->has_news = false;
}
