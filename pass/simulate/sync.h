/* The instructions by which threads wait for each other, and the asynchronous ones. */
#ifndef SMF_SYNC_H
#define SMF_SYNC_H

#include "simulate/order/flights.h"

enum smf_sync_kind {
    /* Lanes of one warp are at `op` and at `other`. */
    SMF_WARP_SPLIT,
    /* A warp-wide instruction names `other_thread`, which never comes. */
    SMF_LANE_MISSING,
    /* `other_thread` passed the barrier by, and ran `other`, which follows it. */
    SMF_BARRIER_SKIPPED,
    /* The barriers `op` and `other` released each other, and the threads stayed out of step. */
    SMF_OUT_OF_STEP,
    /* The same, but no harm came of it. */
    SMF_BARRIERS_PAIRED,
    /* `actual` threads come round to a barrier that `expected` met at before; the rest have exited.
     */
    SMF_BARRIER_THINNED,
    /* They give one barrier the counts `expected` and `actual`. */
    SMF_COUNTS_DIFFER,
    /* More warps can come to a barrier than it counts. */
    SMF_BARRIER_CROWDED,

    /* `actual` threads of `expected` have come; `other_thread` is at `other`, if that is set. */
    SMF_STUCK_AT_BARRIER,
    SMF_STUCK_AT_CLUSTER_BARRIER,
    SMF_STUCK_AT_MBARRIER,
    /* The phase that it waits for has ended, and so has the next. */
    SMF_PHASE_MISSED,
    SMF_TOO_MANY_ARRIVALS,

    SMF_PROXY_FENCED, /* by `step` */
    SMF_LANES_EXITED, /* `step` has those lanes */
    /* `op` signals an mbarrier of a block that has ended without waiting for it. */
    SMF_COPY_ABANDONED,
};

struct smf_sync_event {
    enum smf_sync_kind kind;
    const struct smf_step *step;
    const struct smf_op *op, *other;
    uint32_t thread, other_thread;
    uint32_t barrier, expected, actual;
    const struct smf_mbarrier *mbarrier; /* see simulate/sync/mbarriers.h */
    bool is_guessed;
};

/* For listeners. */

struct smf_order *smf_sync_order(const struct smf_machine *machine);

/* Whether a cluster barrier lies between the moment and this thread, if only a relaxed one. That
 * orders no data, but does show that a block has started, or that an instruction has run. */
bool smf_sync_cluster_passed(const struct smf_machine *machine, uint32_t thread,
                             struct smf_moment moment);

/* What the machine calls. */

struct smf_sync *smf_sync_make(struct smf_machine *machine);

/* For every action from SMF_DO_BARRIER on. */
void smf_sync_execute(struct smf_step *step);

/* The lanes of a warp barrier have all come. A warp whose lanes name several groups gives a call
 * for each. */
void smf_sync_lanes_met(const struct smf_step *step, uint32_t lanes);

/* Whether one of the lanes waits for an mbarrier or its cluster, which is then the one to blame. */
bool smf_sync_holds_up(const struct smf_machine *machine, const struct smf_warp *warp,
                       uint32_t lanes);

/* A warp-wide instruction names `missing` lanes that are alive and can never come. It then runs
 * without them. */
void smf_sync_lanes_missed(const struct smf_step *step, uint32_t missing);

/* The step's lanes are gone from the warp's `alive` and the block's `live_warps`. */
void smf_sync_lanes_exited(const struct smf_step *step);

/* After a load, store or atomic of shared memory, and before the listeners hear of it. */
struct smf_touch;
void smf_sync_access(const struct smf_touch *touch);

/* A guess decides whether the step's lanes run an instruction that can end a wait. */
void smf_sync_guessed(const struct smf_step *step);

/* After a store or atomic of global memory. */
void smf_sync_stored(const struct smf_step *step);

/* In a trial with a cure, before each instruction. Returns false if the path cannot go on yet. */
bool smf_sync_apply_cure(struct smf_step *step);

/* No path can go on, even with lanes released and with impatient waits. Returns whether it made one
 * ready; if not, the run ends as "partial". */
bool smf_sync_stalled(struct smf_machine *machine);

#endif
