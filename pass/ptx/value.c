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
    if (!old.root_count == !also->root_count && old.shift == also->shift) {
        value->offset = smf_offset_join(old.offset, also->offset);
        add_roots(value, also);
        value->uncertain |= also->uncertain || value->root_count != old.root_count ||
                            value->root_count != also->root_count;
    } else {
        value->uncertain = true;
    }
    return value->uncertain != old.uncertain || value->root_count != old.root_count ||
           value->has_variable != old.has_variable || !smf_offset_equal(value->offset, old.offset);
}

static struct smf_offset on_integers(enum smf_ptx_operation operation, unsigned bits,
                                     struct smf_offset a, struct smf_offset b) {
    int shift = smf_shift_amount(b, bits);
    switch (operation) {
    case SMF_OP_ADD:
        return smf_offset_add(a, b);
    case SMF_OP_SUBTRACT:
        return smf_offset_subtract(a, b);
    case SMF_OP_MULTIPLY:
        return smf_offset_multiply(a, b);
    case SMF_OP_SHIFT_LEFT:
        return smf_offset_shift_left(a, b, bits);
    case SMF_OP_SHIFT_RIGHT:
        /* Whether the sign is kept is not recorded, nor how wide the unknown part is. */
        if (shift < 0 || (smf_offset_is_exact(a) ? a.constant < 0 : bits < 32))
            return smf_offset_scramble(a, b);
        return smf_offset_shift_right(a, (unsigned)shift);
    case SMF_OP_AND:
        return smf_offset_and(a, b);
    case SMF_OP_OR:
        return smf_offset_or(a, b);
    case SMF_OP_XOR:
        return smf_offset_xor(a, b);
    default:
        return smf_offset_scramble(a, b);
    }
}

static bool shift_address(enum smf_ptx_operation operation, struct smf_ptx_value *address,
                          int shift) {
    if (operation == SMF_OP_SHIFT_RIGHT) {
        address->shift = (uint8_t)(address->shift + shift);
        return shift >= 0 && address->shift <= SMF_LARGEST_SHIFT;
    }
    if (shift != address->shift)
        return false;
    address->offset = smf_address_shift_back(address->offset, address->shift);
    address->shift = 0;
    return true;
}

/* Returns false if the result is no address. */
static bool on_address(enum smf_ptx_operation operation, struct smf_ptx_value *address,
                       struct smf_offset other) {
    if (operation == SMF_OP_SHIFT_LEFT || operation == SMF_OP_SHIFT_RIGHT)
        return shift_address(operation, address, smf_shift_amount(other, 64));
    if (operation == SMF_OP_MULTIPLY || operation == SMF_OP_SCRAMBLE)
        return false;
    if (address->shift)
        address->offset = smf_address_move_shifted(address->offset, address->shift);
    else if (operation == SMF_OP_ADD)
        address->offset = smf_offset_add(address->offset, other);
    else if (operation == SMF_OP_SUBTRACT)
        address->offset = smf_offset_subtract(address->offset, other);
    else if (operation != SMF_OP_AND)
        address->offset = smf_address_swizzle(address->offset, other);
    else
        return smf_offset_is_exact(other) &&
               smf_address_mask(&address->offset, (uint64_t)other.constant);
    return true;
}

static struct smf_ptx_value through_call(const struct smf_ptx_value *argument,
                                         const struct smf_ptx_value *result) {
    if (!argument->root_count || argument->shift)
        return smf_ptx_integer(smf_offset_scramble(as_integer(argument), as_integer(argument)));
    struct smf_ptx_value value = *argument;
    value.offset = smf_address_compose(argument->offset, result->offset);
    value.shift = result->shift;
    value.uncertain |= result->uncertain;
    return value;
}

static bool commutes(enum smf_ptx_operation operation) {
    return operation == SMF_OP_ADD || operation == SMF_OP_AND || operation == SMF_OP_OR ||
           operation == SMF_OP_XOR;
}

static void arithmetic(enum smf_ptx_operation operation, unsigned bits,
                       const struct smf_ptx_value *a, const struct smf_ptx_value *b,
                       struct smf_ptx_value *result) {
    bool swaps = b->root_count && commutes(operation) &&
                 (!a->root_count || b->has_variable > a->has_variable);
    const struct smf_ptx_value *address = swaps ? b : a;
    const struct smf_ptx_value *other = swaps ? a : b;
    bool is_difference = operation == SMF_OP_SUBTRACT && b->has_variable;
    if (address->root_count && !is_difference) {
        *result = *address;
        if (on_address(operation, result, as_integer(other))) {
            /* Of two parameters, either may be the address. */
            if (!result->has_variable && commutes(operation) && !result->shift && !other->shift)
                add_roots(result, other);
            return;
        }
    }
    struct smf_offset number = on_integers(operation, bits, as_integer(a), as_integer(b));
    number.constant = smf_sign_extend(number.constant, bits);
    *result = smf_ptx_integer(number);
}

void smf_ptx_compute(enum smf_ptx_operation operation, unsigned bits, const struct smf_ptx_value *a,
                     const struct smf_ptx_value *b, struct smf_ptx_value *result) {
    if (operation == SMF_OP_EITHER) {
        *result = *a;
        smf_ptx_value_join(result, b);
    } else if (operation == SMF_OP_COPY || !a->is_known) {
        *result = *a;
    } else if (operation == SMF_OP_RELOAD) {
        *result = a->root_count ? *a : smf_ptx_integer(smf_offset_scramble(a->offset, a->offset));
        result->uncertain = a->root_count;
    } else if (!b->is_known) {
        *result = *b;
    } else if (operation == SMF_OP_THROUGH) {
        *result = through_call(a, b);
    } else {
        arithmetic(operation, bits, a, b, result);
    }
}

bool smf_ptx_examines(enum smf_ptx_operation operation, const struct smf_ptx_value *a,
                      const struct smf_ptx_value *b) {
    return a->root_count && !a->shift &&
           (operation == SMF_OP_SCRAMBLE ||
            (operation == SMF_OP_AND && !b->root_count && (b->offset.constant & 1) &&
             b->offset.constant > 0 && b->offset.constant < SMF_LARGEST_STEP));
}
