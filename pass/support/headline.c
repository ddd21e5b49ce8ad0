#include "support/headline.h"

#include "support/prefix.h"
#include "support/shorten.h"

#include <string.h>

enum { NARROWEST_NAME = 16, NARROW_NAME = 40, NARROWING = 8, SHORTEST_HEADLINE = 20 };

const char *smf_join_clauses(struct smf_arena *arena, const char *first, const char *second) {
    if (!first || !*first)
        return second ? second : "";
    return second && *second ? smf_format(arena, "%s; %s", first, second) : first;
}

/* A separator outside quotes and brackets that ends a clause which fits; or NULL. It is the last
 * such, except that a reason stays whole after the first colon. */
static const char *end_of_clause(const char *text, const char *separator) {
    const char *end = NULL;
    bool is_quoted = false;
    int depth = 0;
    for (const char *at = text; *at && at - text <= SMF_WIDEST_HEADLINE; at++) {
        if (*at == '\'')
            is_quoted = !is_quoted && (at == text || at[-1] == ' ');
        else if (*at == '(' || *at == ')')
            depth += *at == '(' ? 1 : -(depth > 0);
        else if (!is_quoted && !depth && at - text >= SHORTEST_HEADLINE &&
                 smf_starts_with(at, separator))
            end = end && *separator == ':' ? end : at;
    }
    return end;
}

static bool split_at(struct smf_arena *arena, const char *separator, const char **headline,
                     const char **note) {
    const char *end = end_of_clause(*headline, separator);
    if (!end)
        return false;
    *note = smf_join_clauses(arena, end + strlen(separator), *note);
    *headline = smf_copy_text(arena, *headline, (size_t)(end - *headline));
    return true;
}

void smf_fit_headline(struct smf_arena *arena, const char **headline, const char **note) {
    const char *whole = *headline;
    if (strlen(whole) <= SMF_WIDEST_HEADLINE)
        return;
    const char *unscoped = smf_unscope_quoted(arena, whole);
    for (size_t width = SMF_WIDEST_NAME; width >= NARROWEST_NAME; width -= NARROWING) {
        *headline = smf_shorten_quoted(arena, unscoped, width);
        /* A reason reads better on a line of its own than beside a maimed name. */
        if (strlen(*headline) <= SMF_WIDEST_HEADLINE || split_at(arena, ": ", headline, note) ||
            split_at(arena, "; ", headline, note) ||
            (width <= NARROW_NAME && split_at(arena, ", ", headline, note)))
            return;
    }
    size_t length = SMF_WIDEST_HEADLINE - strlen("...");
    while (length && ((*headline)[length] & 0xc0) == 0x80)
        length--;
    *note = smf_join_clauses(arena, smf_shorten_quoted(arena, whole, SMF_WIDEST_NAME), *note);
    *headline = smf_format(arena, "%.*s...", (int)length, *headline);
}
