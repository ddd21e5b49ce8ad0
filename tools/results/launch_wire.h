/* Launches between processes: those that `exec` was given, and those that `run` records. */
#ifndef SMF_LAUNCH_WIRE_H
#define SMF_LAUNCH_WIRE_H

#include "launch.h"

void launch_encode(const struct smf_launch *launch, FILE *file);

/* Reads the next of the file. Fails at its end, or if it is cut short. */
bool launch_decode(struct smf_arena *arena, FILE *file, struct smf_launch *launch);

#endif
