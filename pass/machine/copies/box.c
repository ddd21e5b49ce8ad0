/* Walks the rows of a box. What the PTX manual leaves open follows an H200: a row that is shorter
 * than its swizzle still takes the whole span, and an interleaved box has one slice of channels. */
#include "machine/copies/box.h"

static int64_t size_of(const struct smf_map_fields *map, unsigned dimension) {
    return (int64_t)map->last_index[dimension] + 1;
}

/* The dimension that changes first from row to row. */
static unsigned first_outer(const struct smf_map_fields *map) {
    return !map->interleave;
}

static bool is_slice_dimension(const struct smf_map_fields *map, unsigned dimension) {
    return map->interleave && dimension + 1 == map->last_dimension;
}

static uint32_t clamped(int64_t value, uint32_t most) {
    return value < 0 ? 0 : value > most ? most : (uint32_t)value;
}

static void measure_row(struct smf_tensor_box *box) {
    const struct smf_map_fields *map = box->map;
    if (map->interleave) {
        box->row_bytes = box->shared_bytes = box->pitch = box->end = 16U * map->interleave;
        return;
    }
    unsigned bits = smf_map_element_bits(map->type);
    box->row_bytes = map->box[0] * bits / 8;
    box->shared_bytes = smf_map_shared_bytes(map->type, map->box[0]);
    box->pitch = map->swizzle ? smf_map_span(map) : box->shared_bytes;
    box->first = clamped(-(int64_t)box->start[0], map->box[0]) * bits / 8;
    box->end = clamped(size_of(map, 0) - box->start[0], map->box[0]) * bits / 8;
}

static void measure_tile(struct smf_tensor_box *box) {
    const struct smf_map_fields *map = box->map;
    box->rows = 1;
    for (unsigned i = first_outer(map); i <= map->last_dimension; i++) {
        uint32_t extent = is_slice_dimension(map, i) ? 1 : map->box[i];
        box->limit[i] = box->at[i] + extent;
        box->rows *= ((extent - 1) / map->element_strides[i]) + 1;
    }
}

static void measure_column(struct smf_tensor_box *box) {
    const struct smf_map_fields *map = box->map;
    box->rows = (box->mode == SMF_IM2COL_W_128 ? 128 : map->box[1]) + box->halo;
    unsigned pixel_dimensions = box->mode == SMF_IM2COL ? map->last_dimension - 1U : 1;
    for (unsigned i = 0; i < pixel_dimensions; i++) {
        unsigned dimension = i + first_outer(map);
        int offset = box->offsets[i] % (1 << 16 / pixel_dimensions);
        box->at[dimension] += offset;
        box->again[dimension] = map->lower_corner[i] + offset;
        box->limit[dimension] = size_of(map, dimension) + map->upper_corner[i] + offset;
    }
    box->limit[map->last_dimension] = INT64_MAX;
}

void smf_box_measure(struct smf_tensor_box *box) {
    for (unsigned i = 0; i < SMF_MOST_DIMENSIONS; i++) {
        box->at[i] = box->again[i] = box->start[i];
        box->limit[i] = box->at[i] + 1;
    }
    measure_row(box);
    if (box->mode == SMF_TILE)
        measure_tile(box);
    else if (box->mode == SMF_FOUR_ROWS)
        box->rows = 4;
    else
        measure_column(box);
}

static const char *flaw_of_column(const struct smf_tensor_box *box, bool is_stored) {
    const struct smf_map_fields *map = box->map;
    for (unsigned i = 0; i + 1 < map->last_dimension; i++) {
        unsigned dimension = i + first_outer(map);
        if (box->at[dimension] >= box->limit[dimension] ||
            (box->mode == SMF_IM2COL && box->at[dimension] < box->again[dimension]))
            return "starts an im2col copy outside the corners of its tensor map";
        if (is_stored && (map->lower_corner[i] < 0 || map->upper_corner[i] > 0))
            return "stores through a tensor map whose corners lie outside the tensor";
    }
    return NULL;
}

const char *smf_box_flaw(const struct smf_tensor_box *box, bool is_stored) {
    const struct smf_map_fields *map = box->map;
    for (unsigned i = 0; is_stored && box->mode != SMF_FOUR_ROWS && i < SMF_MOST_DIMENSIONS; i++)
        if (box->start[i] < 0)
            return "stores a box that starts at a negative coordinate";
    for (unsigned i = 0; i <= map->last_dimension; i++)
        if (map->last_index[i] > INT32_MAX)
            return "copies from or to a tensor that has a size of zero, or of more than 2^31";
    if (is_stored && map->type == SMF_TENSOR_B4_PADDED)
        return "stores a tensor of padded 4-bit elements, which can only be loaded";
    if (box->mode == SMF_FOUR_ROWS && map->box[1] != 1)
        return "copies four rows through a tensor map whose box has more than one";
    if (map->interleave && box->mode != SMF_TILE && box->mode != SMF_IM2COL)
        return "copies an interleaved tensor in a mode that does not allow it";
    return box->mode >= SMF_IM2COL ? flaw_of_column(box, is_stored) : NULL;
}

bool smf_box_starts_aligned(const struct smf_tensor_box *box) {
    return box->map->interleave ||
           (int64_t)box->start[0] * smf_map_element_bits(box->map->type) % 128 == 0;
}

static void step(struct smf_tensor_box *box) {
    const struct smf_map_fields *map = box->map;
    if (box->mode == SMF_FOUR_ROWS) {
        box->at[1] = box->start[1 + (++box->row % 4)];
        return;
    }
    for (unsigned i = first_outer(map); i <= map->last_dimension; i++) {
        box->at[i] += map->element_strides[i];
        if (box->at[i] < box->limit[i])
            return;
        box->at[i] = box->again[i];
    }
}

bool smf_box_next_row(struct smf_tensor_box *box, uint64_t *address) {
    const struct smf_map_fields *map = box->map;
    int64_t bits = map->interleave ? 8 * box->row_bytes : smf_map_element_bits(map->type);
    bool is_inside = box->first < box->end;
    *address = map->address + (uint64_t)(box->at[0] * bits / 8) + box->first;
    for (unsigned i = first_outer(map); i <= map->last_dimension; i++) {
        is_inside &= (uint64_t)box->at[i] <= map->last_index[i];
        if (i)
            *address += (uint64_t)box->at[i] * map->strides[i - 1];
    }
    step(box);
    return is_inside;
}
