/* The real libNVVM. */
#ifndef SMF_REAL_H
#define SMF_REAL_H

#include "nvvm/nvvm_api.h"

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

/* The folder that this library was loaded from. */
const char *own_folder(void);

#endif
