/* Makes a tensor map, and says what is wrong with one. Where cuda.h and an H200's driver disagree
 * on what is refused, this follows the driver. */
#include "machine/copies/map.h"

#include <string.h>

unsigned smf_map_element_bits(unsigned type) {
    static const uint8_t bits[SMF_TENSOR_TYPE_COUNT] = {8,  16, 32, 32, 64, 64, 16, 32,
                                                        64, 16, 32, 32, 32, 4,  4,  6};
    return bits[type];
}

static unsigned global_alignment(const struct smf_map_fields *map) {
    return map->interleave == 2 || smf_map_is_padded(map->type) ? 32 : 16;
}

static bool is_tensor_address(const struct smf_map_fields *map, uint64_t address) {
    return address % global_alignment(map) == 0 && address >> 57 == 0;
}

static const char *flaw_of_modes(const struct smf_map_fields *map) {
    if (map->kind > SMF_TENSOR_IM2COL_WIDE || map->type >= SMF_TENSOR_TYPE_COUNT ||
        map->last_dimension >= SMF_MOST_DIMENSIONS || map->interleave > 2 ||
        map->swizzle > SMF_SPAN_96 || map->atomicity > SMF_ATOM_64 || map->fills_with_nan > 1)
        return "a mode is out of range";
    if ((map->interleave || map->kind != SMF_TENSOR_TILED) && map->last_dimension < 2)
        return "an interleaved or im2col tensor needs three dimensions";
    if (map->fills_with_nan && (map->type < SMF_TENSOR_F16 || map->type >= SMF_TENSOR_B4))
        return "only a floating-point tensor can be filled with NaN";
    return NULL;
}

static const char *flaw_of_box(const struct smf_map_fields *map) {
    bool is_tiled = map->kind == SMF_TENSOR_TILED;
    for (unsigned i = 0; i <= (is_tiled ? map->last_dimension : 1U); i++)
        if (!map->box[i] || map->box[i] > (is_tiled || !i ? SMF_LARGEST_BOX : SMF_MOST_PIXELS))
            return "a size of the box is zero or too large";
    for (unsigned i = 0; i <= map->last_dimension; i++)
        if (!map->element_strides[i] || map->element_strides[i] > SMF_LARGEST_ELEMENT_STRIDE)
            return "an element stride is not between 1 and 8";
    if (map->box[0] * smf_map_element_bits(map->type) % 128)
        return "a row of the box is not a multiple of 16 bytes";
    if (map->swizzle && !map->interleave &&
        smf_map_shared_bytes(map->type, map->box[0]) > smf_map_span(map))
        return "a row of the box is longer than its swizzle";
    return NULL;
}

const char *smf_map_flaw(const struct smf_map_fields *map) {
    const char *flaw = flaw_of_modes(map);
    return flaw ? flaw : flaw_of_box(map);
}

static const char *check_arguments(const struct smf_tensor_description *given,
                                   unsigned capability) {
    if (given->rank < 1 || given->rank > SMF_MOST_DIMENSIONS)
        return "the rank is not between 1 and 5";
    if (!given->sizes || !given->element_strides || (given->rank > 1 && !given->strides) ||
        (given->kind == SMF_TENSOR_TILED ? !given->box
                                         : !given->lower_corner || !given->upper_corner))
        return "a list is missing";
    if (given->type >= SMF_TENSOR_TYPE_COUNT || given->interleave > 2 ||
        given->swizzle >= SMF_TENSOR_SWIZZLE_COUNT || given->l2_promotion > 3 || given->fill > 1 ||
        given->wide_mode > 1)
        return "a mode is out of range";
    if (capability < 90)
        return "tensor maps need sm_90";
    if (capability < 100 &&
        (given->type >= SMF_TENSOR_B4 || given->swizzle > SMF_TENSOR_SWIZZLE_128))
        return "a mode needs sm_100";
    return NULL;
}

static const char *set_tensor(struct smf_map_fields *map,
                              const struct smf_tensor_description *given) {
    if (!is_tensor_address(map, given->address))
        return "the tensor's address is misaligned or too large";
    for (unsigned i = 0; i < given->rank; i++) {
        if (given->sizes[i] - 1 > UINT32_MAX)
            return "a size of the tensor is zero or too large";
        if (i && (given->strides[i - 1] % global_alignment(map) || given->strides[i - 1] >> 40))
            return "a stride is misaligned or too large";
        map->last_index[i] = (uint32_t)(given->sizes[i] - 1);
        if (i)
            map->strides[i - 1] = given->strides[i - 1];
        if (given->element_strides[i] <= SMF_LARGEST_ELEMENT_STRIDE)
            map->element_strides[i] = (uint8_t)given->element_strides[i];
    }
    return NULL;
}

static const char *set_box(struct smf_map_fields *map, const struct smf_tensor_description *given) {
    if (given->kind == SMF_TENSOR_TILED) {
        memcpy(map->box, given->box, given->rank * sizeof *given->box);
        return NULL;
    }
    bool is_wide = given->kind == SMF_TENSOR_IM2COL_WIDE;
    map->box[0] = given->channels;
    map->box[1] = given->wide_mode ? 128 : given->pixels;
    unsigned count = given->rank < 3 ? 0 : given->rank - 2;
    for (unsigned i = 0; i < count; i++) {
        int limit = 1 << ((16 / count) - 1);
        int lower = is_wide && i ? 0 : given->lower_corner[i];
        int upper = is_wide && i ? 0 : given->upper_corner[i];
        if (lower < -limit || lower >= limit || upper < -limit || upper >= limit)
            return "a corner is out of range";
        uint32_t size = map->last_index[i + !map->interleave] + 1;
        if ((int32_t)(size + (uint32_t)upper) <= lower)
            return "the corners enclose nothing";
        map->lower_corner[i] = (int16_t)lower;
        map->upper_corner[i] = (int16_t)upper;
    }
    return NULL;
}

/* The driver rounds down where an element stride does not divide the box, though a copy does not.
 */
static bool fits_a_multiprocessor(const struct smf_map_fields *map) {
    uint64_t elements = (uint64_t)map->box[0] * map->box[1];
    if (map->kind == SMF_TENSOR_TILED) {
        elements = 1;
        for (unsigned i = 0; i <= map->last_dimension; i++)
            elements *= map->box[i] / map->element_strides[i];
    }
    return elements * smf_map_element_bits(map->type) / 8 <= (uint64_t)228 * 1024;
}

static const char *check_combination(const struct smf_map_fields *map) {
    if (!fits_a_multiprocessor(map))
        return "the box is larger than any shared memory";
    bool has_plain_atoms = map->atomicity == SMF_ATOM_16 || map->atomicity == SMF_ATOM_32;
    if (map->type == SMF_TENSOR_B4 && map->last_index[0] % 2 == 0)
        return "a row of the tensor ends within a byte";
    if (!smf_map_is_padded(map->type))
        return NULL;
    if (map->last_index[0] % 128 != 127 || map->box[0] != 128)
        return "a padded type needs rows of 128 elements";
    bool is_b6 = map->type == SMF_TENSOR_B6_PADDED;
    if (is_b6 && map->interleave)
        return "elements of 6 bits cannot be interleaved";
    if (!has_plain_atoms && !(is_b6 && map->atomicity == SMF_ATOM_64))
        return "a padded type cannot have this swizzle";
    return NULL;
}

const char *smf_tensor_map_encode(void *map, const struct smf_tensor_description *description,
                                  unsigned capability) {
    if (!map || (uintptr_t)map % SMF_TENSOR_MAP_ALIGN)
        return "the map is not aligned to 64 bytes";
    const char *flaw = check_arguments(description, capability);
    if (flaw)
        return flaw;
    bool has_atoms = description->swizzle > SMF_TENSOR_SWIZZLE_128;
    struct smf_map_fields fields = {
        .address = description->address,
        .last_dimension = (uint8_t)(description->rank - 1),
        .kind = (uint8_t)description->kind,
        .type = (uint8_t)description->type,
        .interleave = (uint8_t)description->interleave,
        .swizzle = (uint8_t)(has_atoms ? SMF_SPAN_128 : description->swizzle),
        .atomicity = (uint8_t)(has_atoms ? description->swizzle - SMF_TENSOR_SWIZZLE_128 : 0),
        .fills_with_nan = (uint8_t)description->fill,
    };
    flaw = set_tensor(&fields, description);
    flaw = flaw ? flaw : set_box(&fields, description);
    flaw = flaw ? flaw : smf_map_flaw(&fields);
    flaw = flaw ? flaw : check_combination(&fields);
    if (!flaw)
        memcpy(map, &fields, sizeof fields);
    return flaw;
}

static void copy_list(void *to, const void *from, size_t bytes) {
    if (from)
        memcpy(to, from, bytes);
}

struct smf_tensor_arguments smf_tensor_arguments_of(const struct smf_tensor_description *given) {
    struct smf_tensor_arguments copy = {.address = given->address,
                                        .kind = given->kind,
                                        .type = given->type,
                                        .rank = given->rank,
                                        .interleave = given->interleave,
                                        .swizzle = given->swizzle,
                                        .l2_promotion = given->l2_promotion,
                                        .fill = given->fill,
                                        .channels = given->channels,
                                        .pixels = given->pixels,
                                        .wide_mode = given->wide_mode};
    size_t rank = given->rank;
    if (rank < 1 || rank > SMF_MOST_DIMENSIONS)
        return copy;
    size_t corners = given->kind == SMF_TENSOR_IM2COL_WIDE ? 1 : rank < 3 ? 0 : rank - 2;
    copy_list(copy.sizes, given->sizes, rank * sizeof *copy.sizes);
    copy_list(copy.strides, given->strides, (rank - 1) * sizeof *copy.strides);
    copy_list(copy.element_strides, given->element_strides, rank * sizeof *copy.element_strides);
    copy_list(copy.box, given->box, rank * sizeof *copy.box);
    copy_list(copy.lower_corner, given->lower_corner, corners * sizeof *copy.lower_corner);
    copy_list(copy.upper_corner, given->upper_corner, corners * sizeof *copy.upper_corner);
    return copy;
}

const char *smf_tensor_map_of(void *map, const struct smf_tensor_arguments *arguments) {
    enum { WITH_EVERY_MODE = 100 };
    const struct smf_tensor_description description = {.kind = arguments->kind,
                                                       .type = arguments->type,
                                                       .rank = arguments->rank,
                                                       .address = arguments->address,
                                                       .sizes = arguments->sizes,
                                                       .strides = arguments->strides,
                                                       .element_strides =
                                                           arguments->element_strides,
                                                       .interleave = arguments->interleave,
                                                       .swizzle = arguments->swizzle,
                                                       .l2_promotion = arguments->l2_promotion,
                                                       .fill = arguments->fill,
                                                       .box = arguments->box,
                                                       .lower_corner = arguments->lower_corner,
                                                       .upper_corner = arguments->upper_corner,
                                                       .channels = arguments->channels,
                                                       .pixels = arguments->pixels,
                                                       .wide_mode = arguments->wide_mode};
    _Alignas(SMF_TENSOR_MAP_ALIGN) uint8_t aligned[SMF_TENSOR_MAP_BYTES];
    const char *flaw = smf_tensor_map_encode(aligned, &description, WITH_EVERY_MODE);
    if (!flaw)
        memcpy(map, aligned, sizeof aligned);
    return flaw;
}

const char *smf_tensor_map_replace_address(void *map, uint64_t address) {
    if (!map || (uintptr_t)map % SMF_TENSOR_MAP_ALIGN)
        return "the map is not aligned to 64 bytes";
    struct smf_map_fields fields;
    memcpy(&fields, map, sizeof fields);
    if (!is_tensor_address(&fields, address))
        return "the tensor's address is misaligned or too large";
    fields.address = address;
    memcpy(map, &fields, sizeof fields);
    return NULL;
}
