/* Variables of the other state spaces. They matter where they hide a shared variable's name, or
 * hold the address of a function or of a shared variable. */
#include "ptx/module.h"

struct smf_ptx_holder {
    struct smf_ptx_place place;
    struct smf_holder holder;
    const struct smf_ptx_function *stand_in; /* NULL if we cannot tell who reads it */
    SMF_VECTOR(struct smf_ptx_held *) elements;
};

/* An element of an initializer that names a shared variable, or something not yet declared. */
struct smf_ptx_held {
    struct smf_ptx_holder *holder;
    struct smf_text text, name;
    struct smf_variable *variable;
};

struct declarator {
    struct smf_text name;
    bool is_exported;
    struct smf_ptx_holder *holder;
};

static struct smf_text read_name(struct smf_ptx_module *module) {
    struct smf_lexer *lexer = &module->input->lexer;
    uint64_t range = 0;
    uint32_t index = 0;
    struct smf_text name = lexer->token;
    if (!smf_lexer_accept(lexer, SMF_TOKEN_NAME))
        return name;
    if (smf_lexer_accept(lexer, '<'))
        smf_lexer_integer(lexer, &range);
    if (module->function || !smf_scope_find(&module->scopes, name, &index))
        smf_scope_bind(&module->scopes, name,
                       (struct smf_binding){.kind = SMF_BOUND_OTHER, .range = (uint32_t)range});
    return name;
}

static struct smf_ptx_holder *holder_of(struct smf_ptx_module *module,
                                        struct declarator *declarator) {
    if (declarator->holder)
        return declarator->holder;
    struct smf_text name = declarator->name;
    struct smf_ptx_holder *holder = SMF_NEW(module->unit.arena, struct smf_ptx_holder);
    holder->place = (struct smf_ptx_place){.at = name.start, .function = module->function};
    holder->holder.name = smf_copy_text(module->unit.arena, name.start, name.length);
    holder->holder.origin = holder;
    if (!module->function && !declarator->is_exported)
        holder->stand_in = smf_ptx_declare_function(module, name);
    return declarator->holder = holder;
}

/* At a name in an initializer. Returns what has to be judged at the end of the module, if any. */
static struct smf_ptx_held *note_name(struct smf_ptx_module *module,
                                      struct declarator *declarator) {
    struct smf_text name = module->input->lexer.token;
    uint32_t index = 0;
    const struct smf_binding *binding = smf_scope_find(&module->scopes, name, &index);
    if (binding && binding->function)
        smf_ptx_take_address(module,
                             module->function ? module->function
                                              : smf_ptx_declare_function(module, declarator->name),
                             binding->function);
    if (binding && !binding->variable)
        return NULL;
    struct smf_ptx_held *held = SMF_NEW(module->unit.arena, struct smf_ptx_held);
    *held = (struct smf_ptx_held){.holder = holder_of(module, declarator),
                                  .name = name,
                                  .variable = binding ? binding->variable->variable : NULL};
    SMF_PUSH(module->unit.arena, module->held, held);
    return held;
}

static bool ends_element(int kind) {
    return kind == ',' || kind == '{' || kind == '}' || kind == ';' || kind == SMF_TOKEN_END;
}

static void read_element(struct smf_ptx_module *module, struct declarator *declarator) {
    struct smf_lexer *lexer = &module->input->lexer;
    struct smf_text text = {lexer->token.start, 0};
    struct smf_ptx_held *held = NULL;
    bool has_symbol = false;
    bool is_setting = false;
    while (!ends_element(lexer->kind)) {
        bool is_symbol = lexer->kind == SMF_TOKEN_NAME && !smf_lexer_at_warp_size(lexer) &&
                         !smf_text_is(lexer->token, "generic") && !smf_text_is(lexer->token, "%");
        /* An address has only one symbol. */
        if (is_symbol && !has_symbol)
            held = note_name(module, declarator);
        has_symbol |= is_symbol;
        is_setting |= lexer->kind == '=';
        text.length = (size_t)(lexer->token.start - text.start) + lexer->token.length;
        smf_lexer_next(lexer);
    }
    if (held)
        held->text = text;
    /* As in a sampler's "filter_mode = nearest", which names no variable. */
    module->held.count -= held && !held->variable && is_setting;
}

static void read_initializer(struct smf_ptx_module *module, struct declarator *declarator) {
    struct smf_lexer *lexer = &module->input->lexer;
    size_t depth = 0;
    while (lexer->kind != ';' && lexer->kind != SMF_TOKEN_END && (depth || lexer->kind != ',')) {
        depth += lexer->kind == '{';
        depth -= lexer->kind == '}' && depth;
        if (ends_element(lexer->kind))
            smf_lexer_next(lexer);
        else
            read_element(module, declarator);
    }
}

/* A definition takes over from an earlier declaration. */
static void note_declaration(struct smf_ptx_module *module, const char *statement,
                             struct smf_text name, struct smf_text linkage) {
    struct smf_arena *arena = module->unit.arena;
    bool is_external = smf_text_is(linkage, ".extern");
    void **slot = smf_names_slot(arena, &module->declarations, name.start, name.length);
    if (*slot && is_external)
        return;
    struct smf_ptx_declaration *declaration = SMF_NEW(arena, struct smf_ptx_declaration);
    *declaration = (struct smf_ptx_declaration){statement, name.start, linkage.length, is_external};
    *slot = declaration;
}

void smf_ptx_read_other_variables(struct smf_ptx_module *module, struct smf_text linkage) {
    struct smf_lexer *lexer = &module->input->lexer;
    const char *statement = lexer->token.start;
    while ((lexer->kind != SMF_TOKEN_NAME || smf_lexer_at_warp_size(lexer)) && lexer->kind != ';' &&
           lexer->kind != SMF_TOKEN_END)
        smf_lexer_next(lexer);
    do {
        struct declarator declarator = {.name = read_name(module), .is_exported = linkage.length};
        if (!module->function)
            note_declaration(module, statement, declarator.name, linkage);
        while (lexer->kind != '=' && !ends_element(lexer->kind))
            smf_lexer_next(lexer);
        if (smf_lexer_accept(lexer, '='))
            read_initializer(module, &declarator);
    } while (smf_lexer_accept(lexer, ','));
    smf_lexer_expect(lexer, ';',
                     lexer->kind == SMF_TOKEN_END ? "the input ends inside a directive"
                                                  : "expected ';' after the declaration");
}

/* llc moves a variable into the one function that uses it, even past a table that names it. */
void smf_ptx_find_holders(struct smf_ptx_module *module) {
    struct smf_arena *arena = module->unit.arena;
    if (!module->held.count)
        return;
    struct smf_names by_name = {0};
    SMF_EACH (variable, module->unit.variables)
        *smf_names_slot(arena, &by_name, (*variable)->name, strlen((*variable)->name)) = *variable;
    SMF_EACH (each, module->held) {
        struct smf_ptx_held *held = *each;
        if (!held->variable)
            held->variable = smf_names_get(&by_name, held->name.start, held->name.length);
        if (!held->variable)
            continue;
        if (!held->holder->elements.count)
            SMF_PUSH(arena, module->unit.holders, &held->holder->holder);
        SMF_PUSH(arena, held->holder->elements, held);
        SMF_PUSH(arena, held->holder->holder.variables, held->variable);
    }
}

/* Only declarations are edited, so nothing may read the table. */
bool smf_ptx_can_empty(struct smf_unit *unit, const struct smf_holder *holder) {
    (void)unit;
    const struct smf_ptx_holder *declared = holder->origin;
    return declared->stand_in && !declared->stand_in->is_address_taken;
}

void smf_ptx_empty(struct smf_unit *unit, const struct smf_holder *holder) {
    const struct smf_ptx_holder *declared = holder->origin;
    SMF_EACH (held, declared->elements)
        smf_ptx_replace(((struct smf_ptx_module *)unit)->input, (*held)->text, "0");
}
