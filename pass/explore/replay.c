#include "explore/replay.h"

#include "explore/cures.h"

#include <stdlib.h>
#include <string.h>

enum { MOST_SEARCHES = 8, RUN_BUDGET = 1 << 22, SEARCH_BUDGET = 1 << 24, COST_OF_DECODING = 32 };

struct replay {
    const struct smf_replay_source *source;
    const struct smf_run *original;
    struct smf_arena *arena; /* of one run */
    uint64_t cluster, steps;
    struct smf_machine machine;
    bool lacks_variable;
};

static void *allocate(struct smf_arena *arena, size_t size) {
    void *bytes = calloc(size + 1, 1);
    if (bytes)
        smf_arena_defer(arena, free, bytes);
    return bytes;
}

/* The variable keeps its address. Its initial value goes nowhere. */
static void place(void *context, struct smf_global *variable) {
    struct replay *replay = context;
    const struct smf_global *original =
        smf_program_global(replay->original->kernel->program, variable->name);
    replay->lacks_variable |= !original || original->size != variable->size;
    variable->address = original ? original->address : 0;
    variable->bytes = allocate(replay->arena, variable->size);
    if (!variable->bytes)
        smf_arena_abandon(replay->arena);
}

static void copy_page(void *context, uint64_t address, void *bytes, size_t size) {
    const struct smf_allocation *original = context;
    uint64_t offset = address - original->mapping.address;
    if (original->mapping.fetch && !original->fetched[offset / SMF_PAGE_BYTES])
        original->mapping.fetch(original->mapping.context, address, bytes, size);
    else
        memcpy(bytes, original->memory.bytes + offset, size);
}

static void map_copy(void *context, const struct smf_access *access, uint64_t address) {
    struct replay *replay = context;
    struct smf_allocation *original = smf_space_find(&replay->original->machine->space, address);
    if (!original)
        return;
    struct smf_mapping mapping = original->mapping;
    mapping.bytes = allocate(access->warp->cluster->arena, mapping.size);
    mapping.fetch = copy_page;
    mapping.context = original;
    if (mapping.bytes)
        smf_space_map(&replay->machine.space, &mapping);
}

static void free_space(void *space) {
    smf_space_free(space);
}

static const struct smf_claims *rerun(void *context, const struct smf_rewrite *rewrites,
                                      size_t count) {
    struct replay *replay = context;
    const struct smf_machine *machine = replay->original->machine;
    const struct smf_code *code = replay->original->kernel->code;
    struct smf_arena *arena = replay->arena;
    if (replay->steps > SEARCH_BUDGET)
        return NULL;
    smf_arena_reset(arena);
    replay->machine =
        (struct smf_machine){.settings = {.arch = machine->settings.arch,
                                          .multiprocessors = machine->settings.multiprocessors,
                                          .jobs = 1,
                                          .simd = machine->settings.simd},
                             .target = machine->target,
                             .unmapped = map_copy,
                             .context = replay};
    smf_arena_defer(arena, free_space, &replay->machine.space);
    struct smf_program *program =
        smf_program_open(arena, replay->source->units, replay->source->unit_count,
                         &(struct smf_program_settings){.instructions = &smf_instructions,
                                                        .simd = machine->settings.simd,
                                                        .place = place,
                                                        .context = replay,
                                                        .rewrites = rewrites,
                                                        .rewrite_count = count});
    struct smf_claims *claims = SMF_NEW(arena, struct smf_claims);
    struct smf_run *run = claims->run = SMF_NEW(arena, struct smf_run);
    *run =
        (struct smf_run){.machine = &replay->machine,
                         .kernel = smf_kernel_load(
                             arena, program, smf_program_code(program, code->unit, code->function),
                             replay->source->window, &machine->target),
                         .request = replay->original->request,
                         .budget = RUN_BUDGET,
                         .is_on_copy = replay->original->is_on_copy,
                         .arena = arena};
    if (replay->lacks_variable)
        return NULL;
    run->request.sample = &replay->cluster;
    run->request.sample_count = 1;
    smf_subscribe_rules(claims, replay->source->options, NULL, 0);
    smf_run_launch(run);
    smf_settle_claims(claims);
    replay->steps += run->steps + (COST_OF_DECODING * code->ops.count);
    return claims;
}

struct fault {
    const char *rule;
    uint64_t lines[2];
};

static struct fault fault_of(const struct smf_claim *claim) {
    uint64_t a = smf_line_key(claim->op), b = smf_line_key(claim->other);
    return (struct fault){claim->rule, {a < b ? a : b, a < b ? b : a}};
}

static bool shows_again(struct replay *replay, struct fault fault) {
    const struct smf_claims *claims = rerun(replay, NULL, 0);
    for (size_t i = 0; claims && claims->run->status == SMF_LAUNCH_DONE && i < claims->items.count;
         i++) {
        struct fault other = fault_of(claims->items.items[i]);
        if (memcmp(&other, &fault, sizeof fault) == 0)
            return true;
    }
    return false;
}

void smf_advise_cures(struct smf_replay_source *source, struct smf_claims *claims) {
    struct smf_run *run = claims->run;
    struct replay *replay = NULL;
    SMF_EACH (each, claims->items) {
        struct smf_claim *claim = *each;
        struct fault fault = fault_of(claim);
        if (!smf_may_have_cure(claim) || run->kernel->uses_heap)
            continue;
        const char *cure = smf_names_get(&source->cures, &fault, sizeof fault);
        if (!cure && source->searches < MOST_SEARCHES) {
            if (!replay) {
                replay = SMF_NEW(run->arena, struct replay);
                *replay = (struct replay){
                    .source = source, .original = run, .arena = smf_arena_child(run->arena)};
            }
            source->searches++;
            replay->cluster = claim->cluster;
            if (shows_again(replay, fault))
                cure = smf_find_cure(run->arena, claims, claim, (struct smf_rerun){rerun, replay});
            *smf_names_slot(source->arena, &source->cures, &fault, sizeof fault) =
                smf_format(source->arena, "%s", cure ? cure : "");
        }
        claim->advice = cure && *cure ? cure : claim->advice;
    }
    if (replay)
        smf_arena_reset(replay->arena);
}
