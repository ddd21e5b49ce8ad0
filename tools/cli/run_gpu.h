/* The part of `run` that is only for --gpu. */
#ifndef SMF_CLI_RUN_GPU_H
#define SMF_CLI_RUN_GPU_H

#include "cli/cli.h"

/* Says why not. */
bool gpu_is_ready(struct cli *cli);
void gpu_activate(struct cli *cli, const char *session);

/* One sentence for all the kernels that were launched and have no PTX; NULL if there is none. */
const char *gpu_say_without_ptx(struct smf_arena *arena, const char *session);

#endif
