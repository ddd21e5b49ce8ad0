/* Finds a kernel's inputs from the loads of its parameters, and which loads read which buffer. */
#include "explore/subject.h"

#include "explore/memory.h"

enum { POINTER_BYTES = 8, MOST_INPUTS = 2048 };

struct smf_program *smf_subject_program(const struct smf_subject *subject,
                                        const struct smf_rewrite *rewrites, size_t count) {
    struct smf_program_settings settings = {.instructions = &smf_instructions,
                                            .simd = smf_simd_available(),
                                            .place = smf_place_variable,
                                            .context = subject->storage,
                                            .places_externs = true,
                                            .keeps_registers = true,
                                            .rewrites = rewrites,
                                            .rewrite_count = count};
    return smf_program_open(subject->storage->arena, &subject->unit, 1, &settings);
}

void smf_subject_load(struct smf_subject *subject, struct smf_program *program) {
    struct smf_code *code = smf_program_code(program, subject->unit, subject->function);
    subject->kernel =
        smf_kernel_load(subject->arena, program, code, subject->window, &subject->target);
}

bool smf_reads_parameter(const struct smf_node *node) {
    return node->op && node->op->address_count && node->op->addresses->space == SMF_IN_PARAMETER;
}

struct census {
    struct smf_subject *subject;
    /* By byte of the parameters: the input that holds it, plus 1; SMF_NOWHERE if it is given. */
    uint32_t *holders;
};

static void add_input(struct census *census, struct smf_input input) {
    struct smf_subject *subject = census->subject;
    SMF_PUSH(subject->arena, subject->inputs, input);
    for (uint32_t i = 0; i < input.size; i++)
        census->holders[input.offset + i] = (uint32_t)subject->inputs.count;
}

static void add_given(struct census *census, const struct smf_argument *argument, uint32_t offset,
                      uint32_t size) {
    SMF_EACH (field, argument->fields)
        if (argument->kind == SMF_ARGUMENT_STRUCT)
            add_given(census, field, offset + (uint32_t)field->offset, smf_field_bytes(field));
    if (argument->kind == SMF_ARGUMENT_BUFFER ||
        (argument->kind == SMF_ARGUMENT_TENSOR_MAP && size == POINTER_BYTES))
        add_input(census, (struct smf_input){SMF_BUFFER_INPUT, offset, size, .given = argument});
    else if (argument->kind == SMF_ARGUMENT_INTEGER || argument->kind == SMF_ARGUMENT_REAL)
        for (uint32_t i = 0; i < size; i++)
            census->holders[offset + i] = SMF_NOWHERE;
}

static enum smf_input_kind kind_of(const struct smf_input *input) {
    unsigned uses = input->uses;
    unsigned as_integer = SMF_USED_AS_FACTOR | SMF_USED_AS_DIVISOR | SMF_USED_AS_SHIFT;
    if (input->size == POINTER_BYTES && smf_is_pointer(uses))
        return SMF_BUFFER_INPUT;
    return (uses & SMF_USED_AS_REAL) && !(uses & as_integer) && input->size > 1 ? SMF_REAL_INPUT
                                                                                : SMF_INTEGER_INPUT;
}

static void note_parameter_load(struct census *census, struct smf_node *node) {
    struct smf_subject *subject = census->subject;
    const struct smf_op *op = node->op;
    uint32_t size = op->form->type.bits > 64 ? 8U : op->form->type.bits / 8U;
    int64_t base = 0;
    if (!size || !smf_constant_of(&subject->flow, node, op->addresses->slot, &base))
        return;
    uint64_t offset = (uint32_t)((uint64_t)base + (uint64_t)op->addresses->displacement) +
                      ((uint64_t)node->result * size);
    if (offset + size > subject->kernel->code->parameter_bytes)
        return;
    bool is_new = subject->inputs.count < MOST_INPUTS;
    for (uint32_t i = 0; i < size; i++)
        is_new &= !census->holders[offset + i];
    if (is_new)
        add_input(census, (struct smf_input){
                              .kind = SMF_INTEGER_INPUT, .offset = (uint32_t)offset, .size = size});
    uint32_t holder = census->holders[offset];
    if (!holder || holder == SMF_NOWHERE)
        return;
    struct smf_input *input = &subject->inputs.items[holder - 1];
    node->input = holder;
    input->is_loaded = true;
    input->uses |= node->uses | (op->form->type.kind == SMF_TYPE_FLOAT ? SMF_USED_AS_REAL : 0);
    if (!input->given)
        input->kind = kind_of(input);
}

static bool loads_data(const struct smf_op *op) {
    bool loads = op->form->action == SMF_DO_LOAD || op->form->action == SMF_DO_ATOMIC;
    unsigned space = op->address_count ? op->addresses->space : SMF_IN_LOCAL;
    return loads && !(op->flags & SMF_TOUCHES_SHARED) &&
           (space == SMF_IN_GLOBAL || space == SMF_IN_GENERIC || space == SMF_IN_CONSTANT);
}

/* The buffer that the node's value points into, plus 1; or 0. */
static uint32_t pointee_of(const struct smf_subject *subject, const struct smf_node *node,
                           const uint32_t *pointees) {
    if (smf_reads_parameter(node))
        return node->input && subject->inputs.items[node->input - 1].kind == SMF_BUFFER_INPUT
                   ? node->input
                   : 0;
    if (node->op ? node->op->address_count : node->kind != SMF_NODE_MERGE)
        return 0;
    for (size_t i = 0; i < node->source_count; i++) {
        bool is_wide = !node->op || (i < node->op->slot_count && node->op->slots[i].bytes == 8);
        if (is_wide && node->sources[i] != SMF_NOWHERE && pointees[node->sources[i]])
            return pointees[node->sources[i]];
    }
    return 0;
}

static void note_data_loads(struct smf_subject *subject) {
    enum { SWEEPS = 3 };
    struct smf_flow *flow = &subject->flow;
    uint32_t *pointees = smf_alloc(subject->arena, flow->nodes.count, sizeof *pointees);
    for (unsigned sweep = 0; sweep < SWEEPS; sweep++)
        for (size_t i = 0; i < flow->nodes.count; i++)
            if (!pointees[i])
                pointees[i] = pointee_of(subject, &flow->nodes.items[i], pointees);
    SMF_EACH (node, flow->nodes) {
        if (!node->op || !loads_data(node->op))
            continue;
        uint32_t base = node->sources[node->op->addresses->slot];
        node->input = base != SMF_NOWHERE && pointees[base] ? pointees[base] : SMF_OTHER_MEMORY + 1;
        struct smf_input *buffer = &subject->inputs.items[node->input - 1];
        buffer->is_read = true;
        buffer->holds_reals |=
            node->op->form->type.kind >= SMF_TYPE_FLOAT || (node->uses & SMF_USED_AS_REAL);
    }
}

static bool reads_grid(const struct smf_node *node) {
    enum smf_special special = smf_special_of(node);
    return (special >= SMF_CTAID && special < SMF_CLUSTER_CTAID) ||
           (special >= SMF_CLUSTERID && special < SMF_LANEID);
}

void smf_subject_study(struct smf_subject *subject) {
    const struct smf_code *code = subject->kernel->code;
    struct census census = {
        subject, smf_alloc(subject->arena, code->parameter_bytes + 1U, sizeof *census.holders)};
    smf_flow_build(subject->arena, &subject->flow, subject->kernel);
    subject->inputs = (__typeof__(subject->inputs)){0};
    add_input(&census, (struct smf_input){.kind = SMF_BUFFER_INPUT});
    add_input(&census, (struct smf_input){.kind = SMF_GRID_INPUT});
    for (size_t i = 0; i < subject->given.arguments.count; i++)
        add_given(&census, &subject->given.arguments.items[i], code->parameters.items[i].offset,
                  code->parameters.items[i].size);
    SMF_EACH (node, subject->flow.nodes) {
        subject->copies_in_bulk |= node->op && (node->op->form->action == SMF_DO_BULK_COPY ||
                                                node->op->form->action == SMF_DO_TENSOR_COPY);
        if (smf_reads_parameter(node) && node->op->form->action == SMF_DO_LOAD)
            note_parameter_load(&census, node);
        else if (!subject->given.grid[0] && reads_grid(node))
            node->input = SMF_THE_GRID + 1;
    }
    /* Those that are read only by way of their address. */
    SMF_EACH (parameter, code->parameters)
        if (parameter->size == POINTER_BYTES && !census.holders[parameter->offset] &&
            subject->inputs.count < MOST_INPUTS)
            add_input(&census, (struct smf_input){.kind = SMF_BUFFER_INPUT,
                                                  .offset = parameter->offset,
                                                  .size = POINTER_BYTES});
    note_data_loads(subject);
}
