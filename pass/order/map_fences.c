#include "order/map_fences.h"

#include "order/order.h"

/* What earlier clusters have changed counts as fenced. */
void smf_map_fences_begin(struct smf_map_fences *fences) {
    fences->acquired = ++fences->releases;
    fences->has_changes = false;
}

void smf_map_fences_hear(struct smf_map_fences *fences, const struct smf_sync_event *event) {
    if (event->kind != SMF_FENCED || event->fence != SMF_TENSOR_MAP_FENCE)
        return;
    if (event->op->order == SMF_ACQUIRE)
        fences->acquired = fences->releases;
    else
        fences->releases++;
}

static void note_change(struct smf_map_fences *fences, const struct smf_access *access,
                        unsigned lane) {
    struct smf_arena *arena = access->warp->cluster->arena;
    uint64_t address = smf_address_in(access->memory, smf_offset_of(access, lane));
    void **slot = smf_names_slot(arena, &fences->changes, &address, sizeof address);
    if (!*slot)
        *slot = SMF_NEW(arena, struct smf_map_change);
    *(struct smf_map_change *)*slot =
        (struct smf_map_change){access->op, smf_thread_of(access->warp, lane), fences->releases};
    fences->has_changes = true;
}

const struct smf_map_change *smf_map_fences_access(struct smf_map_fences *fences,
                                                   const struct smf_access *access) {
    enum smf_action action = access->op->form->action;
    if (access->memory->kind != SMF_GLOBAL_MEMORY || access->async)
        return NULL;
    /* The lanes of tensormap.cp_fenceproxy write one map between them. */
    uint32_t lanes = access->op->flags & SMF_WHOLE_WARP ? access->lanes & 1 : access->lanes;
    SMF_EACH_LANE (lane, action == SMF_DO_TENSOR_MAP ? lanes : 0)
        note_change(fences, access, lane);
    if (action != SMF_DO_TENSOR_COPY || !fences->has_changes)
        return NULL;
    uint64_t address = smf_address_in(access->memory, access->low);
    const struct smf_map_change *change = smf_names_get(&fences->changes, &address, sizeof address);
    return change && change->releases >= fences->acquired ? change : NULL;
}
