/* The state of reading one function's body. */
#ifndef SMF_BODY_H
#define SMF_BODY_H

#include "ptx/module.h"

/* An operand that is an access if its register turns out to hold a shared address. */
struct smf_ptx_use {
    smf_input input;
    uint8_t shift;
    struct smf_access access;
    struct smf_ptx_place place;
};

struct smf_ptx_argument {
    smf_input input;
    struct smf_ptx_root *parameter;
    uint8_t doubts;
};

struct smf_body {
    struct smf_ptx_module *module;
    struct smf_arena *arena;
    const struct smf_meaning *meaning; /* of the current instruction */
    SMF_VECTOR(struct smf_ptx_argument) arguments;
    struct smf_names stack_slots; /* their registers, by offset */
    /* While a branch to a later label is open, the code at hand may be passed over. */
    struct smf_names labels;
    size_t open_branches;
};

/* body.c: enum smf_doubt for the current instruction. */
uint8_t smf_body_doubts(const struct smf_body *body);

/* effects.c: adds the input's current instruction to the function's data flow. */
void smf_body_add_instruction(struct smf_body *body);

#endif
