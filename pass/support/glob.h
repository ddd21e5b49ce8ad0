/* Patterns for the names of kernels. */
#ifndef SMF_GLOB_H
#define SMF_GLOB_H

#include "support/map.h"

/* Whether the pattern matches the symbol, its demangled form, or the function's own name in that,
 * with or without its namespaces. */
bool smf_glob_matches(const char *pattern, const char *symbol, const char *demangled);

/* Many patterns, indexed by the plain text that each starts with. All zeros is an empty set. */
struct smf_globs {
    struct smf_names whole, by_start;
    SMF_VECTOR(size_t) start_lengths; /* each once */
    size_t count;
};

typedef SMF_VECTOR(size_t) smf_glob_indexes;

/* The set borrows the pattern. */
void smf_globs_add(struct smf_arena *arena, struct smf_globs *globs, const char *pattern);

/* Those that match as by smf_glob_matches, counted from 0 in the order of their adding. */
smf_glob_indexes smf_globs_match(struct smf_arena *arena, const struct smf_globs *globs,
                                 const char *symbol, const char *demangled);

#endif
