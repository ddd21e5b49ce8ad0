/* The one table of PTX's instructions: what each does, and what it needs of a shared operand. It
 * serves PTX, inline assembly, the simulator and, by way of their opcodes, NVVM intrinsics. */
#ifndef SMF_INSTRUCTIONS_H
#define SMF_INSTRUCTIONS_H

#include "isa/integer.h"

#include <stddef.h>

/* With its modifiers, as in "ld.shared.v4.f32". Not terminated. */
struct smf_spelling {
    const char *text;
    size_t length;
};

/* The order is relied on: the groups below are tested as ranges, so a new action goes among its
 * kin. */
enum smf_action {
    SMF_DO_UNKNOWN,
    SMF_DO_NOTHING, /* a hint */
    SMF_DO_OPAQUE,  /* its results come from its own lane's inputs, in a way that is not followed */
    SMF_DO_INTEGER, /* the form's `operation`, on integers or predicates */
    SMF_DO_FLOAT,   /* the same, on floating-point numbers */
    SMF_DO_MOVE,    /* copies, packs or unpacks */
    SMF_DO_CONVERT,
    SMF_DO_COMPARE,
    SMF_DO_SELECT,
    SMF_DO_CONVERT_ADDRESS,
    SMF_DO_TEST_ADDRESS,
    SMF_DO_MAP_ADDRESS,
    SMF_DO_RANK_OF_ADDRESS,
    SMF_DO_FETCH, /* from a texture or surface, or another source of unknown data */
    SMF_DO_LOAD,
    SMF_DO_STORE,
    SMF_DO_ATOMIC,
    SMF_DO_BRANCH,
    SMF_DO_BRANCH_INDEXED,
    SMF_DO_CALL,
    SMF_DO_RETURN,
    SMF_DO_EXIT,
    SMF_DO_TRAP,
    SMF_DO_ACTIVE_MASK,
    /* From here on, an instruction concerns other threads. */
    SMF_DO_SHUFFLE,
    SMF_DO_VOTE,
    SMF_DO_MATCH,
    SMF_DO_REDUCE,
    SMF_DO_ELECT,
    SMF_DO_MATRIX, /* on registers of the whole warp */
    SMF_DO_LOAD_MATRIX,
    SMF_DO_STORE_MATRIX,
    SMF_DO_MOVE_FRAGMENT, /* wmma.load and wmma.store */
    SMF_DO_WARP_BARRIER,
    SMF_DO_BARRIER,
    SMF_DO_CLUSTER_BARRIER,
    SMF_DO_FENCE,
    SMF_DO_MBARRIER,
    SMF_DO_ASYNC_COPY,
    SMF_DO_ASYNC_ARRIVE,
    SMF_DO_ASYNC_GROUP, /* commits or awaits copies or wgmma */
    SMF_DO_ASYNC_STORE, /* st.async, red.async and st.bulk */
    SMF_DO_BULK_COPY,
    SMF_DO_TENSOR_COPY,
    SMF_DO_TENSOR_MAP,
    SMF_DO_WGMMA,
    SMF_DO_TCGEN05,
    SMF_DO_CANCEL_CLUSTER,
    SMF_ACTION_COUNT,
};

/* The order is relied on: integers come first, and floating types last. */
enum smf_type_kind {
    SMF_TYPE_NONE,
    SMF_TYPE_UNSIGNED, /* untyped bits too */
    SMF_TYPE_SIGNED,
    SMF_TYPE_PREDICATE,
    SMF_TYPE_FLOAT, /* f32 and f64 */
    SMF_TYPE_OTHER, /* packed, or a smaller floating-point type */
};

struct smf_type {
    uint8_t kind, bits;
};

/* The order is relied on: those up to SMF_IN_CLUSTER may be shared memory. */
enum smf_state_space {
    SMF_IN_GENERIC,
    SMF_IN_SHARED,
    SMF_IN_CLUSTER,
    SMF_IN_GLOBAL,
    SMF_IN_LOCAL,
    SMF_IN_CONSTANT,
    SMF_IN_PARAMETER,
};

/* The outcomes for which a comparison holds. */
enum { SMF_LESS = 1, SMF_EQUAL = 2, SMF_GREATER = 4, SMF_UNORDERED = 8 };

enum smf_memory_order {
    SMF_WEAK,
    SMF_VOLATILE,
    SMF_RELAXED,
    SMF_ACQUIRE,
    SMF_RELEASE,
    SMF_ACQUIRE_RELEASE, /* .sc too */
};

/* Modifiers that the simulator tests often. For any other, there is smf_spelling_has. */
enum smf_modifier {
    SMF_HI = 1 << 0,
    SMF_WIDE = 1 << 1,
    SMF_SATURATE = 1 << 2,
    SMF_WRAP = 1 << 3,
    SMF_TO = 1 << 4,
    SMF_UP = 1 << 5,
    SMF_DOWN = 1 << 6,
    SMF_BUTTERFLY = 1 << 7,
    SMF_ALL = 1 << 8,
    SMF_ANY = 1 << 9,
    SMF_BALLOT = 1 << 10,
    SMF_TRANSPOSE = 1 << 11,
    SMF_ARRIVE = 1 << 12,
    SMF_ALIGNED = 1 << 13,
    SMF_TOWARD_ZERO = 1 << 14, /* these four round to an integer */
    SMF_FLOOR = 1 << 15,
    SMF_CEILING = 1 << 16,
    SMF_NEAREST = 1 << 17,
    SMF_INEXACT = 1 << 18, /* an approximation, or a rounding other than the usual one */
    SMF_PERMUTE_MODE = 1 << 19,
    SMF_SYNC = 1 << 20,
};

/* An opcode, decoded. */
struct smf_form {
    struct smf_spelling spelling;
    const struct smf_table_row *row; /* NULL if the instruction is not known */
    enum smf_action action;
    enum smf_operation operation; /* its own, or a modifier's as in atom.add and setp.lt.and */
    struct smf_type type;         /* the last that it names, which is that of its inputs */
    struct smf_type first_type;   /* of the result, in cvt and set */
    uint8_t spaces[2];            /* enum smf_state_space; a copy names its destination first */
    uint8_t count;                /* .v4 and .x4 give 4 */
    uint8_t comparison;
    uint8_t order; /* enum smf_memory_order */
    uint32_t modifiers;
    uint16_t m, n, k;
};

/* The form refers to the spelling's text. */
struct smf_form smf_form_decode(struct smf_spelling spelling);

/* Of an instruction that is known, without its modifiers: "ld", "cp.async.bulk". */
const char *smf_form_name(const struct smf_form *form);

static inline struct smf_width smf_form_width(const struct smf_form *form) {
    return (struct smf_width){form->type.bits, form->type.kind == SMF_TYPE_SIGNED,
                              (form->modifiers & SMF_WRAP) != 0};
}

/* Whether it starts with these whole dot-separated parts. */
bool smf_spelling_is(struct smf_spelling spelling, const char *parts);
/* Whether one of the parts after the first is `modifier`. */
bool smf_spelling_has(struct smf_spelling spelling, const char *modifier);

/* What an instruction does through an address, if that is a shared one. */
struct smf_demand {
    const char *name; /* for messages: "st", "cp.async.bulk.tensor"; NULL if it is not known */
    uint64_t size;    /* 0 when not known */
    uint32_t align;   /* a power of two */
    bool reads, writes;
    bool is_advisory; /* the alignment is documented, but working code falls short of it */
};

/* Through the bracketed operand number `index`, counting from 0. `byte_count` is the operand after
 * the first run of addresses if that is known, else 0. */
struct smf_demand smf_form_demand(const struct smf_form *form, unsigned index, uint64_t byte_count);

/* Whether its unbracketed operands may be matrix descriptors. */
bool smf_form_takes_descriptors(const struct smf_form *form);

#endif
