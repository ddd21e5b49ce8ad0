#include "cuda/driver/modules.h"

#include "cuda/checker/reports.h"
#include "cuda/driver/memory.h"
#include "cuda/driver/output.h"
#include "cuda/driver/queue.h"

#include <stdlib.h>
#include <string.h>

/* Afterwards the device is idle. */
static status load_image(struct module *module) {
    if (!handle_is(module, MODULE))
        return BAD_HANDLE;
    struct smf_device *device = idle_device();
    const char *problem = "";
    if (!module->image)
        module->image = smf_image_load(device, module->code.units, module->code.count, &problem);
    if (!module->image)
        report_failure(module->name, "its PTX cannot be loaded: %s", problem);
    return module->image ? SUCCESS : BAD_PTX;
}

static void unload_image(struct module *module) {
    if (module->image)
        smf_image_unload(module->image);
    module->image = NULL;
    for (struct function *each = module->functions; each; each = each->next)
        each->kernel = NULL;
}

static void free_module(struct module *module) {
    unload_image(module);
    module_release(module);
    for (struct function *each; (each = module->functions); handle_free(each)) {
        module->functions = each->next;
        free(each->name);
    }
    free(module->name);
    handle_free(module);
}

void modules_end_with(const struct context *context, bool is_primary) {
    for (struct module *each = handle_newest(MODULE), *older; each; each = older) {
        older = handle_older(each);
        if (each->handle.context == context)
            free_module(each);
        else if (is_primary && !each->handle.context)
            unload_image(each);
    }
}

static void attach(struct function *function, struct smf_kernel *kernel) {
    function->kernel = kernel;
    function->facts = smf_kernel_facts(kernel);
    if (!function->facts)
        out_of_memory();
    function_reset_attributes(function);
}

status function_resolve(struct function *function) {
    if (!handle_is(function, FUNCTION))
        return BAD_HANDLE;
    if (!function->kernel) {
        TRY(load_image(function->module));
        attach(function, smf_image_kernel(function->module->image, function->name));
    }
    return SUCCESS;
}

static struct function *find_function(const struct module *module, const char *name) {
    struct function *each = module->functions;
    while (each && strcmp(each->name, name) != 0)
        each = each->next;
    return each;
}

static status get_function(struct function **found, struct module *module, const char *name) {
    if (!handle_is(module, MODULE))
        return BAD_HANDLE;
    if (!found || !name)
        return BAD_VALUE;
    if (!find_function(module, name))
        TRY(load_image(module));
    /* Another thread may have made it while we waited for the device. */
    *found = find_function(module, name);
    if (*found)
        return SUCCESS;
    struct smf_kernel *kernel = smf_image_kernel(module->image, name);
    if (!kernel)
        return NOT_FOUND;
    struct function *function = handle_new(FUNCTION, sizeof *function, NULL);
    function->module = module;
    function->name = copy_text(name);
    function->next = module->functions;
    attach(function, kernel);
    *found = module->functions = function;
    return SUCCESS;
}

/* From `image`, or else from `path`. */
static status load(struct module **loaded, const void *image, const char *path,
                   struct context *context) {
    if (!loaded || (!image && !path))
        return BAD_VALUE;
    output_flush();
    struct module *module = handle_new(MODULE, sizeof *module, context);
    module->name = copy_text(path ? path : file_that_holds(image));
    status error = path ? code_add_file(&module->code, path)
                        : code_add(&module->code, image, SIZE_MAX, module->name);
    error = error ? error : code_add_grid_barrier(&module->code, module->name);
    error = error ? error : load_image(module);
    if (error)
        free_module(module);
    else
        *loaded = module;
    return error;
}

status cuModuleLoad(struct module **module, const char *path) {
    ENTER(NEEDS_CONTEXT);
    return load(module, NULL, path, current_context());
}

status cuModuleLoadDataEx(struct module **module, const void *image, unsigned count,
                          const enum jit_option *options, void **values) {
    ENTER(NEEDS_CONTEXT);
    TRY(code_answer_options(count, options, values));
    return load(module, image, NULL, current_context());
}

status cuModuleLoadData(struct module **module, const void *image) {
    return cuModuleLoadDataEx(module, image, 0, NULL, NULL);
}

status cuModuleLoadFatBinary(struct module **module, const void *image) {
    return cuModuleLoadData(module, image);
}

/* A library's own options only spare the driver a copy. */
status cuLibraryLoadData(struct module **module, const void *code, const enum jit_option *options,
                         void **values, unsigned count, const int *library_options,
                         void **library_values, unsigned library_count) {
    (void)library_options, (void)library_values, (void)library_count;
    ENTER(NEEDS_DEVICE);
    TRY(code_answer_options(count, options, values));
    return load(module, code, NULL, NULL);
}

status cuLibraryLoadFromFile(struct module **module, const char *path,
                             const enum jit_option *options, void **values, unsigned count,
                             const int *library_options, void **library_values,
                             unsigned library_count) {
    (void)library_options, (void)library_values, (void)library_count;
    ENTER(NEEDS_DEVICE);
    TRY(code_answer_options(count, options, values));
    return load(module, NULL, path, NULL);
}

status cuLibraryUnload(struct module *module) {
    ENTER(NEEDS_DEVICE);
    queue_await(queue_last());
    idle_device();
    output_flush();
    if (!handle_is(module, MODULE))
        return BAD_HANDLE;
    free_module(module);
    return SUCCESS;
}

status cuModuleUnload(struct module *module) {
    return cuLibraryUnload(module);
}

status cuLibraryGetModule(struct module **module, struct module *library) {
    ENTER(NEEDS_DEVICE);
    return handle_is(library, MODULE) ? ANSWER(module, library) : BAD_HANDLE;
}

status cuModuleGetLoadingMode(int *mode) {
    enum { LAZY = 2 };
    return ANSWER(mode, LAZY);
}

status cuLibraryGetKernel(struct function **function, struct module *module, const char *name) {
    ENTER(NEEDS_DEVICE);
    return get_function(function, module, name);
}

status cuModuleGetFunction(struct function **function, struct module *module, const char *name) {
    return cuLibraryGetKernel(function, module, name);
}

status cuLibraryGetKernelCount(unsigned *count, struct module *module) {
    ENTER(NEEDS_DEVICE);
    TRY(count ? load_image(module) : BAD_VALUE);
    for (*count = 0; smf_image_kernel_at(module->image, *count);)
        ++*count;
    return SUCCESS;
}

status cuModuleGetFunctionCount(unsigned *count, struct module *module) {
    return cuLibraryGetKernelCount(count, module);
}

status cuLibraryEnumerateKernels(struct function **functions, unsigned room,
                                 struct module *module) {
    ENTER(NEEDS_DEVICE);
    TRY(functions ? load_image(module) : BAD_VALUE);
    struct smf_kernel *kernel = NULL;
    for (unsigned i = 0; i < room && (kernel = smf_image_kernel_at(module->image, i)); i++) {
        const struct smf_kernel_facts *facts = smf_kernel_facts(kernel);
        TRY(facts ? get_function(&functions[i], module, facts->name) : NO_MEMORY);
    }
    return SUCCESS;
}

status cuModuleEnumerateFunctions(struct function **functions, unsigned room,
                                  struct module *module) {
    return cuLibraryEnumerateKernels(functions, room, module);
}

status cuLibraryGetGlobal(void **pointer, size_t *size, struct module *module, const char *name) {
    ENTER(NEEDS_DEVICE);
    TRY(name ? load_image(module) : BAD_VALUE);
    const struct smf_mapping *variable = smf_image_variable(module->image, name);
    if (!variable)
        return NOT_FOUND;
    if (variable->is_host_visible)
        memory_share_variable();
    if (pointer)
        *pointer = pointer_to(variable->address);
    if (size)
        *size = variable->size;
    return SUCCESS;
}

status cuLibraryGetManaged(void **pointer, size_t *size, struct module *module, const char *name) {
    return cuLibraryGetGlobal(pointer, size, module, name);
}

status cuModuleGetGlobal_v2(void **pointer, size_t *size, struct module *module, const char *name) {
    return cuLibraryGetGlobal(pointer, size, module, name);
}

status smemfix_lacks_symbol(struct module *module, const char *name) {
    ENTER(NEEDS_DEVICE);
    if (!module->code.lacks_units)
        return NOT_FOUND;
    report_failure(module->name, "the unit that defines '%s' has no PTX; %s", name, advice_for_ptx);
    return NO_CODE_FOR_DEVICE;
}
