/* An ordinary access, then one through the async proxy, with no fence.proxy.async on the way from
 * the one to the other. */
#include "order/proxies.h"
#include "rules/parties.h"
#include "rules/rules.h"

struct fences {
    struct smf_proxies proxies;
    const struct smf_claimant *claimant;
    const struct smf_cluster *cluster;
    struct smf_weighed weighed;
};

static void found(void *context, const struct smf_conflict *conflict, bool has_other_fence) {
    struct fences *fences = context;
    const struct smf_cluster *cluster = fences->cluster;
    const struct smf_party *ordinary = &conflict->earlier, *async = &conflict->later;
    /* Much working code has no fence after a read, nor between cp.async and wgmma. */
    bool is_fault = ordinary->kind != SMF_READ && !smf_is_async(ordinary) && !has_other_fence;
    if ((has_other_fence && ordinary->kind == SMF_READ) ||
        !smf_is_worth_claiming(&fences->weighed, fences->claimant, cluster,
                               (struct smf_weighing){{async->op, ordinary->op}, is_fault}))
        return;
    struct smf_arena *arena = cluster->arena;
    struct smf_claim claim = smf_claim_of(cluster->run, cluster, conflict, async);
    claim.severity = is_fault ? SMEMFIX_ERROR : SMEMFIX_NOTE;
    claim.weight = is_fault;
    claim.lacks_proxy_fence = true;
    claim.label = smf_say_deed(arena, cluster->run, async, NULL, NULL);
    claim.mentions[0] = (struct smf_mention){
        ordinary->op, smf_format(arena, "%s it first, and %s",
                                 smf_say_deed(arena, cluster->run, ordinary, NULL, NULL),
                                 has_other_fence ? "only another thread has a proxy fence between"
                                                 : "no proxy fence lies between")};
    claim.advice = "put fence.proxy.async after the ordinary access, before the barrier";
    smf_claim(fences->claimant, cluster, claim, "%s reaches the async proxy %s",
              smf_say_offset(arena, cluster->run, conflict->memory, conflict->offset, 4),
              has_other_fence ? "with no fence by its writer" : "with no fence");
}

static void *start(void *context, const struct smf_run *run) {
    return smf_may_use_async_proxy(run->kernel) ? context : NULL;
}

static void *attach(void *shared, const struct smf_cluster *cluster) {
    if (!shared)
        return NULL;
    struct fences *fences = SMF_NEW(cluster->arena, struct fences);
    fences->claimant = shared;
    fences->cluster = cluster;
    smf_proxies_attach(&fences->proxies, cluster, found, fences);
    return fences;
}

static void begin(void *state) {
    if (state)
        smf_proxies_begin(state);
}

static void hear_access(void *state, const struct smf_access *access) {
    smf_proxies_access(state, access);
}

static void hear_sync(void *state, const struct smf_sync_event *event) {
    struct fences *fences = state;
    if (fences)
        smf_order_hear(&fences->proxies.order, event);
}

const struct smf_listener smf_listener_proxy_fence = {
    .start = start, .attach = attach, .begin = begin, .access = hear_access, .sync = hear_sync};
