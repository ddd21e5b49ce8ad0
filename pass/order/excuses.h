/* Idioms that are races by the letter of the PTX manual, and that working code relies on. Each has
 * a name, a narrow test, and a line in docs/ordering.md. */
#ifndef SMF_EXCUSES_H
#define SMF_EXCUSES_H

#include "order/traits.h"

enum smf_excuse {
    SMF_SAME_VALUE,
    SMF_OWN_VALUE,
    SMF_UNREAD_COLLISION,
    SMF_LOOK_BACK,
    SMF_PEEK,
    SMF_DISCARDED_READ,
    SMF_VOLATILE_FLAG,
    SMF_WARP_OPERANDS,
    SMF_ONE_LANE_WAITS,
    SMF_TENSOR_PIPELINE,
    SMF_RELAXED_CLUSTER_BARRIER,
    SMF_INVALIDATION,
    SMF_RESERVED_BYTES,
    SMF_UNFENCED_READER,
    SMF_DEFAULT_SCOPE,
    SMF_WARPGROUP_WAIT,
    SMF_SAME_MULTIPROCESSOR,
    SMF_EXCUSE_COUNT,
};

/* Of a launch. A use is a place in the source, or a pair of them, however often it runs; so the
 * counts do not hang on the schedule. */
struct smf_excuses {
    struct smf_names seen;
    uint32_t counts[SMF_EXCUSE_COUNT];
};

struct smf_excuse_use {
    uint32_t excuse, sites[2];
};

/* Of one cluster object. With `all` NULL, nothing is counted. */
struct smf_excuse_log {
    struct smf_excuses *all;
    struct smf_arena *arena;
    struct smf_traits_cache *traits;
    struct smf_excuse_use last;
    struct smf_names seen;
    SMF_VECTOR(struct smf_excuse_use) uses;
};

/* `other` may be NULL. */
void smf_note_excuse(struct smf_excuse_log *log, enum smf_excuse excuse, const struct smf_op *op,
                     const struct smf_op *other);
/* After the launch, by one thread. */
void smf_sum_excuses(const struct smf_excuse_log *log, struct smf_arena *arena);

struct smf_order;
struct smf_conflict;

/* Whether the table has an excuse for it, which is then counted. */
bool smf_is_excused(struct smf_order *order, const struct smf_conflict *conflict);

#endif
