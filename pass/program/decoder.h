/* The state of a program, and of decoding one of its functions. Shared by this folder's files. */
#ifndef SMF_DECODER_H
#define SMF_DECODER_H

#include "program/binder.h"
#include "ptx/module.h"

enum { SMF_MOST_PARTS = 32 };

/* One spelling, split at its dots. */
struct smf_opcode {
    struct smf_form form;
    size_t part_count; /* 0 if it has too many */
    struct smf_text parts[SMF_MOST_PARTS];
    uint8_t types[SMF_MOST_PARTS];
    const struct smf_instruction_row *last_row; /* that bound it; NULL at first */
};

/* A variable that has its memory, and is yet to get its initial value. */
struct smf_unfilled {
    struct smf_global *variable;
    struct smf_ptx_module *module;
    const struct smf_declarator *declarator;
};

struct smf_program {
    struct smf_arena *arena, *scratch;
    struct smf_program_settings settings;
    SMF_VECTOR(struct smf_ptx_module *) modules;
    struct smf_names opcodes;
    struct smf_map code_of, global_of;
    SMF_VECTOR(struct smf_code *) codes;
    SMF_VECTOR(struct smf_unfilled) unfilled;
    const char *obstacle;
    struct smf_instruction *rewritten;
};

struct smf_label {
    uint32_t op;
    SMF_VECTOR(struct smf_text) targets; /* of a .branchtargets */
};

struct smf_jump {
    uint32_t *target;
    struct smf_text label;
    const struct smf_label_scope *scope;
};

/* What a name in a function stands for. */
struct smf_declared {
    struct smf_term term;
    uint64_t element_size;
    uint32_t count; /* of a vector register's members */
};

/* A parameter that is a register, and so is copied from or to local memory. */
struct smf_register_parameter {
    struct smf_term place, value;
    bool is_result;
};

/* An instruction that the decoder puts after the one that it is binding. */
struct smf_follower {
    const char *opcode;
    struct smf_term terms[2];
};

/* Until the registers are allocated, a slot's offset is its virtual register's number. */
struct smf_decoder {
    struct smf_program *program;
    struct smf_ptx_module *module;
    struct smf_arena *arena; /* for this function only */
    struct smf_code *code;
    struct smf_lexer lexer;
    struct smf_scopes scopes; /* a local binding's `first_register` is an index in `declared` */
    SMF_VECTOR(struct smf_declared) declared;
    SMF_VECTOR(struct smf_register_parameter) register_parameters;
    struct smf_map own_variables; /* the function's shared ones, by where their name is declared */
    struct smf_map variable_numbers, callees;
    struct smf_statements statements; /* each label is a struct smf_label */
    struct smf_label *last_label;
    SMF_VECTOR(struct smf_jump) jumps;
    struct smf_names locations; /* the latest at each file, line and column */
    const struct smf_location *location;
    const char *at;
    bool is_rewriting;

    uint32_t register_count; /* the first is the carry flag */
    SMF_VECTOR(uint32_t) temporaries;
    SMF_VECTOR(uint32_t) named_variables; /* by op: the shared one whose address it takes, plus 1 */
    struct smf_names constant_offsets;
    SMF_VECTOR(uint32_t) constants;
    SMF_VECTOR(struct smf_term) terms;
    SMF_VECTOR(struct smf_decoded_block) blocks;
};

/* modifiers.c */

enum smf_scalar smf_scalar_named(struct smf_text word);
struct smf_opcode *smf_opcode_entry(struct smf_program *program, struct smf_spelling spelling);

/* declarations.c */

enum { SMF_MOST_ARRAY_DIMENSIONS = 8 };

struct smf_qualifiers {
    enum smf_scalar type;
    uint32_t count; /* .v4 gives 4 */
    uint64_t align;
    bool is_register, is_managed;
    enum smf_state_space space;
};

struct smf_declarator {
    struct smf_qualifiers qualifiers;
    struct smf_text name;
    uint32_t range;                                           /* N of name<N> */
    uint64_t dimensions[SMF_MOST_ARRAY_DIMENSIONS + 1], size; /* a vector's count is the last */
    size_t dimension_count;
    bool is_array;
    const char *initializer; /* or NULL */
};

struct smf_qualifiers smf_read_qualifiers(struct smf_lexer *lexer);
/* Through its initializer, if it has one. */
struct smf_declarator smf_read_declarator(struct smf_lexer *lexer,
                                          const struct smf_qualifiers *qualifiers);
/* Returns its offset. */
uint32_t smf_reserve_local(struct smf_decoder *decoder, uint64_t size, uint64_t align);
void smf_read_heading(struct smf_decoder *decoder);
void smf_read_declarations(struct smf_decoder *decoder);

/* literals.c: a floating-point literal, with any sign. Consumes nothing if there is none. */
bool smf_read_real(struct smf_lexer *lexer, struct smf_term *term);
/* The bits of a literal as this type. Returns false if it can be none. */
bool smf_literal_bits(const struct smf_term *term, enum smf_scalar type, uint64_t *bits);

/* symbols.c */

/* A function, or a variable outside any; the term is SMF_TERM_OTHER for anything else. */
struct smf_declared smf_resolve_symbol(struct smf_program *program, struct smf_ptx_module *module,
                                       struct smf_text name);
struct smf_declared smf_place_global(struct smf_program *program, struct smf_ptx_module *module,
                                     const struct smf_declarator *declarator);
/* The definition that a shared variable is linked to, which may be itself. */
struct smf_variable *smf_link_shared(const struct smf_program *program,
                                     struct smf_variable *variable);

/* initializers.c */
void smf_fill_globals(struct smf_program *program);

/* terms.c: leaves the operands in the decoder's `terms`, and returns the guard. */
struct smf_term smf_decode_terms(struct smf_decoder *decoder, const struct smf_lexer *lexer,
                                 const struct smf_instruction *instruction);

/* binder.c: appends the op, and any that it needs around it. `guard` may be NULL. */
void smf_emit(struct smf_decoder *decoder, struct smf_spelling spelling,
              const struct smf_term *terms, size_t count, const struct smf_term *guard);
/* The same for an instruction of the decoder's own, with two operands. */
void smf_insert(struct smf_decoder *decoder, const char *opcode, struct smf_term first,
                struct smf_term second, const struct smf_term *guard);

/* operands.c: "ld.local.b32" or "st.local.b32", for a register or a literal. */
const char *smf_copy_opcode(struct smf_decoder *decoder, const struct smf_term *value, bool stores);

/* flow.c */

struct smf_decoded_block {
    uint32_t first, end; /* of its ops */
    SMF_VECTOR(uint32_t) successors, predecessors;
};

/* Finds the decoder's blocks, and gives each op its ranks. */
void smf_rank_ops(struct smf_decoder *decoder);

/* provenance.c */
void smf_trace_addresses(struct smf_decoder *decoder);
void smf_trace_decisions(struct smf_decoder *decoder);

/* load_groups.c */
void smf_group_loads(struct smf_decoder *decoder);

/* registers.c */
void smf_allocate_registers(struct smf_decoder *decoder);

#endif
