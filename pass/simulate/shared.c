#include "simulate/shared.h"

#include "simulate/claims.h"
#include "simulate/data_indices.h"
#include "simulate/execute.h"
#include "simulate/inputs.h"
#include "simulate/memory.h"
#include "simulate/plan.h"

#include <string.h>

enum { NEVER_WRITTEN = SMF_GUESSED | SMF_UNKNOWN | SMF_UNWRITTEN | SMF_WILD, NEAR = 1 << 20 };

static const struct smf_place *place_before(const struct smf_kernel *kernel, uint32_t address) {
    size_t low = 0;
    size_t high = kernel->places.count;
    while (high - low > 1) {
        size_t middle = (low + high) / 2;
        *(kernel->places.items[middle].offset <= (address & SMF_OFFSET_MASK) ? &low : &high) =
            middle;
    }
    return &kernel->places.items[low];
}

const struct smf_place *smf_place_at(const struct smf_kernel *kernel, uint32_t address) {
    const struct smf_place *place = place_before(kernel, address);
    return (address & SMF_OFFSET_MASK) - place->offset < place->size ? place : NULL;
}

const struct smf_place *smf_touch_place(const struct smf_touch *touch, unsigned lane) {
    return touch->place ? touch->place
                        : place_before(touch->step->machine->kernel, touch->addresses[lane]);
}

static uint32_t window_stride(const struct smf_kernel *kernel) {
    return (kernel->window_bytes + 15) & ~15U;
}

uint32_t smf_open_reserved(const struct smf_step *step) {
    enum { SCRATCH = 64 };
    struct smf_machine *machine = step->machine;
    const struct smf_kernel *kernel = machine->kernel;
    for (size_t rank = 0; !machine->uses_reserved && rank < machine->block_count; rank++) {
        size_t start = rank * window_stride(kernel);
        smf_memory_reserve(machine, &machine->shared, start + kernel->target.reserved + 1,
                           NEVER_WRITTEN);
        memset(machine->shared.taints + start, 0, kernel->target.reserved);
    }
    machine->uses_reserved = true;
    return step->warp->block->rank << SMF_RANK_SHIFT | SCRATCH;
}

/* Whether a shared address has been through one conversion too many, or too few. */
static bool is_misplaced(uint64_t address, unsigned space) {
    if (space == SMF_IN_SHARED || space == SMF_IN_CLUSTER) {
        uint32_t conversions = ((uint32_t)address + NEAR) / SMF_SPACE_BYTES;
        return conversions && conversions % ((uint32_t)SMF_SHARED_BASE / SMF_SPACE_BYTES) == 0 &&
               (((uint32_t)address + NEAR) & SMF_OFFSET_MASK) < 2 * NEAR;
    }
    return address < SMF_SPACE_BYTES ||
           (space != SMF_IN_GENERIC && smf_space_of(address) == SMF_IN_SHARED);
}

static void find_lanes(struct smf_touch *touch, const struct smf_value *address, unsigned space) {
    uint32_t asked = touch->lanes;
    bool is_windowed = space == SMF_IN_SHARED || space == SMF_IN_CLUSTER;
    uint32_t base = is_windowed ? 0 : (uint32_t)SMF_SHARED_BASE;
    uint64_t room[SMF_LANES];
    const uint64_t *lanes = smf_lanes_of(address, room);
    for (unsigned lane = 0; lane < SMF_LANES; lane++)
        touch->addresses[lane] = (uint32_t)lanes[lane] - base;
    if (is_windowed)
        return;
    touch->lanes = 0;
    SMF_EACH_LANE (lane, asked) {
        uint64_t generic = lanes[lane];
        bool is_derived = touch->place && (generic - SMF_SHARED_BASE + INT32_MAX) >> 32 == 0;
        if (space == SMF_IN_GENERIC && (is_derived || smf_space_of(generic) == SMF_IN_SHARED))
            touch->lanes |= 1U << lane;
        else if (touch->place && is_misplaced(generic, space))
            touch->misplaced |= 1U << lane;
    }
    /* It may yet be a shared address, with an offset that was made up badly. */
    if (touch->place && touch->demand.writes && (asked & ~touch->lanes & address->marks.guessed))
        smf_blur(touch->step->machine, smf_place_bit(touch->place));
}

static void sort_out_strays(struct smf_touch *touch, const struct smf_value *address,
                            unsigned space, uint32_t start, uint32_t room) {
    struct smf_machine *machine = touch->step->machine;
    SMF_EACH_LANE (lane, touch->lanes & ~touch->inside) {
        uint32_t *at = &touch->addresses[lane];
        uint32_t rank = *at >> SMF_RANK_SHIFT;
        bool fits = (*at & SMF_OFFSET_MASK) - start < room;
        if (fits && space == SMF_IN_SHARED && !rank) {
            *at |= touch->step->warp->block->rank << SMF_RANK_SHIFT;
            touch->inside |= 1U << lane;
        } else if (fits && space != SMF_IN_SHARED && rank < machine->block_count) {
            touch->inside |= 1U << lane;
        } else if (touch->unknown >> lane & 1) {
            continue;
        } else if (fits && space != SMF_IN_SHARED && rank < SMF_SPACE_BYTES >> SMF_RANK_SHIFT &&
                   !machine->kernel->given.cluster[0]) {
            smf_lose_track(machine, "it reaches another block of a cluster, so it needs --cluster");
        } else if (space != SMF_IN_GENERIC && touch->place &&
                   is_misplaced(smf_lane(address, lane), space)) {
            touch->misplaced |= 1U << lane;
        }
    }
    touch->lanes &= ~touch->misplaced;
    /* Sizes that overrun a variable are not those that the kernel is meant for. */
    uint32_t by_size = touch->demand.writes && (address->marks.taints & SMF_CHOSEN)
                           ? SMF_ALL_LANES
                           : ~touch->unknown;
    machine->outcome->has_overrun |=
        !machine->is_astray && (touch->lanes & ~touch->inside & touch->chosen & by_size);
    if (machine->outcome->has_overrun && machine->trial.must_fit)
        smf_stop(machine, "it overruns a variable");
}

static void find_inside(struct smf_touch *touch, const struct smf_value *address, unsigned space) {
    struct smf_machine *machine = touch->step->machine;
    const struct smf_kernel *kernel = machine->kernel;
    uint32_t lowest = machine->uses_reserved ? 0 : kernel->target.reserved;
    uint32_t start = touch->place ? touch->place->offset : lowest;
    uint32_t extent = touch->place ? touch->place->size : kernel->window_bytes - start;
    uint64_t size = touch->demand.size ? touch->demand.size : 1;
    uint32_t room = size <= extent ? extent - (uint32_t)size + 1 : 0;
    uint32_t own = start + (touch->step->warp->block->rank << SMF_RANK_SHIFT);
    uint32_t inside = 0;
    uint32_t highest = 0;
    for (unsigned lane = 0; lane < SMF_LANES; lane++) {
        uint32_t offset = touch->addresses[lane] - own;
        uint32_t fits = 0 - (uint32_t)(offset < room);
        inside |= fits & smf_lane_bits[lane];
        highest |= fits & offset;
    }
    touch->inside = inside & touch->lanes;
    if (touch->inside != touch->lanes)
        sort_out_strays(touch, address, space, start, room);
    smf_memory_reserve(machine, &machine->shared,
                       machine->block_count > 1
                           ? (size_t)machine->block_count * window_stride(kernel)
                           : start + highest + (room ? size : 0) + 16,
                       NEVER_WRITTEN);
}

void smf_touch_resolve(struct smf_touch *touch, const struct smf_step *step,
                       const struct smf_value *address, unsigned space, uint32_t lanes,
                       struct smf_demand demand) {
    const struct smf_marks *marks = &address->marks;
    bool is_derived = marks->variable && marks->variable != SMF_SOME_VARIABLE;
    touch->step = step;
    touch->demand = demand;
    touch->space = space;
    touch->place = is_derived ? &step->machine->kernel->places.items[marks->variable - 1] : NULL;
    touch->lanes = lanes;
    touch->inside = touch->misplaced = touch->spare = touch->unchanged = 0;
    touch->swizzle_bytes = 0;
    touch->async = NULL;
    touch->is_spread = address->varies;
    touch->unknown = marks->unknown;
    /* The counter of a loop that was made long may run on into the next member of a struct. */
    if (smf_stretches_lengths(step->machine))
        touch->unknown |= marks->guessed;
    touch->guessed = step->is_guessed ? SMF_ALL_LANES : marks->guessed;
    touch->chosen = marks->taints & (SMF_WILD | SMF_CHOSEN) ? marks->guessed : 0;
    if (step->is_chosen)
        touch->chosen = SMF_ALL_LANES;
    smf_expose(step, marks, lanes, "an address");
    find_lanes(touch, address, space);
    if (touch->lanes & touch->unknown)
        smf_judge_data_indices(touch, marks->taints);
    if (touch->lanes)
        find_inside(touch, address, space);
}

static const uint32_t *cells_of(const struct smf_touch *touch, uint32_t room[SMF_LANES]) {
    const struct smf_machine *machine = touch->step->machine;
    if (machine->block_count == 1)
        return touch->addresses;
    for (unsigned lane = 0; lane < SMF_LANES; lane++)
        room[lane] = ((touch->addresses[lane] >> SMF_RANK_SHIFT) * window_stride(machine->kernel)) +
                     (touch->addresses[lane] & SMF_OFFSET_MASK);
    return room;
}

static uint64_t places_of(const struct smf_touch *touch) {
    if (touch->place || (touch->unknown & touch->lanes))
        return smf_place_bit(touch->place);
    uint64_t places = 0;
    SMF_EACH_LANE (lane, touch->inside)
        places |= smf_place_bit(smf_touch_place(touch, lane));
    return places;
}

static uint16_t add_origin(const struct smf_touch *touch, uint32_t skip, unsigned size,
                           uint32_t lanes) {
    struct smf_machine *machine = touch->step->machine;
    struct smf_origin *origin = smf_machine_alloc(machine, 1, sizeof *origin);
    *origin = (struct smf_origin){touch->step->op, touch->step->warp, lanes, size,
                                  .is_guessed = (touch->guessed & lanes) ||
                                                (machine->steered & places_of(touch))};
    SMF_EACH_LANE (lane, lanes)
        origin->addresses[lane] = touch->addresses[lane] + skip;
    SMF_PUSH(machine->arena, machine->origins, origin);
    return (uint16_t)machine->origins.count;
}

/* Keeps the lanes that would be unwritten on any guess, and says where they were read. */
static void settle_unwritten(const struct smf_touch *touch, uint32_t skip, unsigned size,
                             uint64_t places, struct smf_marks *marks) {
    struct smf_machine *machine = touch->step->machine;
    /* A variable that data left wholly unwritten may be one that some thread is promised to write.
     */
    uint64_t doubtful = machine->unsure | machine->blurred | (machine->steered & ~machine->written);
    if ((doubtful & machine->filled & places) || touch->step->is_chosen || machine->is_astray ||
        machine->origins.count == UINT16_MAX - SMF_SOME_VARIABLE)
        marks->unwritten = 0;
    if (machine->written & places)
        marks->unwritten &= ~(touch->unknown | touch->chosen);
    if (!marks->unwritten)
        return;
    if (!machine->kernel->runs_everything)
        machine->must_restart = machine->is_stopped = true;
    if (!marks->origin || marks->origin > machine->origins.count)
        marks->origin = add_origin(touch, skip, size, marks->unwritten);
}

void smf_touch_load(const struct smf_touch *touch, uint32_t skip, unsigned size,
                    struct smf_value *result) {
    struct smf_machine *machine = touch->step->machine;
    uint32_t room[SMF_LANES];
    uint64_t places = places_of(touch);
    smf_memory_load(&machine->shared,
                    (struct smf_cells){cells_of(touch, room), skip, size, touch->inside}, result);
    struct smf_marks *marks = &result->marks;
    if (marks->unwritten)
        settle_unwritten(touch, skip, size, places, marks);
    uint32_t unknown = machine->blurred & places ? SMF_ALL_LANES : touch->unknown | ~touch->inside;
    uint32_t guessed = machine->steered & places ? SMF_ALL_LANES : unknown | touch->chosen;
    marks->unknown |= unknown & touch->lanes;
    marks->guessed |= guessed & touch->lanes;
    marks->taints |= guessed & touch->lanes ? SMF_CHOSEN : 0;
}

static void note_write(const struct smf_touch *touch, uint32_t meaningful) {
    struct smf_machine *machine = touch->step->machine;
    uint64_t places = meaningful ? places_of(touch) : 0;
    machine->written |= places;
    if ((touch->guessed & meaningful) && !smf_accumulates(touch->step->op))
        machine->filled |= places;
    if (touch->unknown & meaningful)
        machine->blurred |= places;
    else if (touch->guessed & meaningful)
        smf_steer_places(machine, places, touch->chosen & meaningful ? SMF_CHOSEN : SMF_WILD);
}

uint32_t smf_touch_store(const struct smf_touch *touch, uint32_t skip, unsigned size,
                         const struct smf_value *value) {
    struct smf_machine *machine = touch->step->machine;
    uint32_t room[SMF_LANES];
    note_write(touch, touch->lanes & ~value->marks.unwritten);
    struct smf_cells cells = {cells_of(touch, room), skip, size, touch->inside};
    struct smf_value sum;
    if (smf_accumulates(touch->step->op)) {
        /* Garbage stays garbage, even where reading it was not held against the kernel. */
        uint64_t lanes[SMF_LANES];
        struct smf_value old = {.lanes = lanes};
        smf_memory_load(&machine->shared, cells, &old);
        sum = *value;
        if (old.marks.unwritten & ~sum.marks.unwritten)
            smf_marks_add(&sum.marks, &old.marks);
        value = &sum;
    }
    uint32_t unchanged = smf_memory_store(&machine->shared, cells, value);
    machine->progress += unchanged != touch->inside;
    machine->outcome->wants_other_data |=
        (unchanged & value->marks.unknown) && !touch->step->is_chosen;
    return unchanged;
}

void smf_touch_fill(const struct smf_touch *touch) {
    struct smf_machine *machine = touch->step->machine;
    uint32_t room[SMF_LANES];
    const uint32_t *cells = cells_of(touch, room);
    size_t size = touch->demand.size;
    note_write(touch, touch->lanes);
    machine->kernel->guessed |= SMEMFIX_GUESSED_DATA;
    SMF_EACH_LANE (lane, touch->inside) {
        uint32_t word =
            (uint32_t)smf_made_up_real(machine, (machine->steps << 12) + cells[lane], 32);
        for (size_t at = 0; at + sizeof word <= size; at += sizeof word, word++)
            memcpy(machine->shared.bytes + cells[lane] + at, &word, sizeof word);
        memset(machine->shared.taints + cells[lane],
               SMF_GUESSED | SMF_UNKNOWN | SMF_WILD | SMF_HASHED, size);
        if (machine->shared.has_tags)
            memset(machine->shared.tags + (cells[lane] / 4), 0, size / 4 * sizeof(uint16_t));
        machine->steps += size / 256;
    }
}

void smf_touch_export(const struct smf_touch *touch) {
    const struct smf_machine *machine = touch->step->machine;
    uint32_t room[SMF_LANES];
    const uint32_t *cells = cells_of(touch, room);
    SMF_EACH_LANE (lane, touch->inside) {
        const uint8_t *taints = machine->shared.taints + cells[lane];
        uint32_t skip = 0;
        while (skip < touch->demand.size && !(taints[skip] & SMF_UNWRITTEN))
            skip++;
        struct smf_marks marks = {.unwritten = (uint32_t)(skip < touch->demand.size) << lane};
        if (marks.unwritten)
            settle_unwritten(touch, skip, 1, places_of(touch), &marks);
        smf_expose(touch->step, &marks, SMF_ALL_LANES, "global memory");
    }
}

static void count_use(const struct smf_touch *touch) {
    struct smf_machine *machine = touch->step->machine;
    const struct smf_kernel *kernel = machine->kernel;
    uint32_t size = touch->demand.size < NEAR ? (uint32_t)touch->demand.size : NEAR;
    uint8_t effect = (uint8_t)(touch->demand.reads | touch->demand.writes << 1);
    uint32_t sure = touch->lanes & ~(touch->unknown & touch->chosen);
    uint8_t *restrict touched = machine->touched;
    SMF_EACH_LANE (lane, touched ? sure & touch->inside : 0) {
        uint32_t word = (touch->addresses[lane] & SMF_OFFSET_MASK) / 4;
        for (uint32_t skip = 0; skip < size; skip += 4)
            touched[word++] |= effect;
    }
    if (!kernel->has_dynamic || (touch->place && !touch->place->is_dynamic))
        return;
    SMF_EACH_LANE (lane, sure & (touch->inside | ~touch->chosen)) {
        uint32_t end = (touch->addresses[lane] & SMF_OFFSET_MASK) + size - kernel->dynamic_offset;
        if (end < 8 * NEAR && end > machine->outcome->dynamic_bytes_used)
            machine->outcome->dynamic_bytes_used = end;
    }
}

void smf_touch_tell(const struct smf_touch *touch) {
    struct smf_machine *machine = touch->step->machine;
    /* The budget has to bound the time, and a bulk access takes that of many instructions. */
    if (touch->demand.size > 16)
        machine->steps += (uint64_t)__builtin_popcount(touch->inside) * (touch->demand.size / 32);
    if (!(touch->lanes | touch->misplaced) || machine->is_astray)
        return;
    count_use(touch);
    SMF_TELL(machine, touch, touch)
}

void smf_expose(const struct smf_step *step, const struct smf_marks *marks, uint32_t lanes,
                const char *sink) {
    struct smf_machine *machine = step->machine;
    if (!(marks->unwritten & lanes) || step->is_chosen || !marks->origin ||
        marks->origin > machine->origins.count)
        return;
    struct smf_exposed exposed = {step, smf_first_lane(marks->unwritten & lanes),
                                  machine->origins.items[marks->origin - 1], sink};
    SMF_TELL(machine, exposed, &exposed)
}

uint32_t smf_touch_misaligned(const struct smf_touch *touch, uint32_t lanes) {
    uint32_t mask = touch->demand.is_advisory ? 0 : touch->demand.align - 1;
    uint32_t misaligned = 0;
    for (unsigned lane = 0; lane < SMF_LANES; lane++)
        misaligned |= touch->addresses[lane] & mask ? smf_lane_bits[lane] : 0;
    return misaligned & lanes & ~touch->unknown & ~touch->chosen;
}

bool smf_touch_overruns_window(const struct smf_touch *touch, unsigned lane) {
    const struct smf_place *place = smf_touch_place(touch, lane);
    return place->is_dynamic && smf_offset_in(place, touch->addresses[lane]) >= 0;
}
