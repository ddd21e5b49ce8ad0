/* Reading and writing modules without the surprises of LLVM-C's calls. */
#ifndef SMF_LLVM_IO_H
#define SMF_LLVM_IO_H

#include "engine/engine.h"

#include <llvm-c/Core.h>

#ifdef __cplusplus
extern "C" {
#endif

/* As in struct smf_engine. LLVM-C's reader aborts on an invalid module with debug info, strips
 * invalid debug info, and rewrites !nvvm.annotations into a form that libNVVM may not know. */
LLVMModuleRef smf_llvm_read(const char *bytes, size_t size, bool is_bitcode,
                            struct smf_read_error *error);
/* What the reader left undone; the code generator knows only the new form. */
void smf_llvm_upgrade_annotations(LLVMModuleRef module);
void smf_llvm_dispose(LLVMModuleRef module);
char *smf_llvm_write(LLVMModuleRef module, bool as_bitcode, size_t *size);

#ifdef __cplusplus
}
#endif

#endif
