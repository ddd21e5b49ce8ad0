/* What the rules say of one launch, and how that becomes findings. A claim holds of the launch as
 * it ran; whether a guess weakens it is for whoever made the launch to weigh. */
#ifndef SMF_CLAIMS_H
#define SMF_CLAIMS_H

#include "machine/events.h"

/* Another instruction that a claim concerns, unless `op` is NULL. */
struct smf_mention {
    const struct smf_op *op;
    const char *message;
};

struct smf_claim {
    /* An error is reached by this launch; a warning need not go wrong on every GPU. */
    smemfix_severity severity;
    const struct smf_op *op;    /* NULL for the launch as a whole */
    const struct smf_op *other; /* NULL, or with `op` what tells this claim from others */
    /* The thread at `op`. Its calls are noted if it is running. NULL for none. */
    const struct smf_warp *warp;
    unsigned lane;
    enum smf_memory_kind memory;
    const struct smf_place *place; /* or NULL */
    /* Of an op with several addresses: the one that alone makes the fault, or NULL. */
    const struct smf_address *sole_cause;
    /* Of two claims about the same lines, the one that tells more is kept: as a race between two
     * warps does, against one between two lanes. */
    unsigned weight;
    uint64_t cost;    /* of what is only slow: the passes that it wastes */
    bool needs_order; /* it is dropped if its line has a race */
    bool is_race, is_across_warps, lacks_proxy_fence, reads_unwritten;
    bool has_known_cause;    /* a barrier or a wait might hide it, but the advice is the cure */
    bool may_be_permutation; /* real data may well give its two threads different addresses */
    /* What was made up. smf_claim adds what holds of the running `op` in this lane. */
    bool has_made_up_address, has_made_up_path;
    /* Strings are copied. */
    struct smf_mention mentions[2];
    const char *label;  /* what happens at `op`, as "thread 4 writes"; or NULL */
    const char *advice; /* what to do, or NULL */
    smemfix_witness witness;

    /* Set by smf_claim. */
    const char *rule, *message;
    uint64_t cluster;
    bool has_block;
    uint32_t block[3];                       /* its position in the grid */
    SMF_VECTOR(const struct smf_op *) calls; /* that led to `op`, innermost first */
};

/* All of one launch. Start with the run set. */
struct smf_claims {
    struct smf_run *run;
    SMF_VECTOR(struct smf_claim *) items;
    struct smf_names by_lines;
    const char *gap;                        /* something that a rule could not check, or NULL */
    uint32_t excuses[SMEMFIX_MOST_EXCUSES]; /* as in smemfix_coverage */
};

/* The context of a rule's listener. */
struct smf_claimant {
    struct smf_claims *claims;
    const char *rule;
    const smemfix_options *options;
};

/* These are for listeners, on any thread. `cluster` is the caller's, or NULL in `finish`. */

/* Whether a claim of this weight about these source lines would be kept. It takes a lock, so a rule
 * that may ask often remembers the answer. */
bool smf_may_claim(const struct smf_claimant *claimant, const struct smf_cluster *cluster,
                   const struct smf_op *op, const struct smf_op *other, unsigned weight);

/* The message is a headline: what happens, to which thread and where. Of equal claims the lowest
 * cluster's is kept, so that the findings are the same for any number of jobs. */
void smf_claim(const struct smf_claimant *claimant, const struct smf_cluster *cluster,
               struct smf_claim claim, const char *format, ...) SMF_PRINTF(4, 5);

/* The launch is then only partly checked. The reason must last. */
void smf_claim_gap(const struct smf_claimant *claimant, const struct smf_cluster *cluster,
                   const char *reason);

/* The same for the instructions of one source line that is inlined at one place. */
uint64_t smf_line_key(const struct smf_op *op);

/* Subscribes the rules that the options leave on to the run; with NULL, none. Allocates in the
 * run's arena. */
void smf_subscribe_rules(struct smf_claims *claims, const smemfix_options *options,
                         const struct smf_subscription *more, size_t more_count);

/* After the run: drops the claims that do not hold, and sorts the others. */
void smf_settle_claims(struct smf_claims *claims);

/* findings.c. `launch` is a phrase, as in "transpose<<<(4,4), (32,8)>>>". The finding points into
 * the run's arena. */
smemfix_finding smf_finding_of(const struct smf_claims *claims, const struct smf_claim *claim,
                               const char *launch);

/* Why the launch was not checked to its end; NULL if it was. */
const char *smf_say_shortfall(const struct smf_claims *claims);

#endif
