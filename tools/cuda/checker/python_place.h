/* What a Python under `smemfix run` knows and the driver cannot see. */
#ifndef SMF_CUDA_PYTHON_PLACE_H
#define SMF_CUDA_PYTHON_PLACE_H

#include "cuda/checker/state.h"

/* `file` lasts as long as the process, and is NULL if the place is not known. */
struct python_place {
    const char *file;
    size_t line;
};

/* Where this string stands in a Python file; for NULL, the line that this thread is running. It
 * waits for Python's own lock, so it is called without the driver's. */
struct python_place python_place_of(const char *text);

#endif
