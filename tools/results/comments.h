/* Comments in the source of the form `smemfix: ignore[RULE, ...]`. */
#ifndef SMF_COMMENTS_H
#define SMF_COMMENTS_H

#include "results/results.h"

/* The list has commas or blanks between its names, and may end at a bracket. */
bool lists_rule(const char *list, const char *rule);

/* A gap that has no line is silenced from its file's first. */
bool is_ignored_by_comment(struct results *results, const smemfix_finding *finding);

#endif
