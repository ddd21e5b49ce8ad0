/* Resolves an instruction's operands. */
#include "ptx/decoder.h"

static struct smf_term special_register(struct smf_text name, char component) {
    static const char *const vectors[] = {"%tid",       "%ntid",          "%ctaid",
                                          "%nctaid",    "%cluster_ctaid", "%cluster_nctaid",
                                          "%clusterid", "%nclusterid"};
    static const char *const scalars[] = {"%laneid",
                                          "%warpid",
                                          "%lanemask_eq",
                                          "%lanemask_lt",
                                          "%lanemask_le",
                                          "%lanemask_gt",
                                          "%lanemask_ge",
                                          "%cluster_ctarank",
                                          "%cluster_nctarank",
                                          "%dynamic_smem_size",
                                          "%reserved_smem_offset_1"};
    for (uint32_t i = 0; component >= 'x' && component <= 'z' && i < SMF_COUNT(vectors); i++)
        if (smf_text_is(name, vectors[i]))
            return (struct smf_term){.kind = SMF_TERM_SPECIAL,
                                     .index = (3 * i) + (uint32_t)(component - 'x')};
    for (uint32_t i = 0; i < SMF_COUNT(scalars); i++)
        if (smf_text_is(name, scalars[i]))
            return (struct smf_term){.kind = SMF_TERM_SPECIAL, .index = SMF_LANEID + i};
    return (struct smf_term){0};
}

static uint32_t number_function(struct smf_program *program, const struct smf_function *function) {
    struct smf_arena *arena = program->module->unit.arena;
    void **slot = smf_map_slot(arena, &program->function_numbers, function);
    if (!*slot) {
        uint32_t *number = SMF_NEW(arena, uint32_t);
        *number = (uint32_t)program->functions.count;
        *slot = number;
        SMF_PUSH(arena, program->functions, function);
    }
    return *(const uint32_t *)*slot;
}

static struct smf_declared resolve(struct smf_decoder *decoder, struct smf_text name) {
    uint32_t index = 0;
    const struct smf_binding *binding = smf_scope_find(&decoder->scopes, name, &index);
    if (binding && binding->variable)
        return (struct smf_declared){
            {.kind = SMF_TERM_SHARED, .index = (uint32_t)binding->variable->variable->index},
            binding->variable->element_size};
    if (binding && binding->function)
        return (struct smf_declared){
            .term = {.kind = SMF_TERM_FUNCTION,
                     .index = number_function(decoder->program, binding->function->node)}};
    if (binding && binding->first_register && binding->first_register < decoder->declared.count) {
        struct smf_declared declared = decoder->declared.items[binding->first_register];
        declared.term.index += index - binding->first_register;
        return declared;
    }
    if (smf_text_is(name, "WARP_SZ"))
        return (struct smf_declared){.term = {.kind = SMF_TERM_NUMBER, .number = 32}};
    if (*name.start == '%' || smf_text_is(name, "_"))
        return (struct smf_declared){.term = special_register(name, 0)};
    return (struct smf_declared){
        .term = {.kind = SMF_TERM_GLOBAL,
                 .index = (uint32_t)smf_hash_bytes(name.start, name.length) & 0xfff}};
}

/* 0f and eight digits, or 0d and sixteen. */
static struct smf_term float_literal(struct smf_text token, const struct smf_form *form) {
    int letter = token.length > 2 ? token.start[1] | 0x20 : 0;
    size_t digits = letter == 'f' ? 8 : 16;
    if ((letter != 'f' && letter != 'd') || token.length != 2 + digits ||
        (form->type.kind == SMF_TYPE_FLOAT && form->type.bits != 4 * digits))
        return (struct smf_term){0};
    uint64_t bits = 0;
    for (size_t i = 2; i < token.length; i++)
        bits = bits << 4 | (uint64_t)((token.start[i] & 15) + (token.start[i] > '9' ? 9 : 0));
    return (struct smf_term){.kind = SMF_TERM_NUMBER, .number = (int64_t)bits};
}

/* What the instruction's reader passed over: !p, %tid.x, or a floating-point literal. */
static struct smf_term read_other(struct smf_decoder *decoder, const char *start,
                                  const struct smf_form *form) {
    struct smf_lexer lexer = decoder->lexer;
    smf_lexer_resume(&lexer, start);
    bool is_negated = smf_lexer_accept(&lexer, '!');
    int kind = lexer.kind;
    struct smf_text token = smf_lexer_take(&lexer);
    if (kind == SMF_TOKEN_NUMBER)
        return float_literal(token, form);
    if (kind != SMF_TOKEN_NAME)
        return (struct smf_term){0};
    if (lexer.kind == SMF_TOKEN_DIRECTIVE)
        return special_register(token, lexer.token.start[1]);
    struct smf_term term = is_negated ? resolve(decoder, token).term : (struct smf_term){0};
    term.is_negated = is_negated;
    return term;
}

static struct smf_term decode_operand(struct smf_decoder *decoder,
                                      const struct smf_operand *operand,
                                      const struct smf_form *form) {
    struct smf_term term = {.kind = SMF_TERM_NUMBER, .number = operand->number};
    bool is_address = operand->kind == SMF_OPERAND_ADDRESS;
    if (operand->kind == SMF_OPERAND_OTHER) {
        term = read_other(decoder, operand->start, form);
    } else if (operand->name.length) {
        struct smf_declared named = resolve(decoder, operand->name);
        uint64_t scale = operand->is_subscript ? named.element_size : 1;
        term = named.term;
        term.number = (int64_t)((uint64_t)term.number + ((uint64_t)operand->number * scale));
    }
    /* A tensor map or a texture is followed by its coordinates. */
    if (is_address && !operand->offset_is_known && form->action != SMF_DO_TENSOR_COPY)
        term = (struct smf_term){0};
    term.is_address = is_address;
    term.is_listed = operand->is_listed;
    term.position = operand->position;
    return term;
}

static struct smf_term decode_guard(struct smf_decoder *decoder,
                                    const struct smf_instruction *instruction) {
    struct smf_term guard = resolve(decoder, instruction->guard).term;
    if (guard.kind != SMF_TERM_REGISTER)
        decoder->code->obstacle = "a guard is not a register";
    guard.is_negated = instruction->is_negated;
    return guard;
}

static bool has_results(const struct smf_op *op) {
    switch (op->form->action) {
    case SMF_DO_NOTHING:
    case SMF_DO_BRANCH:
    case SMF_DO_BRANCH_INDEXED:
    case SMF_DO_WARP_BARRIER:
    case SMF_DO_ASYNC_GROUP:
        return false;
    case SMF_DO_BARRIER:
        return op->form->operation != SMF_INT_NONE;
    case SMF_DO_CALL:
    case SMF_DO_TCGEN05:
        return op->terms[0].is_listed;
    default:
        return !op->terms[0].is_address;
    }
}

static void add_jump(struct smf_decoder *decoder, struct smf_term *term, struct smf_text label) {
    term->kind = SMF_TERM_LABEL;
    SMF_PUSH(decoder->arena, decoder->jumps,
             (struct smf_jump){term, label, decoder->statements.scope});
}

static void decode_branch(struct smf_decoder *decoder, const struct smf_instruction *instruction,
                          struct smf_op *op) {
    bool is_indexed = op->form->action == SMF_DO_BRANCH_INDEXED;
    const struct smf_operand *last = &instruction->operands[is_indexed];
    bool is_whole = instruction->operand_count == 1U + is_indexed && last->name.length;
    const struct smf_label *list =
        is_whole && is_indexed ? smf_find_label(decoder->statements.scope, last->name) : NULL;
    if (!is_whole || (is_indexed && (!list || !list->targets.count))) {
        decoder->code->obstacle = "a branch has no target";
        return;
    }
    op->term_count = 1 + (list ? (uint32_t)list->targets.count : 0);
    op->terms = smf_alloc(decoder->arena, op->term_count, sizeof *op->terms);
    if (!list) {
        add_jump(decoder, op->terms, last->name);
        return;
    }
    op->terms[0] = decode_operand(decoder, instruction->operands, op->form);
    for (size_t i = 0; i < list->targets.count; i++)
        add_jump(decoder, &op->terms[i + 1], list->targets.items[i]);
}

void smf_decode_terms(struct smf_decoder *decoder, const struct smf_instruction *instruction,
                      struct smf_op *op) {
    if (instruction->is_predicated)
        op->guard = decode_guard(decoder, instruction);
    if (op->form->action == SMF_DO_BRANCH || op->form->action == SMF_DO_BRANCH_INDEXED) {
        decode_branch(decoder, instruction, op);
        return;
    }
    op->term_count = (uint32_t)instruction->operand_count;
    op->terms = smf_alloc(decoder->arena, op->term_count, sizeof *op->terms);
    for (size_t i = 0; i < op->term_count; i++)
        op->terms[i] = decode_operand(decoder, &instruction->operands[i], op->form);
    if (op->term_count && has_results(op))
        while (op->result_count < op->term_count && !op->terms[op->result_count].position)
            op->result_count++;
}
