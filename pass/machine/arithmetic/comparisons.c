/* setp, set, testp and slct. */
#include "machine/arithmetic/extremes.h"
#include "machine/arithmetic/lanewise.h"
#include "machine/vectors.h"

#include <math.h>

enum joint { ALONE, BY_AND, BY_OR, BY_XOR };

/* The slots are one or two results, the two sources, and a predicate if there is a joint. */
struct comparison {
    uint32_t less, equal, greater, unordered; /* all ones where the comparison holds */
    uint32_t format;                          /* a mode of extremes.h, or an integer's bias */
    uint32_t truth;                           /* what `set` gives; 0 for setp */
    uint8_t first_source, joint;
    uint8_t shift; /* that brings a source to the top of its word */
    bool is_pair;
    bool is_plain; /* one predicate, and no joint */
};

static uint32_t join(enum joint joint, uint32_t truth, uint32_t other) {
    if (joint == BY_AND)
        return truth & other;
    return joint == BY_OR ? truth | other : truth ^ other;
}

/* `second` is for the upper part of a pair, and else the complement. */
static void deliver(const struct smf_warp *warp, const struct smf_op *op, uint32_t first,
                    uint32_t second) {
    const struct comparison *test = op->data;
    uint32_t other = test->joint ? *smf_predicate(warp, op, test->first_source + 2U) : 0;
    first = join(test->joint, first, other);
    second = join(test->joint, second, other);
    if (!test->truth) {
        *smf_predicate(warp, op, test->first_source - 1U) = second;
        *smf_predicate(warp, op, 0) = first;
        return;
    }
    uint32_t *results = smf_u32(warp, op, 0);
    uint32_t low = test->is_pair ? test->truth & 0xffff : test->truth, high = test->truth ^ low;
    for (unsigned lane = 0; lane < SMF_LANES; lane++)
        results[lane] = (first >> lane & 1 ? low : 0) | (second >> lane & 1 ? high : 0);
}

#define BY_ORDER(test, x, y) ((x) < (y) ? (test).less : (x) == (y) ? (test).equal : (test).greater)

/* `expression` is one of the outcomes in `test`, for the sources `a` and `b`. */
#define COMPARISON(name, T, expression)                                                            \
    SMF_VECTORIZED(name) {                                                                         \
        const struct comparison test = *(const struct comparison *)op->data;                       \
        SMF_LANES_OF(T, a, test.first_source)                                                      \
        SMF_LANES_OF(T, b, test.first_source + 1)                                                  \
        uint32_t truths[SMF_LANES];                                                                \
        SMF_ALL (lane) {                                                                           \
            const T a = as[lane], b = bs[lane];                                                    \
            truths[lane] = (expression);                                                           \
        }                                                                                          \
        uint32_t mask = smf_mask_of(simd, truths);                                                 \
        if (test.is_plain)                                                                         \
            *smf_predicate(warp, op, 0) = mask;                                                    \
        else                                                                                       \
            deliver(warp, op, mask, ~mask);                                                        \
    }

SMF_INLINE uint32_t order_words(const struct comparison *test, uint32_t a, uint32_t b) {
    return BY_ORDER(*test, (int32_t)(a ^ test->format), (int32_t)(b ^ test->format));
}

SMF_INLINE uint32_t order_longs(const struct comparison *test, uint64_t a, uint64_t b) {
    uint64_t bias = (uint64_t)test->format << 32;
    return BY_ORDER(*test, (int64_t)(a ^ bias), (int64_t)(b ^ bias));
}

/* Both zeros have the rank 0. */
SMF_INLINE int32_t rank_at_top(uint32_t value, uint32_t format) {
    int32_t size = (int32_t)(smf_flush_at_top(value, format) & ~SMF_SIGN);
    return (int32_t)value < 0 ? -size : size;
}

SMF_INLINE uint32_t order_at_top(const struct comparison *test, uint32_t a, uint32_t b) {
    int32_t x = rank_at_top(a, test->format), y = rank_at_top(b, test->format);
    uint32_t ordered = BY_ORDER(*test, x, y);
    ordered = smf_is_nan_at_top(a, test->format) ? test->unordered : ordered;
    return smf_is_nan_at_top(b, test->format) ? test->unordered : ordered;
}

COMPARISON(compare_16, uint32_t, order_words(&test, a << 16, b << 16))
COMPARISON(compare_32, uint32_t, order_words(&test, a, b))
COMPARISON(compare_64, uint64_t, order_longs(&test, a, b))
COMPARISON(compare_floats, float, isunordered(a, b) ? test.unordered : BY_ORDER(test, a, b))
COMPARISON(compare_doubles, double, isunordered(a, b) ? test.unordered : BY_ORDER(test, a, b))
COMPARISON(compare_at_top, uint32_t, order_at_top(&test, a << test.shift, b << test.shift))

SMF_VECTORIZED(compare_pairs) {
    const struct comparison test = *(const struct comparison *)op->data;
    const uint32_t *a = smf_u32(warp, op, test.first_source);
    const uint32_t *b = smf_u32(warp, op, test.first_source + 1U);
    uint32_t low[SMF_LANES], high[SMF_LANES];
    SMF_ALL (lane) {
        low[lane] = order_at_top(&test, a[lane] << 16, b[lane] << 16);
        high[lane] = order_at_top(&test, a[lane] & 0xffff0000U, b[lane] & 0xffff0000U);
    }
    deliver(warp, op, smf_mask_of(simd, low), smf_mask_of(simd, high));
}

static smf_handler choose_handler(struct smf_binder *binder, struct comparison *test,
                                  enum smf_scalar type) {
    static const smf_handler *const on_integers[] = {compare_16, compare_32, compare_64};
    enum smf_scalar part = smf_part_of(type);
    if (smf_is_among(type, SMF_UNTYPED | SMF_INTEGERS)) {
        smf_take(binder, "ftz"); /* of a half that `set` gives */
        test->format = smf_is_signed(type) ? 0 : SMF_SIGN;
        return on_integers[smf_bits_of(type) / 32][binder->simd];
    }
    test->format = smf_infinity_at_top(part) | smf_take_flag(binder, "ftz", SMF_FLUSHES);
    test->shift = (uint8_t)(part == SMF_F32 ? 0 : 16);
    test->is_pair = part != type;
    if (type == SMF_F64)
        return compare_doubles[binder->simd];
    if (type == SMF_F32 && !(test->format & SMF_FLUSHES))
        return compare_floats[binder->simd];
    return (test->is_pair ? compare_pairs : compare_at_top)[binder->simd];
}

/* After its results have been taken. */
static smf_handler bind_comparison(struct smf_binder *binder, unsigned results, uint32_t truth) {
    enum smf_scalar type =
        smf_take_type_of(binder, SMF_UNTYPED | SMF_INTEGERS | SMF_FLOATS | SMF_HALVES);
    /* Each stands at the number whose bits are its outcomes. */
    int outcomes = 1 + smf_take_one(binder, "lt eq le gt ne ge num nan ltu equ leu gtu neu geu");
    if (!outcomes)
        outcomes = (int[]){0, 1, 3, 4, 6}[1 + smf_take_one(binder, "lo ls hi hs")];
    struct comparison *test = smf_binder_alloc(binder, 1, sizeof *test);
    *test = (struct comparison){
        .less = smf_if((uint32_t)outcomes, SMF_LESS),
        .equal = smf_if((uint32_t)outcomes, SMF_EQUAL),
        .greater = smf_if((uint32_t)outcomes, SMF_GREATER),
        .unordered = smf_if((uint32_t)outcomes, SMF_UNORDERED),
        .truth = truth,
        .first_source = (uint8_t)results,
        .joint = (uint8_t)(1 + smf_take_one(binder, "and or xor")),
    };
    test->is_plain = !truth && results == 1 && !test->joint;
    binder->op.data = test;
    smf_sources(binder, type, 2);
    smf_sources(binder, SMF_PRED, test->joint != ALONE);
    return outcomes ? choose_handler(binder, test, type) : NULL;
}

static smf_handler bind_setp(struct smf_binder *binder) {
    unsigned results = smf_members(binder) == 2 ? 2 : 1;
    smf_operands(binder, SMF_PRED, SMF_PRED, 0);
    if (results == 2)
        smf_result(binder, SMF_PRED);
    return bind_comparison(binder, results, 0);
}

static smf_handler bind_set(struct smf_binder *binder) {
    enum smf_scalar type =
        smf_take_type_of(binder, (SMF_INTEGERS & ~SMF_LONGS) | SMF_SET(SMF_F32) | SMF_HALVES);
    enum smf_scalar part = smf_part_of(type);
    uint32_t truth = UINT32_MAX;
    if (smf_is_among(part, SMF_FLOATS | SMF_HALVES))
        truth = (uint32_t)smf_encode_real(part, 1, SMF_RN, false) * (part == type ? 1 : 0x10001);
    smf_operands(binder, type, type, 0);
    return bind_comparison(binder, 1, truth);
}

/* testp. The mode is a set of these. */
enum { IS_NORMAL = 1, IS_SUBNORMAL = 2, IS_INFINITE = 4, IS_NAN = 8 };

static uint32_t class_of(uint64_t bits, bool is_double) {
    uint64_t size = bits & smf_ones(is_double ? 63 : 31);
    uint64_t infinity = is_double ? smf_double_bits(INFINITY) : SMF_FLOAT_INFINITY;
    if (size >= infinity)
        return size == infinity ? IS_INFINITE : IS_NAN;
    return size && !(size & infinity) ? IS_SUBNORMAL : IS_NORMAL;
}

static void test_class(SMF_HANDLER_PARAMETERS) {
    uint32_t mask = 0;
    SMF_EACH_LANE (lane, lanes)
        if (class_of(smf_get(warp, op, 1, lane), op->slots[1].bytes == 8) & op->mode)
            mask |= 1U << lane;
    *smf_predicate(warp, op, 0) = mask;
}

static smf_handler bind_testp(struct smf_binder *binder) {
    static const uint8_t classes[] = {
        0, IS_NORMAL | IS_SUBNORMAL, IS_INFINITE, IS_NAN - 1, IS_NAN, IS_NORMAL, IS_SUBNORMAL,
    };
    binder->op.mode =
        classes[1 + smf_take_one(binder, "finite infinite number notanumber normal subnormal")];
    smf_operands(binder, SMF_PRED, smf_take_type_of(binder, SMF_FLOATS), 1);
    return binder->op.mode ? test_class : NULL;
}

/* slct. The mode is one of extremes.h, or 0 for an integer. */
static void select_by_sign(SMF_HANDLER_PARAMETERS) {
    SMF_EACH_LANE (lane, lanes) {
        uint32_t c = smf_u32(warp, op, 3)[lane];
        bool takes_first =
            op->mode ? smf_as_float(smf_flush_at_top(c, op->mode)) >= 0 : !(c & SMF_SIGN);
        smf_put(warp, op, 0, lane, smf_get(warp, op, takes_first ? 1 : 2, lane));
    }
}

static smf_handler bind_slct(struct smf_binder *binder) {
    enum smf_scalar type = smf_take_type_of(binder, SMF_UNTYPED | SMF_INTEGERS | SMF_FLOATS);
    enum smf_scalar tested = smf_take_type_of(binder, SMF_SET(SMF_S32) | SMF_SET(SMF_F32));
    if (tested == SMF_F32)
        binder->op.mode = SMF_FLOAT_INFINITY | smf_take_flag(binder, "ftz", SMF_FLUSHES);
    smf_operands(binder, type, type, 2);
    smf_source(binder, tested);
    return select_by_sign;
}

const struct smf_instruction_row smf_comparison_rows[] = {
    {"setp", bind_setp}, {"set", bind_set}, {"testp", bind_testp},
    {"slct", bind_slct}, {NULL, NULL},
};
