/* Happens-before in one cluster: what each of its threads knows, and how synchronisation passes
 * that on. What a whole block or warp knows is one number, so code that has only block and warp
 * barriers never makes a clock. */
#ifndef SMF_ORDER_H
#define SMF_ORDER_H

#include "machine/events.h"
#include "order/clocks.h"
#include "order/excuses.h"
#include "order/traits.h"

enum { SMF_SCOPES = SMF_SCOPE_GPU + 1 }; /* with one GPU, the system's is the same */

/* By the narrowest scope for which each counts. */
struct smf_fence_clocks {
    struct smf_lane_clocks released[SMF_SCOPES]; /* at the latest fence, for a strong write */
    struct smf_lane_clocks observed[SMF_SCOPES]; /* by strong reads, for the next fence */
};

/* The same on their way through a barrier: one thread may run the fence, and another use the flag.
 * The Fence-SC order (8.9.3) makes that sound. */
struct smf_relay {
    struct smf_clock *released[SMF_SCOPES], *observed[SMF_SCOPES];
};

/* What the lanes of a warp know. */
struct smf_view {
    uint32_t floor;    /* each knows the whole warp up to this time */
    uint32_t syncs;    /* how often that has risen */
    uint32_t unshared; /* a bit for each kind in `own` that the lanes may not know of each other */
    uint32_t exited;
    uint32_t polled; /* the time of its latest read in a spin loop */
    /* These two are counted as excuses if the warp goes on to rely on them. */
    const struct smf_op *unfenced_read, *product_wait;
    struct smf_fence_clocks *fences; /* or NULL */
    struct smf_groups *groups;       /* or NULL; see async.c */
    uint32_t (*own)[SMF_LANES];      /* or NULL: by kind, how far each lane knows its own work */
    struct smf_lane_clocks known;
};

/* Releases on their way into one clock. */
struct smf_releases {
    struct smf_clock *clock, *last_added;
    SMF_VECTOR(struct smf_moment) moments;
    struct smf_relay relay; /* smf_releases_take leaves it */
};

/* What an mbarrier passes on: `near` to any wait, and `far` to one of the cluster's scope. */
struct smf_mbarrier_order {
    struct smf_releases near, far;
    struct smf_clock *ended_near, *ended_far;
    struct smf_relay ended_relay;
};

struct smf_order {
    const struct smf_cluster *cluster;
    struct smf_arena *arena;
    uint32_t now;           /* it advances after each release */
    uint32_t floor;         /* every thread knows all threads up to this time */
    struct smf_clock *base; /* and knows this */
    bool has_news;          /* some thread may know more than those two and its warp's floor */
    bool has_fence_news;    /* some thread may have fence clocks that another lacks */
    bool is_used;           /* there may be clocks to drop */
    bool signals_copies;    /* it has run cp.async.mbarrier.arrive */
    bool follows_proxies;
    struct smf_view *views;
    struct smf_excuse_log excuses;
    struct smf_clock_pool pool;
    struct smf_traits_cache traits;
    struct smf_releases scratch; /* empty between calls */

    struct smf_releases *barriers; /* by block and number */
    struct smf_releases cluster_arrivals;
    struct smf_clock *cluster_phase; /* the latest that has ended */
    struct smf_relay cluster_relay;  /* of that phase */
    uint32_t cluster_phases;
    uint32_t *arrival_times[3]; /* by the phase's number modulo 3, and by warp */
    SMF_VECTOR(struct smf_mbarrier_order *) mbarriers;
    /* What the thread knew at each tcgen05.commit that has yet to arrive, oldest first. */
    SMF_VECTOR(struct smf_commit {
        uint64_t serial;
        struct smf_clock *clock;
    })
    commits;
    size_t first_commit;

    struct smf_arena *flag_arena;
    struct smf_names flags; /* see flags.c */
    SMF_VECTOR(struct smf_flag *) all_flags;
};

/* order.c */

/* `excuses` may be NULL. */
void smf_order_attach(struct smf_order *order, const struct smf_cluster *cluster,
                      struct smf_excuses *excuses);
/* For the next cluster. */
void smf_order_reset(struct smf_order *order);

/* Looks for one of `lanes` whose next instruction does not come after one lane of the moment. */
struct smf_lane_pair {
    unsigned later, earlier;
};
bool smf_find_unordered(const struct smf_order *order, uint32_t warp, uint32_t lanes,
                        struct smf_moment moment, struct smf_lane_pair *pair);

static inline bool smf_follows(const struct smf_order *order, uint32_t thread,
                               struct smf_moment moment) {
    struct smf_lane_pair pair;
    return !smf_find_unordered(order, thread / SMF_LANES, 1U << thread % SMF_LANES, moment, &pair);
}

/* Whether each of the lanes comes after some lane of a moment of another cluster. */
bool smf_follows_cluster(const struct smf_order *order, uint32_t warp, uint32_t lanes,
                         uint64_t cluster, struct smf_moment moment);

/* Whether every thread comes after it. */
static inline bool smf_is_settled(const struct smf_order *order, struct smf_moment moment) {
    return smf_actor_kind(moment.actor) == SMF_THREADS
               ? moment.time <= order->floor
               : smf_clock_knows(order->base, moment) == moment.lanes;
}

/* Adds what the lanes know and have done. The caller advances the time. */
void smf_order_release(struct smf_order *order, uint32_t warp, uint32_t lanes,
                       struct smf_releases *into);
/* The same as a clock, which the caller holds. It advances the time. */
struct smf_clock *smf_order_snapshot(struct smf_order *order, uint32_t warp, uint32_t lanes);
void smf_order_acquire(struct smf_order *order, uint32_t warp, uint32_t lanes,
                       struct smf_clock *clock);
/* The lane knows its own work of that kind up to this time. */
void smf_order_learn_own(struct smf_order *order, uint32_t warp, unsigned lane,
                         enum smf_actor_kind kind, uint32_t time);
void smf_order_sync_lanes(struct smf_order *order, const struct smf_warp *warp, uint32_t lanes);
/* Every thread of the cluster has met, or has exited. */
void smf_order_sync_all(struct smf_order *order);

void smf_releases_add(struct smf_order *order, struct smf_releases *into, struct smf_clock *clock);
void smf_releases_add_moment(struct smf_order *order, struct smf_releases *into,
                             struct smf_moment moment);
/* Empties them into a clock, which the caller holds. */
struct smf_clock *smf_releases_take(struct smf_order *order, struct smf_releases *releases);

/* sync.c */

void smf_order_hear(struct smf_order *order, const struct smf_sync_event *event);
void smf_sync_reset(struct smf_order *order);
/* Whether the thread has passed a cluster barrier, relaxed or not, at which the warp arrived at or
 * after that time. */
bool smf_passed_cluster_barrier(const struct smf_order *order, uint32_t thread, uint32_t warp,
                                uint32_t time);

/* async.c */

void smf_async_hear(struct smf_order *order, const struct smf_sync_event *event);
void smf_async_reset(struct smf_view *view);
/* When an access of an operation is over. */
struct smf_moment smf_async_moment(const struct smf_order *order, const struct smf_async *async,
                                   uint32_t lanes, bool writes);

/* flags.c: release and acquire patterns. */

struct smf_flag;

/* Gives the list of flags that all clusters share for an offset of global memory. */
struct smf_flag_finder {
    struct smf_flag **(*find)(void *context, uint64_t offset);
    void *context;
};

/* For an access that is not weak. `grid` is NULL if no other cluster can be told anything. */
void smf_flags_access(struct smf_order *order, const struct smf_access *access,
                      const struct smf_flag_finder *grid);
struct smf_fence_clocks *smf_fences_of(struct smf_order *order, uint32_t warp);
void smf_flags_fence(struct smf_order *order, uint32_t warp, uint32_t lanes,
                     enum smf_memory_order kind, enum smf_scope scope);
/* What a strong write of these lanes passes on to threads that share this scope with them. The
 * caller holds it. */
struct smf_clock *smf_flags_released(struct smf_order *order, uint32_t warp, uint32_t lanes,
                                     enum smf_scope scope);
/* A strong read has seen the clock, which a fence of this scope acquires. */
void smf_flags_observe(struct smf_order *order, uint32_t warp, uint32_t lanes, enum smf_scope scope,
                       struct smf_clock *clock);
void smf_flags_reset(struct smf_order *order);

/* relays.c */

void smf_relay_take(struct smf_order *order, uint32_t warp, uint32_t lanes, struct smf_relay *into);
void smf_relay_give(struct smf_order *order, uint32_t warp, uint32_t lanes,
                    const struct smf_relay *relay);
/* Leaves `from` empty. */
void smf_relay_move(struct smf_order *order, struct smf_relay *into, struct smf_relay *from);
void smf_relay_drop(struct smf_order *order, struct smf_relay *relay);

static inline bool smf_releases(enum smf_memory_order kind) {
    return kind == SMF_RELEASE || kind == SMF_ACQUIRE_RELEASE;
}

static inline bool smf_acquires(enum smf_memory_order kind) {
    return kind == SMF_ACQUIRE || kind == SMF_ACQUIRE_RELEASE;
}

static inline enum smf_scope smf_scope_of(const struct smf_op *op) {
    return op->order == SMF_VOLATILE || op->scope > SMF_SCOPE_GPU ? SMF_SCOPE_GPU
                                                                  : (enum smf_scope)op->scope;
}

/* Of an offset, among all the memories of its kind. Tensor memory lies after shared memory. */
static inline uint64_t smf_address_in(const struct smf_memory *memory, uint64_t offset) {
    if (memory->kind == SMF_GLOBAL_MEMORY)
        return memory->allocation->mapping.address + offset;
    return (uint64_t)(memory->kind == SMF_TENSOR_MEMORY) << 32 |
           (uint64_t)memory->block->rank << SMF_RANK_SHIFT | offset;
}

#endif
