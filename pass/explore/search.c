#include "explore/search.h"

#include <string.h>

/* In instructions of a warp. */
enum {
    GIVEN_BUDGET = 1 << 25,
    GUESSED_BUDGET = 1 << 22,
    GIVEN_PATIENCE = 1 << 20,
    LEAST_PATIENCE = 1 << 11,
    LEAST_SEARCH = 1 << 15,
    SEARCH_FOR_EACH_OP = 64,
    FITTING_BUDGET = 1 << 22, /* for finding a launch that fits */
    COST_OF_A_TRIAL = 500,
    COST_OF_A_CLUSTER = 500,
};

enum {
    MOST_TRIALS = 400,
    MOST_REMEDIES = 10,
    MOST_LESSONS = 8,
    FIRST_SHAPES = 8,
    TELLING_FAULTS = 16,
    MOST_FAULTS = 1 << 14
};

struct smf_trial_plan smf_plan_for(const struct smf_search *search, struct smf_guess guess) {
    const struct smf_launch *given = &search->subject->given;
    uint64_t warps = smf_align_up(smf_volume(guess.shape.block), SMF_LANES) / SMF_LANES *
                     smf_volume(guess.shape.cluster);
    bool is_given = given->block[0] && given->arguments_text;
    return (struct smf_trial_plan){
        .guess = guess,
        .budget = given->block[0] ? GIVEN_BUDGET : GUESSED_BUDGET,
        .patience =
            is_given ? GIVEN_PATIENCE : LEAST_PATIENCE + (warps * search->subject->flow.op_count),
        .most_faults = is_given ? UINT64_MAX : TELLING_FAULTS,
        .keeps_spans = !guess.is_directed};
}

static struct smf_trial *run(struct smf_search *search, struct smf_trial_plan *plan) {
    struct smf_trial *trial = smf_run_trial(search->subject, plan);
    search->steps += trial->run.steps + COST_OF_A_TRIAL;
    return trial;
}

static struct smf_trial *run_and_learn(struct smf_search *search, struct smf_trial_plan *plan) {
    /* How many boxes fill an mbarrier depends on the cluster. */
    SMF_EACH (earlier, search->trials)
        if (!(smf_compare_guesses(search->subject, &(*earlier)->plan.guess, &plan->guess) &
              SMF_OTHER_SHAPE))
            plan->boxes = (*earlier)->plan.boxes;
    struct smf_trial *trial = run(search, plan);
    for (unsigned i = 0; (trial->learned.count || trial->correction.input) && i < MOST_LESSONS;
         i++) {
        plan->boxes = trial->learned.count ? trial->learned : plan->boxes;
        plan->guess = smf_copy_guess(search->subject, &plan->guess);
        if (trial->correction.input)
            plan->guess.choices[trial->correction.input - 1].value = trial->correction.value;
        trial = run(search, plan);
    }
    return trial;
}

struct smf_trial *smf_try(struct smf_search *search, struct smf_trial_plan plan) {
    SMF_EACH (earlier, search->trials)
        if ((!(*earlier)->is_abandoned || (plan.must_fit && (*earlier)->has_faults)) &&
            !smf_compare_guesses(search->subject, &(*earlier)->plan.guess, &plan.guess))
            return NULL;
    if (search->trials.count == MOST_TRIALS || smf_is_oversized(search, &plan.guess))
        return NULL;
    struct smf_trial *trial = run_and_learn(search, &plan);
    SMF_PUSH(search->subject->arena, search->trials, trial);
    return trial;
}

static bool is_troubled(const struct smf_trial *trial) {
    return trial->endless || trial->misfit;
}

/* Of the next tamer guess; NULL if there is none, or if no input is to blame. */
static struct smf_trial *shrink(struct smf_search *search, const struct smf_trial *trial) {
    const struct smf_claim *culprit = trial->culprit;
    const struct smf_op *op = culprit ? culprit->op : trial->run.failed_op;
    unsigned parts = SMF_SLICE_CONTROL | SMF_SLICE_ADDRESSES;
    if (!trial->misfit) {
        op = trial->endless;
        parts = SMF_SLICE_OPERANDS | (trial->polls_global ? SMF_SLICE_CONTROL : 0);
    } else if (culprit && !culprit->has_made_up_address && !culprit->has_made_up_path) {
        return NULL;
    }
    struct smf_guess guess = smf_copy_guess(search->subject, &trial->plan.guess);
    while (op && ((!trial->misfit && smf_shorten_loop(search->subject, &guess, op)) ||
                  smf_shrink_guess(search->subject, &guess, op, parts))) {
        struct smf_trial *next = smf_try(search, smf_plan_for(search, guess));
        if (next)
            return next;
    }
    return NULL;
}

struct smf_trial *smf_tame(struct smf_search *search, struct smf_trial *trial, unsigned steps) {
    struct smf_trial *best = trial;
    for (; steps && trial && is_troubled(trial) && search->steps < search->budget; steps--) {
        trial = shrink(search, trial);

        /* Of two that have a fault, the tamer is the better for trying other blocks. */
        if (trial &&
            (trial->misfit < best->misfit || (trial->misfit == best->misfit &&
                                              (best->endless || best->misfit == SMF_GRAVE_MISFIT))))
            best = trial;
    }
    return best;
}

/* Nearly any race is gone with few enough threads. */
static bool is_too_small(const struct smf_search *search, const struct smf_shape *shape,
                         const struct smf_trial *best) {
    return best->misfit == SMF_SLIGHT_MISFIT && !best->plan.guess.shape.is_unusual &&
           smf_volume(shape->block) < smf_volume(best->plan.guess.shape.block) &&
           smf_volume(shape->block) <= SMF_LANES &&
           (shape->is_unusual || search->clues.has_block_barrier);
}

/* A trial that was cut short before it came to another's fault has not shown that it is rid of it.
 */
static struct smf_trial *run_as_far_as(struct smf_search *search, struct smf_trial *trial,
                                       const struct smf_claim *fault) {
    uint32_t block = fault ? smf_block_number(&search->subject->flow, fault->op) : 0;
    for (unsigned i = 0; trial && fault && i < MOST_REMEDIES; i++) {
        struct smf_trial *next = trial->endless && !trial->misfit && !trial->visits[block].count
                                     ? shrink(search, trial)
                                     : NULL;
        if (!next)
            break;
        trial = next;
    }
    return trial;
}

/* Tries the first so many shapes with the trial's inputs. */
static struct smf_trial *reshape(struct smf_search *search, struct smf_trial *first, size_t count) {
    struct smf_trial *best = first;
    for (size_t i = 0; i < search->shapes.count; i++) {
        const struct smf_shape *shape = &search->shapes.items[i];
        if (!best->misfit || i == count || search->steps >= search->budget)
            return best;
        struct smf_guess guess = first->plan.guess;
        guess.shape = *shape;
        struct smf_trial_plan plan = smf_plan_for(search, guess);
        plan.must_fit = shape->is_unusual || best->misfit < SMF_GRAVE_MISFIT;
        struct smf_trial *trial = is_too_small(search, shape, best) ? NULL : smf_try(search, plan);
        trial = run_as_far_as(search, trial, first->culprit);
        /* A pipeline that only stalls has come further than one whose cluster lacks a block. */
        bool only_stalls = trial && search->clues.uses_cluster && best->has_faults &&
                           !trial->has_faults && trial->run.status == SMF_LAUNCH_DEADLOCKED;
        if (trial && (trial->misfit < best->misfit || only_stalls))
            best = trial;
    }
    search->has_tried_all_shapes = true;
    return best;
}

static struct smf_trial *start(struct smf_search *search, struct smf_shape shape) {
    return smf_try(search, smf_plan_for(search, smf_first_guess(search->subject, shape)));
}

static size_t count_reached(const struct smf_search *search, const struct smf_trial *trial) {
    size_t count = 0;
    for (size_t i = 0; i < search->subject->flow.op_count; i++)
        count += trial->reached[i];
    return count;
}

static size_t count_accesses(const struct smf_subject *subject) {
    size_t count = 0;
    SMF_EACH (instance, subject->kernel->instances)
        SMF_EACH (op, (*instance)->code->ops)
            count += (op->flags & SMF_TOUCHES_SHARED) != 0;
    return count;
}

/* Sizes that fit only by skipping work may make up for a wrong block. */
static struct smf_trial *regain(struct smf_search *search, const struct smf_trial *faulty,
                                struct smf_trial *tamed) {
    enum { STEPS_TO_TINY = 3 };
    size_t next = 0;
    while (search->trials.items[next++] != faulty) {
    }
    bool is_tiny = search->trials.count - next >= STEPS_TO_TINY;
    if (count_reached(search, tamed) >=
        (is_tiny ? count_accesses(search->subject) : count_reached(search, faulty)))
        return tamed;
    struct smf_trial *other = reshape(search, search->trials.items[next], FIRST_SHAPES);
    return !other->misfit && count_reached(search, other) > count_reached(search, tamed) ? other
                                                                                         : tamed;
}

/* A made-up address points at the sizes, and any other fault at the block. */
static struct smf_trial *find_fit(struct smf_search *search) {
    struct smf_trial *first = start(search, *search->shapes.items), *best = first;
    if (first->misfit && !(first->culprit && first->culprit->has_made_up_address))
        best = reshape(search, best, FIRST_SHAPES);
    struct smf_trial *tamed = smf_tame(search, best, MOST_REMEDIES);
    if (!tamed->misfit)
        return best->misfit ? regain(search, best, tamed) : tamed;
    struct smf_trial *reshaped = reshape(search, tamed, SIZE_MAX);
    if (reshaped == tamed)
        return tamed;
    /* The sizes may have been tamed for nothing. */
    struct smf_trial *fresh = start(search, reshaped->plan.guess.shape);
    fresh = smf_tame(search, fresh ? fresh : reshaped, MOST_REMEDIES);
    return fresh->misfit <= reshaped->misfit ? fresh : reshaped;
}

static bool has_race(const struct smf_trial *trial) {
    SMF_EACH (claim, trial->claims.items)
        if ((*claim)->is_race)
            return true;
    return false;
}

/* But for unwritten bytes that the other reads too. */
static bool is_clean(const struct smf_trial *trial, const struct smf_trial *other) {
    SMF_EACH (claim, trial->claims.items)
        if ((*claim)->severity != SMEMFIX_NOTE &&
            !((*claim)->reads_unwritten && smf_has_like(other, *claim)))
            return false;
    return true;
}

/* Spare warps wrap round into the others' tiles. A missing barrier shows with fewer warps as well,
 * so a smaller block is the better guess if it makes the same accesses and has no fault. */
static void drop_spare_warps(struct smf_search *search) {
    enum { FEWEST_THREADS = 2 * SMF_LANES, MOST_TRIED = 2 };
    const struct smf_subject *subject = search->subject;
    unsigned tried = 0;
    if (subject->given.block[0] || subject->kernel->code->largest_block[0] ||
        search->base->misfit == SMF_GRAVE_MISFIT)
        return;
    SMF_EACH (shape, search->shapes) {
        const struct smf_trial *base = search->base;
        uint64_t threads = smf_volume(shape->block);
        if (!has_race(base) || tried == MOST_TRIED)
            return;
        if (shape->is_unusual || threads < FEWEST_THREADS ||
            threads >= smf_volume(base->plan.guess.shape.block))
            continue;
        struct smf_guess guess = base->plan.guess;
        guess.shape = *shape;
        struct smf_trial_plan plan = smf_plan_for(search, guess);
        plan.patience = base->plan.patience;
        struct smf_trial *trial = smf_try(search, plan);
        tried++;
        if (trial && trial->run.status == base->run.status && is_clean(trial, base) &&
            count_reached(search, trial) >= count_reached(search, base)) {
            search->base = trial;
            search->most_threads = threads;
        } else if (trial) {
            trial->is_abandoned = true;
        }
    }
}

static void run_again(struct smf_search *search, struct smf_trial_plan plan) {
    plan.must_fit = false;
    struct smf_trial *again = run_and_learn(search, &plan);
    SMF_EACH (trial, search->trials)
        *trial = *trial == search->base ? again : *trial;
    search->base = again;
}

/* Nothing better was found, so the base is let run further. */
static void persevere(struct smf_search *search) {
    enum { MORE_PATIENCE = 8, LONG_TRIAL = 1 << 16 };
    const struct smf_trial *base = search->base;
    struct smf_trial_plan plan = base->plan;
    plan.most_faults = MOST_FAULTS;
    bool has_seen_all = base->run.steps > LONG_TRIAL &&
                        count_reached(search, base) >= count_accesses(search->subject);
    plan.patience *=
        base->endless && !has_seen_all && plan.patience < GIVEN_PATIENCE ? MORE_PATIENCE : 1;
    if (plan.patience > base->plan.patience ||
        (base->has_too_many_faults && base->culprit && !base->culprit->has_made_up_address))
        run_again(search, plan);
}

static void try_tails(struct smf_search *search) {
    struct smf_guess guess = smf_copy_guess(search->subject, &search->base->plan.guess);
    /* The blocks of a cluster count on having the same amount of work. */
    if (smf_volume(guess.shape.cluster) == 1 && search->base->has_made_up_branch &&
        smf_add_tails(search->subject, &guess))
        smf_try(search, smf_plan_for(search, guess));
}

/* Returns whether there is any. */
static bool scramble_bounded_indices(struct smf_subject *subject, struct smf_guess *guess) {
    bool has_any = false;
    SMF_EACH (instance, subject->kernel->instances) {
        SMF_EACH (op, (*instance)->code->ops) {
            uint32_t variable = op->address_count ? op->addresses->variable : 0, input = 0;
            if (!variable ||
                !smf_has_bounded_index(subject, op, (*instance)->places[variable - 1]) ||
                !smf_inputs_behind(subject, op, SMF_SLICE_ADDRESSES, &input, 1) ||
                subject->inputs.items[input].kind != SMF_BUFFER_INPUT)
                continue;
            guess->choices[input] = (struct smf_choice){.pattern = SMF_RANDOM};
            has_any = true;
        }
    }
    return has_any;
}

/* It shows the whole range of an index, and whether a given launch's fault needs the first data. */
static void try_random_data(struct smf_search *search) {
    struct smf_subject *subject = search->subject;
    const struct smf_trial *base = search->base;
    struct smf_guess guess = smf_copy_guess(subject, &base->plan.guess);
    bool wants_all =
        subject->given.block[0] && subject->given.arguments_text && base->has_made_up_branch;
    if (!base->has_made_up_data || !(wants_all || scramble_bounded_indices(subject, &guess)))
        return;
    for (size_t i = 0; wants_all && i < subject->inputs.count; i++)
        if (subject->inputs.items[i].kind == SMF_BUFFER_INPUT)
            guess.choices[i] = (struct smf_choice){.pattern = SMF_RANDOM};
    struct smf_trial_plan plan = smf_plan_for(search, guess);
    plan.patience = base->run.steps + LEAST_PATIENCE;
    smf_try(search, plan);
}

static void try_signs(struct smf_search *search) {
    struct smf_subject *subject = search->subject;
    const struct smf_trial *base = search->base;
    if (!subject->given.block[0] || !subject->given.arguments_text || !base->has_made_up_branch)
        return;
    struct smf_guess guess = smf_copy_guess(subject, &base->plan.guess);
    SMF_EACH (node, subject->flow.nodes) {
        uint32_t input = smf_sign_tested_by(subject, node);
        if (input)
            guess.choices[input - 1] = (struct smf_choice){.pattern = SMF_SIGNED};
    }
    guess.has_signs = true;
    struct smf_trial_plan plan = smf_plan_for(search, guess);
    plan.patience = base->run.steps + LEAST_PATIENCE;
    smf_try(search, plan);
}

/* The search has run the first cluster of a given grid. The launch that it settled on runs all of
 * them, or as many as its budget allows. */
static void run_grid(struct smf_search *search) {
    const struct smf_trial *base = search->base;
    if (!search->subject->given.grid[0] || base->run.cluster_count < 2 || !smf_has_ended(base))
        return;
    struct smf_trial_plan plan = base->plan;
    plan.clusters = plan.budget / (base->run.steps + COST_OF_A_CLUSTER);
    plan.clusters = plan.clusters < 2 ? 2 : plan.clusters;
    plan.budget *= 4;
    run_again(search, plan);
}

void smf_search(struct smf_search *search) {
    struct smf_subject *subject = search->subject;
    search->clues = smf_read_clues(subject);
    search->shapes = smf_plausible_shapes(subject, &search->clues);
    search->budget = FITTING_BUDGET;
    search->most_threads = UINT64_MAX;
    search->base = find_fit(search);
    persevere(search);
    drop_spare_warps(search);
    run_grid(search);
    if (search->base->run.status >= SMF_LAUNCH_UNSUPPORTED && !search->base->endless)
        return;
    uint64_t allowance = LEAST_SEARCH + ((uint64_t)SEARCH_FOR_EACH_OP * subject->flow.op_count);
    search->budget = search->steps + (subject->given.arguments_text ? GUESSED_BUDGET : allowance);
    search->patience = subject->given.arguments_text ? GUESSED_BUDGET : allowance / 2;
    try_tails(search);
    try_random_data(search);
    try_signs(search);
    smf_pursue_goals(search);
}
