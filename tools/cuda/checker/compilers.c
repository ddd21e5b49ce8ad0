/* Stands between a program and NVRTC or nvJitLink, to keep the PTX of each cubin that they make.
 * The hook of `smemfix exec` sends their calls here. Nothing in this file takes the driver's lock.
 */
#include "cuda/checker/kept.h"
#include "cuda/checker/python_place.h"
#include "io/read.h"

#include <dlfcn.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

enum { LINK_CUBIN = 1, LINK_PTX, LINK_LTO_IR, LINK_FATBIN, LINK_ANY = 10 };

typedef int get_size(void *handle, size_t *size);
typedef int get_bytes(void *handle, char *bytes);

static struct {
    int (*create)(void **handle, const char *source, const char *name, int header_count,
                  const char *const *headers, const char *const *header_names);
    int (*compile)(void *handle, int count, const char *const *options);
    get_size *ptx_size, *cubin_size;
    get_bytes *ptx, *cubin;
} nvrtc;

static struct {
    int (*create)(void **handle, uint32_t count, const char *const *options);
    int (*destroy)(void **handle);
    int (*add_data)(void *handle, int type, const void *data, size_t size, const char *name);
    int (*add_file)(void *handle, int type, const char *path);
    int (*complete)(void *handle);
    get_size *ptx_size;
    get_bytes *ptx, *cubin;
} linker;

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;

struct sources {
    FILE *file;
    char *bytes;
    size_t size;
};

static void sources_open(struct sources *sources) {
    sources->file = open_memstream(&sources->bytes, &sources->size);
    if (!sources->file)
        out_of_memory();
}

static void sources_add_ptx(struct sources *sources, void *handle, get_size *size_of,
                            get_bytes *get) {
    size_t size = 0;
    if (size_of(handle, &size) || size <= 1)
        return;
    char *ptx = smemfix_allocate(size + 1, 1);
    if (!get(handle, ptx))
        kept_add_source(sources->file, ptx, size);
    free(ptx);
}

static void sources_store(struct sources *sources, const char *cubin) {
    if (fflush(sources->file) != 0 || ferror(sources->file))
        out_of_memory();
    if (sources->size)
        kept_store(cubin, (struct text){sources->bytes, sources->size});
}

static void sources_close(struct sources *sources) {
    fclose(sources->file);
    free(sources->bytes);
}

static bool has_option(size_t count, const char *const *options, const char *wanted) {
    for (size_t i = 0; i < count; i++)
        if (options[i] && strcmp(options[i], wanted) == 0)
            return true;
    return false;
}

/* With room for two more. The caller frees it. */
static const char **copy_options(size_t count, const char *const *options) {
    const char **copy = smemfix_allocate(count + 2, sizeof *copy);
    for (size_t i = 0; i < count; i++)
        copy[i] = options[i];
    return copy;
}

/* A source that is a string in a Python file is compiled as those lines of that file. */
static int create_program(void **handle, const char *source, const char *name, int header_count,
                          const char *const *headers, const char *const *header_names) {
    struct python_place place = source ? python_place_of(source) : (struct python_place){0};
    char *placed = NULL;
    if (place.file && asprintf(&placed, "#line %zu \"%s\"\n%s", place.line, place.file, source) < 0)
        out_of_memory();
    int result =
        nvrtc.create(handle, placed ? placed : source, name, header_count, headers, header_names);
    free(placed);
    return result;
}

/* Line information changes no instruction. */
static int compile_program(void *handle, int count, const char *const *options) {
    static const char *const giving_lines[] = {"-lineinfo", "--generate-line-info", "-G",
                                               "--device-debug"};
    bool is_left_alone = count < 0 || (count && !options);
    for (size_t i = 0; i < SMF_COUNT(giving_lines) && !is_left_alone; i++)
        is_left_alone = has_option((size_t)count, options, giving_lines[i]);
    if (is_left_alone)
        return nvrtc.compile(handle, count, options);
    const char **more = copy_options((size_t)count, options);
    more[count] = "-lineinfo";
    int result = nvrtc.compile(handle, count + 1, more);
    free((void *)more);
    return result;
}

static bool is_cubin(const char *bytes) {
    return strncmp(bytes, "\177ELF", 4) == 0;
}

static int get_compiled_cubin(void *handle, char *cubin) {
    size_t size = 0;
    int result = nvrtc.cubin(handle, cubin);
    if (result || !cubin || nvrtc.cubin_size(handle, &size) || !size || !is_cubin(cubin))
        return result;
    struct sources sources;
    sources_open(&sources);
    sources_add_ptx(&sources, handle, nvrtc.ptx_size, nvrtc.ptx);
    sources_store(&sources, cubin);
    sources_close(&sources);
    return result;
}

/* nvJitLink makes either a cubin or PTX of LTO IR, so a twin of the link makes the PTX. */
static struct compiler_link {
    struct compiler_link *next;
    void *handle, *twin;
    bool is_twin_due;
    struct sources sources;
} *links;

static struct compiler_link *find_link(const void *handle, bool removes) {
    pthread_mutex_lock(&mutex);
    struct compiler_link **at = &links;
    while (*at && (*at)->handle != handle)
        at = &(*at)->next;
    struct compiler_link *link = *at;
    if (link && removes)
        *at = link->next;
    pthread_mutex_unlock(&mutex);
    return link;
}

static int create_link(void **handle, uint32_t count, const char *const *options) {
    int result = linker.create(handle, count, options);
    if (result || has_option(count, options, "-ptx"))
        return result;
    struct compiler_link *link = smemfix_allocate(1, sizeof *link);
    link->handle = *handle;
    sources_open(&link->sources);
    const char **more = copy_options(count, options);
    more[count] = "-ptx";
    more[count + 1] = "-lineinfo";
    bool has_lines = has_option(count, options, "-lineinfo") || has_option(count, options, "-g");
    if (has_option(count, options, "-lto") &&
        linker.create(&link->twin, count + 2 - has_lines, more))
        link->twin = NULL;
    free((void *)more);
    pthread_mutex_lock(&mutex);
    link->next = links;
    links = link;
    pthread_mutex_unlock(&mutex);
    return result;
}

static int destroy_link(void **handle) {
    struct compiler_link *link = handle ? find_link(*handle, true) : NULL;
    if (link && link->twin)
        linker.destroy(&link->twin);
    if (link)
        sources_close(&link->sources);
    free(link);
    return linker.destroy(handle);
}

/* Objects and archives are left out. A launch that calls into one is refused by name. */
static void note_input(void *handle, int type, const void *data, size_t size, const char *name) {
    struct compiler_link *link = find_link(handle, false);
    if (link && link->twin && type == LINK_LTO_IR)
        link->is_twin_due |= !linker.add_data(link->twin, type, data, size, name);
    else if (link && (type <= LINK_FATBIN || type == LINK_ANY))
        kept_add_source(link->sources.file, data, size);
}

static int add_data(void *handle, int type, const void *data, size_t size, const char *name) {
    int result = linker.add_data(handle, type, data, size, name);
    if (!result)
        note_input(handle, type, data, size, name);
    return result;
}

static int add_file(void *handle, int type, const char *path) {
    int result = linker.add_file(handle, type, path);
    char *bytes = NULL;
    size_t size = 0;
    if (!result && !read_whole(path, SMEMFIX_LARGEST_INPUT, &bytes, &size))
        note_input(handle, type, bytes, size, path);
    free(bytes);
    return result;
}

static int get_linked_cubin(void *handle, char *cubin) {
    int result = linker.cubin(handle, cubin);
    struct compiler_link *link = result ? NULL : find_link(handle, false);
    if (!link)
        return result;
    if (link->is_twin_due && !linker.complete(link->twin))
        sources_add_ptx(&link->sources, link->twin, linker.ptx_size, linker.ptx);
    link->is_twin_due = false;
    sources_store(&link->sources, cubin);
    return result;
}

static const struct compiler_call {
    const char *name;
    void *real; /* where its address goes */
    void *ours; /* or NULL */
} calls[] = {
    {"nvrtcCreateProgram", (void *)&nvrtc.create, (void *)create_program},
    {"nvrtcCompileProgram", (void *)&nvrtc.compile, (void *)compile_program},
    {"nvrtcGetPTXSize", (void *)&nvrtc.ptx_size, NULL},
    {"nvrtcGetPTX", (void *)&nvrtc.ptx, NULL},
    {"nvrtcGetCUBINSize", (void *)&nvrtc.cubin_size, NULL},
    {"nvrtcGetCUBIN", (void *)&nvrtc.cubin, (void *)get_compiled_cubin},
    {"nvJitLinkCreate", (void *)&linker.create, (void *)create_link},
    {"nvJitLinkDestroy", (void *)&linker.destroy, (void *)destroy_link},
    {"nvJitLinkAddData", (void *)&linker.add_data, (void *)add_data},
    {"nvJitLinkAddFile", (void *)&linker.add_file, (void *)add_file},
    {"nvJitLinkComplete", (void *)&linker.complete, NULL},
    {"nvJitLinkGetLinkedPtxSize", (void *)&linker.ptx_size, NULL},
    {"nvJitLinkGetLinkedPtx", (void *)&linker.ptx, NULL},
    {"nvJitLinkGetLinkedCubin", (void *)&linker.cubin, (void *)get_linked_cubin},
};

static bool are_of_one_library(const char *a, const char *b) {
    return strncmp(a, b, strlen("nvrtc")) == 0;
}

/* Only the first NVRTC and the first nvJitLink of a process are followed. */
static bool adopt(const char *name, void *library) {
    static void *adopted[2];
    void **first = &adopted[are_of_one_library(name, "nvrtc")];
    void *found[SMF_COUNT(calls)] = {0};
    for (size_t i = 0; i < SMF_COUNT(calls); i++) {
        if (!are_of_one_library(name, calls[i].name))
            continue;
        found[i] = dlsym(library, calls[i].name);
        if (!found[i])
            return false;
    }
    pthread_mutex_lock(&mutex);
    for (size_t i = 0; i < SMF_COUNT(calls) && !*first; i++)
        if (found[i])
            memcpy(calls[i].real, (const void *)&found[i], sizeof *found);
    *first = *first ? *first : library;
    bool is_adopted = *first == library;
    pthread_mutex_unlock(&mutex);
    return is_adopted;
}

/* What the program is to call in place of this function of the library at `path`, or NULL. */
void *smemfix_follow_compiler(const char *name, const char *path) {
    for (size_t i = 0; i < SMF_COUNT(calls); i++) {
        if (!calls[i].ours || strcmp(name, calls[i].name) != 0)
            continue;
        /* Never closed, so that its functions outlive the program's own handle. */
        void *library = dlopen(path, RTLD_LAZY | RTLD_NOLOAD);
        return library && adopt(name, library) ? calls[i].ours : NULL;
    }
    return NULL;
}
