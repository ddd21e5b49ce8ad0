/* The instructions for which the PTX manual gives only a largest error. These results are within
 * it, and mostly nearer to the truth than a GPU's. */
#include "machine/arithmetic/formats.h"
#include "machine/arithmetic/lanewise.h"

#include <math.h>

enum { FLUSHES = 1, IS_BFLOAT = 2, IS_PAIR = 4 };

#define IN(x) smf_flush(x, mode &FLUSHES)
#define OUT(x) smf_canonical(IN(x))

/* libm's exp2f takes one number at a time, and a softmax is made of little else. */
SMF_INLINE float power_of_two(float x) {
    float low = x > -152 ? x : -152, clamped = low < 129 ? low : 129;
    float whole = (clamped + 0x1.8p23F) - 0x1.8p23F, rest = clamped - whole;
    /* Taylor's series: (ln 2)^n / n! */
    float sum = (1.525273380e-05F * rest) + 1.540353039e-04F;
    sum = (((sum * rest) + 1.333355815e-03F) * rest) + 9.618129108e-03F;
    sum = (((sum * rest) + 5.550410866e-02F) * rest) + 2.402265070e-01F;
    sum = (((sum * rest) + 6.931471806e-01F) * rest) + 1;
    /* In two steps, for the power itself may be out of range. */
    int32_t exponent = (int32_t)whole, half = exponent >> 1;
    sum *= smf_as_float((uint32_t)(half + 127) << 23);
    return smf_is_nan(x) ? x : sum * smf_as_float((uint32_t)(exponent - half + 127) << 23);
}

/* A GPU multiplies by the reciprocal, and that of a huge divisor is flushed. */
SMF_INLINE float quick_quotient(float a, float b) {
    return a / (fabsf(b) > 0x1p126F ? b * INFINITY : b);
}

SMF_UNARY(ex2_floats, uint32_t, float, OUT(power_of_two(a)))
SMF_UNARY(rcp_floats, uint32_t, float, OUT(1 / IN(a)))
SMF_UNARY(sqrt_floats, uint32_t, float, smf_canonical(sqrtf(IN(a))))
SMF_UNARY(rsqrt_floats, uint32_t, float, smf_canonical(1 / sqrtf(IN(a))))
SMF_BINARY(divide_quickly, uint32_t, float, float, OUT(quick_quotient(IN(a), IN(b))))
SMF_BINARY(divide_fully, uint32_t, float, float, OUT(IN(a) / IN(b)))

struct float_function {
    float (*of)(float);
};

static void call_on_floats(SMF_HANDLER_PARAMETERS) {
    const struct float_function *function = op->data;
    uint32_t mode = op->mode;
    SMF_EACH_LANE (lane, lanes)
        smf_u32(warp, op, 0)[lane] = OUT(function->of(IN(smf_f32(warp, op, 1)[lane])));
}

static uint32_t call_on_half(const struct float_function *function, uint32_t bits, uint32_t mode) {
    return mode & IS_BFLOAT ? smf_to_bfloat(IN(function->of(smf_from_bfloat(bits))))
                            : smf_to_half(function->of(smf_from_half(bits)));
}

static void call_on_halves(SMF_HANDLER_PARAMETERS) {
    SMF_EACH_LANE (lane, lanes) {
        uint32_t bits = smf_u32(warp, op, 1)[lane];
        uint32_t high = op->mode & IS_PAIR ? call_on_half(op->data, bits >> 16, op->mode) : 0;
        smf_u32(warp, op, 0)[lane] = high << 16 | call_on_half(op->data, bits, op->mode);
    }
}

/* Doubles. With .ftz, only the upper words of the source and the result count. */

static uint64_t invert_upper_word(uint64_t bits, bool takes_root) {
    const uint64_t upper = 0xffffffff00000000U;
    double value = smf_as_double(bits & upper);
    value = isnormal(value) || !isfinite(value) ? value : copysign(0, value);
    value = 1 / (takes_root ? sqrt(value) : value);
    if (isnan(value))
        return 0x7fffffff00000000U;
    return smf_double_bits(isnormal(value) || isinf(value) ? value : copysign(0, value)) & upper;
}

static void invert_upper_words(SMF_HANDLER_PARAMETERS) {
    SMF_EACH_LANE (lane, lanes)
        smf_u64(warp, op, 0)[lane] = invert_upper_word(smf_u64(warp, op, 1)[lane], op->mode);
}

static void rsqrt_doubles(SMF_HANDLER_PARAMETERS) {
    SMF_EACH_LANE (lane, lanes)
        smf_f64(warp, op, 0)[lane] = 1 / sqrt(smf_f64(warp, op, 1)[lane]);
}

static enum smf_scalar take_approximation(struct smf_binder *binder, uint64_t types) {
    enum smf_scalar type = smf_take_type_of(binder, types | SMF_SET(SMF_F32));
    binder->has_failed |= !smf_take(binder, "approx");
    binder->op.mode = smf_take_flag(binder, "ftz", FLUSHES) |
                      (smf_part_of(type) == SMF_BF16 ? IS_BFLOAT : 0) |
                      (smf_part_of(type) != type ? IS_PAIR : 0);
    smf_operands(binder, type, type, 1);
    return type;
}

static smf_handler bind_function(struct smf_binder *binder, float (*of)(float), uint64_t types) {
    struct float_function *function = smf_binder_alloc(binder, 1, sizeof *function);
    function->of = of;
    binder->op.data = function;
    return take_approximation(binder, types) == SMF_F32 ? call_on_floats : call_on_halves;
}

SMF_BINDS(bind_sin, bind_function, sinf, 0)
SMF_BINDS(bind_cos, bind_function, cosf, 0)
SMF_BINDS(bind_lg2, bind_function, log2f, 0)
SMF_BINDS(bind_tanh, bind_function, tanhf, SMF_HALVES)

static smf_handler bind_ex2(struct smf_binder *binder) {
    smf_handler handler = bind_function(binder, exp2f, SMF_HALVES);
    return handler == call_on_floats ? ex2_floats[binder->simd] : handler;
}

static smf_handler bind_sqrt(struct smf_binder *binder) {
    take_approximation(binder, 0);
    return sqrt_floats[binder->simd];
}

static smf_handler bind_inverse(struct smf_binder *binder, bool takes_root) {
    if (take_approximation(binder, SMF_FLOATS) != SMF_F64)
        return (takes_root ? rsqrt_floats : rcp_floats)[binder->simd];
    if (!binder->op.mode)
        return takes_root ? rsqrt_doubles : NULL;
    binder->op.mode = takes_root;
    return invert_upper_words;
}

SMF_BINDS(bind_rcp, bind_inverse, false)
SMF_BINDS(bind_rsqrt, bind_inverse, true)

static smf_handler bind_div(struct smf_binder *binder) {
    enum smf_scalar type = smf_take_type_of(binder, SMF_SET(SMF_F32));
    int kind = smf_take_one(binder, "approx full");
    binder->op.mode = smf_take_flag(binder, "ftz", FLUSHES);
    smf_operands(binder, type, type, 2);
    return kind < 0 ? NULL : (kind ? divide_fully : divide_quickly)[binder->simd];
}

const struct smf_instruction_row smf_approximation_rows[] = {
    {"ex2", bind_ex2},     {"lg2", bind_lg2},   {"sin", bind_sin}, {"cos", bind_cos},
    {"tanh", bind_tanh},   {"sqrt", bind_sqrt}, {"rcp", bind_rcp}, {"div", bind_div},
    {"rsqrt", bind_rsqrt}, {NULL, NULL},
};
