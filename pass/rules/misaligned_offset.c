/* An offset that is no multiple of what the instruction needs, which no alignment can cure. */
#include "model/swizzle.h"
#include "model/window.h"
#include "rules/rules.h"
#include "simulate/claims.h"
#include "simulate/shared.h"

#include <inttypes.h>

static uint32_t known_modulus(const struct smf_access *access) {
    return smf_low_bit(smf_offset_stride(access->offset) | access->need);
}

static void report_constant(struct smf_unit *unit, const struct smf_sighting *fault) {
    const struct smf_access *access = fault->access;
    unit->has_unlisted_faults |= smf_stands_for_others(fault);
    const char *offset = smf_offset_is_exact(access->offset)
                             ? smf_phrase(unit, "at byte %" PRId64, access->offset.constant)
                             : smf_phrase(unit, "%u bytes past a multiple of %u",
                                          smf_access_misalignment(access), known_modulus(access));
    smf_report(
        unit, smf_finding_at(unit, fault, fault->is_certain ? SMEMFIX_ERROR : SMEMFIX_WARNING),
        "%s needs alignment %u, but reaches '%s' %s, so it %s with a misaligned address; "
        "pad the offset to a multiple of %u",
        smf_describe_access(unit, fault), access->need, smf_variable_name(unit, fault->variable),
        offset, fault->is_certain ? "faults" : "may fault", access->need);
}

static bool is_misaligned(const struct smf_variable *variable, const struct smf_access *access) {
    (void)variable;
    return smf_access_misalignment(access);
}

static void examine_constants(struct smf_unit *unit) {
    smf_sightings faults = smf_find_faults(unit, is_misaligned);
    const struct smf_window *windows =
        faults.count ? smf_unit_windows(unit, unit->arena, unit->is_debug) : NULL;
    SMF_EACH (fault, faults) {
        const struct smf_access *access = fault->access;
        /* Any branch may hang on the address, by way of a flag. */
        if (!fault->is_certain && (fault->variable->effects & SMF_EXAMINES))
            continue;
        /* The offset may make up for where the variable lies. */
        uint64_t base = smf_window_offset(&windows[fault->entry], fault->variable);
        base = access->offset.self_aligned ? 0 : base;
        if ((base + smf_access_misalignment(access)) % known_modulus(access))
            report_constant(unit, fault);
    }
}

static bool depends_on_launch(const struct smf_variable *variable,
                              const struct smf_access *access) {
    (void)variable;
    return smf_access_depends_on_launch(access);
}

/* Only IR has these, since only there can it be seen what the kernel assumes of its arguments. */
static void examine_arguments(struct smf_unit *unit) {
    smf_sightings sightings = smf_find_accesses(unit, depends_on_launch);
    struct smf_map reported = {0}; /* for each variable, the last entry */
    SMF_EACH (each, sightings) {
        void **last = smf_map_slot(unit->arena, &reported, each->variable);
        if (*last == unit->entries.items[each->entry])
            continue;
        *last = unit->entries.items[each->entry];
        uint32_t need = each->access->need;
        smf_report(unit, smf_finding_at(unit, each, SMEMFIX_WARNING),
                   "%s needs alignment %u, but a kernel argument moves its offset in '%s' in steps "
                   "of %u, so some launches fault with a misaligned address; round the offset up "
                   "to a multiple of %u, or put the more aligned array first",
                   smf_describe_access(unit, each), need, smf_variable_name(unit, each->variable),
                   each->access->offset.step[SMF_FROM_LAUNCH], need);
    }
}

void smf_rule_misaligned_offset(struct smf_unit *unit) {
    examine_constants(unit);
    examine_arguments(unit);
}

static void check_bulk_size(const struct smf_touch *touch) {
    enum { UNIT = 16 };
    struct smf_machine *machine = touch->step->machine;
    uint32_t lanes = touch->lanes & ~touch->chosen;
    /* The copy's mbarrier is one of its operands too. */
    bool is_data = touch->step->op->form->action == SMF_DO_BULK_COPY && touch->demand.align == UNIT;
    if (!is_data || touch->demand.size % UNIT == 0 || !lanes ||
        !smf_may_claim(machine, touch->step->op, NULL))
        return;
    unsigned lane = smf_first_lane(lanes);
    smf_claim(machine, smf_misfit_at(touch, lane, "round the size up, or copy the rest by hand"),
              "%s, whose size must be a multiple of %d", smf_say_touch(touch, lane), UNIT);
}

enum { ROW_BYTES = 128, PATTERN_ROWS = 8 };

/* For each row of the window, whether TMA has written it. NULL until it writes one. */
struct rows {
    bool *is_from_tma;
};

static void *start(struct smf_machine *machine) {
    return smf_machine_alloc(machine, 1, sizeof(struct rows));
}

static void note_tensor_copy(struct rows *rows, const struct smf_touch *touch) {
    struct smf_machine *machine = touch->step->machine;
    if (touch->demand.align != ROW_BYTES || touch->demand.reads)
        return;
    size_t count = (machine->kernel->window_bytes / ROW_BYTES) + 1;
    if (!rows->is_from_tma)
        rows->is_from_tma = smf_machine_alloc(machine, count, sizeof(bool));
    SMF_EACH_LANE (lane, touch->inside) {
        uint64_t start = touch->addresses[lane] & SMF_OFFSET_MASK;
        /* A box that is not known counts as less than a row, and may be of any size. */
        uint64_t end =
            touch->demand.size < ROW_BYTES ? count * ROW_BYTES : start + touch->demand.size;
        for (uint64_t row = start / ROW_BYTES; row < count && row * ROW_BYTES < end; row++)
            rows->is_from_tma[row] = true;
    }
}

static bool is_filled_by_row(const struct rows *rows, const struct smf_touch *touch,
                             const struct smf_place *place) {
    const struct smf_kernel *kernel = touch->step->machine->kernel;
    uint32_t address = touch->addresses[smf_first_lane(touch->inside)] & SMF_OFFSET_MASK;
    if (rows->is_from_tma && rows->is_from_tma[address / ROW_BYTES])
        return false;
    unsigned filling = smf_filling_in(kernel->unit, kernel->function, place->variable);
    return (filling & SMF_FILLED_BY_ROW) && !(filling & SMF_FILLED_BY_ADDRESS);
}

/* A matrix may start anywhere in the pattern's first row. The code that fills it may know where it
 * lies, so this is a warning. */
static void check_swizzle(const struct rows *rows, const struct smf_touch *touch) {
    struct smf_machine *machine = touch->step->machine;
    uint32_t period = PATTERN_ROWS * touch->swizzle_bytes;
    if (!period || !touch->inside || ((touch->unknown | touch->chosen) & touch->lanes))
        return;
    const struct smf_place *place = smf_touch_place(touch, smf_first_lane(touch->inside));
    uint32_t past = touch->matrix_start % period;
    /* The alignment rule has said so if the variable's place is to blame. */
    bool is_known = place->variable->needed_align >= period &&
                    (touch->matrix_start - place->offset) % period < touch->swizzle_bytes;
    if (past < touch->swizzle_bytes || is_known || !is_filled_by_row(rows, touch, place) ||
        !smf_may_claim(machine, touch->step->op, NULL))
        return;
    struct smf_claim claim =
        smf_misfit_at(touch, smf_first_lane(touch->inside),
                      smf_format(machine->arena, "start the tile at a multiple of %u", period));
    claim.is_doubtful = true;
    smf_claim(machine, claim,
              "%s reads a matrix at %s, which is %u past a multiple of %u, so its swizzle of %u "
              "bytes may scramble it",
              touch->demand.name, smf_say_address(machine, place, touch->matrix_start, 0), past,
              period, touch->swizzle_bytes);
}

static void check_offsets(void *state, const struct smf_touch *touch) {
    note_tensor_copy(state, touch);
    check_swizzle(state, touch);
    check_bulk_size(touch);
    struct smf_machine *machine = touch->step->machine;
    uint32_t align = touch->demand.align;
    uint32_t misaligned = smf_touch_misaligned(touch, touch->lanes | touch->spare);
    SMF_EACH_LANE (lane, misaligned) {
        uint32_t address = touch->addresses[lane];
        if ((address - smf_touch_place(touch, lane)->offset) % align == 0)
            continue;
        bool is_spare = touch->spare >> lane & 1;
        if (!smf_may_claim(machine, touch->step->op, NULL))
            return;
        struct smf_claim claim = smf_misfit_at(
            touch, lane,
            is_spare ? "give it the address of a row that is used"
                     : smf_format(machine->arena, "pad the offset or the row to a multiple of %u",
                                  align));
        claim.is_doubtful = is_spare;
        smf_claim(machine, claim,
                  "%s, which is %u past a multiple of %u, so %s with a misaligned address",
                  smf_say_touch(touch, lane), address % align, align,
                  is_spare ? "although this lane selects no row, sm_75 faults" : "it faults");
        return;
    }
}

const struct smf_listener smf_listener_misaligned_offset = {
    .start = start, .touch = check_offsets, .settles_warnings = true};
