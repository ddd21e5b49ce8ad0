/* Makes tensor maps for the device of device.h, and refuses those that NVIDIA's driver refuses.
 * Their 128 bytes are in a layout of our own, and mean the same wherever they are copied to.
 *
 * This is for smemfix's own tools, and is not installed. */
#ifndef SMF_TENSOR_MAP_H
#define SMF_TENSOR_MAP_H

#include <stdint.h>

enum { SMF_TENSOR_MAP_BYTES = 128, SMF_TENSOR_MAP_ALIGN = 64, SMF_MOST_DIMENSIONS = 5 };

/* Which cuTensorMapEncode function makes it. Range checks rely on the last being last. */
enum smf_tensor_kind { SMF_TENSOR_TILED, SMF_TENSOR_IM2COL, SMF_TENSOR_IM2COL_WIDE };

/* These two are numbered as in the driver's interface. */

/* The floating types lie together, and so do those with atoms; comparisons rely on that. */
enum smf_tensor_type {
    SMF_TENSOR_U8,
    SMF_TENSOR_U16,
    SMF_TENSOR_U32,
    SMF_TENSOR_S32,
    SMF_TENSOR_U64,
    SMF_TENSOR_S64,
    SMF_TENSOR_F16,
    SMF_TENSOR_F32,
    SMF_TENSOR_F64,
    SMF_TENSOR_BF16,
    SMF_TENSOR_F32_FTZ,
    SMF_TENSOR_TF32,
    SMF_TENSOR_TF32_FTZ,
    SMF_TENSOR_B4,
    SMF_TENSOR_B4_PADDED, /* each 16 elements of these two take 16 bytes of shared memory */
    SMF_TENSOR_B6_PADDED,
    SMF_TENSOR_TYPE_COUNT,
};

enum smf_tensor_swizzle {
    SMF_TENSOR_UNSWIZZLED,
    SMF_TENSOR_SWIZZLE_32,
    SMF_TENSOR_SWIZZLE_64,
    SMF_TENSOR_SWIZZLE_128,
    SMF_TENSOR_SWIZZLE_128_ATOM_32,
    SMF_TENSOR_SWIZZLE_128_ATOM_32_FLIP_8,
    SMF_TENSOR_SWIZZLE_128_ATOM_64,
    SMF_TENSOR_SWIZZLE_COUNT,
};

/* The arguments of those functions as a program gave them, null pointers included. Each list has
 * its innermost dimension first. */
struct smf_tensor_description {
    enum smf_tensor_kind kind;
    uint32_t type, rank;
    uint64_t address;
    const uint64_t *sizes;
    const uint64_t *strides; /* in bytes, of all but the first dimension */
    const uint32_t *element_strides;
    uint32_t interleave, swizzle, l2_promotion, fill;

    const uint32_t *box; /* of a tiled map */

    /* Of the others. A corner has `rank` - 2 numbers, or one in a wide map. */
    const int *lower_corner, *upper_corner;
    uint32_t channels, pixels, wide_mode;
};

/* The same with its own copy of each list, and zeros where it has none. */
struct smf_tensor_arguments {
    uint64_t address, sizes[SMF_MOST_DIMENSIONS], strides[SMF_MOST_DIMENSIONS - 1];
    uint32_t kind, type, rank, interleave, swizzle, l2_promotion, fill;
    uint32_t element_strides[SMF_MOST_DIMENSIONS], box[SMF_MOST_DIMENSIONS];
    int lower_corner[3], upper_corner[3];
    uint32_t channels, pixels, wide_mode;
};

/* Of a description that a driver has accepted. */
struct smf_tensor_arguments smf_tensor_arguments_of(const struct smf_tensor_description *given);
/* As smf_tensor_map_encode for the newest GPU, but `map` needs no alignment. */
const char *smf_tensor_map_of(void *map, const struct smf_tensor_arguments *arguments);

/* Each returns why it refuses, and then leaves the map alone; or NULL. `map` must be aligned to
 * SMF_TENSOR_MAP_ALIGN. `capability` is the GPU's, as 90 for sm_90. */
const char *smf_tensor_map_encode(void *map, const struct smf_tensor_description *description,
                                  unsigned capability);
const char *smf_tensor_map_replace_address(void *map, uint64_t address);

#endif
