/* Holds colliding stores back until they are read. */
#include "order/collisions.h"

static uint32_t *slot_of(const struct smf_collisions *collisions, const struct smf_memory *memory,
                         uint64_t offset) {
    size_t words = (memory->block->cluster->run->window_bytes / 4) + 1;
    return &collisions->index[(memory->block->rank * words) + (offset / 4)];
}

static bool is_across_warps(const struct smf_conflict *conflict) {
    return conflict->earlier.thread / SMF_LANES != conflict->later.thread / SMF_LANES;
}

static bool is_one_site(struct smf_order *order, const struct smf_op *a, const struct smf_op *b) {
    return smf_traits_of(&order->traits, a)->site == smf_traits_of(&order->traits, b)->site;
}

bool smf_collisions_hold(struct smf_collisions *collisions, struct smf_order *order,
                         const struct smf_conflict *conflict) {
    const struct smf_op *op = conflict->later.op, *other = conflict->earlier.op;
    /* Without lines, the copies of an unrolled store cannot be told from other stores. */
    if (conflict->memory->kind != SMF_SHARED_MEMORY || op->form->action != SMF_DO_STORE ||
        op->form != other->form || (op->location && !is_one_site(order, op, other)))
        return false;
    const struct smf_cluster *cluster = order->cluster;
    if (!collisions->index)
        collisions->index = smf_alloc(order->arena, ((size_t)cluster->run->window_bytes / 4) + 1,
                                      cluster->block_count * sizeof *collisions->index);
    uint32_t *slot = slot_of(collisions, conflict->memory, conflict->offset);
    for (uint32_t number = *slot; number; number = collisions->held.items[number - 1].next) {
        struct smf_conflict *held = &collisions->held.items[number - 1].conflict;
        if (!is_one_site(order, op, held->later.op))
            continue;
        if (is_across_warps(conflict) > is_across_warps(held))
            *held = *conflict;
        collisions->held.items[number - 1].is_in_warp |= !is_across_warps(conflict);
        return !collisions->held.items[number - 1].was_read;
    }
    SMF_PUSH(order->arena, collisions->held,
             (struct smf_collision){*conflict, *slot, false, !is_across_warps(conflict)});
    *slot = (uint32_t)collisions->held.count;
    struct smf_range *range = &collisions->range;
    uint64_t word = conflict->offset / 4 * 4;
    range->low = !range->high || word < range->low ? word : range->low;
    range->high = word + 4 > range->high ? word + 4 : range->high;
    return true;
}

void smf_collisions_read(struct smf_collisions *collisions, const struct smf_access *access,
                         const struct smf_conflict_handler *handler) {
    SMF_EACH_LANE (lane, access->lanes) {
        uint64_t start = smf_offset_of(access, lane), end = start + access->size;
        for (uint64_t at = start / 4 * 4; at < end; at += 4) {
            for (uint32_t number = *slot_of(collisions, access->memory, at); number;) {
                struct smf_collision *held = &collisions->held.items[number - 1];
                if (!held->was_read)
                    handler->found(handler->context, &held->conflict);
                held->was_read = true;
                number = held->next;
            }
        }
    }
}

void smf_collisions_blame(struct smf_collisions *collisions, const struct smf_memory *memory,
                          struct smf_range range, const struct smf_conflict_handler *handler) {
    SMF_EACH (held, collisions->held) {
        const struct smf_conflict *conflict = &held->conflict;
        if (held->was_read || held->is_in_warp || conflict->memory != memory ||
            conflict->offset < range.low || conflict->offset >= range.high)
            continue;
        held->was_read = true;
        handler->found(handler->context, conflict);
    }
}

void smf_collisions_end(struct smf_collisions *collisions, struct smf_order *order) {
    SMF_EACH (held, collisions->held) {
        if (!held->was_read)
            smf_note_excuse(&order->excuses, SMF_UNREAD_COLLISION, held->conflict.later.op, NULL);
        *slot_of(collisions, held->conflict.memory, held->conflict.offset) = 0;
    }
    collisions->held.count = 0;
    collisions->range = (struct smf_range){0, 0};
}
