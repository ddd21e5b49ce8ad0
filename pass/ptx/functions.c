/* Declarations of functions, their parameters and their registers. */
#include "ptx/constant.h"
#include "ptx/module.h"

struct smf_ptx_root *smf_ptx_add_root(struct smf_ptx_module *module, uint32_t parameter) {
    struct smf_ptx_root *root = SMF_NEW(module->unit.arena, struct smf_ptx_root);
    root->id = (uint32_t)module->roots.count;
    root->parameter = parameter;
    SMF_PUSH(module->unit.arena, module->roots, root);
    return root;
}

struct smf_ptx_root *smf_ptx_parameter(struct smf_ptx_module *module,
                                       struct smf_ptx_function *function, size_t index) {
    while (function->parameters.count <= index)
        SMF_PUSH(module->unit.arena, function->parameters,
                 smf_ptx_add_root(module, (uint32_t)function->parameters.count + 1));
    return function->parameters.items[index];
}

void smf_ptx_take_address(struct smf_ptx_module *module, struct smf_ptx_function *taker,
                          struct smf_ptx_function *function) {
    SMF_PUSH(module->unit.arena, taker->node->callees, function->node);
    if (!function->is_address_taken)
        SMF_PUSH(module->unit.arena, module->any_pointer_target->callees, function->node);
    function->is_address_taken = true;
}

/* Reads one name of a .reg or .param declaration, with what comes before it. Returns its register.
 */
static uint32_t read_register(struct smf_ptx_module *module, enum smf_binding_kind kind) {
    struct smf_lexer *lexer = &module->input->lexer;
    while (lexer->kind == SMF_TOKEN_DIRECTIVE || lexer->kind == SMF_TOKEN_NUMBER)
        smf_lexer_next(lexer);
    struct smf_text name = lexer->token;
    struct smf_binding binding = {.kind = kind, .first_register = module->registers.declared};
    static const char too_many[] = "a function can have at most 16777216 registers";
    smf_lexer_expect(lexer, SMF_TOKEN_NAME, "expected a name");
    if (smf_lexer_accept(lexer, '<')) {
        binding.range = (uint32_t)smf_read_number(lexer, SMF_MOST_REGISTERS, too_many);
        smf_lexer_expect(lexer, '>', "expected '>'");
    }
    smf_ptx_read_dimensions(lexer, 1, &(struct smf_text){name.start, 0});
    module->registers.declared += binding.range ? binding.range : 1;
    if (module->registers.declared > SMF_MOST_REGISTERS)
        smf_lexer_fail(lexer, too_many);
    if (lexer->error)
        return 0;
    smf_scope_bind(&module->scopes, name, binding);
    return binding.first_register;
}

void smf_ptx_read_registers(struct smf_ptx_module *module) {
    struct smf_lexer *lexer = &module->input->lexer;
    do
        read_register(module, SMF_BOUND_REGISTER);
    while (smf_lexer_accept(lexer, ','));
    smf_lexer_expect(lexer, ';', "expected ';' after the declaration");
}

/* Returns how many there are; they get consecutive registers. */
static uint32_t read_parameters(struct smf_ptx_module *module, enum smf_binding_kind kind) {
    struct smf_lexer *lexer = &module->input->lexer;
    uint32_t count = 0;
    if (!smf_lexer_accept(lexer, '(') || smf_lexer_accept(lexer, ')'))
        return 0;
    do {
        read_register(module, kind);
        count++;
    } while (smf_lexer_accept(lexer, ','));
    smf_lexer_expect(lexer, ')', "expected ')' after the parameters");
    return count;
}

struct smf_ptx_function *smf_ptx_declare_function(struct smf_ptx_module *module,
                                                  struct smf_text name) {
    struct smf_arena *arena = module->unit.arena;
    void **slot = smf_names_slot(arena, &module->scopes.module_names, name.start, name.length);
    const struct smf_binding *earlier = *slot;
    if (earlier && earlier->function)
        return earlier->function;
    struct smf_ptx_function *function = SMF_NEW(arena, struct smf_ptx_function);
    function->place = (struct smf_ptx_place){.at = name.start, .function = function};
    function->node = smf_unit_add_function(
        &module->unit, (struct smf_function){.name = smf_copy_text(arena, name.start, name.length),
                                             .origin = function,
                                             .arch = module->arch});
    struct smf_binding *binding = SMF_NEW(arena, struct smf_binding);
    *binding = (struct smf_binding){.kind = SMF_BOUND_FUNCTION, .function = function};
    *slot = binding;
    module->has_percent_symbols |= name.start[0] == '%';
    return function;
}

static void read_definition(struct smf_ptx_module *module, struct smf_ptx_function *function,
                            uint32_t first_parameter, uint32_t parameter_count) {
    for (uint32_t i = 0; !function->node->is_kernel && i < parameter_count; i++) {
        struct smf_ptx_root *root = smf_ptx_parameter(module, function, i);
        root->summary.accesses.keeps_faults = true;
        struct smf_ptx_value value = {.roots = {root->id}, .root_count = 1, .is_known = true};
        smf_registers_write(&module->registers, first_parameter + i,
                            smf_registers_fixed(&module->registers, value), false);
    }
    function->result_register =
        first_parameter ? smf_registers_read(&module->registers, 0) : SMF_UNKNOWN_INPUT;
    module->function = function;
    smf_ptx_read_body(module);
    module->function = NULL;
}

void smf_ptx_note_pragma(const struct smf_ptx_module *module, struct smf_ptx_function *function) {
    function->node->spills |= smf_text_is(module->input->lexer.token, "\"enable_smem_spilling\"");
}

/* A .pragma among the tuning directives has a semicolon of its own. */
static void read_tuning(struct smf_ptx_module *module, struct smf_ptx_function *function) {
    struct smf_lexer *lexer = &module->input->lexer;
    while ((lexer->kind == SMF_TOKEN_DIRECTIVE && !smf_ptx_at_module_statement(lexer)) ||
           lexer->kind == SMF_TOKEN_NUMBER || smf_lexer_at_warp_size(lexer) || lexer->kind == ',' ||
           lexer->kind == SMF_TOKEN_STRING) {
        bool ends_pragma = lexer->kind == SMF_TOKEN_STRING;
        smf_ptx_note_pragma(module, function);
        smf_lexer_next(lexer);
        if (ends_pragma)
            smf_lexer_accept(lexer, ';');
    }
}

void smf_ptx_read_function(struct smf_ptx_module *module, struct smf_text linkage) {
    struct smf_lexer *lexer = &module->input->lexer;
    bool is_kernel = smf_text_is(lexer->token, ".entry");
    smf_lexer_next(lexer);
    while (smf_lexer_accept(lexer, SMF_TOKEN_DIRECTIVE))
        smf_lexer_skip_parentheses(lexer);

    smf_registers_start(&module->registers);
    smf_scope_open(&module->scopes);
    read_parameters(module, SMF_BOUND_REGISTER);
    struct smf_text name = lexer->token;
    if (!smf_lexer_expect(lexer, SMF_TOKEN_NAME, "expected the function's name"))
        return;
    struct smf_ptx_function *function = smf_ptx_declare_function(module, name);
    uint32_t first_parameter = module->registers.declared;
    uint32_t parameter_count =
        read_parameters(module, is_kernel ? SMF_BOUND_KERNEL_PARAMETER : SMF_BOUND_REGISTER);
    read_tuning(module, function);

    function->node->is_external =
        smf_text_is(linkage, ".extern") && !smf_is_built_in(function->node->name);
    module->unit.calls_other_units |= function->node->is_external;
    if (function->node->is_external)
        module->unit.relocatable_because =
            "the module calls into another unit, which may define it";
    if (lexer->kind == '{') {
        if (is_kernel && !function->node->is_kernel)
            SMF_PUSH(module->unit.arena, module->unit.kernels, function->node);
        function->node->is_kernel = is_kernel;
        function->node->exported = linkage.length;
        function->start = linkage.start;
        function->brace = lexer->token.start;
        function->is_pending = true;
        function->place.at = name.start;
        read_definition(module, function, first_parameter, parameter_count);
    } else {
        function->is_pending |= !function->start && !smf_text_is(linkage, ".extern");
        function->may_end_thread |=
            function->node->is_external || smf_text_is(name, "__assertfail");
        /* A device function's prototype needs no semicolon, and older compilers wrote none. */
        if (is_kernel || !smf_ptx_at_module_statement(lexer))
            smf_lexer_expect(lexer, ';', "expected the function's body or ';'");
    }
    if (lexer->error)
        return;
    smf_scope_close(&module->scopes);
    smf_arena_reset(module->scopes.local_arena);
}
