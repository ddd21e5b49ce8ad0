/* Finds the memory that each lane's address lies in, checks it, and tells the listeners. */
#include "machine/shapes.h"

/* Addresses that all behave alike. */
struct region {
    struct smf_memory *memory;
    uint64_t base;      /* the address of the memory's first byte */
    uint64_t low, high; /* offsets */
    uint32_t lane_stride;
    bool is_silent; /* no listener hears of it */
    bool is_stray;  /* only of the lane that was asked for */
};

void smf_addresses(const struct smf_warp *warp, const struct smf_op *op,
                   const struct smf_address *operand, uint64_t addresses[SMF_LANES]) {
    uint64_t added =
        (uint64_t)operand->displacement + (operand->is_in_frame ? warp->frame->local_base : 0);
    bool is_narrow = operand->space != SMF_IN_GENERIC && operand->space != SMF_IN_GLOBAL;
    uint64_t mask = is_narrow ? UINT32_MAX : UINT64_MAX;
    if (op->slots[operand->slot].bytes == 8) {
        const uint64_t *bases = smf_u64(warp, op, operand->slot);
        SMF_ALL (lane)
            addresses[lane] = (bases[lane] + added) & mask;
    } else {
        const uint32_t *bases = smf_u32(warp, op, operand->slot);
        SMF_ALL (lane)
            addresses[lane] = (uint32_t)(bases[lane] + added);
    }
}

void smf_tell_fault(const struct smf_fault *fault) {
    const struct smf_access *access = fault->access;
    SMF_TELL(access->warp->cluster, fault, fault);
    if (fault->kind == SMF_MISALIGNED)
        smf_fail(access->warp, access->op, SMF_LAUNCH_MISALIGNED_ADDRESS);
    else if (fault->kind != SMF_OUTSIDE_VARIABLE && fault->kind != SMF_IN_RESERVED &&
             fault->kind != SMF_BAD_SIZE && fault->kind != SMF_SPARE_LANE_MISALIGNED &&
             fault->kind != SMF_SWIZZLE_SHIFTED)
        smf_fail(access->warp, access->op, SMF_LAUNCH_ILLEGAL_ADDRESS);
}

void smf_tell_access(const struct smf_access *access) {
    smf_announce(access);
}

static bool refuse(struct smf_fault *fault, enum smf_fault_kind kind) {
    fault->kind = kind;
    smf_tell_fault(fault);
    return false;
}

static bool holds(const struct region *region, uint64_t offset, uint32_t size) {
    return offset >= region->low && offset <= region->high && size <= region->high - offset;
}

/* An offset that was converted once too seldom or too often. */
static bool is_misconverted(const struct smf_run *run, uint32_t address) {
    uint32_t base = (uint32_t)SMF_SHARED_BASE;
    return (address & SMF_OFFSET_MASK) < run->window_bytes &&
           (address - base < SMF_CLUSTER_BYTES || address + base < SMF_CLUSTER_BYTES);
}

/* `address` has the rank. `reaches_peers` is false for .shared::cta. */
static bool locate_shared(struct smf_fault *fault, uint32_t address, bool reaches_peers,
                          struct region *region) {
    const struct smf_access *access = fault->access;
    const struct smf_warp *warp = access->warp;
    const struct smf_run *run = warp->cluster->run;
    uint32_t rank = address >> SMF_RANK_SHIFT;
    uint32_t offset = address & SMF_OFFSET_MASK;
    const struct smf_place *place = smf_named_place(access);
    smf_note_reached(access);
    fault->memory = SMF_SHARED_MEMORY;
    fault->address = address;
    fault->place = place ? place : smf_place_at(run->kernel, offset);
    if (is_misconverted(run, address))
        return refuse(fault, SMF_WRONG_SPACE);
    if (reaches_peers ? rank >= warp->cluster->block_count : rank && rank != warp->block->rank)
        return refuse(fault, SMF_OUTSIDE_MEMORY);
    region->memory = reaches_peers ? &warp->cluster->blocks[rank].shared : &warp->block->shared;
    region->base += address - offset;
    region->high = run->window_bytes;
    if (!holds(region, offset, access->size))
        return refuse(fault, SMF_OUTSIDE_MEMORY);
    if (address % access->align)
        return refuse(fault, SMF_MISALIGNED);
    smf_shared_bounds(run, place, offset, &region->low, &region->high);
    if (!holds(region, offset, access->size)) {
        refuse(fault,
               offset < run->kernel->reserved_bytes ? SMF_IN_RESERVED : SMF_OUTSIDE_VARIABLE);
        region->is_silent = region->is_stray = true;
    }
    return true;
}

static bool locate_local(struct smf_fault *fault, uint64_t offset, struct region *region) {
    struct smf_warp *warp = fault->access->warp;
    fault->memory = SMF_LOCAL_MEMORY;
    fault->address = offset;
    region->memory = &warp->local;
    region->high = warp->frame->local_end;
    region->lane_stride = warp->local_stride;
    region->is_silent = true;
    if (!holds(region, offset, fault->access->size))
        return refuse(fault, SMF_OUTSIDE_MEMORY);
    return offset % fault->access->align == 0 || refuse(fault, SMF_MISALIGNED);
}

static struct smf_allocation *find_allocation(const struct smf_access *access, uint64_t address) {
    struct smf_cluster *cluster = access->warp->cluster;
    struct smf_machine *machine = cluster->run->machine;
    if (address - SMF_PARAMETER_BASE < SMF_WINDOW_BYTES)
        return &cluster->run->parameters;
    struct smf_allocation **recent = smf_recent_allocation(access);
    if (*recent && address - (*recent)->mapping.address < (*recent)->mapping.size)
        return *recent;
    *recent = smf_space_find(&machine->space, address);
    if (!*recent && machine->unmapped) {
        machine->unmapped(machine->context, access, address);
        *recent = smf_space_find(&machine->space, address);
    }
    return *recent;
}

static bool refuse_unmapped(struct smf_fault *fault) {
    const struct smf_run *run = fault->access->warp->cluster->run;
    const struct smf_place *place = smf_named_place(fault->access);
    uint64_t address = fault->address;
    uint64_t offset = address & SMF_OFFSET_MASK;
    bool is_offset = address < SMF_CLUSTER_BYTES && offset < run->window_bytes &&
                     (place || (offset >= run->kernel->reserved_bytes && offset));
    if (is_offset || address - SMF_SHARED_BASE < SMF_CLUSTER_BYTES) {
        fault->place = place ? place : smf_place_at(run->kernel, offset);
        /* A small address with no sign of a variable is more likely a null pointer's. */
        if (fault->place && (place || !is_offset)) {
            fault->memory = SMF_SHARED_MEMORY;
            return refuse(fault, SMF_WRONG_SPACE);
        }
        fault->place = NULL;
    }
    const struct smf_allocation *nearest = smf_space_nearest(&run->machine->space, address);
    fault->allocation = nearest;
    bool is_inside = nearest && address - nearest->mapping.address < nearest->mapping.size;
    return refuse(fault, is_inside ? SMF_AFTER_FREE : SMF_OUTSIDE_MEMORY);
}

static bool locate_global(struct smf_fault *fault, uint64_t address, struct region *region) {
    const struct smf_access *access = fault->access;
    struct smf_allocation *allocation = find_allocation(access, address);
    fault->memory = SMF_GLOBAL_MEMORY;
    fault->address = address;
    fault->allocation = allocation;
    if (!allocation)
        return refuse_unmapped(fault);
    uint64_t offset = address - allocation->mapping.address;
    region->memory = &allocation->memory;
    region->base += allocation->mapping.address;
    region->high = allocation->mapping.size;
    region->is_silent = allocation->mapping.is_read_only;
    if (allocation->is_heap) {
        struct smf_chunk chunk =
            smf_heap_find(access->warp->cluster->run->machine->space.heap, address);
        region->low = chunk.address - allocation->mapping.address;
        region->high = region->low + chunk.size;
        if (chunk.is_freed && holds(region, offset, 1))
            return refuse(fault, SMF_AFTER_FREE);
    }
    if (address % access->align)
        return refuse(fault, SMF_MISALIGNED);
    if (!holds(region, offset, access->size))
        return refuse(fault, SMF_OUTSIDE_MEMORY);
    return !allocation->mapping.is_read_only || !(access->effects & SMF_ACCESS_WRITES) ||
           refuse(fault, SMF_READ_ONLY);
}

/* Returns false after a fault that fails the launch. */
static bool locate(const struct smf_access *access, unsigned lane, uint64_t address,
                   struct region *region) {
    struct smf_fault fault = {.access = access, .lane = lane};
    uint8_t space = access->operand->space;
    *region = (struct region){0};
    if (space == SMF_IN_SHARED || space == SMF_IN_CLUSTER) {
        region->base = address - (uint32_t)address;
        return locate_shared(&fault, (uint32_t)address, space == SMF_IN_CLUSTER, region);
    }
    if (space == SMF_IN_LOCAL)
        return locate_local(&fault, address, region);
    if (space == SMF_IN_CONSTANT || space == SMF_IN_PARAMETER) {
        region->base -= space == SMF_IN_CONSTANT ? SMF_CONSTANT_BASE : SMF_PARAMETER_BASE;
        return locate_global(&fault, address - region->base, region);
    }
    /* An index that is negative lands before the window. */
    if (space == SMF_IN_GENERIC &&
        address - SMF_SHARED_BASE + SMF_CLUSTER_BYTES < 2 * (uint64_t)SMF_CLUSTER_BYTES) {
        region->base = SMF_SHARED_BASE;
        return locate_shared(&fault, (uint32_t)(address - SMF_SHARED_BASE), true, region);
    }
    if (space == SMF_IN_GENERIC &&
        address - SMF_LOCAL_BASE + SMF_WINDOW_BYTES / 2 < SMF_WINDOW_BYTES) {
        region->base = SMF_LOCAL_BASE;
        return locate_local(&fault, address - SMF_LOCAL_BASE, region);
    }
    return locate_global(&fault, address, region);
}

static void fetch_pages(struct smf_cluster *cluster, struct smf_allocation *allocation,
                        uint64_t offset, uint64_t size) {
    const struct smf_mapping *mapping = &allocation->mapping;
    for (uint64_t page = offset / SMF_PAGE_BYTES; page * SMF_PAGE_BYTES < offset + size; page++) {
        if (atomic_load_explicit(&allocation->fetched[page], memory_order_acquire))
            continue;
        uint64_t start = page * SMF_PAGE_BYTES;
        uint64_t length =
            mapping->size - start < SMF_PAGE_BYTES ? mapping->size - start : SMF_PAGE_BYTES;
        smf_lock(cluster, &cluster->run->lock);
        if (!allocation->fetched[page]) {
            if (mapping->fetch)
                mapping->fetch(mapping->context, mapping->address + start,
                               allocation->memory.bytes + start, length);
            if (mapping->is_made_up)
                smf_memory_mark(cluster->arena, &allocation->memory, start, length, NULL, true);
            allocation->fetched[page] = true;
        }
        smf_unlock(cluster);
    }
}

/* Takes the lanes that lie in the region, and within 2 GiB of the first. */
static void select_lanes(struct smf_access *access, struct smf_cursor *cursor,
                         const uint64_t *addresses, uint32_t left, struct region region) {
    enum { REACH = INT32_MAX };
    unsigned first = smf_first_lane(left);
    uint64_t start = addresses[first] - region.base;
    uint64_t low = start - region.low > REACH ? start - REACH : region.low;
    uint64_t last =
        region.high - access->size - start > REACH ? start + REACH : region.high - access->size;
    if (region.is_stray) {
        left = 1U << first;
        low = last = start;
    }
    smf_select_lanes[access->warp->cluster->simd](access, cursor->steps, addresses, left,
                                                  region.base + low, (uint32_t)(last - low),
                                                  region.lane_stride);
    access->memory = region.memory;
    access->low += low;
    access->high += low;
}

bool smf_next_access(struct smf_access *access, struct smf_cursor *cursor,
                     const uint64_t addresses[SMF_LANES], uint32_t *left) {
    struct smf_cluster *cluster = access->warp->cluster;
    struct region region;
    if (cluster->held)
        smf_unlock(cluster);
    access->align += !access->align;
    for (;; *left &= *left - 1) {
        if (!*left)
            return false;
        unsigned lane = smf_first_lane(*left);
        if (locate(access, lane, addresses[lane], &region))
            break;
        access->failed |= 1U << lane;
    }
    select_lanes(access, cursor, addresses, *left, region);
    *left &= ~access->lanes;
    struct smf_allocation *allocation = region.memory->allocation;
    if (allocation && allocation->fetched && access->high - access->low <= SMF_PAGE_BYTES)
        fetch_pages(cluster, allocation, access->low, access->high - access->low);
    else
        SMF_EACH_LANE (lane, allocation && allocation->fetched ? access->lanes : 0)
            fetch_pages(cluster, allocation, smf_offset_of(access, lane), access->size);
    const struct smf_machine *machine = cluster->run->machine;
    if (allocation && allocation->fetched && machine->touched)
        machine->touched(machine->context, access);
    access->is_stray = region.is_stray;
    if (region.is_silent)
        return true;
    if (allocation && (access->op->order != SMF_WEAK || (access->effects & SMF_ACCESS_IS_ATOMIC)))
        smf_lock(cluster, &allocation->lock);
    smf_announce(access);
    return true;
}
