/* Links the names that lie outside any function, within a unit and between units. */
#include "program/decoder.h"

enum { FUNCTION_SPACING = 16, LONGEST_ALIAS = 16 };

struct smf_program *smf_program_open(struct smf_arena *arena, struct smf_unit *const *units,
                                     size_t count, const struct smf_program_settings *settings) {
    struct smf_program *program = SMF_NEW(arena, struct smf_program);
    program->arena = arena;
    program->scratch = smf_arena_child(arena);
    program->settings = *settings;
    for (size_t i = 0; i < count; i++)
        SMF_PUSH(arena, program->modules, (struct smf_ptx_module *)units[i]);
    return program;
}

const char *smf_program_obstacle(const struct smf_program *program) {
    return program->obstacle;
}

struct smf_code *smf_program_code(struct smf_program *program, struct smf_unit *unit,
                                  const struct smf_function *function) {
    void **slot = smf_map_slot(program->arena, &program->code_of, function);
    if (*slot)
        return *slot;
    struct smf_code *code = SMF_NEW(program->arena, struct smf_code);
    *code = (struct smf_code){
        .function = function, .unit = unit, .number = (uint32_t)program->codes.count};
    SMF_PUSH(program->arena, program->codes, code);
    return *slot = code;
}

static uint64_t first_function(const struct smf_program *program) {
    return SMF_FUNCTION_BASE + (program->settings.shifts_functions ? SMF_WINDOW_BYTES / 2 : 0);
}

const struct smf_code *smf_program_code_at(const struct smf_program *program, uint64_t address) {
    uint64_t number = (address - first_function(program)) / FUNCTION_SPACING;
    return address % FUNCTION_SPACING == 0 && number < program->codes.count
               ? program->codes.items[number]
               : NULL;
}

static const struct smf_binding *binding_in(const struct smf_ptx_module *module,
                                            struct smf_text name) {
    return smf_names_get(&module->scopes.module_names, name.start, name.length);
}

/* The reader gives an alias no body, and its target as its one callee. */
static const struct smf_function *body_in(const struct smf_ptx_module *module,
                                          struct smf_text name) {
    const struct smf_binding *binding = binding_in(module, name);
    const struct smf_ptx_function *function = binding ? binding->function : NULL;
    for (int i = 0; function && !function->start && i < LONGEST_ALIAS; i++)
        function =
            function->node->callees.count == 1 ? function->node->callees.items[0]->origin : NULL;
    return function && function->start ? function->node : NULL;
}

static struct smf_code *find_function(struct smf_program *program, struct smf_ptx_module *module,
                                      struct smf_text name) {
    const struct smf_function *function = body_in(module, name);
    if (function)
        return smf_program_code(program, &module->unit, function);
    SMF_EACH (other, program->modules) {
        function = body_in(*other, name);
        if (function && function->exported)
            return smf_program_code(program, &(*other)->unit, function);
    }
    return NULL;
}

void smf_program_visit_targets(struct smf_program *program,
                               void (*visit)(void *context, struct smf_code *code), void *context) {
    SMF_EACH (module, program->modules)
        SMF_EACH (target, (*module)->any_pointer_target->callees) {
            struct smf_text name = {(*target)->name, strlen((*target)->name)};
            bool is_table = smf_names_get(&(*module)->declarations, name.start, name.length);
            struct smf_code *code = is_table ? NULL : find_function(program, *module, name);
            if (code && !code->function->is_kernel)
                visit(context, code);
        }
}

struct smf_variable *smf_link_shared(const struct smf_program *program,
                                     struct smf_variable *variable) {
    if (variable->storage != SMF_SIZED_EXTERN && !variable->exported)
        return variable;
    SMF_EACH (module, program->modules) {
        const struct smf_binding *binding =
            binding_in(*module, (struct smf_text){variable->name, strlen(variable->name)});
        struct smf_variable *defined =
            binding && binding->variable ? binding->variable->variable : NULL;
        if (defined && defined->exported) {
            smf_variable_name(&(*module)->unit, defined);
            return defined;
        }
    }
    return variable;
}

static struct smf_declared name_global(const struct smf_global *variable,
                                       const struct smf_qualifiers *qualifiers) {
    return (struct smf_declared){{.kind = SMF_TERM_INTEGER,
                                  .space = variable->is_constant ? SMF_IN_CONSTANT : SMF_IN_GLOBAL,
                                  .number = (int64_t)variable->address},
                                 .element_size = (uint64_t)qualifiers->count *
                                                 smf_bits_of(qualifiers->type) / 8};
}

struct placed {
    struct smf_global variable;
    struct smf_declarator declarator;
};

static struct placed *place(struct smf_program *program, struct smf_ptx_module *module,
                            const struct smf_declarator *declarator) {
    struct placed *placed = SMF_NEW(program->arena, struct placed);
    placed->declarator = *declarator;
    placed->variable = (struct smf_global){
        .name = smf_copy_text(program->arena, declarator->name.start, declarator->name.length),
        .size = declarator->size,
        .align = declarator->qualifiers.align,
        .is_constant = declarator->qualifiers.space == SMF_IN_CONSTANT,
        .is_managed = declarator->qualifiers.is_managed};
    program->settings.place(program->settings.context, &placed->variable);
    if (declarator->initializer)
        SMF_PUSH(program->arena, program->unfilled,
                 (struct smf_unfilled){&placed->variable, module, &placed->declarator});
    return placed;
}

struct smf_declared smf_place_global(struct smf_program *program, struct smf_ptx_module *module,
                                     const struct smf_declarator *declarator) {
    return name_global(&place(program, module, declarator)->variable, &declarator->qualifiers);
}

static struct placed *place_declared(struct smf_program *program, struct smf_ptx_module *module,
                                     const struct smf_ptx_declaration *declaration) {
    struct placed *placed = smf_map_get(&program->global_of, declaration);
    if (placed)
        return placed;
    struct smf_lexer lexer = module->input->lexer;
    smf_lexer_resume(&lexer, declaration->statement);
    struct smf_qualifiers qualifiers = smf_read_qualifiers(&lexer);
    smf_lexer_resume(&lexer, declaration->name);
    struct smf_declarator declarator = smf_read_declarator(&lexer, &qualifiers);
    if (lexer.error || !qualifiers.type || declarator.range ||
        (qualifiers.space != SMF_IN_GLOBAL && qualifiers.space != SMF_IN_CONSTANT))
        return NULL;
    placed = place(program, module, &declarator);
    return *smf_map_slot(program->arena, &program->global_of, declaration) = placed;
}

/* With `module` NULL, a variable of any unit will do. */
static struct placed *find_global(struct smf_program *program, struct smf_ptx_module *module,
                                  struct smf_text name) {
    const struct smf_ptx_declaration *own =
        module ? smf_names_get(&module->declarations, name.start, name.length) : NULL;
    if (module && (!own || !own->has_linkage))
        return own ? place_declared(program, module, own) : NULL;
    SMF_EACH (other, program->modules) {
        const struct smf_ptx_declaration *found =
            smf_names_get(&(*other)->declarations, name.start, name.length);
        if (found && !found->is_external && (found->has_linkage || !module))
            return place_declared(program, *other, found);
    }
    return own && program->settings.places_externs ? place_declared(program, module, own) : NULL;
}

const struct smf_global *smf_program_global(struct smf_program *program, const char *name) {
    struct placed *placed = find_global(program, NULL, (struct smf_text){name, strlen(name)});
    smf_fill_globals(program);
    return placed ? &placed->variable : NULL;
}

struct smf_declared smf_resolve_symbol(struct smf_program *program, struct smf_ptx_module *module,
                                       struct smf_text name) {
    const struct placed *placed = find_global(program, module, name);
    if (placed)
        return name_global(&placed->variable, &placed->declarator.qualifiers);
    bool is_function =
        binding_in(module, name) && !smf_names_get(&module->declarations, name.start, name.length);
    struct smf_code *code = is_function ? find_function(program, module, name) : NULL;
    if (!code)
        return (struct smf_declared){.term.kind = SMF_TERM_OTHER};
    uint64_t address = first_function(program) + ((uint64_t)code->number * FUNCTION_SPACING);
    return (struct smf_declared){
        .term = {.kind = SMF_TERM_INTEGER, .number = (int64_t)address, .function = code}};
}
