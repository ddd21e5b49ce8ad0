/* Moves matrices between a warp's registers and a product, with their marks. */
#include "machine/matrix/fragments.h"

void smf_take_whole_warp(struct smf_binder *binder) {
    smf_take(binder, "sync");
    smf_take(binder, "aligned");
    binder->op.flags |= SMF_WHOLE_WARP;
}

unsigned smf_take_packed_bits(struct smf_binder *binder) {
    int format = smf_take_one(binder, "b4x16_p64 b6x16_p32");
    return format >= 0 && smf_take(binder, "b8x16") ? 4 + (2 * (unsigned)format) : 0;
}

unsigned smf_take_registers(struct smf_binder *binder, unsigned count, enum smf_scalar type,
                            void (*take)(struct smf_binder *binder, enum smf_scalar type)) {
    unsigned first = (unsigned)binder->slots.count;
    binder->has_failed |= !count || smf_members(binder) != count;
    for (unsigned i = 0; i < count && !binder->has_failed; i++)
        take(binder, type);
    return first;
}

enum smf_scalar smf_register_type(enum smf_scalar element) {
    return element == SMF_F32 || element == SMF_F64 ? element : SMF_B32;
}

bool smf_get_unwritten(const struct smf_warp *warp, const struct smf_op *op, size_t first,
                       size_t count, uint8_t *bits, struct smf_marks *marks) {
    bool found = false;
    size_t width = op->slots[first].bytes;
    for (size_t i = 0; warp->has_marks && i < count; i++) {
        struct smf_marks own = smf_marks_of(warp, op->slots[first + i]);
        if (!own.unwritten)
            continue;
        if (!found) {
            memset(bits, 0, count * SMF_LANES * width);
            *marks = own;
        }
        found = true;
        marks->is_raw &= own.is_raw;
        SMF_EACH_LANE (lane, own.unwritten) {
            uint64_t word = smf_unwritten_bits(warp, op->slots[first + i], lane);
            memcpy(bits + (((i * SMF_LANES) + lane) * width), &word, width);
        }
    }
    return found;
}

void smf_put_unwritten(struct smf_warp *warp, const struct smf_op *op, size_t first, size_t count,
                       const uint8_t *bits, struct smf_origin origin, bool is_raw) {
    size_t width = op->slots[first].bytes;
    for (size_t i = first; i < first + count; i++)
        for (unsigned lane = 0; lane < SMF_LANES; lane++, bits += width) {
            uint64_t word = 0;
            memcpy(&word, bits, width);
            smf_mark_unwritten(warp, op->slots[i], lane, word, origin, is_raw);
        }
}

void smf_put_made_up(struct smf_warp *warp, const struct smf_op *op, size_t first, size_t count) {
    for (size_t i = first; i < first + count; i++)
        smf_mark_made_up(warp, op->slots[i], warp->lanes);
}

uint64_t smf_agreed(struct smf_warp *warp, const struct smf_op *op, size_t slot, uint32_t lanes,
                    const char *name) {
    struct smf_slot at = op->slots[slot];
    uint64_t value = smf_get(warp, op, slot, smf_first_lane(lanes));
    const uint8_t *bytes = smf_slot_at(warp, at);
    uint32_t others = 0;
    if (!at.bytes || memcmp(bytes, bytes + at.bytes, (size_t)at.bytes * (SMF_LANES - 1)) != 0)
        SMF_EACH_LANE (lane, lanes)
            others |= (uint32_t)(smf_get(warp, op, slot, lane) != value) << lane;
    if (others)
        smf_undefined(warp, op, others, "gives another %s than lane %u, and the warp must agree",
                      name, smf_first_lane(lanes));
    if (warp->has_marks && !(at.roles & SMF_BASE)) {
        struct smf_marks marks = smf_marks_of(warp, at);
        if (marks.unwritten & lanes)
            smf_expose(warp, op, marks.unwritten & lanes, SMF_INTO_ADDRESS, marks.origin);
    }
    return value;
}

void smf_factor_from_registers(struct smf_product *product, struct smf_factor *factor,
                               const struct smf_warp *warp, const struct smf_op *op, size_t first,
                               unsigned rows) {
    unsigned chunks = factor->format.chunks, tiles = factor->format.rows / SMF_TILE;
    unsigned paired = factor == &product->a && rows > SMF_TILE ? 2 : 1;
    for (unsigned chunk = 0; chunk < chunks; chunk++)
        for (unsigned tile = 0; tile < tiles; tile++) {
            size_t at = (size_t)((chunk * tiles) + tile) * SMF_SLOT_BYTES;
            size_t slot = first + smf_register_of(tile, chunk, chunks, paired);
            uint8_t bits[SMF_SLOT_BYTES];
            struct smf_marks marks;
            if (tile * SMF_TILE >= rows) {
                memset(factor->bytes + at, 0, SMF_SLOT_BYTES);
                continue;
            }
            memcpy(factor->bytes + at, smf_u32(warp, op, slot), SMF_SLOT_BYTES);
            if (warp->has_marks && smf_get_unwritten(warp, op, slot, 1, bits, &marks))
                memcpy(smf_unwritten_bits_of(product, factor, marks.origin) + at, bits,
                       sizeof bits);
        }
}

/* A chunk of a row has 16 bits of metadata, or 32 if its elements are bytes or less. */
static unsigned lanes_for_chunk(const struct smf_factor_format *a) {
    return a->bits > 8 ? 1 : 2;
}

unsigned smf_selector_count(const struct smf_factor_format *a) {
    return 4 / (a->chunks * lanes_for_chunk(a));
}

void smf_metadata_from_register(struct smf_product *product, const struct smf_warp *warp,
                                const struct smf_op *op, size_t slot, unsigned selector) {
    const struct smf_factor_format *a = &product->a.format;
    unsigned sharing = lanes_for_chunk(a), width = 16 * sharing;
    struct smf_marks marks = smf_marks_of(warp, op->slots[slot]);
    for (unsigned row = 0; row < SMF_STRIP; row++) {
        unsigned half = row / SMF_TILE, shift = sharing == 1 ? 16 * half : 0;
        product->metadata[row] = 0;
        for (unsigned chunk = 0; chunk < a->chunks; chunk++) {
            unsigned lane = (4 * (row % SMF_TILE)) + (((selector * a->chunks) + chunk) * sharing) +
                            (half % sharing);
            product->metadata[row] |= (smf_u32(warp, op, slot)[lane] >> shift & smf_ones(width))
                                      << (chunk * width);
            if (marks.unwritten >> lane & 1 &&
                smf_unwritten_bits(warp, op->slots[slot], lane) >> shift & smf_ones(width))
                smf_mark_row_unwritten(product, &product->a, row, marks.origin);
        }
    }
}

static size_t slot_of(size_t first, enum smf_scalar type, size_t tile, unsigned odd) {
    return first + (type == SMF_F16 ? tile : (2 * tile) + odd);
}

/* The lanes' sums for the even or the odd columns of one tile. */
SMF_INLINE void add_to_floats(const struct smf_accumulation *job, size_t tile, unsigned odd,
                              float sums[SMF_LANES]) {
    const uint32_t *c = smf_u32(job->warp, job->op, slot_of(job->c, job->c_type, tile, odd));
    if (job->ignores_c)
        return;
    if (job->c_type == SMF_F16)
        SMF_ALL (lane)
            sums[lane] += smf_from_half(c[lane] >> (16 * odd));
    else
        SMF_ALL (lane)
            sums[lane] += smf_as_float(c[lane]);
}

SMF_INLINE void add_tile(const struct smf_accumulation *job, size_t tile, float *even, float *odd) {
    uint32_t *first = smf_u32(job->warp, job->op, slot_of(job->d, job->d_type, tile, 0));
    uint32_t *second = smf_u32(job->warp, job->op, slot_of(job->d, job->d_type, tile, 1));
    if (job->d_type == SMF_S32) {
        const uint32_t *c[] = {smf_u32(job->warp, job->op, job->c + (2 * tile)),
                               smf_u32(job->warp, job->op, job->c + (2 * tile) + 1)};
        uint32_t kept = job->ignores_c ? 0 : UINT32_MAX;
        bool saturates = job->saturates;
        SMF_ALL (lane) {
            first[lane] = smf_add_integer_sum(c[0][lane] & kept, even[lane], saturates);
            second[lane] = smf_add_integer_sum(c[1][lane] & kept, odd[lane], saturates);
        }
        return;
    }
    add_to_floats(job, tile, 0, even);
    add_to_floats(job, tile, 1, odd);
    if (job->d_type == SMF_F16) {
        SMF_ALL (lane)
            first[lane] = smf_to_half(even[lane]) | (uint32_t)smf_to_half(odd[lane]) << 16;
        return;
    }
    SMF_ALL (lane) {
        first[lane] = smf_canonical(even[lane]);
        second[lane] = smf_canonical(odd[lane]);
    }
}

/* The usual case, with nothing to decide for each tile. */
SMF_INLINE void add_floats(const struct smf_accumulation *job, size_t panel) {
    const float (*sums)[SMF_STRIP] = &job->product->sums[panel * SMF_PANEL];
    for (size_t odd = 0; odd < 2; odd++) {
        _Alignas(64) float by_lane[2 * SMF_LANES];
        SMF_EACH_OF (row, SMF_STRIP)
            for (size_t pair = 0; pair < 4; pair++)
                by_lane[(4 * row) + pair] = sums[(2 * pair) + odd][row];
        for (size_t half = 0; half < 2; half++) {
            size_t index = (4 * panel) + (2 * half) + odd;
            const float *c = smf_f32(job->warp, job->op, job->c + index);
            uint32_t *d = smf_u32(job->warp, job->op, job->d + index);
            SMF_ALL (lane)
                d[lane] = smf_canonical(by_lane[(half * SMF_LANES) + lane] + c[lane]);
        }
    }
}

SMF_INLINE void add_panel(const struct smf_accumulation *job, size_t panel) {
    const float (*sums)[SMF_STRIP] = &job->product->sums[panel * SMF_PANEL];
    _Alignas(64) float by_lane[2][2 * SMF_LANES];
    for (size_t odd = 0; odd < 2; odd++)
        SMF_EACH_OF (row, SMF_STRIP)
            for (size_t pair = 0; pair < 4; pair++)
                by_lane[odd][(4 * row) + pair] = sums[(2 * pair) + odd][row];
    for (size_t half = 0; half < job->halves; half++)
        add_tile(job, (panel * job->halves) + half, by_lane[0] + (half * SMF_LANES),
                 by_lane[1] + (half * SMF_LANES));
}

SMF_VECTORIZED_ON(add_sums, const struct smf_accumulation *, given) {
    const struct smf_accumulation job = *given;
    bool is_usual =
        job.d_type == SMF_F32 && job.c_type == SMF_F32 && job.halves == 2 && !job.ignores_c;
    for (size_t panel = 0; panel < job.panels; panel++) {
        if (is_usual)
            add_floats(&job, panel);
        else
            add_panel(&job, panel);
    }
}

/* The lanes in which the even or the odd column of a tile of D is unwritten. */
static uint32_t unwritten_lanes(const struct smf_accumulation *job, size_t tile, unsigned odd,
                                struct smf_origin *origin) {
    const struct smf_product *product = job->product;
    struct smf_slot c = job->op->slots[slot_of(job->c, job->c_type, tile, odd)];
    struct smf_marks marks = job->ignores_c ? (struct smf_marks){0} : smf_marks_of(job->warp, c);
    uint32_t lanes = 0, counted = job->c_type == SMF_F16 ? 0xffffU << (16 * odd) : UINT32_MAX;
    SMF_EACH_LANE (lane, marks.unwritten)
        lanes |= (uint32_t)((smf_unwritten_bits(job->warp, c, lane) & counted) != 0) << lane;
    if (lanes)
        *origin = marks.origin;
    for (size_t pair = 0; product->has_unwritten && pair < 4; pair++) {
        unsigned rows = product->unwritten[(tile / job->halves * SMF_PANEL) + (2 * pair) + odd];
        SMF_EACH_LANE (row, rows >> (tile % job->halves * SMF_TILE) & 0xff)
            lanes |= 1U << ((4 * row) + pair);
    }
    return lanes;
}

static void carry_marks(const struct smf_accumulation *job, size_t tile) {
    struct smf_origin origin = job->product->origin;
    uint32_t lanes[] = {unwritten_lanes(job, tile, 0, &origin),
                        unwritten_lanes(job, tile, 1, &origin)};
    bool are_halves = job->d_type == SMF_F16;
    for (unsigned odd = 0; odd < 2; odd++) {
        struct smf_slot d = job->op->slots[slot_of(job->d, job->d_type, tile, odd)];
        if (!(are_halves && odd))
            smf_clear_unwritten(job->warp, d, job->warp->lanes);
        SMF_EACH_LANE (lane, lanes[odd]) {
            uint32_t parts = (lanes[0] >> lane & 1) | (lanes[1] >> lane & 1) << 16;
            smf_mark_unwritten(job->warp, d, lane, are_halves ? parts * 0xffffU : UINT32_MAX,
                               origin, false);
        }
        if (job->product->is_made_up)
            smf_mark_made_up(job->warp, d, job->warp->lanes);
    }
}

void smf_accumulate(const struct smf_accumulation *job) {
    const struct smf_product *product = job->product;
    add_sums[product->settings.simd](job);
    if (job->warp->has_marks || product->has_unwritten || product->is_made_up)
        for (size_t tile = 0; tile < (size_t)job->panels * job->halves; tile++)
            carry_marks(job, tile);
}
