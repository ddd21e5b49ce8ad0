/* Tensor maps for a trial. The PTX does not say how large a box is, but the bytes that a kernel
 * expects at an mbarrier do. So an unknown map first moves next to nothing, the kernel stalls, and
 * the next trial has the boxes that would have filled its mbarriers. */
#ifndef SMF_MAPS_H
#define SMF_MAPS_H

#include "explore/trial.h"
#include "tensor_map.h"

struct smf_given_map {
    uint64_t address; /* generic */
    const struct smf_tensor_map *map;
};

/* Start with the first two set. */
struct smf_maps {
    const struct smf_subject *subject;
    struct smf_trial *trial;
    SMF_VECTOR(struct smf_given_map) given; /* those that are encoded for each copy */
    SMF_VECTOR(struct smf_seen_copy) copies;
    SMF_VECTOR(struct smf_seen_signal) signals;
};

/* Encodes a given map for its place in memory. Returns false if the kernel's copies differ in what
 * they need of it: the bytes then stay made up, and smf_supply_map serves each copy. */
bool smf_encode_given_map(struct smf_maps *maps, struct smf_given_map given,
                          uint8_t bytes[SMF_TENSOR_MAP_BYTES]);

/* As the machine's `unknown_map`. */
bool smf_supply_map(struct smf_maps *maps, const struct smf_unknown_map *unknown, void *map);

/* At a stall, this fills in the trial's `learned`. */
void smf_maps_hear(struct smf_maps *maps, const struct smf_sync_event *event);

/* After the run: the boxes that are stored through one map lie side by side, too. */
void smf_maps_finish(struct smf_maps *maps);

/* Why no GPU takes the map, or NULL. */
const char *smf_map_misfit(const struct smf_tensor_map *map);

#endif
