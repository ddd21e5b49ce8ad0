/* Remembers the accesses to each word, and finds those that a new one is not ordered after. */
#ifndef SMF_SHADOW_H
#define SMF_SHADOW_H

#include "simulate/events.h"
#include "simulate/order/flights.h"

/* One of two accesses that conflict. */
struct smf_party {
    const struct smf_op *op;
    const struct smf_async *async;
    uint32_t thread, time;
    bool writes, is_guessed, is_chosen, is_sized, is_spread;
    bool is_unknown; /* its address comes from made-up data, within a bound of the program's */
};

/* They overlap, one writes, they are not both atomic, and nothing orders them. */
struct smf_conflict {
    struct smf_party earlier, later; /* as they happened to run */
    uint32_t address, size;          /* of the later */
};

typedef void smf_conflict_handler(void *context, const struct smf_conflict *conflict);

struct smf_shadow *smf_shadow_make(struct smf_order *order, smf_conflict_handler *handler,
                                   void *context);

void smf_shadow_touch(struct smf_shadow *shadow, const struct smf_touch *touch);

/* The lane that makes this lane's part of a touch. */
static inline unsigned smf_acting_lane(const struct smf_async *async, unsigned lane) {
    return async && async->is_gathered ? async->lane : lane;
}

#endif
