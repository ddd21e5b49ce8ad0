#include "ptx/lexer.h"

#include "ptx/characters.h"

static bool looking_at(const struct smf_lexer *lexer, const char *at, char first, char second) {
    return lexer->end - at >= 2 && at[0] == first && at[1] == second;
}

static bool starts_modifier(const struct smf_lexer *lexer, const char *at) {
    return lexer->end - at >= 2 && at[0] == '.' && class_of(at[1]) >= DIGIT;
}

static const char *end_of_modifier(const struct smf_lexer *lexer, const char *dot) {
    const char *at = end_of_word(dot + 1, lexer->end);
    while (looking_at(lexer, at, ':', ':'))
        at = end_of_word(at + 2, lexer->end);
    return at;
}

static const char *end_of_number(const struct smf_lexer *lexer, const char *at) {
    at = end_of_word(at, lexer->end);
    return starts_modifier(lexer, at) && class_of(at[1]) == DIGIT ? end_of_word(at + 1, lexer->end)
                                                                  : at;
}

static const char *end_of_line(const struct smf_lexer *lexer, const char *at) {
    const char *newline = memchr(at, '\n', (size_t)(lexer->end - at));
    return newline ? newline : lexer->end;
}

static void set_token(struct smf_lexer *lexer, int kind, const char *start, const char *end) {
    lexer->kind = kind;
    lexer->token = (struct smf_text){start, (size_t)(end - start)};
}

void smf_lexer_fail(struct smf_lexer *lexer, const char *message) {
    if (!lexer->error) {
        lexer->error = message;
        lexer->error_at = lexer->token.start;
    }
    set_token(lexer, SMF_TOKEN_END, lexer->end, lexer->end);
}

static const char *fail_at(struct smf_lexer *lexer, const char *at, const char *message) {
    lexer->token.start = at;
    smf_lexer_fail(lexer, message);
    return lexer->end;
}

static const char *end_of_comment(struct smf_lexer *lexer, const char *start) {
    for (const char *at = start + 2; at < lexer->end; at++) {
        lexer->starts_line |= *at == '\n';
        if (looking_at(lexer, at, '*', '/'))
            return at + 2;
    }
    return fail_at(lexer, start, "this comment is never closed");
}

/* # starts one of the C preprocessor's line markers, which ptxas passes over too. */
static const char *skip_space_and_comments(struct smf_lexer *lexer, const char *at) {
    while (at < lexer->end) {
        if (class_of(*at) == SPACE)
            lexer->starts_line |= *at++ == '\n';
        else if (looking_at(lexer, at, '/', '/') || *at == '#')
            at = end_of_line(lexer, at);
        else if (looking_at(lexer, at, '/', '*'))
            at = end_of_comment(lexer, at);
        else
            break;
    }
    return at;
}

static void read_string(struct smf_lexer *lexer, const char *start) {
    for (const char *at = start + 1; at < lexer->end; at++) {
        if (*at == '"') {
            set_token(lexer, SMF_TOKEN_STRING, start, at + 1);
            return;
        }
        /* ptxas takes a Windows path that ends in a backslash, so an escape needs a later quote. */
        if (looking_at(lexer, at, '\\', '\\') ||
            (looking_at(lexer, at, '\\', '"') &&
             memchr(at + 2, '"', (size_t)(end_of_line(lexer, at) - at - 2))))
            at++;
    }
    fail_at(lexer, start, "this string is never closed");
}

void smf_lexer_resume(struct smf_lexer *lexer, const char *position) {
    lexer->starts_line = false;
    const char *at = skip_space_and_comments(lexer, position);
    if (at == lexer->end)
        set_token(lexer, SMF_TOKEN_END, at, at);
    else if (class_of(*at) == LETTER)
        set_token(lexer, SMF_TOKEN_NAME, at, end_of_word(at + 1, lexer->end));
    else if (class_of(*at) == DIGIT)
        set_token(lexer, SMF_TOKEN_NUMBER, at, end_of_number(lexer, at));
    else if (starts_modifier(lexer, at))
        set_token(lexer, SMF_TOKEN_DIRECTIVE, at, end_of_modifier(lexer, at));
    else if (*at == '"')
        read_string(lexer, at);
    else if (class_of(*at) != INVALID)
        set_token(lexer, *at, at, at + 1);
    else
        fail_at(lexer, at, "PTX cannot contain this byte");
}

void smf_lexer_start(struct smf_lexer *lexer, const char *text, size_t size) {
    size_t last = size ? size - 1 : 0;
    while (last && text[last] != ';')
        last--;
    *lexer = (struct smf_lexer){.end = text + size, .last_semicolon = text + last};
    smf_lexer_resume(lexer, text);
    lexer->starts_line = true;
}

void smf_lexer_take_modifiers(struct smf_lexer *lexer) {
    const char *at = lexer->token.start + lexer->token.length;
    while (starts_modifier(lexer, at))
        at = end_of_modifier(lexer, at);
    set_token(lexer, lexer->kind, lexer->token.start, at);
}

static unsigned digit_value(char character) {
    if (class_of(character) == DIGIT)
        return (unsigned)(character - '0');
    unsigned letter = ((unsigned)character | 0x20U) - 'a';
    return letter < 6 ? 10 + letter : 16;
}

bool smf_lexer_integer(const struct smf_lexer *lexer, uint64_t *value) {
    if (smf_lexer_at_warp_size(lexer)) {
        *value = 32;
        return true;
    }
    if (lexer->kind != SMF_TOKEN_NUMBER)
        return false;
    const char *at = lexer->token.start;
    const char *end = at + lexer->token.length;
    end -= end[-1] == 'U';
    unsigned base = *at == '0' ? 8 : 10;
    if (*at == '0' && end - at > 2 && class_of(at[1]) == LETTER) {
        char prefix = (char)(at[1] | 0x20);
        if (prefix != 'x' && prefix != 'b')
            return false;
        base = prefix == 'x' ? 16 : 2;
        at += 2;
    }
    uint64_t number = 0;
    for (; at < end; at++) {
        unsigned digit = digit_value(*at);
        if (digit >= base || __builtin_mul_overflow(number, base, &number) ||
            __builtin_add_overflow(number, digit, &number))
            return false;
    }
    *value = number;
    return true;
}

void smf_lexer_skip_parentheses(struct smf_lexer *lexer) {
    size_t depth = 0;
    while ((depth || lexer->kind == '(') && lexer->kind != SMF_TOKEN_END) {
        depth += lexer->kind == '(';
        depth -= lexer->kind == ')';
        smf_lexer_next(lexer);
    }
}
