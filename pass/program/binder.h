/* How a family of instructions gives each of them a handler.
 *
 * A family's `bind` takes the modifiers and the operands that it understands. If it returns NULL,
 * leaves any, or takes one that is not there, the next row for that opcode is tried; and if none
 * is left, the instruction fails any launch that reaches it. So nothing is ever skipped, and `bind`
 * need not check what it takes. */
#ifndef SMF_BINDER_H
#define SMF_BINDER_H

#include "program/program.h"
#include "ptx/lexer.h"

// clang-format off
/* The order is relied on: the types from SMF_E4M3 to SMF_E2M1 are tested as a range. */
enum smf_scalar {
    SMF_NO_TYPE, SMF_PRED,
    SMF_B1, SMF_B8, SMF_B16, SMF_B32, SMF_B64, SMF_B128,
    SMF_U2, SMF_U4, SMF_U8, SMF_U16, SMF_U32, SMF_U64, SMF_U16X2,
    SMF_S2, SMF_S4, SMF_S8, SMF_S16, SMF_S32, SMF_S64, SMF_S16X2,
    SMF_F16, SMF_F16X2, SMF_BF16, SMF_BF16X2, SMF_TF32, SMF_F32, SMF_F32X2, SMF_F64,
    SMF_E4M3, SMF_E5M2, SMF_E3M2, SMF_E2M3, SMF_E2M1, SMF_UE8M0, SMF_UE4M3,
    SMF_E4M3X2, SMF_E5M2X2, SMF_E3M2X2, SMF_E2M3X2, SMF_E2M1X2, SMF_UE8M0X2,
    SMF_SCALAR_COUNT,
};
// clang-format on

/* Of all its parts together; 1 for a predicate. */
unsigned smf_bits_of(enum smf_scalar type);
bool smf_is_signed(enum smf_scalar type); /* an integer with a sign */
bool smf_is_real(enum smf_scalar type);

enum smf_term_kind {
    SMF_TERM_SINK,
    SMF_TERM_REGISTER,
    SMF_TERM_INTEGER, /* also the address of a function, a global or a constant */
    SMF_TERM_SINGLE,  /* `number` has the bits of a float */
    SMF_TERM_DOUBLE,
    SMF_TERM_SPECIAL,   /* `index` is an enum smf_special */
    SMF_TERM_SHARED,    /* `index` is the variable's in the code's */
    SMF_TERM_LOCAL,     /* in the function's local memory, as are the parameters of calls */
    SMF_TERM_PARAMETER, /* of the kernel */
    SMF_TERM_OTHER,     /* a label, or a name that nothing defines */
};

/* An operand as it is written, or one member of a list. `number` is added to what it names. */
struct smf_term {
    uint8_t kind;
    uint8_t bits;  /* of a register */
    uint8_t space; /* enum smf_state_space, of a variable */
    bool is_address, is_listed, is_negated;
    uint16_t position; /* the members of {a, b}, (a, b) and a|b have the same */
    uint32_t index;
    uint32_t size; /* of a local variable or a parameter */
    int64_t number;
    struct smf_text name;
    struct smf_text selector; /* as "b0" of a video instruction's "%r1.b0" */
    struct smf_code *function;
};

struct smf_binder {
    struct smf_op op; /* `bind` may set its flags, mode, data, order and scope */
    enum smf_simd simd;
    struct smf_code *code; /* its heading has been read */
    struct smf_decoder *decoder;
    uint32_t used_bytes; /* as in struct smf_statements */

    /* The rest is the binder's own. */
    const struct smf_opcode *opcode;
    uint32_t taken; /* a bit for each part of the opcode */
    const struct smf_term *terms;
    size_t term_count, next;
    bool has_failed;
    SMF_VECTOR(struct smf_slot) slots;
    SMF_VECTOR(struct smf_address) addresses;
    SMF_VECTOR(struct smf_follower) followers;
    uint32_t named_variable;
};

struct smf_instruction_row {
    const char *opcode; /* its first parts, as "add" or "cp.async.bulk"; NULL ends a table */
    smf_handler (*bind)(struct smf_binder *binder);
};

struct smf_instruction_set {
    const struct smf_instruction_row *const *families; /* NULL ends them */
    smf_handler unsupported;                           /* its op's `data` is the reason, or NULL */
};

/* Modifiers, in any order. */

bool smf_take(struct smf_binder *binder, const char *modifier);
/* Of words between spaces, as in "rn rz rm rp", the index of the first that is there; else -1. */
int smf_take_one(struct smf_binder *binder, const char *modifiers);
/* These give the first that is left, so "cvt.f32.s8" gives F32 and then S8. */
enum smf_scalar smf_take_type(struct smf_binder *binder);
enum smf_state_space smf_take_space(struct smf_binder *binder); /* generic if there is none */
/* N of a modifier such as "x4" or "2d"; 0 if there is none. */
unsigned smf_take_number(struct smf_binder *binder, const char *prefix, const char *suffix);
/* As "m16n8k8" or "m8n8", where k is 0. */
bool smf_take_shape(struct smf_binder *binder, unsigned *m, unsigned *n, unsigned *k);
/* Sets the op's order and scope, to these where they are not given. */
void smf_take_order(struct smf_binder *binder, enum smf_memory_order order, enum smf_scope scope);
/* Cache operators, eviction priorities and prefetch sizes, none of which changes a result. Returns
 * whether .L2::cache_hint was among them, which adds a last operand. */
bool smf_take_hints(struct smf_binder *binder);
/* For an instruction that is refused in all its forms. */
void smf_take_rest(struct smf_binder *binder);

/* Operands, from left to right, with lists flattened. A tensor's coordinates are a list after its
 * address. */

/* NULL past the last. */
const struct smf_term *smf_peek(const struct smf_binder *binder);
/* How many members the next operand has left; 0 past the last. */
size_t smf_members(const struct smf_binder *binder);

/* Each adds a slot to the op; .b128 adds two of 64 bits, the low one first. Literals, symbols,
 * special registers, `!p`, `_` and registers that are wider than the type are all dealt with. */
void smf_source(struct smf_binder *binder, enum smf_scalar type);
void smf_result(struct smf_binder *binder, enum smf_scalar type);
void smf_updated(struct smf_binder *binder, enum smf_scalar type); /* read, and then written */
/* Adds an address, and a slot for its base. */
void smf_address(struct smf_binder *binder, enum smf_state_space space);
/* Adds no slot. */
int64_t smf_immediate(struct smf_binder *binder);
void smf_skip(struct smf_binder *binder);
/* A label, or the name of a list of them, as the op's targets. */
void smf_targets(struct smf_binder *binder);

/* Slots that no operand gives: for one that is left out, and for the carry flag, a predicate. */
void smf_implied_source(struct smf_binder *binder, enum smf_scalar type, uint64_t bits);
void smf_implied_result(struct smf_binder *binder, enum smf_scalar type);
void smf_carry_flag(struct smf_binder *binder, unsigned roles);

/* An argument or result of a call, as a place in local memory. A register is copied by way of one.
 */
struct smf_parameter_place smf_passed(struct smf_binder *binder, enum smf_role role);

/* Zeroed, and as lasting as the program. */
void *smf_binder_alloc(struct smf_binder *binder, size_t count, size_t size);

#endif
