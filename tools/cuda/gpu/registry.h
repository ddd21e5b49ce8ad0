/* The driver's handles for modules, libraries, links and kernels, with the PTX that each came from.
 * It has a lock of its own, so that a launch that needs no check never waits for one that does. */
#ifndef SMF_GPU_REGISTRY_H
#define SMF_GPU_REGISTRY_H

#include "cuda/checker/samples.h"

/* These follow calls of the driver that have succeeded. */

/* From `image`, or else from `path`. */
void registry_add_module(void *handle, const void *image, const char *path, const void *caller);
/* A library's module, or a kernel's function. */
void registry_add_alias(void *alias, void *handle);
void registry_add_function(void *handle, void *module, const char *name, bool is_of_library);
void registry_remove_module(void *handle);

void registry_add_to_link(void *link, const void *image, size_t size, const char *path);
void registry_complete_link(void *link, const void *cubin);
void registry_remove_link(void *link);

/* Whether a call that was followed gave this kernel. */
bool registry_knows(void *handle);

struct launched {
    struct function *function; /* NULL if the launch needs nothing more */
    bool is_of_library;        /* the handle is a CUkernel */
    bool is_one_too_many;      /* the kernel has had MOST_SHAPES others */
};

/* Gives a kernel once for each of its shapes. */
struct launched registry_note_launch(void *handle, struct launch_shape shape);
/* Gives a kernel that has not been launched in this shape, with whatever cluster. */
struct launched registry_note_node(void *handle, struct launch_shape shape);

/* No launch of it is given again. */
void registry_give_up(struct function *function);
/* That shape is given again: at once, or in the next test. */
void registry_forget_shape(struct function *function, struct launch_shape shape);
void registry_mark_shape(struct function *function, struct launch_shape shape);
void registry_forget_marked_shapes(void);

/* With the checker's lock. Decodes the kernel; returns false if no PTX of it is known. */
bool registry_resolve(struct function *function);

#endif
