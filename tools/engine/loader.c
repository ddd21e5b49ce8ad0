#include "engine/loader.h"

#include "engine/bitcode.h"

#include <dlfcn.h>
#include <limits.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>

const unsigned smf_llvm_majors[] = {SMF_TYPED_POINTER_LLVM, 21, 22, 0};

enum { MAJOR_COUNT = sizeof smf_llvm_majors / sizeof *smf_llvm_majors - 1 };

static const struct smf_engine *open_engine(const char *folder, unsigned llvm_major) {
    char path[PATH_MAX + 32];
    snprintf(path, sizeof path, "%s/engine-%u.so", folder, llvm_major);
    void *library = dlopen(path, RTLD_LAZY | RTLD_LOCAL);
    const struct smf_engine *(*entry)(void) = NULL;
    *(void **)&entry = library ? dlsym(library, "smemfix_engine") : NULL;
    const struct smf_engine *engine = entry ? entry() : NULL;
    /* Options and reports cross this boundary, so both sides must be one release. */
    return engine && strcmp(engine->smemfix_version, SMEMFIX_VERSION) == 0 ? engine : NULL;
}

const struct smf_engine *smf_load_engine(const char *folder, unsigned llvm_major) {
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    static const struct smf_engine *engines[MAJOR_COUNT];
    const struct smf_engine *engine = NULL;
    pthread_mutex_lock(&lock);
    for (size_t i = 0; i < MAJOR_COUNT; i++) {
        if (smf_llvm_majors[i] != llvm_major)
            continue;
        if (!engines[i])
            engines[i] = open_engine(folder, llvm_major);
        engine = engines[i];
    }
    pthread_mutex_unlock(&lock);
    return engine;
}

/* Outside comments and strings, only a typed pointer has a star. */
static bool has_typed_pointers(const char *at, const char *end) {
    if (!memchr(at, '*', (size_t)(end - at)))
        return false;
    for (; at && at < end; at = at ? at + 1 : NULL) {
        if (*at == '*')
            return true;
        if (*at == '"' || *at == ';' || *at == '/')
            at = memchr(at + 1, *at == ';' ? '\n' : *at, (size_t)(end - at - 1));
    }
    return false;
}

struct smf_ir smf_ir_identify(const char *bytes, size_t size) {
    struct smf_ir ir = {.bytes = bytes, .size = size, .is_bitcode = smf_is_bitcode(bytes, size)};
    /* Bitcode is made of whole words. */
    while (ir.size && !bytes[ir.size - 1] && (!ir.is_bitcode || ir.size % 4))
        ir.size--;
    if (ir.is_bitcode) {
        struct smf_bitcode_summary summary = smf_summarize_bitcode(ir.bytes, ir.size);
        ir.llvm_major = summary.llvm_major;
        ir.may_have_shared_variables = summary.may_have_shared_variables;
        return ir;
    }
    if (ir.size >= 3 && memcmp(bytes, "\xef\xbb\xbf", 3) == 0) {
        ir.bytes += 3;
        ir.size -= 3;
    }
    static const char shared[] = "addrspace(3)";
    ir.may_have_shared_variables = memmem(ir.bytes, ir.size, shared, sizeof shared - 1);
    ir.llvm_major = has_typed_pointers(ir.bytes, ir.bytes + ir.size) ? SMF_TYPED_POINTER_LLVM : 0;
    return ir;
}

static bool may_read(const struct smf_ir *ir, const struct smf_ir_reading *reading, size_t index) {
    unsigned major = smf_llvm_majors[index];
    if (reading->only_llvm)
        return major == reading->only_llvm;
    if (major == SMF_TYPED_POINTER_LLVM)
        return ir->llvm_major ? ir->llvm_major <= major : ir->is_bitcode;
    return major >= ir->llvm_major || index == MAJOR_COUNT - 1;
}

/* The LLVM that got farthest is most likely the input's own. */
static bool got_farther(const struct smf_read_error *error, const struct smf_read_error *than) {
    if (!*than->message || error->was_parsed != than->was_parsed)
        return !*than->message || error->was_parsed;
    return error->line > than->line || (error->line == than->line && error->column > than->column);
}

bool smf_ir_read(struct smf_ir *ir, const struct smf_ir_reading *reading) {
    ir->error = (struct smf_read_error){0};
    for (size_t i = 0; i < MAJOR_COUNT && !ir->module; i++) {
        ir->engine =
            may_read(ir, reading, i) ? smf_load_engine(reading->folder, smf_llvm_majors[i]) : NULL;
        if (!ir->engine)
            continue;
        if (reading->on_fatal_error)
            ir->engine->on_fatal_error(reading->on_fatal_error);
        struct smf_read_error error;
        ir->module = ir->engine->read(ir->bytes, ir->size, ir->is_bitcode, &error);
        if (!ir->module && got_farther(&error, &ir->error))
            ir->error = error;
    }
    if (!ir->module && !*ir->error.message)
        snprintf(ir->error.message, sizeof ir->error.message,
                 "this installation has no LLVM that reads it");
    return ir->module;
}

bool smf_ir_keeps_dialect(const struct smf_ir *ir) {
    return !ir->llvm_major || ir->llvm_major >= ir->engine->llvm_major ||
           ir->engine->llvm_major == SMF_TYPED_POINTER_LLVM;
}

void smf_ir_dispose(struct smf_ir *ir) {
    if (ir->module)
        ir->engine->dispose(ir->module);
    ir->module = NULL;
}
