/* The option `kernel` narrows what is reported. The rules still see the whole unit, since one
 * kernel's window can depend on another's. */
#ifndef SMF_SELECTION_H
#define SMF_SELECTION_H

#include "model/unit.h"

bool smf_selects_kernel(struct smf_unit *unit, const char *name);

/* Whether a selected kernel reaches it. */
bool smf_selects_variable(struct smf_unit *unit, const struct smf_variable *variable);

/* What the options say of the kernel's launch. Those that name no kernel are for the selected. */
struct smf_launch smf_given_launch(struct smf_unit *unit, const struct smf_function *kernel);

#endif
