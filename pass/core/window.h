/* Where ptxas puts a kernel's variables. */
#ifndef SMF_WINDOW_H
#define SMF_WINDOW_H

#include "core/unit.h"

/* Offsets count from the end of the reserved bytes. */
struct smf_placement {
    struct smf_variable *variable;
    uint64_t offset;
    uint64_t padding; /* unused bytes just before it */
};

struct smf_window {
    SMF_VECTOR(struct smf_placement)
    placements; /* the static ones by address, then the dynamic ones */
    uint64_t static_end;
};

static inline uint64_t smf_align_up(uint64_t offset, uint64_t align) {
    return (offset + align - 1) & ~(align - 1);
}

/* An empty definition is printed as one byte. */
static inline uint64_t smf_static_size(const struct smf_variable *variable) {
    return variable->size ? variable->size : 1;
}

/* ptxas rounds every kernel's static size up to this, whether the kernel uses the dynamic region or
 * not. 1 if the unit has no dynamic symbol. */
uint32_t smf_largest_dynamic_align(const struct smf_unit *unit);

/* `entry` comes from smf_unit_entries. */
struct smf_window smf_window_place(const struct smf_unit *unit, const struct smf_function *entry);

#endif
