#ifndef SMF_ASSEMBLY_NAMES_H
#define SMF_ASSEMBLY_NAMES_H

#include "ir/module.h"

/* Whether the variable's name is a word in any inline assembly. The first call reads every
 * instruction of the module. */
bool smf_ir_is_named_in_assembly(struct smf_unit *unit, const struct smf_variable *variable);

#endif
