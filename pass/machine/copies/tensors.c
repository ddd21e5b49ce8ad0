/* cp.async.bulk.tensor and cp.reduce.async.bulk.tensor: their operands, and what a GPU refuses. */
#include "machine/copies/tensor_data.h"
#include "machine/families.h"

#include <string.h>

struct tensor_op {
    enum smf_box_mode mode;
    unsigned rank, coordinate_count, offset_count;
    unsigned coordinates, offsets, mask; /* slots */
    bool is_stored, is_multicast, is_paired;
    enum smf_operation operation;
};

static enum smf_tensor_kind kind_for(enum smf_box_mode mode) {
    return mode < SMF_IM2COL    ? SMF_TENSOR_TILED
           : mode == SMF_IM2COL ? SMF_TENSOR_IM2COL
                                : SMF_TENSOR_IM2COL_WIDE;
}

/* A GPU fails the launch with an illegal instruction. */
static bool refuse(const struct smf_transfer *transfer, const char *phrase, const char *detail) {
    smf_undefined(transfer->warp, transfer->op, 1U << transfer->lane, "%s%s", phrase, detail);
    smf_halt(transfer->warp, transfer->op, SMF_LAUNCH_ILLEGAL_INSTRUCTION);
    return false;
}

struct tensor_copy {
    struct smf_transfer transfer;
    _Alignas(SMF_TENSOR_MAP_ALIGN) struct smf_map_fields map;
    struct smf_tensor_box box;
    bool is_guessed; /* the map is */
};

static bool guess_map(struct tensor_copy *copy, struct smf_unknown_map unknown) {
    const struct tensor_op *tensor = unknown.op->data;
    const struct smf_machine *machine = unknown.warp->cluster->run->machine;
    unknown.kind = kind_for(tensor->mode);
    unknown.rank = tensor->rank;
    unknown.rows = tensor->mode == SMF_FOUR_ROWS ? 4 : 0;
    copy->is_guessed =
        machine->unknown_map && machine->unknown_map(machine->context, &unknown, &copy->map);
    if (!copy->is_guessed)
        smf_unsupported(copy->transfer.warp, unknown.op, "its tensor map is not known");
    return copy->is_guessed;
}

/* The map counts as read when the copy is issued. Returns false if the launch has failed. */
static bool read_map(struct tensor_copy *copy, const struct smf_address *operand, uint64_t shared,
                     const struct smf_mbarrier *mbarrier) {
    enum { HALF = SMF_TENSOR_MAP_BYTES / 2, PLACE = 1, SHAPE = 2 };
    struct smf_transfer *transfer = &copy->transfer;
    struct smf_warp *warp = transfer->warp;
    uint32_t self = 1U << transfer->lane;
    uint64_t address = smf_address_of(transfer, operand);
    if (address - SMF_SHARED_BASE < SMF_WINDOW_BYTES || address - SMF_LOCAL_BASE < SMF_WINDOW_BYTES)
        return refuse(transfer, "uses a tensor map in shared or local memory; ",
                      "a parameter that holds one must be __grid_constant__");
    struct smf_access access = {.warp = warp,
                                .op = transfer->op,
                                .operand = operand,
                                .size = HALF,
                                .align = SMF_TENSOR_MAP_ALIGN,
                                .threads = self};
    uint64_t halves[SMF_LANES] = {address, address + HALF};
    struct smf_payload payload = {.bytes = (uint8_t *)&copy->map};
    if (smf_load(&access, halves, PLACE | SHAPE, &payload) != (PLACE | SHAPE)) {
        smf_halt(warp, transfer->op, SMF_LAUNCH_ILLEGAL_ADDRESS);
        return false;
    }
    warp->made_up_sources |= payload.made_up ? self : 0;
    struct smf_unknown_map unknown = {.warp = warp,
                                      .op = transfer->op,
                                      .address = address,
                                      .shared_offset = (uint32_t)shared & SMF_OFFSET_MASK,
                                      .mbarrier = mbarrier};
    return !(payload.made_up & SHAPE) || guess_map(copy, unknown);
}

static bool can_reduce(enum smf_operation operation, enum smf_scalar type) {
    if (type == SMF_NO_TYPE)
        return false;
    if (operation == SMF_INT_ADD)
        return type != SMF_S64;
    if (operation == SMF_INT_MIN || operation == SMF_INT_MAX)
        return type != SMF_F32 && type != SMF_F64;
    if (operation == SMF_INT_INC || operation == SMF_INT_DEC)
        return type == SMF_U32;
    return type == SMF_U32 || type == SMF_S32 || type == SMF_U64;
}

static bool choose_reduction(struct tensor_copy *copy, enum smf_operation operation) {
    static const uint8_t types[SMF_TENSOR_TYPE_COUNT] = {
        [SMF_TENSOR_U32] = SMF_U32,  [SMF_TENSOR_S32] = SMF_S32,     [SMF_TENSOR_U64] = SMF_U64,
        [SMF_TENSOR_S64] = SMF_S64,  [SMF_TENSOR_F16] = SMF_F16,     [SMF_TENSOR_F32] = SMF_F32,
        [SMF_TENSOR_F64] = SMF_F64,  [SMF_TENSOR_BF16] = SMF_BF16,   [SMF_TENSOR_F32_FTZ] = SMF_F32,
        [SMF_TENSOR_TF32] = SMF_F32, [SMF_TENSOR_TF32_FTZ] = SMF_F32};
    unsigned given = copy->map.type;
    enum smf_scalar type = types[given];
    if (copy->is_guessed)
        type = SMF_U32;
    else if (!can_reduce(operation, type))
        return refuse(&copy->transfer, "reduces a tensor ", "whose type lacks that operation");
    copy->transfer.reduction = (struct smf_reduction){
        operation, type, given == SMF_TENSOR_F32_FTZ || given == SMF_TENSOR_TF32_FTZ};
    return true;
}

static void take_coordinates(struct smf_tensor_box *box, const struct smf_transfer *transfer) {
    const struct tensor_op *tensor = transfer->op->data;
    for (unsigned i = 0; i < tensor->coordinate_count; i++)
        box->start[i] =
            (int32_t)smf_get(transfer->warp, transfer->op, tensor->coordinates + i, transfer->lane);
    for (unsigned i = 0; i < tensor->offset_count; i++)
        box->offsets[i] =
            (uint16_t)smf_get(transfer->warp, transfer->op, tensor->offsets + i, transfer->lane);
    if (tensor->mode > SMF_IM2COL) {
        box->halo = box->offsets[0];
        box->offsets[0] = box->offsets[1];
    }
}

/* Returns false if the launch has failed. */
static bool find_box(struct tensor_copy *copy) {
    const struct smf_transfer *transfer = &copy->transfer;
    const struct tensor_op *tensor = transfer->op->data;
    const char *flaw = smf_map_flaw(&copy->map);
    if (flaw && transfer->warp->cluster->run->is_on_copy) {
        smf_unsupported(transfer->warp, transfer->op,
                        "its tensor map is not one that a cuTensorMapEncode call was seen to make");
        return false;
    }
    if (flaw)
        return refuse(transfer, "uses a tensor map that is not valid: ", flaw);
    if (copy->map.last_dimension + 1U != tensor->rank)
        return refuse(transfer, "uses a tensor map ", "of another rank than the instruction's");
    if (copy->map.kind != kind_for(tensor->mode))
        return refuse(transfer, "uses a tensor map ", "that was encoded for another mode");
    struct smf_tensor_box *box = &copy->box;
    *box = (struct smf_tensor_box){.map = &copy->map, .mode = tensor->mode};
    take_coordinates(box, transfer);
    if (box->mode == SMF_IM2COL_W_128 && box->halo) {
        smf_unsupported(transfer->warp, transfer->op, "a halo in this mode is not implemented");
        return false;
    }
    smf_box_measure(box);
    flaw = smf_box_flaw(box, tensor->is_stored);
    if (flaw)
        return refuse(transfer, flaw, "");
    if (!copy->is_guessed && !smf_box_starts_aligned(box))
        return refuse(transfer, "copies a box ",
                      "whose first coordinate is not a multiple of 16 bytes");
    return tensor->operation == SMF_INT_NONE || choose_reduction(copy, tensor->operation);
}

static void load(struct smf_warp *warp, const struct smf_op *op, uint32_t lanes) {
    const struct tensor_op *tensor = op->data;
    SMF_EACH_LANE (lane, lanes) {
        struct tensor_copy copy = {.transfer = {.warp = warp, .op = op, .lane = lane}};
        struct smf_route route = {
            &op->addresses[0], &op->addresses[2], tensor->is_multicast, tensor->is_paired, 0, true};
        if (tensor->is_multicast)
            route.blocks = (uint32_t)smf_get(warp, op, tensor->mask, lane);
        struct smf_receivers receivers;
        smf_find_receivers(&copy.transfer, route, &receivers);
        if (!receivers.count)
            continue;
        const struct smf_receiver *first = &receivers.items[0];
        if (!read_map(&copy, &op->addresses[1], first->address, first->mbarrier) ||
            !find_box(&copy))
            return;
        smf_issue_to(&copy.transfer, &receivers);
        smf_load_box(&copy.transfer, &copy.box, route.destination, &receivers);
        smf_signal_receivers(&copy.transfer, &receivers,
                             (uint32_t)(copy.box.rows * copy.box.row_bytes));
    }
}

static void store(struct smf_warp *warp, const struct smf_op *op, uint32_t lanes) {
    SMF_EACH_LANE (lane, lanes) {
        struct tensor_copy copy = {.transfer = {.warp = warp, .op = op, .lane = lane}};
        uint64_t source = smf_address_of(&copy.transfer, &op->addresses[1]);
        if (!read_map(&copy, &op->addresses[0], source, NULL) || !find_box(&copy))
            return;
        struct smf_async async = smf_async_issue(warp, op, 1U << lane, SMF_BULK_GROUPS, true);
        copy.transfer.async = &async;
        smf_store_box(&copy.transfer, &copy.box, &op->addresses[1], source);
    }
}

static unsigned take_list(struct smf_binder *binder, enum smf_scalar type, unsigned count) {
    unsigned first = (unsigned)binder->slots.count;
    for (unsigned i = 0; i < count; i++)
        smf_source(binder, type);
    return first;
}

/* NULL if the rank does not suit the mode. */
static struct tensor_op *take_mode(struct smf_binder *binder, const char *modes) {
    struct tensor_op *tensor = smf_binder_alloc(binder, 1, sizeof *tensor);
    int mode = smf_take_one(binder, modes);
    tensor->mode = mode < 0 ? SMF_TILE : (enum smf_box_mode)mode;
    tensor->rank = smf_take_number(binder, "", "d");
    tensor->coordinate_count = tensor->mode == SMF_FOUR_ROWS ? 5 : tensor->rank;
    binder->op.data = tensor;
    binder->op.flags |= SMF_TOUCHES_SHARED;
    unsigned least = tensor->mode >= SMF_IM2COL ? 3 : 1;
    bool suits = tensor->mode == SMF_FOUR_ROWS
                     ? tensor->rank == 2
                     : tensor->rank >= least && tensor->rank <= SMF_MOST_DIMENSIONS;
    return suits ? tensor : NULL;
}

static smf_handler bind_load(struct smf_binder *binder) {
    struct tensor_op *tensor =
        take_mode(binder, "tile tile::gather4 im2col im2col::w im2col::w::128");
    enum smf_state_space space = smf_take_space(binder);
    if (!tensor || (space != SMF_IN_SHARED && space != SMF_IN_CLUSTER) ||
        smf_take_space(binder) != SMF_IN_GLOBAL ||
        !smf_take(binder, "mbarrier::complete_tx::bytes"))
        return NULL;
    tensor->is_multicast = smf_take(binder, "multicast::cluster");
    tensor->is_paired = smf_take_one(binder, "cta_group::1 cta_group::2") == 1;
    bool has_policy = smf_take_hints(binder);
    smf_address(binder, space);
    smf_address(binder, SMF_IN_GENERIC);
    tensor->coordinates = take_list(binder, SMF_S32, tensor->coordinate_count);
    smf_address(binder, tensor->is_paired ? SMF_IN_CLUSTER : space);
    if (tensor->mode >= SMF_IM2COL)
        tensor->offset_count = tensor->mode == SMF_IM2COL ? tensor->rank - 2 : 2;
    tensor->offsets = take_list(binder, SMF_U16, tensor->offset_count);
    tensor->mask = take_list(binder, SMF_B16, tensor->is_multicast);
    if (has_policy)
        smf_skip(binder);
    return load;
}

static smf_handler bind_store(struct smf_binder *binder) {
    struct tensor_op *tensor = take_mode(binder, "tile tile::scatter4 im2col_no_offs");
    if (!tensor || smf_take_space(binder) != SMF_IN_GLOBAL ||
        smf_take_space(binder) != SMF_IN_SHARED || !smf_take(binder, "bulk_group"))
        return NULL;
    tensor->is_stored = true;
    tensor->operation = smf_take_reduction(binder);
    if (tensor->operation != SMF_INT_NONE)
        smf_take_order(binder, SMF_RELAXED, SMF_SCOPE_GPU);
    smf_address(binder, SMF_IN_GENERIC);
    tensor->coordinates = take_list(binder, SMF_S32, tensor->coordinate_count);
    smf_address(binder, SMF_IN_SHARED);
    if (smf_take_hints(binder))
        smf_skip(binder);
    return store;
}

const struct smf_instruction_row smf_tensor_copy_rows[] = {
    {"cp.async.bulk.tensor", bind_load},
    {"cp.async.bulk.tensor", bind_store},
    {"cp.reduce.async.bulk.tensor", bind_store},
    {NULL, NULL},
};
