/* Which bytes of a tensor a copy takes, and where they lie in shared memory. */
#ifndef SMF_BOX_H
#define SMF_BOX_H

#include "machine/copies/map.h"

/* The order is relied on: the im2col modes come last, and the wide ones last of those. */
enum smf_box_mode { SMF_TILE, SMF_FOUR_ROWS, SMF_IM2COL, SMF_IM2COL_W, SMF_IM2COL_W_128 };

/* A box is a list of rows. A row runs along the first dimension, or is one slice of an interleaved
 * tensor. */
struct smf_tensor_box {
    /* The instruction says these. */
    const struct smf_map_fields *map;
    enum smf_box_mode mode;
    int32_t start[SMF_MOST_DIMENSIONS];
    uint16_t offsets[3]; /* of im2col */
    uint16_t halo;

    /* smf_box_measure finds these. */
    uint64_t rows;
    uint32_t row_bytes;    /* in global memory */
    uint32_t shared_bytes; /* of a row */
    uint32_t pitch;        /* from row to row in shared memory */
    uint32_t first, end;   /* the bytes of a row that are within the first dimension */

    /* For smf_box_next_row. A dimension that passes its limit starts again. */
    uint32_t row;
    int64_t at[SMF_MOST_DIMENSIONS], again[SMF_MOST_DIMENSIONS], limit[SMF_MOST_DIMENSIONS];
};

/* The map must have no flaw. */
void smf_box_measure(struct smf_tensor_box *box);

/* Why a GPU would not carry the copy out, as a phrase that follows a thread's name; or NULL. */
const char *smf_box_flaw(const struct smf_tensor_box *box, bool is_stored);
bool smf_box_starts_aligned(const struct smf_tensor_box *box);

/* Steps through the rows. Returns false for one that is outside the tensor; else gives the address
 * of its byte `first`. */
bool smf_box_next_row(struct smf_tensor_box *box, uint64_t *address);

/* Where the 16 bytes go that would be at this shared address if there were no swizzle. */
static inline uint32_t smf_swizzled(const struct smf_map_fields *map, uint32_t address) {
    static const uint8_t masks[] = {0, 0x10, 0x30, 0x70, 0x10};
    if (map->swizzle != SMF_SPAN_128 || map->atomicity == SMF_ATOM_16)
        return address ^ (address >> 3 & masks[map->swizzle]);
    return address ^ (map->atomicity == SMF_ATOM_64 ? address >> 1 & 0x40 : address >> 2 & 0x60);
}

#endif
