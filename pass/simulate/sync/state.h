/* What the files of this folder share. */
#ifndef SMF_SYNC_STATE_H
#define SMF_SYNC_STATE_H

#include "simulate/shared.h"
#include "simulate/sync.h"
#include "simulate/sync/mbarriers.h"

enum { SMF_BARRIER_COUNT = 16, SMF_MOST_WARPS = 32 };

/* A warp at a block barrier. */
struct smf_arrival {
    const struct smf_op *op;
    const struct smf_frame *frame;
    uint32_t lanes, waiting;
    uint32_t barrier, count; /* of threads; 0 for all */
    uint32_t votes;          /* the lanes whose predicate holds, for bar.red */
    struct smf_marks marks;  /* of the votes */
    bool is_guessed, is_chosen;
};

/* Sets of warps are by their index in the block. */
struct smf_barrier {
    uint32_t arrived, waiting;
    uint32_t count;
    const struct smf_op *first_op;
    uint32_t first_thread;
    struct smf_clock *clock; /* of the warps that did not wait */
    bool has_producers;      /* bar.arrive has been used on it */
    bool is_crowded;
    /* Of its last completion. */
    uint32_t were_arrived, were_waiting, last_count;
    uint32_t arrival_times[2][SMF_MOST_WARPS]; /* the current ones are at `turn` */
    unsigned turn;
    const struct smf_op *last_op;
};

/* A store that threads made after their last barrier, before they exited. */
struct smf_farewell {
    const struct smf_op *op;
    uint32_t thread;
    bool is_shared, is_guessed;
};

struct smf_block_sync {
    struct smf_barrier *barriers[SMF_BARRIER_COUNT];
    struct smf_clock *exited; /* only in a cluster */
    struct smf_farewell farewell;
    uint32_t warps_at_last_meeting;
    struct smf_map threads_met; /* by barrier instruction: how many it last had */
    /* The first time that warps met at different instructions, and whether it has been told. */
    struct smf_sync_event mismatch;
    bool is_mismatch_told;
};

struct smf_warp_sync {
    struct smf_arrival arrival;
    struct smf_queue *queues[SMF_QUEUE_COUNT];

    /* Its last access to shared memory or store to global memory, since its last block barrier. */
    struct smf_farewell work;
    uint32_t work_lanes;

    /* What a release fence has prepared for a relaxed store, and what a relaxed load has left for
     * an acquire fence. */
    struct smf_lane_clocks *fenced, *glimpsed;

    uint32_t cluster_arrived; /* lanes, in the current phase */
    uint32_t cluster_owing;   /* lanes that have arrived, and not yet waited */
    uint32_t cluster_arrived_at, cluster_completed_at;
    bool has_passed_cluster;

    struct smf_poll poll; /* its last wait for an mbarrier, if that failed */

    const struct smf_op *last_access; /* unless something of this folder has run since */
    uint32_t unfenced; /* lanes whose last instruction a cure puts a proxy fence after */
    bool is_at_cure;
    const struct smf_op *cure_op; /* where it has come to the barrier of a cure */
};

struct smf_sync {
    struct smf_order order;
    struct smf_block_sync *blocks;
    struct smf_warp_sync *warps;
    struct smf_names flags; /* the clock that a word's last release left, by address */
    struct smf_names mbarrier_at;
    SMF_VECTOR(struct smf_mbarrier *) mbarriers;
    struct smf_clock *cluster_gathering, *cluster_completed;
    bool is_guessed, is_chosen; /* whether some arrival or copy was made */
    bool has_fault;  /* of a barrier, and not on a guess that the contract may rule out */
    bool is_forcing; /* the run is astray, and no wait holds it up */
};

static inline struct smf_warp_sync *smf_own_sync(const struct smf_step *step) {
    return &step->machine->sync->warps[step->warp->index];
}

static inline bool smf_step_has(const struct smf_step *step, const char *modifier) {
    return smf_spelling_has(step->op->form->spelling, modifier);
}

/* Whether all lanes of a warp must come to the same barrier instruction. */
static inline bool smf_is_aligned(const struct smf_op *op) {
    return (op->form->modifiers & SMF_ALIGNED) || smf_spelling_is(op->form->spelling, "bar");
}

/* execute.c */

void smf_sync_tell(struct smf_machine *machine, struct smf_sync_event event);

/* Tells of a fault, unless a guess that the kernel may rule out led to it. */
void smf_sync_fault(struct smf_machine *machine, struct smf_sync_event event, bool is_chosen);

/* One lane's value of an operand, or `absent`. Adds its marks to `marks`, unless that is NULL. */
uint64_t smf_sync_operand(const struct smf_step *step, unsigned position, unsigned lane,
                          uint64_t absent, struct smf_marks *marks);

/* Resolves the address that is this operand. */
void smf_sync_resolve(struct smf_touch *touch, const struct smf_step *step, unsigned position,
                      unsigned space, uint32_t lanes, struct smf_demand demand);

/* barriers.c */
void smf_execute_barrier(struct smf_step *step);
void smf_barriers_after_exit(const struct smf_step *step);
/* Lets all go that wait at any barrier of the block. Returns whether there were any. */
bool smf_barriers_force(struct smf_machine *machine, struct smf_block *block);

/* meetings.c: whether the threads at a barrier are the ones that were meant to meet. */
void smf_meeting_note_work(const struct smf_step *step, bool is_shared);
void smf_meeting_note_exit(const struct smf_step *step);
void smf_meeting_judge(struct smf_machine *machine, const struct smf_block *block,
                       const struct smf_barrier *barrier);
void smf_meeting_block_ended(struct smf_machine *machine, const struct smf_block *block);

/* cluster.c */
void smf_execute_cluster_barrier(struct smf_step *step);
void smf_cluster_after_exit(const struct smf_step *step);

/* flags.c */
void smf_execute_fence(struct smf_step *step);
void smf_flags_access(const struct smf_touch *touch);
/* As an instruction does that releases or acquires, or as a relaxed one does. */
void smf_flags_publish(const struct smf_step *step, uint32_t lanes, bool releases,
                       struct smf_clock **into);
void smf_flags_observe(const struct smf_step *step, uint32_t lanes, bool acquires,
                       struct smf_clock *clock);

/* queues.c */
struct smf_async *smf_queue_issue(const struct smf_step *step, enum smf_queue_kind kind);
void smf_execute_group(struct smf_step *step);
/* All that the lanes have issued is over when the signal is. */
void smf_queue_signal(const struct smf_step *step, enum smf_queue_kind kind, uint32_t lanes,
                      const struct smf_signal *signal);
/* As a commit and a wait for all groups. */
void smf_queue_drain(const struct smf_step *step, enum smf_queue_kind kind);

/* copies.c */
void smf_execute_async_copy(struct smf_step *step);
void smf_execute_async_store(struct smf_step *step);
void smf_execute_bulk_copy(struct smf_step *step);
void smf_execute_tensor_copy(struct smf_step *step);
void smf_execute_tensor_map(struct smf_step *step);
void smf_execute_cancel_cluster(struct smf_step *step);

/* matrices.c */
void smf_execute_wgmma(struct smf_step *step);
void smf_execute_tcgen05(struct smf_step *step);

#endif
