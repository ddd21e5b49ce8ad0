/* What the machine tells its listeners. Each rule that needs a simulation is one of them. */
#ifndef SMF_EVENTS_H
#define SMF_EVENTS_H

#include "simulate/machine.h"

/* One shared-memory operand of one instruction, after it has taken effect. */
struct smf_touch {
    const struct smf_step *step;
    struct smf_demand demand;      /* `size` is of each lane */
    unsigned space;                /* enum smf_state_space */
    uint32_t addresses[SMF_LANES]; /* with the rank of the block */
    bool is_spread;                /* they are not the same for all lanes */
    /* The variable that the addresses were derived from; NULL if that is not certain. */
    const struct smf_place *place;

    uint32_t lanes;   /* that give a shared address */
    uint32_t inside;  /* of those: it is within its variable, so it takes effect */
    uint32_t unknown; /* it comes from made-up data or arguments, and so never makes a race */
    uint32_t guessed; /* it, or whether the instruction runs, hangs on some guess */
    uint32_t chosen;  /* on one that the kernel's contract may rule out */
    /* Lanes whose address belongs to another state space than the instruction's. They are not among
     * `lanes`. */
    uint32_t misplaced;
    /* Lanes of ldmatrix that select no row, but whose address an older GPU checks. */
    uint32_t spare;
    uint32_t unchanged; /* of a store: the bytes were the same before */
    /* Of a matrix whose descriptor takes its swizzle to start on the pattern's boundary; else 0. */
    uint32_t swizzle_bytes, matrix_start;
    /* NULL unless the access is asynchronous: see simulate/sync.h. */
    const struct smf_async *async;
};

/* A value that nothing wrote reaches something that matters. */
struct smf_exposed {
    const struct smf_step *step;
    unsigned lane;
    const struct smf_origin *origin;
    const char *sink; /* "a branch" */
};

struct smf_sync_event;

/* Any function may be NULL. `state` is what `start` returned, or else the machine. */
struct smf_listener {
    void *(*start)(struct smf_machine *machine);
    void (*touch)(void *state, const struct smf_touch *touch);
    void (*exposed)(void *state, const struct smf_exposed *exposed);
    void (*synced)(void *state, const struct smf_sync_event *event); /* see simulate/sync.h */
    void (*finish)(void *state, struct smf_machine *machine);
    /* What its rule only suspects without a run, a run of the given launch confirms or clears. */
    bool settles_warnings;
};

struct smf_subscription {
    const char *rule;
    const struct smf_listener *listener;
};

/* Tells each listener, unless the run is astray. */
#define SMF_TELL(machine, function, event)                                                         \
    for (size_t told = 0; told < (machine)->kernel->subscription_count; told++) {                  \
        const struct smf_subscription *to = &(machine)->kernel->subscriptions[told];               \
        if (to->listener->function && !(machine)->is_astray) {                                     \
            (machine)->rule = to->rule;                                                            \
            to->listener->function((machine)->listeners[told], event);                             \
        }                                                                                          \
    }

#endif
