/* Threads may send what they discard to one spare element of shared memory, as CUB does. So two
 * stores from one place in the source count as a race only once something reads their bytes. */
#ifndef SMF_COLLISIONS_H
#define SMF_COLLISIONS_H

#include "order/filter.h"
#include "order/shadow.h"

/* All zeros is empty. */
struct smf_collisions {
    struct smf_range range; /* around their offsets */
    uint32_t *index;        /* by block and word: the first of a list in `held`, plus 1; or NULL */
    SMF_VECTOR(struct smf_collision {
        struct smf_conflict conflict;
        uint32_t next;
        bool was_read;
        bool is_in_warp; /* too, as with a spare element */
    })
    held;
};

/* Returns false if the conflict is of another kind, and so must be told at once. */
bool smf_collisions_hold(struct smf_collisions *collisions, struct smf_order *order,
                         const struct smf_conflict *conflict);

static inline bool smf_collisions_may_meet(const struct smf_collisions *collisions,
                                           const struct smf_access *access) {
    return access->low < collisions->range.high && access->high > collisions->range.low;
}

/* Tells of those whose bytes an access to shared memory reads. */
void smf_collisions_read(struct smf_collisions *collisions, const struct smf_access *access,
                         const struct smf_conflict_handler *handler);
/* Nothing wrote some of these bytes, so warps that collide among them were meant to be apart. */
void smf_collisions_blame(struct smf_collisions *collisions, const struct smf_memory *memory,
                          struct smf_range range, const struct smf_conflict_handler *handler);
/* Excuses the others. */
void smf_collisions_end(struct smf_collisions *collisions, struct smf_order *order);

#endif
