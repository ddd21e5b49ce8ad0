/* Recorded launches in a launch file. docs/launch-files.md has the format. */
#ifndef SMF_RECORDING_FILE_H
#define SMF_RECORDING_FILE_H

#include "launch.h"

enum { RECORDING_FILE_VERSION = 2 };

/* recording_write.c. Replaces the file whole, or says why it cannot. It sorts the launches, and
 * leaves out any that is like an earlier one. */
bool recording_file_write(struct smf_arena *arena, const char *path, smf_launches launches);

/* recording_read.c: a launch's "recorded". The launch has its other fields. */
struct field;
const struct smf_recording *recording_read(const struct field *object,
                                           const struct smf_launch *launch);

#endif
