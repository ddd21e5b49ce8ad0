/* Finds a copy whose tensor map has been changed in its cluster, with no pair of tensormap proxy
 * fences since. Any thread's fences count, for any map. */
#ifndef SMF_MAP_FENCES_H
#define SMF_MAP_FENCES_H

#include "machine/events.h"

struct smf_map_change {
    const struct smf_op *op;
    uint32_t thread;
    uint64_t releases; /* that came before it */
};

/* Start with all zeros. */
struct smf_map_fences {
    uint64_t releases;
    uint64_t acquired; /* how many of them came before the latest acquire */
    bool has_changes;
    struct smf_names changes; /* the latest, by the map's address */
};

void smf_map_fences_begin(struct smf_map_fences *fences);
void smf_map_fences_hear(struct smf_map_fences *fences, const struct smf_sync_event *event);
/* Returns NULL, or the change that this read of a map may not see. */
const struct smf_map_change *smf_map_fences_access(struct smf_map_fences *fences,
                                                   const struct smf_access *access);

#endif
