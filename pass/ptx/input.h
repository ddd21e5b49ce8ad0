/* PTX text as a series of units. */
#ifndef SMF_PTX_INPUT_H
#define SMF_PTX_INPUT_H

#include "model/unit.h"

/* Calls `visit` on each module, as a unit with the options, report and mode of `like`, and gives
 * the report the edited text. Returns false for malformed text, with only that in the report. */
bool smf_ptx_visit(const struct smf_unit *like, const char *text, size_t size,
                   void (*visit)(struct smf_unit *unit, void *context), void *context);

/* Reads the first module as such a unit, which lasts as long as the text and the arena of `like`.
 * Returns NULL for malformed text, and says why. */
struct smf_unit *smf_ptx_open(const struct smf_unit *like, const char *text, size_t size,
                              const char **problem);

#endif
