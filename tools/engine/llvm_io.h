/* Reading and writing modules without the surprises of LLVM-C's calls. */
#ifndef SMF_LLVM_IO_H
#define SMF_LLVM_IO_H

#include "engine/engine.h"

#include <llvm-c/Core.h>

#ifdef __cplusplus
extern "C" {
#endif

/* What the reader is not to rewrite into forms that the user's libNVVM may not know. */
enum { SMF_PRESERVE_ANNOTATIONS = 1, SMF_PRESERVE_INTRINSICS = 2 };

/* As in struct smf_engine. LLVM-C's reader aborts on an invalid module with debug info, strips
 * invalid debug info, and preserves nothing. */
LLVMModuleRef smf_llvm_read(const char *bytes, size_t size, bool is_bitcode, unsigned preserved,
                            struct smf_read_error *error);
void smf_llvm_dispose(LLVMModuleRef module);
char *smf_llvm_write(LLVMModuleRef module, bool as_bitcode, size_t *size);

#ifdef __cplusplus
}
#endif

#endif
