/* Makes a recording of a sample. Most of what a kernel reads is only computed with, and a replay is
 * as good with other values. So large inputs are kept only if a replay without them differs. */
#include "explore/sampling/sample.h"
#include "support/demangle.h"

#include <stdlib.h>
#include <string.h>

enum {
    USUAL_BYTES = 32 << 10,
    MOST_BYTES = 1 << 20,
    COST_OF_A_RUN = 16, /* of bytes that lie together, for its offset */
    PROBE_STEP = 256,   /* the alignment of every allocation */
    LONGEST_PERIOD = 8,
};

uint64_t smf_hash_kernel(const struct smf_loaded_kernel *kernel) {
    uint64_t hash = 0;
    SMF_EACH (instance, kernel->instances)
        SMF_EACH (op, (*instance)->code->ops)
            if (op->at)
                hash = (hash * 31) + smf_hash_bytes(op->at, strcspn(op->at, ";}"));
    return hash;
}

static struct smf_recorded_bytes keep_bytes(struct smf_arena *arena,
                                            const struct smf_recorded_memory *memory,
                                            struct smf_extent extent, const uint8_t *original) {
    uint8_t *bytes = memcpy(smf_alloc(arena, extent.size, 1), original, extent.size);
    SMF_EACH (map, memory->maps)
        for (uint64_t at = map->offset; at < map->offset + SMF_TENSOR_MAP_BYTES; at++)
            if (at - extent.address < extent.size)
                bytes[at - extent.address] = 0;
    uint64_t period = 1;
    while (period < extent.size && memcmp(bytes, bytes + period, extent.size - period) != 0)
        period = period < LONGEST_PERIOD ? 2 * period : extent.size;
    period = period < extent.size ? period : extent.size;
    return (struct smf_recorded_bytes){extent.address, extent.size, bytes, period};
}

static bool was_read(const struct smf_region *region, uint64_t at) {
    return region->was_read[at / 8] >> at % 8 & 1;
}

/* The next bytes that were read and lie together; empty after the last. */
static struct smf_extent next_run(const struct smf_region *region, uint64_t at) {
    enum { LONGEST_RUN = 1 << 16 };
    uint64_t size = region->original.size;
    while (at < size && !was_read(region, at))
        at = region->allocation->fetched[at / SMF_PAGE_BYTES]
                 ? at + 1
                 : smf_align_up(at + 1, SMF_PAGE_BYTES);
    uint64_t end = at;
    while (end < size && end - at < LONGEST_RUN && was_read(region, end))
        end++;
    return (struct smf_extent){at, end - at};
}

struct candidate {
    const struct smf_region *region;
    struct smf_recorded_memory *memory;
    uint64_t cost;
};

/* As far as the sample has read it. */
static bool has_initial_value(const struct smf_region *region) {
    struct smf_extent run = region->initial ? next_run(region, 0) : (struct smf_extent){0};
    bool was_used = run.size;
    while (run.size &&
           memcmp(region->bytes + run.address, region->initial + run.address, run.size) == 0)
        run = next_run(region, run.address + run.size);
    return was_used && !run.size;
}

static void keep_contents(struct smf_arena *arena, struct candidate *candidate) {
    const struct smf_region *region = candidate->region;
    candidate->memory->is_initial = has_initial_value(region);
    if (candidate->memory->is_initial)
        return;
    for (struct smf_extent run = next_run(region, 0); run.size && candidate->cost <= MOST_BYTES;
         run = next_run(region, run.address + run.size)) {
        struct smf_recorded_bytes kept =
            keep_bytes(arena, candidate->memory, run, region->bytes + run.address);
        SMF_PUSH(arena, candidate->memory->contents, kept);
        candidate->cost += kept.period + COST_OF_A_RUN;
    }
}

static uint64_t count_free(const struct smf_copy *copy, uint64_t start, int64_t direction) {
    uint64_t count = direction > 0 ? -start % PROBE_STEP : 0;
    if (smf_original_has(copy, direction > 0 ? start : start - 1))
        return 0;
    /* What lies below may be a short allocation, which only its first byte is sure to show. */
    while (count < SMF_OVERRUN_REACH &&
           !smf_original_has(copy, direction > 0 ? start + count
                                                 : ((start - count - 1) / PROBE_STEP) * PROBE_STEP))
        count += PROBE_STEP;
    return count;
}

static int by_offset(const void *a, const void *b) {
    uint64_t left = ((const struct smf_recorded_map *)a)->offset;
    uint64_t right = ((const struct smf_recorded_map *)b)->offset;
    return (left > right) - (left < right);
}

static struct smf_recorded_memory outline(struct smf_arena *arena,
                                          const struct smf_region *region) {
    const struct smf_recorded_memory *original = &region->original;
    struct smf_recorded_memory memory = {
        .address = original->address,
        .size = original->size,
        .variable = original->variable ? smf_format(arena, "%s", original->variable) : NULL,
        .free_before = count_free(region->copy, original->address, -1),
        .free_after = count_free(region->copy, original->address + original->size, 1)};
    SMF_EACH (map, original->maps)
        if (was_read(region, map->offset))
            SMF_PUSH(arena, memory.maps, *map);
    if (memory.maps.count > 1)
        qsort(memory.maps.items, memory.maps.count, sizeof *memory.maps.items, by_offset);
    return memory;
}

static int by_address(const void *a, const void *b) {
    uint64_t left = (*(struct smf_region *const *)a)->original.address;
    uint64_t right = (*(struct smf_region *const *)b)->original.address;
    return (left > right) - (left < right);
}

static int by_cost(const void *a, const void *b) {
    const struct candidate *left = a, *right = b;
    if (left->cost != right->cost)
        return left->cost < right->cost ? -1 : 1;
    return (left->memory > right->memory) - (left->memory < right->memory);
}

static bool replays_alike(const struct smf_sample *sample, const struct smf_recording *recording) {
    struct smf_sample_plan plan = sample->plan;
    plan.source = NULL;
    plan.recording = recording;
    plan.notes_reads = false;
    struct smf_arena *arena = smf_arena_child(sample->run.arena);
    const struct smf_sample *replay = smf_run_sample(arena, &plan);
    bool is_alike = !smf_was_steered(replay) && replay->run.status == sample->run.status &&
                    replay->claims.items.count == sample->claims.items.count;
    for (size_t i = 0; is_alike && i < sample->claims.items.count; i++)
        is_alike =
            replay->claims.items.items[i]->severity == sample->claims.items.items[i]->severity;
    smf_arena_reset(arena);
    return is_alike;
}

/* Sizes, flags and indices tend to be the small ones. */
static void trim(const struct smf_sample *sample, struct smf_recording *recording,
                 struct candidate *candidates, size_t count) {
    qsort(candidates, count, sizeof *candidates, by_cost);
    size_t *full = smf_alloc(sample->run.arena, count, sizeof *full);
    uint64_t cost = 0;
    for (size_t i = 0; i < count; i++) {
        full[i] = candidates[i].memory->contents.count;
        cost += candidates[i].cost;
        candidates[i].memory->contents.count = cost > USUAL_BYTES ? 0 : full[i];
    }
    if (cost <= USUAL_BYTES || replays_alike(sample, recording))
        return;
    cost = 0;
    for (size_t i = 0; i < count; i++) {
        __typeof__(candidates->memory->contents) *contents = &candidates[i].memory->contents;
        for (contents->count = 0; contents->count < full[i] && cost < MOST_BYTES; contents->count++)
            cost += contents->items[contents->count].period + COST_OF_A_RUN;
    }
}

static void record_memory(struct smf_sample *sample, struct smf_arena *arena,
                          struct smf_recording *recording) {
    struct smf_copy *copy = &sample->copy;
    size_t count = copy->regions.count;
    if (!count)
        return;
    qsort((void *)copy->regions.items, count, sizeof(struct smf_region *), by_address);
    SMF_EACH (region, copy->regions)
        SMF_PUSH(arena, recording->memory, outline(arena, *region));
    struct candidate *candidates = smf_alloc(copy->arena, count, sizeof *candidates);
    for (size_t i = 0; i < count; i++) {
        candidates[i] = (struct candidate){copy->regions.items[i], &recording->memory.items[i], 0};
        keep_contents(arena, &candidates[i]);
    }
    trim(sample, recording, candidates, count);
}

static void record_parameters(const struct smf_sample *sample, struct smf_arena *arena,
                              struct smf_recording *recording) {
    SMF_EACH (parameter, sample->run.kernel->code->parameters) {
        struct smf_recorded_memory memory = {.size = parameter->size};
        struct smf_extent whole = {0, parameter->size};
        const uint8_t *bytes = (const uint8_t *)sample->plan.request.parameters + parameter->offset;
        smf_find_maps(arena, sample->plan.source, &memory, bytes, whole, sizeof(uint64_t));
        if (whole.size)
            SMF_PUSH(arena, memory.contents, keep_bytes(arena, &memory, whole, bytes));
        SMF_PUSH(arena, recording->parameters, memory);
    }
}

struct recorder {
    struct smf_sample *sample;
    struct smf_arena *arena;
    struct smf_recording *recording;
};

static void record(void *context) {
    const struct recorder *recorder = context;
    struct smf_arena *arena = recorder->arena;
    const struct smf_sample_plan *plan = &recorder->sample->plan;
    const struct smf_run *run = &recorder->sample->run;
    struct smf_recording *recording = recorder->recording;
    *recording = (struct smf_recording){
        .kernel = smf_format(arena, "%s", smf_lasting_name(arena, plan->function->name)),
        .code = smf_hash_kernel(run->kernel),
        .multiprocessors = plan->settings.multiprocessors,
        .dynamic_bytes = run->request.dynamic_bytes,
        .dynamic_opt_in = run->request.dynamic_opt_in,
        .is_cooperative = run->request.is_cooperative};
    snprintf(recording->arch, sizeof recording->arch, "%s",
             smf_unit_arch(plan->unit, plan->function));
    snprintf(recording->gpu, sizeof recording->gpu, "%s", plan->settings.arch);
    memcpy(recording->grid, run->request.grid, sizeof recording->grid);
    memcpy(recording->block, run->request.block, sizeof recording->block);
    memcpy(recording->cluster, run->request.cluster, sizeof recording->cluster);
    for (size_t i = 0; i < run->request.sample_count; i++)
        SMF_PUSH(arena, recording->sample, run->request.sample[i]);
    record_parameters(recorder->sample, arena, recording);
    record_memory(recorder->sample, arena, recording);
}

void smf_record_sample(struct smf_sample *sample, struct smf_arena *arena,
                       struct smf_recording *recording) {
    *recording = (struct smf_recording){0};
    bool has_result =
        sample->run.request.sample_count || sample->run.status == SMF_LAUNCH_OVER_BUDGET;
    if (has_result && !sample->copy.has_failed_read &&
        !smf_arena_try(arena, record, &(struct recorder){sample, arena, recording}))
        smf_arena_abandon(sample->run.arena);
}
