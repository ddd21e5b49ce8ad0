/* What each instruction does to the registers, and which of its operands may be accesses. */
#include "ptx/body.h"

static const struct smf_instruction *current(const struct smf_body *body) {
    return &body->module->input->instruction;
}

static smf_step_input constant(struct smf_body *body, int64_t number, unsigned bits) {
    return smf_registers_constant(&body->module->registers, smf_sign_extend(number, bits));
}

static smf_step_input step(struct smf_body *body, enum smf_step_kind kind, unsigned detail,
                           struct smf_width width, smf_step_input a, smf_step_input b) {
    return smf_registers_compute(&body->module->registers,
                                 (struct smf_ptx_step){(uint8_t)kind, (uint8_t)detail, width}, a,
                                 b);
}

static smf_step_input compute(struct smf_body *body, enum smf_operation operation, unsigned bits,
                              smf_step_input a, smf_step_input b) {
    return step(body, SMF_STEP_COMPUTE, operation, (struct smf_width){.bits = (uint8_t)bits}, a, b);
}

static smf_step_input convert(struct smf_body *body, unsigned from, unsigned to,
                              smf_step_input input) {
    return step(body, SMF_STEP_CONVERT, to, (struct smf_width){.bits = (uint8_t)from}, input,
                input);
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
    declared->variable->used = body->has_met_shared = true;
    if (declared->last_user != module->function)
        SMF_PUSH(module->unit.arena, module->function->node->variables, declared->variable);
    declared->last_user = module->function;
}

/* What the operand's name stands for, without any number added to it. */
static smf_step_input read_name(struct smf_body *body, const struct smf_operand *operand) {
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

static bool is_index(struct smf_text name) {
    return smf_text_is(name, "%tid") || smf_text_is(name, "%ctaid") || smf_text_is(name, "%laneid");
}

static smf_step_input read(struct smf_body *body, const struct smf_operand *operand,
                           unsigned bits) {
    if (operand->kind == SMF_OPERAND_NUMBER)
        return constant(body, operand->number, bits);
    smf_step_input input =
        operand->kind == SMF_OPERAND_OTHER ? SMF_UNKNOWN_INPUT : read_name(body, operand);
    if (input == SMF_UNKNOWN_INPUT)
        return is_index(operand->name) && !operand->number ? SMF_INDEX_INPUT : input;
    if (operand->kind == SMF_OPERAND_ADDRESS && !operand->offset_is_known)
        return compute(body, SMF_INT_ADD, 64, input, SMF_UNKNOWN_INPUT);
    return operand->number ? compute(body, SMF_INT_ADD, 64, input,
                                     constant(body, added_bytes(body, operand), 64))
                           : input;
}

static void write(struct smf_body *body, const struct smf_operand *operand, smf_step_input input) {
    uint32_t index = 0;
    const struct smf_binding *binding = find(body, operand, &index);
    if (binding && binding->kind == SMF_BOUND_REGISTER)
        smf_registers_write(&body->module->registers, index, input, current(body)->is_predicated);
}

/* The first gets `input`, and any others in the same braces an unknown value. */
static void write_results(struct smf_body *body, smf_step_input input) {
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

static smf_step_input read_source(struct smf_body *body, unsigned position) {
    return read(body, operand_at(current(body), position), body->form->type.bits);
}

static bool is_integer(struct smf_type type) {
    return type.kind != SMF_TYPE_FLOAT && type.kind != SMF_TYPE_OTHER && type.bits &&
           type.bits <= 64;
}

/* It may pack two halves, or unpack the lowest part. */
static smf_step_input move(struct smf_body *body) {
    const struct smf_instruction *instruction = current(body);
    unsigned bits = body->form->type.bits;
    smf_step_input low = read_source(body, 1);
    if (instruction->operand_count == 2)
        return low;
    if (instruction->operand_count != 3 || !is_integer(body->form->type) || bits < 32)
        return SMF_UNKNOWN_INPUT;
    if (instruction->operands[0].is_listed)
        return convert(body, bits, bits / 2, low);
    smf_step_input high =
        compute(body, SMF_INT_SHL, bits, read(body, &instruction->operands[2], bits),
                constant(body, bits / 2, bits));
    return compute(body, SMF_INT_OR, bits, convert(body, bits / 2, bits, low), high);
}

static smf_step_input arithmetic(struct smf_body *body) {
    const struct smf_instruction *instruction = current(body);
    enum smf_operation operation = body->form->operation;
    struct smf_width width = smf_form_width(body->form);
    smf_step_input a = read_source(body, 1);
    smf_step_input b =
        instruction->operand_count > 2 ? read_source(body, 2) : constant(body, 0, 64);
    if (operation == SMF_INT_MIN || operation == SMF_INT_MAX)
        return step(body, SMF_STEP_EITHER, 0, width, a, b);
    if (instruction->operand_count <= 3)
        return step(body, SMF_STEP_COMPUTE, operation, width, a, b);

    const struct smf_operand *third = operand_at(instruction, 3);
    if (operation == SMF_INT_MUL || operation == SMF_INT_MUL_WIDE) {
        unsigned bits =
            operation == SMF_INT_MUL ? width.bits : 2U * (width.bits < 32 ? width.bits : 32);
        smf_step_input product = step(body, SMF_STEP_COMPUTE, operation, width, a, b);
        return compute(body, SMF_INT_ADD, bits, product, read(body, third, bits));
    }
    if (operation != SMF_INT_BFE || width.is_signed || third->kind != SMF_OPERAND_NUMBER ||
        (uint64_t)third->number >= width.bits)
        return SMF_UNKNOWN_INPUT;
    smf_step_input shifted = compute(body, SMF_INT_SHR, width.bits, a, b);
    return compute(body, SMF_INT_AND, width.bits, shifted,
                   constant(body, (int64_t)smf_ones((uint64_t)third->number), 64));
}

/* For an instruction on registers alone. */
static smf_step_input result_of(struct smf_body *body) {
    const struct smf_form *form = body->form;
    if (form->action == SMF_DO_MOVE)
        return move(body);
    if (!is_integer(form->type) || !is_integer(form->first_type))
        return SMF_UNKNOWN_INPUT;
    if (form->action == SMF_DO_INTEGER)
        return arithmetic(body);
    smf_step_input a = read_source(body, 1);
    if (form->action == SMF_DO_CONVERT)
        return form->modifiers ? SMF_UNKNOWN_INPUT
                               : step(body, SMF_STEP_CONVERT, form->first_type.bits,
                                      smf_form_width(form), a, a);
    if (form->action == SMF_DO_SELECT)
        return step(body, SMF_STEP_EITHER, 0, smf_form_width(form), a, read_source(body, 2));
    if (form->action == SMF_DO_COMPARE)
        return form->operation ? SMF_UNKNOWN_INPUT
                               : step(body, SMF_STEP_COMPARE, form->comparison,
                                      smf_form_width(form), a, read_source(body, 2));
    return a;
}

static struct smf_ptx_moment moment(struct smf_body *body) {
    const struct smf_instruction *instruction = current(body);
    if (!instruction->is_predicated)
        return (struct smf_ptx_moment){.position = body->position};
    smf_step_input guard = read_name(body, &(struct smf_operand){.name = instruction->guard});
    return (struct smf_ptx_moment){body->position, guard, instruction->is_negated};
}

static void add_use(struct smf_body *body, const struct smf_operand *operand,
                    const struct smf_table_row *described, struct smf_traced_access access) {
    struct smf_ptx_module *module = body->module;
    smf_step_input input = read_name(body, operand);
    if (input != SMF_UNKNOWN_INPUT)
        SMF_PUSH(
            module->unit.arena, body->uses,
            (struct smf_ptx_use){input,
                                 moment(body),
                                 described,
                                 access,
                                 {current(body)->start, module->function, body->statements.source},
                                 0});
}

static bool names_shared_space(const struct smf_form *form) {
    for (size_t i = 0; i < SMF_COUNT(form->spaces); i++)
        if (form->spaces[i] == SMF_IN_SHARED || form->spaces[i] == SMF_IN_CLUSTER)
            return true;
    return false;
}

static void add_accesses(struct smf_body *body) {
    const struct smf_instruction *instruction = current(body);
    for (size_t i = 0; i < instruction->operand_count; i++) {
        const struct smf_operand *operand = &instruction->operands[i];
        if (operand->kind != SMF_OPERAND_ADDRESS)
            continue;
        struct smf_traced_access access = smf_instruction_access(instruction, body->form, i);
        uint32_t used = body->statements.used_bytes;
        uint64_t used_size = used ? (uint64_t)(32 - __builtin_clz(used)) : UINT64_MAX;
        if (body->form->action == SMF_DO_LOAD && used_size < access.size)
            access.size = used_size;
        access.offset = smf_written_offset(operand);
        if (operand->is_subscript && operand->offset_is_known)
            access.offset.constant = added_bytes(body, operand);
        if (access.effects == SMF_ESCAPES && body->module->has_sized_extern)
            add_use(body, operand, NULL, access);
        if (!(access.effects & (SMF_READS | SMF_WRITES)))
            continue;
        add_use(body, operand, NULL, access);
        if (names_shared_space(body->form))
            smf_body_count_access(body, instruction->start);
    }
}

/* For an instruction that takes its inputs where the data flow does not follow them. Only a sized
 * extern needs that to be known. */
static void add_escapes(struct smf_body *body) {
    const struct smf_instruction *instruction = current(body);
    for (size_t i = 0; body->module->has_sized_extern && i < instruction->operand_count; i++)
        if (instruction->operands[i].position && instruction->operands[i].kind == SMF_OPERAND_NAME)
            add_use(body, &instruction->operands[i], NULL,
                    smf_access_of((struct smf_demand){.align = 1}));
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

static smf_step_input load(struct smf_body *body) {
    const struct smf_instruction *instruction = current(body);
    const struct smf_operand *address = operand_at(instruction, 1);
    enum smf_state_space space = body->form->spaces[0];
    uint32_t index = 0;
    if (space == SMF_IN_PARAMETER) {
        bool is_whole =
            !address->number && is_integer(body->form->type) && body->form->type.bits >= 32;
        return is_whole ? read_name(body, address) : SMF_UNKNOWN_INPUT;
    }
    if (find_stack_slot(body, address, &index)) {
        smf_step_input held = smf_registers_read(&body->module->registers, index);
        return step(body, SMF_STEP_RELOAD, 0, (struct smf_width){0}, held, held);
    }
    if (space <= SMF_IN_CLUSTER)
        add_accesses(body);
    return SMF_UNKNOWN_INPUT;
}

static void add_store(struct smf_body *body) {
    size_t count = body->uses.count;
    add_accesses(body);
    if (body->uses.count > count)
        body->uses.items[count].stored = read(body, operand_at(current(body), 1), 64);
}

static void store(struct smf_body *body) {
    const struct smf_instruction *instruction = current(body);
    const struct smf_operand *address = operand_at(instruction, 0);
    enum smf_state_space space = body->form->spaces[0];
    uint32_t index = 0;
    if (space == SMF_IN_PARAMETER && !address->number) {
        write(body, address, read(body, operand_at(instruction, 1), 64));
        return;
    }
    add_escapes(body);
    if (find_stack_slot(body, address, &index))
        smf_registers_write(&body->module->registers, index,
                            read(body, operand_at(instruction, 1), 64), instruction->is_predicated);
    else if (space <= SMF_IN_CLUSTER)
        add_store(body);
}

/* call (results), target, (arguments), where both lists are optional. */
static void add_call(struct smf_body *body, struct smf_ptx_transfer *call) {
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
    body->has_met_shared |=
        callee && (callee->node->variables.count || callee->node->callees.count ||
                   (callee->is_pending && !smf_is_built_in(callee->node->name)));
    if (!callee || smf_is_built_in(callee->node->name))
        add_escapes(body);
    call->callee = callee;
    call->first_argument = body->arguments.count;
    for (size_t i = target + 1; i < instruction->operand_count; i++, call->argument_count++)
        SMF_PUSH(module->unit.arena, body->arguments, read(body, &instruction->operands[i], 64));
    if (target) {
        call->result = smf_registers_result(&module->registers);
        write_results(body, call->result);
    }
}

static void add_transfer(struct smf_body *body) {
    struct smf_ptx_transfer transfer = {.action = body->form->action, .moment = moment(body)};
    if (transfer.action == SMF_DO_CALL)
        add_call(body, &transfer);
    if (transfer.action == SMF_DO_BRANCH) {
        transfer.label_name = operand_at(current(body), 0)->name;
        transfer.scope = transfer.label_name.length ? body->statements.scope : NULL;
    }
    SMF_PUSH(body->module->unit.arena, body->transfers, transfer);
    body->position++;
}

static void add_descriptors(struct smf_body *body) {
    const struct smf_instruction *instruction = current(body);
    smf_body_count_access(body, instruction->start);
    for (size_t i = 0; i < instruction->operand_count; i++)
        if (instruction->operands[i].kind == SMF_OPERAND_NAME &&
            !instruction->operands[i].is_listed)
            add_use(body, &instruction->operands[i], body->form->row,
                    (struct smf_traced_access){0});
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
    enum smf_action action = body->form->action;
    if (action >= SMF_DO_BRANCH && action <= SMF_DO_TRAP) {
        add_transfer(body);
        return;
    }
    /* Neither can name a shared variable or a function, and parameters have long names. */
    if (action != SMF_DO_FLOAT &&
        (action != SMF_DO_LOAD || body->form->spaces[0] != SMF_IN_PARAMETER))
        note_symbols(body);
    if (body->is_skimming)
        return;
    switch (action) {
    case SMF_DO_INTEGER:
    case SMF_DO_MOVE:
    case SMF_DO_CONVERT:
    case SMF_DO_COMPARE:
    case SMF_DO_SELECT:
    case SMF_DO_CONVERT_ADDRESS:
    case SMF_DO_MAP_ADDRESS:
        write_results(body, result_of(body));
        break;
    case SMF_DO_FLOAT:
        write_results(body, SMF_UNKNOWN_INPUT);
        break;
    case SMF_DO_LOAD:
        write_results(body, load(body));
        break;
    case SMF_DO_STORE:
        store(body);
        break;
    default:
        add_escapes(body);
        if (smf_form_takes_descriptors(body->form))
            add_descriptors(body);
        else
            add_accesses(body);
        write_results(body, SMF_UNKNOWN_INPUT);
    }
}
