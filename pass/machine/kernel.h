/* A kernel that is ready to run: the functions that it reaches, and where its variables lie. */
#ifndef SMF_KERNEL_H
#define SMF_KERNEL_H

#include "model/window.h"
#include "program/program.h"

#include <stdatomic.h>

/* A shared variable in the window. A dynamic one has no size. */
struct smf_place {
    struct smf_variable *variable;
    struct smf_unit *unit;
    uint32_t offset, size; /* the offset counts the reserved bytes */
    bool is_dynamic;
    unsigned filling; /* of enum smf_filling; 0 unless the kernel has matrix descriptors */
};

/* A function, as a part of one kernel. */
struct smf_instance {
    const struct smf_code *code;
    const struct smf_place **places; /* of the code's variables */
    atomic_bool *reached;            /* by op: it has touched shared memory in some launch */
};

struct smf_loaded_kernel {
    struct smf_program *program;
    const struct smf_code *code;
    const char *obstacle;                        /* why it cannot run, or NULL */
    SMF_VECTOR(struct smf_instance *) instances; /* the kernel's own is the first */
    struct smf_map instance_of;                  /* by code */
    SMF_VECTOR(struct smf_place) places;         /* by offset */
    uint32_t reserved_bytes;                     /* at the start of the window */
    uint32_t static_bytes;                       /* as ptxas prints it */
    uint32_t dynamic_offset;
    bool has_dynamic, uses_heap, uses_reserved;
    uint64_t specials; /* that any of its functions reads */
};

/* Decodes all that the kernel can reach. `window` is its own from smf_unit_windows; if that is NULL
 * or lacks another unit's variable, the variables are laid out one after another. */
struct smf_loaded_kernel *smf_kernel_load(struct smf_arena *arena, struct smf_program *program,
                                          struct smf_code *code, const struct smf_window *window,
                                          const struct smf_target *target);

/* The variable that holds this offset, or else the nearest before it; NULL if there is none. */
const struct smf_place *smf_place_at(const struct smf_loaded_kernel *kernel, uint64_t offset);

/* Its instructions that are known to touch shared memory, and how many of those have done so. */
void smf_kernel_count_accesses(const struct smf_loaded_kernel *kernel, uint64_t *accesses,
                               uint64_t *reached);

#endif
