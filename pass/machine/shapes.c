#include "machine/shapes.h"

#define EIGHT(size, i)                                                                             \
    (size) * (i), (size) * ((i) + 1), (size) * ((i) + 2), (size) * ((i) + 3), (size) * ((i) + 4),  \
        (size) * ((i) + 5), (size) * ((i) + 6), (size) * ((i) + 7)
#define STEPS(size) {EIGHT(size, 0), EIGHT(size, 8), EIGHT(size, 16), EIGHT(size, 24)}

_Alignas(64) const uint32_t smf_uniform_steps[SMF_LANES] = {0};
_Alignas(64) const uint32_t smf_contiguous_steps[6][SMF_LANES] = {STEPS(1), STEPS(2),  STEPS(4),
                                                                  STEPS(8), STEPS(16), STEPS(32)};

/* Leaves each lane's distance from the first in `steps`, and that lane's address in `first`.
 * Returns false if they are too far apart. */
SMF_INLINE bool measure(const struct smf_access *access, uint32_t *steps, uint64_t *first,
                        enum smf_simd simd) {
    const struct smf_address *operand = access->operand;
    struct smf_slot slot = access->op->slots[operand->slot];
    uint32_t lanes = access->lanes;
    if (slot.bytes == 4) {
        const uint32_t *bases = smf_slot_at(access->warp, slot);
        uint32_t base = bases[smf_first_lane(lanes)];
        *first = base + (uint32_t)operand->displacement;
        SMF_ALL (lane)
            steps[lane] = (bases[lane] - base) & smf_lane_mask(lanes, lane);
        return operand->space == SMF_IN_SHARED || operand->space == SMF_IN_CLUSTER;
    }
    const uint64_t *bases = smf_slot_at(access->warp, slot);
    uint64_t base = bases[smf_first_lane(lanes)];
    uint32_t far[SMF_LANES];
    *first = base + (uint64_t)operand->displacement;
    SMF_ALL (lane) {
        steps[lane] = (uint32_t)(bases[lane] - base) & smf_lane_mask(lanes, lane);
        far[lane] =
            (uint32_t)((bases[lane] - base + (1U << 31)) >> 32) & smf_lane_mask(lanes, lane);
    }
    return smf_lanes_equal(simd, far, smf_uniform_steps);
}

/* Makes the steps count from the lowest address, which it leaves in `first`. Returns the span of
 * all lanes, or 0 if one is misaligned. */
SMF_INLINE uint64_t find_shape(struct smf_access *access, uint32_t *steps, uint64_t *first,
                               enum smf_simd simd) {
    uint32_t size = access->size;
    uint32_t lanes = access->lanes;
    const uint32_t *regular =
        steps[1] ? smf_contiguous_steps[__builtin_ctz(size)] : smf_uniform_steps;
    if (*first & (size - 1))
        return 0;
    if (lanes == SMF_ALL_LANES && smf_lanes_equal(simd, steps, regular)) {
        access->shape = regular == smf_uniform_steps ? SMF_UNIFORM : SMF_CONTIGUOUS;
        access->steps = regular;
        return regular[SMF_LANES - 1] + size;
    }
    int32_t least = 0;
    int32_t most = 0;
    uint32_t remainders[SMF_LANES];
    SMF_ALL (lane) {
        least = SMF_MIN((int32_t)steps[lane], least);
        most = SMF_MAX((int32_t)steps[lane], most);
        remainders[lane] = steps[lane] & (size - 1);
    }
    uint32_t *kept = access->warp->cluster->quick[access->operand->group].steps;
    SMF_ALL (lane)
        kept[lane] = (steps[lane] - (uint32_t)least) & smf_lane_mask(lanes, lane);
    access->shape = SMF_SCATTERED;
    access->steps = kept;
    *first += (uint64_t)least;
    uint64_t span = (uint64_t)((int64_t)most - least) + size;
    access->words = size == 4 ? smf_rising_words(simd, kept, lanes, span) : 0;
    return smf_lanes_equal(simd, remainders, smf_uniform_steps) ? span : 0;
}

SMF_INLINE bool place_in_allocation(struct smf_access *access, uint64_t address, uint64_t span) {
    struct smf_allocation *allocation = *smf_recent_allocation(access);
    if (!allocation || allocation->fetched || allocation->is_heap ||
        (allocation->mapping.is_read_only && (access->effects & SMF_ACCESS_WRITES)))
        return false;
    uint64_t offset = address - allocation->mapping.address;
    access->memory = &allocation->memory;
    access->low = offset;
    access->high = offset + span;
    if (offset > allocation->mapping.size || span > allocation->mapping.size - offset)
        return false;
    /* The next warp or block tends to go on from here, too late for the processor to notice. */
    for (uint64_t at = access->high; at < access->high + 128 && at < allocation->mapping.size;
         at += 64)
        __builtin_prefetch(allocation->memory.bytes + at);
    return true;
}

SMF_INLINE struct smf_access *smf_find_access_body(struct smf_warp *warp, const struct smf_op *op,
                                                   uint32_t lanes, uint32_t size, uint8_t effects,
                                                   enum smf_simd simd) {
    _Alignas(64) uint32_t steps[SMF_LANES];
    struct smf_access *access = smf_start_access(warp, op, lanes, size, effects);
    uint8_t space = op->addresses->space;
    uint64_t address = 0;
    uint64_t span =
        measure(access, steps, &address, simd) ? find_shape(access, steps, &address, simd) : 0;
    if (!span || space == SMF_IN_LOCAL || space == SMF_IN_PARAMETER)
        return NULL;
    if (space == SMF_IN_SHARED || space == SMF_IN_CLUSTER)
        return smf_place_in_window(access, address, span) ? access : NULL;
    if (space == SMF_IN_GENERIC && address - SMF_SHARED_BASE < SMF_CLUSTER_BYTES)
        return smf_place_in_window(access, address - SMF_SHARED_BASE, span) ? access : NULL;
    address += space == SMF_IN_CONSTANT ? SMF_CONSTANT_BASE : 0;
    return place_in_allocation(access, address, span) ? access : NULL;
}

SMF_FOR_EACH_SIMD(struct smf_access *, smf_find_access,
                  (struct smf_warp * warp, const struct smf_op *op, uint32_t lanes, uint32_t size,
                   uint8_t effects),
                  (warp, op, lanes, size, effects));

SMF_INLINE uint32_t smf_select_lanes_body(struct smf_access *access, uint32_t *steps,
                                          const uint64_t *addresses, uint32_t left, uint64_t lowest,
                                          uint32_t reach, uint32_t lane_stride,
                                          enum smf_simd simd) {
    uint32_t taken[SMF_LANES];
    uint32_t contiguous[SMF_LANES];
    uint32_t size = access->size;
    uint32_t remainder = access->align - 1;
    uint32_t least = UINT32_MAX;
    uint32_t most = 0;
    SMF_ALL (lane) {
        uint64_t step = addresses[lane] - lowest;
        uint32_t faults = (uint32_t)(step >> 32) | ((uint32_t)addresses[lane] & remainder);
        taken[lane] = !faults && (uint32_t)step <= reach ? smf_lane_mask(left, lane) : 0;
        steps[lane] = (uint32_t)step + (lane * lane_stride);
        least = SMF_MIN(steps[lane] | ~taken[lane], least);
        most = SMF_MAX(steps[lane] & taken[lane], most);
    }
    SMF_ALL (lane) {
        steps[lane] = (steps[lane] - least) & taken[lane];
        contiguous[lane] = lane * size;
    }
    access->lanes = smf_mask_of(simd, taken);
    access->low = least;
    access->high = (uint64_t)most + size;
    access->steps = steps;
    access->shape = SMF_SCATTERED;
    if (access->lanes == SMF_ALL_LANES &&
        (least == most || smf_lanes_equal(simd, steps, contiguous)))
        access->shape = least == most ? SMF_UNIFORM : SMF_CONTIGUOUS;
    return access->lanes;
}

SMF_FOR_EACH_SIMD(uint32_t, smf_select_lanes,
                  (struct smf_access * access, uint32_t *steps, const uint64_t *addresses,
                   uint32_t left, uint64_t lowest, uint32_t reach, uint32_t lane_stride),
                  (access, steps, addresses, left, lowest, reach, lane_stride));

bool smf_lanes_touch_marks(const struct smf_access *access) {
    const uint64_t *marked = access->memory->marked;
    uint64_t any = 0;
    if (!marked)
        return true;
    if (access->words) {
        uint64_t first = access->low / 4, last = (access->high - 1) / 4;
        return access->words &
               (marked[first / 64] >> first % 64 | marked[last / 64] << 1 << (63 - first % 64));
    }
    for (unsigned lane = 0; lane < SMF_LANES; lane++) {
        uint64_t word = smf_offset_of(access, lane) / 4;
        any |= marked[word / 64] >> word % 64;
    }
    return any & ((1U << ((access->size + 3) / 4)) - 1);
}
