/* The data flow of one function's registers.
 *
 * A use sees the last definition since the last label, or else a merge of all of the register's
 * definitions. Compilers write nearly SSA, so that loses little and needs no control-flow graph. */
#ifndef SMF_REGISTERS_H
#define SMF_REGISTERS_H

#include "ptx/instruction.h"
#include "ptx/value.h"
#include "support/arena.h"

/* In one function. Real ones have some ten thousand. */
enum { SMF_MOST_REGISTERS = 1 << 24 };

/* A node's index, or a register's with SMF_ANY_DEFINITION added. */
typedef uint32_t smf_step_input;
#define SMF_ANY_DEFINITION 0x80000000U
/* The second is an index such as %tid.x: unknown, but 0 in the first thread of every launch. */
enum { SMF_UNKNOWN_INPUT = 1, SMF_INDEX_INPUT = 2 };

/* Start with `arena` set. The vectors keep their room from one function to the next. */
struct smf_registers {
    struct smf_arena *arena;
    SMF_VECTOR(struct smf_register_node) nodes;
    SMF_VECTOR(struct smf_register) registers; /* as far as the highest one in use */
    uint32_t declared;
    uint32_t block;
    smf_step_input recent_constants[61]; /* by their value, modulo a prime */
};

void smf_registers_start(struct smf_registers *registers);
void smf_registers_label(struct smf_registers *registers);

smf_step_input smf_registers_constant(struct smf_registers *registers, int64_t number);
smf_step_input smf_registers_fixed(struct smf_registers *registers, struct smf_ptx_value value);
smf_step_input smf_registers_compute(struct smf_registers *registers, struct smf_ptx_step step,
                                     smf_step_input a, smf_step_input b);

/* A call's result is unknown until it is bound: to `value` as it is, or, given an argument, to the
 * same offset from that. */
smf_step_input smf_registers_result(struct smf_registers *registers);
void smf_registers_bind_result(struct smf_registers *registers, smf_step_input result,
                               struct smf_ptx_value value, const smf_step_input *argument);

smf_step_input smf_registers_read(struct smf_registers *registers, uint32_t index);
void smf_registers_write(struct smf_registers *registers, uint32_t index, smf_step_input input,
                         bool is_predicated);

/* Works out every value. Calls `examined` for each root whose low bits the function looks at. */
void smf_registers_solve(struct smf_registers *registers, struct smf_arena *scratch,
                         void (*examined)(void *context, uint32_t root), void *context);
const struct smf_ptx_value *smf_registers_value(const struct smf_registers *registers,
                                                smf_step_input input);
/* An integer's value in the first thread, once solved. */
struct smf_offset smf_registers_first_value(const struct smf_registers *registers,
                                            smf_step_input input);

#endif
