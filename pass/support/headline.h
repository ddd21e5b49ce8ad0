/* Keeps the first line of a finding short, whatever names and reasons it quotes. */
#ifndef SMF_HEADLINE_H
#define SMF_HEADLINE_H

#include "support/arena.h"

enum { SMF_WIDEST_HEADLINE = 100 }; /* bytes */

/* Shortens the quoted names of a headline that is too long. If that is not enough, its end moves to
 * the front of the note. */
void smf_fit_headline(struct smf_arena *arena, const char **headline, const char **note);

/* Two clauses with a semicolon between them. Either may be NULL or empty. */
const char *smf_join_clauses(struct smf_arena *arena, const char *first, const char *second);

#endif
