/* What `smemfix run` and the stand-ins in its processes tell each other, through a folder. */
#ifndef SMF_CUDA_SESSION_H
#define SMF_CUDA_SESSION_H

#include "exec/variables.h"

#include <stdbool.h>

/* The pytest plugin sets this to a folder whose records get a copy of each. After each test it has
 * `run --judge=FOLDER` report and clear them. */
#define SMF_RUN_TEST "SMEMFIX_TEST"

/* For that: the folder that `run` started in, and its options, each ended by a NUL. */
#define SMF_RUN_OPTIONS "options"

/* A struct run_settings, and then the library's options, each ended by a NUL. */
#define SMF_RUN_SETTINGS "settings"

struct run_settings {
    char arch[16];
    unsigned jobs;
    unsigned simd; /* the most that may be used, as an enum smf_simd */
    bool shows_progress, wants_layout, records_launches;
};

/* Each process that launches has a file whose name starts so. While a launch runs it holds the
 * kernel's name, so that a launch which its process did not survive is known. */
#define SMF_RUN_LAUNCHING "launching-"

/* What `run --gpu` preloads in place of the stand-ins, from this folder of the private files. */
#define SMF_GPU_FOLDER "gpu"
#define SMF_GPU_HOOK "libsmemfix-gpu.so"

/* Its kernels that have no PTX. For each, the GPU's architecture, the file that holds the kernel
 * and its name, each ended by a NUL. */
#define SMF_RUN_WITHOUT_PTX "without-ptx"

#endif
