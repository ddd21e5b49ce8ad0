#ifndef SMF_DEMANGLE_H
#define SMF_DEMANGLE_H

#include "support/arena.h"

/* The source's spelling of a C++, numba, Rust or flang symbol, less what changes from one build to
 * the next; else `name` itself. Of a C++ name, "..." stands for all past 1,024 mangled bytes. */
const char *smf_demangle(struct smf_arena *arena, const char *name);

/* The same, but where that is cut short a hash of the symbol follows, so that it is of one kernel.
 */
const char *smf_lasting_name(struct smf_arena *arena, const char *name);

#endif
