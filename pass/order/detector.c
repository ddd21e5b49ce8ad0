/* Leads each access through the filter to shadow memory, and empties both at barriers. */
#include "order/detector.h"

#include "order/speculation.h"

#include <stdlib.h>
#include <string.h>

/* Of one cluster in global memory: these, and three for each line. */
enum { FREE_RECORDS = 1 << 20 };

struct smf_allocation_state {
    struct smf_filter filter;
    const struct smf_allocation *allocation;
    struct smf_grid_allocation *in_grid; /* or NULL */
    struct smf_detector *detector;
    bool is_touched;
    unsigned kinds, forgotten; /* a bit for each kind of touch that it has had, and has lost */
};

void smf_detection_start(struct smf_detection *detection, const struct smf_run *run,
                         const struct smf_race_handlers *handlers) {
    *detection = (struct smf_detection){.run = run, .handlers = handlers};
    if (run->cluster_count > 1)
        detection->grid = smf_grid_new(run);
}

static void judge(void *context, const struct smf_conflict *conflict) {
    struct smf_detector *detector = context;
    if (!smf_is_excused(&detector->order, conflict) &&
        !smf_collisions_hold(&detector->collisions, &detector->order, conflict))
        detector->detection->handlers->conflict(detector->context, conflict);
}

void smf_detector_attach(struct smf_detector *detector, struct smf_detection *detection,
                         const struct smf_cluster *cluster, void *context) {
    struct smf_order *order = &detector->order;
    smf_order_attach(order, cluster, &detection->excuses);
    detector->detection = detection;
    detector->context = context;
    detector->handler = (struct smf_conflict_handler){judge, detector};
    detector->tags.count = (cluster->run->window_bytes / 4) + 1;
    detector->tags.simd = cluster->run->machine->settings.simd;
    detector->shared.shadow.order = detector->global.shadow.order = order;
    detector->lifetimes = (struct smf_lifetimes){
        .order = order, .found = detection->handlers->stray, .context = context};
    detector->grid.grid = detection->grid;
    detector->grid.order = order;
}

static void clear(struct smf_watched *watched) {
    smf_shadow_clear(&watched->shadow);
    watched->has_async = false;
    watched->next_sweep = 0;
}

static void open_shared(struct smf_detector *detector) {
    if (detector->filter.tagged)
        smf_tags_clear(&detector->tags);
    smf_filter_clear(&detector->filter);
    detector->filter.is_open = detector->order.cluster->block_count == 1;
}

static void open_global(struct smf_detector *detector) {
    SMF_EACH (state, detector->touched) {
        smf_filter_clear(&(*state)->filter);
        (*state)->is_touched = false;
        (*state)->kinds = (*state)->forgotten = 0;
    }
    detector->touched.count = 0;
}

void smf_detector_begin(void *state) {
    struct smf_detector *detector = state;
    smf_order_reset(&detector->order);
    clear(&detector->shared);
    clear(&detector->global);
    open_shared(detector);
    open_global(detector);
    smf_lifetimes_reset(&detector->lifetimes);
    atomic_store(&detector->grid.running, detector->order.cluster->number + 1);
}

void smf_detector_end(void *state) {
    struct smf_detector *detector = state;
    smf_collisions_end(&detector->collisions, &detector->order);
    detector->grid.has_read_flag = false;
    atomic_store(&detector->grid.running, 0);
    if (detector->grid.has_forgotten)
        detector->detection->handlers->gap(
            detector->context,
            "too many blocks share some global memory to check all of it for races");
    detector->grid.has_forgotten = false;
}

/* After a barrier of all threads. Returns whether it has no records left. A sweep takes time for
 * each line, so the next waits until as many records again have come. */
static bool settle(struct smf_watched *watched) {
    struct smf_shadow *shadow = &watched->shadow;
    if (watched->has_async) {
        if (shadow->record_count < watched->next_sweep)
            return false;
        size_t left = smf_shadow_sweep(shadow);
        watched->next_sweep = (2 * left) + (shadow->capacity / 8);
        if (left)
            return false;
    }
    clear(watched);
    return true;
}

static void settle_all(struct smf_detector *detector) {
    if (settle(&detector->shared))
        open_shared(detector);
    bool is_clear = settle(&detector->global);
    size_t kept = 0;
    SMF_EACH (each, detector->touched) {
        struct smf_filter *filter = &(*each)->filter;
        if (filter->is_open)
            smf_filter_sweep(filter, &detector->order);
        else if (is_clear)
            smf_filter_clear(filter);
        (*each)->is_touched = !filter->is_open || filter->log.count;
        if ((*each)->is_touched)
            detector->touched.items[kept++] = *each;
        else
            (*each)->kinds = (*each)->forgotten = 0;
    }
    detector->touched.count = kept;
}

void smf_detector_sync(void *state, const struct smf_sync_event *event) {
    struct smf_detector *detector = state;
    struct smf_order *order = &detector->order;
    uint32_t floor = order->floor;
    smf_order_hear(order, event);
    if (order->floor != floor)
        settle_all(detector);
    else if (event->kind == SMF_EXITED)
        smf_lifetimes_exit(&detector->lifetimes, event->warp->block);
    if ((order->now | order->cluster->async_count) > INT32_MAX) {
        detector->detection->handlers->gap(detector->context,
                                           "a block synchronises too often to check it for races");
        smf_detector_begin(detector);
    }
}

/* Moves the log into shadow memory. Its touches are known not to conflict. */
static void close_filter(struct smf_detector *detector, struct smf_filter *filter,
                         struct smf_watched *watched) {
    struct smf_order *order = &detector->order;
    SMF_EACH (touch, filter->log) {
        uint32_t site = smf_traits_of(&order->traits, touch->op)->site;
        smf_cut(order->arena, touch, smf_filter_steps(filter, touch), &detector->pieces);
        /* Lanes that store to one place are in different pieces, and none overwrites the other. */
        SMF_EACH (piece, detector->pieces)
            if (touch->kind == SMF_WRITE && !(piece->parts & touch->silent))
                smf_line_overwrite(smf_shadow_line(&watched->shadow, piece->line), piece);
        SMF_EACH (piece, detector->pieces)
            smf_shadow_add(&watched->shadow, smf_shadow_line(&watched->shadow, piece->line), touch,
                           site, piece);
    }
    watched->has_async |= filter->has_async;
    filter->log.count = filter->steps.count = 0;
    filter->is_open = false;
}

/* Returns whether the touch needs no more than the log. */
static bool passes(struct smf_detector *detector, struct smf_filter *filter,
                   const struct smf_access *access, const struct smf_touch *touch) {
    struct smf_arena *arena = detector->order.arena;
    bool is_shared = filter == &detector->filter;
    struct smf_range range = {access->low, access->high};
    bool is_apart = smf_filter_is_apart(filter, touch->kind, range);
    if (!(is_shared ? !access->async : is_apart) || !smf_filter_reserve(filter, arena))
        return false;
    struct smf_touch *entry = &filter->log.items[filter->log.count++];
    *entry = *touch;
    if (touch->shape == SMF_SCATTERED) {
        entry->steps = (uint32_t)filter->steps.count++;
        struct smf_steps *steps = &filter->steps.items[entry->steps];
        memcpy(steps->of, access->steps, sizeof steps->of);
        steps->words = access->words;
    }
    smf_filter_widen(filter, touch->kind, range);
    filter->has_async |= access->async != NULL;
    if (is_apart || smf_tags_admit(&detector->tags, filter, arena))
        return true;
    filter->log.count--;
    return false;
}

static void check_exactly(struct smf_detector *detector, struct smf_watched *watched,
                          const struct smf_access *access, const struct smf_touch *touch) {
    smf_cut(detector->order.arena, touch, access->steps, &detector->pieces);
    smf_shadow_check(&watched->shadow, access, touch, &detector->pieces, &detector->handler);
    watched->has_async |= access->async != NULL;
}

static void touch_block(struct smf_detector *detector, const struct smf_access *access,
                        const struct smf_touch *touch) {
    struct smf_filter *filter = &detector->filter;
    bool is_shared = access->memory->kind == SMF_SHARED_MEMORY;
    if (is_shared && access->effects & SMF_ACCESS_READS &&
        smf_collisions_may_meet(&detector->collisions, access))
        smf_collisions_read(&detector->collisions, access,
                            &(struct smf_conflict_handler){detector->detection->handlers->conflict,
                                                           detector->context});
    if (filter->is_open && is_shared && passes(detector, filter, access, touch))
        return;
    if (filter->is_open)
        close_filter(detector, filter, &detector->shared);
    check_exactly(detector, &detector->shared, access, touch);
    if (is_shared && (access->async || access->memory->block != access->warp->block))
        smf_lifetimes_touch(&detector->lifetimes, access, touch);
}

static struct smf_allocation_state *state_of(struct smf_detector *detector,
                                             const struct smf_access *access) {
    const struct smf_allocation *allocation = access->memory->allocation;
    struct smf_arena *arena = detector->order.arena;
    struct smf_allocation_state **recent =
        &detector->recent[(uintptr_t)allocation * 0x9e3779b97f4a7c15U >> 59];
    if (!*recent || (*recent)->allocation != allocation)
        *recent = smf_map_get(&detector->allocations, allocation);
    if (!*recent) {
        struct smf_allocation_state *state = SMF_NEW(arena, struct smf_allocation_state);
        state->allocation = allocation;
        state->detector = detector;
        smf_filter_clear(&state->filter);
        if (detector->grid.grid)
            state->in_grid = smf_grid_allocation(&detector->grid, allocation);
        *smf_map_slot(arena, &detector->allocations, allocation) = *recent = state;
    }
    if (!(*recent)->is_touched)
        SMF_PUSH(arena, detector->touched, *recent);
    (*recent)->is_touched = true;
    return *recent;
}

/* Reads of memory that the cluster does not write cost nothing to forget, unless it then does. */
static void forget_global(struct smf_detector *detector) {
    clear(&detector->global);
    SMF_EACH (state, detector->touched)
        (*state)->forgotten |= (*state)->filter.is_open ? 0 : (*state)->kinds;
}

static void touch_global(struct smf_detector *detector, struct smf_allocation_state *state,
                         const struct smf_access *access, const struct smf_touch *touch) {
    struct smf_filter *filter = &state->filter;
    struct smf_shadow *shadow = &detector->global.shadow;
    state->kinds |= 1U << touch->kind;
    if (state->forgotten & (touch->kind == SMF_WRITE ? ~0U : ~(1U << touch->kind))) {
        state->forgotten = 0;
        detector->detection->handlers->gap(
            detector->context,
            "a block touches too many scattered words of global memory to check all for races");
    }
    if (!filter->is_open || !passes(detector, filter, access, touch)) {
        if (filter->is_open)
            close_filter(detector, filter, &detector->global);
        check_exactly(detector, &detector->global, access, touch);
        if (shadow->record_count > FREE_RECORDS + (3 * shadow->line_count))
            forget_global(detector);
    } else if (state->in_grid) {
        smf_cut(detector->order.arena, touch, access->steps, &detector->pieces);
    }
    if (state->in_grid)
        smf_grid_check(&detector->grid, state->in_grid, access, touch, &detector->pieces);
}

static struct smf_flag **find_grid_flags(void *context, uint64_t offset) {
    struct smf_allocation_state *state = context;
    return smf_grid_flags(&state->detector->grid, state->in_grid,
                          state->allocation->mapping.address + offset);
}

static __attribute__((noinline)) void check_access(struct smf_detector *detector,
                                                   const struct smf_access *access) {
    struct smf_order *order = &detector->order;
    struct smf_allocation_state *state = NULL;
    struct smf_touch touch;
    bool is_plain = access->op->order == SMF_WEAK && !(access->effects & SMF_ACCESS_IS_ATOMIC);
    if (!access->size || !access->lanes ||
        (is_plain && access->memory->allocation &&
         access->warp->cluster->run->ignores_global_races))
        return;
    smf_describe(&touch, order, access);
    if (access->stored && access->shape != SMF_CONTIGUOUS &&
        !(access->shape == SMF_SCATTERED && access->words) &&
        !(touch.flags & (SMF_COLLECTIVE | SMF_STRONG)))
        smf_check_lanes(access, &touch, &detector->handler);
    if (access->memory->kind != SMF_GLOBAL_MEMORY) {
        touch_block(detector, access, &touch);
    } else if (!access->memory->allocation->mapping.is_read_only) {
        state = state_of(detector, access);
        touch_global(detector, state, access, &touch);
    }
    if (!(touch.flags & SMF_STRONG) || access->async)
        return;
    bool tells_grid = state && state->in_grid && smf_grid_may_release(detector->grid.grid);
    smf_flags_access(order, access,
                     tells_grid ? &(struct smf_flag_finder){find_grid_flags, state} : NULL);
}

/* Only the lanes that use what they read count. */
static __attribute__((noinline)) void check_speculated(struct smf_detector *detector,
                                                       const struct smf_access *access,
                                                       const struct smf_traits *traits) {
    struct smf_access used = *access;
    used.lanes =
        smf_lanes_that_use(traits->speculation, access->warp, access->lanes, detector->order.arena);
    if (used.lanes != access->lanes) {
        used.shape = SMF_SCATTERED;
        used.words = 0;
        smf_note_excuse(&detector->order.excuses, SMF_DISCARDED_READ, access->op, NULL);
    }
    check_access(detector, &used);
}

void smf_detector_access(void *state, const struct smf_access *access) {
    struct smf_detector *detector = state;
    struct smf_filter *filter = &detector->filter;
    const struct smf_warp *warp = access->warp;
    if (access->effects != SMF_ACCESS_READS || access->memory->kind != SMF_SHARED_MEMORY ||
        access->op->order != SMF_WEAK || access->threads || access->async) {
        check_access(detector, access);
        return;
    }
    if (access->high - access->low == access->size) {
        const struct smf_traits *traits = smf_traits_of(&detector->order.traits, access->op);
        if (traits->speculation) {
            check_speculated(detector, access, traits);
            return;
        }
    }
    /* The commonest access of all: a plain, regular load from shared memory that meets no store. */
    struct smf_range range = {access->low, access->high};
    if (!filter->is_open || access->shape == SMF_SCATTERED ||
        warp->made_up_addresses | warp->steered || filter->log.count == filter->log.capacity ||
        !smf_filter_is_apart(filter, SMF_READ, range) ||
        smf_collisions_may_meet(&detector->collisions, access)) {
        check_access(detector, access);
        return;
    }
    uint32_t now = detector->order.now;
    filter->log.items[filter->log.count++] =
        (struct smf_touch){.op = access->op,
                           .low = access->low,
                           .moment = {warp->index, SMF_ALL_LANES, now},
                           .issued = now,
                           .lanes = SMF_ALL_LANES,
                           .size = access->size,
                           .warp = (uint16_t)warp->index,
                           .kind = SMF_READ,
                           .shape = access->shape,
                           .syncs = (uint8_t)detector->order.views[warp->index].syncs};
    smf_filter_widen(filter, SMF_READ, range);
}

void smf_detector_detach(void *state) {
    struct smf_detector *detector = state;
    struct smf_detection *detection = detector->detection;
    struct smf_arena *arena = detection->run->arena;
    smf_sum_excuses(&detector->order.excuses, arena);
    SMF_EACH (race, detector->grid.races)
        SMF_PUSH(arena, detection->grid_races, **race);
}

/* The same whichever of the two came first. */
static void rank_race(const struct smf_grid_race *race, uint64_t ranks[4]) {
    const struct smf_party *a = &race->conflict.earlier, *b = &race->conflict.later;
    ranks[0] = race->address;
    ranks[1] = a->kind + b->kind;
    ranks[2] = (uintptr_t)(a->op->at < b->op->at ? a->op->at : b->op->at);
    ranks[3] = (uintptr_t)(a->op->at < b->op->at ? b->op->at : a->op->at);
}

static int compare_races(const void *left, const void *right) {
    uint64_t a[4], b[4];
    rank_race(left, a);
    rank_race(right, b);
    for (size_t i = 0; i < SMF_COUNT(a); i++)
        if (a[i] != b[i])
            return a[i] < b[i] ? -1 : 1;
    return 0;
}

void smf_detection_finish(struct smf_detection *detection) {
    if (detection->grid_races.count)
        qsort(detection->grid_races.items, detection->grid_races.count,
              sizeof *detection->grid_races.items, compare_races);
}
