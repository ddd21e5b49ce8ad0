/* What the runtime and the driver call each error. */
#ifndef SMF_CUDA_ERRORS_H
#define SMF_CUDA_ERRORS_H

#include <stddef.h>

/* A text is NULL where there is none. */
struct error_names {
    int code;
    const char *in_runtime, *in_driver, *description;
};

struct error_names error_names(int code);

#endif
