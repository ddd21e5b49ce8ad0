/* no_memory FILE...: fails each of the library's allocations in turn. The call must say so, and
 * leave a module that verifies and that a later call can still repair.
 *
 * It is linked to a copy of the library in which they are renamed, since LLVM's own allocations
 * cannot be allowed to fail. */
#include "module.h"

static long allocations_left = -1;

void *failing_malloc(size_t size);
void *failing_realloc(void *memory, size_t size);

void *failing_malloc(size_t size) {
    return allocations_left-- == 0 ? NULL : malloc(size);
}

void *failing_realloc(void *memory, size_t size) {
    return allocations_left-- == 0 ? NULL : realloc(memory, size);
}

/* `module` is NULL for PTX. */
static smemfix_status repair(LLVMModuleRef module, const char *text) {
    smemfix_options *options = smemfix_options_new();
    smemfix_status status =
        options ? smemfix_options_parse(options, "keep=a align=64") : SMEMFIX_OUT_OF_MEMORY;
    if (status == SMEMFIX_OK)
        status = module ? smemfix_options_add_module(options, module)
                        : smemfix_options_add_ptx(options, text, strlen(text));
    smemfix_report *report = NULL;
    if (status == SMEMFIX_OK)
        status = module ? smemfix_module_fix(module, options, &report)
                        : smemfix_ptx_fix(text, strlen(text), options, &report);
    EXPECT(!report == (status != SMEMFIX_OK));
    smemfix_report_free(report);
    smemfix_options_free(options);
    return status;
}

static long count_failures(const char *text) {
    for (long allowed = 0;; allowed++) {
        LLVMModuleRef module =
            strstr(text, ".version ") && !strstr(text, "define ") ? NULL : parse_module(text);
        allocations_left = allowed;
        smemfix_status status = repair(module, text);
        bool did_fail = allocations_left < 0;
        allocations_left = -1;
        EXPECT(status == (did_fail ? SMEMFIX_OUT_OF_MEMORY : SMEMFIX_OK));
        EXPECT(!module || !LLVMVerifyModule(module, LLVMPrintMessageAction, NULL));
        EXPECT(repair(module, text) == SMEMFIX_OK);
        if (module)
            dispose_module(module);
        if (!did_fail)
            return allowed;
    }
}

int main(int argc, char **argv) {
    for (int i = 1; i < argc; i++) {
        size_t size = 0;
        char *text = read_file(argv[i], &size);
        long failures = count_failures(text);
        printf("%s: %ld allocations failed in turn\n", argv[i], failures);
        EXPECT(failures > 5);
        free(text);
    }
    return argc < 2;
}
