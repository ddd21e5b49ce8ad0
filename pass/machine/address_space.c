/* The allocations of global memory, by address. */
#include "machine/memory.h"
#include "program/program.h"

#include <stdlib.h>
#include <string.h>

enum { MOST_FREED = 4096, GAP = 256, NEAR = 1 << 20 };

/* The index of the first that starts after the address. */
static size_t index_after(const struct smf_address_space *space, uint64_t address) {
    size_t low = 0;
    for (size_t high = space->count; low < high;) {
        size_t middle = (low + high) / 2;
        if (space->items[middle]->mapping.address <= address)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* An empty one still has an address of its own. */
static uint64_t end_of(const struct smf_mapping *mapping) {
    return mapping->address + (mapping->size ? mapping->size : 1);
}

static void drop_contents(struct smf_allocation *allocation) {
    free(allocation->memory.made_up);
    free(allocation->fetched);
    allocation->memory.made_up = NULL;
    allocation->fetched = NULL;
}

static void destroy(struct smf_allocation *allocation) {
    drop_contents(allocation);
    pthread_mutex_destroy(&allocation->lock);
    free(allocation);
}

static void remove_range(struct smf_address_space *space, size_t first, size_t end) {
    memmove((void *)(space->items + first), (void *)(space->items + end),
            (space->count - end) * sizeof(struct smf_allocation *));
    space->count -= end - first;
}

static struct smf_allocation *create(const struct smf_mapping *mapping) {
    size_t name_bytes = mapping->name ? strlen(mapping->name) + 1 : 0;
    struct smf_allocation *allocation = calloc(1, sizeof *allocation + name_bytes);
    if (!allocation)
        return NULL;
    allocation->mapping = *mapping;
    if (mapping->name)
        allocation->mapping.name = memcpy(allocation + 1, mapping->name, name_bytes);
    allocation->memory = (struct smf_memory){.bytes = mapping->bytes,
                                             .size = mapping->size,
                                             .kind = SMF_GLOBAL_MEMORY,
                                             .allocation = allocation};
    pthread_mutex_init(&allocation->lock, NULL);
    if (!mapping->fetch && !mapping->is_made_up)
        return allocation;
    allocation->fetched = calloc((mapping->size / SMF_PAGE_BYTES) + 1, sizeof(atomic_bool));
    if (allocation->fetched)
        return allocation;
    destroy(allocation);
    return NULL;
}

static bool make_room(struct smf_address_space *space) {
    if (space->count < space->capacity)
        return true;
    size_t capacity = (2 * space->capacity) + 16;
    void *items = realloc((void *)space->items, capacity * sizeof(struct smf_allocation *));
    if (!items)
        return false;
    space->items = (struct smf_allocation **)items;
    space->capacity = capacity;
    return true;
}

struct smf_allocation *smf_space_map(struct smf_address_space *space,
                                     const struct smf_mapping *mapping) {
    if (end_of(mapping) < mapping->address || !make_room(space))
        return NULL;
    size_t first = index_after(space, mapping->address);
    size_t end = index_after(space, end_of(mapping) - 1);
    first -= first && end_of(&space->items[first - 1]->mapping) > mapping->address;
    for (size_t i = first; i < end; i++)
        if (!space->items[i]->is_freed)
            return NULL;
    struct smf_allocation *allocation = create(mapping);
    if (!allocation)
        return NULL;
    /* The freed ones in its way stay in the list of those, which owns them. */
    remove_range(space, first, end);
    memmove((void *)(space->items + first + 1), (void *)(space->items + first),
            (space->count++ - first) * sizeof(struct smf_allocation *));
    return space->items[first] = allocation;
}

static void forget_oldest(struct smf_address_space *space) {
    struct smf_allocation *oldest = space->oldest_freed;
    size_t after = index_after(space, oldest->mapping.address);
    if (after && space->items[after - 1] == oldest)
        remove_range(space, after - 1, after);
    space->oldest_freed = oldest->next;
    space->freed_count--;
    destroy(oldest);
}

void smf_space_unmap(struct smf_address_space *space, uint64_t address) {
    struct smf_allocation *allocation = smf_space_find(space, address);
    if (!allocation)
        return;
    allocation->is_freed = true;
    drop_contents(allocation);
    *(space->freed_count++ ? &space->newest_freed->next : &space->oldest_freed) = allocation;
    space->newest_freed = allocation;
    if (space->freed_count > MOST_FREED)
        forget_oldest(space);
}

void smf_space_free(struct smf_address_space *space) {
    for (size_t i = 0; i < space->count; i++)
        if (!space->items[i]->is_freed)
            destroy(space->items[i]);
    space->count = 0;
    while (space->freed_count)
        forget_oldest(space);
    smf_heap_free(space->heap);
    free((void *)space->items);
    *space = (struct smf_address_space){0};
}

struct smf_allocation *smf_space_find(const struct smf_address_space *space, uint64_t address) {
    size_t after = index_after(space, address);
    struct smf_allocation *found = after ? space->items[after - 1] : NULL;
    return found && !found->is_freed && address < end_of(&found->mapping) ? found : NULL;
}

const struct smf_allocation *smf_space_nearest(const struct smf_address_space *space,
                                               uint64_t address) {
    size_t after = index_after(space, address);
    uint64_t end = after ? end_of(&space->items[after - 1]->mapping) : 0;
    uint64_t past = address < end ? 0 : address - end;
    uint64_t ahead = after < space->count ? space->items[after]->mapping.address - address : NEAR;
    if (after && past <= ahead && past < NEAR)
        return space->items[after - 1];
    return ahead < NEAR ? space->items[after] : NULL;
}

struct placement {
    struct smf_address_space *space;
    uint64_t addresses[2]; /* where it is mapped, or 0 */
    void *storage;
};

static void remove_placement(void *object) {
    struct placement *placement = object;
    for (size_t i = 0; i < SMF_COUNT(placement->addresses); i++)
        smf_space_unmap(placement->space, placement->addresses[i]);
    free(placement->storage);
}

/* A constant is mapped twice: for the host, and where 32 bits can address it. */
void smf_space_place(struct smf_address_space *space, struct smf_arena *arena,
                     struct smf_global *variable) {
    struct placement *placement = SMF_NEW(arena, struct placement);
    placement->space = space;
    smf_arena_defer(arena, remove_placement, placement);
    uint64_t align = variable->align > GAP ? variable->align : GAP;
    uint8_t *storage = placement->storage = calloc(variable->size + (2 * align), 1);
    if (!storage)
        smf_arena_abandon(arena);
    variable->bytes = storage + (align - ((uintptr_t)storage % align));
    struct smf_mapping mapping = {.address = (uintptr_t)variable->bytes,
                                  .size = variable->size,
                                  .bytes = variable->bytes,
                                  .name = variable->name,
                                  .is_host_visible = variable->is_managed};
    if (!smf_space_map(space, &mapping))
        smf_arena_abandon(arena);
    variable->address = placement->addresses[0] = mapping.address;
    if (!variable->is_constant)
        return;
    variable->address = (space->constant_bytes + (2 * align)) / align * align;
    space->constant_bytes = variable->address + variable->size;
    mapping.address = SMF_CONSTANT_BASE + variable->address;
    mapping.is_read_only = true;
    if (space->constant_bytes > SMF_WINDOW_BYTES || !smf_space_map(space, &mapping))
        smf_arena_abandon(arena);
    placement->addresses[1] = mapping.address;
}
