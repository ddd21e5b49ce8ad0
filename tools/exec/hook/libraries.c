/* A client finds and loads NVRTC, libNVVM or nvJitLink as it always does, by any path. Only its
 * calls that concern a program are sent through our stand-ins, whether it links them or looks them
 * up. */
#include "exec/hook/hook.h"
#include "exec/variables.h"

#include <ctype.h>
#include <dlfcn.h>
#include <link.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define ROUTED_CALLS(X)                                                                            \
    X(nvrtcCreateProgram)                                                                          \
    X(nvrtcDestroyProgram)                                                                         \
    X(nvrtcCompileProgram)                                                                         \
    X(nvrtcGetPTXSize)                                                                             \
    X(nvrtcGetPTX)                                                                                 \
    X(nvrtcGetCUBINSize)                                                                           \
    X(nvrtcGetCUBIN)                                                                               \
    X(nvvmCreateProgram)                                                                           \
    X(nvvmDestroyProgram)                                                                          \
    X(nvvmAddModuleToProgram)                                                                      \
    X(nvvmLazyAddModuleToProgram)                                                                  \
    X(nvvmCompileProgram)                                                                          \
    X(nvvmVerifyProgram)                                                                           \
    X(nvvmGetCompiledResultSize)                                                                   \
    X(nvvmGetCompiledResult)                                                                       \
    X(nvvmGetProgramLogSize)                                                                       \
    X(nvvmGetProgramLog)

#define LINKER_CALLS(X, major, minor)                                                              \
    X(__nvJitLinkCreate_##major##_##minor)                                                         \
    X(__nvJitLinkDestroy_##major##_##minor)                                                        \
    X(__nvJitLinkAddData_##major##_##minor)                                                        \
    X(__nvJitLinkAddFile_##major##_##minor)                                                        \
    X(__nvJitLinkGetLinkedCubin_##major##_##minor)

/* nvJitLink.h gives each call the version of its toolkit. */
// clang-format off
#define LINKER_CALLS_OF(X, major) \
    LINKER_CALLS(X, major, 0) \
    LINKER_CALLS(X, major, 1) \
    LINKER_CALLS(X, major, 2) \
    LINKER_CALLS(X, major, 3) \
    LINKER_CALLS(X, major, 4) \
    LINKER_CALLS(X, major, 5) \
    LINKER_CALLS(X, major, 6) \
    LINKER_CALLS(X, major, 7) \
    LINKER_CALLS(X, major, 8) \
    LINKER_CALLS(X, major, 9)
// clang-format on

struct host {
    const char *library;  /* how its file's name starts */
    const char *stand_in; /* for `exec`, or NULL */
};

static const struct host *host_of(const char *call) {
    static const struct host nvrtc = {"libnvrtc", "nvrtc.so"};
    static const struct host nvvm = {"libnvvm", "libnvvm.so.4"};
    static const struct host linker = {"libnvJitLink", NULL};
#define QUOTED(name) #name,
    static const char *const calls[] = {ROUTED_CALLS(QUOTED) NULL};
    if (starts_with(call, "nvJitLink") || starts_with(call, "__nvJitLink"))
        return &linker;
    if (!starts_with(call, "nv"))
        return NULL;
    for (const char *const *each = calls; *each; each++)
        if (strcmp(call, *each) == 0)
            return starts_with(call, "nvrtc") ? &nvrtc : &nvvm;
    return NULL;
}

static __typeof__(dlsym) *real_dlsym(void) {
    /* The first version of each processor's C library: x86-64, then Arm and POWER. */
    static const char *const versions[] = {"GLIBC_2.2.5", "GLIBC_2.17"};
    static void *_Atomic found;
    for (size_t i = 0; !found && i < sizeof versions / sizeof *versions; i++)
        found = dlvsym(RTLD_NEXT, "dlsym", versions[i]);
    return (__typeof__(dlsym) *)found;
}

void *next_definition(const char *name) {
    return real_dlsym()(RTLD_NEXT, name);
}

static Dl_info object_at(const void *address) {
    Dl_info object;
    return address && dladdr(address, &object) ? object : (Dl_info){.dli_fname = ""};
}

/* Among an object that is loaded and what it depends on. */
static void *find_from(const char *object, const char *name) {
    void *handle = *object ? dlopen(object, RTLD_LAZY | RTLD_NOLOAD) : NULL;
    void *found = handle ? real_dlsym()(handle, name) : NULL;
    if (handle)
        dlclose(handle);
    return found;
}

static bool is_stub(const void *address) {
    return object_at(address).dli_fbase == object_at((const void *)host_of).dli_fbase;
}

static bool is_stand_in(Dl_info object) {
    const void *mark = find_from(object.dli_fname, "smemfix_drop_in");
    return mark && object_at(mark).dli_fbase == object.dli_fbase;
}

/* The driver of `run` keeps the PTX of each cubin. Returns NULL for a call that it leaves alone. */
static void *route_to_driver(const char *name, Dl_info library, Dl_info caller) {
    void *(*follow)(const char *name, const char *path) = NULL;
    *(void **)&follow = real_dlsym()(RTLD_DEFAULT, "smemfix_follow_compiler");
    if (!follow || object_at((const void *)follow).dli_fbase == caller.dli_fbase)
        return NULL;
    char plain[64];
    name += strspn(name, "_");
    snprintf(plain, sizeof plain, "%.*s", (int)strcspn(name, "_"), name);
    return follow(plain, library.dli_fname);
}

/* What a client gets in place of `real`. */
static void *route(const char *name, void *real, const void *return_address) {
    const struct host *host = host_of(name);
    Dl_info library = object_at(real);
    Dl_info caller = object_at(return_address);
    if (!starts_with(base_name(library.dli_fname), host->library) || is_toolkit_program() ||
        caller.dli_fbase == library.dli_fbase || is_stand_in(caller) || is_stand_in(library))
        return real;
    void *followed = route_to_driver(name, library, caller);
    if (followed)
        return followed;
    char path[PATH_MAX];
    if (!getenv(SMF_SESSION) || !host->stand_in || !find_own_file(path, host->stand_in))
        return real;
    void *stand_in = dlopen(path, RTLD_LAZY | RTLD_LOCAL);
    bool (*adopt)(const char *path) = NULL;
    *(void **)&adopt = stand_in ? real_dlsym()(stand_in, "smemfix_adopt") : NULL;
    if (!adopt)
        fprintf(stderr, "smemfix: warning: %s runs unchecked: %s\n", name, dlerror());
    return adopt && adopt(library.dli_fname) ? real_dlsym()(stand_in, name) : real;
}

/* As if this library defined none of the calls. */
static void *find_linked(const char *name, const void *return_address) {
    void *found = find_from(object_at(return_address).dli_fname, name);
    return found && !is_stub(found) ? found : next_definition(name);
}

__attribute__((noinline)) static void *look_up(void *handle, const char *name,
                                               const void *return_address) {
    void *real = real_dlsym()(handle, name);
    if (is_stub(real)) {
        real = next_definition(name);
        if (!real && handle == RTLD_DEFAULT)
            real = find_linked(name, return_address);
    }
    if (!real)
        return NULL;
    void *routed = route(name, real, return_address);
    dlerror();
    return routed;
}

/* Under `run --gpu`, some of the driver's calls go through its hook. The driver's own parts, and
 * that hook, get the real ones. */
__attribute__((noinline)) static void *look_up_in_driver(void *handle, const char *name,
                                                         const void *return_address) {
    void *(*follow)(const char *name) = NULL;
    *(void **)&follow = real_dlsym()(RTLD_DEFAULT, "smemfix_follow_driver");
    void *real = real_dlsym()(handle, name);
    void *ours = real && follow ? follow(name) : NULL;
    if (!ours)
        return real;
    Dl_info library = object_at(real);
    Dl_info caller = object_at(return_address);
    bool is_client = caller.dli_fbase != library.dli_fbase &&
                     caller.dli_fbase != object_at(ours).dli_fbase &&
                     !starts_with(base_name(caller.dli_fname), "libcupti");
    return is_client && starts_with(base_name(library.dli_fname), "libcuda.so") ? ours : real;
}

/* RTLD_NEXT and RTLD_DEFAULT depend on who calls, so those must reach a tail call. */
// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name): glibc's names are reserved
void *dlsym(void *restrict handle, const char *restrict name) {
    if (handle != RTLD_NEXT && handle != RTLD_DEFAULT && starts_with(name, "cu") &&
        isupper((unsigned char)name[2]))
        return look_up_in_driver(handle, name, __builtin_return_address(0));
    if (handle == RTLD_NEXT || !host_of(name))
        return real_dlsym()(handle, name);
    return look_up(handle, name, __builtin_return_address(0));
}

struct library_search {
    const char *library, *found;
};

static int match_library(struct dl_phdr_info *object, size_t size, void *context) {
    (void)size;
    struct library_search *search = context;
    if (starts_with(base_name(object->dlpi_name), search->library))
        search->found = object->dlpi_name;
    return search->found != NULL;
}

typedef int any_call(intptr_t a, intptr_t b, intptr_t c, intptr_t d, intptr_t e, intptr_t f);

static any_call *resolve(const char *name, const void *return_address) {
    void *real = find_linked(name, return_address);
    /* After a tail call, the return address is not in the object that links the library. */
    struct library_search search = {host_of(name)->library, NULL};
    if (!real && dl_iterate_phdr(match_library, &search))
        real = find_from(search.found, name);
    return (any_call *)route(name, real, return_address);
}

/* To each library, 1 is an error. */
#define STUB(name)                                                                                 \
    any_call name;                                                                                 \
    int name(intptr_t a, intptr_t b, intptr_t c, intptr_t d, intptr_t e, intptr_t f) {             \
        any_call *call = resolve(#name, __builtin_return_address(0));                              \
        return call ? call(a, b, c, d, e, f) : 1;                                                  \
    }
ROUTED_CALLS(STUB)
// NOLINTBEGIN(bugprone-reserved-identifier): the names are NVIDIA's
LINKER_CALLS_OF(STUB, 12)
LINKER_CALLS_OF(STUB, 13)
// NOLINTEND(bugprone-reserved-identifier)
