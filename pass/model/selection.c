#include "model/selection.h"

#include "model/reach.h"
#include "support/demangle.h"
#include "support/glob.h"

bool smf_selects_kernel(struct smf_unit *unit, const char *name) {
    if (!unit->options->kernels.count)
        return true;
    const char *demangled = smf_demangle(unit->arena, name);
    SMF_EACH (glob, unit->options->kernels)
        if (smf_glob_matches(*glob, name, demangled))
            return true;
    return false;
}

bool smf_selects_variable(struct smf_unit *unit, const struct smf_variable *variable) {
    if (!unit->options->kernels.count)
        return true;
    if (!unit->selected) {
        unit->selected = SMF_NEW(unit->arena, struct smf_map);
        SMF_EACH (entry, *smf_unit_entries(unit))
            if ((*entry)->is_kernel && smf_selects_kernel(unit, (*entry)->name))
                SMF_EACH (reached, (*entry)->reached)
                    smf_map_mark(unit->arena, unit->selected, *reached);
    }
    return unit->is_too_large || smf_map_get(unit->selected, variable);
}

struct smf_launch smf_given_launch(struct smf_unit *unit, const struct smf_function *kernel) {
    const smemfix_options *options = unit->options;
    struct smf_launch launch =
        smf_selects_kernel(unit, kernel->name) ? options->launch : (struct smf_launch){0};
    if (!options->launches.count)
        return launch;
    smf_glob_indexes given = smf_globs_match(unit->arena, &options->launch_globs, kernel->name,
                                             smf_demangle(unit->arena, kernel->name));
    if (given.count)
        smf_launch_complete(&launch, &options->launches.items[given.items[0]]);
    return launch;
}
