#include "simulate/sync/state.h"

/* The opaque state that an arrival returns has the phase above the pending count. */
enum { STATE_SHIFT = 32 };

static struct smf_mbarrier *mbarrier_at(struct smf_machine *machine, uint32_t address) {
    struct smf_sync *sync = machine->sync;
    void **slot = smf_names_slot(machine->arena, &sync->mbarrier_at, &address, sizeof address);
    if (!*slot) {
        struct smf_mbarrier *made = smf_machine_alloc(machine, 1, sizeof *made);
        made->address = address;
        *slot = made;
        SMF_PUSH(machine->arena, sync->mbarriers, made);
    }
    return *slot;
}

static struct smf_mbarrier *use(const struct smf_step *step, uint32_t address,
                                const struct smf_marks *marks) {
    struct smf_mbarrier *mbarrier = mbarrier_at(step->machine, address);
    mbarrier->is_guessed |= step->is_guessed || (marks && marks->guessed);
    mbarrier->is_chosen |= step->is_chosen || (marks && marks->unknown);
    return mbarrier;
}

static void end_phase_if_due(struct smf_machine *machine, struct smf_mbarrier *mbarrier) {
    if (!mbarrier->is_valid || mbarrier->pending ||
        mbarrier->bytes_expected != mbarrier->bytes_arrived)
        return;
    struct smf_clock **completed = &mbarrier->completed[mbarrier->phase % 2];
    smf_clock_drop(&machine->sync->order, completed);
    smf_clock_add(&machine->sync->order, completed, mbarrier->gathering);
    mbarrier->phase++;
    mbarrier->pending = mbarrier->expected;
    mbarrier->bytes_expected = mbarrier->bytes_arrived = 0;
    machine->progress++;
}

static void count_for_phase(struct smf_signal *signal) {
    signal->phase = signal->mbarrier->phase;
    signal->passages = &signal->mbarrier->passages;
    signal->first_passage = signal->passages->count;
}

static bool has_unknown_bytes(const struct smf_mbarrier *mbarrier) {
    for (const struct smf_signal *signal = mbarrier->flying; signal; signal = signal->next)
        if (!signal->bytes)
            return true;
    return false;
}

/* Lands copies until the phase ends. Copies of unknown size are taken to bring what is expected,
 * which is safe only when no other can still be issued for this phase. */
static void land(struct smf_machine *machine, struct smf_mbarrier *mbarrier, bool is_last_chance) {
    if (mbarrier->pending || !mbarrier->is_valid)
        return;
    bool is_unknown = has_unknown_bytes(mbarrier);
    if (is_unknown && !is_last_chance)
        return;
    for (uint32_t phase = mbarrier->phase; mbarrier->flying && mbarrier->phase == phase;) {
        struct smf_signal *signal = mbarrier->flying;
        mbarrier->flying = signal->next;
        count_for_phase(signal);
        mbarrier->bytes_arrived += signal->bytes;
        if (is_unknown && mbarrier->flying)
            continue;
        if (is_unknown)
            mbarrier->bytes_arrived = mbarrier->bytes_expected;
        end_phase_if_due(machine, mbarrier);
    }
}

/* Returns whether there was one. */
static bool land_oldest(struct smf_machine *machine) {
    struct smf_mbarrier *oldest = NULL;
    SMF_EACH (each, machine->sync->mbarriers) {
        struct smf_mbarrier *mbarrier = *each;
        if (mbarrier->is_valid && mbarrier->flying && !mbarrier->pending &&
            (!oldest || mbarrier->flying->time < oldest->flying->time))
            oldest = mbarrier;
    }
    if (oldest) {
        land(machine, oldest, true);
        machine->progress++;
    }
    return oldest != NULL;
}

static void arrive(const struct smf_step *step, struct smf_mbarrier *mbarrier, uint32_t lanes,
                   int64_t count) {
    struct smf_machine *machine = step->machine;
    mbarrier->arrive_op = step->op;
    if (mbarrier->is_valid && count > mbarrier->pending) {
        smf_sync_fault(
            machine,
            (struct smf_sync_event){.kind = SMF_TOO_MANY_ARRIVALS,
                                    .op = step->op,
                                    .thread = smf_thread_of(step->warp, smf_first_lane(lanes)),
                                    .mbarrier = mbarrier,
                                    .is_guessed = mbarrier->is_guessed},
            mbarrier->is_chosen);
        count = mbarrier->pending;
    }
    mbarrier->pending -= count;
    end_phase_if_due(machine, mbarrier);
    machine->progress += !mbarrier->pending;
}

/* All but init count as reads, so they conflict only with a store. */
static struct smf_demand demand_of(bool writes) {
    return (struct smf_demand){
        .name = "mbarrier", .size = 8, .align = 8, .reads = !writes, .writes = writes};
}

static struct smf_signal *make_signal(const struct smf_step *step, uint32_t lanes,
                                      struct smf_mbarrier *mbarrier) {
    struct smf_signal *signal = smf_machine_alloc(step->machine, 1, sizeof *signal);
    *signal = (struct smf_signal){.mbarrier = mbarrier,
                                  .op = step->op,
                                  .thread = smf_thread_of(step->warp, smf_first_lane(lanes)),
                                  .time = step->machine->sync->order.now};
    /* The work starts after all that its thread has seen, so whoever sees it end is later still. */
    smf_flags_publish(step, lanes, true, &mbarrier->gathering);
    return signal;
}

struct smf_signal *smf_mbarrier_promise(const struct smf_step *step, unsigned lane,
                                        uint32_t address, uint32_t bytes) {
    struct smf_mbarrier *mbarrier = use(step, address, NULL);
    if (address >> SMF_RANK_SHIFT != step->warp->block->rank) {
        struct smf_touch touch;
        smf_touch_resolve(&touch, step, &(struct smf_value){.scalar = address}, SMF_IN_CLUSTER,
                          1U << lane, demand_of(false));
        smf_touch_tell(&touch);
    }
    struct smf_signal *signal = make_signal(step, 1U << lane, mbarrier);
    signal->bytes = bytes;
    *(mbarrier->flying ? &mbarrier->last_flying->next : &mbarrier->flying) = signal;
    mbarrier->last_flying = signal;
    mbarrier->copy_op = step->op;
    step->machine->progress++;
    return signal;
}

struct smf_signal *smf_mbarrier_arrive_later(const struct smf_step *step, uint32_t lanes,
                                             uint32_t address, bool counts) {
    struct smf_mbarrier *mbarrier = use(step, address, NULL);
    land(step->machine, mbarrier, true);
    struct smf_signal *signal = make_signal(step, lanes, mbarrier);
    count_for_phase(signal);
    if (counts)
        SMF_EACH_LANE (lane, lanes)
            arrive(step, mbarrier, 1U << lane, 1);
    return signal;
}

static void resolve(struct smf_touch *touch, const struct smf_step *step, unsigned position,
                    uint32_t lanes, bool writes) {
    enum smf_action action = step->op->form->action;
    unsigned space = step->op->form->spaces[0];
    if (action == SMF_DO_BULK_COPY || action == SMF_DO_TENSOR_COPY)
        space = SMF_IN_CLUSTER;
    smf_sync_resolve(touch, step, position, space, lanes, demand_of(writes));
    if (touch->inside != lanes)
        step->machine->sync->is_forcing = true;
    SMF_EACH_LANE (lane, touch->inside & touch->unknown)
        mbarrier_at(step->machine, touch->addresses[lane])->is_chosen = true;
}

bool smf_mbarrier_operand(const struct smf_step *step, unsigned position, unsigned lane,
                          uint32_t *address) {
    struct smf_touch touch;
    resolve(&touch, step, position, 1U << lane, false);
    smf_touch_tell(&touch);
    *address = touch.addresses[lane];
    return touch.inside != 0;
}

/* Those of `lanes` that name the same mbarrier as the first. */
static uint32_t together(const struct smf_touch *touch, uint32_t lanes) {
    uint32_t same = 0, address = touch->addresses[smf_first_lane(lanes)];
    SMF_EACH_LANE (lane, lanes)
        same |= (uint32_t)(touch->addresses[lane] == address) << lane;
    return same;
}

void smf_execute_async_arrive(struct smf_step *step) {
    struct smf_touch touch;
    resolve(&touch, step, 0, step->lanes, false);
    smf_touch_tell(&touch);
    for (uint32_t left = touch.inside, lanes = 0; left; left &= ~lanes) {
        lanes = together(&touch, left);
        uint32_t address = touch.addresses[smf_first_lane(lanes)];
        smf_queue_signal(
            step, SMF_COPY_QUEUE, lanes,
            smf_mbarrier_arrive_later(step, lanes, address, smf_step_has(step, "noinc")));
    }
}

static void execute_init(const struct smf_step *step, bool is_valid) {
    struct smf_machine *machine = step->machine;
    struct smf_touch touch;
    /* libcu++ invalidates after a relaxed count of the users, so that is taken for a mere use. */
    resolve(&touch, step, 0, step->lanes, is_valid);
    if (is_valid)
        smf_touch_fill(&touch);
    SMF_EACH_LANE (lane, touch.inside) {
        struct smf_marks marks = {0};
        int64_t count = (uint32_t)smf_sync_operand(step, 1, lane, 0, &marks);
        struct smf_mbarrier *old = use(step, touch.addresses[lane], &marks);
        bool is_fresh = !old->phase && !old->bytes_expected && !old->flying;
        if (old->is_valid == is_valid &&
            (!is_valid || (is_fresh && old->pending == count && old->expected == count))) {
            touch.unchanged |= 1U << lane;
            continue;
        }
        /* Earlier signals keep the old object, and with it the waits that have seen them. */
        old->is_valid = false;
        *smf_names_slot(machine->arena, &machine->sync->mbarrier_at, &old->address,
                        sizeof old->address) = NULL;
        struct smf_mbarrier *mbarrier = use(step, old->address, &marks);
        mbarrier->is_valid = is_valid;
        mbarrier->expected = mbarrier->pending = count;
        mbarrier->init_op = step->op;
        machine->progress++;
    }
    smf_touch_tell(&touch);
}

static void execute_bytes(const struct smf_step *step, bool expects) {
    struct smf_touch touch;
    resolve(&touch, step, 0, step->lanes, false);
    smf_touch_tell(&touch);
    SMF_EACH_LANE (lane, touch.inside) {
        struct smf_marks marks = {0};
        uint32_t bytes = (uint32_t)smf_sync_operand(step, 1, lane, 0, &marks);
        struct smf_mbarrier *mbarrier = use(step, touch.addresses[lane], &marks);
        *(expects ? &mbarrier->bytes_expected : &mbarrier->bytes_arrived) += bytes;
        *(expects ? &mbarrier->expect_op : &mbarrier->copy_op) = step->op;
        end_phase_if_due(step->machine, mbarrier);
    }
}

static void execute_arrive(const struct smf_step *step) {
    bool expects = smf_step_has(step, "expect_tx"), drops = smf_step_has(step, "arrive_drop");
    bool releases = step->op->form->order != SMF_RELAXED;
    uint64_t states[SMF_LANES] = {0};
    struct smf_touch touch;
    resolve(&touch, step, 1, step->lanes, false);
    smf_touch_tell(&touch);
    uint32_t released = 0;
    SMF_EACH_LANE (lane, touch.inside) {
        struct smf_marks marks = {0};
        uint32_t operand = (uint32_t)smf_sync_operand(step, 2, lane, 1, &marks);
        struct smf_mbarrier *mbarrier = use(step, touch.addresses[lane], &marks);
        land(step->machine, mbarrier, true);
        if (!(released >> lane & 1)) {
            /* Lanes that surely count for one phase release together. */
            uint32_t lanes = together(&touch, touch.inside >> lane << lane);
            lanes = __builtin_popcount(lanes) <= mbarrier->pending ? lanes : 1U << lane;
            smf_flags_publish(step, lanes, releases, &mbarrier->gathering);
            released |= lanes;
        }
        states[lane] = (uint64_t)mbarrier->phase << STATE_SHIFT | (uint32_t)mbarrier->pending;
        if (expects) {
            mbarrier->bytes_expected += operand;
            mbarrier->expect_op = step->op;
            operand = 1;
        }
        mbarrier->expected -= drops ? operand : 0;
        arrive(step, mbarrier, 1U << lane, operand);
    }
    smf_write(step, smf_term_at(step->op, 0), &(struct smf_value){.lanes = states, .varies = true});
}

static void observe(const struct smf_step *step, struct smf_mbarrier *mbarrier, uint32_t lanes,
                    uint32_t phases) {
    struct smf_machine *machine = step->machine;
    if (!phases)
        return;
    smf_flags_observe(step, lanes, step->op->form->order != SMF_RELAXED,
                      mbarrier->completed[(phases - 1) % 2]);
    SMF_PUSH(
        machine->arena, mbarrier->passages,
        (struct smf_passage){smf_order_moment(&machine->sync->order, step->warp, lanes), phases});
}

/* Lanes with one mbarrier and one parity. Returns whether they pass. */
static bool await(const struct smf_step *step, struct smf_poll poll, uint32_t lanes) {
    struct smf_mbarrier *mbarrier = poll.mbarrier;
    struct smf_poll *last = &smf_own_sync(step)->poll;
    if (mbarrier->phase % 2 == poll.parity)
        land(step->machine, mbarrier, false);
    bool is_same = last->op && last->mbarrier == mbarrier;
    if (mbarrier->is_valid && mbarrier->phase % 2 != poll.parity) {
        observe(step, mbarrier, lanes, mbarrier->phase);
    } else if (is_same && last->is_excused) {
        observe(step, mbarrier, lanes, mbarrier->phase ? mbarrier->phase - 1 : 0);
    } else if (!step->machine->sync->is_forcing) {
        *last = poll;
        return false;
    }
    last->op = last->op == step->op || is_same ? NULL : last->op;
    return true;
}

static void execute_wait(struct smf_step *step) {
    struct smf_machine *machine = step->machine;
    struct smf_touch touch;
    resolve(&touch, step, 1, step->lanes, false);
    smf_touch_tell(&touch);
    struct smf_scratch scratch;
    const struct smf_value *operand = smf_read(step, smf_term_at(step->op, 2), &scratch);
    unsigned shift = smf_step_has(step, "parity") ? 0 : STATE_SHIFT;
    uint32_t odd = 0, passed = step->lanes & ~touch.inside;
    SMF_EACH_LANE (lane, step->lanes)
        odd |= (uint32_t)(smf_lane(operand, lane) >> shift & 1) << lane;

    for (uint32_t left = touch.inside, lanes = 0; left; left &= ~lanes) {
        unsigned lane = smf_first_lane(left);
        lanes = together(&touch, left) & (odd >> lane & 1 ? odd : ~odd);
        struct smf_poll poll = {.op = step->op,
                                .mbarrier = mbarrier_at(machine, touch.addresses[lane]),
                                .thread = smf_thread_of(step->warp, lane),
                                .parity = odd >> lane & 1,
                                .is_guessed = (touch.guessed | operand->marks.guessed) & lanes,
                                .is_chosen = (touch.chosen | operand->marks.unknown) & lanes};
        passed |= await(step, poll, lanes) ? lanes : 0;
    }
    if (passed || (machine->is_impatient && !land_oldest(machine)))
        smf_write_predicate(step, smf_term_at(step->op, 0), passed, (struct smf_marks){0});
    else
        step->path->state = SMF_POLLING;
}

static void execute_pending_count(const struct smf_step *step) {
    struct smf_scratch scratch;
    /* The count is the state's low half, and the rest of a register means nothing. */
    smf_write(step, smf_term_at(step->op, 0), smf_read(step, smf_term_at(step->op, 1), &scratch));
}

void smf_execute_mbarrier(struct smf_step *step) {
    if (smf_step_has(step, "try_wait") || smf_step_has(step, "test_wait"))
        execute_wait(step);
    else if (smf_step_has(step, "arrive") || smf_step_has(step, "arrive_drop"))
        execute_arrive(step);
    else if (smf_step_has(step, "init") || smf_step_has(step, "inval"))
        execute_init(step, smf_step_has(step, "init"));
    else if (smf_step_has(step, "expect_tx") || smf_step_has(step, "complete_tx"))
        execute_bytes(step, smf_step_has(step, "expect_tx"));
    else if (smf_step_has(step, "pending_count"))
        execute_pending_count(step);
    else
        smf_lose_track(step->machine, "%.*s is not modelled", (int)step->op->form->spelling.length,
                       step->op->form->spelling.text);
}

void smf_mbarriers_await_all(const struct smf_step *step) {
    SMF_EACH (each, step->machine->sync->mbarriers) {
        if ((*each)->address >> SMF_RANK_SHIFT != step->warp->block->rank || !(*each)->copy_op)
            continue;
        land(step->machine, *each, true);
        observe(step, *each, step->lanes, (*each)->phase);
    }
}

void smf_mbarriers_block_ended(struct smf_machine *machine, const struct smf_block *block) {
    SMF_EACH (each, machine->sync->mbarriers) {
        const struct smf_mbarrier *mbarrier = *each;
        if (mbarrier->address >> SMF_RANK_SHIFT == block->rank && mbarrier->flying &&
            !mbarrier->is_chosen && !machine->sync->is_forcing)
            smf_sync_tell(machine, (struct smf_sync_event){.kind = SMF_COPY_ABANDONED,
                                                           .op = mbarrier->flying->op,
                                                           .thread = mbarrier->flying->thread,
                                                           .mbarrier = mbarrier});
    }
}
