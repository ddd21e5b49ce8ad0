/* Reads a function's text again, which the module's reader has found to be well formed. */
#include "ptx/constant.h"
#include "ptx/decoder.h"

enum { MOST_OPS = 1 << 22, LARGEST_FRAME = 1 << 19 };

static const struct smf_form *form_of(struct smf_program *program, const char *text,
                                      size_t length) {
    struct smf_arena *arena = program->module->unit.arena;
    void **slot = smf_names_slot(arena, &program->forms, text, length);
    if (!*slot) {
        struct smf_form *form = SMF_NEW(arena, struct smf_form);
        *form = smf_form_decode((struct smf_spelling){smf_copy_text(arena, text, length), length});
        *slot = form;
    }
    return *slot;
}

static uint32_t read_count(struct smf_lexer *lexer) {
    int64_t count = 0;
    return smf_read_constant(lexer, &count) && count > 0 && count < INT32_MAX ? (uint32_t)count : 0;
}

struct declaration {
    struct smf_form form; /* of a load of one element */
    bool is_register, is_shared;
    uint64_t align;
};

static struct declaration read_qualifiers(struct smf_decoder *decoder) {
    struct smf_lexer *lexer = &decoder->lexer;
    struct declaration declaration = {.form.count = 1, .align = 1};
    bool is_pointee = false;
    while (lexer->kind == SMF_TOKEN_DIRECTIVE) {
        struct smf_text word = smf_lexer_take(lexer);
        const struct smf_form *part = form_of(decoder->program, word.start, word.length);
        declaration.is_register |= smf_text_is(word, ".reg");
        is_pointee |= smf_text_is(word, ".ptr");
        declaration.is_shared |= !is_pointee && part->spaces[0] == SMF_IN_SHARED;
        declaration.form.count = part->count > 1 ? part->count : declaration.form.count;
        declaration.form.type = part->type.kind ? part->type : declaration.form.type;
        uint32_t align = smf_text_is(word, ".align") ? read_count(lexer) : 0;
        declaration.align = align && !is_pointee ? align : declaration.align;
        smf_lexer_skip_parentheses(lexer);
    }
    return declaration;
}

static struct smf_term reserve(uint64_t *used, enum smf_term_kind kind, uint64_t size,
                               uint64_t align) {
    uint64_t offset = (*used + align - 1) / align * align;
    *used = offset + size < LARGEST_FRAME ? offset + size : LARGEST_FRAME;
    return (struct smf_term){.kind = (uint8_t)kind, .number = (int64_t)offset};
}

/* `kind` is that of whatever is no register. */
static struct smf_parameter read_declarator(struct smf_decoder *decoder,
                                            const struct declaration *declaration,
                                            enum smf_term_kind kind) {
    struct smf_lexer *lexer = &decoder->lexer;
    struct smf_code *code = decoder->code;
    struct smf_text name = smf_lexer_take(lexer);
    struct smf_binding binding = {.kind = SMF_BOUND_REGISTER,
                                  .first_register = (uint32_t)decoder->declared.count};
    if (smf_lexer_accept(lexer, '<')) {
        binding.range = (uint32_t)smf_read_number(lexer, INT32_MAX, "too many names");
        smf_lexer_accept(lexer, '>');
    }
    uint64_t element = (uint64_t)declaration->form.count * declaration->form.type.bits / 8;
    struct smf_parameter declared = {.type = declaration->form.type,
                                     .is_array = lexer->kind == '['};
    declared.size = smf_ptx_read_dimensions(lexer, element, &(struct smf_text){name.start, 0});
    if (declaration->is_register ? declaration->form.count > 1 || declared.is_array : binding.range)
        code->obstacle = "it declares a vector register, or numbered variables";

    if (declaration->is_shared) {
        binding.kind = SMF_BOUND_VARIABLE;
        binding.variable = smf_map_get(&decoder->program->own_variables, name.start);
    } else if (declaration->is_register) {
        declared.place =
            (struct smf_term){.kind = SMF_TERM_REGISTER, .index = code->register_count};
        declared.place.is_predicate = declared.type.kind == SMF_TYPE_PREDICATE;
        code->register_count += binding.range ? binding.range : 1;
    } else {
        declared.name = smf_copy_text(decoder->arena, name.start, name.length);
        declared.place =
            reserve(kind == SMF_TERM_PARAMETER ? &code->parameter_bytes : &code->frame_bytes, kind,
                    declared.size, declaration->align > element ? declaration->align : element);
    }
    SMF_PUSH(decoder->arena, decoder->declared, (struct smf_declared){declared.place, element});
    if (!lexer->error)
        smf_scope_bind(&decoder->scopes, name, binding);
    return declared;
}

static void read_parameters(struct smf_decoder *decoder, smf_parameters *list,
                            enum smf_term_kind kind) {
    struct smf_lexer *lexer = &decoder->lexer;
    if (!smf_lexer_accept(lexer, '(') || smf_lexer_accept(lexer, ')'))
        return;
    do {
        struct declaration declaration = read_qualifiers(decoder);
        struct smf_parameter parameter = read_declarator(decoder, &declaration, kind);
        SMF_PUSH(decoder->arena, *list, parameter);
    } while (smf_lexer_accept(lexer, ','));
    smf_lexer_expect(lexer, ')', "its parameters are not understood");
}

static void read_shape(struct smf_lexer *lexer, uint32_t shape[3]) {
    shape[1] = shape[2] = 1;
    for (size_t i = 0; i < 3 && (!i || smf_lexer_accept(lexer, ',')); i++)
        shape[i] = read_count(lexer);
}

static void read_heading(struct smf_decoder *decoder) {
    struct smf_lexer *lexer = &decoder->lexer;
    struct smf_code *code = decoder->code;
    while (lexer->kind == SMF_TOKEN_DIRECTIVE)
        if (smf_text_is(smf_lexer_take(lexer), ".attribute"))
            smf_lexer_skip_parentheses(lexer);
    read_parameters(decoder, &code->results, SMF_TERM_LOCAL);
    smf_lexer_next(lexer);
    read_parameters(decoder, &code->parameters,
                    code->function->is_kernel ? SMF_TERM_PARAMETER : SMF_TERM_LOCAL);
    while (lexer->kind != '{' && lexer->kind != SMF_TOKEN_END) {
        struct smf_text word = smf_lexer_take(lexer);
        if (smf_text_is(word, ".reqntid"))
            read_shape(lexer, code->required_block);
        else if (smf_text_is(word, ".maxntid"))
            read_shape(lexer, code->largest_block);
        else if (smf_text_is(word, ".reqnctapercluster"))
            read_shape(lexer, code->cluster);
    }
}

static struct smf_location *new_location(struct smf_decoder *decoder,
                                         struct smf_source_position position) {
    struct smf_location *location = SMF_NEW(decoder->arena, struct smf_location);
    *location = (struct smf_location){position.file, position.line, position.column, NULL};
    return location;
}

/* inlined_at names the position of an earlier .loc, which may be inlined in its turn. */
static void note_location(struct smf_decoder *decoder) {
    struct smf_source_position own = decoder->statements.source;
    struct smf_source_position outer = decoder->statements.inlined_at;
    struct smf_location *location = new_location(decoder, own);
    if (outer.file || outer.line) {
        const struct smf_location *earlier =
            smf_names_get(&decoder->locations, &outer, sizeof outer);
        location->inlined_at = earlier ? earlier : new_location(decoder, outer);
    }
    *smf_names_slot(decoder->arena, &decoder->locations, &own, sizeof own) = location;
    decoder->location = location;
}

static void read_directive(struct smf_decoder *decoder) {
    struct smf_lexer *lexer = &decoder->lexer;
    struct smf_text word = lexer->token;
    if (smf_text_is(word, ".reg") || smf_text_is(word, ".param") || smf_text_is(word, ".local") ||
        smf_text_is(word, ".shared") || smf_text_is(word, ".align")) {
        struct declaration declaration = read_qualifiers(decoder);
        do
            read_declarator(decoder, &declaration, SMF_TERM_LOCAL);
        while (smf_lexer_accept(lexer, ','));
    }
    struct smf_label *list = smf_text_is(word, ".branchtargets") ? decoder->last_label : NULL;
    for (; lexer->kind != ';' && lexer->kind != SMF_TOKEN_END; smf_lexer_next(lexer))
        if (list && lexer->kind == SMF_TOKEN_NAME)
            SMF_PUSH(decoder->arena, list->targets, lexer->token);
}

static struct smf_op new_op(struct smf_decoder *decoder, const char *at, const char *opcode,
                            size_t length) {
    return (struct smf_op){.form = form_of(decoder->program, opcode, length),
                           .at = at,
                           .location = decoder->location,
                           .code = decoder->code};
}

static void add_instruction(struct smf_decoder *decoder) {
    const struct smf_instruction *instruction = decoder->statements.instruction;
    struct smf_op op =
        new_op(decoder, instruction->start, instruction->opcode.text, instruction->opcode.length);
    smf_decode_terms(decoder, instruction, &op);
    SMF_PUSH(decoder->arena, decoder->code->ops, op);
    if (decoder->code->ops.count == MOST_OPS)
        smf_lexer_fail(&decoder->lexer, "it has more than 4194304 instructions");
}

static void read_body(struct smf_decoder *decoder) {
    struct smf_lexer *lexer = &decoder->lexer;
    if (lexer->kind != '{')
        smf_lexer_fail(lexer, "its body is not understood");
    decoder->statements =
        (struct smf_statements){.lexer = lexer,
                                .scopes = &decoder->scopes,
                                .instruction = &decoder->program->module->input->instruction};
    for (enum smf_statement at; (at = smf_next_statement(&decoder->statements)) != SMF_AT_END;) {
        if (at == SMF_AT_INSTRUCTION) {
            add_instruction(decoder);
        } else if (at == SMF_AT_LABEL) {
            decoder->last_label = SMF_NEW(decoder->arena, struct smf_label);
            decoder->last_label->op = (uint32_t)decoder->code->ops.count;
            smf_define_label(&decoder->statements, decoder->last_label);
        } else if (at == SMF_AT_LOCATION) {
            note_location(decoder);
        } else {
            read_directive(decoder);
        }
    }
    SMF_PUSH(decoder->arena, decoder->code->ops, new_op(decoder, lexer->token.start, "ret", 3));
}

struct smf_code *smf_program_decode(struct smf_program *program, struct smf_arena *arena,
                                    const struct smf_function *function) {
    const struct smf_ptx_function *text = function->origin;
    if (!text || !text->start)
        return NULL;
    struct smf_code *code = SMF_NEW(arena, struct smf_code);
    code->function = function;
    struct smf_decoder decoder = {
        .program = program,
        .arena = arena,
        .code = code,
        .lexer = program->module->input->lexer,
        .scopes = {.local_arena = arena, .module_names = program->module->scopes.module_names}};
    SMF_PUSH(arena, decoder.declared, (struct smf_declared){0}); /* for the module's own names */
    smf_lexer_resume(&decoder.lexer, text->start);
    smf_scope_open(&decoder.scopes);
    read_heading(&decoder);
    read_body(&decoder);
    SMF_EACH (jump, decoder.jumps) {
        const struct smf_label *label = smf_find_label(jump->scope, jump->label);
        if (label)
            jump->term->index = label->op;
        else
            code->obstacle = "a branch names no label";
    }
    if (code->frame_bytes == LARGEST_FRAME || code->parameter_bytes == LARGEST_FRAME)
        code->obstacle = "it has 512 KiB or more of local memory or parameters";
    if (decoder.lexer.error)
        code->obstacle = decoder.lexer.error;
    return code;
}

struct smf_program *smf_program_open(struct smf_unit *unit) {
    struct smf_program *program = SMF_NEW(unit->arena, struct smf_program);
    program->module = (struct smf_ptx_module *)unit;
    SMF_EACH (variable, unit->variables) {
        struct smf_ptx_variable *declared = (*variable)->origin;
        if ((*variable)->owner)
            *smf_map_slot(unit->arena, &program->own_variables, declared->name.start) = declared;
    }
    return program;
}

const struct smf_function *smf_program_function(const struct smf_program *program, uint64_t index) {
    return index < program->functions.count ? program->functions.items[index] : NULL;
}

struct smf_site smf_program_site(struct smf_program *program, const struct smf_op *op,
                                 const struct smf_location *location) {
    struct smf_ptx_place place = {.at = op->at, .function = op->code->function->origin};
    if (location)
        place.source =
            (struct smf_source_position){location->file, location->line, location->column};
    return smf_ptx_locate(&program->module->unit, &place);
}
