/* PTX's tokens. The text need not be terminated. */
#ifndef SMF_LEXER_H
#define SMF_LEXER_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

struct smf_text {
    const char *start;
    size_t length;
};

static inline bool smf_text_equal(struct smf_text a, struct smf_text b) {
    return a.length == b.length && (!a.length || memcmp(a.start, b.start, a.length) == 0);
}

static inline bool smf_text_is(struct smf_text text, const char *literal) {
    return smf_text_equal(text, (struct smf_text){literal, strlen(literal)});
}

/* A punctuation mark is its own character. So the named kinds compare above every mark. */
enum smf_token_kind {
    SMF_TOKEN_END = 256, /* also after an error */
    SMF_TOKEN_NAME,
    SMF_TOKEN_DIRECTIVE, /* with its dot; a modifier too */
    SMF_TOKEN_NUMBER,
    SMF_TOKEN_STRING, /* with its quotes */
};

struct smf_lexer {
    int kind;
    struct smf_text token;
    bool starts_line;
    const char *end;
    const char *last_semicolon; /* or the start; a scan that stops at one needs no other bound */
    const char *error;          /* the first, or NULL */
    const char *error_at;
};

void smf_lexer_start(struct smf_lexer *lexer, const char *text, size_t size);

/* Goes on from `position`, as if the current token ended there. */
void smf_lexer_resume(struct smf_lexer *lexer, const char *position);

/* The character that touches the end of the current token, or NUL. */
static inline char smf_lexer_peek(const struct smf_lexer *lexer) {
    const char *at = lexer->token.start + lexer->token.length;
    return *(at < lexer->end ? at : "");
}

static inline void smf_lexer_next(struct smf_lexer *lexer) {
    smf_lexer_resume(lexer, lexer->token.start + lexer->token.length);
}

/* Consumes the current token, and returns its text. */
static inline struct smf_text smf_lexer_take(struct smf_lexer *lexer) {
    const char *start = lexer->token.start;
    size_t length = lexer->token.length;
    smf_lexer_next(lexer);
    return (struct smf_text){start, length};
}

/* Records an error at the current token, and ends the input. `message` must last. */
void smf_lexer_fail(struct smf_lexer *lexer, const char *message);

/* Consumes the current token if it is of this kind. */
static inline bool smf_lexer_accept(struct smf_lexer *lexer, int kind) {
    if (lexer->kind != kind)
        return false;
    smf_lexer_next(lexer);
    return true;
}

/* The same, and fails with `message` if it is not. */
static inline bool smf_lexer_expect(struct smf_lexer *lexer, int kind, const char *message) {
    if (smf_lexer_accept(lexer, kind))
        return true;
    smf_lexer_fail(lexer, message);
    return false;
}

/* Extends the current name over the modifiers that touch it, as in "ld.shared::cta.u32". */
void smf_lexer_take_modifiers(struct smf_lexer *lexer);

/* If any open here. */
void smf_lexer_skip_parentheses(struct smf_lexer *lexer);

/* The one constant that is spelled like a name. */
static inline bool smf_lexer_at_warp_size(const struct smf_lexer *lexer) {
    return smf_text_is(lexer->token, "WARP_SZ");
}

/* The value of the current token, if it is an integer literal or WARP_SZ. */
bool smf_lexer_integer(const struct smf_lexer *lexer, uint64_t *value);

#endif
