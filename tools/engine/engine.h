/* An engine is the library linked to one private, hidden LLVM, as a module of its own. The tool and
 * the drop-in load the one that their input needs. */
#ifndef SMF_ENGINE_H
#define SMF_ENGINE_H

#include "smemfix.h"

#ifdef __cplusplus
extern "C" {
#endif

struct smf_read_error {
    bool was_parsed; /* so the verifier rejected it */
    unsigned line, column;
    char message[1024];
};

struct smf_engine {
    const char *smemfix_version;
    const char *llvm_version;
    unsigned llvm_major;

    /* Into a context of its own, and verified. Returns NULL with `error` filled in. */
    LLVMModuleRef (*read)(const char *bytes, size_t size, bool is_bitcode,
                          struct smf_read_error *error);
    void (*dispose)(LLVMModuleRef module);
    /* For the caller to free; NULL if the module no longer verifies, or when out of memory. */
    char *(*write)(LLVMModuleRef module, bool as_bitcode, size_t *size);

    smemfix_status (*add_module)(smemfix_options *options, LLVMModuleRef module);
    smemfix_status (*check)(LLVMModuleRef module, const smemfix_options *options,
                            smemfix_report **report);
    smemfix_status (*fix)(LLVMModuleRef module, const smemfix_options *options,
                          smemfix_report **report);

    /* The name of an instruction's function; NULL for any other value. */
    const char *(*function_around)(LLVMValueRef value);
    /* That function's loads, stores, atomics and calls, in order, less those of debug intrinsics.
     * Returns how many it has, which may be more than `capacity`. */
    size_t (*list_accesses)(LLVMValueRef instruction, LLVMValueRef *accesses, size_t capacity);

    /* `handler` must not return. */
    void (*on_fatal_error)(void (*handler)(const char *reason));
};

/* An engine's only export. */
const struct smf_engine *smemfix_engine(void);

/* The only export of the code generator, a module of its own because it is large and only `layout`
 * needs it. `arch` may be NULL. Returns PTX for the caller to free, or NULL with `error` set. */
char *smemfix_compile(const char *bytes, size_t size, bool is_bitcode, const char *arch,
                      void (*on_fatal_error)(const char *reason), struct smf_read_error *error);

#ifdef __cplusplus
}
#endif

#endif
