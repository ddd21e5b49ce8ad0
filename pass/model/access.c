#include "model/access.h"

#include "isa/table.h"

/* A swizzle moves data within rows of this length. Only its pattern of rows needs more. */
enum { SWIZZLE_ROW_BYTES = 128 };

struct smf_traced_access smf_access_of(struct smf_demand demand) {
    unsigned effects = (demand.reads ? SMF_READS : 0) | (demand.writes ? SMF_WRITES : 0);
    return (struct smf_traced_access){.size = demand.size,
                                      .need = demand.align,
                                      .effects = (uint8_t)(demand.name ? effects : SMF_ESCAPES),
                                      .certainty = demand.is_advisory ? SMF_POSSIBLE : SMF_CERTAIN,
                                      .is_advisory = demand.is_advisory,
                                      .operation = demand.name};
}

size_t smf_descriptor_accesses(const struct smf_table_row *row, struct smf_encoding encoding,
                               struct smf_traced_access accesses[2]) {
    /* By bits 61 to 63, of which wgmma uses the upper two. */
    static const uint16_t pattern_bytes[8] = {0, 512, 1024, 0, 512, 0, 256, 0};
    if (encoding.shift != SMF_DESCRIPTOR_SHIFT || !row || !row->takes_descriptors)
        return 0;
    accesses[0] = accesses[1] = (struct smf_traced_access){
        .need = 1U << SMF_DESCRIPTOR_SHIFT, .effects = SMF_READS, .operation = row->opcode};
    /* A base offset makes up for the tile's place, and so may the code that filled the tile. */
    accesses[1].need = pattern_bytes[encoding.high >> 13];
    accesses[1].certainty = SMF_POSSIBLE;
    return accesses[1].need && !(encoding.high & SMF_BASE_OFFSET_BITS) ? 2 : 1;
}

bool smf_access_is_swizzled(const struct smf_traced_access *access) {
    return access->need > SWIZZLE_ROW_BYTES;
}

/* A step that is a multiple of the need cannot affect alignment. */
static uint32_t step_below_need(const struct smf_traced_access *access, enum smf_source source) {
    uint32_t step = access->offset.step[source];
    return step < access->need ? step : 0;
}

static uint32_t known_remainder(const struct smf_traced_access *access) {
    if (smf_access_is_swizzled(access))
        return (uint32_t)access->offset.constant & (access->need - SWIZZLE_ROW_BYTES);
    uint32_t known = smf_low_bit(smf_offset_stride(access->offset) | access->need);
    return (uint32_t)((uint64_t)access->offset.constant & (known - 1));
}

static bool judged_alike(const struct smf_traced_access *a, const struct smf_traced_access *b) {
    if (a->need != b->need || a->effects != b->effects || a->certainty != b->certainty ||
        a->element != b->element || a->offset.self_aligned != b->offset.self_aligned ||
        a->is_advisory != b->is_advisory || a->writes_constant != b->writes_constant ||
        !a->offset.step[SMF_FROM_ADDRESS] != !b->offset.step[SMF_FROM_ADDRESS] ||
        !a->size != !b->size || smf_offset_is_exact(a->offset) != smf_offset_is_exact(b->offset))
        return false;
    for (enum smf_source source = 0;
         a->offset.lanes != b->offset.lanes && source < SMF_SOURCE_COUNT; source++)
        if (step_below_need(a, source) != step_below_need(b, source))
            return false;
    return known_remainder(a) == known_remainder(b);
}

static int64_t end_of(const struct smf_traced_access *access) {
    int64_t end = 0;
    return __builtin_add_overflow(access->offset.constant, access->size, &end) ? INT64_MAX : end;
}

static bool may_be_fault(const struct smf_accesses *set, const struct smf_traced_access *access) {
    return smf_access_misalignment(access) ||
           (set->safe_bytes != UINT64_MAX && smf_access_is_outside(access, set->safe_bytes));
}

/* Whether the set has nothing like it that starts as low, or nothing that ends as high. If so, and
 * it has two like it, `extreme` is the one to give way. */
static bool is_extreme(struct smf_accesses *set, const struct smf_traced_access *access,
                       struct smf_traced_access **extreme) {
    struct smf_traced_access *lowest = NULL;
    struct smf_traced_access *highest = NULL;
    SMF_EACH (other, set->kept) {
        if (!judged_alike(other, access))
            continue;
        if (!smf_offset_is_exact(access->offset))
            return false;
        lowest = !lowest || other->offset.constant < lowest->offset.constant ? other : lowest;
        highest = !highest || end_of(other) > end_of(highest) ? other : highest;
    }
    if (!lowest)
        return true;
    bool is_lower = access->offset.constant < lowest->offset.constant;
    if (lowest != highest)
        *extreme = is_lower ? lowest : highest;
    return is_lower || end_of(access) > end_of(highest);
}

static bool has_same(const struct smf_accesses *set, const struct smf_traced_access *access) {
    SMF_EACH (other, set->kept)
        if (other->origin == access->origin && judged_alike(other, access) &&
            (other->offset.constant == access->offset.constant ||
             !smf_offset_is_exact(access->offset)))
            return true;
    return false;
}

bool smf_accesses_add(struct smf_arena *arena, struct smf_accesses *set,
                      const struct smf_traced_access *access) {
    if (access->certainty == SMF_NEVER)
        return false;
    set->effects |= access->effects;
    bool has_room = set->keeps_faults && set->kept.count < SMF_MOST_KEPT_ACCESSES;
    bool is_fault = set->keeps_faults && may_be_fault(set, access);
    if (is_fault && has_same(set, access))
        return false;
    set->has_dropped_faults |= is_fault && !has_room;
    struct smf_traced_access *replaced = NULL;
    if (!(is_fault && has_room) && !is_extreme(set, access, &replaced))
        return false;
    if (replaced && has_room && may_be_fault(set, replaced))
        replaced = NULL;
    if (replaced)
        *replaced = *access;
    else
        SMF_PUSH(arena, set->kept, *access);
    return true;
}

void smf_accesses_add_effect(struct smf_arena *arena, struct smf_accesses *set,
                             enum smf_effect effect) {
    if (!(set->effects & effect))
        smf_accesses_add(arena, set,
                         &(struct smf_traced_access){.offset = smf_offset_unknown(SMF_FROM_DATA),
                                                     .need = 1,
                                                     .effects = (uint8_t)effect});
}

void smf_accesses_settle(struct smf_accesses *set, unsigned effects) {
    SMF_EACH (access, set->kept) {
        if ((effects & SMF_EXAMINES) && access->offset.self_aligned == SMF_PARTLY_ROUNDED)
            access->certainty = SMF_SELF_TESTED;
        else if (!(effects & SMF_EXAMINES) && access->certainty == SMF_SELF_TESTED)
            access->certainty = SMF_POSSIBLE;
    }
}

uint32_t smf_access_misalignment(const struct smf_traced_access *access) {
    return smf_access_is_swizzled(access) ? 0 : known_remainder(access);
}

uint32_t smf_access_base_need(const struct smf_traced_access *access) {
    bool sees_to_it = access->offset.self_aligned >= access->need ||
                      step_below_need(access, SMF_FROM_ADDRESS) ||
                      access->certainty == SMF_SELF_TESTED;
    return sees_to_it || known_remainder(access) ? 1 : access->need;
}

bool smf_access_is_outside(const struct smf_traced_access *access, uint64_t size) {
    uint64_t start = (uint64_t)access->offset.constant;
    /* A copy of unknown length may be empty, and so may start at the very end. */
    return (access->effects & (SMF_READS | SMF_WRITES)) && smf_offset_is_exact(access->offset) &&
           (start > size || access->size > size - start);
}

bool smf_access_depends_on_launch(const struct smf_traced_access *access) {
    return access->size && access->certainty != SMF_SELF_TESTED &&
           step_below_need(access, SMF_FROM_LAUNCH) && !step_below_need(access, SMF_FROM_DATA) &&
           !step_below_need(access, SMF_FROM_ADDRESS) && !known_remainder(access);
}
