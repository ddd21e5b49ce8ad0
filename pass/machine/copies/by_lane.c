/* Asynchronous instructions in which each lane moves a few bytes of its own: cp.async, st.async and
 * red.async. And the groups of copies, bulk ones too. */
#include "machine/copies/transfer.h"
#include "machine/families.h"

#include <string.h>

enum { MOST_BYTES = 32, LARGEST_PENDING = (1 << 20) - 1 };

struct room {
    uint8_t bytes[SMF_LANES * MOST_BYTES], unwritten_bits[SMF_LANES * MOST_BYTES];
};

/* Of `lanes`, those that have the same value as the first. */
static uint32_t like_first(const uint64_t values[SMF_LANES], uint32_t lanes) {
    uint64_t first = values[smf_first_lane(lanes)];
    uint32_t same = 0;
    SMF_ALL (lane)
        same |= (uint32_t)(values[lane] == first) << lane;
    return same & lanes;
}

/* Reads the lanes that take less than the whole, and fills them up with zeros. */
static void read_parts(struct smf_access access, const uint64_t addresses[SMF_LANES],
                       const uint64_t sizes[SMF_LANES], uint32_t lanes,
                       struct smf_payload *payload) {
    size_t whole = access.size;
    while (lanes) {
        uint32_t alike = like_first(sizes, lanes);
        uint8_t bytes[SMF_LANES * SMF_CHUNK];
        struct smf_payload part = {.bytes = bytes};
        access.size = (uint32_t)sizes[smf_first_lane(alike)];
        if (access.size)
            smf_load(&access, addresses, alike, &part);
        SMF_EACH_LANE (lane, alike) {
            memset(payload->bytes + (lane * whole), 0, whole);
            memcpy(payload->bytes + (lane * whole), bytes + ((size_t)lane * access.size),
                   access.size);
        }
        payload->made_up |= part.made_up & alike;
        lanes &= ~alike;
    }
}

/* Gives the lanes that read less than `whole`, and how much. */
static uint32_t source_sizes(struct smf_warp *warp, const struct smf_op *op, uint32_t lanes,
                             uint32_t whole, uint64_t sizes[SMF_LANES]) {
    enum { SLOT = 2 };
    uint32_t partial = 0, excessive = 0;
    SMF_EACH_LANE (lane, op->slot_count > SLOT ? lanes : 0) {
        uint64_t given = smf_get(warp, op, SLOT, lane);
        sizes[lane] = op->slots[SLOT].bytes ? given : given ? 0 : whole;
        partial |= (uint32_t)(sizes[lane] < whole) << lane;
        excessive |= (uint32_t)(sizes[lane] > whole) << lane;
    }
    if (excessive)
        smf_undefined(warp, op, excessive, "gives a source of %u bytes to a copy of %u",
                      (unsigned)sizes[smf_first_lane(excessive)], whole);
    return partial;
}

static void copy(struct smf_warp *warp, const struct smf_op *op, uint32_t lanes) {
    struct smf_async async = smf_async_issue(warp, op, lanes, SMF_COPY_GROUPS, false);
    struct smf_access source = {.warp = warp,
                                .op = op,
                                .operand = &op->addresses[1],
                                .size = op->mode,
                                .align = op->mode,
                                .async = &async};
    struct smf_access destination = source;
    destination.operand = &op->addresses[0];
    uint64_t addresses[SMF_LANES], sizes[SMF_LANES] = {0};
    uint8_t bytes[SMF_LANES * SMF_CHUNK];
    struct smf_payload payload = {.bytes = bytes};
    uint32_t partial = source_sizes(warp, op, lanes, op->mode, sizes);
    smf_addresses(warp, op, source.operand, addresses);
    if (lanes != partial)
        smf_load(&source, addresses, lanes & ~partial, &payload);
    read_parts(source, addresses, sizes, partial, &payload);
    payload.made_up |= (warp->made_up_sources | warp->steered) & lanes;
    smf_addresses(warp, op, destination.operand, addresses);
    smf_store(&destination, addresses, lanes, &payload);
}

static smf_handler bind_copy(struct smf_binder *binder) {
    bool has_policy = smf_take_hints(binder);
    if (smf_take_space(binder) != SMF_IN_SHARED || !smf_take(binder, "global"))
        return NULL;
    smf_address(binder, SMF_IN_SHARED);
    smf_address(binder, SMF_IN_GLOBAL);
    int64_t size = smf_immediate(binder);
    binder->op.mode = (uint32_t)size;
    if (binder->term_count > binder->next + has_policy)
        smf_source(binder, smf_peek(binder)->bits == 1 ? SMF_PRED : SMF_U32);
    if (has_policy)
        smf_skip(binder);
    return size == 4 || size == 8 || size == 16 ? copy : NULL;
}

/* `mode` says whether the pending count is raised first. */
static void arrive(struct smf_warp *warp, const struct smf_op *op, uint32_t lanes) {
    uint64_t addresses[SMF_LANES];
    smf_addresses(warp, op, op->addresses, addresses);
    while (lanes) {
        uint32_t alike = like_first(addresses, lanes), count = (uint32_t)__builtin_popcount(alike);
        struct smf_mbarrier *mbarrier = NULL;
        SMF_EACH_LANE (lane, alike)
            mbarrier = smf_mbarrier_at(warp, op, op->addresses, lane, addresses[lane]);
        if (mbarrier && op->mode && mbarrier->pending > LARGEST_PENDING - (int32_t)count)
            smf_undefined(warp, op, alike, "raises an mbarrier's pending count past its limit");
        if (mbarrier && op->mode)
            mbarrier->pending += (int32_t)count;
        struct smf_async async = smf_async_issue(warp, op, alike, SMF_COPY_GROUPS, false);
        smf_signal_later(warp->cluster, (struct smf_signal){async, mbarrier, 0, count});
        lanes &= ~alike;
    }
}

static smf_handler bind_arrive(struct smf_binder *binder) {
    binder->op.mode = !smf_take(binder, "noinc");
    binder->op.flags |= SMF_TOUCHES_SHARED;
    smf_address(binder, smf_take_space(binder));
    return smf_take(binder, "b64") ? arrive : NULL;
}

struct group_op {
    enum smf_queue queue;
    bool commits, waits, is_read_only;
    uint32_t count;
};

static void run_group(struct smf_warp *warp, const struct smf_op *op, uint32_t lanes) {
    const struct group_op *group = op->data;
    struct smf_sync_event event = {
        .kind = SMF_ASYNC_COMMITTED, .lanes = lanes, .op = op, .queue = group->queue};
    if (group->commits)
        smf_tell_sync(warp, event);
    event.kind = SMF_ASYNC_AWAITED;
    event.count = group->count;
    event.is_read_only = group->is_read_only;
    if (group->waits)
        smf_tell_sync(warp, event);
}

static smf_handler bind_group(struct smf_binder *binder) {
    enum { COMMIT, WAIT, BOTH };
    int kind = smf_take_one(binder, "commit_group wait_group wait_all");
    if (kind < 0)
        return NULL;
    struct group_op *group = smf_binder_alloc(binder, 1, sizeof *group);
    group->queue = smf_take(binder, "bulk") ? SMF_BULK_GROUPS : SMF_COPY_GROUPS;
    group->commits = kind != WAIT;
    group->waits = kind != COMMIT;
    group->is_read_only = group->queue == SMF_BULK_GROUPS && smf_take(binder, "read");
    group->count = kind == WAIT ? (uint32_t)smf_immediate(binder) : 0;
    binder->op.data = group;
    return run_group;
}

struct store_op {
    struct smf_reduction reduction;
    unsigned count; /* of values, which follow the address among the slots */
};

static void store_lanes(struct smf_warp *warp, const struct smf_op *op, uint32_t lanes,
                        const struct smf_async *async) {
    const struct store_op *store = op->data;
    uint32_t size = store->count * smf_bits_of(store->reduction.type) / 8;
    struct smf_access access = {.warp = warp,
                                .op = op,
                                .operand = op->addresses,
                                .size = size,
                                .align = size,
                                .async = async};
    uint64_t addresses[SMF_LANES];
    smf_addresses(warp, op, op->addresses, addresses);
    struct room room, spare;
    struct smf_payload payload = {.bytes = room.bytes, .unwritten_bits = room.unwritten_bits};
    smf_payload_from_slots(&payload, warp, op, 1, store->count, lanes);
    if (store->reduction.operation == SMF_INT_NONE)
        smf_store(&access, addresses, lanes, &payload);
    else
        smf_reduce_into(&access, addresses, lanes, &payload, store->reduction, spare.bytes);
}

/* Nothing can wait for this form, so it is an ordinary release. */
static void store_to_global(struct smf_warp *warp, const struct smf_op *op, uint32_t lanes) {
    store_lanes(warp, op, lanes, NULL);
}

static void store_and_signal(struct smf_warp *warp, const struct smf_op *op, uint32_t lanes) {
    const struct store_op *store = op->data;
    uint32_t size = store->count * smf_bits_of(store->reduction.type) / 8;
    uint64_t mbarriers[SMF_LANES];
    smf_addresses(warp, op, &op->addresses[1], mbarriers);
    if (!smf_is_in_cluster(warp, op, lanes))
        return;
    if (warp->cluster->block_count == 1)
        smf_undefined(warp, op, lanes, "stores to its cluster, which has only one block");
    while (lanes) {
        uint32_t alike = like_first(mbarriers, lanes);
        struct smf_receivers receivers = {0};
        SMF_EACH_LANE (lane, alike)
            smf_find_receivers(&(struct smf_transfer){.warp = warp, .op = op, .lane = lane},
                               (struct smf_route){.destination = &op->addresses[0],
                                                  .mbarrier = &op->addresses[1],
                                                  .must_agree = true},
                               &receivers);
        struct smf_async async = smf_async_issue(warp, op, alike, SMF_OWN_MBARRIER, false);
        async.mbarrier = receivers.items[0].mbarrier;
        store_lanes(warp, op, alike, &async);
        smf_signal_later(warp->cluster,
                         (struct smf_signal){async, receivers.items[0].mbarrier,
                                             size * (uint32_t)__builtin_popcount(alike), 0});
        lanes &= ~alike;
    }
}

static smf_handler bind_store(struct smf_binder *binder) {
    struct store_op *store = smf_binder_alloc(binder, 1, sizeof *store);
    binder->op.data = store;
    store->reduction.operation = smf_take_reduction(binder);
    store->reduction.type = smf_take_type(binder);
    unsigned count = smf_take_number(binder, "v", ""), bits = smf_bits_of(store->reduction.type);
    store->count = count ? count : 1;
    if (bits < 8 || bits > 64 || store->count > 4)
        return NULL;
    smf_take(binder, "mmio");
    smf_take_order(binder, SMF_WEAK, SMF_SCOPE_CLUSTER);
    enum smf_state_space space = smf_take_space(binder);
    smf_address(binder, space);
    for (unsigned i = 0; i < store->count; i++)
        smf_source(binder, store->reduction.type);
    if (binder->op.order == SMF_RELEASE)
        return store_to_global;
    smf_take(binder, "mbarrier::complete_tx::bytes");
    smf_address(binder, space);
    binder->op.flags |= SMF_TOUCHES_SHARED;
    return store_and_signal;
}

const struct smf_instruction_row smf_lane_copy_rows[] = {
    {"cp.async", bind_copy},  {"cp.async", bind_group},  {"cp.async.mbarrier.arrive", bind_arrive},
    {"st.async", bind_store}, {"red.async", bind_store}, {NULL, NULL},
};
