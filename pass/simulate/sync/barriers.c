/* bar and barrier. The lanes of a warp gather first; then the warp arrives, and counts as 32. */
#include "simulate/sync/state.h"

static struct smf_barrier *barrier_of(struct smf_machine *machine, const struct smf_block *block,
                                      uint32_t number) {
    struct smf_barrier **barrier = &machine->sync->blocks[block->rank].barriers[number];
    if (!*barrier)
        *barrier = smf_machine_alloc(machine, 1, sizeof **barrier);
    return *barrier;
}

static bool reduces(const struct smf_op *op) {
    return op->form->type.kind != SMF_TYPE_NONE;
}

struct tally {
    uint32_t voters, votes;
    struct smf_marks marks;
};

static void write_tally(const struct smf_step *step, const struct tally *tally) {
    const struct smf_term *result = smf_term_at(step->op, 0);
    enum smf_operation operation = step->op->form->operation;
    if (operation == SMF_INT_POPC) {
        smf_write(step, result, &(struct smf_value){.marks = tally->marks, .scalar = tally->votes});
        return;
    }
    bool holds = operation == SMF_INT_AND ? tally->votes == tally->voters : tally->votes != 0;
    smf_write_predicate(step, result, holds ? SMF_ALL_LANES : 0, tally->marks);
}

/* `running` is the path whose instruction is being executed, which goes on by itself. */
static void let_go(struct smf_machine *machine, struct smf_warp *warp, uint32_t lanes,
                   const struct smf_path *running, const struct tally *tally) {
    SMF_EACH_LANE (index, warp->in_use) {
        struct smf_path *path = &warp->paths[index];
        if (path->state != SMF_WAITING || !(path->lanes & lanes))
            continue;
        if (tally && reduces(path->op)) {
            struct smf_step step = smf_path_step(machine, warp, path);
            write_tally(&step, tally);
        }
        if (path == running)
            path->state = SMF_READY;
        else
            smf_path_pass(machine, path);
    }
}

static struct tally count_votes(const struct smf_machine *machine, const struct smf_block *block,
                                uint32_t warps) {
    struct tally tally = {0};
    SMF_EACH_LANE (index, warps) {
        const struct smf_arrival *arrival =
            &machine->sync->warps[block->warps[index].index].arrival;
        if (!reduces(arrival->op))
            continue;
        tally.voters += (uint32_t)__builtin_popcount(arrival->lanes);
        tally.votes += (uint32_t)__builtin_popcount(arrival->votes);
        smf_marks_add(&tally.marks, &arrival->marks);
    }
    tally.marks.guessed = tally.marks.guessed ? SMF_ALL_LANES : 0;
    tally.marks.unknown = tally.marks.unknown ? SMF_ALL_LANES : 0;
    tally.marks.unwritten = tally.marks.unwritten ? SMF_ALL_LANES : 0;
    return tally;
}

static void order_warps(struct smf_machine *machine, const struct smf_block *block,
                        struct smf_barrier *barrier) {
    struct smf_order *order = &machine->sync->order;
    bool has_all = (uint32_t)__builtin_popcount(barrier->waiting) == block->live_warps;
    if (has_all && machine->block_count == 1) {
        smf_order_meet_all(order);
        return;
    }
    if (has_all)
        smf_clock_add(order, &barrier->clock, machine->sync->blocks[block->rank].exited);
    SMF_EACH_LANE (index, barrier->waiting) {
        smf_order_meet_lanes(order, &block->warps[index], SMF_ALL_LANES);
        smf_order_release(order, &block->warps[index], SMF_ALL_LANES, &barrier->clock);
    }
    /* Other warps could have taken the place of these, so nothing is promised. */
    if (barrier->is_crowded)
        return;
    SMF_EACH_LANE (index, barrier->waiting)
        smf_order_acquire(order, &block->warps[index], block->warps[index].alive, barrier->clock);
}

static void complete(struct smf_machine *machine, struct smf_block *block,
                     struct smf_barrier *barrier, const struct smf_path *running) {
    smf_meeting_judge(machine, block, barrier);
    order_warps(machine, block, barrier);
    struct tally tally = count_votes(machine, block, barrier->waiting);
    SMF_EACH_LANE (index, barrier->waiting) {
        struct smf_warp *warp = &block->warps[index];
        struct smf_arrival *arrival = &machine->sync->warps[warp->index].arrival;
        let_go(machine, warp, arrival->lanes, running, &tally);
        arrival->lanes = 0;
    }
    smf_clock_drop(&machine->sync->order, &barrier->clock);
    barrier->were_arrived = barrier->arrived;
    barrier->were_waiting = barrier->waiting;
    barrier->last_op = barrier->first_op;
    barrier->last_count = barrier->count;
    barrier->turn ^= 1;
    barrier->arrived = barrier->waiting = 0;
    barrier->is_crowded = false;
    machine->progress++;
}

static bool is_full(const struct smf_block *block, const struct smf_barrier *barrier) {
    uint32_t arrived = (uint32_t)__builtin_popcount(barrier->arrived);
    if (barrier->count && arrived * SMF_LANES >= barrier->count)
        return true;
    /* A barrier for the whole block does not wait for warps that have exited. */
    bool is_for_all = !barrier->count ||
                      (barrier->count == block->warp_count * SMF_LANES && !barrier->has_producers);
    return is_for_all && arrived && arrived >= block->live_warps;
}

/* A warp of the barrier's last round that this one may overtake, if there is one. */
static const struct smf_warp *overtaken(const struct smf_machine *machine,
                                        const struct smf_warp *warp,
                                        const struct smf_barrier *barrier) {
    if (barrier->were_waiting >> warp->index_in_block & 1)
        return NULL;
    uint32_t thread = smf_thread_of(warp, smf_first_lane(warp->alive));
    SMF_EACH_LANE (index, barrier->were_arrived) {
        const struct smf_warp *other = &warp->block->warps[index];
        struct smf_moment arrival = {other->index, SMF_ALL_LANES,
                                     barrier->arrival_times[barrier->turn ^ 1][index]};
        if (!smf_order_known(&machine->sync->order, thread, arrival))
            return other;
    }
    return NULL;
}

static void check_company(struct smf_machine *machine, const struct smf_warp *warp,
                          struct smf_barrier *barrier) {
    const struct smf_arrival *arrival = &machine->sync->warps[warp->index].arrival;
    uint32_t all = warp->block->warp_count * SMF_LANES;
    struct smf_sync_event event = {.op = arrival->op,
                                   .other = barrier->first_op,
                                   .thread = smf_thread_of(warp, smf_first_lane(arrival->lanes)),
                                   .other_thread = barrier->first_thread,
                                   .barrier = arrival->barrier,
                                   .expected = arrival->count ? arrival->count : all,
                                   .actual = barrier->count ? barrier->count : all,
                                   .is_guessed = arrival->is_guessed};
    const struct smf_warp *other = overtaken(machine, warp, barrier);
    if (event.expected != event.actual) {
        event.kind = SMF_COUNTS_DIFFER;
    } else if (other && !arrival->count) {
        /* A barrier for all threads shares its number with one for some of them. */
        event.kind = SMF_COUNTS_DIFFER;
        event.other = barrier->last_op;
        event.other_thread = smf_thread_of(other, 0);
        event.actual = barrier->last_count;
    } else if (other || barrier->arrived >> warp->index_in_block & 1) {
        event.kind = SMF_BARRIER_CROWDED;
        event.other = other ? barrier->last_op : barrier->first_op;
        event.other_thread = other ? smf_thread_of(other, 0) : event.thread;
        barrier->is_crowded = true;
    } else {
        return;
    }
    smf_sync_fault(machine, event, arrival->is_chosen);
}

static void arrive(struct smf_machine *machine, struct smf_warp *warp,
                   const struct smf_path *running) {
    struct smf_order *order = &machine->sync->order;
    struct smf_arrival *arrival = &machine->sync->warps[warp->index].arrival;
    struct smf_barrier *barrier = barrier_of(machine, warp->block, arrival->barrier);
    if (!barrier->arrived) {
        barrier->count = arrival->count;
        barrier->first_op = arrival->op;
        barrier->first_thread = smf_thread_of(warp, smf_first_lane(arrival->lanes));
    }
    if (arrival->count || barrier->count || barrier->last_count) {
        smf_order_meet_lanes(order, warp, warp->alive);
        check_company(machine, warp, barrier);
    }
    barrier->arrived |= 1U << warp->index_in_block;
    barrier->arrival_times[barrier->turn][warp->index_in_block] = order->now;
    if (arrival->waiting) {
        barrier->waiting |= 1U << warp->index_in_block;
    } else {
        barrier->has_producers = true;
        smf_order_release(order, warp, SMF_ALL_LANES, &barrier->clock);
        let_go(machine, warp, arrival->lanes, running, NULL);
        arrival->lanes = 0;
    }
    if (is_full(warp->block, barrier) || machine->sync->is_forcing)
        complete(machine, warp->block, barrier, running);
}

/* d, a{, b}, c for a reduction, and a{, b} otherwise. */
static struct smf_arrival read_arrival(const struct smf_step *step) {
    const struct smf_op *op = step->op;
    unsigned lane = smf_first_lane(step->lanes), first = reduces(op);
    unsigned last = op->term_count ? op->terms[op->term_count - 1].position : 0;
    struct smf_marks marks = {0};
    struct smf_arrival arrival = {.op = op, .frame = step->frame, .lanes = step->lanes};
    arrival.waiting = op->form->modifiers & SMF_ARRIVE ? 0 : step->lanes;
    arrival.barrier =
        (uint32_t)(smf_sync_operand(step, first, lane, 0, &marks) % SMF_BARRIER_COUNT);
    if (last > 2 * first)
        arrival.count = (uint32_t)smf_sync_operand(step, first + 1, lane, 0, &marks);
    arrival.is_guessed = step->is_guessed || marks.guessed;
    arrival.is_chosen = step->is_chosen || marks.unknown;
    if (reduces(op)) {
        struct smf_value vote = smf_read_predicate(step, smf_term_at(op, last));
        arrival.votes = (uint32_t)vote.scalar & step->lanes;
        arrival.marks = vote.marks;
        arrival.marks.unwritten &= step->lanes;
    }
    return arrival;
}

static void join_lanes(const struct smf_step *step, struct smf_arrival *earlier,
                       const struct smf_arrival *later) {
    earlier->is_guessed |= later->is_guessed;
    earlier->is_chosen |= later->is_chosen;
    if (earlier->barrier != later->barrier ||
        (earlier->op != later->op && (smf_is_aligned(earlier->op) || smf_is_aligned(later->op))))
        smf_sync_fault(step->machine,
                       (struct smf_sync_event){
                           .kind = SMF_WARP_SPLIT,
                           .op = earlier->op,
                           .other = later->op,
                           .thread = smf_thread_of(step->warp, smf_first_lane(earlier->lanes)),
                           .other_thread = smf_first_thread(step),
                           .is_guessed = earlier->is_guessed},
                       earlier->is_chosen);
    earlier->lanes |= later->lanes;
    earlier->waiting |= later->waiting;
    earlier->votes |= later->votes;
    smf_marks_add(&earlier->marks, &later->marks);
}

void smf_execute_barrier(struct smf_step *step) {
    struct smf_warp_sync *own = smf_own_sync(step);
    struct smf_arrival arrival = read_arrival(step);
    if (own->arrival.lanes)
        join_lanes(step, &own->arrival, &arrival);
    else
        own->arrival = arrival;
    own->work_lanes &= ~step->lanes;
    step->path->state = SMF_WAITING;
    if (!(step->warp->alive & ~own->arrival.lanes))
        arrive(step->machine, step->warp, step->path);
}

void smf_barriers_after_exit(const struct smf_step *step) {
    struct smf_machine *machine = step->machine;
    struct smf_warp *warp = step->warp;
    if (warp->alive) {
        if (!(warp->alive & ~smf_own_sync(step)->arrival.lanes))
            arrive(machine, warp, NULL);
        return;
    }
    for (unsigned number = 0; number < SMF_BARRIER_COUNT; number++) {
        struct smf_barrier *barrier = machine->sync->blocks[warp->block->rank].barriers[number];
        if (barrier && is_full(warp->block, barrier))
            complete(machine, warp->block, barrier, NULL);
    }
}

bool smf_barriers_force(struct smf_machine *machine, struct smf_block *block) {
    bool has_freed = false;
    for (unsigned number = 0; number < SMF_BARRIER_COUNT; number++) {
        struct smf_barrier *barrier = machine->sync->blocks[block->rank].barriers[number];
        if (barrier && barrier->waiting) {
            complete(machine, block, barrier, NULL);
            has_freed = true;
        }
    }
    for (uint32_t index = 0; index < block->warp_count; index++) {
        if (machine->sync->warps[block->warps[index].index].arrival.lanes) {
            arrive(machine, &block->warps[index], NULL);
            has_freed = true;
        }
    }
    return has_freed;
}
