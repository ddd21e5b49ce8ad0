/* A wait that nothing can end. */
#include "rules/rules.h"
#include "simulate/claims.h"
#include "simulate/shared.h"
#include "simulate/sync.h"
#include "simulate/sync/mbarriers.h"

#include <inttypes.h>

static void report_barrier(struct smf_machine *machine, const struct smf_sync_event *event,
                           struct smf_claim claim) {
    struct smf_arena *arena = machine->arena;
    const char *rest = "all others have exited";
    if (event->other) {
        const char *other = smf_say_thread(machine, event->other_thread);
        rest = smf_format(arena, "%s waits at %s", other, smf_say_line(machine, event->other));
        claim.mentions[0] =
            (struct smf_mention){event->other, smf_format(arena, "%s waits here", other)};
    }
    claim.advice = "let as many threads come to it as it counts";
    smf_claim(machine, claim, "%s waits for ever at %s, which expects %u threads, %u arrive; %s",
              smf_say_thread(machine, event->thread),
              event->kind == SMF_STUCK_AT_BARRIER ? smf_format(arena, "barrier %u", event->barrier)
                                                  : "the cluster's barrier",
              event->expected, event->actual, rest);
}

/* Sets the claim's advice, too. */
static const char *say_lack(struct smf_arena *arena, const struct smf_sync_event *event,
                            struct smf_claim *claim) {
    const struct smf_mbarrier *mbarrier = event->mbarrier;
    claim->advice = "make its count the number of arrivals in a phase";
    if (!mbarrier->is_valid) {
        claim->needs_order = true;
        claim->advice = "run mbarrier.init, and then a barrier, before any use of it";
        return mbarrier->init_op ? "which has been invalidated" : "which nothing initialises";
    }
    if (event->kind == SMF_TOO_MANY_ARRIVALS)
        return smf_format(arena, "whose phase %u has room for %" PRId64 " more of its %" PRId64,
                          mbarrier->phase, mbarrier->pending, mbarrier->expected);
    if (event->kind == SMF_PHASE_MISSED) {
        claim->advice = "check its count, and let no phase end before all have seen the last";
        return smf_format(arena, "which can run two phases ahead of it, to phase %u",
                          mbarrier->phase);
    }
    if (!mbarrier->pending) {
        claim->advice = "expect exactly the bytes that are copied";
        return smf_format(arena, "whose phase %u expects %" PRId64 " bytes, %" PRId64 " arrive",
                          mbarrier->phase, mbarrier->bytes_expected, mbarrier->bytes_arrived);
    }
    if (mbarrier->pending == mbarrier->expected)
        claim->advice = "check the parity of the wait, and who is meant to arrive";
    return smf_format(arena, "whose phase %u expects %" PRId64 " arrival%s, %" PRId64 " arrive",
                      mbarrier->phase, mbarrier->expected, mbarrier->expected == 1 ? "" : "s",
                      mbarrier->expected - mbarrier->pending);
}

static void report_mbarrier(struct smf_machine *machine, const struct smf_sync_event *event,
                            struct smf_claim claim) {
    const struct smf_mbarrier *mbarrier = event->mbarrier;
    if (!mbarrier->pending && event->kind == SMF_STUCK_AT_MBARRIER) {
        claim.mentions[0] =
            (struct smf_mention){mbarrier->expect_op, "the bytes are expected here"};
        claim.mentions[1] = (struct smf_mention){mbarrier->copy_op, "bytes come from here"};
    } else {
        claim.mentions[0] = (struct smf_mention){mbarrier->init_op, "its count is set here"};
        if (mbarrier->arrive_op != event->op)
            claim.mentions[1] =
                (struct smf_mention){mbarrier->arrive_op, "its last arrival is here"};
    }
    claim.place = smf_place_at(machine->kernel, mbarrier->address);
    claim.witness = smf_witness(machine, event->thread, mbarrier->address, 8);
    const char *lack = say_lack(machine->arena, event, &claim);
    const char *deed =
        event->kind == SMF_PHASE_MISSED ? "may wait for ever on" : "waits for ever on";
    smf_claim(machine, claim, "%s %s the mbarrier %s, %s", smf_say_thread(machine, event->thread),
              event->kind == SMF_TOO_MANY_ARRIVALS ? "makes too many arrivals on" : deed,
              smf_say_address(machine, claim.place, mbarrier->address, 8), lack);
}

static void synced(void *state, const struct smf_sync_event *event) {
    struct smf_machine *machine = state;
    if (event->kind < SMF_STUCK_AT_BARRIER || event->kind > SMF_TOO_MANY_ARRIVALS ||
        !smf_may_claim(machine, event->op, NULL))
        return;
    struct smf_claim claim = {.kind = SMF_MISFIT,
                              .op = event->op,
                              .is_guessed = event->is_guessed,
                              .witness = smf_witness(machine, event->thread, 0, 0)};
    if (event->mbarrier)
        report_mbarrier(machine, event, claim);
    else
        report_barrier(machine, event, claim);
}

const struct smf_listener smf_listener_deadlock = {.synced = synced};
