/* An access past the dynamic bytes of the launch. */
#include "rules/faults.h"
#include "rules/rules.h"

struct overruns {
    const struct smf_claimant *claimant;
    _Atomic uint64_t needed; /* dynamic bytes */
};

static void *start(void *claimant, const struct smf_run *run) {
    struct overruns *overruns = SMF_NEW(run->arena, struct overruns);
    overruns->claimant = claimant;
    return overruns;
}

static void check_extent(void *state, const struct smf_fault *fault) {
    struct overruns *overruns = state;
    const struct smf_cluster *cluster = fault->access->warp->cluster;
    if (!smf_overruns_dynamic_region(fault))
        return;
    uint64_t end = (uint64_t)smf_offset_in(fault->place, fault->address) + fault->access->size;
    for (uint64_t seen = overruns->needed;
         seen < end && !atomic_compare_exchange_weak(&overruns->needed, &seen, end);) {
    }
    uint32_t given = cluster->run->request.dynamic_bytes;
    bool is_most =
        given + cluster->run->kernel->dynamic_offset - cluster->run->kernel->reserved_bytes >=
        cluster->run->machine->target.opt_in_limit;
    if (smf_may_claim_fault(overruns->claimant, fault))
        smf_claim_fault(overruns->claimant, fault, SMEMFIX_ERROR, "correct the index, or use less",
                        smf_format(cluster->arena, ", but %s %u dynamic bytes",
                                   is_most ? "no launch can give more than" : "the launch gives",
                                   given));
}

/* Only the whole run tells how much is needed. */
static void advise(void *state) {
    const struct overruns *overruns = state;
    const struct smf_run *run = overruns->claimant->claims->run;
    uint64_t needed = overruns->needed;
    SMF_EACH (claim, overruns->claimant->claims->items)
        if ((*claim)->rule == overruns->claimant->rule &&
            needed + run->kernel->static_bytes <= run->machine->target.opt_in_limit)
            (*claim)->advice = smf_format(
                run->arena, "launch it with at least %u, or correct the index", (unsigned)needed);
}

const struct smf_listener smf_listener_dynamic_size = {
    .start = start, .fault = check_extent, .finish = advise};
