/* Text for people. */
#ifndef SMF_TERMINAL_H
#define SMF_TERMINAL_H

#include "support/arena.h"

#include <stdio.h>

/* The escape sequences, or empty strings where the stream takes no colour. */
struct palette {
    const char *plain, *bold, *dim, *red, *magenta, *green, *cyan;
};

struct palette terminal_palette(FILE *stream);

/* Whether it is a terminal that takes escape sequences. */
bool terminal_is_capable(FILE *stream);

/* Its columns, or a usual number if it is no terminal. */
size_t terminal_width(FILE *stream);

/* With control characters escaped. */
const char *terminal_text(struct smf_arena *arena, const char *text);

/* Prints "SUBJECT: SEVERITY: message" on standard error, as safe text. */
void say(struct smf_arena *arena, const char *subject, const char *severity, const char *format,
         ...) SMF_PRINTF(4, 5);

/* Such as "1 kernel" and "2 kernels". */
const char *counted(struct smf_arena *arena, size_t count, const char *noun);

#endif
