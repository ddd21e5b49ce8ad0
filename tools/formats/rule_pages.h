#ifndef SMF_RULE_PAGES_H
#define SMF_RULE_PAGES_H

#include "support/arena.h"

/* The rule's section of the manual, as Markdown and without its heading; or NULL. */
const char *rule_page(struct smf_arena *arena, const char *rule);

#endif
