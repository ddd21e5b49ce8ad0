/* What a tcgen05.mma is asked to do: by its modifiers, and by its instruction descriptor. */
#ifndef SMF_MATRIX_TENSOR_MMA_H
#define SMF_MATRIX_TENSOR_MMA_H

#include "machine/matrix/product.h"

/* In the order of SMF_KINDS. Those from SMF_KIND_MXF8F6F4 on are scaled. */
enum smf_mma_kind {
    SMF_KIND_F16,
    SMF_KIND_TF32,
    SMF_KIND_F8F6F4,
    SMF_KIND_I8,
    SMF_KIND_MXF8F6F4,
    SMF_KIND_MXF4,
    SMF_KIND_MXF4NVF4
};
#define SMF_KINDS                                                                                  \
    "kind::f16 kind::tf32 kind::f8f6f4 kind::i8 kind::mxf8f6f4 kind::mxf4 kind::mxf4nvf4"

struct smf_mma_modifiers {
    enum smf_simd simd;
    enum smf_mma_kind kind;
    unsigned blocks;
    bool is_sparse, is_stationary; /* .sp and .ws */
    bool has_a_in_tensor_memory;
    bool has_small_blocks; /* .block16 or .scale_vec::4X */
};

struct smf_mma_plan {
    struct smf_product_settings settings;
    struct smf_factor_format formats[2]; /* A has a row for each lane that is used */
    enum smf_scalar d_type;
    bool saturates;
    unsigned selector, scale_bytes[2];
    /* A block's part of D. If it has too few rows, each of `parts` of its columns has lanes of its
     * own; or else it uses only half of each quarter's. */
    unsigned rows, columns, parts;
    bool uses_half;
};

/* Returns NULL, or what is wrong with the descriptor. */
const char *smf_plan_mma(struct smf_mma_plan *plan, const struct smf_mma_modifiers *modifiers,
                         uint32_t descriptor);

/* The columns of B that the mask descriptor of .ws turns into zeros. */
void smf_find_zero_columns(const struct smf_mma_plan *plan, uint64_t descriptor,
                           bool is_zero[SMF_MOST_COLUMNS]);

#endif
