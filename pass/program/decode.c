/* Reads a function's text again, which the module's reader has found to be well formed. */
#include "program/decoder.h"

static struct smf_location *new_location(struct smf_decoder *decoder,
                                         struct smf_source_position position) {
    struct smf_location *location = SMF_NEW(decoder->program->arena, struct smf_location);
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
    static const char *const declaring[] = {".reg",    ".param", ".local", ".shared",
                                            ".global", ".const", ".align"};
    struct smf_lexer *lexer = &decoder->lexer;
    struct smf_text word = lexer->token;
    for (size_t i = 0; i < SMF_COUNT(declaring); i++)
        if (smf_text_is(word, declaring[i]))
            smf_read_declarations(decoder);
    struct smf_label *list = smf_text_is(word, ".branchtargets") ? decoder->last_label : NULL;
    for (; lexer->kind != ';' && lexer->kind != SMF_TOKEN_END; smf_lexer_next(lexer))
        if (list && lexer->kind == SMF_TOKEN_NAME)
            SMF_PUSH(decoder->arena, list->targets, lexer->token);
}

static void copy_register_parameters(struct smf_decoder *decoder, bool are_results) {
    SMF_EACH (parameter, decoder->register_parameters)
        if (parameter->is_result == are_results)
            smf_insert(decoder, smf_copy_opcode(decoder, &parameter->value, are_results),
                       are_results ? parameter->place : parameter->value,
                       are_results ? parameter->value : parameter->place, NULL);
}

static void add_instruction(struct smf_decoder *decoder, const struct smf_lexer *lexer,
                            const struct smf_instruction *instruction) {
    struct smf_term guard = smf_decode_terms(decoder, lexer, instruction);
    if (decoder->lexer.error)
        return;
    if (smf_spelling_is(instruction->opcode, "ret"))
        copy_register_parameters(decoder, true);
    smf_emit(decoder, instruction->opcode, decoder->terms.items, decoder->terms.count,
             instruction->is_predicated ? &guard : NULL);
}

/* Returns whether the instruction itself is gone. */
static bool apply_rewrites(struct smf_decoder *decoder) {
    struct smf_program *program = decoder->program;
    bool is_replaced = false;
    for (size_t i = 0; i < program->settings.rewrite_count; i++) {
        const struct smf_rewrite *rewrite = &program->settings.rewrites[i];
        if (rewrite->at != decoder->at)
            continue;
        if (!program->rewritten)
            program->rewritten = SMF_NEW(program->arena, struct smf_instruction);
        struct smf_lexer lexer;
        smf_lexer_start(&lexer, rewrite->text, strlen(rewrite->text));
        decoder->is_rewriting = true;
        while (smf_next_loose_instruction(&lexer, program->rewritten))
            add_instruction(decoder, &lexer, program->rewritten);
        decoder->is_rewriting = false;
        is_replaced |= rewrite->replaces;
    }
    return is_replaced;
}

static void read_body(struct smf_decoder *decoder) {
    struct smf_lexer *lexer = &decoder->lexer;
    struct smf_instruction *instruction = &decoder->module->input->instruction;
    if (lexer->kind != '{')
        smf_lexer_fail(lexer, "its body is not understood");
    decoder->statements = (struct smf_statements){
        .lexer = lexer, .scopes = &decoder->scopes, .instruction = instruction};
    decoder->at = lexer->token.start;
    copy_register_parameters(decoder, false);
    for (enum smf_statement at; (at = smf_next_statement(&decoder->statements)) != SMF_AT_END;) {
        if (at == SMF_AT_INSTRUCTION) {
            decoder->at = instruction->start;
            if (!apply_rewrites(decoder))
                add_instruction(decoder, lexer, instruction);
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
    decoder->at = lexer->error ? decoder->at : lexer->token.start;
    copy_register_parameters(decoder, true);
    smf_emit(decoder, (struct smf_spelling){"ret", 3}, NULL, 0, NULL);
}

static void keep_constants(struct smf_decoder *decoder) {
    size_t bytes = decoder->constants.count * sizeof(uint32_t);
    uint8_t *constants = smf_alloc_aligned(decoder->program->arena, bytes, SMF_SLOT_BYTES);
    if (bytes)
        memcpy(constants, decoder->constants.items, bytes);
    decoder->code->constants = constants;
}

void smf_program_decode(struct smf_program *program, struct smf_code *code) {
    if (code->is_decoded)
        return;
    struct smf_ptx_module *module = (struct smf_ptx_module *)code->unit;
    const struct smf_ptx_function *text = code->function->origin;
    smf_arena_reset(program->scratch);
    *code = (struct smf_code){
        .function = code->function, .unit = code->unit, .number = code->number, .local_align = 16};
    struct smf_decoder decoder = {
        .program = program,
        .module = module,
        .arena = program->scratch,
        .code = code,
        .lexer = module->input->lexer,
        .scopes = {.local_arena = program->scratch, .module_names = module->scopes.module_names},
        .register_count = 1};
    SMF_PUSH(decoder.arena, decoder.declared,
             (struct smf_declared){0}); /* for the module's names */
    SMF_EACH (variable, code->function->variables) {
        struct smf_ptx_variable *declared = (*variable)->origin;
        if ((*variable)->owner)
            *smf_map_slot(decoder.arena, &decoder.own_variables, declared->name.start) = declared;
    }
    smf_lexer_resume(&decoder.lexer, text->start);
    smf_scope_open(&decoder.scopes);
    smf_read_heading(&decoder);
    read_body(&decoder);
    SMF_EACH (jump, decoder.jumps) {
        const struct smf_label *label = smf_find_label(jump->scope, jump->label);
        if (label)
            *jump->target = label->op;
        else
            smf_lexer_fail(&decoder.lexer, "a branch names no label");
    }
    code->obstacle = decoder.lexer.error;
    if (!code->obstacle) {
        smf_rank_ops(&decoder);
        smf_trace_addresses(&decoder);
        smf_trace_decisions(&decoder);
        smf_group_loads(&decoder);
        smf_allocate_registers(&decoder);
        keep_constants(&decoder);
    }
    smf_fill_globals(program);
    /* So that smf_op_site allocates nothing while the kernel runs. */
    smf_ptx_position(module->input, text->start);
    code->is_decoded = true;
}

struct smf_site smf_op_site(const struct smf_op *op, const struct smf_location *location) {
    struct smf_ptx_place place = {.at = op->at, .function = op->code->function->origin};
    if (location)
        place.source =
            (struct smf_source_position){location->file, location->line, location->column};
    return smf_ptx_locate(op->code->unit, &place);
}
