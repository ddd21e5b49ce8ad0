#include "engine/llvm_io.h"

#include <llvm-c/ErrorHandling.h>
#include <llvm/Config/llvm-config.h>

static void on_fatal_error(LLVMFatalErrorHandler handler) {
    LLVMResetFatalErrorHandler();
    LLVMInstallFatalErrorHandler(handler);
}

const struct smf_engine *smemfix_engine(void) {
    static const struct smf_engine engine = {
        .smemfix_version = SMEMFIX_VERSION,
        .llvm_version = LLVM_VERSION_STRING,
        .llvm_major = LLVM_VERSION_MAJOR,
        .read = smf_llvm_read,
        .dispose = smf_llvm_dispose,
        .write = smf_llvm_write,
        .add_module = smemfix_options_add_module,
        .check = smemfix_module_check,
        .fix = smemfix_module_fix,
        .on_fatal_error = on_fatal_error,
    };
    return &engine;
}
