#include "ptx/opcode.h"

#include "support/map.h"

#include <string.h>

static const struct {
    const char *opcode;
    enum smf_action action;
    enum smf_ptx_operation operation;
} rows[] = {
    {"add", SMF_COMPUTES, SMF_OP_ADD},
    {"and", SMF_COMPUTES, SMF_OP_AND},
    {"bfe", SMF_EXTRACTS_BITS, SMF_OP_SHIFT_RIGHT},
    {"bra", SMF_BRANCHES, 0},
    {"brx", SMF_LEAVES, 0},
    {"call", SMF_CALLS, 0},
    {"cvt", SMF_COPIES, SMF_OP_COPY},
    {"cvta", SMF_COPIES, SMF_OP_COPY},
    {"exit", SMF_EXITS, 0},
    {"ld", SMF_LOADS, 0},
    {"mad", SMF_MULTIPLIES_AND_ADDS, SMF_OP_MULTIPLY},
    {"mapa", SMF_COPIES, SMF_OP_COPY},
    {"max", SMF_COMPUTES, SMF_OP_EITHER},
    {"min", SMF_COMPUTES, SMF_OP_EITHER},
    {"mov", SMF_MOVES, SMF_OP_COPY},
    {"mul", SMF_COMPUTES, SMF_OP_MULTIPLY},
    {"or", SMF_COMPUTES, SMF_OP_OR},
    {"rem", SMF_COMPUTES, SMF_OP_SCRAMBLE},
    {"ret", SMF_LEAVES, 0},
    {"selp", SMF_COMPUTES, SMF_OP_EITHER},
    {"setp", SMF_DOES_NOTHING, 0},
    {"shl", SMF_COMPUTES, SMF_OP_SHIFT_LEFT},
    {"shr", SMF_COMPUTES, SMF_OP_SHIFT_RIGHT},
    {"st", SMF_STORES, 0},
    {"sub", SMF_COMPUTES, SMF_OP_SUBTRACT},
    {"trap", SMF_TRAPS, 0},
    {"xor", SMF_COMPUTES, SMF_OP_XOR},
};

/* Of a type like ".u32" that ends `length` bytes into the opcode; else 0. */
static uint8_t type_bits(struct smf_opcode opcode, size_t length) {
    const char *type = length > 4 ? opcode.text + length - 4 : "    ";
    if (type[0] != '.' || (type[1] != 'b' && type[1] != 's' && type[1] != 'u'))
        return 0;
    int bits = (type[2] - '0') * 10 + (type[3] - '0');
    return bits == 16 || bits == 32 || bits == 64 ? (uint8_t)bits : 0;
}

static enum smf_space space_of(struct smf_opcode opcode) {
    if (smf_opcode_has(opcode, "param") || smf_opcode_has(opcode, "param::entry") ||
        smf_opcode_has(opcode, "param::func"))
        return SMF_PARAMETER_SPACE;
    return smf_opcode_has(opcode, "global") || smf_opcode_has(opcode, "local") ||
                   smf_opcode_has(opcode, "const")
               ? SMF_OTHER_SPACE
               : SMF_MAYBE_SHARED;
}

static void refine_arithmetic(struct smf_opcode opcode, struct smf_meaning *meaning) {
    bool multiplies = meaning->operation == SMF_OP_MULTIPLY;
    if (!meaning->bits || (multiplies && smf_opcode_has(opcode, "hi")) ||
        (meaning->action == SMF_EXTRACTS_BITS && opcode.text[opcode.length - 3] != 'u')) {
        meaning->action = SMF_FORGETS;
    } else if (smf_opcode_is(opcode, "cvt")) {
        uint8_t result_bits = type_bits(opcode, opcode.length - 4);
        if (result_bits < 32)
            meaning->action = result_bits ? SMF_NARROWS : SMF_FORGETS;
    } else if (multiplies && meaning->bits < 64 && smf_opcode_has(opcode, "wide")) {
        meaning->result_bits *= 2;
    }
}

static struct smf_meaning decode(struct smf_opcode opcode) {
    struct smf_meaning meaning = {.space = space_of(opcode),
                                  .bits = type_bits(opcode, opcode.length)};
    meaning.result_bits = meaning.bits;
    for (size_t i = 0; i < SMF_COUNT(rows); i++) {
        if (smf_opcode_is(opcode, rows[i].opcode)) {
            meaning.action = rows[i].action;
            meaning.operation = rows[i].operation;
        }
    }
    if (meaning.operation != SMF_OP_FIXED)
        refine_arithmetic(opcode, &meaning);
    struct smf_access first = smf_address_operand(opcode, 0, 0);
    if (first.size)
        meaning.sized_access = first;
    return meaning;
}

const struct smf_meaning *smf_opcode_meaning(struct smf_meanings *known, struct smf_opcode opcode) {
    struct smf_remembered_meaning *entry =
        &known->entries[smf_hash_bytes(opcode.text, opcode.length) % SMF_COUNT(known->entries)];
    if (entry->length != opcode.length || memcmp(entry->text, opcode.text, opcode.length) != 0) {
        entry->length = opcode.length <= sizeof entry->text ? (uint8_t)opcode.length : 0;
        memcpy(entry->text, opcode.text, entry->length);
        entry->meaning = decode(opcode);
    }
    return &entry->meaning;
}
