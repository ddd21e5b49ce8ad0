/* pass-time MODULE fix|late|verify: prints the seconds of one run of the pass, and its peak heap in
 * bytes. `late` is the plugin's second run, after optimisation. `verify` runs LLVM's verifier
 * instead, to show what the machine's caches do to any walk over the module. */
#include "../library/module.h"
#include "clock.h"

#include <malloc.h>

static size_t heap_bytes, peak_heap_bytes;

/* As in library/no_memory.c, the library's own calls are renamed to these. */
void *counting_malloc(size_t size);
void *counting_realloc(void *memory, size_t size);
void counting_free(void *memory);

static void *count(void *memory) {
    heap_bytes += malloc_usable_size(memory);
    if (heap_bytes > peak_heap_bytes)
        peak_heap_bytes = heap_bytes;
    return memory;
}

static void *discount(void *memory) {
    size_t size = malloc_usable_size(memory);
    heap_bytes -= size < heap_bytes ? size : heap_bytes;
    return memory;
}

void *counting_malloc(size_t size) {
    return count(malloc(size));
}

void *counting_realloc(void *memory, size_t size) {
    return count(realloc(discount(memory), size));
}

void counting_free(void *memory) {
    free(discount(memory));
}

int main(int argc, char **argv) {
    EXPECT(argc == 3);
    size_t size = 0;
    char *bytes = read_file(argv[1], &size);
    LLVMModuleRef module = parse_module(bytes);
    smemfix_options *options = smemfix_options_new();
    if (strcmp(argv[2], "late") == 0)
        smemfix_options_set_stage(options, SMEMFIX_STAGE_AFTER_OPTIMIZATION);

    double start = seconds();
    smemfix_report *report = NULL;
    if (strcmp(argv[2], "verify") == 0)
        EXPECT(!LLVMVerifyModule(module, LLVMPrintMessageAction, NULL));
    else
        EXPECT(smemfix_module_fix(module, options, &report) == SMEMFIX_OK);
    smemfix_report_free(report);
    printf("%.7f %zu\n", seconds() - start, peak_heap_bytes);
    smemfix_options_free(options);
    dispose_module(module);
    free(bytes);
    return 0;
}
