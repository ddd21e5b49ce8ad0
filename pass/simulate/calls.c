#include "simulate/inputs.h"
#include "simulate/memory.h"
#include "simulate/paths.h"
#include "support/demangle.h"

#include <string.h>

enum { DEEPEST_CALL = 256, LARGEST_STACK = 64 * 1024, FRAMES_SEARCHED = 32 };

struct smf_frame *smf_frame_make(struct smf_machine *machine, struct smf_code *code) {
    struct smf_frame **spare = machine->spare_frames.items;
    size_t count = machine->spare_frames.count;
    machine->steps += code->plan->slot_count / 16;
    for (size_t i = count; i > 0 && count - i < FRAMES_SEARCHED; i--) {
        struct smf_frame *frame = spare[i - 1];
        if (frame->code != code)
            continue;
        spare[i - 1] = spare[--machine->spare_frames.count];
        for (uint32_t slot = 0; slot < code->plan->slot_count; slot++)
            frame->registers[slot] = (struct smf_value){.lanes = frame->registers[slot].lanes};
        return frame;
    }
    struct smf_frame *frame = smf_machine_alloc(machine, 1, sizeof *frame);
    frame->code = code;
    frame->registers = smf_machine_alloc(machine, code->plan->slot_count, sizeof *frame->registers);
    return frame;
}

static struct smf_cells cells_at(const struct smf_step *step, const struct smf_term *term,
                                 uint64_t skip, unsigned size, uint32_t cells[SMF_LANES]) {
    struct smf_value address = {.scalar = step->frame->base + (uint64_t)term->number};
    return (struct smf_cells){cells, 0, size,
                              smf_local_cells(step, &address, skip, size, step->lanes, cells)};
}

/* A word at a time keeps the marks of a struct's fields apart. No piece may be misaligned. */
static unsigned piece_of(const struct smf_term *source, const struct smf_term *target,
                         uint64_t skip, uint64_t size) {
    bool is_copy = source->kind == SMF_TERM_LOCAL && target->kind == SMF_TERM_LOCAL;
    uint64_t offsets = is_copy ? (uint64_t)(source->number | target->number) | skip | 4 : 8;
    unsigned piece = 1U << __builtin_ctzll(offsets);
    while (piece > size - skip)
        piece /= 2;
    return piece;
}

/* Either side is a register, or a .param in its frame. */
static void pass(const struct smf_step *from, const struct smf_term *source,
                 const struct smf_step *to, const struct smf_term *target, uint64_t size) {
    bool is_copy = source->kind == SMF_TERM_LOCAL && target->kind == SMF_TERM_LOCAL;
    uint32_t cells[SMF_LANES];
    struct smf_scratch scratch = {.value.lanes = scratch.lanes};
    for (uint64_t skip = 0; skip < size && (is_copy || !skip);) {
        unsigned piece = piece_of(source, target, skip, size);
        const struct smf_value *value = &scratch.value;
        if (source->kind == SMF_TERM_LOCAL)
            smf_memory_load(&from->warp->local, cells_at(from, source, skip, piece, cells),
                            &scratch.value);
        else
            value = smf_read(from, source, &scratch);
        if (target->kind == SMF_TERM_LOCAL)
            smf_memory_store(&to->warp->local, cells_at(to, target, skip, piece, cells), value);
        else
            smf_write(to, target, value);
        skip += piece;
        to->machine->steps++;
    }
}

static void give_unknown_results(const struct smf_step *step) {
    struct smf_value unknown = {.marks = smf_unknown_marks};
    uint32_t cells[SMF_LANES];
    smf_write_unknown(step);
    if (step->op->result_count && step->op->terms->kind == SMF_TERM_LOCAL)
        for (uint64_t skip = 0; skip < 8; skip += 4)
            smf_memory_store(&step->warp->local, cells_at(step, step->op->terms, skip, 4, cells),
                             &unknown);
}

/* The driver's own functions and libdevice's neither write shared memory nor wait. */
static bool is_harmless(const char *name) {
    return strcmp(name, "vprintf") == 0 || strcmp(name, "malloc") == 0 ||
           strcmp(name, "free") == 0 || strncmp(name, "__nv_", 5) == 0;
}

/* Lanes that call another function than the first one does come to the call again by themselves. */
static const struct smf_function *find_callee(struct smf_step *step) {
    struct smf_scratch scratch;
    const struct smf_value *target = smf_read(step, smf_call_target(step->op), &scratch);
    uint64_t address = smf_lane(target, smf_first_lane(step->lanes));
    uint32_t others = 0;
    if (target->marks.unknown & step->lanes)
        return NULL;
    for (unsigned lane = 0; target->varies && lane < SMF_LANES; lane++)
        others |= target->lanes[lane] == address ? 0 : step->lanes & smf_lane_bits[lane];
    if (others) {
        struct smf_join *join = smf_join_open(step, step->op + 1);
        step->path->lanes = step->lanes &= ~others;
        smf_path_add(step->warp,
                     (struct smf_path){others, SMF_READY, step->op, step->frame, .join = join});
    }
    return smf_program_function(step->machine->kernel->program, address - SMF_FUNCTION_BASE);
}

static bool can_enter(const struct smf_step *step, const struct smf_function *callee,
                      const struct smf_code *code) {
    struct smf_machine *machine = step->machine;
    const char *obstacle = code ? code->obstacle : "it is in another unit";
    if (!callee) {
        smf_lose_track(machine, "it calls through a pointer that is not known");
        return false;
    }
    if (!obstacle && (step->frame->depth == DEEPEST_CALL || callee->is_kernel ||
                      smf_frame_end(step->frame) + code->frame_bytes > LARGEST_STACK))
        obstacle = "calls are followed 256 deep, with 64 KiB of stack";
    if (obstacle && (code || !is_harmless(callee->name)))
        smf_lose_track(machine, "the call of '%s' is not followed: %s",
                       smf_demangle(machine->arena, callee->name), obstacle);
    return !obstacle;
}

void smf_execute_call(struct smf_step *step) {
    const struct smf_op *op = step->op;
    const struct smf_function *callee = find_callee(step);
    struct smf_code *code = callee ? smf_kernel_code(step->machine->kernel, callee) : NULL;
    if (!can_enter(step, callee, code) || !code) {
        give_unknown_results(step);
        return;
    }
    struct smf_step inside = *step;
    inside.frame = smf_frame_make(step->machine, code);
    *inside.frame =
        (struct smf_frame){code, inside.frame->registers, smf_frame_end(step->frame), step->frame,
                           op,   step->frame->depth + 1};
    size_t first = op->result_count + 1U;
    for (size_t i = 0; i < code->parameters.count && first + i < op->term_count; i++)
        pass(step, &op->terms[first + i], &inside, &code->parameters.items[i].place,
             code->parameters.items[i].size ? code->parameters.items[i].size : 1);
    smf_join_open(step, op + 1)->callee = inside.frame;
    step->path->frame = inside.frame;
    step->path->op = code->ops.items;
    step->has_jumped = true;
}

void smf_execute_return(struct smf_step *step) {
    const struct smf_op *call = step->frame->call;
    const smf_parameters *results = &step->frame->code->results;
    struct smf_step outside = *step;
    outside.frame = step->frame->caller;
    for (size_t i = 0; i < results->count && i < call->result_count; i++)
        pass(step, &results->items[i].place, &outside, &call->terms[i],
             results->items[i].size ? results->items[i].size : 1);
    step->path->frame = outside.frame;
    step->path->op = call + 1;
}
