/* An LLVM module as a unit. */
#ifndef SMF_MODULE_H
#define SMF_MODULE_H

#include "model/unit.h"
#include "llvm/accessors.h"

enum { SMF_GENERIC_SPACE = 0, SMF_SHARED_SPACE = 3 };

/* Every origin in it is an LLVMValueRef. */
struct smf_module {
    struct smf_unit unit; /* first, so that the format's functions can get here from it */
    LLVMModuleRef llvm;
    LLVMTargetDataRef layout;
    struct smf_sized_type *recent_sizes; /* LLVM works a size out anew each time it is asked */
    struct smf_map annotated_kernels;
    struct smf_map nodes; /* of the call graph: by function, or by a global that holds an address */
    struct smf_names *assembly_words; /* see llvm/assembly.h */
};

static inline struct smf_module *smf_module_of(struct smf_unit *unit) {
    return (struct smf_module *)unit;
}

bool smf_is_shared_global(LLVMValueRef global);

bool smf_module_is_kernel(const struct smf_module *module, LLVMValueRef function);

/* The bytes that a value of this type takes in memory; 0 for an opaque or scalable type. */
uint64_t smf_module_size_of(const struct smf_module *module, LLVMTypeRef type);

#endif
