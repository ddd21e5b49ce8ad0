/* What the matrix instructions keep for a cluster. */
#ifndef SMF_MATRIX_STATE_H
#define SMF_MATRIX_STATE_H

#include "machine/execute.h"

enum { SMF_WARPGROUP = 4 /* warps */ };

struct smf_matrix_state {
    struct smf_product *product;
    struct smf_backlog *backlogs;      /* of wgmma's A and B */
    const struct smf_op *next_product; /* NULL, or the wgmma that they wait for */
    uint64_t cluster_number;           /* in which */
    struct smf_warpgroup *warpgroups;  /* see warpgroups.c */
};

static inline struct smf_matrix_state *smf_matrix_state(struct smf_cluster *cluster) {
    if (!cluster->matrix)
        cluster->matrix = SMF_NEW(cluster->arena, struct smf_matrix_state);
    return cluster->matrix;
}

/* warpgroups.c: the warp runs a wgmma, as the rest of its warpgroup must. */
void smf_warpgroup_runs(struct smf_warp *warp, const struct smf_op *op, uint32_t lanes,
                        const uint64_t descriptors[2]);
void smf_warpgroup_commits(struct smf_warp *warp);
/* Whether another warp has yet to commit one of this warp's groups, but for the latest. */
bool smf_warpgroup_is_behind(const struct smf_warp *warp, uint32_t pending);
void smf_warpgroup_left(struct smf_warp *warp);

#endif
