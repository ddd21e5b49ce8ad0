#include "simulate/claims.h"

#include "simulate/shared.h"

#include <inttypes.h>
#include <string.h>

enum { MOST_CLAIMS_OF_A_RULE = 256, DEEPEST_FRAME = 64, FARTHEST_LINE = 64 };

uint64_t smf_line_key(const struct smf_op *op) {
    if (!op || !op->location || !op->location->line)
        return (uintptr_t)op;
    uint64_t key = 1;
    const struct smf_location *frame = op->location;
    for (unsigned depth = 0; frame && depth < DEEPEST_FRAME; depth++, frame = frame->inlined_at)
        key = smf_mix(key + ((uint64_t)frame->file << 32 | frame->line));
    return key;
}

struct key {
    const char *rule;
    uint64_t lines[2];
};

static struct key key_of(const char *rule, const struct smf_op *op, const struct smf_op *other) {
    uint64_t a = smf_line_key(op);
    uint64_t b = smf_line_key(other);
    return (struct key){rule, {a < b ? a : b, a < b ? b : a}};
}

const struct smf_claim *smf_outcome_find(const struct smf_outcome *outcome,
                                         const struct smf_claim *like) {
    struct key key = key_of(like->rule, like->op, like->other);
    return smf_names_get(&outcome->claimed, &key, sizeof key);
}

void smf_outcome_add(struct smf_arena *arena, struct smf_outcome *outcome,
                     struct smf_claim *claim) {
    struct key key = key_of(claim->rule, claim->op, claim->other);
    *smf_names_slot(arena, &outcome->claimed, &key, sizeof key) = claim;
    SMF_PUSH(arena, outcome->claims, claim);
}

bool smf_may_claim(struct smf_machine *machine, const struct smf_op *op,
                   const struct smf_op *other) {
    if (machine->is_astray ||
        smf_outcome_find(machine->outcome,
                         &(struct smf_claim){.op = op, .other = other, .rule = machine->rule}))
        return false;
    size_t count = 0;
    SMF_EACH (claim, machine->outcome->claims)
        count += (*claim)->rule == machine->rule;
    if (count >= MOST_CLAIMS_OF_A_RULE && !machine->outcome->cap)
        machine->outcome->cap =
            smf_format(machine->kernel->arena, "only its first %d findings of rule %s are listed",
                       MOST_CLAIMS_OF_A_RULE, machine->rule);
    return count < MOST_CLAIMS_OF_A_RULE;
}

struct smf_claim *smf_claim(struct smf_machine *machine, struct smf_claim claim, const char *format,
                            ...) {
    struct smf_arena *arena = machine->kernel->arena;
    va_list arguments;
    va_start(arguments, format);
    claim.message = smf_vformat(arena, format, arguments);
    va_end(arguments);
    for (size_t i = 0; i < SMF_COUNT(claim.mentions); i++)
        if (claim.mentions[i].op)
            claim.mentions[i].message = smf_format(arena, "%s", claim.mentions[i].message);
    claim.advice = claim.advice ? smf_format(arena, "%s", claim.advice) : NULL;
    const struct smf_path *path = machine->running;
    const struct smf_frame *frame = path && path->op == claim.op ? path->frame : NULL;
    for (; frame && frame->call && claim.calls.count < DEEPEST_FRAME; frame = frame->caller)
        SMF_PUSH(arena, claim.calls, frame->call);
    claim.rule = machine->rule;
    claim.assumes_grid = machine->assumes_grid && claim.op && claim.kind != SMF_REMARK;
    claim.trial = machine->trial;
    struct smf_claim *kept = SMF_NEW(arena, struct smf_claim);
    *kept = claim;
    smf_outcome_add(arena, machine->outcome, kept);
    return kept;
}

static void locate_thread(const struct smf_machine *machine, uint32_t thread, uint32_t at[3]) {
    const uint32_t *block = machine->trial.block;
    uint32_t number =
        (machine->warps[thread / SMF_LANES].index_in_block * SMF_LANES) + (thread % SMF_LANES);
    at[0] = number % block[0];
    at[1] = number / block[0] % block[1];
    at[2] = number / block[0] / block[1];
}

const char *smf_say_thread(struct smf_machine *machine, uint32_t thread) {
    struct smf_arena *arena = machine->arena;
    uint32_t at[3];
    locate_thread(machine, thread, at);
    const char *name = smf_format(arena, "thread %u", at[0]);
    if (machine->trial.block[2] > 1)
        name = smf_format(arena, "thread (%u,%u,%u)", at[0], at[1], at[2]);
    else if (machine->trial.block[1] > 1)
        name = smf_format(arena, "thread (%u,%u)", at[0], at[1]);
    return machine->block_count == 1 ? name
                                     : smf_format(arena, "%s of block %u", name,
                                                  machine->warps[thread / SMF_LANES].block->rank);
}

const char *smf_say_place(struct smf_machine *machine, const struct smf_place *place) {
    const char *name = smf_variable_name(machine->kernel->unit, place->variable);
    const char *colon = strrchr(name, ':');
    return colon && colon[1] && !strpbrk(colon, ")>") ? colon + 1 : name;
}

int64_t smf_offset_in(const struct smf_place *place, uint32_t address) {
    int64_t offset = (int32_t)(address - place->offset);
    /* The rank of a block is no part of an index. */
    int64_t rank = (offset + (1 << (SMF_RANK_SHIFT - 1))) >> SMF_RANK_SHIFT;
    return rank > 0 && rank < SMF_LARGEST_CLUSTER ? offset - (rank << SMF_RANK_SHIFT) : offset;
}

const char *smf_say_address(struct smf_machine *machine, const struct smf_place *place,
                            uint32_t address, uint64_t size) {
    if (!place)
        return smf_format(machine->arena, "shared address 0x%x", address);
    int64_t offset = smf_offset_in(place, address);
    if (smf_is_element(place, offset, size))
        return smf_format(machine->arena, "%s[%" PRId64 "]", smf_say_place(machine, place),
                          offset / (int64_t)size);
    return smf_format(machine->arena, "byte %" PRId64 " of '%s'", offset,
                      smf_say_place(machine, place));
}

static bool is_in_library(const char *file) {
    static const char *const folders[] = {"/usr/include/",
                                          "/cuda/include/",
                                          "/targets/",
                                          "/include/crt/",
                                          "/cccl/",
                                          "/include/cub/",
                                          "/include/thrust/",
                                          "/include/cuda/",
                                          "/include/cutlass/",
                                          "/include/cute/",
                                          "/cooperative_groups",
                                          "/lib/clang/",
                                          "/site-packages/",
                                          "/dist-packages/",
                                          "/bin/../include/",
                                          "/rustc/"};
    for (size_t i = 0; i < SMF_COUNT(folders); i++)
        if (strstr(file, folders[i]))
            return true;
    return false;
}

bool smf_is_own_frame(const struct smf_kernel *kernel, const struct smf_op *op,
                      const struct smf_location *frame) {
    const char *file = frame ? smf_program_site(kernel->program, op, frame).file : NULL;
    return file && !is_in_library(file);
}

const struct smf_location *smf_own_frame(const struct smf_kernel *kernel, const struct smf_op *op) {
    const struct smf_location *frame = op->location;
    for (unsigned depth = 0; frame && depth < DEEPEST_FRAME; depth++, frame = frame->inlined_at)
        if (smf_is_own_frame(kernel, op, frame))
            return frame;
    /* clang does not say where a line is inlined, so the user's last one has to do. */
    for (const struct smf_op *earlier = op; op->location && !op->location->inlined_at &&
                                            earlier != op->code->ops.items &&
                                            op - earlier < FARTHEST_LINE;) {
        earlier--;
        if (smf_is_own_frame(kernel, earlier, earlier->location))
            return earlier->location;
    }
    return op->location && op->location->line ? op->location : NULL;
}

static const char *say_line(struct smf_arena *arena, const struct smf_kernel *kernel,
                            const struct smf_op *op) {
    struct smf_site site = smf_program_site(kernel->program, op, smf_own_frame(kernel, op));
    if (!site.file)
        return smf_format(arena, "line %u", site.line);
    const char *slash = strrchr(site.file, '/');
    return smf_format(arena, "%s:%u", slash ? slash + 1 : site.file, site.line);
}

const char *smf_say_line(struct smf_machine *machine, const struct smf_op *op) {
    return say_line(machine->arena, machine->kernel, op);
}

const char *smf_kernel_line(const struct smf_kernel *kernel, const struct smf_op *op) {
    return say_line(kernel->arena, kernel, op);
}

void smf_witness_add(const struct smf_machine *machine, smemfix_witness *witness, uint32_t thread) {
    locate_thread(machine, thread, witness->threads[witness->thread_count++]);
}

smemfix_witness smf_witness(const struct smf_machine *machine, uint32_t thread, uint32_t address,
                            uint64_t size) {
    smemfix_witness witness = {.offset = address & SMF_OFFSET_MASK, .size = size};
    smf_witness_add(machine, &witness, thread);
    return witness;
}

const char *smf_say_touch(const struct smf_touch *touch, unsigned lane) {
    static const char *const verbs[] = {"names", "reads", "writes", "updates"};
    struct smf_machine *machine = touch->step->machine;
    const struct smf_demand *demand = &touch->demand;
    const struct smf_place *place = smf_touch_place(touch, lane);
    uint32_t address = touch->addresses[lane];
    bool is_plain = touch->step->op->form->action <= SMF_DO_ATOMIC;
    bool shows_size =
        demand->size && !smf_is_element(place, smf_offset_in(place, address), demand->size);
    return smf_format(machine->arena, "%s %s %s%s%s%s",
                      smf_say_thread(machine, smf_thread_of(touch->step->warp, lane)),
                      verbs[demand->reads + (2 * demand->writes)],
                      shows_size ? smf_format(machine->arena, "%" PRIu64 " bytes at ", demand->size)
                                 : "",
                      smf_say_address(machine, place, address, demand->size),
                      is_plain ? "" : " with ", is_plain || !demand->name ? "" : demand->name);
}

struct smf_claim smf_misfit_at(const struct smf_touch *touch, unsigned lane, const char *advice) {
    const struct smf_step *step = touch->step;
    return (struct smf_claim){.kind = SMF_MISFIT,
                              .op = step->op,
                              .place = smf_touch_place(touch, lane),
                              .is_guessed = touch->guessed >> lane & 1,
                              .advice = advice,
                              .witness = smf_witness(step->machine, smf_thread_of(step->warp, lane),
                                                     touch->addresses[lane], touch->demand.size)};
}
