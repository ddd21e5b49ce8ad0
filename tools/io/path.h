/* Paths by their spelling, whether or not the files exist. */
#ifndef SMF_PATH_H
#define SMF_PATH_H

#include "support/arena.h"

/* The absolute form of `path` as seen from an absolute folder, with no "." or "..". */
const char *path_from(struct smf_arena *arena, const char *folder, const char *path);

/* The way from a folder to a path, both in that form. */
const char *path_relative(struct smf_arena *arena, const char *folder, const char *path);

#endif
