/* Raises each variable to what its uses need. A kernel pays for that only if some kernel would have
 * the variable off its boundary; otherwise the raise must be free. */
#include "model/boundary.h"
#include "rules/faults.h"
#include "rules/rules.h"
#include "support/demangle.h"
#include "support/headline.h"

#include <inttypes.h>

/* A raise moves later variables, which may then need one too. The last round raises them all. */
enum { MOST_ROUNDS = 4 };

struct demand {
    uint32_t from, need;
    const struct smf_sighting *cause; /* the worst, or NULL */
    smemfix_severity severity;
    const char *obstacle;
    const struct smf_function *bystander; /* the kernel for whose sake it is not raised */
};

struct raising {
    struct smf_unit *unit;
    struct smf_boundaries boundaries;
    smf_regions regions;
    /* By variable. */
    struct demand *demands;
    uint32_t *needs, *wishes; /* what is worth a price, and what is not */
};

/* What cannot be repaired was reported by the first, which judges all but swizzles. */
static bool is_second_run(const struct smf_unit *unit) {
    return unit->options->stage == SMEMFIX_STAGE_AFTER_OPTIMIZATION;
}

static uint32_t larger(uint32_t a, uint32_t b) {
    return a > b ? a : b;
}

static void find_causes(struct raising *raising, const smf_sightings *sightings) {
    SMF_EACH (sighting, *sightings) {
        size_t index = sighting->variable->index;
        struct demand *demand = &raising->demands[index];
        smemfix_severity severity = smf_misplacement(&raising->boundaries, sighting);
        if (!severity && smf_access_is_swizzled(sighting->access))
            continue;
        raising->wishes[index] = larger(raising->wishes[index], sighting->access->need);
        if (!demand->cause || severity > demand->severity ||
            (severity == demand->severity &&
             sighting->access->need > demand->cause->access->need)) {
            demand->cause = sighting;
            demand->severity = severity;
        }
    }
}

/* Any raise makes nvlink reorder a window, which other units may have filled to the last byte. */
static bool has_unknown_price(const struct raising *raising, const struct smf_variable *variable) {
    return raising->boundaries.layouts.company == SMF_LINKED && variable->storage != SMF_DYNAMIC;
}

static bool is_misplaced(const struct raising *raising, const struct smf_sighting *sighting) {
    return smf_misplacement(&raising->boundaries, sighting) &&
           smf_lands_badly(raising->boundaries.layouts.own, sighting);
}

static const struct smf_bystander *find_bystanders(struct raising *raising,
                                                   const smf_sightings *sightings) {
    bool *is_faulty = smf_alloc(raising->unit->arena, raising->unit->entries.count, sizeof(bool));
    SMF_EACH (sighting, *sightings)
        is_faulty[sighting->entry] |= is_misplaced(raising, sighting);
    return smf_find_bystanders(raising->unit, &raising->boundaries.layouts, is_faulty);
}

/* Whether the variable can be moved in one kernel alone. */
static bool can_pad(const struct raising *raising, const struct smf_variable *variable) {
    return variable->storage == SMF_DYNAMIC && raising->unit->format->pad &&
           !raising->unit->is_debug && raising->boundaries.layouts.company != SMF_LINKED;
}

/* Returns whether there is a new one. */
static bool find_needs(struct raising *raising, const smf_sightings *sightings, bool takes_all) {
    const struct smf_bystander *bystanders = find_bystanders(raising, sightings);
    bool has_news = false;
    SMF_EACH (sighting, *sightings) {
        struct demand *demand = &raising->demands[sighting->variable->index];
        uint32_t need = sighting->access->need;
        if (need <= raising->needs[sighting->variable->index])
            continue;
        smemfix_severity severity = smf_misplacement(&raising->boundaries, sighting);
        if (!severity && (!takes_all || smf_access_is_swizzled(sighting->access)))
            continue;
        demand->need = larger(demand->need, need);
        demand->cause = demand->cause ? demand->cause : sighting;
        struct smf_bystander bystander = bystanders[sighting->variable->index];
        if (bystander.kernel && need > bystander.free_align &&
            (severity != SMEMFIX_ERROR || can_pad(raising, sighting->variable))) {
            demand->bystander = bystander.kernel;
        } else if (sighting->is_certain || !has_unknown_price(raising, sighting->variable)) {
            raising->needs[sighting->variable->index] = need;
            has_news = true;
        }
    }
    return has_news;
}

static const char *own_obstacle(const struct smf_variable *variable) {
    if (variable->kept)
        return "--keep forbids a change";
    return variable->storage == SMF_SIZED_EXTERN ? "it is defined elsewhere" : NULL;
}

/* All names for one region are raised together, since different alignments would part them. A raise
 * also moves the symbols declared after it, so regions with several names go to the largest. */
static void even_out_regions(struct raising *raising, uint32_t *wanted) {
    uint32_t largest = smf_settle_dynamic_aligns(raising->unit);
    bool moves_any = false;
    bool is_pinned = false;
    SMF_EACH (region, raising->regions) {
        uint32_t align = 0;
        SMF_EACH (variable, *region) {
            align = larger(align, wanted[(*variable)->index]);
            is_pinned |= (*variable)->kept && region->count > 1;
        }
        SMF_EACH (variable, *region) {
            wanted[(*variable)->index] = align;
            moves_any |= align > larger((*variable)->align, SMF_DYNAMIC_BASE_ALIGN);
        }
        largest = larger(largest, align);
    }
    SMF_EACH (region, raising->regions) {
        SMF_EACH (variable, *region) {
            size_t index = (*variable)->index;
            if (is_pinned && wanted[index] > SMF_DYNAMIC_BASE_ALIGN && !(*variable)->kept)
                raising->demands[index].obstacle =
                    "that could part a kept dynamic symbol from its other names";
            if (raising->demands[index].obstacle)
                wanted[index] = 0;
            else if (moves_any && !is_pinned && region->count > 1)
                wanted[index] = largest;
        }
    }
}

enum which { STATICS = 1, DYNAMICS = 2 };

static void try_raises(struct raising *raising, const uint32_t *aligns, unsigned which,
                       enum smf_price price) {
    struct smf_unit *unit = raising->unit;
    uint32_t *wanted = smf_alloc(unit->arena, unit->variables.count, sizeof *wanted);
    for (size_t i = 0; i < unit->variables.count; i++) {
        const struct smf_variable *variable = unit->variables.items[i];
        if (!own_obstacle(variable) &&
            (which & (variable->storage == SMF_DYNAMIC ? DYNAMICS : STATICS)))
            wanted[i] = aligns[i];
    }
    even_out_regions(raising, wanted);
    smf_raise_alignments(unit, &raising->boundaries.layouts, wanted, price);
}

static const char *describe_outcome(const struct demand *demand) {
    static const char *const outcomes[] = {
        [SMEMFIX_NOTE] = "it meets that only through its place in the window",
        [SMEMFIX_WARNING] = "it may fault with a misaligned address",
        [SMEMFIX_ERROR] = "it faults with a misaligned address",
    };
    if (!demand->cause)
        return NULL;
    return demand->severity && smf_access_is_swizzled(demand->cause->access)
               ? "the swizzle that its descriptor states may scramble the tile"
               : outcomes[demand->severity];
}

static const char *describe_fault(struct smf_unit *unit, struct smf_variable *variable,
                                  const struct demand *demand) {
    const char *name = smf_variable_name(unit, variable);
    const struct smf_sighting *cause = demand->cause;
    if (cause)
        return smf_phrase(unit, "'%s' is aligned to %u, but %s needs %u", name, demand->from,
                          smf_describe_access(unit, cause), cause->access->need);
    if (variable->storage != SMF_DYNAMIC)
        return smf_phrase(unit,
                          "'%s' has no stated alignment, and the optimiser may assume %u where the "
                          "back end gives %u",
                          name, variable->assumed_align, demand->from);
    if (unit->options->dynamic_align >= variable->align)
        return smf_phrase(unit, "'%s' is aligned to %u, but --align asks for %u", name,
                          demand->from, unit->options->dynamic_align);
    return smf_phrase(unit, "'%s' is aligned to %u, but stays with its other names only at %u",
                      name, demand->from, variable->align);
}

static const char *describe_bill(struct smf_unit *unit, const struct smf_bill *bill) {
    const char *others = bill->kernel_count > 1
                             ? smf_phrase(unit, ", and %zu more by no more", bill->kernel_count - 1)
                             : "";
    return smf_phrase(
        unit, "the cure takes kernel '%s' from %" PRIu64 " to %" PRIu64 " static bytes%s",
        smf_demangle(unit->arena, bill->kernel->name), bill->before, bill->after, others);
}

/* Moves the region in one kernel alone, where a raise would cost another. Returns whether it could.
 */
static bool pad_kernel(struct raising *raising, const struct smf_sighting *sighting,
                       smemfix_severity severity) {
    struct smf_unit *unit = raising->unit;
    struct smf_function *kernel = unit->entries.items[sighting->entry];
    const struct smf_window *window = &raising->boundaries.layouts.own[sighting->entry];
    uint64_t offset = smf_window_offset(window, sighting->variable);
    uint32_t need = sighting->access->need;
    uint64_t padding = smf_align_up(offset, need) - offset;
    uint64_t bytes = smf_align_up(window->static_bytes + padding, smf_settle_dynamic_aligns(unit));
    if (!can_pad(raising, sighting->variable) || !kernel->is_kernel ||
        bytes > smf_unit_target(unit, kernel).static_limit ||
        smf_stops_given_launch(unit, kernel, window->static_bytes, bytes))
        return false;
    kernel->padding = (uint32_t)padding;
    struct demand demand = {
        .from = sighting->variable->align, .cause = sighting, .severity = severity};
    struct smf_finding finding = smf_finding_at(unit, sighting, demand.severity);
    finding.remedy = smf_phrase(unit, "%" PRIu64 " bytes of padding in this kernel alone", padding);
    const struct smf_function *bystander = raising->demands[sighting->variable->index].bystander;
    finding.note =
        smf_phrase(unit, "%s; more alignment would grow kernel '%s' too", describe_outcome(&demand),
                   smf_demangle(unit->arena, bystander->name));
    if (smf_repair(unit, finding, "%s", describe_fault(unit, sighting->variable, &demand)))
        unit->format->pad(unit, kernel);
    return true;
}

/* Leaves each variable's demand with only what padding does not meet. */
static void pad_kernels(struct raising *raising, const smf_sightings *sightings) {
    struct smf_unit *unit = raising->unit;
    const struct smf_sighting **worst = (const struct smf_sighting **)smf_alloc(
        unit->arena, unit->entries.count, sizeof(struct smf_sighting *));
    smemfix_severity *gravest = smf_alloc(unit->arena, unit->entries.count, sizeof *gravest);
    SMF_EACH (sighting, *sightings) {
        struct demand *demand = &raising->demands[sighting->variable->index];
        size_t entry = sighting->entry;
        if (!demand->bystander || demand->obstacle || sighting->variable->storage != SMF_DYNAMIC ||
            !is_misplaced(raising, sighting))
            continue;
        if (!worst[entry] || sighting->access->need > worst[entry]->access->need)
            worst[entry] = sighting;
        gravest[entry] = larger(gravest[entry], smf_misplacement(&raising->boundaries, sighting));
        demand->need = 0;
    }
    for (size_t entry = 0; entry < unit->entries.count; entry++) {
        if (!worst[entry] || pad_kernel(raising, worst[entry], gravest[entry]))
            continue;
        struct demand *demand = &raising->demands[worst[entry]->variable->index];
        demand->cause = worst[entry];
        demand->severity = larger(demand->severity, gravest[entry]);
        demand->need = larger(demand->need, worst[entry]->access->need);
    }
}

static const char *describe_obstacle(const struct raising *raising,
                                     const struct smf_variable *variable) {
    struct smf_unit *unit = raising->unit;
    const struct demand *demand = &raising->demands[variable->index];
    if (demand->obstacle)
        return demand->obstacle;
    if (raising->needs[variable->index] > variable->align)
        return "the padding would put a kernel over its limit";
    if (demand->bystander)
        return smf_phrase(unit, "the padding could stop a launch of kernel '%s'%s",
                          smf_demangle(unit->arena, demand->bystander->name),
                          variable->storage == SMF_DYNAMIC ? " (--align says that it will not)"
                                                           : "");
    return "the padding could put a kernel over its limit once it is linked (--whole-program says "
           "that it will not be)";
}

static void report(struct raising *raising, struct smf_variable *variable, struct smf_bill bill) {
    struct smf_unit *unit = raising->unit;
    struct demand *demand = &raising->demands[variable->index];
    uint32_t need = larger(demand->need, raising->needs[variable->index]);
    bool is_unmet = need > variable->align;
    if (is_unmet && demand->cause && !demand->severity)
        demand->severity = SMEMFIX_WARNING;
    struct smf_finding finding = demand->cause
                                     ? smf_finding_at(unit, demand->cause, demand->severity)
                                     : (struct smf_finding){.variable = variable};
    if (is_unmet && (!is_second_run(unit) ||
                     (demand->cause && smf_access_is_swizzled(demand->cause->access)))) {
        finding.note = smf_join_clauses(
            unit->arena, describe_outcome(demand),
            smf_phrase(unit, "it is left alone because %s", describe_obstacle(raising, variable)));
        finding.help = smf_phrase(unit, "it needs alignment %u", need);
        smf_report(unit, finding, "%s", describe_fault(unit, variable, demand));
    }
    /* Where the optimiser's assumption would cost padding, stating the alignment rules it out. */
    bool is_unstated = variable->used && variable->assumed_align && !variable->kept;
    if (variable->align == demand->from && !is_unstated)
        return;
    if (variable->align == demand->from) {
        *demand = (struct demand){.from = demand->from};
        finding = (struct smf_finding){.variable = variable};
    }
    bool is_paid = bill.kernel && need > demand->from && variable->align > demand->from;
    finding.remedy =
        is_paid ? smf_phrase(unit, "alignment %u (up to %" PRIu64 " more bytes of padding a block)",
                             variable->align, bill.after - bill.before)
                : smf_phrase(unit, "alignment %u (no more padding)", variable->align);
    finding.note = smf_join_clauses(unit->arena, describe_outcome(demand),
                                    is_paid ? describe_bill(unit, &bill) : NULL);
    finding.help = NULL;
    if (smf_repair(unit, finding, "%s", describe_fault(unit, variable, demand)))
        unit->format->set_alignment(unit, variable);
}

static bool wants_more(const struct smf_variable *variable,
                       const struct smf_traced_access *access) {
    return smf_access_base_need(access) > variable->align;
}

/* Returns whether anything but an access asks for more. */
static bool start_demands(struct raising *raising) {
    struct smf_unit *unit = raising->unit;
    size_t count = unit->variables.count;
    raising->demands = smf_alloc(unit->arena, count, sizeof *raising->demands);
    raising->needs = smf_alloc(unit->arena, count, sizeof *raising->needs);
    raising->wishes = smf_alloc(unit->arena, count, sizeof *raising->wishes);
    bool has_any = false;
    for (size_t i = 0; i < count; i++) {
        const struct smf_variable *variable = unit->variables.items[i];
        raising->demands[i] =
            (struct demand){.from = variable->align, .obstacle = own_obstacle(variable)};
        if (variable->storage == SMF_DYNAMIC && !variable->merged_into)
            raising->needs[i] = unit->options->dynamic_align;
        raising->wishes[i] = variable->used ? variable->assumed_align : 0;
        has_any |= larger(raising->needs[i], raising->wishes[i]) > variable->align;
    }
    return has_any;
}

static void raise_all(struct smf_unit *unit) {
    struct raising raising = {.unit = unit};
    smf_sightings sightings = smf_find_accesses(unit, wants_more);
    if (!start_demands(&raising) && !sightings.count)
        return;
    raising.boundaries = smf_measure_boundaries(unit);
    if (unit->is_too_large)
        return;
    raising.regions = smf_unit_regions(unit);
    find_causes(&raising, &sightings);
    for (int round = 1; find_needs(&raising, &sightings, round == MOST_ROUNDS) || round == 1;
         round++)
        try_raises(&raising, raising.needs, STATICS | DYNAMICS, SMF_WITHIN_LIMIT);
    /* Nothing is known to be free in another unit's kernel. */
    SMF_EACH (variable, unit->variables)
        if (has_unknown_price(&raising, *variable) ||
            (unit->form == SMF_PTX && (*variable)->exported &&
             raising.boundaries.layouts.company != SMF_ALONE))
            raising.wishes[(*variable)->index] = 0;
    try_raises(&raising, raising.wishes, STATICS, SMF_FREE);
    try_raises(&raising, raising.wishes, DYNAMICS, SMF_FREE);

    const struct smf_bill *bills =
        smf_bills(unit, &raising.boundaries.before, &raising.boundaries.layouts);
    pad_kernels(&raising, &sightings);
    SMF_EACH (variable, unit->variables)
        report(&raising, *variable, bills[(*variable)->index]);
}

static bool needs_more_than_base(const struct smf_variable *variable,
                                 const struct smf_traced_access *access) {
    return variable->storage == SMF_DYNAMIC &&
           smf_access_base_need(access) > SMF_DYNAMIC_BASE_ALIGN;
}

/* The linked layout ignores what the dynamic region asks for. */
static void report_linked_region(struct smf_unit *unit) {
    struct smf_boundaries boundaries = {0};
    smf_sightings sightings = smf_find_accesses(unit, needs_more_than_base);
    if (sightings.count)
        boundaries = smf_measure_boundaries(unit);
    size_t last_entry = SIZE_MAX;
    SMF_EACH (sighting, sightings) {
        if (sighting->access->is_advisory ||
            (smf_access_is_swizzled(sighting->access) && !smf_heeds_swizzle(&boundaries, sighting)))
            continue;
        bool may_move = smf_may_move_off(&boundaries, sighting);
        if (sighting->entry == last_entry ||
            !(may_move || smf_lands_badly(boundaries.layouts.linked, sighting)))
            continue;
        last_entry = sighting->entry;
        bool is_certain = unit->form == SMF_PTX && unit->is_debug && sighting->is_certain &&
                          boundaries.layouts.company != SMF_LINKED;
        struct smf_finding finding =
            smf_finding_at(unit, sighting, is_certain ? SMEMFIX_ERROR : SMEMFIX_WARNING);
        finding.note =
            smf_phrase(unit, "%s needs %u, so it %s", smf_describe_access(unit, sighting),
                       sighting->access->need, is_certain ? "faults" : "may fault");
        finding.help = smf_phrase(
            unit, "round the address up to %u in the kernel, or build %s", sighting->access->need,
            unit->is_debug ? "with line tables only" : "it as a whole program");
        smf_report(unit, finding, "%s aligns '%s' only to 16, whatever it asks for",
                   unit->is_debug ? "with debug info ptxas" : "nvlink",
                   smf_variable_name(unit, sighting->variable));
    }
}

static void warn_of_unmet_request(struct smf_unit *unit, struct smf_variable *variable) {
    if (variable->align > SMF_WINDOW_ALIGN && !variable->merged_into)
        smf_report(
            unit,
            (struct smf_finding){.severity = SMEMFIX_WARNING,
                                 .variable = variable,
                                 .help = "ask for that, or round the address up in the kernel"},
            "'%s' asks for alignment %u, but the GPU gives no more than %d",
            smf_variable_name(unit, variable), variable->align, SMF_WINDOW_ALIGN);
}

void smf_rule_alignment(struct smf_unit *unit) {
    raise_all(unit);
    if (is_second_run(unit))
        return;
    if (unit->is_debug || (unit->form == SMF_PTX && smf_unit_company(unit) == SMF_LINKED))
        report_linked_region(unit);
    SMF_EACH (variable, unit->variables)
        warn_of_unmet_request(unit, *variable);
}

/* A run sees the uses whose address could not be followed, and the raises that were not made. */
static void check_base(void *claimant, const struct smf_fault *fault) {
    if (!smf_has_misaligned_variable(fault) || !smf_may_claim_fault(claimant, fault))
        return;
    struct smf_arena *arena = fault->access->warp->cluster->arena;
    uint32_t align = fault->access->align;
    smf_claim_fault(claimant, fault, SMEMFIX_ERROR,
                    smf_format(arena, "declare it with __align__(%u)%s", align,
                               fault->place->variable->needed_align >= align
                                   ? ", which 'smemfix fix' provides"
                                   : ""),
                    smf_format(arena, ", which needs alignment %u, but the variable lies at 0x%x",
                               align, fault->place->offset));
}

const struct smf_listener smf_listener_alignment = {.fault = check_base};
