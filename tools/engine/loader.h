/* Chooses the engine for a piece of IR, and loads it. Thread-safe. */
#ifndef SMF_LOADER_H
#define SMF_LOADER_H

#include "engine/engine.h"

enum { SMF_TYPED_POINTER_LLVM = 7 };

/* Oldest first, and then 0. */
extern const unsigned smf_llvm_majors[];

/* NULL if this installation has none for that LLVM. Engines stay loaded. */
const struct smf_engine *smf_load_engine(const char *folder, unsigned llvm_major);

struct smf_ir {
    /* Set by smf_ir_identify. */
    const char *bytes; /* less a byte-order mark and trailing NULs */
    size_t size;
    bool is_bitcode;
    bool may_have_shared_variables;
    unsigned llvm_major; /* of what wrote it, or 7 for text with typed pointers; else 0 */

    /* Set by smf_ir_read. */
    const struct smf_engine *engine;
    LLVMModuleRef module;
    struct smf_read_error error;
};

struct smf_ir smf_ir_identify(const char *bytes, size_t size);

struct smf_ir_reading {
    const char *folder;
    unsigned only_llvm;                         /* 0 for whichever suits the input */
    void (*on_fatal_error)(const char *reason); /* may be NULL */
};

/* Tries the oldest LLVM that may do first, since each reads what older ones write. */
bool smf_ir_read(struct smf_ir *ir, const struct smf_ir_reading *reading);

/* Whether the LLVM that made the input can read what its engine writes, as far as is known. */
bool smf_ir_keeps_dialect(const struct smf_ir *ir);

void smf_ir_dispose(struct smf_ir *ir);

#endif
