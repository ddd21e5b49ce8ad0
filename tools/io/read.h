/* Reads all of a file that the user named, which may be a pipe. */
#ifndef SMF_READ_H
#define SMF_READ_H

#include "support/arena.h"

/* "-" is standard input. `*bytes` starts as NULL, and is the caller's to free even after a failure.
 * A NUL follows the bytes. Returns an errno value: EFBIG for more than `largest` bytes. */
int read_whole(const char *path, size_t largest, char **bytes, size_t *size);

/* What to tell the user of that value. */
const char *read_failure(struct smf_arena *arena, int error, size_t largest);

/* For a large buffer that is about to be filled. */
void prefer_huge_pages(char *bytes, size_t size);

#endif
