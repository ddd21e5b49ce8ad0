/* When asynchronous work that is awaited in groups is over: cp.async, bulk stores, wgmma, and the
 * loads and stores of tensor memory. */
#include "order/order.h"

#include <string.h>

/* A GPU counts no more groups than this. */
enum { KEPT_GROUPS = 64, WARPGROUP = 4 };

/* With a warp's index, it stands in place of an mbarrier's. */
enum { MULTICAST_SOURCES = 1 << (SMF_ACTOR_SHIFT - 1) };

struct lane_groups {
    uint32_t counts[SMF_LANES];
    uint32_t serials[KEPT_GROUPS][SMF_LANES]; /* the last in each group, by its number from 1 */
};

struct smf_groups {
    struct lane_groups *copies, *bulk; /* or NULL */
    uint32_t products;                 /* groups committed */
    uint32_t last_issue;               /* the time of the latest wgmma */
    uint32_t issues[KEPT_GROUPS];      /* the same when each group was committed */
};

void smf_async_reset(struct smf_view *view) {
    struct smf_groups *groups = view->groups;
    if (!groups)
        return;
    groups->products = groups->last_issue = 0;
    if (groups->copies)
        memset(groups->copies->counts, 0, sizeof groups->copies->counts);
    if (groups->bulk)
        memset(groups->bulk->counts, 0, sizeof groups->bulk->counts);
}

static struct smf_groups *groups_of(struct smf_order *order, uint32_t warp) {
    struct smf_view *view = &order->views[warp];
    if (!view->groups)
        view->groups = SMF_NEW(order->arena, struct smf_groups);
    order->is_used = true;
    return view->groups;
}

static struct lane_groups *lane_groups_of(struct smf_order *order,
                                          const struct smf_sync_event *event) {
    struct smf_groups *groups = groups_of(order, event->warp->index);
    struct lane_groups **queue = event->queue == SMF_COPY_GROUPS ? &groups->copies : &groups->bulk;
    if (!*queue)
        *queue = SMF_NEW(order->arena, struct lane_groups);
    return *queue;
}

static uint32_t warpgroup_of(const struct smf_warp *warp) {
    return warp->index - (warp->index_in_block % WARPGROUP);
}

struct smf_moment smf_async_moment(const struct smf_order *order, const struct smf_async *async,
                                   uint32_t lanes, bool writes) {
    static const enum smf_actor_kind kinds[] = {[SMF_COPY_GROUPS] = SMF_COPIES,
                                                [SMF_BULK_GROUPS] = SMF_BULK_READS,
                                                [SMF_TCGEN05_OPS] = SMF_TENSOR_OPS,
                                                [SMF_TCGEN05_LOADS] = SMF_TENSOR_LOADS,
                                                [SMF_TCGEN05_STORES] = SMF_TENSOR_STORES};
    /* The signal to any receiver shows that the source has been read. */
    if (async->is_multicast && !writes)
        return (struct smf_moment){smf_actor(SMF_SIGNALS, MULTICAST_SOURCES | async->warp->index),
                                   lanes, (uint32_t)async->serial};
    /* The signals of one mbarrier come in the order in which they were issued. */
    if (async->queue == SMF_OWN_MBARRIER)
        return (struct smf_moment){
            smf_actor(SMF_SIGNALS, async->mbarrier ? async->mbarrier->index : 0), lanes,
            (uint32_t)async->serial};
    if (async->queue == SMF_WGMMA_GROUPS) {
        const struct smf_groups *groups = order->views[async->warp->index].groups;
        return (struct smf_moment){smf_actor(SMF_PRODUCTS, warpgroup_of(async->warp)),
                                   SMF_ALL_LANES, (groups ? groups->products : 0) + 1};
    }
    enum smf_actor_kind kind =
        async->queue == SMF_BULK_GROUPS && writes ? SMF_BULK_WRITES : kinds[async->queue];
    return (struct smf_moment){smf_actor(kind, async->warp->index), lanes, (uint32_t)async->serial};
}

static void commit(struct smf_order *order, const struct smf_sync_event *event) {
    if (event->queue == SMF_WGMMA_GROUPS) {
        struct smf_groups *groups = groups_of(order, event->warp->index);
        groups->issues[++groups->products % KEPT_GROUPS] = groups->last_issue;
        return;
    }
    struct lane_groups *groups = lane_groups_of(order, event);
    SMF_EACH_LANE (lane, event->lanes)
        groups->serials[++groups->counts[lane] % KEPT_GROUPS][lane] =
            (uint32_t)order->cluster->async_count;
}

static void await_groups(struct smf_order *order, const struct smf_sync_event *event) {
    const struct lane_groups *groups = lane_groups_of(order, event);
    uint32_t warp = event->warp->index;
    uint32_t pending = event->count < KEPT_GROUPS ? event->count : KEPT_GROUPS - 1;
    bool is_bulk = event->queue == SMF_BULK_GROUPS;
    SMF_EACH_LANE (lane, event->lanes) {
        if (groups->counts[lane] <= pending)
            continue;
        uint32_t serial = groups->serials[(groups->counts[lane] - pending) % KEPT_GROUPS][lane];
        smf_order_learn_own(order, warp, lane, is_bulk ? SMF_BULK_READS : SMF_COPIES, serial);
        if (is_bulk && !event->is_read_only)
            smf_order_learn_own(order, warp, lane, SMF_BULK_WRITES, serial);
    }
}

/* A product is its whole warpgroup's. So when it is over, so is what the four warps did before they
 * issued it. */
static void await_products(struct smf_order *order, const struct smf_sync_event *event) {
    uint32_t warp = event->warp->index, first = warpgroup_of(event->warp);
    uint32_t committed = groups_of(order, warp)->products;
    if (committed <= event->count)
        return;
    uint32_t group = committed - event->count;
    struct smf_moment moments[WARPGROUP + 1] = {
        {smf_actor(SMF_PRODUCTS, first), SMF_ALL_LANES, group}};
    size_t count = 1;
    for (uint32_t i = first; i < first + WARPGROUP && i < order->cluster->warp_count; i++) {
        const struct smf_groups *other = groups_of(order, i);
        uint32_t time =
            other->products < group ? other->last_issue : other->issues[group % KEPT_GROUPS];
        moments[count++] = (struct smf_moment){i, SMF_ALL_LANES, time};
    }
    struct smf_clock *clock = NULL;
    smf_clock_add_moments(&order->pool, &clock, order->floor, moments, count);
    smf_order_acquire(order, warp, event->lanes, clock);
    smf_clock_drop(&order->pool, &clock);
    order->views[warp].product_wait = event->op;
}

/* The whole warp waits, and so each lane knows of all. */
static void await_tensor_memory(struct smf_order *order, const struct smf_sync_event *event) {
    enum smf_actor_kind kind =
        event->queue == SMF_TCGEN05_LOADS ? SMF_TENSOR_LOADS : SMF_TENSOR_STORES;
    struct smf_moment moment = {smf_actor(kind, event->warp->index), SMF_ALL_LANES,
                                (uint32_t)order->cluster->async_count};
    struct smf_clock *clock = NULL;
    smf_clock_add_moments(&order->pool, &clock, order->floor, &moment, 1);
    smf_order_acquire(order, event->warp->index, event->lanes, clock);
    smf_clock_drop(&order->pool, &clock);
}

void smf_async_hear(struct smf_order *order, const struct smf_sync_event *event) {
    if (event->kind == SMF_ASYNC_ISSUED && event->async->queue == SMF_WGMMA_GROUPS)
        groups_of(order, event->async->warp->index)->last_issue = order->now++;
    else if (event->kind == SMF_ASYNC_COMMITTED)
        commit(order, event);
    else if (event->kind != SMF_ASYNC_AWAITED)
        return;
    else if (event->queue == SMF_WGMMA_GROUPS)
        await_products(order, event);
    else if (event->queue == SMF_COPY_GROUPS || event->queue == SMF_BULK_GROUPS)
        await_groups(order, event);
    else
        await_tensor_memory(order, event);
}
