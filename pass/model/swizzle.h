/* Whether a swizzled tile must start on its pattern's boundary.
 *
 * TMA and the matrix instructions swizzle by address, so they agree wherever the tile lies. So does
 * code that takes the pattern from the address. Only a tile that is filled by row, at offsets that
 * ignore its address, is scrambled off the boundary. */
#ifndef SMF_SWIZZLE_H
#define SMF_SWIZZLE_H

#include "model/reach.h"

enum smf_filling {
    SMF_FILLED_BY_ROW = 1,
    SMF_FILLED_BY_ADDRESS = 2,
    SMF_FILLED_BY_TMA = 4,
};

/* How the entry fills the variable, as a set of enum smf_filling. Its dynamic symbols count as one.
 */
unsigned smf_filling_in(struct smf_unit *unit, const struct smf_function *entry,
                        const struct smf_variable *variable);

#endif
