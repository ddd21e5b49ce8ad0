#include "simulate/findings.h"

#include "support/demangle.h"

#include <string.h>

enum { MOST_FRAMES = 16, LONGEST_ARGUMENTS = 120 };

typedef SMF_VECTOR(smemfix_related) related_places;

static const char *say_shape(struct smf_arena *arena, const char *option, const uint32_t shape[3]) {
    if (shape[2] > 1)
        return smf_format(arena, "%s%u,%u,%u", option, shape[0], shape[1], shape[2]);
    return shape[1] > 1 ? smf_format(arena, "%s%u,%u", option, shape[0], shape[1])
                        : smf_format(arena, "%s%u", option, shape[0]);
}

static const char *say_shapes(struct smf_arena *arena, const struct smf_trial *trial) {
    return smf_format(
        arena, "%s%s%s", say_shape(arena, "--block=", trial->block),
        smf_volume(trial->grid) > 1 ? say_shape(arena, " --grid=", trial->grid) : "",
        smf_volume(trial->cluster) > 1 ? say_shape(arena, " --cluster=", trial->cluster) : "");
}

/* The options that appear only when the user gave them, each after a space. */
static const char *say_given(const struct smf_kernel *kernel) {
    struct smf_arena *arena = kernel->arena;
    const struct smf_launch *given = &kernel->given;
    const char *arguments = given->arguments_text ? given->arguments_text : "";
    return smf_format(arena, "%s%s%.*s%s",
                      given->has_dynamic_bytes && kernel->has_dynamic
                          ? smf_format(arena, " --dynamic-bytes=%u", given->dynamic_bytes)
                          : "",
                      *arguments ? " --args=" : "", LONGEST_ARGUMENTS, arguments,
                      strlen(arguments) > LONGEST_ARGUMENTS ? "..." : "");
}

const char *smf_say_launch(const struct smf_kernel *kernel, const struct smf_trial *trial) {
    return smf_format(kernel->arena, "%s%s", say_shapes(kernel->arena, trial), say_given(kernel));
}

static const char *say_guessed_launch(const struct smf_kernel *kernel,
                                      const struct smf_trial *trial) {
    const char *given = say_given(kernel);
    return smf_format(kernel->arena, "a guessed %s%s%s", say_shapes(kernel->arena, trial),
                      *given ? " and the given" : "", given);
}

static void relate(const struct smf_kernel *kernel, related_places *related,
                   const struct smf_op *op, const struct smf_location *frame, const char *message) {
    struct smf_site site = smf_program_site(kernel->program, op, frame);
    SMF_PUSH(kernel->arena, *related,
             (smemfix_related){site.file, site.line, site.column, message});
}

/* The user's own line has been given; these are the frames around it, and the innermost. */
static void relate_frames(const struct smf_kernel *kernel, related_places *related,
                          const struct smf_op *op) {
    const struct smf_location *own = smf_own_frame(kernel, op);
    if (!own || !op->location)
        return;
    if (own != op->location && op->location->line)
        relate(kernel, related, op, op->location, "by way of this line");
    const struct smf_location *frame = own->inlined_at;
    for (unsigned depth = 0; frame && depth < MOST_FRAMES; depth++, frame = frame->inlined_at)
        if (frame->line)
            relate(kernel, related, op, frame, "inlined here");
}

static smemfix_severity severity_of(const struct smf_kernel *kernel,
                                    const struct smf_claim *claim) {
    if (claim->kind == SMF_REMARK)
        return SMEMFIX_NOTE;
    bool is_certain = !claim->is_guessed && !claim->is_doubtful && !claim->assumes_grid &&
                      (claim->trial.is_shape_certain || !claim->op);
    return is_certain || kernel->unit->options->warnings_are_errors ? SMEMFIX_ERROR
                                                                    : SMEMFIX_WARNING;
}

static const char *message_of(const struct smf_kernel *kernel, const struct smf_claim *claim) {
    struct smf_arena *arena = kernel->arena;
    const char *name = smf_demangle(arena, kernel->function->name);
    bool has_guess = claim->is_guessed && claim->kind != SMF_REMARK;
    const char *launch =
        smf_format(arena, ", in '%s' with %s%s%s", name,
                   claim->trial.is_shape_certain ? smf_say_launch(kernel, &claim->trial)
                                                 : say_guessed_launch(kernel, &claim->trial),
                   has_guess ? " and made-up inputs" : "",
                   claim->assumes_grid ? " and a guessed --grid=1" : "");
    return smf_format(arena, "%s%s%s%s", claim->message, claim->op ? launch : "",
                      claim->advice ? "; " : "", claim->advice ? claim->advice : "");
}

/* The claim's own instruction, or the call by which the user's code came to a library's. */
static const struct smf_op *lead_of(const struct smf_kernel *kernel,
                                    const struct smf_claim *claim) {
    const struct smf_op *op = claim->op ? claim->op : kernel->code->ops.items;
    if (smf_is_own_frame(kernel, op, smf_own_frame(kernel, op)))
        return op;
    SMF_EACH (call, claim->calls)
        if (smf_is_own_frame(kernel, *call, smf_own_frame(kernel, *call)))
            return *call;
    return op;
}

static void relate_calls(const struct smf_kernel *kernel, related_places *related,
                         const struct smf_claim *claim, const struct smf_op *lead) {
    bool is_outside = !claim->op || lead == claim->op;
    if (!is_outside)
        relate(kernel, related, claim->op, claim->op->location, "by way of this line");
    relate_frames(kernel, related, lead);
    SMF_EACH (call, claim->calls) {
        if (is_outside && related->count < MOST_FRAMES)
            relate(kernel, related, *call, smf_own_frame(kernel, *call), "called from here");
        is_outside |= *call == lead;
    }
}

smemfix_finding smf_finding_of(const struct smf_kernel *kernel, const struct smf_claim *claim) {
    struct smf_unit *unit = kernel->unit;
    const struct smf_op *op = lead_of(kernel, claim);
    struct smf_site site = smf_program_site(kernel->program, op, smf_own_frame(kernel, op));
    related_places related = {0};
    relate_calls(kernel, &related, claim, op);
    for (size_t i = 0; i < SMF_COUNT(claim->mentions); i++) {
        const struct smf_op *other = claim->mentions[i].op;
        if (!other)
            continue;
        relate(kernel, &related, other, smf_own_frame(kernel, other), claim->mentions[i].message);
        if (other->location != op->location)
            relate_frames(kernel, &related, other);
    }
    struct smf_variable *variable = claim->place ? claim->place->variable : NULL;
    return (smemfix_finding){.rule = claim->rule,
                             .severity = severity_of(kernel, claim),
                             .symbol = variable ? variable->name : kernel->function->name,
                             .demangled = variable
                                              ? smf_variable_name(unit, variable)
                                              : smf_demangle(kernel->arena, kernel->function->name),
                             .message = message_of(kernel, claim),
                             .function = smf_demangle(kernel->arena, op->code->function->name),
                             .file = site.file,
                             .line = site.line,
                             .column = site.column,
                             .kernel = kernel->function->name,
                             .arch = smf_unit_arch(unit, kernel->function),
                             .related_count = related.count,
                             .related = related.items,
                             .witness = claim->witness.thread_count ? &claim->witness : NULL};
}
