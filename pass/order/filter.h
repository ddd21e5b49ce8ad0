/* Spares shadow memory the accesses that cannot conflict, which are nearly all.
 *
 * Those since the last barrier of all threads are only logged, for as long as the ranges that are
 * read and written stay apart. In shared memory a tag for each word then takes over, which knows
 * who has touched it. Only when that shows two threads is the log replayed into shadow memory. */
#ifndef SMF_FILTER_H
#define SMF_FILTER_H

#include "order/touches.h"

struct smf_range {
    uint64_t low, high;
};

/* Of shared memory, or of one allocation. */
struct smf_filter {
    bool is_open; /* nothing is in shadow memory that the log lacks */
    bool has_async;
    /* By kind: around all the touches that one of that kind conflicts with. */
    struct smf_range rivals[SMF_TOUCH_KINDS];
    SMF_VECTOR(struct smf_touch) log;
    SMF_VECTOR(struct smf_steps {
        uint32_t of[SMF_LANES];
        uint64_t words;
    })
    steps;
    size_t tagged; /* of the log */
    size_t kept;   /* by the last sweep */
};

/* Of a block's shared memory. */
struct smf_tags {
    uint32_t *words;
    uint32_t *bytes; /* or NULL; for the words whose tag says so */
    size_t count;
    uint32_t epoch;
    bool has_split; /* some word does, in this epoch */
    enum smf_simd simd;
};

void smf_filter_clear(struct smf_filter *filter);
/* After a barrier of all threads. It keeps the asynchronous touches that are not over. */
void smf_filter_sweep(struct smf_filter *filter, const struct smf_order *order);

/* Makes room for one more. Returns false if the log is as long as it may be. */
bool smf_filter_reserve(struct smf_filter *filter, struct smf_arena *arena);

static inline bool smf_filter_is_apart(const struct smf_filter *filter, unsigned kind,
                                       struct smf_range range) {
    return range.low >= filter->rivals[kind].high || range.high <= filter->rivals[kind].low;
}

static inline void smf_filter_widen(struct smf_filter *filter, unsigned kind,
                                    struct smf_range range) {
    for (unsigned other = 0; other < SMF_TOUCH_KINDS; other++) {
        struct smf_range *rivals = &filter->rivals[other];
        if (smf_kinds_conflict(kind, other)) {
            rivals->low = range.low < rivals->low ? range.low : rivals->low;
            rivals->high = range.high > rivals->high ? range.high : rivals->high;
        }
    }
}

static inline const uint32_t *smf_filter_steps(const struct smf_filter *filter,
                                               const struct smf_touch *touch) {
    return touch->shape == SMF_SCATTERED ? filter->steps.items[touch->steps].of : NULL;
}

/* Tags what the log has gained. Returns false if its last touch may conflict with another. */
bool smf_tags_admit(struct smf_tags *tags, struct smf_filter *filter, struct smf_arena *arena);
void smf_tags_clear(struct smf_tags *tags);

#endif
