/* The one list of the families of instructions. */
#include "machine/families.h"

static const struct smf_instruction_row *const families[] = {
    // clang-format off
    smf_move_rows,
    smf_load_rows,
    smf_integer_rows,
    smf_float_rows,
    smf_bit_rows,
    smf_comparison_rows,
    smf_control_rows,
    smf_address_rows,
    smf_approximation_rows,
    smf_atomic_rows,
    smf_barrier_rows,
    smf_bulk_copy_rows,
    smf_call_rows,
    smf_carry_rows,
    smf_collective_rows,
    smf_conversion_rows,
    smf_extreme_rows,
    smf_fence_rows,
    smf_half_rows,
    smf_hint_rows,
    smf_lane_copy_rows,
    smf_matrix_move_rows,
    smf_matrix_wait_rows,
    smf_mbarrier_rows,
    smf_mma_rows,
    smf_tensor_copy_rows,
    smf_tensor_map_rows,
    smf_tensor_memory_rows,
    smf_tensor_mma_rows,
    smf_tensor_move_rows,
    smf_video_rows,
    smf_wgmma_rows,
    NULL,
    // clang-format on
};

static void refuse(struct smf_warp *warp, const struct smf_op *op, uint32_t lanes) {
    (void)lanes;
    smf_unsupported(warp, op, "%s", op->data ? (const char *)op->data : "it is not implemented");
}

const struct smf_instruction_set smf_instructions = {families, refuse};
