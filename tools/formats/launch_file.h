/* --launches=FILE. docs/launch-files.md has the format. */
#ifndef SMF_LAUNCH_FILE_H
#define SMF_LAUNCH_FILE_H

#include "results/gate.h"

/* Adds each launch to the options and to `given`, or says what is wrong. */
bool launch_file_read(struct smf_arena *arena, const char *path, smemfix_options *options,
                      given_launches *given);

#endif
