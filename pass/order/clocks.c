/* Joins and reads clocks. What is known of other clusters is a tree by the cluster's number, whose
 * branches are shared, so that a join costs only as much as the two differ. */
#include "order/clocks.h"

#include <string.h>

enum { BRANCH_BITS = 3, BRANCHES = 1 << BRANCH_BITS };

/* At height 1 the branches are clocks, which know of no other cluster. */
struct smf_clock_tree {
    atomic_uint holders;
    void *branches[BRANCHES];
};

void smf_clock_pool_start(struct smf_clock_pool *pool, struct smf_arena *arena, uint64_t clusters) {
    *pool = (struct smf_clock_pool){.arena = arena, .tree_height = 1};
    for (uint64_t left = (clusters - 1) >> BRANCH_BITS; left; left >>= BRANCH_BITS)
        pool->tree_height++;
}

/* Of a clock or a tree, both of which start with their count. */
static void *hold(void *shared) {
    if (shared)
        atomic_fetch_add_explicit((atomic_uint *)shared, 1, memory_order_relaxed);
    return shared;
}

static void drop(struct smf_clock_pool *pool, void *shared, unsigned height) {
    if (!shared || atomic_fetch_sub_explicit((atomic_uint *)shared, 1, memory_order_acq_rel) != 1)
        return;
    if (!height) {
        struct smf_clock *clock = shared;
        drop(pool, clock->others, pool->tree_height);
        clock->next_spare = pool->spare[clock->size_class];
        pool->spare[clock->size_class] = clock;
        return;
    }
    struct smf_clock_tree *tree = shared;
    for (unsigned i = 0; i < BRANCHES; i++)
        drop(pool, tree->branches[i], height - 1);
    tree->branches[0] = pool->spare_trees;
    pool->spare_trees = tree;
}

struct smf_clock *smf_clock_hold(struct smf_clock *clock) {
    return hold(clock);
}

void smf_clock_drop(struct smf_clock_pool *pool, struct smf_clock **clock) {
    drop(pool, *clock, 0);
    *clock = NULL;
}

static struct smf_clock *new_clock(struct smf_clock_pool *pool, size_t room) {
    uint32_t size_class = room <= 2 ? 1 : 64 - (uint32_t)__builtin_clzll(room - 1);
    struct smf_clock *clock = pool->spare[size_class];
    if (clock)
        pool->spare[size_class] = clock->next_spare;
    else
        clock = smf_alloc(pool->arena, 1, sizeof *clock + (sizeof *clock->moments << size_class));
    atomic_init(&clock->holders, 1);
    clock->floor = clock->count = 0;
    clock->size_class = size_class;
    clock->others = NULL;
    return clock;
}

static struct smf_clock_tree *new_tree(struct smf_clock_pool *pool) {
    struct smf_clock_tree *tree = pool->spare_trees;
    if (tree)
        pool->spare_trees = tree->branches[0];
    else
        tree = SMF_NEW(pool->arena, struct smf_clock_tree);
    atomic_init(&tree->holders, 1);
    memset((void *)tree->branches, 0, sizeof tree->branches);
    return tree;
}

bool smf_clocks_equal(const struct smf_clock *a, const struct smf_clock *b) {
    return a == b ||
           (a && b && a->count == b->count && a->floor == b->floor && a->others == b->others &&
            memcmp(a->moments, b->moments, a->count * sizeof *a->moments) == 0);
}

static bool comes_first(const struct smf_moment *a, const struct smf_moment *b) {
    return a->actor != b->actor ? a->actor < b->actor : a->time > b->time;
}

/* A new clock with the moments of both, and no others. `a` may be NULL. */
static struct smf_clock *merge(struct smf_clock_pool *pool, const struct smf_clock *a,
                               uint32_t floor, const struct smf_moment *b, size_t b_count) {
    size_t a_count = a ? a->count : 0;
    struct smf_clock *sum = new_clock(pool, a_count + b_count);
    sum->floor = a && a->floor > floor ? a->floor : floor;
    struct smf_moment *last = NULL;
    uint32_t covered = 0;
    for (size_t i = 0, j = 0; i < a_count || j < b_count;) {
        bool takes_a = j == b_count || (i < a_count && comes_first(&a->moments[i], &b[j]));
        struct smf_moment next = takes_a ? a->moments[i++] : b[j++];
        if (smf_actor_kind(next.actor) == SMF_THREADS && next.time <= sum->floor)
            continue;
        bool continues = last && last->actor == next.actor;
        covered = continues ? covered : 0;
        next.lanes &= ~covered;
        covered |= next.lanes;
        if (continues && last->time == next.time) {
            last->lanes |= next.lanes;
        } else if (next.lanes) {
            last = &sum->moments[sum->count++];
            *last = next;
        }
    }
    return sum;
}

static void *join(struct smf_clock_pool *pool, void *a, void *b, unsigned height);

static struct smf_clock *join_clocks(struct smf_clock_pool *pool, struct smf_clock *a,
                                     struct smf_clock *b) {
    struct smf_clock *sum = merge(pool, a, b->floor, b->moments, b->count);
    sum->others = join(pool, a->others, b->others, pool->tree_height);
    struct smf_clock *same = smf_clocks_equal(sum, a) ? a : NULL;
    if (!same && !smf_clocks_equal(sum, b))
        return sum;
    drop(pool, sum, 0);
    return hold(same ? same : b);
}

/* Gives one of the two where it can, which keeps later joins short. */
static void *join(struct smf_clock_pool *pool, void *a, void *b, unsigned height) {
    if (!a || !b || a == b)
        return hold(a ? a : b);
    if (!height)
        return join_clocks(pool, a, b);
    const struct smf_clock_tree *left = a, *right = b;
    struct smf_clock_tree *sum = new_tree(pool);
    bool is_a = true, is_b = true;
    for (unsigned i = 0; i < BRANCHES; i++) {
        sum->branches[i] = join(pool, left->branches[i], right->branches[i], height - 1);
        is_a &= sum->branches[i] == left->branches[i];
        is_b &= sum->branches[i] == right->branches[i];
    }
    if (!is_a && !is_b)
        return sum;
    drop(pool, sum, height);
    return hold(is_a ? a : b);
}

void smf_clock_add(struct smf_clock_pool *pool, struct smf_clock **into, struct smf_clock *clock) {
    if (!clock || clock == *into)
        return;
    struct smf_clock *sum = join(pool, *into, clock, 0);
    drop(pool, *into, 0);
    *into = sum;
}

void smf_clock_add_moments(struct smf_clock_pool *pool, struct smf_clock **into, uint32_t floor,
                           struct smf_moment *moments, size_t count) {
    for (size_t i = 1; i < count; i++) {
        struct smf_moment moment = moments[i];
        size_t at = i;
        for (; at && comes_first(&moment, &moments[at - 1]); at--)
            moments[at] = moments[at - 1];
        moments[at] = moment;
    }
    struct smf_clock *sum = merge(pool, *into, floor, moments, count);
    sum->others = *into ? hold((*into)->others) : NULL;
    drop(pool, *into, 0);
    *into = sum;
}

uint32_t smf_clock_knows(const struct smf_clock *clock, struct smf_moment moment) {
    if (!clock)
        return 0;
    if (smf_actor_kind(moment.actor) == SMF_THREADS && moment.time <= clock->floor)
        return moment.lanes;
    const struct smf_moment *at = clock->moments, *end = at + clock->count;
    for (size_t left = clock->count; left > 1; left -= left / 2)
        at += at[(left / 2) - 1].actor < moment.actor ? left / 2 : 0;
    uint32_t lanes = 0;
    for (; at < end && at->actor == moment.actor && at->time >= moment.time; at++)
        lanes |= at->lanes;
    return lanes & moment.lanes;
}

struct smf_clock *smf_clock_of(const struct smf_clock_pool *pool, const struct smf_clock *clock,
                               uint64_t cluster) {
    void *at = clock ? clock->others : NULL;
    for (unsigned height = pool->tree_height; at && height--;)
        at = ((struct smf_clock_tree *)at)->branches[(cluster >> height * BRANCH_BITS) % BRANCHES];
    return at;
}

struct smf_clock *smf_clock_export(struct smf_clock_pool *pool, struct smf_clock *clock,
                                   uint64_t cluster) {
    if (!clock)
        return NULL;
    void *path = merge(pool, clock, 0, NULL, 0);
    for (unsigned height = 0; height < pool->tree_height; height++) {
        struct smf_clock_tree *tree = new_tree(pool);
        tree->branches[(cluster >> height * BRANCH_BITS) % BRANCHES] = path;
        path = tree;
    }
    struct smf_clock *exported = new_clock(pool, 0);
    exported->others = join(pool, clock->others, path, pool->tree_height);
    drop(pool, path, pool->tree_height);
    return exported;
}

/* Order may leave a cluster and come back to another of its threads. */
struct smf_clock *smf_clock_import(struct smf_clock_pool *pool, struct smf_clock *clock,
                                   uint64_t cluster) {
    return join(pool, clock, smf_clock_of(pool, clock, cluster), 0);
}

/* Takes over the caller's hold on the clock. */
static void put(struct smf_clock_pool *pool, struct smf_lane_clocks *set, uint32_t lanes,
                struct smf_clock *clock) {
    set->lanes |= lanes;
    for (uint32_t i = 0; i < set->count; i++) {
        if (smf_clocks_equal(set->groups[i].clock, clock)) {
            set->groups[i].lanes |= lanes;
            drop(pool, clock, 0);
            return;
        }
    }
    set->groups[set->count++] = (struct smf_lane_group){lanes, clock};
}

void smf_lane_clocks_clear(struct smf_clock_pool *pool, struct smf_lane_clocks *set,
                           uint32_t lanes) {
    set->lanes &= ~lanes;
    for (uint32_t i = set->count; i-- > 0;) {
        set->groups[i].lanes &= ~lanes;
        if (!set->groups[i].lanes) {
            drop(pool, set->groups[i].clock, 0);
            set->groups[i] = set->groups[--set->count];
        }
    }
}

void smf_lane_clocks_add(struct smf_clock_pool *pool, struct smf_lane_clocks *set, uint32_t lanes,
                         struct smf_clock *clock) {
    if (!clock)
        return;
    struct smf_lane_group sums[SMF_LANES];
    uint32_t count = 0;
    for (uint32_t i = 0; i < set->count; i++)
        if (set->groups[i].lanes & lanes)
            sums[count++] = (struct smf_lane_group){set->groups[i].lanes & lanes,
                                                    join(pool, set->groups[i].clock, clock, 0)};
    if (lanes & ~set->lanes)
        sums[count++] = (struct smf_lane_group){lanes & ~set->lanes, hold(clock)};
    smf_lane_clocks_clear(pool, set, lanes);
    for (uint32_t i = 0; i < count; i++)
        put(pool, set, sums[i].lanes, sums[i].clock);
}

void smf_lane_clocks_collect(struct smf_clock_pool *pool, const struct smf_lane_clocks *set,
                             uint32_t lanes, struct smf_clock **into) {
    for (uint32_t i = 0; i < set->count; i++)
        if (set->groups[i].lanes & lanes)
            smf_clock_add(pool, into, set->groups[i].clock);
}
