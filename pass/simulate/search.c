#include "simulate/search.h"

#include "simulate/inputs.h"
#include "simulate/plan.h"
#include "simulate/shapes.h"

#include <string.h>

/* Beyond this many instructions for a kernel, no further shape or guess is tried. */
enum { MOST_SEARCH_STEPS = 1 << 22 };

struct search {
    struct smf_kernel *kernel;
    struct smf_trial trial; /* with the best shape so far */
    smf_shapes shapes;
    struct smf_outcome verdict;
    bool has_verdict;
    bool has_kept_track; /* some run was checked to its end */
    const char *excuse, *cap;
};

static bool is_implausible(const struct smf_outcome *outcome) {
    return outcome->broke_contract || outcome->has_overrun;
}

/* Threads that never ask which they are all do the same, so the kernel is not meant for several. */
static bool has_twins(const struct smf_outcome *outcome) {
    bool has_any = false;
    for (size_t axis = 0; axis < 3; axis++)
        has_any |= outcome->trial.block[axis] > 1 && !outcome->reads_axis[axis];
    return has_any && !outcome->trial.is_shape_certain;
}

/* A race explains what goes wrong on its own lines, and nothing elsewhere. */
static bool is_in_race(const struct smf_outcome *outcome, const struct smf_op *op) {
    uint64_t line = smf_line_key(op);
    SMF_EACH (claim, outcome->claims)
        if ((*claim)->is_race &&
            (smf_line_key((*claim)->op) == line || smf_line_key((*claim)->other) == line))
            return true;
    return false;
}

static bool stands(const struct smf_outcome *outcome, const struct smf_claim *claim) {
    return !(claim->needs_order && is_in_race(outcome, claim->op)) &&
           !(claim->is_race && has_twins(outcome)) &&
           !(claim->is_guessed && is_implausible(outcome)) &&
           !(outcome->has_trapped && !outcome->trial.is_shape_certain);
}

static struct smf_outcome *run(struct smf_kernel *kernel, const struct smf_trial *trial) {
    struct smf_outcome *outcome = smf_machine_run(kernel, trial);
    struct smf_outcome all = *outcome;
    memset(&outcome->claims, 0, sizeof outcome->claims);
    outcome->claimed = (struct smf_names){0};
    SMF_EACH (claim, all.claims)
        if (stands(&all, *claim))
            smf_outcome_add(kernel->arena, outcome, *claim);
    if (!kernel->has_completed)
        kernel->first_steps = kernel->steps;
    kernel->has_completed |= !outcome->shortfall;
    return outcome;
}

static bool has_claim(const struct smf_outcome *outcome, enum smf_claim_kind kind) {
    SMF_EACH (claim, outcome->claims)
        if ((*claim)->kind == kind)
            return true;
    return false;
}

static bool fits(const struct smf_outcome *outcome) {
    return !outcome->has_trapped && !outcome->is_stuck && !has_claim(outcome, SMF_MISFIT);
}

/* The claims of one kind that a number of runs agree on. */
struct consensus {
    SMF_VECTOR(struct smf_claim *) claims;
    size_t votes;
};

/* Which line is the first to read unwritten bytes can depend on the shape. */
static bool agrees(const struct smf_outcome *outcome, const struct smf_claim *claim) {
    if (!claim->needs_order)
        return smf_outcome_find(outcome, claim);
    SMF_EACH (other, outcome->claims)
        if ((*other)->rule == claim->rule && (*other)->place == claim->place)
            return true;
    return false;
}

static void vote(struct smf_arena *arena, struct consensus *consensus,
                 const struct smf_outcome *outcome, enum smf_claim_kind kind) {
    size_t kept = 0;
    SMF_EACH (claim, consensus->claims)
        if (agrees(outcome, *claim))
            consensus->claims.items[kept++] = *claim;
    consensus->claims.count = kept;
    SMF_EACH (claim, outcome->claims)
        if (!consensus->votes && (*claim)->kind == kind)
            SMF_PUSH(arena, consensus->claims, *claim);
    consensus->votes++;
}

static void accept(struct search *search, struct smf_claim *claim) {
    if (!smf_outcome_find(&search->verdict, claim))
        smf_outcome_add(search->kernel->arena, &search->verdict, claim);
}

static void accept_kind(struct search *search, const struct smf_outcome *outcome,
                        enum smf_claim_kind kind) {
    SMF_EACH (claim, outcome->claims) {
        /* A remark on two lines adds nothing to a fault between the same two. */
        struct smf_claim as_pair = **claim;
        as_pair.other = as_pair.mentions->op ? as_pair.mentions->op : as_pair.other;
        if ((*claim)->kind == kind && !smf_outcome_find(&search->verdict, &as_pair))
            accept(search, *claim);
    }
}

/* The run that describes the kernel is the first that is complete, or else the first. */
static void settle_on(struct search *search, const struct smf_outcome *outcome) {
    struct smf_outcome *verdict = &search->verdict;
    struct smf_outcome old = *verdict;
    memcpy(search->trial.block, outcome->trial.block, sizeof search->trial.block);
    if (!search->has_verdict || (old.shortfall && !outcome->shortfall && !old.has_trapped)) {
        *verdict = *outcome;
        verdict->claims = old.claims;
        verdict->claimed = old.claimed;
    }
    if (search->kernel->given.arguments_text &&
        outcome->dynamic_bytes_used > verdict->dynamic_bytes_used)
        verdict->dynamic_bytes_used = outcome->dynamic_bytes_used;
    search->has_verdict = true;
    accept_kind(search, outcome, SMF_REMARK);
}

/* What the shapes that were tried have shown. */
struct poll {
    struct consensus misfits, faults_of_all, faults;
    const struct smf_outcome *doubtful; /* the first that may fit, on another guess of sizes */
    const struct smf_outcome *best;     /* the first that fits, unless a later one is faultless */
};

/* A block of one warp turns every race into one that lockstep hides. A kernel that has a block
 * barrier is not cleared by that. */
static bool leans_on_lockstep(const struct smf_kernel *kernel, const struct smf_outcome *outcome,
                              const char *rule) {
    bool has_race = false;
    SMF_EACH (claim, outcome->claims)
        has_race |= (*claim)->rule == rule;
    if (!has_race || smf_volume(outcome->trial.block) > SMF_LANES)
        return false;
    SMF_EACH (op, kernel->code->ops)
        if (op->form->action == SMF_DO_BARRIER)
            return true;
    return false;
}

static void count(struct smf_kernel *kernel, struct poll *poll, const struct smf_outcome *outcome,
                  bool is_unusual) {
    struct smf_arena *arena = kernel->arena;
    if (poll->faults.claims.count &&
        leans_on_lockstep(kernel, outcome, poll->faults.claims.items[0]->rule))
        return;
    if (!is_unusual && !outcome->has_trapped) {
        vote(arena, &poll->misfits, outcome, SMF_MISFIT);
        vote(arena, &poll->faults_of_all, outcome, SMF_FAULT);
    }
    if (fits(outcome) && outcome->has_overrun && !poll->doubtful)
        poll->doubtful = outcome;
    if (!fits(outcome) || outcome->has_overrun)
        return;
    vote(arena, &poll->faults, outcome, SMF_FAULT);
    if (!poll->best || !has_claim(outcome, SMF_FAULT))
        poll->best = outcome;
}

/* Returns false if the budget ran out first. */
static bool try_other_shapes(struct search *search, struct poll *poll) {
    struct smf_trial trial = search->trial;
    bool usual_one_fits = poll->best;
    SMF_EACH (shape, search->shapes) {
        if (poll->best ? !poll->faults.claims.count : poll->doubtful && shape->is_unusual)
            break;
        /* Nearly any race is gone with few enough threads. */
        bool is_too_small =
            usual_one_fits && shape->is_unusual && smf_volume(shape->block) <= SMF_LANES;
        if (is_too_small || memcmp(shape->block, search->trial.block, sizeof shape->block) == 0)
            continue;
        if (search->kernel->steps > MOST_SEARCH_STEPS)
            return false;
        memcpy(trial.block, shape->block, sizeof trial.block);
        trial.must_fit = poll->best || poll->doubtful;
        count(search->kernel, poll, run(search->kernel, &trial), shape->is_unusual);
        usual_one_fits |= poll->best && !shape->is_unusual;
    }
    return true;
}

static const struct smf_outcome *poll_shapes(struct search *search,
                                             const struct smf_outcome *first) {
    struct poll poll = {0};
    count(search->kernel, &poll, first, false);
    if (!try_other_shapes(search, &poll))
        return poll.best ? poll.best : first;
    if (poll.doubtful && !poll.best)
        return poll.doubtful;
    SMF_EACH (claim, (poll.best ? &poll.faults : &poll.faults_of_all)->claims)
        accept(search, *claim);
    if (poll.best)
        return poll.best;
    SMF_EACH (claim, poll.misfits.claims)
        accept(search, *claim);
    /* The kernel is wrong for every shape, so its own bound is as good a witness as any. */
    if (poll.misfits.claims.count && search->kernel->code->largest_block[0])
        accept_kind(search, first, SMF_MISFIT);
    return first;
}

/* `first` is the run that chose no shape to suit itself. */
static void note_gaps(struct search *search, const struct smf_outcome *first,
                      const struct smf_outcome *settled) {
    search->has_kept_track |= !settled->was_astray;
    if (settled->cap && !search->cap)
        search->cap = settled->cap;
    SMF_EACH (claim, first->claims)
        if ((*claim)->kind != SMF_REMARK && !search->excuse && !agrees(&search->verdict, *claim))
            search->excuse = smf_format(
                search->kernel->arena,
                "a fault of rule %s was put down to a guessed block; give --block", (*claim)->rule);
    if (first->has_overrun && !search->excuse)
        search->excuse = "an overrun was put down to made-up arguments or data";
}

static const struct smf_outcome *try_guesses(struct search *search, unsigned guesses) {
    search->trial.guesses = guesses;
    const struct smf_outcome *outcome = run(search->kernel, &search->trial);
    const struct smf_outcome *first = outcome;
    if (search->trial.is_shape_certain) {
        SMF_EACH (claim, outcome->claims)
            accept(search, *claim);
    } else {
        outcome = poll_shapes(search, outcome);
    }
    settle_on(search, outcome);
    note_gaps(search, first, outcome);
    return outcome;
}

static bool has_unvisited_access(const struct smf_kernel *kernel) {
    SMF_EACH (code, kernel->planned)
        SMF_EACH (op, (*code)->ops)
            if (!(*code)->plan->has_run[smf_op_index(op)] && op->form->spaces[0] == SMF_IN_SHARED &&
                op->form->action >= SMF_DO_LOAD && op->form->action <= SMF_DO_STORE_MATRIX)
                return true;
    return false;
}

static struct smf_trial first_trial(struct search *search) {
    const struct smf_launch *given = &search->kernel->given;
    struct smf_trial trial = {.cluster = {1, 1, 1}, .is_shape_certain = given->block[0]};
    if (!trial.is_shape_certain)
        search->shapes = smf_plausible_shapes(search->kernel);
    memcpy(trial.block, trial.is_shape_certain ? given->block : search->shapes.items->block,
           sizeof trial.block);
    if (given->cluster[0])
        memcpy(trial.cluster, given->cluster, sizeof trial.cluster);
    memcpy(trial.grid, given->grid[0] ? given->grid : trial.cluster, sizeof trial.grid);
    return trial;
}

struct smf_outcome smf_search(struct smf_kernel *kernel) {
    struct search search = {.kernel = kernel};
    search.trial = first_trial(&search);
    const struct smf_outcome *first = try_guesses(&search, SMF_TAME_GUESSES);
    for (unsigned guesses = SMF_TAME_GUESSES + 1; guesses < SMF_GUESSES_COUNT; guesses++) {
        bool may_see_more =
            first->has_guessed && (is_implausible(first) || has_unvisited_access(kernel));
        if (guesses == SMF_WILD_GUESSES)
            may_see_more =
                first->wants_other_data ||
                (first->has_tested_data && (may_see_more || search.trial.is_shape_certain));
        else if (guesses == SMF_SMALL_GUESSES)
            may_see_more |= first->wants_small_sizes;
        else if (guesses == SMF_LARGE_GUESSES)
            may_see_more = first->wants_many_tiles ||
                           (may_see_more && (!kernel->given.arguments_text ||
                                             strchr(kernel->given.arguments_text, '_')));
        if (may_see_more && kernel->steps < MOST_SEARCH_STEPS)
            try_guesses(&search, guesses);
    }
    if (!search.has_kept_track && !search.excuse)
        search.excuse = first->broke_contract
                            ? "a trap, or threads that do not meet, were put down to made-up "
                              "arguments or data"
                            : "a loop whose length was made up was left early";
    search.verdict.excuse = search.excuse;
    search.verdict.cap = search.cap;
    return search.verdict;
}
