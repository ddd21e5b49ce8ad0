/* Compares an access with what other clusters did to the same 512 bytes, and records it. */
#include "order/grid_chunks.h"

#include <string.h>

enum { LOOK_BACK = 8, RECORD_BATCH = 256 };

static void unlink_if_empty(struct smf_grid_visit *visit, struct smf_grid_record ***link) {
    struct smf_grid_record *record = **link;
    if (record->masks[0] | record->masks[1] | record->masks[2] | record->masks[3]) {
        *link = &record->next;
        return;
    }
    **link = record->next;
    record->next = visit->user->spare;
    visit->user->spare = record;
    visit->user->credit += visit->chunk->count > LOOK_BACK;
    visit->chunk->count--;
}

/* Whether the lanes that touch these bytes come after the record. */
static bool follows(const struct smf_grid_visit *visit, const struct smf_grid_record *record,
                    smf_byte_mask bytes) {
    const struct smf_piece *piece = visit->piece;
    const struct smf_order *order = visit->user->order;
    if (!visit->user->grid->may_release || record->flags & SMF_FORGOTTEN)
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

static struct part part_of(const struct smf_grid_visit *visit, unsigned lane) {
    const struct smf_access *access = visit->access;
    uint64_t line = visit->piece->line << SMF_LINE_SHIFT;
    uint64_t start = visit->touch->low + access->steps[lane], end = start + access->size;
    uint64_t skipped = start < line ? line - start : 0;
    end = end < line + SMF_LINE_BYTES ? end : line + SMF_LINE_BYTES;
    return (struct part){smf_offset_of(access, lane) + skipped,
                         ((uint64_t)lane * access->size) + skipped,
                         (unsigned)(start + skipped - line), (unsigned)(end - start - skipped)};
}

static bool is_store(unsigned kind, unsigned flags) {
    return kind == SMF_WRITE && !(flags & SMF_ATOMIC);
}

static smf_byte_mask changed_bytes(const struct smf_grid_visit *visit) {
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
static void store_early(const struct smf_grid_visit *visit) {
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

/* The bytes in which the record's value may be gone, so that an equal store proves nothing. */
static smf_byte_mask replaced_bytes(const struct smf_grid_visit *visit,
                                    const struct smf_grid_record *record) {
    smf_byte_mask replaced = 0;
    for (const struct smf_grid_record *later = visit->chunk->records[SMF_WRITE];
         later && record->op != visit->touch->op; later = later->next)
        if (later->flags & SMF_OVER_OWN && later->op != record->op)
            replaced |= later->masks[visit->line];
    return record->flags & SMF_OVER_OWN ? 0 : replaced;
}

static bool shares_multiprocessor(const struct smf_grid_visit *visit,
                                  const struct smf_grid_record *record) {
    uint32_t period = visit->user->grid->multiprocessor_period;
    return period && record->cluster % period == visit->cluster % period;
}

static void report(struct smf_grid_visit *visit, const struct smf_grid_record *record,
                   unsigned kind, smf_byte_mask bytes) {
    const struct smf_touch *touch = visit->touch;
    struct smf_conflict conflict = {
        .earlier = {record->op, .kind = (uint8_t)kind, .flags = (uint8_t)record->flags},
        .later = {touch->op, .kind = (uint8_t)visit->kind, .flags = (uint8_t)visit->flags},
        .memory = visit->access->memory,
        .size = 1,
        .is_between_clusters = true};
    conflict.has_relaxed_flags = visit->user->grid->reads_flags && !visit->user->grid->may_release;
    conflict.has_looked_back = visit->user->has_read_flag;
    conflict.shares_multiprocessor = shares_multiprocessor(visit, record);
    bool was_stored = is_store(kind, record->flags);
    smf_byte_mask harmful = bytes;
    if (visit->kind == SMF_READ) {
        harmful = was_stored && !visit->chunk->is_disputed ? bytes & ~visit->stored : bytes;
        conflict.has_own_value = !harmful;
    } else if (was_stored || record->flags & SMF_AFTER_OWN) {
        harmful &= changed_bytes(visit) | (was_stored ? replaced_bytes(visit, record) : 0);
        *(was_stored ? &conflict.is_equal : &conflict.has_own_value) = !harmful;
        visit->chunk->is_disputed |= was_stored && harmful;
    }
    uint64_t address =
        (visit->piece->line << SMF_LINE_SHIFT) + smf_first_byte(harmful ? harmful : bytes);
    conflict.offset = address - touch->low + visit->access->low;
    visit->user->found.items[visit->user->found.count++] = conflict;
}

static smf_byte_mask stored_by_own_cluster(const struct smf_grid_visit *visit) {
    smf_byte_mask stored = 0;
    for (const struct smf_grid_record *record = visit->chunk->records[SMF_WRITE];
         record && visit->piece->mask & ~stored; record = record->next)
        if (record->cluster == visit->cluster &&
            !(record->flags & ((unsigned)SMF_FORGOTTEN | SMF_ATOMIC)))
            stored |= record->masks[visit->line];
    return stored;
}

/* A strong write comes before what follows a strong read of the same bytes. */
static smf_byte_mask observed_bytes(const struct smf_grid_visit *visit) {
    const struct smf_observation *seen =
        smf_names_get(&visit->user->observations, &visit->piece->line, sizeof visit->piece->line);
    return seen && seen->cluster == visit->cluster ? seen->bytes : 0;
}

/* Returns the bytes in which the piece comes after the record. */
static smf_byte_mask compare(struct smf_grid_visit *visit, const struct smf_grid_record *record,
                             unsigned kind, smf_byte_mask bytes) {
    bool is_strong = smf_reaches_grid(visit->touch->op, visit->flags);
    bool is_its_strong = smf_reaches_grid(record->op, record->flags);
    smf_byte_mask ordered = 0;
    if (is_strong && is_its_strong)
        return follows(visit, record, bytes) ? bytes : 0;
    if (is_its_strong && kind != SMF_READ)
        ordered = bytes & observed_bytes(visit);
    /* A store comes before the copy that has read it, or else races with that. */
    if (kind != SMF_READ)
        ordered |= bytes & visit->copied;
    if (ordered == bytes || follows(visit, record, bytes))
        return is_strong ? 0 : bytes;
    if (record->flags & SMF_FORGOTTEN)
        visit->user->has_forgotten |=
            !is_store(kind, record->flags) || !(visit->flags & SMF_SILENT);
    else if (record->cluster != visit->cluster)
        report(visit, record, kind, bytes & ~ordered);
    return ordered;
}

static void check_list(struct smf_grid_visit *visit, unsigned kind) {
    unsigned equals = 0;
    for (struct smf_grid_record **link = &visit->chunk->records[kind]; *link;) {
        struct smf_grid_record *record = *link;
        smf_byte_mask bytes = record->masks[visit->line] & visit->piece->mask;
        /* Every block may store one value here, and the first few then speak for the rest. */
        equals += bytes && visit->flags & SMF_SILENT && is_store(kind, record->flags);
        if (equals > LOOK_BACK)
            return;
        smf_byte_mask ordered = bytes ? compare(visit, record, kind, bytes) : 0;
        if (kind == SMF_READ && record->cluster == visit->cluster &&
            smf_actor_kind(record->moment.actor) != SMF_THREADS)
            visit->copied |= ordered;
        /* Whoever races with those from now on races with this store too. */
        if (visit->kind == SMF_WRITE)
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
static struct smf_grid_record *find_unordered_record(struct smf_grid_visit *visit) {
    struct smf_grid_record *finished = NULL;
    for (struct smf_grid_record **link = &visit->chunk->records[visit->kind]; *link;) {
        struct smf_grid_record *record = *link;
        bool is_alike = record->site == visit->site && record->flags == visit->flags;
        if (is_alike && record->cluster == visit->cluster)
            return record;
        if (is_alike && is_finished(record) &&
            (!visit->user->grid->multiprocessor_period || shares_multiprocessor(visit, record))) {
            for (unsigned i = 0; finished && i < SMF_CHUNK_LINES; i++) {
                finished->masks[i] |= record->masks[i];
                record->masks[i] = 0;
            }
            finished = finished ? finished : record;
            if (visit->kind != SMF_WRITE && !(visit->piece->mask & ~finished->masks[visit->line]))
                return finished;
        }
        unlink_if_empty(visit, &link);
    }
    return NULL;
}

/* With releases: the same, and it takes the bytes out of recent ones that it stands for. */
static struct smf_grid_record *find_ordered_record(struct smf_grid_visit *visit) {
    const struct smf_moment *moment = &visit->touch->moment;
    struct smf_grid_record **link = &visit->chunk->records[visit->kind];
    for (unsigned tried = 0; *link && tried < LOOK_BACK; tried++) {
        struct smf_grid_record *record = *link;
        bool is_alike = record->site == visit->site && record->flags == visit->flags;
        if (is_alike && (record->flags & SMF_FORGOTTEN || (record->cluster == visit->cluster &&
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

static void add(struct smf_grid_visit *visit) {
    struct smf_grid_user *user = visit->user;
    struct smf_grid_chunk *chunk = visit->chunk;
    bool may_release = user->grid->may_release;
    user->credit += !chunk->count;
    struct smf_grid_record *record =
        may_release ? find_ordered_record(visit) : find_unordered_record(visit);
    if (!record && may_release && chunk->count >= LOOK_BACK && !has_credit(user)) {
        visit->flags |= SMF_FORGOTTEN;
        record = find_ordered_record(visit);
    }
    if (!record) {
        record = user->spare;
        user->spare = record->next;
        user->credit -= chunk->count >= LOOK_BACK;
        /* A compound literal is cleared by a slow string instruction. */
        for (unsigned i = 0; i < SMF_CHUNK_LINES; i++)
            record->masks[i] = 0;
        record->next = chunk->records[visit->kind];
        record->op = visit->touch->op;
        record->user = user;
        record->cluster = visit->cluster;
        record->moment =
            (struct smf_moment){visit->touch->moment.actor, 0, visit->touch->moment.time};
        record->site = visit->site;
        record->flags = visit->flags;
        chunk->records[visit->kind] = record;
        chunk->count++;
    }
    /* Where an excuse depends on which cluster has read, or when, one read cannot stand for all. */
    if (!may_release && !user->grid->reads_flags && !user->grid->multiprocessor_period &&
        visit->kind == SMF_READ && record->cluster != visit->cluster &&
        !chunk->records[SMF_WRITE] && !chunk->records[SMF_UPDATE])
        visit->covered = record->masks[visit->line];
    record->masks[visit->line] |= visit->piece->mask;
    record->moment.lanes |= visit->piece->lanes;
}

/* A bit for each 4 bytes. */
static uint32_t words_of(smf_byte_mask mask) {
    uint32_t words = ~mask ? 0 : UINT32_MAX;
    while (words != UINT32_MAX && mask) {
        unsigned word = smf_first_byte(mask) / 4;
        words |= 1U << word;
        mask &= ~smf_bytes(word * 4, 4);
    }
    return words;
}

void smf_check_grid_piece(struct smf_grid_visit *visit) {
    struct smf_grid_chunk *chunk = visit->chunk;
    if (visit->kind == SMF_READ && chunk->has_weak_writes) {
        visit->stored = stored_by_own_cluster(visit);
        visit->flags |= visit->piece->mask & ~visit->stored ? 0 : SMF_AFTER_OWN;
    }
    /* With releases, another cluster may come between the two stores. */
    if (visit->access->stored && chunk->has_weak_writes && !visit->user->grid->may_release &&
        !(visit->piece->parts & visit->touch->silent) &&
        !(visit->piece->mask & ~stored_by_own_cluster(visit)))
        visit->flags |= SMF_OVER_OWN;
    bool is_strong = smf_reaches_grid(visit->touch->op, visit->flags);
    uint32_t words = visit->user->grid->may_release ? words_of(visit->piece->mask) : UINT32_MAX;
    /* Two accesses that both reach the grid never race, and all updates do. */
    bool may_meet[] = {
        [SMF_READ] = words & (is_strong ? chunk->weakly_read : chunk->words[SMF_READ])[visit->line],
        [SMF_UPDATE] = !is_strong && words & chunk->words[SMF_UPDATE][visit->line],
        [SMF_WRITE] = !is_strong || chunk->has_weak_writes};
    for (unsigned kind = 0; kind < SMF_TOUCH_KINDS; kind++)
        if (may_meet[kind] && smf_kinds_conflict(kind, visit->kind))
            check_list(visit, kind);
    chunk->has_weak_writes |= visit->kind == SMF_WRITE && !is_strong;
    chunk->weakly_read[visit->line] |= visit->kind == SMF_READ && !is_strong ? words : 0;
    if (visit->kind != SMF_WRITE)
        chunk->words[visit->kind][visit->line] |= words;
    add(visit);
    if (visit->access->stored && visit->user->grid->has_many_jobs)
        store_early(visit);
}
