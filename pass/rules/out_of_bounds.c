/* An access outside its variable: at a constant offset, or in a simulation. Forming such a pointer
 * is no fault. */
#include "rules/faults.h"
#include "rules/rules.h"

#include <inttypes.h>

/* An empty variable is another rule's business, and a weak one may be replaced by a larger. */
static bool is_outside(const struct smf_variable *variable,
                       const struct smf_traced_access *access) {
    return variable->storage == SMF_STATIC && variable->size && !variable->replaceable &&
           !variable->is_meant_as_dynamic && smf_access_is_outside(access, variable->size);
}

void smf_rule_out_of_bounds(struct smf_unit *unit) {
    smf_sightings faults = smf_find_faults(unit, is_outside);
    SMF_EACH (fault, faults) {
        const struct smf_traced_access *access = fault->access;
        unit->has_unlisted_faults |= smf_stands_for_others(fault);
        struct smf_finding finding =
            smf_finding_at(unit, fault, fault->is_certain ? SMEMFIX_ERROR : SMEMFIX_WARNING);
        finding.note = access->effects & SMF_WRITES ? "that overwrites other shared memory"
                                                    : "that reads other shared memory";
        finding.help = "correct the index, or make the variable larger";
        smf_report(unit, finding,
                   "%s %s %sat offset %" PRId64 " of '%s', which has %" PRIu64 " bytes",
                   smf_describe_access(unit, fault), fault->is_certain ? "reaches" : "may reach",
                   access->size ? smf_phrase(unit, "%" PRIu64 " bytes ", access->size) : "",
                   access->offset.constant, smf_variable_name(unit, fault->variable),
                   fault->variable->size);
    }
}

/* Another unit's definition may take its place. */
static bool may_be_larger(const struct smf_place *place) {
    const struct smf_variable *variable = place->variable;
    return !variable->is_meant_as_dynamic &&
           (variable->replaceable ||
            (variable->storage == SMF_SIZED_EXTERN &&
             (variable->kept || smf_unit_open_to_linking(place->unit, variable))));
}

static const char *describe_shared(struct smf_arena *arena, const struct smf_fault *fault) {
    const struct smf_place *place = fault->place;
    uint64_t size = fault->access->size;
    if (!place)
        return ", outside every variable";
    if (place->is_dynamic)
        return ", before the dynamic region";
    if (smf_is_element(place, fault->address, size))
        return smf_format(arena, " of %" PRIu64, place->size / size);
    return smf_format(arena, ", which has %u bytes", place->size);
}

static const char *describe_global(struct smf_arena *arena, const struct smf_fault *fault) {
    const struct smf_allocation *allocation = fault->allocation;
    if (fault->kind == SMF_AFTER_FREE)
        return ", which has been freed";
    if (fault->kind == SMF_READ_ONLY)
        return ", which can only be read";
    if (!allocation || allocation->is_heap)
        return ", outside every allocation";
    return allocation->mapping.name
               ? smf_format(arena, ", which has %" PRIu64 " bytes", allocation->mapping.size)
               : "";
}

static void check_bounds(void *claimant, const struct smf_fault *fault) {
    static const char *const advices[] = {
        [SMF_SHARED_MEMORY] = "correct the index, or make the variable larger",
        [SMF_GLOBAL_MEMORY] = "correct the index, or allocate more",
        [SMF_LOCAL_MEMORY] = "correct the index, or make the array larger",
        [SMF_TENSOR_MEMORY] = "correct the address, or allocate more columns"};
    bool is_outside = fault->kind == SMF_OUTSIDE_VARIABLE || fault->kind == SMF_IN_RESERVED ||
                      fault->kind == SMF_OUTSIDE_MEMORY;
    bool is_forbidden = fault->kind == SMF_AFTER_FREE || fault->kind == SMF_READ_ONLY;
    if ((!is_outside && !is_forbidden) || smf_overruns_dynamic_region(fault) ||
        (fault->place && may_be_larger(fault->place) && fault->kind != SMF_OUTSIDE_MEMORY) ||
        !smf_may_claim_fault(claimant, fault))
        return;
    struct smf_arena *arena = fault->access->warp->cluster->arena;
    const char *advice = advices[fault->memory];
    const char *extent =
        fault->memory == SMF_TENSOR_MEMORY ? ", which is not allocated" : ", outside what it has";
    if (fault->memory == SMF_SHARED_MEMORY)
        extent = describe_shared(arena, fault);
    else if (fault->memory == SMF_GLOBAL_MEMORY)
        extent = describe_global(arena, fault);
    if (fault->memory == SMF_GLOBAL_MEMORY && !fault->allocation)
        advice = "pass a pointer that the GPU can use, as from cudaMalloc";
    if (fault->place && (fault->place->variable->storage == SMF_SIZED_EXTERN ||
                         fault->place->variable->is_meant_as_dynamic))
        advice = "if it is meant for the dynamic region, declare it with no size";
    if (is_forbidden)
        advice = fault->kind == SMF_AFTER_FREE ? "free it only after its last use"
                                               : "store to memory that can be written";
    smf_claim_fault(claimant, fault, SMEMFIX_ERROR, advice, extent);
}

const struct smf_listener smf_listener_out_of_bounds = {.fault = check_bounds};
