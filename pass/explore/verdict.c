#include "explore/verdict.h"

#include <string.h>

bool smf_has_given_shape(const struct smf_subject *subject, const struct smf_trial *trial) {
    return subject->given.block[0] &&
           (subject->given.cluster[0] || (!subject->kernel->code->needs_cluster &&
                                          smf_volume(trial->plan.guess.shape.cluster) == 1));
}

static uint32_t visits_of(const struct smf_search *search, const struct smf_trial *trial,
                          const struct smf_op *op) {
    return trial->visits[smf_block_number(&search->subject->flow, op)].count;
}

static bool does_any_work(const struct smf_search *search, const struct smf_trial *trial) {
    return memchr(trial->reached, true, search->subject->flow.op_count);
}

/* Whether `other` has no misfit as grave as this that `trial` lacks. */
static bool fits_better(const struct smf_trial *other, const struct smf_trial *trial,
                        enum smf_misfit misfit) {
    if (other->is_abandoned || other->has_too_many_faults ||
        (!smf_has_ended(other) && !other->endless && other->run.status != trial->run.status))
        return false;
    SMF_EACH (claim, other->claims.items)
        if (smf_misfit_of(other, *claim) >= misfit && !smf_has_like(trial, *claim))
            return false;
    return true;
}

static bool waits(const struct smf_op *op) {
    return op->form->action == SMF_DO_MBARRIER;
}

/* Data that the kernel bounds, whose sign it tests, or on which its threads part, may be any. */
static bool holds_for_any_data(const struct smf_search *search, const struct smf_trial *trial,
                               const struct smf_claim *claim) {
    const struct smf_launch *given = &search->subject->given;
    if (trial->plan.guess.has_signs && !claim->is_race && !claim->has_made_up_address)
        return true;
    if (claim->op->form->action == SMF_DO_BARRIER)
        return given->block[0] && given->arguments_text;
    return !claim->is_race && !claim->needs_order && claim->has_made_up_address &&
           smf_bounds_own_index(search->subject, claim);
}

static bool clears(const struct smf_search *search, const struct smf_trial *other,
                   const struct smf_trial *trial, const struct smf_claim *claim) {
    if (smf_has_like(other, claim) || !fits_better(other, trial, smf_misfit_of(trial, claim)))
        return false;
    unsigned differences =
        smf_compare_guesses(search->subject, &other->plan.guess, &trial->plan.guess);
    uint32_t visits = visits_of(search, other, claim->op);
    /* A pipeline that is too short to come round again shows nothing. */
    if (waits(claim->op))
        return smf_has_ended(other) &&
               (differences & SMF_OTHER_SHAPE ? visits != 0
                                              : visits > visits_of(search, trial, claim->op));
    if ((differences & SMF_OTHER_DATA) && holds_for_any_data(search, trial, claim))
        return false;
    if (!(differences & SMF_OTHER_SHAPE) && !claim->has_made_up_address && !claim->has_made_up_path)
        return visits && other->plan.guess.choices[SMF_THE_GRID].value !=
                             trial->plan.guess.choices[SMF_THE_GRID].value;
    return differences == SMF_OTHER_DATA || other->endless ? visits != 0
                                                           : does_any_work(search, other);
}

static bool has_wrong_cluster(const struct smf_search *search, const struct smf_trial *trial) {
    return trial->has_faults || (trial->misfit == SMF_GRAVE_MISFIT &&
                                 smf_volume(trial->plan.guess.shape.cluster) >
                                     smf_volume(search->base->plan.guess.shape.cluster));
}

/* A fault that no guessed block is free of may still differ from one to the next. */
static bool every_usual_shape_has(const struct smf_search *search, const struct smf_claim *claim) {
    SMF_EACH (other, search->trials) {
        bool has_same = (*other)->is_abandoned || (*other)->plan.guess.shape.is_unusual ||
                        (*other)->plan.guess.is_directed || !(*other)->culprit ||
                        (search->clues.uses_cluster && waits(claim->op) &&
                         has_wrong_cluster(search, *other) && !search->base->has_faults);
        SMF_EACH (like, (*other)->claims.items)
            has_same |= (*like)->rule == claim->rule && (*like)->place == claim->place;
        if (!has_same)
            return false;
    }
    return search->has_tried_all_shapes;
}

static bool recurs_with_other_data(const struct smf_search *search, const struct smf_trial *trial,
                                   const struct smf_claim *claim) {
    bool has_recurred = false;
    SMF_EACH (other, search->trials) {
        if (*other == trial || (*other)->is_abandoned || (*other)->endless)
            continue;
        if (!smf_has_like(*other, claim))
            return false;
        has_recurred = true;
    }
    return has_recurred;
}

static bool is_certain(const struct smf_search *search, const struct smf_trial *trial,
                       const struct smf_claim *claim) {
    const struct smf_subject *subject = search->subject;
    if (!claim->op)
        return true;
    bool needs_others = claim->is_race || claim->needs_order || !claim->op->address_count ||
                        waits(claim->op) || claim->other;
    bool has_open_grid = !subject->given.grid[0] && claim->cluster;
    if (trial->lacks_memory && claim->memory == SMF_GLOBAL_MEMORY)
        return false;
    if (!smf_has_given_shape(subject, trial) || has_open_grid || claim->has_made_up_address ||
        claim->has_made_up_path || (trial->has_made_up_maps && !claim->sole_cause) ||
        smf_is_moot(trial, claim) ||
        (claim->needs_order &&
         (trial->steered.fills & (claim->place ? smf_place_bit(claim->place) : UINT64_MAX))) ||
        (claim->needs_order && trial->plan.guess.is_directed) ||
        (needs_others && trial->steered.synchronizes))
        return false;
    /* A store that was skipped leaves no mark. */
    return !trial->steered.stores || recurs_with_other_data(search, trial, claim);
}

static bool is_excused(const struct smf_search *search, const struct smf_trial *trial,
                       const struct smf_claim *claim) {
    if (is_certain(search, trial, claim)) {
        /* The cluster may have been left to the launch. */
        if (search->shapes.count == 1 || !claim->op)
            return false;
    } else if (trial->plan.guess.is_directed || claim->memory == SMF_GLOBAL_MEMORY ||
               smf_has_guessed_count(search->subject, claim) ||
               (claim->has_made_up_address && !waits(claim->op) &&
                !smf_bounds_own_index(search->subject, claim))) {
        return true;
    }
    /* A collision that another block avoids is no likelier for coming with other inputs. */
    bool is_repeated =
        search->shapes.count > 1 && claim->is_race && smf_has_like(search->base, claim);
    SMF_EACH (other, search->trials)
        if (clears(search, *other, trial, claim) ||
            (is_repeated && clears(search, *other, search->base, claim)))
            return true;
    if (search->shapes.count == 1)
        return false;
    bool has_other_shape =
        smf_compare_guesses(search->subject, &trial->plan.guess, &search->base->plan.guess) &
        SMF_OTHER_SHAPE;
    if (smf_misfit_of(trial, claim) == SMF_SLIGHT_MISFIT)
        return has_other_shape;
    if (search->base->misfit == SMF_GRAVE_MISFIT)
        return trial != search->base || !every_usual_shape_has(search, claim);
    /* A pipeline may stall only once it is long enough. */
    return !waits(claim->op) || has_other_shape;
}

static const struct smf_claim *first_excused(const struct smf_search *search,
                                             const struct smf_trial *trial) {
    SMF_EACH (claim, trial->claims.items)
        if (smf_misfit_of(trial, *claim) && is_excused(search, trial, *claim))
            return *claim;
    return NULL;
}

/* A trap is the kernel's own word that the launch is not for it. */
static bool is_refused(const struct smf_search *search, const struct smf_trial *trial) {
    const struct smf_launch *given = &search->subject->given;
    bool is_exact = given->block[0] && !trial->has_made_up_branch;
    return trial->is_abandoned || smf_is_oversized(search, &trial->plan.guess) ||
           (trial->misfit == SMF_GRAVE_MISFIT && !is_exact &&
            (!trial->culprit || trial->run.status == SMF_LAUNCH_TRAPPED ||
             trial->run.status == SMF_LAUNCH_ASSERTION_FAILED));
}

static void accept(const struct smf_search *search, struct smf_verdict *verdict,
                   struct smf_accepted accepted) {
    SMF_EACH (earlier, verdict->accepted) {
        if (earlier->trial == accepted.trial || !smf_is_alike(earlier->claim, accepted.claim))
            continue;
        if (accepted.severity > earlier->severity ||
            (accepted.severity == earlier->severity &&
             accepted.claim->is_across_warps > earlier->claim->is_across_warps))
            *earlier = accepted;
        return;
    }
    SMF_PUSH(search->subject->arena, verdict->accepted, accepted);
}

static bool is_plain(const struct smf_op *op) {
    return op && op->form->action <= SMF_DO_MOVE_FRAGMENT;
}

static smemfix_severity doubted_severity(const struct smf_search *search,
                                         const struct smf_claim *claim) {
    /* Old code relies on the lanes of a warp being in step, and mostly gets away with it. */
    bool is_in_warp = claim->is_race && !claim->is_across_warps && !claim->has_known_cause &&
                      is_plain(claim->op) && is_plain(claim->other);
    if (claim->severity == SMEMFIX_NOTE || (is_in_warp && !search->subject->given.block[0]))
        return SMEMFIX_NOTE;
    return SMEMFIX_WARNING;
}

static void weigh_trial(const struct smf_search *search, struct smf_verdict *verdict,
                        const struct smf_trial *trial) {
    const struct smf_claim *excused = trial->is_abandoned ? NULL : first_excused(search, trial);
    bool is_plausible = !excused && !is_refused(search, trial);
    if (is_plausible)
        SMF_PUSH(search->subject->arena, verdict->plausible, trial);
    /* A few more rounds of a loop are no less likely than the first guess. */
    const struct smf_guess *guess = &trial->plan.guess;
    bool is_longer =
        excused && guess->is_lengthened && !guess->is_directed && !excused->has_made_up_address;
    if (excused && !verdict->excuse &&
        (trial == search->base || trial == *search->trials.items || is_longer))
        verdict->excuse = smf_format(search->subject->arena,
                                     "a fault of rule %s was put down to %s", excused->rule,
                                     search->subject->given.block[0] || excused->has_made_up_address
                                         ? "made-up arguments or data"
                                         : "a guessed block; give --block");
    SMF_EACH (claim, trial->claims.items) {
        bool is_sure = !trial->is_abandoned && is_certain(search, trial, *claim) &&
                       (is_plausible || search->shapes.count == 1 || !(*claim)->op);
        bool is_likely = is_plausible && !smf_is_moot(trial, *claim);
        if (is_likely && !is_sure && smf_may_be_overlap(search->subject, trial, *claim)) {
            is_likely = false;
            verdict->excuse = verdict->excuse ? verdict->excuse
                                              : "a race was put down to made-up arguments or data";
        }
        if (is_sure || is_likely)
            accept(search, verdict,
                   (struct smf_accepted){
                       trial, *claim,
                       is_sure ? (*claim)->severity : doubted_severity(search, *claim), is_sure});
    }
}

struct smf_verdict smf_weigh(const struct smf_search *search) {
    struct smf_verdict verdict = {0};
    if (search->most_threads != UINT64_MAX)
        verdict.excuse = "a race was put down to a guessed block that was too large; give --block";
    weigh_trial(search, &verdict, search->base);
    SMF_EACH (trial, search->trials)
        if (*trial != search->base)
            weigh_trial(search, &verdict, *trial);
    return verdict;
}
