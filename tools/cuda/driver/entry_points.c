/* The driver's calls by name and version, the names of its errors, and what becomes of a library
 * that needs the private part of NVIDIA's driver. */
#include "cuda/checker/reports.h"
#include "cuda/driver/state.h"
#include "cuda/errors.h"
#include "cuda/exports.h"

#include <string.h>

/* A call's newest form is the right one, unless it is here and came after the version asked for. */
static const struct {
    const char *name;
    int since;
} later_forms[] = {
    {"cuCtxCreate_v3", 11040},
    {"cuCtxCreate_v4", 12050},
    {"cuCtxGetDevice_v2", 13000},
    {"cuCtxSynchronize_v2", 13000},
    {"cuGetProcAddress_v2", 12000},
    {"cuGraphAddDependencies_v2", 12030},
    {"cuGraphAddKernelNode_v2", 12000},
    {"cuGraphAddNode_v2", 12030},
    {"cuGraphExecKernelNodeSetParams_v2", 12000},
    {"cuGraphExecUpdate_v2", 12000},
    {"cuGraphGetEdges_v2", 12030},
    {"cuGraphKernelNodeGetParams_v2", 12000},
    {"cuGraphKernelNodeSetParams_v2", 12000},
    {"cuGraphNodeGetDependencies_v2", 12030},
    {"cuGraphNodeGetDependentNodes_v2", 12030},
    {"cuGraphRemoveDependencies_v2", 12030},
    {"cuMemAdvise_v2", 12020},
    {"cuMemPrefetchAsync_v2", 12020},
    {"cuMemcpy3DBatchAsync_v2", 13000},
    {"cuMemcpyBatchAsync_v2", 13000},
    {"cuStreamBeginCapture_v2", 10010},
    {"cuStreamGetCaptureInfo_v2", 11030},
    {"cuStreamGetCaptureInfo_v3", 12030},
    {"cuStreamGetCtx_v2", 12050},
    {"cuStreamUpdateCaptureDependencies_v2", 12030},
};

static void *find_form(const char *name, const char *form, int version, bool is_per_thread) {
    char spelling[128];
    snprintf(spelling, sizeof spelling, "%s%s", name, form);
    for (size_t i = 0; i < SMF_COUNT(later_forms); i++)
        if (later_forms[i].since > version && strcmp(later_forms[i].name, spelling) == 0)
            return NULL;
    size_t length = strlen(spelling);
    void *found = NULL;
    for (const struct export *each = exports; each->name; each++) {
        if (strncmp(each->name, spelling, length) != 0)
            continue;
        if (is_per_thread && strcmp(each->name + length, "_ptsz") == 0)
            return (void *)each->function;
        found = each->name[length] ? found : (void *)each->function;
    }
    return found;
}

status cuGetProcAddress_v2(const char *name, void **address, int version, uint64_t flags,
                           int *outcome) {
    static const char *const forms[] = {"_v4", "_v3", "_v2", ""};
    if (!name || !address)
        return BAD_VALUE;
    *address = NULL;
    for (size_t i = 0; i < SMF_COUNT(forms) && !*address; i++)
        *address = find_form(name, forms[i], version, flags & LOOKUP_PER_THREAD);
    if (outcome)
        *outcome = !*address;
    return SUCCESS;
}

status cuGetProcAddress(const char *name, void **address, int version, uint64_t flags) {
    TRY(cuGetProcAddress_v2(name, address, version, flags, NULL));
    return *address ? SUCCESS : NOT_FOUND;
}

status cuGetErrorName(int code, const char **name) {
    TRY(ANSWER(name, error_names(code).in_driver));
    return *name ? SUCCESS : BAD_VALUE;
}

status cuGetErrorString(int code, const char **text) {
    TRY(cuGetErrorName(code, text));
    return error_names(code).description ? ANSWER(text, error_names(code).description) : SUCCESS;
}

/* Python packages whose wheels have NVIDIA's runtime linked in. Returns NULL for any other file. */
static const char *advice_for_package(const char *path) {
    static const struct {
        const char *folder, *advice;
    } packages[] = {
        {"/cupy",
         "give a RawKernel or RawModule to smemfix.simulate, or launch its source with cuda.core"},
        {"/nvidia_cutlass_dsl/",
         "set CUTE_DSL_KEEP_PTX=1, and give the PTX that it writes to 'smemfix check --simulate'"},
        {"/cuda/bindings/", "use cuda.bindings.driver or cuda.core, and not cuda.bindings.runtime"},
        {"/warp/", "set warp.config.cuda_output = \"ptx\", and give the PTX in Warp's kernel cache "
                   "to 'smemfix check --simulate'"},
    };
    for (size_t i = 0; i < SMF_COUNT(packages); i++)
        if (strstr(path, packages[i].folder))
            return packages[i].advice;
    return NULL;
}

/* Only NVIDIA's own code calls this. Its compilers do without an answer, and all else stops. */
status cuGetExportTable(const void **table, const void *id) {
    static const char *const compilers[] = {"libnvrtc",    "libnvJitLink",     "libnvvm",
                                            "libnvfatbin", "libnvptxcompiler", "libnvidia-",
                                            NULL};
    (void)id;
    const char *caller = file_that_holds(__builtin_return_address(0));
    TRY(ANSWER(table, NULL));
    if (file_is_named(caller, compilers))
        return NOT_SUPPORTED;
    TRY(cuInit(0));
    ENTER(NEEDS_DEVICE);
    if (file_is_vendor_library(caller))
        report_failure(caller, "this library of NVIDIA's needs a real GPU; run the tests that do "
                               "not call it, or use 'smemfix run --gpu' where there is one");
    else if (file_is_named(caller, (const char *const[]){"libcudart", NULL}))
        report_failure(caller, "smemfix stands in only for libcudart.so.12 and libcudart.so.13, "
                               "and only when they are loaded by those names");
    else if (advice_for_package(caller))
        report_failure(caller,
                       "this package has NVIDIA's CUDA runtime linked in statically, which needs a "
                       "real GPU; %s",
                       advice_for_package(caller));
    else
        report_failure(caller, "it has NVIDIA's CUDA runtime linked in statically, which needs a "
                               "real GPU; link it with nvcc -cudart shared, or build it under "
                               "'smemfix run'");
    return NOT_SUPPORTED;
}
