/* Splits an opcode into its parts, and lets a family take them. */
#include "program/decoder.h"

enum { SIGNED = 1, REAL = 2 };

// clang-format off
static const struct {
    const char *name;
    uint8_t bits, traits;
} scalars[SMF_SCALAR_COUNT] = {
    [SMF_NO_TYPE] = {"", 0, 0}, [SMF_PRED] = {"pred", 1, 0},
    [SMF_B1] = {"b1", 1, 0}, [SMF_B8] = {"b8", 8, 0}, [SMF_B16] = {"b16", 16, 0},
    [SMF_B32] = {"b32", 32, 0}, [SMF_B64] = {"b64", 64, 0}, [SMF_B128] = {"b128", 128, 0},
    [SMF_U2] = {"u2", 2, 0}, [SMF_U4] = {"u4", 4, 0}, [SMF_U8] = {"u8", 8, 0},
    [SMF_U16] = {"u16", 16, 0}, [SMF_U32] = {"u32", 32, 0}, [SMF_U64] = {"u64", 64, 0},
    [SMF_U16X2] = {"u16x2", 32, 0},
    [SMF_S2] = {"s2", 2, SIGNED}, [SMF_S4] = {"s4", 4, SIGNED}, [SMF_S8] = {"s8", 8, SIGNED},
    [SMF_S16] = {"s16", 16, SIGNED}, [SMF_S32] = {"s32", 32, SIGNED},
    [SMF_S64] = {"s64", 64, SIGNED}, [SMF_S16X2] = {"s16x2", 32, SIGNED},
    [SMF_F16] = {"f16", 16, REAL}, [SMF_F16X2] = {"f16x2", 32, REAL},
    [SMF_BF16] = {"bf16", 16, REAL}, [SMF_BF16X2] = {"bf16x2", 32, REAL},
    [SMF_TF32] = {"tf32", 32, REAL}, [SMF_F32] = {"f32", 32, REAL},
    [SMF_F32X2] = {"f32x2", 64, REAL}, [SMF_F64] = {"f64", 64, REAL},
    [SMF_E4M3] = {"e4m3", 8, REAL}, [SMF_E5M2] = {"e5m2", 8, REAL}, [SMF_E3M2] = {"e3m2", 6, REAL},
    [SMF_E2M3] = {"e2m3", 6, REAL}, [SMF_E2M1] = {"e2m1", 4, REAL},
    [SMF_UE8M0] = {"ue8m0", 8, REAL}, [SMF_UE4M3] = {"ue4m3", 8, REAL},
    [SMF_E4M3X2] = {"e4m3x2", 16, REAL}, [SMF_E5M2X2] = {"e5m2x2", 16, REAL},
    [SMF_E3M2X2] = {"e3m2x2", 16, REAL}, [SMF_E2M3X2] = {"e2m3x2", 16, REAL},
    [SMF_E2M1X2] = {"e2m1x2", 8, REAL}, [SMF_UE8M0X2] = {"ue8m0x2", 16, REAL},
};
// clang-format on

unsigned smf_bits_of(enum smf_scalar type) {
    return scalars[type].bits;
}

bool smf_is_signed(enum smf_scalar type) {
    return scalars[type].traits & SIGNED;
}

bool smf_is_real(enum smf_scalar type) {
    return scalars[type].traits & REAL;
}

enum smf_scalar smf_scalar_named(struct smf_text word) {
    for (enum smf_scalar type = SMF_PRED; type < SMF_SCALAR_COUNT; type++)
        if (smf_text_is(word, scalars[type].name))
            return type;
    return SMF_NO_TYPE;
}

struct smf_opcode *smf_opcode_entry(struct smf_program *program, struct smf_spelling spelling) {
    void **slot = smf_names_slot(program->arena, &program->opcodes, spelling.text, spelling.length);
    if (*slot)
        return *slot;
    struct smf_opcode *opcode = SMF_NEW(program->arena, struct smf_opcode);
    const char *text = smf_copy_text(program->arena, spelling.text, spelling.length);
    opcode->form = smf_form_decode((struct smf_spelling){text, spelling.length});
    while (*text && opcode->part_count < SMF_MOST_PARTS) {
        struct smf_text part = {text, strcspn(text, ".")};
        opcode->types[opcode->part_count] = (uint8_t)smf_scalar_named(part);
        opcode->parts[opcode->part_count++] = part;
        text += part.length + (text[part.length] == '.');
    }
    opcode->part_count = *text ? 0 : opcode->part_count;
    return *slot = opcode;
}

static uint32_t untaken(const struct smf_binder *binder) {
    return ~binder->taken & (uint32_t)(((uint64_t)1 << binder->opcode->part_count) - 1);
}

static bool take_text(struct smf_binder *binder, struct smf_text modifier) {
    SMF_EACH_LANE (part, untaken(binder)) {
        if (smf_text_equal(binder->opcode->parts[part], modifier)) {
            binder->taken |= 1U << part;
            return true;
        }
    }
    return false;
}

bool smf_take(struct smf_binder *binder, const char *modifier) {
    return take_text(binder, (struct smf_text){modifier, strlen(modifier)});
}

int smf_take_one(struct smf_binder *binder, const char *modifiers) {
    for (int index = 0; *modifiers && untaken(binder); index++) {
        struct smf_text word = {modifiers, 0};
        while (modifiers[word.length] && modifiers[word.length] != ' ')
            word.length++;
        if (take_text(binder, word))
            return index;
        modifiers += word.length + (modifiers[word.length] == ' ');
    }
    return -1;
}

enum smf_scalar smf_take_type(struct smf_binder *binder) {
    SMF_EACH_LANE (part, untaken(binder)) {
        if (binder->opcode->types[part]) {
            binder->taken |= 1U << part;
            return binder->opcode->types[part];
        }
    }
    return SMF_NO_TYPE;
}

enum smf_state_space smf_take_space(struct smf_binder *binder) {
    static const struct {
        const char *name;
        enum smf_state_space space;
    } spaces[] = {{"shared", SMF_IN_SHARED},
                  {"shared::cta", SMF_IN_SHARED},
                  {"shared::cluster", SMF_IN_CLUSTER},
                  {"global", SMF_IN_GLOBAL},
                  {"local", SMF_IN_LOCAL},
                  {"const", SMF_IN_CONSTANT},
                  {"param", SMF_IN_PARAMETER},
                  {"param::entry", SMF_IN_PARAMETER},
                  {"param::func", SMF_IN_LOCAL}};
    SMF_EACH_LANE (part, untaken(binder))
        for (size_t i = 0; i < SMF_COUNT(spaces); i++) {
            if (smf_text_is(binder->opcode->parts[part], spaces[i].name)) {
                binder->taken |= 1U << part;
                return spaces[i].space;
            }
        }
    return SMF_IN_GENERIC;
}

/* Consumes `prefix` and the number after it. Returns 0, consuming nothing, if they are not next. */
static unsigned read_number(struct smf_text *rest, const char *prefix) {
    size_t at = strlen(prefix);
    if (rest->length < at || memcmp(rest->start, prefix, at) != 0)
        return 0;
    unsigned number = 0;
    for (; at < rest->length && rest->start[at] >= '0' && rest->start[at] <= '9' && number < 10000;
         at++)
        number = (number * 10) + (unsigned)(rest->start[at] - '0');
    if (number)
        *rest = (struct smf_text){rest->start + at, rest->length - at};
    return number;
}

unsigned smf_take_number(struct smf_binder *binder, const char *prefix, const char *suffix) {
    SMF_EACH_LANE (part, untaken(binder)) {
        struct smf_text rest = binder->opcode->parts[part];
        unsigned number = read_number(&rest, prefix);
        if (number && smf_text_is(rest, suffix)) {
            binder->taken |= 1U << part;
            return number;
        }
    }
    return 0;
}

bool smf_take_shape(struct smf_binder *binder, unsigned *m, unsigned *n, unsigned *k) {
    SMF_EACH_LANE (part, untaken(binder)) {
        struct smf_text rest = binder->opcode->parts[part];
        *m = read_number(&rest, "m");
        *n = read_number(&rest, "n");
        *k = read_number(&rest, "k");
        if (*m && *n && !rest.length) {
            binder->taken |= 1U << part;
            return true;
        }
    }
    *m = *n = *k = 0;
    return false;
}

void smf_take_order(struct smf_binder *binder, enum smf_memory_order order, enum smf_scope scope) {
    static const uint8_t orders[] = {SMF_WEAK,           SMF_VOLATILE, SMF_RELAXED,
                                     SMF_ACQUIRE,        SMF_RELEASE,  SMF_ACQUIRE_RELEASE,
                                     SMF_ACQUIRE_RELEASE};
    static const uint8_t scopes[] = {SMF_SCOPE_BLOCK, SMF_SCOPE_CLUSTER, SMF_SCOPE_GPU,
                                     SMF_SCOPE_SYSTEM};
    int given_order = smf_take_one(binder, "weak volatile relaxed acquire release acq_rel sc");
    int given_scope = smf_take_one(binder, "cta cluster gpu sys");
    binder->op.order = given_order < 0 ? (uint8_t)order : orders[given_order];
    binder->op.scope = given_scope < 0 ? (uint8_t)scope : scopes[given_scope];
    if (binder->op.order == SMF_VOLATILE)
        binder->op.scope = SMF_SCOPE_SYSTEM;
}

bool smf_take_hints(struct smf_binder *binder) {
    static const char hints[] =
        "ca cg cs lu cv wb wt L1::evict_normal L1::evict_unchanged L1::evict_first L1::evict_last "
        "L1::no_allocate L2::evict_normal L2::evict_unchanged L2::evict_first L2::evict_last "
        "L2::64B L2::128B L2::256B";
    while (smf_take_one(binder, hints) >= 0) {
    }
    return smf_take(binder, "L2::cache_hint");
}

void smf_take_rest(struct smf_binder *binder) {
    binder->taken |= untaken(binder);
}
