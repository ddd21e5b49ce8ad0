/* Which launches a GPU accepts, and how many of their blocks it holds at once. */
#include "machine/machine.h"

#include <string.h>

enum { DEEPEST_BLOCK = 64, LARGEST_GRID_YZ = 65535, FIRST_WITH_CLUSTERS = 90 };

enum smf_simd smf_simd_available(void) {
#ifdef __x86_64__
    __builtin_cpu_init();
    if (!__builtin_cpu_supports("avx2") || !__builtin_cpu_supports("fma") ||
        !__builtin_cpu_supports("bmi2"))
        return SMF_SIMD_PORTABLE;
    return __builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512dq") &&
                   __builtin_cpu_supports("avx512vl") && __builtin_cpu_supports("avx512cd")
               ? SMF_SIMD_AVX512
               : SMF_SIMD_AVX2;
#else
    return SMF_SIMD_PORTABLE;
#endif
}

unsigned smf_occupancy(const struct smf_target *target, uint32_t threads, uint64_t shared_bytes) {
    uint32_t warps = (threads + SMF_LANES - 1) / SMF_LANES;
    if (!warps || warps > SMF_MOST_WARPS)
        return 0;
    unsigned blocks = target->resident_warps / warps;
    blocks = blocks < target->resident_blocks ? blocks : target->resident_blocks;
    while (blocks && target->known && smemfix_block_budget(target->name, blocks) < shared_bytes)
        blocks--;
    return blocks;
}

static bool has_valid_shape(const struct smf_launch_request *request) {
    uint64_t threads = smf_volume(request->block);
    return threads && threads <= SMF_MOST_THREADS && request->block[2] <= DEEPEST_BLOCK &&
           request->grid[0] && request->grid[0] <= INT32_MAX && request->grid[1] &&
           request->grid[1] <= LARGEST_GRID_YZ && request->grid[2] &&
           request->grid[2] <= LARGEST_GRID_YZ;
}

static bool fits_kernel(const struct smf_code *code, const uint32_t block[3]) {
    if (code->required_block[0])
        return memcmp(code->required_block, block, sizeof code->required_block) == 0;
    return !code->largest_block[0] || smf_volume(block) <= smf_volume(code->largest_block);
}

static bool shape_clusters(struct smf_run *run) {
    const struct smf_code *code = run->kernel->code;
    const uint32_t *given = run->request.cluster;
    if (given[0] && code->cluster[0] && memcmp(given, code->cluster, sizeof code->cluster) != 0)
        return false;
    const uint32_t *shape = given[0] ? given : code->cluster;
    run->is_explicit_cluster = shape[0];
    run->cluster_count = 1;
    for (size_t i = 0; i < 3; i++) {
        run->cluster_shape[i] = run->is_explicit_cluster ? shape[i] : 1;
        if (!run->cluster_shape[i] || run->request.grid[i] % run->cluster_shape[i])
            return false;
        run->clusters[i] = run->request.grid[i] / run->cluster_shape[i];
        run->cluster_count *= run->clusters[i];
    }
    uint64_t blocks = smf_volume(run->cluster_shape);
    const struct smf_target *target = &run->machine->target;
    return blocks <= (code->largest_cluster ? code->largest_cluster : SMF_LARGEST_CLUSTER) &&
           blocks <= SMF_LARGEST_CLUSTER && (run->is_explicit_cluster || !code->needs_cluster) &&
           (blocks == 1 || !target->known || target->sm >= FIRST_WITH_CLUSTERS);
}

enum smf_launch_status smf_run_admit(struct smf_run *run) {
    const struct smf_launch_request *request = &run->request;
    const struct smf_loaded_kernel *kernel = run->kernel;
    const struct smf_machine *machine = run->machine;
    if (!has_valid_shape(request))
        return SMF_LAUNCH_BAD_SHAPE;
    if (!fits_kernel(kernel->code, request->block))
        return SMF_LAUNCH_BAD_BLOCK;
    if (!shape_clusters(run))
        return SMF_LAUNCH_BAD_CLUSTER;
    uint64_t shared_bytes = (uint64_t)kernel->static_bytes + request->dynamic_bytes;
    bool is_allowed = request->dynamic_opt_in
                          ? request->dynamic_bytes <= request->dynamic_opt_in
                          : shared_bytes <= SMF_DEFAULT_LIMIT || !request->dynamic_bytes;
    if (!is_allowed || shared_bytes > machine->target.opt_in_limit)
        return SMF_LAUNCH_OVER_BUDGET;
    run->threads = (uint32_t)smf_volume(request->block);
    run->warps_in_block = (run->threads + SMF_LANES - 1) / SMF_LANES;
    run->window_bytes = kernel->has_dynamic || request->dynamic_bytes
                            ? kernel->dynamic_offset + request->dynamic_bytes
                            : kernel->reserved_bytes + kernel->static_bytes;
    run->resident_clusters = (uint64_t)machine->settings.multiprocessors *
                             smf_occupancy(&machine->target, run->threads, shared_bytes) /
                             smf_volume(run->cluster_shape);
    if (request->is_cooperative && run->cluster_count > run->resident_clusters)
        return SMF_LAUNCH_NOT_ALL_RESIDENT;
    run->resident_clusters += !run->resident_clusters;
    return SMF_LAUNCH_DONE;
}
