#include "nvvm/real.h"

#include "nvvm/search.h"

#include <dlfcn.h>
#include <limits.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Exported, so that no copy of the drop-in is taken for the real library. */
const char smemfix_drop_in[] = "smemfix";

static struct real_nvvm functions;
static char folder[PATH_MAX];

/* Before the host can change directory, since the path may be relative. */
__attribute__((constructor)) static void find_own_folder(void) {
    Dl_info self;
    char *slash =
        dladdr(folder, &self) && realpath(self.dli_fname, folder) ? strrchr(folder, '/') : NULL;
    if (slash)
        *slash = '\0';
}

const char *own_folder(void) {
    return folder;
}

static bool load(const char *path) {
    void *library = dlopen(path, RTLD_LAZY | RTLD_LOCAL);
    if (!library)
        return false;
    if (dlsym(library, "smemfix_drop_in") || !dlsym(library, "nvvmCreateProgram")) {
        dlclose(library);
        return false;
    }
    const struct {
        void *member;
        const char *name;
    } exports[] = {
        {(void *)&functions.get_error_string, "nvvmGetErrorString"},
        {(void *)&functions.version, "nvvmVersion"},
        {(void *)&functions.ir_version, "nvvmIRVersion"},
        {(void *)&functions.llvm_version, "nvvmLLVMVersion"},
        {(void *)&functions.create, "nvvmCreateProgram"},
        {(void *)&functions.destroy, "nvvmDestroyProgram"},
        {(void *)&functions.add, "nvvmAddModuleToProgram"},
        {(void *)&functions.add_lazily, "nvvmLazyAddModuleToProgram"},
        {(void *)&functions.compile, "nvvmCompileProgram"},
        {(void *)&functions.verify, "nvvmVerifyProgram"},
        {(void *)&functions.result_size, "nvvmGetCompiledResultSize"},
        {(void *)&functions.result, "nvvmGetCompiledResult"},
        {(void *)&functions.log_size, "nvvmGetProgramLogSize"},
        {(void *)&functions.log, "nvvmGetProgramLog"},
        {(void *)&functions.handle, "__nvvmHandle"},
        {(void *)&functions.handle_target, "__nvvmHandleTarget"},
        {(void *)&functions.disable_concurrency, "nvvmDisableConcurrentAPI"},
    };
    for (size_t i = 0; i < sizeof exports / sizeof *exports; i++)
        *(void **)exports[i].member = dlsym(library, exports[i].name);
    return true;
}

/* No program exists yet whose log could take these messages. */
static void find_real(void) {
    const char *chosen = getenv("SMEMFIX_LIBNVVM");
    if (chosen && *chosen) {
        if (load(chosen) || search_folder(chosen, load))
            return;
        fprintf(stderr,
                "smemfix: warning: SMEMFIX_LIBNVVM=%s is not NVIDIA's libNVVM; looking elsewhere\n",
                chosen);
    }
    if (!search_usual_places(load))
        fputs(
            "smemfix: error: cannot find NVIDIA's libnvvm.so.4; set SMEMFIX_LIBNVVM to its path\n",
            stderr);
}

const struct real_nvvm *real_nvvm(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, find_real);
    return functions.create ? &functions : NULL;
}
