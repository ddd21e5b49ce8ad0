/* One run of one block or cluster. The machine only executes, and tells its listeners. */
#ifndef SMF_MACHINE_H
#define SMF_MACHINE_H

#include "ptx/program.h"
#include "report/launch.h"
#include "simulate/value.h"

/* As on Hopper, a shared address has its block's rank in the cluster above its window offset. */
enum { SMF_RANK_SHIFT = 24, SMF_OFFSET_MASK = (1 << SMF_RANK_SHIFT) - 1 };

/* A variable in the window. Offsets include the reserved bytes. */
struct smf_place {
    struct smf_variable *variable;
    uint32_t offset;
    uint32_t size; /* of a dynamic one: the launch's bytes, or else the most that one can ask */
    bool is_dynamic;
};

/* What all runs of a kernel share. */
struct smf_kernel {
    struct smf_unit *unit;
    struct smf_program *program;
    struct smf_arena *arena;   /* lasts until the kernel has been reported */
    struct smf_arena *scratch; /* reset by whoever uses it */
    const struct smf_function *function;
    struct smf_code *code;
    struct smf_map codes; /* by function */
    SMF_VECTOR(struct smf_code *) planned;
    struct smf_target target;
    struct smf_launch given;             /* by the user or a host, or declared by the kernel */
    SMF_VECTOR(struct smf_place) places; /* by address */
    const uint32_t *place_of;            /* by a variable's index in the unit: 1 + its place */
    uint32_t static_bytes, dynamic_offset, window_bytes;
    const struct smf_subscription *subscriptions; /* see simulate/events.h */
    size_t subscription_count;
    bool has_dynamic, has_given_contents;
    unsigned guessed;     /* of smemfix_guess */
    uint64_t first_steps; /* of the first run that completed */
    bool has_completed;   /* a run, so a later one may stop once it is astray */
    bool runs_everything; /* even the instructions that only feed global memory */
    uint64_t steps;       /* of all runs so far */
};

/* What one run is given. */
struct smf_trial {
    uint32_t block[3], grid[3], cluster[3];
    bool is_shape_certain;
    bool must_fit;    /* another shape will do, so the run may stop at an overrun */
    unsigned guesses; /* which way of making up data and arguments */
    /* For trying a cure: see simulate/order/cures.h. NULL in an ordinary run. */
    const struct smf_cure *cure;
};

/* Bytes with their enum smf_taint, and for each word the `variable` of an address stored there. */
struct smf_memory {
    uint8_t *bytes, *taints;
    uint16_t *tags; /* or the origin of an unwritten value */
    size_t size;
    bool has_tags;
};

struct smf_frame {
    struct smf_code *code;
    struct smf_value *registers;
    uint64_t base; /* in local memory */
    struct smf_frame *caller;
    const struct smf_op *call;
    unsigned depth;
};

enum smf_path_state {
    SMF_READY,
    SMF_MEETING, /* at a warp-wide instruction, until its other lanes come */
    SMF_WAITING, /* at a barrier, until smf_path_pass */
    SMF_POLLING, /* its instruction is tried again whenever the machine has made progress */
};

/* Lanes of a warp that are at the same instruction. */
struct smf_path {
    uint32_t lanes; /* 0 if this one is not in use */
    enum smf_path_state state;
    const struct smf_op *op;
    struct smf_frame *frame;
    struct smf_join *join; /* where its lanes will meet the others again, or NULL */
    uint32_t awaited;      /* the lanes that it needs, when SMF_MEETING */
    uint64_t progress_seen;
};

struct smf_warp {
    struct smf_block *block;
    uint32_t index; /* in the machine; a thread's number is 32 times this, plus its lane */
    uint32_t index_in_block;
    uint32_t alive;  /* lanes that exist and have not exited */
    uint32_t in_use; /* which of `paths` */
    struct smf_path paths[SMF_LANES];
    struct smf_join *joins;
    struct smf_memory local;
    bool is_local_steered;
    bool has_polled; /* it has read memory that another thread may change under it */
};

struct smf_block {
    uint32_t rank;
    struct smf_warp *warps;
    uint32_t warp_count, live_warps;
};

/* A read of bytes that nothing had written. */
struct smf_origin {
    const struct smf_op *op;
    const struct smf_warp *warp;
    uint32_t lanes, size;
    uint32_t addresses[SMF_LANES];
    bool is_guessed;
};

struct smf_machine {
    struct smf_kernel *kernel;
    struct smf_arena *arena; /* lasts for this run */
    struct smf_trial trial;
    struct smf_block *blocks;
    struct smf_warp *warps;
    uint32_t block_count, warp_count;
    struct smf_inputs *inputs; /* see simulate/inputs.h */
    struct smf_sync *sync;     /* see simulate/sync.h */
    struct smf_outcome *outcome;
    void **listeners; /* the state of each subscription */
    const struct smf_path *running;
    const char *rule;      /* of the listener that is being told */
    uint64_t steps, bytes; /* spent so far */
    uint64_t most_steps;
    uint64_t patience; /* after this many steps, guessed loops are left early */

    /* Grows whenever something happens that could end a wait. */
    uint64_t progress;
    /* Nothing else can run, so a wait that may fail should. */
    bool is_impatient;
    bool is_watched;   /* a loop has polled shared memory in this round */
    uint64_t wakings;  /* of paths that waited */
    bool assumes_grid; /* it has read the grid's size, which is all that the launch omits */
    bool is_stopped;
    bool uses_reserved; /* the bytes before the variables */
    bool must_restart;  /* with every instruction, to see where a loaded value goes */
    /* The run is no longer one that an input could give, so nothing more is claimed. */
    bool is_astray;

    /* Sets of places, by smf_place_bit. */
    uint64_t steered; /* a guess decided whether something was written there */
    uint64_t unsure;  /* and that guess may be outside the kernel's contract */
    uint64_t blurred; /* something was written there at an unknown address */
    uint64_t filled;  /* either of those, by more than atomics that keep what they find */
    uint64_t written;
    uint32_t tickets;         /* drawn by atomics on global memory */
    struct smf_memory shared; /* the blocks' windows, one after the other */
    uint8_t *touched;         /* for each word of the window: 1 if read, and 2 if written */
    SMF_VECTOR(const struct smf_origin *) origins;
    struct smf_join *spare_joins;
    SMF_VECTOR(struct smf_frame *) spare_frames;
    uint64_t *spare_lanes;
    size_t spare_lane_count;
};

/* One instruction, for the lanes of a path whose guard holds. There is at least one. */
struct smf_step {
    struct smf_machine *machine;
    struct smf_warp *warp;
    struct smf_path *path;
    struct smf_frame *frame;
    const struct smf_op *op;
    uint32_t lanes;
    bool is_guessed; /* a guess decided that it runs */
    bool is_chosen;  /* and the kernel's contract may rule that guess out */
    bool is_sized;   /* a made-up size decided which threads run it */
    bool has_jumped;
};

/* values.c */

/* Room for an operand that is not a register. */
struct smf_scratch {
    struct smf_value value;
    uint64_t lanes[SMF_LANES];
};

const struct smf_value *smf_read_other(const struct smf_step *step, const struct smf_term *term,
                                       struct smf_scratch *scratch);

/* With the term's number added, so an address in brackets too. */
SMF_INLINE const struct smf_value *
smf_read(const struct smf_step *step, const struct smf_term *term, struct smf_scratch *scratch) {
    if (term->kind == SMF_TERM_REGISTER && !term->number)
        return &step->frame->registers[term->index];
    if (term->kind != SMF_TERM_NUMBER)
        return smf_read_other(step, term, scratch);
    scratch->value = (struct smf_value){.scalar = (uint64_t)term->number};
    return &scratch->value;
}

/* `scalar` has the lanes in which the predicate holds, after any `!`. */
struct smf_value smf_read_predicate(const struct smf_step *step, const struct smf_term *term);

/* Each writes the step's lanes, and does nothing if the term is no register. */
void smf_write(const struct smf_step *step, const struct smf_term *term,
               const struct smf_value *value);
void smf_write_predicate(const struct smf_step *step, const struct smf_term *term, uint32_t holds,
                         struct smf_marks marks);
/* Makes up all of the instruction's results. */
void smf_write_unknown(const struct smf_step *step);

/* The first term of that comma-separated operand; an SMF_TERM_NONE if there is none. */
const struct smf_term *smf_term_at(const struct smf_op *op, unsigned position);

/* paths.c
 *
 * When an instruction's function returns, its path goes on to the next instruction, unless the
 * function has set the path's state to SMF_WAITING or SMF_POLLING. For an instruction that may
 * wait, the step has all of the path's lanes. */

/* Sends a waiting path on to its next instruction. */
void smf_path_pass(struct smf_machine *machine, struct smf_path *path);

/* A step for a path that waits, as for writing its results. */
struct smf_step smf_path_step(struct smf_machine *machine, struct smf_warp *warp,
                              struct smf_path *path);

/* Lanes that skipped a branch wait where it ends. This lets those among `wanted` go on alone, as a
 * GPU does when the others cannot proceed. Returns the lanes that it released. */
uint32_t smf_release_lanes(struct smf_machine *machine, struct smf_warp *warp, uint32_t wanted);

/* machine.c */

/* Ends the run, which is then "partial" for this reason. */
void smf_stop(struct smf_machine *machine, const char *reason);

/* Ends all claims. The run goes on only to show that it ends. */
void smf_go_astray(struct smf_machine *machine);

/* Ends all claims, and makes the kernel "partial" for this reason. The run goes on. */
void smf_lose_track(struct smf_machine *machine, const char *format, ...) SMF_PRINTF(2, 3);

/* What the kernel did shows that a guess was outside its contract. Ends all claims, and takes back
 * those that hung on a guess. */
void smf_break_contract(struct smf_machine *machine);

/* A guess with these taints has decided whether something is written to the places. */
void smf_steer_places(struct smf_machine *machine, uint64_t places, unsigned taints);

/* Zeroed, and counted against the run's budget of memory. */
void *smf_machine_alloc(struct smf_machine *machine, size_t count, size_t size);
/* The same, but it starts with a copy of the old bytes. */
void *smf_machine_grow(struct smf_machine *machine, const void *old, size_t old_size, size_t size);

/* The outcome lasts as long as the kernel. May be called while another run is finishing. */
struct smf_outcome *smf_machine_run(struct smf_kernel *kernel, const struct smf_trial *trial);

static inline uint32_t smf_thread_of(const struct smf_warp *warp, unsigned lane) {
    return (warp->index * SMF_LANES) + lane;
}

static inline uint32_t smf_first_thread(const struct smf_step *step) {
    return smf_thread_of(step->warp, smf_first_lane(step->lanes));
}

static inline bool smf_is_at_exit(const struct smf_path *path) {
    enum smf_action action = path->op->form->action;
    return action == SMF_DO_EXIT || (action == SMF_DO_RETURN && !path->frame->caller);
}

static inline uint64_t smf_variable_bit(const struct smf_variable *variable) {
    return variable->storage == SMF_DYNAMIC ? 1 : (uint64_t)2 << (variable->index % 63);
}

/* Of every place, for NULL. */
static inline uint64_t smf_place_bit(const struct smf_place *place) {
    return place ? smf_variable_bit(place->variable) : UINT64_MAX;
}

static inline void smf_blur(struct smf_machine *machine, uint64_t places) {
    machine->blurred |= places;
    machine->filled |= places;
}

/* Whether it is an atomic that leaves garbage where it finds garbage. `and` can clear bits. */
static inline bool smf_accumulates(const struct smf_op *op) {
    enum smf_operation operation = op->form->operation;
    return op->form->action == SMF_DO_ATOMIC && operation != SMF_INT_EXCH &&
           operation != SMF_INT_CAS && operation != SMF_INT_AND;
}

static inline uint64_t smf_frame_end(const struct smf_frame *frame) {
    return frame->base + ((frame->code->frame_bytes + 15) & ~(uint64_t)15);
}

/* Whether such an instruction can end another thread's wait. */
static inline bool smf_may_signal(enum smf_action action) {
    return action == SMF_DO_CALL || (action >= SMF_DO_BARRIER && action != SMF_DO_FENCE &&
                                     action != SMF_DO_ASYNC_COPY && action != SMF_DO_ASYNC_GROUP);
}

/* Whether a path can pause at such an instruction. */
static inline bool smf_may_wait(enum smf_action action) {
    return action >= SMF_DO_SHUFFLE && action != SMF_DO_ASYNC_COPY &&
           (action < SMF_DO_MATRIX || action > SMF_DO_MOVE_FRAGMENT);
}

#endif
