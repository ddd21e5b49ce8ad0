/* Raising alignments without harming a kernel. */
#ifndef SMF_COST_H
#define SMF_COST_H

#include "model/window.h"

/* Each has a window for each entry. Any unit may yet be built with debug info or linked, so
 * `linked` is the same as `own` only where that cannot matter. */
struct smf_layouts {
    const struct smf_window *own, *linked;
    enum smf_company company;
};

struct smf_layouts smf_layouts_of(struct smf_unit *unit);

enum smf_price {
    SMF_WITHIN_LIMIT, /* no kernel or given launch that fitted stops fitting */
    SMF_FREE,         /* and none grows, and no variable moves */
};

/* Raises the variables to `wanted`, which is by index, as far as that has this price. The dynamic
 * ones are raised all or none. Updates the layouts. */
void smf_raise_alignments(struct smf_unit *unit, struct smf_layouts *layouts,
                          const uint32_t *wanted, enum smf_price price);

/* Whether the options give the kernel a launch that fits beside only the old static bytes. */
bool smf_stops_given_launch(struct smf_unit *unit, const struct smf_function *kernel,
                            uint64_t old_bytes, uint64_t new_bytes);

/* A raise can grow kernels that do not need it, and a launch may count on each byte. Of the kernels
 * that have a dynamic region and no fault, this one is the first to grow. */
struct smf_bystander {
    const struct smf_function *kernel; /* or NULL */
    uint32_t free_align;               /* the largest that costs it nothing */
};

/* For each variable. `is_faulty` is by entry. */
const struct smf_bystander *smf_find_bystanders(struct smf_unit *unit,
                                                const struct smf_layouts *layouts,
                                                const bool *is_faulty);

/* Whether a kernel is so near its limit that nvlink's order of the variables decides if it fits.
 * Removing any symbol can change that order. */
bool smf_fit_hangs_on_link_order(struct smf_unit *unit);

/* The kernels that grew, of those that a variable's alignment can affect. */
struct smf_bill {
    size_t kernel_count;
    const struct smf_function *kernel; /* the one that grew most */
    uint64_t before, after;
};

/* For each variable. */
const struct smf_bill *smf_bills(struct smf_unit *unit, const struct smf_layouts *before,
                                 const struct smf_layouts *after);

#endif
