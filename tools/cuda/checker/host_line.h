/* The place in the host's source that made a launch. */
#ifndef SMF_CUDA_HOST_LINE_H
#define SMF_CUDA_HOST_LINE_H

#include "cuda/checker/python_place.h"

/* Return addresses, innermost first, and then zeros. */
struct call_stack {
    void *frames[24];
    struct python_place python;
};

struct call_stack call_stack_here(void);

/* A note for a finding of this kernel. It reads debug info, so it is slow. */
smemfix_related note_of_launch(struct smf_arena *arena, const struct call_stack *stack,
                               const char *kernel);

/* The program or library that has this address, or else the program. */
const char *file_that_holds(const void *address);

/* Whether the address is in any, rather than on a heap or a stack. */
bool file_has_address(const void *address);

/* Whether its name starts with one of these, which end with NULL. */
bool file_is_named(const char *path, const char *const *prefixes);
/* As cuBLAS is. */
bool file_is_vendor_library(const char *path);

#endif
