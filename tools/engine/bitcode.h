/* A look at the start of a bitcode file, without loading any LLVM: which one to load is the
 * question, and libdevice, which comes with most programs, needs none. */
#ifndef SMF_BITCODE_H
#define SMF_BITCODE_H

#include <stdbool.h>
#include <stddef.h>

struct smf_bitcode_summary {
    unsigned llvm_major; /* of its producer; 0 if it does not say */
    bool may_have_shared_variables;
};

bool smf_is_bitcode(const char *bytes, size_t size);
struct smf_bitcode_summary smf_summarize_bitcode(const char *bytes, size_t size);

#endif
