/* The driver's public calls that the hook follows. Each goes on to the driver unchanged. A program
 * reaches them by linking, by dlsym or by cuGetProcAddress, as NVIDIA's runtime does even where it
 * is linked statically. */
#include "cuda/checker/kept.h"
#include "cuda/checker/known_maps.h"
#include "cuda/gpu/launches.h"
#include "cuda/gpu/real.h"

#include <dlfcn.h>
#include <string.h>

/* Each has its name, what follows that in its symbol, and the version that brought this form. */
#define FOLLOWED_CALLS(X)                                                                          \
    X(cuGetProcAddress, , 0)                                                                       \
    X(cuGetProcAddress, _v2, 12000)                                                                \
    X(cuModuleLoad, , 0)                                                                           \
    X(cuModuleLoadData, , 0)                                                                       \
    X(cuModuleLoadDataEx, , 0)                                                                     \
    X(cuModuleLoadFatBinary, , 0)                                                                  \
    X(cuModuleUnload, , 0)                                                                         \
    X(cuModuleGetFunction, , 0)                                                                    \
    X(cuLibraryLoadData, , 0)                                                                      \
    X(cuLibraryLoadFromFile, , 0)                                                                  \
    X(cuLibraryUnload, , 0)                                                                        \
    X(cuLibraryGetModule, , 0)                                                                     \
    X(cuLibraryGetKernel, , 0)                                                                     \
    X(cuKernelGetFunction, , 0)                                                                    \
    X(cuLinkAddData, _v2, 6050)                                                                    \
    X(cuLinkAddFile, _v2, 6050)                                                                    \
    X(cuLinkComplete, , 0)                                                                         \
    X(cuLinkDestroy, , 0)                                                                          \
    X(cuTensorMapEncodeTiled, , 0)                                                                 \
    X(cuTensorMapEncodeIm2col, , 0)                                                                \
    X(cuTensorMapEncodeIm2colWide, , 0)                                                            \
    X(cuTensorMapReplaceAddress, , 0)                                                              \
    X(cuLaunchKernel, , 0)                                                                         \
    X(cuLaunchKernel, _ptsz, 0)                                                                    \
    X(cuLaunchKernelEx, , 0)                                                                       \
    X(cuLaunchKernelEx, _ptsz, 0)                                                                  \
    X(cuLaunchCooperativeKernel, , 0)                                                              \
    X(cuLaunchCooperativeKernel, _ptsz, 0)                                                         \
    X(cuLaunch, , 0)                                                                               \
    X(cuLaunchGrid, , 0)                                                                           \
    X(cuLaunchGridAsync, , 0)                                                                      \
    X(cuLaunchCooperativeKernelMultiDevice, , 0)                                                   \
    X(cuGraphExecKernelNodeSetParams, _v2, 12000)                                                  \
    X(cuGraphInstantiate, _v2, 11000)                                                              \
    X(cuGraphInstantiateWithFlags, , 0)                                                            \
    X(cuGraphInstantiateWithParams, , 0)                                                           \
    X(cuGraphInstantiateWithParams, _ptsz, 0)                                                      \
    X(cuGraphExecUpdate, _v2, 12000)

#define AS_INDEX(name, form, since) CALL_##name##form,
enum call { FOLLOWED_CALLS(AS_INDEX) CALL_COUNT };

static void *follow(const char *name, void *function, int version, bool is_per_thread);

static status lack(void) {
    return NOT_INITIALIZED;
}

static void *driver_function(enum call call, const char *symbol) {
    static void *_Atomic found[CALL_COUNT];
    if (!found[call])
        found[call] = real_find(symbol);
    return found[call] ? found[call] : (void *)lack;
}

/* The hook's functions have names of their own, since calls.h has the stand-in's prototypes. */
#define FOLLOW(symbol, ...)                                                                        \
    status follow_##symbol(__VA_ARGS__) __asm__(#symbol);                                          \
    status follow_##symbol(__VA_ARGS__)
#define DRIVER(symbol) ((__typeof__(follow_##symbol) *)driver_function(CALL_##symbol, #symbol))

/* Returns from the caller unless the driver's call succeeds under `smemfix run`. */
#define PASS_ON(symbol, ...)                                                                       \
    do {                                                                                           \
        TRY(DRIVER(symbol)(__VA_ARGS__));                                                          \
        if (!hook_start())                                                                         \
            return SUCCESS;                                                                        \
    } while (0)

FOLLOW(cuGetProcAddress, const char *name, void **address, int version, uint64_t flags) {
    TRY(DRIVER(cuGetProcAddress)(name, address, version, flags));
    *address = follow(name, *address, version, flags & LOOKUP_PER_THREAD);
    return SUCCESS;
}

FOLLOW(cuGetProcAddress_v2, const char *name, void **address, int version, uint64_t flags,
       int *outcome) {
    TRY(DRIVER(cuGetProcAddress_v2)(name, address, version, flags, outcome));
    *address = follow(name, *address, version, flags & LOOKUP_PER_THREAD);
    return SUCCESS;
}

/* Code. */

FOLLOW(cuModuleLoad, void **module, const char *path) {
    PASS_ON(cuModuleLoad, module, path);
    registry_add_module(*module, NULL, path, __builtin_return_address(0));
    return SUCCESS;
}

FOLLOW(cuModuleLoadData, void **module, const void *image) {
    PASS_ON(cuModuleLoadData, module, image);
    registry_add_module(*module, image, NULL, __builtin_return_address(0));
    return SUCCESS;
}

FOLLOW(cuModuleLoadDataEx, void **module, const void *image, unsigned count, void *options,
       void *values) {
    PASS_ON(cuModuleLoadDataEx, module, image, count, options, values);
    registry_add_module(*module, image, NULL, __builtin_return_address(0));
    return SUCCESS;
}

FOLLOW(cuModuleLoadFatBinary, void **module, const void *image) {
    PASS_ON(cuModuleLoadFatBinary, module, image);
    registry_add_module(*module, image, NULL, __builtin_return_address(0));
    return SUCCESS;
}

FOLLOW(cuLibraryLoadData, void **library, const void *image, void *options, void *values,
       unsigned count, void *library_options, void *library_values, unsigned library_count) {
    PASS_ON(cuLibraryLoadData, library, image, options, values, count, library_options,
            library_values, library_count);
    registry_add_module(*library, image, NULL, __builtin_return_address(0));
    return SUCCESS;
}

FOLLOW(cuLibraryLoadFromFile, void **library, const char *path, void *options, void *values,
       unsigned count, void *library_options, void *library_values, unsigned library_count) {
    PASS_ON(cuLibraryLoadFromFile, library, path, options, values, count, library_options,
            library_values, library_count);
    registry_add_module(*library, NULL, path, __builtin_return_address(0));
    return SUCCESS;
}

/* It is forgotten first, since another thread may get the same handle as soon as it is free. */
FOLLOW(cuModuleUnload, void *module) {
    registry_remove_module(module);
    return DRIVER(cuModuleUnload)(module);
}

FOLLOW(cuLibraryUnload, void *library) {
    registry_remove_module(library);
    return DRIVER(cuLibraryUnload)(library);
}

FOLLOW(cuModuleGetFunction, void **function, void *module, const char *name) {
    PASS_ON(cuModuleGetFunction, function, module, name);
    registry_add_function(*function, module, name, false);
    return SUCCESS;
}

FOLLOW(cuLibraryGetKernel, void **kernel, void *library, const char *name) {
    PASS_ON(cuLibraryGetKernel, kernel, library, name);
    registry_add_function(*kernel, library, name, true);
    return SUCCESS;
}

FOLLOW(cuLibraryGetModule, void **module, void *library) {
    PASS_ON(cuLibraryGetModule, module, library);
    registry_add_alias(*module, library);
    return SUCCESS;
}

FOLLOW(cuKernelGetFunction, void **function, void *kernel) {
    PASS_ON(cuKernelGetFunction, function, kernel);
    registry_add_alias(*function, kernel);
    return SUCCESS;
}

FOLLOW(cuLinkAddData_v2, void *link, enum link_input input, void *image, size_t size,
       const char *name, unsigned count, void *options, void *values) {
    PASS_ON(cuLinkAddData_v2, link, input, image, size, name, count, options, values);
    registry_add_to_link(link, input <= INPUT_FATBIN ? image : NULL, size, NULL);
    return SUCCESS;
}

FOLLOW(cuLinkAddFile_v2, void *link, enum link_input input, const char *path, unsigned count,
       void *options, void *values) {
    PASS_ON(cuLinkAddFile_v2, link, input, path, count, options, values);
    registry_add_to_link(link, NULL, 0, input <= INPUT_FATBIN ? path : NULL);
    return SUCCESS;
}

FOLLOW(cuLinkComplete, void *link, void **cubin, size_t *size) {
    PASS_ON(cuLinkComplete, link, cubin, size);
    if (cubin)
        registry_complete_link(link, *cubin);
    return SUCCESS;
}

FOLLOW(cuLinkDestroy, void *link) {
    registry_remove_link(link);
    return DRIVER(cuLinkDestroy)(link);
}

/* For tools/exec/python: Triton assembles its PTX in another process. */
void smemfix_keep_ptx(const void *cubin, const char *ptx) {
    kept_store_one(cubin, ptx, strlen(ptx) + 1);
}

/* Tensor maps. */

static status learn(const void *map, struct smf_tensor_description description) {
    known_maps_add(map, smf_tensor_arguments_of(&description));
    return SUCCESS;
}

FOLLOW(cuTensorMapEncodeTiled, void *map, unsigned type, unsigned rank, uint64_t address,
       const uint64_t *sizes, const uint64_t *strides, const uint32_t *box,
       const uint32_t *element_strides, unsigned interleave, unsigned swizzle,
       unsigned l2_promotion, unsigned fill) {
    PASS_ON(cuTensorMapEncodeTiled, map, type, rank, address, sizes, strides, box, element_strides,
            interleave, swizzle, l2_promotion, fill);
    return learn(map, (struct smf_tensor_description){SMF_TENSOR_TILED, type, rank, address, sizes,
                                                      strides, element_strides, interleave, swizzle,
                                                      l2_promotion, fill, .box = box});
}

FOLLOW(cuTensorMapEncodeIm2col, void *map, unsigned type, unsigned rank, uint64_t address,
       const uint64_t *sizes, const uint64_t *strides, const int *lower_corner,
       const int *upper_corner, unsigned channels, unsigned pixels, const uint32_t *element_strides,
       unsigned interleave, unsigned swizzle, unsigned l2_promotion, unsigned fill) {
    PASS_ON(cuTensorMapEncodeIm2col, map, type, rank, address, sizes, strides, lower_corner,
            upper_corner, channels, pixels, element_strides, interleave, swizzle, l2_promotion,
            fill);
    return learn(map, (struct smf_tensor_description){SMF_TENSOR_IM2COL, type, rank, address, sizes,
                                                      strides, element_strides, interleave, swizzle,
                                                      l2_promotion, fill, NULL, lower_corner,
                                                      upper_corner, channels, pixels, 0});
}

FOLLOW(cuTensorMapEncodeIm2colWide, void *map, unsigned type, unsigned rank, uint64_t address,
       const uint64_t *sizes, const uint64_t *strides, int lower_corner, int upper_corner,
       unsigned channels, unsigned pixels, const uint32_t *element_strides, unsigned interleave,
       unsigned mode, unsigned swizzle, unsigned l2_promotion, unsigned fill) {
    PASS_ON(cuTensorMapEncodeIm2colWide, map, type, rank, address, sizes, strides, lower_corner,
            upper_corner, channels, pixels, element_strides, interleave, mode, swizzle,
            l2_promotion, fill);
    return learn(map, (struct smf_tensor_description){
                          SMF_TENSOR_IM2COL_WIDE, type, rank, address, sizes, strides,
                          element_strides, interleave, swizzle, l2_promotion, fill, NULL,
                          &lower_corner, &upper_corner, channels, pixels, mode});
}

FOLLOW(cuTensorMapReplaceAddress, void *map, uint64_t address) {
    struct smf_tensor_arguments arguments;
    bool is_known = map && known_maps_find(NULL, map, &arguments);
    PASS_ON(cuTensorMapReplaceAddress, map, address);
    arguments.address = address;
    if (is_known)
        known_maps_add(map, arguments);
    return SUCCESS;
}

/* Launches. In the forms for per-thread streams, no stream means this thread's. */

static struct gpu_launch launch_of(void *function, const struct launch_config *config,
                                   struct stream *by_default, void **arguments, void **extra) {
    if (!config)
        return (struct gpu_launch){0};
    struct gpu_launch launch = {.handle = function,
                                .shape = {config->grid, config->block, config->dynamic_bytes, {0}},
                                .stream = config->stream ? config->stream : by_default,
                                .arguments = arguments,
                                .extra = extra};
    for (unsigned i = 0; config->attributes && i < config->attribute_count; i++) {
        const struct launch_attribute *each = &config->attributes[i];
        if (each->id == LAUNCH_COOPERATIVE)
            launch.is_cooperative = each->value.number;
        if (each->id == LAUNCH_CLUSTER)
            launch.shape.cluster = each->value.cluster;
    }
    return launch;
}

#define LAUNCH(launch, call)                                                                       \
    launch_before(&(launch));                                                                      \
    status outcome = call;                                                                         \
    launch_after(&(launch), outcome);                                                              \
    return outcome

#define SHAPE_PARAMETERS                                                                           \
    unsigned grid_x, unsigned grid_y, unsigned grid_z, unsigned block_x, unsigned block_y,         \
        unsigned block_z, unsigned dynamic_bytes, struct stream *stream
#define SHAPE grid_x, grid_y, grid_z, block_x, block_y, block_z, dynamic_bytes, stream
#define CONFIG                                                                                     \
    &(struct launch_config){                                                                       \
        {grid_x, grid_y, grid_z}, {block_x, block_y, block_z}, dynamic_bytes, stream, NULL, 0}

#define FOLLOW_LAUNCHES(form, by_default)                                                          \
    FOLLOW(cuLaunchKernel##form, void *function, SHAPE_PARAMETERS, void **arguments,               \
           void **extra) {                                                                         \
        struct gpu_launch launch = launch_of(function, CONFIG, by_default, arguments, extra);      \
        LAUNCH(launch, DRIVER(cuLaunchKernel##form)(function, SHAPE, arguments, extra));           \
    }                                                                                              \
    FOLLOW(cuLaunchCooperativeKernel##form, void *function, SHAPE_PARAMETERS, void **arguments) {  \
        struct gpu_launch launch = launch_of(function, CONFIG, by_default, arguments, NULL);       \
        launch.is_cooperative = true;                                                              \
        LAUNCH(launch, DRIVER(cuLaunchCooperativeKernel##form)(function, SHAPE, arguments));       \
    }                                                                                              \
    FOLLOW(cuLaunchKernelEx##form, const struct launch_config *config, void *function,             \
           void **arguments, void **extra) {                                                       \
        struct gpu_launch launch = launch_of(function, config, by_default, arguments, extra);      \
        LAUNCH(launch, DRIVER(cuLaunchKernelEx##form)(config, function, arguments, extra));        \
    }

FOLLOW_LAUNCHES(, LEGACY_STREAM)
FOLLOW_LAUNCHES(_ptsz, PER_THREAD_STREAM)

/* The deprecated ones have at most four parameters of a word each. */
#define FOLLOW_DEPRECATED(symbol)                                                                  \
    FOLLOW(symbol, void *first, void *second, void *third, void *fourth) {                         \
        PASS_ON(symbol, first, second, third, fourth);                                             \
        launch_note_unseen(#symbol);                                                               \
        return SUCCESS;                                                                            \
    }

FOLLOW_DEPRECATED(cuLaunch)
FOLLOW_DEPRECATED(cuLaunchGrid)
FOLLOW_DEPRECATED(cuLaunchGridAsync)
FOLLOW_DEPRECATED(cuLaunchCooperativeKernelMultiDevice)

/* Graphs. */

FOLLOW(cuGraphExecKernelNodeSetParams_v2, void *executable, void *node,
       const struct kernel_node *given) {
    PASS_ON(cuGraphExecKernelNodeSetParams_v2, executable, node, given);
    graph_note_kernel(*given);
    return SUCCESS;
}

/* Each of these has the graph second, and at most three more parameters of a word each. */

#define FOLLOW_GRAPH(symbol)                                                                       \
    FOLLOW(symbol, void *executable, struct graph *graph, void *third, void *fourth,               \
           void *fifth) {                                                                          \
        TRY(DRIVER(symbol)(executable, graph, third, fourth, fifth));                              \
        graph_note_kernels(graph);                                                                 \
        return SUCCESS;                                                                            \
    }

FOLLOW_GRAPH(cuGraphInstantiate_v2)
FOLLOW_GRAPH(cuGraphInstantiateWithFlags)
FOLLOW_GRAPH(cuGraphInstantiateWithParams)
FOLLOW_GRAPH(cuGraphInstantiateWithParams_ptsz)
FOLLOW_GRAPH(cuGraphExecUpdate_v2)

#define AS_ROW(name, form, since) {#name, #name #form, since, (void *)follow_##name##form},

static const struct row {
    const char *name, *symbol;
    int since;
    void *ours;
} rows[] = {FOLLOWED_CALLS(AS_ROW)};

/* A function that the driver exports under another symbol is a form that we do not know. */
static bool is_other_form(void *function, const char *symbol) {
    Dl_info info;
    return function != real_find(symbol) && dladdr(function, &info) && info.dli_saddr == function;
}

static void *follow(const char *name, void *function, int version, bool is_per_thread) {
    const struct row *chosen = NULL;
    for (const struct row *row = rows; function && row < rows + CALL_COUNT; row++)
        if (strcmp(row->name, name) == 0 && row->since <= version &&
            (is_per_thread || !strstr(row->symbol, "_ptsz")))
            chosen = row;
    return chosen && real_find(chosen->symbol) && !is_other_form(function, chosen->symbol)
               ? chosen->ours
               : function;
}

/* For the preloaded dlsym: what a program gets for this symbol of the driver, or NULL. */
void *smemfix_follow_driver(const char *symbol) {
    for (const struct row *row = rows; row < rows + CALL_COUNT; row++)
        if (strcmp(row->symbol, symbol) == 0)
            return row->ours;
    return NULL;
}
