/* Combines a value in memory with one that an atomic operation or a bulk reduction brings. */
#include "machine/arithmetic/reductions.h"
#include "machine/arithmetic/extremes.h"
#include "machine/arithmetic/lanewise.h"

#include <math.h>

static uint32_t reduce_halves(enum smf_operation operation, enum smf_scalar type, uint32_t old,
                              uint32_t value) {
    if (operation != SMF_INT_ADD) {
        uint32_t mode = smf_infinity_at_top(type) | (operation == SMF_INT_MAX ? SMF_IS_MAX : 0);
        return smf_extreme(old << 16, value << 16, mode) >> 16;
    }
    return type == SMF_F16 ? smf_to_half(smf_from_half(old) + smf_from_half(value))
                           : smf_to_bfloat(smf_from_bfloat(old) + smf_from_bfloat(value));
}

static uint32_t add_floats(uint32_t old, uint32_t value, bool flushes) {
    float sum = smf_flush(smf_as_float(old), flushes) + smf_flush(smf_as_float(value), flushes);
    return smf_canonical(smf_flush(sum, flushes));
}

/* Global memory does not make a NaN quiet. */
static uint64_t add_doubles(double old, double value, bool is_global) {
    if (is_global && isunordered(old, value))
        return smf_double_bits(isnan(value) ? value : old);
    return smf_nan_or(old, smf_nan_or(value, smf_made_double(old + value)));
}

uint64_t smf_reduce(enum smf_operation operation, enum smf_scalar type, uint64_t old,
                    uint64_t value, bool is_global) {
    if (type == SMF_F32)
        return add_floats((uint32_t)old, (uint32_t)value, is_global);
    if (type == SMF_F64)
        return add_doubles(smf_as_double(old), smf_as_double(value), is_global);
    if (!smf_is_among(type, SMF_HALVES))
        return smf_integer(operation, smf_width_of(type), old, value, 0, 0);
    enum smf_scalar part = smf_part_of(type);
    return reduce_halves(operation, part, (uint32_t)old >> 16, (uint32_t)value >> 16) << 16 |
           reduce_halves(operation, part, (uint32_t)old, (uint32_t)value);
}
