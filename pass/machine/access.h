/* What the general way to memory and the quick one for loads and stores have in common. */
#ifndef SMF_MACHINE_ACCESS_H
#define SMF_MACHINE_ACCESS_H

#include "machine/execute.h"

/* A cluster has one, and one more for each group of loads. The fields that a plain load or store
 * does not set stay zero. */
struct smf_quick_access {
    _Alignas(64) uint32_t steps[SMF_LANES];
    struct smf_access access;
    atomic_bool *reached; /* of a group: its instance's */
    uint64_t start, span; /* of a group: its leader's; the span is 0 if it vouches for none */
};

enum { SMF_CLUSTER_BYTES = SMF_LARGEST_CLUSTER << SMF_RANK_SHIFT };

/* The variable that the access's address is derived from, or NULL. */
SMF_INLINE const struct smf_place *smf_named_place(const struct smf_access *access) {
    uint32_t variable = access->operand->variable;
    return variable ? access->warp->frame->instance->places[variable - 1] : NULL;
}

/* What an access at this offset may touch. `place` is NULL if any variable will do. */
SMF_INLINE void smf_shared_bounds(const struct smf_run *run, const struct smf_place *place,
                                  uint64_t offset, uint64_t *low, uint64_t *high) {
    const struct smf_loaded_kernel *kernel = run->kernel;
    if (!place && offset < kernel->dynamic_offset)
        place = smf_place_at(kernel, offset);
    if (place) {
        *low = place->offset;
        *high = place->is_dynamic ? run->window_bytes : place->offset + place->size;
    } else if (offset >= kernel->dynamic_offset) {
        *low = kernel->dynamic_offset;
        *high = run->window_bytes;
    } else {
        *low = 0;
        *high = kernel->uses_reserved ? kernel->reserved_bytes : 0;
    }
}

/* All host threads share it, so it is written only once. */
SMF_INLINE void smf_set_reached(atomic_bool *reached) {
    if (!atomic_load_explicit(reached, memory_order_relaxed))
        atomic_store_explicit(reached, true, memory_order_relaxed);
}

SMF_INLINE void smf_note_reached(const struct smf_access *access) {
    smf_set_reached(&access->warp->frame->instance->reached[access->op->index]);
}

SMF_INLINE struct smf_allocation **smf_recent_allocation(const struct smf_access *access) {
    struct smf_cluster *cluster = access->warp->cluster;
    return &cluster->recent[access->op->index % SMF_COUNT(cluster->recent)];
}

SMF_INLINE void smf_tell_hearers(const struct smf_access *access) {
    for (const struct smf_hearer *hearer =
             access->warp->cluster->hearers[access->shape == SMF_SCATTERED];
         hearer->access; hearer++)
        hearer->access(hearer->state, access);
}

SMF_INLINE void smf_note_work(const struct smf_access *access) {
    struct smf_warp *warp = access->warp;
    bool is_shared = access->memory->kind == SMF_SHARED_MEMORY;
    if (is_shared || (access->effects & SMF_ACCESS_WRITES)) {
        warp->worked = access->op;
        warp->working_lanes = access->threads ? access->threads : access->lanes;
        warp->has_worked_on_shared = is_shared;
    }
}

SMF_INLINE void smf_announce(const struct smf_access *access) {
    smf_note_work(access);
    smf_tell_hearers(access);
}

/* payloads.c: an op that is not weak has read these bytes, which may decide a branch. */
void smf_note_poll(const struct smf_access *access);

#endif
