#include "model/boundary.h"

#include "model/swizzle.h"

/* The two finest boundaries that the sizes of an entry's variables keep. */
struct smf_grain {
    uint32_t finest, next_finest;
};

static uint32_t larger(uint32_t a, uint32_t b) {
    return a > b ? a : b;
}

static struct smf_grain grain_of(const struct smf_function *entry) {
    struct smf_grain grain = {SMF_WINDOW_ALIGN, SMF_WINDOW_ALIGN};
    SMF_EACH (variable, entry->reached) {
        uint32_t boundary = smf_low_bit(smf_static_size(*variable));
        if ((*variable)->storage == SMF_DYNAMIC || boundary >= grain.next_finest)
            continue;
        grain.next_finest = larger(boundary, grain.finest);
        grain.finest = boundary < grain.finest ? boundary : grain.finest;
    }
    return grain;
}

/* In any order of the variables, and whichever the optimiser removes. */
static uint32_t assured_align(struct smf_grain grain, const struct smf_variable *variable) {
    if (variable->storage == SMF_DYNAMIC)
        return larger(grain.finest, SMF_DYNAMIC_BASE_ALIGN);
    return smf_low_bit(smf_static_size(variable)) == grain.finest ? grain.next_finest
                                                                  : grain.finest;
}

struct smf_boundaries smf_measure_boundaries(struct smf_unit *unit) {
    struct smf_layouts layouts = smf_layouts_of(unit);
    struct smf_grain *grains = smf_alloc(unit->arena, unit->entries.count, sizeof *grains);
    for (size_t i = 0; i < unit->entries.count; i++)
        grains[i] = grain_of(unit->entries.items[i]);
    return (struct smf_boundaries){unit, layouts, layouts, grains};
}

bool smf_may_move_off(const struct smf_boundaries *boundaries,
                      const struct smf_sighting *sighting) {
    return boundaries->unit->form != SMF_PTX &&
           assured_align(boundaries->grains[sighting->entry], sighting->variable) <
               sighting->access->need;
}

/* Working code gives an advisory access only what the widest instruction needs. */
bool smf_lands_badly(const struct smf_window *windows, const struct smf_sighting *sighting) {
    enum { WIDEST_ACCESS = 16 };
    const struct smf_traced_access *access = sighting->access;
    uint32_t need =
        access->is_advisory && access->need > WIDEST_ACCESS ? WIDEST_ACCESS : access->need;
    return smf_window_offset(&windows[sighting->entry], sighting->variable) % need;
}

/* Where TMA fills a part of the variable, it is not known which part the descriptor names. Such a
 * tile only keeps the boundary that it had. */
bool smf_heeds_swizzle(const struct smf_boundaries *boundaries,
                       const struct smf_sighting *sighting) {
    /* The optimiser shows what is stored, and where. */
    if (boundaries->unit->options->stage == SMEMFIX_STAGE_BEFORE_OPTIMIZATION)
        return false;
    unsigned filling = smf_filling_in(
        boundaries->unit, boundaries->unit->entries.items[sighting->entry], sighting->variable);
    return filling == SMF_FILLED_BY_ROW ||
           ((filling & SMF_FILLED_BY_ROW) && !smf_lands_badly(boundaries->before.own, sighting) &&
            smf_lands_badly(boundaries->layouts.own, sighting));
}

/* PTX's layout is known, while IR's is only expected. */
smemfix_severity smf_misplacement(const struct smf_boundaries *boundaries,
                                  const struct smf_sighting *sighting) {
    const struct smf_unit *unit = boundaries->unit;
    const struct smf_function *entry = unit->entries.items[sighting->entry];
    const struct smf_variable *variable = sighting->variable;
    bool is_dynamic = variable->storage == SMF_DYNAMIC;
    uint32_t need = sighting->access->need;
    /* The program may step the address until its low bits are right. */
    bool may_seek = (variable->effects & SMF_EXAMINES) &&
                    smf_offset_stride(sighting->access->offset) < need &&
                    !smf_access_is_swizzled(sighting->access);
    if (may_seek ||
        (is_dynamic && (need <= SMF_DYNAMIC_BASE_ALIGN || sighting->access->is_advisory)) ||
        (smf_access_is_swizzled(sighting->access) && !smf_heeds_swizzle(boundaries, sighting)))
        return SMEMFIX_NOTE;
    if (!entry->is_kernel)
        return entry->exported ? SMEMFIX_WARNING : SMEMFIX_NOTE;
    bool is_bad = smf_lands_badly(boundaries->layouts.own, sighting);
    bool is_bad_if_linked =
        unit->form == SMF_PTX && boundaries->layouts.company != SMF_ALONE && !is_dynamic
            ? smf_lands_badly(boundaries->layouts.linked, sighting)
            : is_bad;
    /* Other units have their own variables, and debug info lets equals trade places. */
    bool is_foreign =
        variable->storage == SMF_SIZED_EXTERN || boundaries->layouts.company == SMF_LINKED;
    if (is_bad && is_bad_if_linked && sighting->is_certain && !is_foreign && !unit->is_debug)
        return SMEMFIX_ERROR;
    bool may_move = smf_may_move_off(boundaries, sighting);
    return is_bad || is_bad_if_linked || may_move ? SMEMFIX_WARNING : SMEMFIX_NOTE;
}
