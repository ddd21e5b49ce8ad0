/* One run of a kernel on a guess, and what it showed. */
#ifndef SMF_TRIAL_H
#define SMF_TRIAL_H

#include "explore/guess.h"
#include "rules/claims.h"

/* Of a basic block. */
struct smf_visits {
    uint32_t count;  /* by a warp, or some of its lanes */
    uint32_t rounds; /* if a made-up value ends a loop here: the most that one warp went */
    bool is_steered; /* a made-up value has decided its branch */
};

/* How much a fault speaks against the launch that led to it. They are compared: a later one speaks
 * more. */
enum smf_misfit {
    SMF_NO_MISFIT,
    SMF_SLIGHT_MISFIT, /* bytes that no thread writes, or that two store to */
    SMF_GRAVE_MISFIT,  /* a fault of memory, a trap, or threads that never meet */
};

struct smf_trial_plan {
    struct smf_guess guess;
    smf_boxes boxes;
    uint64_t budget;      /* of steps, for all its clusters */
    uint64_t clusters;    /* of a given grid: about how many are to run; 0 for the first alone */
    uint64_t patience;    /* after so many, a made-up loop that goes on and on ends it */
    uint64_t most_faults; /* of memory, by a lane: it is stopped after so many */
    bool must_fit;        /* it is abandoned at a grave misfit */
    bool keeps_spans;
    /* It is abandoned if the branch has run so often and led to no block that lacks a visitor.
     */
    const struct smf_op *branch;
    uint32_t chances;
    struct smf_trial *const *visitors; /* by block */
};

/* A better value for an input. */
struct smf_correction {
    uint32_t input; /* plus 1; 0 for none */
    int64_t value;
};

struct smf_trial {
    struct smf_trial_plan plan;
    struct smf_arena *arena;
    struct smf_run run;
    struct smf_claims claims;
    struct smf_visits *visits; /* by block number */
    bool *reached;             /* by op number: it touched shared memory */

    struct smf_effects steered; /* all that its made-up branches decided */
    uint64_t promised_fills;    /* those of its fills that the kernel's contract may make sure of */
    const struct smf_op *endless; /* the branch of the loop for which it was ended, or NULL */
    bool has_made_up_branch, has_made_up_maps, has_made_up_data;
    bool lacks_memory;                    /* it touched more global memory than is made up for it */
    bool has_faults, has_too_many_faults; /* of memory, or undefined uses */
    bool polls_global;                    /* when it stalled */
    bool is_abandoned;                    /* so it shows nothing, but for a misfit */
    smf_boxes learned;                    /* better boxes than its plan's; empty if it found none */
    struct smf_correction correction;

    enum smf_misfit misfit;          /* the worst */
    const struct smf_claim *culprit; /* that has it; NULL for a trap */

    uint64_t dynamic_bytes_used;
    SMF_VECTOR(smemfix_span) spans;
};

/* It lasts as long as the subject's arena. */
struct smf_trial *smf_run_trial(struct smf_subject *subject, const struct smf_trial_plan *plan);

static inline bool smf_has_ended(const struct smf_trial *trial) {
    return trial->run.status == SMF_LAUNCH_DONE;
}

/* grid.c: fills in the request's shapes, and which of its clusters run. */
void smf_choose_grid(const struct smf_subject *subject, struct smf_trial *trial);

/* misfits.c */

/* Whether two trials' claims are of one fault. */
bool smf_is_alike(const struct smf_claim *a, const struct smf_claim *b);
bool smf_has_like(const struct smf_trial *trial, const struct smf_claim *claim);
enum smf_misfit smf_misfit_of(const struct smf_trial *trial, const struct smf_claim *claim);
/* Whether the claim is of unwritten bytes that another guess may well have filled. */
bool smf_is_moot(const struct smf_trial *trial, const struct smf_claim *claim);
/* Whether a race may only show that made-up sizes or indices let two parts of an array overlap. */
bool smf_may_be_overlap(struct smf_subject *subject, const struct smf_trial *trial,
                        const struct smf_claim *claim);
/* The argument that an mbarrier instruction takes as its count or bytes, plus 1; or 0. */
uint32_t smf_count_input(const struct smf_subject *subject, const struct smf_op *op);
/* Whether the claim is about an mbarrier whose count or bytes came from a made-up input. */
bool smf_has_guessed_count(struct smf_subject *subject, const struct smf_claim *claim);
/* The buffer whose loaded value this comparison tests for its sign, plus 1; or 0. */
uint32_t smf_sign_tested_by(const struct smf_subject *subject, const struct smf_node *node);
/* Whether no contract is likely to rule out either way of this branch or guard, in a given launch:
 * it tests the sign of data, or ends a grid-stride loop. */
bool smf_may_go_either_way(struct smf_subject *subject, const struct smf_op *op);
/* Whether the kernel itself bounds the loaded index of the access, and still lets it overrun. */
bool smf_bounds_own_index(const struct smf_subject *subject, const struct smf_claim *claim);
/* Whether the op's address is such an index. */
bool smf_has_bounded_index(const struct smf_subject *subject, const struct smf_op *op,
                           const struct smf_place *place);

#endif
