#include "explore/maps.h"

#include "explore/memory.h"

#include <string.h>

enum { LEAST_BOX = 16, STORED_BOX = 128, LONGEST_ROW = 2048, MOST_SEEN = 1024, MOST_MAPS = 16 };
enum { CAPABILITY = 100, LARGE_TENSOR = 1 << 30 };

struct smf_seen_copy {
    const struct smf_op *op;
    uint64_t map;
    uint32_t offset;
    bool is_stored;
};

struct smf_seen_signal {
    const struct smf_mbarrier *mbarrier;
    uint32_t phase;
    uint64_t map;
};

static unsigned rank_of(const struct smf_tensor_map *map) {
    unsigned rank = SMF_MOST_DIMENSIONS;
    while (rank > 1 && map->box[rank - 1] == 1)
        rank--;
    return rank;
}

/* Every row of the tensor is the same memory. Outside a small one, a copy reads nothing. */
static const char *encode(const struct smf_tensor_map *map, enum smf_tensor_kind kind,
                          unsigned rank, bool is_large, uint8_t *bytes) {
    static const uint64_t strides[SMF_MOST_DIMENSIONS];
    static const uint32_t element_strides[] = {1, 1, 1, 1, 1};
    static const int lower[] = {-16, -16, -16}, upper[3];
    uint64_t size = is_large || kind != SMF_TENSOR_TILED ? LARGE_TENSOR : 2;
    const uint64_t sizes[] = {size, size, size, size, size};
    static const uint8_t types[] = {
        [1] = SMF_TENSOR_U8, [2] = SMF_TENSOR_F16, [4] = SMF_TENSOR_U32, [8] = SMF_TENSOR_U64};
    struct smf_tensor_description description = {
        .kind = kind,
        .type = types[map->element_bytes],
        .rank = rank > rank_of(map) ? rank : rank_of(map),
        .address = SMF_TENSOR_ADDRESS,
        .sizes = sizes,
        .strides = strides,
        .element_strides = element_strides,
        .swizzle = map->swizzle ? (uint32_t)__builtin_ctz(map->swizzle) - 4 : 0,
        .box = map->box,
        .lower_corner = lower,
        .upper_corner = upper,
        .channels = map->box[0],
        .pixels = map->box[1]};
    _Alignas(SMF_TENSOR_MAP_ALIGN) uint8_t aligned[SMF_TENSOR_MAP_BYTES] = {0};
    const char *flaw = smf_tensor_map_encode(aligned, &description, CAPABILITY);
    memcpy(bytes, aligned, sizeof aligned);
    return flaw;
}

const char *smf_map_misfit(const struct smf_tensor_map *map) {
    uint8_t bytes[SMF_TENSOR_MAP_BYTES];
    if (map->element_bytes & (map->element_bytes - 1))
        return "an element has 1, 2, 4 or 8 bytes";
    return encode(map, SMF_TENSOR_TILED, 1, true, bytes);
}

/* The ranks of the kernel's tiled copies as a mask, with bit 0 for any other mode. */
static unsigned ranks_of(const struct smf_loaded_kernel *kernel, bool *edits_maps) {
    static const char *const names[] = {"1d", "2d", "3d", "4d", "5d"};
    unsigned ranks = 0;
    SMF_EACH (instance, kernel->instances) {
        SMF_EACH (op, (*instance)->code->ops) {
            struct smf_spelling spelling = op->form->spelling;
            *edits_maps |= op->form->action == SMF_DO_TENSOR_MAP;
            if (op->form->action != SMF_DO_TENSOR_COPY)
                continue;
            for (unsigned i = 0; i < SMF_COUNT(names); i++)
                ranks |= (unsigned)smf_spelling_has(spelling, names[i]) << (i + 1);
            ranks |= strstr(spelling.text, "im2col") != NULL;
        }
    }
    return ranks;
}

bool smf_encode_given_map(struct smf_maps *maps, struct smf_given_map given,
                          uint8_t bytes[SMF_TENSOR_MAP_BYTES]) {
    bool edits_maps = false;
    unsigned rank = rank_of(given.map);
    unsigned ranks = ranks_of(maps->subject->kernel, &edits_maps);
    unsigned fitting = ranks >> rank << rank;
    if (!edits_maps && ((ranks & 1) || (fitting & (fitting - 1)))) {
        SMF_PUSH(maps->trial->arena, maps->given, given);
        return false;
    }
    return !encode(given.map, SMF_TENSOR_TILED, fitting ? (unsigned)__builtin_ctz(fitting) : rank,
                   true, bytes);
}

static uint32_t learned_bytes(const smf_boxes *boxes, uint64_t map) {
    SMF_EACH (box, *boxes)
        if (box->map == map)
            return box->bytes;
    return 0;
}

/* Rows that are as long as they can be. */
static struct smf_tensor_map box_of(uint32_t bytes) {
    uint32_t row = bytes < LONGEST_ROW ? bytes : LONGEST_ROW;
    while (row > LEAST_BOX && bytes % row)
        row -= LEAST_BOX;
    return (struct smf_tensor_map){{row / 8, bytes / row, 1, 1, 1}, .element_bytes = 8};
}

bool smf_supply_map(struct smf_maps *maps, const struct smf_unknown_map *unknown, void *map) {
    SMF_EACH (given, maps->given)
        if (given->address == unknown->address)
            return !encode(given->map, unknown->kind, unknown->rank, true, map);
    struct smf_trial *trial = maps->trial;
    trial->has_made_up_maps = true;
    if (maps->copies.count < MOST_SEEN)
        SMF_PUSH(trial->arena, maps->copies,
                 (struct smf_seen_copy){unknown->op, unknown->address, unknown->shared_offset,
                                        !unknown->mbarrier});
    uint32_t rows = unknown->rows ? unknown->rows : 1;
    uint32_t bytes = learned_bytes(&trial->plan.boxes, unknown->address) / rows;
    if (bytes < LEAST_BOX)
        bytes = unknown->mbarrier ? LEAST_BOX : STORED_BOX / rows;
    struct smf_tensor_map box = box_of(bytes / LEAST_BOX * LEAST_BOX);
    return (unknown->rank > 1 || box.box[1] == 1) &&
           !encode(&box, unknown->kind, unknown->rank, false, map);
}

/* The least distance from a box of this map to the next box of any, or of the same; 0 if none. */
static uint32_t room_of(const struct smf_maps *maps, uint64_t map, bool to_same) {
    uint32_t room = 0;
    SMF_EACH (copy, maps->copies) {
        SMF_EACH (other, maps->copies) {
            bool follows =
                copy->map == map && other->offset > copy->offset && (!to_same || other->map == map);
            if (follows && (!room || other->offset - copy->offset < room))
                room = other->offset - copy->offset;
        }
    }
    return room;
}

static void learn(struct smf_maps *maps, uint64_t map, int64_t bytes) {
    struct smf_trial *trial = maps->trial;
    if (bytes <= 0 || bytes > trial->run.window_bytes || bytes % LEAST_BOX ||
        learned_bytes(&trial->learned, map))
        return;
    if (!trial->learned.count)
        SMF_EACH (box, trial->plan.boxes)
            SMF_PUSH(maps->subject->arena, trial->learned, *box);
    SMF_PUSH(maps->subject->arena, trial->learned, (struct smf_box){map, (uint32_t)bytes});
}

struct share {
    uint64_t map;
    int64_t copies, room;
};

/* The unknown maps that have brought bytes to the mbarrier in its present phase. */
static size_t find_shares(const struct smf_maps *maps, const struct smf_mbarrier *mbarrier,
                          struct share shares[MOST_MAPS]) {
    size_t count = 0;
    SMF_EACH (signal, maps->signals) {
        if (signal->mbarrier != mbarrier || signal->phase != mbarrier->phase ||
            learned_bytes(&maps->trial->plan.boxes, signal->map))
            continue;
        size_t i = 0;
        while (i < count && shares[i].map != signal->map)
            i++;
        if (i == count && count < MOST_MAPS)
            shares[count++] = (struct share){signal->map, 0, room_of(maps, signal->map, false)};
        if (i < count)
            shares[i].copies++;
    }
    return count;
}

/* If the bytes that are expected are an argument, as in CUTLASS, that is made to suit the boxes. */
static bool learn_expectation(struct smf_maps *maps, const struct smf_mbarrier *mbarrier) {
    const struct smf_op *op = mbarrier->last_expectation;
    uint32_t input = op && !mbarrier->pending ? smf_count_input(maps->subject, op) : 0;
    if (!input)
        return false;
    struct smf_correction *correction = &maps->trial->correction;
    if (!correction->input && mbarrier->arrived_bytes > 0 &&
        mbarrier->arrived_bytes != mbarrier->expected_bytes)
        *correction = (struct smf_correction){input, mbarrier->arrived_bytes};
    return true;
}

/* Boxes lie side by side, so each takes its room, and the one with most room takes what is left. */
static void learn_from(struct smf_maps *maps, const struct smf_mbarrier *mbarrier) {
    struct share shares[MOST_MAPS];
    size_t count = find_shares(maps, mbarrier, shares), loosest = 0;
    int64_t bytes = mbarrier->expected_bytes - mbarrier->arrived_bytes, copies = 0;
    if (!count || bytes < 0)
        return;
    for (size_t i = 0; i < count; i++) {
        copies += shares[i].copies;
        if ((uint64_t)shares[i].room - 1 > (uint64_t)shares[loosest].room - 1)
            loosest = i;
    }
    bytes += copies * LEAST_BOX;
    int64_t left = bytes;
    for (size_t i = 0; i < count; i++)
        left -= i == loosest ? 0 : shares[i].copies * shares[i].room;
    shares[loosest].room = left / shares[loosest].copies;
    for (size_t i = 0; i < count; i++)
        learn(maps, shares[i].map, left > 0 ? shares[i].room : bytes / copies);
}

void smf_maps_hear(struct smf_maps *maps, const struct smf_sync_event *event) {
    if (event->kind == SMF_STALLED && maps->signals.count)
        SMF_EACH (mbarrier, event->cluster->mbarriers)
            if (!learn_expectation(maps, *mbarrier))
                learn_from(maps, *mbarrier);
    if (event->kind != SMF_MBARRIER_SIGNALLED || maps->signals.count == MOST_SEEN)
        return;
    for (size_t i = maps->copies.count; i-- > 0;) {
        if (maps->copies.items[i].op != event->async->op)
            continue;
        SMF_PUSH(maps->trial->arena, maps->signals,
                 (struct smf_seen_signal){event->mbarrier, event->mbarrier->phase,
                                          maps->copies.items[i].map});
        return;
    }
}

void smf_maps_finish(struct smf_maps *maps) {
    uint64_t last = 0;
    SMF_EACH (copy, maps->copies) {
        if (!copy->is_stored || copy->map == last ||
            learned_bytes(&maps->trial->plan.boxes, copy->map))
            continue;
        last = copy->map;
        if (room_of(maps, last, true) == room_of(maps, last, false))
            learn(maps, last, room_of(maps, last, true));
    }
}
