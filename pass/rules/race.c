/* Two accesses to one byte, of which one writes, that nothing orders. */
#include "rules/rules.h"
#include "simulate/claims.h"
#include "simulate/inputs.h"
#include "simulate/order/crowds.h"
#include "simulate/order/cures.h"
#include "simulate/order/hoisting.h"
#include "simulate/order/idioms.h"
#include "simulate/order/lifetimes.h"
#include "simulate/shared.h"
#include "simulate/sync.h"
#include "simulate/sync/mbarriers.h"

#include <string.h>

struct pair {
    uintptr_t ops[2];
    uintptr_t is_in_step;
};

struct races {
    struct smf_machine *machine;
    struct smf_shadow *shadow;
    struct smf_lifetimes lifetimes;
    struct smf_crowds crowds;
    struct smf_names judged; /* the pairs of instructions that need no second look */
    struct pair last_judged;
};

static bool is_strong(const struct smf_op *op) {
    const struct smf_form *form = op->form;
    return form->action == SMF_DO_ATOMIC ||
           ((form->action == SMF_DO_LOAD || form->action == SMF_DO_STORE) &&
            form->order != SMF_WEAK);
}

static bool is_collective(const struct smf_op *op) {
    return op->form->action >= SMF_DO_LOAD_MATRIX && op->form->action <= SMF_DO_MOVE_FRAGMENT;
}

/* By the letter, volatile accesses never race. But where one reads data, and not a flag, the code
 * counts on an order that it does not have. */
static bool counts_on_lockstep(const struct smf_party *read, const struct smf_party *write) {
    return !read->writes && read->op->form->order == SMF_VOLATILE &&
           write->op->form->order == SMF_VOLATILE && !smf_has_spin_loop(read->op->code) &&
           (read->thread / SMF_LANES == write->thread / SMF_LANES || !smf_decides_branch(read->op));
}

static bool is_intended(const struct smf_party *one, const struct smf_party *write) {
    if (is_strong(one->op) && is_strong(write->op))
        return !counts_on_lockstep(one, write);
    return one->op->form->action == SMF_DO_LOAD && write->op->form->action == SMF_DO_ATOMIC &&
           smf_is_peek(one->op, write->op);
}

/* What depends on the threads, and not only on the instructions. */
static bool is_harmless(const struct races *races, const struct smf_conflict *conflict) {
    const struct smf_machine *machine = races->machine;
    const struct smf_party *earlier = &conflict->earlier, *later = &conflict->later;
    uint32_t warp = earlier->thread / SMF_LANES;
    /* The bytes before the variables are the business of cooperative groups. */
    if ((conflict->address & SMF_OFFSET_MASK) < machine->kernel->target.reserved)
        return true;
    /* The second of these waits for all lanes to have run the first. */
    if (is_collective(earlier->op) && is_collective(later->op) && earlier->time != later->time &&
        warp == later->thread / SMF_LANES)
        return true;
    if (earlier->op->form->action == SMF_DO_MBARRIER &&
        smf_sync_cluster_passed(machine, later->thread,
                                (struct smf_moment){warp, 0, earlier->time}))
        return true;
    /* Two indices from data may be meant to differ, as those of a permutation do. */
    if (earlier->is_unknown && later->is_unknown)
        return warp == later->thread / SMF_LANES ||
               !smf_is_crowded(&races->crowds, machine, conflict->address);
    /* Real data may let only one thread store, as when it holds the only maximum. */
    return earlier->is_chosen && later->is_chosen && earlier->op == later->op;
}

/* Whether only a large size takes the access this far, perhaps into the next member of a struct. */
static bool may_overreach(const struct smf_machine *machine, const struct smf_party *party) {
    bool is_in_first_warp = !machine->warps[party->thread / SMF_LANES].index_in_block;
    return party->is_sized && party->is_spread &&
           !(is_in_first_warp && party->thread % SMF_LANES < SMF_SMALL_SIZE);
}

/* A made-up size may let more threads in than a real one, and so into each other's parts. */
static bool needs_small_sizes(const struct smf_machine *machine,
                              const struct smf_conflict *conflict, bool is_remark) {
    const struct smf_party *earlier = &conflict->earlier, *later = &conflict->later;
    if (machine->kernel->given.arguments_text || machine->trial.guesses == SMF_SMALL_GUESSES ||
        machine->trial.cure)
        return false;
    return (earlier->is_sized && later->is_sized) ||
           (!is_remark && (may_overreach(machine, earlier) || may_overreach(machine, later)));
}

static bool is_plain(const struct smf_op *op) {
    return op->form->action <= SMF_DO_MOVE_FRAGMENT && op->form->order != SMF_VOLATILE;
}

/* The compiler may move a read up past a store to what it takes for another place. */
static bool may_be_reordered(const struct smf_party *write, const struct smf_party *read) {
    if (!write->writes || read->writes || write->op->code != read->op->code)
        return false;
    const struct smf_op *op = write->op;
    while (op < read->op && op->form->action < SMF_DO_BRANCH)
        op++;
    return op == read->op;
}

/* Two instructions of one warp, which are in order while its lanes run in step. Libraries count on
 * that, with launches in mind that we do not know. */
static bool is_in_step(const struct smf_machine *machine, const struct smf_conflict *conflict) {
    const struct smf_party *earlier = &conflict->earlier, *later = &conflict->later;
    return !machine->trial.is_shape_certain && is_plain(earlier->op) && is_plain(later->op) &&
           earlier->thread / SMF_LANES == later->thread / SMF_LANES &&
           earlier->time != later->time && !may_be_reordered(earlier, later);
}

static bool is_new(struct races *races, struct pair pair) {
    if (memcmp(&pair, &races->last_judged, sizeof pair) == 0)
        return false;
    races->last_judged = pair;
    void **slot = smf_names_slot(races->machine->arena, &races->judged, &pair, sizeof pair);
    bool is_first = !*slot;
    *slot = races;
    return is_first;
}

static const char *say_deed(struct smf_machine *machine, const struct smf_party *party) {
    const struct smf_form *form = party->op->form;
    const char *thread = smf_say_thread(machine, party->thread);
    if (form->action == SMF_DO_MBARRIER && party->writes)
        return smf_format(machine->arena, "%s initialises", thread);
    if (party->async)
        return smf_format(machine->arena, "the %s of %s %s", smf_form_name(form), thread,
                          party->writes ? "writes" : "reads");
    if (form->action >= SMF_DO_MBARRIER && !party->writes)
        return smf_format(machine->arena, "%s uses", thread);
    if (form->action == SMF_DO_ATOMIC)
        return smf_format(machine->arena, "%s atomically updates", thread);
    return smf_format(machine->arena, "%s %s", thread, party->writes ? "writes" : "reads");
}

static enum smf_reach reach_of(const struct smf_machine *machine, uint32_t a, uint32_t b) {
    if (machine->warps[a / SMF_LANES].block != machine->warps[b / SMF_LANES].block)
        return SMF_CLUSTER_REACH;
    if (a / SMF_LANES != b / SMF_LANES)
        return SMF_BLOCK_REACH;
    return a == b ? SMF_NO_BARRIER : SMF_WARP_REACH;
}

static struct smf_symptom *symptom_of(struct smf_machine *machine, const struct smf_party *first,
                                      const struct smf_op *second, enum smf_reach reach,
                                      bool is_issued) {
    const struct smf_queue *queue = first->async ? first->async->queue : NULL;
    struct smf_symptom *symptom = SMF_NEW(machine->kernel->arena, struct smf_symptom);
    *symptom = (struct smf_symptom){.ops = {first->op, second},
                                    .wait = queue ? queue->last_wait : NULL,
                                    .queue = queue ? queue->kind : SMF_QUEUE_COUNT,
                                    .is_signalled = first->async && !queue && is_issued,
                                    .reach = reach};
    return symptom;
}

/* Whether the later access comes at least after the start of the earlier. */
static bool follows_issue(const struct smf_machine *machine, const struct smf_conflict *conflict) {
    const struct smf_party *earlier = &conflict->earlier;
    struct smf_moment issue = {earlier->thread / SMF_LANES, 1U << earlier->thread % SMF_LANES,
                               earlier->time};
    return smf_order_known(smf_sync_order(machine), conflict->later.thread, issue) != 0;
}

/* Two lanes of one instruction, or two threads that data sends to one element. */
static bool is_collision(const struct smf_conflict *conflict) {
    return conflict->earlier.time == conflict->later.time ||
           (conflict->earlier.is_unknown && conflict->later.is_unknown);
}

static const char *advice_for(const struct smf_machine *machine,
                              const struct smf_conflict *conflict) {
    if (is_collision(conflict))
        return "give each thread a place of its own, or use an atomic";
    if (conflict->earlier.async && follows_issue(machine, conflict))
        return "wait until the asynchronous access is over, and pass that on with a barrier";
    if (conflict->earlier.async || conflict->later.async)
        return "wait for the other thread before the asynchronous access starts, or let that "
               "thread wait for its end";
    return "order the two with a barrier, or give them different places";
}

static void report(struct smf_machine *machine, const struct smf_conflict *conflict,
                   bool is_remark) {
    const struct smf_party *earlier = &conflict->earlier, *later = &conflict->later;
    bool is_later_shown =
        !earlier->async == !later->async ? later->op->at >= earlier->op->at : !later->async;
    const struct smf_party *shown = is_later_shown ? later : earlier;
    const struct smf_party *other = is_later_shown ? earlier : later;
    /* A note must not take the place of a fault on the same lines. */
    const struct smf_op *key = is_remark ? NULL : other->op;
    if (!smf_may_claim(machine, shown->op, key))
        return;

    const struct smf_place *place = smf_place_at(machine->kernel, conflict->address);
    const char *other_deed = say_deed(machine, other);
    struct smf_claim claim = {
        .kind = is_remark ? SMF_REMARK : SMF_FAULT,
        .op = shown->op,
        .other = key,
        .place = place,
        .is_guessed = earlier->is_guessed || later->is_guessed,
        .is_race = !is_remark,
        .mentions = {{other->op, smf_format(machine->arena, "%s it here", other_deed)}},
        .advice = is_remark
                      ? "it holds only while the warp runs in step; put __syncwarp() between them"
                      : advice_for(machine, conflict),
        .witness = smf_witness(machine, shown->thread, conflict->address, conflict->size)};
    smf_witness_add(machine, &claim.witness, other->thread);
    /* No barrier cures a collision. */
    if (!is_collision(conflict) && !is_remark) {
        bool is_turned = later->async && !earlier->async && later->op->at < earlier->op->at;
        claim.symptom =
            symptom_of(machine, is_turned ? later : earlier, is_turned ? earlier->op : later->op,
                       reach_of(machine, earlier->thread, later->thread),
                       !is_turned && follows_issue(machine, conflict));
    }
    smf_claim(machine, claim, "%s %s, and %s it at %s, with nothing to order them",
              say_deed(machine, shown),
              smf_say_address(machine, place, conflict->address, conflict->size), other_deed,
              smf_say_line(machine, other->op));
}

static void judge_conflict(void *state, const struct smf_conflict *conflict) {
    struct races *races = state;
    const struct smf_party *earlier = &conflict->earlier, *later = &conflict->later;
    struct smf_machine *machine = races->machine;
    if (is_harmless(races, conflict))
        return;
    struct pair pair = {{(uintptr_t)earlier->op, (uintptr_t)later->op},
                        is_in_step(machine, conflict)};
    if (needs_small_sizes(machine, conflict, pair.is_in_step)) {
        machine->outcome->wants_small_sizes = true;
        return;
    }
    if (!is_new(races, pair) ||
        (later->writes ? is_intended(earlier, later) : is_intended(later, earlier)) ||
        smf_may_be_hoisted_far(machine, later->writes ? earlier->op : later->op))
        return;
    if (machine->trial.cure)
        smf_cure_check(machine, earlier->op, later->op);
    else if (!machine->kernel->runs_everything &&
             (smf_may_be_hoisted(earlier->op) || smf_may_be_hoisted(later->op)))
        machine->must_restart = machine->is_stopped = true;
    else
        report(machine, conflict, pair.is_in_step);
}

static void judge_stray(struct smf_machine *machine, const struct smf_stray *stray) {
    const struct smf_party *party = &stray->party;
    if (machine->trial.cure)
        smf_cure_check(machine, party->op, NULL);
    if (machine->trial.cure || !smf_may_claim(machine, party->op, NULL))
        return;

    uint32_t rank = stray->address >> SMF_RANK_SHIFT;
    bool is_own = machine->warps[party->thread / SMF_LANES].block->rank == rank;
    const struct smf_place *place = smf_place_at(machine->kernel, stray->address);
    struct smf_claim claim = {
        .kind = SMF_FAULT,
        .op = party->op,
        .place = place,
        /* The hardware may well keep the memory until a block's own copies are over. */
        .is_guessed = party->is_guessed || is_own,
        .advice = is_own ? "wait for the copy before the kernel returns"
                         : "end the kernel with cluster.sync()",
        .witness = smf_witness(machine, party->thread, stray->address, stray->size)};
    if (stray->is_early)
        claim.advice = "call cluster.sync() before the first access to another block";
    else
        claim.symptom =
            symptom_of(machine, party, NULL, is_own ? SMF_NO_BARRIER : SMF_CLUSTER_REACH, false);
    smf_claim(machine, claim, "%s %s, and %s may %s", say_deed(machine, party),
              smf_say_address(machine, place, stray->address, stray->size),
              is_own ? "its block" : smf_format(machine->arena, "block %u, whose it is,", rank),
              stray->is_early ? "not have started yet" : "have exited by then");
}

static void *start(struct smf_machine *machine) {
    struct races *races = smf_machine_alloc(machine, 1, sizeof *races);
    races->machine = machine;
    races->shadow = smf_shadow_make(smf_sync_order(machine), judge_conflict, races);
    races->lifetimes = (struct smf_lifetimes){machine, .handler = judge_stray};
    return races;
}

static void touch(void *state, const struct smf_touch *touch) {
    struct races *races = state;
    if (touch->step->op->form->action == SMF_DO_TENSOR_MAP)
        return;
    struct smf_touch used;
    if (races->machine->kernel->runs_everything && smf_may_be_hoisted(touch->step->op)) {
        used = *touch;
        used.inside &= smf_lanes_that_use(touch->step);
        touch = &used;
    }
    smf_crowds_touch(&races->crowds, touch);
    smf_shadow_touch(races->shadow, touch);
    smf_lifetimes_touch(&races->lifetimes, touch);
}

static void synced(void *state, const struct smf_sync_event *event) {
    struct races *races = state;
    struct smf_machine *machine = races->machine;
    if (event->kind == SMF_LANES_EXITED)
        smf_lifetimes_exit(&races->lifetimes, event->step);
    if (event->kind != SMF_COPY_ABANDONED || !smf_may_claim(machine, event->op, NULL))
        return;
    uint32_t address = event->mbarrier->address;
    const struct smf_place *place = smf_place_at(machine->kernel, address);
    smf_claim(machine,
              (struct smf_claim){.kind = SMF_FAULT,
                                 .op = event->op,
                                 .place = place,
                                 .is_guessed = true,
                                 .needs_order = true,
                                 .advice = "wait for that mbarrier before the kernel returns",
                                 .witness = smf_witness(machine, event->thread, address, 8)},
              "the block exits while the %s of %s may still be writing: nothing waits for %s",
              smf_form_name(event->op->form), smf_say_thread(machine, event->thread),
              smf_say_address(machine, place, address, 8));
}

const struct smf_listener smf_listener_race = {.start = start, .touch = touch, .synced = synced};
