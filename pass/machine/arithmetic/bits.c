/* Logic, shifts, bit fields and byte permutations. */
#include "machine/arithmetic/lanewise.h"

#define WIDE_BITS (SMF_SET(SMF_B32) | SMF_SET(SMF_B64))

/* Logic. */

// NOLINTBEGIN(bugprone-macro-parentheses): an operator cannot have them.
#define LOGIC(name, operator)                                                                      \
    SMF_BINARY(name##_32, uint32_t, uint32_t, uint32_t, a operator b)                              \
    SMF_BINARY(name##_64, uint64_t, uint64_t, uint64_t, a operator b)                              \
    static void name##_predicates(SMF_HANDLER_PARAMETERS) {                                        \
        *smf_predicate(warp, op, 0) =                                                              \
            *smf_predicate(warp, op, 1) operator * smf_predicate(warp, op, 2);                     \
    }                                                                                              \
    static smf_handler bind_##name(struct smf_binder *binder) {                                    \
        enum smf_scalar type = smf_take_type_of(binder, SMF_UNTYPED | SMF_SET(SMF_PRED));          \
        smf_operands(binder, type, type, 2);                                                       \
        return type == SMF_PRED ? name##_predicates                                                \
                                : (type == SMF_B64 ? name##_64 : name##_32)[binder->simd];         \
    }
// NOLINTEND(bugprone-macro-parentheses)
LOGIC(and, &)
LOGIC(or, |)
LOGIC(xor, ^)

static smf_handler bind_not(struct smf_binder *binder) {
    enum smf_scalar type = smf_take_type_of(binder, SMF_UNTYPED | SMF_SET(SMF_PRED));
    smf_operands(binder, type, type, 1);
    smf_implied_source(binder, type, smf_ones(smf_bits_of(type)));
    return type == SMF_PRED ? xor_predicates : (type == SMF_B64 ? xor_64 : xor_32)[binder->simd];
}

static smf_handler bind_cnot(struct smf_binder *binder) {
    enum smf_scalar type = smf_take_type_of(binder, SMF_UNTYPED);
    smf_operands(binder, type, type, 1);
    return smf_by_definition(binder, SMF_INT_CNOT, type, false);
}

SMF_INLINE uint32_t choose(uint32_t mask, uint32_t if_set, uint32_t if_clear) {
    return (mask & if_set) | (~mask & if_clear);
}

/* By the low four bits of the table. */
SMF_INLINE uint32_t look_up_two(uint32_t b, uint32_t c, uint32_t table) {
    return choose(b, choose(c, 0 - (table >> 3 & 1), 0 - (table >> 2 & 1)),
                  choose(c, 0 - (table >> 1 & 1), 0 - (table & 1)));
}

SMF_INLINE uint32_t look_up_three(uint32_t a, uint32_t b, uint32_t c, uint32_t table) {
    return choose(a, look_up_two(b, c, table >> 4), look_up_two(b, c, table));
}

SMF_TERNARY(look_up, uint32_t, uint32_t, uint32_t, uint32_t, look_up_three(a, b, c, mode))

enum { JOINS_BY_AND = 1 << 8 }; /* above the table */

static void look_up_and_test(SMF_HANDLER_PARAMETERS) {
    uint32_t truth = 0, other = *smf_predicate(warp, op, 5);
    SMF_EACH_LANE (lane, lanes) {
        uint32_t result = look_up_three(smf_u32(warp, op, 2)[lane], smf_u32(warp, op, 3)[lane],
                                        smf_u32(warp, op, 4)[lane], op->mode);
        smf_u32(warp, op, 0)[lane] = result;
        truth |= (uint32_t)(result != 0) << lane;
    }
    *smf_predicate(warp, op, 1) = op->mode & JOINS_BY_AND ? truth & other : truth | other;
}

static smf_handler bind_lop3(struct smf_binder *binder) {
    enum smf_scalar type = smf_take_type_of(binder, SMF_SET(SMF_B32));
    int joint = smf_take_one(binder, "or and");
    smf_operands(binder, type, type, 0);
    if (joint >= 0)
        smf_result(binder, SMF_PRED);
    smf_sources(binder, type, 3);
    binder->op.mode = ((uint32_t)smf_immediate(binder) & 0xff) | (joint > 0 ? JOINS_BY_AND : 0);
    if (joint < 0)
        return look_up[binder->simd];
    smf_source(binder, SMF_PRED);
    return look_up_and_test;
}

/* Shifts. */

SMF_INLINE uint32_t shift_left(uint32_t value, uint32_t count) {
    return count < 32 ? value << (count & 31) : 0;
}

SMF_INLINE uint32_t shift_right(uint32_t value, uint32_t count) {
    return count < 32 ? value >> (count & 31) : 0;
}

SMF_INLINE int32_t shift_signed(int32_t value, uint32_t count) {
    return value >> SMF_MIN(count, 31);
}

SMF_BINARY(left_32, uint32_t, uint32_t, uint32_t, shift_left(a, b))
SMF_BINARY(left_64, uint64_t, uint64_t, uint32_t,
           (a << ((uint64_t)b & 63)) & (0 - (uint64_t)(b < 64)))
SMF_BINARY(right_u16, uint32_t, uint32_t, uint32_t, shift_right(a & 0xffff, b))
SMF_BINARY(right_s16, int32_t, uint32_t, uint32_t, shift_signed((int32_t)(a << 16) >> 16, b))
SMF_BINARY(right_u32, uint32_t, uint32_t, uint32_t, shift_right(a, b))
SMF_BINARY(right_s32, int32_t, int32_t, uint32_t, shift_signed(a, b))
SMF_BINARY(right_u64, uint64_t, uint64_t, uint32_t,
           (a >> ((uint64_t)b & 63)) & (0 - (uint64_t)(b < 64)))
SMF_BINARY(right_s64, int64_t, int64_t, uint32_t, a >> (uint64_t)SMF_MIN(b, 63))

/* By a literal, which is the mode. */
SMF_UNARY(left_32_by, uint32_t, uint32_t, a << mode)
SMF_UNARY(left_64_by, uint64_t, uint64_t, a << mode)
SMF_UNARY(right_u32_by, uint32_t, uint32_t, a >> mode)
SMF_UNARY(right_s32_by, int32_t, int32_t, a >> mode)
SMF_UNARY(right_u64_by, uint64_t, uint64_t, a >> mode)
SMF_UNARY(right_s64_by, int64_t, int64_t, a >> mode)

static smf_handler bind_shift(struct smf_binder *binder, enum smf_scalar type,
                              const smf_handler *general, const smf_handler *by_literal) {
    smf_operands(binder, type, type, 1);
    const struct smf_term *count = smf_peek(binder);
    if (by_literal && count && count->kind == SMF_TERM_INTEGER &&
        (uint64_t)count->number < smf_bits_of(type)) {
        binder->op.mode = (uint32_t)smf_immediate(binder);
        return by_literal[binder->simd];
    }
    smf_source(binder, SMF_U32);
    return general[binder->simd];
}

static smf_handler bind_shl(struct smf_binder *binder) {
    enum smf_scalar type = smf_take_type_of(binder, SMF_UNTYPED);
    return type == SMF_B64 ? bind_shift(binder, type, left_64, left_64_by)
                           : bind_shift(binder, type, left_32, left_32_by);
}

static smf_handler bind_shr(struct smf_binder *binder) {
    static const smf_handler *const handlers[][2][2] = {
        {{right_u16, NULL}, {right_s16, NULL}},
        {{right_u32, right_u32_by}, {right_s32, right_s32_by}},
        {{right_u64, right_u64_by}, {right_s64, right_s64_by}},
    };
    enum smf_scalar type = smf_take_type_of(binder, SMF_UNTYPED | SMF_INTEGERS);
    const smf_handler *const *pair = handlers[smf_bits_of(type) / 32][smf_is_signed(type)];
    return bind_shift(binder, type, pair[0], pair[1]);
}

/* The mode is a mask for the count. */
SMF_INLINE uint32_t funnel_count(uint32_t count, uint32_t mode) {
    return SMF_MIN(count & mode, 32);
}

SMF_INLINE uint32_t funnel(uint32_t low, uint32_t high, uint32_t count) {
    return shift_right(low, count) | shift_left(high, 32 - count);
}

SMF_TERNARY(funnel_left, uint32_t, uint32_t, uint32_t, uint32_t,
            funnel(a, b, 32 - funnel_count(c, mode)))
SMF_TERNARY(funnel_right, uint32_t, uint32_t, uint32_t, uint32_t,
            funnel(a, b, funnel_count(c, mode)))

static bool take_wrap(struct smf_binder *binder) {
    int choice = smf_take_one(binder, "clamp wrap");
    binder->has_failed |= choice < 0;
    return choice > 0;
}

static smf_handler bind_shf(struct smf_binder *binder) {
    enum smf_scalar type = smf_take_type_of(binder, SMF_SET(SMF_B32));
    int direction = smf_take_one(binder, "l r");
    binder->op.mode = take_wrap(binder) ? 31 : UINT32_MAX;
    smf_operands(binder, type, type, 3);
    return direction < 0 ? NULL : (direction ? funnel_right : funnel_left)[binder->simd];
}

/* Fields. */

SMF_INLINE uint32_t low_ones(uint32_t count) {
    return ~shift_left(UINT32_MAX, count);
}

SMF_INLINE uint32_t signed_field(int32_t value, uint32_t start, uint32_t length) {
    uint32_t spare = 32 - SMF_MIN(length, 32);
    return (uint32_t)shift_signed((int32_t)shift_left((uint32_t)shift_signed(value, start), spare),
                                  spare);
}

SMF_TERNARY(extract_u32, uint32_t, uint32_t, uint32_t, uint32_t,
            shift_right(a, b & 0xff) & low_ones(c & 0xff))
SMF_TERNARY(extract_s32, uint32_t, int32_t, uint32_t, uint32_t, signed_field(a, b & 0xff, c & 0xff))

SMF_VECTORIZED(insert_32) {
    uint32_t *results = smf_u32(warp, op, 0);
    const uint32_t *fields = smf_u32(warp, op, 1), *rests = smf_u32(warp, op, 2);
    const uint32_t *starts = smf_u32(warp, op, 3), *lengths = smf_u32(warp, op, 4);
    SMF_ALL (lane) {
        uint32_t start = starts[lane] & 0xff;
        results[lane] = choose(shift_left(low_ones(lengths[lane] & 0xff), start),
                               shift_left(fields[lane], start), rests[lane]);
    }
}

static smf_handler bind_bfe(struct smf_binder *binder) {
    enum smf_scalar type = smf_take_type_of(binder, SMF_WORDS | SMF_LONGS);
    smf_operands(binder, type, type, 1);
    smf_sources(binder, SMF_U32, 2);
    if (smf_bits_of(type) == 64)
        return smf_by_definition(binder, SMF_INT_BFE, type, false);
    return (type == SMF_S32 ? extract_s32 : extract_u32)[binder->simd];
}

static smf_handler bind_bfi(struct smf_binder *binder) {
    enum smf_scalar type = smf_take_type_of(binder, WIDE_BITS);
    smf_operands(binder, type, type, 2);
    smf_sources(binder, SMF_U32, 2);
    return type == SMF_B32 ? insert_32[binder->simd]
                           : smf_by_definition(binder, SMF_INT_BFI, type, false);
}

static smf_handler bind_bmsk(struct smf_binder *binder) {
    enum smf_scalar type = smf_take_type_of(binder, SMF_SET(SMF_B32));
    smf_operands(binder, type, type, 2);
    return smf_by_definition(binder, SMF_INT_BMSK, type, take_wrap(binder));
}

static smf_handler bind_szext(struct smf_binder *binder) {
    enum smf_scalar type = smf_take_type_of(binder, SMF_WORDS);
    smf_operands(binder, type, type, 2);
    return smf_by_definition(binder, SMF_INT_SZEXT, type, take_wrap(binder));
}

/* Counts and searches. */

/* Few processors count bits in vectors, so this adds them up in ever wider groups. */
SMF_INLINE uint32_t count_ones(uint32_t value) {
    value -= value >> 1 & 0x55555555;
    value = (value & 0x33333333) + (value >> 2 & 0x33333333);
    value = (value + (value >> 4)) & 0x0f0f0f0f;
    value += value >> 8;
    return (value + (value >> 16)) & 63;
}

/* The place of the highest one, or -1. It is the exponent of a float that has not been rounded up.
 */
SMF_INLINE int32_t highest_one(uint32_t value) {
    union {
        float real;
        int32_t bits;
    } converted = {(float)(int32_t)(value & ~(value >> 1))};
    return (int32_t)value < 0 ? 31 : SMF_MAX((converted.bits >> 23) - 127, -1);
}

SMF_INLINE uint32_t swap_groups(uint32_t value, uint32_t mask, unsigned size) {
    return (value & mask) << size | (value >> size & mask);
}

SMF_INLINE uint32_t reverse(uint32_t value) {
    value = swap_groups(swap_groups(value, 0x55555555, 1), 0x33333333, 2);
    return __builtin_bswap32(swap_groups(value, 0x0f0f0f0f, 4));
}

SMF_UNARY(count_32, uint32_t, uint32_t, count_ones(a))
SMF_UNARY(leading_zeros_32, int32_t, uint32_t, 31 - highest_one(a))
SMF_UNARY(find_u32, int32_t, uint32_t, highest_one(a) ^ (a ? (int32_t)mode : 0))
SMF_UNARY(reverse_32, uint32_t, uint32_t, reverse(a))

static smf_handler bind_unary(struct smf_binder *binder, enum smf_operation operation,
                              const smf_handler *on_words) {
    enum smf_scalar type = smf_take_type_of(binder, WIDE_BITS);
    smf_operands(binder, operation == SMF_INT_BREV ? type : SMF_U32, type, 1);
    return type == SMF_B32 ? on_words[binder->simd]
                           : smf_by_definition(binder, operation, type, false);
}

SMF_BINDS(bind_popc, bind_unary, SMF_INT_POPC, count_32)
SMF_BINDS(bind_clz, bind_unary, SMF_INT_CLZ, leading_zeros_32)
SMF_BINDS(bind_brev, bind_unary, SMF_INT_BREV, reverse_32)

static smf_handler bind_bfind(struct smf_binder *binder) {
    enum smf_scalar type = smf_take_type_of(binder, SMF_WORDS | SMF_LONGS);
    bool gives_shift = smf_take(binder, "shiftamt");
    smf_operands(binder, SMF_U32, type, 1);
    if (type != SMF_U32)
        return smf_by_definition(binder, gives_shift ? SMF_INT_BFIND_SHIFT : SMF_INT_BFIND, type,
                                 false);
    binder->op.mode = gives_shift ? 31 : 0;
    return find_u32[binder->simd];
}

static uint32_t find_nth_one(uint32_t mask, uint32_t base, int32_t offset) {
    if (!offset)
        return base < 32 && mask >> base & 1 ? base : UINT32_MAX;
    uint32_t left = offset > 0 ? (uint32_t)offset : 0 - (uint32_t)offset;
    for (uint32_t place = base; place < 32; place += offset > 0 ? 1 : UINT32_MAX)
        if (mask >> place & 1 && !--left)
            return place;
    return UINT32_MAX;
}

static void find_nth(SMF_HANDLER_PARAMETERS) {
    SMF_EACH_LANE (lane, lanes)
        smf_u32(warp, op, 0)[lane] =
            find_nth_one(smf_u32(warp, op, 1)[lane], smf_u32(warp, op, 2)[lane],
                         (int32_t)smf_u32(warp, op, 3)[lane]);
}

static smf_handler bind_fns(struct smf_binder *binder) {
    enum smf_scalar type = smf_take_type_of(binder, SMF_SET(SMF_B32));
    smf_operands(binder, type, type, 3);
    return find_nth;
}

/* Permutations. */

SMF_INLINE uint32_t pick_byte(uint32_t a, uint32_t b, uint32_t selector) {
    uint32_t at_top = (selector & 4 ? b : a) << (~selector << 3 & 24);
    return (uint32_t)((int32_t)at_top >> (selector & 8 ? 31 : 24)) & 0xff;
}

SMF_INLINE uint32_t pick_bytes(uint32_t a, uint32_t b, uint32_t selectors) {
    return pick_byte(a, b, selectors) | pick_byte(a, b, selectors >> 4) << 8 |
           pick_byte(a, b, selectors >> 8) << 16 | pick_byte(a, b, selectors >> 12) << 24;
}

#define PERMUTATION_MODES "f4e b4e rc8 ecl ecr rc16"
static const uint32_t mode_selectors[][4] = {
    {0x3210, 0x4321, 0x5432, 0x6543}, {0x5670, 0x6701, 0x7012, 0x0123},
    {0x0000, 0x1111, 0x2222, 0x3333}, {0x3210, 0x3211, 0x3222, 0x3333},
    {0x0000, 0x1110, 0x2210, 0x3210}, {0x1010, 0x3232, 0x1010, 0x3232},
};

SMF_TERNARY(permute, uint32_t, uint32_t, uint32_t, uint32_t, pick_bytes(a, b, c))
SMF_TERNARY(permute_by_mode, uint32_t, uint32_t, uint32_t, uint32_t,
            pick_bytes(a, b, mode_selectors[mode][c & 3]))

static smf_handler bind_prmt(struct smf_binder *binder) {
    enum smf_scalar type = smf_take_type_of(binder, SMF_SET(SMF_B32));
    int mode = smf_take_one(binder, PERMUTATION_MODES);
    smf_operands(binder, type, type, 3);
    binder->op.mode = (uint32_t)mode;
    return (mode < 0 ? permute : permute_by_mode)[binder->simd];
}

const struct smf_instruction_row smf_bit_rows[] = {
    {"and", bind_and},     {"or", bind_or},     {"xor", bind_xor},   {"not", bind_not},
    {"cnot", bind_cnot},   {"lop3", bind_lop3}, {"shl", bind_shl},   {"shr", bind_shr},
    {"shf", bind_shf},     {"bfe", bind_bfe},   {"bfi", bind_bfi},   {"bmsk", bind_bmsk},
    {"szext", bind_szext}, {"popc", bind_popc}, {"clz", bind_clz},   {"brev", bind_brev},
    {"bfind", bind_bfind}, {"fns", bind_fns},   {"prmt", bind_prmt}, {NULL, NULL},
};
