/* Follows the branches of a trial. It counts the visits of each basic block, carries the made-up
 * mark through control flow, and ends a trial that has nothing more to show. */
#ifndef SMF_WATCH_H
#define SMF_WATCH_H

#include "explore/trial.h"

/* Start with the first two set. */
struct smf_watch {
    struct smf_subject *subject;
    struct smf_trial *trial;
    struct smf_map warps; /* the open branches of each cluster's */
    const struct smf_cluster *cluster;
    struct smf_open_branches *open; /* of that one, by warp */
    uint64_t deadline;              /* for reaching the block that is wanted; 0 for none */
    uint64_t faults;
    bool has_news;
};

/* A cluster starts. */
void smf_watch_begin(struct smf_watch *watch, const struct smf_cluster *cluster);

/* As the machine's `watch`. */
void smf_watch_op(struct smf_watch *watch, struct smf_warp *warp, const struct smf_op *op);

#endif
