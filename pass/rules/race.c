/* Two accesses to one byte, of which one writes, that nothing orders. order/ finds them, and this
 * says what they are and what to do. */
#include "order/detector.h"
#include "rules/parties.h"
#include "rules/rules.h"

#include <string.h>

struct launch_races {
    const struct smf_claimant *claimant;
    struct smf_detection detection;
};

struct races {
    struct smf_detector detector; /* first, so that its functions are the listener's */
    const struct smf_claimant *claimant;
    const struct smf_cluster *cluster;
    struct smf_weighed weighed;
};

/* A conflict, and who is to say it. */
struct race {
    struct smf_arena *arena;
    const struct smf_run *run;
    const struct smf_conflict *conflict;
    const struct smf_party *shown, *other;
    /* From the nearest to the farthest, so they can be compared. */
    enum { ONE_THREAD, ONE_WARP, ONE_BLOCK, ONE_CLUSTER, ONE_GRID } within;
    const char *doubt; /* why it is only a warning, or NULL */
};

/* The ordinary access is where a wait belongs. Of two, it is the later in the code. */
static struct race race_of(struct smf_arena *arena, const struct smf_run *run,
                           const struct smf_conflict *conflict) {
    const struct smf_party *earlier = &conflict->earlier, *later = &conflict->later;
    bool shows_later = smf_is_async(earlier) == smf_is_async(later)
                           ? later->op->at >= earlier->op->at
                           : !smf_is_async(later);
    struct race race = {
        arena,    run, conflict, shows_later ? later : earlier, shows_later ? earlier : later,
        ONE_GRID, NULL};
    uint32_t a = earlier->thread / SMF_LANES, b = later->thread / SMF_LANES;
    if (conflict->is_between_clusters)
        race.within = ONE_GRID;
    else if (a != b)
        race.within = a / run->warps_in_block == b / run->warps_in_block ? ONE_BLOCK : ONE_CLUSTER;
    else
        race.within = earlier->thread == later->thread ? ONE_THREAD : ONE_WARP;

    const struct smf_party *read = later->kind == SMF_READ ? later : earlier;
    const struct smf_party *write = read == later ? earlier : later;
    if (read->kind == SMF_READ && write->flags & SMF_SILENT && !smf_is_async(write))
        race.doubt = "with this data the store leaves the value as it was";
    return race;
}

/* Two threads update one place, so each may read before the other stores. */
static bool loses_update(const struct race *race) {
    const struct smf_party *write = race->shown->kind == SMF_READ ? race->other : race->shown;
    const struct smf_party *other = write == race->shown ? race->other : race->shown;
    if (other->kind == SMF_READ)
        return smf_updates_in_place(write->op, other->op);
    return smf_line_key(write->op) == smf_line_key(other->op) &&
           smf_updates_in_place(write->op, NULL);
}

/* As in row[order[t]] = x, unless the two threads are further apart than the row is long. */
static bool may_be_permutation(const struct race *race) {
    const struct smf_conflict *conflict = race->conflict;
    if (!(race->shown->flags & race->other->flags & SMF_MADE_UP_ADDRESS) || loses_update(race))
        return false;
    const struct smf_place *place = conflict->memory->kind == SMF_SHARED_MEMORY
                                        ? smf_place_at(race->run->kernel, conflict->offset)
                                        : NULL;
    uint32_t a = race->shown->thread, b = race->other->thread;
    return !place || place->is_dynamic || race->within > ONE_BLOCK ||
           (race->shown->flags | race->other->flags) & SMF_MADE_UP_PATH ||
           (a > b ? a - b : b - a) < place->size / conflict->size;
}

static unsigned weight_of(const struct race *race) {
    unsigned flags = race->shown->flags | race->other->flags;
    return (may_be_permutation(race) ? 0 : 64U) + (race->doubt ? 0 : 32U) +
           (flags & SMF_MADE_UP_ADDRESS ? 0 : 16U) + (flags & SMF_MADE_UP_PATH ? 0 : 8U) +
           (race->within == ONE_GRID ? 0 : (unsigned)race->within + 1);
}

static const struct smf_variable *variable_of(const struct smf_op *op) {
    uint32_t number = op->address_count == 1 ? op->addresses->variable : 0;
    return number ? op->code->variables.items[number - 1] : NULL;
}

static const char *advise_on_dynamic_arrays(const struct race *race) {
    const struct smf_place *places[2] = {NULL, NULL};
    SMF_EACH (place, race->run->kernel->places) {
        if (place->is_dynamic && place->variable == variable_of(race->shown->op))
            places[0] = place;
        else if (place->is_dynamic && place->variable == variable_of(race->other->op))
            places[1] = place;
    }
    if (!places[0] || !places[1])
        return NULL;
    return smf_format(race->arena,
                      "'%s' and '%s' both start where dynamic shared memory does; declare one "
                      "array, and put the second at an offset in it",
                      smf_say_place(race->arena, places[1]), smf_say_place(race->arena, places[0]));
}

/* Threads that CUB takes for one and the same store to one place. */
static const char *advise_on_cub(const struct race *race) {
    const uint32_t *block = race->run->request.block;
    if (!smf_cub_header_of(race->shown->op) || !smf_cub_header_of(race->other->op))
        return NULL;
    if (block[1] * block[2] > 1 &&
        race->shown->thread % block[0] == race->other->thread % block[0] &&
        smf_line_key(race->shown->op) == smf_line_key(race->other->op))
        return smf_say_shape_for_cub(race->arena, race->run);
    return NULL;
}

static const char *advise_on_async(const struct race *race) {
    const struct smf_party *async =
        smf_is_async(&race->conflict->earlier) ? &race->conflict->earlier : &race->conflict->later;
    static const char *const waits[] = {
        [SMF_COPIES] = "cp.async.wait_group",
        [SMF_BULK_READS] = "cp.async.bulk.wait_group.read",
        [SMF_BULK_WRITES] = "cp.async.bulk.wait_group",
        [SMF_TENSOR_LOADS] = "tcgen05.wait::ld",
        [SMF_TENSOR_STORES] = "tcgen05.wait::st",
        [SMF_TENSOR_OPS] = "tcgen05.commit and a wait on its mbarrier",
        [SMF_PRODUCTS] = "wgmma.wait_group",
        [SMF_SIGNALS] = "an acquiring wait for the right phase of its mbarrier"};
    const char *opcode = smf_say_opcode(race->arena, async->op);
    const char *wait = waits[smf_actor_kind(async->actor)];
    if (async == &race->conflict->later)
        return smf_format(race->arena,
                          "start the %s only when the other thread has said that it is done, or "
                          "let that thread await its end with %s",
                          opcode, wait);
    bool is_local = race->within == ONE_THREAD || smf_actor_kind(async->actor) == SMF_SIGNALS;
    return smf_format(race->arena, "wait until the %s is over, with %s%s", opcode, wait,
                      is_local ? "" : ", and then pass that on with a barrier");
}

/* Where no barrier is the cure. */
static const char *advise_on_cause(const struct race *race) {
    const struct smf_party *shown = race->shown, *other = race->other;
    const char *advice = advise_on_dynamic_arrays(race);
    advice = advice ? advice : advise_on_cub(race);
    if (advice)
        return advice;
    if (shown->flags & other->flags & SMF_STRONG && race->within >= ONE_CLUSTER &&
        (shown->op->order != SMF_VOLATILE || other->op->order != SMF_VOLATILE))
        return "the scope of one access leaves the other thread out; widen it, as from "
               "atomicAdd_block to atomicAdd";
    if (race->conflict->is_one_instruction && !loses_update(race))
        return "give each thread a place of its own, or let only one of them store";
    return NULL;
}

static const char *advise_on_order(const struct race *race) {
    static const char *const barriers[] = {[ONE_WARP] = "__syncwarp()",
                                           [ONE_BLOCK] = "__syncthreads()",
                                           [ONE_CLUSTER] = "cluster.sync()"};
    if (loses_update(race))
        return "one thread's update can be lost; use an atomic, such as atomicAdd";
    if (race->within == ONE_GRID)
        return "blocks run in any order: give them different places, use atomics on both sides, or "
               "order them with a fence and a flag, a grid barrier or a second launch";
    if (smf_is_async(race->shown) || smf_is_async(race->other))
        return advise_on_async(race);
    const char *barrier = barriers[race->within];
    if (race->shown->op == race->other->op)
        return smf_format(race->arena,
                          "give each thread a place of its own, or put %s between their stores",
                          barrier);
    return smf_format(race->arena, "put %s between the two accesses, where all threads reach it",
                      barrier);
}

/* A kernel's malloc gives out freed memory again only when the heap has no room for the chunk. */
static bool may_be_reused(const struct race *race) {
    const struct smf_allocation *allocation = race->conflict->memory->allocation;
    if (race->conflict->memory->kind != SMF_GLOBAL_MEMORY || !allocation->is_heap)
        return false;
    struct smf_heap *heap = race->run->machine->space.heap;
    uint64_t start = allocation->mapping.address, end = start + allocation->mapping.size;
    struct smf_chunk last = smf_heap_find(heap, end - 1);
    return last.address + last.room +
               (2 * smf_heap_find(heap, start + race->conflict->offset).room) >=
           end;
}

static void claim_race(const struct smf_claimant *claimant, const struct smf_cluster *cluster,
                       const struct race *race) {
    static const char *const asides[] = {
        [ONE_WARP] = ", in the same warp,", [ONE_BLOCK] = ", in another warp,", [ONE_GRID] = NULL};
    if (may_be_reused(race)) {
        smf_claim_gap(claimant, cluster, "races in memory that malloc has reused are not checked");
        return;
    }
    struct smf_arena *arena = race->arena;
    const struct smf_conflict *conflict = race->conflict;
    bool is_in_grid = race->within == ONE_GRID;
    bool has_async = smf_is_async(race->shown) || smf_is_async(race->other);
    struct smf_claim claim = smf_claim_of(race->run, cluster, conflict, race->shown);
    claim.severity = race->doubt ? SMEMFIX_WARNING : SMEMFIX_ERROR;
    claim.weight = weight_of(race);
    claim.is_race = true;
    claim.may_be_permutation = may_be_permutation(race);
    claim.is_across_warps = race->within > ONE_WARP;
    claim.label = smf_say_deed(arena, race->run, race->shown, is_in_grid ? "a thread" : NULL, NULL);
    const char *deed =
        smf_say_deed(arena, race->run, race->other, is_in_grid ? "a thread of another block" : NULL,
                     asides[race->within]);
    const char *lack =
        has_async || is_in_grid ? "nothing orders the two" : "no barrier lies between";
    claim.mentions[0] = (struct smf_mention){
        race->other->op, conflict->is_one_instruction
                             ? smf_format(arena, "%s it at the same time", deed)
                             : smf_format(arena, "%s it, and %s%s%s", deed, lack,
                                          race->doubt ? "; " : "", race->doubt ? race->doubt : "")};
    claim.advice = advise_on_cause(race);
    claim.has_known_cause = claim.advice || is_in_grid;
    claim.advice = claim.advice ? claim.advice : advise_on_order(race);
    smf_claim(claimant, cluster, claim, "data race on %s",
              smf_say_offset(arena, race->run, conflict->memory, conflict->offset, conflict->size));
}

static void found_conflict(void *context, const struct smf_conflict *conflict) {
    struct races *races = context;
    const struct smf_cluster *cluster = races->cluster;
    struct race race = race_of(cluster->arena, cluster->run, conflict);
    struct smf_traits_cache *traits = &races->detector.order.traits;
    const struct smf_traits *shown = smf_traits_of(traits, race.shown->op);
    const struct smf_traits *other = smf_traits_of(traits, race.other->op);
    bool is_shared = conflict->memory->kind == SMF_SHARED_MEMORY;
    /* A new tile that is like the last only shows that the test's data is dull. */
    if (is_shared && (shown->stores_global_data || other->stores_global_data))
        race.doubt = NULL;
    if (is_shared && (shown->may_be_discarded || other->may_be_discarded))
        race.doubt = "the value that is read only reaches selects, which may discard it";
    if (smf_is_worth_claiming(
            &races->weighed, races->claimant, cluster,
            (struct smf_weighing){{race.shown->op, race.other->op}, weight_of(&race)}))
        claim_race(races->claimant, cluster, &race);
}

static void found_stray(void *context, const struct smf_stray *stray) {
    struct races *races = context;
    const struct smf_cluster *cluster = races->cluster;
    const struct smf_party *party = &stray->party;
    const struct smf_warp *warp = &cluster->warps[party->thread / SMF_LANES];
    bool is_own = warp->block == stray->memory->block;
    if (!smf_is_worth_claiming(&races->weighed, races->claimant, cluster,
                               (struct smf_weighing){{party->op}, !is_own}))
        return;
    struct smf_claim claim = {
        /* A GPU may well keep the memory until a block's own copies are over. */
        .severity = is_own ? SMEMFIX_WARNING : SMEMFIX_ERROR,
        .op = party->op,
        .warp = warp,
        .lane = party->thread % SMF_LANES,
        .place = smf_place_at(cluster->run->kernel, stray->offset),
        .weight = !is_own,
        /* A wait for the wrong phase is a race, and leaves the copy running too. */
        .needs_order = is_own && party->kind != SMF_READ,
        .is_race = !is_own || party->kind == SMF_READ,
        .is_across_warps = true,
        .has_known_cause = stray->is_early,
        .has_made_up_address = party->flags & SMF_MADE_UP_ADDRESS,
        .has_made_up_path = party->flags & SMF_MADE_UP_PATH,
        .label = smf_say_deed(cluster->arena, cluster->run, party, NULL, NULL),
        .advice = is_own ? "wait for the copy before the kernel returns"
                         : "end the kernel with cluster.sync()",
        .witness = smf_witness(cluster->run, party->thread, stray->offset, stray->size)};
    /* CUTLASS's kernels for Blackwell leave their last store running. */
    if (is_own && party->kind == SMF_READ && cluster->run->machine->target.sm >= 100)
        claim.severity = SMEMFIX_NOTE;
    if (stray->is_early)
        claim.advice = "call cluster.sync() before the first access to another block";
    const char *what =
        smf_say_offset(cluster->arena, cluster->run, stray->memory, stray->offset, stray->size);
    if (is_own)
        smf_claim(races->claimant, cluster, claim, "the block may exit while a copy still %s %s",
                  party->kind == SMF_READ ? "reads" : "writes", what);
    else
        smf_claim(races->claimant, cluster, claim, "access to %s of block %u, which may %s", what,
                  stray->memory->block->rank,
                  stray->is_early ? "not have started yet" : "have exited by then");
}

static void found_gap(void *context, const char *reason) {
    const struct races *races = context;
    smf_claim_gap(races->claimant, races->cluster, reason);
}

static void *start(void *context, const struct smf_run *run) {
    static const struct smf_race_handlers handlers = {found_conflict, found_stray, found_gap};
    struct launch_races *launch = SMF_NEW(run->arena, struct launch_races);
    launch->claimant = context;
    smf_detection_start(&launch->detection, run, &handlers);
    return launch;
}

static void *attach(void *shared, const struct smf_cluster *cluster) {
    struct launch_races *launch = shared;
    struct races *races = SMF_NEW(cluster->arena, struct races);
    races->claimant = launch->claimant;
    races->cluster = cluster;
    smf_detector_attach(&races->detector, &launch->detection, cluster, races);
    return races;
}

static void finish(void *shared) {
    struct launch_races *launch = shared;
    struct smf_detection *detection = &launch->detection;
    smf_detection_finish(detection);
    SMF_EACH (each, detection->grid_races) {
        struct race race = race_of(detection->run->arena, detection->run, &each->conflict);
        if (smf_may_claim(launch->claimant, NULL, race.shown->op, race.other->op, weight_of(&race)))
            claim_race(launch->claimant, NULL, &race);
    }
    memcpy(launch->claimant->claims->excuses, detection->excuses.counts,
           sizeof detection->excuses.counts);
}

static void blame_collisions(void *state, const struct smf_exposure *exposure) {
    struct races *races = state;
    const struct smf_unwritten_read *read =
        smf_find_unwritten_read(races->cluster, exposure->origin);
    if (exposure->sink != SMF_INTO_GLOBAL || !read || read->memory->kind != SMF_SHARED_MEMORY)
        return;
    const struct smf_run *run = races->cluster->run;
    const struct smf_place *place =
        smf_place_at(run->kernel, read->offsets[smf_first_lane(read->lanes)]);
    if (place)
        smf_collisions_blame(&races->detector.collisions, read->memory,
                             (struct smf_range){place->offset, place->is_dynamic
                                                                   ? run->window_bytes
                                                                   : place->offset + place->size},
                             &(struct smf_conflict_handler){found_conflict, races});
}

const struct smf_listener smf_listener_race = {.start = start,
                                               .attach = attach,
                                               .begin = smf_detector_begin,
                                               .end = smf_detector_end,
                                               .access = smf_detector_access,
                                               .sync = smf_detector_sync,
                                               .exposure = blame_collisions,
                                               .detach = smf_detector_detach,
                                               .finish = finish};
