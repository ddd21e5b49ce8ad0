/* What a listener says of one run. simulate/search.h decides which claims become findings. */
#ifndef SMF_CLAIMS_H
#define SMF_CLAIMS_H

#include "simulate/events.h"

enum smf_claim_kind {
    SMF_REMARK, /* a note */
    /* With a guessed shape, it is reported if every shape that fits the kernel gives it. */
    SMF_FAULT,
    /* A wrong shape would cause it too. It is reported if no shape fits, and all give it. */
    SMF_MISFIT,
};

/* Another instruction that a claim concerns, unless `op` is NULL. */
struct smf_mention {
    const struct smf_op *op;
    const char *message;
};

struct smf_claim {
    enum smf_claim_kind kind;
    const struct smf_op *op;       /* NULL for the kernel as a whole */
    const struct smf_op *other;    /* NULL, or with `op` what tells this claim from others */
    const struct smf_place *place; /* or NULL */
    bool is_guessed;               /* so it is a warning at most */
    bool is_doubtful;              /* the same, since it need not go wrong on every GPU */
    bool needs_order;              /* it is dropped if its line is in a race */
    bool is_race;
    /* Strings are copied. */
    struct smf_mention mentions[2];
    const char *advice; /* what to do; it follows the launch in the message */
    smemfix_witness witness;
    const struct smf_symptom *symptom; /* or NULL; see simulate/order/cures.h */

    /* Set by smf_claim. */
    const char *rule, *message;
    bool assumes_grid;
    SMF_VECTOR(const struct smf_op *) calls; /* that led to a running `op`, innermost first */
    struct smf_trial trial;
};

struct smf_outcome {
    struct smf_trial trial;
    SMF_VECTOR(struct smf_claim *) claims;
    struct smf_names claimed;
    const char *shortfall;  /* why the run was partial, or NULL */
    const char *cap;        /* which claims it had no room for, or NULL */
    const char *excuse;     /* of a search: what it put down to a guess, or NULL */
    bool reads_axis[3];     /* of the thread's index */
    bool has_tested_data;   /* and not only settings or sizes */
    bool has_guessed;       /* a path */
    bool wants_other_data;  /* to see a bound, or to tell two values apart */
    bool has_overrun;       /* on a guess, which the kernel's contract must then rule out */
    bool wants_small_sizes; /* to see whether a race needs large ones */
    bool wants_many_tiles;  /* for a loop with a barrier, whose length is loaded */
    bool was_astray, broke_contract, has_trapped, is_stuck;
    uint32_t dynamic_bytes_used;
    SMF_VECTOR(smemfix_span) spans;
};

/* The same for the instructions of one source line that is inlined at one place. */
uint64_t smf_line_key(const struct smf_op *op);

/* The claim of the same rule about the same source lines, or NULL. */
const struct smf_claim *smf_outcome_find(const struct smf_outcome *outcome,
                                         const struct smf_claim *like);
void smf_outcome_add(struct smf_arena *arena, struct smf_outcome *outcome, struct smf_claim *claim);

/* Whether the running rule may still claim something of these source lines. Ask this first. */
bool smf_may_claim(struct smf_machine *machine, const struct smf_op *op,
                   const struct smf_op *other);

/* The message says what happens, to which thread and where; the launch is added to it. Returns the
 * kept claim, which the listener may amend until it has finished. */
struct smf_claim *smf_claim(struct smf_machine *machine, struct smf_claim claim, const char *format,
                            ...) SMF_PRINTF(3, 4);

/* The innermost frame of the instruction that is not in a library's header; NULL without lines. */
const struct smf_location *smf_own_frame(const struct smf_kernel *kernel, const struct smf_op *op);

/* Whether it is a line of the user's, and not of a toolkit's or library's header. */
bool smf_is_own_frame(const struct smf_kernel *kernel, const struct smf_op *op,
                      const struct smf_location *frame);

int64_t smf_offset_in(const struct smf_place *place, uint32_t address);

/* Whether an access can be told as an index. A wider one is more likely a vector of elements. */
static inline bool smf_is_element(const struct smf_place *place, int64_t offset, uint64_t size) {
    return size && size <= 8 && offset % (int64_t)size == 0 &&
           (place->is_dynamic || place->size % size == 0);
}

/* Parts of messages, which last for the run. */

/* "thread (3,1)", with " of block 1" in a cluster. */
const char *smf_say_thread(struct smf_machine *machine, uint32_t thread);
/* The variable's own name, without its function's. */
const char *smf_say_place(struct smf_machine *machine, const struct smf_place *place);
/* "tile[260]" for elements of `size` bytes, or "byte 1041 of 'tile'". */
const char *smf_say_address(struct smf_machine *machine, const struct smf_place *place,
                            uint32_t address, uint64_t size);
/* "kernel.cu:12", or "line 80" of the input. */
const char *smf_say_line(struct smf_machine *machine, const struct smf_op *op);
/* The same, lasting as long as the kernel. */
const char *smf_kernel_line(const struct smf_kernel *kernel, const struct smf_op *op);

/* "thread 4 writes tile[260]", with the instruction if it is no plain load or store. */
const char *smf_say_touch(const struct smf_touch *touch, unsigned lane);

/* A claim about one lane of an access, which a wrong shape could cause too. */
struct smf_claim smf_misfit_at(const struct smf_touch *touch, unsigned lane, const char *advice);

/* With this one thread, to which smf_witness_add adds another. */
smemfix_witness smf_witness(const struct smf_machine *machine, uint32_t thread, uint32_t address,
                            uint64_t size);
void smf_witness_add(const struct smf_machine *machine, smemfix_witness *witness, uint32_t thread);

#endif
