/* What all bulk copies share. One thread's copy is staged whole: read in pieces, perhaps
 * rearranged, and written in pieces, so that the rules see few and large accesses. */
#ifndef SMF_TRANSFER_H
#define SMF_TRANSFER_H

#include "launch.h"
#include "machine/execute.h"

enum { SMF_CHUNK = 16 };

struct smf_reduction {
    enum smf_operation operation; /* SMF_INT_NONE for a plain copy */
    enum smf_scalar type;
    bool flushes; /* subnormal floats */
};

uint64_t smf_reduced(struct smf_reduction reduction, uint64_t old, uint64_t value);

struct smf_transfer {
    struct smf_warp *warp;
    const struct smf_op *op;
    unsigned lane;
    const struct smf_async *async; /* or NULL */
    struct smf_reduction reduction;

    /* Of all that has been read so far. */
    bool has_unwritten, is_made_up;
    struct smf_origin origin;
    uint8_t *spare; /* see smf_stage */
};

struct smf_stage {
    uint8_t *bytes;
    uint8_t *unwritten_bits; /* they mean nothing unless the transfer `has_unwritten` */
    uint32_t size;
};

/* Gives the transfer two stages of this size. They last until the next call for the cluster. */
void smf_stage(struct smf_transfer *transfer, uint32_t size, struct smf_stage stages[2]);

/* Gathers ranges of one operand into accesses. Set the first part, add ranges, and then flush. */
struct smf_pieces {
    struct smf_transfer *transfer;
    const struct smf_stage *stage;
    const struct smf_address *operand;
    uint32_t align;
    bool writes;

    uint32_t count, size;
    uint64_t addresses[SMF_LANES];
    uint32_t offsets[SMF_LANES]; /* in the stage */
};

void smf_add_piece(struct smf_pieces *pieces, uint64_t address, uint32_t offset, uint32_t size);
void smf_flush_pieces(struct smf_pieces *pieces);

/* Whether a range of shared memory is aligned, and no larger than a window, so that it can be
 * staged. If not, it has been reported as a fault. */
bool smf_admit_range(const struct smf_transfer *transfer, const struct smf_address *operand,
                     uint64_t address, uint64_t size, uint32_t align, bool writes);

/* Reduces each element of these lanes' ranges in memory with the payload's. */
void smf_reduce_into(struct smf_access *access, const uint64_t addresses[SMF_LANES], uint32_t lanes,
                     const struct smf_payload *payload, struct smf_reduction reduction,
                     uint8_t *spare /* twice the payload's bytes */);
/* The first modifier that names one; else SMF_INT_NONE. */
enum smf_operation smf_take_reduction(struct smf_binder *binder);

uint64_t smf_address_of(const struct smf_transfer *transfer, const struct smf_address *operand);

/* The blocks that receive a copy. Each has an operation of its own, for one block's mbarrier says
 * nothing of another's bytes. The issuing block comes first if it is among them. */
struct smf_receivers {
    unsigned count;
    struct smf_receiver {
        uint64_t address;
        struct smf_mbarrier *mbarrier; /* NULL after a fault */
        struct smf_async async;
    } items[SMF_LARGEST_CLUSTER];
};

struct smf_route {
    const struct smf_address *destination, *mbarrier;
    bool is_multicast;
    bool is_paired;  /* .cta_group::2: the mbarrier may be the other block's of a pair */
    uint32_t blocks; /* of a multicast, as a mask */
    bool must_agree; /* the manual wants the mbarrier's address to name the receiving block */
};

void smf_find_receivers(const struct smf_transfer *transfer, struct smf_route route,
                        struct smf_receivers *receivers);
/* For what goes from one block's shared memory or registers to another's. If not, the launch fails.
 */
bool smf_is_in_cluster(struct smf_warp *warp, const struct smf_op *op, uint32_t lanes);
/* Issues the operation of each. */
void smf_issue_to(const struct smf_transfer *transfer, struct smf_receivers *receivers);
void smf_signal_receivers(const struct smf_transfer *transfer,
                          const struct smf_receivers *receivers, uint32_t bytes);
/* The rank of the block whose shared memory an address of the operand names. */
uint32_t smf_rank_at(const struct smf_warp *warp, const struct smf_address *operand,
                     uint64_t address);

#endif
