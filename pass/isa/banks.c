/* A pass serves one word of each bank, 128 bytes in all. So the lanes of a wide access go in
 * groups: halves of the warp for 8 bytes, quarters for 16. */
#include "isa/banks.h"

#include <stdbool.h>

enum { LANES = 32, PASS_BYTES = 128 };

/* The most different units of 2^`shift` bytes that fall on one set of banks. */
static uint32_t deepest_bank(const uint32_t *addresses, uint32_t lanes, unsigned shift) {
    uint32_t bank_mask = ((uint32_t)PASS_BYTES >> shift) - 1, used = 0, deepest = 1;
    uint64_t rows[LANES] = {0};
    uint32_t highest = 0;
    for (uint32_t left = lanes; left; left &= left - 1) {
        uint32_t address = addresses[__builtin_ctz(left)];
        rows[address >> shift & bank_mask] |= (uint64_t)1 << address / PASS_BYTES % 64;
        highest |= address;
    }
    /* Within 64 rows a bit tells each apart. Each round takes one from every bank. */
    for (uint32_t depth = 1; highest < 64 * PASS_BYTES; depth++) {
        uint64_t left = 0;
        for (unsigned bank = 0; bank < LANES; bank++) {
            rows[bank] &= rows[bank] - 1;
            left |= rows[bank];
        }
        if (!left)
            return depth;
    }
    uint32_t units[LANES][LANES];
    uint8_t depths[LANES] = {0};
    for (; lanes; lanes &= lanes - 1) {
        uint32_t unit = addresses[__builtin_ctz(lanes)] >> shift, bank = unit & bank_mask;
        if (!(used >> bank & 1)) {
            used |= 1U << bank;
            units[bank][0] = unit;
            continue;
        }
        uint32_t at = 0;
        while (at <= depths[bank] && units[bank][at] != unit)
            at++;
        if (at > depths[bank]) {
            units[bank][at] = unit;
            depths[bank] = (uint8_t)at;
            deepest = at + 1 > deepest ? at + 1 : deepest;
        }
    }
    return deepest;
}

/* Whether each lane has the address of its neighbour at this distance, or no neighbour. */
static bool is_paired(const uint32_t *addresses, uint32_t lanes, unsigned distance) {
    for (unsigned lane = 0; lane < LANES; lane++)
        if (lanes >> lane & lanes >> (lane ^ distance) & 1 &&
            addresses[lane] != addresses[lane ^ distance])
            return false;
    return true;
}

struct smf_passes smf_bank_passes(const uint32_t addresses[32], uint32_t lanes, uint32_t size,
                                  enum smf_bank_use use) {
    unsigned shift = size <= 4 ? 2 : (unsigned)__builtin_ctz(size);
    unsigned width = PASS_BYTES >> shift;
    /* Where pairs of lanes load the same bytes, twice as many go together. */
    if (width < LANES && use == SMF_BANK_LOAD &&
        (is_paired(addresses, lanes, 1) || is_paired(addresses, lanes, 2)))
        width *= 2;
    struct smf_passes passes = {0};
    for (unsigned first = 0; first < LANES; first += width) {
        uint32_t group = lanes & UINT32_MAX >> (LANES - width) << first;
        passes.taken += group ? deepest_bank(addresses, group, shift) : 0;
        passes.needed += group != 0;
    }
    return passes;
}
