/* One PTX instruction, read without knowing its opcode. */
#ifndef SMF_INSTRUCTION_H
#define SMF_INSTRUCTION_H

#include "model/access.h"
#include "ptx/lexer.h"

/* The widest wgmma has under 300. */
enum { SMF_MOST_OPERANDS = 1024 };

enum smf_operand_kind {
    SMF_OPERAND_NAME,    /* `name` plus `number` */
    SMF_OPERAND_NUMBER,  /* an integer */
    SMF_OPERAND_ADDRESS, /* in brackets: `name`, if any, plus `number` */
    SMF_OPERAND_OTHER,   /* anything else; `name` is the first name in it, if any */
};

struct smf_operand {
    const char *start;
    struct smf_text name;
    int64_t number;
    uint8_t kind;
    bool is_subscript;    /* an address written as name[number], which counts elements */
    bool offset_is_known; /* of an address */
    bool is_listed;       /* in braces, or in the parentheses of a call */
    /* Which comma-separated operand it belongs to. The members of {a, b}, (a, b) and a|b are listed
     * one by one, with the same position. */
    uint16_t position;
};

struct smf_instruction {
    const char *start;
    struct smf_spelling opcode;
    bool is_predicated, is_negated;
    struct smf_text guard; /* the predicate, if there is one */
    size_t operand_count;
    struct smf_operand operands[SMF_MOST_OPERANDS];
    char spaced_opcode[256]; /* holds the opcode if it was written with spaces */
};

/* Reads from a name or a predicate through the semicolon, or a label and its colon. Returns false
 * for a label and on an error. */
bool smf_read_instruction(struct smf_lexer *lexer, struct smf_instruction *instruction);

/* plain.c: the same for an instruction that is written as compilers write them, from the current
 * token or the semicolon before it. Stops at its semicolon. Returns false, having consumed nothing,
 * for anything else. */
bool smf_read_plain_instruction(struct smf_lexer *lexer, struct smf_instruction *instruction);

/* For inline assembly: the next instruction, past any braces, labels and declarations. */
bool smf_next_loose_instruction(struct smf_lexer *lexer, struct smf_instruction *instruction);

/* The access made through `operands[index]`, an address, without its offset. */
struct smf_traced_access smf_instruction_access(const struct smf_instruction *instruction,
                                                const struct smf_form *form, size_t index);

static inline struct smf_offset smf_written_offset(const struct smf_operand *address) {
    return address->offset_is_known ? smf_offset_exact(address->number)
                                    : smf_offset_unknown(SMF_FROM_DATA);
}

#endif
