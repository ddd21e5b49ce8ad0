/* What is known of a register's contents, and how PTX's arithmetic changes it. */
#ifndef SMF_PTX_VALUE_H
#define SMF_PTX_VALUE_H

#include "isa/offset.h"

/* A register that may hold more addresses than this is followed for the first ones only. */
enum { SMF_MOST_ROOTS = 4 };

/* All zeros is "nothing yet". Without roots it is an integer, and `offset` is its value. */
struct smf_ptx_value {
    struct smf_offset offset;
    uint32_t roots[SMF_MOST_ROOTS];
    struct smf_encoding encoding;
    uint8_t root_count;
    bool is_known;
    bool has_variable; /* among its roots; a parameter may well be a plain number */
    bool uncertain;    /* it may hold something else instead */
};

/* The order is relied on: those from SMF_STEP_EITHER on do not compute their result. */
enum smf_step_kind {
    SMF_STEP_FIXED, /* no inputs */
    SMF_STEP_COPY,
    SMF_STEP_COMPUTE, /* `detail` is an enum smf_operation */
    SMF_STEP_COMPARE, /* `detail` has the outcomes for which it holds */
    SMF_STEP_CONVERT, /* to `detail` bits */
    SMF_STEP_EITHER,
    SMF_STEP_RELOAD,  /* from a stack slot, which something unseen may have changed */
    SMF_STEP_THROUGH, /* a call's result: the second input's offset and encoding, on the first */
};

/* How a value comes from one or two others. */
struct smf_ptx_step {
    uint8_t kind, detail;
    struct smf_width width;
};

static inline struct smf_ptx_value smf_ptx_integer(struct smf_offset offset) {
    return (struct smf_ptx_value){.offset = offset, .is_known = true};
}

/* Weakens `*value` to cover `also`. Returns whether it changed. */
bool smf_ptx_value_join(struct smf_ptx_value *value, const struct smf_ptx_value *also);

/* `result` must be neither of the inputs. Returns the input whose low bits it shows, if any. */
const struct smf_ptx_value *smf_ptx_compute(struct smf_ptx_step step, const struct smf_ptx_value *a,
                                            const struct smf_ptx_value *b,
                                            struct smf_ptx_value *result);

#endif
