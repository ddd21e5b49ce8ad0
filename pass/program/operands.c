/* Makes a slot of each operand, so that a handler meets only registers and constants of its own
 * type. Anything else goes by way of a temporary, and an instruction before or after. */
#include "program/decoder.h"

const struct smf_term *smf_peek(const struct smf_binder *binder) {
    return binder->next < binder->term_count ? &binder->terms[binder->next] : NULL;
}

size_t smf_members(const struct smf_binder *binder) {
    const struct smf_term *first = smf_peek(binder);
    size_t count = 0;
    while (binder->next + count < binder->term_count && first[count].position == first->position)
        count++;
    return count;
}

static struct smf_term take(struct smf_binder *binder, bool is_address) {
    const struct smf_term *term = smf_peek(binder);
    binder->has_failed |= !term || term->is_address != is_address;
    binder->next += term != NULL;
    return term ? *term : (struct smf_term){0};
}

static uint8_t bytes_for(unsigned bits, bool is_predicate) {
    if (is_predicate)
        return 0;
    return bits > 32 ? 8 : 4;
}

/* A register has 1 bit only if it is a predicate. */
static unsigned register_bits(enum smf_scalar type) {
    unsigned bits = smf_bits_of(type);
    return bits < 8 && type != SMF_PRED ? 8 : bits;
}

static void add_slot(struct smf_binder *binder, enum smf_bank bank, uint32_t offset, unsigned bits,
                     unsigned roles) {
    binder->has_failed |= !bits || binder->slots.count == UINT16_MAX;
    SMF_PUSH(binder->decoder->arena, binder->slots,
             (struct smf_slot){offset, (uint8_t)bank, bytes_for(bits, bits == 1), (uint8_t)roles,
                               (uint8_t)bits});
}

static void add_register(struct smf_binder *binder, uint32_t index, unsigned bits, unsigned roles) {
    if (bits == 128)
        add_slot(binder, SMF_REGISTERS, index++, 64, roles);
    add_slot(binder, SMF_REGISTERS, index, bits == 128 ? 64 : bits, roles);
}

static void add_constant(struct smf_binder *binder, uint64_t value, unsigned bits, unsigned roles) {
    struct smf_decoder *decoder = binder->decoder;
    if (bits == 128) {
        add_constant(binder, value, 64, roles);
        value = 0;
        bits = 64;
    }
    if (bits == 1)
        value = value ? UINT32_MAX : 0;
    bool is_wide = bits > 32;
    uint64_t key[] = {is_wide ? value : (uint32_t)value, is_wide};
    void **slot = smf_names_slot(decoder->arena, &decoder->constant_offsets, key, sizeof key);
    if (!*slot) {
        uint32_t *offset = SMF_NEW(decoder->arena, uint32_t);
        *offset = (uint32_t)(decoder->constants.count * sizeof(uint32_t));
        *slot = offset;
        for (unsigned word = 0; word < (is_wide ? 2U : 1U) * SMF_LANES; word++)
            SMF_PUSH(decoder->arena, decoder->constants,
                     (uint32_t)(is_wide && word % 2 ? value >> 32 : value));
    }
    add_slot(binder, SMF_CONSTANTS, *(const uint32_t *)*slot, bits, roles);
}

static struct smf_term new_temporary(struct smf_decoder *decoder, unsigned bits) {
    struct smf_term term = {
        .kind = SMF_TERM_REGISTER, .bits = (uint8_t)bits, .index = decoder->register_count};
    for (unsigned part = 0; part < (bits == 128 ? 2U : 1U); part++)
        SMF_PUSH(decoder->arena, decoder->temporaries, decoder->register_count++);
    return term;
}

static const char *resizing(struct smf_decoder *decoder, unsigned to, unsigned from,
                            bool is_signed) {
    char letter = is_signed ? 's' : 'u';
    return smf_format(decoder->arena, "cvt.%c%u.%c%u", letter, to, letter, from);
}

/* A register that has the term's value, with at least these bits and in a slot of their width. */
static struct smf_term in_register(struct smf_binder *binder, struct smf_term term, unsigned bits) {
    struct smf_decoder *decoder = binder->decoder;
    const char *opcode = NULL;
    if (term.kind != SMF_TERM_REGISTER) {
        binder->has_failed |=
            bits == 128 || (term.kind != SMF_TERM_SPECIAL && term.kind != SMF_TERM_SHARED &&
                            term.kind != SMF_TERM_LOCAL);
        opcode =
            bits == 1 ? "mov.pred" : smf_format(decoder->arena, "mov.b%u", bits > 32 ? 64 : 32);
        bits = bits > 1 && bits < 32 ? 32 : bits;
    } else if (bits == 1 || term.bits == 1 || bits == 128 || term.bits == 128) {
        binder->has_failed |= bits != term.bits || (term.is_negated && bits != 1);
        opcode = term.is_negated ? "not.pred" : NULL;
    } else if (term.bits < bits || (term.bits == 64) != (bits == 64)) {
        opcode = resizing(decoder, bits, term.bits, false);
    }
    if (!opcode || binder->has_failed)
        return term;
    struct smf_term temporary = new_temporary(decoder, bits);
    term.is_negated = term.is_address = false;
    smf_insert(decoder, opcode, temporary, term, NULL);
    return temporary;
}

void smf_source(struct smf_binder *binder, enum smf_scalar type) {
    struct smf_term term = take(binder, false);
    unsigned bits = register_bits(type);
    uint64_t value = 0;
    binder->has_failed |= !bits || (term.kind == SMF_TERM_REGISTER && term.number);
    if (binder->has_failed)
        return;
    if (smf_literal_bits(&term, type, &value))
        add_constant(binder, value, bits, SMF_SOURCE);
    else
        add_register(binder, in_register(binder, term, bits).index, bits, SMF_SOURCE);
}

void smf_result(struct smf_binder *binder, enum smf_scalar type) {
    struct smf_decoder *decoder = binder->decoder;
    struct smf_term term = take(binder, false);
    unsigned bits = register_bits(type);
    if (term.kind == SMF_TERM_SINK)
        term = new_temporary(decoder, bits);
    bool is_special = bits == 1 || term.bits == 1 || bits == 128 || term.bits == 128;
    binder->has_failed |= term.kind != SMF_TERM_REGISTER || term.number || term.is_negated ||
                          !bits || (is_special && bits != term.bits) ||
                          (bits == 64 && term.bits < 64);
    if (binder->has_failed)
        return;
    if (term.bits > bits) {
        struct smf_term narrow = new_temporary(decoder, bits);
        const char *opcode = resizing(decoder, term.bits, bits, smf_is_signed(type));
        SMF_PUSH(decoder->arena, binder->followers, (struct smf_follower){opcode, {term, narrow}});
        term = narrow;
    }
    add_register(binder, term.index, bits, SMF_RESULT);
}

void smf_updated(struct smf_binder *binder, enum smf_scalar type) {
    struct smf_term term = take(binder, false);
    binder->has_failed |= term.kind != SMF_TERM_REGISTER || term.bits != register_bits(type);
    add_register(binder, term.index, term.bits, SMF_SOURCE | SMF_RESULT);
}

/* A variable's name stands for its address in its own space, which a generic access converts. */
static enum smf_state_space space_of_access(const struct smf_binder *binder,
                                            const struct smf_term *term,
                                            enum smf_state_space space) {
    if (term->kind == SMF_TERM_LOCAL)
        return SMF_IN_LOCAL;
    if (space == SMF_IN_PARAMETER && !binder->code->function->is_kernel)
        return SMF_IN_LOCAL;
    return space == SMF_IN_GENERIC ? term->space : space;
}

void smf_address(struct smf_binder *binder, enum smf_state_space space) {
    struct smf_term term = take(binder, true);
    struct smf_address address = {.displacement = term.number,
                                  .slot = (uint32_t)binder->slots.count,
                                  .space = (uint8_t)space_of_access(binder, &term, space),
                                  .is_in_frame = term.kind == SMF_TERM_LOCAL};
    term.number = 0;
    if (term.kind == SMF_TERM_INTEGER || term.kind == SMF_TERM_PARAMETER || address.is_in_frame) {
        add_constant(binder, 0, 64, SMF_SOURCE | SMF_BASE);
    } else if (!binder->has_failed) {
        unsigned bits = term.bits == 64 ? 64 : 32;
        add_register(binder, in_register(binder, term, bits).index, bits, SMF_SOURCE | SMF_BASE);
    }
    SMF_PUSH(binder->decoder->arena, binder->addresses, address);
}

int64_t smf_immediate(struct smf_binder *binder) {
    struct smf_term term = take(binder, false);
    binder->has_failed |= term.kind != SMF_TERM_INTEGER;
    return term.number;
}

void smf_skip(struct smf_binder *binder) {
    const struct smf_term *term = smf_peek(binder);
    if (take(binder, term && term->is_address).kind == SMF_TERM_SHARED && term)
        binder->named_variable = term->index + 1;
}

void smf_targets(struct smf_binder *binder) {
    struct smf_decoder *decoder = binder->decoder;
    struct smf_text name = take(binder, false).name;
    binder->has_failed |= !name.length;
    if (binder->has_failed)
        return;
    const struct smf_label *list = smf_find_label(decoder->statements.scope, name);
    bool is_list = list && list->targets.count;
    binder->op.target_count = is_list ? (uint32_t)list->targets.count : 1;
    binder->op.targets = smf_binder_alloc(binder, binder->op.target_count, sizeof(uint32_t));
    for (uint32_t i = 0; i < binder->op.target_count; i++)
        SMF_PUSH(decoder->arena, decoder->jumps,
                 (struct smf_jump){&binder->op.targets[i], is_list ? list->targets.items[i] : name,
                                   decoder->statements.scope});
}

void smf_implied_source(struct smf_binder *binder, enum smf_scalar type, uint64_t bits) {
    add_constant(binder, bits, register_bits(type), SMF_SOURCE);
}

void smf_implied_result(struct smf_binder *binder, enum smf_scalar type) {
    unsigned bits = register_bits(type);
    add_register(binder, new_temporary(binder->decoder, bits).index, bits, SMF_RESULT);
}

void smf_carry_flag(struct smf_binder *binder, unsigned roles) {
    add_register(binder, 0, 1, roles);
}

const char *smf_copy_opcode(struct smf_decoder *decoder, const struct smf_term *value,
                            bool stores) {
    unsigned literal_bits = value->kind == SMF_TERM_SINGLE ? 32 : 64;
    return smf_format(decoder->arena, "%s.local.b%u", stores ? "st" : "ld",
                      value->kind == SMF_TERM_REGISTER ? value->bits : literal_bits);
}

struct smf_parameter_place smf_passed(struct smf_binder *binder, enum smf_role role) {
    enum { WIDEST = 16 };
    struct smf_decoder *decoder = binder->decoder;
    struct smf_term term = take(binder, false);
    if (term.kind == SMF_TERM_LOCAL)
        return (struct smf_parameter_place){(uint32_t)term.number, term.size};
    uint32_t offset = smf_reserve_local(decoder, WIDEST, WIDEST);
    struct smf_term place = {.kind = SMF_TERM_LOCAL, .is_address = true, .number = offset};
    const char *opcode = smf_copy_opcode(decoder, &term, role == SMF_SOURCE);
    if (role == SMF_SOURCE)
        smf_insert(decoder, opcode, place, term, NULL);
    else
        SMF_PUSH(decoder->arena, binder->followers, (struct smf_follower){opcode, {term, place}});
    return (struct smf_parameter_place){offset, WIDEST};
}
