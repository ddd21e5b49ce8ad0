/* The log of accesses that have met no other, and the tags of shared words. */
#include "order/filter.h"

#include "machine/vectors.h"

#include <string.h>

enum { LONGEST_LOG = 1 << 17, MOST_STEPS = 1 << 15 };

void smf_filter_clear(struct smf_filter *filter) {
    filter->is_open = true;
    filter->has_async = false;
    for (unsigned kind = 0; kind < SMF_TOUCH_KINDS; kind++)
        filter->rivals[kind] = (struct smf_range){UINT64_MAX, 0};
    filter->log.count = filter->steps.count = filter->tagged = filter->kept = 0;
}

/* The ranges stay, which is on the safe side. */
void smf_filter_sweep(struct smf_filter *filter, const struct smf_order *order) {
    if (filter->has_async && filter->log.count < 2 * filter->kept)
        return;
    size_t count = 0, steps = 0;
    for (size_t i = 0; filter->has_async && i < filter->log.count; i++) {
        struct smf_touch touch = filter->log.items[i];
        if (smf_is_settled(order, touch.moment))
            continue;
        if (touch.shape == SMF_SCATTERED) {
            filter->steps.items[steps] = filter->steps.items[touch.steps];
            touch.steps = (uint32_t)steps++;
        }
        filter->log.items[count++] = touch;
    }
    if (!count)
        smf_filter_clear(filter);
    filter->log.count = filter->kept = count;
    filter->steps.count = steps;
}

bool smf_filter_reserve(struct smf_filter *filter, struct smf_arena *arena) {
    if (filter->log.count >= LONGEST_LOG || filter->steps.count >= MOST_STEPS)
        return false;
    if (filter->log.count == filter->log.capacity)
        filter->log.items =
            smf_grow(arena, filter->log.items, &filter->log.capacity, sizeof *filter->log.items);
    if (filter->steps.count == filter->steps.capacity)
        filter->steps.items = smf_grow(arena, filter->steps.items, &filter->steps.capacity,
                                       sizeof *filter->steps.items);
    return true;
}

/* A tag has the thread that last touched the word, and when: the epoch, which lasts from one block
 * barrier to the next, and a count of its warp's barriers. A count that wraps round only looks as
 * if there had been none. */
enum {
    LANE = 31,
    MANY_LANES = 1 << 5, /* since the warp's last barrier */
    WARP_SHIFT = 6,
    WARP = 31 << WARP_SHIFT,
    MANY_WARPS = 1 << 11,
    EVER_SHIFT = 12, /* a bit for each kind of touch in the epoch */
    EVER = 7 << EVER_SHIFT,
    NOW_SHIFT = 15, /* and since the warp's last barrier */
    NOW = 7 << NOW_SHIFT,
    SYNCS_SHIFT = 18,
    SYNCS = 31 << SYNCS_SHIFT,
    SPLIT = 1 << 23, /* its bytes have tags of their own */
    EPOCH_SHIFT = 24,
};

/* What a touch brings to each tag. */
struct stamp {
    uint32_t own;    /* the tag of a word that nobody else has touched, but for the lane */
    uint32_t rivals; /* the bits of the kinds that it conflicts with */
};

/* Sets bits of *conflicts where another thread may race with it. */
SMF_INLINE uint32_t retag(uint32_t tag, uint32_t own, uint32_t rivals, uint32_t *conflicts) {
    uint32_t differs = tag ^ own;
    uint32_t live = differs >> EPOCH_SHIFT ? 0 : UINT32_MAX;
    uint32_t foreign = differs & (WARP | MANY_WARPS) ? live : 0;
    uint32_t current = differs & SYNCS ? 0 : live;
    uint32_t shared = (differs & LANE) | ((tag | own) & MANY_LANES) ? current : 0;
    *conflicts |= tag & rivals & ((foreign & EVER) | (shared & NOW));
    return own | (tag & ((live & EVER) | (current & NOW))) | (foreign & MANY_WARPS) |
           (shared & MANY_LANES);
}

/* Each lane has 1 << shift words, one after another. */
SMF_INLINE uint32_t retag_run(uint32_t *tags, struct stamp stamp, unsigned shift) {
    uint32_t conflicts = 0;
    for (uint32_t done = 0; done < (uint32_t)SMF_LANES << shift; done += SMF_LANES)
        for (uint32_t i = 0; i < SMF_LANES; i++)
            tags[(size_t)done + i] = retag(tags[(size_t)done + i], stamp.own | (done + i) >> shift,
                                           stamp.rivals, &conflicts);
    return conflicts;
}

/* One word of every lane. Where lanes share a word, the last tells that there were several. */
SMF_INLINE uint32_t retag_scattered(uint32_t *tags, struct stamp stamp, const uint32_t *steps,
                                    uint32_t lanes) {
    uint32_t old[SMF_LANES], new[SMF_LANES], conflicts = 0;
    for (uint32_t lane = 0; lane < SMF_LANES; lane++)
        old[lane] = tags[steps[lane] / 4];
    for (uint32_t lane = 0; lane < SMF_LANES; lane++) {
        uint32_t found = 0;
        new[lane] = retag(old[lane], stamp.own | lane, stamp.rivals, &found);
        conflicts |= lanes >> lane & 1 ? found : 0;
    }
    SMF_EACH_LANE (lane, lanes) {
        uint32_t *tag = &tags[steps[lane] / 4];
        *tag = *tag == old[lane] ? new[lane] : new[lane] | MANY_LANES;
    }
    return conflicts;
}

/* The same where no two lanes share a word. */
SMF_INLINE uint32_t retag_rising(uint32_t *tags, struct stamp stamp, const struct smf_steps *steps,
                                 uint32_t lanes, enum smf_simd simd) {
    uint32_t values[SMF_LANES], conflicts = 0;
    smf_gather_words(simd, values, (const uint8_t *)tags, steps->of,
                     4 * (uint64_t)(64 - __builtin_clzll(steps->words)));
    SMF_ALL (lane)
        values[lane] = retag(values[lane], stamp.own | lane,
                             stamp.rivals & smf_lane_mask(lanes, lane), &conflicts);
    smf_spread_words(simd, (uint8_t *)tags, values, lanes, steps->words);
    return conflicts;
}

SMF_INLINE uint32_t smf_retag_words_body(uint32_t *tags, struct stamp stamp,
                                         const struct smf_touch *touch,
                                         const struct smf_steps *steps, enum smf_simd simd) {
    if (touch->shape == SMF_CONTIGUOUS)
        return retag_run(tags, stamp, (unsigned)__builtin_ctz(touch->size / 4));
    if (steps && steps->words)
        return retag_rising(tags, stamp, steps, touch->lanes, simd);
    uint32_t conflicts = 0;
    for (uint32_t word = 0; word < touch->size / 4; word++) {
        if (steps)
            conflicts |= retag_scattered(tags + word, stamp, steps->of, touch->lanes);
        else
            tags[word] = retag(tags[word], stamp.own, stamp.rivals, &conflicts);
    }
    return conflicts;
}

SMF_FOR_EACH_SIMD(uint32_t, smf_retag_words,
                  (uint32_t *tags, struct stamp stamp, const struct smf_touch *touch,
                   const struct smf_steps *steps),
                  (tags, stamp, touch, steps));

static uint32_t retag_bytes(struct smf_tags *tags, struct stamp stamp, uint64_t start,
                            uint32_t size) {
    uint32_t conflicts = 0, split = (tags->epoch << EPOCH_SHIFT) | SPLIT;
    for (uint64_t at = start; at < start + size; at++) {
        uint32_t *word = &tags->words[at / 4];
        for (uint64_t i = 0; *word != split && i < 4; i++)
            tags->bytes[(at / 4 * 4) + i] = *word & SPLIT ? 0 : *word;
        *word = split;
        tags->bytes[at] = retag(tags->bytes[at], stamp.own, stamp.rivals, &conflicts);
    }
    return conflicts;
}

static bool is_split(const struct smf_tags *tags, const struct smf_touch *touch,
                     const uint32_t *steps) {
    uint32_t split = (tags->epoch << EPOCH_SHIFT) | SPLIT;
    SMF_EACH_LANE (lane, touch->lanes) {
        uint64_t step = touch->shape == SMF_CONTIGUOUS ? (uint64_t)lane * touch->size : 0;
        const uint32_t *words = &tags->words[(touch->low + (steps ? steps[lane] : step)) / 4];
        for (uint32_t i = 0; i < touch->size / 4; i++)
            if (words[i] == split)
                return true;
    }
    return false;
}

static uint32_t tag_touch(struct smf_tags *tags, struct smf_arena *arena,
                          const struct smf_touch *touch, const struct smf_steps *scattered) {
    const uint32_t *steps = scattered ? scattered->of : NULL;
    static const uint32_t rivals[] = {[SMF_READ] = 6, [SMF_UPDATE] = 5, [SMF_WRITE] = 7};
    enum { BOTH = 1 << EVER_SHIFT | 1 << NOW_SHIFT };
    bool is_many = touch->flags & SMF_COLLECTIVE || touch->shape == SMF_UNIFORM;
    struct stamp stamp = {tags->epoch << EPOCH_SHIFT | (touch->syncs << SYNCS_SHIFT & SYNCS) |
                              (uint32_t)BOTH << touch->kind | (uint32_t)touch->warp << WARP_SHIFT,
                          rivals[touch->kind] * BOTH};
    stamp.own |= is_many ? MANY_LANES : 0;
    bool has_words = touch->size % 4 == 0 && touch->low % 4 == 0 &&
                     !(touch->size & (touch->size - 1)) &&
                     !(tags->has_split && is_split(tags, touch, steps));
    if (has_words)
        return smf_retag_words[tags->simd](tags->words + (touch->low / 4), stamp, touch, scattered);
    if (!tags->bytes)
        tags->bytes = smf_alloc(arena, tags->count * 4, sizeof *tags->bytes);
    tags->has_split = true;
    uint32_t conflicts = 0;
    SMF_EACH_LANE (lane, touch->shape == SMF_UNIFORM ? 1 : touch->lanes) {
        uint64_t step = steps ? steps[lane] : (uint64_t)lane * touch->size;
        conflicts |= retag_bytes(tags, (struct stamp){stamp.own | lane, stamp.rivals},
                                 touch->low + step, touch->size);
    }
    return conflicts;
}

bool smf_tags_admit(struct smf_tags *tags, struct smf_filter *filter, struct smf_arena *arena) {
    if (!tags->words) {
        tags->words = smf_alloc(arena, tags->count, sizeof *tags->words);
        tags->epoch = 1;
    }
    uint32_t conflicts = 0;
    while (filter->tagged < filter->log.count) {
        const struct smf_touch *touch = &filter->log.items[filter->tagged++];
        conflicts =
            tag_touch(tags, arena, touch,
                      touch->shape == SMF_SCATTERED ? &filter->steps.items[touch->steps] : NULL);
    }
    return !conflicts;
}

void smf_tags_clear(struct smf_tags *tags) {
    tags->has_split = false;
    if (++tags->epoch >> (32 - EPOCH_SHIFT)) {
        memset(tags->words, 0, tags->count * sizeof *tags->words);
        tags->epoch = 1;
    }
}
