/* Branches, and the ends of threads. */
#include "machine/families.h"
#include "machine/schedule.h"

/* The interpreter takes a direct branch itself. */
static void branch_indexed(struct smf_warp *warp, const struct smf_op *op, uint32_t lanes) {
    struct smf_marks index = smf_marks_of(warp, op->slots[0]);
    smf_expose(warp, op, index.unwritten & lanes, SMF_INTO_BRANCH, index.origin);
    SMF_EACH_LANE (lane, lanes) {
        uint32_t target = smf_u32(warp, op, 0)[lane];
        if (target >= op->target_count) {
            smf_undefined(warp, op, 1U << lane, "branches to target %u of %u", target,
                          op->target_count);
            smf_halt(warp, op, SMF_LAUNCH_ILLEGAL_INSTRUCTION);
            return;
        }
        smf_send(warp, 1U << lane, warp->frame, op, &op->code->ops.items[op->targets[target]]);
    }
}

static smf_handler bind_branch(struct smf_binder *binder) {
    smf_take(binder, "uni");
    binder->op.flags = SMF_BRANCHES | SMF_ENDS;
    smf_targets(binder);
    return branch_indexed;
}

static smf_handler bind_branch_indexed(struct smf_binder *binder) {
    smf_source(binder, SMF_U32);
    return bind_branch(binder);
}

void smf_exit_lanes(struct smf_warp *warp, const struct smf_op *op, uint32_t lanes) {
    warp->live &= ~lanes;
    warp->lanes &= ~lanes;
    warp->has_moved = true;
    warp->cluster->activity++;
    if (!warp->live) {
        warp->block->live_warps &= ~(1U << warp->index_in_block);
        warp->cluster->live_warps--;
        smf_matrix_warp_ended(warp);
    }
    smf_tell_sync(warp, (struct smf_sync_event){.kind = SMF_EXITED, .lanes = lanes, .op = op});
    for (struct smf_frame *frame = warp->frame; frame; frame = frame->caller)
        smf_frame_leave(warp, frame, lanes);
    smf_retry(warp, SMF_ALL_LANES, SMF_AT_COLLECTIVE);
    smf_retry(warp, SMF_ALL_LANES, SMF_AT_WHOLE_WARP_OP);
    smf_barriers_note_exit(warp);
}

static smf_handler bind_exit(struct smf_binder *binder) {
    binder->op.flags = SMF_ENDS;
    return smf_exit_lanes;
}

static void trap(struct smf_warp *warp, const struct smf_op *op, uint32_t lanes) {
    (void)lanes;
    smf_halt(warp, op, SMF_LAUNCH_TRAPPED);
}

static smf_handler bind_trap(struct smf_binder *binder) {
    binder->op.flags = SMF_ENDS;
    return trap;
}

const struct smf_instruction_row smf_control_rows[] = {
    {"bra", bind_branch}, {"brx.idx", bind_branch_indexed},
    {"exit", bind_exit},  {"trap", bind_trap},
    {"brkpt", bind_trap}, {0}};
