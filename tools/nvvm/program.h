/* What the drop-in remembers of a program.
 *
 * The client holds the real library's own handle, and every module goes to it untouched. Repaired
 * modules go to a second, shadow program, so the original is always there to fall back on. */
#ifndef SMF_PROGRAM_H
#define SMF_PROGRAM_H

#include "nvvm/real.h"
#include "support/arena.h"

struct module {
    const char *name;
    const char *bytes;
    size_t size;
    bool is_lazy;
    const char *repaired; /* NULL if there is nothing to repair */
    size_t repaired_size;
};

struct program {
    struct program *next;
    nvvm_program original;
    nvvm_program shadow; /* NULL unless it has the latest result and log */
    struct smf_arena *arena;
    SMF_VECTOR(struct module) modules;
    bool is_incomplete; /* memory ran out, so it is only passed on */

    /* The repairs, and the options that they were made for; NULL before they are. */
    const char *repaired_for;
    const char *findings; /* of the repaired modules */
    const char *log;      /* what the client gets to see */
};

/* repair.c: brings `repaired` and `findings` up to date. Runs inside smf_arena_try. */
void program_repair(struct program *program, int option_count, const char **options);

/* Findings as text, for the modules as the client gave them. Runs inside smf_arena_try. */
const char *program_check(struct program *program);

#endif
