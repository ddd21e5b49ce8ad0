/* An ordinary access, then one through the async proxy, with no fence.proxy.async on the way from
 * the one to the other. The other direction needs none: waiting for the end of a copy covers it. */
#include "rules/rules.h"
#include "simulate/claims.h"
#include "simulate/order/cures.h"
#include "simulate/order/shadow.h"
#include "simulate/shared.h"
#include "simulate/sync.h"

/* Asynchronous accesses are made of whole units. */
enum { UNIT = 16, PAGE_BYTES = 1024, MOST_FENCES = 512 };

/* An ordinary access. */
struct trace {
    const struct smf_op *op; /* NULL once it has been judged */
    uint32_t time;
    uint16_t thread;
    bool is_guessed;
};

struct page {
    struct trace writes[PAGE_BYTES / 4], reads[PAGE_BYTES / UNIT];
};

/* With what its lanes knew. */
struct fence {
    struct smf_moment moment;
    uint32_t floor, warp_floor;
    struct smf_clock *clock;
};

struct proxies {
    struct smf_machine *machine;
    struct smf_order *order;
    struct page **pages;
    size_t pages_in_block;
    struct fence fences[MOST_FENCES]; /* the latest, as a ring */
    size_t fence_count;
};

static bool may_use_async_proxy(const struct smf_kernel *kernel) {
    SMF_EACH (op, kernel->code->ops) {
        enum smf_action action = op->form->action;
        if (action >= SMF_DO_BULK_COPY || action == SMF_DO_CALL)
            return true;
    }
    return false;
}

static void *start(struct smf_machine *machine) {
    if (!may_use_async_proxy(machine->kernel))
        return NULL;
    struct proxies *proxies = smf_machine_alloc(machine, 1, sizeof *proxies);
    proxies->machine = machine;
    proxies->order = smf_sync_order(machine);
    proxies->pages_in_block = (machine->kernel->window_bytes / PAGE_BYTES) + 1;
    proxies->pages = (struct page **)smf_machine_alloc(
        machine, proxies->pages_in_block * machine->block_count, sizeof(struct page *));
    return proxies;
}

static struct page **page_of(const struct proxies *proxies, uint32_t address) {
    return &proxies->pages[((address >> SMF_RANK_SHIFT) * proxies->pages_in_block) +
                           ((address & SMF_OFFSET_MASK) / PAGE_BYTES)];
}

static void synced(void *state, const struct smf_sync_event *event) {
    struct proxies *proxies = state;
    if (!proxies || event->kind != SMF_PROXY_FENCED)
        return;
    struct smf_order *order = proxies->order;
    const struct smf_view *view = &order->views[event->step->warp->index];
    struct fence *fence = &proxies->fences[proxies->fence_count++ % MOST_FENCES];
    smf_clock_drop(order, &fence->clock);
    fence->moment = smf_order_moment(order, event->step->warp, event->step->lanes);
    fence->floor = order->floor;
    fence->warp_floor = view->floor > view->among_until ? view->floor : view->among_until;
    smf_lane_clocks_collect(order, view->clocks, event->step->lanes, &fence->clock);
}

static bool follows(const struct fence *fence, const struct trace *trace) {
    return trace->time <= fence->floor ||
           (trace->thread / SMF_LANES == fence->moment.warp && trace->time <= fence->warp_floor) ||
           (fence->clock && trace->time <= fence->clock->times[trace->thread]);
}

enum fencer { NOBODY, ANOTHER_THREAD, ITS_THREAD };

/* Who has fenced between the trace and what `thread` does next. */
static enum fencer find_fencer(const struct proxies *proxies, const struct trace *trace,
                               uint32_t thread) {
    enum fencer fencer = NOBODY;
    for (size_t i = proxies->fence_count; i-- > 0;) {
        if (proxies->fence_count - i > MOST_FENCES)
            return ITS_THREAD;
        const struct fence *fence = &proxies->fences[i % MOST_FENCES];
        if (fence->moment.time < trace->time)
            break;
        uint32_t known = smf_order_known(proxies->order, thread, fence->moment);
        if (fence->moment.warp == trace->thread / SMF_LANES &&
            known >> trace->thread % SMF_LANES & 1)
            return ITS_THREAD;
        if (known && follows(fence, trace))
            fencer = ANOTHER_THREAD;
    }
    return fencer;
}

struct use {
    const struct smf_touch *touch;
    uint32_t thread, address;
};

static void report(struct smf_machine *machine, const struct use *use, const struct trace *trace,
                   bool is_write, enum fencer fencer) {
    const struct smf_op *op = use->touch->step->op;
    /* Triton and CUTLASS have no fence between cp.async and wgmma. */
    bool is_fault = is_write && fencer == NOBODY && trace->op->form->action != SMF_DO_ASYNC_COPY;
    if (machine->trial.cure && is_fault)
        smf_cure_check(machine, trace->op, op);
    if (machine->trial.cure || !smf_may_claim(machine, op, trace->op))
        return;

    const char *other = smf_say_thread(machine, trace->thread);
    const char *deed = is_write ? "wrote" : "read";
    struct smf_claim claim = {
        .kind = is_fault ? SMF_FAULT : SMF_REMARK,
        .op = op,
        .other = trace->op,
        .place = smf_place_at(machine->kernel, use->address),
        .is_guessed = trace->is_guessed || use->touch->guessed,
        .mentions = {{trace->op, smf_format(machine->arena, "%s %s it here", other, deed)}},
        .advice = "put fence.proxy.async after the ordinary access, before the barrier",
        .witness = smf_witness(machine, use->thread, use->address, 4)};
    smf_witness_add(machine, &claim.witness, trace->thread);
    if (is_fault) {
        struct smf_symptom *symptom = SMF_NEW(machine->kernel->arena, struct smf_symptom);
        *symptom = (struct smf_symptom){.ops = {trace->op, op}, .lacks_proxy_fence = true};
        claim.symptom = symptom;
    }
    smf_claim(machine, claim, "the %s of %s %s %s, which %s %s at %s, %s", smf_form_name(op->form),
              smf_say_thread(machine, use->thread), use->touch->demand.writes ? "writes" : "reads",
              smf_say_address(machine, claim.place, use->address, 4), other, deed,
              smf_say_line(machine, trace->op),
              fencer == NOBODY ? "with no proxy fence between them"
                               : "and only another thread has a proxy fence between them");
}

/* `last` is the one before it, whose verdict holds for the same access. */
static void judge(const struct proxies *proxies, const struct use *use, struct trace *trace,
                  struct trace *last, bool is_write) {
    if (!trace->op)
        return;
    struct smf_moment moment = {trace->thread / SMF_LANES, 1U << trace->thread % SMF_LANES,
                                trace->time};
    /* Without an order, it is a race. */
    if ((trace->time != last->time || trace->thread != last->thread) &&
        smf_order_known(proxies->order, use->thread, moment)) {
        enum fencer fencer = find_fencer(proxies, trace, use->thread);
        if (fencer == NOBODY || (fencer == ANOTHER_THREAD && is_write))
            report(proxies->machine, use, trace, is_write, fencer);
    }
    *last = *trace;
    trace->op = NULL;
}

static void check(const struct proxies *proxies, const struct smf_touch *touch, unsigned lane) {
    struct use use = {touch, smf_thread_of(touch->step->warp, smf_acting_lane(touch->async, lane)),
                      touch->addresses[lane]};
    struct trace last_write = {0}, last_read = {0};
    for (uint64_t end = use.address + touch->demand.size; use.address < end; use.address += 4) {
        struct page *page = *page_of(proxies, use.address);
        uint32_t offset = use.address % PAGE_BYTES;
        if (page)
            judge(proxies, &use, &page->writes[offset / 4], &last_write, true);
        if (page && touch->demand.writes)
            judge(proxies, &use, &page->reads[offset / UNIT], &last_read, false);
    }
}

static void record(const struct proxies *proxies, const struct smf_touch *touch, unsigned lane) {
    struct trace trace = {touch->step->op, proxies->order->now,
                          (uint16_t)smf_thread_of(touch->step->warp, lane),
                          touch->guessed >> lane & 1};
    uint32_t start = touch->addresses[lane], step = touch->demand.writes ? 4 : UNIT;
    for (uint32_t at = start - (start % step); at < start + touch->demand.size; at += step) {
        struct page **page = page_of(proxies, at);
        if (!*page)
            *page = smf_machine_alloc(proxies->machine, 1, sizeof **page);
        (touch->demand.writes ? (*page)->writes : (*page)->reads)[at % PAGE_BYTES / step] = trace;
    }
}

static void touch(void *state, const struct smf_touch *touch) {
    const struct proxies *proxies = state;
    enum smf_action action = touch->step->op->form->action;
    bool is_ordinary = action <= SMF_DO_MOVE_FRAGMENT || action == SMF_DO_ASYNC_COPY;
    if (!proxies || !(is_ordinary || (touch->async && touch->async->uses_async_proxy)))
        return;
    SMF_EACH_LANE (lane, touch->inside & ~touch->unknown)
        (is_ordinary ? record : check)(proxies, touch, lane);
}

const struct smf_listener smf_listener_proxy_fence = {
    .start = start, .touch = touch, .synced = synced};
