#include "simulate/inputs.h"

#include "simulate/execute.h"
#include "simulate/memory.h"

#include <string.h>

enum { MADE_UP = SMF_GUESSED | SMF_UNKNOWN | SMF_WILD | SMF_CHOSEN, POINTER_BYTES = 8 };

struct smf_inputs {
    struct smf_memory parameters;
    /* A pointer's buffer has the number of the 8 bytes of parameters that hold it. */
    const struct smf_argument **pointees;
    size_t slot_count;
};

static uint64_t buffer_address(uint64_t slot) {
    return SMF_BUFFER_BASE + (slot << SMF_BUFFER_SHIFT);
}

static void give(struct smf_inputs *inputs, const struct smf_argument *argument, uint64_t offset,
                 uint64_t size, struct smf_type type) {
    uint64_t bits = (uint64_t)argument->integer;
    if (argument->kind == SMF_ARGUMENT_UNKNOWN)
        return;
    if (argument->kind == SMF_ARGUMENT_BUFFER || argument->kind == SMF_ARGUMENT_TENSOR_MAP) {
        inputs->pointees[offset / POINTER_BYTES] = argument;
        bits = buffer_address(offset / POINTER_BYTES);
        size = POINTER_BYTES;
    } else if (argument->kind == SMF_ARGUMENT_REAL || type.kind == SMF_TYPE_FLOAT) {
        bits = smf_bits_of(argument->real, 8 * (unsigned)size);
    }
    memcpy(inputs->parameters.bytes + offset, &bits, size);
    memset(inputs->parameters.taints + offset, 0, size);
}

struct smf_inputs *smf_inputs_make(struct smf_machine *machine) {
    const struct smf_kernel *kernel = machine->kernel;
    struct smf_inputs *inputs = smf_machine_alloc(machine, 1, sizeof *inputs);
    smf_memory_reserve(machine, &inputs->parameters, kernel->code->parameter_bytes + POINTER_BYTES,
                       MADE_UP);
    inputs->slot_count = inputs->parameters.size / POINTER_BYTES;
    inputs->pointees = (const struct smf_argument **)smf_machine_alloc(machine, inputs->slot_count,
                                                                       sizeof(void *));
    for (size_t i = 0; i < kernel->given.arguments.count; i++) {
        const struct smf_argument *argument = &kernel->given.arguments.items[i];
        const struct smf_parameter *parameter = &kernel->code->parameters.items[i];
        uint64_t offset = (uint64_t)parameter->place.number;
        if (argument->kind != SMF_ARGUMENT_STRUCT)
            give(inputs, argument, offset, parameter->size, parameter->type);
        SMF_EACH (field, argument->fields)
            give(inputs, field, offset + field->offset, smf_field_bytes(field),
                 (struct smf_type){0});
    }
    return inputs;
}

static const struct smf_argument **pointee_at(const struct smf_inputs *inputs, uint64_t address) {
    uint64_t slot = (address - SMF_BUFFER_BASE) >> SMF_BUFFER_SHIFT;
    return slot < inputs->slot_count && inputs->pointees[slot] ? &inputs->pointees[slot] : NULL;
}

const struct smf_tensor_map *smf_inputs_tensor_map(const struct smf_machine *machine,
                                                   uint64_t address) {
    if (smf_space_of(address) == SMF_IN_PARAMETER)
        address = buffer_address((address - SMF_PARAMETER_BASE) / POINTER_BYTES);
    const struct smf_argument **pointee =
        (uint32_t)address ? NULL : pointee_at(machine->inputs, address);
    return pointee && (*pointee)->kind == SMF_ARGUMENT_TENSOR_MAP ? &(*pointee)->map : NULL;
}

void smf_inputs_forget(struct smf_machine *machine, const struct smf_value *address,
                       uint32_t lanes) {
    SMF_EACH_LANE (lane, lanes) {
        const struct smf_argument **pointee = pointee_at(machine->inputs, smf_lane(address, lane));
        if (pointee && (*pointee)->contents)
            *pointee = NULL;
    }
}

/* Sizes that most tiles divide, and flags that are set and clear in turn. */
static uint64_t guess_argument(const struct smf_step *step, unsigned size) {
    static const uint16_t sizes[SMF_GUESSES_COUNT] = {64, SMF_SMALL_SIZE, 16384, 64};
    static const uint8_t flags[SMF_GUESSES_COUNT] = {1, 0, 0, 1};
    unsigned guesses = step->machine->trial.guesses;
    if (step->op->form->type.kind == SMF_TYPE_FLOAT)
        return smf_bits_of(1.5, 8 * size);
    return size == 1 ? flags[guesses] : sizes[guesses];
}

static void load_parameter(const struct smf_step *step, const struct smf_term *term,
                           const struct smf_value *address, uint64_t skip, unsigned size,
                           struct smf_value *result) {
    const struct smf_memory *parameters = &step->machine->inputs->parameters;
    uint32_t cells[SMF_LANES];
    uint32_t lanes = address->varies ? step->lanes : 1;
    SMF_EACH_LANE (lane, lanes) {
        uint64_t offset = smf_lane(address, lane) + skip - SMF_PARAMETER_BASE;
        uint64_t end = step->machine->kernel->code->parameter_bytes;
        cells[lane] = (uint32_t)(offset < end ? offset : end);
    }
    smf_memory_load(parameters, (struct smf_cells){cells, 0, size, lanes}, result);
    if (result->marks.guessed || (address->marks.guessed & step->lanes)) {
        step->machine->kernel->guessed |= result->marks.guessed ? SMEMFIX_GUESSED_ARGS : 0;
        bool is_pointer = term->is_pointer && size == POINTER_BYTES;
        *result = (struct smf_value){.lanes = result->lanes, .marks = smf_unknown_marks};
        result->scalar = is_pointer ? buffer_address(cells[smf_first_lane(lanes)] / POINTER_BYTES)
                                    : guess_argument(step, size);
        /* Any buffer will do, but the kernel may have been given none. */
        if (is_pointer)
            result->marks = (struct smf_marks){.guessed = SMF_ALL_LANES, .taints = SMF_CHOSEN};
    }
}

static bool read_given(const struct smf_argument *buffer, uint32_t offset, unsigned size,
                       uint64_t *bits) {
    *bits = 0;
    for (unsigned i = 0; i < size; i++) {
        uint64_t index = ((uint64_t)offset + i) / buffer->bytes;
        uint64_t element =
            buffer->contents == SMF_CONTENTS_IOTA ? index : (uint64_t)buffer->integer;
        if (buffer->contents == SMF_CONTENTS_LISTED && index >= buffer->elements.count)
            return false;
        if (buffer->contents == SMF_CONTENTS_LISTED)
            element = (uint64_t)buffer->elements.items[index];
        *bits |= (element >> (8 * ((offset + i) % buffer->bytes)) & 0xff) << (8 * i);
    }
    return true;
}

/* Ascending numbers suit offsets and keys, and all differ; random ones fill every bit, but for
 * one zero, which clears a mask or flag. */
static void make_up_data(const struct smf_step *step, const struct smf_term *term,
                         const uint64_t *addresses, unsigned count, uint64_t skip, unsigned size,
                         uint64_t *restrict lanes) {
    enum { LONGER_ROWS = 37, MANY_TILES = 1061, ZERO_AT = 2, POINTER_SLOTS = 1 << 12 };
    unsigned guesses = step->machine->trial.guesses;
    unsigned shift = (unsigned)__builtin_ctz(size);
    uint64_t ones = smf_ones(8 * size);
    if (term->is_pointer && size == POINTER_BYTES) {
        for (unsigned lane = 0; lane < count; lane++)
            lanes[lane] = buffer_address((POINTER_SLOTS * 16) +
                                         (smf_mix(addresses[lane] + skip) % POINTER_SLOTS));
    } else if (step->op->form->type.kind == SMF_TYPE_FLOAT) {
        struct smf_real_shape shape = smf_real_shape(step->machine, 8 * size);
        for (unsigned lane = 0; lane < count; lane++)
            lanes[lane] = smf_shape_real(shape, addresses[lane] + skip);
    } else if (guesses == SMF_WILD_GUESSES) {
        for (unsigned lane = 0; lane < count; lane++) {
            uint64_t address = addresses[lane] + skip;
            lanes[lane] =
                (uint32_t)address >> shift == ZERO_AT ? 0 : smf_mix(smf_mix(address)) & ones;
        }
    } else {
        uint64_t factor = guesses == SMF_SMALL_GUESSES ? LONGER_ROWS : 1;
        if (guesses == SMF_LARGE_GUESSES && smf_stretches_lengths(step->machine))
            factor = MANY_TILES;
        for (unsigned lane = 0; lane < count; lane++)
            lanes[lane] =
                (uint64_t)(((uint32_t)(addresses[lane] + skip) >> shift) + 1) * factor & ones;
    }
}

/* A lone lane does, unless it is alone for having left the others at a barrier. */
static bool loads_for_warp(const struct smf_step *step) {
    if (step->lanes & (step->lanes - 1))
        return false;
    SMF_EACH_LANE (index, step->warp->in_use)
        if (step->warp->paths[index].state == SMF_WAITING)
            return false;
    return true;
}

void smf_inputs_load(const struct smf_step *step, const struct smf_term *term,
                     const struct smf_value *address, uint64_t skip, unsigned size,
                     struct smf_value *result) {
    uint64_t first = smf_lane(address, smf_first_lane(step->lanes));
    if (smf_space_of(first) == SMF_IN_PARAMETER) {
        load_parameter(step, term, address, skip, size, result);
        return;
    }
    *result = (struct smf_value){.lanes = result->lanes, .varies = address->varies};
    make_up_data(step, term, address->varies ? address->lanes : &address->scalar,
                 address->varies ? SMF_LANES : 1, skip, size, result->lanes);
    uint32_t known = 0;
    SMF_EACH_LANE (lane, step->machine->kernel->has_given_contents
                             ? step->lanes & ~address->marks.unknown
                             : 0) {
        uint64_t at = smf_lane(address, lane) + skip;
        const struct smf_argument **pointee = pointee_at(step->machine->inputs, at);
        uint64_t bits = 0;
        if (pointee && (*pointee)->contents && read_given(*pointee, (uint32_t)at, size, &bits)) {
            result->lanes[address->varies ? lane : 0] = bits;
            known |= 1U << lane;
        }
    }
    result->scalar = result->lanes[0];
    result->marks.unknown = step->lanes & ~known;
    result->marks.guessed = result->marks.unknown | address->marks.guessed;
    step->machine->kernel->guessed |= result->marks.unknown ? SMEMFIX_GUESSED_DATA : 0;
    /* One value for a whole warp, or a module's own table, is a setting rather than data. */
    bool is_setting = !address->varies || first >= SMF_SYMBOL_BASE || loads_for_warp(step);
    if (result->marks.unknown)
        result->marks.taints = SMF_WILD | (is_setting ? SMF_CHOSEN : 0) |
                               (step->op->form->type.kind == SMF_TYPE_FLOAT ? SMF_NARROW : 0);
    if (known & address->marks.guessed)
        result->marks.taints |= SMF_CHOSEN;
}
