/* Gives a claim its places in the source. */
#include "rules/phrases.h"
#include "support/demangle.h"

enum { MOST_FRAMES = 8 };

struct relating {
    struct smf_arena *arena;
    SMF_VECTOR(smemfix_related) places;
};

static void relate(struct relating *related, const struct smf_op *op,
                   const struct smf_location *frame, const char *message) {
    struct smf_site site = smf_op_site(op, frame);
    SMF_PUSH(related->arena, related->places,
             (smemfix_related){site.file, site.line, site.column, message});
}

/* The user's own line has been given; these are the frames around it, and the innermost. */
static void relate_frames(struct relating *related, const struct smf_op *op) {
    const struct smf_location *own = smf_own_frame(op);
    if (!own || !op->location)
        return;
    if (own != op->location && op->location->line)
        relate(related, op, op->location, "by way of this line");
    const struct smf_location *frame = own->inlined_at;
    for (unsigned depth = 0; frame && depth < MOST_FRAMES; depth++, frame = frame->inlined_at)
        if (frame->line)
            relate(related, op, frame, "inlined here");
}

/* The claim's own instruction, or the call by which the user's code came to a library's. */
static const struct smf_op *lead_of(const struct smf_run *run, const struct smf_claim *claim) {
    const struct smf_op *op = claim->op ? claim->op : smf_first_own_op(run->kernel->code);
    if (smf_is_own_frame(op, smf_own_frame(op)))
        return op;
    SMF_EACH (call, claim->calls)
        if (smf_is_own_frame(*call, smf_own_frame(*call)))
            return *call;
    return op;
}

static void relate_calls(struct relating *related, const struct smf_claim *claim,
                         const struct smf_op *lead) {
    bool is_outside = !claim->op || lead == claim->op;
    if (!is_outside)
        relate(related, claim->op, claim->op->location, "by way of this line");
    relate_frames(related, lead);
    SMF_EACH (call, claim->calls) {
        if (is_outside && related->places.count < MOST_FRAMES)
            relate(related, *call, smf_own_frame(*call), "called from here");
        is_outside |= *call == lead;
    }
}

smemfix_finding smf_finding_of(const struct smf_claims *claims, const struct smf_claim *claim,
                               const char *launch) {
    static const char *const spaces[] = {[SMF_SHARED_MEMORY] = "shared",
                                         [SMF_GLOBAL_MEMORY] = "global",
                                         [SMF_LOCAL_MEMORY] = "local",
                                         [SMF_TENSOR_MEMORY] = "tensor"};
    const struct smf_run *run = claims->run;
    const struct smf_code *kernel = run->kernel->code;
    struct smf_arena *arena = run->arena;
    const struct smf_op *op = lead_of(run, claim);
    struct smf_site site = smf_op_site(op, smf_own_frame(op));
    struct relating related = {.arena = arena};
    relate_calls(&related, claim, op);
    for (size_t i = 0; i < SMF_COUNT(claim->mentions); i++) {
        const struct smf_op *other = claim->mentions[i].op;
        if (!other)
            continue;
        relate(&related, other, smf_own_frame(other), claim->mentions[i].message);
        if (other->location != op->location)
            relate_frames(&related, other);
    }
    if (claim->has_block && smf_volume(run->request.grid) > 1)
        launch = smf_format(arena, "%s, block %s", launch,
                            smf_say_position(arena, claim->block, run->request.grid));
    const struct smf_place *place = claim->place;
    return (smemfix_finding){.rule = claim->rule,
                             .severity = claim->severity,
                             .symbol = place ? place->variable->name : kernel->function->name,
                             .demangled = place ? smf_variable_name(place->unit, place->variable)
                                                : smf_demangle(arena, kernel->function->name),
                             .message = claim->message,
                             .function = smf_demangle(arena, op->code->function->name),
                             .file = site.file,
                             .line = site.line,
                             .column = site.column,
                             .kernel = kernel->function->name,
                             .arch = smf_unit_arch(kernel->unit, kernel->function),
                             .related_count = related.places.count,
                             .related = related.places.items,
                             .witness = claim->witness.thread_count ? &claim->witness : NULL,
                             .space = spaces[claim->memory],
                             .label = claim->label,
                             .launch = launch,
                             .help = claim->advice};
}

const char *smf_say_shortfall(const struct smf_claims *claims) {
    const struct smf_run *run = claims->run;
    const struct smf_op *op = run->failed_op;
    const char *line = op ? smf_say_line(run->arena, op) : "some line";
    switch (run->status) {
    case SMF_LAUNCH_DONE:
        return claims->gap;
    case SMF_LAUNCH_UNSUPPORTED:
        return op ? smf_format(run->arena, "%s at %s cannot be run: %s", op->form->spelling.text,
                               line, run->failure)
                  : run->failure;
    case SMF_LAUNCH_OUT_OF_BUDGET:
        return "its budget of instructions ran out";
    case SMF_LAUNCH_OUT_OF_MEMORY:
        return "memory ran out";
    case SMF_LAUNCH_TRAPPED:
        return smf_format(run->arena, "a thread traps at %s", line);
    case SMF_LAUNCH_ASSERTION_FAILED:
        return smf_format(run->arena, "an assertion fails at %s", line);
    case SMF_LAUNCH_DEADLOCKED:
        return "threads wait for ever";
    case SMF_LAUNCH_ILLEGAL_ADDRESS:
    case SMF_LAUNCH_MISALIGNED_ADDRESS:
    case SMF_LAUNCH_ILLEGAL_INSTRUCTION:
        return smf_format(run->arena, "a fault at %s ends it", line);
    case SMF_LAUNCH_BAD_SHAPE:
        return "a GPU refuses its block or grid, which is empty or too large";
    case SMF_LAUNCH_BAD_BLOCK:
        return "a GPU refuses its block, which goes against the kernel's launch bounds";
    case SMF_LAUNCH_BAD_CLUSTER:
        return "a GPU refuses its cluster";
    case SMF_LAUNCH_OVER_BUDGET:
        return "a GPU refuses it so much shared memory";
    case SMF_LAUNCH_NOT_ALL_RESIDENT:
        return "a GPU refuses it, since its cooperative blocks do not all fit at once";
    }
    return NULL;
}
