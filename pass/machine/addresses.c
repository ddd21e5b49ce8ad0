/* Conversions between state spaces, and between the blocks of a cluster. */
#include "machine/access.h"
#include "machine/families.h"

static uint64_t base_of(enum smf_state_space space) {
    static const uint64_t bases[] = {[SMF_IN_SHARED] = SMF_SHARED_BASE,
                                     [SMF_IN_CLUSTER] = SMF_SHARED_BASE,
                                     [SMF_IN_LOCAL] = SMF_LOCAL_BASE,
                                     [SMF_IN_CONSTANT] = SMF_CONSTANT_BASE,
                                     [SMF_IN_PARAMETER] = SMF_PARAMETER_BASE};
    return bases[space];
}

SMF_VECTORIZED(convert) {
    uint64_t *result = smf_u64(warp, op, 0);
    const uint64_t *address = smf_u64(warp, op, 1);
    uint64_t added = *smf_u64(warp, op, 2);
    SMF_ALL (lane)
        result[lane] = address[lane] + added;
}

/* A window has 32 bits, and code that computes an offset in 64 may leave carries above them. */
SMF_VECTORIZED(convert_offset) {
    uint64_t *result = smf_u64(warp, op, 0);
    const uint64_t *offset = smf_u64(warp, op, 1);
    uint64_t base = *smf_u64(warp, op, 2);
    SMF_ALL (lane)
        result[lane] = base + (uint64_t)(int32_t)offset[lane];
}

static smf_handler bind_convert(struct smf_binder *binder) {
    bool is_to_space = smf_take(binder, "to");
    enum smf_state_space space = smf_take_space(binder);
    const struct smf_term *source = binder->term_count == 2 ? &binder->terms[1] : NULL;
    if (space == SMF_IN_PARAMETER && source && source->kind == SMF_TERM_LOCAL)
        space = SMF_IN_LOCAL;
    binder->op.flags = SMF_PURE;
    smf_result(binder, SMF_U64);
    smf_source(binder, SMF_U64);
    smf_implied_source(binder, SMF_U64, is_to_space ? 0 - base_of(space) : base_of(space));
    if (space == SMF_IN_GENERIC || smf_take_type(binder) != SMF_U64)
        return NULL;
    return (!is_to_space && base_of(space) == SMF_SHARED_BASE ? convert_offset
                                                              : convert)[binder->simd];
}

static bool is_in_window(uint64_t address, enum smf_state_space space) {
    bool is_shared = base_of(space) == SMF_SHARED_BASE;
    return address - base_of(space) < (is_shared ? SMF_CLUSTER_BYTES : SMF_WINDOW_BYTES);
}

static bool is_in_space(const struct smf_warp *warp, uint64_t address, enum smf_state_space space) {
    if (space == SMF_IN_SHARED)
        return (address - SMF_SHARED_BASE) >> SMF_RANK_SHIFT == warp->block->rank;
    if (space != SMF_IN_GLOBAL)
        return is_in_window(address, space);
    return !is_in_window(address, SMF_IN_CLUSTER) && !is_in_window(address, SMF_IN_LOCAL) &&
           !is_in_window(address, SMF_IN_CONSTANT);
}

static void test_space(struct smf_warp *warp, const struct smf_op *op, uint32_t lanes) {
    SMF_EACH_LANE (lane, lanes)
        smf_put(warp, op, 0, lane, is_in_space(warp, smf_get(warp, op, 1, lane), op->mode));
}

static smf_handler bind_test(struct smf_binder *binder) {
    binder->op.flags = SMF_PURE;
    binder->op.mode = smf_take_space(binder);
    smf_result(binder, SMF_PRED);
    smf_source(binder, SMF_U64);
    return binder->op.mode == SMF_IN_GENERIC ? NULL : test_space;
}

/* The window's generic base has no bit of a rank, so both kinds of address have it in one place. */
enum { RANK_BITS = SMF_CLUSTER_BYTES - 1 - SMF_OFFSET_MASK };

static void map_address(struct smf_warp *warp, const struct smf_op *op, uint32_t lanes) {
    SMF_EACH_LANE (lane, lanes) {
        uint64_t rank = smf_get(warp, op, 2, lane) << SMF_RANK_SHIFT & RANK_BITS;
        smf_put(warp, op, 0, lane, (smf_get(warp, op, 1, lane) & ~(uint64_t)RANK_BITS) | rank);
    }
}

static void find_rank(struct smf_warp *warp, const struct smf_op *op, uint32_t lanes) {
    SMF_EACH_LANE (lane, lanes)
        smf_put(warp, op, 0, lane, (smf_get(warp, op, 1, lane) & RANK_BITS) >> SMF_RANK_SHIFT);
}

static enum smf_scalar take_address_type(struct smf_binder *binder) {
    smf_take(binder, "shared::cluster");
    binder->op.flags = SMF_PURE;
    enum smf_scalar type = smf_take_type(binder);
    return type == SMF_U32 || type == SMF_U64 ? type : SMF_NO_TYPE;
}

static smf_handler bind_map(struct smf_binder *binder) {
    enum smf_scalar type = take_address_type(binder);
    smf_result(binder, type);
    smf_source(binder, type);
    smf_source(binder, SMF_U32);
    return map_address;
}

static smf_handler bind_rank(struct smf_binder *binder) {
    enum smf_scalar type = take_address_type(binder);
    smf_result(binder, SMF_U32);
    smf_source(binder, type);
    return find_rank;
}

const struct smf_instruction_row smf_address_rows[] = {{"cvta", bind_convert},
                                                       {"isspacep", bind_test},
                                                       {"mapa", bind_map},
                                                       {"getctarank", bind_rank},
                                                       {0}};
