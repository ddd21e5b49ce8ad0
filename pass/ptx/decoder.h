/* The state of decoding one function. Shared by program.c and terms.c. */
#ifndef SMF_DECODER_H
#define SMF_DECODER_H

#include "ptx/module.h"
#include "ptx/program.h"

struct smf_program {
    struct smf_ptx_module *module;
    struct smf_names forms;
    struct smf_map own_variables; /* of functions, by where their name is declared */
    struct smf_map function_numbers;
    SMF_VECTOR(const struct smf_function *) functions;
};

struct smf_label {
    uint32_t op;
    SMF_VECTOR(struct smf_text) targets; /* of a .branchtargets */
};

struct smf_jump {
    struct smf_term *term;
    struct smf_text label;
    const struct smf_label_scope *scope;
};

struct smf_decoder {
    struct smf_program *program;
    struct smf_arena *arena;
    struct smf_code *code;
    struct smf_lexer lexer;
    struct smf_scopes scopes; /* a local binding's `first_register` is an index in `declared` */
    SMF_VECTOR(struct smf_declared {
        struct smf_term term;
        uint64_t element_size;
    })
    declared;
    struct smf_statements statements; /* each label is a struct smf_label */
    struct smf_label *last_label;
    SMF_VECTOR(struct smf_jump) jumps;
    struct smf_names locations; /* the latest at each file, line and column */
    const struct smf_location *location;
};

/* Fills in the guard and the terms of `op`, whose form is known. */
void smf_decode_terms(struct smf_decoder *decoder, const struct smf_instruction *instruction,
                      struct smf_op *op);

#endif
