/* Describes an access, and cuts it into lines. */
#include "order/touches.h"

#include "machine/vectors.h"

#include <string.h>

/* How far back a lane looks for a piece that it can join. */
enum { LOOK_BACK = 4 };

static uint8_t kind_of(const struct smf_access *access, unsigned flags) {
    if (flags & SMF_ON_MBARRIER)
        return access->effects == SMF_ACCESS_WRITES ? SMF_WRITE : SMF_READ;
    if (!(flags & SMF_ATOMIC))
        return access->effects & SMF_ACCESS_WRITES ? SMF_WRITE : SMF_READ;
    bool is_narrow = !access->async && access->op->scope == SMF_SCOPE_BLOCK &&
                     access->warp->cluster->block_count > 1;
    return is_narrow ? SMF_WRITE : SMF_UPDATE;
}

void smf_describe_unusual(struct smf_touch *touch, const struct smf_order *order,
                          const struct smf_access *access) {
    const struct smf_op *op = access->op;
    const struct smf_async *async = access->async;
    bool is_atomic = access->effects & SMF_ACCESS_IS_ATOMIC;
    uint32_t threads = access->threads ? access->threads : access->lanes;
    unsigned flags = access->threads ? SMF_COLLECTIVE : 0;
    if (op->form->action == SMF_DO_MBARRIER ||
        (is_atomic && !async && op->form->action != SMF_DO_ATOMIC &&
         access->memory->kind == SMF_SHARED_MEMORY))
        flags |= SMF_ON_MBARRIER;
    else if (is_atomic)
        flags |= SMF_ATOMIC | SMF_STRONG;
    else if (op->order != SMF_WEAK && !async)
        flags |= SMF_STRONG;
    flags |= access->warp->made_up_addresses & threads ? SMF_MADE_UP_ADDRESS : 0;
    flags |= access->warp->steered & threads ? SMF_MADE_UP_PATH : 0;
    touch->flags = (uint8_t)flags;
    touch->kind = kind_of(access, flags);
    touch->moment.lanes = threads;
    if (async)
        touch->moment = smf_async_moment(order, async, threads, touch->kind != SMF_READ);
}

static bool is_unwritten(const struct smf_memory *memory, uint64_t offset, uint32_t size) {
    uint8_t bits = 0;
    for (uint32_t i = 0; i < size && !bits; i++)
        bits = memory->unwritten[offset + i];
    return bits;
}

static inline uint32_t equal_lanes(const struct smf_access *access, size_t size) {
    const uint8_t *bytes = access->memory->bytes + access->low;
    uint32_t equal = 0;
    SMF_EACH_LANE (lane, access->lanes)
        equal |= (uint32_t)(memcmp(bytes + access->steps[lane], access->stored + (lane * size),
                                   size) == 0)
                 << lane;
    return equal;
}

SMF_INLINE void read_words(uint32_t *words, const struct smf_access *access, const uint8_t *plane,
                           enum smf_simd simd) {
    if (access->shape == SMF_CONTIGUOUS)
        memcpy(words, plane + access->low, SMF_SLOT_BYTES);
    else
        smf_gather_words(simd, words, plane + access->low, access->steps,
                         access->high - access->low);
}

SMF_INLINE uint32_t smf_silent_words_body(const struct smf_access *access, enum smf_simd simd) {
    const uint32_t *stored = (const uint32_t *)access->stored;
    uint32_t old[SMF_LANES], unwritten[SMF_LANES] = {0}, is_silent[SMF_LANES];
    read_words(old, access, access->memory->bytes, simd);
    if (access->memory->unwritten)
        read_words(unwritten, access, access->memory->unwritten, simd);
    SMF_ALL (lane)
        is_silent[lane] = (old[lane] ^ stored[lane]) | unwritten[lane] ? 0 : UINT32_MAX;
    return smf_mask_of(simd, is_silent) & access->lanes;
}

SMF_FOR_EACH_SIMD(uint32_t, smf_silent_words, (const struct smf_access *access), (access));

uint32_t smf_silent_lanes(const struct smf_access *access) {
    const struct smf_memory *memory = access->memory;
    uint32_t size = access->size, silent = 0;
    /* With these, `stored` has room for all lanes. */
    if (size == 4 && access->align == 4 && (access->lanes == SMF_ALL_LANES || access->words))
        return smf_silent_words[access->warp->cluster->simd](access);
    if (size == 4)
        silent = equal_lanes(access, 4);
    else if (size == 8)
        silent = equal_lanes(access, 8);
    else
        silent = size == 16 ? equal_lanes(access, 16) : equal_lanes(access, size);
    if (silent && memory->unwritten && smf_may_be_marked(memory, access->low, access->high))
        SMF_EACH_LANE (lane, silent)
            silent &= ~((uint32_t)is_unwritten(memory, smf_offset_of(access, lane), size) << lane);
    return silent;
}

/* The lanes from `first` to `last`. */
static uint32_t lanes_between(uint64_t first, uint64_t last) {
    return SMF_ALL_LANES << first & SMF_ALL_LANES >> (SMF_LANES - 1 - last);
}

/* It is filled in place, since a copy of what was just written stalls the processor. */
static struct smf_piece *new_piece(struct smf_arena *arena, smf_touch_pieces *pieces) {
    if (pieces->count == pieces->capacity)
        pieces->items = smf_grow(arena, pieces->items, &pieces->capacity, sizeof *pieces->items);
    return &pieces->items[pieces->count++];
}

static void cut_regular(struct smf_arena *arena, const struct smf_touch *touch,
                        smf_touch_pieces *pieces) {
    bool is_contiguous = touch->shape == SMF_CONTIGUOUS;
    bool needs_parts = is_contiguous && !(touch->flags & SMF_COLLECTIVE && touch->kind == SMF_READ);
    bool is_by_lane = is_contiguous && !(touch->flags & SMF_COLLECTIVE);
    uint64_t end = touch->low + ((uint64_t)touch->size * (is_contiguous ? SMF_LANES : 1));
    for (uint64_t at = touch->low, next; at < end; at = next) {
        uint64_t start = at / SMF_LINE_BYTES * SMF_LINE_BYTES;
        next = SMF_MIN(start + SMF_LINE_BYTES, end);
        struct smf_piece *piece = new_piece(arena, pieces);
        piece->mask = next - at == SMF_LINE_BYTES
                          ? ~(smf_byte_mask)0
                          : smf_bytes(at % SMF_LINE_BYTES, (unsigned)(next - at));
        piece->line = at >> SMF_LINE_SHIFT;
        piece->parts = needs_parts && next - at != end - touch->low
                           ? lanes_between((uint32_t)(at - touch->low) / touch->size,
                                           (uint32_t)(next - 1 - touch->low) / touch->size)
                           : touch->lanes;
        piece->lanes = is_by_lane ? piece->parts : touch->moment.lanes;
        piece->origin = is_by_lane ? (int32_t)(int64_t)(touch->low - start) : 0;
        piece->stride = is_by_lane ? touch->size : 0;
    }
}

/* Whether the lane, whose `size` bytes start at `byte`, can join the piece; if so, it has. */
static bool joins(struct smf_piece *piece, unsigned lane, unsigned byte, uint32_t size) {
    smf_byte_mask mask = smf_bytes(byte, size);
    if (!piece->stride && piece->mask != mask) {
        unsigned first = smf_first_lane(piece->lanes), start = smf_first_byte(piece->mask);
        if (piece->lanes != 1U << first || first == lane || byte < start ||
            piece->mask != smf_bytes(start, size))
            return false;
        uint32_t stride = lane - first == 1 ? byte - start : (byte - start) / (lane - first);
        if (stride < size || stride * (lane - first) != byte - start)
            return false;
        piece->stride = stride;
        piece->origin = (int32_t)start - (int32_t)(first * stride);
    } else if (piece->stride && piece->origin + (int32_t)(lane * piece->stride) != (int32_t)byte) {
        return false;
    }
    piece->mask |= mask;
    piece->lanes |= 1U << lane;
    piece->parts |= 1U << lane;
    return true;
}

static void add_part(struct smf_arena *arena, const struct smf_touch *touch,
                     smf_touch_pieces *pieces, unsigned lane, uint64_t at, uint32_t size) {
    uint64_t line = at >> SMF_LINE_SHIFT;
    unsigned byte = at % SMF_LINE_BYTES;
    bool is_collective = touch->flags & SMF_COLLECTIVE;
    size_t stop = pieces->count > LOOK_BACK ? pieces->count - LOOK_BACK : 0;
    if (is_collective && size == SMF_LINE_BYTES) { /* a row of a box, which no other shares */
        *new_piece(arena, pieces) =
            (struct smf_piece){~(smf_byte_mask)0, line, touch->moment.lanes, 1U << lane, 0, 0};
        return;
    }
    for (size_t i = pieces->count; i-- > stop;) {
        struct smf_piece *piece = &pieces->items[i];
        if (piece->line != line)
            continue;
        if (is_collective) {
            piece->mask |= smf_bytes(byte, size);
            piece->parts |= 1U << lane;
            return;
        }
        if (size == touch->size && joins(piece, lane, byte, size))
            return;
    }
    *new_piece(arena, pieces) = (struct smf_piece){smf_bytes(byte, size),
                                                   line,
                                                   is_collective ? touch->moment.lanes : 1U << lane,
                                                   1U << lane,
                                                   0,
                                                   0};
}

/* The rows of a matrix or a box, where each lies in a later line than the last. Returns the lanes
 * that are left. */
static uint32_t cut_rows(struct smf_arena *arena, const struct smf_touch *touch,
                         const uint32_t *steps, smf_touch_pieces *pieces) {
    smf_byte_mask row = smf_bytes(0, touch->size);
    uint64_t free_line = 0;
    uint32_t left = touch->lanes;
    for (; left; left &= left - 1) {
        uint64_t at = touch->low + steps[smf_first_lane(left)];
        if (at >> SMF_LINE_SHIFT < free_line ||
            (at % SMF_LINE_BYTES) + touch->size > SMF_LINE_BYTES)
            break;
        free_line = (at >> SMF_LINE_SHIFT) + 1;
        *new_piece(arena, pieces) = (struct smf_piece){
            row << at % SMF_LINE_BYTES, free_line - 1, touch->moment.lanes, left & -left, 0, 0};
    }
    return left;
}

void smf_cut(struct smf_arena *arena, const struct smf_touch *touch, const uint32_t *steps,
             smf_touch_pieces *pieces) {
    pieces->count = 0;
    if (touch->shape != SMF_SCATTERED) {
        cut_regular(arena, touch, pieces);
        return;
    }
    bool has_rows = touch->flags & SMF_COLLECTIVE && touch->size <= SMF_LINE_BYTES;
    uint32_t left = has_rows ? cut_rows(arena, touch, steps, pieces) : touch->lanes;
    SMF_EACH_LANE (lane, left) {
        uint64_t end = touch->low + steps[lane] + touch->size;
        for (uint64_t at = touch->low + steps[lane], next; at < end; at = next) {
            next = (at | (SMF_LINE_BYTES - 1)) + 1;
            next = next < end ? next : end;
            add_part(arena, touch, pieces, lane, at, (uint32_t)(next - at));
        }
    }
}
