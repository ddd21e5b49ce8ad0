/* A launch as a program made it, with the memory that a sample of its blocks read.
 *
 * This is for smemfix's own tools, and is not installed. */
#ifndef SMF_RECORDING_H
#define SMF_RECORDING_H

#include "support/arena.h"
#include "tensor_map.h"

struct smf_recorded_bytes {
    uint64_t offset, size;
    const uint8_t *bytes; /* `period` of them, which repeat to fill the size */
    uint64_t period;
};

struct smf_recorded_map {
    uint64_t offset;
    struct smf_tensor_arguments arguments;
};

/* An allocation, a variable or a parameter. Both lists are by offset, and the bytes of a map are
 * zeros in the first. */
struct smf_recorded_memory {
    uint64_t address, size;
    const char *variable; /* its smf_lasting_name, or NULL */
    /* A variable that still had its initial value, and so has that of the code at hand. */
    bool is_initial;
    uint64_t free_before, free_after; /* so many bytes beside it belonged to no allocation */
    SMF_VECTOR(struct smf_recorded_bytes) contents;
    SMF_VECTOR(struct smf_recorded_map) maps;
};

typedef SMF_VECTOR(struct smf_recorded_memory) smf_recorded_memories;

struct smf_recording {
    const char
        *kernel;   /* its smf_lasting_name, since a symbol can change from one build to the next */
    uint64_t code; /* a hash of its instructions, which tells kernels of one name apart */
    char arch[16]; /* of its PTX */
    char gpu[16];
    uint32_t multiprocessors;
    uint32_t grid[3], block[3], cluster[3];
    uint32_t dynamic_bytes, dynamic_opt_in;
    bool is_cooperative;
    SMF_VECTOR(uint64_t) sample; /* as in struct smf_launch_request */
    smf_recorded_memories parameters;
    smf_recorded_memories memory; /* by address */
};

/* Adds to a hash of parameters, leaving out those that look like pointers. Two launches that differ
 * only there are alike. */
static inline uint64_t smf_hash_scalar(uint64_t hash, uint64_t word) {
    bool is_pointer = word >> 32 && !(word >> 48);
    return (hash * 0x9e3779b97f4a7c15) + (is_pointer ? 0 : word);
}

#endif
