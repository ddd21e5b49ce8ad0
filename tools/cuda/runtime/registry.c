/* The code that a program registers as it starts. A fatbin is loaded when it is first needed, so
 * one that is never used costs nothing, and need have no PTX. */
#include "cuda/runtime/runtime.h"

#include <pthread.h>
#include <search.h>
#include <stdlib.h>

struct symbol {
    const void *key; /* the host's function or variable */
    const char *name;
    struct image *image;
    struct function *function;
    void **managed_pointer;
    struct symbol *next;
};

struct image {
    const void *wrapper; /* first, since the compilers take our handle for a pointer to it */
    struct module *module;
    status failure;
    struct symbol *symbols;
    struct image *next;
};

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static struct image *images;
static void *symbols; /* a tree, by key */

static void lock(void) {
    pthread_mutex_lock(&mutex);
}

static void unlock(void) {
    pthread_mutex_unlock(&mutex);
}

static void guard_fork(void) {
    pthread_atfork(lock, unlock, unlock);
}

/* Our handler must come after the driver's, so that a fork takes the locks in our order. */
static void lock_for_driver(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, guard_fork);
    lock();
}

static int compare_keys(const void *a, const void *b) {
    uintptr_t first = (uintptr_t)((const struct symbol *)a)->key;
    uintptr_t second = (uintptr_t)((const struct symbol *)b)->key;
    return (first > second) - (first < second);
}

static struct symbol *find(const void *key) {
    struct symbol **found = tfind(&(struct symbol){.key = key}, &symbols, compare_keys);
    return found ? *found : NULL;
}

/* A template's kernel is registered by each unit that uses it, and the first one counts. */
static void add(struct image *image, struct symbol wanted) {
    struct symbol *symbol = smemfix_allocate(1, sizeof *symbol);
    lock();
    *symbol = wanted;
    symbol->image = image;
    symbol->next = image->symbols;
    image->symbols = symbol;
    tsearch(symbol, &symbols, compare_keys);
    unlock();
}

static void point_at_managed(const struct image *image) {
    for (const struct symbol *each = image->symbols; each; each = each->next)
        if (each->managed_pointer)
            cuLibraryGetManaged(each->managed_pointer, NULL, image->module, each->name);
}

/* As on a GPU, a managed variable that is registered after this keeps its null pointer. */
static status load(struct image *image) {
    if (!image->module && !image->failure) {
        image->failure =
            cuLibraryLoadData(&image->module, image->wrapper, NULL, NULL, 0, NULL, NULL, 0);
        if (image->module)
            point_at_managed(image);
    }
    return image->failure;
}

static status find_function(struct function **function, struct symbol *symbol) {
    TRY(load(symbol->image));
    struct module *module = symbol->image->module;
    if (!symbol->function && cuLibraryGetKernel(&symbol->function, module, symbol->name))
        return smemfix_lacks_symbol(module, symbol->name);
    *function = symbol->function;
    return SUCCESS;
}

status registry_function(struct function **function, const void *key) {
    if (!key || !function)
        return key ? BAD_VALUE : BAD_FUNCTION;
    *function = (struct function *)key;
    lock_for_driver();
    struct symbol *symbol = find(key);
    status error = symbol ? find_function(function, symbol) : SUCCESS;
    unlock();
    return error;
}

/* The program names a managed variable by the address that we gave it. */
static struct symbol *find_managed(const void *address) {
    for (const struct image *image = images; image && address; image = image->next)
        for (struct symbol *each = image->module ? image->symbols : NULL; each; each = each->next)
            if (each->managed_pointer && *each->managed_pointer == address)
                return each;
    return NULL;
}

static status find_variable(void **pointer, size_t *size, const void *key) {
    struct symbol *symbol = find(key);
    symbol = symbol ? symbol : find_managed(key);
    TRY(symbol ? load(symbol->image) : BAD_SYMBOL);
    if (!cuLibraryGetGlobal(pointer, size, symbol->image->module, symbol->name))
        return SUCCESS;
    status error = smemfix_lacks_symbol(symbol->image->module, symbol->name);
    return error == NOT_FOUND ? BAD_SYMBOL : error;
}

status registry_variable(void **pointer, size_t *size, const void *key) {
    lock_for_driver();
    status error = find_variable(pointer, size, key);
    unlock();
    return error;
}

void registry_after_reset(void) {
    lock_for_driver();
    for (const struct image *image = images; image; image = image->next)
        if (image->module)
            point_at_managed(image);
    unlock();
}

/* NOLINTBEGIN(bugprone-reserved-identifier): the compilers call these by name. Some take more
 * arguments, which say nothing that the PTX does not. */

struct image *__cudaRegisterFatBinary(const void *wrapper) {
    struct image *image = smemfix_allocate(1, sizeof *image);
    lock();
    *image = (struct image){.wrapper = wrapper, .next = images};
    images = image;
    unlock();
    return image;
}

void __cudaRegisterFatBinaryEnd(struct image *image) {
    (void)image;
}

void __cudaRegisterFunction(struct image *image, const void *key, const char *symbol,
                            const char *name) {
    (void)symbol;
    add(image, (struct symbol){.key = key, .name = name});
}

void __cudaRegisterVar(struct image *image, const void *key, const char *symbol, const char *name) {
    __cudaRegisterFunction(image, key, symbol, name);
}

void __cudaRegisterManagedVar(struct image *image, void **pointer, const char *symbol,
                              const char *name) {
    (void)symbol;
    add(image, (struct symbol){.key = pointer, .name = name, .managed_pointer = pointer});
}

char __cudaInitModule(struct image *image) {
    if (runtime_start())
        return false;
    lock_for_driver();
    status error = load(image);
    unlock();
    return (char)!error;
}

static void forget(struct image *image) {
    struct image **link = &images;
    while (*link != image)
        link = &(*link)->next;
    *link = image->next;
    for (struct symbol *each; (each = image->symbols); free(each)) {
        image->symbols = each->next;
        if (find(each->key) == each)
            tdelete(each, &symbols, compare_keys);
    }
}

void __cudaUnregisterFatBinary(struct image *image) {
    lock();
    forget(image);
    unlock();
    if (image->module)
        cuLibraryUnload(image->module);
    free(image);
}

/* The launch looks the kernel up, and so has the error if there is one. */
status __cudaGetKernel(const void **kernel, const void *key) {
    *kernel = key;
    return SUCCESS;
}

/* NOLINTEND(bugprone-reserved-identifier) */
