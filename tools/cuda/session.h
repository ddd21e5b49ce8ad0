/* What `smemfix run` and the stand-ins in its processes tell each other, through a folder. */
#ifndef SMF_CUDA_SESSION_H
#define SMF_CUDA_SESSION_H

#include <stdbool.h>

/* The variable that names the folder. It is not exec's, since either command may run the other. */
#define SMF_RUN_SESSION "SMEMFIX_RUN"

/* A struct run_settings, and then the library's options, each ended by a NUL. */
#define SMF_RUN_SETTINGS "settings"

struct run_settings {
    char arch[16];
    unsigned jobs;
    unsigned simd; /* the most that may be used, as an enum smf_simd */
    bool shows_progress, wants_layout;
};

/* Each process that launches has a file whose name starts so. While a launch runs it holds the
 * kernel's name, so that a launch which its process did not survive is known. */
#define SMF_RUN_LAUNCHING "launching-"

#endif
