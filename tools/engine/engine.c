#include "engine/llvm_io.h"

#include <llvm-c/Core.h>
#include <llvm-c/ErrorHandling.h>
#include <llvm/Config/llvm-config.h>

/* An intrinsic that is not declared is valid only under the name that the parser knows. */
static LLVMModuleRef read_module(const char *bytes, size_t size, bool is_bitcode,
                                 struct smf_read_error *error) {
    LLVMModuleRef module = smf_llvm_read(bytes, size, is_bitcode,
                                         SMF_PRESERVE_ANNOTATIONS | SMF_PRESERVE_INTRINSICS, error);
    return module ? module
                  : smf_llvm_read(bytes, size, is_bitcode, SMF_PRESERVE_ANNOTATIONS, error);
}

static LLVMValueRef function_of(LLVMValueRef instruction) {
    return LLVMGetBasicBlockParent(LLVMGetInstructionParent(instruction));
}

static const char *function_around(LLVMValueRef value) {
    size_t length = 0;
    return LLVMIsAInstruction(value) ? LLVMGetValueName2(function_of(value), &length) : NULL;
}

static bool is_access(LLVMValueRef instruction) {
    LLVMOpcode opcode = LLVMGetInstructionOpcode(instruction);
    return opcode == LLVMLoad || opcode == LLVMStore || opcode == LLVMAtomicRMW ||
           opcode == LLVMAtomicCmpXchg ||
           (opcode == LLVMCall && !LLVMIsADbgInfoIntrinsic(instruction));
}

static size_t list_accesses(LLVMValueRef instruction, LLVMValueRef *accesses, size_t capacity) {
    size_t count = 0;
    for (LLVMBasicBlockRef block = LLVMGetFirstBasicBlock(function_of(instruction)); block;
         block = LLVMGetNextBasicBlock(block))
        for (LLVMValueRef each = LLVMGetFirstInstruction(block); each;
             each = LLVMGetNextInstruction(each)) {
            if (!is_access(each))
                continue;
            if (count < capacity)
                accesses[count] = each;
            count++;
        }
    return count;
}

static void on_fatal_error(LLVMFatalErrorHandler handler) {
    LLVMResetFatalErrorHandler();
    LLVMInstallFatalErrorHandler(handler);
}

const struct smf_engine *smemfix_engine(void) {
    static const struct smf_engine engine = {
        .smemfix_version = SMEMFIX_VERSION,
        .llvm_version = LLVM_VERSION_STRING,
        .llvm_major = LLVM_VERSION_MAJOR,
        .read = read_module,
        .dispose = smf_llvm_dispose,
        .write = smf_llvm_write,
        .add_module = smemfix_options_add_module,
        .check = smemfix_module_check,
        .fix = smemfix_module_fix,
        .function_around = function_around,
        .list_accesses = list_accesses,
        .on_fatal_error = on_fatal_error,
    };
    return &engine;
}
