/* ptxas rejects a kernel with too much static shared memory, and gives only the total. The
 * driver rejects a launch whose dynamic bytes do not fit beside the static ones. */
#include "model/reach.h"
#include "model/window.h"
#include "rules/faults.h"
#include "rules/rules.h"
#include "support/demangle.h"

#include <inttypes.h>
#include <stdlib.h>

enum { MOST_NAMED = 5 };

static uint64_t static_size(const struct smf_placement *placed) {
    return placed->variable->storage == SMF_DYNAMIC ? 0 : smf_static_size(placed->variable);
}

static int largest_first(const void *a, const void *b) {
    const struct smf_placement *left = a;
    const struct smf_placement *right = b;
    if (static_size(left) != static_size(right))
        return static_size(left) < static_size(right) ? 1 : -1;
    return (left->offset > right->offset) - (left->offset < right->offset);
}

static const char *list_largest(struct smf_unit *unit, const struct smf_window *sorted) {
    const char *list = "";
    for (size_t i = 0; i < sorted->placements.count && i < MOST_NAMED; i++) {
        const struct smf_placement *placed = &sorted->placements.items[i];
        if (static_size(placed))
            list = smf_phrase(unit, "%s%s'%s' (%" PRIu64 ")", list, i ? ", " : "",
                              smf_variable_name(unit, placed->variable), static_size(placed));
    }
    return list;
}

static void examine(struct smf_unit *unit, const struct smf_function *kernel,
                    struct smf_window window, uint64_t least_bytes) {
    struct smf_target target = smf_unit_target(unit, kernel);
    if (window.static_bytes <= target.static_limit)
        return;
    qsort(window.placements.items, window.placements.count, sizeof *window.placements.items,
          largest_first);
    const char *name = kernel->name;
    const struct smf_variable *largest = window.placements.items->variable;
    bool is_sure = least_bytes > (target.known ? target.static_limit : target.opt_in_limit);
    smf_report(unit,
               (struct smf_finding){
                   .severity = is_sure ? SMEMFIX_ERROR : SMEMFIX_WARNING,
                   .symbol = name,
                   .kernel = kernel,
                   .at = unit->form == SMF_PTX && unit->options->simulates
                             ? smf_place_of_use(unit, kernel, largest)
                             : kernel->origin,
                   .note = smf_phrase(
                       unit, "ptxas rejects more than %u on %s; the largest variables are %s",
                       target.static_limit, target.known ? target.name : "most targets",
                       list_largest(unit, &window)),
                   .help = "shrink them, or move some to the dynamic region"},
               "kernel '%s' has %" PRIu64 " bytes of static shared memory, which is too much",
               smf_demangle(unit->arena, name), window.static_bytes);
}

/* A link reorders the variables, and other units may fill the gaps between them. */
static uint64_t unpadded_bytes(const struct smf_window *window) {
    uint64_t bytes = 0;
    SMF_EACH (placed, window->placements)
        bytes += static_size(placed);
    return bytes;
}

void smf_rule_over_budget(struct smf_unit *unit) {
    const smf_functions *entries = smf_unit_entries(unit);
    enum smf_company company = smf_unit_company(unit);
    const struct smf_window *windows =
        smf_unit_windows(unit, unit->arena, unit->is_debug || company == SMF_LINKED);
    const struct smf_window *linked = NULL;
    for (size_t i = 0; i < entries->count; i++) {
        uint64_t least = windows[i].static_bytes;
        if (!entries->items[i]->is_kernel || least <= SMF_DEFAULT_LIMIT)
            continue;
        linked = linked ? linked : smf_unit_windows(unit, unit->arena, true);
        if (company == SMF_LINKED)
            least = unpadded_bytes(&windows[i]);
        else if (company == SMF_MAYBE_LINKED && linked[i].static_bytes < least)
            least = linked[i].static_bytes;
        examine(unit, entries->items[i], windows[i], least);
    }
}

/* Static bytes that no launch could have are the static rule's business. */
static void check_launch(void *context) {
    const struct smf_claimant *claimant = context;
    const struct smf_run *run = claimant->claims->run;
    const struct smf_loaded_kernel *kernel = run->kernel;
    const struct smf_target *target = &run->machine->target;
    uint32_t asked = run->request.dynamic_bytes;
    if (run->status != SMF_LAUNCH_OVER_BUDGET || kernel->static_bytes > target->opt_in_limit)
        return;
    uint32_t room = target->opt_in_limit - kernel->static_bytes;
    struct smf_claim claim = {
        .severity = SMEMFIX_ERROR,
        .place = kernel->has_dynamic ? smf_place_at(kernel, kernel->dynamic_offset) : NULL,
        .advice = asked > room ? smf_format(run->arena, "ask for at most %u", room)
                               : smf_format(run->arena,
                                            "first set the kernel's attribute "
                                            "cudaFuncAttributeMaxDynamicSharedMemorySize to %u",
                                            asked)};
    if (asked > room)
        smf_claim(claimant, NULL, claim,
                  "%u dynamic and %u static bytes are more than the %u that %s gives a block",
                  asked, kernel->static_bytes, target->opt_in_limit,
                  target->known ? target->name : "any GPU");
    else if (run->request.dynamic_opt_in)
        smf_claim(claimant, NULL, claim,
                  "%u dynamic bytes are more than the %u that were opted in to", asked,
                  run->request.dynamic_opt_in);
    else
        smf_claim(claimant, NULL, claim,
                  "%u dynamic and %u static bytes are more than 48 KiB, with no opt-in", asked,
                  kernel->static_bytes);
}

const struct smf_listener smf_listener_over_budget = {.finish = check_launch,
                                                      .hears_refusals = true};
