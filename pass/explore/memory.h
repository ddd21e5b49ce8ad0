/* The parameters and the global memory of a trial. Every address that a kernel uses is mapped when
 * it is first touched, with the contents that the launch gives there, or else with made-up ones. */
#ifndef SMF_EXPLORE_MEMORY_H
#define SMF_EXPLORE_MEMORY_H

#include "explore/maps.h"

/* Where the tensor of every tensor map lies. */
#define SMF_TENSOR_ADDRESS ((uint64_t)1 << 44)

/* Host memory that one trial after another uses. Start with the arena set. */
struct smf_chunk_pool {
    struct smf_arena *arena;
    SMF_VECTOR(struct smf_chunk_storage) chunks;
};

/* What the trials of one program share. Start with the arena set. */
struct smf_storage_pool {
    struct smf_arena *arena;
    /* Global and constant ones, as they are at the start of each trial; by address. */
    SMF_VECTOR(struct smf_placed_variable) variables[2];
    uint64_t variable_bytes[2];
};

/* As the `place` of a program, whose context is a pool. */
void smf_place_variable(void *pool, struct smf_global *variable);

/* Start with the first two set. */
struct smf_trial_memory {
    struct smf_maps maps;
    struct smf_address_space *space;
    size_t chunk_count;
    uint64_t chunk_bytes;
};

/* Gives the trial's run its parameters. */
void smf_memory_open(struct smf_trial_memory *memory);
/* As the machine's `unmapped`. */
void smf_memory_map(struct smf_trial_memory *memory, const struct smf_access *access,
                    uint64_t address);
/* Frees the address space. */
void smf_memory_close(void *memory);

/* contents.c */

struct smf_element {
    enum { SMF_INTEGER_ELEMENT, SMF_REAL_ELEMENT, SMF_POINTER_ELEMENT } kind;
    unsigned bytes; /* 1, 2, 4 or 8 */
};

/* The bits of a real number of 2, 4 or 8 bytes that is this small whole number. */
uint64_t smf_whole_real(int64_t value, unsigned bytes);

/* Fills a page that starts `offset` bytes after its buffer's pointer. Pointers lead to `far` and
 * beyond. */
void smf_make_up_page(uint8_t *page, int64_t offset, struct smf_element element,
                      struct smf_choice choice, uint64_t far);

/* Writes what the argument gives of such a page, and clears the marks of those bytes. */
void smf_give_page(uint8_t *page, uint8_t *made_up, int64_t offset,
                   const struct smf_argument *buffer);

#endif
