/* Small sets of registers, for following a value through a few instructions. */
#ifndef SMF_SLOTS_H
#define SMF_SLOTS_H

#include "program/program.h"

enum { SMF_MOST_SLOTS = 24 };

/* All zeros is empty. */
struct smf_slot_set {
    uint32_t offsets[SMF_MOST_SLOTS];
    size_t count;
    bool has_overflowed;
};

static inline bool smf_set_has(const struct smf_slot_set *set, struct smf_slot slot) {
    for (size_t i = 0; slot.bank == SMF_REGISTERS && i < set->count; i++)
        if (set->offsets[i] == slot.offset)
            return true;
    return false;
}

/* Adds the op's registers that have this role. */
static inline void smf_set_add(struct smf_slot_set *set, const struct smf_op *op, unsigned role) {
    for (size_t i = 0; i < op->slot_count; i++) {
        struct smf_slot slot = op->slots[i];
        if (!(slot.roles & role) || slot.bank != SMF_REGISTERS || smf_set_has(set, slot))
            continue;
        set->has_overflowed |= set->count == SMF_MOST_SLOTS;
        if (set->count < SMF_MOST_SLOTS)
            set->offsets[set->count++] = slot.offset;
    }
}

/* Takes out the op's results that lie at or past `first`. */
static inline void smf_set_kill(struct smf_slot_set *set, const struct smf_op *op, uint32_t first) {
    for (size_t i = 0; i < op->slot_count; i++)
        for (size_t j = set->count; op->slots[i].roles & SMF_RESULT && j-- > 0;)
            if (set->offsets[j] == op->slots[i].offset && set->offsets[j] >= first)
                set->offsets[j] = set->offsets[--set->count];
}

/* A bit for each of the op's first 32 slots that has this role and is in the set. */
static inline uint32_t smf_set_meets(const struct smf_slot_set *set, const struct smf_op *op,
                                     unsigned role) {
    uint32_t found = 0;
    for (size_t i = 0; i < op->slot_count; i++)
        if (op->slots[i].roles & role && smf_set_has(set, op->slots[i]))
            found |= 1U << (i < 31 ? i : 31);
    return found;
}

static inline bool smf_set_guards(const struct smf_slot_set *set, const struct smf_op *op) {
    return op->flags & SMF_GUARDED && smf_set_has(set, op->guard);
}

enum { SMF_READ_ROLES = SMF_SOURCE | SMF_BASE };

static inline const struct smf_op *smf_end_of(const struct smf_code *code) {
    return code->ops.items + code->ops.count;
}

#endif
