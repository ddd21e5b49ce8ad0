/* Files that the user asked for. */
#ifndef SMF_OUTPUT_H
#define SMF_OUTPUT_H

#include "support/arena.h"

/* Writes to standard output for NULL and "-". A regular file is replaced only by the complete
 * result. Says why it fails. */
bool output_write(struct smf_arena *arena, const char *output, const char *bytes, size_t size);

#endif
