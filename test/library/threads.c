/* threads MODULE.ll: threads with their own contexts and shared options all get one result. */
#include "module.h"

#include <pthread.h>

enum { THREADS = 8, ROUNDS = 25 };

struct work {
    const char *text;
    const smemfix_options *options;
    const char *expected;
};

static LLVMModuleRef repaired(const struct work *work) {
    LLVMModuleRef module = parse_module(work->text);
    smemfix_report *report = NULL;
    EXPECT(smemfix_module_fix(module, work->options, &report) == SMEMFIX_OK);
    EXPECT(smemfix_report_changed(report));
    smemfix_report_free(report);
    return module;
}

static void *repeat(void *context) {
    const struct work *work = context;
    for (int round = 0; round < ROUNDS; round++) {
        LLVMModuleRef module = repaired(work);
        EXPECT(prints_as(module, work->expected));
        dispose_module(module);
    }
    return NULL;
}

int main(int argc, char **argv) {
    EXPECT(argc == 2);
    size_t size = 0;
    char *text = read_file(argv[1], &size);
    smemfix_options *options = smemfix_options_new();
    EXPECT(smemfix_options_parse(options, "align=256 keep=nothing") == SMEMFIX_OK);
    struct work work = {text, options, NULL};
    LLVMModuleRef module = repaired(&work);
    char *expected = LLVMPrintModuleToString(module);
    work.expected = expected;

    pthread_t threads[THREADS];
    for (int i = 0; i < THREADS; i++)
        EXPECT(pthread_create(&threads[i], NULL, repeat, &work) == 0);
    for (int i = 0; i < THREADS; i++)
        EXPECT(pthread_join(threads[i], NULL) == 0);

    LLVMDisposeMessage(expected);
    dispose_module(module);
    smemfix_options_free(options);
    free(text);
    return 0;
}
