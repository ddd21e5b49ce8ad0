/* Gives global and constant variables their initial values. */
#include "program/decoder.h"
#include "ptx/constant.h"

struct filling {
    struct smf_program *program;
    struct smf_unfilled unfilled;
    struct smf_lexer lexer;
};

/* name, or generic(name), and a constant that is added. */
static uint64_t read_address(struct filling *filling) {
    struct smf_lexer *lexer = &filling->lexer;
    struct smf_text name = smf_lexer_take(lexer);
    bool is_generic = smf_text_is(name, "generic") && smf_lexer_accept(lexer, '(');
    name = is_generic ? smf_lexer_take(lexer) : name;
    struct smf_term term =
        smf_resolve_symbol(filling->program, filling->unfilled.module, name).term;
    if (is_generic)
        smf_lexer_accept(lexer, ')');
    /* A table of virtual functions names those that are pure, and nothing defines them. */
    int64_t added = 0;
    if (lexer->kind == '+' || lexer->kind == '-')
        smf_read_constant(lexer, &added);
    uint64_t base = is_generic && term.space == SMF_IN_CONSTANT ? SMF_CONSTANT_BASE : 0;
    return term.kind == SMF_TERM_INTEGER ? base + (uint64_t)term.number + (uint64_t)added : 0;
}

static uint64_t read_value(struct filling *filling) {
    struct smf_lexer *lexer = &filling->lexer;
    struct smf_term term = {.kind = SMF_TERM_INTEGER};
    if (!smf_read_real(lexer, &term) && !smf_read_constant(lexer, &term.number)) {
        if (lexer->kind == SMF_TOKEN_NAME)
            return read_address(filling);
        smf_lexer_fail(lexer, "a value is not understood");
    }
    uint64_t bits = 0;
    if (!smf_literal_bits(&term, filling->unfilled.declarator->qualifiers.type, &bits))
        smf_lexer_fail(lexer, "a value does not fit its type");
    if (!bits || !smf_lexer_accept(lexer, '('))
        return bits;
    /* 0xff00(x) is the second byte of x. */
    uint64_t whole =
        smf_read_constant(lexer, &term.number) ? (uint64_t)term.number : read_address(filling);
    smf_lexer_accept(lexer, ')');
    return (whole & bits) >> __builtin_ctzll(bits);
}

/* Fills the `size` bytes at `offset`, which are one element at this depth of the dimensions. */
static void fill(struct filling *filling, size_t depth, uint64_t offset, uint64_t size) {
    struct smf_lexer *lexer = &filling->lexer;
    const struct smf_declarator *declarator = filling->unfilled.declarator;
    uint64_t element = smf_bits_of(declarator->qualifiers.type) / 8;
    uint64_t end = offset + size;
    if (!smf_lexer_accept(lexer, '{')) {
        uint64_t value = read_value(filling);
        if (size >= element)
            memcpy(filling->unfilled.variable->bytes + offset, &value, element < 8 ? element : 8);
        return;
    }
    if (depth >= declarator->dimension_count || !declarator->dimensions[depth]) {
        smf_lexer_fail(lexer, "it has too many braces");
        return;
    }
    while (lexer->kind != '}' && offset < end && !lexer->error) {
        uint64_t step = lexer->kind == '{' ? size / declarator->dimensions[depth] : element;
        fill(filling, depth + 1, offset, step < end - offset ? step : end - offset);
        offset += step;
        smf_lexer_accept(lexer, ',');
    }
    smf_lexer_expect(lexer, '}', "it has too many values");
}

/* An initializer may name further variables, which join the list. */
void smf_fill_globals(struct smf_program *program) {
    while (program->unfilled.count) {
        struct filling filling = {.program = program,
                                  .unfilled = program->unfilled.items[--program->unfilled.count]};
        filling.lexer = filling.unfilled.module->input->lexer;
        smf_lexer_resume(&filling.lexer, filling.unfilled.declarator->initializer);
        fill(&filling, 0, 0, filling.unfilled.variable->size);
        if (filling.lexer.error && !program->obstacle)
            program->obstacle =
                smf_format(program->arena, "the initial value of '%s' cannot be read: %s",
                           filling.unfilled.variable->name, filling.lexer.error);
    }
}
