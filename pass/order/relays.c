/* Carries half of a release or acquire pattern through a barrier, as in the usual end of a block:
 * __threadfence(), __syncthreads(), and then an atomic in one thread. */
#include "order/order.h"

void smf_relay_take(struct smf_order *order, uint32_t warp, uint32_t lanes,
                    struct smf_relay *into) {
    const struct smf_fence_clocks *fences = order->views[warp].fences;
    for (unsigned scope = 0; order->has_fence_news && fences && scope < SMF_SCOPES; scope++) {
        smf_lane_clocks_collect(&order->pool, &fences->released[scope], lanes,
                                &into->released[scope]);
        smf_lane_clocks_collect(&order->pool, &fences->observed[scope], lanes,
                                &into->observed[scope]);
    }
}

void smf_relay_give(struct smf_order *order, uint32_t warp, uint32_t lanes,
                    const struct smf_relay *relay) {
    for (unsigned scope = 0; order->has_fence_news && scope < SMF_SCOPES; scope++) {
        if (relay->released[scope])
            smf_lane_clocks_add(&order->pool, &smf_fences_of(order, warp)->released[scope], lanes,
                                relay->released[scope]);
        smf_flags_observe(order, warp, lanes, scope, relay->observed[scope]);
    }
}

void smf_relay_move(struct smf_order *order, struct smf_relay *into, struct smf_relay *from) {
    for (unsigned scope = 0; scope < SMF_SCOPES; scope++) {
        smf_clock_add(&order->pool, &into->released[scope], from->released[scope]);
        smf_clock_add(&order->pool, &into->observed[scope], from->observed[scope]);
    }
    smf_relay_drop(order, from);
}

void smf_relay_drop(struct smf_order *order, struct smf_relay *relay) {
    for (unsigned scope = 0; scope < SMF_SCOPES; scope++) {
        smf_clock_drop(&order->pool, &relay->released[scope]);
        smf_clock_drop(&order->pool, &relay->observed[scope]);
    }
}
