/* Floating point, conversions, and all arithmetic that is not followed.
 *
 * Known numbers are computed, since kernels do derive indices from them. Any other result is a hash
 * of the inputs: threads that compute the same thing agree, and others differ. */
#include "simulate/execute.h"
#include "simulate/inputs.h"

#include <string.h>

static double real_of(uint64_t bits, unsigned width) {
    float single = 0;
    double real = 0;
    memcpy(&single, &bits, sizeof single);
    memcpy(&real, &bits, sizeof real);
    return width == 32 ? single : real;
}

uint64_t smf_bits_of(double real, unsigned width) {
    float single = (float)real;
    uint64_t bits = 0;
    if (width == 32)
        memcpy(&bits, &single, sizeof single);
    else
        memcpy(&bits, &real, sizeof real);
    return bits;
}

/* The first two inputs commute, so that a butterfly reduction leaves all lanes equal. */
static void hash_inputs(const struct smf_step *step, struct smf_inputs_read *inputs, unsigned width,
                        struct smf_value *result) {
    const struct smf_value *const *values = inputs->values;
    const struct smf_machine *machine = step->machine;
    uint64_t bits = smf_ones(step->op->form->type.bits ? step->op->form->type.bits : 32);
    uint64_t salt = step->op->form->spelling.length + ((uint64_t)step->op->form->operation << 40);
    result->scalar = smf_made_up_real(machine,
                                      (values[0]->scalar & bits) + (values[1]->scalar & bits) +
                                          ((values[2]->scalar & bits) << 1) + salt,
                                      width);
    if (!result->varies)
        return;
    const uint64_t *a = smf_lanes_of(values[0], inputs->scratch[0].lanes);
    const uint64_t *b = smf_lanes_of(values[1], inputs->scratch[1].lanes);
    const uint64_t *c = smf_lanes_of(values[2], inputs->scratch[2].lanes);
    uint64_t *restrict lanes = result->lanes;
    struct smf_real_shape shape = smf_real_shape(machine, width);
    for (unsigned lane = 0; lane < SMF_LANES; lane++)
        lanes[lane] = smf_shape_real(shape, (a[lane] & bits) + (b[lane] & bits) +
                                                ((c[lane] & bits) << 1) + salt);
}

/* Where no input was made up, the hash stands for a value that the kernel may rely on. */
static void write_hashed(struct smf_step *step, struct smf_inputs_read *inputs) {
    const struct smf_op *op = step->op;
    uint64_t lanes[SMF_LANES];
    struct smf_value result = {.marks = inputs->marks, .lanes = lanes, .varies = inputs->varies};
    if (step->lanes & ~result.marks.unknown)
        result.marks.taints |= SMF_CHOSEN;
    result.marks.guessed = result.marks.unknown = SMF_ALL_LANES;
    result.marks.taints |= SMF_WILD | SMF_HASHED;
    hash_inputs(step, inputs, op->form->first_type.bits, &result);
    for (uint32_t i = 0; i < op->result_count; i++) {
        smf_write(step, &op->terms[i], &result);
        for (unsigned lane = 0; i + 1 < op->result_count && result.varies && lane < SMF_LANES;
             lane++)
            lanes[lane]++;
    }
}

void smf_execute_opaque(struct smf_step *step) {
    struct smf_inputs_read inputs;
    smf_read_inputs(step, &inputs);
    /* A matrix product takes each result from other lanes than its own. */
    if (step->op->form->action == SMF_DO_MATRIX)
        inputs.marks.unwritten = 0;
    else if (step->op->form->action == SMF_DO_CONVERT ||
             step->op->form->type.kind <= SMF_TYPE_SIGNED)
        smf_keep_wholly_unwritten(step, &inputs);
    write_hashed(step, &inputs);
}

/* Subnormal numbers are rare, so the spelling is looked at only for them. */
double smf_real_input(const struct smf_form *form, uint64_t bits) {
    enum { EXPONENT = 0x7f800000, FRACTION = 0x7fffff };
    if (form->type.bits == 32 && !(bits & EXPONENT) && (bits & FRACTION) &&
        smf_spelling_has(form->spelling, "ftz"))
        bits &= ~(uint64_t)FRACTION;
    return real_of(bits, form->type.bits);
}

/* A result is flushed even if rounding it as a subnormal number would make it a normal one. */
static uint64_t real_result(const struct smf_form *form, double real) {
    bool is_tiny =
        form->first_type.bits == 32 && real != 0 && __builtin_fabs(real) < 0x1.ffffffp-127;
    bool is_flushed = is_tiny && smf_spelling_has(form->spelling, "ftz");
    return smf_bits_of(is_flushed ? __builtin_copysign(0, real) : real, form->first_type.bits);
}

/* An inexact sum is made odd, so that rounding it to a float is as good as rounding once. */
static double sum_for_float(double a, double b) {
    double sum = a + b;
    double of_b = sum - a;
    double error = (a - (sum - of_b)) + (b - of_b);
    uint64_t bits = smf_bits_of(sum, 64);
    if ((error < 0 || error > 0) && !(bits & 1))
        bits += (error < 0) == (sum < 0) ? 1 : UINT64_MAX;
    return real_of(bits, 64);
}

static double extreme(const struct smf_form *form, double a, double b) {
    if (__builtin_isunordered(a, b))
        return !__builtin_isnan(a) == smf_spelling_has(form->spelling, "NaN") ? b : a;
    bool is_less = a < b || (a == b && __builtin_signbit(a));
    return is_less == (form->operation == SMF_INT_MIN) ? a : b;
}

static double compute_real(const struct smf_form *form, const struct smf_inputs_read *inputs,
                           unsigned lane) {
    double a = smf_real_input(form, smf_lane(inputs->values[0], lane));
    double b = smf_real_input(form, smf_lane(inputs->values[1], lane));
    switch (form->operation) {
    case SMF_INT_ADD:
        return a + b;
    case SMF_INT_SUB:
        return a - b;
    case SMF_INT_MUL:
        if (inputs->count < 3)
            return a * b;
        return sum_for_float(a * b, smf_real_input(form, smf_lane(inputs->values[2], lane)));
    case SMF_INT_DIV:
        return a / b;
    case SMF_INT_MIN:
    case SMF_INT_MAX:
        return extreme(form, a, b);
    case SMF_INT_NEG:
        return -a;
    default:
        return __builtin_fabs(a);
    }
}

void smf_execute_float(struct smf_step *step) {
    const struct smf_form *form = step->op->form;
    enum smf_operation operation = form->operation;
    unsigned width = form->type.bits;
    struct smf_inputs_read inputs;
    smf_read_inputs(step, &inputs);
    bool rounds = operation <= SMF_INT_DIV;
    bool is_exact = inputs.count < 3 || (operation == SMF_INT_MUL && width == 32);
    if (!is_exact || (rounds && inputs.marks.unknown) || step->op->result_count != 1) {
        write_hashed(step, &inputs);
        return;
    }
    uint64_t lanes[SMF_LANES];
    for (unsigned lane = 0; lane < (inputs.varies ? SMF_LANES : 1); lane++)
        lanes[lane] = real_result(form, compute_real(form, &inputs, lane));
    smf_write(step, step->op->terms,
              &(struct smf_value){inputs.marks, lanes[0], lanes, .varies = inputs.varies});
}

static double round_real(double real, uint32_t modifiers) {
    if (!(modifiers & (SMF_TOWARD_ZERO | SMF_FLOOR | SMF_CEILING | SMF_NEAREST)) ||
        !(__builtin_fabs(real) < 0x1p52))
        return real;
    int64_t whole = (int64_t)real;
    double rest = real - (double)whole;
    double size = __builtin_fabs(rest);
    bool goes_away = ((modifiers & SMF_FLOOR) && rest < 0) ||
                     ((modifiers & SMF_CEILING) && rest > 0) ||
                     ((modifiers & SMF_NEAREST) && (size > 0.5 || (size == 0.5 && whole % 2)));
    return __builtin_copysign((double)(whole + (goes_away ? (rest > 0) - (rest < 0) : 0)), real);
}

static uint64_t saturate(uint64_t magnitude, bool is_negative, struct smf_type type) {
    bool is_signed = type.kind == SMF_TYPE_SIGNED;
    uint64_t most = smf_ones(type.bits - (unsigned)is_signed);
    if (is_negative)
        return is_signed ? 0 - (magnitude > most ? most + 1 : magnitude) : 0;
    return magnitude > most ? most : magnitude;
}

static uint64_t convert_real(const struct smf_form *form, uint64_t bits) {
    struct smf_type to = form->first_type;
    double real = round_real(smf_real_input(form, bits), form->modifiers);
    double size = __builtin_fabs(real);
    if (to.kind == SMF_TYPE_FLOAT)
        return real_result(form, real);
    if (!__builtin_isnan(real))
        return saturate(size < 0x1p64 ? (uint64_t)size : UINT64_MAX, real < 0, to);
    if (form->type.bits < 64 && to.bits < 64)
        return 0;
    uint64_t below_top = smf_ones(to.bits - 1U);
    return to.kind == SMF_TYPE_SIGNED ? ~below_top : below_top + 1;
}

static uint64_t convert(const struct smf_form *form, uint64_t bits) {
    struct smf_type to = form->first_type;
    if (form->type.kind == SMF_TYPE_FLOAT)
        return convert_real(form, bits);
    bits = smf_widen(bits, smf_form_width(form));
    bool is_negative = form->type.kind == SMF_TYPE_SIGNED && bits >> 63;
    uint64_t magnitude = is_negative ? 0 - bits : bits;
    if (to.kind != SMF_TYPE_FLOAT)
        return saturate(magnitude, is_negative, to);
    double size = to.bits == 32 ? (float)magnitude : (double)magnitude;
    return smf_bits_of(is_negative ? -size : size, to.bits);
}

static bool is_integer(struct smf_type type) {
    return type.kind == SMF_TYPE_SIGNED || type.kind == SMF_TYPE_UNSIGNED;
}

void smf_execute_convert(struct smf_step *step) {
    const struct smf_op *op = step->op;
    const struct smf_form *form = op->form;
    struct smf_type to = form->first_type;
    if (op->term_count != 2 || form->type.kind == SMF_TYPE_OTHER || to.kind == SMF_TYPE_OTHER ||
        (form->modifiers & SMF_INEXACT) || (!is_integer(to) && (form->modifiers & SMF_SATURATE))) {
        smf_execute_opaque(step);
        return;
    }
    struct smf_scratch scratch;
    uint64_t lanes[SMF_LANES];
    const struct smf_value *input = smf_read(step, &op->terms[1], &scratch);
    struct smf_value result = {input->marks, .lanes = lanes, .varies = input->varies};
    const uint64_t *from = input->varies ? input->lanes : &input->scalar;
    unsigned count = input->varies ? SMF_LANES : 1;
    if (is_integer(to) && is_integer(form->type) && !(form->modifiers & SMF_SATURATE)) {
        struct smf_width inner = smf_form_width(form);
        struct smf_width outer = {to.bits, to.kind == SMF_TYPE_SIGNED, false};
        for (unsigned lane = 0; lane < count; lane++)
            lanes[lane] = smf_widen(smf_widen(from[lane], inner), outer);
        if (result.marks.guessed && (to.bits < 32 || inner.bits < 32))
            result.marks.taints |= SMF_NARROW;
    } else {
        for (unsigned lane = 0; lane < count; lane++)
            lanes[lane] = convert(form, from[lane]);
        result.marks.variable = SMF_NO_VARIABLE;
    }
    result.scalar = lanes[0];
    smf_write(step, op->terms, &result);
}
