/* A PTX module as a unit, and the state of reading it. Shared by the files of this folder. */
#ifndef SMF_PTX_MODULE_H
#define SMF_PTX_MODULE_H

#include "model/unit.h"
#include "ptx/editor.h"
#include "ptx/forms.h"
#include "ptx/registers.h"
#include "ptx/statements.h"

/* The whole input, which may hold several modules. */
struct smf_ptx_input {
    struct smf_arena *arena;
    struct smf_text text;
    struct smf_lexer lexer;
    struct smf_instruction instruction;
    struct smf_forms forms;
    smf_edits edits;
    size_t *newlines_before; /* for each stretch of the text; made on demand */
};

/* Every origin in the unit is, or starts with, one of these. */
struct smf_ptx_place {
    const char *at;
    const struct smf_ptx_function *function;
    struct smf_source_position source;
};

struct smf_ptx_function {
    struct smf_ptx_place place;
    struct smf_function *node;
    const char *start; /* of its definition */
    const char *brace; /* that opens its body */
    bool is_address_taken;
    bool is_pending; /* the module has a body for it, which is yet to be solved */
    bool may_end_thread;
    smf_step_input result_register; /* SMF_UNKNOWN_INPUT without one */
    SMF_VECTOR(struct smf_ptx_root *) parameters;
    struct smf_ptx_value result; /* once it is solved */
};

/* Where an address starts: a variable or a function's parameter. */
struct smf_ptx_root {
    struct smf_variable *variable; /* NULL for a parameter */
    struct smf_summary summary;    /* of a parameter */
    uint32_t id;                   /* its index in the module's roots */
    uint32_t parameter;            /* 1 for the first; 0 for a variable */
};

/* One statement, which may declare several variables. */
struct smf_ptx_statement {
    struct smf_text text;    /* without its semicolon */
    struct smf_text linkage; /* where absent, these are empty at the place where they would go */
    struct smf_text align;   /* the number */
    const char *first_name;
    const struct smf_ptx_function *function;
    SMF_VECTOR(struct smf_ptx_variable *) variables;
    bool is_edited;
};

struct smf_ptx_variable {
    struct smf_ptx_place place;
    struct smf_variable *variable;
    struct smf_ptx_statement *statement;
    struct smf_ptx_root *root;
    struct smf_text name, dimensions;
    uint64_t element_size;
    const struct smf_ptx_function *last_user;
    struct smf_ptx_variable *earlier; /* declaration of the same variable */
    bool is_realigned, is_made_dynamic;
};

/* A variable of another state space, outside any function. */
struct smf_ptx_declaration {
    const char *statement; /* after its linkage */
    const char *name;
    bool has_linkage, is_external;
};

struct smf_ptx_module {
    struct smf_unit unit; /* first, so that the format's functions can get here from it */
    struct smf_ptx_input *input;
    const char *arch;

    bool has_percent_symbols; /* else a name with a % is a register */
    bool has_sized_extern;
    struct smf_scopes scopes;
    struct smf_names source_files; /* by number */
    struct smf_names declarations; /* each is a struct smf_ptx_declaration */
    SMF_VECTOR(struct smf_ptx_statement *) statements;
    SMF_VECTOR(struct smf_ptx_root *) roots;
    struct smf_function *any_pointer_target;
    SMF_VECTOR(struct smf_ptx_held *) held; /* see other_variables.c */

    /* The function whose body is being read. */
    struct smf_ptx_function *function;
    struct smf_registers registers;
    struct smf_body *body; /* keeps its room for the next function, as the registers do */
    SMF_VECTOR(struct smf_body *) postponed;
    size_t waiting_nodes; /* theirs */
    bool last_kernel_met_shared;
};

/* reader.c */

/* Moves past what cuobjdump prints before a module. Returns false at the end of the input. */
bool smf_ptx_find_module(struct smf_ptx_input *input);
/* Reads up to the next module. A fault is left in the lexer. */
void smf_ptx_read_module(struct smf_ptx_module *module);
/* The directive that says what a statement is; a declaration may put .align before it. */
struct smf_text smf_ptx_statement_kind(const struct smf_lexer *lexer);
/* Whether the current token can only start a statement outside a function. */
bool smf_ptx_at_module_statement(const struct smf_lexer *lexer);
/* Passes over a directive that does not concern shared memory, known or not. */
void smf_ptx_skip_directive(struct smf_ptx_module *module);

/* variables.c */

/* Returns `size` times each dimension, so 0 if one is left open. Extends `text` over them. */
uint64_t smf_ptx_read_dimensions(struct smf_lexer *lexer, uint64_t size, struct smf_text *text);
/* After `linkage`, which is empty if the statement has none. */
void smf_ptx_read_shared(struct smf_ptx_module *module, struct smf_text linkage);

/* other_variables.c */

/* After `linkage`, which is empty if the statement has none. */
void smf_ptx_read_other_variables(struct smf_ptx_module *module, struct smf_text linkage);
/* Once the module has been read. */
void smf_ptx_find_holders(struct smf_ptx_module *module);
/* For struct smf_format. */
bool smf_ptx_can_empty(struct smf_unit *unit, const struct smf_holder *holder);
void smf_ptx_empty(struct smf_unit *unit, const struct smf_holder *holder);

/* functions.c */

/* At .entry or .func. */
void smf_ptx_read_function(struct smf_ptx_module *module, struct smf_text linkage);
/* At a string. */
void smf_ptx_note_pragma(const struct smf_ptx_module *module, struct smf_ptx_function *function);
/* At .reg or .param, in a body. */
void smf_ptx_read_registers(struct smf_ptx_module *module);
struct smf_ptx_root *smf_ptx_add_root(struct smf_ptx_module *module, uint32_t parameter);
struct smf_ptx_root *smf_ptx_parameter(struct smf_ptx_module *module,
                                       struct smf_ptx_function *function, size_t index);
/* The function of this name, or a stand-in for a table that holds functions' addresses. */
struct smf_ptx_function *smf_ptx_declare_function(struct smf_ptx_module *module,
                                                  struct smf_text name);
/* ptxas charges whoever takes an address as if it made the call. */
void smf_ptx_take_address(struct smf_ptx_module *module, struct smf_ptx_function *taker,
                          struct smf_ptx_function *function);

/* body.c: at the opening brace. */
void smf_ptx_read_body(struct smf_ptx_module *module);

/* solve.c: at the end of the module. */
void smf_ptx_solve_postponed(struct smf_ptx_module *module);

/* locate.c */
struct smf_site smf_ptx_locate(struct smf_unit *unit, const void *origin);
struct smf_site smf_ptx_position(struct smf_ptx_input *input, const char *at);

#endif
