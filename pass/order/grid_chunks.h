/* What the shadow of the grid keeps for each 512 bytes. */
#ifndef SMF_GRID_CHUNKS_H
#define SMF_GRID_CHUNKS_H

#include "order/grid.h"

enum { SMF_CHUNK_LINES = 4 };

enum smf_grid_flag {
    SMF_FORGOTTEN = 1 << 8, /* it stands for accesses whose threads were too many to keep */
    SMF_AFTER_OWN = 1 << 9, /* a read of what its cluster had stored */
    SMF_OVER_OWN = 1 << 10, /* a store that changed that */
};

/* What one cluster did, or several that have finished. */
struct smf_grid_record {
    smf_byte_mask masks[SMF_CHUNK_LINES];
    struct smf_grid_record *next;
    const struct smf_op *op;
    const struct smf_grid_user *user;
    uint64_t cluster;
    struct smf_moment moment; /* only if the kernel may release */
    uint32_t site, flags;
};

struct smf_grid_chunk {
    atomic_bool is_locked;
    bool is_disputed;     /* clusters have stored different values here */
    bool has_weak_writes; /* that do not reach the grid */
    uint32_t count;
    struct smf_grid_record *records[SMF_TOUCH_KINDS];
    struct smf_flag *flags;
    /* A bit for each word that has been read, and updated. Those lists can be as long as the grid.
     */
    uint32_t words[SMF_WRITE][SMF_CHUNK_LINES];
    uint32_t weakly_read[SMF_CHUNK_LINES];
};

struct smf_grid {
    bool may_release, reads_flags, has_many_jobs;
    uint32_t multiprocessor_period;
    _Atomic(struct smf_grid_allocation *) allocations[256]; /* lists, by a hash */
    _Atomic int64_t spare_records;
};

/* The bytes of a line that a cluster has read strongly. */
struct smf_observation {
    smf_byte_mask bytes;
    uint64_t cluster;
};

/* One piece, under its chunk's lock. Nothing here may allocate. */
struct smf_grid_visit {
    struct smf_grid_user *user;
    const struct smf_access *access;
    const struct smf_touch *touch;
    const struct smf_piece *piece;
    struct smf_grid_chunk *chunk;
    unsigned line, kind;
    uint32_t site, flags;
    uint64_t cluster;
    smf_byte_mask stored;  /* by this cluster, earlier */
    smf_byte_mask copied;  /* by this cluster, with a copy that is over */
    smf_byte_mask covered; /* what finished clusters have read from the same place */
};

static inline bool smf_reaches_grid(const struct smf_op *op, unsigned flags) {
    return flags & SMF_STRONG &&
           (smf_scope_of(op) == SMF_SCOPE_GPU || op->form->action > SMF_DO_ATOMIC);
}

/* Adds its conflicts to the user's `found`, and itself to the chunk. */
void smf_check_grid_piece(struct smf_grid_visit *visit);

#endif
