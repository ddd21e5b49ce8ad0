/* Runs the lanes of one warp. The plain loop only calls handlers; guards, branches, inactive lanes
 * and marks are dealt with here, around the ops that need it. */
#include "machine/schedule.h"

enum { LOOPS_IN_A_TURN = 1024 };

static size_t size_of(struct smf_slot slot) {
    return slot.bytes ? (size_t)slot.bytes * SMF_LANES : sizeof(uint32_t);
}

/* Gives the lanes outside the mask their saved values again. */
SMF_INLINE void restore(uint8_t *result, const uint8_t *saved, struct smf_slot slot,
                        uint32_t lanes) {
    uint32_t *words = (uint32_t *)result;
    const uint32_t *old_words = (const uint32_t *)saved;
    uint64_t *wide = (uint64_t *)result;
    const uint64_t *old_wide = (const uint64_t *)saved;
    if (!slot.bytes) {
        *words = (*words & lanes) | (*old_words & ~lanes);
    } else if (slot.bytes == 4) {
        SMF_ALL (lane)
            words[lane] ^= (words[lane] ^ old_words[lane]) & ~smf_lane_mask(lanes, lane);
    } else {
        SMF_ALL (lane)
            wide[lane] ^=
                (wide[lane] ^ old_wide[lane]) & (uint64_t)(int32_t)~smf_lane_mask(lanes, lane);
    }
}

static void run_op(struct smf_warp *warp, const struct smf_op *op, uint32_t lanes) {
    if (warp->has_marks)
        smf_run_marked(warp, op, lanes);
    else
        op->run(warp, op, lanes);
}

SMF_VECTORIZED(run_blended) {
    enum { WIDEST = 2 * SMF_SLOT_BYTES };
    uint8_t *saved = smf_buffer_of(warp->cluster, &warp->cluster->saved, op->slot_count * WIDEST);
    for (size_t i = 0; i < op->slot_count; i++) {
        if (!(op->slots[i].roles & SMF_RESULT))
            continue;
        if (size_of(op->slots[i]) == WIDEST)
            memcpy(saved + (i * WIDEST), smf_slot_at(warp, op->slots[i]), WIDEST);
        else
            memcpy(saved + (i * WIDEST), smf_slot_at(warp, op->slots[i]), SMF_SLOT_BYTES);
    }
    run_op(warp, op, lanes);
    for (size_t i = 0; i < op->slot_count; i++)
        if (op->slots[i].roles & SMF_RESULT)
            restore(smf_slot_at(warp, op->slots[i]), saved + (i * WIDEST), op->slots[i], lanes);
}

/* Returns whether the op can run now. */
static bool gather_warp(struct smf_warp *warp, const struct smf_op *op, uint32_t lanes) {
    if (lanes != warp->live && !(lanes & warp->missing_excused)) {
        smf_park(warp, lanes, SMF_AT_WHOLE_WARP_OP);
        return false;
    }
    warp->missing_excused = 0;
    smf_tell_sync(warp,
                  (struct smf_sync_event){
                      .kind = SMF_LANES_MISSING, .lanes = lanes, .op = op, .missing = ~lanes});
    return true;
}

/* A loop that changes no register in a whole turn waits for something, or is endless. */
static void end_turn_at_loop(struct smf_warp *warp, const struct smf_op *op) {
    if (!warp->is_spinning) {
        warp->cluster->polls_global = true;
        smf_polled(warp, op, smf_hash_registers(warp));
    }
    warp->ends_turn = true;
}

/* Returns where all the running lanes go on, or NULL if they have to be picked again. */
static const struct smf_op *branch(struct smf_warp *warp, const struct smf_op *op, uint32_t taken) {
    const struct smf_op *to = op->code->ops.items + op->targets[0];
    if (to <= op && (warp->is_spinning || !--warp->slice))
        end_turn_at_loop(warp, op);
    if (taken == warp->lanes && !warp->ends_turn && smf_rank_of_edge(op, to) < warp->join_rank)
        return to;
    smf_send(warp, taken, warp->frame, op, to);
    smf_send(warp, warp->lanes, warp->frame, op, op + 1);
    return NULL;
}

static uint32_t guarded_lanes(struct smf_warp *warp, const struct smf_op *op) {
    if (!(op->flags & SMF_GUARDED))
        return warp->lanes;
    if (warp->has_marks)
        smf_note_guard(warp, op);
    uint32_t holds = *(const uint32_t *)smf_slot_at(warp, op->guard);
    return warp->lanes & (op->flags & SMF_NEGATED ? ~holds : holds);
}

/* Returns the next op, or NULL as above. */
static const struct smf_op *step(struct smf_warp *warp, const struct smf_op *op) {
    warp->op = op;
    if (op->flags & warp->watched) {
        const struct smf_machine *machine = warp->cluster->run->machine;
        machine->watch(machine->context, warp, op);
    }
    uint32_t lanes = guarded_lanes(warp, op);
    if (!lanes)
        return op + 1;
    if ((op->flags & SMF_BRANCHES) && !op->slot_count)
        return branch(warp, op, lanes);
    if ((op->flags & SMF_BRANCHES) && !--warp->slice)
        end_turn_at_loop(warp, op);
    warp->has_moved = false;
    if (!(op->flags & SMF_WHOLE_WARP) || lanes == SMF_ALL_LANES || gather_warp(warp, op, lanes)) {
        if ((op->flags & SMF_BLENDS) && lanes != warp->live)
            run_blended[warp->cluster->simd](warp, op, lanes);
        else
            run_op(warp, op, lanes);
    }
    /* Any op may wake lanes, but only some are followed by a place to stop. */
    if (!warp->has_moved ||
        !(op->flags & (SMF_MAY_WAIT | SMF_WHOLE_WARP | SMF_ENDS | SMF_BRANCHES)))
        return op + 1;
    smf_send(warp, warp->lanes, warp->frame, op, op + 1);
    return NULL;
}

static void run_path(struct smf_warp *warp) {
    struct smf_cluster *cluster = warp->cluster;
    const struct smf_op *op = warp->op;
    const struct smf_op *joined = op;
    while (op) {
        const struct smf_op *first = op;
        uint32_t lanes = warp->lanes;
        for (; !(op->flags & warp->attention); op++)
            op->run(warp, op, lanes);
        cluster->steps += (uint64_t)(op - first) + 1;
        if (!cluster->last_step)
            return;
        if ((op->flags & SMF_JOINS) && op != joined &&
            smf_rank_of_edge(op - 1, op) >= warp->join_rank) {
            smf_send(warp, lanes, warp->frame, op - 1, op);
            return;
        }
        const struct smf_op *next = step(warp, op);
        joined = next == op + 1 ? NULL : next;
        op = next;
    }
}

bool smf_run_warp(struct smf_warp *warp) {
    bool has_run = false;
    warp->ends_turn = warp->is_spinning = warp->spins_on_atomic = false;
    warp->loops += LOOPS_IN_A_TURN - warp->slice;
    warp->slice = LOOPS_IN_A_TURN;
    while (!warp->ends_turn && warp->cluster->last_step && smf_pick_path(warp)) {
        run_path(warp);
        has_run = true;
    }
    return has_run;
}
