/* Correctly rounded arithmetic on floats and doubles, which the processor does. */
#include "machine/arithmetic/formats.h"
#include "machine/arithmetic/lanewise.h"

#include <fenv.h>
#include <math.h>

/* The order is relied on: only those up to FUSE have packed forms and .sat. */
enum float_operation { ADD, SUBTRACT, MULTIPLY, FUSE, DIVIDE, ROOT, RECIPROCAL };
enum { IS_BFLOAT = 1, OPERATION_SHIFT = 8 }; /* the mode of an op of mixed precision */

/* Floats. Each operation has a plain handler, and one for .ftz. */

#define IN(x) smf_flush(x, true)
#define OUT(result, doubled) smf_canonical(smf_flush_result(result, doubled))

SMF_BINARY(add_floats, uint32_t, float, float, smf_canonical(a + b))
SMF_BINARY(subtract_floats, uint32_t, float, float, smf_canonical(a - b))
SMF_BINARY(multiply_floats, uint32_t, float, float, smf_canonical((a * b)))
SMF_TERNARY(fuse_floats, uint32_t, float, float, float, smf_canonical(fmaf(a, b, c)))
SMF_BINARY(divide_floats, uint32_t, float, float, smf_canonical(a / b))
SMF_UNARY(root_floats, uint32_t, float, smf_canonical(sqrtf(a)))
SMF_UNARY(invert_floats, uint32_t, float, smf_canonical(1 / a))

SMF_BINARY(add_flushing, uint32_t, float, float, smf_canonical(IN(IN(a) + IN(b))))
SMF_BINARY(subtract_flushing, uint32_t, float, float, smf_canonical(IN(IN(a) - IN(b))))
SMF_BINARY(multiply_flushing, uint32_t, float, float, OUT(IN(a) * IN(b), 2 * IN(a) * IN(b)))
SMF_TERNARY(fuse_flushing, uint32_t, float, float, float,
            OUT(fmaf(IN(a), IN(b), IN(c)), fmaf(2 * IN(a), IN(b), 2 * IN(c))))
SMF_BINARY(divide_flushing, uint32_t, float, float, OUT(IN(a) / IN(b), 2 * IN(a) / IN(b)))
SMF_UNARY(root_flushing, uint32_t, float, smf_canonical(sqrtf(IN(a))))
SMF_UNARY(invert_flushing, uint32_t, float, OUT(1 / IN(a), 2 / IN(a)))

SMF_VECTORIZED(saturate) {
    float *results = smf_f32(warp, op, 0);
    SMF_ALL (lane)
        results[lane] = smf_saturate(results[lane]);
}

/* The factors, or the first term, are halves or bfloat16s. */
static void mix_precisions(SMF_HANDLER_PARAMETERS) {
    enum float_operation operation = op->mode >> OPERATION_SHIFT;
    SMF_EACH_LANE (lane, lanes) {
        float factors[2] = {1, 1}, last = smf_f32(warp, op, op->slot_count - 1U)[lane];
        for (unsigned i = 0; i < (operation == FUSE ? 2U : 1U); i++) {
            uint32_t bits = smf_u32(warp, op, 1 + i)[lane];
            factors[i] = op->mode & IS_BFLOAT ? smf_from_bfloat(bits) : smf_from_half(bits);
        }
        smf_u32(warp, op, 0)[lane] =
            smf_canonical(fmaf(factors[0], factors[1], operation == SUBTRACT ? -last : last));
    }
}

/* Doubles. */

SMF_BINARY(add_doubles, uint64_t, double, double,
           smf_nan_or(b, smf_nan_or(a, smf_made_double(a + b))))
SMF_BINARY(subtract_doubles, uint64_t, double, double,
           smf_nan_or(b, smf_nan_or(a, smf_made_double(a - b))))
SMF_BINARY(multiply_doubles, uint64_t, double, double,
           smf_nan_or(b, smf_nan_or(a, smf_made_double((a * b)))))
SMF_TERNARY(fuse_doubles, uint64_t, double, double, double,
            smf_nan_or(b, smf_nan_or(c, smf_nan_or(a, smf_made_double(fma(a, b, c))))))
SMF_BINARY(divide_doubles, uint64_t, double, double,
           smf_nan_or(a, smf_nan_or(b, smf_made_double(a / b))))
SMF_UNARY(root_doubles, uint64_t, double, smf_nan_or(a, smf_made_double(sqrt(a))))
SMF_UNARY(invert_doubles, uint64_t, double, smf_nan_or(a, smf_made_double(1 / a)))

static const struct {
    unsigned sources;
    const smf_handler *floats, *flushing, *doubles;
} operations[] = {
    [ADD] = {2, add_floats, add_flushing, add_doubles},
    [SUBTRACT] = {2, subtract_floats, subtract_flushing, subtract_doubles},
    [MULTIPLY] = {2, multiply_floats, multiply_flushing, multiply_doubles},
    [FUSE] = {3, fuse_floats, fuse_flushing, fuse_doubles},
    [DIVIDE] = {2, divide_floats, divide_flushing, divide_doubles},
    [ROOT] = {1, root_floats, root_flushing, root_doubles},
    [RECIPROCAL] = {1, invert_floats, invert_flushing, invert_doubles},
};

/* Other rounding modes, .sat and pairs. The handler is called through a pointer, so the compiler
 * cannot move its arithmetic past the change of mode. */

struct wrapping {
    smf_handler handler, afterwards;
    enum smf_rounding rounding;
    bool is_pair;
};

static void set_rounding(enum smf_rounding rounding) {
#if SMF_HAS_X86_PATHS
    /* expf has an fma.rm, and fesetround spends most of its time on the x87. */
    static const unsigned modes[] = {_MM_ROUND_NEAREST, _MM_ROUND_TOWARD_ZERO, _MM_ROUND_DOWN,
                                     _MM_ROUND_UP};
    _MM_SET_ROUNDING_MODE(modes[rounding]);
#else
    static const int modes[] = {FE_TONEAREST, FE_TOWARDZERO, FE_DOWNWARD, FE_UPWARD};
    fesetround(modes[rounding]);
#endif
}

static void run_wrapped(SMF_HANDLER_PARAMETERS) {
    const struct wrapping *wrapping = op->data;
    set_rounding(wrapping->rounding);
    wrapping->handler(warp, op, lanes);
    if (wrapping->is_pair) {
        /* 32 pairs are 64 floats, of which the first half is done. */
        struct smf_slot slots[4];
        for (size_t i = 0; i < op->slot_count; i++) {
            slots[i] = op->slots[i];
            slots[i].offset += SMF_SLOT_BYTES;
        }
        wrapping->handler(warp, &(struct smf_op){.slots = slots}, lanes);
    }
    set_rounding(SMF_RN);
    if (wrapping->afterwards)
        wrapping->afterwards(warp, op, lanes);
}

static smf_handler bind_mixed(struct smf_binder *binder, enum float_operation operation,
                              enum smf_scalar narrow) {
    if ((narrow != SMF_F16 && narrow != SMF_BF16) || operation == MULTIPLY || operation > FUSE)
        return NULL;
    binder->op.mode = (narrow == SMF_BF16 ? IS_BFLOAT : 0U) | (uint32_t)operation
                                                                  << OPERATION_SHIFT;
    smf_operands(binder, SMF_F32, narrow, operations[operation].sources - 1);
    smf_source(binder, SMF_F32);
    return mix_precisions;
}

static smf_handler bind_unwrapped(struct smf_binder *binder, enum float_operation operation,
                                  enum smf_scalar type) {
    enum smf_scalar narrow = smf_take_type(binder);
    if (narrow != SMF_NO_TYPE)
        return type == SMF_F32 ? bind_mixed(binder, operation, narrow) : NULL;
    smf_operands(binder, type, type, operations[operation].sources);
    if (type == SMF_F64)
        return operations[operation].doubles[binder->simd];
    if (smf_take(binder, "ftz"))
        return operations[operation].flushing[binder->simd];
    return operations[operation].floats[binder->simd];
}

static smf_handler bind_any(struct smf_binder *binder, enum float_operation operation) {
    enum smf_scalar type =
        smf_take_type_of(binder, SMF_FLOATS | (operation <= FUSE ? SMF_SET(SMF_F32X2) : 0));
    int rounding = smf_take_one(binder, SMF_ROUNDINGS);
    smf_handler handler = bind_unwrapped(binder, operation, type);
    bool saturates = type == SMF_F32 && operation <= FUSE && smf_take(binder, "sat");
    if (!handler || (rounding <= SMF_RN && type != SMF_F32X2 && !saturates))
        return handler;
    struct wrapping *wrapping = smf_binder_alloc(binder, 1, sizeof *wrapping);
    *wrapping = (struct wrapping){handler, saturates ? saturate[binder->simd] : NULL,
                                  (enum smf_rounding)SMF_MAX(rounding, 0), type == SMF_F32X2};
    binder->op.data = wrapping;
    return run_wrapped;
}

SMF_BINDS(bind_add, bind_any, ADD)
SMF_BINDS(bind_sub, bind_any, SUBTRACT)
SMF_BINDS(bind_mul, bind_any, MULTIPLY)
SMF_BINDS(bind_fma, bind_any, FUSE)
SMF_BINDS(bind_div, bind_any, DIVIDE)
SMF_BINDS(bind_sqrt, bind_any, ROOT)
SMF_BINDS(bind_rcp, bind_any, RECIPROCAL)

const struct smf_instruction_row smf_float_rows[] = {
    {"add", bind_add}, {"sub", bind_sub},   {"mul", bind_mul}, {"fma", bind_fma}, {"mad", bind_fma},
    {"div", bind_div}, {"sqrt", bind_sqrt}, {"rcp", bind_rcp}, {NULL, NULL},
};
