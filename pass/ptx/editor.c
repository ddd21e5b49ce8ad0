#include "ptx/editor.h"

#include "ptx/module.h"

#include <stdlib.h>

#define TEXT(text) (int)(text).length, (text).start

void smf_ptx_make_dynamic(struct smf_unit *unit, struct smf_variable *variable) {
    (void)unit;
    for (struct smf_ptx_variable *declared = variable->origin; declared;
         declared = declared->earlier)
        declared->is_made_dynamic = declared->statement->is_edited = true;
}

void smf_ptx_set_alignment(struct smf_unit *unit, struct smf_variable *variable) {
    (void)unit;
    for (struct smf_ptx_variable *declared = variable->origin; declared;
         declared = declared->earlier)
        declared->is_realigned = declared->statement->is_edited = true;
}

/* ptxas puts a variable that nothing names after all the others. A scope keeps the name unique. */
void smf_ptx_pad(struct smf_unit *unit, const struct smf_function *kernel) {
    const struct smf_ptx_function *function = kernel->origin;
    smf_ptx_replace(
        ((struct smf_ptx_module *)unit)->input, (struct smf_text){function->brace + 1, 0},
        smf_format(unit->arena, " { .shared .b8 smemfix_padding[%u]; }", kernel->padding));
}

static struct smf_text after(struct smf_text text, const char *end) {
    const char *start = text.start + text.length;
    return (struct smf_text){start, (size_t)(end - start)};
}

/* A statement for this variable alone, without a semicolon, in the spelling of the original. */
static const char *spell(struct smf_arena *arena, const struct smf_ptx_variable *declared) {
    const struct smf_ptx_statement *statement = declared->statement;
    const char *linkage = smf_format(arena, "%.*s", TEXT(statement->linkage));
    const char *align = smf_format(arena, "%.*s", TEXT(statement->align));
    const char *dimensions = smf_format(arena, "%.*s", TEXT(declared->dimensions));
    if (declared->is_made_dynamic) {
        linkage = *linkage ? ".extern" : ".extern ";
        dimensions = "[]";
    }
    if (declared->is_realigned)
        align = smf_format(arena, *align ? "%u" : " .align %u", declared->variable->align);
    return smf_format(arena, "%s%.*s%s%.*s%.*s%s", linkage,
                      TEXT(after(statement->linkage, statement->align.start)), align,
                      TEXT(after(statement->align, statement->first_name)), TEXT(declared->name),
                      dimensions);
}

void smf_ptx_replace(struct smf_ptx_input *input, struct smf_text old, const char *replacement) {
    SMF_PUSH(
        input->arena, input->edits,
        (struct smf_edit){old, smf_format(input->arena, "%s", replacement), input->edits.count});
}

/* Variables that share a statement share its alignment, so each gets a statement of its own. */
static void edit_statement(struct smf_ptx_module *module,
                           const struct smf_ptx_statement *statement) {
    struct smf_arena *arena = module->unit.arena;
    struct smf_text here = {statement->text.start, 0};
    bool has_stayed = false;
    const char *end = statement->text.start;
    SMF_EACH (each, statement->variables) {
        const char *text = spell(arena, *each);
        if ((*each)->is_made_dynamic && statement->function) {
            /* PTX has no extern inside a function. */
            smf_ptx_replace(module->input, (struct smf_text){statement->function->start, 0},
                            smf_format(arena, "%s; ", text));
        } else {
            smf_ptx_replace(module->input, here,
                            smf_format(arena, has_stayed ? "; %s" : "%s", text));
            has_stayed = true;
        }
        end = (*each)->dimensions.start + (*each)->dimensions.length;
    }
    /* What stands before the semicolon stays, unless it is the rest of a name<N>. */
    struct smf_text old = statement->text;
    struct smf_text rest = after((struct smf_text){end, 0}, old.start + old.length);
    if (has_stayed && !memchr(rest.start, '<', rest.length))
        old.length -= rest.length;
    old.length += !has_stayed;
    smf_ptx_replace(module->input, old, "");
}

void smf_ptx_collect_edits(struct smf_ptx_module *module) {
    SMF_EACH (statement, module->statements)
        if ((*statement)->is_edited)
            edit_statement(module, *statement);
}

static int by_position(const void *a, const void *b) {
    const struct smf_edit *left = a;
    const struct smf_edit *right = b;
    if (left->old.start != right->old.start)
        return left->old.start < right->old.start ? -1 : 1;
    return (left->order > right->order) - (left->order < right->order);
}

static char *append(char *out, const char *start, size_t length) {
    return (char *)memcpy(out, start, length) + length;
}

struct smf_text smf_apply_edits(struct smf_arena *arena, struct smf_text text, smf_edits *edits) {
    qsort(edits->items, edits->count, sizeof *edits->items, by_position);
    size_t size = text.length;
    SMF_EACH (edit, *edits)
        size += strlen(edit->replacement) - edit->old.length;
    char *result = smf_alloc(arena, size + 1, 1);
    char *out = result;
    const char *in = text.start;
    SMF_EACH (edit, *edits) {
        out = append(out, in, (size_t)(edit->old.start - in));
        out = append(out, edit->replacement, strlen(edit->replacement));
        in = edit->old.start + edit->old.length;
    }
    append(out, in, (size_t)(text.start + text.length - in));
    return (struct smf_text){result, size};
}
