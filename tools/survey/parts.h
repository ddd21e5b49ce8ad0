/* A module's simulation can be split by kernel, with the library's option `part`. */
#ifndef SMF_PARTS_H
#define SMF_PARTS_H

#include "results/results.h"

/* Returns the module's results, in an order that does not depend on the count of parts. */
const struct results *parts_join(struct results *parts, unsigned count);

#endif
