/* How far the trials of a kernel got. */
#include "explore/findings.h"
#include "rules/phrases.h"

#include <inttypes.h>
#include <string.h>

static uint64_t count_reached(const struct smf_subject *subject,
                              const struct smf_verdict *verdict) {
    uint64_t count = 0;
    SMF_EACH (part, subject->flow.parts) {
        const char *counted = NULL;
        SMF_EACH (op, part->control.instance->code->ops) {
            bool is_reached = false;
            SMF_EACH (trial, verdict->plausible)
                is_reached |= (*trial)->reached[part->first_op + op->index];
            if (!is_reached || op->at == counted)
                continue;
            counted = op->at;
            count += smf_map_get(&subject->unit->shared_accesses, op->at) != NULL;
        }
    }
    return count;
}

static const char *say_failure(const struct smf_trial *trial) {
    if (trial->has_too_many_faults)
        return "it was stopped after its first faults";
    return trial->lacks_memory ? "it touches more global memory than a simulation makes up"
                               : smf_say_shortfall(&trial->claims);
}

static bool any_has_ended(const struct smf_verdict *verdict) {
    SMF_EACH (trial, verdict->plausible)
        if (smf_has_ended(*trial))
            return true;
    return false;
}

static struct smf_shortfall find_shortfall(const struct smf_search *search,
                                           const struct smf_verdict *verdict) {
    struct smf_arena *arena = search->subject->arena;
    const struct smf_trial *base = search->base;
    struct smf_shortfall shortfall = {.guess = verdict->excuse};
    SMF_EACH (trial, verdict->plausible)
        shortfall.cap = shortfall.cap ? shortfall.cap : (*trial)->claims.gap;
    bool has_fault = false;
    SMF_EACH (accepted, verdict->accepted)
        has_fault |= accepted->severity != SMEMFIX_NOTE;
    /* What was left out may be no more than the notes that were not. */
    if (shortfall.cap && !has_fault && !search->subject->given.block[0])
        shortfall =
            (struct smf_shortfall){.guess = shortfall.guess ? shortfall.guess : shortfall.cap};
    bool is_trap = base->misfit && !base->culprit;
    bool hangs_on_guess =
        (base->has_made_up_branch || verdict->excuse) && base->misfit == SMF_GRAVE_MISFIT;
    if (base->run.status == SMF_LAUNCH_UNSUPPORTED || !any_has_ended(verdict)) {
        if (base->endless)
            shortfall.guess =
                smf_format(arena, "the loop at %s, whose length was made up, was left early",
                           smf_say_line(arena, base->endless));
        else if (hangs_on_guess && !shortfall.guess && !smf_has_ended(base))
            shortfall.guess =
                smf_format(arena, "with made-up arguments or data, %s", say_failure(base));
        else if (!hangs_on_guess && base->has_too_many_faults && !search->subject->given.block[0])
            shortfall.guess = "no guessed block suits it; give --block";
        else if (!hangs_on_guess)
            /* A fault that ends the launch is a finding already. */
            *(has_fault && base->run.status < SMF_LAUNCH_UNSUPPORTED && !is_trap
                  ? &shortfall.guess
                  : &shortfall.stop) = say_failure(base);
    }
    uint64_t blocks = smf_volume(base->run.cluster_shape);
    if (!shortfall.guess && search->subject->given.grid[0] &&
        base->run.clusters_run < base->run.cluster_count)
        shortfall.guess =
            smf_format(arena, "%" PRIu64 " of its %" PRIu64 " blocks were run",
                       base->run.clusters_run * blocks, base->run.cluster_count * blocks);
    return shortfall;
}

struct smf_shortfall smf_measure_coverage(const struct smf_search *search,
                                          const struct smf_verdict *verdict,
                                          smemfix_coverage *coverage) {
    const struct smf_subject *subject = search->subject;
    const struct smf_trial *base = search->base;
    uint64_t blocks = smf_volume(base->run.cluster_shape);
    coverage->launch = smf_say_launch(subject, base);
    coverage->accesses_reached = count_reached(subject, verdict);
    coverage->dynamic_bytes_used = base->dynamic_bytes_used;
    coverage->span_count = base->spans.count;
    coverage->spans = base->spans.items;
    memcpy(coverage->excuses, base->claims.excuses, sizeof coverage->excuses);
    coverage->launches = 1;
    coverage->blocks = base->run.cluster_count * blocks;
    coverage->blocks_run = base->run.clusters_run * blocks;
    if (base->has_made_up_data || base->has_made_up_maps)
        coverage->guessed |= SMEMFIX_GUESSED_DATA;
    SMF_EACH (trial, verdict->plausible)
        if (subject->given.arguments_text &&
            (*trial)->dynamic_bytes_used > coverage->dynamic_bytes_used)
            coverage->dynamic_bytes_used = (*trial)->dynamic_bytes_used;
    return find_shortfall(search, verdict);
}
