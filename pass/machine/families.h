/* The table of each family of instructions. */
#ifndef SMF_FAMILIES_H
#define SMF_FAMILIES_H

#include "machine/execute.h"

extern const struct smf_instruction_row smf_address_rows[];
extern const struct smf_instruction_row smf_atomic_rows[];
extern const struct smf_instruction_row smf_barrier_rows[];
extern const struct smf_instruction_row smf_fence_rows[];
extern const struct smf_instruction_row smf_call_rows[];
extern const struct smf_instruction_row smf_collective_rows[];
extern const struct smf_instruction_row smf_control_rows[];
extern const struct smf_instruction_row smf_hint_rows[];
extern const struct smf_instruction_row smf_load_rows[];
extern const struct smf_instruction_row smf_mbarrier_rows[];
extern const struct smf_instruction_row smf_move_rows[];

/* copies/ */
extern const struct smf_instruction_row smf_bulk_copy_rows[];
extern const struct smf_instruction_row smf_lane_copy_rows[];
extern const struct smf_instruction_row smf_tensor_copy_rows[];
extern const struct smf_instruction_row smf_tensor_map_rows[];

/* arithmetic/ */
extern const struct smf_instruction_row smf_approximation_rows[];
extern const struct smf_instruction_row smf_bit_rows[];
extern const struct smf_instruction_row smf_carry_rows[];
extern const struct smf_instruction_row smf_comparison_rows[];
extern const struct smf_instruction_row smf_conversion_rows[];
extern const struct smf_instruction_row smf_extreme_rows[];
extern const struct smf_instruction_row smf_float_rows[];
extern const struct smf_instruction_row smf_half_rows[];
extern const struct smf_instruction_row smf_integer_rows[];
extern const struct smf_instruction_row smf_video_rows[];

/* matrix/ */
extern const struct smf_instruction_row smf_matrix_move_rows[];
extern const struct smf_instruction_row smf_matrix_wait_rows[];
extern const struct smf_instruction_row smf_mma_rows[];
extern const struct smf_instruction_row smf_tensor_memory_rows[];
extern const struct smf_instruction_row smf_tensor_mma_rows[];
extern const struct smf_instruction_row smf_tensor_move_rows[];
extern const struct smf_instruction_row smf_wgmma_rows[];
/* Finds what the warp, or its block, has left undone. */
void smf_matrix_warp_ended(struct smf_warp *warp);

#endif
