/* Source lines whose accesses take more passes through the banks than their width needs. */
#include "isa/banks.h"
#include "rules/phrases.h"
#include "rules/rules.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum { PASS_BYTES = 128, WIDEST = 16, MOST_NOTES = 4 };

/* One access of a warp. */
struct sample {
    const struct smf_op *op;
    uint32_t addresses[SMF_LANES], lanes, size, thread;
    uint64_t cluster;
    struct smf_passes passes;
};

/* Of one instruction, and in the end of its source line. Accesses with no conflict are left out. */
struct pass_tally {
    uint64_t taken, needed;
    struct sample worst;
    /* Most instructions repeat their pattern, moved by whole words. */
    uint32_t steps[SMF_LANES], lanes, phase;
    struct smf_passes passes;
};

typedef SMF_VECTOR(struct pass_tally *) tally_list;

struct banks {
    const struct smf_claimant *claimant;
    tally_list tallies; /* of all clusters */
};

struct counter {
    struct banks *banks;
    const struct smf_cluster *cluster;
    struct smf_map tally_of;
    tally_list tallies;
};

static void *start(void *claimant, const struct smf_run *run) {
    struct banks *banks = SMF_NEW(run->arena, struct banks);
    banks->claimant = claimant;
    return banks;
}

static void *attach(void *banks, const struct smf_cluster *cluster) {
    struct counter *counter = SMF_NEW(cluster->arena, struct counter);
    *counter = (struct counter){.banks = banks, .cluster = cluster};
    return counter;
}

static enum smf_bank_use use_of(const struct smf_op *op) {
    enum smf_action action = op->form->action;
    if (action == SMF_DO_LOAD_MATRIX || action == SMF_DO_STORE_MATRIX)
        return SMF_BANK_MATRIX;
    return action == SMF_DO_LOAD ? SMF_BANK_LOAD : SMF_BANK_STORE;
}

static uint32_t excess(struct smf_passes passes) {
    return passes.taken - passes.needed;
}

static bool is_worse(const struct sample *sample, const struct sample *other) {
    if (excess(sample->passes) != excess(other->passes))
        return excess(sample->passes) > excess(other->passes);
    return sample->cluster != other->cluster ? sample->cluster < other->cluster
                                             : sample->op->index < other->op->index;
}

/* A load that uses only some of its bytes is told in parts, and counted by its first. */
static uint32_t width_of(const struct smf_access *access) {
    if (access->op->form->action != SMF_DO_LOAD)
        return access->size;
    return access->align < access->size ? UINT32_MAX : access->align;
}

static bool is_counted(const struct smf_access *access) {
    enum smf_action action = access->op->form->action;
    return access->memory->kind == SMF_SHARED_MEMORY && width_of(access) <= WIDEST &&
           access->high - (access->low & ~3U) > PASS_BYTES &&
           !(access->warp->made_up_addresses & access->lanes) &&
           (action == SMF_DO_LOAD || action == SMF_DO_STORE || action == SMF_DO_ATOMIC ||
            use_of(access->op) == SMF_BANK_MATRIX);
}

static void count_passes(void *state, const struct smf_access *access) {
    struct counter *counter = state;
    struct smf_arena *arena = counter->cluster->arena;
    /* Two words of one bank are 32 apart. */
    if ((access->words && !(access->words & access->words >> SMF_LANES)) || !is_counted(access))
        return;
    struct pass_tally *tally = smf_map_get(&counter->tally_of, access->op);
    if (!tally) {
        tally = *smf_map_slot(arena, &counter->tally_of, access->op) =
            SMF_NEW(arena, struct pass_tally);
        tally->worst.op = access->op;
        SMF_PUSH(arena, counter->tallies, tally);
    }
    uint32_t phase = access->low % 4;
    if (access->words) {
        tally->lanes = 0;
        tally->passes = (struct smf_passes){.taken = 2, .needed = 1};
    } else if (tally->lanes != access->lanes || tally->phase != phase ||
               memcmp(tally->steps, access->steps, sizeof tally->steps) != 0) {
        uint32_t addresses[SMF_LANES];
        for (unsigned lane = 0; lane < SMF_LANES; lane++)
            addresses[lane] = phase + access->steps[lane];
        memcpy(tally->steps, access->steps, sizeof tally->steps);
        tally->lanes = access->lanes;
        tally->phase = phase;
        tally->passes =
            smf_bank_passes(addresses, access->lanes, width_of(access), use_of(access->op));
    }
    if (!excess(tally->passes))
        return;
    tally->taken += tally->passes.taken;
    tally->needed += tally->passes.needed;
    struct sample *worst = &tally->worst;
    if (excess(tally->passes) < excess(worst->passes) ||
        (excess(tally->passes) == excess(worst->passes) &&
         counter->cluster->number >= worst->cluster))
        return;
    *worst = (struct sample){.op = access->op,
                             .lanes = access->lanes,
                             .size = width_of(access),
                             .thread = smf_thread_of(access->warp, smf_first_lane(access->lanes)),
                             .cluster = counter->cluster->number,
                             .passes = tally->passes};
    for (unsigned lane = 0; lane < SMF_LANES; lane++)
        worst->addresses[lane] = (uint32_t)smf_offset_of(access, lane);
}

static void detach(void *state) {
    const struct counter *counter = state;
    SMF_EACH (tally, counter->tallies)
        if ((*tally)->taken)
            SMF_PUSH(counter->cluster->arena, counter->banks->tallies, *tally);
}

/* A row takes up 1, 2, 4, 8 or 16 lanes. The pitch is the first step over that many which is long,
 * and does not just go on along the row; 0 if there is none. */
static uint32_t find_pitch(const struct sample *sample) {
    enum { SHORTEST_ROW = 32 };
    unsigned first = smf_first_lane(sample->lanes);
    uint32_t last_step = 0;
    for (unsigned span = 1; first + span < SMF_LANES; span *= 2) {
        if (!(sample->lanes >> (first + span) & 1))
            continue;
        uint32_t from = sample->addresses[first], to = sample->addresses[first + span];
        uint32_t step = to > from ? to - from : from - to;
        if (step >= SHORTEST_ROW && step != 2 * last_step)
            return step;
        last_step = step;
    }
    return 0;
}

/* The widest access that is known to go to this variable. */
static uint32_t widest_access(const struct smf_loaded_kernel *kernel,
                              const struct smf_place *place) {
    uint32_t widest = 0;
    SMF_EACH (instance, kernel->instances)
        SMF_EACH (op, (*instance)->code->ops) {
            uint32_t variable = op->address_count ? op->addresses->variable : 0;
            uint32_t align = smf_form_demand(op->form, 0, WIDEST).align;
            if (variable && (*instance)->places[variable - 1] == place && align > widest)
                widest = align < WIDEST ? align : WIDEST;
        }
    return widest;
}

/* The fewest bytes after each row that leave no conflict, and keep every access aligned; or 0. */
static uint32_t find_padding(const struct sample *sample, uint32_t start, uint32_t unit,
                             uint32_t pitch) {
    for (uint32_t padding = unit; pitch && padding < PASS_BYTES && padding < pitch;
         padding += unit) {
        uint32_t padded[SMF_LANES] = {0};
        SMF_EACH_LANE (lane, sample->lanes)
            padded[lane] =
                sample->addresses[lane] + ((sample->addresses[lane] - start) / pitch * padding);
        if (!excess(smf_bank_passes(padded, sample->lanes, sample->size, use_of(sample->op))))
            return padding;
    }
    return 0;
}

static const char *noun_of(struct smf_arena *arena, const struct smf_op *op) {
    switch (op->form->action) {
    case SMF_DO_LOAD:
        return "load";
    case SMF_DO_STORE:
        return "store";
    case SMF_DO_ATOMIC:
        return "atomic";
    default:
        return smf_say_opcode(arena, op);
    }
}

static void report(const struct smf_claimant *claimant, const struct pass_tally *line) {
    const struct smf_run *run = claimant->claims->run;
    const struct sample *worst = &line->worst;
    uint32_t address = worst->addresses[smf_first_lane(worst->lanes)];
    const struct smf_place *place = smf_place_at(run->kernel, address);
    uint32_t unit = widest_access(run->kernel, place);
    uint32_t pitch = find_pitch(worst);
    uint32_t padding =
        place ? find_padding(worst, place->offset, unit > worst->size ? unit : worst->size, pitch)
              : 0;
    struct smf_claim claim = {.severity = SMEMFIX_NOTE,
                              .op = worst->op,
                              .cost = line->taken - line->needed,
                              .place = place,
                              .advice = "let neighbouring lanes use neighbouring words",
                              .witness = smf_witness(run, worst->thread, address, worst->size)};
    if (line->taken > worst->passes.taken)
        claim.label = smf_format(
            run->arena, "over the whole run, %" PRIu64 " passes where %" PRIu64 " would do",
            line->taken, line->needed);
    if (padding)
        claim.advice =
            smf_format(run->arena, "rows are %u bytes apart; padding each by %u, to %u, removes it",
                       pitch, padding, pitch + padding);
    claim.witness.lane_mask = worst->lanes;
    claim.witness.passes = worst->passes.taken;
    claim.witness.passes_needed = worst->passes.needed;
    SMF_EACH_LANE (lane, worst->lanes)
        claim.witness.lane_offsets[lane] = worst->addresses[lane];
    smf_claim(
        claimant, NULL, claim, "bank conflict on %s: this %s takes %u passes, where %u would do",
        place ? smf_format(run->arena, "'%s'", smf_say_place(run->arena, place)) : "shared memory",
        noun_of(run->arena, worst->op), worst->passes.taken, worst->passes.needed);
}

static int by_cost(const void *a, const void *b) {
    const struct pass_tally *left = *(struct pass_tally *const *)a;
    const struct pass_tally *right = *(struct pass_tally *const *)b;
    if (left->taken - left->needed != right->taken - right->needed)
        return left->taken - left->needed > right->taken - right->needed ? -1 : 1;
    return (left->worst.op->at > right->worst.op->at) - (left->worst.op->at < right->worst.op->at);
}

/* So that notes do not bury faults, only the dearest lines get one, and none that a library wrote.
 */
static void finish(void *state) {
    const struct banks *banks = state;
    struct smf_arena *arena = banks->claimant->claims->run->arena;
    struct smf_names by_line = {0};
    tally_list lines = {0};
    SMF_EACH (each, banks->tallies) {
        struct pass_tally *tally = *each;
        const struct smf_op *op = tally->worst.op;
        if (!banks->claimant->options->notes_all_conflicts && smf_is_written_by_library(op))
            continue;
        uint64_t key = smf_line_key(op);
        void **slot = smf_names_slot(arena, &by_line, &key, sizeof key);
        struct pass_tally *line = *slot;
        if (!line) {
            SMF_PUSH(arena, lines, *slot = tally);
            continue;
        }
        line->taken += tally->taken;
        line->needed += tally->needed;
        if (is_worse(&tally->worst, &line->worst))
            line->worst = tally->worst;
    }
    if (lines.count > 1)
        qsort((void *)lines.items, lines.count, sizeof(struct pass_tally *), by_cost);
    for (size_t i = 0;
         i < lines.count && (i < MOST_NOTES || banks->claimant->options->notes_all_conflicts); i++)
        report(banks->claimant, lines.items[i]);
}

const struct smf_listener smf_listener_bank_conflict = {.start = start,
                                                        .attach = attach,
                                                        .access = count_passes,
                                                        .detach = detach,
                                                        .finish = finish,
                                                        .wants_only_scattered = true};
