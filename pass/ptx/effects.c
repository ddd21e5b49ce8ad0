/* What each instruction does to the registers, and which of its operands may be accesses. */
#include "ptx/body.h"

static const struct smf_instruction *current(const struct smf_body *body) {
    return &body->module->input->instruction;
}

static smf_input constant(struct smf_body *body, int64_t number, unsigned bits) {
    return smf_registers_constant(&body->module->registers, smf_sign_extend(number, bits));
}

static smf_input compute(struct smf_body *body, enum smf_ptx_operation operation, unsigned bits,
                         smf_input a, smf_input b) {
    return smf_registers_compute(&body->module->registers, operation, bits, a, b);
}

static const struct smf_binding *find(const struct smf_body *body,
                                      const struct smf_operand *operand, uint32_t *index) {
    return operand->name.length ? smf_scope_find(&body->module->scopes, operand->name, index)
                                : NULL;
}

static void note_symbol(struct smf_body *body, const struct smf_binding *binding) {
    struct smf_ptx_module *module = body->module;
    if (binding->kind == SMF_BOUND_FUNCTION) {
        smf_ptx_take_address(module, module->function, binding->function);
        SMF_PUSH(module->unit.arena, module->function->node->callees, module->any_pointer_target);
    }
    if (binding->kind != SMF_BOUND_VARIABLE)
        return;
    struct smf_ptx_variable *declared = binding->variable;
    declared->variable->used = true;
    if (declared->last_user != module->function)
        SMF_PUSH(module->unit.arena, module->function->node->variables, declared->variable);
    declared->last_user = module->function;
}

/* What the operand's name stands for, without any number added to it. */
static smf_input read_name(struct smf_body *body, const struct smf_operand *operand) {
    uint32_t index = 0;
    const struct smf_binding *binding = find(body, operand, &index);
    if (binding && binding->kind == SMF_BOUND_REGISTER)
        return smf_registers_read(&body->module->registers, index);
    if (!binding || binding->kind != SMF_BOUND_VARIABLE)
        return SMF_UNKNOWN_INPUT;
    return smf_registers_fixed(&body->module->registers,
                               (struct smf_ptx_value){.roots = {binding->variable->root->id},
                                                      .root_count = 1,
                                                      .is_known = true,
                                                      .has_variable = true});
}

/* A subscript counts elements. */
static int64_t added_bytes(const struct smf_body *body, const struct smf_operand *operand) {
    uint32_t index = 0;
    const struct smf_binding *binding = operand->is_subscript ? find(body, operand, &index) : NULL;
    uint64_t scale = binding && binding->variable ? binding->variable->element_size : 1;
    return (int64_t)((uint64_t)operand->number * scale);
}

static smf_input read(struct smf_body *body, const struct smf_operand *operand, unsigned bits) {
    if (operand->kind == SMF_OPERAND_NUMBER)
        return constant(body, operand->number, bits);
    if (operand->kind == SMF_OPERAND_OTHER)
        return SMF_UNKNOWN_INPUT;
    smf_input input = read_name(body, operand);
    if (operand->kind == SMF_OPERAND_ADDRESS && !operand->offset_is_known)
        return compute(body, SMF_OP_ADD, 64, input, SMF_UNKNOWN_INPUT);
    return operand->number ? compute(body, SMF_OP_ADD, 64, input,
                                     constant(body, added_bytes(body, operand), 64))
                           : input;
}

static void write(struct smf_body *body, const struct smf_operand *operand, smf_input input) {
    uint32_t index = 0;
    const struct smf_binding *binding = find(body, operand, &index);
    if (binding && binding->kind == SMF_BOUND_REGISTER)
        smf_registers_write(&body->module->registers, index, input, current(body)->is_predicated);
}

/* The first gets `input`, and any others in the same braces an unknown value. */
static void write_results(struct smf_body *body, smf_input input) {
    const struct smf_instruction *instruction = current(body);
    for (size_t i = 0; i < instruction->operand_count && !instruction->operands[i].position; i++)
        if (instruction->operands[i].kind == SMF_OPERAND_NAME)
            write(body, &instruction->operands[i], i ? SMF_UNKNOWN_INPUT : input);
}

static const struct smf_operand *operand_at(const struct smf_instruction *instruction,
                                            unsigned position) {
    static const struct smf_operand missing = {.kind = SMF_OPERAND_OTHER};
    for (size_t i = position; i < instruction->operand_count; i++)
        if (instruction->operands[i].position == position)
            return &instruction->operands[i];
    return &missing;
}

/* For packing, unpacking and narrowing. */
static smf_input low_bits_of(struct smf_body *body, smf_input input) {
    smf_input high_bits =
        compute(body, SMF_OP_MULTIPLY, 64, SMF_UNKNOWN_INPUT, constant(body, SMF_LARGEST_STEP, 64));
    return compute(body, SMF_OP_ADD, 64, input, high_bits);
}

static smf_input copy(struct smf_body *body) {
    const struct smf_instruction *instruction = current(body);
    smf_input input = read(body, operand_at(instruction, 1), body->meaning->bits);
    if (body->meaning->action == SMF_NARROWS)
        return low_bits_of(body, input);
    if (body->meaning->action == SMF_COPIES || instruction->operand_count == 2)
        return input;
    bool has_16_bit_parts = instruction->operand_count * 16 <= body->meaning->bits + 16U;
    return has_16_bit_parts ? low_bits_of(body, input) : SMF_UNKNOWN_INPUT;
}

static smf_input arithmetic(struct smf_body *body) {
    const struct smf_instruction *instruction = current(body);
    smf_input a = read(body, operand_at(instruction, 1), body->meaning->bits);
    smf_input b = read(body, operand_at(instruction, 2), body->meaning->bits);
    unsigned bits = body->meaning->result_bits;
    smf_input result = compute(body, body->meaning->operation, bits, a, b);
    if (body->meaning->action == SMF_COMPUTES)
        return result;
    const struct smf_operand *third = operand_at(instruction, 3);
    if (body->meaning->action == SMF_MULTIPLIES_AND_ADDS)
        return compute(body, SMF_OP_ADD, bits, result, read(body, third, bits));
    if (third->kind != SMF_OPERAND_NUMBER || third->number < 0 || third->number >= bits)
        return SMF_UNKNOWN_INPUT;
    return compute(body, SMF_OP_AND, bits, result,
                   constant(body, (int64_t)(((uint64_t)1 << third->number) - 1), 64));
}

static void add_use(struct smf_body *body, const struct smf_operand *operand, uint8_t shift,
                    struct smf_access access) {
    struct smf_ptx_module *module = body->module;
    smf_input input = read_name(body, operand);
    access.doubts |= smf_body_doubts(body);
    if (input != SMF_UNKNOWN_INPUT)
        SMF_PUSH(
            module->unit.arena, module->uses,
            (struct smf_ptx_use){
                input, shift, access, {current(body)->start, module->function, module->source}});
}

static void add_accesses(struct smf_body *body) {
    const struct smf_instruction *instruction = current(body);
    bool is_sized = body->meaning->sized_access.size;
    for (size_t i = 0; i < instruction->operand_count; i++) {
        const struct smf_operand *operand = &instruction->operands[i];
        if (operand->kind != SMF_OPERAND_ADDRESS)
            continue;
        struct smf_access access =
            is_sized ? body->meaning->sized_access : smf_instruction_access(instruction, i);
        is_sized = false;
        access.offset = smf_written_offset(operand);
        if (operand->is_subscript && operand->offset_is_known)
            access.offset.constant = added_bytes(body, operand);
        if (access.effects & (SMF_READS | SMF_WRITES))
            add_use(body, operand, 0, access);
    }
}

/* Unoptimised code keeps its pointers at [%SP+N]. Returns false for any other address. */
static bool find_stack_slot(struct smf_body *body, const struct smf_operand *address,
                            uint32_t *index) {
    struct smf_registers *registers = &body->module->registers;
    if (!smf_text_is(address->name, "%SP") || !address->offset_is_known ||
        registers->declared >= SMF_MOST_REGISTERS)
        return false;
    void **slot =
        smf_names_slot(body->arena, &body->stack_slots, &address->number, sizeof address->number);
    if (!*slot) {
        uint32_t *fresh = SMF_NEW(body->arena, uint32_t);
        *fresh = registers->declared++;
        *slot = fresh;
    }
    *index = *(const uint32_t *)*slot;
    return true;
}

static smf_input load(struct smf_body *body) {
    const struct smf_instruction *instruction = current(body);
    const struct smf_operand *address = operand_at(instruction, 1);
    enum smf_space space = body->meaning->space;
    uint32_t index = 0;
    if (space == SMF_PARAMETER_SPACE) {
        const struct smf_binding *binding = find(body, address, &index);
        if (binding && binding->kind == SMF_BOUND_KERNEL_PARAMETER)
            return SMF_LAUNCH_INPUT;
        bool is_whole = binding && !address->number && body->meaning->bits >= 32;
        return is_whole ? read_name(body, address) : SMF_UNKNOWN_INPUT;
    }
    if (find_stack_slot(body, address, &index)) {
        smf_input held = smf_registers_read(&body->module->registers, index);
        return compute(body, SMF_OP_RELOAD, 64, held, held);
    }
    if (space == SMF_MAYBE_SHARED)
        add_accesses(body);
    return SMF_UNKNOWN_INPUT;
}

static void store(struct smf_body *body) {
    const struct smf_instruction *instruction = current(body);
    const struct smf_operand *address = operand_at(instruction, 0);
    enum smf_space space = body->meaning->space;
    uint32_t index = 0;
    if (space == SMF_PARAMETER_SPACE && !address->number)
        write(body, address, read(body, operand_at(instruction, 1), 64));
    else if (find_stack_slot(body, address, &index))
        smf_registers_write(&body->module->registers, index,
                            read(body, operand_at(instruction, 1), 64), instruction->is_predicated);
    else if (space == SMF_MAYBE_SHARED)
        add_accesses(body);
}

/* Only a callee that came earlier has a known result. */
static smf_input call_result(struct smf_body *body, const struct smf_ptx_function *callee,
                             size_t first_argument) {
    const struct smf_instruction *instruction = current(body);
    if (callee->result.root_count != 1)
        return SMF_UNKNOWN_INPUT;
    smf_input result = smf_registers_fixed(&body->module->registers, callee->result);
    uint32_t parameter = body->module->roots.items[callee->result.roots[0]]->parameter;
    if (!parameter)
        return result;
    size_t index = first_argument + parameter - 1;
    if (index >= instruction->operand_count)
        return SMF_UNKNOWN_INPUT;
    return compute(body, SMF_OP_THROUGH, 64, read(body, &instruction->operands[index], 64), result);
}

/* call (results), target, (arguments), where both lists are optional. */
static void call(struct smf_body *body) {
    struct smf_ptx_module *module = body->module;
    const struct smf_instruction *instruction = current(body);
    size_t target = 0;
    while (target < instruction->operand_count && instruction->operands[target].is_listed)
        target++;
    uint32_t index = 0;
    const struct smf_binding *binding = target < instruction->operand_count
                                            ? find(body, &instruction->operands[target], &index)
                                            : NULL;
    struct smf_ptx_function *callee = binding ? binding->function : NULL;
    SMF_PUSH(module->unit.arena, module->function->node->callees,
             callee ? callee->node : module->any_pointer_target);
    for (size_t i = target + 1; callee && i < instruction->operand_count; i++)
        SMF_PUSH(body->arena, body->arguments,
                 (struct smf_ptx_argument){read(body, &instruction->operands[i], 64),
                                           smf_ptx_parameter(module, callee, i - target - 1),
                                           smf_body_doubts(body)});
    if (target)
        write_results(body, callee ? call_result(body, callee, target + 1) : SMF_UNKNOWN_INPUT);
    module->function->may_end_thread |= callee && callee->may_end_thread;
}

static void add_other(struct smf_body *body) {
    const struct smf_instruction *instruction = current(body);
    struct smf_access access;
    if (smf_descriptor_operand(instruction->opcode, &access)) {
        for (size_t i = 0; i < instruction->operand_count; i++)
            if (instruction->operands[i].kind == SMF_OPERAND_NAME &&
                !instruction->operands[i].is_listed)
                add_use(body, &instruction->operands[i], SMF_DESCRIPTOR_SHIFT, access);
    } else {
        add_accesses(body);
    }
    write_results(body, SMF_UNKNOWN_INPUT);
}

static void note_symbols(struct smf_body *body) {
    const struct smf_instruction *instruction = current(body);
    for (size_t i = 0; i < instruction->operand_count; i++) {
        const struct smf_operand *operand = &instruction->operands[i];
        if (!operand->name.length ||
            (operand->name.start[0] == '%' && !body->module->has_percent_symbols))
            continue;
        uint32_t index = 0;
        const struct smf_binding *binding = find(body, operand, &index);
        if (binding)
            note_symbol(body, binding);
    }
}

void smf_body_add_instruction(struct smf_body *body) {
    enum smf_action action = body->meaning->action;
    if (action != SMF_CALLS && action != SMF_BRANCHES && action != SMF_DOES_NOTHING)
        note_symbols(body);
    switch (action) {
    case SMF_COPIES:
    case SMF_MOVES:
    case SMF_NARROWS:
        write_results(body, copy(body));
        break;
    case SMF_COMPUTES:
    case SMF_MULTIPLIES_AND_ADDS:
    case SMF_EXTRACTS_BITS:
        write_results(body, arithmetic(body));
        break;
    case SMF_FORGETS:
        write_results(body, SMF_UNKNOWN_INPUT);
        break;
    case SMF_LOADS:
        write_results(body, load(body));
        break;
    case SMF_STORES:
        store(body);
        break;
    case SMF_CALLS:
        call(body);
        break;
    case SMF_DOES_OTHER:
        add_other(body);
        break;
    default:
        break;
    }
}
