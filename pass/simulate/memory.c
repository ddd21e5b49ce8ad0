#include "simulate/memory.h"

#include <string.h>

#define EVERY_BYTE UINT64_C(0x0101010101010101)

enum { LANE_TAINTS = SMF_GUESSED | SMF_UNKNOWN | SMF_UNWRITTEN, WORD = 4 };

void smf_memory_reserve(struct smf_machine *machine, struct smf_memory *memory, size_t size,
                        uint8_t taint) {
    enum { STEP = 256 };
    size_t old = memory->size;
    if (size <= old)
        return;
    size = (size > 2 * old ? size + STEP : 2 * old) / STEP * STEP;
    memory->bytes = smf_machine_grow(machine, memory->bytes, old, size);
    memory->taints = smf_machine_grow(machine, memory->taints, old, size);
    memory->tags = smf_machine_grow(machine, memory->tags, old / 2, size / 2);
    memset(memory->taints + old, taint, size - old);
    memory->size = size;
}

SMF_INLINE uint64_t read_bytes(const uint8_t *bytes, unsigned size) {
    uint64_t bits = 0;
    memcpy(&bits, bytes, size);
    return bits;
}

/* A word's bytes need not all be written, so its tag says which of the two it holds. */
static uint16_t tag_of_origin(uint16_t origin) {
    return origin ? (uint16_t)(SMF_SOME_VARIABLE + origin) : 0;
}

static uint16_t origin_of(uint16_t tag) {
    return tag > SMF_SOME_VARIABLE ? (uint16_t)(tag - SMF_SOME_VARIABLE) : 0;
}

static uint8_t variable_of(uint16_t tag) {
    return tag > SMF_SOME_VARIABLE ? SMF_NO_VARIABLE : (uint8_t)tag;
}

static void read_tags(const struct smf_memory *memory, struct smf_cells at,
                      struct smf_marks *marks) {
    uint32_t written = at.size < WORD ? 0 : at.lanes & ~marks->unwritten;
    if (marks->unwritten)
        marks->origin =
            origin_of(memory->tags[(at.cells[smf_first_lane(marks->unwritten)] + at.skip) / WORD]);
    SMF_EACH_LANE (lane, written) {
        uint32_t cell = at.cells[lane] + at.skip;
        uint8_t tag = variable_of(memory->tags[cell / WORD]);
        bool is_first = lane == smf_first_lane(written);
        marks->variable = is_first || tag == marks->variable ? tag : SMF_SOME_VARIABLE;
    }
}

/* A lane is unwritten only if all of its bytes are, since the program may yet mask a part off. */
SMF_INLINE void mark_lanes(struct smf_marks *marks, uint32_t lanes, uint64_t taint, unsigned size) {
    uint64_t ones = EVERY_BYTE & smf_ones(8 * size);
    marks->guessed |= taint ? lanes : 0;
    marks->unknown |= taint & ones * SMF_UNKNOWN ? lanes : 0;
    marks->unwritten |= ~taint & ones * SMF_UNWRITTEN ? 0 : lanes;
}

SMF_INLINE void load(const struct smf_memory *memory, struct smf_cells at, unsigned size,
                     struct smf_value *result) {
    const uint8_t *bytes = memory->bytes + at.skip;
    const uint8_t *taints = memory->taints + at.skip;
    uint64_t *lanes = result->lanes;
    uint64_t first = read_bytes(bytes + at.cells[smf_first_lane(at.lanes)], size);
    uint64_t differences = 0;
    uint64_t any = 0, every = UINT64_MAX;
    SMF_EACH_LANE (lane, at.lanes) {
        uint64_t taint = read_bytes(taints + at.cells[lane], size);
        lanes[lane] = read_bytes(bytes + at.cells[lane], size);
        differences |= lanes[lane] ^ first;
        any |= taint;
        every &= taint;
    }
    struct smf_marks marks = {0};
    if (any == every)
        mark_lanes(&marks, at.lanes, any, size);
    SMF_EACH_LANE (lane, any == every ? 0 : at.lanes)
        mark_lanes(&marks, 1U << lane, read_bytes(taints + at.cells[lane], size), size);
    any |= any >> 32;
    any |= any >> 16;
    marks.taints = (uint8_t)((any | any >> 8) & ~(uint64_t)LANE_TAINTS);
    result->marks = marks;
    result->scalar = first;
    result->varies = differences != 0;
}

void smf_memory_load(const struct smf_memory *memory, struct smf_cells at,
                     struct smf_value *result) {
    if (at.lanes != SMF_ALL_LANES)
        memset(result->lanes, 0, sizeof(uint64_t[SMF_LANES]));
    *result = (struct smf_value){.lanes = result->lanes};
    if (!at.lanes)
        return;
    if (at.size == 4)
        load(memory, at, 4, result);
    else if (at.size == 8)
        load(memory, at, 8, result);
    else if (at.size == 2)
        load(memory, at, 2, result);
    else
        load(memory, at, 1, result);
    if (memory->has_tags)
        read_tags(memory, at, &result->marks);
}

SMF_INLINE uint32_t store(struct smf_memory *memory, struct smf_cells at, unsigned size,
                          const struct smf_value *value) {
    uint8_t *bytes = memory->bytes + at.skip;
    uint8_t *taints = memory->taints + at.skip;
    const struct smf_marks marks = value->marks;
    const uint64_t *lanes = value->varies ? value->lanes : &value->scalar;
    unsigned lane_mask = value->varies ? SMF_LANES - 1 : 0;
    uint64_t ones = EVERY_BYTE & smf_ones(8 * size);
    uint32_t unchanged = 0;
    SMF_EACH_LANE (lane, at.lanes) {
        uint32_t cell = at.cells[lane];
        uint64_t bits = lanes[lane & lane_mask] & smf_ones(8 * size);
        uint64_t taint =
            ones * (((marks.guessed >> lane & 1) * (uint8_t)(marks.taints | SMF_GUESSED)) |
                    ((marks.unknown >> lane & 1) * SMF_UNKNOWN) |
                    ((marks.unwritten >> lane & 1) * SMF_UNWRITTEN));
        uint64_t other =
            (read_bytes(taints + cell, size) ^ taint) & ones * (SMF_UNKNOWN | SMF_UNWRITTEN);
        unchanged |= (uint32_t)!((read_bytes(bytes + cell, size) ^ bits) | other) << lane;
        memcpy(bytes + cell, &bits, size);
        memcpy(taints + cell, &taint, size);
    }
    return unchanged;
}

uint32_t smf_memory_store(struct smf_memory *memory, struct smf_cells at,
                          const struct smf_value *value) {
    const struct smf_marks *marks = &value->marks;
    memory->has_tags |= marks->variable || (marks->unwritten & at.lanes);
    SMF_EACH_LANE (lane, memory->has_tags ? at.lanes : 0) {
        uint32_t cell = at.cells[lane] + at.skip;
        bool is_unwritten = marks->unwritten >> lane & 1;
        memory->tags[cell / WORD] = is_unwritten ? tag_of_origin(marks->origin) : marks->variable;
        if (at.size > WORD)
            memory->tags[(cell / WORD) + 1] =
                is_unwritten ? tag_of_origin(marks->origin) : SMF_NO_VARIABLE;
    }
    if (at.size == 4)
        return store(memory, at, 4, value);
    if (at.size == 8)
        return store(memory, at, 8, value);
    return at.size == 2 ? store(memory, at, 2, value) : store(memory, at, 1, value);
}

uint32_t smf_local_cells(const struct smf_step *step, const struct smf_value *address,
                         uint64_t skip, unsigned size, uint32_t lanes, uint32_t cells[SMF_LANES]) {
    uint64_t end = smf_frame_end(step->frame);
    uint32_t within = 0;
    smf_memory_reserve(step->machine, &step->warp->local, end * SMF_LANES,
                       SMF_GUESSED | SMF_UNKNOWN | SMF_WILD | SMF_CHOSEN);
    SMF_EACH_LANE (lane, lanes) {
        uint32_t offset = (uint32_t)(smf_lane(address, lane) + skip);
        cells[lane] = (((offset / 8 * SMF_LANES) + lane) * 8) + (offset % 8);
        within |= (uint32_t)(offset < end && (offset % 8) + size <= 8) << lane;
    }
    return within;
}
