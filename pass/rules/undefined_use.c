/* What the PTX manual leaves undefined, and the machine meets. */
#include "rules/phrases.h"
#include "rules/rules.h"

static void check_use(void *claimant, const struct smf_sync_event *event) {
    bool is_partial = event->kind == SMF_LANES_MISSING && (event->op->flags & SMF_WHOLE_WARP);
    const struct smf_cluster *cluster = event->cluster;
    if ((event->kind != SMF_UNDEFINED && !is_partial) ||
        !smf_may_claim(claimant, cluster, event->op, NULL, 0))
        return;
    struct smf_arena *arena = cluster->arena;
    unsigned lane = event->lanes ? smf_first_lane(event->lanes) : 0;
    uint32_t thread = smf_thread_of(event->warp, lane);
    struct smf_claim claim = {.severity = SMEMFIX_ERROR,
                              .op = event->op,
                              .warp = event->warp,
                              .lane = lane,
                              .advice = "a GPU may do anything then; 'smemfix explain "
                                        "undefined-use' lists what each instruction needs",
                              .witness = smf_witness(cluster->run, thread, 0, 0)};
    const char *reason = event->reason;
    if (is_partial) {
        reason = smf_format(arena, "runs %s with only %d of its warp's 32 lanes",
                            smf_say_opcode(arena, event->op), __builtin_popcount(event->lanes));
        claim.advice =
            "let the whole warp run it, and keep the condition for what is done with the result";
    }
    smf_claim(claimant, cluster, claim, "%s %s", smf_say_thread(arena, cluster->run, thread),
              reason);
}

const struct smf_listener smf_listener_undefined_use = {.sync = check_use};
