/* Demangled names, cut down for people to read. */
#ifndef SMF_SHORTEN_H
#define SMF_SHORTEN_H

#include "support/arena.h"

enum { SMF_WIDEST_NAME = 72 }; /* in a message */

/* Gives up parameters and template arguments, the deepest first, until the name fits `width`. Its
 * own identifiers always stay. */
const char *smf_shorten(struct smf_arena *arena, const char *name, size_t width);

/* Shortens each long name that the message has in single quotes. */
const char *smf_shorten_quoted(struct smf_arena *arena, const char *message, size_t width);

/* Takes the function from each quoted name of a local variable: 'scan(int*)::tile' is 'tile'. */
const char *smf_unscope_quoted(struct smf_arena *arena, const char *message);

/* The template argument in which `name` first differs from `other`, with the template that takes it
 * if that is short. */
const char *smf_first_difference(struct smf_arena *arena, const char *name, const char *other);

#endif
