/* Reads an instruction's traits from the code around it. */
#include "order/traits.h"

#include "machine/execute.h"
#include "machine/schedule.h"
#include "order/slots.h"
#include "order/speculation.h"

/* Long enough for unoptimised code. */
enum { HORIZON = 96 };

static const struct smf_op *horizon_of(const struct smf_op *op) {
    return smf_end_of(op->code) - op < HORIZON ? smf_end_of(op->code) : op + HORIZON;
}

static uint32_t site_of(const struct smf_op *op) {
    uint64_t hash = op->location && op->location->line ? (uintptr_t)op->form : (uintptr_t)op;
    for (const struct smf_location *at = op->location; at; at = at->inlined_at)
        hash = smf_mix(smf_mix(hash + at->file) + ((uint64_t)at->line << 32 | at->column));
    return (uint32_t)(smf_mix(hash) >> 16);
}

static const struct smf_op *decided_branch(const struct smf_op *load) {
    struct smf_slot_set derived = {0};
    smf_set_add(&derived, load, SMF_RESULT);
    for (const struct smf_op *op = load + 1; op < horizon_of(load); op++) {
        if (op->flags & (SMF_BRANCHES | SMF_ENDS) && smf_set_guards(&derived, op))
            return op;
        if (smf_set_meets(&derived, op, SMF_READ_ROLES))
            smf_set_add(&derived, op, SMF_RESULT);
        else
            smf_set_kill(&derived, op, op->code->lasting_bytes);
    }
    return NULL;
}

static bool goes_back(const struct smf_op *branch, const struct smf_op *load) {
    return branch->target_count && branch->targets[0] <= load->index;
}

/* The branch repeats the load, or leaves a loop that only this branch can leave. */
static bool closes_loop(const struct smf_op *load, const struct smf_op *branch) {
    if (goes_back(branch, load))
        return true;
    for (const struct smf_op *op = branch + 1; op < horizon_of(branch); op++)
        if (op->flags & SMF_BRANCHES && (op->flags & SMF_GUARDED || goes_back(op, load)))
            return !(op->flags & SMF_GUARDED);
    return false;
}

/* A compiler may put a copy of a loop's test before the loop. */
static bool polls(const struct smf_op *load, uint32_t site) {
    for (const struct smf_op *op = load; op < horizon_of(load); op++) {
        bool is_copy = op->form == load->form && (!op->location || site_of(op) == site);
        const struct smf_op *branch = op == load || is_copy ? decided_branch(op) : NULL;
        if (branch && closes_loop(op, branch))
            return true;
        if (op == load && !branch)
            return false;
    }
    return false;
}

static bool is_result_used(const struct smf_op *load) {
    struct smf_slot_set results = {0};
    smf_set_add(&results, load, SMF_RESULT);
    if (results.count && results.offsets[0] < load->code->lasting_bytes)
        return true;
    for (const struct smf_op *op = load + 1; results.count && op < smf_end_of(load->code); op++) {
        if (smf_set_meets(&results, op, SMF_READ_ROLES))
            return true;
        smf_set_kill(&results, op, 0);
    }
    return false;
}

bool smf_leads_to_atomic(const struct smf_op *load, const struct smf_op *atomic) {
    enum smf_operation operation = atomic->form->operation;
    if (operation != SMF_INT_CAS && !decided_branch(load))
        return false;
    for (const struct smf_op *op = load + 1; op < horizon_of(load); op++) {
        enum smf_action action = op->form->action;
        if (action == SMF_DO_BARRIER)
            return false;
        /* Without optimisation, the atomic is in a function of its own. */
        if ((action == SMF_DO_ATOMIC && op->form->operation == operation) ||
            (action == SMF_DO_CALL && atomic->code != load->code))
            return true;
    }
    return false;
}

/* The next op before `op` that has written one of the set, which then has that op's sources instead
 * if it is pure. It goes by the order of the text, which is near enough for advice. */
static const struct smf_op *next_source(struct smf_slot_set *set, const struct smf_op *op) {
    for (unsigned left = 4 * HORIZON; left && set->count && op->index; left--) {
        if (!smf_set_meets(set, --op, SMF_RESULT))
            continue;
        smf_set_kill(set, op, 0);
        if (op->flags & SMF_PURE && !(op->flags & SMF_CROSSES_LANES))
            smf_set_add(set, op, SMF_READ_ROLES);
        return op;
    }
    return NULL;
}

static struct smf_slot_set value_of(const struct smf_op *store) {
    struct smf_slot_set set = {0};
    for (size_t i = 0; i < store->slot_count && set.count < SMF_MOST_SLOTS; i++)
        if (!(store->slots[i].roles & SMF_BASE) && store->slots[i].bank == SMF_REGISTERS)
            set.offsets[set.count++] = store->slots[i].offset;
    return set;
}

static bool has_varying_address(const struct smf_op *access) {
    struct smf_slot_set set = {0};
    smf_set_add(&set, access, SMF_BASE);
    for (const struct smf_op *op = access; (op = next_source(&set, op));)
        if (op->run == smf_read_special && (op->mode < SMF_NTID || op->mode == SMF_LANEID))
            return true;
    return false;
}

static bool stores_global_data(const struct smf_op *store) {
    struct smf_slot_set set = value_of(store);
    for (const struct smf_op *op = store; (op = next_source(&set, op));)
        if (op->form->action == SMF_DO_LOAD && op->addresses->space == SMF_IN_GLOBAL)
            return true;
    return false;
}

static bool stores_own_datum(const struct smf_op *store) {
    struct smf_slot_set set = value_of(store);
    for (const struct smf_op *op = store; (op = next_source(&set, op));)
        if (op->form->action == SMF_DO_LOAD && has_varying_address(op))
            return true;
    return false;
}

bool smf_updates_in_place(const struct smf_op *store, const struct smf_op *load) {
    if (store->form->action != SMF_DO_STORE)
        return false;
    const struct smf_address *to = store->addresses;
    struct smf_slot_set set = value_of(store);
    for (const struct smf_op *op = store; (op = next_source(&set, op));) {
        const struct smf_address *from = op->addresses;
        if (op->form->action == SMF_DO_LOAD && (!load || op == load) && from->space == to->space &&
            from->displacement == to->displacement && from->variable == to->variable &&
            (op->slots[from->slot].offset == store->slots[to->slot].offset ||
             (to->variable && !has_varying_address(store) && !has_varying_address(op))))
            return true;
    }
    return false;
}

/* Only such a load is sure not to fault, so that a compiler can move it. */
static bool has_fixed_address(const struct smf_op *load) {
    struct smf_slot_set set = {0};
    if (!load->addresses->variable)
        return false;
    smf_set_add(&set, load, SMF_BASE);
    for (const struct smf_op *op = load; (op = next_source(&set, op));)
        if (!(op->flags & SMF_PURE) || (set.count && op->form->action == SMF_DO_INTEGER))
            return false;
    return true;
}

static bool has_any(const struct smf_op *op, const char *const *modifiers) {
    while (*modifiers && !smf_spelling_has(op->form->spelling, *modifiers))
        modifiers++;
    return *modifiers;
}

static struct smf_traits find(struct smf_arena *arena, const struct smf_op *op) {
    static const char *const orders[] = {"relaxed", "acquire", "release", "acq_rel", NULL};
    static const char *const scopes[] = {"cta", "cluster", "gpu", "sys", NULL};
    enum smf_action action = op->form->action;
    struct smf_traits traits = {.op = op, .site = site_of(op)};
    if (op->order != SMF_WEAK) {
        traits.names_order = has_any(op, orders);
        traits.names_scope = has_any(op, scopes);
    }
    traits.commits = action == SMF_DO_TCGEN05 && smf_spelling_has(op->form->spelling, "commit");
    traits.stores_global_data = action == SMF_DO_STORE && stores_global_data(op);
    traits.stores_own_datum = action == SMF_DO_STORE && stores_own_datum(op);
    traits.updates_in_place = smf_updates_in_place(op, NULL);
    if (action == SMF_DO_LOAD && op->order == SMF_WEAK) {
        if (has_fixed_address(op))
            traits.speculation = smf_find_speculation(arena, op, &traits.may_be_discarded);
    } else if (action == SMF_DO_LOAD || action == SMF_DO_ATOMIC) {
        traits.observes = op->order == SMF_ACQUIRE || op->order == SMF_ACQUIRE_RELEASE ||
                          action == SMF_DO_LOAD || is_result_used(op);
        traits.decides = decided_branch(op);
        traits.polls = traits.decides && polls(op, traits.site);
    }
    return traits;
}

const struct smf_traits *smf_find_traits(struct smf_traits_cache *cache, const struct smf_op *op) {
    struct smf_traits *traits = smf_map_get(&cache->by_op, op);
    if (!traits) {
        traits = SMF_NEW(cache->arena, struct smf_traits);
        *traits = find(cache->arena, op);
        *smf_map_slot(cache->arena, &cache->by_op, op) = traits;
    }
    return cache->recent[op->index % SMF_RECENT_TRAITS] = traits;
}
