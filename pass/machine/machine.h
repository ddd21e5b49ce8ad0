/* The state of a launch that is running: its clusters, blocks, warps and their lanes.
 *
 * A cluster is the unit of work, and has one block unless the launch says otherwise. One host
 * thread at a time runs it, so only what hangs on the launch is shared between threads. */
#ifndef SMF_MACHINE_H
#define SMF_MACHINE_H

#include "machine/kernel.h"
#include "machine/memory.h"

#include <pthread.h>
#include <stdatomic.h>

enum {
    SMF_MOST_WARPS = 32, /* of a block */
    SMF_BARRIERS = 16,
    /* A shared address has its block's rank in the cluster from this bit on, as on a GPU. */
    SMF_RANK_SHIFT = 24,
    SMF_OFFSET_MASK = (1 << SMF_RANK_SHIFT) - 1,
    SMF_RESERVED_SCRATCH = 64, /* where cooperative groups start in the reserved bytes */
};

/* The read of bytes that nothing had written. */
struct smf_origin {
    const struct smf_op *op;
    uint32_t serial; /* for smf_find_unwritten_read */
};

/* Of a register, each as a mask of lanes. */
struct smf_marks {
    uint32_t made_up;
    uint32_t unwritten; /* the frame's `unwritten_bits` tells which of their bits */
    uint32_t numbers;   /* of those, the lanes whose value was computed as one number */
    struct smf_origin origin;
    bool is_raw; /* the unwritten bits have only been copied, as a struct's padding is */
};

/* One call of a function, by some lanes of a warp. */
struct smf_frame {
    const struct smf_instance *instance;
    struct smf_frame *caller;
    const struct smf_op *call; /* in the caller */
    uint32_t lanes, depth;
    uint32_t local_base, local_end;
    uint8_t *registers;
    struct smf_marks *marks; /* by slot; NULL until one is marked */
    uint8_t *unwritten_bits; /* laid out as the registers; NULL until some are */
    struct smf_frame *next;  /* of the warp's, or among the spare ones */
};

enum smf_wait {
    SMF_READY,
    /* For other lanes of the warp, which therefore run on. */
    SMF_AT_WHOLE_WARP_OP,
    SMF_AT_COLLECTIVE,
    SMF_AT_BARRIER,
    /* For other threads. The rest of the warp stays behind them as long as anything else runs. */
    SMF_AT_CLUSTER_BARRIER,
    SMF_AT_MBARRIER,
    SMF_AT_WARPGROUP,     /* wgmma.wait_group, until the other warps have committed too */
    SMF_AT_TENSOR_MEMORY, /* tcgen05.alloc, until enough columns are free */
};

/* Lanes that are at one instruction, and are not running. */
struct smf_path {
    const struct smf_op *op;
    struct smf_frame *frame;
    uint32_t lanes, rank;
    uint8_t wait;
    bool gives_way; /* it spins or waits, and has let the others pass */
};

struct smf_warp {
    /* The lanes that are running. */
    uint8_t *banks[2];  /* by enum smf_bank */
    uint32_t watched;   /* SMF_WATCHED if the machine has a `watch` */
    uint32_t attention; /* the op flags for which the plain loop stops */
    uint32_t lanes;
    const struct smf_op *op;
    struct smf_frame *frame;
    /* While an op runs, the lanes in which any of its sources is made up, and those in which an
     * address is. */
    uint32_t made_up_sources, made_up_addresses;
    uint32_t steered; /* the lanes whose way here hangs on a made-up value */

    struct smf_block *block;
    struct smf_cluster *cluster;
    uint32_t index, index_in_block; /* a thread's number in its cluster is index * 32 + lane */
    uint32_t threads, live;         /* the lanes that there are, and that have not exited */
    bool has_marks;                 /* in some register */
    bool ends_turn;                 /* so that the other warps run first */
    bool is_spinning, spins_on_atomic;
    uint32_t slice;     /* the loops that it may still go round in this turn */
    uint32_t loops;     /* those of all its turns; see smf_loops_run */
    uint32_t join_rank; /* the running lanes stop at this rank, where others are */
    bool has_moved;     /* the running lanes have jumped, parked or exited */

    uint32_t path_count;
    struct smf_path paths[SMF_LANES];
    struct smf_frame *frames;
    struct smf_memory local; /* each lane has `local_stride` bytes of it */
    uint32_t local_stride;
    struct smf_origin stack_origin; /* of the unwritten bits that went to it last */
    uint64_t polls[16]; /* hashes of what it has read lately in order to decide a branch */
    const struct smf_op *polled;
    /* Its last access that was no load of global memory. */
    const struct smf_op *worked;
    uint32_t working_lanes;
    bool has_worked_on_shared;

    struct smf_exchange *exchange; /* see collectives.c */
    uint32_t exchange_lanes, exchange_done;
    struct {
        const struct smf_op *op, *other; /* the first that a lane came to, and any that differs */
        uint32_t lanes, number, count, votes;
        uint32_t reduced, result; /* the lanes that have yet to collect the result of a bar.red */
        bool has_arrived, has_made_up_votes, is_result_made_up;
    } barrier;
    uint32_t cluster_arrived, cluster_passable;
    uint32_t woken;        /* lanes whose mbarrier has ended its phase */
    uint32_t failed_waits; /* lanes whose last wait on one did not pass */
    const struct smf_op *failed_wait;
    uint32_t impatient;                    /* lanes whose try_wait is to give up */
    uint32_t awaited_mbarriers[SMF_LANES]; /* the offset that each lane last failed to pass */
    uint32_t missing_excused;              /* lanes that go on without those that never came */
};

/* Grows by one each time that some of the warp's lanes jump back. */
static inline uint32_t smf_loops_run(const struct smf_warp *warp) {
    return warp->loops - warp->slice;
}

struct smf_barrier {
    uint32_t arrived, waiting; /* masks of warps */
    uint32_t arrivals;         /* in threads, by whole warps */
    uint32_t count;            /* 0 for the whole block */
    uint32_t voters, votes;
    bool has_made_up_votes;
    const struct smf_op *op; /* of the first arrival */
};

struct smf_mbarrier {
    struct smf_block *block;
    uint32_t offset;
    uint32_t index; /* among the cluster's, from 0 */
    bool is_live;
    bool is_made_up; /* some count that it was given is */
    uint32_t phase;  /* how many have ended */
    int32_t expected, pending;
    int64_t expected_bytes, arrived_bytes; /* in this phase */
    const struct smf_op *initializer, *last_expectation;
    uint32_t waiting; /* a mask of warps */
};

struct smf_block {
    struct smf_cluster *cluster;
    uint32_t rank;
    uint32_t position[3]; /* in the grid */
    uint64_t number;      /* the same, linear */
    struct smf_warp *warps;
    uint32_t live_warps; /* a mask */
    struct smf_memory shared;
    struct smf_barrier barriers[SMF_BARRIERS];
    struct smf_mbarrier **mbarriers;  /* by offset / 8; NULL until there is one */
    struct smf_tensor_memory *tensor; /* NULL until it is used; kept when the block is reused */
};

struct smf_signal;
struct smf_sync_event;
struct smf_subscription;

/* When one has ended, the same object serves for another of the launch. */
struct smf_cluster {
    struct smf_run *run;
    struct smf_arena *arena; /* lasts as long as the launch */
    uint64_t number;         /* linear, in the grid */
    uint32_t position[3];
    uint32_t block_count, warp_count;
    struct smf_block *blocks;
    struct smf_warp *warps;
    uint32_t live_warps; /* a count */

    enum smf_simd simd;
    struct smf_quick_access *quick;

    void **listeners; /* the state of each of the run's */
    struct smf_hearer {
        void (*access)(void *state, const struct smf_access *access);
        void *state;
    } *hearers[2]; /* of regular and of scattered accesses; each list ends with zeros */
    struct smf_sync_hearer {
        void (*sync)(void *state, const struct smf_sync_event *event);
        void *state;
    } *sync_hearers;

    enum smf_launch_status status;
    const struct smf_op *failed_op;
    const char *failure; /* for a status that is no fault of the program: what could not be done */
    uint64_t steps;      /* instructions of a warp */
    uint64_t last_step;  /* after a fault it runs on a little, for what else is wrong */
    uint64_t clock;
    uint64_t async_count;

    /* For telling work from waiting: see scheduler.c. */
    uint64_t activity, repeats, rounds;
    struct {
        uint64_t rounds, first_step, state, failed_waits;
    } idle;
    uint32_t pauses;
    bool polls_global, polls_host; /* while idle */
    bool has_polled_global, is_abandoned;
    uint64_t seen_progress;
    /* The next so many clusters are this object's too; and those that it has run before this. */
    struct {
        uint64_t left, done, steps;
    } batch;
    struct smf_cluster *next;

    SMF_VECTOR(struct smf_mbarrier *) mbarriers;
    SMF_VECTOR(struct smf_signal) signals;
    size_t delivered;
    struct smf_allocation *recent[64]; /* by op */
    struct smf_matrix_state *matrix;   /* NULL until it is used */
    struct smf_map spare_frames;       /* by instance */
    struct smf_unwritten_read *unwritten_reads;
    uint32_t unwritten_read_count, copy_count;
    struct smf_unwritten_copy {
        const struct smf_memory *memory;
        uint64_t low, high;
        struct smf_origin origin;
    } copies[16];     /* the latest stores of unwritten bits */
    uint8_t *staging; /* see copies/transfer.c */
    size_t staging_bytes;
    struct smf_buffer {
        uint8_t *bytes;
        size_t size;
    } saved, trial;
    struct smf_arena *call_arena; /* for one printf; NULL before the first */
    pthread_mutex_t *held;        /* so that it can be released if memory runs out */
};

/* A tensor copy has met a map whose box is made up. */
struct smf_unknown_map {
    const struct smf_warp *warp;
    const struct smf_op *op;
    uint64_t address; /* generic */
    uint32_t kind;    /* the enum smf_tensor_kind that the instruction needs */
    uint32_t rank;
    uint32_t rows;                       /* 4 for gather4 and scatter4, whose box has one; else 0 */
    uint32_t shared_offset;              /* of the box in its window */
    const struct smf_mbarrier *mbarrier; /* that a load signals; else NULL */
};

/* What a launch needs of its device. */
struct smf_machine {
    struct smf_device_settings settings;
    struct smf_target target;
    struct smf_address_space space;
    uint64_t launches;
    /* NULL, or a last chance to map an address that a kernel uses. Only for one job. */
    void (*unmapped)(void *context, const struct smf_access *access, uint64_t address);
    /* NULL, or what is told of each access to a mapping that has a `fetch`, on any thread. */
    void (*touched)(void *context, const struct smf_access *access);
    /* NULL, or what encodes into `map` one that serves for this copy. If it returns false, the
     * instruction is unsupported. Only for one job. */
    bool (*unknown_map)(void *context, const struct smf_unknown_map *unknown, void *map);
    /* NULL, or what stands in for a function of libdevice that no unit defines. */
    void (*libdevice)(void *context, struct smf_warp *warp, const struct smf_op *op,
                      uint32_t lanes);
    /* NULL, or what is called before each op of SMF_WATCHED, for the warp's running lanes. It keeps
     * the warp's `steered`, and may halt it. Only for one job. */
    void (*watch)(void *context, struct smf_warp *warp, const struct smf_op *op);
    void *context;
};

enum { SMF_WATCHED = SMF_JOINS | SMF_GUARDED | SMF_BRANCHES | SMF_ENDS };

/* One launch. */
struct smf_run {
    struct smf_machine *machine;
    struct smf_loaded_kernel *kernel;
    struct smf_launch_request request; /* `kernel` is not read */
    const struct smf_subscription *subscriptions;
    size_t subscription_count;
    uint64_t budget; /* of steps for each cluster; 0 for none */
    /* NULL, or a byte for each of the parameters' that is not 0 if it is made up. */
    uint8_t *made_up_parameters;
    uint64_t made_up_specials; /* a bit for each enum smf_special */
    bool ignores_global_races; /* so plain accesses to global memory need no shadow */
    /* Its memory is a copy of another device's, which goes on running, and whose tensor maps and
     * function pointers mean nothing here. */
    bool is_on_copy;
    /* Lasts until the caller has read the outcome; for use under `lock`, or before and after. */
    struct smf_arena *arena;

    /* Set by smf_run_launch. */
    uint32_t cluster_shape[3], clusters[3]; /* in blocks, and in the grid */
    uint32_t threads, warps_in_block;
    uint32_t window_bytes;
    uint64_t cluster_count, resident_clusters, workspace;
    bool is_explicit_cluster;
    uint32_t *thread_ids; /* x, y and z of each warp, as slots */
    void **listeners;     /* what each gave for the whole launch */
    struct smf_allocation parameters;
    struct smf_cluster **made_clusters;
    pthread_mutex_t lock;

    /* The outcome. */
    enum smf_launch_status status;
    uint64_t failed_cluster; /* the lowest; UINT64_MAX if none */
    const struct smf_op *failed_op;
    const char *failure;
    uint64_t clusters_run, steps;
};

static inline uint32_t smf_thread_of(const struct smf_warp *warp, unsigned lane) {
    return (warp->index * SMF_LANES) + lane;
}

/* Each locks or unlocks for the cluster, which holds one lock at most. */
static inline void smf_lock(struct smf_cluster *cluster, pthread_mutex_t *lock) {
    pthread_mutex_lock(lock);
    cluster->held = lock;
}

static inline void smf_unlock(struct smf_cluster *cluster) {
    pthread_mutex_unlock(cluster->held);
    cluster->held = NULL;
}

/* launch.c */

/* Why a GPU would refuse the request, or SMF_LAUNCH_DONE. Fills in the shapes. */
enum smf_launch_status smf_run_admit(struct smf_run *run);
unsigned smf_occupancy(const struct smf_target *target, uint32_t threads, uint64_t shared_bytes);

/* dispatch.c: admits it, runs it on the machine's jobs, and fills in the outcome. Memory that runs
 * out in a cluster is a status; elsewhere it abandons the run's arena. */
void smf_run_launch(struct smf_run *run);
/* Frees its clusters before its arena does, and with them its `failure`. */
void smf_run_release(struct smf_run *run);

/* instructions.c */
extern const struct smf_instruction_set smf_instructions;

#endif
