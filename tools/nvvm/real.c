#include "nvvm/real.h"

#include "locate/locate.h"

#include <dlfcn.h>
#include <limits.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Exported, so that no copy of the drop-in is taken for the real library. */
const char smemfix_drop_in[] = "smemfix";

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static atomic_bool is_settled;
static void *real_library;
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

static void load(void *library) {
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
}

/* Only the first call counts, and only it returns true. */
static bool settle(void *library) {
    pthread_mutex_lock(&lock);
    bool is_first = !is_settled;
    if (is_first && library) {
        real_library = library;
        load(library);
    }
    is_settled = true;
    pthread_mutex_unlock(&lock);
    return is_first;
}

bool smemfix_adopt(const char *path) {
    void *library = dlopen(path, RTLD_LAZY | RTLD_NOLOAD);
    if (!library)
        return false;
    bool is_real = dlsym(library, "nvvmCreateProgram") && !dlsym(library, "smemfix_drop_in");
    /* The reference that is kept holds the library in place, should the client close it. */
    if (!is_real || !settle(library))
        dlclose(library);
    return is_real && library == real_library;
}

const struct real_nvvm *real_nvvm(void) {
    static const struct smf_library libnvvm = {
        .soname = "libnvvm.so.4",
        .variable = "SMEMFIX_LIBNVVM",
        .export = "nvvmCreateProgram",
        .in_wheels = "nvidia/{cu13/lib,cuda_nvcc/nvvm/lib64}",
        .in_toolkit = "nvvm/lib64",
    };
    /* The search must hold no lock. No program exists yet whose log could take the message. */
    if (!is_settled && settle(smf_open_real(&libnvvm)) && !real_library)
        fprintf(stderr, "smemfix: error: cannot find NVIDIA's %s; set %s to its path\n",
                libnvvm.soname, libnvvm.variable);
    return real_library ? &functions : NULL;
}

int real_add(nvvm_program handle, const struct added_module *module) {
    return (module->is_lazy ? real_nvvm()->add_lazily
                            : real_nvvm()->add)(handle, module->bytes, module->size, module->name);
}
