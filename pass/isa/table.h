/* A row of the table of instructions, for the files of this folder. */
#ifndef SMF_TABLE_H
#define SMF_TABLE_H

#include "isa/instructions.h"

enum smf_operand_extent {
    SMF_ABSENT,
    SMF_UNTOUCHED, /* a hint, or memory that cannot be shared */
    SMF_FIXED,     /* `size` bytes */
    SMF_TYPED,     /* as many bytes as the opcode's type, and aligned to them */
    SMF_COPIED,    /* the byte count, and aligned to it */
    SMF_COUNTED,   /* the byte count */
    SMF_FRAGMENT,  /* a wmma matrix, aligned to one thread's fragment */
};

struct smf_table_row {
    const char *opcode;
    enum smf_action action;
    enum smf_operation operation;
    struct smf_table_operand {
        uint8_t extent, effects, align, size;
    } operands[3];
    bool takes_descriptors;
};

const struct smf_table_row *smf_table_find(struct smf_spelling spelling);

#endif
