#include "isa/offset.h"

/* Shared addresses and matrix descriptors keep at least these bits. An address that is shifted
 * right by more than LARGEST_SHIFT is not followed. */
enum { ADDRESS_WIDTH = 14, ADDRESS_BITS = (1 << ADDRESS_WIDTH) - 1, LARGEST_SHIFT = 12 };

static void add_term(struct smf_offset *offset, enum smf_source source, uint64_t step) {
    struct smf_offset term = {.lanes = step ? (uint64_t)smf_low_bit(step) << (16 * source) : 0};
    *offset = smf_offset_with_terms_of(*offset, term);
}

/* Bits picked out of a launch argument usually pad it to a boundary, so they count as data. */
static enum smf_source source_of_bits(struct smf_offset a, struct smf_offset b) {
    return a.step[SMF_FROM_ADDRESS] || b.step[SMF_FROM_ADDRESS] ? SMF_FROM_ADDRESS : SMF_FROM_DATA;
}

static uint32_t known_multiple(struct smf_offset offset) {
    return smf_low_bit((uint64_t)offset.constant | smf_offset_stride(offset));
}

struct smf_offset smf_offset_join(struct smf_offset a, struct smf_offset b) {
    struct smf_offset joined = smf_offset_with_terms_of(a, b);
    uint64_t distance = (uint64_t)a.constant - (uint64_t)b.constant;
    if (smf_offset_is_exact(joined) || smf_low_bit(distance) < smf_offset_stride(joined))
        add_term(&joined, SMF_FROM_DATA, distance);
    if (!a.self_aligned != !b.self_aligned)
        joined.self_aligned = SMF_PARTLY_ROUNDED;
    else if (b.self_aligned < a.self_aligned)
        joined.self_aligned = b.self_aligned;
    return joined;
}

/* For the operations whose low bits depend only on the inputs' low bits. */
static struct smf_offset bitwise(enum smf_operation operation, struct smf_offset a,
                                 struct smf_offset b) {
    a.constant = (int64_t)smf_integer(operation, (struct smf_width){.bits = 64},
                                      (uint64_t)a.constant, (uint64_t)b.constant, 0, 0);
    return smf_offset_with_terms_of(a, b);
}

struct smf_offset smf_offset_multiply(struct smf_offset a, struct smf_offset b) {
    struct smf_offset product =
        smf_offset_exact((int64_t)((uint64_t)a.constant * (uint64_t)b.constant));
    for (enum smf_source i = 0; i < SMF_SOURCE_COUNT; i++) {
        if (!a.step[i] && !b.step[i])
            continue;
        if (b.constant)
            add_term(&product, i, (uint64_t)a.step[i] * smf_low_bit((uint64_t)b.constant));
        if (a.constant)
            add_term(&product, i, (uint64_t)b.step[i] * smf_low_bit((uint64_t)a.constant));
        for (enum smf_source j = 0; a.step[i] && j < SMF_SOURCE_COUNT; j++)
            add_term(&product, i > j ? i : j, (uint64_t)a.step[i] * b.step[j]);
    }
    return product;
}

static struct smf_offset and_constant(struct smf_offset a, uint64_t mask) {
    struct smf_offset result = smf_offset_exact((int64_t)((uint64_t)a.constant & mask));
    uint64_t unknown_bits = mask & ~(uint64_t)(smf_offset_stride(a) - 1);
    if (smf_offset_is_exact(a) || !unknown_bits)
        return result;
    uint32_t lowest = smf_low_bit(unknown_bits);
    bool only_rounds = ((mask | (lowest - 1)) & (SMF_LARGEST_STEP - 1)) == SMF_LARGEST_STEP - 1;
    if (!only_rounds)
        add_term(&result, source_of_bits(a, a), lowest);
    for (enum smf_source source = 0; only_rounds && source < SMF_SOURCE_COUNT; source++)
        if (a.step[source])
            add_term(&result, source, a.step[source] > lowest ? a.step[source] : lowest);
    return result;
}

static struct smf_offset and_any(struct smf_offset a, struct smf_offset b) {
    if (smf_offset_is_exact(b))
        return and_constant(a, (uint64_t)b.constant);
    if (smf_offset_is_exact(a))
        return and_constant(b, (uint64_t)a.constant);
    struct smf_offset result = {0};
    add_term(&result, source_of_bits(a, b),
             known_multiple(a) > known_multiple(b) ? known_multiple(a) : known_multiple(b));
    return result;
}

struct smf_offset smf_offset_scramble(struct smf_offset a, struct smf_offset b) {
    return smf_offset_unknown(source_of_bits(a, b));
}

/* Its value if that is known, and a valid shift of `width` bits; else -1. */
static int shift_amount(struct smf_offset bits, unsigned width) {
    return smf_offset_is_exact(bits) && (uint64_t)bits.constant < width ? (int)bits.constant : -1;
}

/* The exponent if it is exactly a power of two, else -1. */
static int exact_log2(struct smf_offset offset) {
    uint64_t value = (uint64_t)offset.constant;
    bool is_power = smf_offset_is_exact(offset) && offset.constant > 0 && !(value & (value - 1));
    return is_power ? __builtin_ctzll(value) : -1;
}

/* What is left of a step is only a lower bound, so no launch argument is blamed for it. */
static struct smf_offset shift_right(struct smf_offset a, int bits, unsigned width) {
    uint32_t stride = smf_offset_stride(a);
    if (bits < 0 || bits > LARGEST_SHIFT || width < 16 || stride >> bits == 0)
        return smf_offset_scramble(a, a);
    struct smf_offset result = smf_offset_exact(a.constant >> bits);
    add_term(&result, source_of_bits(a, a), stride >> bits);
    return result;
}

/* `a` less some multiple of `b`. */
static struct smf_offset remainder_of(struct smf_offset a, struct smf_offset b) {
    struct smf_offset result = smf_offset_exact(a.constant);
    add_term(&result, source_of_bits(a, b), smf_offset_stride(a) | known_multiple(b));
    return result;
}

static struct smf_offset on_unknowns(enum smf_operation operation, struct smf_width width,
                                     struct smf_offset a, struct smf_offset b) {
    int shift = shift_amount(b, width.bits);
    switch (operation) {
    case SMF_INT_ADD:
        return smf_offset_add(a, b);
    case SMF_INT_SUB:
    case SMF_INT_OR:
    case SMF_INT_XOR:
        return bitwise(operation, a, b);
    case SMF_INT_MUL:
    case SMF_INT_MUL_WIDE:
        return smf_offset_multiply(a, b);
    case SMF_INT_AND:
        return and_any(a, b);
    case SMF_INT_SHL:
        return smf_offset_multiply(a, shift < 0 ? smf_offset_scramble(b, b)
                                                : smf_offset_exact((int64_t)(1ULL << shift)));
    case SMF_INT_SHR:
        return shift < 0 ? smf_offset_scramble(a, b) : shift_right(a, shift, width.bits);
    case SMF_INT_DIV:
        /* A signed division rounds toward zero, which a shift does only if nothing is lost. */
        if (exact_log2(b) < 0 || (width.is_signed && known_multiple(a) < (uint64_t)b.constant))
            return smf_offset_scramble(a, b);
        return shift_right(a, exact_log2(b), width.bits);
    case SMF_INT_REM:
        return remainder_of(a, b);
    default:
        return smf_offset_scramble(a, b);
    }
}

static struct smf_offset wrap(struct smf_offset offset, unsigned bits) {
    offset.constant = smf_sign_extend(offset.constant, bits);
    for (enum smf_source source = 0; bits < 16 && source < SMF_SOURCE_COUNT; source++)
        if (offset.step[source] > 1U << bits)
            offset.step[source] = (uint16_t)(1U << bits);
    return offset;
}

struct smf_offset smf_offset_compute(enum smf_operation operation, struct smf_width width,
                                     struct smf_offset a, struct smf_offset b) {
    unsigned bits = operation == SMF_INT_MUL_WIDE && width.bits < 64 ? 2U * width.bits : width.bits;
    if (!smf_offset_is_exact(a) || !smf_offset_is_exact(b))
        return wrap(on_unknowns(operation, width, a, b), bits);
    uint64_t value =
        smf_integer(operation, width, (uint64_t)a.constant, (uint64_t)b.constant, 0, 0);
    return smf_offset_exact(smf_sign_extend((int64_t)value, bits));
}

struct smf_offset smf_offset_compare(unsigned outcomes, struct smf_width width, struct smf_offset a,
                                     struct smf_offset b) {
    uint64_t left = smf_rank((uint64_t)a.constant, width);
    uint64_t right = smf_rank((uint64_t)b.constant, width);
    struct smf_offset both = smf_offset_with_terms_of(a, b);
    unsigned possible = SMF_LESS | SMF_GREATER;
    if (smf_offset_is_exact(both) && left == right)
        possible = SMF_EQUAL;
    else if (smf_offset_is_exact(both))
        possible = left < right ? SMF_LESS : SMF_GREATER;
    else if (smf_low_bit((uint64_t)(a.constant ^ b.constant) & smf_ones(width.bits)) >=
             smf_offset_stride(both))
        possible |= SMF_EQUAL;
    if ((possible & outcomes) && (possible & ~outcomes))
        return smf_offset_scramble(a, b);
    return smf_offset_exact(possible & outcomes ? -1 : 0);
}

struct smf_offset smf_offset_convert(struct smf_offset a, struct smf_width from, unsigned bits) {
    a = wrap(a, from.bits);
    a.constant = (int64_t)smf_widen((uint64_t)a.constant, from);
    return wrap(a, bits);
}

static bool picks_row(struct smf_offset mask) {
    enum { ROW_BITS = 0x380 };
    uint64_t bits = (uint64_t)mask.constant;
    return smf_offset_is_exact(mask) && bits && !(bits & ~(uint64_t)ROW_BITS);
}

static unsigned mask_address(struct smf_offset *address, struct smf_offset with) {
    if (!smf_offset_is_exact(with)) {
        add_term(address, SMF_FROM_ADDRESS, 1);
        return SMF_STAYS_ADDRESS | SMF_SHOWS_LOW_BITS;
    }
    uint64_t mask = (uint64_t)with.constant;
    uint32_t boundary = smf_low_bit(mask);
    if (!(mask & ADDRESS_BITS) || ((mask | (boundary - 1)) & ADDRESS_BITS) != ADDRESS_BITS)
        return mask & 1 ? SMF_SHOWS_LOW_BITS : 0;
    uint16_t earlier = address->self_aligned;
    if (boundary > 1 && earlier >= boundary) {
        *address = and_constant(*address, ~(uint64_t)(boundary - 1));
        address->self_aligned = earlier;
    } else if (boundary > 1) {
        *address = (struct smf_offset){.self_aligned = (uint16_t)boundary};
        address->step[SMF_FROM_DATA] = (uint16_t)boundary;
    }
    return SMF_STAYS_ADDRESS;
}

/* Shifting right and back rounds the address. A test of the low bits may shift the others out. */
static unsigned shift_back(struct smf_offset *address, struct smf_encoding *encoding, int bits) {
    if (bits != encoding->shift)
        return encoding->shift ? 0 : SMF_SHOWS_LOW_BITS;
    *encoding = (struct smf_encoding){0};
    return mask_address(address, smf_offset_exact((int64_t)(UINT64_MAX << bits)));
}

static unsigned shift_away(struct smf_encoding *encoding, int bits) {
    *encoding = (struct smf_encoding){.shift = (uint16_t)(encoding->shift + bits)};
    return bits >= 0 && encoding->shift <= LARGEST_SHIFT ? SMF_STAYS_ADDRESS : 0;
}

/* A sum moves a descriptor to another tile, whereas unknown bits may be any of its fields. */
static void set_high_bits(enum smf_operation operation, struct smf_encoding *encoding,
                          struct smf_offset other) {
    uint16_t high = (uint16_t)((uint64_t)other.constant >> 48);
    bool is_sum = operation == SMF_INT_ADD || operation == SMF_INT_SUB;
    if (other.step[SMF_FROM_ADDRESS] || (!is_sum && !smf_offset_is_exact(other)))
        encoding->high |= SMF_BASE_OFFSET_BITS;
    else if (operation == SMF_INT_AND)
        encoding->high &= high;
    else if (operation == SMF_INT_XOR || operation == SMF_INT_SUB)
        encoding->high |= high && high != UINT16_MAX ? SMF_BASE_OFFSET_BITS : 0;
    else if (!is_sum || high != UINT16_MAX)
        encoding->high |= high;
}

unsigned smf_address_compute(enum smf_operation operation, struct smf_offset *address,
                             struct smf_encoding *encoding, struct smf_offset other) {
    if (operation == SMF_INT_SHR || operation == SMF_INT_DIV)
        return shift_away(encoding,
                          operation == SMF_INT_SHR ? shift_amount(other, 64) : exact_log2(other));
    if (operation == SMF_INT_SHL || operation == SMF_INT_MUL)
        return shift_back(address, encoding,
                          operation == SMF_INT_SHL ? shift_amount(other, 64) : exact_log2(other));
    if (!smf_commutes(operation) && operation != SMF_INT_SUB)
        return operation == SMF_INT_REM ? SMF_SHOWS_LOW_BITS : 0;
    if (operation == SMF_INT_AND && !encoding->shift && picks_row(other))
        return SMF_SHOWS_ROW;
    if (encoding->shift) {
        add_term(address, SMF_FROM_DATA, 1U << encoding->shift);
        set_high_bits(operation, encoding, other);
    } else if (operation == SMF_INT_AND) {
        return mask_address(address, other);
    } else if (operation == SMF_INT_ADD || operation == SMF_INT_SUB) {
        *address = bitwise(operation, *address, other);
    } else {
        /* As in a swizzle: each of these bits may be set or cleared. */
        add_term(address, SMF_FROM_DATA, (uint64_t)other.constant);
        *address = smf_offset_with_terms_of(*address, other);
    }
    return SMF_STAYS_ADDRESS;
}

unsigned smf_address_convert(unsigned bits, struct smf_offset *address,
                             struct smf_encoding *encoding) {
    if (bits <= 32) {
        address->constant = (int32_t)address->constant;
        encoding->high = 0;
    }
    if (bits < 32)
        add_term(address, SMF_FROM_DATA, SMF_LARGEST_STEP);
    return bits < ADDRESS_WIDTH ? SMF_SHOWS_LOW_BITS : SMF_STAYS_ADDRESS;
}

struct smf_offset smf_address_compose(struct smf_offset outer, struct smf_offset inner) {
    if (!inner.self_aligned)
        return smf_offset_add(outer, inner);
    if (outer.self_aligned > inner.self_aligned)
        inner.self_aligned = outer.self_aligned;
    return inner;
}
