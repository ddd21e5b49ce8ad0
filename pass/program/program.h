/* PTX, decoded once: every operand is a typed slot, and every instruction has a handler. Nothing is
 * text any more, and nothing changes while a kernel runs. */
#ifndef SMF_PROGRAM_H
#define SMF_PROGRAM_H

#include "device.h"
#include "isa/instructions.h"
#include "model/unit.h"

enum {
    SMF_LANES = 32,
    SMF_LOAD_GROUPS = 8, /* at one time */
    SMF_SLOT_BYTES = SMF_LANES * 4,
    SMF_LARGEST_STACK = 512 * 1024, /* of one thread */
};
#define SMF_ALL_LANES UINT32_MAX

/* Declares `lane` as each set bit of the mask in turn. */
#define SMF_EACH_LANE(lane, mask)                                                                  \
    for (uint32_t lane##s_left = (mask), (lane) = 0;                                               \
         lane##s_left && ((lane) = (uint32_t)__builtin_ctz(lane##s_left), 1);                      \
         lane##s_left &= lane##s_left - 1)

static inline unsigned smf_first_lane(uint32_t lanes) {
    return (unsigned)__builtin_ctz(lanes);
}

enum smf_bank { SMF_REGISTERS, SMF_CONSTANTS };
enum smf_role { SMF_SOURCE = 1, SMF_RESULT = 2, SMF_BASE = 4 /* of an address; a source too */ };

/* One operand of all 32 lanes: uint32_t[32], uint64_t[32], or a predicate's mask. A type of less
 * than 32 bits has a uint32_t, whose upper bits mean nothing. */
struct smf_slot {
    uint32_t offset; /* in its bank; a multiple of SMF_SLOT_BYTES */
    uint8_t bank;
    uint8_t bytes; /* of a lane: 4, 8, or 0 for a predicate */
    uint8_t roles;
    uint8_t bits; /* of the instruction's type */
};

/* An operand in brackets. */
struct smf_address {
    int64_t displacement;
    uint32_t slot;    /* the index of its base among the instruction's */
    uint8_t space;    /* enum smf_state_space; a function's parameters count as local */
    bool is_in_frame; /* the displacement counts from the function's local memory */
    /* The shared variable that it is derived from on every path: its index in the code's, plus 1.
     */
    uint32_t variable;
    /* See load_groups.c. The distances are from the leader: its own has those of all the group. */
    uint8_t group; /* from 1; 0 for none */
    bool leads;
    int32_t least, most;
};

/* From the narrowest to the widest, so they can be compared. */
enum smf_scope { SMF_SCOPE_BLOCK, SMF_SCOPE_CLUSTER, SMF_SCOPE_GPU, SMF_SCOPE_SYSTEM };

enum smf_op_flag {
    /* Set by an instruction's family. */

    /* Its results are a function of its sources, and it does nothing else. The machine then
     * carries the marks, for which it may run the handler several times. */
    SMF_PURE = 1 << 0,
    SMF_CROSSES_LANES = 1 << 1, /* a pure one whose results depend on other lanes' sources */
    /* It may park lanes, or move them elsewhere. It writes only its own lanes of a result. */
    SMF_MAY_WAIT = 1 << 2,
    SMF_WHOLE_WARP = 1 << 3,     /* all 32 lanes must come: the machine waits for them */
    SMF_BRANCHES = 1 << 4,       /* to `targets` */
    SMF_ENDS = 1 << 5,           /* the next instruction does not follow, but for a guard */
    SMF_TOUCHES_SHARED = 1 << 6, /* also set by the decoder, where an address shows it */

    /* Set by the decoder. */
    SMF_GUARDED = 1 << 7,
    SMF_NEGATED = 1 << 8,   /* the guard is */
    SMF_BLENDS = 1 << 9,    /* lanes that do not run it must keep a result's old value */
    SMF_JOINS = 1 << 10,    /* other lanes may be waiting here */
    SMF_DECIDES = 1 << 11,  /* a result may reach a branch */
    SMF_INSERTED = 1 << 12, /* by the decoder, or by a rewrite */
    SMF_ANY_OP = 1 << 13,   /* on all */
};

/* From a .loc directive. */
struct smf_location {
    uint32_t file, line, column;
    const struct smf_location *inlined_at;
};

struct smf_warp;
struct smf_op;

/* Runs `op` for these lanes, of which there is at least one. It may write all 32 lanes of a result.
 * A result and a source have the same slot only where they are the same register. */
typedef void (*smf_handler)(struct smf_warp *warp, const struct smf_op *op, uint32_t lanes);

struct smf_op {
    smf_handler run;
    struct smf_slot *slots; /* in the order in which its family took them */
    uint16_t flags;
    uint16_t slot_count;
    uint32_t mode;    /* these two are its family's */
    const void *data; /* from smf_binder_alloc */
    struct smf_address *addresses;
    uint32_t index; /* in its code */
    uint8_t address_count;
    uint8_t order; /* enum smf_memory_order */
    uint8_t scope;
    struct smf_slot guard;

    /* Lanes that have parted run lowest rank first, and so meet again as early as they can. Lanes
     * that come back to the head of a loop have `loop_rank`, which is past all of its body. */
    uint32_t rank, loop_rank;
    uint32_t target_count;
    uint32_t *targets; /* indices in its code */

    const struct smf_form *form;
    const char *at;                      /* in the PTX */
    const struct smf_location *location; /* or NULL */
    const struct smf_code *code;
};

struct smf_parameter {
    const char *name;
    uint32_t offset, size; /* among the kernel's parameters, or in the function's local memory */
    struct smf_type type;
    bool is_array;
};

typedef SMF_VECTOR(struct smf_parameter) smf_parameters;

/* The ranks between which a register keeps its slot. */
struct smf_lifetime {
    uint32_t first_rank, last_rank;
};

/* A function. */
struct smf_code {
    const struct smf_function *function;
    struct smf_unit *unit;
    uint32_t number;      /* in its program */
    bool is_decoded;      /* until then only the above are set */
    const char *obstacle; /* why it could not be decoded, or NULL */

    SMF_VECTOR(struct smf_op) ops; /* the last is a `ret` of the decoder's */
    const uint8_t *constants;
    uint32_t register_bytes;
    uint32_t lasting_bytes; /* the first of those, whose values outlast a straight run of code */
    uint32_t local_bytes, local_align, parameter_bytes;
    smf_parameters parameters, results;
    smf_variables variables;               /* the shared ones that it names */
    SMF_VECTOR(struct smf_code *) callees; /* and those whose address it takes */
    bool calls_through_pointer, uses_heap;
    uint64_t specials; /* a bit for each enum smf_special that it reads */

    /* Only if the program `keeps_registers`: which of the PTX's each slot stands for. */
    uint32_t register_count;
    uint32_t **registers; /* see smf_register_behind */
    struct smf_lifetime *lifetimes;

    /* Zeros where they are not declared. */
    uint32_t required_block[3], largest_block[3], cluster[3];
    uint32_t most_registers, largest_cluster;
    bool needs_cluster;
};

/* Of a slot in the register bank. The guard comes after the op's last. */
static inline uint32_t smf_register_behind(const struct smf_op *op, size_t slot) {
    return op->code->registers[op->index][slot];
}

/* Those up to SMF_NCLUSTERID are followed by their y and z. Those are tested as ranges, so their
 * order is relied on. */
enum smf_special {
    SMF_TID = 0,
    SMF_NTID = 3,
    SMF_CTAID = 6,
    SMF_NCTAID = 9,
    SMF_CLUSTER_CTAID = 12,
    SMF_CLUSTER_NCTAID = 15,
    SMF_CLUSTERID = 18,
    SMF_NCLUSTERID = 21,
    SMF_LANEID = 24,
    SMF_WARPID,
    SMF_NWARPID,
    SMF_SMID,
    SMF_NSMID,
    SMF_GRIDID,
    SMF_LANEMASK_EQ,
    SMF_LANEMASK_LT,
    SMF_LANEMASK_LE,
    SMF_LANEMASK_GT,
    SMF_LANEMASK_GE,
    SMF_CLUSTER_CTARANK,
    SMF_CLUSTER_NCTARANK,
    SMF_IS_EXPLICIT_CLUSTER,
    SMF_DYNAMIC_SMEM_SIZE,
    SMF_TOTAL_SMEM_SIZE,
    SMF_AGGR_SMEM_SIZE,
    SMF_RESERVED_BEGIN,
    SMF_RESERVED_END,
    SMF_RESERVED_CAP,
    SMF_RESERVED_0,
    SMF_RESERVED_1, /* where cooperative groups keep the barriers of several warps */
    SMF_CLOCK,
    SMF_CLOCK_HIGH,
    SMF_WORKSPACE_HIGH, /* %envreg1 and 2, where cooperative groups find the grid's barrier */
    SMF_WORKSPACE_LOW,
    SMF_ALWAYS_ZERO,
    SMF_SPECIAL_COUNT,
};

/* Generic addresses of the other state spaces. No host has memory there. */
#define SMF_WINDOW_BYTES ((uint64_t)1 << 32)
/* Its low half is no offset, so that a generic address that is taken for one shows. */
#define SMF_SHARED_BASE ((uint64_t)0x100e << 28)
#define SMF_LOCAL_BASE ((uint64_t)0x102 << 32)
#define SMF_CONSTANT_BASE ((uint64_t)0x104 << 32)
#define SMF_PARAMETER_BASE ((uint64_t)0x106 << 32)
#define SMF_FUNCTION_BASE ((uint64_t)0x108 << 32)

/* A .global or .const variable. */
struct smf_global {
    const char *name;
    uint64_t size, align;
    bool is_constant, is_managed;
    /* Set by whoever places it. */
    uint8_t *bytes;   /* zeros at first */
    uint64_t address; /* in its own state space */
};

/* PTX that goes before the instruction at `at`, or in its place. A cure is tried in this way. */
struct smf_rewrite {
    const char *at, *text;
    bool replaces;
};

struct smf_instruction_set; /* see program/binder.h */

struct smf_program_settings {
    const struct smf_instruction_set *instructions;
    enum smf_simd simd;
    void (*place)(void *context, struct smf_global *variable);
    void *context;
    bool places_externs;  /* that no unit defines */
    bool keeps_registers; /* for an analysis of the data flow */
    /* Its functions get addresses that none has in an ordinary program, whose pointers it may meet.
     */
    bool shifts_functions;
    const struct smf_rewrite *rewrites;
    size_t rewrite_count;
};

/* Links units that were read from PTX. This does no work yet, and all of it goes into `arena`. */
struct smf_program *smf_program_open(struct smf_arena *arena, struct smf_unit *const *units,
                                     size_t count, const struct smf_program_settings *settings);

/* Of a function that `unit` defines. */
struct smf_code *smf_program_code(struct smf_program *program, struct smf_unit *unit,
                                  const struct smf_function *function);
void smf_program_decode(struct smf_program *program, struct smf_code *code);

/* The function at this address, or NULL. */
const struct smf_code *smf_program_code_at(const struct smf_program *program, uint64_t address);

/* The functions that a call through a pointer can reach. */
void smf_program_visit_targets(struct smf_program *program,
                               void (*visit)(void *context, struct smf_code *code), void *context);

/* Places it, and gives it its initial value. NULL if no unit defines it. */
const struct smf_global *smf_program_global(struct smf_program *program, const char *name);

/* Why a variable could not be given its initial value, or NULL. */
const char *smf_program_obstacle(const struct smf_program *program);

/* Whether some way leads from one op to another of its function. It allocates for the search. */
bool smf_op_leads_to(struct smf_arena *arena, const struct smf_op *from, const struct smf_op *to);
/* Whether the op is in a loop, and in a branch that a round of that loop need not take. */
bool smf_loop_can_skip(struct smf_arena *arena, const struct smf_op *op);
/* Of the loops around the op. One round may take several, as compilers lay out its blocks. */
uint32_t smf_count_jumps_back(struct smf_arena *arena, const struct smf_op *op);

/* Of `location`, a frame of the instruction; failing that, of the instruction in the PTX. */
struct smf_site smf_op_site(const struct smf_op *op, const struct smf_location *location);

#endif
