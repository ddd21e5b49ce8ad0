/* Compiles IR to PTX as `llc -O2` does, for `smemfix layout`. */
#include "engine/llvm_io.h"

#include <llvm-c/ErrorHandling.h>
#include <llvm-c/TargetMachine.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const char *arch_needed_for(LLVMValueRef function) {
    static const struct {
        const char *prefix, *arch;
    } families[] = {{"llvm.nvvm.wgmma.", "sm_90a"}, {"llvm.nvvm.tcgen05.", "sm_100a"}};
    size_t length = 0;
    const char *name = LLVMGetValueName2(function, &length);
    for (size_t i = 0; length && i < sizeof families / sizeof *families; i++)
        if (strncmp(name, families[i].prefix, strlen(families[i].prefix)) == 0)
            return families[i].arch;
    return NULL;
}

/* Leaves `value` as it is if no function names an architecture or needs a special one. */
static void find_arch(LLVMModuleRef module, char *value, size_t size) {
    static const char key[] = "target-cpu";
    for (LLVMValueRef each = LLVMGetFirstFunction(module); each; each = LLVMGetNextFunction(each)) {
        LLVMAttributeRef attribute = LLVMGetStringAttributeAtIndex(
            each, (LLVMAttributeIndex)LLVMAttributeFunctionIndex, key, sizeof key - 1);
        unsigned length = 0;
        const char *text = attribute ? LLVMGetStringAttributeValue(attribute, &length) : "";
        if (length > 3 && strncmp(text, "sm_", 3) == 0) {
            snprintf(value, size, "%.*s", (int)length, text);
            return;
        }
        const char *needed = arch_needed_for(each);
        if (needed)
            snprintf(value, size, "%s", needed);
    }
}

static void keep_first_error(LLVMDiagnosticInfoRef diagnostic, void *context) {
    struct smf_read_error *error = context;
    if (LLVMGetDiagInfoSeverity(diagnostic) != LLVMDSError || *error->message)
        return;
    char *description = LLVMGetDiagInfoDescription(diagnostic);
    snprintf(error->message, sizeof error->message, "%s", description);
    LLVMDisposeMessage(description);
}

static LLVMTargetMachineRef create_machine(LLVMModuleRef module, const char *arch,
                                           struct smf_read_error *error) {
    if (!*LLVMGetTarget(module))
        LLVMSetTarget(module, "nvptx64-nvidia-cuda");
    const char *triple = LLVMGetTarget(module);
    LLVMTargetRef target = NULL;
    if (LLVMGetTargetFromTriple(triple, &target, NULL)) {
        snprintf(error->message, sizeof error->message,
                 "the module is for %s, which has no shared window", triple);
        return NULL;
    }
    char cpu[32] = "sm_90";
    if (arch)
        snprintf(cpu, sizeof cpu, "sm_%s", strchr(arch, '_') + 1);
    else
        find_arch(module, cpu, sizeof cpu);
    /* The newest PTX, so that every intrinsic can be selected. */
    return LLVMCreateTargetMachine(target, triple, cpu, SMF_NEWEST_PTX, LLVMCodeGenLevelDefault,
                                   LLVMRelocDefault, LLVMCodeModelDefault);
}

static char *emit(LLVMTargetMachineRef machine, LLVMModuleRef module,
                  struct smf_read_error *error) {
    LLVMContextSetDiagnosticHandler(LLVMGetModuleContext(module), keep_first_error, error);
    char *message = NULL;
    LLVMMemoryBufferRef buffer = NULL;
    if (LLVMTargetMachineEmitToMemoryBuffer(machine, module, LLVMAssemblyFile, &message, &buffer))
        snprintf(error->message, sizeof error->message, "%s", message);
    char *ptx =
        *error->message ? NULL : strndup(LLVMGetBufferStart(buffer), LLVMGetBufferSize(buffer));
    LLVMDisposeMessage(message);
    LLVMDisposeMemoryBuffer(buffer);
    return ptx;
}

char *smemfix_compile(const char *bytes, size_t size, bool is_bitcode, const char *arch,
                      void (*on_fatal_error)(const char *reason), struct smf_read_error *error) {
    LLVMInstallFatalErrorHandler(on_fatal_error);
    LLVMInitializeNVPTXTargetInfo();
    LLVMInitializeNVPTXTarget();
    LLVMInitializeNVPTXTargetMC();
    LLVMInitializeNVPTXAsmPrinter();

    LLVMModuleRef module = smf_llvm_read(bytes, size, is_bitcode, 0, error);
    if (!module)
        return NULL;

    LLVMTargetMachineRef machine = create_machine(module, arch, error);
    char *ptx = machine ? emit(machine, module, error) : NULL;
    LLVMDisposeTargetMachine(machine);
    smf_llvm_dispose(module);
    return ptx;
}
