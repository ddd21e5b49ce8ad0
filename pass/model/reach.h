/* Which variables and accesses each kernel can reach, through calls too. */
#ifndef SMF_REACH_H
#define SMF_REACH_H

#include "model/unit.h"

/* Many kernels that all reach many functions or variables cost their product. Beyond what each
 * names itself, they may reach this many in all. */
enum { SMF_MOST_REACHED_VARIABLES = 1 << 20, SMF_MOST_REACHED_NAMES = 1 << 26 };

/* The kernels, and the functions that only another unit can call. Each has `reached` filled in, in
 * the order of the unit's variables. Past the limits above there are none, and the unit is too
 * large. */
const smf_functions *smf_unit_entries(struct smf_unit *unit);

/* An access, as one entry makes it. */
struct smf_sighting {
    size_t entry; /* its index among the entries */
    struct smf_variable *variable;
    const struct smf_traced_access *access;
    bool is_certain;
    const struct smf_usage *usage;
};

typedef SMF_VECTOR(struct smf_sighting) smf_sightings;
typedef bool smf_suspicion(const struct smf_variable *variable,
                           const struct smf_traced_access *access);

/* The suspect accesses, by entry. */
smf_sightings smf_find_accesses(struct smf_unit *unit, smf_suspicion *is_suspect);

/* The same, to be reported one by one: an entry has each source line once for a variable, and IR
 * only what is certain. A function's accesses are given to no more than SMF_MOST_BLAMED entries. */
enum { SMF_MOST_BLAMED = 100 };
smf_sightings smf_find_faults(struct smf_unit *unit, smf_suspicion *is_suspect);

/* Whether a bound has kept others like this fault from the list. */
bool smf_stands_for_others(const struct smf_sighting *fault);

/* For each variable, whether a device function that other units can call reaches it. */
const bool *smf_reached_from_outside(struct smf_unit *unit);

/* The dynamic variables, in groups that must start at one address because some entry reaches more
 * than one of them. Groups and their members are in the order of the unit's variables. */
typedef SMF_VECTOR(smf_variables) smf_regions;
smf_regions smf_unit_regions(struct smf_unit *unit);

#endif
