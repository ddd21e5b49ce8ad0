/* Reads of shared memory that the listeners have yet to hear of.
 *
 * Consecutive products mostly read neighbouring slices of one tile. Each slice is many short
 * pieces, and together they are one range, which costs the rules far less. */
#ifndef SMF_MATRIX_BACKLOG_H
#define SMF_MATRIX_BACKLOG_H

#include "machine/matrix/product.h"

enum { SMF_DESCRIBED_BYTES = 1 << 18 }; /* what a descriptor can reach */

/* All zeros is an empty one. */
struct smf_backlog {
    uint32_t first, end; /* the chunks that all lie between */
    uint8_t is_read[(SMF_DESCRIBED_BYTES / SMF_CHUNK) + 1];
};

/* The chunks at these offsets, which lie from `low` to before `high`. */
void smf_backlog_add(struct smf_backlog *backlog, const uint32_t *offsets, size_t count,
                     uint32_t low, uint32_t high);
/* Empties it. They count as reads by `async`, or with NULL are dropped. */
void smf_backlog_tell(struct smf_backlog *backlog, struct smf_warp *warp,
                      const struct smf_async *async);

#endif
