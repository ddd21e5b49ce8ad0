/* The steps that most arithmetic instructions are bound with. */
#include "machine/arithmetic/lanewise.h"

enum smf_scalar smf_take_type_of(struct smf_binder *binder, uint64_t set) {
    enum smf_scalar type = smf_take_type(binder);
    if (smf_is_among(type, set))
        return type;
    binder->has_failed = true;
    return SMF_B32;
}

uint32_t smf_take_flag(struct smf_binder *binder, const char *modifier, uint32_t flag) {
    return smf_take(binder, modifier) ? flag : 0;
}

void smf_sources(struct smf_binder *binder, enum smf_scalar type, unsigned count) {
    while (count--)
        smf_source(binder, type);
}

void smf_operands(struct smf_binder *binder, enum smf_scalar result, enum smf_scalar source,
                  unsigned count) {
    binder->op.flags |= SMF_PURE;
    smf_result(binder, result);
    smf_sources(binder, source, count);
}

enum { IS_SIGNED = 1 << 16, WRAPS = 1 << 17 }; /* above the operation and the width */

static void follow_definition(SMF_HANDLER_PARAMETERS) {
    struct smf_width width = {(uint8_t)(op->mode >> 8), op->mode & IS_SIGNED, op->mode & WRAPS};
    SMF_EACH_LANE (lane, lanes) {
        uint64_t in[4] = {0};
        for (size_t slot = 1; slot < op->slot_count; slot++)
            in[slot - 1] = smf_get(warp, op, slot, lane);
        smf_put(
            warp, op, 0, lane,
            smf_integer((enum smf_operation)(op->mode & 0xff), width, in[0], in[1], in[2], in[3]));
    }
}

smf_handler smf_by_definition(struct smf_binder *binder, enum smf_operation operation,
                              enum smf_scalar type, bool wraps) {
    binder->op.mode = operation | smf_bits_of(type) << 8 | (smf_is_signed(type) ? IS_SIGNED : 0) |
                      (wraps ? WRAPS : 0);
    return follow_definition;
}
