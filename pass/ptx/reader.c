/* The top level of a module. */
#include "ptx/module.h"

#include <stdlib.h>

static const char *const linkages[] = {".extern", ".visible", ".weak", ".common", NULL};
static const char *const other_spaces[] = {".global", ".const", ".local", ".tex", NULL};

static bool is_one_of(struct smf_text word, const char *const *words) {
    while (*words && !smf_text_is(word, *words))
        words++;
    return *words;
}

/* cuobjdump puts "Fatbin ptx code:" and lines of "key = value" before each module, and "member
 * FILE:" before each object of an archive. */
static bool at_banner(const struct smf_lexer *lexer) {
    return lexer->kind == SMF_TOKEN_NAME && lexer->starts_line &&
           (smf_text_is(lexer->token, "Fatbin") || smf_text_is(lexer->token, "member"));
}

static bool at_version(const struct smf_lexer *lexer) {
    return lexer->kind == SMF_TOKEN_DIRECTIVE && smf_text_is(lexer->token, ".version");
}

bool smf_ptx_at_module_statement(const struct smf_lexer *lexer) {
    static const char *const others[] = {".entry", ".func", ".shared",  ".align",   ".reg",
                                         ".alias", ".file", ".section", ".version", NULL};
    return lexer->kind == SMF_TOKEN_END || lexer->kind == '@' || at_banner(lexer) ||
           is_one_of(lexer->token, linkages) || is_one_of(lexer->token, other_spaces) ||
           is_one_of(lexer->token, others);
}

struct smf_text smf_ptx_statement_kind(const struct smf_lexer *lexer) {
    if (!smf_text_is(lexer->token, ".align"))
        return lexer->token;
    struct smf_lexer ahead = *lexer;
    while (smf_text_is(ahead.token, ".align")) {
        smf_lexer_next(&ahead);
        smf_lexer_next(&ahead);
    }
    return ahead.token;
}

bool smf_ptx_find_module(struct smf_ptx_input *input) {
    static const char version[] = ".version";
    struct smf_lexer *lexer = &input->lexer;
    if (!at_banner(lexer))
        return lexer->kind != SMF_TOKEN_END;
    const char *at = lexer->token.start;
    while ((at = memchr(at, '\n', (size_t)(lexer->end - at)))) {
        do
            at++;
        while (at < lexer->end && (*at == ' ' || *at == '\t'));
        if ((size_t)(lexer->end - at) >= sizeof version &&
            memcmp(at, version, sizeof version - 1) == 0)
            break;
    }
    smf_lexer_resume(lexer, at ? at : lexer->end);
    return at;
}

/* `subject` is the directive's first name: an alias. */
static void note_name(struct smf_ptx_module *module, struct smf_text *subject) {
    struct smf_text name = module->input->lexer.token;
    uint32_t index = 0;
    const struct smf_binding *binding = smf_scope_find(&module->scopes, name, &index);
    if (!subject->length && !module->function)
        *subject = name;
    else if (binding && binding->function)
        smf_ptx_take_address(module,
                             module->function ? module->function
                                              : smf_ptx_declare_function(module, *subject),
                             binding->function);
}

/* For a directive that we do not know, which may or may not end with a semicolon. */
static bool starts_new_statement(const struct smf_lexer *lexer, int previous) {
    return lexer->kind == '}' || (lexer->starts_line && previous != ',' && previous != '=' &&
                                  (lexer->kind == SMF_TOKEN_DIRECTIVE ||
                                   lexer->kind == SMF_TOKEN_NAME || lexer->kind == '@'));
}

void smf_ptx_skip_directive(struct smf_ptx_module *module) {
    static const char *const with_semicolon[] = {
        ".reg",           ".param",       ".alias",         ".pragma",
        ".branchtargets", ".calltargets", ".callprototype", NULL};
    struct smf_lexer *lexer = &module->input->lexer;
    struct smf_text kind = smf_ptx_statement_kind(lexer);
    if (is_one_of(kind, other_spaces)) {
        smf_ptx_read_other_variables(module, (struct smf_text){0});
        return;
    }
    bool needs_semicolon = is_one_of(kind, with_semicolon);
    struct smf_text subject = {0};
    size_t depth = 0;
    do {
        int previous = lexer->kind;
        if (previous == SMF_TOKEN_STRING && module->function)
            smf_ptx_note_pragma(module, module->function);
        /* Debug sections name every function without taking its address. */
        if (previous == SMF_TOKEN_NAME && needs_semicolon)
            note_name(module, &subject);
        depth += previous == '{' || previous == '(';
        depth -= (previous == '}' || previous == ')') && depth;
        smf_lexer_next(lexer);
        if (!depth &&
            (smf_lexer_accept(lexer, ';') ||
             (!needs_semicolon && (previous == '}' || starts_new_statement(lexer, previous)))))
            return;
    } while (lexer->kind != SMF_TOKEN_END);
    if (depth || needs_semicolon || !lexer->starts_line)
        smf_lexer_fail(lexer, "the input ends inside a directive");
}

/* Of several architectures, the module must be assembled for the newest, or its specific form. */
static void note_target(struct smf_ptx_module *module, struct smf_text word) {
    static const char digits[] = "0123456789";
    const char *name = smf_copy_text(module->unit.arena, word.start, word.length);
    module->unit.is_debug |= smf_text_is(word, "debug");
    if (!module->arch)
        module->arch = name;
    unsigned long earlier = strtoul(module->arch + strcspn(module->arch, digits), NULL, 10);
    unsigned long number = strtoul(name + strcspn(name, digits), NULL, 10);
    if ((strncmp(name, "sm_", 3) == 0 || strncmp(name, "compute_", 8) == 0) &&
        (number > earlier || (number == earlier && name[word.length - 1] == 'a')))
        module->arch = name;
}

static void read_header(struct smf_ptx_module *module) {
    struct smf_lexer *lexer = &module->input->lexer;
    if (!at_version(lexer))
        smf_lexer_fail(lexer, "a PTX module starts with .version");
    smf_lexer_next(lexer);
    smf_lexer_expect(lexer, SMF_TOKEN_NUMBER, "expected a version number");
    if (!smf_text_is(lexer->token, ".target"))
        smf_lexer_fail(lexer, "expected .target after .version");
    do {
        smf_lexer_next(lexer);
        note_target(module, lexer->token);
        smf_lexer_expect(lexer, SMF_TOKEN_NAME, "expected a target");
    } while (lexer->kind == ',' || smf_text_is(lexer->token, ".target"));
}

/* Back ends write a byte outside ASCII in octal. Older ones left a backslash as it was. */
static char *unescape(char *name) {
    char *out = name;
    for (const char *in = name; *in; in++, out++) {
        if (*in == '\\' && (in[1] == '2' || in[1] == '3') && strspn(in + 2, "01234567") >= 2) {
            *out = (char)((in[1] - '0') << 6 | (in[2] - '0') << 3 | (in[3] - '0'));
            in += 3;
        } else {
            in += *in == '\\' && in[1] == '\\';
            *out = *in;
        }
    }
    *out = '\0';
    return name;
}

/* .file number "name" [, timestamp, size] */
static void read_file(struct smf_ptx_module *module) {
    struct smf_lexer *lexer = &module->input->lexer;
    uint64_t number = 0;
    smf_lexer_next(lexer);
    smf_lexer_integer(lexer, &number);
    smf_lexer_expect(lexer, SMF_TOKEN_NUMBER, "expected the file's number");
    if (lexer->kind != SMF_TOKEN_STRING)
        smf_lexer_fail(lexer, "expected the file's name");
    uint32_t key = (uint32_t)number;
    for (; lexer->kind == SMF_TOKEN_STRING; smf_lexer_next(lexer)) {
        char *name =
            smf_copy_text(module->unit.arena, lexer->token.start + 1, lexer->token.length - 2);
        *smf_names_slot(module->unit.arena, &module->source_files, &key, sizeof key) =
            unescape(name);
    }
    while (smf_lexer_accept(lexer, ','))
        smf_lexer_expect(lexer, SMF_TOKEN_NUMBER, "expected a number");
}

static void read_statement(struct smf_ptx_module *module) {
    struct smf_lexer *lexer = &module->input->lexer;
    struct smf_text linkage = {lexer->token.start, 0};
    if (is_one_of(lexer->token, linkages)) {
        linkage = lexer->token;
        smf_lexer_next(lexer);
    }
    if (lexer->kind != SMF_TOKEN_DIRECTIVE) {
        smf_lexer_fail(lexer, "expected a directive");
    } else if (smf_text_is(smf_ptx_statement_kind(lexer), ".shared")) {
        smf_ptx_read_shared(module, linkage);
    } else if (is_one_of(smf_ptx_statement_kind(lexer), other_spaces)) {
        smf_ptx_read_other_variables(module, linkage);
    } else if (smf_text_is(lexer->token, ".entry") || smf_text_is(lexer->token, ".func")) {
        smf_ptx_read_function(module, linkage);
    } else if (smf_text_is(lexer->token, ".file")) {
        read_file(module);
    } else if (smf_text_is(lexer->token, ".address_size")) {
        smf_lexer_next(lexer);
        smf_lexer_expect(lexer, SMF_TOKEN_NUMBER, "expected 32 or 64");
    } else {
        smf_ptx_skip_directive(module);
    }
}

/* Becoming dynamic moves a function's variable to the module, where its name must be free. */
static void settle_movable_names(struct smf_ptx_module *module) {
    SMF_EACH (each, module->unit.variables) {
        struct smf_variable *variable = *each;
        if (variable->owner &&
            smf_names_get(&module->scopes.module_names, variable->name, strlen(variable->name)))
            variable->forced_dynamic = variable->may_be_empty = false;
    }
}

void smf_ptx_read_module(struct smf_ptx_module *module) {
    struct smf_lexer *lexer = &module->input->lexer;
    struct smf_arena *arena = module->unit.arena;
    module->scopes =
        (struct smf_scopes){.module_arena = arena, .local_arena = smf_arena_child(arena)};
    module->registers.arena = arena;
    module->any_pointer_target = SMF_NEW(arena, struct smf_function);
    module->any_pointer_target->is_any_target = true;

    read_header(module);
    while (lexer->kind != SMF_TOKEN_END && !at_version(lexer) && !at_banner(lexer)) {
        if (smf_lexer_accept(lexer, '@')) {
            /* The old form of debug data: a line of @@DWARF. */
            smf_lexer_expect(lexer, '@', "expected a directive");
            while (lexer->kind != SMF_TOKEN_END && !lexer->starts_line)
                smf_lexer_next(lexer);
        } else if (!smf_lexer_accept(lexer, ';')) {
            read_statement(module);
        }
    }
    if (lexer->error)
        return;
    smf_ptx_find_holders(module);
    settle_movable_names(module);
    smf_ptx_solve_postponed(module);
    smf_unit_complete_usages(&module->unit);
}
