#include "model/swizzle.h"

/* A swizzle moves chunks within a row. Only TMA needs a whole row's alignment. */
enum { CHUNK_BYTES = 16, ROW_BYTES = 128 };

/* 0 if the access fills no tile, or none whose order matters. */
static unsigned filling_of(const struct smf_traced_access *access) {
    /* What reads as well is an atomic, an mbarrier or a tensor map. */
    if (access->effects != SMF_WRITES || access->writes_constant || access->is_advisory)
        return 0;
    if (access->need == ROW_BYTES)
        return SMF_FILLED_BY_TMA;
    uint16_t rounded_to = access->offset.self_aligned;
    if (access->offset.step[SMF_FROM_ADDRESS] || (rounded_to && rounded_to < ROW_BYTES))
        return SMF_FILLED_BY_ADDRESS;
    bool is_one_place =
        smf_offset_is_exact(access->offset) && access->size && access->size <= CHUNK_BYTES;
    return is_one_place ? 0 : SMF_FILLED_BY_ROW;
}

static bool fills(const struct smf_variable *variable, const struct smf_traced_access *access) {
    (void)variable;
    return filling_of(access);
}

struct tile_use {
    const struct smf_function *entry;
    const struct smf_variable *variable;
};

static struct tile_use use_of(const struct smf_function *entry,
                              const struct smf_variable *variable) {
    return (struct tile_use){entry, variable->storage == SMF_DYNAMIC ? NULL : variable};
}

static void find_fillings(struct smf_unit *unit) {
    unit->fillings = SMF_NEW(unit->arena, struct smf_names);
    smf_sightings sightings = smf_find_accesses(unit, fills);
    SMF_EACH (each, sightings) {
        struct tile_use use = use_of(unit->entries.items[each->entry], each->variable);
        void **slot = smf_names_slot(unit->arena, unit->fillings, &use, sizeof use);
        if (!*slot)
            *slot = SMF_NEW(unit->arena, unsigned);
        *(unsigned *)*slot |= filling_of(each->access);
    }
}

unsigned smf_filling_in(struct smf_unit *unit, const struct smf_function *entry,
                        const struct smf_variable *variable) {
    if (!unit->fillings)
        find_fillings(unit);
    struct tile_use use = use_of(entry, variable);
    const unsigned *filling = smf_names_get(unit->fillings, &use, sizeof use);
    return filling ? *filling : 0;
}
