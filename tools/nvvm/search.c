#include "nvvm/search.h"

#include <dlfcn.h>
#include <glob.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>

#define WHEELS "nvidia/{cu13/lib,cuda_nvcc/nvvm/lib64}"

static const char in_toolkit[] = "{.,nvvm/lib64,lib64,lib}";
static const char in_python[] = "{lib,lib64,local/lib}/python3*/{site,dist}-packages/" WHEELS;

/* `folder` is taken as it is, and `pattern` as a glob. */
static bool search(const char *folder, size_t length, const char *pattern, path_acceptor *accept) {
    char full[2 * PATH_MAX + 256];
    size_t used = 0;
    for (size_t i = 0; i < length && i < PATH_MAX; i++) {
        if (strchr("\\*?[]{},", folder[i]))
            full[used++] = '\\';
        full[used++] = folder[i];
    }
    snprintf(full + used, sizeof full - used, "/%s/libnvvm.so.4", pattern);
    glob_t found = {0};
    bool is_accepted = false;
    if (glob(full, GLOB_BRACE, NULL, &found) == 0)
        for (size_t i = 0; i < found.gl_pathc && !is_accepted; i++)
            is_accepted = accept(found.gl_pathv[i]);
    globfree(&found);
    return is_accepted;
}

bool search_folder(const char *folder, path_acceptor *accept) {
    return search(folder, strlen(folder), in_toolkit, accept) ||
           search(folder, strlen(folder), in_python, accept);
}

/* In each folder of a list with colons. */
static bool search_variable(const char *name, const char *pattern, path_acceptor *accept) {
    for (const char *list = getenv(name); list && *list; list += *list == ':') {
        size_t length = strcspn(list, ":");
        if (length && search(list, length, pattern, accept))
            return true;
        list += length;
    }
    return false;
}

/* By the path that the program was started with, since a virtual environment's is a link. */
static bool search_beside_program(const char *pattern, path_acceptor *accept) {
    const char *program = (const char *)getauxval(AT_EXECFN); // NOLINT(performance-no-int-to-ptr)
    const char *slash = program ? strrchr(program, '/') : NULL;
    char prefix[PATH_MAX];
    return slash &&
           snprintf(prefix, sizeof prefix, "%.*s/..", (int)(slash - program), program) < PATH_MAX &&
           search(prefix, strlen(prefix), pattern, accept);
}

/* The program's run path, LD_LIBRARY_PATH and the system's folders. */
static bool search_like_the_loader(path_acceptor *accept) {
    void *program = dlopen(NULL, RTLD_LAZY);
    Dl_serinfo size;
    Dl_serinfo *folders =
        program && dlinfo(program, RTLD_DI_SERINFOSIZE, &size) == 0 ? malloc(size.dls_size) : NULL;
    bool is_accepted = false;
    if (folders && dlinfo(program, RTLD_DI_SERINFOSIZE, folders) == 0 &&
        dlinfo(program, RTLD_DI_SERINFO, folders) == 0) {
        const Dl_serpath *paths = folders->dls_serpath;
        for (unsigned i = 0; i < folders->dls_cnt && !is_accepted; i++)
            is_accepted = search(paths[i].dls_name, strlen(paths[i].dls_name), ".", accept);
    }
    free(folders);
    return is_accepted;
}

static bool search_python(path_acceptor *accept) {
    return search_variable("PYTHONPATH", WHEELS, accept) ||
           search_beside_program(in_python, accept) ||
           search_variable("VIRTUAL_ENV", in_python, accept) ||
           search_variable("CONDA_PREFIX", in_python, accept) ||
           search_variable("HOME", ".local/lib/python3*/site-packages/" WHEELS, accept);
}

bool search_usual_places(path_acceptor *accept) {
    static const char *const prefixes[] = {"CUDA_HOME", "CUDA_PATH", "CUDA_ROOT", "CONDA_PREFIX"};
    bool is_python = dlsym(RTLD_DEFAULT, "Py_Initialize");
    if ((is_python && search_python(accept)) || search_like_the_loader(accept))
        return true;
    for (size_t i = 0; i < sizeof prefixes / sizeof *prefixes; i++)
        if (search_variable(prefixes[i], in_toolkit, accept))
            return true;
    return search_beside_program(in_toolkit, accept) ||
           search_variable("PATH", "../nvvm/lib64", accept) ||
           search("", 0, "{usr/local/cuda,opt/cuda,usr/local/cuda-*}/{nvvm/lib64,lib64}", accept) ||
           (!is_python && search_python(accept));
}
