/* Whether a variable lies on the boundary that an access needs, and how sure that is. */
#ifndef SMF_BOUNDARY_H
#define SMF_BOUNDARY_H

#include "model/cost.h"
#include "model/reach.h"

struct smf_boundaries {
    struct smf_unit *unit;
    struct smf_layouts layouts, before; /* now, and before any raise */
    const struct smf_grain *grains;     /* by entry */
};

struct smf_boundaries smf_measure_boundaries(struct smf_unit *unit);

bool smf_lands_badly(const struct smf_window *windows, const struct smf_sighting *sighting);

/* In IR: whether another order of the variables could put it off the boundary. */
bool smf_may_move_off(const struct smf_boundaries *boundaries, const struct smf_sighting *sighting);

/* For a swizzled access: whether there is evidence that its tile needs the boundary. */
bool smf_heeds_swizzle(const struct smf_boundaries *boundaries,
                       const struct smf_sighting *sighting);

/* A note if the access is safe where the variable lies. */
smemfix_severity smf_misplacement(const struct smf_boundaries *boundaries,
                                  const struct smf_sighting *sighting);

#endif
