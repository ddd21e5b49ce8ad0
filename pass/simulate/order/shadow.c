/* Each word has two lists of marks, newest first. `writes` has the store that gave each byte its
 * value, behind any stores that only repeated it. `sharers` has the reads and atomics since. Both
 * also keep a few marks from before that store.
 *
 * An access that meets no other thread's is only put aside. It reaches the lists if one that does
 * comes before the next barrier of all threads. */
#include "simulate/order/shadow.h"

#include "simulate/inputs.h"
#include "simulate/order/owners.h"
#include "simulate/shared.h"

#include <string.h>

enum {
    PAGE_SHIFT = 8,
    PAGE_WORDS = (1 << PAGE_SHIFT) / 4,
    MOST_DEFERRED = 1 << 15,
    MOST_REPEATS = 96,
    MOST_RACING = 4,
    MOST_ORDERED = 1,
    FIRST_TIDYING = 16,
    MOST_SHARERS = 2048,
    CHUNK_SHIFT = 8,
    LANDINGS = 61,
};

/* A store neither READS nor UPDATES. */
enum flag {
    READS = 1,
    UPDATES = 2,
    SPREAD = 4,
    REPEATS = 8,
    GUESSED = 16,
    CHOSEN = 32,
    UNKNOWN = 64,
    SIZED = 128
};

/* What lanes of one instruction did to bytes of one word. */
struct mark {
    const struct smf_op *op;
    const struct smf_async *async;
    uint32_t next, time, lanes;
    uint16_t warp;
    uint8_t bytes, flags;
};

struct cell {
    uint32_t writes, sharers;
    uint16_t sharer_count, tidy_at;
    uint8_t repeat_count, sharer_flags;
};

/* A touch, as far as it matters here. */
struct visit {
    struct mark mark;
    uint32_t size, repeating;
    bool is_lucky;
    uint32_t addresses[SMF_LANES];
};

/* Lanes of a flight that a thread has been found to come after. */
struct landing {
    const struct smf_async *async;
    uint32_t thread, lanes;
};

struct smf_shadow {
    struct smf_order *order;
    struct smf_machine *machine;
    smf_conflict_handler *handler;
    void *context;
    struct smf_owners owners;
    struct cell **pages;
    size_t pages_in_block;
    SMF_VECTOR(struct mark *) chunks;
    uint32_t mark_count, spare;
    SMF_VECTOR(struct visit) deferred;
    struct landing landings[LANDINGS]; /* by the time of the flight */
};

struct smf_shadow *smf_shadow_make(struct smf_order *order, smf_conflict_handler *handler,
                                   void *context) {
    struct smf_machine *machine = order->machine;
    struct smf_shadow *shadow = smf_machine_alloc(machine, 1, sizeof *shadow);
    *shadow = (struct smf_shadow){
        .order = order, .machine = machine, .handler = handler, .context = context};
    shadow->pages_in_block = (machine->kernel->window_bytes >> PAGE_SHIFT) + 1;
    return shadow;
}

static struct cell *cell_of(const struct smf_shadow *shadow, uint32_t address) {
    struct cell **page = &shadow->pages[((address >> SMF_RANK_SHIFT) * shadow->pages_in_block) +
                                        ((address & SMF_OFFSET_MASK) >> PAGE_SHIFT)];
    if (!*page)
        *page = smf_machine_alloc(shadow->machine, PAGE_WORDS, sizeof **page);
    return &(*page)[address / 4 % PAGE_WORDS];
}

/* Marks are numbered from 1, and never move. */
static struct mark *mark_at(const struct smf_shadow *shadow, uint32_t number) {
    return &shadow->chunks.items[number >> CHUNK_SHIFT][number & ((1 << CHUNK_SHIFT) - 1)];
}

static void push(struct smf_shadow *shadow, uint32_t *list, const struct mark *mark) {
    uint32_t number = shadow->spare;
    if (number) {
        shadow->spare = mark_at(shadow, number)->next;
    } else {
        number = ++shadow->mark_count;
        if (number >> CHUNK_SHIFT == shadow->chunks.count)
            SMF_PUSH(shadow->machine->arena, shadow->chunks,
                     smf_machine_alloc(shadow->machine, 1 << CHUNK_SHIFT, sizeof *mark));
    }
    struct mark *kept = mark_at(shadow, number);
    *kept = *mark;
    kept->next = *list;
    *list = number;
}

static void pop(struct smf_shadow *shadow, uint32_t *list) {
    uint32_t number = *list;
    *list = mark_at(shadow, number)->next;
    mark_at(shadow, number)->next = shadow->spare;
    shadow->spare = number;
}

/* Returns false if the newest mark is not of the same instruction. */
static bool merge(const struct smf_shadow *shadow, uint32_t list, const struct mark *mark) {
    struct mark *newest = list ? mark_at(shadow, list) : NULL;
    if (!newest || newest->time != mark->time || newest->bytes != mark->bytes ||
        newest->flags != mark->flags || newest->async != mark->async)
        return false;
    newest->lanes |= mark->lanes;
    return true;
}

static bool is_settled(const struct smf_shadow *shadow, const struct mark *mark) {
    return mark->time <= shadow->order->floor && !mark->async;
}

static uint32_t thread_of(const struct mark *mark, uint32_t lanes) {
    return ((uint32_t)mark->warp * SMF_LANES) + smf_first_lane(lanes);
}

/* The lanes of `earlier` that are not ordered before `mark`, which has one lane. */
static uint32_t unordered(struct smf_shadow *shadow, const struct mark *earlier,
                          const struct mark *mark) {
    uint32_t thread = thread_of(mark, mark->lanes);
    if (!earlier->async) {
        if (earlier->lanes == mark->lanes && earlier->warp == mark->warp)
            return 0;
        struct smf_moment moment = {earlier->warp, earlier->lanes, earlier->time};
        return earlier->lanes & ~smf_order_known(shadow->order, thread, moment);
    }
    struct landing *known = &shadow->landings[earlier->time % LANDINGS];
    if (known->async != earlier->async || known->thread != thread ||
        (earlier->lanes & ~known->lanes))
        *known = (struct landing){
            earlier->async, thread,
            smf_flight_landed(shadow->order, thread, earlier->async, earlier->lanes)};
    return earlier->lanes & ~known->lanes;
}

static struct smf_party party_of(const struct mark *mark, uint32_t lanes) {
    return (struct smf_party){.op = mark->op,
                              .async = mark->async,
                              .thread = thread_of(mark, lanes),
                              .time = mark->time,
                              .writes = !(mark->flags & READS),
                              .is_guessed = mark->flags & GUESSED,
                              .is_chosen = mark->flags & CHOSEN,
                              .is_sized = mark->flags & SIZED,
                              .is_spread = mark->flags & SPREAD,
                              .is_unknown = mark->flags & UNKNOWN};
}

/* One lane's access to one word. */
struct probe {
    struct mark mark;
    struct cell *cell;
    uint32_t address, size;
    bool is_lucky;
};

/* Returns whether they conflict. */
static bool compare(struct smf_shadow *shadow, const struct mark *earlier,
                    const struct probe *probe) {
    uint32_t lanes = unordered(shadow, earlier, &probe->mark);
    if (lanes)
        shadow->handler(shadow->context,
                        &(struct smf_conflict){party_of(earlier, lanes),
                                               party_of(&probe->mark, probe->mark.lanes),
                                               probe->address, probe->size});
    return lanes;
}

/* A read gets the same value whichever of several equal stores it comes after. */
static void check_value(struct smf_shadow *shadow, const struct probe *probe) {
    unsigned wanted = probe->mark.bytes;
    for (uint32_t number = probe->cell->writes; number && wanted;) {
        const struct mark *write = mark_at(shadow, number);
        number = write->next;
        if (!(write->bytes & wanted))
            continue;
        if (!(write->flags & REPEATS))
            compare(shadow, write, probe);
        else if (unordered(shadow, write, &probe->mark) != write->lanes)
            wanted &= ~(unsigned)write->bytes;
    }
}

struct survivors {
    unsigned racing, ordered;
};

/* Compares a mark with the store over it. The store cannot stand for those that it races with, so
 * a few of them stay. So does the last one before it, which a later access may race with too. */
static bool survives(struct smf_shadow *shadow, const struct mark *earlier,
                     const struct probe *probe, struct survivors *count) {
    bool races = compare(shadow, earlier, probe);
    if (earlier->flags & REPEATS)
        return false;
    return races ? ++count->racing <= MOST_RACING
                 : !earlier->async && ++count->ordered <= MOST_ORDERED;
}

/* Takes the probe's bytes out of the marks of the list. Returns how many marks went. */
static unsigned overwrite(struct smf_shadow *shadow, uint32_t *list, const struct probe *probe) {
    unsigned gone = 0;
    struct survivors count = {0};
    while (*list) {
        struct mark *earlier = mark_at(shadow, *list);
        if (is_settled(shadow, earlier))
            earlier->bytes = 0;
        else if ((earlier->bytes & probe->mark.bytes) && !survives(shadow, earlier, probe, &count))
            earlier->bytes &= (uint8_t)~probe->mark.bytes;
        if (earlier->bytes) {
            list = &earlier->next;
        } else {
            pop(shadow, list);
            gone++;
        }
    }
    return gone;
}

static void store(struct smf_shadow *shadow, struct probe *probe) {
    struct cell *cell = probe->cell;
    /* With other data, it would have changed what was left from before the barrier. */
    if (probe->is_lucky && (probe->mark.flags & REPEATS) &&
        (!cell->writes || is_settled(shadow, mark_at(shadow, cell->writes))))
        probe->mark.flags = (uint8_t)(probe->mark.flags ^ REPEATS) | GUESSED;
    if (!(probe->mark.flags & REPEATS)) {
        overwrite(shadow, &cell->writes, probe);
        cell->sharer_count =
            (uint16_t)(cell->sharer_count - overwrite(shadow, &cell->sharers, probe));
        cell->sharer_flags = cell->sharers ? cell->sharer_flags : 0;
        cell->repeat_count = 0;
    } else if (merge(shadow, cell->writes, &probe->mark)) {
        return;
    } else if (++cell->repeat_count == MOST_REPEATS) {
        /* All must go together, or a read could miss the one that it is ordered after. */
        while (cell->writes)
            pop(shadow, &cell->writes);
        cell->repeat_count = 0;
    }
    push(shadow, &cell->writes, &probe->mark);
}

/* Of a warp's marks of one kind, a lane's latest stands for its earlier ones. */
static void tidy(struct smf_shadow *shadow, struct cell *cell) {
    enum { SLOTS = 64 };
    struct mark seen[SLOTS];
    uint64_t used = 0;
    cell->sharer_count = cell->sharer_flags = 0;
    for (uint32_t *list = &cell->sharers; *list;) {
        struct mark *mark = mark_at(shadow, *list);
        unsigned slot = (mark->warp + (mark->bytes * 37U)) % SLOTS;
        struct mark *later = &seen[slot];
        if (used >> slot & 1 && later->warp == mark->warp && later->bytes == mark->bytes &&
            later->flags == mark->flags && !later->async == !mark->async) {
            mark->lanes &= ~later->lanes;
            later->lanes |= mark->lanes;
        } else {
            *later = *mark;
            used |= (uint64_t)1 << slot;
        }
        if (!mark->lanes || is_settled(shadow, mark) || cell->sharer_count == MOST_SHARERS) {
            pop(shadow, list);
        } else {
            cell->sharer_count++;
            cell->sharer_flags |= mark->flags;
            list = &mark->next;
        }
    }
    cell->tidy_at = (uint16_t)(2 * cell->sharer_count);
}

static void check_sharers(struct smf_shadow *shadow, const struct probe *probe, unsigned kind) {
    struct cell *cell = probe->cell;
    unsigned present = 0;
    for (uint32_t number = cell->sharers; number;) {
        const struct mark *earlier = mark_at(shadow, number);
        number = earlier->next;
        if (is_settled(shadow, earlier))
            continue;
        present |= earlier->flags;
        if ((earlier->flags & kind) && (earlier->bytes & probe->mark.bytes))
            compare(shadow, earlier, probe);
    }
    cell->sharer_flags = (uint8_t)present;
}

/* A wgmma ends for the four warps of its group at once, so one mark will do for them. */
static bool replace_in_group(const struct smf_shadow *shadow, uint32_t number,
                             const struct mark *mark) {
    enum { MOST_GROUPS = 4 };
    for (unsigned tried = 0; number && tried < MOST_GROUPS; tried++) {
        struct mark *other = mark_at(shadow, number);
        number = other->next;
        if (other->op == mark->op && other->warp / 4 == mark->warp / 4) {
            *other = *mark;
            other->next = number;
            return true;
        }
    }
    return false;
}

static void add_sharer(struct smf_shadow *shadow, struct cell *cell, const struct mark *mark) {
    bool is_wgmma = mark->async && mark->op->form->action == SMF_DO_WGMMA;
    if (is_wgmma ? replace_in_group(shadow, cell->sharers, mark)
                 : merge(shadow, cell->sharers, mark))
        return;
    if (cell->sharer_count >= cell->tidy_at + FIRST_TIDYING)
        tidy(shadow, cell);
    push(shadow, &cell->sharers, mark);
    cell->sharer_count++;
    cell->sharer_flags |= mark->flags;
}

static void probe_word(struct smf_shadow *shadow, struct probe *probe) {
    if (!(probe->mark.flags & (READS | UPDATES))) {
        store(shadow, probe);
        return;
    }
    unsigned rivals = probe->mark.flags & READS ? UPDATES : READS;
    check_value(shadow, probe);
    if (probe->cell->sharer_flags & rivals)
        check_sharers(shadow, probe, rivals);
    add_sharer(shadow, probe->cell, &probe->mark);
}

static void apply(struct smf_shadow *shadow, const struct visit *visit) {
    enum { WIDEST_ELEMENT = 16 };
    struct probe probe = {.mark = visit->mark, .is_lucky = visit->is_lucky};
    bool is_bulk = visit->size > WIDEST_ELEMENT;
    probe.size = is_bulk ? 4 : visit->size;
    SMF_EACH_LANE (lane, visit->mark.lanes) {
        probe.mark.lanes = 1U << smf_acting_lane(visit->mark.async, lane);
        uint32_t start = visit->addresses[lane], end = start + visit->size;
        for (uint32_t at = start; at < end; at = (at | 3) + 1) {
            unsigned bytes = end - at < 4 ? (1U << (end - at)) - 1 : 15;
            probe.mark.bytes = bytes << at % 4 & 15;
            probe.mark.flags = visit->mark.flags | (visit->repeating >> lane & 1 ? REPEATS : 0);
            probe.address = is_bulk ? at : start;
            probe.cell = cell_of(shadow, at);
            probe_word(shadow, &probe);
        }
    }
}

static void apply_deferred(struct smf_shadow *shadow) {
    if (!shadow->pages)
        shadow->pages = (struct cell **)smf_machine_alloc(
            shadow->machine, shadow->pages_in_block * shadow->machine->block_count,
            sizeof(struct cell *));
    SMF_EACH (visit, shadow->deferred)
        apply(shadow, visit);
    shadow->deferred.count = 0;
}

static uint8_t flags_of(const struct smf_touch *touch, uint32_t lanes) {
    unsigned flags = touch->demand.reads ? UPDATES : 0;
    flags = touch->demand.writes ? flags : READS;
    return (uint8_t)(flags | (touch->guessed & lanes ? GUESSED : 0) |
                     (touch->chosen & lanes ? CHOSEN : 0) | (touch->step->is_sized ? SIZED : 0) |
                     (touch->unknown & lanes ? UNKNOWN : 0) | (touch->is_spread ? SPREAD : 0));
}

/* Whether a store may have found its own value there only by the luck of made-up data: a flag that
 * the data never set, or a small count from data that is random. */
static bool is_lucky(const struct smf_touch *touch, uint32_t lanes) {
    enum { SMALL = 1024 };
    const struct smf_machine *machine = touch->step->machine;
    unsigned lane = smf_first_lane(lanes);
    if (machine->steered & smf_place_bit(smf_touch_place(touch, lane)))
        return true;
    if (machine->trial.guesses != SMF_WILD_GUESSES || touch->demand.size != 4)
        return false;
    uint64_t room[SMF_LANES];
    struct smf_value stored = {.lanes = room};
    smf_touch_load(touch, 0, 4, &stored);
    return stored.marks.unknown >> lane & 1 && smf_lane(&stored, lane) <= SMALL;
}

void smf_shadow_touch(struct smf_shadow *shadow, const struct smf_touch *touch) {
    uint32_t lanes = touch->inside & ~(touch->unknown & touch->chosen);
    if (!lanes || !touch->demand.size)
        return;
    struct visit visit = {.mark = {.op = touch->step->op,
                                   .async = touch->async,
                                   .time = shadow->order->now,
                                   .lanes = lanes,
                                   .warp = (uint16_t)touch->step->warp->index,
                                   .flags = flags_of(touch, lanes)},
                          .size = (uint32_t)touch->demand.size};
    visit.repeating = visit.mark.flags & (READS | UPDATES) ? 0 : touch->unchanged;
    visit.is_lucky = (visit.repeating & lanes) && !touch->async && is_lucky(touch, lanes);
    memcpy(visit.addresses, touch->addresses, sizeof visit.addresses);

    if (shadow->deferred.count && is_settled(shadow, &shadow->deferred.items[0].mark))
        shadow->deferred.count = 0;
    SMF_PUSH(shadow->machine->arena, shadow->deferred, visit);
    if (smf_owners_add(&shadow->owners, shadow->order, touch, lanes) ||
        shadow->deferred.count == MOST_DEFERRED)
        apply_deferred(shadow);
}
