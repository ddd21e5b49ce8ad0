/* The modules that a program has loaded, and their kernels. */
#ifndef SMF_CUDA_KERNELS_H
#define SMF_CUDA_KERNELS_H

#include "cuda/checker/code.h"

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
    struct sampled_shape *shapes; /* see samples.h */
    size_t shape_count;
};

/* Lays out a launch's parameters, which are given in one of two ways. */
status function_read_parameters(const struct function *function, char *parameters, void **arguments,
                                void **extra);

/* Frees all that they own but their names, and tells what is not yet told. */
void module_release(struct module *module);

#endif
