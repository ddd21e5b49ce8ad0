/* Goes through a unit's kernels, and merges what their runs show with what the other rules found.
 */
#include "explore/explore.h"

#include "explore/findings.h"
#include "explore/memory.h"
#include "explore/sampling/recorded.h"
#include "model/reach.h"
#include "model/selection.h"
#include "rules/phrases.h"
#include "support/demangle.h"

#include <string.h>

/* A program is opened afresh once it holds so many instructions. */
enum { MOST_DECODED = 1 << 16 };

struct exploration {
    struct smf_unit *unit;
    struct smf_arena *kernel_arena, *program_arena;
    smemfix_options all_rules;
    struct smf_storage_pool storage;
    struct smf_chunk_pool chunks;
    struct smf_program *program;
    uint64_t decoded;
    struct smf_map windows;   /* by kernel */
    struct smf_names earlier; /* the indices of each kernel's findings from before it ran */
};

static void load(struct exploration *exploration, struct smf_subject *subject) {
    if (!exploration->program || exploration->decoded > MOST_DECODED) {
        smf_arena_reset(exploration->program_arena);
        exploration->storage = (struct smf_storage_pool){.arena = exploration->program_arena};
        exploration->program = smf_subject_program(subject, NULL, 0);
        exploration->decoded = 0;
    }
    smf_subject_load(subject, exploration->program);
    const struct smf_code *code = subject->kernel->code;
    exploration->decoded += code->ops.count;
    struct smf_launch declared = {0};
    memcpy(declared.block, code->required_block, sizeof declared.block);
    memcpy(declared.cluster, code->cluster, sizeof declared.cluster);
    smf_launch_complete(&subject->given, &declared);
}

static bool has_barrier(const struct smf_loaded_kernel *kernel) {
    SMF_EACH (instance, kernel->instances)
        SMF_EACH (op, (*instance)->code->ops)
            if (op->form->action >= SMF_DO_WARP_BARRIER &&
                op->form->action <= SMF_DO_CLUSTER_BARRIER)
                return true;
    return false;
}

/* Returns why the kernel cannot run. Without an obstacle, it is left unloaded if it need not. */
static const char *open_kernel(struct exploration *exploration, struct smf_subject *subject) {
    const struct smf_unit *unit = subject->unit;
    bool has_shared = subject->window && subject->window->placements.count;
    if (unit->is_too_large)
        return "it reaches too much shared memory";
    if (!has_shared && !subject->given.arguments_text && !subject->given.block[0])
        return NULL;
    load(exploration, subject);
    const char *misfit = subject->kernel->obstacle ? NULL : smf_launch_misfit(subject);
    /* A launch for a whole module need not fit its kernels without shared memory. */
    bool is_meant = has_shared || unit->kernels.count == 1 || unit->options->kernels.count;
    if (misfit && is_meant && !unit->report->misfit)
        unit->report->misfit =
            smf_format(unit->report->arena, "the launch does not fit '%s': %s",
                       smf_demangle(subject->arena, subject->function->name), misfit);
    const char *obstacle = misfit ? misfit : subject->kernel->obstacle;
    if (!has_shared && (obstacle ? !is_meant : !has_barrier(subject->kernel))) {
        subject->kernel = NULL;
        return NULL;
    }
    return obstacle;
}

static struct smf_shortfall run_kernel(struct smf_subject *subject,
                                       const smf_finding_indices *earlier,
                                       smemfix_coverage *coverage) {
    smf_subject_study(subject);
    struct smf_search search = {.subject = subject};
    smf_search(&search);
    struct smf_verdict verdict = smf_weigh(&search);
    struct smf_shortfall shortfall = smf_measure_coverage(&search, &verdict, coverage);
    bool is_whole_story = subject->given.block[0] && subject->given.arguments_text &&
                          !shortfall.stop && !shortfall.cap && !shortfall.guess &&
                          !search.base->has_made_up_branch;
    smf_report_verdict(&search, &verdict, earlier, is_whole_story);
    return shortfall;
}

static struct smf_shortfall search_kernel(struct exploration *exploration,
                                          struct smf_subject *subject,
                                          const smf_finding_indices *earlier,
                                          smemfix_coverage *coverage) {
    struct smf_shortfall shortfall = {.stop = open_kernel(exploration, subject)};
    if (!shortfall.stop && !subject->kernel && subject->function->reaches_external)
        shortfall.stop = "any shared memory that it has is in another unit";
    if (subject->kernel || shortfall.stop)
        coverage->guessed = smf_launch_guesses(
            &subject->given, !subject->kernel || subject->kernel->code->parameters.count);
    if (subject->kernel && !shortfall.stop)
        shortfall = run_kernel(subject, earlier, coverage);
    return shortfall;
}

/* The kernel's first line in the source, where a comment can silence its gaps. */
static struct smf_site site_of(const struct smf_subject *subject) {
    if (!subject->kernel || subject->kernel->obstacle)
        return subject->unit->format->locate(subject->unit, subject->function->origin);
    const struct smf_op *first = smf_first_own_op(subject->kernel->code);
    return smf_op_site(first, smf_own_frame(first));
}

static void explore_kernel(struct exploration *exploration, const struct smf_function *function,
                           const smf_finding_indices *earlier) {
    struct smf_unit *unit = exploration->unit;
    struct smf_subject subject = {.arena = exploration->kernel_arena,
                                  .unit = unit,
                                  .all_rules = &exploration->all_rules,
                                  .function = function,
                                  .window = smf_map_get(&exploration->windows, function),
                                  .storage = &exploration->storage,
                                  .chunks = &exploration->chunks,
                                  .target = smf_unit_target(unit, function),
                                  .given = smf_given_launch(unit, function)};
    smemfix_coverage coverage = {0};
    smf_recordings recordings = smf_recordings_for(&subject);
    struct smf_shortfall shortfall;
    if (recordings.count && !unit->is_too_large) {
        load(exploration, &subject);
        shortfall = smf_replay_recordings(&subject, recordings, earlier, &coverage);
    } else if (!unit->options->guesses && subject.window && subject.window->placements.count) {
        shortfall = (struct smf_shortfall){
            .guess = "no launch of it was recorded; add --simulate to guess one"};
    } else {
        shortfall = search_kernel(exploration, &subject, earlier, &coverage);
    }
    smf_cover_kernel(unit, function, coverage, shortfall, site_of(&subject));
    smf_arena_reset(subject.arena);
}

static smf_finding_indices *findings_of(struct exploration *exploration, const char *kernel) {
    struct smf_arena *arena = exploration->unit->arena;
    void **slot = smf_names_slot(arena, &exploration->earlier, kernel, strlen(kernel));
    if (!*slot)
        *slot = SMF_NEW(arena, smf_finding_indices);
    return *slot;
}

static void take_back(smemfix_report *report, const smf_finding_indices *findings) {
    SMF_EACH (index, *findings)
        report->findings.items[*index].rule = NULL;
}

void smf_explore(struct smf_unit *unit, size_t first_finding) {
    smemfix_report *report = unit->report;
    const smemfix_options *options = unit->options;
    struct exploration *exploration = SMF_NEW(unit->arena, struct exploration);
    *exploration = (struct exploration){.unit = unit,
                                        .kernel_arena = smf_arena_child(unit->arena),
                                        .program_arena = smf_arena_child(unit->arena)};
    exploration->chunks.arena = smf_arena_child(unit->arena);
    exploration->all_rules = *options;
    memset(exploration->all_rules.disabled, false, sizeof options->disabled);
    const smf_functions *entries = smf_unit_entries(unit);
    struct smf_window *windows = smf_unit_windows(unit, unit->arena, unit->is_debug);
    for (size_t i = 0; i < entries->count; i++)
        *smf_map_slot(unit->arena, &exploration->windows, entries->items[i]) = &windows[i];
    for (size_t i = first_finding; i < report->findings.count; i++) {
        smf_finding_indices *list = findings_of(exploration, report->findings.items[i].kernel);
        SMF_PUSH(unit->arena, *list, i);
    }

    /* Of several parts, a kernel's findings all go to one, and those of no kernel to the first. */
    if (options->part)
        take_back(report, findings_of(exploration, ""));
    SMF_EACH (function, unit->kernels) {
        if (!smf_selects_kernel(unit, (*function)->name))
            continue;
        const smf_finding_indices *earlier = findings_of(exploration, (*function)->name);
        if (options->part_count && report->coverage.count % options->part_count != options->part) {
            take_back(report, earlier);
            smf_list_kernel(unit, *function);
        } else {
            explore_kernel(exploration, *function, earlier);
        }
    }
    smf_arena_reset(exploration->program_arena);
    smf_arena_reset(exploration->chunks.arena);
    size_t kept = first_finding;
    for (size_t i = first_finding; i < report->findings.count; i++)
        if (report->findings.items[i].rule)
            report->findings.items[kept++] = report->findings.items[i];
    report->findings.count = kept;
}
