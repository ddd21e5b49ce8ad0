/* Launches, and the calls on kernels and libraries. */
#include "cuda/runtime/runtime.h"

#include <limits.h>

/* The arguments of a launch may hold launches of their own. */
enum { MOST_NESTED = 16 };

static _Thread_local struct {
    struct runtime_config items[MOST_NESTED];
    size_t count;
} pending;

static struct launch_config convert_config(const struct runtime_config *config) {
    size_t bytes = config->dynamic_bytes;
    return (struct launch_config){
        config->grid,   config->block,      bytes > INT_MAX ? INT_MAX : (unsigned)bytes,
        config->stream, config->attributes, config->attribute_count};
}

static bool fits(struct dimensions size, enum device_attribute x) {
    const unsigned sizes[] = {size.x, size.y, size.z};
    bool does_fit = true;
    for (unsigned axis = 0; axis < 3; axis++) {
        int most = 0;
        cuDeviceGetAttribute(&most, x + axis, 0);
        does_fit &= sizes[axis] && sizes[axis] <= (unsigned)most;
    }
    return does_fit;
}

static bool has_valid_shape(const struct runtime_config *config) {
    int most = 0;
    cuDeviceGetAttribute(&most, DEVICE_BLOCK_THREADS, 0);
    return fits(config->grid, DEVICE_GRID_X) && fits(config->block, DEVICE_BLOCK_X) &&
           config->block.x * config->block.y * config->block.z <= (unsigned)most;
}

static status launch(const struct runtime_config *config, const void *key, void **arguments,
                     struct stream *default_stream) {
    struct function *function = NULL;
    TRY(config ? registry_function(&function, key) : BAD_VALUE);
    struct launch_config converted = convert_config(config);
    converted.stream = converted.stream ? converted.stream : default_stream;
    status error = cuLaunchKernelEx(&converted, function, arguments, NULL);
    /* CUDA 13 no longer tells this from other bad values. */
    return RUNTIME_MAJOR == 12 && error == BAD_VALUE && !has_valid_shape(config) ? BAD_CONFIGURATION
                                                                                 : error;
}

static const struct launch_attribute cooperative = {LAUNCH_COOPERATIVE, {.number = true}};

#define LAUNCH_CALL(name, attribute_count, default_stream)                                         \
    CALL(name,                                                                                     \
         (const void *key, struct dimensions grid, struct dimensions block, void **arguments,      \
          size_t bytes, struct stream *stream),                                                    \
         launch(                                                                                   \
             &(struct runtime_config){grid, block, bytes, stream, &cooperative, attribute_count},  \
             key, arguments, default_stream))

#define LAUNCH_CALLS(suffix, default_stream)                                                       \
    LAUNCH_CALL(cudaLaunchKernel##suffix, 0, default_stream)                                       \
    LAUNCH_CALL(__cudaLaunchKernel##suffix, 0, default_stream)                                     \
    LAUNCH_CALL(cudaLaunchCooperativeKernel##suffix, 1, default_stream)                            \
    CALL(cudaLaunchKernelExC##suffix,                                                              \
         (const struct runtime_config *config, const void *key, void **arguments),                 \
         launch(config, key, arguments, default_stream))

/* NOLINTBEGIN(bugprone-reserved-identifier): the compilers call these by name. */
LAUNCH_CALLS(, LEGACY_STREAM)
LAUNCH_CALLS(_ptsz, PER_THREAD_STREAM)

status __cudaPushCallConfiguration(struct dimensions grid, struct dimensions block, size_t bytes,
                                   struct stream *stream) {
    if (pending.count == MOST_NESTED)
        return runtime_note(smemfix_refuse("launches that are nested 17 deep"));
    pending.items[pending.count++] = (struct runtime_config){grid, block, bytes, stream, NULL, 0};
    return SUCCESS;
}

status __cudaPopCallConfiguration(struct dimensions *grid, struct dimensions *block, size_t *bytes,
                                  struct stream **stream) {
    if (!pending.count)
        return runtime_note(NO_CONFIGURATION);
    const struct runtime_config *config = &pending.items[--pending.count];
    *grid = config->grid;
    *block = config->block;
    *bytes = config->dynamic_bytes;
    *stream = config->stream;
    return SUCCESS;
}
/* NOLINTEND(bugprone-reserved-identifier) */

static status get_facts(struct function_facts *facts, struct function *function) {
    int is[FUNCTION_ATTRIBUTE_COUNT];
    for (enum function_attribute each = 0; each < FUNCTION_ATTRIBUTE_COUNT; each++)
        TRY(facts ? cuFuncGetAttribute(&is[each], each, function) : BAD_VALUE);
    *facts = (struct function_facts){
        .static_bytes = (size_t)is[FUNCTION_STATIC_BYTES],
        .constant_bytes = (size_t)is[FUNCTION_CONSTANT_BYTES],
        .local_bytes = (size_t)is[FUNCTION_LOCAL_BYTES],
        .block_threads = is[FUNCTION_BLOCK_THREADS],
        .registers = is[FUNCTION_REGISTERS],
        .ptx_arch = is[FUNCTION_PTX_ARCH],
        .binary_arch = is[FUNCTION_BINARY_ARCH],
        .cache_mode = is[FUNCTION_CACHE_MODE],
        .dynamic_bytes = is[FUNCTION_DYNAMIC_BYTES],
        .carveout = is[FUNCTION_CARVEOUT],
        .needs_cluster = is[FUNCTION_NEEDS_CLUSTER],
        .cluster = {is[FUNCTION_CLUSTER_X], is[FUNCTION_CLUSTER_Y], is[FUNCTION_CLUSTER_Z]},
        .cluster_policy = is[FUNCTION_CLUSTER_POLICY],
        .large_clusters = is[FUNCTION_LARGE_CLUSTERS]};
    return SUCCESS;
}

static status ask_of_clusters(status (*ask)(int *, struct function *, const struct launch_config *),
                              int *answer, struct function *function,
                              const struct runtime_config *config) {
    if (!config)
        return BAD_VALUE;
    struct launch_config converted = convert_config(config);
    return ask(answer, function, &converted);
}

/* As CALL, for one whose parameter `key` names the `function` of the expression. */
#define KERNEL_CALL(name, parameters, ...)                                                         \
    status name parameters {                                                                       \
        struct function *function = NULL;                                                          \
        status error = runtime_start();                                                            \
        error = error ? error : registry_function(&function, key);                                 \
        return runtime_note(error ? error : (__VA_ARGS__));                                        \
    }

CALL(cudaGetKernel, (struct function * *found, const void *key), registry_function(found, key))
CALL(cudaGetFuncBySymbol, (struct function * *found, const void *key),
     registry_function(found, key))
KERNEL_CALL(cudaFuncGetAttributes, (struct function_facts * facts, const void *key),
            get_facts(facts, function))
KERNEL_CALL(cudaFuncSetAttribute, (const void *key, enum function_attribute attribute, int value),
            cuFuncSetAttribute(function, attribute, value))
KERNEL_CALL(cudaKernelSetAttributeForDevice,
            (const void *key, enum function_attribute attribute, int value, int device),
            device ? BAD_DEVICE : cuFuncSetAttribute(function, attribute, value))
KERNEL_CALL(cudaFuncSetCacheConfig, (const void *key, unsigned config),
            cuFuncSetCacheConfig(function, config))
KERNEL_CALL(cudaFuncSetSharedMemConfig, (const void *key, unsigned config),
            cuFuncSetSharedMemConfig(function, config))
KERNEL_CALL(cudaFuncGetName, (const char **name, const void *key), cuFuncGetName(name, function))
KERNEL_CALL(cudaFuncGetParamInfo, (const void *key, size_t index, size_t *offset, size_t *size),
            cuFuncGetParamInfo(function, index, offset, size))
KERNEL_CALL(cudaOccupancyMaxActiveBlocksPerMultiprocessor,
            (int *blocks, const void *key, int threads, size_t bytes),
            cuOccupancyMaxActiveBlocksPerMultiprocessor(blocks, function, threads, bytes))
KERNEL_CALL(cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags,
            (int *blocks, const void *key, int threads, size_t bytes, unsigned flags),
            cuOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(blocks, function, threads, bytes,
                                                                 flags))
KERNEL_CALL(cudaOccupancyAvailableDynamicSMemPerBlock,
            (size_t *bytes, const void *key, int blocks, int threads),
            cuOccupancyAvailableDynamicSMemPerBlock(bytes, function, blocks, threads))
KERNEL_CALL(cudaOccupancyMaxActiveClusters,
            (int *count, const void *key, const struct runtime_config *config),
            ask_of_clusters(cuOccupancyMaxActiveClusters, count, function, config))
KERNEL_CALL(cudaOccupancyMaxPotentialClusterSize,
            (int *size, const void *key, const struct runtime_config *config),
            ask_of_clusters(cuOccupancyMaxPotentialClusterSize, size, function, config))

CALL(cudaLibraryLoadData,
     (struct module * *module, const void *code, const enum jit_option *options, void **values,
      unsigned count, const int *more_options, void **more_values, unsigned more_count),
     cuLibraryLoadData(module, code, options, values, count, more_options, more_values, more_count))
CALL(cudaLibraryLoadFromFile,
     (struct module * *module, const char *path, const enum jit_option *options, void **values,
      unsigned count, const int *more_options, void **more_values, unsigned more_count),
     cuLibraryLoadFromFile(module, path, options, values, count, more_options, more_values,
                           more_count))
CALL(cudaLibraryUnload, (struct module * module), cuLibraryUnload(module))
CALL(cudaLibraryGetKernel, (struct function * *function, struct module *module, const char *name),
     cuLibraryGetKernel(function, module, name))
CALL(cudaLibraryGetGlobal, (void **pointer, size_t *size, struct module *module, const char *name),
     cuLibraryGetGlobal(pointer, size, module, name))
CALL(cudaLibraryGetManaged, (void **pointer, size_t *size, struct module *module, const char *name),
     cuLibraryGetManaged(pointer, size, module, name))
CALL(cudaLibraryGetKernelCount, (unsigned *count, struct module *module),
     cuLibraryGetKernelCount(count, module))
CALL(cudaLibraryEnumerateKernels,
     (struct function * *functions, unsigned room, struct module *module),
     cuLibraryEnumerateKernels(functions, room, module))
