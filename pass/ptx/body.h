/* One function's body, as its data flow needs it. */
#ifndef SMF_BODY_H
#define SMF_BODY_H

#include "ptx/module.h"

/* When an instruction runs. Each label and each transfer of control starts a new position. */
struct smf_ptx_moment {
    uint32_t position;
    smf_step_input guard; /* 0 without a predicate */
    bool is_negated;
};

/* An operand that is an access if its register turns out to hold a shared address. */
struct smf_ptx_use {
    smf_step_input input;
    struct smf_ptx_moment moment;
    const struct smf_table_row *described; /* the instruction, if the operand may be a descriptor */
    struct smf_traced_access access;
    struct smf_ptx_place place;
    smf_step_input stored; /* the first value of a plain store; else 0 */
};

struct smf_ptx_label {
    uint32_t position;
    size_t next_transfer;
};

/* A branch, a call or an end. */
struct smf_ptx_transfer {
    enum smf_action action;
    struct smf_ptx_moment moment;
    struct smf_text label_name;
    const struct smf_label_scope *scope;
    struct smf_ptx_label label;      /* its position is 0 if it is not known */
    struct smf_ptx_function *callee; /* NULL for a call through a pointer */
    smf_step_input result;           /* 0 without one */
    size_t first_argument, argument_count;
};

struct smf_body {
    struct smf_ptx_module *module;
    struct smf_ptx_function *function;
    struct smf_registers registers; /* the module's, once the body has been read */
    SMF_VECTOR(struct smf_ptx_use) uses;
    SMF_VECTOR(struct smf_ptx_transfer) transfers;
    SMF_VECTOR(smf_step_input) arguments;
    uint32_t position;

    /* While it is read. */
    struct smf_arena *arena;
    const struct smf_form *form;  /* of the current instruction */
    struct smf_names stack_slots; /* their registers, by offset */
    struct smf_statements statements;
    /* A kernel is only skimmed for its calls, until it comes upon shared memory. */
    bool is_skimming, has_met_shared;
};

/* effects.c: adds the input's current instruction to the function's data flow. */
void smf_body_add_instruction(struct smf_body *body);

/* body.c: counts the instruction that starts there as one that may access shared memory. */
void smf_body_count_access(const struct smf_body *body, const char *at);

/* solve.c: gives the module the body's accesses, now or once its callees are solved. */
void smf_body_finish(struct smf_body *body);

#endif
