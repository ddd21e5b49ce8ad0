/* Source lines whose accesses take more passes through the banks than their width needs. */
#include "isa/banks.h"
#include "rules/rules.h"
#include "simulate/claims.h"
#include "simulate/shared.h"

#include <inttypes.h>
#include <string.h>

enum { PASS_BYTES = 128, WIDEST = 16 };

/* One access of a warp. */
struct sample {
    const struct smf_op *op;
    const struct smf_place *place;
    uint32_t addresses[SMF_LANES], lanes, size, thread;
    struct smf_passes passes;
};

/* Of one instruction, and in the end of its source line. */
struct tally {
    const struct smf_op *op;
    uint64_t taken, needed;
    struct sample *worst; /* NULL while there is no conflict */
};

struct banks {
    struct smf_machine *machine;
    struct smf_map tally_of;
    SMF_VECTOR(struct tally *) tallies;
    uint64_t sizes[WIDEST + 1]; /* the places that have accesses of each size */
    bool has_conflict;
};

static void *start(struct smf_machine *machine) {
    if (machine->trial.cure)
        return NULL;
    struct banks *banks = smf_machine_alloc(machine, 1, sizeof *banks);
    banks->machine = machine;
    return banks;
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

static void touch(void *state, const struct smf_touch *touch) {
    struct banks *banks = state;
    const struct smf_op *op = touch->step->op;
    uint32_t size = (uint32_t)touch->demand.size, lanes = touch->inside;
    if (!banks || op->form->action > SMF_DO_STORE_MATRIX || !lanes || (touch->unknown & lanes) ||
        !size || size > WIDEST)
        return;
    struct smf_machine *machine = banks->machine;
    void **slot = smf_map_slot(machine->arena, &banks->tally_of, op);
    if (!*slot) {
        *slot = smf_machine_alloc(machine, 1, sizeof(struct tally));
        SMF_PUSH(machine->arena, banks->tallies, *slot);
        banks->sizes[size] |= smf_place_bit(smf_touch_place(touch, smf_first_lane(lanes)));
    }
    struct tally *tally = *slot;
    struct smf_passes passes = smf_bank_passes(touch->addresses, lanes, size, use_of(op));
    tally->op = op;
    tally->taken += passes.taken;
    tally->needed += passes.needed;
    if (excess(passes) <= (tally->worst ? excess(tally->worst->passes) : 0))
        return;
    if (!tally->worst)
        tally->worst = smf_machine_alloc(machine, 1, sizeof *tally->worst);
    *tally->worst =
        (struct sample){.op = op,
                        .place = smf_touch_place(touch, smf_first_lane(lanes)),
                        .lanes = lanes,
                        .size = size,
                        .thread = smf_thread_of(touch->step->warp, smf_first_lane(lanes)),
                        .passes = passes};
    memcpy(tally->worst->addresses, touch->addresses, sizeof touch->addresses);
    banks->has_conflict = true;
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

/* The fewest bytes after each row that leave no conflict, and keep every access aligned; or 0. */
static uint32_t find_padding(const struct banks *banks, const struct sample *sample,
                             uint32_t pitch) {
    uint32_t unit = WIDEST;
    while (unit > sample->size && !(banks->sizes[unit] & smf_place_bit(sample->place)))
        unit /= 2;
    for (uint32_t padding = unit; pitch && padding < PASS_BYTES && padding < pitch;
         padding += unit) {
        uint32_t padded[SMF_LANES] = {0};
        SMF_EACH_LANE (lane, sample->lanes) {
            uint32_t offset = (sample->addresses[lane] & SMF_OFFSET_MASK) - sample->place->offset;
            padded[lane] = sample->addresses[lane] + (offset / pitch * padding);
        }
        if (!excess(smf_bank_passes(padded, sample->lanes, sample->size, use_of(sample->op))))
            return padding;
    }
    return 0;
}

static void report(const struct banks *banks, const struct tally *line, size_t unlisted) {
    struct smf_machine *machine = banks->machine;
    const struct sample *worst = line->worst;
    uint32_t pitch = find_pitch(worst), padding = find_padding(banks, worst, pitch);
    uint32_t address = worst->addresses[smf_first_lane(worst->lanes)];
    struct smf_claim claim = {.kind = SMF_REMARK,
                              .op = worst->op,
                              .place = worst->place,
                              .advice = "let neighbouring lanes use neighbouring words",
                              .witness = smf_witness(machine, worst->thread, address, worst->size)};
    if (padding)
        claim.advice = smf_format(machine->arena,
                                  "rows are %u bytes apart; padding each by %u, to %u, removes it",
                                  pitch, padding, pitch + padding);
    if (unlisted)
        claim.advice = smf_format(machine->arena, "%s; %zu more conflicts are not listed",
                                  claim.advice, unlisted);
    claim.witness.lane_mask = worst->lanes;
    claim.witness.passes = worst->passes.taken;
    claim.witness.passes_needed = worst->passes.needed;
    SMF_EACH_LANE (lane, worst->lanes)
        claim.witness.lane_offsets[lane] = worst->addresses[lane] & SMF_OFFSET_MASK;
    smf_claim(machine, claim,
              "this line takes %" PRIu64 " passes through the banks where %" PRIu64
              " would do; at worst, the %u-byte %s from %s on takes %u for %u",
              line->taken, line->needed, worst->size, smf_form_name(worst->op->form),
              smf_say_address(machine, worst->place, address, worst->size), worst->passes.taken,
              worst->passes.needed);
}

/* Adds the tally to the first one of its line. */
static void add_to_line(struct smf_machine *machine, struct smf_names *lines, struct tally *tally) {
    uint64_t key = 0;
    for (const struct smf_location *at = tally->op->location; at; at = at->inlined_at)
        key = smf_mix(key ^ ((uint64_t)at->file << 32 | at->line));
    void **slot = key ? smf_names_slot(machine->arena, lines, &key, sizeof key) : NULL;
    if (!slot)
        return;
    struct tally *line = *slot;
    if (!line) {
        *slot = tally;
        return;
    }
    line->taken += tally->taken;
    line->needed += tally->needed;
    if (tally->worst &&
        (!line->worst || excess(tally->worst->passes) > excess(line->worst->passes)))
        line->worst = tally->worst;
    tally->worst = NULL;
}

static void finish(void *state, struct smf_machine *machine) {
    struct banks *banks = state;
    if (!banks || !banks->has_conflict)
        return;
    struct smf_names lines = {0};
    SMF_EACH (tally, banks->tallies)
        add_to_line(machine, &lines, *tally);
    /* Without line information, each copy of an unrolled access is a note of its own. */
    enum { MOST_NOTES = 32, MOST_WITHOUT_LINES = 8 };
    size_t room = lines.table.count ? MOST_NOTES : MOST_WITHOUT_LINES;
    size_t left = 0;
    SMF_EACH (tally, banks->tallies)
        left += (*tally)->worst != NULL;
    SMF_EACH (tally, banks->tallies) {
        left -= (*tally)->worst != NULL;
        if (room && (*tally)->worst && smf_may_claim(machine, (*tally)->worst->op, NULL))
            report(banks, *tally, --room ? 0 : left);
    }
}

const struct smf_listener smf_listener_bank_conflict = {
    .start = start, .touch = touch, .finish = finish};
