#include "model/window.h"

#include "model/linked_layout.h"
#include "model/reach.h"

#include <stdlib.h>

uint32_t smf_settle_dynamic_aligns(struct smf_unit *unit) {
    uint32_t largest = 1;
    SMF_EACH (each, unit->variables) {
        struct smf_variable *variable = *each;
        if (variable->storage != SMF_DYNAMIC || variable->merged_into)
            continue;
        largest = largest > variable->align ? largest : variable->align;
        largest = largest > SMF_DYNAMIC_BASE_ALIGN ? largest : SMF_DYNAMIC_BASE_ALIGN;
        variable->placed_align = largest;
    }
    return largest;
}

/* What other units can see comes first; of each kind, the module's before the functions' own.
 * Those that nothing names come last. */
static size_t rank_of(const struct smf_variable *variable) {
    if (variable->owner && !variable->used)
        return 4;
    if (variable->owner)
        return variable->owner->exported ? 1 : 3;
    return variable->exported || variable->storage == SMF_SIZED_EXTERN ? 0 : 2;
}

static int in_ptxas_order(const void *a, const void *b) {
    const struct smf_variable *left = (*(struct smf_placement *const *)a)->variable;
    const struct smf_variable *right = (*(struct smf_placement *const *)b)->variable;
    if (rank_of(left) != rank_of(right))
        return rank_of(left) < rank_of(right) ? -1 : 1;
    if (left->owner != right->owner)
        return left->owner->index < right->owner->index ? -1 : 1;
    return (left->index > right->index) - (left->index < right->index);
}

static void place_alone(struct smf_window *window, struct smf_placement **order, uint32_t padding,
                        uint32_t dynamic_align) {
    size_t count = 0;
    SMF_EACH (placed, window->placements)
        if (placed->variable->storage != SMF_DYNAMIC)
            order[count++] = placed;
    if (count > 1)
        qsort((void *)order, count, sizeof(struct smf_placement *), in_ptxas_order);
    uint64_t end = 0;
    for (size_t i = 0; i < count; i++) {
        order[i]->offset = smf_align_up(end, order[i]->variable->align);
        end = order[i]->offset + smf_static_size(order[i]->variable);
    }
    end += padding;
    SMF_EACH (placed, window->placements)
        if (placed->variable->storage == SMF_DYNAMIC)
            placed->offset = smf_align_up(end, placed->variable->placed_align);
    window->static_bytes = smf_align_up(end, dynamic_align);
}

struct smf_window *smf_unit_windows(struct smf_unit *unit, struct smf_arena *arena,
                                    bool as_linked) {
    const smf_functions *entries = smf_unit_entries(unit);
    struct smf_window *windows = smf_alloc(arena, entries->count, sizeof *windows);
    struct smf_placement **order = (struct smf_placement **)smf_alloc(
        arena, unit->variables.count, sizeof(struct smf_placement *));
    uint32_t dynamic_align = smf_settle_dynamic_aligns(unit);
    for (size_t i = 0; i < entries->count; i++) {
        const smf_variables *reached = &entries->items[i]->reached;
        struct smf_window *window = &windows[i];
        window->placements.items = smf_alloc(arena, reached->count, sizeof(struct smf_placement));
        SMF_EACH (variable, *reached)
            window->placements.items[window->placements.count++].variable = *variable;
        if (!as_linked)
            place_alone(window, order, entries->items[i]->padding, dynamic_align);
    }
    if (as_linked)
        smf_place_as_linked(unit, windows);
    return windows;
}

uint64_t smf_window_offset(const struct smf_window *window, const struct smf_variable *variable) {
    for (size_t low = 0, high = window->placements.count; low < high;) {
        size_t middle = (low + high) / 2;
        const struct smf_placement *placed = &window->placements.items[middle];
        if (placed->variable == variable)
            return placed->offset;
        if (placed->variable->index < variable->index)
            low = middle + 1;
        else
            high = middle;
    }
    return 0;
}
