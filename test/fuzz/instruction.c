/* Whatever the quick reader of instructions takes, the general one reads to the same result. */
#include "ptx/instruction.h"

#include <stdlib.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static bool are_same_operands(const struct smf_operand *a, const struct smf_operand *b) {
    return a->start == b->start && smf_text_equal(a->name, b->name) && a->number == b->number &&
           a->kind == b->kind && a->is_subscript == b->is_subscript &&
           a->offset_is_known == b->offset_is_known && a->is_listed == b->is_listed &&
           a->position == b->position;
}

static bool are_same(const struct smf_instruction *a, const struct smf_instruction *b) {
    bool is_same = a->start == b->start && a->opcode.text == b->opcode.text &&
                   a->opcode.length == b->opcode.length && a->is_predicated == b->is_predicated &&
                   a->operand_count == b->operand_count;
    if (is_same && a->is_predicated)
        is_same = a->is_negated == b->is_negated && smf_text_equal(a->guard, b->guard);
    for (size_t i = 0; is_same && i < a->operand_count; i++)
        is_same = are_same_operands(&a->operands[i], &b->operands[i]);
    return is_same;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static struct smf_instruction by_quick;
    static struct smf_instruction by_general;
    struct smf_lexer quick;
    smf_lexer_start(&quick, size ? (const char *)data : "", size);
    while (quick.kind != SMF_TOKEN_END) {
        struct smf_lexer general = quick;
        if (!smf_read_plain_instruction(&quick, &by_quick)) {
            smf_lexer_next(&quick);
            continue;
        }
        smf_lexer_accept(&general, ';');
        struct smf_lexer after = quick;
        smf_lexer_next(&after);
        if (!smf_read_instruction(&general, &by_general) || !are_same(&by_quick, &by_general) ||
            general.token.start != after.token.start || general.error != after.error)
            abort();
    }
    return 0;
}
