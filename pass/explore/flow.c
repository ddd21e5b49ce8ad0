#include "explore/flow.h"

#include "machine/schedule.h"

#include <string.h>

/* What is known of one register while a function is read from its start. */
struct definition {
    uint32_t writes;
    uint32_t lasting;       /* the node of its only write, or the merge of them all */
    uint32_t latest, block; /* the write in the basic block at hand, and that block plus 1 */
};

struct builder {
    struct smf_flow *flow;
    struct smf_arena *arena;
    struct smf_map variables;       /* their nodes, plus 1 */
    uint32_t any_shared, any_local; /* for stores and loads that name no variable */
    const struct smf_flow_part *part;
    struct definition *definitions;
    uint32_t first_control;
};

static uint32_t add_node(struct builder *builder, enum smf_node_kind kind) {
    SMF_PUSH(
        builder->arena, builder->flow->nodes,
        (struct smf_node){.kind = (uint8_t)kind, .memory = SMF_NOWHERE, .control = SMF_NOWHERE});
    return (uint32_t)builder->flow->nodes.count - 1;
}

/* The room doubles at each power of two. */
static void add_source(struct builder *builder, uint32_t to, uint32_t source) {
    struct smf_node *node = &builder->flow->nodes.items[to];
    if (source == SMF_NOWHERE)
        return;
    uint32_t count = node->source_count++;
    if (!(count & (count - 1))) {
        uint32_t *sources = smf_alloc(builder->arena, count ? 2 * count : 1, sizeof *sources);
        if (count)
            memcpy(sources, node->sources, count * sizeof *sources);
        node->sources = sources;
    }
    node->sources[count] = source;
}

static struct definition *definition_of(const struct builder *builder, const struct smf_op *op,
                                        size_t slot) {
    return &builder->definitions[smf_register_behind(op, slot)];
}

static void add_results(struct builder *builder, const struct smf_op *op) {
    struct smf_flow *flow = builder->flow;
    uint32_t first = flow->first_node[builder->part->first_op + op->index] =
        add_node(builder, SMF_NODE_RESULT);
    uint32_t *sources = smf_alloc(builder->arena, op->slot_count + 1U, sizeof *sources);
    unsigned count = 0;
    for (unsigned i = 0; i < op->slot_count; i++) {
        if (!(op->slots[i].roles & SMF_RESULT))
            continue;
        /* Only a load's results differ in what they are. */
        bool is_own = count++ && op->form->action == SMF_DO_LOAD;
        uint32_t node = is_own ? add_node(builder, SMF_NODE_RESULT) : first;
        struct definition *definition = definition_of(builder, op, i);
        definition->writes++;
        definition->lasting = node;
    }
    for (uint32_t i = first; i < flow->nodes.count; i++) {
        struct smf_node *node = &flow->nodes.items[i];
        node->op = op;
        node->sources = sources;
        node->source_count = op->slot_count + 1U;
        node->result = (uint8_t)(i - first);
        node->control = builder->first_control + builder->part->control.block_of[op->index];
    }
}

static uint32_t reaching(const struct builder *builder, const struct smf_op *op, size_t slot,
                         uint32_t block) {
    if ((slot < op->slot_count ? op->slots[slot] : op->guard).bank != SMF_REGISTERS)
        return SMF_NOWHERE;
    const struct definition *definition = definition_of(builder, op, slot);
    if (definition->block == block + 1)
        return definition->latest;
    return definition->writes ? definition->lasting : SMF_NOWHERE;
}

static uint32_t memory_of(struct builder *builder, const struct smf_op *op) {
    const struct smf_address *address = op->addresses;
    if (address->variable) {
        const struct smf_place *place =
            builder->part->control.instance->places[address->variable - 1];
        uint32_t **node = (uint32_t **)smf_map_slot(builder->arena, &builder->variables, place);
        if (!*node) {
            *node = SMF_NEW(builder->arena, uint32_t);
            **node = add_node(builder, SMF_NODE_MEMORY);
        }
        return **node;
    }
    if (address->space == SMF_IN_SHARED || address->space == SMF_IN_CLUSTER)
        return builder->any_shared;
    return address->space == SMF_IN_LOCAL || address->space == SMF_IN_GENERIC ? builder->any_local
                                                                              : SMF_NOWHERE;
}

static void link_memory(struct builder *builder, const struct smf_op *op, uint32_t first) {
    enum smf_action action = op->form->action;
    if (!op->address_count || action < SMF_DO_LOAD || action > SMF_DO_ATOMIC)
        return;
    uint32_t memory = memory_of(builder, op);
    struct smf_node *nodes = builder->flow->nodes.items;
    for (uint32_t i = first; i < builder->flow->nodes.count && nodes[i].op == op; i++)
        nodes[i].memory = action == SMF_DO_STORE ? SMF_NOWHERE : memory;
    for (unsigned i = 0; memory != SMF_NOWHERE && i < op->slot_count; i++)
        if (!(op->slots[i].roles & SMF_BASE))
            add_source(builder, memory, nodes[first].sources[i]);
}

static void link_op(struct builder *builder, const struct smf_op *op) {
    uint32_t first = builder->flow->first_node[builder->part->first_op + op->index];
    uint32_t block = builder->part->control.block_of[op->index];
    uint32_t *sources = builder->flow->nodes.items[first].sources;
    bool is_guarded = op->flags & SMF_GUARDED;
    for (unsigned i = 0; i < op->slot_count; i++)
        sources[i] = op->slots[i].roles & (SMF_SOURCE | SMF_BASE) ? reaching(builder, op, i, block)
                                                                  : SMF_NOWHERE;
    sources[op->slot_count] =
        is_guarded ? reaching(builder, op, op->slot_count, block) : SMF_NOWHERE;
    link_memory(builder, op, first);
    for (unsigned i = 0, count = 0; i < op->slot_count; i++) {
        if (!(op->slots[i].roles & SMF_RESULT))
            continue;
        struct definition *definition = definition_of(builder, op, i);
        uint32_t node = first + (op->form->action == SMF_DO_LOAD ? count++ : 0);
        if (definition->writes > 1)
            add_source(builder, definition->lasting, node);
        definition->latest = node;
        definition->block = is_guarded ? 0 : block + 1;
    }
}

static void add_part(struct builder *builder, const struct smf_flow_part *part) {
    const struct smf_code *code = part->control.instance->code;
    builder->part = part;
    builder->definitions =
        smf_alloc(builder->arena, code->register_count, sizeof *builder->definitions);
    builder->first_control = (uint32_t)builder->flow->nodes.count;
    for (size_t i = 0; i < part->control.blocks.count; i++)
        add_node(builder, SMF_NODE_CONTROL);
    SMF_EACH (op, code->ops)
        add_results(builder, op);
    for (uint32_t i = 0; i < code->register_count; i++)
        if (builder->definitions[i].writes > 1)
            builder->definitions[i].lasting = add_node(builder, SMF_NODE_MERGE);
    SMF_EACH (op, code->ops)
        link_op(builder, op);
    const struct smf_basic_block *blocks = part->control.blocks.items;
    for (uint32_t i = 0; i < part->control.blocks.count; i++) {
        SMF_EACH (controller, blocks[i].controllers) {
            add_source(builder, builder->first_control + i,
                       builder->flow->first_node[part->first_op + blocks[*controller].end - 1]);
            add_source(builder, builder->first_control + i, builder->first_control + *controller);
        }
    }
}

void smf_flow_build(struct smf_arena *arena, struct smf_flow *flow,
                    const struct smf_loaded_kernel *kernel) {
    *flow = (struct smf_flow){.arena = arena};
    SMF_EACH (instance, kernel->instances) {
        struct smf_flow_part part = {.first_op = flow->op_count, .first_block = flow->block_count};
        smf_control_build(arena, &part.control, *instance);
        SMF_PUSH(arena, flow->parts, part);
        flow->block_count += (uint32_t)part.control.blocks.count;
        flow->op_count += (uint32_t)(*instance)->code->ops.count;
    }
    flow->first_node = smf_alloc(arena, flow->op_count, sizeof *flow->first_node);
    flow->nodes.capacity = (size_t)flow->op_count + (flow->op_count / 2) + 2;
    flow->nodes.items = smf_alloc(arena, flow->nodes.capacity, sizeof *flow->nodes.items);
    struct builder builder = {.flow = flow, .arena = arena};
    builder.any_shared = add_node(&builder, SMF_NODE_MEMORY);
    builder.any_local = add_node(&builder, SMF_NODE_MEMORY);
    SMF_EACH (part, flow->parts) {
        *smf_map_slot(arena, &flow->part_of, part->control.instance->code) = part;
        add_part(&builder, part);
    }
    smf_flow_find_uses(flow);
}

const struct smf_node *smf_source_of(const struct smf_flow *flow, const struct smf_node *node,
                                     size_t slot) {
    bool has_node = slot < node->source_count && node->sources[slot] != SMF_NOWHERE;
    return has_node ? &flow->nodes.items[node->sources[slot]] : NULL;
}

size_t smf_source_slot(const struct smf_op *op, unsigned number) {
    for (size_t i = 0; i < op->slot_count; i++)
        if ((op->slots[i].roles & (SMF_SOURCE | SMF_BASE)) && !number--)
            return i;
    return op->slot_count + 1U;
}

enum smf_special smf_special_of(const struct smf_node *node) {
    return node->op && node->op->run == smf_read_special ? (enum smf_special)node->op->mode
                                                         : SMF_SPECIAL_COUNT;
}

static bool is_copy(const struct smf_node *node) {
    const struct smf_op *op = node->op;
    if (!op || op->slot_count != 2)
        return false;
    return op->form->action == SMF_DO_MOVE ||
           (op->form->action == SMF_DO_CONVERT && op->form->type.kind <= SMF_TYPE_SIGNED &&
            op->form->first_type.kind <= SMF_TYPE_SIGNED);
}

const struct smf_node *smf_origin_of(const struct smf_flow *flow, const struct smf_node *node) {
    enum { LONGEST_CHAIN = 16 };
    for (unsigned i = 0; node && i < LONGEST_CHAIN && is_copy(node); i++) {
        const struct smf_node *source = smf_source_of(flow, node, smf_source_slot(node->op, 0));
        if (!source)
            break;
        node = source;
    }
    return node;
}

static bool evaluate(const struct smf_flow *flow, const struct smf_node *node, size_t slot,
                     unsigned depth, int64_t *value) {
    enum smf_operation operation = smf_operation_of(node);
    if (slot >= node->op->slot_count) {
        /* A shift has a literal count as its mode. */
        *value = node->op->mode;
        return operation == SMF_INT_SHL || operation == SMF_INT_SHR;
    }
    struct smf_slot at = node->op->slots[slot];
    if (at.bank == SMF_CONSTANTS) {
        int32_t narrow = 0;
        memcpy(at.bytes == 8 ? (void *)value : &narrow, node->op->code->constants + at.offset,
               at.bytes == 8 ? sizeof *value : sizeof narrow);
        *value = at.bytes == 8 ? *value : narrow;
        return true;
    }
    const struct smf_node *source = smf_source_of(flow, node, slot);
    if (!depth || !source || !source->op)
        return false;
    const struct smf_form *form = source->op->form;
    int64_t more = 0;
    bool adds = form->action == SMF_DO_INTEGER && form->operation == SMF_INT_ADD &&
                evaluate(flow, source, smf_source_slot(source->op, 1), 0, &more);
    if (!(adds || is_copy(source)) ||
        !evaluate(flow, source, smf_source_slot(source->op, 0), depth - 1, value))
        return false;
    *value = (int64_t)((uint64_t)*value + (uint64_t)more);
    return true;
}

bool smf_constant_of(const struct smf_flow *flow, const struct smf_node *node, size_t slot,
                     int64_t *value) {
    enum { DEEPEST = 6 };
    return evaluate(flow, node, slot, DEEPEST, value);
}

static void visit(struct smf_flow *flow, uint32_t index) {
    if (index == SMF_NOWHERE || flow->nodes.items[index].visitor == flow->visitor)
        return;
    flow->nodes.items[index].visitor = flow->visitor;
    SMF_PUSH(flow->arena, flow->slice, index);
}

/* A flag that is only ever set to constants hangs on the branches that choose among them. */
static void visit_choosers(struct smf_flow *flow, const struct smf_node *merge) {
    const struct smf_node *nodes = flow->nodes.items;
    for (size_t i = 0; i < merge->source_count; i++) {
        const struct smf_node *setter = &nodes[merge->sources[i]];
        int64_t value = 0;
        if (setter->op->form->action != SMF_DO_MOVE ||
            !smf_constant_of(flow, setter, smf_source_slot(setter->op, 0), &value))
            return;
    }
    for (size_t i = 0; i < merge->source_count; i++) {
        const struct smf_node *control = &nodes[nodes[merge->sources[i]].control];
        for (size_t j = 0; j < control->source_count; j++)
            if (nodes[control->sources[j]].op)
                visit(flow, control->sources[j]);
    }
}

const smf_indices *smf_slice(struct smf_flow *flow, const struct smf_op *op, unsigned parts) {
    const struct smf_node *root = smf_node_of(flow, op);
    flow->visitor++;
    flow->slice.count = 0;
    for (size_t i = 0; i < root->source_count; i++) {
        bool is_base = i < op->slot_count && (op->slots[i].roles & SMF_BASE);
        bool is_guard = i == op->slot_count;
        if ((parts & SMF_SLICE_OPERANDS) || (is_base && (parts & SMF_SLICE_ADDRESSES)) ||
            (is_guard && (parts & (SMF_SLICE_GUARD | SMF_SLICE_CONTROL))))
            visit(flow, root->sources[i]);
    }
    if (parts & SMF_SLICE_CONTROL)
        visit(flow, root->control);
    for (size_t next = 0; next < flow->slice.count; next++) {
        const struct smf_node *node = &flow->nodes.items[flow->slice.items[next]];
        for (size_t i = 0; i < node->source_count; i++)
            visit(flow, node->sources[i]);
        visit(flow, node->memory);
        if (node->kind == SMF_NODE_MERGE && parts != SMF_SLICE_ADDRESSES)
            visit_choosers(flow, node);
    }
    return &flow->slice;
}
