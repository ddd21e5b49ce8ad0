#include "model/cost.h"

#include "model/reach.h"
#include "model/selection.h"

/* Whether every kernel fits in any linked layout, with any alignments that a need can give. */
static bool is_far_from_limit(struct smf_unit *unit) {
    const smf_functions *entries = smf_unit_entries(unit);
    bool *is_seen = smf_alloc(unit->arena, unit->variables.count, sizeof *is_seen);
    uint64_t common = 0;
    uint64_t largest = 0;
    SMF_EACH (entry, *entries) {
        uint64_t own = 0;
        SMF_EACH (variable, (*entry)->reached) {
            uint64_t room = smf_static_size(*variable) + (*variable)->align + SMF_WINDOW_ALIGN;
            *(is_seen[(*variable)->index] ? &common : &own) += room;
            is_seen[(*variable)->index] = true;
        }
        largest = own > largest ? own : largest;
    }
    return common + largest <= SMF_DEFAULT_LIMIT;
}

struct smf_layouts smf_layouts_of(struct smf_unit *unit) {
    struct smf_layouts layouts = {.own = smf_unit_windows(unit, unit->arena, unit->is_debug),
                                  .company = smf_unit_company(unit)};
    bool is_enough = unit->is_debug || (layouts.company == SMF_ALONE && is_far_from_limit(unit));
    layouts.linked = is_enough ? layouts.own : smf_unit_windows(unit, unit->arena, true);
    return layouts;
}

static bool stops_fitting(const struct smf_window *old, const struct smf_window *new,
                          uint64_t limit) {
    return old->static_bytes <= limit && new->static_bytes > limit;
}

bool smf_stops_given_launch(struct smf_unit *unit, const struct smf_function *kernel,
                            uint64_t old_bytes, uint64_t new_bytes) {
    if (new_bytes <= old_bytes)
        return false;
    uint64_t dynamic_bytes = smf_given_launch(unit, kernel).dynamic_bytes;
    /* A host that stays within the default limit need not have opted in to more. */
    uint64_t limit = old_bytes + dynamic_bytes <= SMF_DEFAULT_LIMIT
                         ? SMF_DEFAULT_LIMIT
                         : smf_unit_target(unit, kernel).opt_in_limit;
    return dynamic_bytes && old_bytes + dynamic_bytes <= limit && new_bytes + dynamic_bytes > limit;
}

static bool is_harmed(struct smf_unit *unit, size_t entry, const struct smf_layouts *old,
                      const struct smf_layouts *new, enum smf_price price) {
    const struct smf_function *kernel = unit->entries.items[entry];
    const struct smf_window *own = &new->own[entry];
    const struct smf_window *linked = &new->linked[entry];
    if (!kernel->is_kernel)
        return false;
    if (own->static_bytes > SMF_DEFAULT_LIMIT || linked->static_bytes > SMF_DEFAULT_LIMIT) {
        uint64_t limit = smf_unit_target(unit, kernel).static_limit;
        if (stops_fitting(&old->own[entry], own, limit) ||
            stops_fitting(&old->linked[entry], linked, limit))
            return true;
    }
    if (smf_stops_given_launch(unit, kernel, old->own[entry].static_bytes, own->static_bytes))
        return true;
    if (price != SMF_FREE)
        return false;
    for (size_t i = 0; i < own->placements.count; i++)
        if (own->placements.items[i].offset != old->own[entry].placements.items[i].offset)
            return true;
    return own->static_bytes > old->own[entry].static_bytes ||
           (old->company != SMF_ALONE && linked->static_bytes > old->linked[entry].static_bytes);
}

/* Returns false if a kernel is harmed, after taking back the raises of its static variables. */
static bool accept_layouts(struct smf_unit *unit, struct smf_layouts *layouts,
                           const uint32_t *earlier, enum smf_price price) {
    struct smf_layouts new = smf_layouts_of(unit);
    bool is_harmless = true;
    for (size_t entry = 0; entry < unit->entries.count; entry++) {
        if (!is_harmed(unit, entry, layouts, &new, price))
            continue;
        is_harmless = false;
        SMF_EACH (variable, unit->entries.items[entry]->reached)
            if ((*variable)->storage != SMF_DYNAMIC)
                (*variable)->align = earlier[(*variable)->index];
    }
    if (is_harmless)
        *layouts = new;
    return is_harmless;
}

void smf_raise_alignments(struct smf_unit *unit, struct smf_layouts *layouts,
                          const uint32_t *wanted, enum smf_price price) {
    uint32_t *earlier = smf_alloc(unit->arena, unit->variables.count, sizeof *earlier);
    bool raises_any = false;
    for (size_t i = 0; i < unit->variables.count; i++) {
        struct smf_variable *variable = unit->variables.items[i];
        earlier[i] = variable->align;
        raises_any |= wanted[i] > variable->align;
        variable->align = wanted[i] > variable->align ? wanted[i] : variable->align;
    }
    for (int attempt = 0; raises_any && attempt < 2; attempt++)
        if (accept_layouts(unit, layouts, earlier, price))
            return;
    for (size_t i = 0; i < unit->variables.count; i++)
        unit->variables.items[i]->align = earlier[i];
}

static bool has_dynamic_region(const struct smf_function *kernel) {
    SMF_EACH (variable, kernel->reached)
        if ((*variable)->storage == SMF_DYNAMIC)
            return true;
    return false;
}

static void note_bystander(struct smf_bystander *bystander, const struct smf_function *kernel,
                           uint64_t offset) {
    if (!bystander->kernel || smf_low_bit(offset) < bystander->free_align)
        *bystander = (struct smf_bystander){kernel, smf_low_bit(offset)};
}

const struct smf_bystander *smf_find_bystanders(struct smf_unit *unit,
                                                const struct smf_layouts *layouts,
                                                const bool *is_faulty) {
    struct smf_bystander *bystanders =
        smf_alloc(unit->arena, unit->variables.count, sizeof *bystanders);
    struct smf_bystander of_region = {0};
    for (size_t entry = 0; entry < unit->entries.count; entry++) {
        const struct smf_function *kernel = unit->entries.items[entry];
        if (!kernel->is_kernel || is_faulty[entry] || !has_dynamic_region(kernel))
            continue;
        note_bystander(&of_region, kernel, layouts->own[entry].static_bytes);
        SMF_EACH (placed, layouts->own[entry].placements)
            note_bystander(&bystanders[placed->variable->index], kernel, placed->offset);
    }
    /* ptxas pads every kernel to the alignment of any dynamic symbol. */
    SMF_EACH (variable, unit->variables)
        if ((*variable)->storage == SMF_DYNAMIC)
            bystanders[(*variable)->index] = of_region;
    return bystanders;
}

static void charge(struct smf_bill *bill, struct smf_bill one) {
    one.kernel_count += bill->kernel_count;
    bill->kernel_count = one.kernel_count;
    if (one.after - one.before > bill->after - bill->before)
        *bill = one;
}

const struct smf_bill *smf_bills(struct smf_unit *unit, const struct smf_layouts *before,
                                 const struct smf_layouts *after) {
    struct smf_bill *bills = smf_alloc(unit->arena, unit->variables.count, sizeof *bills);
    struct smf_bill all = {0};
    for (size_t entry = 0; entry < unit->entries.count; entry++) {
        const struct smf_function *kernel = unit->entries.items[entry];
        struct smf_bill one = {1, kernel, before->own[entry].static_bytes,
                               after->own[entry].static_bytes};
        if (one.after <= one.before && before->company != SMF_ALONE)
            one = (struct smf_bill){1, kernel, before->linked[entry].static_bytes,
                                    after->linked[entry].static_bytes};
        if (!kernel->is_kernel || one.after <= one.before)
            continue;
        charge(&all, one);
        SMF_EACH (variable, kernel->reached)
            charge(&bills[(*variable)->index], one);
    }
    /* ptxas pads every kernel to the dynamic region's alignment, whether it uses that or not. */
    SMF_EACH (variable, unit->variables)
        if ((*variable)->storage == SMF_DYNAMIC)
            bills[(*variable)->index] =
                (*variable)->align > SMF_DYNAMIC_BASE_ALIGN ? all : (struct smf_bill){0};
    return bills;
}

static uint64_t most_linked_bytes(const struct smf_function *kernel) {
    uint64_t align = 1;
    uint64_t bytes = 0;
    SMF_EACH (variable, kernel->reached)
        if ((*variable)->storage != SMF_DYNAMIC && (*variable)->align > align)
            align = (*variable)->align;
    SMF_EACH (variable, kernel->reached)
        if ((*variable)->storage != SMF_DYNAMIC)
            bytes += smf_align_up(smf_static_size(*variable), align);
    return bytes;
}

bool smf_fit_hangs_on_link_order(struct smf_unit *unit) {
    enum smf_company company = smf_unit_company(unit);
    bool is_linked = company == SMF_LINKED;
    SMF_EACH (variable, unit->variables)
        is_linked |= (*variable)->storage == SMF_SIZED_EXTERN && !(*variable)->kept;
    if (!is_linked && company == SMF_ALONE)
        return false;
    /* For the variables of the other units, which are not known. */
    uint64_t margin = is_linked ? SMF_WINDOW_ALIGN : 0;
    const smf_functions *entries = smf_unit_entries(unit);
    SMF_EACH (entry, *entries) {
        uint64_t most = (*entry)->is_kernel ? most_linked_bytes(*entry) + margin : 0;
        if (most > SMF_DEFAULT_LIMIT && most > smf_unit_target(unit, *entry).static_limit)
            return true;
    }
    return false;
}
