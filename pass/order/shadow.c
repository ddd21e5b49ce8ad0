/* Keeps the records of shadow memory, and keeps them few. */
#include "order/shadow.h"

#include <stdlib.h>
#include <string.h>

enum { SLAB_RECORDS = 128, FIRST_LINES = 64, FIRST_CREDIT = 48, LOOK_BACK = 6 };

void smf_shadow_clear(struct smf_shadow *shadow) {
    if (!shadow->line_count)
        return;
    if (!++shadow->generation) {
        memset(shadow->lines, 0, shadow->capacity * sizeof *shadow->lines);
        shadow->generation = 1;
    }
    shadow->line_count = shadow->record_count = shadow->taken = 0;
    shadow->spare = NULL;
}

/* Its own, or the free one where it belongs. Neighbours in memory stay neighbours here. */
static struct smf_line *slot_of(const struct smf_shadow *shadow, uint64_t number) {
    enum { RUN = 4 };
    size_t at = (((number / RUN * 0x9e3779b97f4a7c15U) >> 32) * RUN) + (number % RUN);
    for (;; at += RUN + 1) {
        struct smf_line *line = &shadow->lines[at & (shadow->capacity - 1)];
        if (line->number == number || line->generation != shadow->generation)
            return line;
    }
}

static void grow(struct smf_shadow *shadow) {
    struct smf_line *old = shadow->lines;
    size_t count = shadow->capacity;
    size_t capacity = count ? 2 * count : FIRST_LINES;
    shadow->lines = smf_alloc(shadow->order->arena, capacity, sizeof *old);
    shadow->capacity = capacity;
    shadow->generation += !shadow->generation;
    for (size_t i = 0; i < count; i++)
        if (old[i].generation == shadow->generation)
            *slot_of(shadow, old[i].number) = old[i];
    smf_discard(old, count, sizeof *old);
}

struct smf_line *smf_shadow_line(struct smf_shadow *shadow, uint64_t number) {
    if (3 * shadow->line_count >= 2 * shadow->capacity)
        grow(shadow);
    struct smf_line *line = slot_of(shadow, number);
    if (line->generation != shadow->generation) {
        *line = (struct smf_line){{NULL}, number, shadow->generation, FIRST_CREDIT};
        shadow->line_count++;
    }
    return line;
}

static struct smf_record *new_record(struct smf_shadow *shadow) {
    struct smf_record *record = shadow->spare;
    shadow->record_count++;
    if (record) {
        shadow->spare = record->next;
        return record;
    }
    struct smf_arena *arena = shadow->order->arena;
    if (shadow->taken == shadow->slabs.count * SLAB_RECORDS)
        SMF_PUSH(arena, shadow->slabs, smf_alloc(arena, SLAB_RECORDS, sizeof *record));
    size_t number = shadow->taken++;
    return &shadow->slabs.items[number / SLAB_RECORDS][number % SLAB_RECORDS];
}

void smf_shadow_unlink(struct smf_shadow *shadow, struct smf_record **link) {
    struct smf_record *record = *link;
    *link = record->next;
    record->next = shadow->spare;
    shadow->spare = record;
    shadow->record_count--;
}

/* Returns how many are left. */
static uint32_t drop_dead(struct smf_shadow *shadow, struct smf_line *line) {
    uint32_t count = 0;
    for (unsigned kind = 0; kind < SMF_TOUCH_KINDS; kind++) {
        for (struct smf_record **link = &line->records[kind]; *link;) {
            if (!(*link)->mask ||
                (!shadow->keeps_settled && smf_is_settled(shadow->order, (*link)->moment))) {
                smf_shadow_unlink(shadow, link);
            } else {
                link = &(*link)->next;
                count++;
            }
        }
    }
    return count;
}

size_t smf_shadow_sweep(struct smf_shadow *shadow) {
    for (size_t i = 0; i < shadow->capacity && shadow->record_count; i++)
        if (shadow->lines[i].generation == shadow->generation)
            drop_dead(shadow, &shadow->lines[i]);
    return shadow->record_count;
}

/* 0 if a later one of the two stands for an earlier one, in the bytes and lanes that they share. */
static int compare_makers(const struct smf_record *a, const struct smf_record *b) {
    uint64_t left[] = {(uint64_t)a->site << 32 | a->moment.actor,
                       (uint64_t)a->stride << 32 | (uint32_t)a->origin, a->flags};
    uint64_t right[] = {(uint64_t)b->site << 32 | b->moment.actor,
                        (uint64_t)b->stride << 32 | (uint32_t)b->origin, b->flags};
    for (size_t i = 0; i < SMF_COUNT(left); i++)
        if (left[i] != right[i])
            return left[i] < right[i] ? -1 : 1;
    return 0;
}

static int compare_records(const void *left, const void *right) {
    const struct smf_record *a = *(struct smf_record *const *)left;
    const struct smf_record *b = *(struct smf_record *const *)right;
    int makers = compare_makers(a, b);
    return makers ? makers : (a->moment.time < b->moment.time) - (a->moment.time > b->moment.time);
}

/* Leaves each record the bytes in which it is the latest of its maker for some lane. */
static void strip_older(struct smf_shadow *shadow, struct smf_record *list) {
    shadow->sorted.count = 0;
    for (; list; list = list->next)
        SMF_PUSH(shadow->order->arena, shadow->sorted, list);
    if (shadow->sorted.count < 2)
        return;
    struct smf_record **records = shadow->sorted.items;
    qsort((void *)records, shadow->sorted.count, sizeof(struct smf_record *), compare_records);
    smf_byte_mask covered[SMF_LANES];
    uint32_t known = 0;
    for (size_t i = 0; i < shadow->sorted.count; i++) {
        struct smf_record *record = records[i];
        known = i && !compare_makers(records[i - 1], record) ? known : 0;
        smf_byte_mask left = 0;
        SMF_EACH_LANE (lane, record->stride ? 1 : record->moment.lanes) {
            smf_byte_mask later = known >> lane & 1 ? covered[lane] : 0;
            left |= record->mask & ~later;
            covered[lane] = later | record->mask;
            known |= 1U << lane;
        }
        record->mask = left;
    }
}

static void tidy(struct smf_shadow *shadow, struct smf_line *line) {
    if (drop_dead(shadow, line) > FIRST_CREDIT / 2)
        for (unsigned kind = 0; kind < SMF_TOUCH_KINDS; kind++)
            strip_older(shadow, line->records[kind]);
    line->credit = FIRST_CREDIT + (2 * drop_dead(shadow, line));
}

void smf_line_overwrite(struct smf_line *line, const struct smf_piece *piece) {
    for (struct smf_record *record = line->records[SMF_WRITE]; record; record = record->next)
        record->current &= ~piece->mask;
}

/* Whether an earlier record of the same maker can take the piece in; if so, it has. */
static bool absorbs(struct smf_record *record, const struct smf_touch *touch,
                    const struct smf_piece *piece) {
    uint32_t lanes = record->moment.lanes;
    if (record->moment.time == touch->moment.time) {
        if (!piece->stride && lanes != piece->lanes && record->mask != piece->mask)
            return false;
        record->mask |= piece->mask;
        record->current |= piece->mask;
        record->moment.lanes |= piece->lanes;
        return true;
    }
    if (record->mask & ~piece->mask || (!piece->stride && lanes & ~piece->lanes))
        return false;
    record->mask = record->current = piece->mask;
    record->op = touch->op;
    record->moment.lanes = piece->lanes;
    record->moment.time = touch->moment.time;
    record->issued = touch->issued;
    record->warp = touch->warp;
    return true;
}

void smf_shadow_add(struct smf_shadow *shadow, struct smf_line *line, const struct smf_touch *touch,
                    uint32_t site, const struct smf_piece *piece) {
    uint8_t flags = touch->flags | (piece->parts & ~touch->silent ? 0 : SMF_SILENT);
    struct smf_record **list = &line->records[touch->kind], *record = *list;
    for (unsigned tried = 0; record && tried < LOOK_BACK; tried++, record = record->next)
        if (record->site == site && record->moment.actor == touch->moment.actor &&
            record->flags == flags && record->stride == piece->stride &&
            record->origin == piece->origin && absorbs(record, touch, piece))
            return;
    if (!--line->credit)
        tidy(shadow, line);
    record = new_record(shadow);
    *record = (struct smf_record){.mask = piece->mask,
                                  .current = piece->mask,
                                  .next = *list,
                                  .op = touch->op,
                                  .moment = {touch->moment.actor, piece->lanes, touch->moment.time},
                                  .issued = touch->issued,
                                  .site = site,
                                  .origin = piece->origin,
                                  .stride = piece->stride,
                                  .warp = touch->warp,
                                  .flags = flags};
    *list = record;
}
