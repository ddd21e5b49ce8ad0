/* Bulk copies, reductions and prefetches of one range of bytes, st.bulk, and cluster launch
 * control, whose answer comes as a bulk copy does. */
#include "machine/copies/transfer.h"
#include "machine/families.h"

#include <string.h>

enum { DESTINATION, SOURCE, MBARRIER };         /* addresses */
enum { SIZE = 2, IGNORED_LEFT, IGNORED_RIGHT }; /* slots */

struct bulk_op {
    struct smf_reduction reduction;
    bool is_multicast, has_byte_mask, ignores_edges;
    unsigned mask; /* its slot */
};

/* A GPU drops the odd bytes, and so do we once they are reported. */
static uint64_t whole_units(const struct smf_transfer *transfer, const struct smf_address *operand,
                            uint64_t size, uint32_t unit) {
    if (size % unit) {
        struct smf_access access = {
            .warp = transfer->warp,
            .op = transfer->op,
            .operand = operand,
            .size = (uint32_t)size,
            .align = unit,
            .effects = operand == transfer->op->addresses ? SMF_ACCESS_WRITES : SMF_ACCESS_READS};
        uint64_t address = smf_address_of(transfer, operand);
        smf_tell_fault(
            &(struct smf_fault){.kind = SMF_BAD_SIZE,
                                .access = &access,
                                .lane = transfer->lane,
                                .memory = SMF_SHARED_MEMORY,
                                .address = address,
                                .place = smf_place_at(transfer->warp->cluster->run->kernel,
                                                      address & SMF_OFFSET_MASK)});
    }
    return size - (size % unit);
}

static void move(struct smf_transfer *transfer, const struct smf_stage *stage, unsigned operand,
                 uint64_t address) {
    struct smf_pieces pieces = {.transfer = transfer,
                                .stage = stage,
                                .operand = &transfer->op->addresses[operand],
                                .align = SMF_CHUNK,
                                .writes = operand == DESTINATION};
    smf_add_piece(&pieces, address, 0, stage->size);
    smf_flush_pieces(&pieces);
}

/* The bytes that are ignored become zeros. */
static void read_between_edges(struct smf_transfer *transfer, const struct smf_stage *stage,
                               uint64_t address) {
    const struct smf_op *op = transfer->op;
    uint32_t left = (uint32_t)smf_get(transfer->warp, op, IGNORED_LEFT, transfer->lane);
    uint32_t right = (uint32_t)smf_get(transfer->warp, op, IGNORED_RIGHT, transfer->lane);
    memset(stage->bytes, 0, stage->size);
    if (left >= SMF_CHUNK || right >= SMF_CHUNK) {
        smf_undefined(transfer->warp, op, 1U << transfer->lane,
                      "ignores more than 15 bytes at an end of a bulk copy");
    } else if (address % SMF_CHUNK) {
        move(transfer, stage, SOURCE, address);
    } else if (left + right < stage->size) {
        struct smf_pieces pieces = {
            .transfer = transfer, .stage = stage, .operand = &op->addresses[SOURCE], .align = 1};
        smf_add_piece(&pieces, address + left, left, stage->size - left - right);
        smf_flush_pieces(&pieces);
    }
}

static void copy_to_shared(struct smf_warp *warp, const struct smf_op *op, uint32_t lanes) {
    const struct bulk_op *bulk = op->data;
    if (op->addresses[SOURCE].space == SMF_IN_SHARED && !smf_is_in_cluster(warp, op, lanes))
        return;
    SMF_EACH_LANE (lane, lanes) {
        struct smf_transfer transfer = {
            .warp = warp, .op = op, .lane = lane, .reduction = bulk->reduction};
        struct smf_route route = {&op->addresses[DESTINATION],
                                  &op->addresses[MBARRIER],
                                  bulk->is_multicast,
                                  false,
                                  0,
                                  false};
        if (bulk->is_multicast)
            route.blocks = (uint32_t)smf_get(warp, op, bulk->mask, lane);
        uint32_t size = (uint32_t)whole_units(&transfer, route.destination,
                                              smf_get(warp, op, SIZE, lane), SMF_CHUNK);
        struct smf_receivers receivers;
        smf_find_receivers(&transfer, route, &receivers);
        smf_issue_to(&transfer, &receivers);
        transfer.async = &receivers.items[0].async;
        if (receivers.count && size &&
            smf_admit_range(&transfer, route.destination, receivers.items[0].address, size,
                            SMF_CHUNK, true)) {
            struct smf_stage stages[2];
            smf_stage(&transfer, size, stages);
            uint64_t source = smf_address_of(&transfer, &op->addresses[SOURCE]);
            if (bulk->ignores_edges)
                read_between_edges(&transfer, stages, source);
            else
                move(&transfer, stages, SOURCE, source);
            for (unsigned i = 0; i < receivers.count; i++) {
                transfer.async = &receivers.items[i].async;
                move(&transfer, stages, DESTINATION, receivers.items[i].address);
            }
        }
        smf_signal_receivers(&transfer, &receivers, size);
    }
}

/* `mask` has a bit for each byte of a chunk. */
static void write_masked(struct smf_transfer *transfer, const struct smf_stage *stage,
                         uint64_t address, uint32_t mask) {
    struct smf_pieces pieces = {.transfer = transfer,
                                .stage = stage,
                                .operand = &transfer->op->addresses[DESTINATION],
                                .align = 1,
                                .writes = true};
    while (mask) {
        uint32_t first = smf_first_lane(mask), length = smf_first_lane(~(mask >> first));
        for (uint32_t at = first; at < stage->size; at += SMF_CHUNK)
            smf_add_piece(&pieces, address + at, at, length);
        mask &= UINT32_MAX << (first + length);
    }
    smf_flush_pieces(&pieces);
}

static void copy_to_global(struct smf_warp *warp, const struct smf_op *op, uint32_t lanes) {
    const struct bulk_op *bulk = op->data;
    const struct smf_address *shared = &op->addresses[SOURCE];
    SMF_EACH_LANE (lane, lanes) {
        struct smf_async async = smf_async_issue(warp, op, 1U << lane, SMF_BULK_GROUPS, true);
        struct smf_transfer transfer = {
            .warp = warp, .op = op, .lane = lane, .async = &async, .reduction = bulk->reduction};
        uint32_t size =
            (uint32_t)whole_units(&transfer, shared, smf_get(warp, op, SIZE, lane), SMF_CHUNK);
        uint64_t source = smf_address_of(&transfer, shared);
        if (!size || !smf_admit_range(&transfer, shared, source, size, SMF_CHUNK, false))
            continue;
        struct smf_stage stages[2];
        smf_stage(&transfer, size, stages);
        move(&transfer, stages, SOURCE, source);
        uint64_t address = smf_address_of(&transfer, &op->addresses[DESTINATION]);
        if (bulk->has_byte_mask && address % SMF_CHUNK == 0)
            write_masked(&transfer, stages, address, (uint32_t)smf_get(warp, op, bulk->mask, lane));
        else
            move(&transfer, stages, DESTINATION, address);
    }
}

static smf_handler bind_operands(struct smf_binder *binder, struct bulk_op *bulk) {
    enum smf_state_space to = smf_take_space(binder), from = smf_take_space(binder);
    bool is_signalled = to == SMF_IN_SHARED || to == SMF_IN_CLUSTER;
    if (!smf_take(binder, is_signalled ? "mbarrier::complete_tx::bytes" : "bulk_group") ||
        (!is_signalled && (to != SMF_IN_GLOBAL || from != SMF_IN_SHARED)))
        return NULL;
    bulk->is_multicast = to == SMF_IN_CLUSTER && smf_take(binder, "multicast::cluster");
    bulk->ignores_edges = to == SMF_IN_SHARED && smf_take(binder, "ignore_oob");
    binder->op.data = bulk;
    smf_address(binder, to);
    smf_address(binder, from);
    for (unsigned i = 0; i < (bulk->ignores_edges ? 3U : 1U); i++)
        smf_source(binder, SMF_U32);
    if (is_signalled)
        smf_address(binder, to);
    bulk->mask = (unsigned)binder->slots.count;
    if (bulk->is_multicast)
        smf_source(binder, SMF_B16);
    if (smf_take_hints(binder))
        smf_skip(binder);
    return is_signalled ? copy_to_shared : copy_to_global;
}

static smf_handler bind_copy(struct smf_binder *binder) {
    struct bulk_op *bulk = smf_binder_alloc(binder, 1, sizeof *bulk);
    smf_take(binder, "weak");
    smf_handler handler = bind_operands(binder, bulk);
    bulk->has_byte_mask = handler == copy_to_global && smf_take(binder, "cp_mask");
    if (bulk->has_byte_mask)
        smf_source(binder, SMF_B16);
    return handler;
}

static smf_handler bind_reduction(struct smf_binder *binder) {
    struct bulk_op *bulk = smf_binder_alloc(binder, 1, sizeof *bulk);
    bulk->reduction.operation = smf_take_reduction(binder);
    bulk->reduction.type = smf_take_type(binder);
    smf_take(binder, "noftz");
    smf_take_order(binder, SMF_RELAXED, SMF_SCOPE_GPU);
    unsigned bits = smf_bits_of(bulk->reduction.type);
    return bulk->reduction.operation && bits >= 16 && bits <= 64 ? bind_operands(binder, bulk)
                                                                 : NULL;
}

static void prefetch(struct smf_warp *warp, const struct smf_op *op, uint32_t lanes) {
    (void)warp, (void)op, (void)lanes;
}

static smf_handler bind_prefetch(struct smf_binder *binder) {
    if (smf_take(binder, "tensor")) {
        smf_take_number(binder, "", "d");
        smf_take_one(binder, "tile tile::gather4 im2col im2col::w im2col::w::128");
    }
    smf_take(binder, "L2");
    smf_take(binder, "global");
    smf_take_hints(binder);
    while (smf_peek(binder))
        smf_skip(binder);
    return prefetch;
}

static void write_zeros(struct smf_transfer *transfer, uint64_t address, uint64_t size,
                        uint32_t align) {
    const struct smf_address *operand = &transfer->op->addresses[DESTINATION];
    if (!smf_admit_range(transfer, operand, address, size, align, true))
        return;
    struct smf_stage stages[2];
    smf_stage(transfer, (uint32_t)size, stages);
    memset(stages->bytes, 0, size);
    struct smf_pieces pieces = {
        .transfer = transfer, .stage = stages, .operand = operand, .align = align, .writes = true};
    smf_add_piece(&pieces, address, 0, stages->size);
    smf_flush_pieces(&pieces);
}

static void clear(struct smf_warp *warp, const struct smf_op *op, uint32_t lanes) {
    SMF_EACH_LANE (lane, lanes) {
        struct smf_transfer transfer = {.warp = warp, .op = op, .lane = lane};
        uint64_t size = whole_units(&transfer, op->addresses, smf_get(warp, op, 1, lane), 8);
        write_zeros(&transfer, smf_address_of(&transfer, op->addresses), size, 8);
    }
}

static smf_handler bind_clear(struct smf_binder *binder) {
    smf_take(binder, "weak");
    smf_address(binder, smf_take_space(binder));
    const struct smf_term *size = smf_peek(binder);
    smf_source(binder, size && size->bits == 32 ? SMF_U32 : SMF_U64);
    return smf_immediate(binder) == 0 ? clear : NULL;
}

/* The machine starts every cluster itself, so a request always fails, as it may on a GPU. The
 * answer is zeros; its first three words would be the block's position, and the last says if it is
 * one. */
static void try_cancel(struct smf_warp *warp, const struct smf_op *op, uint32_t lanes) {
    SMF_EACH_LANE (lane, lanes) {
        struct smf_transfer transfer = {.warp = warp, .op = op, .lane = lane};
        struct smf_route route = {&op->addresses[0],
                                  &op->addresses[1],
                                  op->mode,
                                  false,
                                  (1U << warp->cluster->block_count) - 1,
                                  true};
        struct smf_receivers receivers;
        smf_find_receivers(&transfer, route, &receivers);
        smf_issue_to(&transfer, &receivers);
        for (unsigned i = 0; i < receivers.count; i++) {
            transfer.async = &receivers.items[i].async;
            write_zeros(&transfer, receivers.items[i].address, SMF_CHUNK, SMF_CHUNK);
        }
        smf_signal_receivers(&transfer, &receivers, SMF_CHUNK);
    }
}

static smf_handler bind_try_cancel(struct smf_binder *binder) {
    binder->op.mode = smf_take(binder, "multicast::cluster::all");
    binder->op.flags |= SMF_TOUCHES_SHARED;
    enum smf_state_space space = smf_take_space(binder);
    for (unsigned i = 0; i < 2; i++)
        smf_address(binder, binder->op.mode && space == SMF_IN_SHARED ? SMF_IN_CLUSTER : space);
    bool is_whole = smf_take(binder, "mbarrier::complete_tx::bytes") && smf_take(binder, "b128");
    return is_whole ? try_cancel : NULL;
}

/* The results are the answer's words from `mode` on. */
static void query_cancel(struct smf_warp *warp, const struct smf_op *op, uint32_t lanes) {
    unsigned results = op->slot_count - 2U;
    SMF_EACH_LANE (lane, lanes) {
        uint64_t halves[] = {smf_get(warp, op, results, lane),
                             smf_get(warp, op, results + 1, lane)};
        for (unsigned i = 0, word = op->mode; i < results; i++, word++)
            smf_put(warp, op, i, lane, (uint32_t)(halves[word / 2] >> word % 2 * 32));
    }
}

static smf_handler bind_query_cancel(struct smf_binder *binder) {
    int word = smf_take_one(binder, "get_first_ctaid::x get_first_ctaid::y get_first_ctaid::z "
                                    "is_canceled get_first_ctaid");
    bool is_whole = word == 4;
    if (word < 0 || (is_whole && !smf_take(binder, "v4")))
        return NULL;
    enum smf_scalar type = smf_take_type(binder);
    for (unsigned i = 0; i < (is_whole ? 4U : 1U); i++)
        smf_result(binder, type);
    smf_source(binder, SMF_B128);
    binder->op.mode = is_whole ? 0 : (uint32_t)word;
    binder->op.flags |= SMF_PURE;
    return smf_take(binder, "b128") ? query_cancel : NULL;
}

const struct smf_instruction_row smf_bulk_copy_rows[] = {
    {"cp.async.bulk", bind_copy},
    {"cp.reduce.async.bulk", bind_reduction},
    {"cp.async.bulk.prefetch", bind_prefetch},
    {"st.bulk", bind_clear},
    {"clusterlaunchcontrol.try_cancel.async", bind_try_cancel},
    {"clusterlaunchcontrol.query_cancel", bind_query_cancel},
    {NULL, NULL},
};
