/* An access outside its variable: at a constant offset, or in a simulation. Forming such a pointer
 * is no fault. */
#include "rules/rules.h"
#include "simulate/claims.h"
#include "simulate/shared.h"

#include <inttypes.h>

/* An empty variable is another rule's business, and a weak one may be replaced by a larger. */
static bool is_outside(const struct smf_variable *variable, const struct smf_access *access) {
    return variable->storage == SMF_STATIC && variable->size && !variable->replaceable &&
           !variable->is_meant_as_dynamic && smf_access_is_outside(access, variable->size);
}

void smf_rule_out_of_bounds(struct smf_unit *unit) {
    smf_sightings faults = smf_find_faults(unit, is_outside);
    SMF_EACH (fault, faults) {
        const struct smf_access *access = fault->access;
        unit->has_unlisted_faults |= smf_stands_for_others(fault);
        smf_report(unit,
                   smf_finding_at(unit, fault, fault->is_certain ? SMEMFIX_ERROR : SMEMFIX_WARNING),
                   "%s %s %sat offset %" PRId64 " of '%s', which has %" PRIu64 " bytes, and so %s "
                   "other shared memory; correct the index, or make the variable larger",
                   smf_describe_access(unit, fault), fault->is_certain ? "reaches" : "may reach",
                   access->size ? smf_phrase(unit, "%" PRIu64 " bytes ", access->size) : "",
                   access->offset.constant, smf_variable_name(unit, fault->variable),
                   fault->variable->size, access->effects & SMF_WRITES ? "overwrites" : "reads");
    }
}

static const char *describe_extent(const struct smf_touch *touch, unsigned lane) {
    struct smf_arena *arena = touch->step->machine->arena;
    const struct smf_place *place = smf_touch_place(touch, lane);
    uint64_t size = touch->demand.size;
    if (place->is_dynamic)
        return ", before the dynamic region";
    if (smf_is_element(place, smf_offset_in(place, touch->addresses[lane]), size))
        return smf_format(arena, " of %" PRIu64, place->size / size);
    return smf_format(arena, ", which has %u bytes", place->size);
}

/* Another unit's definition may take its place. */
static bool may_be_larger(const struct smf_unit *unit, const struct smf_variable *variable) {
    if (variable->is_meant_as_dynamic)
        return false;
    return variable->replaceable || (variable->storage == SMF_SIZED_EXTERN &&
                                     (variable->kept || smf_unit_open_to_linking(unit, variable)));
}

static void check_bounds(void *state, const struct smf_touch *touch) {
    (void)state;
    struct smf_machine *machine = touch->step->machine;
    SMF_EACH_LANE (lane, smf_touch_strays(touch)) {
        const struct smf_variable *variable = smf_touch_place(touch, lane)->variable;
        bool is_reserved = !touch->place && (touch->addresses[lane] & SMF_OFFSET_MASK) <
                                                machine->kernel->target.reserved;
        if (is_reserved || smf_touch_overruns_window(touch, lane) ||
            may_be_larger(machine->kernel->unit, variable))
            continue;
        const char *advice = variable->storage == SMF_SIZED_EXTERN || variable->is_meant_as_dynamic
                                 ? "if it is meant for the dynamic region, declare it with no size"
                                 : "correct the index, or make the variable larger";
        if (smf_may_claim(machine, touch->step->op, NULL))
            smf_claim(machine, smf_misfit_at(touch, lane, advice), "%s%s",
                      smf_say_touch(touch, lane), describe_extent(touch, lane));
        return;
    }
}

const struct smf_listener smf_listener_out_of_bounds = {.touch = check_bounds,
                                                        .settles_warnings = true};
