#include "model/reach.h"

#include <stdlib.h>
#include <string.h>

struct call_walk {
    struct smf_unit *unit;
    smf_functions found; /* by the current walk; those that are certain to run come first */
    size_t certain_count;
    int64_t names_left, variables_left;
    const struct smf_function **reached_by; /* for each variable */
};

static int by_index(const void *a, const void *b) {
    size_t left = (*(struct smf_variable *const *)a)->index;
    size_t right = (*(struct smf_variable *const *)b)->index;
    return (left > right) - (left < right);
}

/* A kernel that names another launches it, with a window of its own. */
static void visit(struct call_walk *walk, struct smf_function *function) {
    if (function->last_walk == walk->unit->walks || (function->is_kernel && walk->found.count))
        return;
    function->last_walk = walk->unit->walks;
    SMF_PUSH(walk->unit->arena, walk->found, function);
}

static void visit_callees(struct call_walk *walk, bool only_sure) {
    for (size_t i = 0; i < walk->found.count; i++) {
        const struct smf_function *caller = walk->found.items[i];
        const smf_functions *callees = only_sure ? &caller->sure_callees : &caller->callees;
        walk->names_left -= (int64_t)callees->count;
        SMF_EACH (callee, *callees)
            visit(walk, *callee);
    }
}

static void walk_from(struct call_walk *walk, struct smf_function *entry) {
    walk->unit->walks++;
    walk->found.count = 0;
    visit(walk, entry);
    if (entry->is_kernel || entry->exported)
        visit_callees(walk, true);
    walk->certain_count = entry->is_kernel || entry->exported ? walk->found.count : 0;
    visit_callees(walk, false);
}

static void add_entry(struct call_walk *walk, struct smf_function *entry) {
    struct smf_unit *unit = walk->unit;
    walk_from(walk, entry);
    entry->reached.count = entry->reached_access_count = 0;
    SMF_EACH (function, walk->found) {
        entry->reached_access_count += (*function)->access_count;
        entry->reaches_external |= (*function)->is_external;
        entry->reaches_spilling |= (*function)->spills;
        entry->reaches_pointer_call |= (*function)->is_any_target;
        walk->names_left -= (int64_t)(*function)->variables.count;
        SMF_EACH (each, (*function)->variables) {
            struct smf_variable *variable = (*each)->merged_into ? (*each)->merged_into : *each;
            if (walk->reached_by[variable->index] != entry)
                SMF_PUSH(unit->arena, entry->reached, variable);
            walk->reached_by[variable->index] = entry;
        }
    }
    if (entry->reached.count > 1)
        qsort((void *)entry->reached.items, entry->reached.count, sizeof(struct smf_variable *),
              by_index);
    SMF_PUSH(unit->arena, unit->entries, entry);
    walk->variables_left -= (int64_t)entry->reached.count;
    unit->is_too_large = walk->names_left < 0 || walk->variables_left < 0;
}

const smf_functions *smf_unit_entries(struct smf_unit *unit) {
    if (unit->reach_known)
        return &unit->entries;
    unit->reach_known = true;
    unit->entries.count = 0;

    struct call_walk walk = {.unit = unit,
                             .names_left = SMF_MOST_REACHED_NAMES,
                             .variables_left = SMF_MOST_REACHED_VARIABLES};
    walk.reached_by = (const struct smf_function **)smf_alloc(unit->arena, unit->variables.count,
                                                              sizeof(struct smf_function *));
    SMF_EACH (function, unit->functions) {
        (*function)->index = (size_t)(function - unit->functions.items);
        walk.variables_left += (int64_t)(*function)->variables.count;
        SMF_EACH (callee, (*function)->callees)
            (*callee)->is_called = true;
    }
    size_t earlier_walks = unit->walks;
    SMF_EACH (function, unit->functions)
        if (((*function)->is_kernel || !(*function)->is_called) && !unit->is_too_large)
            add_entry(&walk, *function);
    /* What is left is called only from a cycle. */
    SMF_EACH (function, unit->functions)
        if ((*function)->last_walk <= earlier_walks && !unit->is_too_large)
            add_entry(&walk, *function);
    if (unit->is_too_large)
        unit->entries.count = 0;
    return &unit->entries;
}

const bool *smf_reached_from_outside(struct smf_unit *unit) {
    struct call_walk walk = {.unit = unit};
    unit->walks++;
    SMF_EACH (function, unit->functions)
        if ((*function)->exported && !(*function)->is_kernel)
            visit(&walk, *function);
    visit_callees(&walk, false);
    bool *is_reached = smf_alloc(unit->arena, unit->variables.count, sizeof *is_reached);
    SMF_EACH (function, walk.found)
        SMF_EACH (variable, (*function)->variables)
            is_reached[(*variable)->index] = true;
    return is_reached;
}

struct access_search {
    struct smf_unit *unit;
    smf_suspicion *is_suspect;
    size_t most_entries;
    smf_sightings sightings;
};

static bool mark_suspects(const struct access_search *search) {
    bool has_any = false;
    SMF_EACH (variable, search->unit->variables) {
        SMF_EACH (usage, (*variable)->usages) {
            (*usage)->is_suspect = false;
            (*usage)->sightings = 0;
            SMF_EACH (access, (*usage)->summary.accesses.kept)
                (*usage)->is_suspect |= search->is_suspect(*variable, access);
            has_any |= (*usage)->is_suspect;
        }
    }
    return has_any;
}

static void sight(struct access_search *search, size_t entry, struct smf_usage *usage,
                  bool is_certain) {
    if (!usage || !usage->is_suspect || usage->sightings++ >= search->most_entries)
        return;
    SMF_EACH (access, usage->summary.accesses.kept)
        if (search->is_suspect(usage->variable, access))
            SMF_PUSH(search->unit->arena, search->sightings,
                     (struct smf_sighting){entry, usage->variable, access,
                                           is_certain && access->certainty == SMF_CERTAIN, usage});
}

static smf_sightings search_entries(struct access_search search) {
    struct call_walk walk = {.unit = search.unit};
    smf_unit_trace(search.unit);
    if (!mark_suspects(&search))
        return search.sightings;
    const smf_functions *entries = smf_unit_entries(search.unit);
    for (size_t entry = 0; entry < entries->count; entry++) {
        walk_from(&walk, entries->items[entry]);
        for (size_t i = 0; i < walk.found.count; i++)
            SMF_EACH (usage, walk.found.items[i]->usages)
                sight(&search, entry, *usage, i < walk.certain_count);
        SMF_EACH (variable, entries->items[entry]->reached)
            sight(&search, entry, (*variable)->stray, false);
    }
    return search.sightings;
}

smf_sightings smf_find_accesses(struct smf_unit *unit, smf_suspicion *is_suspect) {
    return search_entries((struct access_search){unit, is_suspect, SIZE_MAX, {0}});
}

/* An unrolled loop repeats one line of the source. */
static void **slot_of_line(struct smf_unit *unit, struct smf_names *lines,
                           const struct smf_sighting *fault) {
    struct smf_site site = unit->format->locate(unit, fault->access->origin);
    uint64_t key[] = {fault->variable->index, site.line,
                      site.file ? smf_hash_bytes(site.file, strlen(site.file)) : 0};
    if (!site.file || !site.line) {
        key[0] = key[1] = 0;
        key[2] = (uintptr_t)fault->access->origin;
    }
    return smf_names_slot(unit->arena, lines, key, sizeof key);
}

smf_sightings smf_find_faults(struct smf_unit *unit, smf_suspicion *is_suspect) {
    smf_sightings faults =
        search_entries((struct access_search){unit, is_suspect, SMF_MOST_BLAMED, {0}});
    struct smf_names latest = {0};
    size_t count = 0;
    SMF_EACH (fault, faults) {
        /* Before the optimiser, code is full of paths that constants rule out. */
        if (!fault->is_certain && unit->form != SMF_PTX)
            continue;
        void **slot = slot_of_line(unit, &latest, fault);
        struct smf_sighting *kept = *slot;
        if (!kept || kept->entry != fault->entry)
            *slot = kept = &faults.items[count++];
        else if (kept->is_certain || !fault->is_certain)
            continue;
        *kept = *fault;
    }
    faults.count = count;
    return faults;
}

bool smf_stands_for_others(const struct smf_sighting *fault) {
    return fault->usage->summary.accesses.has_dropped_faults ||
           fault->usage->sightings > SMF_MOST_BLAMED;
}

static bool is_dynamic(const struct smf_variable *variable) {
    return variable->storage == SMF_DYNAMIC;
}

/* Union-find, in which a set's first member leads it. */
static size_t find_leader(size_t *leaders, size_t index) {
    while (leaders[index] != index) {
        leaders[index] = leaders[leaders[index]];
        index = leaders[index];
    }
    return index;
}

static void unite_reached(size_t *leaders, const struct smf_function *entry) {
    const struct smf_variable *previous = NULL;
    SMF_EACH (variable, entry->reached) {
        if (!is_dynamic(*variable))
            continue;
        if (previous) {
            size_t a = find_leader(leaders, previous->index);
            size_t b = find_leader(leaders, (*variable)->index);
            leaders[a > b ? a : b] = a > b ? b : a;
        }
        previous = *variable;
    }
}

smf_regions smf_unit_regions(struct smf_unit *unit) {
    size_t count = unit->variables.count;
    size_t *leaders = smf_alloc(unit->arena, count, sizeof *leaders);
    size_t *region_of = smf_alloc(unit->arena, count, sizeof *region_of);
    for (size_t i = 0; i < count; i++)
        leaders[i] = i;
    const smf_functions *entries = smf_unit_entries(unit);
    SMF_EACH (entry, *entries)
        unite_reached(leaders, *entry);

    smf_regions regions = {0};
    for (size_t i = 0; i < count; i++) {
        struct smf_variable *variable = unit->variables.items[i];
        if (!is_dynamic(variable) || variable->merged_into)
            continue;
        size_t leader = find_leader(leaders, i);
        if (leader == i) {
            region_of[i] = regions.count;
            SMF_PUSH(unit->arena, regions, (smf_variables){0});
        }
        SMF_PUSH(unit->arena, regions.items[region_of[leader]], variable);
    }
    return regions;
}
