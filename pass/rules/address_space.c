/* A shared variable has two addresses: its offset in the window, and a generic one. cvta converts
 * between them, and each is meaningless where the other belongs. */
#include "rules/faults.h"
#include "rules/rules.h"

static void check_space(void *claimant, const struct smf_fault *fault) {
    if (fault->kind != SMF_WRONG_SPACE || !smf_may_claim_fault(claimant, fault))
        return;
    const struct smf_warp *warp = fault->access->warp;
    struct smf_arena *arena = warp->cluster->arena;
    uint8_t space = fault->access->operand->space;
    const char *use = "as a generic address, but it is a window offset";
    const char *advice = "convert it with cvta.shared, or __cvta_shared_to_generic";
    if (space == SMF_IN_GLOBAL) {
        use = "as a global address";
        advice = "use a shared or generic instruction";
    } else if (space != SMF_IN_GENERIC) {
        use = "as a window offset, which it is not";
        advice = "convert a generic address once, with cvta.to.shared or __cvta_generic_to_shared";
    } else if (fault->address > UINT32_MAX) {
        use = "that has been converted twice";
        advice = "convert a window offset once, with cvta.shared or __cvta_shared_to_generic";
    }
    struct smf_claim claim = smf_claim_about(fault, SMEMFIX_ERROR, advice);
    smf_claim(claimant, warp->cluster, claim, "%s uses an address in '%s' %s",
              smf_say_thread(arena, warp->cluster->run, smf_thread_of(warp, claim.lane)),
              fault->place ? smf_say_place(arena, fault->place) : "shared memory", use);
}

const struct smf_listener smf_listener_address_space = {.fault = check_space};
