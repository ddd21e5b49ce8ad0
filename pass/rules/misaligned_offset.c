/* An offset that is no multiple of what the instruction needs, which no alignment can cure. */
#include "model/swizzle.h"
#include "model/window.h"
#include "rules/faults.h"
#include "rules/rules.h"

#include <inttypes.h>

static uint32_t known_modulus(const struct smf_traced_access *access) {
    return smf_low_bit(smf_offset_stride(access->offset) | access->need);
}

static void report_constant(struct smf_unit *unit, const struct smf_sighting *fault) {
    const struct smf_traced_access *access = fault->access;
    unit->has_unlisted_faults |= smf_stands_for_others(fault);
    const char *offset = smf_offset_is_exact(access->offset)
                             ? smf_phrase(unit, "at byte %" PRId64, access->offset.constant)
                             : smf_phrase(unit, "%u bytes past a multiple of %u",
                                          smf_access_misalignment(access), known_modulus(access));
    struct smf_finding finding =
        smf_finding_at(unit, fault, fault->is_certain ? SMEMFIX_ERROR : SMEMFIX_WARNING);
    finding.note = fault->is_certain ? "it faults with a misaligned address"
                                     : "it may fault with a misaligned address";
    finding.help = smf_phrase(unit, "pad the offset to a multiple of %u", access->need);
    smf_report(unit, finding, "%s needs alignment %u, but reaches '%s' %s",
               smf_describe_access(unit, fault), access->need,
               smf_variable_name(unit, fault->variable), offset);
}

static bool is_misaligned(const struct smf_variable *variable,
                          const struct smf_traced_access *access) {
    (void)variable;
    return smf_access_misalignment(access);
}

static void examine_constants(struct smf_unit *unit) {
    smf_sightings faults = smf_find_faults(unit, is_misaligned);
    const struct smf_window *windows =
        faults.count ? smf_unit_windows(unit, unit->arena, unit->is_debug) : NULL;
    SMF_EACH (fault, faults) {
        const struct smf_traced_access *access = fault->access;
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
                              const struct smf_traced_access *access) {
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
        struct smf_finding finding = smf_finding_at(unit, each, SMEMFIX_WARNING);
        finding.note = smf_phrase(unit,
                                  "a kernel argument moves its offset in steps of %u, so some "
                                  "launches fault with a misaligned address",
                                  each->access->offset.step[SMF_FROM_LAUNCH]);
        finding.help = smf_phrase(
            unit, "round the offset up to a multiple of %u, or put the more aligned array first",
            need);
        smf_report(unit, finding, "%s needs alignment %u, but its offset in '%s' may lack that",
                   smf_describe_access(unit, each), need, smf_variable_name(unit, each->variable));
    }
}

void smf_rule_misaligned_offset(struct smf_unit *unit) {
    examine_constants(unit);
    examine_arguments(unit);
}

enum { ROW_BYTES = 128, PATTERN_ROWS = 8 };

static void check_offset(const struct smf_claimant *claimant, const struct smf_fault *fault) {
    bool is_spare = fault->kind == SMF_SPARE_LANE_MISALIGNED;
    if ((fault->kind != SMF_MISALIGNED && fault->kind != SMF_BAD_SIZE && !is_spare) ||
        smf_has_misaligned_variable(fault) || !smf_may_claim_fault(claimant, fault))
        return;
    if (fault->kind == SMF_BAD_SIZE) {
        smf_claim_fault(claimant, fault, SMEMFIX_ERROR,
                        "round the size up, or copy the rest by hand",
                        ", but its size must be a multiple of 16");
        return;
    }
    struct smf_arena *arena = fault->access->warp->cluster->arena;
    uint32_t align = fault->access->align;
    smf_claim_fault(
        claimant, fault, is_spare ? SMEMFIX_WARNING : SMEMFIX_ERROR,
        is_spare ? "this lane selects no row, but sm_75 checks it: give it a row that is used"
                 : smf_format(arena, "pad the offset or the row to a multiple of %u", align),
        smf_format(arena, ", which is %u past a multiple of %u", (unsigned)(fault->address % align),
                   align));
}

static bool is_filled_by_row(const struct smf_place *place) {
    return place && (place->filling & SMF_FILLED_BY_ROW) &&
           !(place->filling & SMF_FILLED_BY_ADDRESS);
}

struct swizzle_watch {
    const struct smf_claimant *claimant;
    bool *is_from_tma; /* by row of the window; NULL unless threads fill some tile by row */
};

static void *attach(void *claimant, const struct smf_cluster *cluster) {
    struct swizzle_watch *watch = SMF_NEW(cluster->arena, struct swizzle_watch);
    watch->claimant = claimant;
    SMF_EACH (place, cluster->run->kernel->places)
        if (is_filled_by_row(place) && !watch->is_from_tma)
            watch->is_from_tma = smf_alloc(
                cluster->arena, (cluster->run->window_bytes / ROW_BYTES) + 1, sizeof(bool));
    return watch;
}

static bool ignores_accesses(const void *watch) {
    return !((const struct swizzle_watch *)watch)->is_from_tma;
}

static void note_tensor_copy(void *state, const struct smf_access *access) {
    const struct swizzle_watch *watch = state;
    if (access->op->form->action != SMF_DO_TENSOR_COPY ||
        access->memory->kind != SMF_SHARED_MEMORY || access->effects != SMF_ACCESS_WRITES)
        return;
    for (uint64_t row = access->low / ROW_BYTES; row * ROW_BYTES < access->high; row++)
        watch->is_from_tma[row] = true;
}

/* The code that fills the tile may know where it lies, so this is a warning. */
static void check_swizzle(const struct swizzle_watch *watch, const struct smf_fault *fault) {
    const struct smf_place *place = fault->place;
    const struct smf_cluster *cluster = fault->access->warp->cluster;
    uint32_t period = fault->access->align;
    uint32_t start = fault->address & SMF_OFFSET_MASK;
    if (!is_filled_by_row(place) || start >= cluster->run->window_bytes ||
        watch->is_from_tma[start / ROW_BYTES])
        return;
    /* The alignment rule has said so if the variable's place is to blame. */
    bool is_known = place->variable->needed_align >= period &&
                    (start - place->offset) % period < period / PATTERN_ROWS;
    if (is_known || !smf_may_claim_fault(watch->claimant, fault))
        return;
    struct smf_claim claim =
        smf_claim_about(fault, SMEMFIX_WARNING,
                        smf_format(cluster->arena, "start the tile at a multiple of %u", period));
    smf_claim(watch->claimant, cluster, claim,
              "the matrix at %s is %u past a multiple of %u, so its swizzle may scramble it",
              smf_say_shared(cluster->arena, place, start, 0), start % period, period);
}

static void check_fault(void *state, const struct smf_fault *fault) {
    const struct swizzle_watch *watch = state;
    if (fault->kind == SMF_SWIZZLE_SHIFTED)
        check_swizzle(watch, fault);
    else
        check_offset(watch->claimant, fault);
}

const struct smf_listener smf_listener_misaligned_offset = {.attach = attach,
                                                            .access = note_tensor_copy,
                                                            .fault = check_fault,
                                                            .ignores_accesses = ignores_accesses};
