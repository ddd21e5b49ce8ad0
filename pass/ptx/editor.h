/* Changes declarations, and no other byte. */
#ifndef SMF_EDITOR_H
#define SMF_EDITOR_H

#include "model/unit.h"
#include "ptx/lexer.h"

struct smf_edit {
    struct smf_text old;
    const char *replacement;
    size_t order;
};

typedef SMF_VECTOR(struct smf_edit) smf_edits;

struct smf_ptx_input;
struct smf_ptx_module;

/* Adds an edit, with a copy of `replacement`. */
void smf_ptx_replace(struct smf_ptx_input *input, struct smf_text old, const char *replacement);

/* For struct smf_format. They only mark the declaration. */
void smf_ptx_make_dynamic(struct smf_unit *unit, struct smf_variable *variable);
void smf_ptx_set_alignment(struct smf_unit *unit, struct smf_variable *variable);

/* For struct smf_format too. */
void smf_ptx_pad(struct smf_unit *unit, const struct smf_function *kernel);

/* Turns the module's marks into the input's edits. */
void smf_ptx_collect_edits(struct smf_ptx_module *module);

/* The edited text, with a NUL after it. Sorts the edits. */
struct smf_text smf_apply_edits(struct smf_arena *arena, struct smf_text text, smf_edits *edits);

#endif
