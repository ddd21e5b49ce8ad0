/* Builds Rust-CUDA's declaration in memory, repairs it, and prints the findings and the result. */
#include <llvm-c/Core.h>
#include <smemfix.h>
#include <stdio.h>

int main(void) {
    LLVMContextRef context = LLVMContextCreate();
    LLVMModuleRef module = LLVMModuleCreateWithNameInContext("kernels", context);
    LLVMSetTarget(module, "nvptx64-nvidia-cuda");
    LLVMAddGlobalInAddressSpace(module, LLVMInt128TypeInContext(context), "dyn", 3);

    smemfix_report *report = NULL;
    if (smemfix_module_fix(module, NULL, &report) != SMEMFIX_OK)
        return 2;
    for (size_t i = 0; i < smemfix_report_count(report); i++) {
        char line[1024];
        smemfix_finding_format(smemfix_report_finding(report, i), "kernels", line, sizeof line);
        puts(line);
    }
    int status = smemfix_report_has_errors(report);
    smemfix_report_free(report);

    LLVMDumpModule(module);
    LLVMContextDispose(context);
    return status;
}
