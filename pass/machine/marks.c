/* Carries the two marks from an op's sources to its results.
 *
 * Which bits of a pure op's results hang on unwritten ones is found by running it with those bits
 * set to several patterns. So a mask, a select or a permutation drops what it does not use, and no
 * bit is marked that could not differ. */
#include "machine/schedule.h"

enum { WIDEST = 2 * SMF_SLOT_BYTES };

/* Zero and NaN, the extremes of floats, those of integers, and those of halves. */
static const uint8_t patterns[] = {0x00, 0xff, 0x7f, 0xfe, 0x80, 0x7b, 0xfb};

static const struct smf_marks *marks_at(const struct smf_warp *warp, struct smf_slot slot) {
    static const struct smf_marks none = {0};
    return slot.bank == SMF_REGISTERS && warp->frame->marks
               ? &warp->frame->marks[slot.offset / SMF_SLOT_BYTES]
               : &none;
}

static struct smf_marks *own_marks(struct smf_warp *warp, struct smf_slot slot) {
    struct smf_frame *frame = warp->frame;
    if (!frame->marks)
        frame->marks =
            smf_alloc(warp->cluster->arena, frame->instance->code->register_bytes / SMF_SLOT_BYTES,
                      sizeof *frame->marks);
    warp->has_marks = true;
    warp->attention |= SMF_ANY_OP;
    return &frame->marks[slot.offset / SMF_SLOT_BYTES];
}

struct smf_marks smf_marks_of(const struct smf_warp *warp, struct smf_slot slot) {
    return *marks_at(warp, slot);
}

static uint64_t type_mask(struct smf_slot slot) {
    return UINT64_MAX >> (64 - slot.bits);
}

static uint64_t lane_of(const uint8_t *values, struct smf_slot slot, unsigned lane) {
    if (slot.bytes == 8)
        return ((const uint64_t *)values)[lane];
    return slot.bytes ? ((const uint32_t *)values)[lane] & type_mask(slot)
                      : *(const uint32_t *)values >> lane & 1;
}

uint64_t smf_unwritten_bits(const struct smf_warp *warp, struct smf_slot slot, unsigned lane) {
    if (!(marks_at(warp, slot)->unwritten >> lane & 1))
        return 0;
    return slot.bytes ? lane_of(warp->frame->unwritten_bits + slot.offset, slot, lane) : 1;
}

void smf_mark_made_up(struct smf_warp *warp, struct smf_slot slot, uint32_t lanes) {
    if (lanes)
        own_marks(warp, slot)->made_up |= lanes;
}

void smf_clear_unwritten(struct smf_warp *warp, struct smf_slot slot, uint32_t lanes) {
    if (marks_at(warp, slot)->unwritten & lanes)
        own_marks(warp, slot)->unwritten &= ~lanes;
}

void smf_mark_unwritten(struct smf_warp *warp, struct smf_slot slot, unsigned lane, uint64_t bits,
                        struct smf_origin origin, bool is_raw) {
    struct smf_frame *frame = warp->frame;
    bits &= type_mask(slot);
    if (!bits)
        return;
    bits |= smf_unwritten_bits(warp, slot, lane);
    struct smf_marks *marks = own_marks(warp, slot);
    marks->is_raw = is_raw && (marks->is_raw || !marks->unwritten);
    marks->unwritten |= 1U << lane;
    marks->numbers &= ~(1U << lane);
    marks->origin = origin;
    if (!frame->unwritten_bits)
        frame->unwritten_bits =
            smf_alloc_aligned(warp->cluster->arena, frame->instance->code->register_bytes, 64);
    if (slot.bytes == 8)
        ((uint64_t *)(frame->unwritten_bits + slot.offset))[lane] = bits;
    else if (slot.bytes)
        ((uint32_t *)(frame->unwritten_bits + slot.offset))[lane] = (uint32_t)bits;
}

void smf_expose(struct smf_warp *warp, const struct smf_op *op, uint32_t lanes, enum smf_sink sink,
                struct smf_origin origin) {
    if (lanes && origin.op)
        SMF_TELL(warp->cluster, exposure, &(struct smf_exposure){warp, op, lanes, sink, origin});
}

static void reset_results(struct smf_warp *warp, const struct smf_op *op, uint32_t lanes,
                          uint32_t made_up) {
    for (size_t i = 0; (made_up || warp->frame->marks) && i < op->slot_count; i++) {
        struct smf_slot slot = op->slots[i];
        if (!(slot.roles & SMF_RESULT))
            continue;
        struct smf_marks *marks = own_marks(warp, slot);
        marks->made_up = (marks->made_up & ~lanes) | (made_up & lanes);
        if (slot.roles == SMF_RESULT || (op->flags & SMF_PURE))
            marks->unwritten &= ~lanes;
    }
}

static bool is_register_source(struct smf_slot slot) {
    return (slot.roles & SMF_SOURCE) && slot.bank == SMF_REGISTERS;
}

static size_t size_of(struct smf_slot slot) {
    return slot.bytes ? (size_t)slot.bytes * SMF_LANES : sizeof(uint32_t);
}

/* `pattern` may be NULL, for the values as they were. */
static void set_sources(struct smf_warp *warp, const struct smf_op *op, const uint8_t *saved,
                        const uint8_t *pattern) {
    for (size_t i = 0; i < op->slot_count; i++) {
        struct smf_slot slot = op->slots[i];
        if (!is_register_source(slot))
            continue;
        memcpy(smf_slot_at(warp, slot), saved + (i * WIDEST), size_of(slot));
        SMF_EACH_LANE (lane, pattern ? marks_at(warp, slot)->unwritten : 0) {
            uint64_t bits = smf_unwritten_bits(warp, slot, lane);
            uint64_t filling = *pattern * (UINT64_MAX / UINT8_MAX);
            smf_put(warp, op, i, lane, (smf_get(warp, op, i, lane) & ~bits) | (filling & bits));
        }
    }
}

/* Leaves in `differences`, for each result, the bits that some pattern changes. */
static void try_patterns(struct smf_warp *warp, const struct smf_op *op, uint32_t lanes,
                         uint8_t *differences) {
    size_t part = (size_t)op->slot_count * WIDEST;
    uint8_t *saved = differences + part;
    uint8_t *first = saved + part;
    for (size_t i = 0; i < op->slot_count; i++)
        if (is_register_source(op->slots[i]))
            memcpy(saved + (i * WIDEST), smf_slot_at(warp, op->slots[i]), size_of(op->slots[i]));
    for (size_t trial = 0; trial < SMF_COUNT(patterns); trial++) {
        set_sources(warp, op, saved, &patterns[trial]);
        op->run(warp, op, lanes);
        for (size_t i = 0; i < op->slot_count; i++) {
            const uint32_t *result = smf_u32(warp, op, i);
            uint32_t *kept = (uint32_t *)(first + (i * WIDEST));
            uint32_t *changed = (uint32_t *)(differences + (i * WIDEST));
            size_t words = op->slots[i].roles & SMF_RESULT ? size_of(op->slots[i]) / 4 : 0;
            for (size_t word = 0; word < words; word++) {
                kept[word] = trial ? kept[word] : result[word];
                changed[word] = trial ? changed[word] | (kept[word] ^ result[word]) : 0;
            }
        }
    }
    set_sources(warp, op, saved, NULL);
}

/* The patterns would miss a test for equality with some other value. */
static uint32_t lanes_that_compare(const struct smf_warp *warp, const struct smf_op *op) {
    uint32_t lanes = 0;
    if (op->form->action != SMF_DO_COMPARE || op->form->operation != SMF_INT_NONE ||
        (op->form->comparison & (SMF_LESS | SMF_GREATER)) == SMF_LESS ||
        (op->form->comparison & (SMF_LESS | SMF_GREATER)) == SMF_GREATER)
        return 0;
    for (size_t i = 0; i < op->slot_count; i++)
        if (op->slots[i].roles & SMF_SOURCE)
            lanes |= marks_at(warp, op->slots[i])->unwritten;
    return lanes;
}

/* A number that arithmetic has spoilt is spoilt whole, or a copy of it would pass for padding. One
 * that is packed with others goes by bytes. Bit operations stay exact, for bit fields. */
static uint64_t spoil_numbers(const struct smf_form *form, uint64_t bits) {
    struct smf_type type = form->action == SMF_DO_CONVERT ? form->first_type : form->type;
    bool is_arithmetic = form->action == SMF_DO_FLOAT || form->action == SMF_DO_OPAQUE ||
                         form->action == SMF_DO_CONVERT;
    bool is_extreme = form->action == SMF_DO_INTEGER &&
                      (form->operation == SMF_INT_MIN || form->operation == SMF_INT_MAX);
    if (!type.bits || !(is_extreme || (is_arithmetic && (type.kind == SMF_TYPE_FLOAT ||
                                                         type.kind == SMF_TYPE_OTHER))))
        return bits;
    unsigned width = type.kind == SMF_TYPE_OTHER ? 8 : type.bits;
    uint64_t number = UINT64_MAX >> (64 - width);
    for (unsigned at = 0; at < 64; at += width)
        bits |= bits & number << at ? number << at : 0;
    return bits;
}

static uint32_t numbers_at(const struct smf_warp *warp, struct smf_slot slot) {
    return marks_at(warp, slot)->numbers & marks_at(warp, slot)->unwritten;
}

/* The lanes in which the result is one number, and no set of fields. A register keeps its exact
 * bits even so, since sums and selects also build masks. */
static uint32_t lanes_with_numbers(const struct smf_warp *warp, const struct smf_op *op) {
    enum smf_operation operation = op->form->operation;
    switch (op->form->action) {
    case SMF_DO_INTEGER:
        if (operation == SMF_INT_SHL || operation == SMF_INT_SHR)
            return numbers_at(warp, op->slots[1]);
        return operation <= SMF_INT_MAX || operation == SMF_INT_NEG || operation == SMF_INT_ABS ||
                       (operation >= SMF_INT_MUL24 && operation <= SMF_INT_BFIND_SHIFT)
                   ? SMF_ALL_LANES
                   : 0;
    case SMF_DO_SELECT: {
        uint32_t chooses_first = *smf_predicate(warp, op, 3);
        return (numbers_at(warp, op->slots[1]) & chooses_first) |
               (numbers_at(warp, op->slots[2]) & ~chooses_first) |
               marks_at(warp, op->slots[3])->unwritten;
    }
    case SMF_DO_MOVE:
    case SMF_DO_CONVERT:
        return op->slot_count == 2 ? numbers_at(warp, op->slots[1]) : 0;
    default:
        return 0;
    }
}

static void run_with_unwritten(struct smf_warp *warp, const struct smf_op *op, uint32_t lanes,
                               struct smf_marks sources) {
    uint8_t *differences =
        smf_buffer_of(warp->cluster, &warp->cluster->trial, (size_t)3 * op->slot_count * WIDEST);
    try_patterns(warp, op, lanes, differences);
    uint32_t compared = lanes_that_compare(warp, op);
    uint32_t numbers = op->form->type.kind == SMF_TYPE_OTHER ? 0 : lanes_with_numbers(warp, op);
    op->run(warp, op, lanes);
    reset_results(warp, op, lanes, sources.made_up);
    bool is_raw =
        sources.is_raw && (op->form->action == SMF_DO_MOVE || (op->flags & SMF_INSERTED) ||
                           op->form->operation == SMF_INT_PRMT);
    for (size_t i = 0; i < op->slot_count; i++)
        SMF_EACH_LANE (lane, op->slots[i].roles & SMF_RESULT ? lanes : 0) {
            uint64_t bits =
                spoil_numbers(op->form, lane_of(differences + (i * WIDEST), op->slots[i], lane));
            smf_mark_unwritten(warp, op->slots[i], lane, compared >> lane & 1 ? UINT64_MAX : bits,
                               sources.origin, is_raw);
        }
    if (numbers && (op->slots[0].roles & SMF_RESULT))
        own_marks(warp, op->slots[0])->numbers |= numbers & lanes;
}

/* selp d, a, b, p takes nothing from the side that it does not choose. */
static uint32_t made_up_choices(const struct smf_warp *warp, const struct smf_op *op) {
    uint32_t chooses_first = *smf_predicate(warp, op, 3);
    return (marks_at(warp, op->slots[1])->made_up & chooses_first) |
           (marks_at(warp, op->slots[2])->made_up & ~chooses_first) |
           marks_at(warp, op->slots[3])->made_up;
}

static void note_addresses(struct smf_warp *warp, const struct smf_op *op, uint32_t lanes) {
    warp->made_up_addresses = 0;
    for (size_t i = 0; i < op->address_count; i++) {
        const struct smf_marks *base = marks_at(warp, op->slots[op->addresses[i].slot]);
        warp->made_up_addresses |= base->made_up & lanes;
        smf_expose(warp, op, base->unwritten & lanes, SMF_INTO_ADDRESS, base->origin);
    }
}

void smf_run_marked(struct smf_warp *warp, const struct smf_op *op, uint32_t lanes) {
    struct smf_marks sources = {.is_raw = true};
    for (size_t i = 0; i < op->slot_count; i++) {
        if (!(op->slots[i].roles & SMF_SOURCE))
            continue;
        const struct smf_marks *marks = marks_at(warp, op->slots[i]);
        sources.made_up |= marks->made_up & lanes;
        if (marks->unwritten & lanes) {
            sources.origin = sources.unwritten ? sources.origin : marks->origin;
            sources.unwritten |= marks->unwritten;
            sources.is_raw &= marks->is_raw;
        }
    }
    if (sources.made_up && op->form->action == SMF_DO_SELECT)
        sources.made_up = made_up_choices(warp, op);
    if (sources.made_up && (op->flags & SMF_CROSSES_LANES))
        sources.made_up = lanes;
    struct smf_marks guard =
        op->flags & SMF_GUARDED ? *marks_at(warp, op->guard) : (struct smf_marks){0};
    /* A result that hangs on the way here is marked where the ways meet again. */
    sources.made_up |= guard.made_up;
    if (!(op->flags & SMF_PURE)) {
        uint32_t steered = warp->steered;
        warp->made_up_sources = sources.made_up & lanes;
        warp->steered |= guard.made_up;
        note_addresses(warp, op, lanes);
        reset_results(warp, op, lanes, sources.made_up);
        op->run(warp, op, lanes);
        warp->steered = steered;
        return;
    }
    if (sources.unwritten) {
        run_with_unwritten(warp, op, lanes, sources);
    } else {
        op->run(warp, op, lanes);
        reset_results(warp, op, lanes, sources.made_up);
    }
    for (size_t i = 0; guard.unwritten && i < op->slot_count; i++)
        SMF_EACH_LANE (lane, op->slots[i].roles & SMF_RESULT ? guard.unwritten & lanes : 0)
            smf_mark_unwritten(warp, op->slots[i], lane, UINT64_MAX, guard.origin, false);
}

/* A result that the guard leaves as it was hangs on the guard too. */
void smf_note_guard(struct smf_warp *warp, const struct smf_op *op) {
    struct smf_marks guard = *marks_at(warp, op->guard);
    if (!(op->flags & SMF_PURE))
        smf_expose(warp, op, guard.unwritten & warp->lanes, SMF_INTO_BRANCH, guard.origin);
    for (size_t i = 0; guard.made_up && i < op->slot_count; i++)
        if (op->slots[i].roles & SMF_RESULT)
            smf_mark_made_up(warp, op->slots[i], guard.made_up & warp->lanes);
}
