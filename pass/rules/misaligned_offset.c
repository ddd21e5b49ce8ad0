/* An offset that is no multiple of what the instruction needs, which no alignment can cure. */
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
    smf_report(
        unit, smf_finding_at(unit, fault, fault->is_certain ? SMEMFIX_ERROR : SMEMFIX_WARNING),
        "%s needs alignment %u, but reaches '%s' %s, so it %s with a misaligned address; "
        "pad the offset to a multiple of %u",
        smf_describe_access(unit, fault), access->need, smf_variable_name(unit, fault->variable),
        offset, fault->is_certain ? "faults" : "may fault", access->need);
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

static void check_offset(void *claimant, const struct smf_fault *fault) {
    bool is_spare = fault->kind == SMF_SPARE_LANE_MISALIGNED;
    if ((fault->kind != SMF_MISALIGNED && fault->kind != SMF_BAD_SIZE && !is_spare) ||
        smf_has_misaligned_variable(fault) || !smf_may_claim_fault(claimant, fault))
        return;
    if (fault->kind == SMF_BAD_SIZE) {
        smf_claim_fault(claimant, fault, SMEMFIX_ERROR,
                        "round the size up, or copy the rest by hand",
                        ", whose size must be a multiple of 16");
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

const struct smf_listener smf_listener_misaligned_offset = {.fault = check_offset};
