/* The shared memory of each GPU architecture. */
#ifndef SMF_TARGET_H
#define SMF_TARGET_H

#include <stdbool.h>
#include <stdint.h>

enum {
    /* The dynamic region is aligned at least so. */
    SMF_DYNAMIC_BASE_ALIGN = 16,
    /* Variables are placed from the end of 1024 reserved bytes, so no larger request is met. */
    SMF_WINDOW_ALIGN = 1024,
    /* What every architecture gives a block without opting in. */
    SMF_DEFAULT_LIMIT = 48 * 1024,
};

struct smf_target {
    const char *name;
    bool known;
    uint32_t reserved;     /* bytes at the start of the window */
    uint32_t static_limit; /* what ptxas accepts; for an unknown target, the least of any */
    uint32_t opt_in_limit; /* static plus dynamic; for an unknown target, the most of any */
    uint32_t sm;           /* as 90; 0 for an unknown target */
    uint32_t resident_blocks, resident_warps; /* the most on one multiprocessor */
};

/* `name` is as in "sm_90a" or "compute_90", or empty. The result points to it. */
struct smf_target smf_target_find(const char *name);

#endif
