/* Unrolled loops load from one register at many displacements. Where nothing can change memory or
 * the lanes in between, the first such load checks the range of all, and the others need not. */
#include "program/decoder.h"

enum { FARTHEST = 1 << 20 };

struct load_group {
    struct smf_op *leader; /* NULL while the number is free */
    uint32_t base;
};

static bool is_plain_load(const struct smf_op *op) {
    return op->form->action == SMF_DO_LOAD && op->order == SMF_WEAK && op->address_count == 1;
}

static bool may_join(const struct smf_op *op) {
    /* One that uses only some of its bytes has their mask as its data. */
    return is_plain_load(op) && !op->data && !(op->flags & SMF_GUARDED) &&
           op->addresses->space == SMF_IN_SHARED &&
           op->slots[op->addresses->slot].bank == SMF_REGISTERS &&
           op->addresses->displacement > -FARTHEST && op->addresses->displacement < FARTHEST;
}

/* The same spelling gives the same size, and the same handler. */
static bool try_to_join(struct load_group *group, uint8_t number, struct smf_op *op) {
    struct smf_address *own = op->addresses;
    if (!group->leader || group->base != op->slots[own->slot].offset ||
        group->leader->form != op->form)
        return false;
    struct smf_address *first = group->leader->addresses;
    int32_t distance = (int32_t)(own->displacement - first->displacement);
    if (distance % (int32_t)smf_form_demand(op->form, 0, 0).align)
        return false;
    first->group = own->group = number;
    first->leads = true;
    first->least = distance < first->least ? distance : first->least;
    first->most = distance > first->most ? distance : first->most;
    own->least = own->most = distance;
    return true;
}

static void place_load(struct load_group *groups, struct smf_op *op) {
    struct load_group *spare = NULL;
    for (unsigned i = 0; i < SMF_LOAD_GROUPS; i++) {
        if (try_to_join(&groups[i], (uint8_t)(i + 1), op))
            return;
        if (!spare || (spare->leader && (!groups[i].leader || groups[i].leader < spare->leader)))
            spare = &groups[i];
    }
    *spare = (struct load_group){op, op->slots[op->addresses->slot].offset};
}

static void end_groups_on(struct load_group *groups, struct smf_slot slot) {
    for (size_t i = 0; (slot.roles & SMF_RESULT) && i < SMF_LOAD_GROUPS; i++)
        if (groups[i].base == slot.offset)
            groups[i].leader = NULL;
}

void smf_group_loads(struct smf_decoder *decoder) {
    struct load_group groups[SMF_LOAD_GROUPS] = {0};
    SMF_EACH (op, decoder->code->ops) {
        if ((op->flags & SMF_JOINS) || !((op->flags & SMF_PURE) || is_plain_load(op)))
            memset(groups, 0, sizeof groups);
        if (may_join(op))
            place_load(groups, op);
        for (size_t i = 0; i < op->slot_count; i++)
            end_groups_on(groups, op->slots[i]);
    }
}
