/* tensormap.replace and tensormap.cp_fenceproxy, with which a kernel makes its own tensor maps. */
#include "machine/copies/map.h"
#include "machine/families.h"

#include <string.h>

enum map_field { ADDRESS, STRIDE, BOX, SIZE, ELEMENT_STRIDE, RANK, TYPE };

#define FIELD(member, count)                                                                       \
    {offsetof(struct smf_map_fields, member), sizeof((struct smf_map_fields){0}.member) / (count), \
     count}

static const char field_names[] = "global_address global_stride box_dim global_dim element_stride "
                                  "rank elemtype interleave_layout swizzle_mode swizzle_atomicity "
                                  "fill_mode";
static const struct {
    uint8_t offset, bytes, count;
} fields[] = {FIELD(address, 1),    FIELD(strides, 4),         FIELD(box, 5),
              FIELD(last_index, 5), FIELD(element_strides, 5), FIELD(last_dimension, 1),
              FIELD(type, 1),       FIELD(interleave, 1),      FIELD(swizzle, 1),
              FIELD(atomicity, 1),  FIELD(fills_with_nan, 1)};

struct replacement {
    enum map_field field;
    unsigned offset;
};

/* A value that is out of range stays so, and is reported by the copy that uses it. */
static uint64_t encode(enum map_field field, uint64_t value) {
    if (field == SIZE)
        return value - 1;
    if (field == STRIDE)
        return value & ~(uint64_t)15;
    if (field == TYPE && value >= 8 && value <= 10)
        return value == 8 ? SMF_TENSOR_F32_FTZ : value - 1;
    return fields[field].bytes == 1 && value > UINT8_MAX ? UINT8_MAX : value;
}

/* It counts as a write of the whole map, but leaves the other fields and their marks alone. */
static void replace(struct smf_warp *warp, const struct smf_op *op, uint32_t lanes) {
    const struct replacement *replacement = op->data;
    unsigned size = fields[replacement->field].bytes;
    uint64_t addresses[SMF_LANES];
    smf_addresses(warp, op, op->addresses, addresses);
    uint8_t bytes[SMF_LANES * 8];
    SMF_EACH_LANE (lane, lanes) {
        uint64_t value = encode(replacement->field, smf_get(warp, op, 1, lane));
        memcpy(bytes + ((size_t)lane * size), &value, size);
    }
    struct smf_payload payload = {.bytes = bytes,
                                  .made_up = smf_marks_of(warp, op->slots[1]).made_up};
    struct smf_access access = {.warp = warp,
                                .op = op,
                                .operand = op->addresses,
                                .size = SMF_TENSOR_MAP_BYTES,
                                .align = SMF_TENSOR_MAP_ALIGN,
                                .effects = SMF_ACCESS_WRITES};
    struct smf_cursor cursor;
    for (uint32_t left = lanes; smf_next_access(&access, &cursor, addresses, &left);) {
        struct smf_access field = access;
        field.shape = SMF_SCATTERED;
        field.size = size;
        field.low += replacement->offset;
        smf_access_write(&field, &payload);
    }
}

static smf_handler bind_replace(struct smf_binder *binder) {
    int field = smf_take_one(binder, field_names);
    if (field < 0 || !smf_take(binder, "b1024"))
        return NULL;
    smf_address(binder, smf_take_space(binder));
    int64_t ordinal = fields[field].count > 1 ? smf_immediate(binder) : 0;
    smf_source(binder, smf_take_type(binder));
    if (ordinal < 0 || ordinal >= fields[field].count)
        return NULL;
    struct replacement *replacement = smf_binder_alloc(binder, 1, sizeof *replacement);
    replacement->field = (enum map_field)field;
    replacement->offset = fields[field].offset + ((unsigned)ordinal * fields[field].bytes);
    binder->op.data = replacement;
    return replace;
}

/* Each lane copies a word, and none goes on before all have. */
static void publish(struct smf_warp *warp, const struct smf_op *op, uint32_t lanes) {
    uint8_t bytes[SMF_TENSOR_MAP_BYTES], unwritten_bits[SMF_TENSOR_MAP_BYTES];
    struct smf_payload payload = {.bytes = bytes, .unwritten_bits = unwritten_bits};
    uint64_t addresses[2][SMF_LANES];
    struct smf_access accesses[2];
    for (unsigned i = 0; i < 2; i++) {
        smf_addresses(warp, op, &op->addresses[i], addresses[i]);
        for (unsigned lane = 0; lane < SMF_LANES; lane++)
            addresses[i][lane] += (uint64_t)lane * 4;
        accesses[i] = (struct smf_access){
            .warp = warp, .op = op, .operand = &op->addresses[i], .size = 4, .align = 4};
    }
    smf_load(&accesses[1], addresses[1], lanes, &payload);
    smf_store(&accesses[0], addresses[0], lanes, &payload);
    smf_tell_sync(warp, (struct smf_sync_event){.kind = SMF_WARP_SYNCED, .lanes = lanes, .op = op});
    smf_tell_sync(warp,
                  (struct smf_sync_event){
                      .kind = SMF_FENCED, .lanes = lanes, .op = op, .fence = SMF_TENSOR_MAP_FENCE});
}

static smf_handler bind_publish(struct smf_binder *binder) {
    smf_address(binder, smf_take_space(binder));
    smf_address(binder, smf_take_space(binder));
    /* It releases to the tensormap proxy alone, so its accesses are weak. */
    smf_take_order(binder, SMF_RELEASE, SMF_SCOPE_GPU);
    binder->op.order = SMF_WEAK;
    binder->op.flags |= SMF_WHOLE_WARP;
    bool is_whole = smf_take(binder, "tensormap::generic") && smf_take(binder, "sync") &&
                    smf_take(binder, "aligned") && smf_immediate(binder) == SMF_TENSOR_MAP_BYTES;
    return is_whole ? publish : NULL;
}

const struct smf_instruction_row smf_tensor_map_rows[] = {
    {"tensormap.replace.tile", bind_replace},
    {"tensormap.cp_fenceproxy", bind_publish},
    {NULL, NULL},
};
