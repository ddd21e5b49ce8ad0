#include "explore/memory.h"
#include "explore/watch.h"
#include "machine/schedule.h"

#include <string.h>

enum { MULTIPROCESSORS = 16, MOST_SPANS = 256 };

/* What lasts only while the trial runs. */
struct runner {
    struct smf_trial *trial;
    struct smf_machine machine;
    struct smf_trial_memory memory;
    struct smf_watch watch;
    uint8_t *touched; /* by byte of the window: of enum smf_access_effect */
};

struct hearer {
    struct runner *runner;
    const struct smf_cluster *cluster;
};

static void map_address(void *context, const struct smf_access *access, uint64_t address) {
    smf_memory_map(&((struct runner *)context)->memory, access, address);
}

static bool supply_map(void *context, const struct smf_unknown_map *unknown, void *map) {
    return smf_supply_map(&((struct runner *)context)->memory.maps, unknown, map);
}

static void watch_op(void *context, struct smf_warp *warp, const struct smf_op *op) {
    smf_watch_op(&((struct runner *)context)->watch, warp, op);
}

/* Those functions only compute. Their made-up result is their first argument. */
static void make_up_result(void *context, struct smf_warp *warp, const struct smf_op *op,
                           uint32_t lanes) {
    const struct smf_call *call = op->data;
    ((struct runner *)context)->trial->has_made_up_data = true;
    SMF_EACH_LANE (lane, call->result_count ? lanes : 0) {
        uint64_t frame = ((uint64_t)lane * warp->local_stride) + warp->frame->local_base;
        uint8_t *result = warp->local.bytes + frame + call->results->offset;
        memset(result, 0, call->results->size);
        if (call->argument_count && call->arguments->size == call->results->size)
            memmove(result, warp->local.bytes + frame + call->arguments->offset,
                    call->results->size);
        smf_memory_mark(warp->cluster->arena, &warp->local, frame + call->results->offset,
                        call->results->size, NULL, true);
    }
}

static void *attach(void *shared, const struct smf_cluster *cluster) {
    struct hearer *hearer = SMF_NEW(cluster->arena, struct hearer);
    *hearer = (struct hearer){shared, cluster};
    return hearer;
}

static void begin(void *state) {
    const struct hearer *hearer = state;
    smf_watch_begin(&hearer->runner->watch, hearer->cluster);
}

static void hear_fault(void *state, const struct smf_fault *fault) {
    struct runner *runner = ((struct hearer *)state)->runner;
    runner->watch.faults += fault->kind != SMF_SPARE_LANE_MISALIGNED;
}

static void hear_sync(void *state, const struct smf_sync_event *event) {
    struct runner *runner = ((struct hearer *)state)->runner;
    runner->watch.faults += event->kind == SMF_UNDEFINED;
    runner->trial->polls_global |= event->kind == SMF_STALLED && event->cluster->polls_global;
    smf_maps_hear(&runner->memory.maps, event);
}

static void touch(uint8_t *touched, uint64_t size, uint8_t effects) {
    for (uint64_t i = 0; i < size; i++)
        touched[i] |= effects;
}

static void hear_access(void *state, const struct smf_access *access) {
    struct runner *runner = state;
    if (access->memory->kind != SMF_SHARED_MEMORY)
        return;
    const struct smf_place *place = smf_place_at(runner->trial->run.kernel, access->low);
    /* Other data would have filled other elements. */
    if (place && access->effects == SMF_ACCESS_WRITES &&
        (access->warp->made_up_addresses & access->lanes))
        runner->trial->promised_fills |= smf_place_bit(place);
    if (!runner->touched)
        runner->touched = smf_alloc(access->warp->cluster->arena, access->memory->size, 1);
    if (access->shape != SMF_SCATTERED)
        touch(runner->touched + access->low, access->high - access->low, access->effects);
    SMF_EACH_LANE (lane, access->shape == SMF_SCATTERED ? access->lanes : 0)
        touch(runner->touched + smf_offset_of(access, lane), access->size, access->effects);
}

static void keep_spans(void *shared) {
    const struct runner *runner = shared;
    struct smf_trial *trial = runner->trial;
    const struct smf_loaded_kernel *kernel = trial->run.kernel;
    const uint8_t *touched = runner->touched;
    enum { BOTH = SMF_ACCESS_READS | SMF_ACCESS_WRITES };
    for (uint32_t start = kernel->reserved_bytes, end = start;
         touched && start < trial->run.window_bytes; start = end) {
        while (end < trial->run.window_bytes && !((touched[end] ^ touched[start]) & BOTH))
            end++;
        if (!touched[start])
            continue;
        if (trial->spans.count < MOST_SPANS)
            SMF_PUSH(runner->watch.subject->arena, trial->spans, (smemfix_span){.offset = start});
        /* The last takes in all that follow it. */
        smemfix_span *span = &trial->spans.items[trial->spans.count - 1];
        span->size = end - span->offset;
        span->was_read |= touched[start] & SMF_ACCESS_READS;
        span->was_written |= (touched[start] & SMF_ACCESS_WRITES) != 0;
        if (kernel->has_dynamic && end > kernel->dynamic_offset)
            trial->dynamic_bytes_used = end - kernel->dynamic_offset;
    }
}

static const struct smf_listener observer = {
    .attach = attach, .begin = begin, .fault = hear_fault, .sync = hear_sync};
static const struct smf_listener span_keeper = {.access = hear_access, .finish = keep_spans};

static void request_bytes(const struct smf_subject *subject, struct smf_run *run) {
    const struct smf_loaded_kernel *kernel = subject->kernel;
    uint32_t limit = subject->target.opt_in_limit;
    uint32_t used = kernel->dynamic_offset - kernel->reserved_bytes;
    run->request.dynamic_opt_in = UINT32_MAX;
    run->request.dynamic_bytes = subject->given.dynamic_bytes;
    if (subject->given.has_dynamic_bytes)
        return;
    run->request.dynamic_bytes = kernel->has_dynamic && limit > used ? limit - used : 0;
    run->made_up_specials |= (uint64_t)1 << SMF_DYNAMIC_SMEM_SIZE |
                             (uint64_t)1 << SMF_TOTAL_SMEM_SIZE | (uint64_t)1 << SMF_AGGR_SMEM_SIZE;
}

static void prepare(struct runner *runner, struct smf_subject *subject) {
    struct smf_trial *trial = runner->trial;
    runner->machine = (struct smf_machine){.settings = {.arch = subject->target.name,
                                                        .multiprocessors = MULTIPROCESSORS,
                                                        .jobs = 1,
                                                        .simd = smf_simd_available()},
                                           .target = subject->target,
                                           .unmapped = map_address,
                                           .unknown_map = supply_map,
                                           .libdevice = make_up_result,
                                           .watch = watch_op,
                                           .context = runner};
    runner->memory = (struct smf_trial_memory){.maps = {.subject = subject, .trial = trial},
                                               .space = &runner->machine.space};
    runner->watch = (struct smf_watch){.subject = subject, .trial = trial};
    smf_arena_defer(trial->arena, smf_memory_close, &runner->memory);
    /* The hardware chooses these. */
    uint64_t unknown = (uint64_t)1 << SMF_WARPID | (uint64_t)1 << SMF_SMID |
                       (uint64_t)1 << SMF_NSMID | (uint64_t)1 << SMF_GRIDID |
                       (uint64_t)1 << SMF_CLOCK | (uint64_t)1 << SMF_CLOCK_HIGH;
    trial->run = (struct smf_run){.machine = &runner->machine,
                                  .kernel = subject->kernel,
                                  .budget = trial->plan.budget,
                                  .made_up_specials = unknown,
                                  .ignores_global_races = true,
                                  .arena = trial->arena};
    trial->run.request.is_cooperative = subject->kernel->specials >> SMF_WORKSPACE_LOW & 1;
    smf_choose_grid(subject, trial);
    request_bytes(subject, &trial->run);
    smf_memory_open(&runner->memory);
    struct smf_subscription own[] = {{&observer, runner}, {&span_keeper, runner}};
    trial->claims.run = &trial->run;
    smf_subscribe_rules(&trial->claims, subject->all_rules, own, 1U + trial->plan.keeps_spans);
}

static void take_reached(const struct smf_subject *subject, struct smf_trial *trial) {
    SMF_EACH (part, subject->flow.parts) {
        const struct smf_instance *instance = part->control.instance;
        memcpy(trial->reached + part->first_op, (void *)instance->reached,
               instance->code->ops.count);
        memset((void *)instance->reached, 0, instance->code->ops.count);
    }
}

/* For what another block would have stored, or the host. */
static bool awaits_made_up_data(const struct smf_trial *trial, const struct smf_claim *claim) {
    return trial->run.status == SMF_LAUNCH_DEADLOCKED && trial->polls_global && claim->op &&
           claim->has_made_up_path && !claim->other && !claim->needs_order && !claim->place;
}

/* Races in global memory are not judged, since nothing says which buffers and sizes are real. */
static void judge(struct smf_trial *trial) {
    enum smf_launch_status status = trial->run.status;
    size_t kept = 0;
    SMF_EACH (claim, trial->claims.items) {
        if (awaits_made_up_data(trial, *claim))
            trial->endless = (*claim)->op;
        else if (((*claim)->memory != SMF_GLOBAL_MEMORY || !(*claim)->other) &&
                 !(*claim)->may_be_permutation)
            trial->claims.items.items[kept++] = *claim;
    }
    trial->claims.items.count = kept;
    smf_settle_claims(&trial->claims);
    SMF_EACH (claim, trial->claims.items) {
        enum smf_misfit misfit = smf_misfit_of(trial, *claim);
        trial->culprit = misfit > trial->misfit ? *claim : trial->culprit;
        trial->misfit = misfit > trial->misfit ? misfit : trial->misfit;
    }
    if (status >= SMF_LAUNCH_ILLEGAL_ADDRESS && status <= SMF_LAUNCH_DEADLOCKED &&
        !trial->endless && trial->misfit < SMF_GRAVE_MISFIT) {
        trial->misfit = SMF_GRAVE_MISFIT;
        trial->culprit = NULL;
    }
}

struct smf_trial *smf_run_trial(struct smf_subject *subject, const struct smf_trial_plan *plan) {
    struct smf_trial *trial = SMF_NEW(subject->arena, struct smf_trial);
    struct runner *runner = SMF_NEW(subject->arena, struct runner);
    trial->plan = *plan;
    trial->plan.guess = smf_copy_guess(subject, &plan->guess);
    trial->arena = smf_arena_child(subject->arena);
    trial->visits = smf_alloc(subject->arena, subject->flow.block_count, sizeof *trial->visits);
    trial->reached = smf_alloc(subject->arena, subject->flow.op_count, sizeof *trial->reached);
    runner->trial = trial;
    prepare(runner, subject);
    smf_run_launch(&trial->run);
    smf_maps_finish(&runner->memory.maps);
    trial->has_faults = runner->watch.faults;
    if (trial->has_faults && !subject->given.block[0])
        trial->learned.count = trial->correction.input = 0;
    take_reached(subject, trial);
    judge(trial);
    if (trial->run.failure)
        trial->run.failure = smf_format(subject->arena, "%s", trial->run.failure);
    smf_run_release(&trial->run);
    smf_memory_close(&runner->memory);
    return trial;
}
