/* A function's heading, and the declarations of its registers and variables. */
#include "program/decoder.h"
#include "ptx/constant.h"

#define LARGEST_VARIABLE ((uint64_t)1 << 40)
enum { MOST_REGISTERS = 1 << 22 };

static uint32_t read_count(struct smf_lexer *lexer) {
    int64_t count = 0;
    return smf_read_constant(lexer, &count) && count > 0 && count < INT32_MAX ? (uint32_t)count : 0;
}

static enum smf_state_space space_named(struct smf_text word) {
    static const char *const names[] = {[SMF_IN_SHARED] = "shared",
                                        [SMF_IN_GLOBAL] = "global",
                                        [SMF_IN_LOCAL] = "local",
                                        [SMF_IN_CONSTANT] = "const",
                                        [SMF_IN_PARAMETER] = "param"};
    for (unsigned space = 0; space < SMF_COUNT(names); space++)
        if (names[space] && smf_text_is(word, names[space]))
            return space;
    return SMF_IN_GENERIC;
}

struct smf_qualifiers smf_read_qualifiers(struct smf_lexer *lexer) {
    struct smf_qualifiers read = {.count = 1, .align = 1};
    bool is_pointee = false;
    while (lexer->kind == SMF_TOKEN_DIRECTIVE) {
        struct smf_text word = smf_lexer_take(lexer);
        word = (struct smf_text){word.start + 1, word.length - 1};
        uint32_t align = smf_text_is(word, "align") ? read_count(lexer) : 0;
        if (lexer->kind == '(') {
            struct smf_lexer ahead = *lexer;
            smf_lexer_next(&ahead);
            read.is_managed |= smf_text_is(ahead.token, ".managed");
        }
        smf_lexer_skip_parentheses(lexer);
        is_pointee |= smf_text_is(word, "ptr");
        if (is_pointee)
            continue;
        read.is_register |= smf_text_is(word, "reg");
        read.space = read.space ? read.space : space_named(word);
        read.type = read.type ? read.type : smf_scalar_named(word);
        read.align = align > read.align ? align : read.align;
        if (word.length == 2 && word.start[0] == 'v' && strchr("248", word.start[1]))
            read.count = (uint32_t)(word.start[1] - '0');
    }
    uint64_t element = (uint64_t)read.count * smf_bits_of(read.type) / 8;
    read.align = element > read.align ? element : read.align;
    return read;
}

/* Returns how many members its outermost braces have. */
static uint64_t skip_initializer(struct smf_lexer *lexer) {
    uint64_t members = 1;
    for (size_t depth = 0;
         lexer->kind != ';' && lexer->kind != SMF_TOKEN_END && (depth || lexer->kind != ',');
         smf_lexer_next(lexer)) {
        members += depth == 1 && lexer->kind == ',';
        depth += lexer->kind == '{' || lexer->kind == '(';
        depth -= depth && (lexer->kind == '}' || lexer->kind == ')');
    }
    return members;
}

struct smf_declarator smf_read_declarator(struct smf_lexer *lexer,
                                          const struct smf_qualifiers *qualifiers) {
    struct smf_declarator read = {.qualifiers = *qualifiers, .name = lexer->token};
    smf_lexer_expect(lexer, SMF_TOKEN_NAME, "a declaration is not understood");
    if (smf_lexer_accept(lexer, '<')) {
        /* Not an expression, which would take the > for its own. */
        uint64_t range = 0;
        if (smf_lexer_integer(lexer, &range))
            smf_lexer_next(lexer);
        read.range = range < INT32_MAX ? (uint32_t)range : INT32_MAX;
        smf_lexer_accept(lexer, '>');
    }
    read.is_array = lexer->kind == '[';
    while (read.dimension_count < SMF_MOST_ARRAY_DIMENSIONS && smf_lexer_accept(lexer, '[')) {
        int64_t length = 0;
        smf_read_constant(lexer, &length);
        read.dimensions[read.dimension_count++] = (uint64_t)length;
        smf_lexer_expect(lexer, ']', "a declaration is not understood");
    }
    if (qualifiers->count > 1)
        read.dimensions[read.dimension_count++] = qualifiers->count;
    if (smf_lexer_accept(lexer, '=')) {
        read.initializer = lexer->token.start;
        uint64_t members = skip_initializer(lexer);
        read.dimensions[0] = read.dimensions[0] ? read.dimensions[0] : members;
    }
    read.size = smf_bits_of(qualifiers->type) / 8;
    for (size_t i = 0; i < read.dimension_count; i++)
        if (__builtin_mul_overflow(read.size, read.dimensions[i], &read.size) ||
            read.size > LARGEST_VARIABLE)
            smf_lexer_fail(lexer, "a variable is too large");
    return read;
}

static uint32_t reserve(struct smf_decoder *decoder, uint32_t *used, uint64_t size,
                        uint64_t align) {
    uint64_t offset = (*used + align - 1) / align * align;
    if (size > SMF_LARGEST_STACK || offset + size > SMF_LARGEST_STACK) {
        smf_lexer_fail(&decoder->lexer, "it has more than 512 KiB of local memory or parameters");
        return 0;
    }
    *used = (uint32_t)(offset + size);
    return (uint32_t)offset;
}

uint32_t smf_reserve_local(struct smf_decoder *decoder, uint64_t size, uint64_t align) {
    struct smf_code *code = decoder->code;
    if (align > code->local_align && align < SMF_LARGEST_STACK)
        code->local_align = (uint32_t)align;
    return reserve(decoder, &code->local_bytes, size, align);
}

static struct smf_declared declare_register(struct smf_decoder *decoder,
                                            const struct smf_declarator *declarator) {
    const struct smf_qualifiers *qualifiers = &declarator->qualifiers;
    unsigned bits = smf_bits_of(qualifiers->type);
    uint64_t count = (uint64_t)(declarator->range ? declarator->range : 1) * qualifiers->count *
                     (bits == 128 ? 2 : 1);
    struct smf_declared declared = {
        {.kind = SMF_TERM_REGISTER, .bits = (uint8_t)bits, .index = decoder->register_count},
        .count = qualifiers->count};
    if (declarator->is_array || (bits < 8 && qualifiers->type != SMF_PRED))
        smf_lexer_fail(&decoder->lexer, "a register's declaration is not understood");
    else if (decoder->register_count + count > MOST_REGISTERS)
        smf_lexer_fail(&decoder->lexer, "it has more than 4194304 registers");
    else
        decoder->register_count += (uint32_t)count;
    return declared;
}

static struct smf_declared declare_variable(struct smf_decoder *decoder,
                                            const struct smf_declarator *declarator,
                                            bool is_kernel_parameter) {
    const struct smf_qualifiers *qualifiers = &declarator->qualifiers;
    if (declarator->range)
        smf_lexer_fail(&decoder->lexer, "it declares numbered variables");
    if (qualifiers->space == SMF_IN_GLOBAL || qualifiers->space == SMF_IN_CONSTANT)
        return smf_place_global(decoder->program, decoder->module, declarator);
    struct smf_declared declared = {
        {.kind = SMF_TERM_LOCAL, .space = SMF_IN_LOCAL, .size = (uint32_t)declarator->size},
        .element_size = (uint64_t)qualifiers->count * smf_bits_of(qualifiers->type) / 8};
    if (is_kernel_parameter) {
        declared.term.kind = SMF_TERM_PARAMETER;
        declared.term.space = SMF_IN_PARAMETER;
        declared.term.number =
            reserve(decoder, &decoder->code->parameter_bytes, declarator->size, qualifiers->align);
    } else {
        declared.term.number = smf_reserve_local(decoder, declarator->size, qualifiers->align);
    }
    return declared;
}

static struct smf_term declare(struct smf_decoder *decoder, const struct smf_declarator *declarator,
                               bool is_kernel_parameter) {
    struct smf_binding binding = {.kind = SMF_BOUND_REGISTER,
                                  .first_register = (uint32_t)decoder->declared.count,
                                  .range = declarator->range};
    struct smf_declared declared = {0};
    if (decoder->lexer.error)
        return declared.term;
    if (declarator->qualifiers.space == SMF_IN_SHARED) {
        binding.kind = SMF_BOUND_VARIABLE;
        binding.variable = smf_map_get(&decoder->own_variables, declarator->name.start);
    } else if (declarator->qualifiers.is_register) {
        declared = declare_register(decoder, declarator);
    } else {
        declared = declare_variable(decoder, declarator, is_kernel_parameter);
    }
    SMF_PUSH(decoder->arena, decoder->declared, declared);
    smf_scope_bind(&decoder->scopes, declarator->name, binding);
    return declared.term;
}

void smf_read_declarations(struct smf_decoder *decoder) {
    struct smf_qualifiers qualifiers = smf_read_qualifiers(&decoder->lexer);
    do {
        struct smf_declarator declarator = smf_read_declarator(&decoder->lexer, &qualifiers);
        declare(decoder, &declarator, false);
    } while (smf_lexer_accept(&decoder->lexer, ','));
}

static struct smf_type type_of(enum smf_scalar scalar) {
    struct smf_type type = {smf_is_signed(scalar) ? SMF_TYPE_SIGNED : SMF_TYPE_UNSIGNED,
                            (uint8_t)smf_bits_of(scalar)};
    if (smf_is_real(scalar))
        type.kind = scalar == SMF_F32 || scalar == SMF_F64 ? SMF_TYPE_FLOAT : SMF_TYPE_OTHER;
    return type;
}

static void read_parameters(struct smf_decoder *decoder, smf_parameters *list) {
    struct smf_lexer *lexer = &decoder->lexer;
    struct smf_arena *arena = decoder->program->arena;
    bool is_result = list == &decoder->code->results;
    if (!smf_lexer_accept(lexer, '(') || smf_lexer_accept(lexer, ')'))
        return;
    do {
        struct smf_qualifiers qualifiers = smf_read_qualifiers(lexer);
        struct smf_declarator declarator = smf_read_declarator(lexer, &qualifiers);
        struct smf_term term = declare(decoder, &declarator, decoder->code->function->is_kernel);
        if (term.kind == SMF_TERM_REGISTER) {
            struct smf_term place = {.kind = SMF_TERM_LOCAL, .is_address = true};
            place.number = smf_reserve_local(decoder, declarator.size, qualifiers.align);
            SMF_PUSH(decoder->arena, decoder->register_parameters,
                     (struct smf_register_parameter){place, term, is_result});
            term = place;
        }
        SMF_PUSH(arena, *list,
                 (struct smf_parameter){
                     smf_copy_text(arena, declarator.name.start, declarator.name.length),
                     (uint32_t)term.number, lexer->error ? 0 : (uint32_t)declarator.size,
                     type_of(qualifiers.type), declarator.is_array});
    } while (smf_lexer_accept(lexer, ','));
    smf_lexer_expect(lexer, ')', "its parameters are not understood");
}

static void read_shape(struct smf_lexer *lexer, uint32_t shape[3]) {
    shape[1] = shape[2] = 1;
    for (size_t i = 0; i < 3 && (!i || smf_lexer_accept(lexer, ',')); i++)
        shape[i] = read_count(lexer);
}

void smf_read_heading(struct smf_decoder *decoder) {
    struct smf_lexer *lexer = &decoder->lexer;
    struct smf_code *code = decoder->code;
    while (lexer->kind == SMF_TOKEN_DIRECTIVE)
        if (smf_text_is(smf_lexer_take(lexer), ".attribute"))
            smf_lexer_skip_parentheses(lexer);
    read_parameters(decoder, &code->results);
    smf_lexer_next(lexer);
    read_parameters(decoder, &code->parameters);
    while (lexer->kind != '{' && lexer->kind != SMF_TOKEN_END) {
        struct smf_text word = smf_lexer_take(lexer);
        if (smf_text_is(word, ".reqntid"))
            read_shape(lexer, code->required_block);
        else if (smf_text_is(word, ".maxntid"))
            read_shape(lexer, code->largest_block);
        else if (smf_text_is(word, ".reqnctapercluster"))
            read_shape(lexer, code->cluster);
        else if (smf_text_is(word, ".maxnreg"))
            code->most_registers = read_count(lexer);
        else if (smf_text_is(word, ".maxclusterrank"))
            code->largest_cluster = read_count(lexer);
        code->needs_cluster |= smf_text_is(word, ".explicitcluster");
    }
}
