/* Finds and locks the chunks of the grid's shadow, and gathers their races. */
#include "order/grid.h"

#include "machine/schedule.h"
#include "order/grid_chunks.h"

#include <sched.h>

enum {
    PAGE_CHUNKS = 64,
    PAGE_LINES = SMF_CHUNK_LINES * PAGE_CHUNKS,
    /* Each chunk may have a few records. Beyond those, a launch may have these, and one for each
       chunk that it has touched. */
    FREE_RECORDS = 1 << 19,
};

struct smf_grid_allocation {
    const struct smf_allocation *allocation;
    struct smf_grid_allocation *next;
    uint64_t first_page;
    _Atomic(struct smf_grid_chunk *) pages[];
};

static bool releases_to_grid(const struct smf_op *op) {
    return smf_releases(op->order) && op->scope >= SMF_SCOPE_GPU;
}

static bool reads_flag(const struct smf_op *op) {
    return op->order != SMF_WEAK && op->form->action == SMF_DO_LOAD &&
           op->addresses->space != SMF_IN_SHARED;
}

struct smf_grid *smf_grid_new(const struct smf_run *run) {
    struct smf_grid *grid = SMF_NEW(run->arena, struct smf_grid);
    grid->has_many_jobs = run->machine->settings.jobs > 1;
    grid->multiprocessor_period = smf_multiprocessor_period(run);
    atomic_init(&grid->spare_records, FREE_RECORDS);
    SMF_EACH (instance, run->kernel->instances)
        SMF_EACH (op, (*instance)->code->ops) {
            grid->may_release |= releases_to_grid(op);
            grid->reads_flags |= reads_flag(op);
        }
    return grid;
}

bool smf_grid_may_release(const struct smf_grid *grid) {
    return grid->may_release;
}

static uint64_t page_of(uint64_t address) {
    return (address >> SMF_LINE_SHIFT) / PAGE_LINES;
}

struct smf_grid_allocation *smf_grid_allocation(struct smf_grid_user *user,
                                                const struct smf_allocation *allocation) {
    const struct smf_mapping *mapping = &allocation->mapping;
    _Atomic(struct smf_grid_allocation *) *list =
        &user->grid->allocations[mapping->address * 0x9e3779b97f4a7c15U >> 56];
    struct smf_grid_allocation *head = atomic_load(list), *made = NULL;
    do {
        for (struct smf_grid_allocation *each = head; each; each = each->next)
            if (each->allocation == allocation)
                return each;
        uint64_t first = page_of(mapping->address);
        size_t pages = page_of(mapping->address + mapping->size) - first + 1;
        if (!made)
            made = smf_alloc(user->order->arena, 1, sizeof *made + (pages * sizeof *made->pages));
        made->allocation = allocation;
        made->first_page = first;
        made->next = head;
    } while (!atomic_compare_exchange_weak(list, &head, made));
    return made;
}

static struct smf_grid_chunk *chunk_of(struct smf_grid_user *user,
                                       struct smf_grid_allocation *allocation, uint64_t line) {
    _Atomic(struct smf_grid_chunk *) *slot =
        &allocation->pages[(line / PAGE_LINES) - allocation->first_page];
    struct smf_grid_chunk *page = atomic_load_explicit(slot, memory_order_acquire);
    if (!page) {
        struct smf_grid_chunk *made = smf_alloc(user->order->arena, PAGE_CHUNKS, sizeof *made);
        page = atomic_compare_exchange_strong(slot, &page, made) ? made : page;
    }
    return &page[line / SMF_CHUNK_LINES % PAGE_CHUNKS];
}

struct smf_flag **smf_grid_flags(struct smf_grid_user *user, struct smf_grid_allocation *allocation,
                                 uint64_t address) {
    return &chunk_of(user, allocation, address >> SMF_LINE_SHIFT)->flags;
}

static void unlock(struct smf_grid_chunk *chunk) {
    atomic_store_explicit(&chunk->is_locked, false, memory_order_release);
}

/* With all the room that one piece can need. */
static void lock(struct smf_grid_user *user, struct smf_grid_chunk *chunk) {
    enum { SPINS = 256 };
    struct smf_arena *arena = user->order->arena;
    if (!user->spare)
        user->spare = SMF_NEW(arena, struct smf_grid_record);
    for (unsigned tries = 1;; tries++) {
        if (user->grid->has_many_jobs &&
            atomic_exchange_explicit(&chunk->is_locked, true, memory_order_acquire)) {
            if (tries % SPINS == 0)
                sched_yield();
            continue;
        }
        if (chunk->count <= user->found.capacity)
            return;
        unlock(chunk);
        user->found.items =
            smf_grow(arena, user->found.items, &user->found.capacity, sizeof *user->found.items);
    }
}

static void keep(struct smf_grid_user *user, const struct smf_conflict *conflict) {
    struct smf_arena *arena = user->order->arena;
    if (smf_is_excused(user->order, conflict))
        return;
    const struct smf_party *earlier = &conflict->earlier, *later = &conflict->later;
    uintptr_t key[] = {(uintptr_t)earlier->op, (uintptr_t)later->op,
                       (uintptr_t)earlier->flags << 8 | later->flags};
    struct smf_grid_race **race =
        (struct smf_grid_race **)smf_names_slot(arena, &user->race_index, key, sizeof key);
    if (!*race) {
        *race = SMF_NEW(arena, struct smf_grid_race);
        (*race)->address = UINT64_MAX;
        SMF_PUSH(arena, user->races, *race);
    }
    uint64_t address = smf_address_in(conflict->memory, conflict->offset);
    if (address < (*race)->address)
        **race = (struct smf_grid_race){*conflict, address};
}

static void observe(struct smf_grid_user *user, const struct smf_piece *piece) {
    struct smf_arena *arena = user->order->arena;
    uint64_t cluster = user->order->cluster->number;
    void **slot = smf_names_slot(arena, &user->observations, &piece->line, sizeof piece->line);
    if (!*slot)
        *slot = SMF_NEW(arena, struct smf_observation);
    struct smf_observation *seen = *slot;
    *seen = (struct smf_observation){piece->mask | (seen->cluster == cluster ? seen->bytes : 0),
                                     cluster};
}

/* Whatever races with another read of such bytes races with those of the finished clusters too.
 * So a matrix that every block reads soon takes no lock. */
struct smf_covered_line {
    smf_byte_mask bytes;
    uint64_t line;
    uint32_t site, flags;
};

enum { COVERED_LINES = 1 << 14, COVERED_UNNOTED = 1024 };

static struct smf_covered_line *covered_slot(const struct smf_grid_user *user, uint64_t line,
                                             uint32_t site) {
    return &user->covered[(line + site) % COVERED_LINES];
}

static bool is_covered(const struct smf_grid_user *user, const struct smf_touch *touch,
                       const struct smf_piece *piece, uint32_t site) {
    const struct smf_covered_line *slot =
        user->covered_sites >> site % 64 & 1 ? covered_slot(user, piece->line, site) : NULL;
    return slot && slot->line == piece->line && slot->site == site && slot->flags == touch->flags &&
           touch->kind == SMF_READ && !(piece->mask & ~slot->bytes);
}

static void note_covered(struct smf_grid_user *user, const struct smf_grid_visit *visit) {
    if (!user->covered && ++user->covered_count == COVERED_UNNOTED)
        user->covered = smf_alloc(user->order->arena, COVERED_LINES, sizeof *user->covered);
    if (!user->covered)
        return;
    user->covered_sites |= (uint64_t)1 << visit->site % 64;
    *covered_slot(user, visit->piece->line, visit->site) = (struct smf_covered_line){
        visit->covered, visit->piece->line, visit->site, visit->touch->flags};
}

void smf_grid_check(struct smf_grid_user *user, struct smf_grid_allocation *allocation,
                    const struct smf_access *access, const struct smf_touch *touch,
                    const smf_touch_pieces *pieces) {
    const struct smf_traits *traits = smf_traits_of(&user->order->traits, touch->op);
    bool is_narrow = touch->kind == SMF_UPDATE && !smf_reaches_grid(touch->op, touch->flags);
    user->has_read_flag |= reads_flag(touch->op);
    /* Scattered lanes miss the cache, and this lets the misses overlap. */
    for (size_t i = 1; i < pieces->count; i++)
        __builtin_prefetch(chunk_of(user, allocation, pieces->items[i].line), 1);
    SMF_EACH (piece, *pieces) {
        if (traits->observes)
            observe(user, piece);
        if (is_covered(user, touch, piece, traits->site))
            continue;
        struct smf_grid_visit visit = {.user = user,
                                       .access = access,
                                       .touch = touch,
                                       .piece = piece,
                                       .chunk = chunk_of(user, allocation, piece->line),
                                       .line = piece->line % SMF_CHUNK_LINES,
                                       .kind = is_narrow ? SMF_WRITE : touch->kind,
                                       .site = traits->site,
                                       .flags = touch->flags |
                                                (piece->parts & ~touch->silent ? 0 : SMF_SILENT),
                                       .cluster = user->order->cluster->number};
        lock(user, visit.chunk);
        smf_check_grid_piece(&visit);
        unlock(visit.chunk);
        SMF_EACH (conflict, user->found)
            keep(user, conflict);
        user->found.count = 0;
        if (visit.covered)
            note_covered(user, &visit);
    }
}
