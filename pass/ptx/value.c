#include "ptx/value.h"

static struct smf_offset as_integer(const struct smf_ptx_value *value) {
    if (!value->root_count)
        return value->offset;
    return smf_offset_unknown(value->has_variable ? SMF_FROM_ADDRESS : SMF_FROM_DATA);
}

static bool has_root(const struct smf_ptx_value *value, uint32_t root) {
    for (unsigned i = 0; i < value->root_count; i++)
        if (value->roots[i] == root)
            return true;
    return false;
}

static void add_roots(struct smf_ptx_value *value, const struct smf_ptx_value *from) {
    for (unsigned i = 0; i < from->root_count && value->root_count < SMF_MOST_ROOTS; i++)
        if (!has_root(value, from->roots[i]))
            value->roots[value->root_count++] = from->roots[i];
    value->has_variable |= from->has_variable;
}

bool smf_ptx_value_join(struct smf_ptx_value *value, const struct smf_ptx_value *also) {
    if (!also->is_known)
        return false;
    struct smf_ptx_value old = *value;
    if (!old.is_known || (!old.root_count && also->root_count)) {
        *value = *also;
        value->uncertain |= old.is_known;
        /* A parameter may be a plain number, so what it was joined with still counts. */
        if (old.is_known && !also->has_variable)
            value->offset = smf_offset_join(value->offset, smf_offset_unknown(SMF_FROM_DATA));
        return true;
    }
    if (!old.root_count == !also->root_count && old.encoding.shift == also->encoding.shift) {
        value->encoding.high |= old.encoding.high == also->encoding.high ? 0 : SMF_BASE_OFFSET_BITS;
        value->offset = smf_offset_join(old.offset, also->offset);
        add_roots(value, also);
        value->uncertain |= also->uncertain || value->root_count != old.root_count ||
                            value->root_count != also->root_count;
    } else {
        value->uncertain = true;
    }
    return value->uncertain != old.uncertain || value->root_count != old.root_count ||
           value->has_variable != old.has_variable || value->encoding.high != old.encoding.high ||
           !smf_offset_equal(value->offset, old.offset);
}

static struct smf_ptx_value through_call(const struct smf_ptx_value *argument,
                                         const struct smf_ptx_value *result) {
    if (!argument->root_count || argument->encoding.shift)
        return smf_ptx_integer(smf_offset_scramble(as_integer(argument), as_integer(argument)));
    struct smf_ptx_value value = *argument;
    value.offset = smf_address_compose(argument->offset, result->offset);
    value.encoding = result->encoding;
    value.uncertain |= result->uncertain;
    return value;
}

static struct smf_offset on_integers(struct smf_ptx_step step, struct smf_offset a,
                                     struct smf_offset b) {
    if (step.kind == SMF_STEP_COMPUTE)
        return smf_offset_compute(step.detail, step.width, a, b);
    return step.kind == SMF_STEP_COMPARE ? smf_offset_compare(step.detail, step.width, a, b)
                                         : smf_offset_convert(a, step.width, step.detail);
}

static const struct smf_ptx_value *on_addresses(struct smf_ptx_step step,
                                                const struct smf_ptx_value *a,
                                                const struct smf_ptx_value *b,
                                                struct smf_ptx_value *result) {
    enum smf_operation operation = step.kind == SMF_STEP_COMPUTE ? step.detail : SMF_INT_NONE;
    bool swaps = b->root_count && smf_commutes(operation) &&
                 (!a->root_count || b->has_variable > a->has_variable);
    const struct smf_ptx_value *address = swaps ? b : a;
    const struct smf_ptx_value *other = swaps ? a : b;
    unsigned fate = 0;
    *result = *address;
    if (step.kind == SMF_STEP_CONVERT)
        fate = smf_address_convert(step.detail, &result->offset, &result->encoding);
    else if (address->root_count && !(operation == SMF_INT_SUB && b->has_variable))
        fate =
            smf_address_compute(operation, &result->offset, &result->encoding, as_integer(other));

    if (!(fate & SMF_STAYS_ADDRESS)) {
        /* A parameter counts as an address where its low bits, or its row, are picked out. */
        bool is_picked = fate && (operation == SMF_INT_AND || operation == SMF_INT_REM);
        *result = smf_ptx_integer(on_integers(
            step, is_picked ? smf_offset_unknown(SMF_FROM_ADDRESS) : as_integer(address),
            as_integer(other)));
    } else if (!result->has_variable && smf_commutes(operation) && !result->encoding.shift &&
               !other->encoding.shift) {
        add_roots(result, other); /* of two parameters, either may be the address */
    }
    return fate & SMF_SHOWS_LOW_BITS ? address : NULL;
}

const struct smf_ptx_value *smf_ptx_compute(struct smf_ptx_step step, const struct smf_ptx_value *a,
                                            const struct smf_ptx_value *b,
                                            struct smf_ptx_value *result) {
    if (step.kind == SMF_STEP_EITHER) {
        *result = *a;
        smf_ptx_value_join(result, b);
    } else if (step.kind == SMF_STEP_COPY || !a->is_known) {
        *result = *a;
    } else if (step.kind == SMF_STEP_RELOAD) {
        *result = a->root_count ? *a : smf_ptx_integer(smf_offset_scramble(a->offset, a->offset));
        result->uncertain = a->root_count;
    } else if (!b->is_known) {
        *result = *b;
    } else if (step.kind == SMF_STEP_THROUGH) {
        *result = through_call(a, b);
    } else if (a->root_count || b->root_count) {
        return on_addresses(step, a, b, result);
    } else {
        *result = smf_ptx_integer(on_integers(step, a->offset, b->offset));
    }
    return NULL;
}
