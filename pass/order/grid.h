/* Shadow memory for races between the clusters of a launch, which all host threads share.
 *
 * Each 512 bytes of global memory that are touched have a lock and lists of records. Unless the
 * kernel can release to another cluster, nothing orders two of them, so what finished clusters did
 * is one record for each place in the source. */
#ifndef SMF_GRID_H
#define SMF_GRID_H

#include "order/touches.h"

struct smf_grid;
struct smf_grid_allocation;

/* Between two instructions. The lowest address stands for all, whatever the schedule. */
struct smf_grid_race {
    struct smf_conflict conflict;
    uint64_t address;
};

/* One cluster object's way into it. */
struct smf_grid_user {
    struct smf_grid *grid;
    struct smf_order *order;
    _Atomic uint64_t running; /* the number of its cluster, plus 1 */
    bool has_forgotten;       /* it met accesses that were too many to keep */
    bool has_read_flag;
    struct smf_grid_record *spare;
    int64_t credit;                        /* records that it may make before it asks the grid */
    SMF_VECTOR(struct smf_conflict) found; /* under the current lock */
    struct smf_covered_line *covered;      /* see grid.c; NULL until it pays */
    uint32_t covered_count;
    uint64_t covered_sites;        /* a bit for each that is there, by a hash */
    struct smf_names observations; /* by line */
    struct smf_names race_index;
    SMF_VECTOR(struct smf_grid_race *) races;
};

/* In the run's arena. */
struct smf_grid *smf_grid_new(const struct smf_run *run);
/* Whether the kernel has a release or a fence that reaches other clusters. */
bool smf_grid_may_release(const struct smf_grid *grid);

struct smf_grid_allocation *smf_grid_allocation(struct smf_grid_user *user,
                                                const struct smf_allocation *allocation);
/* The pieces are those of the touch, which is about to happen. */
void smf_grid_check(struct smf_grid_user *user, struct smf_grid_allocation *allocation,
                    const struct smf_access *access, const struct smf_touch *touch,
                    const smf_touch_pieces *pieces);
struct smf_flag **smf_grid_flags(struct smf_grid_user *user, struct smf_grid_allocation *allocation,
                                 uint64_t address);

#endif
