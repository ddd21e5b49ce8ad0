#include "support/map.h"

#include <string.h>

struct smf_table_entry {
    const void *key;
    void *value;
};

struct name {
    uint64_t hash;
    size_t length;
    const char *bytes;
};

/* Neighbours in memory stay neighbours in the table, so a large map still suits the cache. */
static uint64_t hash_pointer(const void *key) {
    uint64_t address = (uintptr_t)key;
    return (((address >> 11) * 0x9e3779b97f4a7c15U) >> 32) + ((address & 2047) >> 5);
}

static uint64_t stored_name_hash(const void *key) {
    return ((const struct name *)key)->hash;
}

static uint64_t mix(uint64_t hash, uint64_t word) {
    hash = (hash ^ word) * 0x9e3779b97f4a7c15U;
    return hash ^ (hash >> 32);
}

static uint64_t load(const char *bytes, size_t count) {
    uint64_t word = 0;
    memcpy(&word, bytes, count);
    return word;
}

/* A word at a time, since mangled names run to hundreds of bytes. The last word overlaps. */
uint64_t smf_hash_bytes(const char *bytes, size_t length) {
    uint64_t hash = length;
    for (size_t at = 0; at + 8 < length; at += 8)
        hash = mix(hash, load(bytes + at, 8));
    uint64_t last = 0;
    if (length >= 8)
        last = load(bytes + length - 8, 8);
    else if (length >= 4)
        last = load(bytes, 4) << 32 | load(bytes + length - 4, 4);
    else if (length)
        last = load(bytes, 1) << 24 | load(bytes + (length / 2), 1) << 16 |
               load(bytes + length - 1, 1) << 8;
    return mix(mix(hash, last), 0);
}

static struct name make_name(const char *bytes, size_t length) {
    return (struct name){smf_hash_bytes(bytes, length), length, bytes};
}

/* Keeps the table at most half full, so that probing is short and always ends. */
static void make_room(struct smf_arena *arena, struct smf_table *table,
                      uint64_t (*hash)(const void *key)) {
    if (table->count < table->capacity / 2)
        return;
    size_t capacity = table->capacity ? table->capacity * 2 : 16;
    struct smf_table_entry *entries = smf_alloc(arena, capacity, sizeof *entries);
    for (size_t i = 0; i < table->capacity; i++) {
        if (!table->entries[i].key)
            continue;
        size_t at = hash(table->entries[i].key) & (capacity - 1);
        while (entries[at].key)
            at = (at + 1) & (capacity - 1);
        entries[at] = table->entries[i];
    }
    smf_discard(table->entries, table->capacity, sizeof *entries);
    table->entries = entries;
    table->capacity = capacity;
}

static struct smf_table_entry *probe_pointer(const struct smf_table *table, const void *key) {
    size_t at = hash_pointer(key) & (table->capacity - 1);
    while (table->entries[at].key && table->entries[at].key != key)
        at = (at + 1) & (table->capacity - 1);
    return &table->entries[at];
}

static struct smf_table_entry *probe_name(const struct smf_table *table, const struct name *name) {
    for (size_t at = name->hash;; at++) {
        struct smf_table_entry *entry = &table->entries[at & (table->capacity - 1)];
        const struct name *key = entry->key;
        if (!key || (key->hash == name->hash && key->length == name->length &&
                     memcmp(key->bytes, name->bytes, name->length) == 0))
            return entry;
    }
}

void *smf_map_get(const struct smf_map *map, const void *key) {
    return map->table.count ? probe_pointer(&map->table, key)->value : NULL;
}

void **smf_map_slot(struct smf_arena *arena, struct smf_map *map, const void *key) {
    make_room(arena, &map->table, hash_pointer);
    struct smf_table_entry *entry = probe_pointer(&map->table, key);
    if (!entry->key) {
        entry->key = key;
        map->table.count++;
    }
    return &entry->value;
}

bool smf_map_mark(struct smf_arena *arena, struct smf_map *map, const void *key) {
    void **slot = smf_map_slot(arena, map, key);
    bool is_new = !*slot;
    *slot = map;
    return is_new;
}

void *smf_names_get(const struct smf_names *names, const void *name, size_t length) {
    if (!names->table.count)
        return NULL;
    struct name wanted = make_name(name, length);
    return probe_name(&names->table, &wanted)->value;
}

void **smf_names_slot(struct smf_arena *arena, struct smf_names *names, const void *name,
                      size_t length) {
    make_room(arena, &names->table, stored_name_hash);
    struct name wanted = make_name(name, length);
    struct smf_table_entry *entry = probe_name(&names->table, &wanted);
    if (!entry->key) {
        struct name *key = SMF_NEW(arena, struct name);
        *key = wanted;
        key->bytes = smf_copy_text(arena, name, length);
        entry->key = key;
        names->table.count++;
    }
    return &entry->value;
}
