/* The state of a trace, shared by the files of this folder. */
#ifndef SMF_FACTS_H
#define SMF_FACTS_H

#include "llvm/flow/certainty.h"
#include "llvm/flow/pointers.h"

/* These keep the work linear in the uses. What lies beyond them is not followed. */
enum { SMF_DEEPEST_SHAPE = 3, SMF_FARTHEST_POSITION = 4096, SMF_MOST_FACTS_AT_A_PLACE = 64 };

/* A place may have a few facts freely. Beyond those, the module has an allowance. */
enum { SMF_FREE_FACTS_AT_A_PLACE = 4, SMF_MOST_FURTHER_FACTS = 1 << 18 };

enum smf_shape_kind {
    SMF_IS_ADDRESS,   /* the value is the address, in `encoding` */
    SMF_IN_AGGREGATE, /* the value has a member at `position` of shape `inner` */
    SMF_IN_MEMORY,    /* the value points to memory with something of shape `inner` there */
};

/* How a value carries an address. Interned, so shapes are compared as pointers. */
struct smf_pointer_shape {
    struct smf_position position;
    const struct smf_pointer_shape *inner;
    uint64_t inner_bytes;
    uint16_t kind;
    uint16_t depth;
    struct smf_encoding encoding;
};

/* Where an address starts: a variable, or a parameter that callers fill in one shape. */
struct smf_root {
    struct smf_summary summary;    /* of a parameter */
    struct smf_variable *variable; /* NULL for a parameter */
    bool heeds_branches;           /* some rule may object to one of its accesses */
    LLVMValueRef parameter;
    const struct smf_pointer_shape *shape;
    SMF_VECTOR(struct smf_fact_call) callers;
    SMF_VECTOR(struct smf_root *) passed_for;
    SMF_VECTOR(struct smf_fact *) outcomes;
};

enum smf_place_kind {
    SMF_AT_VALUE,
    SMF_AT_MERGE,     /* of a stack slot's definitions */
    SMF_AT_RESULT,    /* an outcome: the function returns it */
    SMF_AT_PARAMETER, /* an outcome: the function stores it through this parameter */
};

struct smf_fact_place {
    enum smf_place_kind kind;
    LLVMValueRef value;
    const struct smf_definition *merge;
};

struct smf_carried {
    struct smf_root *root;
    const struct smf_pointer_shape *shape;
    struct smf_offset offset; /* of the address from its root */
    bool uncertain;           /* the place may hold something else instead */
};

/* A place carries an address. There is one fact for each place, root and shape. */
struct smf_fact {
    struct smf_fact_place place;
    struct smf_carried carried;
    struct smf_fact *next; /* at the same value */
    bool is_queued;
    bool was_followed; /* so its uses are recorded already */
};

/* An argument that enters a function. */
struct smf_fact_call {
    struct smf_fact *argument;
    LLVMValueRef instruction;
    struct smf_root *parameter;
    struct smf_summary *summary; /* the argument's, once it is needed */
};

/* An access, with its offset counted from the fact's. */
struct smf_fact_use {
    struct smf_fact *fact;
    struct smf_traced_access access;
    LLVMValueRef function;       /* noted while the instruction is still in the processor's cache */
    struct smf_summary *summary; /* the one that it belongs to, once it is needed */
};

struct smf_ir_flow {
    struct smf_arena *arena;
    struct smf_arena *scratch; /* for one step */
    struct smf_module *module;
    struct smf_slots slots;
    struct smf_integers integers;
    struct smf_certainties certainties;
    size_t further_facts;
    struct smf_names shapes;
    struct smf_map facts;         /* by value or merge */
    struct smf_map return_counts; /* by function */
    SMF_VECTOR(struct smf_fact *) pending;
    SMF_VECTOR(struct smf_fact *) merged; /* facts that need not come in by every way */
    SMF_VECTOR(struct smf_fact_use) uses;
    SMF_VECTOR(struct smf_fact_call) calls;
};

const struct smf_pointer_shape *smf_address_shape(struct smf_ir_flow *flow,
                                                  struct smf_encoding encoding);

/* `like` at another position, in an aggregate or in memory. NULL if that is out of reach. */
const struct smf_pointer_shape *smf_moved_shape(struct smf_ir_flow *flow,
                                                const struct smf_pointer_shape *like,
                                                enum smf_shape_kind kind, struct smf_position by);

/* The shape of a container that has a value of `type` and `shape` put at `position`, or NULL. */
const struct smf_pointer_shape *smf_shape_after_insert(struct smf_ir_flow *flow,
                                                       enum smf_shape_kind kind,
                                                       struct smf_position position,
                                                       LLVMTypeRef type,
                                                       const struct smf_pointer_shape *shape);

/* The shape of the value of `type` at `position` in a container, or NULL if it carries nothing. */
const struct smf_pointer_shape *smf_shape_after_extract(struct smf_ir_flow *flow,
                                                        const struct smf_pointer_shape *container,
                                                        struct smf_position position,
                                                        LLVMTypeRef type);

struct smf_fact *smf_find_fact(const struct smf_ir_flow *flow, struct smf_fact_place place,
                               const struct smf_carried *like);

/* Adds or weakens a fact, and queues it if it changed. Does nothing if the shape is NULL. */
void smf_carry_to(struct smf_ir_flow *flow, struct smf_fact_place place,
                  struct smf_carried carried);
void smf_carry(struct smf_ir_flow *flow, LLVMValueRef value, struct smf_carried carried);

/* Records what `instruction` does with the fact's address. */
void smf_record_access(struct smf_ir_flow *flow, struct smf_fact *fact, LLVMValueRef instruction,
                       struct smf_traced_access access);
/* The same, where the fact may be a matrix descriptor. Returns whether it is one. */
bool smf_record_descriptor(struct smf_ir_flow *flow, struct smf_fact *fact,
                           LLVMValueRef instruction, const struct smf_form *form,
                           struct smf_encoding encoding);
void smf_record_effect(struct smf_ir_flow *flow, struct smf_root *root, enum smf_effect effect);

static inline struct smf_fact_place smf_at_value(LLVMValueRef value) {
    return (struct smf_fact_place){.kind = SMF_AT_VALUE, .value = value};
}

static inline struct smf_carried smf_reshaped(struct smf_carried carried,
                                              const struct smf_pointer_shape *shape) {
    carried.shape = shape;
    return carried;
}

static inline bool smf_is_plain_address(const struct smf_pointer_shape *shape) {
    return shape->kind == SMF_IS_ADDRESS && !shape->encoding.shift;
}

#endif
