#include "explore/watch.h"

#include "machine/execute.h"

enum { SHORT_LOOP = 3, LONG_LOOP = 16, LONG_PIPELINE = 40, GRACE = 256 };

/* Lanes that have passed a made-up branch, and not yet come to its post-dominator. */
struct open_branch {
    const struct smf_op *loop; /* the branch, if it ends one */
    const struct smf_op *join;
    const struct smf_frame *frame;
    uint32_t lanes, rounds;
    uint64_t start; /* the cluster's steps when it was opened */
};

struct smf_open_branches {
    struct open_branch *items;
    size_t count, capacity;
};

static struct smf_open_branches *open_of(struct smf_watch *watch,
                                         const struct smf_cluster *cluster) {
    if (cluster != watch->cluster) {
        void **slot = smf_map_slot(watch->trial->arena, &watch->warps, cluster);
        if (!*slot)
            *slot = smf_alloc(watch->trial->arena, cluster->warp_count, sizeof *watch->open);
        watch->cluster = cluster;
        watch->open = *slot;
    }
    return watch->open;
}

void smf_watch_begin(struct smf_watch *watch, const struct smf_cluster *cluster) {
    struct smf_open_branches *open = open_of(watch, cluster);
    for (uint32_t i = 0; i < cluster->warp_count; i++)
        open[i].count = 0;
}

static void stop(struct smf_warp *warp, const struct smf_op *op) {
    smf_halt(warp, op, SMF_LAUNCH_OUT_OF_BUDGET);
}

/* A register that either side of the branch may have written hangs on it from here on. A function's
 * last join is its `ret`. */
static void close_branches(struct smf_watch *watch, struct smf_warp *warp, const struct smf_op *op,
                           struct smf_flow_part *part) {
    struct smf_open_branches *open = &open_of(watch, warp->cluster)[warp->index];
    bool returns = op->form->action == SMF_DO_RETURN && !(op->flags & SMF_GUARDED);
    uint32_t joined = 0;
    size_t kept = 0;
    warp->steered = 0;
    SMF_EACH (branch, *open) {
        if (branch->frame == warp->frame && (branch->join == op || returns)) {
            joined |= branch->lanes & warp->lanes;
            branch->lanes &= ~warp->lanes;
        }
        warp->steered |= branch->lanes;
        if (branch->lanes & warp->live)
            open->items[kept++] = *branch;
    }
    open->count = kept;
    if (!joined || returns)
        return;
    const struct smf_merged *merged =
        smf_merged_at(watch->subject->arena, &part->control, part->control.block_of[op->index]);
    SMF_EACH (slot, merged->slots)
        smf_mark_made_up(warp, *slot, joined);
}

/* The longer the trial has taken, the fewer rounds a loop is allowed. */
static void count_round(struct smf_watch *watch, struct smf_warp *warp, struct open_branch *branch,
                        const struct smf_basic_block *block, struct smf_visits *visits) {
    struct smf_trial *trial = watch->trial;
    uint64_t steps = warp->cluster->steps, patience = trial->plan.patience;
    visits->rounds = ++branch->rounds > visits->rounds ? branch->rounds : visits->rounds;
    uint32_t most = steps > 4 * patience ? SHORT_LOOP : LONG_LOOP;
    /* A pipeline must come round several times, but the loop over tiles around it need not. */
    bool is_outer = steps > 4 * patience && (steps - branch->start) / branch->rounds > patience / 4;
    if (block->controlled.is_pipelined)
        most = is_outer ? SHORT_LOOP + 1 : LONG_PIPELINE;
    if (steps <= patience || branch->rounds <= most || warp->cluster->status)
        return;
    SMF_EACH (other, open_of(watch, warp->cluster)[warp->index])
        branch = other->rounds > branch->rounds && !(is_outer && block->controlled.is_pipelined)
                     ? other
                     : branch;
    trial->endless = branch->loop;
    stop(warp, branch->loop);
}

static void note_steered(struct smf_watch *watch, const struct smf_op *op,
                         const struct smf_effects *effects) {
    struct smf_trial *trial = watch->trial;
    smf_unite_effects(&trial->steered, effects);
    if ((effects->fills & ~trial->promised_fills) && !smf_may_go_either_way(watch->subject, op))
        trial->promised_fills |= effects->fills;
}

static void note_guard(struct smf_watch *watch, const struct smf_flow_part *part,
                       const struct smf_op *op) {
    struct smf_effects effects = {0};
    smf_add_effects(&effects, part->control.instance, op);
    note_steered(watch, op, &effects);
}

static void open_branch(struct smf_watch *watch, struct smf_warp *warp, const struct smf_op *op,
                        const struct smf_flow_part *part, uint32_t lanes) {
    uint32_t index = part->control.block_of[op->index];
    const struct smf_basic_block *block = &part->control.blocks.items[index];
    struct smf_open_branches *open = &open_of(watch, warp->cluster)[warp->index];
    struct smf_visits *visits = &watch->trial->visits[part->first_block + index];
    struct open_branch new = {
        .loop = block->leaves_loop ? op : NULL,
        .join = &op->code->ops.items[part->control.blocks.items[block->join].first],
        .frame = warp->frame,
        .start = warp->cluster->steps};
    struct open_branch *branch = NULL;
    SMF_EACH (old, *open)
        if (old->join == new.join && old->loop == new.loop && old->frame == new.frame)
            branch = old;
    if (!branch) {
        SMF_PUSH(watch->trial->arena, *open, new);
        branch = &open->items[open->count - 1];
    }
    if (!visits->is_steered)
        note_steered(watch, op, &block->controlled);
    visits->is_steered = true;
    branch->lanes |= lanes;
    warp->steered |= lanes;
    if (branch->loop)
        count_round(watch, warp, branch, block, visits);
}

static void check_limits(struct smf_watch *watch, struct smf_warp *warp, const struct smf_op *op) {
    struct smf_trial *trial = watch->trial;
    const struct smf_trial_plan *plan = &trial->plan;
    uint64_t steps = trial->run.steps + warp->cluster->steps;
    bool has_missed = watch->deadline && steps > watch->deadline && !watch->has_news;
    if (has_missed || (plan->must_fit && watch->faults))
        trial->is_abandoned = true;
    trial->has_too_many_faults = watch->faults > plan->most_faults;
    if (trial->is_abandoned || trial->has_too_many_faults ||
        steps > plan->budget + (plan->budget / 8))
        stop(warp, op);
}

void smf_watch_op(struct smf_watch *watch, struct smf_warp *warp, const struct smf_op *op) {
    struct smf_trial *trial = watch->trial;
    struct smf_flow_part *part = smf_part_of(&watch->subject->flow, op->code);
    uint32_t index = part->control.block_of[op->index];
    const struct smf_basic_block *block = &part->control.blocks.items[index];
    struct smf_visits *visits = &trial->visits[part->first_block + index];
    if (block->first == op->index) {
        visits->count++;
        watch->has_news |= trial->plan.branch && !trial->plan.visitors[part->first_block + index];
        check_limits(watch, warp, op);
    }
    if ((warp->steered & warp->lanes) &&
        ((block->first == op->index && block->branches.count) || (op->flags & SMF_ENDS)))
        close_branches(watch, warp, op, part);
    if (op == trial->plan.branch && visits->count >= trial->plan.chances)
        watch->deadline = trial->run.steps + warp->cluster->steps + GRACE;

    uint32_t lanes = op->flags & SMF_GUARDED ? smf_marks_of(warp, op->guard).made_up : 0;
    if ((op->flags & SMF_BRANCHES) && op->slot_count)
        lanes |= smf_marks_of(warp, op->slots[0]).made_up;
    lanes &= warp->lanes;
    if (!lanes || (op->flags & SMF_PURE))
        return;
    trial->has_made_up_branch = true;
    if (op->index + 1 == block->end && block->successors.count > 1)
        open_branch(watch, warp, op, part, lanes);
    else
        note_guard(watch, part, op);
}
