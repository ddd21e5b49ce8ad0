/* Goes through a function's body, for the data flow and for the decoder alike. */
#ifndef SMF_STATEMENTS_H
#define SMF_STATEMENTS_H

#include "ptx/instruction.h"
#include "ptx/scope.h"

/* From a .loc directive; `line` is 0 without one. */
struct smf_source_position {
    uint32_t file, line, column;
};

/* A label is local to its braces, and may be used before it is seen. */
struct smf_label_scope {
    struct smf_label_scope *outer;
    struct smf_names labels;
};

/* Start with the first three set, and the lexer at the opening brace. */
struct smf_statements {
    struct smf_lexer *lexer;
    struct smf_scopes *scopes;
    struct smf_instruction *instruction;
    struct smf_label_scope *scope;
    size_t depth;
    struct smf_source_position source, inlined_at; /* of the last .loc */
    const char *last_location; /* where that one stands, or a later one that was passed over */
    bool is_in_assembly;
    /* A compiler may widen a load, and say by a pragma which bytes the source reads. This has a bit
     * for each, or is 0. The second is for the instruction that is yet to come. */
    uint32_t used_bytes, next_used_bytes;
};

enum smf_statement {
    SMF_AT_END, /* the lexer is at the closing brace, or has an error */
    SMF_AT_INSTRUCTION,
    SMF_AT_LABEL, /* its name is the instruction's opcode */
    SMF_AT_LOCATION,
    SMF_AT_DIRECTIVE, /* any other, which the caller must consume */
};

/* Opens and closes the scopes on its way. */
enum smf_statement smf_next_statement(struct smf_statements *statements);

/* Gives a meaning to the label that was just read. */
void smf_define_label(struct smf_statements *statements, void *label);
/* NULL if no scope around has it. */
void *smf_find_label(const struct smf_label_scope *scope, struct smf_text name);

#endif
