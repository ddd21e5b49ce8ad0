/* libNVVM's binary interface, so that building needs no CUDA toolkit. */
#ifndef SMF_NVVM_API_H
#define SMF_NVVM_API_H

#include <stddef.h>

typedef void *nvvm_program;

enum {
    NVVM_SUCCESS = 0,
    NVVM_ERROR_OUT_OF_MEMORY = 1,
    NVVM_ERROR_PROGRAM_CREATION_FAILURE = 2,
    NVVM_ERROR_INVALID_INPUT = 4,
    NVVM_ERROR_INVALID_PROGRAM = 5,
};

const char *nvvmGetErrorString(int result);
int nvvmVersion(int *major, int *minor);
int nvvmIRVersion(int *major, int *minor, int *debug_major, int *debug_minor);
int nvvmLLVMVersion(const char *arch, int *major);
int nvvmCreateProgram(nvvm_program *handle);
int nvvmDestroyProgram(nvvm_program *handle);
int nvvmAddModuleToProgram(nvvm_program handle, const char *bytes, size_t size, const char *name);
int nvvmLazyAddModuleToProgram(nvvm_program handle, const char *bytes, size_t size,
                               const char *name);
int nvvmCompileProgram(nvvm_program handle, int option_count, const char **options);
int nvvmVerifyProgram(nvvm_program handle, int option_count, const char **options);
int nvvmGetCompiledResultSize(nvvm_program handle, size_t *size);
int nvvmGetCompiledResult(nvvm_program handle, char *buffer);
int nvvmGetProgramLogSize(nvvm_program handle, size_t *size);
int nvvmGetProgramLog(nvvm_program handle, char *buffer);

#endif
