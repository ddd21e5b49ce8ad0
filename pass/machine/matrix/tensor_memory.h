/* Blackwell's tensor memory: 512 columns of 128 lanes for each block, with a word in each cell.
 *
 * It is stored a column after another, so that an accumulator is one range of bytes. */
#ifndef SMF_MATRIX_TENSOR_MEMORY_H
#define SMF_MATRIX_TENSOR_MEMORY_H

#include "machine/execute.h"

enum {
    SMF_QUARTERS = SMF_TENSOR_LANES / SMF_LANES,
    SMF_TENSOR_UNIT = 32, /* columns that are allocated together */
    SMF_TENSOR_UNITS = SMF_TENSOR_COLUMNS / SMF_TENSOR_UNIT,
};

struct smf_tensor_memory {
    struct smf_memory memory;
    uint64_t block_number; /* which the rest is about */
    uint32_t held;         /* a bit for each unit that the block has allocated and not freed */
    struct smf_tensor_holder {
        struct smf_warp *warp;
        const struct smf_op *op;
    } holders[SMF_TENSOR_UNITS];
    /* What the peer has allocated for both, and this block has yet to ask for; oldest first. */
    SMF_VECTOR(struct smf_promise) promises;
    bool is_paired, has_given_up_permit;
};

/* Some lanes of some adjacent columns. */
struct smf_area {
    uint32_t lanes[SMF_QUARTERS];
    uint32_t column, columns;
};

struct smf_area smf_area_of(uint32_t first_lane, uint32_t lanes, uint32_t column, uint32_t columns);

static inline size_t smf_cell_offset(uint32_t lane, uint32_t column) {
    return (((size_t)column * SMF_TENSOR_LANES) + lane) * 4;
}

static inline uint32_t *smf_cell(const struct smf_memory *memory, uint32_t lane, uint32_t column) {
    return (void *)(memory->bytes + smf_cell_offset(lane, column));
}

/* Only where `smf_tensor_marks` has found some. */
static inline uint32_t smf_cell_unwritten(const struct smf_memory *memory, uint32_t lane,
                                          uint32_t column) {
    return *(const uint32_t *)(memory->unwritten + smf_cell_offset(lane, column));
}

struct smf_tensor_address {
    uint32_t lane, column;
};

/* Of the op's address number `index`, as these lanes give it. */
struct smf_tensor_address smf_tensor_address(struct smf_warp *warp, const struct smf_op *op,
                                             size_t index, uint32_t lanes);

/* An access whose `warp`, `op`, `effects`, `threads` and `async` are set. Returns NULL after a
 * fault. */
struct smf_memory *smf_tensor_access(const struct smf_access *given, struct smf_block *block,
                                     const struct smf_area *area);

struct smf_tensor_marks {
    bool has_unwritten, is_made_up;
    struct smf_origin origin;
};

struct smf_tensor_marks smf_tensor_marks(const struct smf_access *access, struct smf_memory *memory,
                                         const struct smf_area *area);
/* All of the area has been written. Cells whose new values are unwritten are marked afterwards. */
void smf_tensor_written(struct smf_memory *memory, const struct smf_area *area, bool is_made_up);
void smf_mark_cell(struct smf_memory *memory, uint32_t lane, uint32_t column, uint32_t unwritten,
                   bool is_made_up);

/* Takes .cta_group, and gives the number of blocks. */
unsigned smf_take_cta_group(struct smf_binder *binder);
/* The blocks that an instruction of that group acts on, by rank. Returns false if there is no peer.
 */
bool smf_blocks_of_group(struct smf_warp *warp, const struct smf_op *op, uint32_t lanes,
                         unsigned count, struct smf_block *blocks[2]);

/* The block's last warp has ended. */
void smf_tensor_memory_left(struct smf_block *block);

/* tensor_moves.c: each lane but the last of these quarters gets the next one's 8 columns. */
void smf_tensor_shift(const struct smf_access *given, struct smf_block *block,
                      const struct smf_area *area);

#endif
