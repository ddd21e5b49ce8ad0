/* Compares an access with the records of shadow memory, and with itself. */
#include "order/shadow.h"

#include <string.h>

enum { WIDEST_ELEMENT = 16, VERDICTS = 16, DEEPEST_KEPT = 96 };

struct check {
    struct smf_shadow *shadow;
    const struct smf_order *order;
    const struct smf_access *access;
    const struct smf_touch *touch;
    const struct smf_conflict_handler *handler;
    uint32_t site;
    uint32_t askers; /* the lanes that must know */
    const struct smf_line *line;
    const struct smf_piece *piece;
    /* Moments that all lanes come after, by a hash. The pieces of a touch meet the same ones. */
    uint32_t verdict_bits;
    struct smf_moment verdicts[VERDICTS];
};

/* Where a record and the piece meet. */
struct record_overlap {
    const struct smf_record *record;
    unsigned kind, byte;
    struct smf_lane_pair pair;
};

bool smf_stores_common_guess(const struct smf_access *access, unsigned lane) {
    enum { SMALL = 1024 };
    if (!(access->made_up_values >> lane & 1))
        return false;
    int32_t word = 0;
    if (access->size >= sizeof word)
        memcpy(&word, access->stored + ((size_t)lane * access->size), sizeof word);
    return word >= -SMALL && word <= SMALL;
}

static struct smf_conflict conflict_at(const struct smf_access *access, uint64_t address,
                                       const struct smf_touch *touch) {
    bool is_element = access->size && access->size <= WIDEST_ELEMENT && !access->threads;
    uint32_t size = is_element ? access->size : 1;
    uint64_t offset = address - touch->low + access->low;
    return (struct smf_conflict){
        .memory = access->memory, .offset = offset - (offset % size), .size = size};
}

static bool follows_whole(struct check *check, struct smf_moment moment) {
    unsigned slot = (moment.actor + (moment.actor >> SMF_ACTOR_SHIFT)) % VERDICTS;
    struct smf_moment *verdict = &check->verdicts[slot];
    if (check->verdict_bits >> slot & 1 && verdict->actor == moment.actor &&
        verdict->time >= moment.time && !(moment.lanes & ~verdict->lanes))
        return true;
    struct smf_lane_pair pair;
    if (smf_find_unordered(check->order, check->touch->warp, check->askers, moment, &pair))
        return false;
    *verdict = moment;
    check->verdict_bits |= 1U << slot;
    return true;
}

/* Whether each byte is touched by one thread, the same in both. */
static bool is_same_thread(const struct check *check, const struct smf_record *record) {
    const struct smf_piece *piece = check->piece;
    return record->moment.actor == check->touch->warp && record->stride == piece->stride &&
           (piece->stride
                ? record->origin == piece->origin
                : record->moment.lanes == piece->lanes && !(piece->lanes & (piece->lanes - 1)));
}

/* By the manual such accesses never race. Two volatile ones in shared memory are looked at all the
 * same, since a warp reduction that counts on lockstep is made of them. */
static bool is_morally_strong(const struct check *check, const struct smf_record *record,
                              unsigned kind) {
    const struct smf_touch *touch = check->touch;
    if (!(record->flags & touch->flags & SMF_STRONG))
        return false;
    if (record->op->order == SMF_VOLATILE && touch->op->order == SMF_VOLATILE)
        return kind == touch->kind || check->access->memory->kind != SMF_SHARED_MEMORY;
    const struct smf_warp *warps = check->order->cluster->warps;
    bool is_wide =
        smf_actor_kind(record->moment.actor) || smf_scope_of(record->op) != SMF_SCOPE_BLOCK;
    return (is_wide && (check->access->async || smf_scope_of(touch->op) != SMF_SCOPE_BLOCK)) ||
           warps[record->warp].block == warps[touch->warp].block;
}

static uint32_t lanes_of_record(const struct smf_record *record, unsigned byte) {
    return record->mask >> byte & 1
               ? smf_lanes_at(record->moment.lanes, record->origin, record->stride, byte)
               : 0;
}

static bool comes_after(const struct check *check, const struct smf_record *record, uint32_t lanes,
                        unsigned later) {
    SMF_EACH_LANE (lane, lanes)
        if (smf_follows(check->order, ((uint32_t)check->touch->warp * SMF_LANES) + later,
                        (struct smf_moment){record->moment.actor, 1U << lane, record->moment.time}))
            return true;
    return false;
}

/* A strong write comes before what follows a strong read that has seen it, or a later one. */
static bool was_observed(const struct check *check, const struct record_overlap *meeting) {
    if (!(meeting->record->flags & SMF_STRONG) || meeting->kind == SMF_READ ||
        check->touch->flags & SMF_STRONG)
        return false;
    const struct smf_record *write = meeting->record;
    /* The lanes of one atomic take their turns from the lowest. */
    uint32_t last = 1U << (31 - __builtin_clz(lanes_of_record(write, meeting->byte)));
    for (unsigned kind = 0; kind < SMF_TOUCH_KINDS; kind++) {
        for (const struct smf_record *read = check->line->records[kind]; read; read = read->next) {
            uint32_t lanes = lanes_of_record(read, meeting->byte);
            lanes &= read->issued == write->issued && read->op == write->op ? -last : SMF_ALL_LANES;
            if (read->flags & SMF_STRONG && read->issued >= write->issued &&
                smf_traits_of(&check->shadow->order->traits, read->op)->observes &&
                comes_after(check, read, lanes, meeting->pair.later))
                return true;
        }
    }
    return false;
}

/* A store comes before the next if a copy has read it, and has ended, between the two. */
static bool was_copied(const struct check *check, const struct record_overlap *meeting) {
    if (meeting->kind == SMF_READ || check->touch->kind == SMF_READ)
        return false;
    for (const struct smf_record *read = check->line->records[SMF_READ]; read; read = read->next)
        if (smf_actor_kind(read->moment.actor) != SMF_THREADS &&
            read->issued >= meeting->record->issued &&
            comes_after(check, read, lanes_of_record(read, meeting->byte), meeting->pair.later))
            return true;
    return false;
}

static bool is_current(const struct smf_record *store, unsigned byte) {
    return store->current >> byte & 1 && !(store->flags & SMF_ATOMIC);
}

/* Whether the reader, or its warp before a warp barrier, has stored the value that is there. */
static bool has_own_value(const struct check *check, const struct record_overlap *meeting,
                          const struct smf_party *read) {
    bool is_read_later = check->touch->kind == SMF_READ;
    for (const struct smf_record *own = check->line->records[SMF_WRITE]; own; own = own->next) {
        uint32_t lanes = lanes_of_record(own, meeting->byte);
        if (!lanes || own->flags & SMF_COLLECTIVE || own->warp != read->thread / SMF_LANES ||
            own->issued > read->issued || !is_current(own, meeting->byte) ||
            smf_is_settled(check->order, own->moment))
            continue;
        /* Which lane stores which part of a matrix is not said. */
        uint32_t self = own->flags & SMF_COLLECTIVE ? 0 : 1U << read->thread % SMF_LANES;
        uint32_t others = lanes & ~(1U << read->thread % SMF_LANES);
        if (is_read_later ? comes_after(check, own, (lanes & self) | others, meeting->pair.later)
                          : own->issued < read->issued || lanes & self)
            return true;
    }
    return false;
}

/* Returns whether other bytes may tell more. */
static bool report(const struct check *check, const struct record_overlap *meeting) {
    const struct smf_touch *touch = check->touch;
    const struct smf_record *record = meeting->record;
    struct smf_conflict conflict =
        conflict_at(check->access, (check->piece->line << SMF_LINE_SHIFT) + meeting->byte, touch);
    conflict.earlier = smf_party_of_record(record, meeting->kind, meeting->pair.earlier);
    conflict.later = smf_party_of(touch, meeting->pair.later);
    uint32_t parts =
        touch->flags & SMF_COLLECTIVE ? check->piece->parts : 1U << meeting->pair.later;
    bool is_silent = !(parts & ~touch->silent);
    bool gave_value = meeting->kind == SMF_WRITE && is_current(record, meeting->byte);
    conflict.later.flags |= is_silent ? SMF_SILENT : 0;
    conflict.is_equal = is_silent && gave_value;
    conflict.is_made_up_and_common =
        is_silent && smf_stores_common_guess(check->access, smf_first_lane(parts));
    if (touch->kind == SMF_READ && gave_value)
        conflict.has_own_value = has_own_value(check, meeting, &conflict.later);
    else if (meeting->kind == SMF_READ && is_silent)
        conflict.has_own_value = has_own_value(check, meeting, &conflict.earlier);
    check->handler->found(check->handler->context, &conflict);
    smf_byte_mask overlap = record->mask & check->piece->mask;
    return conflict.has_own_value ||
           (is_silent && (check->piece->parts & ~touch->silent || overlap & ~record->current));
}

/* The bytes from this one on that the same lanes touch. */
static unsigned run_of(int32_t origin, uint32_t stride, unsigned byte) {
    uint32_t left = SMF_LINE_BYTES - byte;
    uint32_t run = stride ? stride - ((uint32_t)((int32_t)byte - origin) % stride) : left;
    return run < left ? run : left;
}

/* Returns whether the piece comes after the record wherever they overlap. */
static bool compare(struct check *check, const struct smf_record *record, unsigned kind) {
    if (is_same_thread(check, record) || follows_whole(check, record->moment))
        return true;
    if (is_morally_strong(check, record, kind))
        return false;
    const struct smf_piece *piece = check->piece;
    bool is_ordered = true;
    for (smf_byte_mask left = record->mask & piece->mask; left;) {
        struct record_overlap meeting = {record, kind, .byte = smf_first_byte(left)};
        struct smf_moment moment = record->moment;
        moment.lanes = lanes_of_record(record, meeting.byte);
        uint32_t lanes = smf_lanes_at(piece->lanes, piece->origin, piece->stride, meeting.byte);
        if (smf_find_unordered(check->order, check->touch->warp, lanes, moment, &meeting.pair) &&
            !was_observed(check, &meeting) && !was_copied(check, &meeting)) {
            is_ordered = false;
            if (!report(check, &meeting))
                break;
        }
        unsigned mine = run_of(piece->origin, piece->stride, meeting.byte);
        unsigned its = run_of(record->origin, record->stride, meeting.byte);
        left &= ~smf_bytes(meeting.byte, mine < its ? mine : its);
    }
    return is_ordered;
}

/* Whether a record that the piece comes after can go. Most stay, so that a race with them is still
 * told. One under a copy must go, since a signal to an mbarrier does not pass that order on. */
static bool stands_for(const struct check *check, const struct smf_record *record, unsigned kind,
                       unsigned depth) {
    const struct smf_touch *touch = check->touch;
    const struct smf_async *async = check->access->async;
    if (touch->kind != SMF_WRITE)
        return false;
    if (async && (async->queue != SMF_COPY_GROUPS || check->order->signals_copies))
        return true;
    return !(touch->silent & check->piece->parts) &&
           ((kind == SMF_WRITE && record->site == check->site) ||
            (depth > DEEPEST_KEPT && !(touch->flags & SMF_STRONG)));
}

static void check_list(struct check *check, struct smf_record **link, unsigned kind) {
    const struct smf_piece *piece = check->piece;
    uint32_t floor = check->order->floor;
    for (unsigned depth = 0; *link; depth++) {
        struct smf_record *record = *link;
        if (smf_actor_kind(record->moment.actor) == SMF_THREADS && record->moment.time <= floor)
            record->mask = 0;
        else if (record->mask & piece->mask && compare(check, record, kind) &&
                 stands_for(check, record, kind, depth))
            record->mask &= ~piece->mask;
        if (record->mask)
            link = &record->next;
        else
            smf_shadow_unlink(check->shadow, link);
    }
}

void smf_shadow_check(struct smf_shadow *shadow, const struct smf_access *access,
                      const struct smf_touch *touch, const smf_touch_pieces *pieces,
                      const struct smf_conflict_handler *handler) {
    struct check check;
    check.shadow = shadow;
    check.order = shadow->order;
    check.access = access;
    check.touch = touch;
    check.handler = handler;
    check.site = smf_traits_of(&shadow->order->traits, touch->op)->site;
    check.askers = touch->moment.lanes;
    check.verdict_bits = 0;
    /* The pieces of one write must not meet each other's records, so they are added afterwards. */
    bool adds_later = touch->kind == SMF_WRITE && pieces->count > 1;
    SMF_EACH (piece, *pieces) {
        struct smf_line *line = smf_shadow_line(shadow, piece->line);
        check.line = line;
        check.piece = piece;
        for (unsigned kind = 0; kind < SMF_TOUCH_KINDS; kind++)
            if (line->records[kind] && smf_kinds_conflict(kind, touch->kind))
                check_list(&check, &line->records[kind], kind);
        if (touch->kind == SMF_WRITE && !(piece->parts & touch->silent))
            smf_line_overwrite(line, piece);
        if (!adds_later)
            smf_shadow_add(shadow, line, touch, check.site, piece);
    }
    for (size_t i = 0; adds_later && i < pieces->count; i++)
        smf_shadow_add(shadow, smf_shadow_line(shadow, pieces->items[i].line), touch, check.site,
                       &pieces->items[i]);
}

static bool ascend(const struct smf_access *access) {
    int64_t last = -1;
    SMF_EACH_LANE (lane, access->lanes) {
        if (access->steps[lane] <= last)
            return false;
        last = access->steps[lane];
    }
    return true;
}

void smf_check_lanes(const struct smf_access *access, const struct smf_touch *touch,
                     const struct smf_conflict_handler *handler) {
    enum { SLOTS = 128 };
    if (ascend(access))
        return;
    uint8_t firsts[SLOTS] = {0}; /* by a hash of the offset: the first lane there, plus 1 */
    bool has_told_equal = false;
    SMF_EACH_LANE (lane, access->lanes) {
        uint32_t step = access->steps[lane], slot = step * 0x9e3779b1U >> 25;
        while (firsts[slot] && access->steps[firsts[slot] - 1] != step)
            slot = (slot + 1) % SLOTS;
        if (!firsts[slot]) {
            firsts[slot] = (uint8_t)(lane + 1);
            continue;
        }
        size_t first = firsts[slot] - 1U, size = access->size;
        bool is_equal =
            memcmp(access->stored + (first * size), access->stored + (lane * size), size) == 0;
        if (is_equal && has_told_equal)
            continue;
        struct smf_conflict conflict = conflict_at(access, touch->low + step, touch);
        conflict.earlier = smf_party_of(touch, (unsigned)first);
        conflict.later = smf_party_of(touch, lane);
        conflict.is_one_instruction = true;
        conflict.is_equal = has_told_equal = is_equal;
        conflict.is_made_up_and_common = is_equal && smf_stores_common_guess(access, lane);
        handler->found(handler->context, &conflict);
        if (!is_equal)
            return;
    }
}
