/* Gathers the chunks that several products read, and tells them as few ranges. */
#include "machine/matrix/backlog.h"

void smf_backlog_add(struct smf_backlog *backlog, const uint32_t *offsets, size_t count,
                     uint32_t low, uint32_t high) {
    backlog->first = backlog->end ? SMF_MIN(backlog->first, low / SMF_CHUNK) : low / SMF_CHUNK;
    backlog->end = SMF_MAX(backlog->end, high / SMF_CHUNK);
    _Pragma("GCC unroll 8") for (size_t i = 0; i < count; i++)
        backlog->is_read[offsets[i] / SMF_CHUNK] = true;
}

/* `count` ranges of one size. A single one is cut into 32, for that is the quickest shape. */
static void tell_ranges(struct smf_access access, uint32_t steps[SMF_LANES], unsigned count) {
    access.lanes = (uint32_t)smf_ones(count);
    access.high = access.low + steps[count - 1] + access.size;
    if (count == 1 && access.size % SMF_LANES == 0) {
        access.shape = SMF_CONTIGUOUS;
        access.lanes = SMF_ALL_LANES;
        access.size /= SMF_LANES;
    }
    for (unsigned i = count; i < SMF_LANES; i++)
        steps[i] = access.shape == SMF_CONTIGUOUS ? i * access.size : 0;
    smf_tell_access(&access);
}

static void tell_all(const struct smf_backlog *backlog, struct smf_warp *warp,
                     const struct smf_async *async) {
    static const struct smf_address operand = {.space = SMF_IN_SHARED};
    const uint8_t *is_read = backlog->is_read, *end = is_read + backlog->end;
    uint32_t steps[SMF_LANES];
    struct smf_access access = {.warp = warp,
                                .op = async->op,
                                .operand = &operand,
                                .align = 1,
                                .effects = SMF_ACCESS_READS,
                                .threads = async->lanes,
                                .async = async,
                                .memory = &warp->block->shared,
                                .steps = steps};
    unsigned count = 0;
    for (const uint8_t *start = is_read + backlog->first, *stop; start;
         start = memchr(stop, true, (size_t)(end - stop))) {
        stop = memchr(start, false, (size_t)(end - start) + 1);
        uint32_t low = (uint32_t)(start - is_read) * SMF_CHUNK,
                 size = (uint32_t)(stop - start) * SMF_CHUNK;
        if (count && (count == SMF_LANES || size != access.size)) {
            tell_ranges(access, steps, count);
            count = 0;
        }
        access.low = count ? access.low : low;
        access.size = size;
        steps[count++] = low - (uint32_t)access.low;
    }
    tell_ranges(access, steps, count);
}

void smf_backlog_tell(struct smf_backlog *backlog, struct smf_warp *warp,
                      const struct smf_async *async) {
    if (!backlog->end)
        return;
    if (async)
        tell_all(backlog, warp, async);
    memset(backlog->is_read + backlog->first, false, backlog->end - backlog->first);
    backlog->first = backlog->end = 0;
}
