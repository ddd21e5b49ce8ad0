/* Threads that are meant to meet at one barrier, and do not. The hardware matches barriers by
 * number and does not wait for threads that have exited, and working code relies on both. So this
 * looks for the signs that threads met, or parted, by mistake. */
#include "machine/execute.h"
#include "rules/phrases.h"
#include "rules/rules.h"

/* A thread at an instruction. */
struct spot {
    const struct smf_op *op;
    const struct smf_warp *warp;
    unsigned lane;
};

/* The last time that a barrier with a count completed. */
struct completion {
    struct spot member;
    uint32_t warps;
    uint64_t time;
};

struct block_history {
    struct spot last_work; /* of a thread that has exited since the last barrier */
    bool was_on_shared;
    uint32_t jumps_alone;    /* the most jumps back that such a thread has made since then */
    struct spot mismatch[2]; /* two warps that met at different barriers */
    bool is_mismatch_told;
    uint32_t warps_at_last_barrier;
    struct completion completions[SMF_BARRIERS];
};

struct watch {
    const struct smf_claimant *claimant;
    const struct smf_cluster *cluster;
    struct block_history *blocks;
    uint64_t *synchronized; /* when each warp last waited for another */
    uint32_t *loops;        /* what smf_loops_run gave for each warp at its last barrier */
    uint64_t time;
    struct smf_names ways;      /* by two ops: whether one leads to the other */
    struct smf_map threads_met; /* by barrier */
    bool has_exits;
};

static const char hoist[] = "move it to where all threads pass";

static void *attach(void *claimant, const struct smf_cluster *cluster) {
    struct watch *watch = SMF_NEW(cluster->arena, struct watch);
    watch->claimant = claimant;
    watch->cluster = cluster;
    watch->blocks = smf_alloc(cluster->arena, cluster->block_count, sizeof *watch->blocks);
    watch->synchronized =
        smf_alloc(cluster->arena, cluster->warp_count, sizeof *watch->synchronized);
    watch->loops = smf_alloc(cluster->arena, cluster->warp_count, sizeof *watch->loops);
    return watch;
}

static void begin(void *state) {
    struct watch *watch = state;
    memset(watch->blocks, 0, watch->cluster->block_count * sizeof *watch->blocks);
    memset(watch->synchronized, 0, watch->cluster->warp_count * sizeof *watch->synchronized);
    watch->has_exits = false;
}

static bool leads_to(struct watch *watch, const struct smf_op *from, const struct smf_op *to) {
    static const char yes = 1, no = 0;
    const struct smf_op *key[] = {from, to};
    void **known =
        smf_names_slot(watch->cluster->arena, &watch->ways, (const void *)key, sizeof key);
    if (!*known)
        *known = smf_op_leads_to(watch->cluster->arena, from, to) ? (void *)&yes : (void *)&no;
    return *known == &yes;
}

static const char *say(const struct watch *watch, struct spot spot) {
    return smf_say_thread(watch->cluster->arena, watch->cluster->run,
                          smf_thread_of(spot.warp, spot.lane));
}

static const char *say_line(const struct watch *watch, struct spot spot) {
    return smf_say_line(watch->cluster->arena, spot.op);
}

static bool may_claim(const struct watch *watch, struct spot spot) {
    return smf_may_claim(watch->claimant, watch->cluster, spot.op, NULL, 0);
}

static struct smf_claim claim_of(const struct watch *watch, smemfix_severity severity,
                                 struct spot one, struct spot other, const char *advice) {
    const struct smf_run *run = watch->cluster->run;
    struct smf_claim claim = {
        .severity = severity,
        .op = one.op,
        .warp = one.warp,
        .lane = one.lane,
        .has_made_up_path = other.warp->steered >> other.lane & 1,
        .mentions = {{other.op == one.op ? NULL : other.op,
                      smf_format(watch->cluster->arena, "%s is here", say(watch, other))}},
        .advice = advice,
        .witness = smf_witness(run, smf_thread_of(one.warp, one.lane), 0, 0)};
    smf_witness_add(run, &claim.witness, smf_thread_of(other.warp, other.lane));
    return claim;
}

/* Where the first of these lanes is. */
static struct spot spot_of(const struct smf_warp *warp, uint32_t lanes) {
    unsigned lane = smf_first_lane(lanes);
    for (uint32_t i = 0; i < warp->path_count; i++)
        if (warp->paths[i].lanes >> lane & 1)
            return (struct spot){warp->paths[i].op, warp, lane};
    return (struct spot){warp->op, warp, lane};
}

static struct spot spot_at(const struct smf_warp *warp, const struct smf_op *op) {
    for (uint32_t i = 0; i < warp->path_count; i++)
        if (warp->paths[i].op == op)
            return (struct spot){op, warp, smf_first_lane(warp->paths[i].lanes)};
    return (struct spot){op, warp, 0};
}

static bool is_aligned(const struct smf_op *op) {
    return smf_spelling_is(op->form->spelling, "bar") || (op->form->modifiers & SMF_ALIGNED);
}

static const char *noun_of(const struct watch *watch, const struct smf_op *op) {
    enum smf_action action = op->form->action;
    return action == SMF_DO_BARRIER || action == SMF_DO_WARP_BARRIER
               ? "barrier"
               : smf_say_opcode(watch->cluster->arena, op);
}

/* The waiter's op, or the call that leads to it, in this function; or NULL. */
static const struct smf_op *site_in(struct spot waiter, const struct smf_code *code) {
    const struct smf_op *site = waiter.op;
    for (uint32_t i = 0; i < waiter.warp->path_count; i++)
        for (const struct smf_frame *frame = waiter.warp->paths[i].frame;
             (waiter.warp->paths[i].lanes >> waiter.lane & 1) && frame && site &&
             site->code != code;
             frame = frame->caller)
            site = frame->call;
    return site && site->code == code ? site : NULL;
}

/* Threads that return early do not run what follows the barrier. Those that skip it do. */
static void check_skip(struct watch *watch, struct spot waiter, struct spot work,
                       bool was_on_shared, bool is_sure) {
    const struct smf_op *site = site_in(waiter, work.op->code);
    /* A global store with no line of its own, as in a macro, may be one that the compiler merged
     * from two ways out. */
    const struct smf_location *location = work.op->location;
    if (!site || !leads_to(watch, site, work.op) || leads_to(watch, work.op, site))
        return;
    const struct smf_location *own = smf_own_frame(waiter.op);
    bool is_merged =
        !was_on_shared && (!location || !location->line ||
                           (own && own->file == location->file && own->line == location->line));
    if (!is_merged && may_claim(watch, waiter))
        smf_claim(watch->claimant, watch->cluster,
                  claim_of(watch, is_sure ? SMEMFIX_ERROR : SMEMFIX_WARNING, waiter, work, hoist),
                  "%s waits at this %s, but %s goes past it to %s", say(watch, waiter),
                  noun_of(watch, waiter.op), say(watch, work), say_line(watch, work));
}

static void note_exit(struct watch *watch, const struct smf_sync_event *event) {
    const struct smf_warp *warp = event->warp;
    struct block_history *history = &watch->blocks[warp->block->rank];
    uint32_t gone = warp->working_lanes & event->lanes;
    watch->has_exits = true;
    history->jumps_alone =
        SMF_MAX(history->jumps_alone, smf_loops_run(warp) - watch->loops[warp->index]);
    if (!gone)
        return;
    history->last_work = (struct spot){warp->worked, warp, smf_first_lane(gone)};
    history->was_on_shared = warp->has_worked_on_shared;
    uint32_t waiting = smf_waiting(warp, SMF_AT_COLLECTIVE);
    if (waiting && (smf_lanes_named(warp, smf_first_lane(waiting)) & gone))
        check_skip(watch, spot_of(warp, waiting), history->last_work, history->was_on_shared,
                   false);
}

static void check_missing_lanes(struct watch *watch, const struct smf_sync_event *event) {
    if (event->op->flags & SMF_WHOLE_WARP)
        return;
    struct spot one = {event->op, event->warp, smf_first_lane(event->lanes)};
    struct spot other = spot_of(event->warp, event->missing);
    if (may_claim(watch, one))
        smf_claim(watch->claimant, watch->cluster,
                  claim_of(watch, SMEMFIX_ERROR, one, other,
                           "leave that lane out of the mask, or let it run the instruction too"),
                  "%s waits at this %s for %s, which never comes", say(watch, one),
                  noun_of(watch, one.op), say(watch, other));
}

static void check_split(struct watch *watch, const struct smf_sync_event *event) {
    struct spot one = spot_at(event->warp, event->op);
    struct spot other = spot_at(event->warp, event->other);
    if ((is_aligned(one.op) || is_aligned(other.op)) && may_claim(watch, one))
        smf_claim(
            watch->claimant, watch->cluster, claim_of(watch, SMEMFIX_ERROR, one, other, hoist),
            "%s waits at this barrier, and %s of the same warp %s", say(watch, one),
            say(watch, other),
            smf_line_key(one.op) == smf_line_key(other.op) ? "in another round" : "at another");
}

/* A warp that was not among the last to meet, and has waited for nothing since, might have been. */
static bool might_have_met(const struct watch *watch, const struct smf_warp *warp,
                           const struct completion *last) {
    return last->member.op && !(last->warps >> warp->index_in_block & 1) &&
           watch->synchronized[warp->index] <= last->time && !warp->polled;
}

static void check_count(struct watch *watch, const struct smf_sync_event *event) {
    const struct smf_warp *warp = event->warp;
    const struct smf_barrier *barrier = &warp->block->barriers[event->number];
    const struct completion *last = &watch->blocks[warp->block->rank].completions[event->number];
    bool is_late = might_have_met(watch, warp, last);
    if (!is_late && (!barrier->arrived || barrier->count == event->count))
        return;
    uint32_t whole = (uint32_t)__builtin_popcount(warp->block->live_warps) * SMF_LANES;
    uint32_t count = event->count ? event->count : whole;
    uint32_t other_count = (uint32_t)__builtin_popcount(last->warps) * SMF_LANES;
    struct spot one = spot_at(warp, event->op);
    struct spot other = last->member;
    if (!is_late) {
        other =
            (struct spot){barrier->op, &warp->block->warps[smf_first_lane(barrier->arrived)], 0};
        other_count = barrier->count ? barrier->count : whole;
    }
    bool are_both_whole =
        count >= whole && other_count >= whole && !(event->count && barrier->count);
    if (are_both_whole || !may_claim(watch, one))
        return;
    if (count != other_count)
        smf_claim(watch->claimant, watch->cluster,
                  claim_of(watch, SMEMFIX_ERROR, one, other,
                           "give both the same count, or different barrier numbers"),
                  "%s gives barrier %u a count of %u threads, and %s gives it %u", say(watch, one),
                  event->number, count, say(watch, other), other_count);
    else
        smf_claim(
            watch->claimant, watch->cluster,
            claim_of(watch, SMEMFIX_ERROR, one, other,
                     "count all that take part, or give each group a barrier number of its own"),
            "barrier %u counts %u threads, but more can come to it at once", event->number, count);
}

static void find_mismatch(struct block_history *history, const struct smf_block *block,
                          uint32_t warps) {
    const struct smf_warp *first = &block->warps[smf_first_lane(warps)];
    SMF_EACH_LANE (index, warps) {
        const struct smf_warp *warp = &block->warps[index];
        const struct smf_op *one = first->barrier.op;
        const struct smf_op *other = warp->barrier.op;
        if (other == one || !is_aligned(one) || !is_aligned(other))
            continue;
        /* The one that comes first in the text is the one that the others passed by. */
        bool is_swapped = other->at < one->at;
        history->mismatch[is_swapped] = spot_at(first, one);
        history->mismatch[!is_swapped] = spot_at(warp, other);
        return;
    }
}

/* Warps with roles of their own never come to each other's barriers. */
static void check_step(struct watch *watch, struct block_history *history) {
    struct spot one = history->mismatch[0];
    struct spot other = history->mismatch[1];
    if (one.op->code == other.op->code && !leads_to(watch, one.op, other.op) &&
        !leads_to(watch, other.op, one.op))
        return;
    history->is_mismatch_told = true;
    smf_claim(watch->claimant, watch->cluster, claim_of(watch, SMEMFIX_ERROR, one, other, hoist),
              "%s waits at this barrier and %s at another, and the two stay out of step",
              say(watch, one), say(watch, other));
}

/* A loop that each thread leaves by its own count, with nothing after it, cannot be told from early
 * returns. So it gets only a note. Threads that go round it twice more and skip the barrier are no
 * such case. */
static void check_thinning(struct watch *watch, const struct smf_block *block, struct spot waiter) {
    struct round {
        uint64_t block;
        int threads;
    };
    struct smf_arena *arena = watch->cluster->arena;
    void **slot = smf_map_slot(arena, &watch->threads_met, waiter.op);
    struct round *before = *slot = *slot ? *slot : SMF_NEW(arena, struct round);
    int now = (int)watch->cluster->run->threads;
    for (uint32_t i = 0; watch->has_exits && i < watch->cluster->run->warps_in_block; i++)
        now -= __builtin_popcount(block->warps[i].threads & ~block->warps[i].live);
    if (before->block == block->number && now < before->threads &&
        !(waiter.warp->steered >> waiter.lane & 1) && may_claim(watch, waiter)) {
        bool is_skipped =
            watch->blocks[block->rank].jumps_alone > 2 * smf_count_jumps_back(arena, waiter.op) &&
            smf_loop_can_skip(arena, waiter.op);
        struct smf_claim claim = claim_of(
            watch, is_skipped ? SMEMFIX_WARNING : SMEMFIX_NOTE, waiter, waiter,
            is_skipped ? hoist
                       : "if that is not meant, give all threads the same number of rounds");
        claim.witness.thread_count = 1;
        smf_claim(watch->claimant, watch->cluster, claim,
                  "only %d of %d threads come round to this barrier again; the rest %s", now,
                  before->threads, is_skipped ? "go on without it" : "have exited");
    }
    *before = (struct round){block->number, now};
}

static void check_completion(struct watch *watch, const struct smf_sync_event *event) {
    const struct smf_block *block = event->block;
    struct block_history *history = &watch->blocks[block->rank];
    uint32_t arrived = block->barriers[event->number].arrived;
    watch->time++;
    SMF_EACH_LANE (index, event->warps) {
        const struct smf_warp *warp = &block->warps[index];
        watch->synchronized[warp->index] = watch->time;
        watch->loops[warp->index] = smf_loops_run(warp);
    }
    struct spot member = {event->count ? event->op : NULL, &block->warps[smf_first_lane(arrived)],
                          0};
    history->completions[event->number] = (struct completion){member, arrived, watch->time};
    if (event->count || !event->warps)
        return;
    const struct smf_warp *first = &block->warps[smf_first_lane(event->warps)];
    struct spot waiter = spot_at(first, first->barrier.op);
    if (history->mismatch[0].op && !history->is_mismatch_told &&
        block->live_warps != history->warps_at_last_barrier)
        check_step(watch, history);
    if (history->last_work.op && !history->is_mismatch_told)
        check_skip(watch, waiter, history->last_work, history->was_on_shared,
                   history->was_on_shared);
    if (!history->mismatch[0].op)
        find_mismatch(history, block, event->warps);
    if (!history->mismatch[0].op)
        check_thinning(watch, block, waiter);
    history->last_work.op = NULL;
    history->jumps_alone = 0;
    history->warps_at_last_barrier = block->live_warps;
}

static void hear(void *state, const struct smf_sync_event *event) {
    struct watch *watch = state;
    if (event->kind == SMF_BARRIER_ARRIVED && event->other)
        check_split(watch, event);
    if (event->kind == SMF_BARRIER_ARRIVED)
        check_count(watch, event);
    else if (event->kind == SMF_BARRIER_COMPLETED)
        check_completion(watch, event);
    else if (event->kind == SMF_EXITED)
        note_exit(watch, event);
    else if (event->kind == SMF_LANES_MISSING)
        check_missing_lanes(watch, event);
    else if (event->kind == SMF_MBARRIER_PASSED || event->kind == SMF_CLUSTER_WAITED)
        watch->synchronized[event->warp->index] = ++watch->time;
}

static void end(void *state) {
    struct watch *watch = state;
    for (uint32_t rank = 0; !watch->cluster->live_warps && rank < watch->cluster->block_count;
         rank++) {
        const struct block_history *history = &watch->blocks[rank];
        struct spot one = history->mismatch[0];
        struct spot other = history->mismatch[1];
        if (one.op && !history->is_mismatch_told && may_claim(watch, one))
            smf_claim(watch->claimant, watch->cluster,
                      claim_of(watch, SMEMFIX_NOTE, one, other,
                               "PTX does not promise that; use barrier.sync, or a barrier with a "
                               "thread count"),
                      "%s waits at this barrier and %s at another, and the hardware pairs them",
                      say(watch, one), say(watch, other));
    }
}

const struct smf_listener smf_listener_barrier_divergence = {
    .attach = attach, .begin = begin, .end = end, .sync = hear};
