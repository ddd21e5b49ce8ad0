/* A compiler may move a load from shared memory out of its condition, and select the result later.
 * The threads that discard it have read nothing in the source, and so race with nothing. */
#ifndef SMF_SPECULATION_H
#define SMF_SPECULATION_H

#include "machine/machine.h"

struct smf_speculation;

/* For a load whose value reaches only selects, with conditions that can be worked out at the load.
 * Else NULL; with *may_be_discarded set if it is only for those conditions. */
struct smf_speculation *smf_find_speculation(struct smf_arena *arena, const struct smf_op *load,
                                             bool *may_be_discarded);

/* Of the lanes that are running the load. */
uint32_t smf_lanes_that_use(struct smf_speculation *speculation, const struct smf_warp *warp,
                            uint32_t lanes, struct smf_arena *arena);

#endif
