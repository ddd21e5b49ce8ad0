/* The address space of allocations. A page costs nothing until it is touched, an overrun lands in a
 * gap, and a freed address does not come back for a long while. */
#ifndef SMF_CUDA_ADDRESSES_H
#define SMF_CUDA_ADDRESSES_H

#include <stdbool.h>
#include <stdint.h>

struct range {
    uint64_t address, size;
    char *bytes;
    struct chunk *chunk;
};

/* Unless it is for the host, its address faults there, as on a GPU, and its bytes lie elsewhere.
 * Returns false if there is no room. */
bool range_reserve(struct range *range, uint64_t size, bool is_for_host);
void range_release(const struct range *range);

/* Whether it is in a gap or was freed, given that no allocation holds it. */
bool range_is_vacant(uint64_t address);

#endif
