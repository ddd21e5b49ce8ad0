/* A kernel's attributes and occupancy. PTX has no count of registers, so every kernel is taken to
 * need so few that they limit nothing. */
#include "cuda/driver/modules.h"

#include <stdlib.h>
#include <string.h>

enum { REGISTERS = 32, WARP = 32, PORTABLE_CLUSTER = 8, LARGEST_CLUSTER = 16 };

static uint64_t volume(const uint32_t sizes[3]) {
    return (uint64_t)sizes[0] * (sizes[1] ? sizes[1] : 1) * (sizes[2] ? sizes[2] : 1);
}

void function_reset_attributes(struct function *function) {
    const struct smf_kernel_facts *facts = function->facts;
    int *attributes = memset(function->attributes, 0, sizeof function->attributes);
    uint64_t bound = volume(facts->largest_block);
    int most_threads = device_attribute(DEVICE_BLOCK_THREADS);
    int unclaimed = device_attribute(DEVICE_BLOCK_SHARED) - (int)facts->static_bytes;
    const char *digits = strpbrk(facts->arch, "0123456789");
    attributes[FUNCTION_BLOCK_THREADS] =
        bound && bound < (unsigned)most_threads ? (int)bound : most_threads;
    attributes[FUNCTION_STATIC_BYTES] = (int)facts->static_bytes;
    attributes[FUNCTION_LOCAL_BYTES] = (int)facts->local_bytes;
    attributes[FUNCTION_REGISTERS] = facts->most_registers && facts->most_registers < REGISTERS
                                         ? (int)facts->most_registers
                                         : REGISTERS;
    attributes[FUNCTION_PTX_ARCH] = digits ? (int)strtol(digits, NULL, 10) : 0;
    attributes[FUNCTION_BINARY_ARCH] = (int)checker.sm;
    attributes[FUNCTION_DYNAMIC_BYTES] = unclaimed > 0 ? unclaimed : 0;
    attributes[FUNCTION_CARVEOUT] = -1;
    attributes[FUNCTION_NEEDS_CLUSTER] = facts->needs_cluster;
    for (int axis = 0; axis < 3; axis++)
        attributes[FUNCTION_CLUSTER_X + axis] = (int)facts->cluster[axis];
    function->has_opted_in = false;
}

struct dimensions function_cluster(const struct function *function,
                                   const struct launch_config *config) {
    for (unsigned i = 0; i < config->attribute_count; i++)
        if (config->attributes[i].id == LAUNCH_CLUSTER)
            return config->attributes[i].value.cluster;
    const int *set = &function->attributes[FUNCTION_CLUSTER_X];
    return (struct dimensions){(unsigned)set[0], (unsigned)set[1], (unsigned)set[2]};
}

unsigned function_largest_cluster(const struct function *function) {
    unsigned most =
        function->attributes[FUNCTION_LARGE_CLUSTERS] ? LARGEST_CLUSTER : PORTABLE_CLUSTER;
    unsigned declared = function->facts->largest_cluster;
    return declared && declared < most ? declared : most;
}

status cuFuncGetAttribute(int *value, enum function_attribute attribute,
                          struct function *function) {
    ENTER(NEEDS_DEVICE);
    TRY(function_resolve(function));
    return attribute < FUNCTION_ATTRIBUTE_COUNT ? ANSWER(value, function->attributes[attribute])
                                                : BAD_VALUE;
}

static bool may_set(const struct function *function, enum function_attribute attribute, int value) {
    enum { WHOLE_CARVEOUT = 100 };
    switch (attribute) {
    case FUNCTION_DYNAMIC_BYTES:
        return value >= 0 && value <= device_attribute(DEVICE_OPT_IN_SHARED) -
                                          function->attributes[FUNCTION_STATIC_BYTES];
    case FUNCTION_CARVEOUT:
        return value >= -1 && value <= WHOLE_CARVEOUT;
    case FUNCTION_CLUSTER_X:
    case FUNCTION_CLUSTER_Y:
    case FUNCTION_CLUSTER_Z:
        return value >= 0 &&
               (!function->facts->cluster[0] || value == function->attributes[attribute]);
    case FUNCTION_LARGE_CLUSTERS:
    case FUNCTION_CLUSTER_POLICY:
        return true;
    default:
        return false;
    }
}

status cuFuncSetAttribute(struct function *function, enum function_attribute attribute, int value) {
    ENTER(NEEDS_DEVICE);
    TRY(function_resolve(function));
    if (!may_set(function, attribute, value))
        return BAD_VALUE;
    function->attributes[attribute] = value;
    function->has_opted_in |= attribute == FUNCTION_DYNAMIC_BYTES;
    return SUCCESS;
}

status cuKernelGetAttribute(int *value, enum function_attribute attribute,
                            struct function *function, int device) {
    return device ? BAD_DEVICE : cuFuncGetAttribute(value, attribute, function);
}

status cuKernelSetAttribute(enum function_attribute attribute, int value, struct function *function,
                            int device) {
    return device ? BAD_DEVICE : cuFuncSetAttribute(function, attribute, value);
}

status cuFuncLoad(struct function *function) {
    ENTER(NEEDS_DEVICE);
    return function_resolve(function);
}

status cuFuncIsLoaded(int *is_loaded, struct function *function) {
    TRY(cuFuncLoad(function));
    return ANSWER(is_loaded, true);
}

/* These two are preferences, which a driver is free to ignore. */
status cuFuncSetCacheConfig(struct function *function, unsigned config) {
    return config > LAST_CACHE_CONFIG ? BAD_VALUE : cuFuncLoad(function);
}

status cuFuncSetSharedMemConfig(struct function *function, unsigned config) {
    return config > LAST_BANK_CONFIG ? BAD_VALUE : cuFuncLoad(function);
}

status cuKernelSetCacheConfig(struct function *function, unsigned config, int device) {
    return device ? BAD_DEVICE : cuFuncSetCacheConfig(function, config);
}

status cuKernelGetFunction(struct function **function, struct function *kernel) {
    TRY(cuFuncLoad(kernel));
    return ANSWER(function, kernel);
}

status cuFuncGetModule(struct module **module, struct function *function) {
    TRY(cuFuncLoad(function));
    return ANSWER(module, function->module);
}

status cuKernelGetLibrary(struct module **module, struct function *function) {
    return cuFuncGetModule(module, function);
}

status cuFuncGetName(const char **name, struct function *function) {
    TRY(cuFuncLoad(function));
    return ANSWER(name, function->name);
}

status cuKernelGetName(const char **name, struct function *function) {
    return cuFuncGetName(name, function);
}

status cuFuncGetParamInfo(struct function *function, size_t index, size_t *offset, size_t *size) {
    ENTER(NEEDS_DEVICE);
    TRY(function_resolve(function));
    if (index >= function->facts->parameter_count)
        return BAD_VALUE;
    if (size)
        *size = function->facts->parameters[index].size;
    return ANSWER(offset, function->facts->parameters[index].offset);
}

status cuKernelGetParamInfo(struct function *function, size_t index, size_t *offset, size_t *size) {
    return cuFuncGetParamInfo(function, index, offset, size);
}

static int blocks_on_one_sm(const struct function *function, uint64_t threads,
                            size_t dynamic_bytes) {
    if (!threads || threads > (unsigned)device_attribute(DEVICE_BLOCK_THREADS) ||
        dynamic_bytes > (size_t)function->attributes[FUNCTION_DYNAMIC_BYTES])
        return 0;
    return (int)smf_device_occupancy(driver.device, (uint32_t)threads,
                                     function->facts->static_bytes + dynamic_bytes);
}

status cuOccupancyMaxActiveBlocksPerMultiprocessor(int *blocks, struct function *function,
                                                   int threads, size_t dynamic_bytes) {
    ENTER(NEEDS_DEVICE);
    TRY(threads > 0 ? function_resolve(function) : BAD_VALUE);
    return ANSWER(blocks, blocks_on_one_sm(function, (unsigned)threads, dynamic_bytes));
}

/* The one flag concerns caching. */
status cuOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(int *blocks, struct function *function,
                                                            int threads, size_t dynamic_bytes,
                                                            unsigned flags) {
    return flags > 1 ? BAD_VALUE
                     : cuOccupancyMaxActiveBlocksPerMultiprocessor(blocks, function, threads,
                                                                   dynamic_bytes);
}

status cuOccupancyMaxPotentialBlockSize(int *grid, int *block, struct function *function,
                                        size_t (*bytes_for)(int threads), size_t dynamic_bytes,
                                        int limit) {
    int most = 0;
    TRY(grid && block && limit >= 0 ? cuFuncGetAttribute(&most, FUNCTION_BLOCK_THREADS, function)
                                    : BAD_VALUE);
    int best_blocks = *block = 0;
    for (int threads = limit && limit < most ? limit : most; threads;
         threads = (threads - 1) / WARP * WARP) {
        int blocks = 0;
        TRY(cuOccupancyMaxActiveBlocksPerMultiprocessor(
            &blocks, function, threads, bytes_for ? bytes_for(threads) : dynamic_bytes));
        if (blocks * threads > best_blocks * *block) {
            best_blocks = blocks;
            *block = threads;
        }
    }
    *grid = best_blocks * device_attribute(DEVICE_SMS);
    return SUCCESS;
}

status cuOccupancyMaxPotentialBlockSizeWithFlags(int *grid, int *block, struct function *function,
                                                 size_t (*bytes_for)(int threads),
                                                 size_t dynamic_bytes, int limit, unsigned flags) {
    return flags > 1 ? BAD_VALUE
                     : cuOccupancyMaxPotentialBlockSize(grid, block, function, bytes_for,
                                                        dynamic_bytes, limit);
}

status cuOccupancyAvailableDynamicSMemPerBlock(size_t *bytes, struct function *function, int blocks,
                                               int threads) {
    ENTER(NEEDS_DEVICE);
    TRY(function_resolve(function));
    if (blocks <= 0 || threads <= 0 || blocks > blocks_on_one_sm(function, (unsigned)threads, 0))
        return BAD_VALUE;
    size_t room = smemfix_block_budget(checker.settings.arch, (unsigned)blocks) -
                  function->facts->static_bytes;
    size_t allowed = (size_t)function->attributes[FUNCTION_DYNAMIC_BYTES];
    /* An H200's answer leaves the reserved bytes in. */
    room += (size_t)device_attribute(DEVICE_RESERVED_SHARED);
    return ANSWER(bytes, room < allowed ? room : allowed);
}

static uint64_t blocks_on_device(const struct function *function,
                                 const struct launch_config *config) {
    uint64_t threads = (uint64_t)config->block.x * config->block.y * config->block.z;
    return (uint64_t)blocks_on_one_sm(function, threads, config->dynamic_bytes) *
           (uint64_t)device_attribute(DEVICE_SMS);
}

status cuOccupancyMaxActiveClusters(int *clusters, struct function *function,
                                    const struct launch_config *config) {
    ENTER(NEEDS_DEVICE);
    TRY(config ? function_resolve(function) : BAD_VALUE);
    struct dimensions cluster = function_cluster(function, config);
    uint64_t size = (uint64_t)cluster.x * cluster.y * cluster.z;
    if (!size || size > function_largest_cluster(function))
        return BAD_CLUSTER;
    return ANSWER(clusters, (int)(blocks_on_device(function, config) / size));
}

status cuOccupancyMaxPotentialClusterSize(int *size, struct function *function,
                                          const struct launch_config *config) {
    ENTER(NEEDS_DEVICE);
    TRY(config ? function_resolve(function) : BAD_VALUE);
    uint64_t declared = volume(function->facts->cluster);
    uint64_t most = declared ? declared : function_largest_cluster(function);
    return ANSWER(size, blocks_on_device(function, config) ? (int)most : 0);
}
