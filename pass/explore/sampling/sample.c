#include "explore/sampling/sample.h"

#include <stdlib.h>
#include <string.h>

enum {
    BUDGET = 1 << 23, /* of each cluster, in instructions of a warp */
    SMALL_GRID = 16,  /* so many clusters all run */
    AXES = 3,
    PLACES = 27, /* the start, the middle or the end of each axis */
};

static int by_number(const void *a, const void *b) {
    uint64_t left = *(const uint64_t *)a, right = *(const uint64_t *)b;
    return (left > right) - (left < right);
}

/* The corners of the grid, the middle of each edge and face, its centre, and a neighbour of the
 * first cluster, with which that may race. */
static void choose_clusters(struct smf_run *run) {
    uint64_t *sample = smf_alloc(run->arena, PLACES + 1, sizeof *sample);
    size_t count = 0, kept = 0;
    for (; run->cluster_count <= SMALL_GRID && count < run->cluster_count; count++)
        sample[count] = count;
    for (unsigned place = 0; run->cluster_count > SMALL_GRID && place < PLACES; place++, count++)
        for (unsigned axis = AXES, rest = place; axis-- > 0; rest /= 3)
            sample[count] = (sample[count] * run->clusters[axis]) +
                            (rest % 3 * (uint64_t)(run->clusters[axis] - 1) / 2);
    if (run->cluster_count > SMALL_GRID)
        sample[count++] = 1;
    qsort(sample, count, sizeof *sample, by_number);
    for (size_t i = 0; i < count; i++)
        if (!kept || sample[i] != sample[kept - 1])
            sample[kept++] = sample[i];
    run->request.sample = sample;
    run->request.sample_count = kept;
}

/* A barrier of the grid would bring in all the others, but one at a time. They share the budget. */
static void choose_all_clusters(struct smf_run *run) {
    uint64_t *sample = smf_alloc(run->arena, run->cluster_count, sizeof *sample);
    for (uint64_t i = 0; i < run->cluster_count; i++)
        sample[i] = i;
    run->request.sample = sample;
    run->request.sample_count = run->cluster_count;
    if (run->cluster_count > SMALL_GRID)
        run->budget = run->budget * SMALL_GRID / run->cluster_count;
}

static void map_address(void *context, const struct smf_access *access, uint64_t address) {
    struct smf_sample *sample = context;
    (void)access;
    smf_copy_allocation(&sample->copy, address);
}

static void note_touch(void *context, const struct smf_access *access) {
    smf_note_touch(&((struct smf_sample *)context)->copy, access);
}

static void free_space(void *space) {
    smf_space_free(space);
}

static struct smf_launch_request request_of(const struct smf_recording *recording) {
    struct smf_launch_request request = {.dynamic_bytes = recording->dynamic_bytes,
                                         .dynamic_opt_in = recording->dynamic_opt_in,
                                         .is_cooperative = recording->is_cooperative,
                                         .sample = recording->sample.items,
                                         .sample_count = recording->sample.count};
    memcpy(request.grid, recording->grid, sizeof request.grid);
    memcpy(request.block, recording->block, sizeof request.block);
    memcpy(request.cluster, recording->cluster, sizeof request.cluster);
    return request;
}

static void give_parameters(struct smf_sample *sample) {
    const struct smf_recording *recording = sample->plan.recording;
    const struct smf_code *code = sample->run.kernel->code;
    uint8_t *bytes = smf_alloc(sample->run.arena, code->parameter_bytes + 1U, 1);
    if (!recording)
        memcpy(bytes, sample->plan.request.parameters, code->parameter_bytes);
    for (size_t i = 0; recording && i < code->parameters.count; i++)
        smf_play_back(&recording->parameters.items[i],
                      (struct smf_extent){0, code->parameters.items[i].size},
                      bytes + code->parameters.items[i].offset, NULL);
    smf_copy_parameters(&sample->copy, bytes, code->parameter_bytes);
    sample->run.request.parameters = bytes;
}

/* The kernel is decoded anew, since its instructions hold the addresses of its variables. */
static struct smf_loaded_kernel *load_kernel(struct smf_sample *sample) {
    const struct smf_sample_plan *plan = &sample->plan;
    struct smf_arena *arena = sample->copy.arena;
    struct smf_program *program =
        smf_program_open(arena, plan->code->units, plan->code->unit_count,
                         &(struct smf_program_settings){.instructions = &smf_instructions,
                                                        .simd = plan->settings.simd,
                                                        .place = smf_copy_variable,
                                                        .context = &sample->copy,
                                                        .places_externs = plan->recording,
                                                        .shifts_functions = true});
    return smf_kernel_load(arena, program, smf_program_code(program, plan->unit, plan->function),
                           plan->code->window, &sample->machine.target);
}

/* Only a single job can map memory while the launch runs. */
static struct smf_sample *attempt(struct smf_arena *arena, const struct smf_sample_plan *plan,
                                  unsigned jobs) {
    struct smf_sample *sample = SMF_NEW(arena, struct smf_sample);
    sample->plan = *plan;
    sample->machine =
        (struct smf_machine){.settings = {.arch = plan->settings.arch,
                                          .multiprocessors = plan->settings.multiprocessors,
                                          .jobs = jobs,
                                          .simd = plan->settings.simd},
                             .target = smf_target_find(plan->settings.arch),
                             .unmapped = jobs == 1 ? map_address : NULL,
                             .touched = plan->notes_reads || plan->recording ? note_touch : NULL,
                             .context = sample};
    smf_arena_defer(arena, free_space, &sample->machine.space);
    sample->copy = (struct smf_copy){.arena = arena,
                                     .space = &sample->machine.space,
                                     .source = plan->source,
                                     .recording = plan->recording,
                                     .notes_reads = plan->notes_reads};
    struct smf_run *run = sample->claims.run = &sample->run;
    *run =
        (struct smf_run){.machine = &sample->machine,
                         .kernel = load_kernel(sample),
                         .request = plan->recording ? request_of(plan->recording) : plan->request,
                         .budget = BUDGET,
                         .is_on_copy = true,
                         .arena = arena};
    give_parameters(sample);
    bool is_admitted = !run->kernel->obstacle && !smf_run_admit(run);
    /* A recorded kernel that now declares a larger cluster has fewer of them. */
    bool keeps_sample = plan->recording && run->request.sample_count &&
                        run->request.sample[run->request.sample_count - 1] < run->cluster_count;
    if (is_admitted && run->request.is_cooperative &&
        run->kernel->specials >> SMF_WORKSPACE_LOW & 1)
        choose_all_clusters(run);
    else if (is_admitted && !keeps_sample)
        choose_clusters(run);
    struct smf_subscription doubts;
    smf_watch_sample(sample, &doubts);
    smf_subscribe_rules(&sample->claims, plan->code->options, &doubts, 1);
    smf_run_launch(run);
    return sample;
}

struct smf_sample *smf_run_sample(struct smf_arena *arena, const struct smf_sample_plan *plan) {
    struct smf_arena *own = smf_arena_child(arena);
    struct smf_sample *sample = attempt(own, plan, plan->recording ? 1 : plan->settings.jobs);
    if (sample->needs_more_memory) {
        smf_arena_reset(own);
        sample = attempt(own, plan, 1);
    }
    smf_weigh_sample(sample);
    return sample;
}
