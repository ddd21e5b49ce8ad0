/* Divergence and reconvergence: the lanes of a warp that are not running, and which run next. */
#include "machine/schedule.h"

static bool waits_for_own_warp(const struct smf_path *path) {
    return path->wait == SMF_AT_WHOLE_WARP_OP || path->wait == SMF_AT_COLLECTIVE ||
           path->wait == SMF_AT_BARRIER;
}

/* No lane is in two, so there is always room. */
SMF_INLINE struct smf_path *add_path(struct smf_warp *warp, struct smf_path path) {
    for (uint32_t i = 0; i < warp->path_count; i++) {
        struct smf_path *other = &warp->paths[i];
        if (other->op == path.op && other->frame == path.frame && other->wait == path.wait) {
            other->lanes |= path.lanes;
            other->rank = path.rank < other->rank ? path.rank : other->rank;
            other->gives_way &= path.gives_way;
            return other;
        }
    }
    warp->paths[warp->path_count] = path;
    return &warp->paths[warp->path_count++];
}

void smf_send(struct smf_warp *warp, uint32_t lanes, struct smf_frame *frame,
              const struct smf_op *from, const struct smf_op *to) {
    enum { ROUNDS_OF_PATIENCE = 256 };
    const struct smf_cluster *cluster = warp->cluster;
    bool gives_way = warp->ends_turn && from && to <= from &&
                     (warp->spins_on_atomic || cluster->idle.rounds ||
                      (cluster->rounds + 1) % ROUNDS_OF_PATIENCE == 0);
    warp->lanes &= ~lanes;
    warp->has_moved = true;
    if (lanes)
        add_path(warp, (struct smf_path){to, frame, lanes, from ? smf_rank_of_edge(from, to) : 0,
                                         SMF_READY, gives_way});
}

void smf_park(struct smf_warp *warp, uint32_t lanes, enum smf_wait wait) {
    if (!lanes)
        return;
    warp->lanes &= ~lanes;
    warp->has_moved = true;
    const struct smf_path *path =
        add_path(warp, (struct smf_path){warp->op, warp->frame, lanes, warp->op->rank,
                                         (uint8_t)wait, false});
    if (wait == SMF_AT_WHOLE_WARP_OP && path->lanes == warp->live)
        smf_retry(warp, path->lanes, wait);
}

static void wake(struct smf_warp *warp, uint32_t lanes, enum smf_wait wait, bool goes_on) {
    struct smf_path *only = warp->paths;
    if (warp->path_count == 1 && only->wait == wait && !(only->lanes & ~lanes)) {
        only->op += goes_on;
        only->rank = only->op->rank;
        only->wait = SMF_READY;
        only->gives_way = false;
        warp->has_moved = true;
        return;
    }
    for (uint32_t i = warp->path_count; i-- > 0;) {
        struct smf_path path = warp->paths[i];
        if (path.wait != wait || !(path.lanes & lanes))
            continue;
        warp->paths[i].lanes &= ~lanes;
        if (!warp->paths[i].lanes)
            warp->paths[i] = warp->paths[--warp->path_count];
        const struct smf_op *to = path.op + goes_on;
        add_path(warp, (struct smf_path){to, path.frame, path.lanes & lanes,
                                         goes_on ? smf_rank_of_edge(path.op, to) : to->rank,
                                         SMF_READY, false});
        warp->has_moved = true;
    }
}

void smf_retry(struct smf_warp *warp, uint32_t lanes, enum smf_wait wait) {
    wake(warp, lanes, wait, false);
}

void smf_release(struct smf_warp *warp, uint32_t lanes, enum smf_wait wait) {
    wake(warp, lanes, wait, true);
}

uint32_t smf_waiting(const struct smf_warp *warp, enum smf_wait wait) {
    uint32_t lanes = 0;
    for (uint32_t i = 0; i < warp->path_count; i++)
        lanes |= warp->paths[i].wait == wait ? warp->paths[i].lanes : 0;
    return lanes;
}

/* Lanes in a call come first, since those that have returned wait for them. */
static bool comes_before(const struct smf_path *path, const struct smf_path *other) {
    if (path->frame->depth != other->frame->depth)
        return path->frame->depth > other->frame->depth;
    return path->rank < other->rank || (path->rank == other->rank && path->wait < other->wait);
}

static struct smf_path *first_path(struct smf_warp *warp) {
    struct smf_path *best = NULL;
    for (uint32_t i = 0; i < warp->path_count; i++) {
        struct smf_path *path = &warp->paths[i];
        if (!waits_for_own_warp(path) && !path->gives_way && (!best || comes_before(path, best)))
            best = path;
    }
    return best;
}

/* All lanes wait for each other, at different instructions. The first collective one then runs
 * without those that it misses. */
static void break_standoff(struct smf_warp *warp) {
    const struct smf_path *first = NULL;
    for (uint32_t i = 0; i < warp->path_count; i++) {
        const struct smf_path *path = &warp->paths[i];
        if (!waits_for_own_warp(path))
            return;
        if (path->wait != SMF_AT_BARRIER && (!first || comes_before(path, first)))
            first = path;
    }
    if (!first)
        return;
    warp->missing_excused = first->lanes;
    smf_retry(warp, first->lanes, first->wait);
}

static void set_attention(struct smf_warp *warp) {
    warp->join_rank = UINT32_MAX;
    for (uint32_t i = 0; i < warp->path_count; i++) {
        const struct smf_path *path = &warp->paths[i];
        if (!waits_for_own_warp(path) && !path->gives_way && path->rank < warp->join_rank &&
            path->frame->depth == warp->frame->depth)
            warp->join_rank = path->rank;
    }
    warp->attention = SMF_GUARDED | SMF_BRANCHES | SMF_ENDS | SMF_MAY_WAIT | warp->watched;
    if (warp->lanes != SMF_ALL_LANES)
        warp->attention |= SMF_WHOLE_WARP;
    if (warp->path_count)
        warp->attention |= SMF_BLENDS | SMF_JOINS;
    if (warp->has_marks)
        warp->attention |= SMF_ANY_OP;
}

bool smf_pick_path(struct smf_warp *warp) {
    struct smf_path *path = first_path(warp);
    if (!path) {
        for (uint32_t i = 0; i < warp->path_count; i++)
            warp->paths[i].gives_way &= warp->paths[i].wait != SMF_READY;
        break_standoff(warp);
        path = first_path(warp);
    }
    if (!path || path->wait != SMF_READY)
        return false;
    warp->op = path->op;
    warp->frame = path->frame;
    warp->lanes = path->lanes;
    warp->banks[SMF_REGISTERS] = path->frame->registers;
    warp->banks[SMF_CONSTANTS] = (uint8_t *)path->op->code->constants;
    if (--warp->path_count)
        *path = warp->paths[warp->path_count];
    set_attention(warp);
    return true;
}

bool smf_let_lanes_pass(struct smf_warp *warp) {
    struct smf_path *path = first_path(warp);
    if (!path || path->wait == SMF_READY || !smf_waiting(warp, SMF_READY))
        return false;
    path->gives_way = true;
    return true;
}
