/* Modules, libraries and their kernels. A library is a module that belongs to no context. */
#ifndef SMF_CUDA_MODULES_H
#define SMF_CUDA_MODULES_H

#include "cuda/driver/code.h"

struct module {
    struct handle handle;
    char *name; /* of the file that holds it */
    struct code code;
    struct smf_image *image; /* NULL after a reset, until it is used again */
    struct function *functions;
    smemfix_report **static_reports; /* of each unit, once they are needed */
};

/* A kernel's launches that are not yet in the session's records. */
struct tally {
    smemfix_report *latest;
    uint64_t launches, blocks, blocks_run;
    uint32_t excuses[SMEMFIX_MOST_EXCUSES];
    uint64_t records;
    double seconds; /* of the last record */
};

struct function {
    struct handle handle;
    struct module *module;
    struct function *next;
    char *name;
    struct smf_kernel *kernel; /* NULL after a reset, as its image is */
    const struct smf_kernel_facts *facts;
    int attributes[FUNCTION_ATTRIBUTE_COUNT];
    bool has_opted_in;
    struct tally tally;
};

/* Checks the program's handle, and loads the kernel again after a reset. */
status function_resolve(struct function *function);

/* With the primary context go the variables of all libraries. */
void modules_end_with(const struct context *context, bool is_primary);

/* functions.c. */
void function_reset_attributes(struct function *function);

/* The launch's own, or else the function's; zeros for none. */
struct dimensions function_cluster(const struct function *function,
                                   const struct launch_config *config);
unsigned function_largest_cluster(const struct function *function);

#endif
