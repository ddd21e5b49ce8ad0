/* Only PTX has a layout, and only PTX is simulated, so for those IR is compiled. */
#ifndef SMF_COMPILED_H
#define SMF_COMPILED_H

#include "survey/input.h"

/* Adds to the IR's own results what its PTX shows. New findings without a source line have line 0.
 * Only for a worker, since it changes the options. */
void compiled_examine(struct request *request, struct input *input, struct results *results,
                      enum layout_need layout);

#endif
