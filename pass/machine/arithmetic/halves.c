/* Arithmetic on halves and bfloat16s, by way of floats. A slot is taken as 64 numbers; for a type
 * that is no pair, every other one means nothing.
 *
 * A float has over twice their digits, so rounding a sum or a product twice changes nothing. That
 * is not so for fma, whose float is therefore rounded to odd. */
#include "machine/arithmetic/formats.h"
#include "machine/arithmetic/lanewise.h"

#include <math.h>

enum { COUNT = 2 * SMF_LANES };
enum half_operation { ADD, SUBTRACT, MULTIPLY, FUSE };
enum { FLUSHES = 1, SATURATES = 2, RECTIFIES = 4, TESTS_BOUNDS = 8 };

#define EACH(i) for (unsigned(i) = 0; (i) < COUNT; (i)++)

/* `rest` has the sign of what `nearest` lacks. It is a NaN if that is not finite. */
SMF_INLINE float round_to_odd(float nearest, float rest) {
    uint32_t bits = smf_float_bits(nearest);
    uint32_t truncated = bits - ((bits ^ smf_float_bits(rest)) >> 31);
    return smf_as_float(fabsf(rest) > 0 ? truncated | 1 : bits);
}

/* Knuth's TwoSum: what rounding took from a sum. */
#define SUM_ERROR(sum, x, y) (((x) - ((sum) - ((sum) - (x)))) + ((y) - ((sum) - (x))))

SMF_INLINE float fuse_halves(float a, float b, float c) {
    float product = a * b, sum = product + c;
    return round_to_odd(sum, SUM_ERROR(sum, product, c));
}

/* The product of two bfloat16s may be out of a float's range. */
SMF_INLINE float fuse_bfloats(float a, float b, float c) {
    double product = (double)a * b, sum = product + c;
    float nearest = (float)sum;
    double rest = (sum - nearest) + SUM_ERROR(sum, product, (double)c);
    return round_to_odd(nearest, (float)(rest * 0x1p200));
}

SMF_INLINE void widen(enum smf_simd simd, bool is_bfloat, float *to, const uint16_t *from) {
    if (is_bfloat)
        EACH(i) to[i] = smf_from_bfloat(from[i]);
    else
        smf_from_halves(simd, to, from, COUNT);
}

SMF_INLINE void compute(enum smf_simd simd, enum half_operation operation, bool is_bfloat,
                        uint16_t *const slots[4], bool flushes) {
    float a[COUNT], b[COUNT], c[COUNT];
    widen(simd, is_bfloat, a, slots[1]);
    widen(simd, is_bfloat, b, slots[2]);
    if (operation == FUSE) {
        widen(simd, is_bfloat, c, slots[3]);
        EACH(i) a[i] = is_bfloat ? fuse_bfloats(a[i], b[i], c[i]) : fuse_halves(a[i], b[i], c[i]);
    } else if (operation == MULTIPLY) {
        EACH(i) a[i] *= b[i];
    } else {
        EACH(i) a[i] += operation == ADD ? b[i] : -b[i];
    }
    /* Below this, a number would be subnormal even with no limit to the exponent. */
    if (!is_bfloat && flushes)
        EACH(i) a[i] = fabsf(a[i]) < 0x1.ffep-15F ? copysignf(0, a[i]) : a[i];
    uint16_t *results = slots[0];
    if (is_bfloat) {
        EACH(i) results[i] = smf_to_bfloat(a[i]);
    } else {
        EACH(i) a[i] = smf_as_float(smf_canonical(a[i]));
        smf_to_halves(simd, results, a, COUNT);
    }
}

SMF_INLINE uint16_t flush(uint16_t half) {
    return half & SMF_HALF_INFINITY ? half : half & 0x8000;
}

SMF_INLINE void modify_results(uint16_t *results, uint32_t mode) {
    if (mode & SATURATES)
        EACH(i) results[i] = results[i] >= SMF_HALF_NAN ? 0 : SMF_MIN(results[i], SMF_HALF_ONE);
    if (mode & RECTIFIES)
        EACH(i) results[i] = results[i] > SMF_HALF_NAN ? 0 : results[i];
}

SMF_INLINE void modify_sources(uint16_t *slots[4], uint16_t copies[3][COUNT], size_t count,
                               uint32_t mode) {
    for (size_t slot = 0; slot < count; slot++) {
        const uint16_t *from = slots[1 + slot];
        EACH(i) copies[slot][i] = mode & FLUSHES ? flush(from[i]) : from[i];
        slots[1 + slot] = copies[slot];
    }
    if (count == 3 && mode & TESTS_BOUNDS)
        EACH(i)
    if (copies[0][i] == SMF_OOB_NAN || copies[1][i] == SMF_OOB_NAN)
        copies[0][i] = copies[1][i] = copies[2][i] = 0;
}

#define HANDLER(name, operation, is_bfloat)                                                        \
    SMF_VECTORIZED(name) {                                                                         \
        size_t count = (operation) == FUSE ? 3 : 2;                                                \
        uint32_t mode = op->mode;                                                                  \
        uint16_t *slots[4] = {0}, copies[3][COUNT];                                                \
        for (size_t slot = 0; slot <= count; slot++)                                               \
            slots[slot] = smf_slot_at(warp, op->slots[slot]);                                      \
        if (mode & (FLUSHES | TESTS_BOUNDS))                                                       \
            modify_sources(slots, copies, count, mode);                                            \
        compute(simd, operation, is_bfloat, slots, mode & FLUSHES);                                \
        modify_results(slots[0], mode);                                                            \
    }

HANDLER(add_halves, ADD, false)
HANDLER(subtract_halves, SUBTRACT, false)
HANDLER(multiply_halves, MULTIPLY, false)
HANDLER(fma_halves, FUSE, false)
HANDLER(add_bfloats, ADD, true)
HANDLER(subtract_bfloats, SUBTRACT, true)
HANDLER(multiply_bfloats, MULTIPLY, true)
HANDLER(fma_bfloats, FUSE, true)

static smf_handler bind_any(struct smf_binder *binder, enum half_operation operation) {
    static const smf_handler *const handlers[][2] = {
        [ADD] = {add_halves, add_bfloats},
        [SUBTRACT] = {subtract_halves, subtract_bfloats},
        [MULTIPLY] = {multiply_halves, multiply_bfloats},
        [FUSE] = {fma_halves, fma_bfloats},
    };
    enum smf_scalar type = smf_take_type_of(binder, SMF_HALVES);
    bool is_bfloat = smf_part_of(type) == SMF_BF16;
    uint32_t *mode = &binder->op.mode;
    smf_take(binder, "rn");
    if (!is_bfloat)
        *mode = smf_take_flag(binder, "ftz", FLUSHES) | smf_take_flag(binder, "sat", SATURATES);
    if (operation == FUSE)
        *mode |=
            smf_take_flag(binder, "relu", RECTIFIES) | smf_take_flag(binder, "oob", TESTS_BOUNDS);
    smf_operands(binder, type, type, operation == FUSE ? 3 : 2);
    return handlers[operation][is_bfloat][binder->simd];
}

SMF_BINDS(bind_add, bind_any, ADD)
SMF_BINDS(bind_sub, bind_any, SUBTRACT)
SMF_BINDS(bind_mul, bind_any, MULTIPLY)
SMF_BINDS(bind_fma, bind_any, FUSE)

const struct smf_instruction_row smf_half_rows[] = {
    {"add", bind_add}, {"sub", bind_sub}, {"mul", bind_mul}, {"fma", bind_fma}, {NULL, NULL},
};
