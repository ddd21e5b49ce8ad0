#include "model/coverage.h"

#include <inttypes.h>

unsigned smf_launch_guesses(const struct smf_launch *launch, bool has_parameters) {
    unsigned guesses = launch->block[0] ? 0 : SMEMFIX_GUESSED_BLOCK;
    if (!launch->grid[0])
        guesses |= SMEMFIX_GUESSED_GRID;
    if (has_parameters && !launch->arguments_text)
        guesses |= SMEMFIX_GUESSED_ARGS;
    SMF_EACH (argument, launch->arguments)
        if (argument->kind == SMF_ARGUMENT_UNKNOWN)
            guesses |= SMEMFIX_GUESSED_ARGS;
    return guesses;
}

static const char *describe_unreached(struct smf_arena *arena, const smemfix_coverage *coverage) {
    bool has_block = !(coverage->guessed & SMEMFIX_GUESSED_BLOCK);
    bool has_arguments = !(coverage->guessed & SMEMFIX_GUESSED_ARGS);
    if ((has_block && has_arguments) || coverage->accesses_reached >= coverage->accesses)
        return NULL;
    const char *missing = has_block ? "--args" : "--block and --args";
    return smf_format(
        arena, "a guessed launch reached %" PRIu64 " of its %" PRIu64 " shared accesses; give %s",
        coverage->accesses_reached, coverage->accesses, has_arguments ? "--block" : missing);
}

static void add_gap(struct smf_unit *unit, struct smf_gap gap, const char *reason, bool is_loss) {
    gap.reason = smf_format(unit->arena, "%s", reason);
    gap.severity = is_loss ? SMEMFIX_WARNING : SMEMFIX_NOTE;
    SMF_PUSH(unit->arena, unit->gaps, gap);
}

void smf_cover_kernel(struct smf_unit *unit, const struct smf_function *kernel,
                      smemfix_coverage coverage, struct smf_shortfall shortfall,
                      struct smf_site site) {
    coverage.name = kernel->name;
    coverage.arch = smf_unit_arch(unit, kernel);
    coverage.accesses = kernel->reached_access_count;
    const char *reason = shortfall.stop ? shortfall.stop : shortfall.guess;
    if (!reason && coverage.launches)
        reason = describe_unreached(unit->arena, &coverage);

    struct smf_gap gap = {.kernel = kernel, .site = site, .has_run = coverage.launches != 0};
    bool is_given = !(coverage.guessed & (SMEMFIX_GUESSED_BLOCK | SMEMFIX_GUESSED_ARGS));
    if (reason)
        add_gap(unit, gap, reason, shortfall.stop && is_given);
    /* Those that are reported may all be silenced. */
    if (shortfall.cap)
        add_gap(unit, gap, shortfall.cap, true);

    coverage.reason = reason ? reason : shortfall.cap;
    coverage.simulated = SMEMFIX_SIMULATED_COMPLETE;
    if (coverage.reason)
        coverage.simulated = gap.has_run ? SMEMFIX_SIMULATED_PARTIAL : SMEMFIX_SIMULATED_NO;
    smf_report_cover(unit->report, coverage);
}

void smf_list_kernel(struct smf_unit *unit, const struct smf_function *kernel) {
    smf_report_cover(unit->report,
                     (smemfix_coverage){.name = kernel->name, .arch = smf_unit_arch(unit, kernel)});
}
