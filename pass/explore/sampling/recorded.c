#include "explore/sampling/recorded.h"

#include "explore/sampling/sample.h"
#include "rules/phrases.h"
#include "support/demangle.h"

#include <inttypes.h>
#include <string.h>

enum { NAME_WIDTH = 60 };

struct replayer {
    struct smf_subject *subject;
    const smf_finding_indices *earlier;
    smemfix_coverage *coverage;
    struct smf_shortfall *shortfall;
    struct smf_replay_source code;
    struct smf_names told; /* by rule, severity and lines */
    bool *reached;         /* by op, through all the kernel's functions */
    bool may_be_other_variant;
};

static const char *misfit_of(const struct smf_subject *subject,
                             const struct smf_recording *recording) {
    const smf_parameters *parameters = &subject->kernel->code->parameters;
    if (parameters->count != recording->parameters.count)
        return smf_format(subject->arena, "it has %zu parameter%s, and had %zu", parameters->count,
                          parameters->count == 1 ? "" : "s", recording->parameters.count);
    for (size_t i = 0; i < parameters->count; i++)
        if (parameters->items[i].size != recording->parameters.items[i].size)
            return smf_format(subject->arena, "its parameter %zu has %u bytes, and had %" PRIu64,
                              i + 1, parameters->items[i].size,
                              recording->parameters.items[i].size);
    return NULL;
}

static void refuse(const struct replayer *replayer, const char *misfit) {
    const struct smf_subject *subject = replayer->subject;
    smemfix_report *report = subject->unit->report;
    replayer->shortfall->stop =
        smf_format(subject->arena, "its recorded launch no longer fits: %s", misfit);
    if (!report->misfit && !replayer->may_be_other_variant)
        report->misfit = smf_format(report->arena,
                                    "the recorded launch no longer fits '%s': %s; record it again",
                                    smf_demangle(subject->arena, subject->function->name), misfit);
}

static void report_claims(struct replayer *replayer, const struct smf_sample *sample,
                          const char *launch) {
    SMF_EACH (each, sample->claims.items) {
        struct smf_claim claim = **each;
        bool holds_for_any_sizes = claim.is_race && claim.memory == SMF_SHARED_MEMORY;
        if (replayer->may_be_other_variant && !holds_for_any_sizes &&
            claim.severity == SMEMFIX_ERROR)
            claim.severity = SMEMFIX_WARNING;
        const uint64_t key[] = {(uintptr_t)claim.rule, claim.severity,
                                smf_line_key(claim.op) + smf_line_key(claim.other)};
        void **told = smf_names_slot(replayer->subject->arena, &replayer->told, key, sizeof key);
        if (!*told)
            smf_merge_finding(replayer->subject->unit,
                              smf_finding_of(&sample->claims, &claim, launch), claim.op,
                              replayer->earlier);
        *told = replayer;
    }
}

/* The subject's kernel has the same ops in the same order as each sample's. */
static void count_reached(struct replayer *replayer, const struct smf_loaded_kernel *kernel) {
    const struct smf_unit *unit = replayer->subject->unit;
    bool *reached = replayer->reached;
    replayer->coverage->accesses_reached = 0;
    SMF_EACH (instance, kernel->instances) {
        const char *counted = NULL;
        SMF_EACH (op, (*instance)->code->ops) {
            *reached |= (*instance)->reached[op->index];
            if (!*reached++ || op->at == counted)
                continue;
            counted = op->at;
            replayer->coverage->accesses_reached +=
                smf_map_get(&unit->shared_accesses, op->at) != NULL;
        }
    }
}

static const char *keep(struct smf_arena *arena, const char *first, const char *next) {
    return first || !next ? first : smf_format(arena, "%s", next);
}

static void cover(struct replayer *replayer, const struct smf_sample *sample, const char *launch) {
    struct smf_arena *arena = replayer->subject->arena;
    const struct smf_run *run = &sample->run;
    smemfix_coverage *coverage = replayer->coverage;
    coverage->launch = keep(arena, coverage->launch, launch);
    coverage->launches++;
    coverage->blocks += run->cluster_count * smf_volume(run->cluster_shape);
    coverage->blocks_run += run->clusters_run * smf_volume(run->cluster_shape);
    coverage->guessed |= sample->copy.has_made_up_data ? SMEMFIX_GUESSED_DATA : 0;
    for (size_t i = 0; i < SMEMFIX_MOST_EXCUSES; i++)
        if (sample->claims.excuses[i] > coverage->excuses[i])
            coverage->excuses[i] = sample->claims.excuses[i];
    count_reached(replayer, run->kernel);

    /* A fault that ends the launch is a finding already. */
    bool is_explained = false;
    SMF_EACH (claim, sample->claims.items)
        is_explained |= (*claim)->severity == SMEMFIX_ERROR && run->status &&
                        run->status < SMF_LAUNCH_UNSUPPORTED;
    struct smf_shortfall *shortfall = replayer->shortfall;
    if (is_explained)
        shortfall->guess = keep(arena, NULL, sample->loss);
    else
        shortfall->stop = keep(arena, shortfall->stop, sample->loss);
    shortfall->guess = keep(arena, shortfall->guess, sample->remainder);
}

static void replay(struct replayer *replayer, const struct smf_recording *recording,
                   struct smf_arena *arena) {
    const struct smf_subject *subject = replayer->subject;
    const char *misfit = misfit_of(subject, recording);
    if (misfit) {
        refuse(replayer, misfit);
        return;
    }
    const struct smf_sample_plan plan = {.code = &replayer->code,
                                         .unit = subject->unit,
                                         .function = subject->function,
                                         .settings = {.arch = recording->gpu,
                                                      .multiprocessors = recording->multiprocessors,
                                                      .simd = smf_simd_available()},
                                         .recording = recording};
    struct smf_sample *sample = smf_run_sample(arena, &plan);
    enum smf_launch_status status = sample->run.status;
    if (status == SMF_LAUNCH_BAD_SHAPE || status == SMF_LAUNCH_BAD_BLOCK ||
        status == SMF_LAUNCH_BAD_CLUSTER) {
        refuse(replayer, sample->loss);
        return;
    }
    smf_advise_cures(&replayer->code, &sample->claims);
    const char *launch = smf_say_request(
        arena, smf_say_kernel(arena, subject->function->name, NAME_WIDTH), &sample->run.request);
    report_claims(replayer, sample, launch);
    cover(replayer, sample, launch);
}

/* Triton gives one name to all variants of a kernel, and each needs a launch of its own. */
static bool is_made_by_triton(const struct smf_loaded_kernel *kernel) {
    return kernel->code->required_block[0] && kernel->places.count == 1 &&
           strcmp(kernel->places.items->variable->name, "global_smem") == 0;
}

smf_recordings smf_recordings_for(const struct smf_subject *subject) {
    const smemfix_options *options = subject->unit->options;
    const struct smf_launch *given = &subject->given;
    smf_recordings found = {0};
    if (!options->has_recordings || given->block[0] || given->grid[0] || given->cluster[0] ||
        given->has_dynamic_bytes || given->arguments_text)
        return found;
    const char *name = smf_lasting_name(subject->arena, subject->function->name);
    const smf_recordings *named = smf_names_get(&options->recordings, name, strlen(name));
    for (size_t i = 0; named && i < named->count; i++)
        if (strcmp(named->items[i]->arch, smf_unit_arch(subject->unit, subject->function)) == 0)
            SMF_PUSH(subject->arena, found, named->items[i]);
    return found;
}

struct smf_shortfall smf_replay_recordings(struct smf_subject *subject, smf_recordings recordings,
                                           const smf_finding_indices *earlier,
                                           smemfix_coverage *coverage) {
    struct smf_shortfall shortfall = {.stop = subject->kernel->obstacle};
    if (shortfall.stop)
        return shortfall;
    uint64_t code = smf_hash_kernel(subject->kernel);
    bool is_unchanged = false, are_of_one_kernel = true;
    SMF_EACH (each, recordings) {
        is_unchanged |= (*each)->code == code;
        are_of_one_kernel &= (*each)->code == recordings.items[0]->code;
    }
    if (!is_unchanged && !are_of_one_kernel)
        return (struct smf_shortfall){
            .stop = "several kernels of its name were recorded, and it is none of them"};
    size_t op_count = 0;
    SMF_EACH (instance, subject->kernel->instances)
        op_count += (*instance)->code->ops.count;
    struct replayer replayer = {.subject = subject,
                                .earlier = earlier,
                                .coverage = coverage,
                                .shortfall = &shortfall,
                                .code = {.arena = subject->arena,
                                         .units = &subject->unit,
                                         .unit_count = 1,
                                         .window = subject->window,
                                         .options = subject->unit->options},
                                .reached = smf_alloc(subject->arena, op_count, sizeof(bool)),
                                .may_be_other_variant =
                                    !is_unchanged && is_made_by_triton(subject->kernel)};
    struct smf_arena *arena = smf_arena_child(subject->arena);
    SMF_EACH (each, recordings) {
        if (!is_unchanged || (*each)->code == code)
            replay(&replayer, *each, arena);
        smf_arena_reset(arena);
    }
    if (!shortfall.stop && coverage->accesses_reached >= subject->function->reached_access_count)
        smf_drop_suspicions(subject->unit, earlier);
    return shortfall;
}
