#include "rules/claims.h"

#include "machine/execute.h"
#include "rules/phrases.h"
#include "rules/table.h"

#include <stdlib.h>

/* Without line information, each copy of an unrolled access is a claim of its own, and so is each
 * pair of copies. */
enum { MOST_CLAIMS = 1024, MOST_PAIRS_WITHOUT_LINES = 32, DEEPEST_FRAME = 64 };

static bool has_line(const struct smf_op *op) {
    return op && op->location && op->location->line;
}

uint64_t smf_line_key(const struct smf_op *op) {
    if (!has_line(op))
        return op ? (uintptr_t)op->at : 0;
    uint64_t key = (uintptr_t)op->code->unit;
    const struct smf_location *frame = op->location;
    for (unsigned depth = 0; frame && depth < DEEPEST_FRAME; depth++, frame = frame->inlined_at)
        key = smf_mix(key + ((uint64_t)frame->file << 32 | frame->line));
    return key;
}

struct key {
    const char *rule;
    uint64_t lines[2];
};

static struct key key_of(const char *rule, const struct smf_op *op, const struct smf_op *other) {
    uint64_t a = smf_line_key(op);
    uint64_t b = smf_line_key(other);
    return (struct key){rule, {a < b ? a : b, a < b ? b : a}};
}

/* Runs `body` under the launch's lock, where it may allocate in the launch's arena. */
static void under_lock(struct smf_claims *claims, const struct smf_cluster *cluster,
                       void (*body)(void *context), void *context) {
    pthread_mutex_lock(&claims->run->lock);
    bool is_done = smf_arena_try(claims->run->arena, body, context);
    pthread_mutex_unlock(&claims->run->lock);
    if (!is_done)
        smf_arena_abandon(cluster ? cluster->arena : claims->run->arena);
}

static bool is_better(const struct smf_claim *kept, const struct smf_cluster *cluster,
                      unsigned weight) {
    return !kept || weight > kept->weight ||
           (weight == kept->weight && cluster && cluster->number < kept->cluster);
}

bool smf_may_claim(const struct smf_claimant *claimant, const struct smf_cluster *cluster,
                   const struct smf_op *op, const struct smf_op *other, unsigned weight) {
    struct smf_claims *claims = claimant->claims;
    struct key key = key_of(claimant->rule, op, other);
    pthread_mutex_lock(&claims->run->lock);
    const struct smf_claim *kept = smf_names_get(&claims->by_lines, &key, sizeof key);
    bool may = is_better(kept, cluster, weight) && (kept || claims->items.count < MOST_CLAIMS);
    if (!kept && !may)
        claims->gap = "it has more than 1024 findings, and the rest are left out";
    pthread_mutex_unlock(&claims->run->lock);
    return may;
}

struct addition {
    struct smf_claims *claims;
    const struct smf_cluster *cluster;
    struct smf_claim claim;
    const struct smf_frame *frame;
    const char *format;
    va_list arguments;
};

static const char *keep(struct smf_arena *arena, const char *text) {
    return text ? smf_copy_text(arena, text, strlen(text)) : NULL;
}

static void add_claim(void *context) {
    struct addition *addition = context;
    struct smf_claim claim = addition->claim;
    struct smf_arena *arena = addition->claims->run->arena;
    struct key key = key_of(claim.rule, claim.op, claim.other);
    void **slot = smf_names_slot(arena, &addition->claims->by_lines, &key, sizeof key);
    if (!is_better(*slot, addition->cluster, claim.weight))
        return;
    claim.message = smf_vformat(arena, addition->format, addition->arguments);
    claim.advice = keep(arena, claim.advice);
    claim.label = keep(arena, claim.label);
    for (size_t i = 0; i < SMF_COUNT(claim.mentions); i++)
        claim.mentions[i].message =
            claim.mentions[i].op ? keep(arena, claim.mentions[i].message) : NULL;
    for (const struct smf_frame *frame = addition->frame;
         frame && frame->call && claim.calls.count < DEEPEST_FRAME; frame = frame->caller)
        SMF_PUSH(arena, claim.calls, frame->call);
    if (!*slot) {
        struct smf_claim *room = SMF_NEW(arena, struct smf_claim);
        SMF_PUSH(arena, addition->claims->items, room);
        *slot = room;
    }
    *(struct smf_claim *)*slot = claim;
}

/* The frame in which that lane is at the op, or NULL. */
static const struct smf_frame *frame_at(const struct smf_claim *claim) {
    const struct smf_warp *warp = claim->warp;
    for (uint32_t i = 0; i < warp->path_count; i++)
        if (warp->paths[i].lanes >> claim->lane & 1)
            return warp->paths[i].op->code == claim->op->code ? warp->paths[i].frame : NULL;
    bool is_running = warp->lanes >> claim->lane & 1;
    return is_running && warp->frame->instance->code == claim->op->code ? warp->frame : NULL;
}

static uint32_t made_up_addresses(const struct smf_claim *claim) {
    const struct smf_warp *warp = claim->warp;
    if (warp->op != claim->op)
        return 0;
    if (claim->sole_cause && warp->made_up_addresses)
        return smf_marks_of(warp, claim->op->slots[claim->sole_cause->slot]).made_up;
    return warp->made_up_addresses;
}

void smf_claim(const struct smf_claimant *claimant, const struct smf_cluster *cluster,
               struct smf_claim claim, const char *format, ...) {
    struct addition addition = {.claims = claimant->claims, .cluster = cluster, .format = format};
    const struct smf_warp *warp = claim.warp;
    claim.rule = claimant->rule;
    claim.cluster = cluster ? cluster->number : 0;
    claim.has_block = warp || cluster;
    if (claim.has_block)
        memcpy(claim.block, (warp ? warp->block : cluster->blocks)->position, sizeof claim.block);
    if (warp && claim.op) {
        addition.frame = frame_at(&claim);
        claim.has_made_up_path |= warp->steered >> claim.lane & 1;
        claim.has_made_up_address |= made_up_addresses(&claim) >> claim.lane & 1;
    }
    addition.claim = claim;
    va_start(addition.arguments, format);
    under_lock(claimant->claims, cluster, add_claim, &addition);
    va_end(addition.arguments);
}

void smf_claim_gap(const struct smf_claimant *claimant, const struct smf_cluster *cluster,
                   const char *reason) {
    (void)cluster;
    struct smf_claims *claims = claimant->claims;
    pthread_mutex_lock(&claims->run->lock);
    claims->gap = claims->gap ? claims->gap : reason;
    pthread_mutex_unlock(&claims->run->lock);
}

void smf_subscribe_rules(struct smf_claims *claims, const smemfix_options *options,
                         const struct smf_subscription *more, size_t more_count) {
    struct smf_run *run = claims->run;
    SMF_VECTOR(struct smf_subscription) subscriptions = {0};
    const struct smf_rule *rule = NULL;
    for (size_t i = 0; options && (rule = smf_rule_at(i)); i++) {
        if (!rule->listener || options->disabled[i])
            continue;
        struct smf_claimant *claimant = SMF_NEW(run->arena, struct smf_claimant);
        *claimant = (struct smf_claimant){claims, rule->name, options};
        SMF_PUSH(run->arena, subscriptions, (struct smf_subscription){rule->listener, claimant});
    }
    for (size_t i = 0; i < more_count; i++)
        SMF_PUSH(run->arena, subscriptions, more[i]);
    run->subscriptions = subscriptions.items;
    run->subscription_count = subscriptions.count;
}

static int compare_ops(const struct smf_op *left, const struct smf_op *right) {
    if (!left || !right)
        return (left != NULL) - (right != NULL);
    if (left->code != right->code)
        return left->code->number < right->code->number ? -1 : 1;
    return (left->index > right->index) - (left->index < right->index);
}

static int in_order_of_report(const void *a, const void *b) {
    const struct smf_claim *left = *(struct smf_claim *const *)a;
    const struct smf_claim *right = *(struct smf_claim *const *)b;
    /* What is only slow comes after the faults, the costliest first. */
    if (left->cost != right->cost)
        return !left->cost || (right->cost && left->cost > right->cost) ? -1 : 1;
    int order = compare_ops(left->op, right->op);
    order = order ? order : compare_ops(left->other, right->other);
    return order ? order : strcmp(left->rule, right->rule);
}

/* A race says more than the unwritten bytes that it lets a thread read. */
static bool is_explained_by_race(const struct smf_claims *claims, const struct smf_claim *claim) {
    uint64_t line = smf_line_key(claim->op);
    SMF_EACH (each, claims->items) {
        const struct smf_claim *race = *each;
        if (claim->needs_order && race->is_race && race->memory == claim->memory &&
            (smf_line_key(race->op) == line || smf_line_key(race->other) == line))
            return true;
    }
    return false;
}

/* A variable that lies in the wrong place is one fault, however often it is used. */
static bool repeats_place(const struct smf_claim *claim, struct smf_claim *const *kept,
                          size_t count) {
    for (size_t i = 0;
         claim->place && smemfix_rule_has(claim->rule, SMEMFIX_JUDGES_PLACE) && i < count; i++)
        if (kept[i]->rule == claim->rule && kept[i]->place == claim->place)
            return true;
    return false;
}

void smf_settle_claims(struct smf_claims *claims) {
    SMF_VECTOR(struct smf_claim *) kept = {0};
    size_t without_lines = 0;
    if (claims->items.count > 1)
        qsort((void *)claims->items.items, claims->items.count, sizeof(struct smf_claim *),
              in_order_of_report);
    SMF_EACH (each, claims->items) {
        struct smf_claim *claim = *each;
        if (claim->cluster > claims->run->failed_cluster || is_explained_by_race(claims, claim) ||
            repeats_place(claim, kept.items, kept.count))
            continue;
        if (claim->severity != SMEMFIX_NOTE && claim->other && !has_line(claim->op) &&
            ++without_lines > MOST_PAIRS_WITHOUT_LINES)
            claims->gap = "it has more than 32 races with no line; build it with -lineinfo";
        else
            SMF_PUSH(claims->run->arena, kept, claim);
    }
    claims->items.items = kept.items;
    claims->items.count = kept.count;
    claims->items.capacity = kept.capacity;
}
