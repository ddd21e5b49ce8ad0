/* The exports that are only passed on. */
#include "nvvm/real.h"

const char *nvvmGetErrorString(int result) {
    return real_nvvm() ? real_nvvm()->get_error_string(result)
                       : "smemfix cannot find NVIDIA's libNVVM; set SMEMFIX_LIBNVVM";
}

int nvvmVersion(int *major, int *minor) {
    return real_nvvm() ? real_nvvm()->version(major, minor) : NVVM_ERROR_INVALID_INPUT;
}

int nvvmIRVersion(int *major, int *minor, int *debug_major, int *debug_minor) {
    return real_nvvm() ? real_nvvm()->ir_version(major, minor, debug_major, debug_minor)
                       : NVVM_ERROR_INVALID_INPUT;
}

/* New in 13.2. */
int nvvmLLVMVersion(const char *arch, int *major) {
    return real_nvvm() && real_nvvm()->llvm_version ? real_nvvm()->llvm_version(arch, major)
                                                    : NVVM_ERROR_INVALID_INPUT;
}

#define FORWARD_PRIVATE(name, member)                                                              \
    private_function name;                                                                         \
    intptr_t name(intptr_t a, intptr_t b, intptr_t c, intptr_t d, intptr_t e, intptr_t f) {        \
        return real_nvvm() && real_nvvm()->member ? real_nvvm()->member(a, b, c, d, e, f) : 0;     \
    }

// NOLINTBEGIN(bugprone-reserved-identifier)
FORWARD_PRIVATE(__nvvmHandle, handle)
FORWARD_PRIVATE(__nvvmHandleTarget, handle_target)
// NOLINTEND(bugprone-reserved-identifier)
FORWARD_PRIVATE(nvvmDisableConcurrentAPI, disable_concurrency)
