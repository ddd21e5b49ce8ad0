/* Vector clocks: which events are known to have happened. docs/ordering.md has the model.
 *
 * A clock never changes, and is shared by counting its holders. NULL knows nothing. It lists only
 * what it knows, so its size follows the synchronisation that took place, and not the grid. */
#ifndef SMF_CLOCKS_H
#define SMF_CLOCKS_H

#include "machine/machine.h"

/* An actor is a sequence of events that end in order, with 32 lanes. It is a kind and an index,
 * which is a warp's in its cluster unless it says otherwise. The order is relied on: threads and
 * their own copies come first. */
enum smf_actor_kind {
    SMF_THREADS,
    /* Asynchronous work that a lane waits for itself. A time is an operation's serial. */
    SMF_COPIES,
    SMF_BULK_READS,
    SMF_BULK_WRITES,
    SMF_TENSOR_LOADS,
    SMF_TENSOR_STORES,
    SMF_SELF_FENCED, /* a thread's accesses that a proxy fence of its own has followed */
    SMF_OWN_KINDS,
    SMF_TENSOR_OPS = SMF_OWN_KINDS,
    SMF_PRODUCTS,       /* wgmma, by the first warp of its warpgroup. A time counts commits */
    SMF_SIGNALS,        /* the copies that signal the mbarrier of that index */
    SMF_ANY_FENCED,     /* a thread's accesses that anyone's proxy fence has followed */
    SMF_ALL_FENCED,     /* the same of all threads; it has no index */
    SMF_CLUSTER_PHASES, /* of the cluster barrier; it has no index */
};

enum { SMF_ACTOR_SHIFT = 24 };

static inline uint32_t smf_actor(enum smf_actor_kind kind, uint32_t index) {
    return (uint32_t)kind << SMF_ACTOR_SHIFT | index;
}

static inline enum smf_actor_kind smf_actor_kind(uint32_t actor) {
    return (enum smf_actor_kind)(actor >> SMF_ACTOR_SHIFT);
}

static inline uint32_t smf_actor_index(uint32_t actor) {
    return actor & ((1U << SMF_ACTOR_SHIFT) - 1);
}

/* What some lanes of an actor did at one time. In a clock it stands for their past too. */
struct smf_moment {
    uint32_t actor, lanes, time;
};

struct smf_clock_tree;

struct smf_clock {
    atomic_uint holders;
    uint32_t floor; /* every thread of the cluster is known up to this time */
    uint32_t count, size_class;
    union {
        struct smf_clock_tree *others; /* what is known of other clusters */
        struct smf_clock *next_spare;
    };
    struct smf_moment moments[]; /* by actor, and then latest first; a lane is in one at most */
};

/* One host thread's. A clock may be dropped into another pool than it came from. */
struct smf_clock_pool {
    struct smf_arena *arena;
    unsigned tree_height;
    struct smf_clock *spare[32];
    struct smf_clock_tree *spare_trees;
};

void smf_clock_pool_start(struct smf_clock_pool *pool, struct smf_arena *arena, uint64_t clusters);

struct smf_clock *smf_clock_hold(struct smf_clock *clock);
/* Leaves NULL. */
void smf_clock_drop(struct smf_clock_pool *pool, struct smf_clock **clock);
bool smf_clocks_equal(const struct smf_clock *a, const struct smf_clock *b);

/* Each replaces *into. */
void smf_clock_add(struct smf_clock_pool *pool, struct smf_clock **into, struct smf_clock *clock);
/* It sorts the moments, of which there should be few. */
void smf_clock_add_moments(struct smf_clock_pool *pool, struct smf_clock **into, uint32_t floor,
                           struct smf_moment *moments, size_t count);

/* The lanes of the moment that it knows. */
uint32_t smf_clock_knows(const struct smf_clock *clock, struct smf_moment moment);

/* Between a clock of this cluster and one that any cluster can read. The caller holds the result.
 */
struct smf_clock *smf_clock_export(struct smf_clock_pool *pool, struct smf_clock *clock,
                                   uint64_t cluster);
struct smf_clock *smf_clock_import(struct smf_clock_pool *pool, struct smf_clock *clock,
                                   uint64_t cluster);
/* What it knows of another cluster. */
struct smf_clock *smf_clock_of(const struct smf_clock_pool *pool, const struct smf_clock *clock,
                               uint64_t cluster);

/* A clock for each lane of a warp; lanes that know the same share one. All zeros is empty. */
struct smf_lane_clocks {
    uint32_t count, lanes;
    struct smf_lane_group {
        uint32_t lanes;
        struct smf_clock *clock;
    } groups[SMF_LANES];
};

void smf_lane_clocks_add(struct smf_clock_pool *pool, struct smf_lane_clocks *set, uint32_t lanes,
                         struct smf_clock *clock);
void smf_lane_clocks_collect(struct smf_clock_pool *pool, const struct smf_lane_clocks *set,
                             uint32_t lanes, struct smf_clock **into);
void smf_lane_clocks_clear(struct smf_clock_pool *pool, struct smf_lane_clocks *set,
                           uint32_t lanes);

#endif
