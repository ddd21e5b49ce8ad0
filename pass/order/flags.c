/* Release and acquire patterns: fences, and the strong accesses that carry their order.
 *
 * A flag is what has been released through some bytes, for the threads of one scope. Those for a
 * block or a cluster are the cluster's own. Those for the grid are shared, and are guarded by their
 * allocation's lock. */
#include "order/order.h"

/* No strong access crosses one. */
enum { CELL_BYTES = 16 };

struct smf_flag {
    struct smf_flag *next;
    uint64_t address;
    uint32_t size;
    uint16_t scope, rank; /* the rank is that of the block, for its scope */
    uint64_t releasers;   /* a bit for the hash of each thread that has released through it */
    struct smf_clock *clock;
};

/* Lanes of one instruction that use one address. */
struct use {
    const struct smf_access *access;
    uint32_t warp, lanes;
    uint64_t address;
    struct smf_flag **grid_flags; /* or NULL */
};

void smf_flags_reset(struct smf_order *order) {
    for (uint32_t i = 0; i < order->cluster->warp_count; i++) {
        struct smf_fence_clocks *fences = order->views[i].fences;
        for (unsigned scope = 0; fences && scope < SMF_SCOPES; scope++) {
            smf_lane_clocks_clear(&order->pool, &fences->released[scope], SMF_ALL_LANES);
            smf_lane_clocks_clear(&order->pool, &fences->observed[scope], SMF_ALL_LANES);
        }
    }
    if (!order->all_flags.count)
        return;
    SMF_EACH (flag, order->all_flags)
        smf_clock_drop(&order->pool, &(*flag)->clock);
    order->all_flags.count = 0;
    order->flags = (struct smf_names){0};
    smf_arena_reset(order->flag_arena);
}

struct smf_fence_clocks *smf_fences_of(struct smf_order *order, uint32_t warp) {
    struct smf_view *view = &order->views[warp];
    if (!view->fences)
        view->fences = SMF_NEW(order->arena, struct smf_fence_clocks);
    order->is_used = true;
    return view->fences;
}

void smf_flags_observe(struct smf_order *order, uint32_t warp, uint32_t lanes, enum smf_scope scope,
                       struct smf_clock *clock) {
    if (clock)
        smf_lane_clocks_add(&order->pool, &smf_fences_of(order, warp)->observed[scope], lanes,
                            clock);
}

/* Lanes that run it together share what they have seen: one reads the flag, and a shuffle tells the
 * others. */
static void acquire_observed(struct smf_order *order, uint32_t warp, uint32_t lanes,
                             enum smf_scope scope) {
    struct smf_fence_clocks *fences = order->views[warp].fences;
    for (unsigned each = 0; fences && each <= scope; each++) {
        struct smf_lane_clocks *observed = &fences->observed[each];
        for (uint32_t i = 0; i < observed->count; i++)
            if (observed->groups[i].lanes & lanes)
                smf_order_acquire(order, warp, lanes, observed->groups[i].clock);
        smf_lane_clocks_clear(&order->pool, observed, lanes);
    }
    order->views[warp].unfenced_read = NULL;
}

void smf_flags_fence(struct smf_order *order, uint32_t warp, uint32_t lanes,
                     enum smf_memory_order kind, enum smf_scope scope) {
    if (kind != SMF_RELEASE)
        acquire_observed(order, warp, lanes, scope);
    if (kind == SMF_ACQUIRE)
        return;
    struct smf_fence_clocks *fences = smf_fences_of(order, warp);
    struct smf_clock *clock = smf_order_snapshot(order, warp, lanes);
    for (unsigned each = 0; each <= scope; each++) {
        smf_lane_clocks_clear(&order->pool, &fences->released[each], lanes);
        smf_lane_clocks_add(&order->pool, &fences->released[each], lanes, clock);
    }
    smf_clock_drop(&order->pool, &clock);
}

struct smf_clock *smf_flags_released(struct smf_order *order, uint32_t warp, uint32_t lanes,
                                     enum smf_scope scope) {
    struct smf_clock *clock = NULL;
    const struct smf_fence_clocks *fences = order->views[warp].fences;
    if (fences)
        smf_lane_clocks_collect(&order->pool, &fences->released[scope], lanes, &clock);
    return clock;
}

static bool overlaps(const struct smf_flag *flag, const struct use *use) {
    return flag->address < use->address + use->access->size &&
           use->address < flag->address + flag->size;
}

/* The address of a cell is even, which leaves a bit for the kind of memory. */
static uint64_t cell_of(const struct use *use) {
    return (use->address / CELL_BYTES * CELL_BYTES) +
           (use->access->memory->kind == SMF_GLOBAL_MEMORY);
}

static struct smf_flag *own_flags(const struct smf_order *order, const struct use *use) {
    uint64_t cell = cell_of(use);
    return order->all_flags.count ? smf_names_get(&order->flags, &cell, sizeof cell) : NULL;
}

/* What a flag brings has been fenced for its scope, so the reader's own flags need no second fence
 * to pass it on. The last block at a hand-written grid barrier relies on that. */
static void acquire_unfenced(struct smf_order *order, const struct use *use, enum smf_scope scope,
                             struct smf_clock *clock) {
    if (!clock)
        return;
    smf_order_acquire(order, use->warp, use->lanes, clock);
    smf_flags_observe(order, use->warp, use->lanes, scope, clock);
    struct smf_fence_clocks *fences = smf_fences_of(order, use->warp);
    for (unsigned each = 0; each <= scope; each++)
        smf_lane_clocks_add(&order->pool, &fences->released[each], use->lanes, clock);
    order->views[use->warp].unfenced_read = use->access->op;
    order->has_fence_news = true;
}

static void observe_flag(struct smf_order *order, const struct use *use,
                         const struct smf_flag *flag) {
    const struct smf_op *op = use->access->op;
    if (!flag->clock || !overlaps(flag, use) || flag->scope > smf_scope_of(op) ||
        (flag->scope == SMF_SCOPE_BLOCK && flag->rank != use->access->warp->block->rank))
        return;
    struct smf_clock *clock =
        flag->scope == SMF_SCOPE_GPU
            ? smf_clock_import(&order->pool, flag->clock, order->cluster->number)
            : smf_clock_hold(flag->clock);
    if (smf_acquires(op->order)) {
        smf_order_acquire(order, use->warp, use->lanes, clock);
    } else if (op->order == SMF_VOLATILE || !smf_traits_of(&order->traits, op)->names_order) {
        acquire_unfenced(order, use, flag->scope, clock);
    } else {
        smf_flags_observe(order, use->warp, use->lanes, flag->scope, clock);
        order->has_fence_news = true;
    }
    smf_clock_drop(&order->pool, &clock);
}

static void observe(struct smf_order *order, const struct use *use) {
    for (const struct smf_flag *flag = own_flags(order, use); flag; flag = flag->next)
        observe_flag(order, use, flag);
    for (const struct smf_flag *flag = use->grid_flags ? *use->grid_flags : NULL; flag;
         flag = flag->next)
        observe_flag(order, use, flag);
}

static uint64_t releaser_bits(const struct smf_order *order, const struct use *use) {
    uint64_t bits = 0;
    SMF_EACH_LANE (lane, use->lanes) {
        uint64_t thread = order->cluster->number << 16 | smf_thread_of(use->access->warp, lane);
        bits |= (uint64_t)1 << (thread * 0x9e3779b97f4a7c15U >> 58);
    }
    return bits;
}

/* A store ends what others have released there. An atomic carries it on. */
static void end_sequences(struct smf_order *order, const struct use *use, struct smf_flag *flags) {
    for (struct smf_flag *flag = flags; flag; flag = flag->next) {
        if (flag->clock && overlaps(flag, use) && !(flag->releasers & releaser_bits(order, use))) {
            smf_clock_drop(&order->pool, &flag->clock);
            flag->releasers = 0;
        }
    }
}

static struct smf_flag *flag_for(struct smf_order *order, const struct use *use,
                                 enum smf_scope scope) {
    struct smf_flag wanted = {.address = use->address,
                              .size = use->access->size,
                              .scope = (uint16_t)scope,
                              .rank = scope ? 0 : (uint16_t)use->access->warp->block->rank};
    bool is_shared = scope == SMF_SCOPE_GPU;
    wanted.next = is_shared ? *use->grid_flags : own_flags(order, use);
    for (struct smf_flag *flag = wanted.next; flag; flag = flag->next)
        if (flag->address == wanted.address && flag->size == wanted.size &&
            flag->scope == wanted.scope && flag->rank == wanted.rank)
            return flag;

    if (!order->flag_arena)
        order->flag_arena = smf_arena_child(order->arena);
    struct smf_flag *flag = SMF_NEW(is_shared ? order->arena : order->flag_arena, struct smf_flag);
    *flag = wanted;
    uint64_t cell = cell_of(use);
    if (is_shared) {
        *use->grid_flags = flag;
    } else {
        SMF_PUSH(order->arena, order->all_flags, flag);
        *smf_names_slot(order->flag_arena, &order->flags, &cell, sizeof cell) = flag;
    }
    return flag;
}

static void publish(struct smf_order *order, const struct use *use) {
    const struct smf_op *op = use->access->op;
    const struct smf_op *unfenced = order->views[use->warp].unfenced_read;
    if (unfenced && unfenced != op)
        smf_note_excuse(&order->excuses, SMF_UNFENCED_READER, unfenced, NULL);
    struct smf_clock *snapshot =
        smf_releases(op->order) ? smf_order_snapshot(order, use->warp, use->lanes) : NULL;
    for (unsigned scope = 0; scope <= smf_scope_of(op); scope++) {
        if ((scope == SMF_SCOPE_CLUSTER && order->cluster->block_count == 1) ||
            (scope == SMF_SCOPE_GPU && !use->grid_flags))
            continue;
        struct smf_clock *clock = snapshot
                                      ? smf_clock_hold(snapshot)
                                      : smf_flags_released(order, use->warp, use->lanes, scope);
        if (!clock)
            continue;
        if (scope == SMF_SCOPE_GPU) {
            struct smf_clock *own = clock;
            clock = smf_clock_export(&order->pool, own, order->cluster->number);
            smf_clock_drop(&order->pool, &own);
        }
        struct smf_flag *flag = flag_for(order, use, scope);
        flag->releasers |= releaser_bits(order, use);
        smf_clock_add(&order->pool, &flag->clock, clock);
        smf_clock_drop(&order->pool, &clock);
    }
    smf_clock_drop(&order->pool, &snapshot);
}

static void use_flag(struct smf_order *order, const struct use *use, bool observes) {
    unsigned effects = use->access->effects;
    /* The lanes of one atomic take their turns, so all but the first may see another's release. */
    bool observes_last = use->lanes & (use->lanes - 1);
    if (observes && !observes_last)
        observe(order, use);
    if (effects == SMF_ACCESS_WRITES) {
        end_sequences(order, use, own_flags(order, use));
        end_sequences(order, use, use->grid_flags ? *use->grid_flags : NULL);
    }
    if (effects & SMF_ACCESS_WRITES)
        publish(order, use);
    if (observes && observes_last)
        observe(order, use);
}

void smf_flags_access(struct smf_order *order, const struct smf_access *access,
                      const struct smf_flag_finder *grid) {
    const struct smf_op *op = access->op;
    struct smf_view *view = &order->views[access->warp->index];
    const struct smf_traits *traits = smf_traits_of(&order->traits, op);
    if (traits->polls)
        view->polled = order->now;
    /* So that the writes that it can have seen have an earlier time than those that it cannot. */
    order->now += traits->observes;
    bool may_release =
        smf_releases(op->order) || (view->fences && view->fences->released->lanes & access->lanes);
    if (!may_release && !grid && !order->all_flags.count)
        return;

    for (uint32_t left = access->lanes; left;) {
        unsigned first = smf_first_lane(left);
        uint64_t offset = smf_offset_of(access, first);
        struct use use = {access, access->warp->index, 0, smf_address_in(access->memory, offset),
                          grid ? grid->find(grid->context, offset) : NULL};
        for (unsigned lane = 0; lane < SMF_LANES; lane++)
            use.lanes |= (uint32_t)(access->steps[lane] == access->steps[first]) << lane;
        use.lanes &= left;
        left &= ~use.lanes;
        use_flag(order, &use, traits->observes);
    }
}
