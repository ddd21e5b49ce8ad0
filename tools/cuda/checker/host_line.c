/* addr2line reads the debug info. It comes with the linker that nvcc needs. */
#include "cuda/checker/host_line.h"

#include "exec/files.h"
#include "results/source.h"
#include "support/demangle.h"
#include "support/prefix.h"

#include <dlfcn.h>
#include <errno.h>
#include <execinfo.h>
#include <fcntl.h>
#include <inttypes.h>
#include <link.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

struct call_stack call_stack_here(void) {
    struct call_stack stack = {0};
    backtrace(stack.frames, SMF_COUNT(stack.frames));
    return stack;
}

static const struct link_map *object_at(const void *address) {
    Dl_info info;
    struct link_map *object = NULL;
    return dladdr1(address, &info, (void **)&object, RTLD_DL_LINKMAP) ? object : NULL;
}

struct file_search {
    uintptr_t address;
    const char *name;
};

static int match_file(struct dl_phdr_info *object, size_t size, void *context) {
    (void)size;
    struct file_search *search = context;
    for (const ElfW(Phdr) *each = object->dlpi_phdr; each < object->dlpi_phdr + object->dlpi_phnum;
         each++)
        if (each->p_type == PT_LOAD &&
            search->address - object->dlpi_addr - each->p_vaddr < each->p_filesz)
            search->name = object->dlpi_name;
    return search->name != NULL;
}

/* Unlike dladdr, this does not wait for the constructors that another thread's dlopen is running.
 */
static const char *find_file(const void *address) {
    struct file_search search = {(uintptr_t)address, NULL};
    dl_iterate_phdr(match_file, &search);
    return search.name;
}

const char *file_that_holds(const void *address) {
    const char *name = find_file(address);
    return name && *name ? name : program_invocation_name;
}

bool file_has_address(const void *address) {
    return find_file(address);
}

bool file_is_named(const char *path, const char *const *prefixes) {
    const char *name = strrchr(path, '/') ? strrchr(path, '/') + 1 : path;
    while (*prefixes && strncmp(name, *prefixes, strlen(*prefixes)) != 0)
        prefixes++;
    return *prefixes;
}

bool file_is_vendor_library(const char *path) {
    static const char *const vendors[] = {"libcublas",   "libcudnn",    "libcufft",    "libcurand",
                                          "libcusolver", "libcusparse", "libcutensor", "libcupti",
                                          "libcufile",   "libnccl",     "libnpp",      "libnv",
                                          NULL};
    return file_is_named(path, vendors);
}

/* Returns its output, or NULL if it cannot be run. */
static char *capture(struct smf_arena *arena, char **words) {
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0)
        return NULL;
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, ends[1], STDOUT_FILENO);
    posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, "/dev/null", O_WRONLY, 0);
    pid_t child = 0;
    bool has_started = posix_spawnp(&child, words[0], &actions, NULL, words, environ) == 0;
    posix_spawn_file_actions_destroy(&actions);
    close(ends[1]);
    FILE *output = fdopen(ends[0], "r");
    struct text text = output && has_started ? read_stream(arena, output) : (struct text){0};
    (void)(output ? fclose(output) : close(ends[0]));
    while (has_started && waitpid(child, NULL, 0) < 0 && errno == EINTR) {
    }
    return (char *)text.bytes;
}

/* For each of the frames and each call inlined in it, a line with the function and one with the
 * place. */
static char *look_up(struct smf_arena *arena, void *const *frames, size_t room) {
    const struct link_map *object = object_at(frames[0]);
    const char *file = *object->l_name ? smf_format(arena, "--exe=%s", object->l_name)
                                       : smf_format(arena, "--exe=/proc/%d/exe", getpid());
    SMF_VECTOR(const char *) words = {0};
    SMF_PUSH(arena, words, "addr2line");
    SMF_PUSH(arena, words, "-fi");
    SMF_PUSH(arena, words, file);
    /* A return address may already belong to the next line. */
    for (size_t i = 0; i < room && object_at(frames[i]) == object; i++)
        SMF_PUSH(arena, words,
                 smf_format(arena, "%" PRIxPTR, (uintptr_t)frames[i] - 1 - object->l_addr));
    SMF_PUSH(arena, words, NULL);
    return capture(arena, (char **)words.items);
}

/* Between `<<<>>>` and us lie a host function of the kernel's own name, the compiler's stub, and
 * the toolkit's headers. A function that is static or inlined may have only its plain name. */
static bool is_glue(struct smf_arena *arena, const char *function, const char *file,
                    const char *kernel) {
    static const char *const headers[] = {"/cuda_runtime.h", "/crt/",    ".stub.c",
                                          "/cub/",           "/thrust/", "/cuda/__"};
    for (size_t i = 0; i < SMF_COUNT(headers); i++)
        if (strstr(file, headers[i]))
            return true;
    /* Those of NVIDIA's runtime, where that is linked statically. */
    if (strpbrk(file, "?") &&
        smf_starts_with_any(function, (const char *const[]){"cuda", "__cuda", "libcudart", NULL}))
        return true;
    int length = (int)strcspn(function, "<");
    return strstr(function, "__device_stub_") ||
           strcmp(smf_demangle(arena, function), smf_demangle(arena, kernel)) == 0 ||
           strstr(kernel, smf_format(arena, "%d%.*s", length, length, function));
}

/* addr2line misnames a static function that was inlined, so a kernel's is known by its heading. */
static bool is_in_heading(struct smf_arena *arena, const char *file, unsigned line) {
    struct results sources = {.arena = arena};
    for (unsigned at = line; at; at--) {
        const char *text = source_line(&sources, file, at);
        if (!text || strstr(text, "<<<") || (at < line && strpbrk(text, ";{}")))
            return false;
        if (strstr(text, "__global__"))
            return true;
    }
    return false;
}

static bool is_cuda(const void *address) {
    const char *file = file_that_holds(address);
    return strstr(file, "/libcuda.so") || strstr(file, "/libcudart.so") ||
           strstr(file, "/" SMF_GPU_HOOK);
}

smemfix_related note_of_launch(struct smf_arena *arena, const struct call_stack *stack,
                               const char *kernel) {
    if (stack->python.file)
        return (smemfix_related){stack->python.file, (unsigned)stack->python.line, 0,
                                 "launched here"};
    /* The innermost frame may be a sanitizer's, around backtrace. */
    size_t first = 1;
    while (first + 1 < SMF_COUNT(stack->frames) && is_cuda(stack->frames[first]))
        first++;
    void *const *frames = &stack->frames[first];
    smemfix_related unknown = {.file = file_that_holds(*frames),
                               .message = "launched at an unknown line (build with -g to see it)"};
    if (!object_at(*frames))
        return unknown;
    char *rest = look_up(arena, frames, SMF_COUNT(stack->frames) - first);
    if (!rest)
        unknown.message = "launched at an unknown line (install binutils' addr2line to see it)";
    for (char *function, *file; (function = strsep(&rest, "\n")) && (file = strsep(&rest, "\n"));) {
        char *colon = strrchr(file, ':');
        unsigned line = colon ? (unsigned)strtoul(colon + 1, NULL, 10) : 0;
        if (is_glue(arena, function, file, kernel))
            continue;
        if (!line)
            break;
        *colon = '\0';
        if (!is_in_heading(arena, file, line))
            return (smemfix_related){.file = file, .line = line, .message = "launched here"};
    }
    return unknown;
}
