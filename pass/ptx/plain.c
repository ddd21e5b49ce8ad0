/* Compilers write nearly every instruction as in "@!p op.x {a, b}, [c+8], -1, 0f3F800000;". Those
 * are read here without tokens, to the same result as in instruction.c. Every scan ends at a
 * semicolon. */
#include "ptx/characters.h"
#include "ptx/instruction.h"

/* So many cannot overflow. */
enum { MOST_DIGITS = 18 };

static const char *skip_space(const char *at) {
    while (class_of(*at) == SPACE)
        at++;
    return at;
}

/* Each of these returns the end of what it has read, or NULL. */
static const char *read_decimal(const char *at, int64_t *number) {
    bool is_negative = *at == '-';
    const char *first = at + is_negative;
    int64_t magnitude = 0;
    for (at = first; class_of(*at) == DIGIT && at < first + MOST_DIGITS; at++)
        magnitude = (magnitude * 10) + (*at - '0');
    *number = is_negative ? -magnitude : magnitude;
    return at == first || (*first == '0' && magnitude) ? NULL : at;
}

static inline const char *read_name(const char *at, const char *end, struct smf_text *name) {
    *name = (struct smf_text){at, (size_t)(end_of_word(at, end) - at)};
    return *at == 'W' && smf_text_is(*name, "WARP_SZ") ? NULL : at + name->length;
}

static const char *read_operand(const char *at, const char *end, struct smf_operand *operand) {
    if (class_of(*at) == LETTER) {
        operand->kind = SMF_OPERAND_NAME;
        return read_name(at, end, &operand->name);
    }
    if (*at == '[' && class_of(at[1]) == LETTER) {
        operand->kind = SMF_OPERAND_ADDRESS;
        operand->offset_is_known = true;
        at = read_name(at + 1, end, &operand->name);
        if (at && *at == '+')
            at = read_decimal(at + 1, &operand->number);
        return at && *at == ']' ? at + 1 : NULL;
    }
    bool is_float = *at == '0' && (at[1] == 'f' || at[1] == 'd');
    operand->kind = is_float ? SMF_OPERAND_OTHER : SMF_OPERAND_NUMBER;
    return is_float ? end_of_word(at, end) : read_decimal(at, &operand->number);
}

/* Returns the semicolon. */
static const char *read_operands(const char *at, const char *end,
                                 struct smf_instruction *instruction) {
    bool is_listed = false;
    uint16_t position = 0;
    for (size_t count = 1; count <= SMF_MOST_OPERANDS; count++, at += 1 + (at[1] == ' ')) {
        if (*at == '{' && !is_listed) {
            is_listed = true;
            at++;
        }
        struct smf_operand *operand = &instruction->operands[count - 1];
        *operand = (struct smf_operand){.start = at, .is_listed = is_listed, .position = position};
        at = read_operand(at, end, operand);
        if (at && *at == '}' && is_listed) {
            is_listed = false;
            at++;
        }
        if (at && *at == '|' && operand->kind == SMF_OPERAND_NAME && !is_listed)
            continue;
        if (!at || *at != ',') {
            instruction->operand_count = count;
            return at && *at == ';' && !is_listed ? at : NULL;
        }
        position += !is_listed;
    }
    return NULL;
}

static const char *end_of_opcode(const char *at, const char *end) {
    for (; (size_t)(end - at) > sizeof(chunk); at += sizeof(chunk)) {
        chunk bytes = chunk_at(at);
        size_t count =
            leading_matches(in_word(bytes) | ((chunk)(bytes == '.') & in_word(chunk_at(at + 1))));
        if (count < sizeof(chunk))
            return at + count;
    }
    return NULL;
}

bool smf_read_plain_instruction(struct smf_lexer *lexer, struct smf_instruction *instruction) {
    const char *at = lexer->token.start + (lexer->kind == ';');
    if (at >= lexer->last_semicolon)
        return false;
    instruction->start = at = skip_space(at);
    instruction->is_predicated = *at == '@';
    if (instruction->is_predicated) {
        instruction->is_negated = at[1] == '!';
        at += 1 + instruction->is_negated;
        at = class_of(*at) == LETTER ? read_name(at, lexer->end, &instruction->guard) : NULL;
        if (!at)
            return false;
        at = skip_space(at);
    }
    const char *after = class_of(*at) == LETTER ? end_of_opcode(at, lexer->end) : NULL;
    const char *semicolon =
        after ? read_operands(skip_space(after), lexer->end, instruction) : NULL;
    if (!semicolon)
        return false;
    instruction->opcode = (struct smf_spelling){at, (size_t)(after - at)};
    lexer->kind = ';';
    lexer->token = (struct smf_text){semicolon, 1};
    return true;
}
