/* Shared memory starts with whatever the last block left there. Reading it is no fault until the
 * value matters, since vector loads and padded tiles read more than they use. */
#include "rules/rules.h"
#include "simulate/claims.h"
#include "simulate/shared.h"

static void report_exposure(void *state, const struct smf_exposed *exposed) {
    const struct smf_step *step = exposed->step;
    const struct smf_origin *origin = exposed->origin;
    struct smf_machine *machine = state;
    if (!smf_may_claim(machine, origin->op, NULL))
        return;
    bool is_own = origin->warp == step->warp && (origin->lanes >> exposed->lane & 1);
    unsigned lane = is_own ? exposed->lane : smf_first_lane(origin->lanes);
    uint32_t thread = smf_thread_of(origin->warp, lane);
    uint32_t address = origin->addresses[lane];
    const struct smf_place *place = smf_place_at(machine->kernel, address);
    struct smf_mention use = {step->op == origin->op ? NULL : step->op,
                              smf_format(machine->arena, "it reaches %s here", exposed->sink)};
    const char *advice =
        origin->op->form->action == SMF_DO_ATOMIC
            ? "clear it first, since shared memory does not start at zero"
            : "write it first, or leave it out with a test rather than a factor of zero";
    smf_claim(machine,
              (struct smf_claim){.kind = SMF_MISFIT,
                                 .op = origin->op,
                                 .place = place,
                                 .is_guessed = origin->is_guessed || step->is_guessed,
                                 .needs_order = true,
                                 .mentions = {use},
                                 .advice = advice,
                                 .witness = smf_witness(machine, thread, address, origin->size)},
              "%s reads %s, which nothing has written, and the value reaches %s",
              smf_say_thread(machine, thread),
              smf_say_address(machine, place, address, origin->size), exposed->sink);
}

const struct smf_listener smf_listener_uninitialized = {.exposed = report_exposure};
