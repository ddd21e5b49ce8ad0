#include "ptx/statements.h"

#include "ptx/constant.h"

#include <string.h>

enum { DEEPEST_SCOPE = 1024 };

static struct smf_source_position read_position(struct smf_lexer *lexer) {
    uint32_t numbers[3];
    for (size_t i = 0; i < SMF_COUNT(numbers); i++)
        numbers[i] = (uint32_t)smf_read_number(lexer, UINT32_MAX, "this number is too large");
    return (struct smf_source_position){numbers[0], numbers[1], numbers[2]};
}

/* By the comments that LLVM puts around it. */
static bool is_in_assembly(const char *from, const char *to, bool was) {
    static const char begin[] = "// begin inline asm", end[] = "// end inline asm";
    for (const char *at = from; (at = memchr(at, '/', (size_t)(to - at))); at++)
        if ((size_t)(to - at) >= strlen(begin) && memcmp(at, begin, strlen(begin)) == 0)
            was = true;
        else if ((size_t)(to - at) >= strlen(end) && memcmp(at, end, strlen(end)) == 0)
            was = false;
    return was;
}

/* Newer LLVMs number the lines of inline assembly on from its statement's, as if the source had
 * them all there. Triton's source has one call, so its waits would be put on the lines that follow.
 */
static bool is_counted_on(struct smf_statements *statements, struct smf_source_position position,
                          const char *at) {
    struct smf_source_position last = statements->source;
    statements->is_in_assembly =
        statements->last_location && position.file == last.file && position.column == last.column &&
        position.line >= last.line &&
        is_in_assembly(statements->last_location, at, statements->is_in_assembly);
    statements->last_location = at;
    return statements->is_in_assembly && position.line > last.line;
}

/* .loc file line column [, function_name label [+ offset], inlined_at file line column] */
static void read_location(struct smf_statements *statements) {
    struct smf_lexer *lexer = statements->lexer;
    const char *at = lexer->token.start;
    smf_lexer_next(lexer);
    struct smf_source_position position = read_position(lexer), inlined_at = {0};
    while (smf_lexer_accept(lexer, ',')) {
        struct smf_text attribute = smf_lexer_take(lexer);
        if (smf_text_is(attribute, "function_name"))
            smf_lexer_next(lexer);
        else if (smf_text_is(attribute, "inlined_at"))
            inlined_at = read_position(lexer);
        while (lexer->kind == SMF_TOKEN_NUMBER || lexer->kind == '+')
            smf_lexer_next(lexer);
    }
    if (!is_counted_on(statements, position, at)) {
        statements->source = position;
        statements->inlined_at = inlined_at;
    }
}

static void open_scope(struct smf_statements *statements) {
    if (statements->depth++ == DEEPEST_SCOPE)
        smf_lexer_fail(statements->lexer, "scopes can be nested at most 1024 deep");
    smf_scope_open(statements->scopes);
    struct smf_label_scope *inner =
        SMF_NEW(statements->scopes->local_arena, struct smf_label_scope);
    inner->outer = statements->scope;
    statements->scope = inner;
}

static enum smf_statement read_instruction_or_label(struct smf_statements *statements) {
    if (smf_read_instruction(statements->lexer, statements->instruction))
        return SMF_AT_INSTRUCTION;
    return statements->lexer->error ? SMF_AT_END : SMF_AT_LABEL;
}

/* .pragma "used_bytes_mask 0xfff"; */
static void note_pragma(struct smf_statements *statements) {
    static const char name[] = "\"used_bytes_mask ";
    struct smf_lexer ahead = *statements->lexer;
    smf_lexer_next(&ahead);
    struct smf_text text = ahead.token;
    if (ahead.kind != SMF_TOKEN_STRING || text.length <= strlen(name) ||
        memcmp(text.start, name, strlen(name)) != 0)
        return;
    uint64_t mask = 0;
    smf_lexer_start(&ahead, text.start + strlen(name), text.length - strlen(name) - 1);
    if (smf_lexer_integer(&ahead, &mask))
        statements->next_used_bytes = (uint32_t)mask;
}

static enum smf_statement read_statement(struct smf_statements *statements) {
    struct smf_lexer *lexer = statements->lexer;
    for (; !lexer->error; smf_lexer_next(lexer)) {
        if (smf_read_plain_instruction(lexer, statements->instruction))
            return SMF_AT_INSTRUCTION;
        if (lexer->kind == SMF_TOKEN_NAME || lexer->kind == '@')
            return read_instruction_or_label(statements);
        if (smf_text_is(lexer->token, ".loc")) {
            read_location(statements);
            return SMF_AT_LOCATION;
        }
        if (smf_text_is(lexer->token, ".pragma"))
            note_pragma(statements);
        if (lexer->kind == SMF_TOKEN_DIRECTIVE)
            return SMF_AT_DIRECTIVE;
        if (lexer->kind == '{') {
            open_scope(statements);
        } else if (lexer->kind == '}' && statements->depth) {
            smf_scope_close(statements->scopes);
            statements->scope = statements->scope->outer;
            if (!--statements->depth)
                break;
        } else if (lexer->kind != ';') {
            smf_lexer_fail(lexer, lexer->kind == SMF_TOKEN_END ? "the input ends inside a function"
                                                               : "expected an instruction");
        }
    }
    return SMF_AT_END;
}

enum smf_statement smf_next_statement(struct smf_statements *statements) {
    enum smf_statement statement = read_statement(statements);
    if (statement == SMF_AT_INSTRUCTION) {
        statements->used_bytes = statements->next_used_bytes;
        statements->next_used_bytes = 0;
    }
    return statement;
}

void smf_define_label(struct smf_statements *statements, void *label) {
    struct smf_spelling name = statements->instruction->opcode;
    *smf_names_slot(statements->scopes->local_arena, &statements->scope->labels, name.text,
                    name.length) = label;
}

void *smf_find_label(const struct smf_label_scope *scope, struct smf_text name) {
    void *label = NULL;
    for (; scope && !label; scope = scope->outer)
        label = smf_names_get(&scope->labels, name.start, name.length);
    return label;
}
