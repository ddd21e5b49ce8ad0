/* Reads a function's statements into its data flow. */
#include "ptx/body.h"

static void read_directive(struct smf_body *body) {
    struct smf_ptx_module *module = body->module;
    struct smf_lexer *lexer = &module->input->lexer;
    /* A body may declare a visible function, but a visible kernel shows that a brace is missing. */
    if (smf_text_is(lexer->token, ".visible"))
        smf_lexer_next(lexer);
    struct smf_text directive = smf_ptx_statement_kind(lexer);
    if (smf_text_is(directive, ".reg") || smf_text_is(directive, ".param")) {
        smf_ptx_read_registers(module);
    } else if (smf_text_is(directive, ".shared")) {
        body->has_met_shared = true;
        if (!body->is_skimming)
            smf_ptx_read_shared(module, (struct smf_text){lexer->token.start, 0});
    } else if (smf_text_is(directive, ".entry") || smf_text_is(directive, ".version")) {
        smf_lexer_fail(lexer, "expected '}' before this, to end the function");
    } else {
        smf_ptx_skip_directive(module);
    }
}

static void note_label(struct smf_body *body) {
    struct smf_ptx_label *label = SMF_NEW(body->arena, struct smf_ptx_label);
    *label = (struct smf_ptx_label){++body->position, body->transfers.count};
    smf_define_label(&body->statements, label);
    smf_registers_label(&body->module->registers);
}

/* Returns false, with its scopes closed, if skimming has to be given up. */
static bool read_once(struct smf_ptx_module *module, bool is_skimming) {
    struct smf_ptx_input *input = module->input;
    struct smf_body *body = module->body;
    *body = (struct smf_body){.module = module,
                              .function = module->function,
                              .uses = body->uses,
                              .transfers = body->transfers,
                              .arguments = body->arguments,
                              .arena = module->scopes.local_arena,
                              .statements = {.lexer = &input->lexer,
                                             .scopes = &module->scopes,
                                             .instruction = &input->instruction},
                              .is_skimming = is_skimming};
    body->uses.count = body->transfers.count = body->arguments.count = 0;
    while (!is_skimming || !body->has_met_shared) {
        enum smf_statement statement = smf_next_statement(&body->statements);
        if (statement == SMF_AT_INSTRUCTION) {
            body->form = smf_forms_find(&input->forms, input->instruction.opcode);
            smf_body_add_instruction(body);
        } else if (statement == SMF_AT_LABEL) {
            note_label(body);
        } else if (statement == SMF_AT_DIRECTIVE) {
            read_directive(body);
        } else if (statement == SMF_AT_END) {
            smf_lexer_next(&input->lexer);
            return true;
        }
    }
    for (; body->statements.depth; body->statements.depth--)
        smf_scope_close(&module->scopes);
    return false;
}

void smf_body_count_access(const struct smf_body *body, const char *at) {
    struct smf_unit *unit = &body->module->unit;
    if (unit->options->simulates && smf_map_mark(unit->arena, &unit->shared_accesses, at))
        body->function->node->access_count++;
}

void smf_ptx_read_body(struct smf_ptx_module *module) {
    if (!module->body)
        module->body = SMF_NEW(module->unit.arena, struct smf_body);
    struct smf_body *body = module->body;
    struct smf_lexer start = module->input->lexer;
    uint32_t declared = module->registers.declared;
    bool is_kernel = module->function->node->is_kernel;
    /* Kernels come in runs of one template, so the last tells whether skimming will pay. */
    if (!read_once(module, is_kernel && !module->last_kernel_met_shared)) {
        module->input->lexer = start;
        smf_registers_start(&module->registers);
        module->registers.declared = declared;
        read_once(module, false);
    }
    if (is_kernel)
        module->last_kernel_met_shared = body->has_met_shared;
    if (module->input->lexer.error || (is_kernel && !body->has_met_shared))
        return;
    SMF_EACH (branch, body->transfers) {
        const struct smf_ptx_label *label = smf_find_label(branch->scope, branch->label_name);
        if (label)
            branch->label = *label;
    }
    body->registers = module->registers;
    smf_body_finish(body);
}
