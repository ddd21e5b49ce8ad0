/* The numbered barriers of a block, and the barrier of a cluster. A warp arrives at a numbered one
 * when all its live lanes have come. */
#include "machine/families.h"
#include "machine/schedule.h"

enum barrier_kind { SYNC, ARRIVE, COUNT_VOTES, ALL_VOTE, ANY_VOTES };
enum { NUMBER, COUNT, VOTE, RESULT }; /* the slots; the first two come after the others */

static uint32_t reduction(enum barrier_kind kind, const struct smf_barrier *barrier) {
    if (kind == COUNT_VOTES)
        return barrier->votes;
    return kind == ALL_VOTE ? barrier->votes == barrier->voters : barrier->votes != 0;
}

static void let_go(struct smf_warp *warp, const struct smf_barrier *barrier) {
    enum barrier_kind kind = warp->barrier.op->mode;
    uint32_t lanes = warp->barrier.lanes;
    warp->barrier.lanes = 0;
    warp->barrier.has_arrived = false;
    if (kind == SYNC || kind == ARRIVE) {
        smf_release(warp, lanes, SMF_AT_BARRIER);
        return;
    }
    warp->barrier.reduced = lanes;
    warp->barrier.result = reduction(kind, barrier);
    warp->barrier.is_result_made_up = barrier->has_made_up_votes;
    smf_retry(warp, lanes, SMF_AT_BARRIER);
}

/* One that counts the whole block does not wait for warps that have exited. */
static void try_to_complete(struct smf_block *block, uint32_t number) {
    struct smf_barrier *barrier = &block->barriers[number];
    bool is_for_all = !barrier->count || barrier->count >= block->cluster->run->threads;
    if (!barrier->arrived || !((barrier->count && barrier->arrivals >= barrier->count) ||
                               (is_for_all && !(block->live_warps & ~barrier->arrived) &&
                                barrier->count <= block->cluster->run->warps_in_block * SMF_LANES)))
        return;
    bool is_whole =
        is_for_all && barrier->waiting == barrier->arrived && barrier->waiting == block->live_warps;
    smf_tell_cluster(block->cluster, &(struct smf_sync_event){.kind = SMF_BARRIER_COMPLETED,
                                                              .cluster = block->cluster,
                                                              .block = block,
                                                              .op = barrier->op,
                                                              .number = number,
                                                              .count = barrier->count,
                                                              .warps = barrier->waiting,
                                                              .is_whole_block = is_whole});
    SMF_EACH_LANE (index, barrier->waiting)
        let_go(&block->warps[index], barrier);
    *barrier = (struct smf_barrier){0};
}

static void arrive(struct smf_warp *warp) {
    struct smf_barrier *barrier = &warp->block->barriers[warp->barrier.number];
    const struct smf_op *op = warp->barrier.op;
    uint32_t own = 1U << warp->index_in_block;
    smf_tell_sync(warp, (struct smf_sync_event){.kind = SMF_BARRIER_ARRIVED,
                                                .lanes = warp->barrier.lanes,
                                                .op = op,
                                                .other = warp->barrier.other,
                                                .number = warp->barrier.number,
                                                .count = warp->barrier.count});
    if (!barrier->arrived) {
        barrier->op = op;
        barrier->count = warp->barrier.count;
    }
    barrier->arrived |= own;
    barrier->arrivals += SMF_LANES;
    if (op->mode != SYNC && op->mode != ARRIVE) {
        barrier->voters += (uint32_t)__builtin_popcount(warp->barrier.lanes);
        barrier->votes += (uint32_t)__builtin_popcount(warp->barrier.votes);
        barrier->has_made_up_votes |= warp->barrier.has_made_up_votes;
    }
    warp->barrier.has_arrived = true;
    /* Warps then go on from the lowest, and none runs ahead by several arrivals. */
    warp->ends_turn = true;
    if (op->mode == ARRIVE)
        let_go(warp, barrier);
    else
        barrier->waiting |= own;
    try_to_complete(warp->block, warp->barrier.number);
}

static size_t slot_of(const struct smf_op *op, size_t operand) {
    if (op->mode == SYNC || op->mode == ARRIVE)
        return operand;
    return operand == RESULT ? 0 : operand + 1;
}

static void collect_votes(struct smf_warp *warp, const struct smf_op *op, uint32_t lanes) {
    warp->barrier.reduced &= ~lanes;
    if (op->mode == SYNC || op->mode == ARRIVE)
        return;
    SMF_EACH_LANE (lane, lanes)
        smf_put(warp, op, slot_of(op, RESULT), lane, warp->barrier.result);
    smf_mark_made_up(warp, op->slots[slot_of(op, RESULT)],
                     warp->barrier.is_result_made_up ? lanes : 0);
}

static bool differs(const struct smf_warp *warp, const struct smf_op *op, size_t slot,
                    uint32_t lanes) {
    const uint32_t *values = smf_u32(warp, op, slot);
    uint32_t differences = 0;
    SMF_EACH_LANE (lane, op->slots[slot].bank == SMF_REGISTERS ? lanes : 0)
        differences |= values[lane] ^ values[smf_first_lane(lanes)];
    return differences;
}

static void come_to_barrier(struct smf_warp *warp, const struct smf_op *op, uint32_t lanes) {
    if (lanes & warp->barrier.reduced) {
        uint32_t returning = lanes & warp->barrier.reduced;
        collect_votes(warp, op, returning);
        lanes &= ~returning;
        if (!lanes)
            return;
    }
    uint32_t number = smf_u32(warp, op, slot_of(op, NUMBER))[smf_first_lane(lanes)];
    uint32_t count = smf_u32(warp, op, slot_of(op, COUNT))[smf_first_lane(lanes)];
    if (number >= SMF_BARRIERS)
        smf_undefined(warp, op, lanes, "uses barrier %u, but they go from 0 to 15", number);
    else if (count % SMF_LANES)
        smf_undefined(warp, op, lanes, "counts %u threads at a barrier, which is no multiple of 32",
                      count);
    else if (differs(warp, op, slot_of(op, NUMBER), lanes) ||
             differs(warp, op, slot_of(op, COUNT), lanes))
        smf_undefined(warp, op, lanes, "and others of its warp give a barrier different operands");
    if (!warp->barrier.lanes) {
        warp->barrier.op = op;
        warp->barrier.other = NULL;
        warp->barrier.number = number % SMF_BARRIERS;
        warp->barrier.count = count;
        warp->barrier.votes = 0;
        warp->barrier.has_made_up_votes = false;
    } else if (op != warp->barrier.op) {
        warp->barrier.other = op;
    }
    if (op->mode != SYNC && op->mode != ARRIVE) {
        struct smf_marks marks = smf_marks_of(warp, op->slots[slot_of(op, VOTE)]);
        warp->barrier.votes |= *smf_predicate(warp, op, slot_of(op, VOTE)) & lanes;
        warp->barrier.has_made_up_votes |= (marks.made_up & lanes) != 0;
        smf_expose(warp, op, marks.unwritten & lanes, SMF_INTO_BRANCH, marks.origin);
    }
    warp->barrier.lanes |= lanes;
    smf_park(warp, lanes, SMF_AT_BARRIER);
    if (warp->barrier.lanes == warp->live)
        arrive(warp);
}

static smf_handler bind_barrier(struct smf_binder *binder) {
    smf_take(binder, "cta");
    smf_take(binder, "aligned");
    bool reduces = smf_take(binder, "red");
    int kind = smf_take_one(binder, reduces ? "popc and or" : "sync arrive");
    binder->op.flags = SMF_MAY_WAIT;
    binder->op.mode = (uint32_t)kind + (reduces ? COUNT_VOTES : SYNC);
    if (reduces) {
        enum smf_scalar type = binder->op.mode == COUNT_VOTES ? SMF_U32 : SMF_PRED;
        smf_result(binder, smf_take_type(binder) == type ? type : SMF_NO_TYPE);
    }
    smf_source(binder, SMF_U32);
    if (binder->term_count - binder->next > (size_t)reduces)
        smf_source(binder, SMF_U32);
    else
        smf_implied_source(binder, SMF_U32, 0);
    if (reduces)
        smf_source(binder, SMF_PRED);
    return kind < 0 ? NULL : come_to_barrier;
}

static void try_to_complete_cluster(struct smf_cluster *cluster) {
    uint32_t any = 0;
    for (uint32_t i = 0; i < cluster->warp_count; i++) {
        if (cluster->warps[i].live & ~cluster->warps[i].cluster_arrived)
            return;
        any |= cluster->warps[i].cluster_arrived;
    }
    if (!any)
        return;
    smf_tell_cluster(cluster,
                     &(struct smf_sync_event){.kind = SMF_CLUSTER_COMPLETED, .cluster = cluster});
    for (uint32_t i = 0; i < cluster->warp_count; i++) {
        struct smf_warp *warp = &cluster->warps[i];
        warp->cluster_passable |= warp->cluster_arrived;
        warp->cluster_arrived = 0;
        smf_retry(warp, warp->cluster_passable, SMF_AT_CLUSTER_BARRIER);
    }
}

static void arrive_in_cluster(struct smf_warp *warp, const struct smf_op *op, uint32_t lanes) {
    uint32_t early = lanes & (warp->cluster_arrived | warp->cluster_passable);
    if (early)
        smf_undefined(warp, op, early,
                      "arrives at the cluster's barrier again before it has waited");
    warp->cluster_passable &= ~lanes;
    warp->cluster_arrived |= lanes;
    smf_tell_sync(warp,
                  (struct smf_sync_event){.kind = SMF_CLUSTER_ARRIVED, .lanes = lanes, .op = op});
    try_to_complete_cluster(warp->cluster);
}

static void wait_for_cluster(struct smf_warp *warp, const struct smf_op *op, uint32_t lanes) {
    uint32_t passing = lanes & warp->cluster_passable;
    warp->cluster_passable &= ~passing;
    if (passing)
        smf_tell_sync(
            warp, (struct smf_sync_event){.kind = SMF_CLUSTER_WAITED, .lanes = passing, .op = op});
    smf_park(warp, lanes & ~passing, SMF_AT_CLUSTER_BARRIER);
}

static smf_handler bind_cluster_barrier(struct smf_binder *binder) {
    int kind = smf_take_one(binder, "arrive wait");
    smf_take(binder, "aligned");
    smf_take_order(binder, kind ? SMF_ACQUIRE : SMF_RELEASE, SMF_SCOPE_CLUSTER);
    binder->op.flags = SMF_MAY_WAIT;
    if (kind < 0)
        return NULL;
    return kind ? wait_for_cluster : arrive_in_cluster;
}

void smf_barriers_note_exit(struct smf_warp *warp) {
    if (warp->live && warp->barrier.lanes == warp->live && !warp->barrier.has_arrived)
        arrive(warp);
    for (uint32_t number = 0; !warp->live && number < SMF_BARRIERS; number++)
        if (warp->block->barriers[number].arrived)
            try_to_complete(warp->block, number);
    if (!(warp->live & ~warp->cluster_arrived))
        try_to_complete_cluster(warp->cluster);
}

const struct smf_instruction_row smf_barrier_rows[] = {{"bar", bind_barrier},
                                                       {"barrier.cluster", bind_cluster_barrier},
                                                       {"barrier", bind_barrier},
                                                       {0}};
