/* The one list of the families of instructions. */
#include "machine/families.h"

static const struct smf_instruction_row *const families[] = {
    smf_move_rows,       smf_load_rows,    smf_control_rows,  smf_call_rows, smf_address_rows,
    smf_collective_rows, smf_barrier_rows, smf_mbarrier_rows, smf_hint_rows, NULL,
};

static void refuse(struct smf_warp *warp, const struct smf_op *op, uint32_t lanes) {
    (void)lanes;
    smf_unsupported(warp, op, "%s", op->data ? (const char *)op->data : "it is not implemented");
}

const struct smf_instruction_set smf_instructions = {families, refuse};
