#include "rules/parties.h"

#include <string.h>

static const char *verb_of(const struct smf_party *party) {
    if (party->flags & SMF_ON_MBARRIER && party->kind == SMF_WRITE)
        return smf_spelling_has(party->op->form->spelling, "inval") ? "invalidates" : "initialises";
    if (party->flags & SMF_ON_MBARRIER)
        return "uses";
    if (party->flags & SMF_ATOMIC)
        return "atomically updates";
    if (smf_spelling_has(party->op->form->spelling, "dealloc"))
        return "frees";
    return party->kind == SMF_READ ? "reads" : "writes";
}

const char *smf_say_deed(struct smf_arena *arena, const struct smf_run *run,
                         const struct smf_party *party, const char *who, const char *aside) {
    who = who ? who : smf_say_thread(arena, run, party->thread);
    if (party->op->form->action >= SMF_DO_LOAD_MATRIX && !(party->flags & SMF_ON_MBARRIER))
        who = smf_format(arena, "the %s of %s", smf_say_opcode(arena, party->op), who);
    return smf_format(arena, "%s%s %s", who, aside ? aside : "", verb_of(party));
}

struct smf_claim smf_claim_of(const struct smf_run *run, const struct smf_cluster *cluster,
                              const struct smf_conflict *conflict, const struct smf_party *shown) {
    const struct smf_party *other =
        shown == &conflict->later ? &conflict->earlier : &conflict->later;
    enum smf_memory_kind memory = conflict->memory->kind;
    unsigned flags = shown->flags | other->flags;
    struct smf_claim claim = {
        .severity = SMEMFIX_ERROR,
        .op = shown->op,
        .other = other->op,
        .memory = memory,
        .place = memory == SMF_SHARED_MEMORY ? smf_place_at(run->kernel, conflict->offset) : NULL,
        .has_made_up_address = flags & SMF_MADE_UP_ADDRESS,
        .has_made_up_path = flags & SMF_MADE_UP_PATH};
    if (cluster) {
        claim.warp = &cluster->warps[shown->thread / SMF_LANES];
        claim.lane = shown->thread % SMF_LANES;
        claim.witness = smf_witness(run, shown->thread, conflict->offset, conflict->size);
        smf_witness_add(run, &claim.witness, other->thread);
    }
    return claim;
}

bool smf_is_worth_claiming(struct smf_weighed *weighed, const struct smf_claimant *claimant,
                           const struct smf_cluster *cluster, struct smf_weighing weighing) {
    if (memcmp(&weighing, &weighed->last, sizeof weighing) == 0)
        return false;
    weighed->last = weighing;
    void **slot = smf_names_slot(cluster->arena, &weighed->all, &weighing, sizeof weighing);
    bool is_new = !*slot;
    *slot = weighed;
    return is_new && smf_may_claim(claimant, cluster, weighing.ops[0], weighing.ops[1],
                                   (unsigned)weighing.weight);
}
