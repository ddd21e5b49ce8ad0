/* The words for one of two accesses that meet, for the rules race and proxy-fence. */
#ifndef SMF_PARTIES_H
#define SMF_PARTIES_H

#include "order/touches.h"
#include "rules/phrases.h"

/* "thread 4 writes", or with `who` in place of the thread. `aside` follows it, or is NULL. */
const char *smf_say_deed(struct smf_arena *arena, const struct smf_run *run,
                         const struct smf_party *party, const char *who, const char *aside);

/* With the severity, the memory, the witness and what was made up. `shown` is one of the two. */
struct smf_claim smf_claim_of(const struct smf_run *run, const struct smf_cluster *cluster,
                              const struct smf_conflict *conflict, const struct smf_party *shown);

/* Remembers the claims that one cluster object has weighed, which spares it the launch's lock. Its
 * clusters come in ascending order, so the first claim is the one to keep. */
struct smf_weighed {
    struct smf_weighing {
        const struct smf_op *ops[2];
        uintptr_t weight;
    } last;
    struct smf_names all;
};

bool smf_is_worth_claiming(struct smf_weighed *weighed, const struct smf_claimant *claimant,
                           const struct smf_cluster *cluster, struct smf_weighing weighing);

#endif
