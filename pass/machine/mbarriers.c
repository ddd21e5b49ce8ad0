/* mbarrier, and the signals by which asynchronous operations end.
 *
 * An mbarrier's state is kept beside the memory, whose 8 bytes only hold a seal. A use that finds
 * the seal broken shows that something has overwritten it. */
#include "machine/families.h"
#include "machine/schedule.h"

#define SEAL UINT64_C(0x5ea1ed0b5ea1ed0b)
enum { BYTES = 8, LARGEST_COUNT = (1 << 20) - 1 };

/* An op's `mode`. */
enum { EXPECTS = 1, DROPS = 2, COMPLETES = 4, BY_PARITY = 8, BLOCKS = 16, HAS_LIMIT = 32 };

static struct smf_mbarrier *mbarrier_in(struct smf_block *block, uint64_t offset) {
    struct smf_cluster *cluster = block->cluster;
    if (!block->mbarriers)
        block->mbarriers = (struct smf_mbarrier **)smf_alloc(
            cluster->arena, block->shared.size / BYTES, sizeof(struct smf_mbarrier *));
    struct smf_mbarrier **slot = &block->mbarriers[offset / BYTES];
    if (!*slot) {
        struct smf_mbarrier *mbarrier = SMF_NEW(cluster->arena, struct smf_mbarrier);
        *mbarrier = (struct smf_mbarrier){.block = block,
                                          .offset = (uint32_t)offset,
                                          .index = (uint32_t)cluster->mbarriers.count};
        SMF_PUSH(cluster->arena, cluster->mbarriers, mbarrier);
        *slot = mbarrier;
    }
    return *slot;
}

static void tell(struct smf_warp *warp, const struct smf_op *op, uint32_t lanes,
                 enum smf_sync_kind kind, const struct smf_mbarrier *mbarrier) {
    smf_tell_sync(warp, (struct smf_sync_event){
                            .kind = kind, .lanes = lanes, .op = op, .mbarrier = mbarrier});
}

/* Checks an access by lanes that all give this address. NULL after a fault. */
static struct smf_mbarrier *access_mbarrier(struct smf_warp *warp, const struct smf_op *op,
                                            const struct smf_address *operand, uint32_t lanes,
                                            uint64_t address, uint8_t effects) {
    uint64_t addresses[SMF_LANES];
    struct smf_cursor cursor;
    struct smf_access access = {.warp = warp,
                                .op = op,
                                .operand = operand,
                                .size = BYTES,
                                .align = BYTES,
                                .effects = effects};
    struct smf_mbarrier *mbarrier = NULL;
    SMF_ALL (lane)
        addresses[lane] = address;
    for (uint32_t left = lanes; smf_next_access(&access, &cursor, addresses, &left);)
        if (access.memory->kind == SMF_SHARED_MEMORY)
            mbarrier = mbarrier_in(access.memory->block, access.low);
    if (!mbarrier && !access.failed) {
        smf_undefined(warp, op, lanes, "uses an mbarrier that is not in shared memory");
        smf_fail(warp, op, SMF_LAUNCH_ILLEGAL_ADDRESS);
    }
    return mbarrier;
}

static void seal(struct smf_mbarrier *mbarrier) {
    struct smf_memory *shared = &mbarrier->block->shared;
    memcpy(shared->bytes + mbarrier->offset, &(uint64_t){SEAL}, BYTES);
    smf_memory_mark(mbarrier->block->cluster->arena, shared, mbarrier->offset, BYTES, NULL, false);
}

static struct smf_mbarrier *use_mbarrier(struct smf_warp *warp, const struct smf_op *op,
                                         const struct smf_address *operand, uint32_t lanes,
                                         uint64_t address, uint8_t effects) {
    struct smf_mbarrier *mbarrier =
        access_mbarrier(warp, op, operand, lanes, address, effects | SMF_ACCESS_IS_ATOMIC);
    if (mbarrier && (effects & SMF_ACCESS_WRITES) && (warp->made_up_sources & lanes))
        mbarrier->is_made_up = true;
    if (mbarrier && mbarrier->is_live &&
        memcmp(mbarrier->block->shared.bytes + mbarrier->offset, &(uint64_t){SEAL}, BYTES) != 0) {
        smf_undefined(warp, op, lanes,
                      "uses an mbarrier that a store has overwritten since mbarrier.init");
        seal(mbarrier);
    } else if (mbarrier && !mbarrier->is_live && (effects & SMF_ACCESS_WRITES)) {
        tell(warp, op, lanes, SMF_MBARRIER_NOT_LIVE, mbarrier);
    }
    return mbarrier;
}

struct smf_mbarrier *smf_mbarrier_at(struct smf_warp *warp, const struct smf_op *op,
                                     const struct smf_address *operand, unsigned lane,
                                     uint64_t address) {
    return use_mbarrier(warp, op, operand, 1U << lane, address,
                        SMF_ACCESS_READS | SMF_ACCESS_WRITES);
}

/* Takes from `left` the lanes that give the address of its first. */
static uint32_t next_group(const uint64_t *addresses, uint32_t *left) {
    uint64_t address = addresses[smf_first_lane(*left)];
    uint32_t group = 0;
    SMF_EACH_LANE (lane, *left)
        group |= (uint32_t)(addresses[lane] == address) << lane;
    *left &= ~group;
    return group;
}

static void wake_waiters(struct smf_mbarrier *mbarrier, bool has_ended_phase) {
    SMF_EACH_LANE (index, mbarrier->waiting) {
        struct smf_warp *warp = &mbarrier->block->warps[index];
        uint32_t lanes = 0;
        SMF_EACH_LANE (lane, smf_waiting(warp, SMF_AT_MBARRIER))
            lanes |= (uint32_t)(warp->awaited_mbarriers[lane] == mbarrier->offset) << lane;
        warp->woken |= has_ended_phase ? lanes : 0;
        smf_retry(warp, lanes, SMF_AT_MBARRIER);
    }
    mbarrier->waiting = 0;
}

static void try_to_end_phase(struct smf_mbarrier *mbarrier) {
    struct smf_cluster *cluster = mbarrier->block->cluster;
    cluster->activity++;
    if (!mbarrier->is_live || mbarrier->pending > 0 ||
        mbarrier->expected_bytes != mbarrier->arrived_bytes)
        return;
    mbarrier->phase++;
    mbarrier->pending = mbarrier->expected;
    mbarrier->expected_bytes = mbarrier->arrived_bytes = 0;
    smf_tell_cluster(cluster, &(struct smf_sync_event){.kind = SMF_PHASE_ENDED,
                                                       .cluster = cluster,
                                                       .block = mbarrier->block,
                                                       .mbarrier = mbarrier});
    wake_waiters(mbarrier, true);
}

static bool is_own(struct smf_warp *warp, const struct smf_op *op, uint32_t lanes,
                   const struct smf_mbarrier *mbarrier) {
    if (mbarrier && mbarrier->block != warp->block)
        smf_undefined(warp, op, lanes, "uses an mbarrier of block %u, on which it may only arrive",
                      mbarrier->block->rank);
    return mbarrier && mbarrier->block == warp->block;
}

/* mbarrier.init has a count, and mbarrier.inval has none. */
static void set_up(struct smf_warp *warp, const struct smf_op *op, uint32_t lanes) {
    uint64_t addresses[SMF_LANES];
    bool initializes = op->slot_count > 1;
    smf_addresses(warp, op, op->addresses, addresses);
    while (lanes) {
        uint32_t group = next_group(addresses, &lanes);
        unsigned first = smf_first_lane(group);
        struct smf_mbarrier *mbarrier = access_mbarrier(warp, op, op->addresses, 1U << first,
                                                        addresses[first], SMF_ACCESS_WRITES);
        if (!is_own(warp, op, group, mbarrier))
            continue;
        uint32_t count = initializes ? smf_u32(warp, op, 1)[first] : 1;
        if (!count || count > LARGEST_COUNT)
            smf_undefined(warp, op, group,
                          "gives an mbarrier the count %u, but it must be from 1 to %d", count,
                          LARGEST_COUNT);
        *mbarrier = (struct smf_mbarrier){.block = mbarrier->block,
                                          .offset = mbarrier->offset,
                                          .index = mbarrier->index,
                                          .is_live = initializes,
                                          .expected = (int32_t)(count & LARGEST_COUNT),
                                          .pending = (int32_t)(count & LARGEST_COUNT),
                                          .initializer = op,
                                          .is_made_up = (warp->made_up_sources & group) != 0,
                                          .waiting = mbarrier->waiting};
        seal(mbarrier);
        tell(warp, op, group, initializes ? SMF_MBARRIER_INITIALIZED : SMF_MBARRIER_INVALIDATED,
             mbarrier);
        wake_waiters(mbarrier, false);
    }
}

/* The state that an arrival returns: the phase, above the count that was pending. */
static uint64_t state_of(const struct smf_mbarrier *mbarrier) {
    return (uint64_t)mbarrier->phase << 32 | (uint32_t)mbarrier->pending;
}

static void count_arrival(struct smf_warp *warp, const struct smf_op *op, unsigned lane,
                          struct smf_mbarrier *mbarrier) {
    uint32_t operand = smf_u32(warp, op, op->slot_count - 1U)[lane] & LARGEST_COUNT;
    int32_t count = op->mode & EXPECTS ? 1 : (int32_t)operand;
    smf_put(warp, op, 0, lane, state_of(mbarrier));
    if (op->mode & EXPECTS) {
        mbarrier->expected_bytes += operand;
        mbarrier->last_expectation = op;
    }
    if (mbarrier->is_live && count > mbarrier->pending)
        tell(warp, op, 1U << lane, SMF_MBARRIER_OVERRUN, mbarrier);
    mbarrier->expected -= op->mode & DROPS && mbarrier->expected >= count ? count : 0;
    mbarrier->pending -= count < mbarrier->pending ? count : mbarrier->pending;
    try_to_end_phase(mbarrier);
}

/* The lanes of a group are told together, up to the one that may end the phase. */
static void arrive(struct smf_warp *warp, const struct smf_op *op, uint32_t lanes) {
    uint64_t addresses[SMF_LANES];
    smf_addresses(warp, op, op->addresses, addresses);
    while (lanes) {
        uint32_t group = next_group(addresses, &lanes);
        struct smf_mbarrier *mbarrier =
            use_mbarrier(warp, op, op->addresses, group, addresses[smf_first_lane(group)],
                         SMF_ACCESS_READS | SMF_ACCESS_WRITES);
        uint32_t told_phase = mbarrier ? mbarrier->phase - 1 : 0;
        SMF_EACH_LANE (lane, mbarrier ? group : 0) {
            uint32_t rest = group >> lane << lane;
            while (__builtin_popcount(rest) > mbarrier->pending && mbarrier->pending > 0)
                rest &= ~(1U << (31 - __builtin_clz(rest)));
            if (mbarrier->phase != told_phase)
                tell(warp, op, rest, SMF_MBARRIER_ARRIVED, mbarrier);
            told_phase = mbarrier->phase;
            count_arrival(warp, op, lane, mbarrier);
        }
    }
}

static void count_bytes(struct smf_warp *warp, const struct smf_op *op, uint32_t lanes) {
    uint64_t addresses[SMF_LANES];
    smf_addresses(warp, op, op->addresses, addresses);
    SMF_EACH_LANE (lane, lanes) {
        struct smf_mbarrier *mbarrier =
            smf_mbarrier_at(warp, op, op->addresses, lane, addresses[lane]);
        if (!mbarrier)
            continue;
        tell(warp, op, 1U << lane, SMF_MBARRIER_ARRIVED, mbarrier);
        uint32_t bytes = smf_u32(warp, op, 1)[lane];
        *(op->mode & COMPLETES ? &mbarrier->arrived_bytes : &mbarrier->expected_bytes) += bytes;
        mbarrier->last_expectation = op->mode & COMPLETES ? mbarrier->last_expectation : op;
        try_to_end_phase(mbarrier);
    }
}

/* Returns the lanes that pass. */
static uint32_t test_phase(struct smf_warp *warp, const struct smf_op *op, uint32_t group,
                           struct smf_mbarrier *mbarrier) {
    uint32_t passing = 0;
    SMF_EACH_LANE (lane, mbarrier->is_live ? group : 0) {
        uint64_t awaited = smf_get(warp, op, 2, lane) >> (op->mode & BY_PARITY ? 0 : 32);
        passing |= (uint32_t)((awaited ^ mbarrier->phase) & 1) << lane;
    }
    uint32_t late = group & warp->woken & ~passing;
    if (late && mbarrier->is_live) {
        tell(warp, op, late, SMF_PHASE_MISSED, mbarrier);
        passing |= late;
    }
    if (passing)
        tell(warp, op, passing, SMF_MBARRIER_PASSED, mbarrier);
    SMF_EACH_LANE (lane, group & ~passing)
        warp->awaited_mbarriers[lane] = mbarrier->offset;
    uint32_t blocked = op->mode & BLOCKS ? group & ~passing & ~warp->impatient : 0;
    blocked &= op->mode & HAS_LIMIT ? SMF_ALL_LANES : warp->failed_waits;
    mbarrier->waiting |= (uint32_t)(blocked != 0) << warp->index_in_block;
    smf_park(warp, blocked, SMF_AT_MBARRIER);
    if (group & ~passing & ~blocked)
        smf_polled(warp, op, ((uint64_t)mbarrier->phase << 32) + mbarrier->offset);
    warp->failed_waits = (warp->failed_waits & ~group) | (group & ~passing);
    return passing;
}

/* A try_wait blocks until nothing else can run, as the manual allows. With no time limit it first
 * gives up once, as it may on a GPU, so that a program that does not try again is found out. */
static void wait(struct smf_warp *warp, const struct smf_op *op, uint32_t lanes) {
    uint64_t addresses[SMF_LANES];
    uint32_t passing = 0;
    smf_addresses(warp, op, op->addresses, addresses);
    for (uint32_t left = lanes; left;) {
        uint32_t group = next_group(addresses, &left);
        struct smf_mbarrier *mbarrier = use_mbarrier(
            warp, op, op->addresses, group, addresses[smf_first_lane(group)], SMF_ACCESS_READS);
        passing |=
            is_own(warp, op, group, mbarrier) ? test_phase(warp, op, group, mbarrier) : group;
    }
    warp->woken &= ~lanes;
    warp->impatient &= ~lanes;
    warp->failed_wait = lanes & ~passing ? op : warp->failed_wait;
    uint32_t *result = smf_predicate(warp, op, 0);
    *result = (*result & ~(lanes & warp->lanes)) | passing;
}

bool smf_fail_waits(struct smf_cluster *cluster) {
    uint32_t any = 0;
    for (uint32_t index = 0; index < cluster->warp_count; index++) {
        struct smf_warp *warp = &cluster->warps[index];
        uint32_t lanes = smf_waiting(warp, SMF_AT_MBARRIER);
        uint32_t multiplying = smf_waiting(warp, SMF_AT_WARPGROUP);
        warp->impatient |= lanes | multiplying;
        smf_retry(warp, lanes, SMF_AT_MBARRIER);
        smf_retry(warp, multiplying, SMF_AT_WARPGROUP);
        any |= lanes | multiplying;
    }
    return any;
}

struct smf_async smf_async_issue(struct smf_warp *warp, const struct smf_op *op, uint32_t lanes,
                                 enum smf_queue queue, bool uses_async_proxy) {
    struct smf_async async = {++warp->cluster->async_count,        op, warp, lanes, queue,
                              .uses_async_proxy = uses_async_proxy};
    smf_tell_sync(
        warp,
        (struct smf_sync_event){
            .kind = SMF_ASYNC_ISSUED, .lanes = lanes, .op = op, .queue = queue, .async = &async});
    return async;
}

void smf_signal_later(struct smf_cluster *cluster, struct smf_signal signal) {
    size_t left = cluster->signals.count - cluster->delivered;
    if (cluster->delivered > left) {
        memmove(cluster->signals.items, cluster->signals.items + cluster->delivered,
                left * sizeof signal);
        cluster->signals.count = left;
        cluster->delivered = 0;
    }
    if (signal.mbarrier)
        SMF_PUSH(cluster->arena, cluster->signals, signal);
}

/* Those that end no phase change nothing that a wait can see, so it goes on to one that does. */
bool smf_deliver_signal(struct smf_cluster *cluster) {
    bool has_delivered = false;
    for (bool has_ended_phase = false;
         !has_ended_phase && cluster->delivered < cluster->signals.count;) {
        struct smf_signal signal = cluster->signals.items[cluster->delivered++];
        struct smf_mbarrier *mbarrier = signal.mbarrier;
        struct smf_warp *warp = &cluster->warps[signal.async.warp->index];
        uint32_t phase = mbarrier->phase;
        smf_tell_sync(warp, (struct smf_sync_event){.kind = SMF_MBARRIER_SIGNALLED,
                                                    .lanes = signal.async.lanes,
                                                    .op = signal.async.op,
                                                    .queue = signal.async.queue,
                                                    .async = &signal.async,
                                                    .mbarrier = mbarrier});
        if (mbarrier->is_live && (int64_t)signal.arrivals > mbarrier->pending)
            tell(warp, signal.async.op, signal.async.lanes, SMF_MBARRIER_OVERRUN, mbarrier);
        mbarrier->arrived_bytes += signal.bytes;
        mbarrier->pending -= (int64_t)signal.arrivals < mbarrier->pending ? (int32_t)signal.arrivals
                                                                          : mbarrier->pending;
        try_to_end_phase(mbarrier);
        has_ended_phase = mbarrier->phase != phase;
        has_delivered = true;
    }
    if (has_delivered)
        memset(&cluster->idle, 0, sizeof cluster->idle);
    return has_delivered;
}

static bool take_address(struct smf_binder *binder) {
    enum smf_state_space space = smf_take_space(binder);
    smf_address(binder, space);
    return smf_take_type(binder) == SMF_B64 &&
           (space == SMF_IN_GENERIC || space == SMF_IN_SHARED || space == SMF_IN_CLUSTER);
}

static smf_handler bind_invalidate(struct smf_binder *binder) {
    return take_address(binder) ? set_up : NULL;
}

static smf_handler bind_initialize(struct smf_binder *binder) {
    smf_handler handler = bind_invalidate(binder);
    smf_source(binder, SMF_U32);
    return handler;
}

static smf_handler bind_arrive(struct smf_binder *binder) {
    smf_take(binder, "noComplete");
    smf_take_order(binder, SMF_RELEASE, SMF_SCOPE_BLOCK);
    binder->op.mode |= smf_take(binder, "expect_tx") ? EXPECTS : 0U;
    smf_result(binder, SMF_B64);
    bool is_valid = take_address(binder);
    if (smf_peek(binder))
        smf_source(binder, SMF_U32);
    else
        smf_implied_source(binder, SMF_U32, 1);
    return is_valid ? arrive : NULL;
}

static smf_handler bind_arrive_and_drop(struct smf_binder *binder) {
    binder->op.mode = DROPS;
    return bind_arrive(binder);
}

static smf_handler bind_expect(struct smf_binder *binder) {
    smf_take_order(binder, SMF_RELAXED, SMF_SCOPE_BLOCK);
    bool is_valid = take_address(binder);
    smf_source(binder, SMF_U32);
    return is_valid ? count_bytes : NULL;
}

static smf_handler bind_complete(struct smf_binder *binder) {
    binder->op.mode = COMPLETES;
    return bind_expect(binder);
}

static smf_handler bind_test(struct smf_binder *binder) {
    smf_take_order(binder, SMF_ACQUIRE, SMF_SCOPE_BLOCK);
    binder->op.mode |= smf_take(binder, "parity") ? BY_PARITY : 0U;
    binder->op.flags = SMF_MAY_WAIT;
    smf_result(binder, SMF_PRED);
    bool is_valid = take_address(binder);
    smf_source(binder, binder->op.mode & BY_PARITY ? SMF_U32 : SMF_B64);
    return is_valid ? wait : NULL;
}

static smf_handler bind_try(struct smf_binder *binder) {
    binder->op.mode = BLOCKS;
    smf_handler handler = bind_test(binder);
    if (smf_peek(binder)) {
        binder->op.mode |= HAS_LIMIT;
        smf_skip(binder);
    }
    return handler;
}

static void count_pending(struct smf_warp *warp, const struct smf_op *op, uint32_t lanes) {
    SMF_EACH_LANE (lane, lanes)
        smf_put(warp, op, 0, lane, (uint32_t)smf_get(warp, op, 1, lane));
}

static smf_handler bind_pending_count(struct smf_binder *binder) {
    binder->op.flags = SMF_PURE;
    smf_result(binder, SMF_U32);
    smf_source(binder, SMF_B64);
    return smf_take_type(binder) == SMF_B64 ? count_pending : NULL;
}

const struct smf_instruction_row smf_mbarrier_rows[] = {
    {"mbarrier.init", bind_initialize},
    {"mbarrier.inval", bind_invalidate},
    {"mbarrier.arrive", bind_arrive},
    {"mbarrier.arrive_drop", bind_arrive_and_drop},
    {"mbarrier.expect_tx", bind_expect},
    {"mbarrier.complete_tx", bind_complete},
    {"mbarrier.test_wait", bind_test},
    {"mbarrier.try_wait", bind_try},
    {"mbarrier.pending_count", bind_pending_count},
    {0}};
