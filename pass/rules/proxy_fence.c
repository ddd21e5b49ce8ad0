/* An ordinary access, then one through the async proxy or the tensormap proxy, with no proxy fence
 * on the way from the one to the other. */
#include "order/map_fences.h"
#include "order/proxies.h"
#include "rules/parties.h"
#include "rules/rules.h"

struct fences {
    struct smf_proxies proxies;
    struct smf_map_fences maps;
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

static void found_stale_map(struct fences *fences, const struct smf_access *access,
                            const struct smf_map_change *change) {
    const struct smf_cluster *cluster = fences->cluster;
    if (!smf_is_worth_claiming(&fences->weighed, fences->claimant, cluster,
                               (struct smf_weighing){{access->op, change->op}, 1}))
        return;
    struct smf_arena *arena = cluster->arena;
    unsigned lane = smf_first_lane(access->threads);
    bool is_released = change->releases < fences->maps.releases;
    struct smf_claim claim = {
        .severity = SMEMFIX_ERROR,
        .op = access->op,
        .other = change->op,
        .warp = access->warp,
        .lane = lane,
        .memory = SMF_GLOBAL_MEMORY,
        .weight = 1,
        .has_known_cause = true,
        .mentions = {{change->op, smf_format(arena, "%s changes the map first",
                                             smf_say_thread(arena, cluster->run, change->thread))}},
        .advice = is_released ? "put fence.proxy.tensormap::generic.acquire before the copy"
                              : "put fence.proxy.tensormap::generic.release after the change, and "
                                "its .acquire before the copy"};
    smf_claim(fences->claimant, cluster, claim,
              "the copy may use the old tensor map, since no fence %s the change",
              is_released ? "acquires" : "releases");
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
    struct fences *fences = state;
    if (!fences)
        return;
    smf_proxies_begin(&fences->proxies);
    smf_map_fences_begin(&fences->maps);
}

static void hear_access(void *state, const struct smf_access *access) {
    struct fences *fences = state;
    const struct smf_map_change *change = smf_map_fences_access(&fences->maps, access);
    if (change)
        found_stale_map(fences, access, change);
    smf_proxies_access(&fences->proxies, access);
}

static void hear_sync(void *state, const struct smf_sync_event *event) {
    struct fences *fences = state;
    if (!fences)
        return;
    smf_order_hear(&fences->proxies.order, event);
    smf_map_fences_hear(&fences->maps, event);
}

const struct smf_listener smf_listener_proxy_fence = {
    .start = start, .attach = attach, .begin = begin, .access = hear_access, .sync = hear_sync};
