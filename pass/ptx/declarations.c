/* Declarations of shared variables, registers and functions. */
#include "ptx/module.h"

/* Far above any GPU, and low enough that no sum of sizes overflows. */
#define LARGEST_VARIABLE ((uint64_t)1 << 32)
enum { LARGEST_ALIGN = 1 << 30, MOST_NUMBERED_VARIABLES = 1024 };

static struct smf_text between(const char *start, const char *end) {
    return (struct smf_text){start, (size_t)(end - start)};
}

static const char *end_of(struct smf_text text) {
    return text.start + text.length;
}

static uint64_t read_number(struct smf_lexer *lexer, uint64_t limit, const char *too_large) {
    uint64_t number = 0;
    if (!smf_lexer_integer(lexer, &number))
        smf_lexer_fail(lexer, "expected a number");
    else if (number > limit)
        smf_lexer_fail(lexer, too_large);
    smf_lexer_next(lexer);
    return lexer->error ? 0 : number;
}

static void skip_parentheses(struct smf_lexer *lexer) {
    size_t depth = 0;
    while ((depth || lexer->kind == '(') && lexer->kind != SMF_TOKEN_END) {
        depth += lexer->kind == '(';
        depth -= lexer->kind == ')';
        smf_lexer_next(lexer);
    }
}

static struct smf_ptx_root *add_root(struct smf_ptx_module *module, uint32_t parameter) {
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
                 add_root(module, (uint32_t)function->parameters.count + 1));
    return function->parameters.items[index];
}

void smf_ptx_take_address(struct smf_ptx_module *module, struct smf_ptx_function *taker,
                          struct smf_ptx_function *function) {
    SMF_PUSH(module->unit.arena, taker->node->callees, function->node);
    if (!function->is_address_taken)
        SMF_PUSH(module->unit.arena, module->any_pointer_target->callees, function->node);
    function->is_address_taken = true;
}

/* .align, .v4 and the type, up to the first name. Returns the variable that they describe. */
static struct smf_variable read_element(struct smf_lexer *lexer,
                                        struct smf_ptx_statement *statement) {
    struct smf_variable element = {.align = 1};
    char spelling[64] = "ld";
    size_t length = 2;
    while (lexer->kind == SMF_TOKEN_DIRECTIVE) {
        struct smf_text directive = lexer->token;
        smf_lexer_next(lexer);
        if (smf_text_is(directive, ".align")) {
            statement->align = lexer->token;
            element.align =
                (uint32_t)read_number(lexer, LARGEST_ALIGN, "this alignment is too large");
            if (!element.align || (element.align & (element.align - 1))) {
                lexer->token = statement->align;
                smf_lexer_fail(lexer, "an alignment must be a power of two");
            }
        } else if (directive.length <= sizeof spelling - length) {
            memcpy(spelling + length, directive.start, directive.length);
            length += directive.length;
        }
        skip_parentheses(lexer);
    }
    /* An element is as large and as aligned as a load of it. */
    struct smf_access load = smf_address_operand((struct smf_opcode){spelling, length}, 0, 0);
    element.size = load.size;
    element.align = element.align > load.need ? element.align : load.need;
    return element;
}

/* Returns the size in bytes, which is 0 if a dimension is left open. */
static uint64_t read_dimensions(struct smf_lexer *lexer, uint64_t size, struct smf_text *text) {
    static const char too_large[] = "a shared variable can have at most 4 GiB";
    while (smf_lexer_accept(lexer, '[')) {
        size *= lexer->kind == ']'
                    ? 0
                    : read_number(lexer, LARGEST_VARIABLE / (size ? size : 1), too_large);
        *text = between(text->start, end_of(lexer->token));
        smf_lexer_expect(lexer, ']', "expected ']'");
    }
    return size;
}

/* A definition takes over from an earlier declaration, and a repeated declaration is edited too. */
static bool redeclare(struct smf_ptx_module *module, struct smf_ptx_variable *declared,
                      struct smf_variable variable) {
    uint32_t index = 0;
    const struct smf_binding *earlier =
        module->function ? NULL : smf_scope_find(&module->scopes, declared->name, &index);
    if (!earlier || !earlier->variable)
        return false;
    declared->variable = earlier->variable->variable;
    declared->root = earlier->variable->root;
    declared->earlier = declared->variable->origin;
    declared->variable->origin = declared;
    if (variable.storage == SMF_STATIC) {
        declared->variable->storage = SMF_STATIC;
        declared->variable->size = variable.size;
        declared->variable->exported = variable.exported;
    }
    if (variable.align > declared->variable->align)
        declared->variable->align = variable.align;
    return true;
}

static void add_variable(struct smf_ptx_module *module, struct smf_ptx_variable like,
                         struct smf_variable variable) {
    struct smf_arena *arena = module->unit.arena;
    struct smf_ptx_variable *declared = SMF_NEW(arena, struct smf_ptx_variable);
    *declared = like;
    if (!redeclare(module, declared, variable)) {
        variable.name = smf_copy_text(arena, like.name.start, like.name.length);
        variable.origin = declared;
        declared->variable = smf_unit_add_variable(&module->unit, variable);
        declared->root = add_root(module, 0);
    }
    SMF_PUSH(arena, like.statement->variables, declared);
    smf_scope_bind(&module->scopes, like.name,
                   (struct smf_binding){.kind = SMF_BOUND_VARIABLE, .variable = declared});
    module->has_percent_symbols |= like.name.start[0] == '%';
    /* ptxas gives a function's own variables room even if they are never named. */
    if (module->function) {
        SMF_PUSH(arena, module->function->node->variables, declared->variable);
        declared->last_user = module->function;
    }
}

static void read_declarator(struct smf_ptx_module *module, struct smf_ptx_statement *statement,
                            struct smf_variable variable) {
    struct smf_lexer *lexer = &module->input->lexer;
    struct smf_ptx_variable declared = {
        .place = {.at = lexer->token.start, .function = module->function},
        .statement = statement,
        .name = lexer->token,
        .dimensions = {end_of(lexer->token), 0},
        .element_size = variable.size};
    if (!smf_lexer_expect(lexer, SMF_TOKEN_NAME, "expected the variable's name"))
        return;
    if (smf_lexer_accept(lexer, '<')) {
        /* name<N> is N variables, each of which is spelled out if the statement is edited. */
        uint64_t count = read_number(lexer, MOST_NUMBERED_VARIABLES,
                                     "name<N> can declare at most 1024 shared variables");
        smf_lexer_expect(lexer, '>', "expected '>'");
        struct smf_text stem = declared.name;
        for (unsigned i = 0; i < count; i++) {
            declared.name.start =
                smf_format(module->unit.arena, "%.*s%u", (int)stem.length, stem.start, i);
            declared.name.length = strlen(declared.name.start);
            add_variable(module, declared, variable);
        }
        return;
    }
    variable.size = read_dimensions(lexer, variable.size, &declared.dimensions);
    if (variable.storage == SMF_STATIC && !variable.size && !lexer->error) {
        lexer->token = declared.name;
        smf_lexer_fail(lexer, "only an .extern array can be empty");
    }
    if (variable.storage == SMF_SIZED_EXTERN && !variable.size && declared.element_size)
        variable.storage = SMF_DYNAMIC;
    if (!lexer->error)
        add_variable(module, declared, variable);
}

void smf_ptx_read_shared(struct smf_ptx_module *module, struct smf_text linkage) {
    struct smf_lexer *lexer = &module->input->lexer;
    struct smf_ptx_statement *statement = SMF_NEW(module->unit.arena, struct smf_ptx_statement);
    *statement = (struct smf_ptx_statement){
        .linkage = linkage, .align = {end_of(lexer->token), 0}, .function = module->function};
    smf_lexer_next(lexer);
    struct smf_variable variable = read_element(lexer, statement);
    if (!variable.size)
        smf_lexer_fail(lexer, "expected a type before this");
    variable.storage = smf_text_is(linkage, ".extern") ? SMF_SIZED_EXTERN : SMF_STATIC;
    variable.replaceable = smf_text_is(linkage, ".weak") || smf_text_is(linkage, ".common");
    variable.exported = variable.replaceable || smf_text_is(linkage, ".visible");
    variable.owner = module->function ? module->function->node : NULL;
    statement->first_name = lexer->token.start;
    do
        read_declarator(module, statement, variable);
    while (smf_lexer_accept(lexer, ','));
    statement->text = between(linkage.start, lexer->token.start);
    if (smf_lexer_expect(lexer, ';',
                         lexer->kind == '=' ? "a shared variable cannot have an initializer"
                                            : "expected ';' after the declaration"))
        SMF_PUSH(module->unit.arena, module->statements, statement);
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
        binding.range = (uint32_t)read_number(lexer, SMF_MOST_REGISTERS, too_many);
        smf_lexer_expect(lexer, '>', "expected '>'");
    }
    read_dimensions(lexer, 1, &(struct smf_text){name.start, 0});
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

/* The driver supplies these, with or without a link step. */
static bool is_built_in(const char *name) {
    return strncmp(name, "__", 2) == 0 || strncmp(name, "cuda", 4) == 0 ||
           strcmp(name, "vprintf") == 0 || strcmp(name, "malloc") == 0 || strcmp(name, "free") == 0;
}

static void read_definition(struct smf_ptx_module *module, struct smf_ptx_function *function,
                            uint32_t first_parameter, uint32_t parameter_count) {
    for (uint32_t i = 0; !function->node->is_kernel && i < parameter_count; i++) {
        struct smf_ptx_value value = {.roots = {smf_ptx_parameter(module, function, i)->id},
                                      .root_count = 1,
                                      .is_known = true};
        smf_registers_write(&module->registers, first_parameter + i,
                            smf_registers_fixed(&module->registers, value), false);
    }
    function->result_register =
        first_parameter ? smf_registers_read(&module->registers, 0) : SMF_UNKNOWN_INPUT;
    module->function = function;
    smf_ptx_read_body(module);
    module->function = NULL;
}

void smf_ptx_read_function(struct smf_ptx_module *module, struct smf_text linkage) {
    struct smf_lexer *lexer = &module->input->lexer;
    bool is_kernel = smf_text_is(lexer->token, ".entry");
    smf_lexer_next(lexer);
    while (smf_lexer_accept(lexer, SMF_TOKEN_DIRECTIVE))
        skip_parentheses(lexer);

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
    /* Tuning directives; a .pragma among them has a semicolon of its own. */
    while (lexer->kind == SMF_TOKEN_DIRECTIVE || lexer->kind == SMF_TOKEN_NUMBER ||
           lexer->kind == ',' || lexer->kind == SMF_TOKEN_STRING) {
        bool ends_pragma = lexer->kind == SMF_TOKEN_STRING;
        smf_lexer_next(lexer);
        if (ends_pragma)
            smf_lexer_accept(lexer, ';');
    }

    function->node->is_external =
        smf_text_is(linkage, ".extern") && !is_built_in(function->node->name);
    if (function->node->is_external)
        module->unit.relocatable_because =
            "the module calls into another unit, which may define it";
    if (lexer->kind == '{') {
        function->node->is_kernel = is_kernel;
        function->node->exported = linkage.length;
        function->start = linkage.start;
        function->place.at = name.start;
        read_definition(module, function, first_parameter, parameter_count);
    } else {
        smf_lexer_expect(lexer, ';', "expected the function's body or ';'");
    }
    if (lexer->error)
        return;
    smf_scope_close(&module->scopes);
    smf_arena_reset(module->scopes.local_arena);
}
