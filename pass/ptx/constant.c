#include "ptx/constant.h"

/* Bounds the recursion; a deeper expression counts as not constant. */
enum { DEEPEST_EXPRESSION = 64 };

static bool read_expression(struct smf_lexer *lexer, int least_precedence, unsigned depth,
                            uint64_t *value);

static bool read_factor(struct smf_lexer *lexer, unsigned depth, uint64_t *value) {
    int kind = lexer->kind;
    if (smf_lexer_integer(lexer, value)) {
        smf_lexer_next(lexer);
        return true;
    }
    if (depth > DEEPEST_EXPRESSION || (kind != '(' && kind != '+' && kind != '-' && kind != '~'))
        return false;
    smf_lexer_next(lexer);
    if (kind == '(')
        return read_expression(lexer, 1, depth + 1, value) && smf_lexer_accept(lexer, ')');
    if (!read_factor(lexer, depth + 1, value))
        return false;
    if (kind != '+')
        *value = ~*value + (kind == '-');
    return true;
}

static int precedence_of(int kind) {
    if (kind == '*' || kind == '/')
        return 3;
    if (kind == '+' || kind == '-')
        return 2;
    return kind == '<' || kind == '>';
}

static bool apply(int operation, uint64_t *left, uint64_t right) {
    if (operation == '+')
        *left += right;
    else if (operation == '-')
        *left -= right;
    else if (operation == '*')
        *left *= right;
    else if (operation == '/' && (int64_t)right > 0)
        *left = (uint64_t)((int64_t)*left / (int64_t)right);
    else if (operation == '<' && right < 64)
        *left <<= right;
    else if (operation == '>' && right < 64)
        *left = (uint64_t)((int64_t)*left >> right);
    else
        return false;
    return true;
}

static bool read_expression(struct smf_lexer *lexer, int least_precedence, unsigned depth,
                            uint64_t *value) {
    if (!read_factor(lexer, depth, value))
        return false;
    while (precedence_of(lexer->kind) >= least_precedence) {
        int operation = lexer->kind;
        int precedence = precedence_of(operation);
        uint64_t right = 0;
        smf_lexer_next(lexer);
        if ((precedence == 1 && !smf_lexer_accept(lexer, operation)) ||
            !read_expression(lexer, precedence + 1, depth + 1, &right) ||
            !apply(operation, value, right))
            return false;
    }
    return true;
}

bool smf_read_constant(struct smf_lexer *lexer, int64_t *value) {
    uint64_t bits = 0;
    char next = smf_lexer_peek(lexer);
    if ((next == ';' || next == ',' || next == ']') && smf_lexer_integer(lexer, &bits)) {
        smf_lexer_next(lexer);
    } else {
        struct smf_lexer before = *lexer;
        if (!read_expression(lexer, 1, 0, &bits)) {
            *lexer = before;
            return false;
        }
    }
    *value = (int64_t)bits;
    return true;
}

uint64_t smf_read_number(struct smf_lexer *lexer, uint64_t limit, const char *too_large) {
    uint64_t number = 0;
    if (!smf_lexer_integer(lexer, &number))
        smf_lexer_fail(lexer, "expected a number");
    else if (number > limit)
        smf_lexer_fail(lexer, too_large);
    smf_lexer_next(lexer);
    return lexer->error ? 0 : number;
}
