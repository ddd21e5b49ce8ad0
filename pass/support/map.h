/* Hash maps in an arena. All zeros is an empty map. They cannot be iterated, which keeps every
 * result independent of addresses. A slot is NULL when new, and moves at the next insertion. */
#ifndef SMF_MAP_H
#define SMF_MAP_H

#include "support/arena.h"

#include <stdint.h>

struct smf_table {
    struct smf_table_entry *entries;
    size_t count, capacity;
};

/* Keyed by a pointer that is not NULL. */
struct smf_map {
    struct smf_table table;
};

void *smf_map_get(const struct smf_map *map, const void *key);
void **smf_map_slot(struct smf_arena *arena, struct smf_map *map, const void *key);

/* Adds `key` to a map used as a set. Returns false if it was there. */
bool smf_map_mark(struct smf_arena *arena, struct smf_map *map, const void *key);

uint64_t smf_hash_bytes(const char *bytes, size_t length);

/* Keyed by bytes, which the map copies. */
struct smf_names {
    struct smf_table table;
};

void *smf_names_get(const struct smf_names *names, const void *name, size_t length);
void **smf_names_slot(struct smf_arena *arena, struct smf_names *names, const void *name,
                      size_t length);

#endif
