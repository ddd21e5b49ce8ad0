#include "explore/cures.h"

#include "order/excuses.h"
#include "order/traits.h"
#include "rules/phrases.h"

#include <stdlib.h>

enum { MOST_PLACES = 4, MOST_WAITS = 3 };

struct means {
    const char *ptx, *name;
};

static const struct means warp_barrier = {"bar.warp.sync 0xffffffff;", "__syncwarp()"};
static const struct means block_barrier = {"bar.sync 0;", "__syncthreads()"};
static const struct means cluster_barrier = {"barrier.cluster.arrive; barrier.cluster.wait;",
                                             "cluster.sync()"};
static const struct means proxy_fence = {"fence.proxy.async;", "fence.proxy.async"};

/* An asynchronous operation that is over when its group is. */
static const struct queue {
    const char *opcode; /* of its wait, which leaves a number of groups pending */
    struct means drain;
} copies = {"cp.async.wait_group", {"cp.async.wait_all;", "cp.async.wait_all"}},
  bulk_copies = {"cp.async.bulk.wait_group",
                 {"cp.async.bulk.wait_group.read 0;", "cp.async.bulk.wait_group.read 0"}},
  products = {"wgmma.wait_group", {"wgmma.wait_group.sync.aligned 0;", "wgmma.wait_group 0"}};

struct search {
    struct smf_arena *arena;
    const struct smf_claims *claims;
    const struct smf_claim *claim;
    struct smf_rerun rerun;
    SMF_VECTOR(struct smf_rewrite) rewrites;
    bool is_exhausted;
};

static bool is_same_line(const struct smf_op *a, const struct smf_op *b) {
    return smf_line_key(a) == smf_line_key(b);
}

static bool is_same_site(const struct smf_op *a, const struct smf_op *b) {
    return a->form->action == b->form->action && is_same_line(a, b);
}

static bool is_among(const struct smf_op *op, const struct smf_claim *claim) {
    return is_same_line(op, claim->op) || is_same_line(op, claim->other);
}

static bool was_claimed(const struct smf_claims *claims, const struct smf_claim *claim) {
    SMF_EACH (old, claims->items)
        if ((*old)->rule == claim->rule && is_among(claim->op, *old))
            return true;
    return false;
}

/* Threads that all store the same sum seem to agree, and have still lost updates. */
static bool needs_new_excuse(const struct smf_claims *claims, const struct smf_claims *original) {
    return claims->excuses[SMF_SAME_VALUE] > original->excuses[SMF_SAME_VALUE];
}

/* No race may be left among the same lines, as one is when an update is lost. */
static bool works(struct search *search) {
    const struct smf_claims *claims =
        search->is_exhausted || !search->rewrites.count
            ? NULL
            : search->rerun.run(search->rerun.context, search->rewrites.items,
                                search->rewrites.count);
    search->is_exhausted |= !claims && search->rewrites.count;
    search->rewrites.count = 0;
    if (!claims || (claims->run->status != SMF_LAUNCH_DONE &&
                    (claims->run->status != SMF_LAUNCH_OUT_OF_BUDGET ||
                     search->claims->run->status != SMF_LAUNCH_OUT_OF_BUDGET)))
        return false;
    if (needs_new_excuse(claims, search->claims))
        return false;
    SMF_EACH (item, claims->items) {
        const struct smf_claim *claim = *item;
        if (claim->severity == SMEMFIX_NOTE && search->claim->severity != SMEMFIX_NOTE)
            continue;
        if (claim->rule == search->claim->rule && is_among(claim->op, search->claim) &&
            is_among(claim->other, search->claim))
            return false;
        /* A race hides what else is wrong with the same bytes. */
        if (claim->severity != SMEMFIX_NOTE && !claim->is_race && !claim->needs_order &&
            !was_claimed(search->claims, claim))
            return false;
    }
    return true;
}

static bool is_step(const struct smf_op *op) {
    return (op->flags & SMF_TOUCHES_SHARED) || op->form->action >= SMF_DO_WARP_BARRIER;
}

/* Before `site` and the compiler's other copies of it. Of several in a row, as from an unrolled
 * loop or a condition of several parts, only the first gets it. */
static void insert_before(struct search *search, const struct smf_op *site, const char *text) {
    const struct smf_op *last = NULL;
    SMF_EACH (op, site->code->ops) {
        bool is_site = is_same_site(op, site);
        if (is_site && !(last && is_same_site(last, site)))
            SMF_PUSH(search->arena, search->rewrites,
                     (struct smf_rewrite){.at = op->at, .text = text});
        last = is_site || is_step(op) ? op : last;
    }
}

static const struct smf_op *target_of(const struct smf_op *op) {
    return op->target_count == 1 ? &op->code->ops.items[*op->targets] : NULL;
}

/* Where something could go to come before `op`: at it, and at each branch that can skip it without
 * skipping `other`, from the inside out. */
static size_t find_places(const struct smf_op *op, const struct smf_op *other,
                          const struct smf_op **places) {
    const struct smf_op *start = op->code->ops.items;
    size_t count = 0;
    places[count++] = op;
    for (const struct smf_op *branch = op; branch != start && branch - 1 != other;) {
        const struct smf_op *target = target_of(--branch);
        if (!target || target <= op)
            continue;
        /* Compilers also branch into the body, and then jump past it. */
        if (!(branch->flags & SMF_GUARDED) && branch != start && target_of(branch - 1))
            branch--;
        if (!(branch->flags & SMF_GUARDED))
            continue;
        if (other->code == op->code && other > op && other < target)
            break;
        count -= count == MOST_PLACES;
        places[count++] = branch;
    }
    return count;
}

static const char *say_place(const struct search *search, const struct smf_op *place) {
    const struct smf_claim *claim = search->claim;
    const char *words = "before";
    if (place->flags & SMF_BRANCHES)
        words = "before the condition at";
    else if (claim->op != claim->other && is_same_line(claim->op, claim->other))
        words = "between the two accesses at";
    return smf_format(search->arena, "%s %s", words, smf_say_line(search->arena, place));
}

/* The outermost place that works is the one that runs least often. */
static const char *try_before(struct search *search, struct means means, const struct smf_op *op,
                              const struct smf_op *other) {
    const struct smf_op *places[MOST_PLACES];
    for (size_t i = find_places(op, other, places); i-- > 0;) {
        insert_before(search, places[i], means.ptx);
        if (works(search))
            return smf_format(search->arena, "add %s %s", means.name, say_place(search, places[i]));
    }
    return NULL;
}

static const char *try_before_both(struct search *search, struct means means,
                                   const struct smf_op *first, const struct smf_op *second) {
    struct smf_arena *arena = search->arena;
    insert_before(search, first, means.ptx);
    insert_before(search, second, means.ptx);
    if (!works(search))
        return NULL;
    if (is_same_line(first, second))
        return smf_format(arena, "add %s before each read and before each write at %s", means.name,
                          smf_say_line(arena, first));
    return smf_format(arena, "add %s before %s and before %s", means.name,
                      smf_say_line(arena, first), smf_say_line(arena, second));
}

static const char *try_barriers(struct search *search) {
    const struct smf_claim *claim = search->claim;
    const struct smf_op *first = claim->op->at < claim->other->at ? claim->op : claim->other;
    const struct smf_op *second = first == claim->op ? claim->other : claim->op;
    const struct means barriers[] = {warp_barrier, block_barrier, cluster_barrier};
    size_t end = smf_volume(search->claims->run->cluster_shape) > 1 ? 3 : 2;
    /* A barrier inside `x += 1` makes both threads store the same sum, and still loses one. */
    bool is_update = first != second && smf_updates_in_place(second, first);
    const char *cure = NULL;
    for (size_t i = claim->is_across_warps; !cure && i < end; i++) {
        cure = is_update ? NULL : try_before(search, barriers[i], second, first);
        if (!cure && first != second)
            cure = try_before(search, barriers[i], first, second);
    }
    for (size_t i = claim->is_across_warps; !cure && first != second && !is_update && i < end; i++)
        cure = try_before_both(search, barriers[i], first, second);
    return cure;
}

static const struct queue *queue_of(const struct smf_op *op) {
    enum smf_action action = op->form->action;
    if (action == SMF_DO_ASYNC_COPY)
        return &copies;
    if (action == SMF_DO_WGMMA)
        return &products;
    return (action == SMF_DO_BULK_COPY || action == SMF_DO_TENSOR_COPY) &&
                   smf_spelling_has(op->form->spelling, "bulk_group")
               ? &bulk_copies
               : NULL;
}

/* The groups that a wait of this queue leaves pending; 0 for any other op. */
static unsigned long pending_at(const struct smf_op *op, const struct queue *queue) {
    if (!smf_spelling_is(op->form->spelling, queue->opcode) || (op->flags & SMF_GUARDED))
        return 0;
    return strtoul(op->at + op->form->spelling.length, NULL, 0);
}

static const char *try_tightening(struct search *search, const struct smf_code *code,
                                  const struct queue *queue) {
    const struct smf_op *tried[MOST_WAITS];
    size_t count = 0;
    SMF_EACH (wait, code->ops) {
        bool is_new = count < MOST_WAITS && pending_at(wait, queue);
        for (size_t i = 0; is_new && i < count; i++)
            is_new = !is_same_line(wait, tried[i]);
        if (!is_new)
            continue;
        tried[count++] = wait;
        SMF_EACH (op, code->ops) {
            struct smf_spelling opcode = op->form->spelling;
            if (pending_at(op, queue) && is_same_line(op, wait))
                SMF_PUSH(
                    search->arena, search->rewrites,
                    (struct smf_rewrite){op->at,
                                         smf_format(search->arena, "%.*s %lu;", (int)opcode.length,
                                                    opcode.text, pending_at(op, queue) - 1),
                                         true});
        }
        if (works(search))
            return smf_format(search->arena, "leave one group fewer pending at %s",
                              smf_say_line(search->arena, wait));
    }
    return NULL;
}

static const char *try_waits(struct search *search, const struct smf_op *issued,
                             const struct smf_op *later) {
    const struct queue *queue = queue_of(issued);
    if (!queue)
        return NULL;
    struct means both = {
        smf_format(search->arena, "%s %s", queue->drain.ptx, block_barrier.ptx),
        smf_format(search->arena, "%s and then %s", queue->drain.name, block_barrier.name)};
    const char *cure = try_tightening(search, issued->code, queue);
    cure = cure ? cure : try_before(search, queue->drain, later, issued);
    return cure ? cure : try_before(search, both, later, issued);
}

static const char *try_at_end(struct search *search, struct means means) {
    SMF_EACH (op, search->claims->run->kernel->code->ops)
        if (op->form->action == SMF_DO_RETURN && !(op->flags & SMF_INSERTED))
            SMF_PUSH(search->arena, search->rewrites,
                     (struct smf_rewrite){.at = op->at, .text = means.ptx});
    return works(search) ? smf_format(search->arena, "add %s before the kernel returns", means.name)
                         : NULL;
}

static const char *try_fence(struct search *search) {
    const struct smf_claim *claim = search->claim;
    const struct smf_op *ordinary =
        claim->op->form->action < SMF_DO_BULK_COPY ? claim->op : claim->other;
    SMF_EACH (op, ordinary->code->ops) {
        const struct smf_op *next = op;
        while (next->at == op->at && next + 1 != op->code->ops.items + op->code->ops.count)
            next++;
        if (is_same_site(op, ordinary))
            SMF_PUSH(search->arena, search->rewrites,
                     (struct smf_rewrite){.at = next->at, .text = proxy_fence.ptx});
    }
    return works(search) ? smf_format(search->arena, "add %s after %s", proxy_fence.name,
                                      smf_say_line(search->arena, ordinary))
                         : NULL;
}

bool smf_may_have_cure(const struct smf_claim *claim) {
    return claim->op && claim->severity != SMEMFIX_NOTE && !claim->has_known_cause &&
           (claim->is_race || claim->lacks_proxy_fence);
}

static const char *try_all(struct search *search) {
    const struct smf_claim *claim = search->claim;
    if (claim->lacks_proxy_fence)
        return try_fence(search);
    if (!claim->other)
        return try_at_end(search,
                          queue_of(claim->op) ? queue_of(claim->op)->drain : cluster_barrier);
    const char *cure = try_barriers(search);
    cure = cure ? cure : try_waits(search, claim->other, claim->op);
    return cure || claim->op == claim->other ? cure : try_waits(search, claim->op, claim->other);
}

const char *smf_find_cure(struct smf_arena *arena, const struct smf_claims *claims,
                          const struct smf_claim *claim, struct smf_rerun rerun) {
    struct search search = {.arena = arena, .claims = claims, .claim = claim, .rerun = rerun};
    const char *cure = smf_may_have_cure(claim) ? try_all(&search) : NULL;
    return cure ? smf_format(arena, "%s; %s is gone when it is run with that", cure,
                             claim->is_race ? "the race" : "the fault")
                : NULL;
}
