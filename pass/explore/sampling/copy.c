#include "explore/sampling/copy.h"

#include "support/demangle.h"
#include "support/prefix.h"

#include <stdlib.h>
#include <string.h>

/* A range that was only reserved can be larger than the host lets anyone allocate, so it is copied
 * in parts. */
#define PART_BYTES ((uint64_t)1 << 30)

enum { READ_BYTES = 1 << 16, MADE_UP_BYTES = 1 << 24, VARIABLE_ALIGN = 256 };

static uint64_t least(uint64_t a, uint64_t b) {
    return a < b ? a : b;
}

static uint64_t most(uint64_t a, uint64_t b) {
    return a > b ? a : b;
}

static void *allocate(struct smf_arena *arena, size_t size) {
    void *bytes = calloc(size + 1, 1);
    if (!bytes)
        smf_arena_abandon(arena);
    smf_arena_defer(arena, free, bytes);
    return bytes;
}

void smf_find_maps(struct smf_arena *arena, const struct smf_memory_source *source,
                   struct smf_recorded_memory *memory, const uint8_t *bytes,
                   struct smf_extent extent, uint64_t step) {
    uint64_t at = -(memory->address + extent.address) % step;
    for (; source->find_map && at + SMF_TENSOR_MAP_BYTES <= extent.size; at += step) {
        struct smf_recorded_map map = {.offset = extent.address + at};
        if (!source->find_map(source->context, bytes + at, &map.arguments))
            continue;
        bool is_known = false;
        SMF_EACH (known, memory->maps)
            is_known |= known->offset == map.offset;
        if (!is_known)
            SMF_PUSH(arena, memory->maps, map);
        at += SMF_TENSOR_MAP_BYTES - step;
    }
}

static void play_back_bytes(const struct smf_recorded_bytes *recorded, struct smf_extent extent,
                            uint8_t *bytes, uint8_t *made_up) {
    uint64_t end = least(recorded->offset + recorded->size, extent.address + extent.size);
    for (uint64_t at = most(recorded->offset, extent.address); at < end; at++) {
        bytes[at - extent.address] = recorded->bytes[(at - recorded->offset) % recorded->period];
        if (made_up)
            made_up[at - extent.address] = false;
    }
}

void smf_play_back(const struct smf_recorded_memory *memory, struct smf_extent extent,
                   uint8_t *bytes, uint8_t *made_up) {
    SMF_EACH (recorded, memory->contents)
        play_back_bytes(recorded, extent, bytes, made_up);
    SMF_EACH (map, memory->maps) {
        uint8_t ours[SMF_TENSOR_MAP_BYTES];
        if (map->offset + sizeof ours > extent.address &&
            map->offset < extent.address + extent.size && !smf_tensor_map_of(ours, &map->arguments))
            play_back_bytes(
                &(struct smf_recorded_bytes){map->offset, sizeof ours, ours, sizeof ours}, extent,
                bytes, made_up);
    }
}

struct fetching {
    struct smf_region *region;
    struct smf_extent page; /* its address is an offset */
    uint8_t *bytes;
};

/* One read of a GPU's memory costs about the same for a page as for many. */
static bool read_parts(struct smf_region *region, struct smf_extent extent) {
    const struct smf_memory_source *source = region->copy->source;
    for (uint64_t at = extent.address / READ_BYTES * READ_BYTES; at < extent.address + extent.size;
         at += READ_BYTES) {
        bool *has_part = &region->has_part[at / READ_BYTES];
        *has_part = *has_part ||
                    source->read(source->context, region->original.address + at, region->bytes + at,
                                 least(READ_BYTES, region->original.size - at));
        if (!*has_part)
            return false;
    }
    return true;
}

/* It looks a little past the page, since a tensor map may lie across its edge. */
static void read_page(void *context) {
    const struct fetching *fetching = context;
    struct smf_region *region = fetching->region;
    struct smf_copy *copy = region->copy;
    struct smf_extent page = fetching->page;
    uint64_t margin = copy->source->find_map ? SMF_TENSOR_MAP_BYTES - 1 : 0;
    struct smf_extent wider = {.address = page.address - least(page.address, margin)};
    wider.size = least(page.address + page.size + margin, region->original.size) - wider.address;
    if (!read_parts(region, wider)) {
        copy->has_failed_read = true;
        return;
    }
    smf_find_maps(copy->arena, copy->source, &region->original, region->bytes + wider.address,
                  wider, SMF_TENSOR_MAP_ALIGN);
    memcpy(fetching->bytes, region->bytes + page.address, page.size);
    smf_play_back(&region->original, page, fetching->bytes, NULL);
}

static void fetch(void *context, uint64_t address, void *bytes, size_t size) {
    struct smf_region *region = context;
    struct smf_allocation *allocation = region->allocation;
    struct fetching fetching = {region, {address - allocation->mapping.address, size}, bytes};
    if (region->copy->source) {
        region->copy->has_failed_read |= !smf_arena_try(region->copy->arena, read_page, &fetching);
        return;
    }
    uint8_t *made_up = allocation->memory.made_up + fetching.page.address;
    memset(made_up, !region->original.is_initial, size);
    if (region->initial)
        memcpy(bytes, region->initial + fetching.page.address, size);
    smf_play_back(&region->original, fetching.page, bytes, made_up);
}

/* Returns NULL if another lies in its way. */
static struct smf_region *add_region(struct smf_copy *copy, struct smf_recorded_memory original,
                                     uint64_t address, bool is_read_only) {
    struct smf_region *region = SMF_NEW(copy->arena, struct smf_region);
    *region = (struct smf_region){.copy = copy, .original = original};
    region->allocation = smf_space_map(
        copy->space, &(struct smf_mapping){.address = address,
                                           .size = original.size,
                                           .bytes = allocate(copy->arena, original.size),
                                           .name = original.variable,
                                           .is_read_only = is_read_only,
                                           .fetch = fetch,
                                           .context = region});
    if (!region->allocation)
        return NULL;
    /* The space frees these. */
    region->allocation->memory.made_up = copy->recording ? calloc(original.size + 1, 1) : NULL;
    if (copy->recording && !region->allocation->memory.made_up)
        smf_arena_abandon(copy->arena);
    if (copy->source) {
        region->bytes = allocate(copy->arena, original.size);
        region->has_part = allocate(copy->arena, original.size / READ_BYTES);
    }
    if (copy->notes_reads)
        region->was_read = allocate(copy->arena, original.size / 8);
    SMF_PUSH(copy->arena, copy->regions, region);
    return region;
}

/* One that a recording lacks may have been set by the host, so it is made up. It lies at `spare`.
 */
static struct smf_recorded_memory find_variable(const struct smf_copy *copy,
                                                const struct smf_global *variable, uint64_t spare) {
    struct smf_recorded_memory found = {.variable = smf_lasting_name(copy->arena, variable->name)};
    struct smf_extent extent = {0};
    if (copy->source) {
        if (copy->source->find_variable(copy->source->context, variable->name, &extent))
            found = (struct smf_recorded_memory){extent.address, extent.size,
                                                 .variable = found.variable};
        return found;
    }
    SMF_EACH (each, copy->recording->memory) {
        if (!each->variable || strcmp(each->variable, found.variable) != 0)
            continue;
        if (each->size == variable->size)
            return *each;
        found.is_initial = each->is_initial;
    }
    found.address = spare;
    found.size = variable->size;
    return found;
}

/* Strings are numbered anew in each build, and a table of virtual functions must lead to ours. */
static bool is_made_by_compiler(const struct smf_global *variable) {
    return smf_starts_with_any(variable->name,
                               (const char *const[]){"$", "__unnamed_", "_ZTV", NULL});
}

/* One that the original lacks keeps its initial value. */
void smf_copy_variable(void *context, struct smf_global *variable) {
    struct smf_copy *copy = context;
    uint64_t align = most(variable->align, VARIABLE_ALIGN);
    uint8_t *initial = allocate(copy->arena, variable->size + (2 * align));
    struct smf_recorded_memory original =
        find_variable(copy, variable, smf_align_up((uintptr_t)initial, align));
    uint64_t *used = &copy->space->constant_bytes;
    uint64_t constant = smf_align_up(*used + VARIABLE_ALIGN, align);
    uint64_t address = variable->is_constant ? SMF_CONSTANT_BASE + constant : original.address;
    struct smf_region *region =
        original.size && original.size == variable->size && !is_made_by_compiler(variable)
            ? add_region(copy, original, address, variable->is_constant)
            : NULL;
    if (!region) {
        smf_space_place(copy->space, copy->arena, variable);
        return;
    }
    region->initial = variable->bytes = initial;
    variable->address = variable->is_constant ? constant : address;
    *used = variable->is_constant ? constant + variable->size : *used;
}

/* Cuts it short of the regions on either side of the address, such as variables that lie in it. */
static struct smf_extent clear_of_regions(const struct smf_copy *copy, struct smf_extent extent,
                                          uint64_t address) {
    uint64_t low = extent.address, high = extent.address + extent.size;
    for (size_t i = 0; i < copy->space->count; i++) {
        const struct smf_mapping *other = &copy->space->items[i]->mapping;
        if (other->address > address)
            high = least(high, other->address);
        else
            low = most(low, other->address + other->size);
    }
    return (struct smf_extent){low, high - low};
}

static bool find_in_source(const struct smf_copy *copy, uint64_t address,
                           struct smf_recorded_memory *found) {
    struct smf_extent extent;
    if (!copy->source->find(copy->source->context, address, &extent))
        return false;
    if (extent.size > 2 * PART_BYTES) {
        uint64_t skipped = (address - extent.address) / PART_BYTES * PART_BYTES;
        extent =
            (struct smf_extent){extent.address + skipped, least(extent.size - skipped, PART_BYTES)};
    }
    extent = clear_of_regions(copy, extent, address);
    *found = (struct smf_recorded_memory){.address = extent.address, .size = extent.size};
    return true;
}

/* The windows of the other state spaces lie together. */
static bool is_global(uint64_t address) {
    return address >= SMF_WINDOW_BYTES && address >> 57 == 0 &&
           (address < SMF_SHARED_BASE - SMF_WINDOW_BYTES ||
            address >= SMF_FUNCTION_BASE + SMF_WINDOW_BYTES);
}

/* Where nothing is known, it gives the range that might be an allocation, and returns false. That
 * is empty where there was none. */
static bool find_in_recording(const struct smf_recording *recording, uint64_t address,
                              struct smf_recorded_memory *found) {
    uint64_t low = address / MADE_UP_BYTES * MADE_UP_BYTES, high = low + MADE_UP_BYTES;
    SMF_EACH (each, recording->memory) {
        if (address - each->address < each->size) {
            *found = *each;
            return true;
        }
        if (each->address > address)
            high = least(high, each->address - each->free_before);
        else
            low = most(low, each->address + each->size + each->free_after);
    }
    bool is_open = is_global(address) && low <= address && address < high;
    *found = (struct smf_recorded_memory){.address = low, .size = is_open ? high - low : 0};
    return false;
}

static void map_known(struct smf_copy *copy, uint64_t address) {
    struct smf_recorded_memory original;
    if (!smf_space_find(copy->space, address) &&
        (copy->source ? find_in_source(copy, address, &original)
                      : find_in_recording(copy->recording, address, &original)))
        add_region(copy, original, original.address, false);
}

void smf_copy_allocation(struct smf_copy *copy, uint64_t address) {
    struct smf_recorded_memory open;
    map_known(copy, address);
    if (copy->recording && !find_in_recording(copy->recording, address, &open) && open.size)
        copy->has_made_up_allocation |= add_region(copy, open, open.address, false) != NULL;
}

bool smf_original_has(const struct smf_copy *copy, uint64_t address) {
    struct smf_extent extent;
    struct smf_recorded_memory found;
    return copy->source ? copy->source->find(copy->source->context, address, &extent)
                        : find_in_recording(copy->recording, address, &found) || found.size;
}

void smf_copy_parameters(struct smf_copy *copy, uint8_t *parameters, uint32_t size) {
    struct smf_recorded_memory all = {.size = size};
    if (copy->source)
        smf_find_maps(copy->arena, copy->source, &all, parameters, (struct smf_extent){0, size},
                      sizeof(uint64_t));
    smf_play_back(&all, (struct smf_extent){0, size}, parameters, NULL);
    /* Our own maps start with their tensor's address. */
    for (uint32_t at = 0; at + sizeof(uint64_t) <= size; at += sizeof(uint64_t)) {
        uint64_t word = 0;
        memcpy(&word, parameters + at, sizeof word);
        if (is_global(word))
            map_known(copy, word);
    }
}

void smf_note_touch(struct smf_copy *copy, const struct smf_access *access) {
    const struct smf_allocation *allocation = access->memory->allocation;
    if (allocation->mapping.fetch != fetch ||
        !(access->effects & (SMF_ACCESS_READS | SMF_ACCESS_IS_ATOMIC)))
        return;
    const struct smf_region *region = allocation->mapping.context;
    SMF_EACH_LANE (lane, access->lanes) {
        uint64_t at = smf_offset_of(access, lane), end = at + access->size;
        if (copy->recording && memchr(allocation->memory.made_up + at, true, access->size))
            copy->has_made_up_data = true;
        while (region->was_read && at < end) {
            uint64_t count = least(end - at, 8 - (at % 8));
            atomic_fetch_or_explicit(&region->was_read[at / 8], ((1U << count) - 1) << at % 8,
                                     memory_order_relaxed);
            at += count;
        }
    }
}
