/* Packs a function's virtual registers into few slots, by linear scan, so that a warp's state stays
 * in the cache.
 *
 * A scratch register lives within a run of ops that no other lanes can interrupt, so an op may
 * write all its lanes. The others are written only in the lanes that run, which lets lanes at
 * different places share their slots. That holds only among registers of one layout: the bits of a
 * predicate all lie in the word of lane 0. */
#include "program/decoder.h"

enum { LASTING, SCRATCH, POOLS, MOST_BYTES = 1 << 26 };

/* A register that is mentioned in several ways has the last of these that it needs. */
enum layout { BITS, WORDS, WIDE_WORDS, LAYOUTS };

struct interval {
    uint32_t start, end; /* positions in the order of the ranks */
    uint32_t block, run; /* of its first mention */
    uint32_t next_to_start, next_to_end;
    uint32_t offset; /* in its pool */
    enum layout layout;
    bool is_used, is_temporary;
    bool is_local; /* to a block that writes it before it reads it */
    bool is_scratch;
};

struct slot_pool {
    uint32_t bytes;
    SMF_VECTOR(uint32_t) spare[LAYOUTS]; /* offsets */
};

static void mention(struct interval *intervals, const struct smf_op *op, struct smf_slot slot,
                    uint32_t block, uint32_t run) {
    if (slot.bank != SMF_REGISTERS)
        return;
    struct interval *interval = &intervals[slot.offset];
    uint32_t position = op->rank / 2;
    if (!interval->is_used) {
        bool is_set = slot.roles == SMF_RESULT && !(op->flags & SMF_GUARDED);
        interval->start = interval->end = position;
        interval->block = block;
        interval->run = run;
        interval->is_used = true;
        interval->is_scratch = interval->is_local = is_set || interval->is_temporary;
    }
    interval->start = position < interval->start ? position : interval->start;
    interval->end = position > interval->end ? position : interval->end;
    enum layout layout = slot.bytes == 8 ? WIDE_WORDS : slot.bytes ? WORDS : BITS;
    interval->layout = layout > interval->layout ? layout : interval->layout;
    interval->is_local &= block == interval->block;
    interval->is_scratch &= interval->is_local && run == interval->run &&
                            !(op->flags & (SMF_MAY_WAIT | SMF_WHOLE_WARP));
}

static void measure(struct smf_decoder *decoder, struct interval *intervals) {
    uint32_t run = 0;
    for (uint32_t block = 0; block < decoder->blocks.count; block++)
        for (uint32_t index = decoder->blocks.items[block].first;
             index < decoder->blocks.items[block].end; index++) {
            const struct smf_op *op = &decoder->code->ops.items[index];
            run += (op->flags & SMF_JOINS) != 0;
            if (op->flags & SMF_GUARDED)
                mention(intervals, op, op->guard, block, run);
            for (size_t i = 0; i < op->slot_count; i++)
                if (op->slots[i].roles & SMF_SOURCE)
                    mention(intervals, op, op->slots[i], block, run);
            for (size_t i = 0; i < op->slot_count; i++)
                if (op->slots[i].roles == SMF_RESULT)
                    mention(intervals, op, op->slots[i], block, run);
        }
}

/* A value that crosses blocks may go round any loop that it lives in. */
static void stretch_over_loops(struct smf_decoder *decoder, struct interval *intervals) {
    const struct smf_op *ops = decoder->code->ops.items;
    uint32_t count = (uint32_t)decoder->code->ops.count;
    uint32_t *starts = smf_alloc(decoder->arena, count, sizeof *starts);
    uint32_t *ends = smf_alloc(decoder->arena, count, sizeof *ends);
    SMF_EACH (block, decoder->blocks)
        SMF_EACH (after, block->successors) {
            uint32_t from = ops[block->end - 1].rank / 2;
            uint32_t to = ops[decoder->blocks.items[*after].first].rank / 2;
            ends[to] = from >= to && from > ends[to] ? from : ends[to];
        }
    for (uint32_t start = 0, end = 0; start < count; start = ++end) {
        for (uint32_t at = start; at <= end; at++)
            end = ends[at] > end ? ends[at] : end;
        for (uint32_t at = start; at <= end; at++) {
            starts[at] = start;
            ends[at] = end;
        }
    }
    for (uint32_t i = 0; i < decoder->register_count; i++)
        if (intervals[i].is_used && !intervals[i].is_local) {
            intervals[i].start = starts[intervals[i].start];
            intervals[i].end = ends[intervals[i].end];
        }
}

/* Lists are linked by a register's number plus 1. */
static void scan(struct smf_decoder *decoder, struct interval *intervals,
                 struct slot_pool pools[POOLS]) {
    size_t count = decoder->code->ops.count;
    uint32_t *starting = smf_alloc(decoder->arena, count, sizeof *starting);
    uint32_t *ending = smf_alloc(decoder->arena, count, sizeof *ending);
    for (uint32_t i = decoder->register_count; i-- > 0;) {
        struct interval *interval = &intervals[i];
        if (!interval->is_used)
            continue;
        interval->next_to_start = starting[interval->start];
        interval->next_to_end = ending[interval->end];
        starting[interval->start] = ending[interval->end] = i + 1;
    }
    for (size_t position = 0; position < count; position++) {
        for (uint32_t i = starting[position]; i; i = intervals[i - 1].next_to_start) {
            struct interval *interval = &intervals[i - 1];
            struct slot_pool *pool = &pools[interval->is_scratch];
            enum layout layout = interval->layout;
            if (pool->spare[layout].count) {
                interval->offset = pool->spare[layout].items[--pool->spare[layout].count];
                continue;
            }
            interval->offset = pool->bytes;
            pool->bytes +=
                pool->bytes < MOST_BYTES ? (layout == WIDE_WORDS ? 2U : 1U) * SMF_SLOT_BYTES : 0;
        }
        for (uint32_t i = ending[position]; i; i = intervals[i - 1].next_to_end) {
            const struct interval *interval = &intervals[i - 1];
            SMF_PUSH(decoder->arena, pools[interval->is_scratch].spare[interval->layout],
                     interval->offset);
        }
    }
}

static void assign(const struct interval *intervals, struct smf_op *op, struct smf_slot *slot) {
    if (slot->bank != SMF_REGISTERS)
        return;
    const struct interval *interval = &intervals[slot->offset];
    slot->offset = interval->offset + (interval->is_scratch ? op->code->lasting_bytes : 0);
    if ((slot->roles & SMF_RESULT) && !(op->flags & SMF_MAY_WAIT) &&
        (!interval->is_scratch || (op->flags & SMF_GUARDED)))
        op->flags |= SMF_BLENDS;
}

static void keep_registers(const struct smf_decoder *decoder, const struct interval *intervals) {
    struct smf_code *code = decoder->code;
    struct smf_arena *arena = decoder->program->arena;
    code->register_count = decoder->register_count;
    code->lifetimes = smf_alloc(arena, code->register_count, sizeof *code->lifetimes);
    for (uint32_t i = 0; i < code->register_count; i++)
        code->lifetimes[i] = (struct smf_lifetime){2 * intervals[i].start, 2 * intervals[i].end};
    code->registers = (uint32_t **)smf_alloc(arena, code->ops.count, sizeof *code->registers);
    SMF_EACH (op, code->ops) {
        uint32_t *numbers = code->registers[op->index] =
            smf_alloc(arena, op->slot_count + 1U, sizeof *numbers);
        for (size_t i = 0; i < op->slot_count; i++)
            numbers[i] = op->slots[i].offset;
        numbers[op->slot_count] = op->guard.offset;
    }
}

void smf_allocate_registers(struct smf_decoder *decoder) {
    struct smf_code *code = decoder->code;
    struct interval *intervals =
        smf_alloc(decoder->arena, decoder->register_count, sizeof *intervals);
    struct slot_pool pools[POOLS] = {0};
    SMF_EACH (temporary, decoder->temporaries)
        intervals[*temporary].is_temporary = true;
    measure(decoder, intervals);
    stretch_over_loops(decoder, intervals);
    scan(decoder, intervals, pools);
    if (decoder->program->settings.keeps_registers)
        keep_registers(decoder, intervals);
    code->lasting_bytes = pools[LASTING].bytes;
    code->register_bytes = pools[LASTING].bytes + pools[SCRATCH].bytes;
    if (code->register_bytes >= MOST_BYTES)
        code->obstacle = "it has more than 524288 live registers";
    SMF_EACH (op, code->ops) {
        if (op->flags & SMF_GUARDED)
            assign(intervals, op, &op->guard);
        for (size_t i = 0; i < op->slot_count; i++)
            assign(intervals, op, &op->slots[i]);
    }
}
