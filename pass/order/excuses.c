/* The table of excuses, their tests, and the count of their uses. */
#include "order/excuses.h"

#include "machine/execute.h"
#include "order/touches.h"

#include <string.h>

/* Of a conflict that has a read: that, and the other. Else the earlier and the later. */
struct case_at_hand {
    struct smf_order *order;
    const struct smf_conflict *conflict;
    const struct smf_party *read, *write;
};

static enum smf_action action_of(const struct smf_party *party) {
    return party->op->form->action;
}

static bool is_one_warp(const struct smf_conflict *conflict) {
    return !conflict->is_between_clusters &&
           conflict->earlier.thread / SMF_LANES == conflict->later.thread / SMF_LANES;
}

static bool initializes_mbarrier(const struct smf_party *party) {
    return party->flags & SMF_ON_MBARRIER && smf_spelling_has(party->op->form->spelling, "init");
}

/* The later one has not run yet, so the mbarrier still has the count of the earlier. */
static bool has_same_count(const struct case_at_hand *at) {
    const struct smf_conflict *conflict = at->conflict;
    const struct smf_party *later = &conflict->later;
    const struct smf_warp *warp = &at->order->cluster->warps[later->thread / SMF_LANES];
    const struct smf_mbarrier *mbarrier =
        conflict->memory->block->mbarriers[conflict->offset / sizeof(uint64_t)];
    return (uint32_t)mbarrier->expected == smf_u32(warp, later->op, 1)[later->thread % SMF_LANES];
}

static bool is_same_value(const struct case_at_hand *at) {
    const struct smf_conflict *conflict = at->conflict;
    if (initializes_mbarrier(at->read) && initializes_mbarrier(at->write))
        return conflict->memory->kind == SMF_SHARED_MEMORY && has_same_count(at);
    return conflict->is_equal &&
           !(conflict->is_made_up_and_common &&
             smf_traits_of(&at->order->traits, conflict->later.op)->stores_own_datum);
}

/* An update that leaves the value as it was only shows that the data is dull, as zeros are to a
 * sum. */
static bool is_own_value(const struct case_at_hand *at) {
    return at->conflict->has_own_value &&
           !smf_traits_of(&at->order->traits, at->write->op)->updates_in_place;
}

/* A block publishes its count only when it has loaded its items, so a later block that has waited
 * for the count may store over them. */
static bool is_look_back(const struct case_at_hand *at) {
    const struct smf_conflict *conflict = at->conflict;
    return conflict->has_relaxed_flags && at->read->kind == SMF_READ &&
           !(at->write->flags & SMF_STRONG) &&
           (at->write->flags & SMF_SILENT ||
            (at->write == &conflict->later && conflict->has_looked_back));
}

/* Adding twice is not the same as adding once, so a test before an addition is a real race, unless
 * the addition's result is tested too. */
static bool is_peek(const struct case_at_hand *at) {
    enum smf_operation operation = at->write->op->form->operation;
    bool accumulates = operation == SMF_INT_ADD || operation == SMF_INT_INC ||
                       operation == SMF_INT_DEC || operation == SMF_INT_XOR;
    return action_of(at->read) == SMF_DO_LOAD && action_of(at->write) == SMF_DO_ATOMIC &&
           !(at->read->flags & SMF_STRONG) &&
           (!accumulates || smf_traits_of(&at->order->traits, at->write->op)->decides) &&
           smf_leads_to_atomic(at->read->op, at->write->op);
}

static bool is_volatile_flag(const struct case_at_hand *at) {
    const struct smf_conflict *conflict = at->conflict;
    if (at->read->op->order != SMF_VOLATILE || at->write->op->order != SMF_VOLATILE)
        return false;
    const struct smf_traits *read = smf_traits_of(&at->order->traits, at->read->op);
    return read->polls || (read->decides && !is_one_warp(conflict)) ||
           at->order->views[conflict->later.thread / SMF_LANES].polled >= conflict->earlier.issued;
}

static bool is_warp_operand(const struct smf_party *party) {
    return action_of(party) >= SMF_DO_LOAD_MATRIX && action_of(party) <= SMF_DO_MOVE_FRAGMENT;
}

static bool publishes_map(const struct smf_party *party) {
    return action_of(party) == SMF_DO_TENSOR_MAP && party->op->flags & SMF_WHOLE_WARP;
}

/* The second waits for all lanes to have run the first. */
static bool are_warp_operands(const struct case_at_hand *at) {
    return is_one_warp(at->conflict) &&
           ((is_warp_operand(at->read) && is_warp_operand(at->write)) || publishes_map(at->read) ||
            publishes_map(at->write));
}

/* An instruction of the whole warp starts only when that lane has come. */
static bool has_one_lane_waited(const struct case_at_hand *at) {
    const struct smf_party *earlier = &at->conflict->earlier, *later = &at->conflict->later;
    if (at->conflict->is_between_clusters || !(later->op->flags & SMF_WHOLE_WARP) ||
        (is_one_warp(at->conflict) && smf_actor_kind(earlier->actor) <= SMF_COPIES))
        return false;
    struct smf_moment moment = {earlier->actor, 1U << earlier->thread % SMF_LANES, earlier->time};
    for (uint32_t lane = 0; lane < SMF_LANES; lane++)
        if (smf_follows(at->order, (later->thread / SMF_LANES * SMF_LANES) + lane, moment))
            return true;
    return false;
}

/* Whether the later comes at least after some lane has issued the earlier. */
static bool follows_issue(const struct case_at_hand *at) {
    const struct smf_party *earlier = &at->conflict->earlier;
    return is_one_warp(at->conflict) ||
           smf_follows(at->order, at->conflict->later.thread,
                       (struct smf_moment){earlier->thread / SMF_LANES,
                                           1U << earlier->thread % SMF_LANES, earlier->issued});
}

static bool is_tensor_pipeline(const struct case_at_hand *at) {
    const struct smf_conflict *conflict = at->conflict;
    enum smf_actor_kind earlier = smf_actor_kind(conflict->earlier.actor);
    enum smf_actor_kind later = smf_actor_kind(conflict->later.actor);
    if (conflict->memory->kind != SMF_TENSOR_MEMORY)
        return false;
    if (later == SMF_TENSOR_STORES)
        return is_one_warp(conflict) && (earlier == later || earlier == SMF_TENSOR_LOADS);
    /* What is not asynchronous frees the memory. */
    return earlier == (later == SMF_THREADS ? SMF_TENSOR_LOADS : SMF_TENSOR_OPS) &&
           later != SMF_TENSOR_LOADS && follows_issue(at);
}

static bool passed_relaxed_barrier(const struct case_at_hand *at) {
    const struct smf_party *earlier = &at->conflict->earlier;
    return earlier->flags & SMF_ON_MBARRIER && !at->conflict->is_between_clusters &&
           smf_passed_cluster_barrier(at->order, at->conflict->later.thread,
                                      earlier->thread / SMF_LANES, earlier->issued);
}

static bool is_invalidation(const struct case_at_hand *at) {
    return at->read->flags & at->write->flags & SMF_ON_MBARRIER && at->read->kind == SMF_READ &&
           smf_spelling_has(at->write->op->form->spelling, "inval");
}

static bool is_in_reserved_bytes(const struct case_at_hand *at) {
    return at->conflict->memory->kind == SMF_SHARED_MEMORY &&
           at->conflict->offset < at->order->cluster->run->kernel->reserved_bytes;
}

/* PTX has no count of registers, so it is not known whether both could run there at once. */
static bool is_same_multiprocessor(const struct case_at_hand *at) {
    return at->conflict->shares_multiprocessor;
}

/* One that has no test is applied where its idiom is seen. */
static const struct {
    const char *name;
    bool (*applies)(const struct case_at_hand *at);
} table[SMF_EXCUSE_COUNT] = {
    [SMF_SAME_VALUE] = {"same-value", is_same_value},
    [SMF_OWN_VALUE] = {"own-value", is_own_value},
    [SMF_UNREAD_COLLISION] = {"unread-collision", NULL},
    [SMF_LOOK_BACK] = {"look-back", is_look_back},
    [SMF_PEEK] = {"peek", is_peek},
    [SMF_DISCARDED_READ] = {"discarded-read", NULL},
    [SMF_VOLATILE_FLAG] = {"volatile-flag", is_volatile_flag},
    [SMF_WARP_OPERANDS] = {"warp-operands", are_warp_operands},
    [SMF_ONE_LANE_WAITS] = {"one-lane-waits", has_one_lane_waited},
    [SMF_TENSOR_PIPELINE] = {"tensor-pipeline", is_tensor_pipeline},
    [SMF_RELAXED_CLUSTER_BARRIER] = {"relaxed-cluster-barrier", passed_relaxed_barrier},
    [SMF_INVALIDATION] = {"invalidation", is_invalidation},
    [SMF_RESERVED_BYTES] = {"reserved-bytes", is_in_reserved_bytes},
    [SMF_UNFENCED_READER] = {"unfenced-reader", NULL},
    [SMF_DEFAULT_SCOPE] = {"default-scope", NULL},
    [SMF_WARPGROUP_WAIT] = {"warpgroup-wait", NULL},
    [SMF_SAME_MULTIPROCESSOR] = {"same-multiprocessor", is_same_multiprocessor},
};

const char *smemfix_excuse_name(size_t index) {
    _Static_assert(SMF_COUNT(table) <= SMEMFIX_MOST_EXCUSES, "a report has room for each");
    return index < SMF_COUNT(table) ? table[index].name : NULL;
}

bool smf_is_excused(struct smf_order *order, const struct smf_conflict *conflict) {
    bool is_turned = conflict->later.kind == SMF_READ;
    struct case_at_hand at = {order, conflict, is_turned ? &conflict->later : &conflict->earlier,
                              is_turned ? &conflict->earlier : &conflict->later};
    for (unsigned excuse = 0; excuse < SMF_EXCUSE_COUNT; excuse++) {
        if (table[excuse].applies && table[excuse].applies(&at)) {
            smf_note_excuse(&order->excuses, excuse, at.read->op, at.write->op);
            return true;
        }
    }
    return false;
}

static bool is_new(struct smf_arena *arena, struct smf_names *seen,
                   const struct smf_excuse_use *use) {
    void **slot = smf_names_slot(arena, seen, use, sizeof *use);
    bool is_first = !*slot;
    *slot = seen;
    return is_first;
}

void smf_note_excuse(struct smf_excuse_log *log, enum smf_excuse excuse, const struct smf_op *op,
                     const struct smf_op *other) {
    if (!log->all)
        return;
    uint32_t a = smf_traits_of(log->traits, op)->site;
    uint32_t b = other ? smf_traits_of(log->traits, other)->site : 0;
    struct smf_excuse_use use = {excuse, {a < b ? a : b, a < b ? b : a}};
    if (memcmp(&use, &log->last, sizeof use) != 0 && is_new(log->arena, &log->seen, &use))
        SMF_PUSH(log->arena, log->uses, use);
    log->last = use;
}

void smf_sum_excuses(const struct smf_excuse_log *log, struct smf_arena *arena) {
    SMF_EACH (use, log->uses)
        log->all->counts[use->excuse] += is_new(arena, &log->all->seen, use);
}
