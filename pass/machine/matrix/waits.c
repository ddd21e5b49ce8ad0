/* The fences, commits and waits of wgmma and tcgen05. The machine has moved the data already, so
 * these only tell the listeners, or signal an mbarrier. */
#include "machine/families.h"
#include "machine/matrix/fragments.h"
#include "machine/matrix/state.h"
#include "machine/matrix/tensor_memory.h"

static void tell(struct smf_warp *warp, const struct smf_op *op, uint32_t lanes) {
    struct smf_sync_event event = *(const struct smf_sync_event *)op->data;
    event.lanes = lanes;
    event.op = op;
    smf_tell_sync(warp, event);
}

static smf_handler telling(struct smf_binder *binder, struct smf_sync_event event) {
    binder->op.data = memcpy(smf_binder_alloc(binder, 1, sizeof event), &event, sizeof event);
    return tell;
}

static smf_handler fence(struct smf_binder *binder, enum smf_fence kind) {
    return telling(binder, (struct smf_sync_event){.kind = SMF_FENCED, .fence = kind});
}

static smf_handler await(struct smf_binder *binder, enum smf_queue queue, int64_t count) {
    smf_take_whole_warp(binder);
    return telling(binder, (struct smf_sync_event){.kind = SMF_ASYNC_AWAITED,
                                                   .queue = queue,
                                                   .count = (uint32_t)count});
}

static smf_handler bind_wgmma_fence(struct smf_binder *binder) {
    smf_take_whole_warp(binder);
    return fence(binder, SMF_WGMMA_FENCE);
}

static void commit_group(struct smf_warp *warp, const struct smf_op *op, uint32_t lanes) {
    tell(warp, op, lanes);
    smf_warpgroup_commits(warp);
}

static smf_handler bind_commit_group(struct smf_binder *binder) {
    smf_take_whole_warp(binder);
    telling(binder,
            (struct smf_sync_event){.kind = SMF_ASYNC_COMMITTED, .queue = SMF_WGMMA_GROUPS});
    return commit_group;
}

/* It gives up when nothing else can run, and leaves the rest to the check of the warpgroup. */
static void wait_group(struct smf_warp *warp, const struct smf_op *op, uint32_t lanes) {
    const struct smf_sync_event *event = op->data;
    if (!(warp->impatient & lanes) && smf_warpgroup_is_behind(warp, event->count)) {
        smf_park(warp, lanes, SMF_AT_WARPGROUP);
        return;
    }
    warp->impatient &= ~lanes;
    tell(warp, op, lanes);
}

static smf_handler bind_wait_group(struct smf_binder *binder) {
    binder->op.flags |= SMF_MAY_WAIT;
    await(binder, SMF_WGMMA_GROUPS, smf_immediate(binder));
    return wait_group;
}

static smf_handler bind_tcgen05(struct smf_binder *binder) {
    int wait = smf_take_one(binder, "wait::ld wait::st");
    if (wait >= 0)
        return await(binder, wait ? SMF_TCGEN05_STORES : SMF_TCGEN05_LOADS, 0);
    int side = smf_take_one(binder, "fence::before_thread_sync fence::after_thread_sync");
    return side < 0 ? NULL
                    : fence(binder, side ? SMF_TCGEN05_FENCE_AFTER : SMF_TCGEN05_FENCE_BEFORE);
}

static void commit(struct smf_warp *warp, const struct smf_op *op, uint32_t lanes) {
    const uint64_t base = op->addresses->space == SMF_IN_GENERIC ? SMF_SHARED_BASE : 0;
    uint64_t addresses[SMF_LANES];
    smf_addresses(warp, op, op->addresses, addresses);
    SMF_EACH_LANE (lane, lanes) {
        struct smf_signal signal = {smf_async_issue(warp, op, 1U << lane, SMF_TCGEN05_OPS, true),
                                    .arrivals = 1};
        bool is_multicast = op->slot_count > 1;
        SMF_EACH_LANE (rank,
                       is_multicast ? (uint32_t)smf_agreed(warp, op, 1, 1U << lane, "mask") : 1) {
            /* Triton 3.6 gives an offset with no state space, and ptxas takes the low half alone.
             */
            uint64_t address = addresses[lane] + (addresses[lane] <= UINT32_MAX ? base : 0);
            if (is_multicast)
                address = base + ((uint64_t)rank << SMF_RANK_SHIFT) + (address & SMF_OFFSET_MASK);
            signal.mbarrier = smf_mbarrier_at(warp, op, op->addresses, lane, address);
            smf_signal_later(warp->cluster, signal);
        }
    }
}

static smf_handler bind_commit(struct smf_binder *binder) {
    smf_take_cta_group(binder);
    smf_take_order(binder, SMF_RELEASE, SMF_SCOPE_CLUSTER);
    smf_address(binder, smf_take_space(binder));
    if (smf_take(binder, "multicast::cluster"))
        smf_source(binder, SMF_B16);
    binder->op.flags |= SMF_TOUCHES_SHARED;
    return smf_take(binder, "mbarrier::arrive::one") && smf_take(binder, "b64") ? commit : NULL;
}

void smf_matrix_warp_ended(struct smf_warp *warp) {
    if (warp->cluster->matrix && warp->cluster->matrix->warpgroups)
        smf_warpgroup_left(warp);
    if (warp->block->tensor && !warp->block->live_warps)
        smf_tensor_memory_left(warp->block);
}

const struct smf_instruction_row smf_matrix_wait_rows[] = {
    {"wgmma.fence", bind_wgmma_fence},
    {"wgmma.commit_group", bind_commit_group},
    {"wgmma.wait_group", bind_wait_group},
    {"tcgen05.commit", bind_commit},
    {"tcgen05", bind_tcgen05},
    {NULL, NULL},
};
