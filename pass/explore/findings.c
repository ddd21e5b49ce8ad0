#include "explore/findings.h"

#include "explore/cures.h"
#include "explore/memory.h"
#include "support/demangle.h"

#include <inttypes.h>
#include <string.h>

enum {
    LONGEST_ARGUMENTS = 120,
    MOST_CURED = 8,
    CURING_BUDGET = 1 << 22,
    GUESSED_CURING_BUDGET = 1 << 18,
    COST_OF_DECODING = 32
};

static const char *say_shape(struct smf_arena *arena, const char *option, const uint32_t shape[3]) {
    if (shape[2] > 1)
        return smf_format(arena, "%s%u,%u,%u", option, shape[0], shape[1], shape[2]);
    return shape[1] > 1 ? smf_format(arena, "%s%u,%u", option, shape[0], shape[1])
                        : smf_format(arena, "%s%u", option, shape[0]);
}

static const char *say_shapes(const struct smf_subject *subject, const struct smf_trial *trial) {
    struct smf_arena *arena = subject->arena;
    const struct smf_shape *shape = &trial->plan.guess.shape;
    const uint32_t *grid = trial->run.request.grid;
    return smf_format(
        arena, "%s%s%s", say_shape(arena, "--block=", shape->block),
        smf_volume(grid) > 1 ? say_shape(arena, " --grid=", grid) : "",
        smf_volume(shape->cluster) > 1 ? say_shape(arena, " --cluster=", shape->cluster) : "");
}

static const char *say_arguments(struct smf_arena *arena, const char *arguments) {
    if (!arguments || !*arguments)
        return "";
    return smf_format(arena, " --args=%.*s%s", LONGEST_ARGUMENTS, arguments,
                      strlen(arguments) > LONGEST_ARGUMENTS ? "..." : "");
}

/* The options that appear only when the user gave them, each after a space. */
static const char *say_given(const struct smf_subject *subject) {
    struct smf_arena *arena = subject->arena;
    const struct smf_launch *given = &subject->given;
    return smf_format(arena, "%s%s",
                      given->has_dynamic_bytes && subject->kernel->has_dynamic
                          ? smf_format(arena, " --dynamic-bytes=%u", given->dynamic_bytes)
                          : "",
                      say_arguments(arena, given->arguments_text));
}

const char *smf_say_launch(const struct smf_subject *subject, const struct smf_trial *trial) {
    return smf_format(subject->arena, "%s%s", say_shapes(subject, trial), say_given(subject));
}

static const char *say_choice(const struct smf_subject *subject, const struct smf_trial *trial,
                              size_t index, bool is_field) {
    const struct smf_input *input = &subject->inputs.items[index];
    struct smf_choice choice = trial->plan.guess.choices[index];
    bool is_real = input->kind == SMF_REAL_INPUT;
    if (input->kind == SMF_BUFFER_INPUT && choice.pattern != SMF_NO_BUFFER)
        return "ptr";
    const char *type =
        is_field && input->size != 4
            ? smf_format(subject->arena, "%c%u=", is_real ? 'f' : 'u', 8 * input->size)
            : "";
    return smf_format(subject->arena, "%s%" PRId64 "%s", type,
                      input->kind == SMF_BUFFER_INPUT ? 0 : choice.value, is_real ? ".0" : "");
}

static const char *say_guessed_argument(const struct smf_subject *subject,
                                        const struct smf_trial *trial,
                                        const struct smf_parameter *parameter) {
    const char *fields = "";
    for (size_t i = 0; i < subject->inputs.count && strlen(fields) <= LONGEST_ARGUMENTS; i++) {
        const struct smf_input *input = &subject->inputs.items[i];
        uint32_t offset = input->offset - parameter->offset;
        if (!input->size || offset >= parameter->size)
            continue;
        if (input->size == parameter->size)
            return say_choice(subject, trial, i, false);
        fields = smf_format(subject->arena, "%s%s%u:%s", fields, *fields ? "," : "", offset,
                            say_choice(subject, trial, i, true));
    }
    return *fields ? smf_format(subject->arena, "{%s}", fields) : "_";
}

static const char *say_guessed_arguments(const struct smf_subject *subject,
                                         const struct smf_trial *trial) {
    const char *list = "";
    SMF_EACH (parameter, subject->kernel->code->parameters)
        if (!subject->given.arguments_text && strlen(list) <= LONGEST_ARGUMENTS)
            list = smf_format(subject->arena, "%s%s%s", list, *list ? "," : "",
                              say_guessed_argument(subject, trial, parameter));
    return say_arguments(subject->arena, list);
}

/* Tells the guessed part from the given. */
static const char *say_witness(const struct smf_subject *subject,
                               const struct smf_accepted *accepted) {
    struct smf_arena *arena = subject->arena;
    const struct smf_trial *trial = accepted->trial;
    const char *name = smf_demangle(arena, subject->kernel->code->function->name);
    const char *given = say_given(subject);
    bool needs_inputs = !accepted->is_certain && accepted->severity != SMEMFIX_NOTE &&
                        (trial->has_made_up_branch || accepted->claim->has_made_up_address);
    const char *guessed = needs_inputs ? say_guessed_arguments(subject, trial) : "";
    if (!smf_has_given_shape(subject, trial))
        return smf_format(arena, "'%s' with a guessed %s%s%s%s", name, say_shapes(subject, trial),
                          guessed, *given ? " and the given" : "", given);
    if (*guessed)
        return smf_format(arena, "'%s' with %s and a guessed%s", name,
                          smf_say_launch(subject, trial), guessed);
    return smf_format(arena, "'%s' with %s%s", name, smf_say_launch(subject, trial),
                      needs_inputs ? " and made-up inputs" : "");
}

struct curing {
    const struct smf_subject *subject;
    const struct smf_trial *trial;
    uint64_t cluster; /* where the fault is */
    struct smf_arena *arena;
    uint64_t steps;
};

static const struct smf_claims *rerun(void *context, const struct smf_rewrite *rewrites,
                                      size_t count) {
    struct curing *curing = context;
    if (curing->steps > (curing->subject->given.block[0] ? CURING_BUDGET : GUESSED_CURING_BUDGET))
        return NULL;
    smf_arena_reset(curing->arena);
    struct smf_subject *subject = SMF_NEW(curing->arena, struct smf_subject);
    *subject = *curing->subject;
    subject->arena = curing->arena;
    subject->storage = SMF_NEW(curing->arena, struct smf_storage_pool);
    subject->storage->arena = curing->arena;
    smf_subject_load(subject, smf_subject_program(subject, rewrites, count));
    if (subject->kernel->obstacle)
        return NULL;
    smf_subject_study(subject);
    struct smf_trial_plan plan = curing->trial->plan;
    plan.branch = NULL;
    plan.keeps_spans = false;
    plan.patience += plan.patience / 4;
    /* The first cluster alone is often enough. */
    plan.clusters = curing->cluster ? plan.clusters : 0;
    const struct smf_trial *trial = smf_run_trial(subject, &plan);
    curing->steps += trial->run.steps + ((uint64_t)COST_OF_DECODING * subject->flow.op_count);
    return &trial->claims;
}

static bool is_same_fault(const smemfix_finding *earlier, const smemfix_finding *finding,
                          const struct smf_op *op) {
    if (earlier->rule != finding->rule || (op && strcmp(earlier->symbol, finding->symbol) != 0))
        return false;
    return !op || smemfix_rule_has(finding->rule, SMEMFIX_JUDGES_PLACE) ||
           earlier->line == finding->line || earlier->line == smf_op_site(op, op->location).line;
}

void smf_drop_suspicions(struct smf_unit *unit, const smf_finding_indices *earlier) {
    SMF_EACH (index, *earlier) {
        smemfix_finding *old = &unit->report->findings.items[*index];
        if (old->severity == SMEMFIX_WARNING && smemfix_rule_has(old->rule, SMEMFIX_JUDGES_ADDRESS))
            old->rule = NULL;
    }
}

void smf_merge_finding(struct smf_unit *unit, smemfix_finding finding, const struct smf_op *op,
                       const smf_finding_indices *earlier) {
    smemfix_report *report = unit->report;
    if (finding.severity == SMEMFIX_WARNING && unit->options->warnings_are_errors)
        finding.severity = SMEMFIX_ERROR;
    bool is_news = true;
    SMF_EACH (index, *earlier) {
        smemfix_finding *old = &report->findings.items[*index];
        if (!is_same_fault(old, &finding, op))
            continue;
        is_news &=
            !old->repaired && (finding.severity > old->severity ||
                               (finding.severity == old->severity &&
                                (!op || smemfix_rule_has(old->rule, SMEMFIX_JUDGES_ADDRESS))));
        old->rule = is_news ? NULL : old->rule;
    }
    if (is_news)
        smf_report_add(report, finding);
}

static void report(const struct smf_subject *subject, const struct smf_accepted *accepted,
                   const smf_finding_indices *earlier) {
    struct smf_claim claim = *accepted->claim;
    claim.severity = accepted->severity;
    smf_merge_finding(
        subject->unit,
        smf_finding_of(&accepted->trial->claims, &claim, say_witness(subject, accepted)), claim.op,
        earlier);
}

static bool is_disabled(const smemfix_options *options, const char *rule) {
    size_t index = 0;
    while (smemfix_rule_name(index) != rule)
        index++;
    return options->disabled[index];
}

void smf_report_verdict(const struct smf_search *search, const struct smf_verdict *verdict,
                        const smf_finding_indices *earlier, bool is_whole_story) {
    const struct smf_subject *subject = search->subject;
    if (is_whole_story)
        smf_drop_suspicions(subject->unit, earlier);
    struct curing curing = {subject, .arena = smf_arena_child(subject->arena)};
    unsigned cured = 0;
    SMF_EACH (accepted, verdict->accepted) {
        struct smf_claim *claim = accepted->claim;
        if (is_disabled(subject->unit->options, claim->rule))
            continue;
        curing.trial = accepted->trial;
        curing.cluster = claim->cluster;
        if (accepted->severity != SMEMFIX_NOTE && smf_may_have_cure(claim) &&
            cured++ < MOST_CURED) {
            const char *cure = smf_find_cure(subject->arena, &accepted->trial->claims, claim,
                                             (struct smf_rerun){rerun, &curing});
            claim->advice = cure ? cure : claim->advice;
        }
        report(subject, accepted, earlier);
    }
}
