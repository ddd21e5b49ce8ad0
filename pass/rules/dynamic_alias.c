/* CUDA promises that all dynamic symbols start at one address. But LLVM takes different symbols for
 * different memory, and ptxas aligns each by itself. */
#include "machine/machine.h"
#include "model/cost.h"
#include "model/reach.h"
#include "rules/rules.h"

#define SAME_MEMORY "'%s' and '%s' are the same dynamic shared memory"
#define IF_APART                                                                                   \
    "if they are meant to be apart, declare one array and put the second at an offset in it"

static struct smf_finding finding_for(struct smf_variable *variable) {
    return (struct smf_finding){.severity = SMEMFIX_WARNING,
                                .variable = variable,
                                .note = "the optimiser takes them to be apart, so a write through "
                                        "one can be missed by a read through the other",
                                .help = IF_APART};
}

static void warn_unmerged(struct smf_unit *unit, struct smf_variable *variable,
                          struct smf_variable *other, const void *at, const char *advice) {
    struct smf_finding finding = finding_for(variable);
    finding.at = at;
    finding.help = smf_phrase(unit, IF_APART "; if not, %s", advice);
    smf_report(unit, finding, SAME_MEMORY, smf_variable_name(unit, variable),
               smf_variable_name(unit, other));
}

static void merge(struct smf_unit *unit, struct smf_variable *variable, struct smf_variable *into) {
    struct smf_finding finding = finding_for(variable);
    finding.remedy = smf_phrase(unit, "'%s' in its place", smf_variable_name(unit, into));
    bool edit = smf_repair(unit, finding, SAME_MEMORY, smf_variable_name(unit, variable),
                           smf_variable_name(unit, into));
    if (variable->align > into->align) {
        into->align = variable->align;
        if (edit)
            unit->format->set_alignment(unit, into);
    }
    if (edit)
        unit->format->merge(unit, variable, into);
    variable->merged_into = into;
    unit->traced = unit->reach_known = false;
}

static void merge_region(struct smf_unit *unit, const smf_variables *region, bool is_fragile) {
    struct smf_variable *survivor = NULL;
    SMF_EACH (each, *region) {
        struct smf_variable *variable = *each;
        struct smf_variable *other = region->items[variable == region->items[0]];
        if (variable->kept)
            warn_unmerged(unit, variable, other, NULL,
                          "use one name for both, since --keep forbids the repair");
        else if (!survivor)
            survivor = variable;
        else if (unit->format->is_named_in_assembly(unit, variable))
            warn_unmerged(unit, variable, other, NULL,
                          "use one name for both, since inline assembly names it");
        else if (is_fragile)
            warn_unmerged(unit, variable, other, NULL,
                          "use one name for both, or pass --whole-program: a kernel is so near its "
                          "limit that the repair could stop it from linking");
        else
            merge(unit, variable, survivor);
    }
}

static bool is_uneven(const smf_variables *region) {
    SMF_EACH (variable, *region)
        if ((*variable)->align != region->items[0]->align ||
            (*variable)->placed_align != region->items[0]->placed_align)
            return true;
    return false;
}

static void align_region(struct smf_unit *unit, const smf_variables *region, uint32_t align) {
    bool is_parted =
        region->items[0]->placed_align != region->items[region->count - 1]->placed_align;
    SMF_EACH (each, *region) {
        struct smf_variable *variable = *each;
        if (variable->align == align)
            continue;
        struct smf_finding finding = finding_for(variable);
        finding.severity = is_parted ? SMEMFIX_WARNING : SMEMFIX_NOTE;
        finding.remedy = smf_phrase(unit, "alignment %u, the module's largest", align);
        finding.note = "ptxas can put them at different addresses unless the dynamic symbols have "
                       "one alignment";
        bool edit =
            smf_repair(unit, finding, SAME_MEMORY ", but differ in alignment",
                       smf_variable_name(unit, variable),
                       smf_variable_name(unit, region->items[variable == region->items[0]]));
        variable->align = align;
        if (edit)
            unit->format->set_alignment(unit, variable);
    }
}

/* Raising one symbol moves all that are declared after it, so it is every region or none. The
 * largest alignment is free, since ptxas pads every kernel to it already. */
static void align_regions(struct smf_unit *unit, const smf_regions *regions) {
    smf_settle_dynamic_aligns(unit);
    bool is_needed = false;
    uint32_t largest = 1;
    SMF_EACH (region, *regions) {
        is_needed |= is_uneven(region);
        SMF_EACH (variable, *region) {
            if ((*variable)->kept && region->count > 1)
                return;
            largest = largest > (*variable)->align ? largest : (*variable)->align;
        }
    }
    SMF_EACH (region, *regions)
        if (is_needed && region->count > 1)
            align_region(unit, region, largest);
}

/* The dynamic symbols that may have been used since the last barrier, as a bit for each. */
struct uses {
    uint64_t touched, written;
    bool is_visited;
};

static uint64_t symbols_of(const struct smf_op *op) {
    uint64_t symbols = op->form->action == SMF_DO_CALL && op->code->callees.count ? UINT64_MAX : 0;
    for (size_t i = 0; i < op->address_count; i++) {
        uint32_t number = op->addresses[i].variable;
        if (number > 64 || (!number && op->addresses[i].space <= SMF_IN_CLUSTER))
            return UINT64_MAX;
        if (number && op->code->variables.items[number - 1]->storage == SMF_DYNAMIC)
            symbols |= (uint64_t)1 << (number - 1);
    }
    return op->form->action >= SMF_DO_WGMMA ? UINT64_MAX : symbols;
}

/* Returns whether the op may use memory that another symbol has been used for. */
static bool step(const struct smf_op *op, struct uses *uses) {
    uint64_t symbols = symbols_of(op);
    bool writes = op->form->action != SMF_DO_LOAD;
    uint64_t rivals = writes ? uses->touched : uses->written;
    if (op->form->action == SMF_DO_BARRIER && !(op->flags & SMF_GUARDED))
        uses->touched = uses->written = 0;
    uses->touched |= symbols;
    uses->written |= writes ? symbols : 0;
    return symbols && ((symbols & (symbols - 1)) || (rivals & ~symbols));
}

static void place_anywhere(void *arena, struct smf_global *variable) {
    variable->bytes = smf_alloc(arena, variable->size + 1, 1);
}

/* The optimiser moves no access across a barrier, so symbols that take turns are safe. */
static bool mixes_symbols(struct smf_arena *arena, struct smf_unit *unit,
                          const struct smf_function *entry) {
    struct smf_program_settings settings = {.instructions = &smf_instructions,
                                            .place = place_anywhere,
                                            .context = arena,
                                            .places_externs = true};
    struct smf_program *program = smf_program_open(arena, &unit, 1, &settings);
    struct smf_code *code = smf_program_code(program, unit, entry);
    smf_program_decode(program, code);
    if (code->obstacle)
        return true;
    struct uses *before = smf_alloc(arena, code->ops.count + 1, sizeof *before);
    SMF_VECTOR(uint32_t) pending = {0};
    SMF_PUSH(arena, pending, 0);
    while (pending.count) {
        const struct smf_op *op = &code->ops.items[pending.items[--pending.count]];
        struct uses uses = before[op->index];
        if (step(op, &uses))
            return true;
        bool goes_on = !(op->flags & SMF_ENDS) || (op->flags & SMF_GUARDED);
        for (uint32_t i = 0; i < op->target_count + goes_on; i++) {
            uint32_t next = i < op->target_count ? op->targets[i] : op->index + 1;
            struct uses old = before[next];
            before[next] =
                (struct uses){old.touched | uses.touched, old.written | uses.written, true};
            if (next < code->ops.count && (!old.is_visited || old.touched != before[next].touched ||
                                           old.written != before[next].written))
                SMF_PUSH(arena, pending, next);
        }
    }
    return false;
}

static void warn_of_entry(struct smf_unit *unit, const struct smf_function *entry) {
    struct smf_variable *first = NULL;
    SMF_EACH (variable, entry->reached) {
        if ((*variable)->storage != SMF_DYNAMIC)
            continue;
        if (first) {
            struct smf_arena *arena = smf_arena_child(unit->arena);
            bool is_mixed = mixes_symbols(arena, unit, entry);
            smf_arena_reset(arena);
            if (is_mixed)
                warn_unmerged(
                    unit, *variable, first, smf_place_of_use(unit, entry, *variable),
                    "use one name in the source, or repair the IR, since PTX is past that point");
            return;
        }
        first = *variable;
    }
}

void smf_rule_dynamic_alias(struct smf_unit *unit) {
    smf_regions regions = smf_unit_regions(unit);
    if (unit->format->merge) {
        bool is_fragile = regions.count && smf_fit_hangs_on_link_order(unit);
        SMF_EACH (region, regions)
            if (region->count > 1)
                merge_region(unit, region, is_fragile);
        return;
    }
    align_regions(unit, &regions);
    const smf_functions *entries = smf_unit_entries(unit);
    SMF_EACH (entry, *entries)
        warn_of_entry(unit, *entry);
}
