/* Makes the state of a launch and of its clusters. */
#include "machine/access.h"
#include "machine/schedule.h"

enum { WORKSPACE_BYTES = 64 };

static void unmap_workspace(void *object) {
    const struct smf_run *run = object;
    smf_space_unmap(&run->machine->space, run->workspace);
}

static void prepare_workspace(struct smf_run *run) {
    void *bytes = smf_alloc(run->arena, WORKSPACE_BYTES, 1);
    struct smf_mapping mapping = {.address = (uintptr_t)bytes,
                                  .size = WORKSPACE_BYTES,
                                  .bytes = bytes,
                                  .name = "the grid's barrier"};
    if (!smf_space_map(&run->machine->space, &mapping))
        smf_arena_abandon(run->arena);
    run->workspace = mapping.address;
    smf_arena_defer(run->arena, unmap_workspace, run);
}

void smf_run_prepare(struct smf_run *run) {
    const uint32_t *block = run->request.block;
    uint32_t size = run->kernel->code->parameter_bytes;
    uint8_t *parameters = smf_alloc(run->arena, size, 1);
    if (size)
        memcpy(parameters, run->request.parameters, size);
    run->parameters.mapping = (struct smf_mapping){.address = SMF_PARAMETER_BASE,
                                                   .size = size,
                                                   .bytes = parameters,
                                                   .name = "the kernel's parameters",
                                                   .is_read_only = true};
    run->parameters.memory = (struct smf_memory){.bytes = parameters,
                                                 .size = size,
                                                 .made_up = run->made_up_parameters,
                                                 .kind = SMF_GLOBAL_MEMORY,
                                                 .allocation = &run->parameters};
    run->thread_ids =
        smf_alloc_aligned(run->arena, (size_t)run->warps_in_block * 3 * SMF_SLOT_BYTES, 64);
    uint32_t at[3] = {0};
    for (uint32_t thread = 0; thread < run->threads; thread++) {
        uint32_t *ids =
            run->thread_ids + (thread / SMF_LANES * 3 * SMF_LANES) + (thread % SMF_LANES);
        for (size_t i = 0; i < 3; i++)
            ids[i * SMF_LANES] = at[i];
        for (size_t i = 0; i < 3 && ++at[i] == block[i]; i++)
            at[i] = 0;
    }
    if (run->request.is_cooperative)
        prepare_workspace(run);
    if (run->kernel->uses_heap && !smf_heap_prepare(&run->machine->space))
        smf_arena_abandon(run->arena);
    run->machine->launches++;
}

static void attach_listeners(struct smf_cluster *cluster) {
    const struct smf_run *run = cluster->run;
    size_t count = run->subscription_count;
    cluster->listeners = (void **)smf_alloc(cluster->arena, count, sizeof(void *));
    struct smf_hearer *regular = smf_alloc(cluster->arena, count + 1, sizeof *regular);
    struct smf_hearer *scattered = smf_alloc(cluster->arena, count + 1, sizeof *scattered);
    struct smf_sync_hearer *syncs = smf_alloc(cluster->arena, count + 1, sizeof *syncs);
    cluster->sync_hearers = syncs;
    cluster->hearers[0] = regular;
    cluster->hearers[1] = scattered;
    for (size_t i = 0; i < count; i++) {
        const struct smf_listener *listener = run->subscriptions[i].listener;
        cluster->listeners[i] =
            listener->attach ? listener->attach(run->listeners[i], cluster) : run->listeners[i];
        if (listener->sync)
            *syncs++ = (struct smf_sync_hearer){listener->sync, cluster->listeners[i]};
        struct smf_hearer hearer = {listener->access, cluster->listeners[i]};
        if ((listener->attach && !hearer.state) ||
            (listener->ignores_accesses && listener->ignores_accesses(hearer.state)))
            continue;
        if (listener->access)
            *scattered++ = hearer;
        if (listener->access && !listener->wants_only_scattered)
            *regular++ = hearer;
    }
}

void smf_cluster_make(struct smf_cluster *cluster) {
    const struct smf_run *run = cluster->run;
    cluster->simd = run->machine->settings.simd;
    cluster->quick =
        smf_alloc_aligned(cluster->arena, (1 + SMF_LOAD_GROUPS) * sizeof *cluster->quick, 64);
    cluster->block_count = (uint32_t)smf_volume(run->cluster_shape);
    cluster->warp_count = cluster->block_count * run->warps_in_block;
    cluster->blocks = smf_alloc(cluster->arena, cluster->block_count, sizeof *cluster->blocks);
    cluster->warps = smf_alloc(cluster->arena, cluster->warp_count, sizeof *cluster->warps);
    for (uint32_t rank = 0; rank < cluster->block_count; rank++) {
        struct smf_block *block = &cluster->blocks[rank];
        block->cluster = cluster;
        block->rank = rank;
        block->warps = &cluster->warps[rank * run->warps_in_block];
        block->shared.block = block;
        smf_memory_reset(cluster->arena, &block->shared, run->window_bytes);
    }
    for (uint32_t index = 0; index < cluster->warp_count; index++) {
        struct smf_warp *warp = &cluster->warps[index];
        warp->cluster = cluster;
        warp->block = &cluster->blocks[index / run->warps_in_block];
        warp->index = index;
        warp->watched = run->machine->watch ? SMF_WATCHED : 0;
        warp->index_in_block = index % run->warps_in_block;
        uint32_t threads = run->threads - (warp->index_in_block * SMF_LANES);
        warp->threads = threads < SMF_LANES ? (1U << threads) - 1 : SMF_ALL_LANES;
        warp->local.kind = SMF_LOCAL_MEMORY;
    }
    attach_listeners(cluster);
}

static void begin_block(struct smf_block *block) {
    struct smf_cluster *cluster = block->cluster;
    const struct smf_run *run = cluster->run;
    const uint32_t *grid = run->request.grid;
    uint32_t rest = block->rank;
    for (size_t i = 0; i < 3; rest /= run->cluster_shape[i++])
        block->position[i] =
            (cluster->position[i] * run->cluster_shape[i]) + (rest % run->cluster_shape[i]);
    block->number = block->position[0] +
                    (grid[0] * (block->position[1] + ((uint64_t)grid[1] * block->position[2])));
    block->live_warps = UINT32_MAX >> (SMF_MOST_WARPS - run->warps_in_block);
    memset(block->barriers, 0, sizeof block->barriers);
    if (cluster->rounds &&
        (run->kernel->uses_reserved || run->window_bytes > run->kernel->reserved_bytes))
        smf_memory_reset(cluster->arena, &block->shared, run->window_bytes);
    if (run->kernel->uses_reserved)
        smf_memory_mark(cluster->arena, &block->shared, 0, run->kernel->reserved_bytes, NULL,
                        false);
}

static void begin_warp(struct smf_warp *warp) {
    const struct smf_instance *kernel = warp->cluster->run->kernel->instances.items[0];
    while (warp->frames)
        smf_frame_leave(warp, warp->frames, SMF_ALL_LANES);
    warp->live = warp->threads;
    warp->has_marks = warp->is_spinning = warp->spins_on_atomic = false;
    warp->lanes = warp->made_up_sources = warp->made_up_addresses = warp->steered = 0;
    warp->cluster_arrived = warp->cluster_passable = 0;
    warp->woken = warp->failed_waits = warp->impatient = warp->missing_excused = 0;
    memset(&warp->barrier, 0, sizeof warp->barrier);
    memset(warp->polls, 0, sizeof warp->polls);
    warp->polled = NULL;
    warp->working_lanes = warp->exchange_lanes = warp->exchange_done = 0;
    if (warp->local.bytes)
        memset(warp->local.bytes, 0, warp->local.size);
    smf_memory_mark(warp->cluster->arena, &warp->local, 0, warp->local.size, NULL, false);
    warp->frame = smf_frame_enter(warp, kernel, NULL, NULL, warp->threads);
    warp->paths[0] =
        (struct smf_path){.op = kernel->code->ops.items, .frame = warp->frame, .lanes = warp->live};
    warp->path_count = 1;
}

void smf_cluster_begin(struct smf_cluster *cluster) {
    const struct smf_run *run = cluster->run;
    uint64_t rest = cluster->number;
    for (size_t i = 0; i < 3; rest /= run->clusters[i++])
        cluster->position[i] = (uint32_t)(rest % run->clusters[i]);
    SMF_EACH (mbarrier, cluster->mbarriers)
        **mbarrier = (struct smf_mbarrier){.block = (*mbarrier)->block,
                                           .offset = (*mbarrier)->offset,
                                           .index = (*mbarrier)->index};
    for (uint32_t rank = 0; rank < cluster->block_count; rank++)
        begin_block(&cluster->blocks[rank]);
    cluster->status = SMF_LAUNCH_DONE;
    cluster->failed_op = NULL;
    cluster->failure = NULL;
    cluster->last_step = UINT64_MAX;
    cluster->steps = cluster->clock = cluster->async_count = cluster->rounds = 0;
    cluster->signals.count = cluster->delivered = cluster->pauses = cluster->copy_count = 0;
    cluster->polls_global = cluster->polls_host = cluster->has_polled_global = false;
    memset(&cluster->idle, 0, sizeof cluster->idle);
    cluster->live_warps = cluster->warp_count;
    for (uint32_t index = 0; index < cluster->warp_count; index++)
        begin_warp(&cluster->warps[index]);
    for (size_t i = 0; i < run->subscription_count; i++)
        if (run->subscriptions[i].listener->begin)
            run->subscriptions[i].listener->begin(cluster->listeners[i]);
}

uint8_t *smf_buffer_of(struct smf_cluster *cluster, struct smf_buffer *buffer, size_t size) {
    if (size > buffer->size)
        *buffer = (struct smf_buffer){smf_alloc_aligned(cluster->arena, 2 * size, 64), 2 * size};
    return buffer->bytes;
}
