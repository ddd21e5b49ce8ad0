/* mov, in all its forms, and selp. */
#include "machine/families.h"
#include "machine/schedule.h"

/* Of any number of slots: the results, and then as many sources. */
SMF_VECTORIZED(move) {
    size_t count = op->slot_count / 2U;
    for (size_t i = 0; i < count; i++) {
        if (op->slots[i].bytes == 8)
            memmove(smf_u64(warp, op, i), smf_u64(warp, op, count + i), (size_t)2 * SMF_SLOT_BYTES);
        else
            *smf_predicate(warp, op, i) = *smf_predicate(warp, op, count + i);
    }
}

SMF_VECTORIZED(move_32) {
    uint32_t *result = smf_u32(warp, op, 0);
    const uint32_t *source = smf_u32(warp, op, 1);
    SMF_ALL (lane)
        result[lane] = source[lane];
}

SMF_VECTORIZED(move_64) {
    uint64_t *result = smf_u64(warp, op, 0);
    const uint64_t *source = smf_u64(warp, op, 1);
    SMF_ALL (lane)
        result[lane] = source[lane];
}

SMF_VECTORIZED(pack_halves) {
    uint32_t *result = smf_u32(warp, op, 0);
    const uint32_t *low = smf_u32(warp, op, 1);
    const uint32_t *high = smf_u32(warp, op, 2);
    SMF_ALL (lane)
        result[lane] = (low[lane] & UINT16_MAX) | high[lane] << 16;
}

SMF_VECTORIZED(unpack_halves) {
    uint32_t *low = smf_u32(warp, op, 0);
    uint32_t *high = smf_u32(warp, op, 1);
    const uint32_t *source = smf_u32(warp, op, 2);
    SMF_ALL (lane) {
        uint32_t whole = source[lane];
        low[lane] = whole;
        high[lane] = whole >> 16;
    }
}

SMF_VECTORIZED(pack_words) {
    uint64_t *result = smf_u64(warp, op, 0);
    const uint32_t *low = smf_u32(warp, op, 1);
    const uint32_t *high = smf_u32(warp, op, 2);
    SMF_ALL (lane)
        result[lane] = low[lane] | (uint64_t)high[lane] << 32;
}

SMF_VECTORIZED(unpack_words) {
    uint32_t *low = smf_u32(warp, op, 0);
    uint32_t *high = smf_u32(warp, op, 1);
    const uint64_t *source = smf_u64(warp, op, 2);
    SMF_ALL (lane) {
        low[lane] = (uint32_t)source[lane];
        high[lane] = (uint32_t)(source[lane] >> 32);
    }
}

/* The sources' bytes, one after another, become the results'. `mode` counts the results. */
static void regroup(struct smf_warp *warp, const struct smf_op *op, uint32_t lanes) {
    SMF_EACH_LANE (lane, lanes) {
        uint8_t bytes[64 + 8] = {0};
        size_t at = 0;
        for (size_t i = op->mode; i < op->slot_count; at += op->slots[i++].bits / 8U) {
            uint64_t value = smf_get(warp, op, i, lane);
            memcpy(bytes + at, &value, sizeof value);
        }
        at = 0;
        for (size_t i = 0; i < op->mode; at += op->slots[i++].bits / 8U) {
            uint64_t value = 0;
            memcpy(&value, bytes + at, sizeof value);
            smf_put(warp, op, i, lane, value);
        }
    }
}

SMF_INLINE void broadcast(struct smf_warp *warp, const struct smf_op *op, uint64_t value) {
    uint64_t *wide = smf_u64(warp, op, 0);
    uint32_t *words = smf_u32(warp, op, 0);
    if (op->slots[0].bytes == 8) {
        SMF_ALL (lane)
            wide[lane] = value;
    } else {
        SMF_ALL (lane)
            words[lane] = (uint32_t)value;
    }
}

SMF_VECTORIZED(shared_address) {
    uint64_t rank = (uint64_t)warp->block->rank << SMF_RANK_SHIFT;
    broadcast(warp, op,
              rank + warp->frame->instance->places[op->mode]->offset + *smf_u64(warp, op, 1));
}

SMF_VECTORIZED(local_address) {
    broadcast(warp, op, warp->frame->local_base + *smf_u64(warp, op, 1));
}

static smf_handler bind_symbol(struct smf_binder *binder, const struct smf_term *term,
                               enum smf_scalar type) {
    smf_result(binder, type);
    smf_skip(binder);
    binder->op.mode = term->index;
    if (term->kind == SMF_TERM_SPECIAL) {
        binder->op.flags = 0;
        return term->is_negated ? NULL : smf_read_special;
    }
    smf_implied_source(binder, SMF_B64, (uint64_t)term->number);
    if (type == SMF_PRED)
        return NULL;
    return (term->kind == SMF_TERM_SHARED ? shared_address : local_address)[binder->simd];
}

static enum smf_scalar part_of(enum smf_scalar whole, size_t count) {
    static const enum smf_scalar parts[] = {SMF_B8, SMF_B16, SMF_B32, SMF_B64};
    for (size_t i = 0; count > 1 && i < SMF_COUNT(parts); i++)
        if (smf_bits_of(parts[i]) * count == smf_bits_of(whole))
            return parts[i];
    return count == 1 ? whole : SMF_NO_TYPE;
}

static smf_handler bind_regrouping(struct smf_binder *binder, enum smf_scalar type,
                                   unsigned vector) {
    size_t results = smf_members(binder);
    for (size_t i = 0; i < results; i++)
        smf_result(binder, vector ? type : part_of(type, results));
    binder->op.mode = (uint32_t)binder->slots.count;
    size_t sources = smf_members(binder);
    for (size_t i = 0; i < sources; i++)
        smf_source(binder, vector ? type : part_of(type, sources));
    unsigned bits = smf_bits_of(type);
    if (!results || !sources ||
        (vector && (vector > 4 || bits > 64 || bits < 8 || results != vector || sources != vector)))
        return NULL;
    if (results + sources == 3 && (bits == 32 || bits == 64)) {
        const smf_handler *packs = bits == 32 ? pack_halves : pack_words;
        const smf_handler *unpacks = bits == 32 ? unpack_halves : unpack_words;
        return (results == 1 ? packs : unpacks)[binder->simd];
    }
    if (results + sources > 2)
        return regroup;
    if (bits == 1 || bits == 128)
        return move[binder->simd];
    return (bits == 64 ? move_64 : move_32)[binder->simd];
}

static smf_handler bind_move(struct smf_binder *binder) {
    unsigned vector = smf_take_number(binder, "v", "");
    enum smf_scalar type = smf_take_type(binder);
    const struct smf_term *source = binder->term_count == 2 ? &binder->terms[1] : NULL;
    binder->op.flags = SMF_PURE;
    if (source && !vector && type != SMF_B128 && !source->is_address &&
        (source->kind == SMF_TERM_SPECIAL || source->kind == SMF_TERM_SHARED ||
         source->kind == SMF_TERM_LOCAL))
        return bind_symbol(binder, source, type);
    return bind_regrouping(binder, type, vector);
}

SMF_VECTORIZED(select_32) {
    uint32_t *result = smf_u32(warp, op, 0);
    const uint32_t *a = smf_u32(warp, op, 1);
    const uint32_t *b = smf_u32(warp, op, 2);
    uint32_t chooses_a = *smf_predicate(warp, op, 3);
    SMF_ALL (lane)
        result[lane] = b[lane] ^ ((a[lane] ^ b[lane]) & smf_lane_mask(chooses_a, lane));
}

SMF_VECTORIZED(select_64) {
    uint64_t *result = smf_u64(warp, op, 0);
    const uint64_t *a = smf_u64(warp, op, 1);
    const uint64_t *b = smf_u64(warp, op, 2);
    uint32_t chooses_a = *smf_predicate(warp, op, 3);
    SMF_ALL (lane)
        result[lane] =
            b[lane] ^ ((a[lane] ^ b[lane]) & (uint64_t)(int32_t)smf_lane_mask(chooses_a, lane));
}

static smf_handler bind_select(struct smf_binder *binder) {
    enum smf_scalar type = smf_take_type(binder);
    unsigned bits = smf_bits_of(type);
    binder->op.flags = SMF_PURE;
    smf_result(binder, type);
    smf_source(binder, type);
    smf_source(binder, type);
    smf_source(binder, SMF_PRED);
    if (bits < 16 || bits > 64)
        return NULL;
    return (bits == 64 ? select_64 : select_32)[binder->simd];
}

const struct smf_instruction_row smf_move_rows[] = {{"mov", bind_move}, {"selp", bind_select}, {0}};
