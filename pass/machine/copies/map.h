/* The bytes of a tensor map. A kernel may build one from zeros with tensormap.replace, so it holds
 * nothing that those instructions cannot set, but for what only im2col needs. */
#ifndef SMF_COPIES_MAP_H
#define SMF_COPIES_MAP_H

#include "tensor_map.h"

#include <stdbool.h>
#include <stddef.h>

/* These two are numbered as in tensormap.replace. Range checks rely on the last of each being last.
 */
enum smf_map_swizzle { SMF_SPAN_NONE, SMF_SPAN_32, SMF_SPAN_64, SMF_SPAN_128, SMF_SPAN_96 };
enum smf_map_atomicity { SMF_ATOM_16, SMF_ATOM_32, SMF_ATOM_32_FLIP_8, SMF_ATOM_64 };

enum { SMF_LARGEST_BOX = 256, SMF_MOST_PIXELS = 1024, SMF_LARGEST_ELEMENT_STRIDE = 8 };

struct smf_map_fields {
    /* The first half: where the tensor lies. */
    uint64_t address;
    uint32_t unused; /* CUTLASS clears a bit here, to avoid a fault of some drivers */
    uint32_t last_index[SMF_MOST_DIMENSIONS];
    uint64_t strides[SMF_MOST_DIMENSIONS - 1];

    /* The second half: how a box lies in shared memory. */
    uint32_t box[SMF_MOST_DIMENSIONS]; /* for im2col, the channels and the pixels */
    uint8_t element_strides[SMF_MOST_DIMENSIONS];
    uint8_t last_dimension;
    uint8_t kind, type; /* enum smf_tensor_kind and smf_tensor_type */
    uint8_t interleave; /* in 16 bytes */
    uint8_t swizzle, atomicity;
    uint8_t fills_with_nan;
    int16_t lower_corner[3], upper_corner[3];
    uint8_t padding[20];
};

_Static_assert(sizeof(struct smf_map_fields) == SMF_TENSOR_MAP_BYTES, "a map's size is fixed");
_Static_assert(offsetof(struct smf_map_fields, box) == SMF_TENSOR_MAP_BYTES / 2, "it has halves");

/* Of an element in global memory. */
unsigned smf_map_element_bits(unsigned type);

static inline bool smf_map_is_padded(unsigned type) {
    return type == SMF_TENSOR_B4_PADDED || type == SMF_TENSOR_B6_PADDED;
}

/* Of so many elements in shared memory. */
static inline uint32_t smf_map_shared_bytes(unsigned type, uint32_t elements) {
    return smf_map_is_padded(type) ? elements : elements * smf_map_element_bits(type) / 8;
}

/* The bytes within which a swizzle moves data, or 0. */
static inline uint32_t smf_map_span(const struct smf_map_fields *map) {
    return map->swizzle == SMF_SPAN_96 ? 96 : map->swizzle ? 16U << map->swizzle : 0;
}

/* Why no copy can use it, whatever its bytes are; or NULL. */
const char *smf_map_flaw(const struct smf_map_fields *map);

#endif
