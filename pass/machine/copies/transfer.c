/* Moves a bulk copy's pieces between memory and its stage, and finds the blocks that receive it. */
#include "machine/copies/transfer.h"
#include "machine/arithmetic/reductions.h"

#include <string.h>

void smf_stage(struct smf_transfer *transfer, uint32_t size, struct smf_stage stages[2]) {
    /* Bytes and unwritten bits, for each stage, for a payload, and for what a reduction finds. */
    struct smf_cluster *cluster = transfer->warp->cluster;
    size_t needed = ((size_t)size * 8) + 1;
    if (cluster->staging_bytes < needed) {
        size_t bytes = needed > 2 * cluster->staging_bytes ? needed : 2 * cluster->staging_bytes;
        cluster->staging = smf_alloc(cluster->arena, bytes, 1);
        cluster->staging_bytes = bytes;
    }
    uint8_t *room = cluster->staging;
    for (unsigned i = 0; i < 2; i++, room += (size_t)size * 2)
        stages[i] = (struct smf_stage){room, room + size, size};
    transfer->spare = room;
    const struct smf_warp *warp = transfer->warp;
    transfer->is_made_up |= (warp->made_up_sources | warp->steered) >> transfer->lane & 1;
}

static struct smf_access access_of(const struct smf_transfer *transfer,
                                   const struct smf_address *operand, uint32_t size,
                                   uint32_t align) {
    return (struct smf_access){.warp = transfer->warp,
                               .op = transfer->op,
                               .operand = operand,
                               .size = size,
                               .align = align,
                               .threads = 1U << transfer->lane,
                               .async = transfer->async};
}

bool smf_admit_range(const struct smf_transfer *transfer, const struct smf_address *operand,
                     uint64_t address, uint64_t size, uint32_t align, bool writes) {
    if (address % align == 0 && size <= transfer->warp->cluster->run->window_bytes)
        return true;
    struct smf_access access =
        access_of(transfer, operand, size > INT32_MAX ? INT32_MAX : (uint32_t)size, align);
    access.effects = writes ? SMF_ACCESS_WRITES : SMF_ACCESS_READS;
    struct smf_cursor cursor;
    uint64_t addresses[SMF_LANES] = {address};
    for (uint32_t left = 1; smf_next_access(&access, &cursor, addresses, &left);) {
    }
    return false;
}

enum smf_operation smf_take_reduction(struct smf_binder *binder) {
    static const enum smf_operation operations[] = {SMF_INT_NONE, SMF_INT_ADD, SMF_INT_MIN,
                                                    SMF_INT_MAX,  SMF_INT_INC, SMF_INT_DEC,
                                                    SMF_INT_AND,  SMF_INT_OR,  SMF_INT_XOR};
    return operations[smf_take_one(binder, "add min max inc dec and or xor") + 1];
}

/* As a global atomic would, but that a sum of floats is flushed only where a tensor's type says. */
uint64_t smf_reduced(struct smf_reduction reduction, uint64_t old, uint64_t value) {
    return smf_reduce(reduction.operation, reduction.type, old, value,
                      reduction.type != SMF_F32 || reduction.flushes);
}

static uint64_t element_at(const uint8_t *bytes, size_t at, unsigned size) {
    uint64_t value = 0;
    memcpy(&value, bytes + at, size);
    return value;
}

static void reduce_lane(struct smf_payload *old, const struct smf_payload *brought, unsigned lane,
                        uint32_t size, struct smf_reduction reduction) {
    unsigned element = smf_bits_of(reduction.type) / 8;
    bool was_unwritten = old->unwritten >> lane & 1, is_unwritten = brought->unwritten >> lane & 1;
    for (size_t at = (size_t)lane * size; at < (size_t)(lane + 1) * size; at += element) {
        uint64_t result = smf_reduced(reduction, element_at(old->bytes, at, element),
                                      element_at(brought->bytes, at, element));
        memcpy(old->bytes + at, &result, element);
        if (!was_unwritten && !is_unwritten)
            continue;
        bool is_lost = (was_unwritten && element_at(old->unwritten_bits, at, element)) ||
                       (is_unwritten && element_at(brought->unwritten_bits, at, element));
        memset(old->unwritten_bits + at, is_lost ? 0xff : 0, element);
    }
}

void smf_reduce_into(struct smf_access *access, const uint64_t addresses[SMF_LANES], uint32_t lanes,
                     const struct smf_payload *payload, struct smf_reduction reduction,
                     uint8_t *spare) {
    size_t bytes = (size_t)(SMF_LANES - __builtin_clz(lanes)) * access->size;
    access->effects = SMF_ACCESS_READS | SMF_ACCESS_WRITES | SMF_ACCESS_IS_ATOMIC;
    struct smf_cursor cursor;
    for (uint32_t left = lanes; smf_next_access(access, &cursor, addresses, &left);) {
        /* One at a time, for several lanes may have the same address. */
        struct smf_access one = *access;
        one.shape = SMF_SCATTERED;
        SMF_EACH_LANE (lane, access->lanes) {
            one.lanes = 1U << lane;
            struct smf_payload sum = {.bytes = spare, .unwritten_bits = spare + bytes};
            smf_access_read(&one, &sum);
            reduce_lane(&sum, payload, lane, access->size, reduction);
            sum.origin = sum.unwritten ? sum.origin : payload->origin;
            sum.unwritten |= payload->unwritten & one.lanes;
            sum.made_up |= payload->made_up & one.lanes;
            sum.is_raw = false;
            smf_access_write(&one, &sum);
        }
    }
}

static void read_pieces(const struct smf_pieces *pieces, struct smf_access *access, uint32_t lanes,
                        struct smf_payload *payload) {
    struct smf_transfer *transfer = pieces->transfer;
    const struct smf_stage *stage = pieces->stage;
    smf_load(access, pieces->addresses, lanes, payload);
    transfer->is_made_up |= (payload->made_up & lanes) != 0;
    if (payload->unwritten && !transfer->has_unwritten) {
        transfer->has_unwritten = true;
        transfer->origin = payload->origin;
        memset(stage->unwritten_bits, 0, stage->size);
    }
    SMF_EACH_LANE (lane, lanes) {
        size_t at = (size_t)lane * pieces->size;
        memcpy(stage->bytes + pieces->offsets[lane], payload->bytes + at, pieces->size);
        if (payload->unwritten >> lane & 1)
            memcpy(stage->unwritten_bits + pieces->offsets[lane], payload->unwritten_bits + at,
                   pieces->size);
    }
}

static bool are_zeros(const uint8_t *bytes, size_t size) {
    return !bytes[0] && memcmp(bytes, bytes + 1, size - 1) == 0;
}

/* More is unwritten than a struct's padding would be, as an ordinary copy would show too. */
static bool has_unwritten_chunk(const uint8_t *bits, uint32_t size) {
    uint8_t ones[SMF_CHUNK];
    memset(ones, UINT8_MAX, sizeof ones);
    for (uint32_t at = 0; at + SMF_CHUNK <= size; at += SMF_CHUNK)
        if (memcmp(bits + at, ones, SMF_CHUNK) == 0)
            return true;
    return false;
}

static void write_pieces(const struct smf_pieces *pieces, struct smf_access *access, uint32_t lanes,
                         struct smf_payload *payload) {
    const struct smf_transfer *transfer = pieces->transfer;
    const struct smf_stage *stage = pieces->stage;
    payload->is_raw = true;
    SMF_EACH_LANE (lane, lanes) {
        size_t at = (size_t)lane * pieces->size;
        memcpy(payload->bytes + at, stage->bytes + pieces->offsets[lane], pieces->size);
        const uint8_t *bits = stage->unwritten_bits + pieces->offsets[lane];
        if (transfer->has_unwritten && !are_zeros(bits, pieces->size)) {
            memcpy(payload->unwritten_bits + at, bits, pieces->size);
            payload->unwritten |= 1U << lane;
            payload->is_raw &= !has_unwritten_chunk(bits, pieces->size);
        }
    }
    payload->made_up = transfer->is_made_up ? lanes : 0;
    payload->origin = transfer->origin;
    if (transfer->reduction.operation == SMF_INT_NONE)
        smf_store(access, pieces->addresses, lanes, payload);
    else
        smf_reduce_into(access, pieces->addresses, lanes, payload, transfer->reduction,
                        transfer->spare + ((size_t)stage->size * 2));
}

void smf_flush_pieces(struct smf_pieces *pieces) {
    if (!pieces->count)
        return;
    uint8_t *spare = pieces->transfer->spare;
    struct smf_payload payload = {.bytes = spare, .unwritten_bits = spare + pieces->stage->size};
    struct smf_access access =
        access_of(pieces->transfer, pieces->operand, pieces->size, pieces->align);
    uint32_t lanes = SMF_ALL_LANES >> (SMF_LANES - pieces->count);
    (pieces->writes ? write_pieces : read_pieces)(pieces, &access, lanes, &payload);
    pieces->count = 0;
}

void smf_add_piece(struct smf_pieces *pieces, uint64_t address, uint32_t offset, uint32_t size) {
    if (!size)
        return;
    if (pieces->count == 1 && address == pieces->addresses[0] + pieces->size &&
        offset == pieces->offsets[0] + pieces->size) {
        pieces->size += size;
        return;
    }
    if (pieces->count == SMF_LANES || size != pieces->size)
        smf_flush_pieces(pieces);
    pieces->size = size;
    pieces->addresses[pieces->count] = address;
    pieces->offsets[pieces->count++] = offset;
}

uint64_t smf_address_of(const struct smf_transfer *transfer, const struct smf_address *operand) {
    uint64_t addresses[SMF_LANES];
    smf_addresses(transfer->warp, transfer->op, operand, addresses);
    return addresses[transfer->lane];
}

uint32_t smf_rank_at(const struct smf_warp *warp, const struct smf_address *operand,
                     uint64_t address) {
    return operand->space == SMF_IN_SHARED ? warp->block->rank
                                           : (uint32_t)address >> SMF_RANK_SHIFT;
}

static uint64_t in_block(uint64_t address, uint32_t rank) {
    uint64_t rank_bits = UINT32_MAX & ~(uint32_t)SMF_OFFSET_MASK;
    return (address & ~rank_bits) | (uint64_t)rank << SMF_RANK_SHIFT;
}

void smf_find_receivers(const struct smf_transfer *transfer, struct smf_route route,
                        struct smf_receivers *receivers) {
    struct smf_warp *warp = transfer->warp;
    uint32_t self = 1U << transfer->lane, count = warp->cluster->block_count;
    uint64_t address = smf_address_of(transfer, route.destination);
    uint64_t mbarrier = smf_address_of(transfer, route.mbarrier);
    uint32_t signalled = smf_rank_at(warp, route.mbarrier, mbarrier);
    receivers->count = 0;
    if (!route.is_multicast) {
        uint32_t rank = smf_rank_at(warp, route.destination, address);
        if (rank < count && signalled < count && (rank ^ signalled) > route.is_paired) {
            if (route.must_agree)
                smf_undefined(
                    warp, transfer->op, self,
                    "copies to block %u of its cluster, but names an mbarrier in block %u", rank,
                    signalled);
            mbarrier = in_block(mbarrier, rank); /* as on a GPU */
        }
        receivers->items[receivers->count++] =
            (struct smf_receiver){.address = address,
                                  .mbarrier = smf_mbarrier_at(warp, transfer->op, route.mbarrier,
                                                              transfer->lane, mbarrier)};
        return;
    }
    if (route.blocks >> count)
        smf_undefined(warp, transfer->op, self,
                      "multicasts to the blocks 0x%x, but its cluster has %u", route.blocks, count);
    for (uint32_t i = 0; i < count; i++) {
        uint32_t rank = (warp->block->rank + i) % count;
        if (!(route.blocks >> rank & 1))
            continue;
        uint32_t owner = route.is_paired ? (rank & ~1U) | (signalled & 1) : rank;
        receivers->items[receivers->count++] = (struct smf_receiver){
            .address = in_block(address, rank),
            .mbarrier = smf_mbarrier_at(warp, transfer->op, route.mbarrier, transfer->lane,
                                        in_block(mbarrier, owner))};
    }
}

bool smf_is_in_cluster(struct smf_warp *warp, const struct smf_op *op, uint32_t lanes) {
    if (warp->cluster->run->is_explicit_cluster || warp->cluster->block_count > 1)
        return true;
    smf_undefined(warp, op, lanes, "writes to its cluster, but the launch has no clusters");
    smf_halt(warp, op, SMF_LAUNCH_ILLEGAL_INSTRUCTION);
    return false;
}

void smf_issue_to(const struct smf_transfer *transfer, struct smf_receivers *receivers) {
    for (unsigned i = 0; i < receivers->count; i++) {
        receivers->items[i].async = smf_async_issue(transfer->warp, transfer->op,
                                                    1U << transfer->lane, SMF_OWN_MBARRIER, true);
        receivers->items[i].async.mbarrier = receivers->items[i].mbarrier;
        receivers->items[i].async.is_multicast = receivers->count > 1;
    }
}

void smf_signal_receivers(const struct smf_transfer *transfer,
                          const struct smf_receivers *receivers, uint32_t bytes) {
    for (unsigned i = 0; i < receivers->count; i++)
        smf_signal_later(transfer->warp->cluster,
                         (struct smf_signal){.async = receivers->items[i].async,
                                             .mbarrier = receivers->items[i].mbarrier,
                                             .bytes = bytes});
}
