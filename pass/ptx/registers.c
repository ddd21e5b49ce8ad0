#include "ptx/registers.h"

/* A pass carries each change across one backward use. Beyond this many, the function is given up.
 */
enum { MOST_PASSES = 64, NO_NODE = 0 };

struct smf_node {
    struct smf_ptx_value value;
    smf_input a, b;
    uint8_t operation;
    uint8_t bits;
};

struct smf_register {
    uint32_t all;     /* the node for any of its definitions */
    smf_input latest; /* valid in `block` only */
    uint32_t block;
};

static smf_input add_node(struct smf_registers *registers, struct smf_node node) {
    if (registers->nodes.count >= SMF_ANY_DEFINITION)
        smf_arena_abandon(registers->arena);
    SMF_PUSH(registers->arena, registers->nodes, node);
    return (smf_input)(registers->nodes.count - 1);
}

smf_input smf_registers_fixed(struct smf_registers *registers, struct smf_ptx_value value) {
    return add_node(registers, (struct smf_node){.value = value, .operation = SMF_OP_FIXED});
}

smf_input smf_registers_compute(struct smf_registers *registers, enum smf_ptx_operation operation,
                                unsigned bits, smf_input a, smf_input b) {
    return add_node(
        registers,
        (struct smf_node){.a = a, .b = b, .operation = (uint8_t)operation, .bits = (uint8_t)bits});
}

void smf_registers_start(struct smf_registers *registers) {
    registers->nodes.count = 0;
    registers->registers.count = 0;
    registers->declared = 0;
    registers->block = 1;
    smf_registers_fixed(registers, (struct smf_ptx_value){0});
    smf_registers_fixed(registers, smf_ptx_integer(smf_offset_unknown(SMF_FROM_DATA)));
    smf_registers_fixed(registers, smf_ptx_integer(smf_offset_unknown(SMF_FROM_LAUNCH)));
}

void smf_registers_label(struct smf_registers *registers) {
    registers->block++;
}

static struct smf_register *find(struct smf_registers *registers, uint32_t index) {
    while (registers->registers.count <= index)
        SMF_PUSH(registers->arena, registers->registers, (struct smf_register){0});
    return &registers->registers.items[index];
}

smf_input smf_registers_read(struct smf_registers *registers, uint32_t index) {
    const struct smf_register *entry = find(registers, index);
    return entry->block == registers->block ? entry->latest : index | SMF_ANY_DEFINITION;
}

void smf_registers_write(struct smf_registers *registers, uint32_t index, smf_input input,
                         bool is_predicated) {
    if (input & SMF_ANY_DEFINITION)
        input = smf_registers_compute(registers, SMF_OP_COPY, 64, input, input);
    struct smf_register *entry = find(registers, index);
    if (entry->all != NO_NODE && entry->all != input)
        entry->all = smf_registers_compute(registers, SMF_OP_EITHER, 64, entry->all, input);
    else
        entry->all = input;
    entry->latest = input;
    entry->block = is_predicated ? 0 : registers->block;
}

static uint32_t node_of(const struct smf_registers *registers, smf_input input) {
    return input & SMF_ANY_DEFINITION ? registers->registers.items[input & ~SMF_ANY_DEFINITION].all
                                      : input;
}

const struct smf_ptx_value *smf_registers_value(const struct smf_registers *registers,
                                                smf_input input) {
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

/* `changed_in` has the last pass in which each node changed. */
static bool run_pass(struct smf_registers *registers, uint8_t *changed_in, uint8_t pass) {
    bool changed = false;
    struct smf_node *nodes = registers->nodes.items;
    for (size_t i = 0; i < registers->nodes.count; i++) {
        struct smf_node *node = &nodes[i];
        if (node->operation == SMF_OP_FIXED ||
            (changed_in[node->a] + 1 < pass && changed_in[node->b] + 1 < pass))
            continue;
        struct smf_ptx_value value = smf_ptx_compute(node->operation, node->bits,
                                                     &nodes[node->a].value, &nodes[node->b].value);
        if (smf_ptx_value_join(&node->value, &value)) {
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
        const struct smf_ptx_value *a = &registers->nodes.items[node->a].value;
        if (pass > MOST_PASSES)
            node->value.offset =
                smf_offset_add(node->value.offset, smf_offset_unknown(SMF_FROM_ADDRESS));
        else if (a->root_count &&
                 smf_ptx_examines(node->operation, a, &registers->nodes.items[node->b].value))
            for (unsigned i = 0; i < a->root_count; i++)
                examined(context, a->roots[i]);
    }
}
