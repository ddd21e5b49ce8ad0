/* The lines of the files that findings point into. Each file is read once. */
#ifndef SMF_SOURCE_H
#define SMF_SOURCE_H

#include "results/results.h"

enum { LONGEST_SOURCE_LINE = 16 * 1024 };

/* Without its line end, in the results' arena. NULL if there is no such line of text. */
const char *source_line(struct results *results, const char *path, unsigned number);

/* The same, for showing it. An input can name any file as its source, such as a private key, so
 * this reads only source files, and `input`, which the user gave. */
const char *source_quote(struct results *results, const char *input, const char *path,
                         unsigned number);

/* By its suffix. */
bool is_source_name(const char *path);

/* PTX has no place for a declaration. Moves the finding from its function's first line to where the
 * source declares its variable, if that can be found. */
void source_move_to_declaration(struct results *results, smemfix_finding *finding);

#endif
