/* Reads an opcode's modifiers. */
#include "isa/table.h"

#include <string.h>

enum form_field { SPACE, COMPARISON, ORDER, OPERATION, MODIFIER };
enum { LT = SMF_LESS, EQ = SMF_EQUAL, GT = SMF_GREATER, NAN_TOO = SMF_UNORDERED };

// clang-format off
static const struct {
    const char *name;
    enum form_field field;
    uint32_t value;
} words[] = {
    {"shared", SPACE, SMF_IN_SHARED}, {"shared::cta", SPACE, SMF_IN_SHARED},
    {"shared::cluster", SPACE, SMF_IN_CLUSTER}, {"global", SPACE, SMF_IN_GLOBAL},
    {"local", SPACE, SMF_IN_LOCAL}, {"const", SPACE, SMF_IN_CONSTANT},
    {"param", SPACE, SMF_IN_PARAMETER}, {"param::entry", SPACE, SMF_IN_PARAMETER},
    {"param::func", SPACE, SMF_IN_PARAMETER},
    {"eq", COMPARISON, EQ}, {"ne", COMPARISON, LT | GT}, {"lt", COMPARISON, LT},
    {"le", COMPARISON, LT | EQ}, {"gt", COMPARISON, GT}, {"ge", COMPARISON, GT | EQ},
    {"lo", COMPARISON, LT}, {"ls", COMPARISON, LT | EQ}, {"hi", COMPARISON, GT},
    {"hs", COMPARISON, GT | EQ}, {"equ", COMPARISON, EQ | NAN_TOO},
    {"neu", COMPARISON, LT | GT | NAN_TOO}, {"ltu", COMPARISON, LT | NAN_TOO},
    {"leu", COMPARISON, LT | EQ | NAN_TOO}, {"gtu", COMPARISON, GT | NAN_TOO},
    {"geu", COMPARISON, GT | EQ | NAN_TOO}, {"num", COMPARISON, LT | EQ | GT},
    {"nan", COMPARISON, NAN_TOO},
    {"volatile", ORDER, SMF_VOLATILE}, {"relaxed", ORDER, SMF_RELAXED},
    {"acquire", ORDER, SMF_ACQUIRE}, {"release", ORDER, SMF_RELEASE},
    {"acq_rel", ORDER, SMF_ACQUIRE_RELEASE}, {"sc", ORDER, SMF_ACQUIRE_RELEASE},
    {"add", OPERATION, SMF_INT_ADD}, {"and", OPERATION, SMF_INT_AND}, {"or", OPERATION, SMF_INT_OR},
    {"xor", OPERATION, SMF_INT_XOR}, {"min", OPERATION, SMF_INT_MIN},
    {"max", OPERATION, SMF_INT_MAX}, {"inc", OPERATION, SMF_INT_INC},
    {"dec", OPERATION, SMF_INT_DEC}, {"exch", OPERATION, SMF_INT_EXCH},
    {"cas", OPERATION, SMF_INT_CAS}, {"popc", OPERATION, SMF_INT_POPC},
    {"hi", MODIFIER, SMF_HI}, {"wide", MODIFIER, SMF_WIDE}, {"sat", MODIFIER, SMF_SATURATE},
    {"wrap", MODIFIER, SMF_WRAP}, {"to", MODIFIER, SMF_TO}, {"up", MODIFIER, SMF_UP},
    {"down", MODIFIER, SMF_DOWN}, {"bfly", MODIFIER, SMF_BUTTERFLY}, {"all", MODIFIER, SMF_ALL},
    {"any", MODIFIER, SMF_ANY}, {"ballot", MODIFIER, SMF_BALLOT},
    {"trans", MODIFIER, SMF_TRANSPOSE}, {"arrive", MODIFIER, SMF_ARRIVE},
    {"aligned", MODIFIER, SMF_ALIGNED}, {"rzi", MODIFIER, SMF_TOWARD_ZERO},
    {"rmi", MODIFIER, SMF_FLOOR}, {"rpi", MODIFIER, SMF_CEILING}, {"rni", MODIFIER, SMF_NEAREST},
    {"approx", MODIFIER, SMF_INEXACT}, {"full", MODIFIER, SMF_INEXACT},
    {"rz", MODIFIER, SMF_INEXACT}, {"rm", MODIFIER, SMF_INEXACT}, {"rp", MODIFIER, SMF_INEXACT},
    {"relu", MODIFIER, SMF_INEXACT}, {"pack", MODIFIER, SMF_INEXACT},
    {"sync", MODIFIER, SMF_SYNC}, {"xorsign", MODIFIER, SMF_INEXACT}, {"abs", MODIFIER, SMF_INEXACT},
    {"f4e", MODIFIER, SMF_PERMUTE_MODE}, {"b4e", MODIFIER, SMF_PERMUTE_MODE},
    {"rc8", MODIFIER, SMF_PERMUTE_MODE}, {"ecl", MODIFIER, SMF_PERMUTE_MODE},
    {"ecr", MODIFIER, SMF_PERMUTE_MODE}, {"rc16", MODIFIER, SMF_PERMUTE_MODE},
};
// clang-format on

bool smf_spelling_is(struct smf_spelling spelling, const char *parts) {
    size_t at = 0;
    for (; parts[at]; at++)
        if (at == spelling.length || spelling.text[at] != parts[at])
            return false;
    return at == spelling.length || spelling.text[at] == '.';
}

/* Drops the first part. Returns false if it was the last. */
static bool next_part(struct smf_spelling *rest) {
    const char *dot = memchr(rest->text, '.', rest->length);
    if (!dot)
        return false;
    rest->length -= (size_t)(dot + 1 - rest->text);
    rest->text = dot + 1;
    return true;
}

bool smf_spelling_has(struct smf_spelling spelling, const char *modifier) {
    while (next_part(&spelling))
        if (smf_spelling_is(spelling, modifier))
            return true;
    return false;
}

/* Consumes `letters` and the number behind them. Returns 0, consuming nothing, if they are not
 * next. */
static uint16_t take_number(struct smf_spelling *rest, const char *letters) {
    size_t at = 0;
    for (; letters[at]; at++)
        if (at == rest->length || rest->text[at] != letters[at])
            return 0;
    unsigned number = 0;
    for (; at < rest->length && rest->text[at] >= '0' && rest->text[at] <= '9' && number < 1000;
         at++)
        number = (number * 10) + (unsigned)(rest->text[at] - '0');
    if (number)
        *rest = (struct smf_spelling){rest->text + at, rest->length - at};
    return (uint16_t)number;
}

static struct smf_type read_type(struct smf_spelling part) {
    static const struct {
        const char *letters;
        uint8_t kind;
    } kinds[] = {{"b", SMF_TYPE_UNSIGNED}, {"u", SMF_TYPE_UNSIGNED}, {"s", SMF_TYPE_SIGNED},
                 {"f", SMF_TYPE_FLOAT},    {"bf", SMF_TYPE_OTHER},   {"tf", SMF_TYPE_OTHER}};
    if (smf_spelling_is(part, "pred"))
        return (struct smf_type){SMF_TYPE_PREDICATE, 1};
    if (take_number(&part, "e") || take_number(&part, "ue"))
        return (struct smf_type){SMF_TYPE_OTHER, 8};
    for (size_t i = 0; i < sizeof kinds / sizeof *kinds; i++) {
        unsigned bits = take_number(&part, kinds[i].letters);
        unsigned packed = bits ? take_number(&part, "x") : 0;
        if (!bits || (part.length && *part.text != '.'))
            continue;
        bool is_other = packed || (kinds[i].kind == SMF_TYPE_FLOAT && bits < 32);
        bits *= packed == 2 ? 2 : 1;
        return (struct smf_type){is_other ? SMF_TYPE_OTHER : kinds[i].kind,
                                 (uint8_t)(bits < 128 ? bits : 128)};
    }
    return (struct smf_type){0};
}

static void read_word(struct smf_form *form, struct smf_spelling part) {
    for (size_t i = 0; i < sizeof words / sizeof *words; i++) {
        if (*words[i].name != *part.text || !smf_spelling_is(part, words[i].name))
            continue;
        uint32_t value = words[i].value;
        if (words[i].field == SPACE)
            form->spaces[form->spaces[0] != SMF_IN_GENERIC] = (uint8_t)value;
        else if (words[i].field == COMPARISON)
            form->comparison = (uint8_t)value;
        else if (words[i].field == ORDER)
            form->order = (uint8_t)value;
        else if (words[i].field == MODIFIER)
            form->modifiers |= value;
        else if (!form->operation)
            form->operation = (enum smf_operation)value;
    }
}

static void read_modifier(struct smf_form *form, struct smf_spelling part) {
    struct smf_type type = read_type(part);
    unsigned count = take_number(&part, "v");
    count = count ? count : take_number(&part, "x");
    uint16_t rows = take_number(&part, "m");
    if (type.kind) {
        form->first_type = form->first_type.kind ? form->first_type : type;
        form->type = type;
    } else if (count) {
        form->count = (uint8_t)(count < 128 ? count : 128);
    } else if (rows) {
        form->m = rows;
        form->n = take_number(&part, "n");
        form->k = take_number(&part, "k");
    } else if (part.length) {
        read_word(form, part);
    }
}

static void refine_arithmetic(struct smf_form *form) {
    if (form->type.kind == SMF_TYPE_FLOAT) {
        form->action = SMF_DO_FLOAT;
    } else if (form->operation == SMF_INT_MUL && (form->modifiers & (SMF_HI | SMF_WIDE))) {
        form->operation = form->modifiers & SMF_HI ? SMF_INT_MUL_HI : SMF_INT_MUL_WIDE;
    } else if (form->modifiers & SMF_HI) {
        form->action = SMF_DO_OPAQUE;
    }
    if (!form->type.kind || form->type.kind == SMF_TYPE_OTHER || form->type.bits > 64 ||
        (form->modifiers & (SMF_SATURATE | SMF_INEXACT | SMF_PERMUTE_MODE)))
        form->action = SMF_DO_OPAQUE;
}

struct smf_form smf_form_decode(struct smf_spelling spelling) {
    struct smf_form form = {.spelling = spelling, .row = smf_table_find(spelling), .count = 1};
    if (form.row) {
        form.action = form.row->action;
        form.operation = form.row->operation;
    }
    while (next_part(&spelling))
        read_modifier(&form, spelling);
    if (form.action == SMF_DO_INTEGER)
        refine_arithmetic(&form);
    return form;
}
