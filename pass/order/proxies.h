/* Finds ordinary accesses to shared memory that come before one through the async proxy, with no
 * fence.proxy.async on the way. The other direction needs none: a copy's completion covers it. */
#ifndef SMF_PROXIES_H
#define SMF_PROXIES_H

#include "order/shadow.h"

/* The earlier is the ordinary one. With `has_other_fence`, a thread other than its own has a fence
 * between the two. */
typedef void smf_unfenced_handler(void *context, const struct smf_conflict *conflict,
                                  bool has_other_fence);

struct smf_proxies {
    struct smf_order order;
    struct smf_shadow shadow; /* of the ordinary accesses that have yet to meet the async proxy */
    smf_touch_pieces pieces;
    smf_unfenced_handler *found;
    void *context;
};

bool smf_may_use_async_proxy(const struct smf_loaded_kernel *kernel);

void smf_proxies_attach(struct smf_proxies *proxies, const struct smf_cluster *cluster,
                        smf_unfenced_handler *found, void *context);
void smf_proxies_begin(struct smf_proxies *proxies);
void smf_proxies_access(struct smf_proxies *proxies, const struct smf_access *access);

#endif
