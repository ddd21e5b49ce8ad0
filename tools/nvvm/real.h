/* The real libNVVM. */
#ifndef SMF_REAL_H
#define SMF_REAL_H

#include "nvvm/nvvm_api.h"

#include <stdbool.h>
#include <stdint.h>

/* For the exports that NVIDIA does not document: whatever integers and pointers they take arrive in
 * these six registers. */
typedef intptr_t private_function(intptr_t, intptr_t, intptr_t, intptr_t, intptr_t, intptr_t);

/* A member is NULL if this release lacks the export. */
struct real_nvvm {
    __typeof__(&nvvmGetErrorString) get_error_string;
    __typeof__(&nvvmVersion) version;
    __typeof__(&nvvmIRVersion) ir_version;
    __typeof__(&nvvmLLVMVersion) llvm_version;
    __typeof__(&nvvmCreateProgram) create;
    __typeof__(&nvvmDestroyProgram) destroy;
    __typeof__(&nvvmAddModuleToProgram) add, add_lazily;
    __typeof__(&nvvmCompileProgram) compile, verify;
    __typeof__(&nvvmGetCompiledResultSize) result_size, log_size;
    __typeof__(&nvvmGetCompiledResult) result, log;
    private_function *handle, *handle_target, *disable_concurrency;
};

/* Loads it at the first call. NULL if there is none. */
const struct real_nvvm *real_nvvm(void);

struct added_module {
    const char *name; /* as the client gave it, so it may be NULL */
    const char *bytes;
    size_t size;
    bool is_lazy;
};

int real_add(nvvm_program handle, const struct added_module *module);

/* Exported for `smemfix exec`, which lets the client load a libNVVM and then names it here. Returns
 * whether that one is, or now becomes, the real library. */
bool smemfix_adopt(const char *path);

/* The folder that this library was loaded from. */
const char *own_folder(void);

#endif
