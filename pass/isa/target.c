#include "isa/target.h"

#include "smemfix.h"
#include "support/arena.h"

#include <stdlib.h>
#include <string.h>

enum { LARGEST_OPT_IN_KIB = 227, FIRST_TO_RESERVE = 80, FIRST_TO_RESERVE_IN_WINDOW = 90 };

/* The most that a block can opt in to, then what one SM holds, by NVIDIA's tables of compute
 * capabilities. */
static const struct capability {
    unsigned short sm, opt_in_kib, sm_kib, sm_blocks;
} capabilities[] = {
    {30, 48, 48, 16},    {32, 48, 48, 16},    {35, 48, 48, 16},    {37, 48, 112, 16},
    {50, 48, 64, 32},    {52, 48, 96, 32},    {53, 48, 64, 32},    {60, 48, 64, 32},
    {61, 48, 96, 32},    {62, 48, 64, 32},    {70, 96, 96, 32},    {72, 96, 96, 32},
    {75, 64, 64, 16},    {80, 163, 164, 32},  {86, 99, 100, 16},   {87, 163, 164, 16},
    {88, 99, 100, 16},   {89, 99, 100, 24},   {90, 227, 228, 32},  {100, 227, 228, 32},
    {101, 227, 228, 24}, {103, 227, 228, 32}, {110, 227, 228, 24}, {120, 99, 100, 24},
    {121, 99, 100, 24},
};

static const char *skip_prefix(const char *name) {
    if (strncmp(name, "sm_", 3) == 0)
        return name + 3;
    return strncmp(name, "compute_", 8) == 0 ? name + 8 : "";
}

static const struct capability *find_capability(const char *name) {
    const char *digits = skip_prefix(name);
    const char *suffix = digits + strspn(digits, "0123456789");
    if (suffix == digits || (*suffix && (suffix[1] || !strchr("af", *suffix))))
        return NULL;
    unsigned long sm = strtoul(digits, NULL, 10);
    for (size_t i = 0; i < SMF_COUNT(capabilities); i++)
        if (capabilities[i].sm == sm)
            return &capabilities[i];
    return NULL;
}

struct smf_target smf_target_find(const char *name) {
    struct smf_target target = {.name = name,
                                .reserved = SMF_WINDOW_ALIGN,
                                .static_limit = SMF_DEFAULT_LIMIT,
                                .opt_in_limit = LARGEST_OPT_IN_KIB * 1024,
                                .resident_blocks = 32,
                                .resident_warps = 64};
    const struct capability *capability = find_capability(name);
    if (!capability)
        return target;
    target.known = true;
    target.sm = capability->sm;
    target.resident_blocks = capability->sm_blocks;
    if (target.sm == 75)
        target.resident_warps = 32;
    else if (target.sm > 80 && capability->sm_blocks < 32)
        target.resident_warps = 48;
    target.opt_in_limit = capability->opt_in_kib * 1024U;
    if (name[strlen(name) - 1] == 'a')
        target.static_limit = target.opt_in_limit;
    if (capability->sm < FIRST_TO_RESERVE_IN_WINDOW)
        target.reserved = 0;
    return target;
}

uint64_t smemfix_block_budget(const char *arch, unsigned blocks) {
    const struct capability *capability = arch ? find_capability(arch) : NULL;
    if (!capability || !blocks || blocks > capability->sm_blocks)
        return 0;
    bool reserves = capability->sm >= FIRST_TO_RESERVE;
    unsigned granule = reserves ? 128 : 256;
    unsigned share = capability->sm_kib * 1024U / blocks / granule * granule;
    unsigned budget = share - (reserves ? SMF_WINDOW_ALIGN : 0);
    unsigned limit = capability->opt_in_kib * 1024U;
    return budget < limit ? budget : limit;
}
