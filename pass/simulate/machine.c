/* Sets up a run, and takes it down. */
#include "simulate/claims.h"
#include "simulate/events.h"
#include "simulate/inputs.h"
#include "simulate/paths.h"
#include "simulate/sync.h"

#include <string.h>

/* In instructions of one warp. A run is patient with guessed loops for the smaller number. */
enum {
    MOST_STEPS = 1 << 25,
    MOST_STEPS_ON_A_GUESS = 1 << 22,
    PATIENCE = 1 << 20,
    PATIENCE_ON_A_GUESS = 1 << 16,
    EXTRA_PATIENCE = 1 << 12,
    MOST_BYTES = 512 << 20,
    MOST_SPANS = 512,
};

void smf_go_astray(struct smf_machine *machine) {
    machine->is_astray = machine->outcome->was_astray = true;
    machine->is_stopped |= machine->kernel->has_completed;
}

void smf_lose_track(struct smf_machine *machine, const char *format, ...) {
    if (!machine->outcome->shortfall) {
        va_list arguments;
        va_start(arguments, format);
        machine->outcome->shortfall = smf_vformat(machine->kernel->arena, format, arguments);
        va_end(arguments);
    }
    smf_go_astray(machine);
}

void smf_stop(struct smf_machine *machine, const char *reason) {
    if (!machine->outcome->shortfall)
        machine->outcome->shortfall = smf_format(machine->kernel->arena, "%s", reason);
    machine->is_stopped = true;
}

/* Once astray, the machine itself may be to blame. */
void smf_break_contract(struct smf_machine *machine) {
    machine->outcome->broke_contract |= !machine->is_astray;
    smf_go_astray(machine);
}

void smf_steer_places(struct smf_machine *machine, uint64_t places, unsigned taints) {
    machine->steered |= places;
    if (taints & (SMF_MIXED | SMF_CHOSEN | SMF_HASHED) || !(taints & SMF_WILD))
        machine->unsure |= places;
}

void *smf_machine_alloc(struct smf_machine *machine, size_t count, size_t size) {
    void *memory = smf_alloc(machine->arena, count, size);
    machine->bytes += count * size;
    machine->steps += count * size / 1024;
    if (machine->bytes > MOST_BYTES)
        smf_stop(machine, "it was stopped at 512 MiB of the simulator's memory");
    return memory;
}

void *smf_machine_grow(struct smf_machine *machine, const void *old, size_t old_size, size_t size) {
    void *bytes = smf_machine_alloc(machine, size, 1);
    return old_size ? memcpy(bytes, old, old_size) : bytes;
}

static void make_threads(struct smf_machine *machine) {
    struct smf_code *code = machine->kernel->code;
    uint32_t threads = (uint32_t)smf_volume(machine->trial.block);
    uint32_t per_block = (threads + SMF_LANES - 1) / SMF_LANES;
    machine->block_count = (uint32_t)smf_volume(machine->trial.cluster);
    machine->warp_count = machine->block_count * per_block;
    machine->blocks = smf_machine_alloc(machine, machine->block_count, sizeof *machine->blocks);
    machine->warps = smf_machine_alloc(machine, machine->warp_count, sizeof *machine->warps);
    for (uint32_t rank = 0; rank < machine->block_count; rank++)
        machine->blocks[rank] =
            (struct smf_block){rank, &machine->warps[rank * per_block], per_block, per_block};
    for (uint32_t i = 0; i < machine->warp_count && !machine->is_stopped; i++) {
        struct smf_warp *warp = &machine->warps[i];
        warp->block = &machine->blocks[i / per_block];
        warp->index = i;
        warp->index_in_block = i % per_block;
        warp->alive = (uint32_t)smf_ones(threads - (warp->index_in_block * SMF_LANES));
        smf_path_add(warp, (struct smf_path){warp->alive, SMF_READY, code->ops.items,
                                             .frame = smf_frame_make(machine, code)});
    }
}

static void list_spans(const struct smf_machine *machine) {
    struct smf_outcome *outcome = machine->outcome;
    size_t words =
        (machine->shared.size < machine->kernel->window_bytes ? machine->shared.size
                                                              : machine->kernel->window_bytes) /
        4;
    for (size_t word = 0, end = 0; word < words; word = end) {
        uint8_t use = machine->touched[word];
        for (end = word + 1; end < words && machine->touched[end] == use;)
            end++;
        if (use && outcome->spans.count < MOST_SPANS)
            SMF_PUSH(machine->kernel->arena, outcome->spans, (smemfix_span){.offset = 4 * word});
        if (!use)
            continue;
        smemfix_span *last = &outcome->spans.items[outcome->spans.count - 1];
        *last = (smemfix_span){last->offset, (4 * end) - last->offset, last->was_read || (use & 1),
                               last->was_written || (use & 2)};
    }
}

static void run(struct smf_machine *machine) {
    struct smf_kernel *kernel = machine->kernel;
    bool is_given = machine->trial.is_shape_certain && !machine->trial.guesses;
    machine->most_steps = is_given ? MOST_STEPS : MOST_STEPS_ON_A_GUESS;
    machine->patience = is_given && kernel->given.arguments_text ? PATIENCE : PATIENCE_ON_A_GUESS;
    if (machine->trial.guesses && kernel->has_completed)
        machine->patience = kernel->first_steps + EXTRA_PATIENCE;
    else if (!machine->trial.cure)
        machine->touched = smf_machine_alloc(machine, (kernel->window_bytes / 4) + 2, 1);
    machine->inputs = smf_inputs_make(machine);
    make_threads(machine);
    if (machine->is_stopped)
        return;
    machine->sync = smf_sync_make(machine);
    machine->listeners =
        (void **)smf_machine_alloc(machine, kernel->subscription_count, sizeof(void *));
    for (size_t i = 0; i < kernel->subscription_count; i++) {
        const struct smf_listener *listener = kernel->subscriptions[i].listener;
        machine->rule = kernel->subscriptions[i].rule;
        machine->listeners[i] = listener->start ? listener->start(machine) : machine;
    }
    smf_schedule(machine);
    for (size_t i = 0; i < kernel->subscription_count && !machine->must_restart; i++) {
        machine->rule = kernel->subscriptions[i].rule;
        if (kernel->subscriptions[i].listener->finish)
            kernel->subscriptions[i].listener->finish(machine->listeners[i], machine);
    }
    if (machine->touched)
        list_spans(machine);
}

static void need_everything(struct smf_kernel *kernel) {
    kernel->runs_everything = true;
    SMF_EACH (code, kernel->planned) {
        SMF_EACH (op, (*code)->ops)
            op->is_needed = true;
        SMF_EACH (block, (*code)->plan->blocks) {
            block->region = NULL;
            block->visitor = 0;
        }
    }
}

struct smf_outcome *smf_machine_run(struct smf_kernel *kernel, const struct smf_trial *trial) {
    for (;;) {
        struct smf_machine machine = {.kernel = kernel,
                                      .arena = smf_arena_child(kernel->arena),
                                      .trial = *trial,
                                      .outcome = SMF_NEW(kernel->arena, struct smf_outcome)};
        machine.outcome->trial = *trial;
        run(&machine);
        kernel->steps += machine.steps;
        smf_arena_reset(machine.arena);
        if (!machine.must_restart)
            return machine.outcome;
        need_everything(kernel);
    }
}
