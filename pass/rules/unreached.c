#include "rules/unreached.h"

#include "rules/phrases.h"

#include <string.h>

smf_lines smf_unreached_lines(struct smf_arena *arena, const struct smf_loaded_kernel *kernel) {
    smf_lines lines = {0};
    struct smf_names seen = {0};
    /* The lines that were reached go first, and only into `seen`. */
    for (int wants_reached = 1; wants_reached >= 0; wants_reached--)
        SMF_EACH (instance, kernel->instances)
            SMF_EACH (op, (*instance)->code->ops) {
                if (!(op->flags & SMF_TOUCHES_SHARED) ||
                    (*instance)->reached[op->index] != wants_reached)
                    continue;
                struct smf_site site = smf_op_site(op, smf_own_frame(op));
                if (!site.file)
                    continue;
                const char *key = smf_format(arena, "%s:%u", site.file, site.line);
                void **slot = smf_names_slot(arena, &seen, key, strlen(key));
                if (!*slot && !wants_reached)
                    SMF_PUSH(arena, lines, (smemfix_line){site.file, site.line});
                *slot = arena;
            }
    return lines;
}
