#include "ptx/constant.h"

/* Bounds the recursion; a deeper expression counts as not constant. */
enum { DEEPEST_EXPRESSION = 64 };

/* A .s64 or a .u64. Where the manual and ptxas give a result different types, ptxas counts. */
struct integer {
    uint64_t bits;
    bool is_unsigned;
};

/* They are tried in this order, so a mark comes before any that it starts with. */
enum constant_operation {
    MULTIPLY,
    DIVIDE,
    REMAINDER,
    ADD,
    SUBTRACT,
    SHIFT_LEFT,
    SHIFT_RIGHT,
    AT_MOST,
    AT_LEAST,
    LESS,
    GREATER,
    EQUAL,
    UNEQUAL,
    BOTH,
    EITHER,
    AND,
    XOR,
    OR,
    NO_OPERATION,
};

/* A spelling comes before any that it starts with. */
static const struct {
    char spelling[3];
    int precedence;
} operators[] = {
    [MULTIPLY] = {"*", 10},    [DIVIDE] = {"/", 10},  [REMAINDER] = {"%", 10},
    [ADD] = {"+", 9},          [SUBTRACT] = {"-", 9}, [SHIFT_LEFT] = {"<<", 8},
    [SHIFT_RIGHT] = {">>", 8}, [AT_MOST] = {"<=", 7}, [AT_LEAST] = {">=", 7},
    [LESS] = {"<", 7},         [GREATER] = {">", 7},  [EQUAL] = {"==", 6},
    [UNEQUAL] = {"!=", 6},     [BOTH] = {"&&", 2},    [EITHER] = {"||", 1},
    [AND] = {"&", 5},          [XOR] = {"^", 4},      [OR] = {"|", 3},
    [NO_OPERATION] = {"", 0},
};

static bool read_expression(struct smf_lexer *lexer, unsigned depth, struct integer *value);
static bool read_factor(struct smf_lexer *lexer, unsigned depth, struct integer *value);

/* After the parenthesis: a cast, or an expression. */
static bool read_parenthesis(struct smf_lexer *lexer, unsigned depth, struct integer *value) {
    bool is_unsigned = smf_text_is(lexer->token, ".u64");
    if (!is_unsigned && !smf_text_is(lexer->token, ".s64"))
        return read_expression(lexer, depth, value) && smf_lexer_accept(lexer, ')');
    smf_lexer_next(lexer);
    if (!smf_lexer_accept(lexer, ')') || !read_factor(lexer, depth, value))
        return false;
    value->is_unsigned = is_unsigned;
    return true;
}

static bool read_factor(struct smf_lexer *lexer, unsigned depth, struct integer *value) {
    int kind = lexer->kind;
    if (smf_lexer_integer(lexer, &value->bits)) {
        struct smf_text literal = smf_lexer_take(lexer);
        value->is_unsigned = value->bits > INT64_MAX || literal.start[literal.length - 1] == 'U';
        return true;
    }
    if (depth > DEEPEST_EXPRESSION || kind >= SMF_TOKEN_END || !strchr("(+-~!", kind))
        return false;
    smf_lexer_next(lexer);
    if (kind == '(')
        return read_parenthesis(lexer, depth + 1, value);
    if (!read_factor(lexer, depth + 1, value))
        return false;
    if (kind == '-')
        value->bits = -value->bits;
    else if (kind == '~')
        *value = (struct integer){~value->bits, true};
    else if (kind == '!')
        *value = (struct integer){!value->bits, false};
    return true;
}

/* The lexer gives each mark by itself, and % as a name. */
static enum constant_operation operation_at(const struct smf_lexer *lexer) {
    if (lexer->token.length != 1)
        return NO_OPERATION;
    enum constant_operation operation = 0;
    for (; operation < NO_OPERATION; operation++) {
        const char *spelling = operators[operation].spelling;
        if (spelling[0] == lexer->token.start[0] &&
            (!spelling[1] || spelling[1] == smf_lexer_peek(lexer)))
            break;
    }
    return operation;
}

static bool is_less(struct integer left, struct integer right) {
    return left.is_unsigned || right.is_unsigned ? left.bits < right.bits
                                                 : (int64_t)left.bits < (int64_t)right.bits;
}

/* The divisor is not zero. */
static uint64_t quotient(struct integer left, struct integer right) {
    if (left.is_unsigned || right.is_unsigned)
        return left.bits / right.bits;
    /* The one quotient that overflows is by -1. */
    return right.bits == UINT64_MAX ? -left.bits
                                    : (uint64_t)((int64_t)left.bits / (int64_t)right.bits);
}

static struct integer truth(bool is_true) {
    return (struct integer){is_true, false};
}

static struct integer apply(enum constant_operation operation, struct integer left,
                            struct integer right) {
    bool is_unsigned = left.is_unsigned || right.is_unsigned;
    uint64_t a = left.bits;
    uint64_t b = right.bits;
    switch (operation) {
    case MULTIPLY:
        return (struct integer){a * b, is_unsigned};
    case DIVIDE:
        return (struct integer){quotient(left, right), is_unsigned};
    case REMAINDER:
        return (struct integer){a % b, true};
    case ADD:
        return (struct integer){a + b, is_unsigned};
    case SUBTRACT:
        return (struct integer){a - b, is_unsigned};
    case SHIFT_LEFT:
        return (struct integer){a << b, left.is_unsigned};
    case SHIFT_RIGHT:
        return (struct integer){left.is_unsigned ? a >> b : (uint64_t)((int64_t)a >> b),
                                left.is_unsigned};
    case AT_MOST:
        return truth(!is_less(right, left));
    case AT_LEAST:
        return truth(!is_less(left, right));
    case LESS:
        return truth(is_less(left, right));
    case GREATER:
        return truth(is_less(right, left));
    case EQUAL:
        return truth(a == b);
    case UNEQUAL:
        return truth(a != b);
    case BOTH:
        return truth(a && b);
    case EITHER:
        return truth(a || b);
    case AND:
        return (struct integer){a & b, is_unsigned};
    case XOR:
        return (struct integer){a ^ b, is_unsigned};
    default:
        return (struct integer){a | b, is_unsigned};
    }
}

static bool is_defined(enum constant_operation operation, struct integer right) {
    if (operation == DIVIDE || operation == REMAINDER)
        return right.bits;
    return (operation != SHIFT_LEFT && operation != SHIFT_RIGHT) || right.bits < 64;
}

static bool read_operations(struct smf_lexer *lexer, int least_precedence, unsigned depth,
                            struct integer *value) {
    if (!read_factor(lexer, depth, value))
        return false;
    for (;;) {
        enum constant_operation operation = operation_at(lexer);
        int precedence = operators[operation].precedence;
        if (precedence < least_precedence)
            return true;
        for (const char *mark = operators[operation].spelling; *mark; mark++)
            smf_lexer_next(lexer);
        struct integer right = {0};
        if (!read_operations(lexer, precedence + 1, depth + 1, &right) ||
            !is_defined(operation, right))
            return false;
        *value = apply(operation, *value, right);
    }
}

static bool read_expression(struct smf_lexer *lexer, unsigned depth, struct integer *value) {
    if (depth > DEEPEST_EXPRESSION || !read_operations(lexer, 1, depth, value))
        return false;
    if (!smf_lexer_accept(lexer, '?'))
        return true;
    struct integer yes = {0};
    struct integer no = {0};
    if (!read_expression(lexer, depth + 1, &yes) || !smf_lexer_accept(lexer, ':') ||
        !read_expression(lexer, depth + 1, &no))
        return false;
    *value = value->bits ? yes : no;
    return true;
}

bool smf_read_constant(struct smf_lexer *lexer, int64_t *value) {
    struct integer result = {0};
    struct smf_lexer before = *lexer;
    if (!read_expression(lexer, 0, &result)) {
        *lexer = before;
        return false;
    }
    *value = (int64_t)result.bits;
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
