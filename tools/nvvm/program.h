/* What the drop-in remembers of a program.
 *
 * The client holds the real library's own handle, and every module goes to it untouched. Repaired
 * modules go to a second, shadow program, so the original is always there to fall back on. */
#ifndef SMF_PROGRAM_H
#define SMF_PROGRAM_H

#include "nvvm/real.h"
#include "support/arena.h"

/* What the client gets in place of the original's result or log, unless `bytes` is NULL. */
struct answer {
    struct smf_arena *arena;
    const char *bytes;
    size_t size; /* with the NUL that ends it */
};

struct program {
    struct program *next;
    nvvm_program original;
    struct smf_arena *arena;
    struct smf_arena *scratch; /* for one step */
    SMF_VECTOR(struct added_module) modules;
    bool is_incomplete; /* memory ran out, so it is only passed on */

    /* As in libNVVM, a result lasts until the next compilation, and a log until the next step. */
    struct answer result, log;
};

/* step.c: nvvmCompileProgram and nvvmVerifyProgram. */
int program_compile(struct program *program, int option_count, const char **options);
int program_verify(struct program *program, int option_count, const char **options);

#endif
