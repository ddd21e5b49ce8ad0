#include "llvm/flow/facts.h"

static const struct smf_pointer_shape *intern(struct smf_ir_flow *flow,
                                              struct smf_pointer_shape shape) {
    _Static_assert(sizeof shape == 4 * sizeof(uint64_t) + sizeof(void *),
                   "padding would be hashed");
    void **slot = smf_names_slot(flow->arena, &flow->shapes, &shape, sizeof shape);
    if (!*slot) {
        struct smf_pointer_shape *copy = SMF_NEW(flow->arena, struct smf_pointer_shape);
        *copy = shape;
        *slot = copy;
    }
    return *slot;
}

const struct smf_pointer_shape *smf_address_shape(struct smf_ir_flow *flow,
                                                  struct smf_encoding encoding) {
    return intern(flow, (struct smf_pointer_shape){.kind = SMF_IS_ADDRESS, .encoding = encoding});
}

/* A pointer that has moved past the address is taken never to come back to it. */
static bool move(struct smf_position *position, struct smf_position by) {
    bool was_fixed = !position->period;
    *position = smf_position_add(*position, by);
    if ((was_fixed && position->bytes < 0) || position->period > SMF_FARTHEST_POSITION)
        return false;
    int64_t period = (int64_t)position->period;
    if (period)
        position->bytes = (position->bytes % period + period) % period;
    return position->bytes <= SMF_FARTHEST_POSITION;
}

const struct smf_pointer_shape *smf_moved_shape(struct smf_ir_flow *flow,
                                                const struct smf_pointer_shape *like,
                                                enum smf_shape_kind kind, struct smf_position by) {
    if (kind == like->kind && !by.bytes && !by.period)
        return like;
    struct smf_pointer_shape shape = *like;
    shape.kind = (uint16_t)kind;
    return move(&shape.position, by) ? intern(flow, shape) : NULL;
}

const struct smf_pointer_shape *smf_shape_after_insert(struct smf_ir_flow *flow,
                                                       enum smf_shape_kind kind,
                                                       struct smf_position position,
                                                       LLVMTypeRef type,
                                                       const struct smf_pointer_shape *shape) {
    if (shape->kind == SMF_IN_AGGREGATE)
        return smf_moved_shape(flow, shape, kind, position);
    struct smf_pointer_shape container = {.inner = shape,
                                          .inner_bytes = smf_module_size_of(flow->module, type),
                                          .kind = (uint16_t)kind,
                                          .depth = (uint16_t)(shape->depth + 1)};
    if (container.depth > SMF_DEEPEST_SHAPE || !move(&container.position, position))
        return NULL;
    return intern(flow, container);
}

const struct smf_pointer_shape *smf_shape_after_extract(struct smf_ir_flow *flow,
                                                        const struct smf_pointer_shape *container,
                                                        struct smf_position position,
                                                        LLVMTypeRef type) {
    struct smf_position back = {(int64_t)(0 - (uint64_t)position.bytes), position.period};
    struct smf_position inside = container->position;
    uint64_t size = smf_module_size_of(flow->module, type);
    if (!move(&inside, back) || (uint64_t)inside.bytes + container->inner_bytes > size)
        return NULL;
    LLVMTypeKind kind = LLVMGetTypeKind(type);
    if (kind == LLVMStructTypeKind || kind == LLVMArrayTypeKind || kind == LLVMVectorTypeKind)
        return smf_moved_shape(flow, container, SMF_IN_AGGREGATE, back);
    bool can_be_address = kind == LLVMPointerTypeKind || kind == LLVMIntegerTypeKind;
    return can_be_address && size == container->inner_bytes ? container->inner : NULL;
}

static const void *key_of(struct smf_fact_place place) {
    return place.merge ? (const void *)place.merge : (const void *)place.value;
}

static bool is_about(const struct smf_fact *fact, struct smf_fact_place place,
                     const struct smf_carried *like) {
    return fact->carried.root == like->root && fact->carried.shape == like->shape &&
           fact->place.kind == place.kind;
}

struct smf_fact *smf_find_fact(const struct smf_ir_flow *flow, struct smf_fact_place place,
                               const struct smf_carried *like) {
    struct smf_fact *fact = smf_map_get(&flow->facts, key_of(place));
    while (fact && !is_about(fact, place, like))
        fact = fact->next;
    return fact;
}

static bool weaken(struct smf_carried *known, struct smf_carried also) {
    struct smf_offset joined = smf_offset_join(known->offset, also.offset);
    bool changed = !smf_offset_equal(joined, known->offset) || also.uncertain > known->uncertain;
    known->offset = joined;
    known->uncertain |= also.uncertain;
    return changed;
}

void smf_carry_to(struct smf_ir_flow *flow, struct smf_fact_place place,
                  struct smf_carried carried) {
    if (!carried.shape)
        return;
    void **first = smf_map_slot(flow->arena, &flow->facts, key_of(place));
    struct smf_fact *fact = *first;
    size_t others = 0;
    for (; fact && !is_about(fact, place, &carried); fact = fact->next)
        others++;
    if (fact && !weaken(&fact->carried, carried))
        return;
    bool is_further = !fact && others >= SMF_FREE_FACTS_AT_A_PLACE;
    if (is_further &&
        (others >= SMF_MOST_FACTS_AT_A_PLACE || flow->further_facts++ >= SMF_MOST_FURTHER_FACTS)) {
        flow->module->unit.has_lost_addresses = true;
        smf_record_effect(flow, carried.root, SMF_ESCAPES);
        return;
    }
    if (!fact) {
        fact = SMF_NEW(flow->arena, struct smf_fact);
        *fact = (struct smf_fact){.place = place, .carried = carried, .next = *first};
        *first = fact;
    }
    if (!fact->is_queued)
        SMF_PUSH(flow->arena, flow->pending, fact);
    fact->is_queued = true;
}

void smf_carry(struct smf_ir_flow *flow, LLVMValueRef value, struct smf_carried carried) {
    smf_carry_to(flow, smf_at_value(value), carried);
}

void smf_record_access(struct smf_ir_flow *flow, struct smf_fact *fact, LLVMValueRef instruction,
                       struct smf_traced_access access) {
    access.origin = instruction;
    access.writes_constant |=
        LLVMIsAStoreInst(instruction) && LLVMIsConstant(LLVMGetOperand(instruction, 0));
    if (!(access.effects & (SMF_READS | SMF_WRITES)))
        smf_record_effect(flow, fact->carried.root, access.effects);
    else if (!fact->was_followed)
        SMF_PUSH(flow->arena, flow->uses,
                 (struct smf_fact_use){fact, access, smf_function_of(instruction), NULL});
}

bool smf_record_descriptor(struct smf_ir_flow *flow, struct smf_fact *fact,
                           LLVMValueRef instruction, const struct smf_form *form,
                           struct smf_encoding encoding) {
    struct smf_traced_access accesses[2];
    size_t count = smf_descriptor_accesses(form->row, encoding, accesses);
    for (size_t i = 0; i < count; i++)
        smf_record_access(flow, fact, instruction, accesses[i]);
    return count;
}

void smf_record_effect(struct smf_ir_flow *flow, struct smf_root *root, enum smf_effect effect) {
    if (root->variable)
        root->variable->effects |= (uint8_t)effect;
    else
        smf_accesses_add_effect(flow->module->unit.arena, &root->summary.accesses, effect);
}
