/* What the library's tests share. */
#ifndef TEST_MODULE_H
#define TEST_MODULE_H

#include "read_file.h"
#include "smemfix.h"

#include <llvm-c/Analysis.h>
#include <llvm-c/Core.h>
#include <llvm-c/IRReader.h>
#include <string.h>

static inline void expect_at(bool holds, const char *condition, int line) {
    if (holds)
        return;
    fprintf(stderr, "line %d: expected %s\n", line, condition);
    exit(1);
}

#define EXPECT(condition) expect_at(condition, #condition, __LINE__)

/* In a context of its own. */
static inline LLVMModuleRef parse_module(const char *text) {
    LLVMMemoryBufferRef buffer =
        LLVMCreateMemoryBufferWithMemoryRangeCopy(text, strlen(text), "test");
    LLVMModuleRef module = NULL;
    EXPECT(!LLVMParseIRInContext(LLVMContextCreate(), buffer, &module, NULL));
    return module;
}

static inline void dispose_module(LLVMModuleRef module) {
    LLVMContextDispose(LLVMGetModuleContext(module));
}

static inline bool prints_as(LLVMModuleRef module, const char *expected) {
    char *printed = LLVMPrintModuleToString(module);
    bool is_same = strcmp(printed, expected) == 0;
    LLVMDisposeMessage(printed);
    return is_same;
}

#endif
