/* The memory of a sample. Each allocation has the address that it has in the original, and a page
 * is filled when it is first touched. Stores stay here. */
#ifndef SMF_COPY_H
#define SMF_COPY_H

#include "machine/events.h"

/* An access that misses an allocation by less is an overrun. One further off may be of memory that
 * no driver lists, such as a kernel's heap. */
enum { SMF_OVERRUN_REACH = 1 << 16 };

struct smf_region {
    struct smf_copy *copy;
    /* In the original. A constant has another address here. The maps are those found so far. */
    struct smf_recorded_memory original;
    struct smf_allocation *allocation;
    const uint8_t *initial; /* of a variable, as the PTX has it; else NULL */
    /* With a source: its bytes as they were, in the parts that have been read from it. */
    uint8_t *bytes;
    bool *has_part;
    atomic_uchar *was_read; /* a bit for each byte, or NULL */
};

/* Start with the first five set. */
struct smf_copy {
    struct smf_arena *arena;
    struct smf_address_space *space;
    const struct smf_memory_source *source; /* or else a recording */
    const struct smf_recording *recording;
    bool notes_reads;

    SMF_VECTOR(struct smf_region *) regions;
    bool has_made_up_data; /* some byte that was read is */
    bool has_made_up_allocation, has_failed_read;
};

/* As the `place` of a program, whose context is the copy. */
void smf_copy_variable(void *context, struct smf_global *variable);

/* Maps the allocation that holds this address, if there is one. No cluster may run on another
 * thread. */
void smf_copy_allocation(struct smf_copy *copy, uint64_t address);

/* Puts our own tensor maps in the place of the original's, and maps what the parameters point to.
 */
void smf_copy_parameters(struct smf_copy *copy, uint8_t *parameters, uint32_t size);

/* As the machine's `touched`. */
void smf_note_touch(struct smf_copy *copy, const struct smf_access *access);

/* Whether the original has an allocation there. */
bool smf_original_has(const struct smf_copy *copy, uint64_t address);

/* Adds the maps that start in these bytes of the memory, at an address that is a multiple of
 * `step`. */
void smf_find_maps(struct smf_arena *arena, const struct smf_memory_source *source,
                   struct smf_recorded_memory *memory, const uint8_t *bytes,
                   struct smf_extent extent, uint64_t step);

/* Writes what was recorded of these bytes, and clears their marks unless `made_up` is NULL. */
void smf_play_back(const struct smf_recorded_memory *memory, struct smf_extent extent,
                   uint8_t *bytes, uint8_t *made_up);

#endif
