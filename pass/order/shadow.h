/* Shadow memory of one cluster: for each line, the accesses that a later one may race with.
 *
 * A record goes when every thread comes after it, when a later one from the same place in the
 * source stands for it, or when a copy that comes after it has overwritten its bytes. */
#ifndef SMF_SHADOW_H
#define SMF_SHADOW_H

#include "order/touches.h"

/* A piece of an earlier touch. */
struct smf_record {
    smf_byte_mask mask;
    smf_byte_mask current; /* of a store: the bytes that no later one has changed */
    struct smf_record *next;
    const struct smf_op *op;
    struct smf_moment moment;
    uint32_t issued, site;
    int32_t origin;
    uint32_t stride;
    uint16_t warp;
    uint8_t flags;
};

struct smf_line {
    struct smf_record *records[SMF_TOUCH_KINDS]; /* the latest first */
    uint64_t number;
    uint32_t generation;
    uint32_t credit; /* how many more records may come before it is tidied */
};

/* Start with `order` set. */
struct smf_shadow {
    struct smf_order *order;
    bool keeps_settled;
    struct smf_line *lines; /* a hash table; those of another generation are free */
    size_t capacity, line_count;
    uint32_t generation;
    size_t record_count;
    SMF_VECTOR(struct smf_record *) slabs;
    size_t taken; /* from the slabs */
    struct smf_record *spare;
    SMF_VECTOR(struct smf_record *) sorted;
};

void smf_shadow_clear(struct smf_shadow *shadow);
/* Drops the records that are settled, and returns how many others there are. */
size_t smf_shadow_sweep(struct smf_shadow *shadow);

/* It moves at the next call. */
struct smf_line *smf_shadow_line(struct smf_shadow *shadow, uint64_t number);
void smf_shadow_unlink(struct smf_shadow *shadow, struct smf_record **link);
/* The piece changes its bytes. */
void smf_line_overwrite(struct smf_line *line, const struct smf_piece *piece);
void smf_shadow_add(struct smf_shadow *shadow, struct smf_line *line, const struct smf_touch *touch,
                    uint32_t site, const struct smf_piece *piece);

static inline struct smf_party smf_party_of_record(const struct smf_record *record, unsigned kind,
                                                   unsigned lane) {
    return (struct smf_party){record->op,          ((uint32_t)record->warp * SMF_LANES) + lane,
                              record->issued,      record->moment.actor,
                              record->moment.time, (uint8_t)kind,
                              record->flags};
}

static inline struct smf_party smf_party_of(const struct smf_touch *touch, unsigned lane) {
    return (struct smf_party){touch->op,          ((uint32_t)touch->warp * SMF_LANES) + lane,
                              touch->issued,      touch->moment.actor,
                              touch->moment.time, touch->kind,
                              touch->flags};
}

/* conflicts.c */

struct smf_conflict_handler {
    void (*found)(void *context, const struct smf_conflict *conflict);
    void *context;
};

/* Compares a touch that is about to happen with the records, and adds it to them. */
void smf_shadow_check(struct smf_shadow *shadow, const struct smf_access *access,
                      const struct smf_touch *touch, const smf_touch_pieces *pieces,
                      const struct smf_conflict_handler *handler);
/* Compares the lanes of a plain store, or of a copy, with each other. */
void smf_check_lanes(const struct smf_access *access, const struct smf_touch *touch,
                     const struct smf_conflict_handler *handler);
/* Whether the lane stores a made-up value that could well be equal to another by chance. */
bool smf_stores_common_guess(const struct smf_access *access, unsigned lane);

#endif
