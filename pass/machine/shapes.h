/* Checks an access once for the whole warp, where all its lanes lie in one variable or allocation.
 * Whatever this cannot vouch for takes the general way of access.c. */
#ifndef SMF_SHAPES_H
#define SMF_SHAPES_H

#include "machine/access.h"
#include "machine/vectors.h"

/* The steps of a uniform access, and of contiguous ones of 1 to 32 bytes. */
extern const uint32_t smf_uniform_steps[SMF_LANES], smf_contiguous_steps[6][SMF_LANES];

/* For the op's first address, and a `size` that is a power of two up to 32. Each returns the
 * cluster's `quick`, with no `stored` and not yet told, or else NULL. */
extern struct smf_access *(*const smf_find_access[SMF_SIMD_COUNT])(struct smf_warp *warp,
                                                                   const struct smf_op *op,
                                                                   uint32_t lanes, uint32_t size,
                                                                   uint8_t effects);

/* Takes the lanes of `left` whose address is aligned, and is from `lowest` to `reach` past it. It
 * sets the access's lanes, steps and shape, with `low` and `high` counted from `lowest`. */
extern uint32_t (*const smf_select_lanes[SMF_SIMD_COUNT])(struct smf_access *access,
                                                          uint32_t *steps,
                                                          const uint64_t *addresses, uint32_t left,
                                                          uint64_t lowest, uint32_t reach,
                                                          uint32_t lane_stride);

SMF_INLINE struct smf_access *smf_start_access(struct smf_warp *warp, const struct smf_op *op,
                                               uint32_t lanes, uint32_t size, uint8_t effects) {
    struct smf_access *access = &warp->cluster->quick[op->addresses->group].access;
    access->warp = warp;
    access->op = op;
    access->operand = op->addresses;
    access->size = access->align = size;
    access->effects = effects;
    access->stored = NULL;
    access->lanes = lanes;
    return access;
}

/* `address` is the lowest, and has the block's rank. */
SMF_INLINE bool smf_place_in_window(struct smf_access *access, uint64_t address, uint64_t span) {
    struct smf_warp *warp = access->warp;
    uint64_t offset = address - ((uint64_t)warp->block->rank << SMF_RANK_SHIFT);
    uint64_t low = 0;
    uint64_t high = 0;
    smf_shared_bounds(warp->cluster->run, smf_named_place(access), offset, &low, &high);
    smf_note_reached(access);
    access->memory = &warp->block->shared;
    access->low = offset;
    access->high = offset + span;
    return offset >= low && offset <= high && span <= high - offset;
}

/* The commonest of all: 32 lanes at a .shared address of 32 bits, uniform or contiguous. */
SMF_INLINE struct smf_access *smf_find_regular_shared(struct smf_warp *warp,
                                                      const struct smf_op *op, uint32_t size,
                                                      uint8_t effects, enum smf_simd simd) {
    const uint32_t *bases = smf_u32(warp, op, op->addresses->slot);
    const uint32_t *contiguous = smf_contiguous_steps[__builtin_ctz(size)];
    uint32_t address = bases[0] + (uint32_t)op->addresses->displacement;
    uint32_t steps[SMF_LANES];
    SMF_ALL (lane)
        steps[lane] = bases[lane] - bases[0];
    bool is_uniform = bases[1] == bases[0];
    if (address % size ||
        !smf_lanes_equal(simd, steps, is_uniform ? smf_uniform_steps : contiguous))
        return NULL;
    struct smf_access *access = smf_start_access(warp, op, SMF_ALL_LANES, size, effects);
    access->shape = is_uniform ? SMF_UNIFORM : SMF_CONTIGUOUS;
    access->steps = is_uniform ? smf_uniform_steps : contiguous;
    return smf_place_in_window(access, address, is_uniform ? size : size * SMF_LANES) ? access
                                                                                      : NULL;
}

/* Whether a lane's own bytes have a mark, and not only the padding between them. */
bool smf_lanes_touch_marks(const struct smf_access *access);

SMF_INLINE bool smf_touches_marks(const struct smf_access *access) {
    return smf_may_be_marked(access->memory, access->low, access->high) &&
           (access->shape != SMF_SCATTERED || smf_lanes_touch_marks(access));
}

#endif
