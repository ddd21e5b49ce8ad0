#include "cuda/gpu/registry.h"

#include "cuda/checker/kept.h"
#include "cuda/checker/reports.h"
#include "cuda/gpu/real.h"
#include "io/read.h"

#include <errno.h>
#include <pthread.h>
#include <search.h>
#include <stdlib.h>
#include <string.h>

/* Neither of these two is ever freed, since a launch on another thread may be using it. */

struct gpu_module {
    struct module module;
    const void *wrapper; /* a compiler's, which lasts, and is read at the first launch; or NULL */
    bool is_unloaded, has_tried;
};

struct gpu_function {
    struct function function;
    bool is_given_up;
    struct gpu_function *older;
};

/* What a handle stands for. A kernel has a module and a name, and a function from its first launch.
 */
struct known_handle {
    void *handle;
    struct gpu_module *module;
    char *name;
    struct gpu_function *function;
    bool is_of_library;
    struct code link;
};

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static void *entries;
static struct gpu_function *newest_function;

static int by_handle(const void *a, const void *b) {
    uintptr_t left = (uintptr_t)((const struct known_handle *)a)->handle;
    uintptr_t right = (uintptr_t)((const struct known_handle *)b)->handle;
    return (left > right) - (left < right);
}

static struct known_handle *entry_of(void *handle) {
    struct known_handle **found = (struct known_handle **)tfind(
        &(struct known_handle){.handle = handle}, &entries, by_handle);
    if (found)
        return *found;
    struct known_handle *entry = smemfix_allocate(1, sizeof *entry);
    entry->handle = handle;
    if (!tsearch(entry, &entries, by_handle))
        out_of_memory();
    return entry;
}

/* The driver reuses a handle once its object is gone. */
static void set_entry(void *handle, struct gpu_module *module, const char *name,
                      bool is_of_library) {
    struct known_handle *entry = entry_of(handle);
    char *copy = name ? copy_text(name) : NULL;
    free(entry->name);
    code_free(&entry->link);
    *entry = (struct known_handle){handle, module, copy, .is_of_library = is_of_library};
}

static void read_code(struct code *code, const void *image, size_t size, const char *path) {
    char *bytes = NULL;
    if (path && !read_whole(path, SMEMFIX_LARGEST_INPUT, &bytes, &size))
        image = bytes;
    if (!image || code_read(code, image, size))
        code->lacks_units = true;
    free(bytes);
}

static struct gpu_module *new_module(const char *name) {
    struct gpu_module *module = smemfix_allocate(1, sizeof *module);
    module->module.name = copy_text(name);
    return module;
}

/* NVIDIA's libraries unpack their code into the heap. */
static const char *name_of(const void *image, const char *path, const void *caller) {
    if (path || file_has_address(image))
        return path ? path : file_that_holds(image);
    const char *loader = file_that_holds(caller);
    return file_is_vendor_library(loader) ? loader : program_invocation_name;
}

/* PyTorch has hundreds of wrappers, and uses few. */
void registry_add_module(void *handle, const void *image, const char *path, const void *caller) {
    const uint32_t magic = WRAPPER_MAGIC;
    bool can_wait =
        image && strncmp(image, (const char *)&magic, sizeof magic) == 0 && file_has_address(image);
    struct gpu_module *module = new_module(name_of(image, path, caller));
    if (can_wait)
        module->wrapper = image;
    else if (!file_is_vendor_library(module->module.name))
        read_code(&module->module.code, image, SIZE_MAX, path);
    pthread_mutex_lock(&mutex);
    set_entry(handle, module, NULL, false);
    pthread_mutex_unlock(&mutex);
}

void registry_add_alias(void *alias, void *handle) {
    pthread_mutex_lock(&mutex);
    const struct known_handle *entry = entry_of(handle);
    if (alias != handle)
        set_entry(alias, entry->module, entry->name, false);
    pthread_mutex_unlock(&mutex);
}

void registry_add_function(void *handle, void *module, const char *name, bool is_of_library) {
    pthread_mutex_lock(&mutex);
    set_entry(handle, entry_of(module)->module, name, is_of_library);
    pthread_mutex_unlock(&mutex);
}

void registry_remove_module(void *handle) {
    pthread_mutex_lock(&mutex);
    struct gpu_module *module = entry_of(handle)->module;
    set_entry(handle, NULL, NULL, false);
    pthread_mutex_unlock(&mutex);
    if (!module)
        return;
    lock();
    pthread_mutex_lock(&mutex);
    module->is_unloaded = module->has_tried = true;
    smf_image_unload(module->module.image);
    module->module.image = NULL;
    module_release(&module->module);
    pthread_mutex_unlock(&mutex);
    unlock();
}

void registry_add_to_link(void *link, const void *image, size_t size, const char *path) {
    pthread_mutex_lock(&mutex);
    read_code(&entry_of(link)->link, image, size, path);
    pthread_mutex_unlock(&mutex);
}

void registry_complete_link(void *link, const void *cubin) {
    pthread_mutex_lock(&mutex);
    const struct code *code = &entry_of(link)->link;
    size_t size = 0;
    void *packed = code->count ? code_pack(code, &size) : NULL;
    pthread_mutex_unlock(&mutex);
    if (packed)
        kept_store_one(cubin, packed, size);
    free(packed);
}

void registry_remove_link(void *link) {
    pthread_mutex_lock(&mutex);
    set_entry(link, NULL, NULL, false);
    pthread_mutex_unlock(&mutex);
}

bool registry_knows(void *handle) {
    pthread_mutex_lock(&mutex);
    bool is_known = entry_of(handle)->module;
    pthread_mutex_unlock(&mutex);
    return is_known;
}

/* For a handle that came by a call which the hook does not follow. */
static void ask_driver(struct known_handle *entry) {
    const char *name = NULL;
    void *module = NULL;
    bool is_of_library =
        real.cuFuncGetName(&name, entry->handle) && !real.cuKernelGetName(&name, entry->handle);
    (is_of_library ? real.cuKernelGetLibrary : real.cuFuncGetModule)(&module, entry->handle);
    struct gpu_module *known = module ? entry_of(module)->module : NULL;
    set_entry(entry->handle, NULL, NULL, is_of_library);
    entry->module = known ? known : new_module(program_invocation_name);
    entry->name = copy_text(name ? name : "a kernel with no name");
}

static struct gpu_function *function_of(struct known_handle *entry) {
    if (!entry->module || !entry->name || entry->module->is_unloaded)
        ask_driver(entry);
    struct module *module = &entry->module->module;
    for (struct function *each = module->functions; !entry->function && each; each = each->next)
        if (strcmp(each->name, entry->name) == 0)
            entry->function = (struct gpu_function *)each;
    if (entry->function)
        return entry->function;
    struct gpu_function *function = entry->function = smemfix_allocate(1, sizeof *function);
    function->function = (struct function){
        .module = module, .next = module->functions, .name = copy_text(entry->name)};
    function->older = newest_function;
    module->functions = &function->function;
    return newest_function = function;
}

/* Compares the first so many bytes of each. */
static struct sampled_shape *find_shape(const struct function *function, struct launch_shape shape,
                                        size_t size) {
    for (size_t i = function->shape_count; i-- > 0;)
        if (memcmp(&function->shapes[i].shape, &shape, size) == 0)
            return &function->shapes[i];
    return NULL;
}

static struct launched note(void *handle, struct launch_shape shape, bool is_node) {
    pthread_mutex_lock(&mutex);
    struct known_handle *entry = entry_of(handle);
    struct gpu_function *known = function_of(entry);
    struct launched launched = {.is_of_library = entry->is_of_library};
    if (!known->is_given_up &&
        !find_shape(&known->function, shape,
                    is_node ? offsetof(struct launch_shape, cluster) : sizeof shape)) {
        launched.function = &known->function;
        launched.is_one_too_many = !is_node && !shapes_add(&known->function, shape);
    }
    pthread_mutex_unlock(&mutex);
    return launched;
}

struct launched registry_note_launch(void *handle, struct launch_shape shape) {
    return note(handle, shape, false);
}

struct launched registry_note_node(void *handle, struct launch_shape shape) {
    return note(handle, shape, true);
}

void registry_give_up(struct function *function) {
    pthread_mutex_lock(&mutex);
    ((struct gpu_function *)function)->is_given_up = true;
    pthread_mutex_unlock(&mutex);
}

void registry_forget_shape(struct function *function, struct launch_shape shape) {
    pthread_mutex_lock(&mutex);
    struct sampled_shape *found = find_shape(function, shape, sizeof shape);
    if (found)
        *found = function->shapes[--function->shape_count];
    pthread_mutex_unlock(&mutex);
}

void registry_mark_shape(struct function *function, struct launch_shape shape) {
    pthread_mutex_lock(&mutex);
    struct sampled_shape *found = find_shape(function, shape, sizeof shape);
    if (found)
        found->has_findings = true;
    pthread_mutex_unlock(&mutex);
}

void registry_forget_marked_shapes(void) {
    pthread_mutex_lock(&mutex);
    for (struct gpu_function *each = newest_function; each; each = each->older) {
        struct function *function = &each->function;
        reports_flush(function);
        function->tally.records = 0;
        for (size_t i = function->shape_count; i-- > 0;)
            if (function->shapes[i].has_findings)
                function->shapes[i] = function->shapes[--function->shape_count];
    }
    pthread_mutex_unlock(&mutex);
}

static void load_image(struct gpu_module *loaded) {
    struct module *module = &loaded->module;
    loaded->has_tried = true;
    if (loaded->wrapper && !file_is_vendor_library(module->name))
        read_code(&module->code, loaded->wrapper, SIZE_MAX, NULL);
    if (!module->code.count || module->code.has_other_machine_code)
        return;
    const char *problem = "";
    code_add_grid_barrier(&module->code, module->name);
    module->image = smf_image_load(hook_device(), module->code.units, module->code.count, &problem);
    if (!module->image)
        report_failure(module->name, "its PTX cannot be loaded: %s", problem);
}

bool registry_resolve(struct function *function) {
    struct module *module = function->module;
    if (!((struct gpu_module *)module)->has_tried)
        load_image((struct gpu_module *)module);
    function->kernel = module->image ? smf_image_kernel(module->image, function->name) : NULL;
    function->facts = function->kernel ? smf_kernel_facts(function->kernel) : NULL;
    if (function->kernel && !function->facts)
        out_of_memory();
    return function->kernel;
}
