#include "ptx/registers.h"

/* A pass carries each change across one backward use. Beyond this many, the function is given up.
 */
enum { MOST_PASSES = 64, NO_NODE = 0, DEEPEST_CONDITION = 6 };

struct smf_register_node {
    struct smf_ptx_value value;
    smf_step_input a, b;
    struct smf_ptx_step step;
    bool examines;
};

struct smf_register {
    uint32_t all;          /* the node for any of its definitions */
    smf_step_input latest; /* valid in `block` only */
    uint32_t block;
};

/* Filled in where it lies: copying a struct that was just written in parts stalls the processor. */
static struct smf_register_node *add_node(struct smf_registers *registers, smf_step_input *input) {
    if (registers->nodes.count >= SMF_ANY_DEFINITION)
        smf_arena_abandon(registers->arena);
    *input = (smf_step_input)registers->nodes.count;
    SMF_PUSH(registers->arena, registers->nodes,
             (struct smf_register_node){.step.kind = SMF_STEP_FIXED});
    return &registers->nodes.items[*input];
}

smf_step_input smf_registers_constant(struct smf_registers *registers, int64_t number) {
    smf_step_input *input =
        &registers->recent_constants[(uint32_t)number % SMF_COUNT(registers->recent_constants)];
    if (*input == NO_NODE || registers->nodes.items[*input].value.offset.constant != number) {
        struct smf_ptx_value *value = &add_node(registers, input)->value;
        value->offset.constant = number;
        value->is_known = true;
    }
    return *input;
}

smf_step_input smf_registers_fixed(struct smf_registers *registers, struct smf_ptx_value value) {
    smf_step_input input = NO_NODE;
    add_node(registers, &input)->value = value;
    return input;
}

smf_step_input smf_registers_compute(struct smf_registers *registers, struct smf_ptx_step step,
                                     smf_step_input a, smf_step_input b) {
    smf_step_input input = NO_NODE;
    struct smf_register_node *node = add_node(registers, &input);
    node->a = a;
    node->b = b;
    node->step = step;
    return input;
}

static smf_step_input combine(struct smf_registers *registers, enum smf_step_kind kind,
                              smf_step_input a, smf_step_input b) {
    return smf_registers_compute(registers, (struct smf_ptx_step){.kind = (uint8_t)kind}, a, b);
}

smf_step_input smf_registers_result(struct smf_registers *registers) {
    smf_step_input value =
        smf_registers_fixed(registers, smf_ptx_integer(smf_offset_unknown(SMF_FROM_DATA)));
    return combine(registers, SMF_STEP_COPY, value, value);
}

void smf_registers_bind_result(struct smf_registers *registers, smf_step_input result,
                               struct smf_ptx_value value, const smf_step_input *argument) {
    struct smf_register_node *node = &registers->nodes.items[result];
    registers->nodes.items[node->b].value = value;
    if (argument) {
        node->step.kind = SMF_STEP_THROUGH;
        node->a = *argument;
    }
}

void smf_registers_start(struct smf_registers *registers) {
    memset(registers->recent_constants, NO_NODE, sizeof registers->recent_constants);
    registers->nodes.count = 0;
    registers->registers.count = 0;
    registers->declared = 0;
    registers->block = 1;
    smf_registers_fixed(registers, (struct smf_ptx_value){0});
    smf_registers_fixed(registers, smf_ptx_integer(smf_offset_unknown(SMF_FROM_DATA)));
    smf_registers_fixed(registers, smf_ptx_integer(smf_offset_unknown(SMF_FROM_DATA)));
}

void smf_registers_label(struct smf_registers *registers) {
    registers->block++;
}

static void extend_to(struct smf_registers *registers, uint32_t index) {
    while (registers->registers.count <= index)
        SMF_PUSH(registers->arena, registers->registers, (struct smf_register){0});
}

static inline struct smf_register *find(struct smf_registers *registers, uint32_t index) {
    if (index >= registers->registers.count)
        extend_to(registers, index);
    return &registers->registers.items[index];
}

smf_step_input smf_registers_read(struct smf_registers *registers, uint32_t index) {
    const struct smf_register *entry = find(registers, index);
    return entry->block == registers->block ? entry->latest : index | SMF_ANY_DEFINITION;
}

void smf_registers_write(struct smf_registers *registers, uint32_t index, smf_step_input input,
                         bool is_predicated) {
    if (input & SMF_ANY_DEFINITION)
        input = combine(registers, SMF_STEP_COPY, input, input);
    struct smf_register *entry = find(registers, index);
    if (entry->all != NO_NODE && entry->all != input)
        entry->all = combine(registers, SMF_STEP_EITHER, entry->all, input);
    else
        entry->all = input;
    entry->latest = input;
    entry->block = is_predicated ? 0 : registers->block;
}

static uint32_t node_of(const struct smf_registers *registers, smf_step_input input) {
    return input & SMF_ANY_DEFINITION ? registers->registers.items[input & ~SMF_ANY_DEFINITION].all
                                      : input;
}

const struct smf_ptx_value *smf_registers_value(const struct smf_registers *registers,
                                                smf_step_input input) {
    return &registers->nodes.items[node_of(registers, input)].value;
}

/* A register that nothing was seen to write holds an unknown value. */
static void resolve_inputs(struct smf_registers *registers) {
    SMF_EACH (entry, registers->registers)
        if (entry->all == NO_NODE)
            entry->all = SMF_UNKNOWN_INPUT;
    SMF_EACH (node, registers->nodes) {
        node->a = node_of(registers, node->a);
        node->b = node_of(registers, node->b);
    }
}

/* Returns whether the node's value changed. */
static bool update(struct smf_register_node *nodes, struct smf_register_node *node) {
    const struct smf_ptx_value *a = &nodes[node->a].value;
    const struct smf_ptx_value *b = &nodes[node->b].value;
    if (!node->value.is_known && a != &node->value && b != &node->value) {
        node->examines = smf_ptx_compute(node->step, a, b, &node->value);
        return node->value.is_known;
    }
    struct smf_ptx_value also;
    node->examines = smf_ptx_compute(node->step, a, b, &also);
    return smf_ptx_value_join(&node->value, &also);
}

/* `changed_in` has the last pass in which each node changed. A change in the pass before is news
 * only to the nodes that came earlier in it. */
static bool run_pass(struct smf_registers *registers, uint8_t *changed_in, uint8_t pass) {
    bool changed = false;
    struct smf_register_node *nodes = registers->nodes.items;
    for (size_t i = 0, count = registers->nodes.count; i < count; i++) {
        struct smf_register_node *node = &nodes[i];
        bool has_news = pass == 1 || changed_in[node->a] + (node->a >= i) >= pass ||
                        changed_in[node->b] + (node->b >= i) >= pass;
        if (has_news && node->step.kind != SMF_STEP_FIXED && update(nodes, node)) {
            changed_in[i] = pass;
            changed = true;
        }
    }
    return changed;
}

void smf_registers_solve(struct smf_registers *registers, struct smf_arena *scratch,
                         void (*examined)(void *context, uint32_t root), void *context) {
    resolve_inputs(registers);
    uint8_t *changed_in = smf_alloc(scratch, registers->nodes.count, 1);
    uint8_t pass = 1;
    while (pass <= MOST_PASSES && run_pass(registers, changed_in, pass))
        pass++;
    SMF_EACH (node, registers->nodes) {
        struct smf_ptx_value result;
        const struct smf_ptx_value *address =
            node->examines ? smf_ptx_compute(node->step, &registers->nodes.items[node->a].value,
                                             &registers->nodes.items[node->b].value, &result)
                           : NULL;
        for (unsigned i = 0; address && i < address->root_count; i++)
            examined(context, address->roots[i]);
        if (pass > MOST_PASSES)
            node->value.offset =
                smf_offset_add(node->value.offset, smf_offset_unknown(SMF_FROM_ADDRESS));
    }
}

/* No merge is followed, so the value is the same each time that the thread computes it. */
static struct smf_ptx_value first_value(const struct smf_register_node *nodes, uint32_t index,
                                        unsigned depth) {
    const struct smf_register_node *node = &nodes[index];
    struct smf_ptx_value result = nodes[SMF_UNKNOWN_INPUT].value;
    if (index == SMF_INDEX_INPUT)
        return smf_ptx_integer(smf_offset_exact(0));
    if (!node->value.is_known || node->value.root_count || node->step.kind >= SMF_STEP_EITHER)
        return result;
    if (node->step.kind == SMF_STEP_FIXED || !depth)
        return node->value;
    struct smf_ptx_value a = first_value(nodes, node->a, depth - 1);
    if (!smf_offset_is_exact(a.offset))
        return result;
    struct smf_ptx_value b = node->a == node->b ? a : first_value(nodes, node->b, depth - 1);
    smf_ptx_compute(node->step, &a, &b, &result);
    return result;
}

struct smf_offset smf_registers_first_value(const struct smf_registers *registers,
                                            smf_step_input input) {
    return first_value(registers->nodes.items, node_of(registers, input), DEEPEST_CONDITION).offset;
}
