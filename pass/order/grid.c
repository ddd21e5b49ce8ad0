/* Finds races between clusters. See grid.h. */
#include "order/grid.h"

#include "order/shadow.h"

#include <sched.h>
#include <string.h>

enum {
    CHUNK_LINES = 4,
    PAGE_CHUNKS = 64,
    PAGE_LINES = CHUNK_LINES * PAGE_CHUNKS,
    LOOK_BACK = 8,
    /* Records that a launch may have: these, and two for each chunk that it has touched. */
    FREE_RECORDS = 1 << 19,
    RECORD_BATCH = 256,
};

enum record_flag {
    FORGOTTEN = 1 << 8, /* it stands for accesses whose threads were too many to keep */
    AFTER_OWN = 1 << 9, /* a read of what its cluster had stored */
    OBSERVES = 1 << 10,
};

/* What one cluster did, or several that have finished. */
struct smf_grid_record {
    smf_byte_mask masks[CHUNK_LINES];
    struct smf_grid_record *next;
    const struct smf_op *op;
    const struct smf_grid_user *user;
    uint64_t cluster;
    struct smf_moment moment; /* only if the kernel may release */
    uint32_t site, flags;
};

struct chunk {
    atomic_bool is_locked;
    bool is_disputed; /* clusters have stored different values here */
    bool has_weak_reads;
    uint32_t count;
    struct smf_grid_record *records[SMF_TOUCH_KINDS];
    struct smf_flag *flags;
};

struct smf_grid_allocation {
    const struct smf_allocation *allocation;
    struct smf_grid_allocation *next;
    uint64_t first_page;
    _Atomic(struct chunk *) pages[];
};

struct smf_grid {
    bool may_release, reads_flags, has_many_jobs;
    _Atomic(struct smf_grid_allocation *) allocations[256]; /* lists, by a hash */
    _Atomic int64_t spare_records;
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

static struct chunk *chunk_of(struct smf_grid_user *user, struct smf_grid_allocation *allocation,
                              uint64_t line) {
    _Atomic(struct chunk *) *slot =
        &allocation->pages[(line / PAGE_LINES) - allocation->first_page];
    struct chunk *page = atomic_load_explicit(slot, memory_order_acquire);
    if (!page) {
        struct chunk *made = smf_alloc(user->order->arena, PAGE_CHUNKS, sizeof *made);
        page = atomic_compare_exchange_strong(slot, &page, made) ? made : page;
    }
    return &page[line / CHUNK_LINES % PAGE_CHUNKS];
}

struct smf_flag **smf_grid_flags(struct smf_grid_user *user, struct smf_grid_allocation *allocation,
                                 uint64_t address) {
    return &chunk_of(user, allocation, address >> SMF_LINE_SHIFT)->flags;
}

/* One piece, under its chunk's lock. Nothing here may allocate. */
struct visit {
    struct smf_grid_user *user;
    const struct smf_access *access;
    const struct smf_touch *touch;
    const struct smf_piece *piece;
    struct chunk *chunk;
    unsigned line, kind;
    uint32_t site, flags;
    uint64_t cluster;
    smf_byte_mask stored, observed; /* by this cluster, earlier */
    bool knows_observed;
};

static void unlink_if_empty(struct visit *visit, struct smf_grid_record ***link) {
    struct smf_grid_record *record = **link;
    if (record->masks[0] | record->masks[1] | record->masks[2] | record->masks[3]) {
        *link = &record->next;
        return;
    }
    **link = record->next;
    record->next = visit->user->spare;
    visit->user->spare = record;
    visit->user->credit++;
    visit->chunk->count--;
}

/* Whether the lanes that touch these bytes come after the record. */
static bool follows(const struct visit *visit, const struct smf_grid_record *record,
                    smf_byte_mask bytes) {
    const struct smf_piece *piece = visit->piece;
    const struct smf_order *order = visit->user->order;
    if (!visit->user->grid->may_release || record->flags & FORGOTTEN)
        return false;
    uint32_t lanes = piece->lanes;
    if (record->cluster == visit->cluster) {
        struct smf_lane_pair pair;
        return record->moment.actor == visit->touch->moment.actor ||
               !smf_find_unordered(order, visit->touch->warp, lanes, record->moment, &pair);
    }
    if (smf_follows_cluster(order, visit->touch->warp, lanes, record->cluster, record->moment))
        return true;
    if (!piece->stride || bytes == piece->mask)
        return false;
    for (lanes = 0; bytes; bytes &= bytes - 1)
        lanes |= smf_lanes_at(0, piece->origin, piece->stride, smf_first_byte(bytes));
    return smf_follows_cluster(order, visit->touch->warp, lanes, record->cluster, record->moment);
}

/* The bytes of the line that a lane of the access covers, as an offset in memory and in `stored`.
 */
struct part {
    uint64_t offset, source;
    unsigned first, size;
};

static struct part part_of(const struct visit *visit, unsigned lane) {
    const struct smf_access *access = visit->access;
    uint64_t line = visit->piece->line << SMF_LINE_SHIFT;
    uint64_t start = visit->touch->low + access->steps[lane], end = start + access->size;
    uint64_t skipped = start < line ? line - start : 0;
    end = end < line + SMF_LINE_BYTES ? end : line + SMF_LINE_BYTES;
    return (struct part){smf_offset_of(access, lane) + skipped,
                         ((uint64_t)lane * access->size) + skipped,
                         (unsigned)(start + skipped - line), (unsigned)(end - start - skipped)};
}

static smf_byte_mask changed_bytes(const struct visit *visit) {
    const struct smf_access *access = visit->access;
    if (!access->stored)
        return visit->piece->mask;
    smf_byte_mask changed = 0;
    SMF_EACH_LANE (lane, visit->piece->parts) {
        struct part part = part_of(visit, lane);
        if (memcmp(access->memory->bytes + part.offset, access->stored + part.source, part.size) !=
            0)
            changed |= smf_bytes(part.first, part.size);
    }
    return changed;
}

/* The machine stores only after the lock is gone. Another host thread that came between would take
 * an equal store for a different one, so the bytes are put there now. */
static void store_early(const struct visit *visit) {
    const struct smf_access *access = visit->access;
    if (access->shape == SMF_CONTIGUOUS && visit->piece->parts == SMF_ALL_LANES &&
        access->size == 4 && !~visit->piece->mask) {
        memcpy(access->memory->bytes + access->low, access->stored, SMF_LINE_BYTES);
        return;
    }
    SMF_EACH_LANE (lane, visit->piece->parts) {
        struct part part = part_of(visit, lane);
        memcpy(access->memory->bytes + part.offset, access->stored + part.source, part.size);
    }
}

static bool reaches_grid(const struct smf_op *op, unsigned flags) {
    return flags & SMF_STRONG &&
           (smf_scope_of(op) == SMF_SCOPE_GPU || op->form->action > SMF_DO_ATOMIC);
}

static void report(struct visit *visit, const struct smf_grid_record *record, unsigned kind,
                   smf_byte_mask bytes) {
    const struct smf_touch *touch = visit->touch;
    struct smf_conflict conflict = {
        .earlier = {record->op, .kind = (uint8_t)kind, .flags = (uint8_t)record->flags},
        .later = {touch->op, .kind = (uint8_t)visit->kind, .flags = (uint8_t)visit->flags},
        .memory = visit->access->memory,
        .size = 1,
        .is_between_clusters = true};
    conflict.has_relaxed_flags = visit->user->grid->reads_flags && !visit->user->grid->may_release;
    conflict.has_looked_back = visit->user->has_read_flag;
    bool is_store = kind == SMF_WRITE && !(record->flags & SMF_ATOMIC);
    smf_byte_mask harmful = bytes;
    if (visit->kind == SMF_READ) {
        harmful = is_store && !visit->chunk->is_disputed ? bytes & ~visit->stored : bytes;
        conflict.has_own_value = !harmful;
    } else if (is_store || record->flags & AFTER_OWN) {
        harmful &= changed_bytes(visit);
        *(is_store ? &conflict.is_equal : &conflict.has_own_value) = !harmful;
        visit->chunk->is_disputed |= is_store && harmful;
    }
    uint64_t address =
        (visit->piece->line << SMF_LINE_SHIFT) + smf_first_byte(harmful ? harmful : bytes);
    conflict.offset = address - touch->low + visit->access->low;
    visit->user->found.items[visit->user->found.count++] = conflict;
}

/* What this cluster has stored there itself, and has read strongly. */
static void find_own(struct visit *visit, bool wants_observed) {
    for (unsigned kind = wants_observed ? SMF_READ : SMF_WRITE; kind < SMF_TOUCH_KINDS; kind++) {
        for (const struct smf_grid_record *record = visit->chunk->records[kind]; record;
             record = record->next) {
            if (record->cluster != visit->cluster || record->flags & FORGOTTEN)
                continue;
            if (record->flags & OBSERVES)
                visit->observed |= record->masks[visit->line];
            if (kind == SMF_WRITE && !(record->flags & SMF_ATOMIC))
                visit->stored |= record->masks[visit->line];
        }
    }
}

/* A strong write comes before what follows a strong read of the same bytes. */
static smf_byte_mask observed_bytes(struct visit *visit) {
    if (!visit->knows_observed)
        find_own(visit, true);
    visit->knows_observed = true;
    return visit->observed;
}

/* Returns the bytes in which the piece comes after the record. */
static smf_byte_mask compare(struct visit *visit, const struct smf_grid_record *record,
                             unsigned kind, smf_byte_mask bytes) {
    bool is_strong = reaches_grid(visit->touch->op, visit->flags);
    bool is_its_strong = reaches_grid(record->op, record->flags);
    smf_byte_mask ordered = 0;
    if (is_strong && is_its_strong)
        return follows(visit, record, bytes) ? bytes : 0;
    if (is_its_strong && kind != SMF_READ)
        ordered = bytes & observed_bytes(visit);
    if (ordered == bytes || follows(visit, record, bytes))
        return is_strong ? 0 : bytes;
    if (record->flags & FORGOTTEN)
        visit->user->has_forgotten = true;
    else if (record->cluster != visit->cluster)
        report(visit, record, kind, bytes & ~ordered);
    return ordered;
}

static void check_list(struct visit *visit, unsigned kind) {
    for (struct smf_grid_record **link = &visit->chunk->records[kind]; *link;) {
        struct smf_grid_record *record = *link;
        smf_byte_mask bytes = record->masks[visit->line] & visit->piece->mask;
        smf_byte_mask ordered = bytes ? compare(visit, record, kind, bytes) : 0;
        /* Whoever races with those from now on races with this store too. */
        if (visit->kind == SMF_WRITE &&
            !(record->flags & OBSERVES && record->cluster == visit->cluster))
            record->masks[visit->line] &= ~ordered;
        unlink_if_empty(visit, &link);
    }
}

static bool is_finished(const struct smf_grid_record *record) {
    return atomic_load_explicit(&record->user->running, memory_order_relaxed) !=
           record->cluster + 1;
}

/* Without releases: this cluster's record, or NULL if it needs one. Those of finished clusters are
 * merged on the way, and stand for this one too where they cover it. */
static struct smf_grid_record *find_unordered_record(struct visit *visit) {
    struct smf_grid_record *finished = NULL;
    for (struct smf_grid_record **link = &visit->chunk->records[visit->kind]; *link;) {
        struct smf_grid_record *record = *link;
        bool is_alike = record->site == visit->site && record->flags == visit->flags;
        if (is_alike && record->cluster == visit->cluster)
            return record;
        if (is_alike && is_finished(record)) {
            for (unsigned i = 0; finished && i < CHUNK_LINES; i++) {
                finished->masks[i] |= record->masks[i];
                record->masks[i] = 0;
            }
            finished = finished ? finished : record;
            bool is_needed = visit->kind == SMF_WRITE || visit->flags & OBSERVES;
            if (!is_needed && !(visit->piece->mask & ~finished->masks[visit->line]))
                return finished;
        }
        unlink_if_empty(visit, &link);
    }
    return NULL;
}

/* With releases: the same, and it takes the bytes out of recent ones that it stands for. */
static struct smf_grid_record *find_ordered_record(struct visit *visit) {
    const struct smf_moment *moment = &visit->touch->moment;
    struct smf_grid_record **link = &visit->chunk->records[visit->kind];
    for (unsigned tried = 0; *link && tried < LOOK_BACK; tried++) {
        struct smf_grid_record *record = *link;
        bool is_alike = record->site == visit->site && record->flags == visit->flags;
        if (is_alike && (record->flags & FORGOTTEN || (record->cluster == visit->cluster &&
                                                       record->moment.actor == moment->actor &&
                                                       record->moment.time == moment->time)))
            return record;
        smf_byte_mask bytes = is_alike ? record->masks[visit->line] & visit->piece->mask : 0;
        if (bytes && follows(visit, record, bytes))
            record->masks[visit->line] &= ~bytes;
        unlink_if_empty(visit, &link);
    }
    return NULL;
}

static bool has_credit(struct smf_grid_user *user) {
    if (user->credit > 0)
        return true;
    if (atomic_load_explicit(&user->grid->spare_records, memory_order_relaxed) <= 0)
        return false;
    atomic_fetch_sub_explicit(&user->grid->spare_records, RECORD_BATCH, memory_order_relaxed);
    user->credit += RECORD_BATCH;
    return true;
}

static void add(struct visit *visit) {
    struct smf_grid_user *user = visit->user;
    struct chunk *chunk = visit->chunk;
    bool may_release = user->grid->may_release;
    user->credit += chunk->count ? 0 : 2;
    struct smf_grid_record *record =
        may_release ? find_ordered_record(visit) : find_unordered_record(visit);
    if (!record && may_release && chunk->count >= LOOK_BACK && !has_credit(user)) {
        visit->flags |= FORGOTTEN;
        record = find_ordered_record(visit);
    }
    if (!record) {
        record = user->spare;
        user->spare = record->next;
        user->credit--;
        *record = (struct smf_grid_record){
            .next = chunk->records[visit->kind],
            .op = visit->touch->op,
            .user = user,
            .cluster = visit->cluster,
            .moment = {visit->touch->moment.actor, 0, visit->touch->moment.time},
            .site = visit->site,
            .flags = visit->flags};
        chunk->records[visit->kind] = record;
        chunk->count++;
    }
    record->masks[visit->line] |= visit->piece->mask;
    record->moment.lanes |= visit->piece->lanes;
}

static void check_piece(struct visit *visit) {
    struct chunk *chunk = visit->chunk;
    if (visit->kind == SMF_READ && chunk->records[SMF_WRITE]) {
        find_own(visit, false);
        visit->flags |= visit->piece->mask & ~visit->stored ? 0 : AFTER_OWN;
    }
    /* All updates reach the grid, so a poll need not look at them. */
    bool skips_updates = reaches_grid(visit->touch->op, visit->flags) && visit->kind != SMF_WRITE;
    for (unsigned kind = 0; kind < SMF_TOUCH_KINDS; kind++)
        if (chunk->records[kind] && smf_kinds_conflict(kind, visit->kind) &&
            !(kind == SMF_UPDATE && skips_updates) &&
            !(kind == SMF_READ && skips_updates && !chunk->has_weak_reads))
            check_list(visit, kind);
    chunk->has_weak_reads |= visit->kind == SMF_READ && !skips_updates;
    add(visit);
    if (visit->access->stored && visit->user->grid->has_many_jobs)
        store_early(visit);
}

static void unlock(struct chunk *chunk) {
    atomic_store_explicit(&chunk->is_locked, false, memory_order_release);
}

/* With all the room that one piece can need. */
static void lock(struct smf_grid_user *user, struct chunk *chunk) {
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

void smf_grid_check(struct smf_grid_user *user, struct smf_grid_allocation *allocation,
                    const struct smf_access *access, const struct smf_touch *touch,
                    const smf_pieces *pieces) {
    const struct smf_traits *traits = smf_traits_of(&user->order->traits, touch->op);
    bool is_narrow = touch->kind == SMF_UPDATE && !reaches_grid(touch->op, touch->flags);
    uint32_t flags = touch->flags | (traits->observes ? OBSERVES : 0);
    /* Scattered lanes miss the cache twice each, and this lets the misses overlap. */
    for (size_t i = 1; i < pieces->count; i++)
        __builtin_prefetch(chunk_of(user, allocation, pieces->items[i].line), 1);
    for (size_t i = 1; !user->grid->has_many_jobs && i < pieces->count; i++)
        __builtin_prefetch(chunk_of(user, allocation, pieces->items[i].line)->records[touch->kind]);
    user->has_read_flag |= reads_flag(touch->op);
    SMF_EACH (piece, *pieces) {
        struct visit visit = {.user = user,
                              .access = access,
                              .touch = touch,
                              .piece = piece,
                              .chunk = chunk_of(user, allocation, piece->line),
                              .line = piece->line % CHUNK_LINES,
                              .kind = is_narrow ? SMF_WRITE : touch->kind,
                              .site = traits->site,
                              .flags = flags | (piece->parts & ~touch->silent ? 0 : SMF_SILENT),
                              .cluster = user->order->cluster->number};
        lock(user, visit.chunk);
        check_piece(&visit);
        unlock(visit.chunk);
        SMF_EACH (conflict, user->found)
            keep(user, conflict);
        user->found.count = 0;
    }
}
