/* What a kernel reads from outside: its arguments and global memory, as given or as made up. */
#ifndef SMF_INPUTS_H
#define SMF_INPUTS_H

#include "simulate/machine.h"

/* Where each state space lies among the generic addresses. The low half of a generic shared address
 * is no window offset, as on a GPU. */
#define SMF_SHARED_BASE UINT64_C(0x7f0040000000)
#define SMF_LOCAL_BASE UINT64_C(0x7e0000000000)
#define SMF_PARAMETER_BASE UINT64_C(0x7d0000000000)
#define SMF_FUNCTION_BASE UINT64_C(0x7c0000000000)
#define SMF_SYMBOL_BASE UINT64_C(0x400000000000)
#define SMF_BUFFER_BASE UINT64_C(0x100000000000)
enum { SMF_SPACE_BYTES = 1 << 28, SMF_BUFFER_SHIFT = 32 };

/* The ways of making up what is not given, for a trial's `guesses`. */
enum {
    SMF_TAME_GUESSES,
    SMF_SMALL_GUESSES,
    SMF_LARGE_GUESSES,
    SMF_WILD_GUESSES,
    SMF_GUESSES_COUNT
};
enum { SMF_SMALL_SIZE = 2 };

/* With arguments given, these guesses are of the lengths that the kernel loads. */
static inline bool smf_stretches_lengths(const struct smf_machine *machine) {
    unsigned guesses = machine->trial.guesses;
    return (guesses == SMF_SMALL_GUESSES || guesses == SMF_LARGE_GUESSES) &&
           machine->kernel->given.arguments_text;
}

static inline enum smf_state_space smf_space_of(uint64_t generic) {
    enum { NEAR = 1 << 20 }; /* so that a negative index stays an index */
    if (generic - SMF_SHARED_BASE + NEAR < SMF_SPACE_BYTES)
        return SMF_IN_SHARED;
    if (generic - SMF_LOCAL_BASE < SMF_SPACE_BYTES)
        return SMF_IN_LOCAL;
    return generic - SMF_PARAMETER_BASE < SMF_SPACE_BYTES ? SMF_IN_PARAMETER : SMF_IN_GLOBAL;
}

/* A hash that reads as an ordinary floating-point number. */
struct smf_real_shape {
    uint64_t free, fixed;
};

static inline struct smf_real_shape smf_real_shape(const struct smf_machine *machine,
                                                   unsigned width) {
    uint64_t is_signed = machine->trial.guesses == SMF_WILD_GUESSES;
    if (width == 64)
        return (struct smf_real_shape){smf_ones(53) | is_signed << 63, (uint64_t)0x3fe << 52};
    return (struct smf_real_shape){smf_ones(24) | is_signed << 31, 0x3f000000};
}

SMF_INLINE uint64_t smf_shape_real(struct smf_real_shape shape, uint64_t seed) {
    uint64_t product = (uint64_t)(uint32_t)(seed + (seed >> 32)) * 0x9e3779b1U;
    return ((product ^ product >> 23) & shape.free) | shape.fixed;
}

static inline uint64_t smf_made_up_real(const struct smf_machine *machine, uint64_t seed,
                                        unsigned width) {
    return smf_shape_real(smf_real_shape(machine, width), seed);
}

/* launch.c */

/* Why the given launch does not fit the kernel, or NULL. */
const char *smf_launch_misfit(struct smf_kernel *kernel);

/* inputs.c */

struct smf_inputs *smf_inputs_make(struct smf_machine *machine);

/* Reads `size` bytes into `term` of the step, `skip` bytes after the generic address of a parameter
 * or of global memory. `result` brings its room for lanes. */
void smf_inputs_load(const struct smf_step *step, const struct smf_term *term,
                     const struct smf_value *address, uint64_t skip, unsigned size,
                     struct smf_value *result);

/* After a store there, a buffer's given contents no longer hold. */
void smf_inputs_forget(struct smf_machine *machine, const struct smf_value *address,
                       uint32_t lanes);

/* The tensor map that the launch gives at this generic address, or NULL. */
const struct smf_tensor_map *smf_inputs_tensor_map(const struct smf_machine *machine,
                                                   uint64_t address);

#endif
