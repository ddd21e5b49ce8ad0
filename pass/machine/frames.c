/* The registers and the local memory of calls. */
#include "machine/schedule.h"

static void copy_rows(uint8_t *to, uint32_t to_stride, const uint8_t *from, uint32_t stride) {
    for (size_t lane = 0; stride && lane < SMF_LANES; lane++)
        memcpy(to + (lane * to_stride), from + (lane * stride), stride);
}

static void widen_local_memory(struct smf_warp *warp, uint32_t stride) {
    struct smf_arena *arena = warp->cluster->arena;
    const struct smf_memory old = warp->local;
    struct smf_memory *local = &warp->local;
    *local = (struct smf_memory){.size = (uint64_t)stride * SMF_LANES, .kind = SMF_LOCAL_MEMORY};
    local->bytes = smf_alloc(arena, local->size, 1);
    copy_rows(local->bytes, stride, old.bytes, warp->local_stride);
    for (uint64_t at = 0; old.marked && at < old.size; at++)
        if (smf_may_be_marked(&old, at, at + 1))
            smf_memory_mark(
                arena, local, (at / warp->local_stride * stride) + (at % warp->local_stride), 1,
                old.unwritten ? old.unwritten + at : NULL, old.made_up && old.made_up[at]);
    smf_discard(old.bytes, old.size, 1);
    warp->local_stride = stride;
}

bool smf_grow_stack(struct smf_warp *warp, const struct smf_op *op, uint64_t bytes) {
    if (bytes > SMF_LARGEST_STACK) {
        smf_undefined(warp, op, warp->lanes, "overflows its stack, with more than 512 KiB");
        smf_halt(warp, op, SMF_LAUNCH_ILLEGAL_ADDRESS);
        return false;
    }
    if (bytes > warp->local_stride)
        widen_local_memory(warp, (uint32_t)smf_align_up(bytes + warp->local_stride, 16));
    return true;
}

static struct smf_frame *take_frame(struct smf_cluster *cluster,
                                    const struct smf_instance *instance) {
    const struct smf_code *code = instance->code;
    void **spare = smf_map_slot(cluster->arena, &cluster->spare_frames, instance);
    struct smf_frame *frame = *spare;
    if (!frame) {
        frame = SMF_NEW(cluster->arena, struct smf_frame);
        frame->instance = instance;
        frame->registers = smf_alloc_aligned(cluster->arena, code->register_bytes, 64);
        return frame;
    }
    *spare = frame->next;
    /* What a register holds before it is written must not depend on the schedule. */
    memset(frame->registers, 0, code->lasting_bytes);
    if (frame->marks)
        memset(frame->marks, 0, code->register_bytes / SMF_SLOT_BYTES * sizeof *frame->marks);
    return frame;
}

struct smf_frame *smf_frame_enter(struct smf_warp *warp, const struct smf_instance *instance,
                                  struct smf_frame *caller, const struct smf_op *call,
                                  uint32_t lanes) {
    /* A call takes some of the stack even if it has no variables, so that recursion ends. */
    enum { RETURN_BYTES = 16 };
    for (struct smf_frame *frame = warp->frames; frame && frame != caller; frame = frame->next)
        if (frame->caller == caller && frame->call == call && frame->instance == instance) {
            frame->lanes |= lanes;
            return frame;
        }
    const struct smf_code *code = instance->code;
    uint64_t base = caller ? smf_align_up(caller->local_end + RETURN_BYTES, code->local_align) : 0;
    if (!smf_grow_stack(warp, call, base + code->local_bytes))
        return NULL;
    struct smf_frame *frame = take_frame(warp->cluster, instance);
    frame->caller = caller;
    frame->call = call;
    frame->lanes = lanes;
    frame->depth = caller ? caller->depth + 1 : 0;
    frame->local_base = (uint32_t)base;
    frame->local_end = (uint32_t)base + code->local_bytes;
    frame->next = warp->frames;
    return warp->frames = frame;
}

void smf_frame_leave(struct smf_warp *warp, struct smf_frame *frame, uint32_t lanes) {
    frame->lanes &= ~lanes;
    if (frame->lanes)
        return;
    struct smf_frame **link = &warp->frames;
    while (*link != frame)
        link = &(*link)->next;
    *link = frame->next;
    void **spare =
        smf_map_slot(warp->cluster->arena, &warp->cluster->spare_frames, frame->instance);
    frame->next = *spare;
    *spare = frame;
}
