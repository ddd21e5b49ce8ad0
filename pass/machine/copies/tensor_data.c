/* Moves a box by way of two stages: its rows as global memory has them, one after another, and its
 * image in shared memory. */
#include "machine/copies/tensor_data.h"
#include "machine/arithmetic/formats.h"

enum { ROWS, IMAGE, LINE = 128 /* a swizzle moves nothing out of its line */ };

static const struct smf_address in_global = {.space = SMF_IN_GLOBAL};

/* Returns false after a fault. */
static bool stage_box(struct smf_transfer *transfer, const struct smf_tensor_box *box,
                      const struct smf_address *operand, uint64_t address, bool writes,
                      struct smf_stage stages[2]) {
    uint64_t size = ((box->rows - 1) * box->pitch) + box->shared_bytes;
    if (!smf_admit_range(transfer, operand, address, size, LINE, writes))
        return false;
    smf_stage(transfer, ((uint32_t)size + LINE - 1) / LINE * LINE, stages);
    return true;
}

/* Reads or writes the chunks of the image that the box has. */
static void move_image(struct smf_pieces pieces, const struct smf_tensor_box *box,
                       uint64_t address) {
    uint32_t size = (uint32_t)box->rows * box->pitch, base = (uint32_t)address;
    uint32_t solid = box->pitch == box->shared_bytes ? size / LINE * LINE : 0;
    smf_add_piece(&pieces, address, 0, solid);
    for (uint32_t at = solid; at < pieces.stage->size; at += SMF_CHUNK) {
        uint32_t plain = smf_swizzled(box->map, base + at) - base;
        if (plain < size && plain % box->pitch < box->shared_bytes)
            smf_add_piece(&pieces, address + at, at, SMF_CHUNK);
    }
    smf_flush_pieces(&pieces);
}

static void flip(uint8_t chunk[SMF_CHUNK]) {
    uint8_t half[8];
    memcpy(half, chunk, 8);
    memcpy(chunk, chunk + 8, 8);
    memcpy(chunk + 8, half, 8);
}

/* Keeps the low 6 bits of each byte. */
static void pack(uint8_t *to, const uint8_t chunk[SMF_CHUNK]) {
    for (unsigned i = 0; i < SMF_CHUNK; i += 4, to += 3) {
        uint32_t bits = 0;
        for (unsigned j = 0; j < 4; j++)
            bits |= (chunk[i + j] & 0x3fU) << 6 * j;
        memcpy(to, &bits, 3);
    }
}

static void rearrange_chunk(uint8_t *in_row, uint8_t *in_image, uint32_t bytes, bool flips,
                            bool is_loaded) {
    if (is_loaded) {
        memset(in_image, 0, SMF_CHUNK);
        memcpy(in_image, in_row, bytes);
    }
    if (flips)
        flip(in_image);
    if (!is_loaded && bytes < SMF_CHUNK)
        pack(in_row, in_image);
    else if (!is_loaded)
        memcpy(in_row, in_image, SMF_CHUNK);
}

/* From the rows to the image, or back. `base` is the image's shared address. */
static void rearrange(const struct smf_tensor_box *box, uint32_t base, uint8_t *rows,
                      uint8_t *image, bool is_loaded) {
    const struct smf_map_fields map = *box->map;
    uint32_t bytes = box->row_bytes * SMF_CHUNK / box->shared_bytes, width = box->shared_bytes;
    bool flips = map.swizzle == SMF_SPAN_128 && map.atomicity == SMF_ATOM_32_FLIP_8;
    for (uint32_t row = 0; row < box->rows; row++) {
        uint32_t start = base + (row * box->pitch);
        for (uint32_t at = start; at - start < width; at += SMF_CHUNK, rows += bytes) {
            uint8_t *chunk = image + (smf_swizzled(&map, at) - base);
            if (flips || bytes < SMF_CHUNK)
                rearrange_chunk(rows, chunk, bytes, flips && at & LINE, is_loaded);
            else
                memcpy(is_loaded ? chunk : rows, is_loaded ? rows : chunk, SMF_CHUNK);
        }
    }
}

static void round_to_tf32(uint8_t *bytes, uint32_t size) {
    for (uint32_t at = 0; at < size; at += 4) {
        uint32_t bits = 0;
        memcpy(&bits, bytes + at, 4);
        bool is_nan = (bits & ~SMF_SIGN) > SMF_FLOAT_INFINITY;
        bits = (is_nan ? SMF_FLOAT_NAN : bits + 0xfff + (bits >> 13 & 1)) & ~0x1fffU;
        memcpy(bytes + at, &bits, 4);
    }
}

static void fill(const struct smf_map_fields *map, uint8_t *bytes, uint32_t size) {
    if (!map->fills_with_nan)
        memset(bytes, 0, size);
    for (uint32_t at = 0; map->fills_with_nan && at < size; at += 2)
        memcpy(bytes + at, &(uint16_t){SMF_OOB_NAN}, 2);
}

static void read_rows(struct smf_transfer *transfer, struct smf_tensor_box *box,
                      const struct smf_stage *stage) {
    const struct smf_map_fields *map = box->map;
    struct smf_tensor_box again = *box;
    struct smf_pieces pieces = {
        .transfer = transfer, .stage = stage, .operand = &in_global, .align = 1};
    uint32_t size = (uint32_t)box->rows * box->row_bytes, inside = 0;
    uint64_t address = 0;
    for (uint32_t at = 0; at < size; at += box->row_bytes)
        if (smf_box_next_row(box, &address)) {
            smf_add_piece(&pieces, address, at + box->first, box->end - box->first);
            inside += box->end - box->first;
        }
    smf_flush_pieces(&pieces);
    if (map->type == SMF_TENSOR_TF32 || map->type == SMF_TENSOR_TF32_FTZ)
        round_to_tf32(stage->bytes, size);
    for (uint32_t at = 0; inside < size && at < size; at += box->row_bytes) {
        fill(map, stage->bytes + at, smf_box_next_row(&again, &address) ? box->first : box->end);
        fill(map, stage->bytes + at + box->end, box->row_bytes - box->end);
    }
}

void smf_load_box(struct smf_transfer *transfer, struct smf_tensor_box *box,
                  const struct smf_address *destination, const struct smf_receivers *receivers) {
    struct smf_stage stages[2];
    uint64_t address = receivers->items[0].address;
    transfer->async = &receivers->items[0].async;
    if (!stage_box(transfer, box, destination, address, true, stages))
        return;
    read_rows(transfer, box, &stages[ROWS]);
    rearrange(box, (uint32_t)address, stages[ROWS].bytes, stages[IMAGE].bytes, true);
    for (unsigned i = 0; i < receivers->count; i++) {
        transfer->async = &receivers->items[i].async;
        move_image((struct smf_pieces){.transfer = transfer,
                                       .stage = &stages[IMAGE],
                                       .operand = destination,
                                       .align = SMF_CHUNK,
                                       .writes = true},
                   box, receivers->items[i].address);
    }
}

/* A GPU writes whole chunks, also past the end of the tensor's row. Those bytes are padding in a
 * correct program, and may lie past its allocation, so the rules do not hear of them. */
static void spill(const struct smf_transfer *transfer, uint64_t address, const uint8_t *bytes,
                  uint32_t size) {
    struct smf_allocation *allocation =
        smf_space_find(&transfer->warp->cluster->run->machine->space, address - 1);
    if (!allocation || allocation->mapping.is_read_only)
        return;
    struct smf_reduction reduction = transfer->reduction;
    unsigned element = reduction.operation ? smf_bits_of(reduction.type) / 8 : 1;
    uint64_t offset = address - allocation->mapping.address;
    smf_lock(transfer->warp->cluster, &allocation->lock);
    for (uint32_t at = 0; at < size && offset + at + element <= allocation->memory.size;
         at += element) {
        uint64_t old = 0, value = 0;
        memcpy(&old, allocation->memory.bytes + offset + at, element);
        memcpy(&value, bytes + at, element);
        if (reduction.operation)
            value = smf_reduced(reduction, old, value);
        memcpy(allocation->memory.bytes + offset + at, &value, element);
    }
    smf_unlock(transfer->warp->cluster);
}

static void write_rows(struct smf_transfer *transfer, struct smf_tensor_box *box,
                       const struct smf_stage *stage) {
    struct smf_pieces pieces = {
        .transfer = transfer, .stage = stage, .operand = &in_global, .align = 1, .writes = true};
    uint32_t size = (uint32_t)box->rows * box->row_bytes, inside = box->end - box->first;
    for (uint32_t at = 0; at < size; at += box->row_bytes) {
        uint64_t address = 0;
        if (!smf_box_next_row(box, &address))
            continue;
        smf_add_piece(&pieces, address, at + box->first, inside);
        if (box->end % SMF_CHUNK)
            spill(transfer, address + inside, stage->bytes + at + box->end, -box->end % SMF_CHUNK);
    }
    smf_flush_pieces(&pieces);
}

void smf_store_box(struct smf_transfer *transfer, struct smf_tensor_box *box,
                   const struct smf_address *source, uint64_t address) {
    struct smf_stage stages[2];
    if (!stage_box(transfer, box, source, address, false, stages))
        return;
    move_image(
        (struct smf_pieces){
            .transfer = transfer, .stage = &stages[IMAGE], .operand = source, .align = SMF_CHUNK},
        box, address);
    rearrange(box, (uint32_t)address, stages[ROWS].bytes, stages[IMAGE].bytes, false);
    if (transfer->has_unwritten)
        rearrange(box, (uint32_t)address, stages[ROWS].unwritten_bits, stages[IMAGE].unwritten_bits,
                  false);
    write_rows(transfer, box, &stages[ROWS]);
}
