#include "model/summary.h"

struct smf_handover {
    struct smf_summary *from, *to;
    struct smf_offset offset;
    uint8_t certainty;
    struct smf_handover *next_outgoing, *next_incoming;
};

void smf_summary_hand_over(struct smf_arena *arena, struct smf_summary *from,
                           struct smf_summary *to, struct smf_offset offset, uint8_t certainty) {
    struct smf_handover *handover = SMF_NEW(arena, struct smf_handover);
    *handover = (struct smf_handover){from, to, offset, certainty, from->outgoing, to->incoming};
    from->outgoing = handover;
    to->incoming = handover;
}

/* How deep a recursion goes is not known. Inexact offsets also make the sets stop growing. */
static void mark_recursive(struct smf_handover *handover) {
    struct smf_offset any_depth = {.step[SMF_FROM_DATA] = SMF_LARGEST_STEP};
    handover->offset = smf_offset_add(handover->offset, any_depth);
    handover->certainty = smf_less_certain(handover->certainty, SMF_POSSIBLE);
}

static void open_summary(struct smf_arena *arena, smf_summaries *path,
                         struct smf_summary *summary) {
    summary->state = SMF_OPEN;
    summary->unvisited = summary->outgoing;
    SMF_PUSH(arena, *path, summary);
}

/* Callees first, so that without recursion each summary is passed on once. */
static smf_summaries order_callees_first(struct smf_arena *arena, const smf_summaries *wanted) {
    smf_summaries order = {0};
    smf_summaries path = {0};
    SMF_EACH (start, *wanted) {
        if ((*start)->state == SMF_UNSEEN)
            open_summary(arena, &path, *start);
        while (path.count) {
            struct smf_summary *summary = path.items[path.count - 1];
            struct smf_handover *handover = summary->unvisited;
            if (!handover) {
                summary->state = SMF_QUEUED;
                SMF_PUSH(arena, order, summary);
                path.count--;
                continue;
            }
            summary->unvisited = handover->next_outgoing;
            if (handover->to->state == SMF_OPEN)
                mark_recursive(handover);
            else if (handover->to->state == SMF_UNSEEN)
                open_summary(arena, &path, handover->to);
        }
    }
    return order;
}

static bool pass_back(struct smf_arena *arena, const struct smf_handover *handover) {
    const struct smf_accesses *theirs = &handover->to->accesses;
    bool changed = false;
    handover->from->accesses.has_dropped_faults |= theirs->has_dropped_faults;
    /* By index: a function that calls itself adds to the set that is being read. */
    for (size_t i = 0; i < theirs->kept.count; i++) {
        struct smf_traced_access access = theirs->kept.items[i];
        access.offset = smf_address_compose(handover->offset, access.offset);
        access.certainty = smf_less_certain(access.certainty, handover->certainty);
        changed |= smf_accesses_add(arena, &handover->from->accesses, &access);
    }
    return changed;
}

void smf_summaries_complete(struct smf_arena *arena, const smf_summaries *wanted) {
    smf_summaries queue = order_callees_first(arena, wanted);
    for (size_t next = 0; next < queue.count; next++) {
        struct smf_summary *summary = queue.items[next];
        summary->state = SMF_SETTLED;
        for (struct smf_handover *in = summary->incoming; in; in = in->next_incoming) {
            if (in->from->state != SMF_UNSEEN && pass_back(arena, in) &&
                in->from->state == SMF_SETTLED) {
                in->from->state = SMF_QUEUED;
                SMF_PUSH(arena, queue, in->from);
            }
        }
    }
}
