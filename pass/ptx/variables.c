/* Declarations of shared variables. */
#include "ptx/constant.h"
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

/* The state space, any number of .align, .v4 and the type, up to the first name. Returns the
 * variable that they describe. */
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
            uint32_t align =
                (uint32_t)smf_read_number(lexer, LARGEST_ALIGN, "this alignment is too large");
            if (!align || (align & (align - 1))) {
                lexer->token = statement->align;
                smf_lexer_fail(lexer, "an alignment must be a power of two");
            }
            element.align = align > element.align ? align : element.align;
        } else if (directive.length <= sizeof spelling - length) {
            memcpy(spelling + length, directive.start, directive.length);
            length += directive.length;
        }
        smf_lexer_skip_parentheses(lexer);
    }
    /* An element is as large and as aligned as a load of it. */
    struct smf_form form = smf_form_decode((struct smf_spelling){spelling, length});
    struct smf_demand load = smf_form_demand(&form, 0, 0);
    element.size = load.size;
    element.align = element.align > load.align ? element.align : load.align;
    element.may_be_empty = load.size == 1 && smf_spelling_has(form.spelling, "b8");
    return element;
}

uint64_t smf_ptx_read_dimensions(struct smf_lexer *lexer, uint64_t size, struct smf_text *text) {
    static const char too_large[] = "a shared variable can have at most 4 GiB";
    while (smf_lexer_accept(lexer, '[')) {
        size *= lexer->kind == ']'
                    ? 0
                    : smf_read_number(lexer, LARGEST_VARIABLE / (size ? size : 1), too_large);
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
        declared->root = smf_ptx_add_root(module, 0);
        declared->root->variable = declared->variable;
    }
    SMF_PUSH(arena, like.statement->variables, declared);
    smf_scope_bind(&module->scopes, like.name,
                   (struct smf_binding){.kind = SMF_BOUND_VARIABLE, .variable = declared});
    module->has_sized_extern |= variable.storage == SMF_SIZED_EXTERN;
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
        uint64_t count = smf_read_number(lexer, MOST_NUMBERED_VARIABLES,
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
    variable.size = smf_ptx_read_dimensions(lexer, variable.size, &declared.dimensions);
    /* Back ends print a real byte as .u8, or as an array of one. */
    variable.may_be_empty &= !declared.dimensions.length;
    if (variable.storage == SMF_STATIC && !variable.size && !lexer->error) {
        lexer->token = declared.name;
        smf_lexer_fail(lexer, "only an .extern array can be empty");
    }
    if (variable.storage == SMF_SIZED_EXTERN && !variable.size && declared.element_size)
        variable.storage = SMF_DYNAMIC;
    /* A variable of a C++ template or inline function is weak, but the same in every unit. */
    if (declared.name.length > 3 && memcmp(declared.name.start, "_ZZ", 3) == 0)
        variable.replaceable = false;
    if (!lexer->error)
        add_variable(module, declared, variable);
}

void smf_ptx_read_shared(struct smf_ptx_module *module, struct smf_text linkage) {
    struct smf_lexer *lexer = &module->input->lexer;
    struct smf_ptx_statement *statement = SMF_NEW(module->unit.arena, struct smf_ptx_statement);
    *statement = (struct smf_ptx_statement){
        .linkage = linkage, .align = {end_of(lexer->token), 0}, .function = module->function};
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
