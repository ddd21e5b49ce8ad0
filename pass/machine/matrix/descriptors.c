/* Reads a matrix that a descriptor describes.
 *
 * A line is a row, or a column if the matrix is transposed. Lines lie in groups of 8, each the span
 * of the swizzle after the last, and a line that is longer than the span goes on elsewhere. */
#include "machine/matrix/descriptors.h"

#include "machine/access.h"
#include "machine/matrix/fragments.h"

enum { SWIZZLE_ROW = 128, GROUP = 8 };

static struct smf_descriptor fields_of(uint64_t bits, uint32_t span) {
    return (struct smf_descriptor){
        (uint32_t)(bits & 0x3fff) << 4, (uint32_t)(bits >> 16 & 0x3fff) << 4,
        (uint32_t)(bits >> 32 & 0x3fff) << 4, span, .base_offset = (uint32_t)(bits >> 49 & 7)};
}

struct smf_descriptor smf_wgmma_descriptor(uint64_t bits) {
    static const uint8_t spans[] = {SMF_CHUNK, 128, 64, 32};
    return fields_of(bits, spans[bits >> 62]);
}

uint64_t smf_descriptor_in(struct smf_warp *warp, const struct smf_op *op, size_t slot,
                           uint32_t lanes) {
    if (warp->has_marks && smf_marks_of(warp, op->slots[slot]).made_up & lanes)
        warp->made_up_addresses = SMF_ALL_LANES;
    return smf_agreed(warp, op, slot, lanes, "matrix descriptor");
}

bool smf_take_descriptor(struct smf_warp *warp, const struct smf_op *op, size_t slot,
                         uint32_t lanes, const struct smf_factor_format *format,
                         struct smf_descriptor *descriptor) {
    static const uint8_t spans[] = {SMF_CHUNK, 128, 128, 0, 64, 0, 32, 0};
    uint64_t bits = smf_descriptor_in(warp, op, slot, lanes);
    unsigned mode = (unsigned)(bits >> 61);
    *descriptor = fields_of(bits, spans[mode]);
    descriptor->has_wide_atoms = mode == 1;
    descriptor->is_absolute = bits >> 52 & 1;
    if (descriptor->has_wide_atoms && !format->is_transposed) {
        smf_unsupported(warp, op,
                        "the manual gives no layout for its swizzle mode without a transpose");
        return false;
    }
    if (descriptor->span && (!descriptor->is_absolute || (mode == 2 && !format->is_transposed)) &&
        descriptor->has_wide_atoms == (format->is_transposed && format->bits == 32))
        return true;
    smf_undefined(warp, op, lanes, "gives a matrix descriptor with swizzle mode %u, which %s", mode,
                  descriptor->span ? "does not suit the matrix" : "does not exist");
    smf_fail(warp, op, SMF_LAUNCH_ILLEGAL_INSTRUCTION);
    return false;
}

/* Which chunks of which lines are read, and where they are. */
struct descriptor_walk {
    struct smf_descriptor descriptor;
    unsigned first_line, lines, first_chunk, chunks;
    uint32_t group_shift, next_group, next_span;
    uint32_t swizzle_mask, swizzle_shift;
    size_t to, to_next_line, to_next_chunk; /* in the factor's bytes */
};

static struct descriptor_walk walk_of(const struct smf_factor_format *format,
                                      const struct smf_reading *reading) {
    const struct smf_descriptor *descriptor = &reading->descriptor;
    bool trades = format->is_transposed && descriptor->span == SMF_CHUNK;
    struct descriptor_walk walk = {*descriptor,
                                   reading->from_row,
                                   reading->rows,
                                   0,
                                   format->chunks,
                                   descriptor->has_wide_atoms ? 2 : 3,
                                   trades ? descriptor->leading : descriptor->stride,
                                   trades ? descriptor->stride : descriptor->leading,
                                   descriptor->has_wide_atoms ? 3
                                                              : (descriptor->span / SMF_CHUNK) - 1,
                                   descriptor->has_wide_atoms ? 5 : 4,
                                   (size_t)reading->to_row * SMF_CHUNK,
                                   SMF_CHUNK,
                                   (size_t)format->rows * SMF_CHUNK};
    if (format->is_transposed) {
        size_t bytes = format->bits / 8;
        walk.first_line = 0;
        walk.lines = smf_depth_of(format);
        walk.first_chunk = (unsigned)(reading->from_row * bytes / SMF_CHUNK);
        walk.chunks = (unsigned)(reading->rows * bytes / SMF_CHUNK);
        walk.to = reading->to_row * bytes;
        walk.to_next_line = format->rows * bytes;
        walk.to_next_chunk = SMF_CHUNK;
    }
    return walk;
}

/* Where a chunk of the first line lies, before the swizzle. */
SMF_INLINE uint32_t start_of_chunk(const struct descriptor_walk *walk, unsigned chunk) {
    const struct smf_descriptor *descriptor = &walk->descriptor;
    uint32_t along = (walk->first_chunk + chunk) * SMF_CHUNK, span = descriptor->span;
    uint32_t past = (descriptor->start % SWIZZLE_ROW) + along;
    if (descriptor->is_absolute && past >= SWIZZLE_ROW)
        return descriptor->leading + past - SWIZZLE_ROW;
    return descriptor->start + (along & (span - 1)) +
           ((along >> __builtin_ctz(span)) * walk->next_span);
}

SMF_INLINE uint32_t offset_of(const struct descriptor_walk *walk, uint32_t start, unsigned line) {
    line += walk->first_line;
    uint32_t group = line >> walk->group_shift, member = line - (group << walk->group_shift);
    uint32_t at = start + (group * walk->next_group) + (member * walk->descriptor.span);
    uint32_t pattern = ((at / SWIZZLE_ROW) - walk->descriptor.base_offset) & walk->swizzle_mask;
    return (at ^ pattern << walk->swizzle_shift) % SMF_DESCRIBED_BYTES;
}

enum { MOST_CHUNKS = SMF_FACTOR_BYTES / SMF_CHUNK };

struct operand_reader {
    struct descriptor_walk walk;
    struct smf_access access;
    struct smf_product *product;
    struct smf_factor *factor;
    struct smf_memory *memory;
    struct smf_backlog *backlog;
    bool has_unwritten;
};

static void note_marks(struct operand_reader *reader) {
    uint8_t bytes[SMF_LANES * SWIZZLE_ROW], bits[SMF_LANES * SWIZZLE_ROW];
    struct smf_payload payload = {.bytes = bytes, .unwritten_bits = bits};
    smf_access_read(&reader->access, &payload);
    reader->product->is_made_up |= payload.made_up != 0;
    reader->has_unwritten |= payload.unwritten != 0;
    if (payload.unwritten)
        smf_unwritten_bits_of(reader->product, reader->factor, payload.origin);
}

static void tell_faulty_pieces(struct operand_reader *reader, const uint32_t *offsets,
                               uint32_t pieces) {
    uint64_t addresses[SMF_LANES];
    struct smf_cursor cursor;
    SMF_ALL (i)
        addresses[i] = reader->memory->block->rank << SMF_RANK_SHIFT | offsets[i];
    while (smf_next_access(&reader->access, &cursor, addresses, &pieces))
        note_marks(reader);
}

static bool is_in_bounds(const struct smf_access *access, uint32_t low, uint32_t high) {
    uint64_t start, end;
    smf_shared_bounds(access->warp->cluster->run, smf_named_place(access), low, &start, &end);
    return low >= start && high <= end;
}

/* Returns whether the backlog has taken it. */
SMF_INLINE bool put_off(struct operand_reader *reader, const uint32_t *offsets, size_t count) {
    uint32_t low = UINT32_MAX, high = 0;
    for (size_t i = 0; i < count; i++) {
        low = SMF_MIN(low, offsets[i]);
        high = SMF_MAX(high, offsets[i] + SMF_CHUNK);
    }
    if (!is_in_bounds(&reader->access, low, high) || smf_may_be_marked(reader->memory, low, high))
        return false;
    smf_note_reached(&reader->access);
    smf_backlog_add(reader->backlog, offsets, count, low, high);
    return true;
}

/* Those of the 32 offsets that are not in `pieces` mean nothing. */
SMF_INLINE void tell_pieces(struct operand_reader *reader, const uint32_t *offsets,
                            uint32_t pieces) {
    struct smf_access *access = &reader->access;
    uint32_t least = UINT32_MAX, most = 0, steps[SMF_LANES];
    SMF_EACH_OF (i, SMF_LANES) {
        uint32_t mask = smf_lane_mask(pieces, (unsigned)i);
        least = SMF_MIN(least, offsets[i] | ~mask);
        most = SMF_MAX(most, offsets[i] & mask);
    }
    if (!is_in_bounds(access, least, most + access->size)) {
        tell_faulty_pieces(reader, offsets, pieces);
        return;
    }
    SMF_ALL (i)
        steps[i] = (offsets[i] - least) & smf_lane_mask(pieces, i);
    access->shape = SMF_SCATTERED;
    access->lanes = pieces;
    access->memory = reader->memory;
    access->low = least;
    access->high = most + access->size;
    access->steps = steps;
    smf_note_reached(access);
    smf_announce(access);
    if (smf_may_be_marked(access->memory, access->low, access->high))
        note_marks(reader);
    access->steps = NULL;
}

/* The swizzle keeps an aligned run of chunks together, and without one a group's lines touch. */
SMF_INLINE void tell_accesses(struct operand_reader *reader, const struct descriptor_walk *walk,
                              const uint32_t *offsets) {
    uint32_t span = walk->descriptor.span;
    bool is_plain = span == SMF_CHUNK && (walk->first_line | walk->lines) % GROUP == 0;
    uint32_t terms = span | walk->descriptor.start | walk->next_group |
                     (walk->first_chunk | walk->chunks) * SMF_CHUNK;
    if ((walk->first_chunk + walk->chunks) * SMF_CHUNK > span)
        terms |= walk->next_span;
    uint32_t run = terms & -terms, starts[MOST_CHUNKS + (2 * SMF_LANES)];
    size_t count = 0, lines = walk->lines;
    reader->access.size = is_plain ? GROUP * SMF_CHUNK : run;
    for (size_t line = 0; is_plain && line < walk->chunks * lines; line += GROUP)
        starts[count++] = offsets[line];
    for (size_t chunk = 0; !is_plain && chunk < walk->chunks;
         chunk += run / SMF_CHUNK, count += lines)
        for (size_t line = 0; line < lines; line += SMF_LANES)
            SMF_EACH_OF (i, SMF_LANES)
                starts[count + line + i] = offsets[(chunk * lines) + line + i] & -run;
    if (count % SMF_LANES)
        memset(starts + count, 0, SMF_SLOT_BYTES);
    for (size_t first = 0; first < count; first += SMF_LANES)
        tell_pieces(reader, starts + first,
                    (uint32_t)smf_ones((unsigned)SMF_MIN(count - first, SMF_LANES)));
}

SMF_INLINE void copy_chunks(const struct descriptor_walk *walk, const uint32_t *offsets,
                            uint8_t *to, const uint8_t *from) {
    for (size_t chunk = 0; chunk < walk->chunks; chunk++) {
        uint8_t *next = to + walk->to + (chunk * walk->to_next_chunk);
        _Pragma("GCC unroll 4") for (size_t line = 0; line < walk->lines;
                                     line++, next += walk->to_next_line)
            memcpy(next, from + *offsets++, SMF_CHUNK);
    }
}

SMF_VECTORIZED_ON(read_matrix, struct operand_reader *, reader) {
    const struct descriptor_walk walk = reader->walk;
    struct smf_factor *factor = reader->factor;
    uint32_t offsets[MOST_CHUNKS + SMF_LANES]; /* by chunk, and then by line */
    for (unsigned chunk = 0; chunk < walk.chunks; chunk++) {
        uint32_t start = start_of_chunk(&walk, chunk),
                 *own = offsets + ((size_t)chunk * walk.lines);
        for (unsigned line = 0; line < walk.lines; line += SMF_LANES, own += SMF_LANES)
            SMF_ALL (i)
                own[i] = offset_of(&walk, start, line + i);
    }
    if (!reader->backlog || !put_off(reader, offsets, (size_t)walk.chunks * walk.lines))
        tell_accesses(reader, &walk, offsets);
    if (reader->access.failed) {
        memset(factor->bytes, 0, sizeof factor->bytes);
        return;
    }
    copy_chunks(&walk, offsets, factor->bytes, reader->memory->bytes);
    if (reader->has_unwritten)
        copy_chunks(&walk, offsets, factor->unwritten_bits, reader->memory->unwritten);
}

/* A matrix belongs to the variable that it starts in. */
static uint32_t variable_at(const struct smf_warp *warp, uint32_t start) {
    const struct smf_instance *instance = warp->frame->instance;
    const struct smf_place *place = smf_place_at(warp->cluster->run->kernel, start);
    for (uint32_t i = 0; i < instance->code->variables.count; i++)
        if (instance->places[i] == place)
            return i + 1;
    return 0;
}

/* A matrix may start anywhere in the first row of its pattern. */
static void check_swizzle(struct smf_access access, const struct smf_reading *reading) {
    const struct smf_descriptor *descriptor = &reading->descriptor;
    access.align = GROUP * descriptor->span;
    if (descriptor->span > SMF_CHUNK && !descriptor->base_offset &&
        descriptor->start % access.align >= descriptor->span)
        smf_tell_fault(&(struct smf_fault){
            .kind = SMF_SWIZZLE_SHIFTED,
            .access = &access,
            .memory = SMF_SHARED_MEMORY,
            .address = descriptor->start,
            .place = smf_place_at(access.warp->cluster->run->kernel, descriptor->start)});
}

void smf_factor_from_shared(struct smf_product *product, struct smf_factor *factor,
                            const struct smf_reading *reading) {
    struct smf_warp *warp = reading->warp;
    struct smf_address operand = {.space = reading->block == warp->block ? SMF_IN_SHARED
                                                                         : SMF_IN_CLUSTER,
                                  .variable = variable_at(warp, reading->descriptor.start)};
    struct operand_reader reader = {.walk = walk_of(&factor->format, reading),
                                    .access = {.warp = warp,
                                               .op = reading->async->op,
                                               .operand = &operand,
                                               .align = SMF_CHUNK,
                                               .effects = SMF_ACCESS_READS,
                                               .threads = reading->async->lanes,
                                               .async = reading->async},

                                    .product = product,
                                    .factor = factor,
                                    .backlog = reading->backlog,
                                    .memory = &reading->block->shared};
    check_swizzle(reader.access, reading);
    read_matrix[product->settings.simd](&reader);
}
