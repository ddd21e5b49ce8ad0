/* The lines of the source whose shared accesses no thread has made. */
#ifndef SMF_UNREACHED_H
#define SMF_UNREACHED_H

#include "machine/kernel.h"

typedef SMF_VECTOR(smemfix_line) smf_lines;

/* In the order of the code. A line with an access that was reached is left out, since the compiler
 * makes copies that no launch needs, as when it unrolls a loop. So is code with no line info. */
smf_lines smf_unreached_lines(struct smf_arena *arena, const struct smf_loaded_kernel *kernel);

#endif
