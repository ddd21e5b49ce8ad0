#include "explore/explore.h"

#include "model/selection.h"

void smf_explore(struct smf_unit *unit, size_t first_finding) {
    (void)first_finding;
    SMF_EACH (kernel, unit->kernels)
        if (smf_selects_kernel(unit, (*kernel)->name))
            smf_report_cover(
                unit->report,
                (smemfix_coverage){.name = (*kernel)->name, .arch = smf_unit_arch(unit, *kernel)});
}
