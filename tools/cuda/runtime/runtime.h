/* The stand-in runtime, a thin layer on the stand-in driver. It is built once for each
 * RUNTIME_MAJOR, since some calls and structs differ. */
#ifndef SMF_CUDA_RUNTIME_H
#define SMF_CUDA_RUNTIME_H

#include "cuda/calls.h"

/* Gives this thread the primary context, unless it has one. */
status runtime_start(void);

/* Keeps an error for cudaGetLastError, and returns it. */
status runtime_note(status outcome);

/* Defines an exported call, whose result is the expression. */
#define CALL(name, parameters, ...)                                                                \
    status name parameters {                                                                       \
        const status started = runtime_start();                                                    \
        return runtime_note(started ? started : (__VA_ARGS__));                                    \
    }

/* A call that CUDA 13 changed has its new form under another name in CUDA 12. */
#if RUNTIME_MAJOR == 12
#define NEW_FORM(name, suffix) name##suffix
#else
#define NEW_FORM(name, suffix) name
#endif

/* registry.c. A kernel is named by its host function, or else by the driver's handle. */
status registry_function(struct function **function, const void *key);
status registry_variable(void **pointer, size_t *size, const void *key);
void registry_after_reset(void);

/* copies.c. */
status convert_copy(struct copy_3d *converted, const struct runtime_copy *copy);
struct runtime_copy linear_copy(void *to, const void *from, size_t size, enum direction direction);

#endif
