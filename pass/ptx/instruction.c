#include "ptx/instruction.h"

#include "ptx/constant.h"

static struct smf_operand *add_operand(struct smf_lexer *lexer, struct smf_instruction *instruction,
                                       size_t position) {
    if (instruction->operand_count == SMF_MOST_OPERANDS) {
        smf_lexer_fail(lexer, "an instruction can have at most 1024 operands");
        instruction->operand_count--;
    }
    struct smf_operand *operand = &instruction->operands[instruction->operand_count++];
    *operand = (struct smf_operand){
        .start = lexer->token.start, .kind = SMF_OPERAND_OTHER, .position = (uint16_t)position};
    return operand;
}

static bool is_opener(int kind) {
    return kind == '[' || kind == '{' || kind == '(';
}

static bool is_closer(int kind) {
    return kind == ']' || kind == '}' || kind == ')';
}

static bool ends_operand(int kind) {
    return kind == ',' || kind == ';' || kind == '|' || kind == SMF_TOKEN_END || is_closer(kind);
}

/* Passes over what this reader has no use for, with `depth` brackets open. */
static void skip_rest(struct smf_lexer *lexer, struct smf_operand *operand, size_t depth) {
    bool after_value = false;
    /* Only after a name does | start a second result; otherwise it is an operator, as % is. */
    while (depth ? lexer->kind != ';' && lexer->kind != SMF_TOKEN_END
                 : !ends_operand(lexer->kind) || (lexer->kind == '|' && !operand->name.length)) {
        bool is_name = lexer->kind == SMF_TOKEN_NAME && !smf_text_is(lexer->token, "%");
        bool is_value = is_name || lexer->kind == SMF_TOKEN_NUMBER;
        if (is_value && after_value)
            smf_lexer_fail(lexer, "expected ',' or ';' before this");
        after_value = is_value;
        if (is_name && !operand->name.length)
            operand->name = lexer->token;
        depth += is_opener(lexer->kind);
        depth -= is_closer(lexer->kind);
        smf_lexer_next(lexer);
    }
    if (depth)
        smf_lexer_fail(lexer, "a bracket is still open here");
}

/* An optional name, and an optional constant added to it. */
static bool read_sum(struct smf_lexer *lexer, struct smf_operand *operand) {
    if (lexer->kind == SMF_TOKEN_NAME && !smf_lexer_at_warp_size(lexer)) {
        operand->name = smf_lexer_take(lexer);
        if (lexer->kind != '+' && lexer->kind != '-')
            return true;
    }
    return smf_read_constant(lexer, &operand->number);
}

static void read_address(struct smf_lexer *lexer, struct smf_operand *operand) {
    operand->kind = SMF_OPERAND_ADDRESS;
    smf_lexer_next(lexer);
    bool is_read = operand->is_subscript ? smf_read_constant(lexer, &operand->number)
                                         : read_sum(lexer, operand);
    operand->offset_is_known = is_read && lexer->kind == ']';
    size_t depth = !smf_lexer_accept(lexer, ']');
    if (depth || !ends_operand(lexer->kind))
        skip_rest(lexer, operand, depth);
}

static void read_operand(struct smf_lexer *lexer, struct smf_operand *operand) {
    if (lexer->kind == '[') {
        read_address(lexer, operand);
        return;
    }
    const char *start = lexer->token.start;
    bool is_read = read_sum(lexer, operand);
    if (is_read && ends_operand(lexer->kind)) {
        operand->kind = operand->name.length ? SMF_OPERAND_NAME : SMF_OPERAND_NUMBER;
    } else if (is_read && lexer->kind == '[' && operand->name.length) {
        operand->is_subscript = true;
        read_address(lexer, operand);
    } else if (is_read && (lexer->kind == SMF_TOKEN_NAME || lexer->kind == '@')) {
        smf_lexer_fail(lexer, "expected ',' or ';' before this");
    } else {
        skip_rest(lexer, operand, 0);
    }
    if (lexer->token.start == start)
        smf_lexer_fail(lexer, "expected an operand");
}

static void read_list(struct smf_lexer *lexer, struct smf_instruction *instruction,
                      size_t position) {
    int closer = lexer->kind == '{' ? '}' : ')';
    smf_lexer_next(lexer);
    if (lexer->kind != closer) {
        do {
            struct smf_operand *operand = add_operand(lexer, instruction, position);
            operand->is_listed = true;
            read_operand(lexer, operand);
        } while (smf_lexer_accept(lexer, ','));
    }
    smf_lexer_expect(lexer, closer, closer == '}' ? "expected '}'" : "expected ')'");
}

static void read_operands(struct smf_lexer *lexer, struct smf_instruction *instruction) {
    size_t position = 0;
    do {
        if (lexer->kind == '{' ||
            (lexer->kind == '(' && smf_spelling_is(instruction->opcode, "call")))
            read_list(lexer, instruction, position);
        else
            read_operand(lexer, add_operand(lexer, instruction, position));
        position += lexer->kind == ',';
    } while (smf_lexer_accept(lexer, ',') || smf_lexer_accept(lexer, '|'));
}

static void join_spaced_modifiers(struct smf_lexer *lexer, struct smf_instruction *instruction) {
    size_t length = 0;
    struct smf_text part = {instruction->opcode.text, instruction->opcode.length};
    do {
        if (part.length <= sizeof instruction->spaced_opcode - length) {
            memcpy(instruction->spaced_opcode + length, part.start, part.length);
            length += part.length;
        }
        part = lexer->token;
    } while (smf_lexer_accept(lexer, SMF_TOKEN_DIRECTIVE));
    instruction->opcode = (struct smf_spelling){instruction->spaced_opcode, length};
}

bool smf_read_instruction(struct smf_lexer *lexer, struct smf_instruction *instruction) {
    instruction->start = lexer->token.start;
    instruction->operand_count = 0;
    instruction->is_predicated = smf_lexer_accept(lexer, '@');
    if (instruction->is_predicated) {
        instruction->is_negated = smf_lexer_accept(lexer, '!');
        instruction->guard = lexer->token;
        smf_lexer_accept(lexer, '-'); /* inline assembly with a constant for its predicate */
        if (!smf_lexer_accept(lexer, SMF_TOKEN_NUMBER))
            smf_lexer_expect(lexer, SMF_TOKEN_NAME, "expected a predicate");
    }
    if (lexer->kind != SMF_TOKEN_NAME) {
        smf_lexer_fail(lexer, "expected an instruction");
        return false;
    }
    smf_lexer_take_modifiers(lexer);
    struct smf_text opcode = smf_lexer_take(lexer);
    instruction->opcode = (struct smf_spelling){opcode.start, opcode.length};
    if (smf_lexer_accept(lexer, ':'))
        return false;
    if (lexer->kind == SMF_TOKEN_DIRECTIVE)
        join_spaced_modifiers(lexer, instruction);
    if (lexer->kind != ';')
        read_operands(lexer, instruction);
    return smf_lexer_expect(lexer, ';', "expected ';' after the instruction");
}

bool smf_next_loose_instruction(struct smf_lexer *lexer, struct smf_instruction *instruction) {
    while (lexer->kind != SMF_TOKEN_END) {
        if (lexer->kind == SMF_TOKEN_DIRECTIVE) {
            while (lexer->kind != ';' && lexer->kind != SMF_TOKEN_END)
                smf_lexer_next(lexer);
        } else if (lexer->kind != SMF_TOKEN_NAME && lexer->kind != '@') {
            smf_lexer_next(lexer);
        } else if (smf_read_instruction(lexer, instruction)) {
            return true;
        }
    }
    return false;
}

static uint64_t byte_count(const struct smf_instruction *instruction) {
    for (size_t i = 1; i < instruction->operand_count; i++) {
        const struct smf_operand *operand = &instruction->operands[i];
        if (operand->kind != SMF_OPERAND_ADDRESS && operand[-1].kind == SMF_OPERAND_ADDRESS)
            return operand->kind == SMF_OPERAND_NUMBER && operand->number > 0
                       ? (uint64_t)operand->number
                       : 0;
    }
    return 0;
}

struct smf_traced_access smf_instruction_access(const struct smf_instruction *instruction,
                                                const struct smf_form *form, size_t index) {
    unsigned earlier = 0;
    for (size_t i = 0; i < index; i++)
        earlier += instruction->operands[i].kind == SMF_OPERAND_ADDRESS;
    return smf_access_of(smf_form_demand(form, earlier, byte_count(instruction)));
}
