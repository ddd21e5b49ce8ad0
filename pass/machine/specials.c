/* The special registers. */
#include "machine/schedule.h"

enum { TICKS_BETWEEN_READS = 1000 };

/* Those with an x, a y and a z. */
static uint32_t component(const struct smf_warp *warp, uint32_t special) {
    const struct smf_run *run = warp->cluster->run;
    uint32_t axis = special % 3;
    switch (special - axis) {
    case SMF_NTID:
        return run->request.block[axis];
    case SMF_CTAID:
        return warp->block->position[axis];
    case SMF_NCTAID:
        return run->request.grid[axis];
    case SMF_CLUSTER_CTAID:
        return warp->block->position[axis] % run->cluster_shape[axis];
    case SMF_CLUSTER_NCTAID:
        return run->cluster_shape[axis];
    case SMF_CLUSTERID:
        return warp->cluster->position[axis];
    default:
        return run->clusters[axis];
    }
}

/* How many have multiprocessors of their own. */
static uint32_t clusters_in_wave(const struct smf_run *run) {
    const uint32_t *shape = run->cluster_shape;
    return run->machine->settings.multiprocessors / (shape[0] * shape[1] * shape[2]);
}

uint32_t smf_multiprocessor_period(const struct smf_run *run) {
    uint32_t wave = clusters_in_wave(run);
    if (run->cluster_count <= wave || run->request.is_cooperative)
        return 0;
    SMF_EACH (instance, run->kernel->instances)
        SMF_EACH (op, (*instance)->code->ops)
            if (op->run == smf_read_special && op->mode == SMF_SMID)
                return wave;
    return 0;
}

static uint64_t uniform_value(const struct smf_warp *warp, uint32_t special) {
    struct smf_cluster *cluster = warp->cluster;
    const struct smf_run *run = cluster->run;
    uint32_t own_window = warp->block->rank << SMF_RANK_SHIFT;
    switch (special) {
    case SMF_WARPID:
        return warp->index_in_block;
    case SMF_NWARPID:
        return run->machine->target.resident_warps;
    case SMF_SMID: {
        uint32_t wave = clusters_in_wave(run);
        return wave ? (cluster->number % wave * cluster->block_count) + warp->block->rank : 0;
    }
    case SMF_NSMID:
        return run->machine->settings.multiprocessors;
    case SMF_GRIDID:
        return run->machine->launches;
    case SMF_CLUSTER_CTARANK:
        return warp->block->rank;
    case SMF_CLUSTER_NCTARANK:
        return cluster->block_count;
    case SMF_IS_EXPLICIT_CLUSTER:
        return run->is_explicit_cluster;
    case SMF_DYNAMIC_SMEM_SIZE:
        return run->request.dynamic_bytes;
    case SMF_TOTAL_SMEM_SIZE:
        return smf_align_up(run->window_bytes - run->kernel->reserved_bytes, 128);
    case SMF_AGGR_SMEM_SIZE:
        return smf_align_up(run->window_bytes, 128);
    case SMF_RESERVED_BEGIN:
    case SMF_RESERVED_0:
        return own_window;
    case SMF_RESERVED_END:
        return own_window + SMF_WINDOW_ALIGN;
    case SMF_RESERVED_CAP:
        return SMF_WINDOW_ALIGN;
    case SMF_RESERVED_1:
        return own_window + SMF_RESERVED_SCRATCH;
    case SMF_CLOCK:
        return cluster->steps + (cluster->clock += TICKS_BETWEEN_READS);
    case SMF_CLOCK_HIGH:
        return (cluster->steps + cluster->clock) >> 32;
    case SMF_WORKSPACE_HIGH:
        return run->workspace >> 32;
    case SMF_WORKSPACE_LOW:
        return (uint32_t)run->workspace;
    default:
        return special < SMF_LANEID ? component(warp, special) : 0;
    }
}

static uint32_t lane_value(const struct smf_warp *warp, uint32_t special, unsigned lane) {
    uint32_t own = 1U << lane;
    switch (special) {
    case SMF_LANEID:
        return lane;
    case SMF_LANEMASK_EQ:
        return own;
    case SMF_LANEMASK_LT:
        return own - 1;
    case SMF_LANEMASK_LE:
        return own | (own - 1);
    case SMF_LANEMASK_GT:
        return ~(own | (own - 1));
    case SMF_LANEMASK_GE:
        return ~(own - 1);
    default:
        return warp->cluster->run
            ->thread_ids[(((warp->index_in_block * 3) + special) * SMF_LANES) + lane];
    }
}

void smf_read_special(struct smf_warp *warp, const struct smf_op *op, uint32_t lanes) {
    const struct smf_run *run = warp->cluster->run;
    uint32_t special = op->mode;
    uint32_t *words = smf_u32(warp, op, 0);
    bool is_word = op->slots[0].bytes == 4;
    bool varies = special < SMF_NTID || special == SMF_LANEID ||
                  (special >= SMF_LANEMASK_EQ && special <= SMF_LANEMASK_GE);
    uint64_t value = varies ? 0 : uniform_value(warp, special);
    if (is_word && special < SMF_NTID) {
        memcpy(words,
               run->thread_ids + ((size_t)((warp->index_in_block * 3) + special) * SMF_LANES),
               SMF_SLOT_BYTES);
    } else if (is_word && !varies) {
        SMF_ALL (lane)
            words[lane] = (uint32_t)value;
    } else {
        SMF_EACH_LANE (lane, lanes)
            smf_put(warp, op, 0, lane, varies ? lane_value(warp, special, lane) : value);
    }
    if (run->made_up_specials >> special & 1)
        smf_mark_made_up(warp, op->slots[0], lanes);
}
