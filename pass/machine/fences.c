/* fence and membar. The machine's memory is always in order, so they only tell the listeners. */
#include "machine/families.h"

enum { SPACE_SHIFT = 8 };

static void fence(struct smf_warp *warp, const struct smf_op *op, uint32_t lanes) {
    smf_tell_sync(warp, (struct smf_sync_event){.kind = SMF_FENCED,
                                                .lanes = lanes,
                                                .op = op,
                                                .fence = op->mode & ((1U << SPACE_SHIFT) - 1),
                                                .number = op->mode >> SPACE_SHIFT});
}

static smf_handler bind_proxy_fence(struct smf_binder *binder) {
    static const enum smf_fence kinds[] = {SMF_ALIAS_FENCE, SMF_ASYNC_PROXY_FENCE,
                                           SMF_ASYNC_PROXY_FENCE, SMF_TENSOR_MAP_FENCE};
    int kind = smf_take_one(binder, "alias async async::generic tensormap::generic");
    if (kind < 0)
        return NULL;
    smf_take_order(binder, SMF_ACQUIRE_RELEASE, SMF_SCOPE_BLOCK);
    int restriction =
        smf_take_one(binder, "sync_restrict::shared::cta sync_restrict::shared::cluster");
    enum smf_state_space space = smf_take_space(binder);
    if (restriction >= 0)
        space = restriction ? SMF_IN_CLUSTER : SMF_IN_SHARED;
    binder->op.mode = kinds[kind] | (uint32_t)space << SPACE_SHIFT;
    if (kinds[kind] == SMF_TENSOR_MAP_FENCE && smf_peek(binder)) {
        smf_address(binder, SMF_IN_GENERIC);
        smf_skip(binder);
    }
    return fence;
}

static smf_handler bind_fence(struct smf_binder *binder) {
    smf_take(binder, "gl");
    smf_take_order(binder, SMF_ACQUIRE_RELEASE, SMF_SCOPE_GPU);
    binder->op.mode = SMF_MEMORY_FENCE;
    if (smf_take(binder, "mbarrier_init"))
        binder->op.mode = SMF_MBARRIER_INIT_FENCE;
    else if (smf_take_one(binder, "sync_restrict::shared::cta sync_restrict::shared::cluster") >= 0)
        binder->op.mode = SMF_SHARED_FENCE;
    return fence;
}

const struct smf_instruction_row smf_fence_rows[] = {{"fence.proxy", bind_proxy_fence},
                                                     {"membar.proxy", bind_proxy_fence},
                                                     {"fence", bind_fence},
                                                     {"membar", bind_fence},
                                                     {0}};
