/* Keeps the ordinary accesses until the async proxy meets them. See proxies.h. */
#include "order/proxies.h"

bool smf_may_use_async_proxy(const struct smf_loaded_kernel *kernel) {
    SMF_EACH (instance, kernel->instances)
        SMF_EACH (op, (*instance)->code->ops)
            if (op->form && op->form->action >= SMF_DO_BULK_COPY)
                return true;
    return false;
}

void smf_proxies_attach(struct smf_proxies *proxies, const struct smf_cluster *cluster,
                        smf_unfenced_handler *found, void *context) {
    smf_order_attach(&proxies->order, cluster, NULL);
    proxies->order.follows_proxies = true;
    proxies->shadow = (struct smf_shadow){&proxies->order, .keeps_settled = true};
    proxies->found = found;
    proxies->context = context;
}

void smf_proxies_begin(struct smf_proxies *proxies) {
    smf_order_reset(&proxies->order);
    smf_shadow_clear(&proxies->shadow);
}

/* An asynchronous access, and a record that it overlaps. */
struct proxy_check {
    struct smf_proxies *proxies;
    const struct smf_access *access;
    const struct smf_touch *touch;
    const struct smf_piece *piece;
    const struct smf_record *record;
    unsigned kind;
};

static bool lacks(const struct proxy_check *meeting, enum smf_actor_kind kind, uint32_t lanes,
                  struct smf_lane_pair *pair) {
    const struct smf_record *record = meeting->record;
    struct smf_moment fence = {smf_actor(kind, record->warp), lanes, record->issued};
    if (kind == SMF_ALL_FENCED)
        fence = (struct smf_moment){smf_actor(kind, 0), 1, record->issued};
    return smf_find_unordered(&meeting->proxies->order, meeting->touch->warp, meeting->piece->lanes,
                              fence, pair);
}

/* Returns false if the two are not even in order, which is a race. */
static bool judge(const struct proxy_check *meeting) {
    const struct smf_record *record = meeting->record;
    struct smf_lane_pair pair, unused;
    if (!lacks(meeting, SMF_SELF_FENCED, record->moment.lanes, &pair))
        return true;
    for (smf_byte_mask left = record->mask & meeting->piece->mask; left; left &= left - 1) {
        unsigned byte = smf_first_byte(left);
        struct smf_moment moment = record->moment;
        moment.lanes = smf_lanes_at(moment.lanes, record->origin, record->stride, byte);
        if (!lacks(meeting, SMF_SELF_FENCED, moment.lanes, &pair))
            continue;
        if (smf_find_unordered(&meeting->proxies->order, meeting->touch->warp,
                               meeting->piece->lanes, moment, &unused))
            return false;
        uint64_t address = (meeting->piece->line << SMF_LINE_SHIFT) + byte;
        struct smf_conflict conflict = {
            .earlier = smf_party_of_record(record, meeting->kind, pair.earlier),
            .later = smf_party_of(meeting->touch, pair.later),
            .memory = meeting->access->memory,
            .offset = address & SMF_OFFSET_MASK,
            .size = 1};
        meeting->proxies->found(meeting->proxies->context, &conflict,
                                !lacks(meeting, SMF_ANY_FENCED, moment.lanes, &unused) ||
                                    !lacks(meeting, SMF_ALL_FENCED, moment.lanes, &unused));
        break;
    }
    return true;
}

static void check_line(struct proxy_check *meeting, struct smf_line *line) {
    for (unsigned kind = 0; kind < SMF_TOUCH_KINDS; kind++) {
        meeting->kind = kind;
        struct smf_record **link = &line->records[kind];
        while (*link && (kind != SMF_READ || meeting->touch->kind != SMF_READ)) {
            struct smf_record *record = *link;
            meeting->record = record;
            if (record->mask & meeting->piece->mask && judge(meeting))
                record->mask &= ~meeting->piece->mask;
            if (record->mask)
                link = &record->next;
            else
                smf_shadow_unlink(&meeting->proxies->shadow, link);
        }
    }
}

void smf_proxies_access(struct smf_proxies *proxies, const struct smf_access *access) {
    struct smf_order *order = &proxies->order;
    bool is_async = access->async && access->async->uses_async_proxy;
    bool is_shared = access->memory->kind == SMF_SHARED_MEMORY;
    if ((!is_shared && (access->async || access->op->order == SMF_WEAK)) ||
        (is_async && !proxies->shadow.record_count))
        return;
    struct smf_touch touch;
    smf_describe(&touch, order, access);
    touch.silent = 0;
    bool is_ordinary = access->op->form->action <= SMF_DO_MOVE_FRAGMENT ||
                       access->op->form->action == SMF_DO_ASYNC_COPY;
    if (is_shared && (is_async || is_ordinary)) {
        uint32_t site = smf_traits_of(&order->traits, touch.op)->site;
        smf_cut(order->arena, &touch, access->steps, &proxies->pieces);
        SMF_EACH (piece, proxies->pieces) {
            struct smf_line *line = smf_shadow_line(&proxies->shadow, piece->line);
            if (is_async)
                check_line(&(struct proxy_check){proxies, access, &touch, .piece = piece}, line);
            else
                smf_shadow_add(&proxies->shadow, line, &touch, site, piece);
        }
    }
    if (touch.flags & SMF_STRONG && !access->async)
        smf_flags_access(order, access, NULL);
}
