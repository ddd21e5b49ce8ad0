/* Before a compiler's main function runs, replaces the process with that compiler's wrapper. It
 * does not matter who started it, or how. */
#include "exec/hook/hook.h"
#include "exec/variables.h"

#include <ctype.h>
#include <dlfcn.h>
#include <link.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static const char *own_path;
static bool is_nvlink;

const char *base_name(const char *path) {
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

static void find_own_path(void) {
    Dl_info self;
    if (!own_path && dladdr((const void *)&own_path, &self))
        own_path = self.dli_fname;
}

bool find_own_file(char path[PATH_MAX], const char *name) {
    find_own_path();
    const char *own_folder = own_path ? strstr(own_path, "/" SMF_HOOK_FOLDER "/" SMF_HOOK) : NULL;
    size_t length = own_folder ? (size_t)(own_folder + 1 - own_path) : 0;
    if (!length || length + strlen(name) >= PATH_MAX)
        return false;
    memcpy(mempcpy(path, own_path, length), name, strlen(name) + 1);
    return true;
}

bool is_toolkit_program(void) {
    return is_nvlink || getenv(SMF_WRAPPED);
}

size_t count_words(char *const *words) {
    size_t count = 0;
    while (words[count])
        count++;
    return count;
}

void wrap_words(char **wrapped, char *wrapper, const char *role, const char *program,
                char *const *words) {
    wrapped[0] = wrapper;
    wrapped[1] = (char *)role;
    wrapped[2] = (char *)program;
    memcpy((void *)(wrapped + 3), (const void *)words, (count_words(words) + 1) * sizeof *words);
}

/* A pattern may start or end with '*'. */
static bool matches(const char *word, const char *pattern) {
    size_t length = strlen(pattern) - 1;
    if (*pattern == '*')
        return strlen(word) >= length && strcmp(word + strlen(word) - length, pattern + 1) == 0;
    return pattern[length] == '*' ? strncmp(word, pattern, length) == 0
                                  : strcmp(word, pattern) == 0;
}

static bool has_any(char *const *words, const char *const *patterns) {
    for (; *words; words++)
        for (const char *const *pattern = patterns; *pattern; pattern++)
            if (matches(*words, *pattern))
                return true;
    return false;
}

#define HAS_ANY(words, ...) has_any(words, (const char *const[]){__VA_ARGS__, NULL})

static bool names_cuda_language(char *const *words) {
    for (; words[0] && words[1]; words++)
        if (strcmp(*words, "-x") == 0 && starts_with(words[1], "cu"))
            return true;
    return false;
}

static bool compiles_cuda(char *const *words) {
    return (HAS_ANY(words, "*.cu", "*-x=cu", "-xcuda") || names_cuda_language(words)) &&
           !HAS_ANY(words, "-E", "-M", "-MM", "-fsyntax-only", "--cuda-host-only");
}

bool is_unwrapped_cache(const char *program, char *const *words) {
    const char *name = base_name(program);
    return (strcmp(name, "ccache") == 0 || strcmp(name, "sccache") == 0) && words &&
           compiles_cuda(words) && getenv(SMF_SESSION) && !getenv(SMF_IN_CACHE);
}

static bool is_clang(const char *name) {
    return strcmp(name, "clang") == 0 || strcmp(name, "clang++") == 0 ||
           (starts_with(name, "clang-") && isdigit((unsigned char)name[6]));
}

static const char *role_of(const char *program, char *const *words) {
    const char *name = base_name(program);
    if (strcmp(name, "cicc") == 0 || strcmp(name, "fatbinary") == 0)
        return name;
    /* Triton has a ptxas-blackwell too. */
    if (starts_with(name, "ptxas"))
        return "ptxas";
    if (is_clang(name) && HAS_ANY(words, "-S") && !HAS_ANY(words, "-emit-llvm")) {
        if (HAS_ANY(words, "-cc1"))
            return HAS_ANY(words, "nvptx*") ? "clang" : NULL;
        if ((compiles_cuda(words) || HAS_ANY(words, "nvptx*", "--target=nvptx*")) &&
            !HAS_ANY(words, "-fno-integrated-cc1"))
            return "clang-driver";
    }
    return is_unwrapped_cache(program, words) ? "cache" : NULL;
}

/* Here rather than for the whole command, which may set PYTHONPATH anew at any depth. */
static void add_python_hook(void) {
    char folder[PATH_MAX];
    const char *old = getenv("PYTHONPATH");
    char *paths = NULL;
    if (!find_own_file(folder, "python") || (old && starts_with(old, folder)) ||
        asprintf(&paths, old && *old ? "%s:%s" : "%s", folder, old) < 0)
        return;
    setenv("PYTHONPATH", paths, 1);
    free(paths);
}

/* glibc gives a constructor the arguments of main. */
__attribute__((constructor)) static void recognise_program(int count, char **words) {
    find_own_path();
    char program[PATH_MAX];
    ssize_t length = readlink("/proc/self/exe", program, sizeof program - 1);
    if (length <= 0 || count <= 0 || getenv(SMF_WRAPPED) ||
        (!getenv(SMF_SESSION) && !getenv(SMF_RUN_SESSION)))
        return;
    program[length] = '\0';
    is_nvlink = strcmp(base_name(program), "nvlink") == 0;
    if (starts_with(base_name(program), "python"))
        add_python_hook();

    const char *role = getenv(SMF_SESSION) ? role_of(program, words) : NULL;
    char wrapper[PATH_MAX];
    if (!role || !find_own_file(wrapper, "wrap"))
        return;
    char *wrapped[count_words(words) + 4];
    wrap_words(wrapped, wrapper, role, program, words);
    execv(wrapper, wrapped);
    perror("smemfix: warning: a compiler runs unchecked, since its wrapper does not start");
    char mark[PATH_MAX];
    if (snprintf(mark, sizeof mark, "%s/" SMF_NOTHING_LOST, getenv(SMF_SESSION)) < PATH_MAX)
        unlink(mark);
}

/* Under sccache this library comes by LD_AUDIT, only for its constructor. Zero unloads it again. */
unsigned
la_version(unsigned version) { // NOLINT(readability-inconsistent-declaration-parameter-name)
    (void)version;
    return 0;
}
