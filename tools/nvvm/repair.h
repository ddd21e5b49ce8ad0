/* Runs smemfix on a program's modules, and on the PTX that libNVVM makes of them. */
#ifndef SMF_REPAIR_H
#define SMF_REPAIR_H

#include "nvvm/program.h"
#include "smemfix.h"

struct examined {
    const char *name;
    struct added_module module; /* repaired, where that was asked for and possible */
    smemfix_report *report;     /* NULL if it has no shared variable, or cannot be read */
    const char *obstacle;       /* why it was not read or not repaired; else NULL */
};

/* All in `arena`, and for use inside smf_arena_try. */
struct examination {
    struct smf_arena *arena;
    const struct program *program;
    const char *options;
    const char *bad_options; /* what is wrong with the user's, so that nothing is examined */
    bool gives_ptx;

    struct examined *modules; /* one for each of the program's */
    bool has_repairs;
    smemfix_report *ptx_report;
    const char *ptx_obstacle;
};

/* The options are libNVVM's. */
struct examination *examination_new(struct smf_arena *arena, const struct program *program,
                                    int option_count, const char **options);

/* Replaces what an earlier call found. */
void examine_modules(struct examination *examination, bool repairs);

/* This mends what could not be mended in the modules, and sees what optimisation left. */
void examine_ptx(struct examination *examination, const char *text, size_t size);

#endif
