/* Sums and products with a carry. The slots are the result, two factors, an addend, the carry that
 * comes in and the one that goes out; a plain sum has 1 as its second factor. */
#include "machine/arithmetic/lanewise.h"

enum { SUBTRACTS = 1, IS_HIGH = 2, IS_SIGNED = 4 };

static void add_with_carry(SMF_HANDLER_PARAMETERS) {
    struct smf_width width = {op->slots[0].bits, op->mode & IS_SIGNED, false};
    uint64_t ones = smf_ones(width.bits);
    /* A difference adds the complement. As on a GPU, its flag is that sum's carry, so it is set
     * where nothing was borrowed; that shows only where addc follows sub.cc, or the reverse. */
    uint64_t flip = op->mode & SUBTRACTS ? ones : 0;
    uint32_t carries_in = *smf_predicate(warp, op, 4), carries_out = 0;
    SMF_EACH_LANE (lane, lanes) {
        uint64_t a = smf_get(warp, op, 1, lane), b = smf_get(warp, op, 2, lane);
        uint64_t product =
            op->mode & IS_HIGH ? smf_integer(SMF_INT_MUL_HI, width, a, b, 0, 0) : a * b;
        uint64_t addend = smf_get(warp, op, 3, lane) ^ flip, carry = carries_in >> lane & 1;
        uint64_t sum = (product + addend + carry) & ones;
        carries_out |= (uint32_t)(carry ? sum <= addend : sum < addend) << lane;
        smf_put(warp, op, 0, lane, sum);
    }
    *smf_predicate(warp, op, 5) = carries_out;
}

static smf_handler bind_any(struct smf_binder *binder, bool multiplies, bool takes_carry) {
    enum smf_scalar type = smf_take_type_of(binder, SMF_WORDS | SMF_LONGS);
    bool gives_carry = smf_take(binder, "cc");
    int half = multiplies ? smf_take_one(binder, "lo hi") : 0;
    if (half < 0 || !(takes_carry || gives_carry))
        return NULL;
    binder->op.mode |= (half ? IS_HIGH : 0) | (smf_is_signed(type) ? IS_SIGNED : 0);
    smf_operands(binder, type, type, multiplies ? 2 : 1);
    if (!multiplies)
        smf_implied_source(binder, type, 1);
    smf_source(binder, type);
    if (takes_carry)
        smf_carry_flag(binder, SMF_SOURCE);
    else
        smf_implied_source(binder, SMF_PRED, binder->op.mode & SUBTRACTS);
    if (gives_carry)
        smf_carry_flag(binder, SMF_RESULT);
    else
        smf_implied_result(binder, SMF_PRED);
    return add_with_carry;
}

SMF_BINDS(bind_add, bind_any, false, false)
SMF_BINDS(bind_addc, bind_any, false, true)

static smf_handler bind_sub(struct smf_binder *binder) {
    binder->op.mode = SUBTRACTS;
    return bind_add(binder);
}

static smf_handler bind_subc(struct smf_binder *binder) {
    binder->op.mode = SUBTRACTS;
    return bind_addc(binder);
}

SMF_BINDS(bind_mad, bind_any, true, false)
SMF_BINDS(bind_madc, bind_any, true, true)

const struct smf_instruction_row smf_carry_rows[] = {
    {"add", bind_add}, {"addc", bind_addc}, {"sub", bind_sub}, {"subc", bind_subc},
    {"mad", bind_mad}, {"madc", bind_madc}, {NULL, NULL},
};
