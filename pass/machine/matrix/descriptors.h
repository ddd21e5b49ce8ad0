/* Matrices in shared memory, as the descriptors of wgmma and tcgen05 lay them out. */
#ifndef SMF_MATRIX_DESCRIPTORS_H
#define SMF_MATRIX_DESCRIPTORS_H

#include "machine/matrix/backlog.h"

/* In bytes. */
struct smf_descriptor {
    uint32_t start, leading, stride;
    uint32_t span;        /* of the swizzle; SMF_CHUNK for none */
    uint32_t base_offset; /* in rows of 128 bytes */
    bool has_wide_atoms;  /* the swizzle moves 32 bytes at a time */
    bool is_absolute;     /* `leading` is where a row goes on past a multiple of 128 */
};

/* The bits of a wgmma's descriptor that mean anything. */
#define SMF_WGMMA_DESCRIPTOR_BITS 0xc00e3fff3fff3fffU

struct smf_descriptor smf_wgmma_descriptor(uint64_t bits);
/* A source that is a descriptor. It counts as an address. */
uint64_t smf_descriptor_in(struct smf_warp *warp, const struct smf_op *op, size_t slot,
                           uint32_t lanes);
/* The same, read as tcgen05 does. If it does not suit the format, this fails the launch. */
bool smf_take_descriptor(struct smf_warp *warp, const struct smf_op *op, size_t slot,
                         uint32_t lanes, const struct smf_factor_format *format,
                         struct smf_descriptor *descriptor);

/* One instruction's reading of some rows of a matrix, into those of a factor from `to_row` on. */
struct smf_reading {
    struct smf_warp *warp;
    const struct smf_async *async; /* which has the op, and the threads */
    struct smf_block *block;       /* whose memory it is */
    struct smf_descriptor descriptor;
    unsigned from_row, to_row, rows;
    struct smf_backlog *backlog; /* NULL, or where a read with no fault and no mark is left */
};

void smf_factor_from_shared(struct smf_product *product, struct smf_factor *factor,
                            const struct smf_reading *reading);

#endif
