/* What the core of the machine shares: making clusters, and choosing what runs next. */
#ifndef SMF_SCHEDULE_H
#define SMF_SCHEDULE_H

#include "machine/execute.h"

/* cluster.c */

/* What all the clusters of an admitted launch share. */
void smf_run_prepare(struct smf_run *run);
/* Fills in an object of zeros, whose `run` and `arena` are set. */
void smf_cluster_make(struct smf_cluster *cluster);
/* Makes it the cluster of the grid that its `number` says. */
void smf_cluster_begin(struct smf_cluster *cluster);
/* At least so many bytes, aligned as a slot. What it held is lost. */
uint8_t *smf_buffer_of(struct smf_cluster *cluster, struct smf_buffer *buffer, size_t size);

/* frames.c */

/* The frame of the lanes' call, which they share with any that made the same. `caller` and `call`
 * are NULL for the kernel. */
struct smf_frame *smf_frame_enter(struct smf_warp *warp, const struct smf_instance *instance,
                                  struct smf_frame *caller, const struct smf_op *call,
                                  uint32_t lanes);
void smf_frame_leave(struct smf_warp *warp, struct smf_frame *frame, uint32_t lanes);
/* Returns false, having failed the launch, if a stack cannot be so large. */
bool smf_grow_stack(struct smf_warp *warp, const struct smf_op *op, uint64_t bytes);

/* paths.c */

static inline uint32_t smf_rank_of_edge(const struct smf_op *from, const struct smf_op *to) {
    return to->rank <= from->rank ? to->loop_rank : to->rank;
}

/* Makes the running lanes of the path that is next. Returns false if none can run. */
bool smf_pick_path(struct smf_warp *warp);
/* Lets ready lanes pass those that wait for other threads. Returns whether there were any. */
bool smf_let_lanes_pass(struct smf_warp *warp);

/* interpreter.c: runs it until it waits, or its turn is over. Returns whether anything ran. */
bool smf_run_warp(struct smf_warp *warp);

/* marks.c: for a warp that has some. `lanes` are those that the guard lets through. */
void smf_run_marked(struct smf_warp *warp, const struct smf_op *op, uint32_t lanes);
void smf_note_guard(struct smf_warp *warp, const struct smf_op *op);

/* scheduler.c */

enum smf_turn {
    SMF_CLUSTER_ENDED,
    SMF_CLUSTER_PAUSED,  /* after a while; it can go on */
    SMF_CLUSTER_WAITING, /* for another to change global memory */
};

/* With `is_last_hope` no other cluster can change anything, and so this one does not wait. */
enum smf_turn smf_run_cluster(struct smf_cluster *cluster, bool is_last_hope);
/* Of a warp's registers. */
uint64_t smf_hash_registers(const struct smf_warp *warp);

/* control.c */
void smf_exit_lanes(struct smf_warp *warp, const struct smf_op *op, uint32_t lanes);

/* barriers.c: exited lanes are waited for no more. */
void smf_barriers_note_exit(struct smf_warp *warp);

/* mbarriers.c. Each returns whether there was anything to do. */
bool smf_deliver_signal(struct smf_cluster *cluster);
bool smf_fail_waits(struct smf_cluster *cluster);

/* specials.c: for mov. The op's `mode` is the enum smf_special. */
void smf_read_special(struct smf_warp *warp, const struct smf_op *op, uint32_t lanes);
/* Clusters whose numbers differ by a multiple of this have the same %smid, and may take turns at
 * memory that it selects. It is 0 if none do, or the kernel does not ask. */
uint32_t smf_multiprocessor_period(const struct smf_run *run);

/* system_calls.c: the handler of a function that the driver supplies, or NULL. Its op's `data` is a
 * struct smf_call. */
smf_handler smf_system_call(struct smf_binder *binder, struct smf_text name, size_t arguments);

struct smf_call {
    const struct smf_code *callee; /* NULL for a call through the op's one slot */
    struct smf_text name;          /* only of a function of libdevice */
    size_t result_count, argument_count;
    struct smf_parameter_place *results, *arguments; /* in the caller's local memory */
};

#endif
