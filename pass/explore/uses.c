/* PTX gives a parameter or a load only a width. What the value is shows in how it is used. */
#include "explore/flow.h"

enum { ANY_USE = 0xff };

static bool is_real(struct smf_type type) {
    return type.kind == SMF_TYPE_FLOAT || type.kind == SMF_TYPE_OTHER;
}

static unsigned use_by_integer(const struct smf_form *form, unsigned number) {
    switch (form->operation) {
    case SMF_INT_DIV:
    case SMF_INT_REM:
        return number ? SMF_USED_AS_DIVISOR : SMF_USED_AS_FACTOR;
    case SMF_INT_SHL:
    case SMF_INT_SHR:
        return number ? SMF_USED_AS_SHIFT : SMF_USED_AS_FACTOR;
    case SMF_INT_MUL:
    case SMF_INT_MUL_WIDE:
    case SMF_INT_MUL_HI:
        return number < 2 ? SMF_USED_AS_FACTOR : 0;
    case SMF_INT_MIN:
    case SMF_INT_MAX:
        return SMF_USED_AS_LIMIT;
    default:
        return 0;
    }
}

/* What the op itself does with its source of this number. */
static unsigned own_use(const struct smf_op *op, struct smf_slot slot, unsigned number) {
    const struct smf_form *form = op->form;
    if (slot.roles & SMF_BASE)
        return slot.bytes == 8 && !(op->flags & SMF_TOUCHES_SHARED && op->address_count == 1)
                   ? SMF_USED_AS_POINTER | SMF_ADDED_TO_ADDRESS
                   : 0;
    if (form->action == SMF_DO_CONVERT_ADDRESS)
        return SMF_USED_AS_POINTER;
    if (slot.bytes && is_real(form->type))
        return SMF_USED_AS_REAL;
    if (form->action == SMF_DO_INTEGER)
        return use_by_integer(form, number);
    if (form->action == SMF_DO_COMPARE)
        return smf_is_ordered(form) ? SMF_USED_AS_LIMIT : 0;
    return form->action == SMF_DO_CONVERT && form->first_type.bits < form->type.bits
               ? SMF_USED_AS_LIMIT
               : 0;
}

static bool adds_to_pointer(const struct smf_flow *flow, const struct smf_node *node,
                            unsigned number) {
    const struct smf_node *other = smf_source_of(flow, node, smf_source_slot(node->op, !number));
    return other && other->op && other->op->form->action == SMF_DO_CONVERT_ADDRESS;
}

/* As the first of a range of blocks is, or the base of a sparse matrix's indices. */
static bool shifts_index(const struct smf_flow *flow, const struct smf_node *node,
                         unsigned number) {
    enum smf_operation operation = smf_operation_of(node);
    if (operation != SMF_INT_ADD && (operation != SMF_INT_SUB || !number))
        return false;
    const struct smf_node *other =
        smf_origin_of(flow, smf_source_of(flow, node, smf_source_slot(node->op, !number)));
    if (!other || !other->op)
        return false;
    if (operation == SMF_INT_SUB)
        return other->op->form->action == SMF_DO_LOAD &&
               other->op->addresses->space != SMF_IN_PARAMETER;
    return smf_special_of(other) >= SMF_CTAID && smf_special_of(other) < SMF_NCTAID;
}

/* The uses of the node's value that its source of this number shares. */
static unsigned inherited_uses(const struct smf_flow *flow, const struct smf_node *node,
                               unsigned number) {
    const struct smf_form *form = node->op->form;
    unsigned of_sums = node->uses & (SMF_USED_AS_FACTOR | SMF_USED_AS_LIMIT);
    unsigned of_addresses =
        node->uses & (SMF_USED_AS_POINTER | SMF_ADDED_TO_ADDRESS) ? SMF_ADDED_TO_ADDRESS : 0;
    if (form->action == SMF_DO_MOVE || (form->action == SMF_DO_SELECT && number < 2) ||
        (form->action == SMF_DO_SHUFFLE && !number))
        return node->uses;
    if (form->action == SMF_DO_CONVERT && !is_real(form->type) && !is_real(form->first_type))
        return node->uses &
               ~(unsigned)(SMF_USED_AS_POINTER | SMF_ADDED_TO_ADDRESS | SMF_USED_AS_REAL);
    if (form->action != SMF_DO_INTEGER)
        return 0;
    if (shifts_index(flow, node, number))
        return SMF_USED_AS_OFFSET;
    if (form->operation == SMF_INT_ADD)
        return of_sums | (adds_to_pointer(flow, node, number) ? SMF_USED_AS_FACTOR : of_addresses);
    /* A compiler masks a count whose product with a size it has divided again. */
    if (form->operation == SMF_INT_AND)
        return node->uses & SMF_ADDED_TO_ADDRESS ? 0 : node->uses & SMF_USED_AS_LIMIT;
    if (form->operation == SMF_INT_SUB)
        return number ? 0 : of_addresses;
    return number == 2 && form->operation <= SMF_INT_MUL_WIDE ? of_addresses : 0;
}

static void give(struct smf_flow *flow, uint32_t to, unsigned uses) {
    if (to == SMF_NOWHERE || !(uses & ~(unsigned)flow->nodes.items[to].uses))
        return;
    flow->nodes.items[to].uses |= (uint8_t)uses;
    SMF_PUSH(flow->arena, flow->slice, to);
}

static void pass_on(struct smf_flow *flow, const struct smf_node *node) {
    const struct smf_op *op = node->op;
    if (!op) {
        unsigned passed = node->kind == SMF_NODE_MERGE ? ANY_USE : 0;
        for (size_t i = 0; i < node->source_count; i++)
            give(flow, node->sources[i], node->uses & passed);
        return;
    }
    for (unsigned i = 0, number = 0; i < op->slot_count; i++) {
        if (!(op->slots[i].roles & (SMF_SOURCE | SMF_BASE)))
            continue;
        if (node->sources[i] != SMF_NOWHERE)
            give(flow, node->sources[i],
                 own_use(op, op->slots[i], number) | inherited_uses(flow, node, number));
        number++;
    }
}

void smf_flow_find_uses(struct smf_flow *flow) {
    for (size_t i = flow->nodes.count; i-- > 0;) {
        pass_on(flow, &flow->nodes.items[i]);
        while (flow->slice.count) {
            uint32_t next = flow->slice.items[--flow->slice.count];
            if (next > i)
                pass_on(flow, &flow->nodes.items[next]);
        }
    }
}

bool smf_is_pointer(unsigned uses) {
    if (uses & SMF_USED_AS_POINTER)
        return true;
    if (uses & (SMF_USED_AS_REAL | SMF_USED_AS_FACTOR | SMF_USED_AS_DIVISOR | SMF_USED_AS_SHIFT |
                SMF_USED_AS_OFFSET))
        return false;
    return (uses & SMF_ADDED_TO_ADDRESS) || !(uses & SMF_USED_AS_LIMIT);
}
