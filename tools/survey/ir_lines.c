/* LLVM's parser keeps no positions. So a declaration is found by its name, and an access by how
 * many others come before it in its function. */
#include "survey/ir_lines.h"

#include "support/prefix.h"

#include <string.h>

struct text_place {
    unsigned line, column;
};

struct ir_declaration {
    struct text_place place;
    SMF_VECTOR(struct text_place) accesses; /* of a function */
    bool is_matched;
};

struct ir_lines {
    struct smf_arena *arena;
    struct smf_names declarations;
    struct smf_map accesses; /* each matched instruction's place */
};

/* Returns NULL if the line declares nothing. */
static struct ir_declaration *add_declaration(struct ir_lines *lines, const char *line,
                                              unsigned number) {
    if (smf_starts_with(line, "define "))
        line += strcspn(line, "@\n");
    if (*line++ != '@')
        return NULL;
    bool is_quoted = *line == '"';
    line += is_quoted;
    struct ir_declaration *declaration = SMF_NEW(lines->arena, struct ir_declaration);
    declaration->place = (struct text_place){number, 1};
    void **slot = smf_names_slot(lines->arena, &lines->declarations, line,
                                 strcspn(line, is_quoted ? "\"\n" : " \t=(\n"));
    *slot = *slot ? *slot : declaration;
    return declaration;
}

/* The same instructions that an engine lists. */
static bool is_access(const char *line) {
    static const char *const openings[] = {"load ", "store ",     "atomicrmw ",     "cmpxchg ",
                                           "call ", "tail call ", "musttail call ", "notail call "};
    const char *end = line + strcspn(line, "\n");
    const char *equals = *line == '%' ? memchr(line, '=', (size_t)(end - line)) : NULL;
    line = equals ? equals + 1 + strspn(equals + 1, " \t") : line;
    for (size_t i = 0; i < SMF_COUNT(openings); i++)
        if (smf_starts_with(line, openings[i]))
            return !memmem(line, (size_t)(end - line), "@llvm.dbg.", strlen("@llvm.dbg."));
    return false;
}

static void read_lines(struct ir_lines *lines, const char *text) {
    struct ir_declaration *last = NULL;
    for (unsigned number = 1; text; number++) {
        size_t indent = strspn(text, " \t");
        struct ir_declaration *declaration = add_declaration(lines, text + indent, number);
        last = declaration ? declaration : last;
        if (last && is_access(text + indent))
            SMF_PUSH(lines->arena, last->accesses,
                     (struct text_place){number, (unsigned)indent + 1});
        text = strchr(text, '\n');
        text = text ? text + 1 : NULL;
    }
}

static struct ir_declaration *declaration_of(const struct ir_lines *lines, const char *name) {
    return smf_names_get(&lines->declarations, name, strlen(name));
}

/* If the counts differ, an upgrade or a repair has changed the function, and no line is safe. */
static const struct text_place *
place_of_access(struct ir_lines *lines, const struct smf_engine *engine, LLVMValueRef value) {
    const char *name = engine->function_around(value);
    struct ir_declaration *function = name ? declaration_of(lines, name) : NULL;
    if (function && !function->is_matched) {
        function->is_matched = true;
        size_t count = function->accesses.count;
        LLVMValueRef *values = (LLVMValueRef *)smf_alloc(lines->arena, count, sizeof(LLVMValueRef));
        if (engine->list_accesses(value, values, count) == count)
            for (size_t i = 0; i < count; i++)
                *smf_map_slot(lines->arena, &lines->accesses, values[i]) =
                    &function->accesses.items[i];
    }
    return smf_map_get(&lines->accesses, value);
}

static bool is_of_one_access(const smemfix_finding *finding) {
    return smemfix_rule_has(finding->rule, SMEMFIX_JUDGES_ADDRESS) ||
           (smemfix_rule_has(finding->rule, SMEMFIX_JUDGES_PLACE) && *finding->kernel);
}

/* The declaration stays a place of the finding, where a comment can silence it. */
static void move_to_access(struct smf_arena *arena, smemfix_finding *finding,
                           struct text_place access) {
    smemfix_related *related = SMF_NEW(arena, smemfix_related);
    *related = (smemfix_related){finding->file, finding->line, finding->column, "declared here"};
    finding->related = related;
    finding->related_count = finding->line != 0;
    finding->line = access.line;
    finding->column = access.column;
}

void locate_in_ir(const struct input *input, const smemfix_report *report,
                  struct results *results) {
    if (input->ir.is_bitcode || !results->findings.count)
        return;
    struct ir_lines lines = {.arena = results->arena};
    read_lines(&lines, input->ir.bytes);
    for (size_t i = 0; i < results->findings.count; i++) {
        smemfix_finding *finding = &results->findings.items[i].finding;
        if (finding->line)
            continue;
        const struct ir_declaration *declaration = declaration_of(&lines, finding->symbol);
        if (!declaration || finding->witness)
            declaration = declaration_of(&lines, finding->kernel);
        if (declaration) {
            finding->line = declaration->place.line;
            finding->column = declaration->place.column;
        }
        const smemfix_finding *original = smemfix_report_finding(report, i);
        const struct text_place *access =
            original && original->value && is_of_one_access(original)
                ? place_of_access(&lines, input->ir.engine, original->value)
                : NULL;
        if (access)
            move_to_access(results->arena, finding, *access);
    }
}
