/* Tensor maps. The machine has their layout, and knows which a driver refuses. */
#include "cuda/checker/known_maps.h"
#include "cuda/driver/state.h"
#include "tensor_map.h"

static status encode(void *map, struct smf_tensor_description description) {
    ENTER(NEEDS_CONTEXT);
    if (!device_attribute(DEVICE_TENSOR_MAPS))
        return NOT_SUPPORTED;
    if (smf_tensor_map_encode(map, &description, checker.sm))
        return BAD_VALUE;
    if (checker.settings.records_launches)
        known_maps_add(map, smf_tensor_arguments_of(&description));
    return SUCCESS;
}

status cuTensorMapEncodeTiled(void *map, unsigned type, unsigned rank, uint64_t address,
                              const uint64_t *sizes, const uint64_t *strides, const uint32_t *box,
                              const uint32_t *element_strides, unsigned interleave,
                              unsigned swizzle, unsigned l2_promotion, unsigned fill) {
    return encode(map, (struct smf_tensor_description){SMF_TENSOR_TILED, type, rank, address, sizes,
                                                       strides, element_strides, interleave,
                                                       swizzle, l2_promotion, fill, .box = box});
}

status cuTensorMapEncodeIm2col(void *map, unsigned type, unsigned rank, uint64_t address,
                               const uint64_t *sizes, const uint64_t *strides,
                               const int *lower_corner, const int *upper_corner, unsigned channels,
                               unsigned pixels, const uint32_t *element_strides,
                               unsigned interleave, unsigned swizzle, unsigned l2_promotion,
                               unsigned fill) {
    return encode(map, (struct smf_tensor_description){
                           SMF_TENSOR_IM2COL, type, rank, address, sizes, strides, element_strides,
                           interleave, swizzle, l2_promotion, fill, NULL, lower_corner,
                           upper_corner, channels, pixels, 0});
}

status cuTensorMapEncodeIm2colWide(void *map, unsigned type, unsigned rank, uint64_t address,
                                   const uint64_t *sizes, const uint64_t *strides, int lower_corner,
                                   int upper_corner, unsigned channels, unsigned pixels,
                                   const uint32_t *element_strides, unsigned interleave,
                                   unsigned mode, unsigned swizzle, unsigned l2_promotion,
                                   unsigned fill) {
    return encode(map, (struct smf_tensor_description){
                           SMF_TENSOR_IM2COL_WIDE, type, rank, address, sizes, strides,
                           element_strides, interleave, swizzle, l2_promotion, fill, NULL,
                           &lower_corner, &upper_corner, channels, pixels, mode});
}

status cuTensorMapReplaceAddress(void *map, uint64_t address) {
    ENTER(NEEDS_CONTEXT);
    struct smf_tensor_arguments arguments;
    bool is_known = map && known_maps_find(NULL, map, &arguments);
    if (smf_tensor_map_replace_address(map, address))
        return BAD_VALUE;
    arguments.address = address;
    if (is_known)
        known_maps_add(map, arguments);
    return SUCCESS;
}
