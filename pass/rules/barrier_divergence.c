/* Threads that are meant to meet at one barrier, and do not. */
#include "rules/rules.h"
#include "simulate/claims.h"
#include "simulate/events.h"
#include "simulate/order/cures.h"
#include "simulate/sync.h"

struct wording {
    const char *message, *mention, *advice;
};

static struct wording word(struct smf_machine *machine, const struct smf_sync_event *event) {
    struct smf_arena *arena = machine->arena;
    const char *one = smf_say_thread(machine, event->thread);
    const char *other = smf_say_thread(machine, event->other_thread);
    const char *line = event->other ? smf_say_line(machine, event->other) : "another place";
    const char *waits = smf_format(arena, "%s is here", other);
    enum smf_action action = event->op->form->action;
    const char *noun = action >= SMF_DO_WARP_BARRIER ? "barrier" : smf_form_name(event->op->form);
    const char *hoist = "move it to where all threads pass";
    switch (event->kind) {
    case SMF_WARP_SPLIT:
        return (struct wording){
            smf_format(arena, "%s waits at this barrier, and %s of the same warp at the one at %s",
                       one, other, line),
            waits, hoist};
    case SMF_LANE_MISSING:
        return (struct wording){
            smf_format(arena, "%s waits at this %s for %s, which is at %s and never comes", one,
                       noun, other, line),
            waits, "leave that lane out of the mask, or let it run the instruction too"};
    case SMF_BARRIER_SKIPPED:
        return (struct wording){smf_format(arena, "%s waits at this %s, but %s goes past it to %s",
                                           one, noun, other, line),
                                smf_format(arena, "%s runs this without having waited", other),
                                hoist};
    case SMF_OUT_OF_STEP:
        return (struct wording){
            smf_format(arena,
                       "%s waits at this barrier, but %s does not come to it: it is at the one at "
                       "%s, and the two stay out of step",
                       one, other, line),
            waits, hoist};
    case SMF_BARRIERS_PAIRED:
        return (struct wording){
            smf_format(arena,
                       "%s waits at this barrier and %s at the one at %s; the hardware pairs them, "
                       "but PTX does not promise to",
                       one, other, line),
            waits, "use barrier.sync, or a barrier with a thread count"};
    case SMF_BARRIER_THINNED:
        return (struct wording){
            smf_format(arena,
                       "only %u of %u threads come round to this barrier again; the hardware does "
                       "not wait for those that have exited, but they no longer do their part",
                       event->actual, event->expected),
            waits, "if that is not meant, give all threads the same number of rounds"};
    case SMF_COUNTS_DIFFER:
        return (struct wording){
            smf_format(arena, "%s gives barrier %u a count of %u threads, and %s gives it %u at %s",
                       one, event->barrier, event->expected, other, event->actual, line),
            waits, "give both the same count, or different barrier numbers"};
    default:
        return (struct wording){
            smf_format(arena,
                       "barrier %u counts %u threads, but more can come to it at once: %s may take "
                       "the place of %s at %s",
                       event->barrier, event->expected, one, other, line),
            waits, "count all that take part, or give each group a barrier number of its own"};
    }
}

static void synced(void *state, const struct smf_sync_event *event) {
    struct smf_machine *machine = state;
    if (event->kind > SMF_BARRIER_CROWDED || !smf_may_claim(machine, event->op, NULL))
        return;
    bool is_harmless = event->kind == SMF_BARRIERS_PAIRED || event->kind == SMF_BARRIER_THINNED;
    enum smf_claim_kind kind = is_harmless ? SMF_REMARK : SMF_FAULT;
    /* A block of the wrong size would upset a count too. */
    kind = event->kind >= SMF_COUNTS_DIFFER ? SMF_MISFIT : kind;
    if (machine->trial.cure && kind != SMF_REMARK)
        smf_cure_reject(machine);
    struct wording wording = word(machine, event);
    struct smf_claim claim = {.kind = kind,
                              .op = event->op,
                              .is_guessed = event->is_guessed,
                              .mentions = {{event->other, wording.mention}},
                              .advice = wording.advice,
                              .witness = smf_witness(machine, event->thread, 0, 0)};
    if (event->other_thread != event->thread)
        smf_witness_add(machine, &claim.witness, event->other_thread);
    smf_claim(machine, claim, "%s", wording.message);
}

const struct smf_listener smf_listener_barrier_divergence = {.synced = synced};
