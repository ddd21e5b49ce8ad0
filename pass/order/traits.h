/* What the code around an instruction says of it, worked out when it is first asked for. */
#ifndef SMF_TRAITS_H
#define SMF_TRAITS_H

#include "machine/machine.h"
#include "support/map.h"

struct smf_traits {
    const struct smf_op *op;
    /* The same for the copies that a compiler makes of one access in the source. */
    uint32_t site;
    bool names_order, names_scope; /* in its opcode, so that they are not the defaults */
    bool commits;                  /* tcgen05.commit */
    /* Of a strong access. */
    bool observes; /* it reads, and either acquires or uses the result */
    bool decides;  /* its result soon decides a branch */
    bool polls;    /* one that goes round a loop, or leaves it */
    /* Of a store: its value comes from a load whose address hangs on the thread's number. */
    bool stores_own_datum;
    bool stores_global_data; /* or from any load of global memory */
    bool updates_in_place;   /* or from a load of the same place */
    /* Of a plain load: see speculation.h. */
    bool may_be_discarded;
    struct smf_speculation *speculation;
};

enum { SMF_RECENT_TRAITS = 512 };

/* Start with the arena set. */
struct smf_traits_cache {
    struct smf_arena *arena;
    struct smf_map by_op;
    const struct smf_traits *recent[SMF_RECENT_TRAITS];
};

const struct smf_traits *smf_find_traits(struct smf_traits_cache *cache, const struct smf_op *op);

static inline const struct smf_traits *smf_traits_of(struct smf_traits_cache *cache,
                                                     const struct smf_op *op) {
    const struct smf_traits *traits = cache->recent[op->index % SMF_RECENT_TRAITS];
    return traits && traits->op == op ? traits : smf_find_traits(cache, op);
}

/* Whether the load comes shortly before such an atomic, with no barrier between. */
bool smf_leads_to_atomic(const struct smf_op *load, const struct smf_op *atomic);

/* Whether the store writes back what it has computed from the same place; unless `load` is NULL,
 * by way of that. */
bool smf_updates_in_place(const struct smf_op *store, const struct smf_op *load);

#endif
