/* What the machine tells its listeners. An event is of a warp, and not of a lane. Listeners only
 * listen: they may read all of the machine, and allocate in their cluster's arena. */
#ifndef SMF_EVENTS_H
#define SMF_EVENTS_H

#include "machine/machine.h"

/* How an asynchronous operation is known to be over. */
enum smf_queue {
    SMF_COPY_GROUPS,   /* cp.async: by each thread's groups, or cp.async.mbarrier.arrive */
    SMF_BULK_GROUPS,   /* by each thread's bulk groups */
    SMF_WGMMA_GROUPS,  /* by each warp's */
    SMF_TCGEN05_OPS,   /* mma, cp and shift: in order, by an mbarrier that tcgen05.commit signals */
    SMF_TCGEN05_LOADS, /* by tcgen05.wait::ld */
    SMF_TCGEN05_STORES, /* by tcgen05.wait::st */
    SMF_OWN_MBARRIER,   /* by the bytes that it signals, which stand for nothing else */
};

/* The machine moves an asynchronous operation's data when it is issued, which no program without a
 * race can tell. When it may really happen is for order/ to say. */
struct smf_async {
    uint64_t serial; /* in its cluster, from 1 */
    const struct smf_op *op;
    const struct smf_warp *warp;
    uint32_t lanes; /* that issued it: one, but for cp.async, st.async, wgmma, tcgen05.ld and .st */
    enum smf_queue queue;
    bool uses_async_proxy;
    const struct smf_mbarrier *mbarrier; /* of SMF_OWN_MBARRIER, from its first access on */
    bool is_multicast; /* each receiver has an operation, and the first reads the source for all */
};

enum smf_access_effect { SMF_ACCESS_READS = 1, SMF_ACCESS_WRITES = 2, SMF_ACCESS_IS_ATOMIC = 4 };

enum smf_access_shape {
    SMF_SCATTERED,
    SMF_UNIFORM,    /* all 32 lanes, at `low` */
    SMF_CONTIGUOUS, /* all 32 lanes, one after another */
};

/* Up to 32 ranges of one size in one memory, before it is read or written. Lanes with a fault are
 * left out, and so are accesses to local memory, to constants and to parameters. */
struct smf_access {
    /* The instruction says these. */
    struct smf_warp *warp;
    const struct smf_op *op;           /* which has the order and the scope */
    const struct smf_address *operand; /* its state space, and its variable */
    uint32_t size, align;
    uint8_t effects;
    /* 0 if each lane is a thread's own access. Else the lanes are only pieces of one operand, and
     * these threads of the warp access all of them, or some that the manual does not name. */
    uint32_t threads;
    const struct smf_async *async; /* or NULL */
    const uint8_t *stored;         /* of a plain store: `size` bytes for each lane; else NULL */
    uint32_t made_up_values;       /* of those, by lane */

    /* The machine finds these. */
    uint8_t shape;
    bool is_stray;   /* outside its variable, so no listener hears of it */
    uint32_t failed; /* the lanes so far whose fault fails the launch */
    uint32_t lanes;
    struct smf_memory *memory;
    uint64_t low, high;    /* the offsets in it that all lie between */
    const uint32_t *steps; /* a lane's offset, less `low`; it is 0 for the others */
    /* Of a scattered access, a short cut: 0, or a bit for each word from `low` on that it touches,
     * where each lane has one word, and a higher one than the lane before. */
    uint64_t words;
};

static inline uint64_t smf_offset_of(const struct smf_access *access, unsigned lane) {
    return access->low + access->steps[lane];
}

enum smf_fault_kind {
    /* These three take effect, as on a GPU. */
    SMF_OUTSIDE_VARIABLE, /* `place` is the one that it was derived from, or else the nearest */
    SMF_IN_RESERVED,      /* the same, where it falls into the bytes before the first */
    SMF_BAD_SIZE,         /* of a bulk copy, whose odd bytes are dropped */
    /* These fail the launch. */
    SMF_OUTSIDE_MEMORY, /* the window, any allocation, the stack or the allocated tensor memory */
    SMF_AFTER_FREE,
    SMF_READ_ONLY,
    SMF_WRONG_SPACE, /* a shared offset as a generic or global address, or the reverse */
    SMF_MISALIGNED,
    /* This does neither: a lane of ldmatrix that selects no row, but that an older GPU checks. */
    SMF_SPARE_LANE_MISALIGNED,
    /* Nor does this: a matrix starts past the first row of its swizzle, whose period is `align`. */
    SMF_SWIZZLE_SHIFTED,
};

/* Of one lane. Only the first part of the access is set. */
struct smf_fault {
    enum smf_fault_kind kind;
    const struct smf_access *access;
    unsigned lane;
    enum smf_memory_kind memory;
    uint64_t address; /* a shared one has its rank; a global one is generic; else as in PTX */
    const struct smf_place *place;           /* or NULL */
    const struct smf_allocation *allocation; /* the nearest, or NULL */
};

struct smf_unwritten_read {
    uint32_t serial, lanes, size, threads;
    const struct smf_warp *warp;
    const struct smf_memory *memory;
    uint32_t offsets[SMF_LANES];
};

/* NULL if too many have come since. */
const struct smf_unwritten_read *smf_find_unwritten_read(const struct smf_cluster *cluster,
                                                         struct smf_origin origin);

enum smf_sink { SMF_INTO_GLOBAL, SMF_INTO_ADDRESS, SMF_INTO_BRANCH };

/* A value that nothing wrote reaches something that matters. */
struct smf_exposure {
    const struct smf_warp *warp;
    const struct smf_op *op;
    uint32_t lanes;
    enum smf_sink sink;
    struct smf_origin origin;
};

enum smf_fence {
    SMF_MEMORY_FENCE,        /* with the op's order and scope; membar too */
    SMF_MBARRIER_INIT_FENCE, /* releases only mbarrier.init */
    SMF_SHARED_FENCE,        /* .sync_restrict: orders only shared memory */
    SMF_ASYNC_PROXY_FENCE,   /* `number` is the enum smf_state_space, generic for all */
    SMF_TENSOR_MAP_FENCE,
    SMF_ALIAS_FENCE,
    SMF_WGMMA_FENCE,
    SMF_TCGEN05_FENCE_BEFORE,
    SMF_TCGEN05_FENCE_AFTER,
};

/* Unless it says otherwise, each has `warp`, `lanes` and `op`. */
enum smf_sync_kind {
    /* All live lanes of a warp have come to barrier `number`, with `count` threads or 0. `other` is
     * NULL, or another instruction at which some of them are. */
    SMF_BARRIER_ARRIVED,
    /* It has `block`, `number`, and in `warps` those that waited, and no warp. `is_whole_block` if
     * it is for all threads, and each warp has waited or has exited without arriving. The block's
     * barrier is still as it was. */
    SMF_BARRIER_COMPLETED,
    SMF_WARP_SYNCED, /* the lanes of one bar.warp.sync */
    SMF_CLUSTER_ARRIVED,
    SMF_CLUSTER_COMPLETED, /* it has nothing */
    SMF_CLUSTER_WAITED,
    SMF_FENCED, /* `fence` */

    /* These have `mbarrier`. Each but the last two is also an access of it. */
    SMF_MBARRIER_INITIALIZED,
    SMF_MBARRIER_INVALIDATED,
    SMF_MBARRIER_ARRIVED, /* before it counts; expect_tx and complete_tx too */
    SMF_MBARRIER_PASSED,  /* on the phase that ended last */
    /* `async` is over, before it counts. If its queue is not SMF_OWN_MBARRIER, it stands for all
     * that its lanes issued to that queue before it. */
    SMF_MBARRIER_SIGNALLED,
    SMF_PHASE_ENDED, /* it has no warp */

    SMF_ASYNC_ISSUED,    /* `async`, before its accesses */
    SMF_ASYNC_COMMITTED, /* `queue` */
    /* All but the latest `count` groups of `queue` are over, or with `is_read_only` have read their
     * sources. A queue of tcgen05 has no groups, and is over as a whole. */
    SMF_ASYNC_AWAITED,
    SMF_EXITED,

    /* What has gone wrong. */
    SMF_LANES_MISSING, /* `missing` are named or needed, and never come; it runs without them */
    SMF_UNDEFINED,     /* `reason`, a phrase that follows the thread's name */
    SMF_MBARRIER_NOT_LIVE,
    SMF_MBARRIER_OVERRUN, /* more arrivals than its phase has left */
    SMF_PHASE_MISSED,     /* the lanes waited for one that has ended, and so has the next */
    SMF_STALLED,          /* nothing can go on. It has no warp; the paths tell who waits for what */
};

struct smf_sync_event {
    enum smf_sync_kind kind;
    const struct smf_cluster *cluster;
    const struct smf_block *block;
    const struct smf_warp *warp;
    uint32_t lanes;
    const struct smf_op *op, *other;
    uint32_t number, count, warps, missing;
    bool is_whole_block, is_read_only;
    enum smf_fence fence;
    enum smf_queue queue;
    const struct smf_async *async;
    const struct smf_mbarrier *mbarrier;
    const char *reason;
};

/* Any function may be NULL. Those with a `state` are called by whichever thread runs the cluster.
 */
struct smf_listener {
    /* Gives what all clusters share; without it, that is the subscription's context. */
    void *(*start)(void *context, const struct smf_run *run);
    /* Gives the state for one cluster object; without it, that is what they share. With NULL it
     * hears of no access. */
    void *(*attach)(void *shared, const struct smf_cluster *cluster);
    /* The object starts, and ends, as one cluster of the grid. It also ends if it fails. */
    void (*begin)(void *state);
    void (*end)(void *state);
    void (*access)(void *state, const struct smf_access *access);
    void (*fault)(void *state, const struct smf_fault *fault);
    void (*exposure)(void *state, const struct smf_exposure *exposure);
    void (*sync)(void *state, const struct smf_sync_event *event);
    /* After the last cluster, by one thread: `detach` for each object, and then `finish`. */
    void (*detach)(void *state);
    void (*finish)(void *shared);
    bool (*ignores_accesses)(const void *state); /* asked once, after `attach` */
    bool wants_only_scattered;                   /* accesses */
    bool
        hears_refusals; /* `start` and `finish` are called for a launch that was not admitted too */
};

struct smf_subscription {
    const struct smf_listener *listener;
    void *context;
};

#define SMF_TELL(cluster, function, ...)                                                           \
    for (size_t told = 0; told < (cluster)->run->subscription_count; told++)                       \
        if ((cluster)->run->subscriptions[told].listener->function)                                \
    (cluster)->run->subscriptions[told].listener->function((cluster)->listeners[told], __VA_ARGS__)

#endif
