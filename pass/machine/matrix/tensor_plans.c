/* Reads the instruction descriptor and the column mask of a tcgen05.mma. */
#include "machine/matrix/tensor_mma.h"

static unsigned field(uint64_t descriptor, unsigned first, unsigned bits) {
    return (unsigned)(descriptor >> first & smf_ones(bits));
}

static const struct {
    uint8_t bits;
    uint8_t factors[8], accumulators[4]; /* the types, by their numbers in a descriptor */
} kinds[] = {
    [SMF_KIND_F16] = {16, {SMF_F16, SMF_BF16}, {SMF_F16, SMF_F32}},
    [SMF_KIND_TF32] = {32, {[2] = SMF_TF32}, {[1] = SMF_F32}},
    [SMF_KIND_F8F6F4] = {8,
                         {SMF_E4M3, SMF_E5M2, 0, SMF_E2M3, SMF_E3M2, SMF_E2M1},
                         {SMF_F16, SMF_F32}},
    [SMF_KIND_I8] = {8, {SMF_U8, SMF_S8}, {[2] = SMF_S32}},
    [SMF_KIND_MXF8F6F4] = {8, {SMF_E4M3, SMF_E5M2, 0, SMF_E2M3, SMF_E3M2, SMF_E2M1}, {0}},
    [SMF_KIND_MXF4] = {4, {[1] = SMF_E2M1}, {0}},
    [SMF_KIND_MXF4NVF4] = {4, {[1] = SMF_E2M1}, {0}},
};

static bool plan_shape(struct smf_mma_plan *plan, const struct smf_mma_modifiers *modifiers,
                       uint32_t descriptor) {
    unsigned m = field(descriptor, 24, 5) * 16, n = field(descriptor, 17, 6) * 8;
    plan->rows = m / modifiers->blocks;
    plan->columns = n;
    if (plan->rows != 128 && plan->rows != 64 && !(plan->rows == 32 && modifiers->is_stationary))
        return false;
    plan->uses_half = plan->rows == 64 && !modifiers->is_stationary &&
                      (modifiers->blocks == 1 || modifiers->is_sparse);
    plan->parts = plan->uses_half ? 1 : 128 / plan->rows;
    if (modifiers->is_stationary)
        return n == 64 || n == 128 || n == 256;
    return n && n <= SMF_MOST_COLUMNS && n % (SMF_PANEL * modifiers->blocks) == 0;
}

static const char *plan_factor(struct smf_mma_plan *plan, const struct smf_mma_modifiers *modifiers,
                               uint32_t descriptor, unsigned is_b) {
    unsigned bits = kinds[modifiers->kind].bits;
    enum smf_scalar type = kinds[modifiers->kind].factors[field(descriptor, is_b ? 10 : 7, 3)];
    bool is_shared = is_b || !modifiers->has_a_in_tensor_memory;
    bool is_long = bits == 4 && field(descriptor, 31, 1); /* K is 96 */
    struct smf_factor_format *format = &plan->formats[is_b];
    *format = (struct smf_factor_format){type,
                                         bits,
                                         is_b ? plan->columns : plan->rows * plan->parts,
                                         is_b && modifiers->is_sparse ? 4U : 2U + is_long,
                                         is_shared && smf_bits_of(type) < bits,
                                         is_shared && field(descriptor, 15 + is_b, 1)};
    if (!type)
        return "has no such type of elements";
    if (is_long && modifiers->is_sparse)
        return "has no such shape";
    if (format->is_transposed && smf_bits_of(type) < 8)
        return "cannot transpose elements of less than a byte";
    if (format->is_transposed && is_b && plan->columns / modifiers->blocks * bits % (8 * SMF_CHUNK))
        return "cannot transpose so few columns of bytes";
    return NULL;
}

static const char *plan_scales(struct smf_mma_plan *plan, const struct smf_mma_modifiers *modifiers,
                               uint32_t descriptor) {
    unsigned stored = smf_depth_of(&plan->formats[0]);
    unsigned count = stored / (modifiers->has_small_blocks ? 16 : 32), align = count & -count;
    plan->d_type = SMF_F32;
    plan->settings.scale_type = field(descriptor, 23, 1) ? SMF_UE8M0 : SMF_UE4M3;
    plan->settings.scale_count = count;
    plan->scale_bytes[0] = field(descriptor, 29, 2);
    plan->scale_bytes[1] = field(descriptor, 4, 2);
    if (plan->scale_bytes[0] % align || plan->scale_bytes[1] % align)
        return "cannot take its scales from that byte";
    return plan->settings.scale_type == SMF_UE4M3 && !modifiers->has_small_blocks
               ? "has no such type of scales"
               : NULL;
}

const char *smf_plan_mma(struct smf_mma_plan *plan, const struct smf_mma_modifiers *modifiers,
                         uint32_t descriptor) {
    *plan = (struct smf_mma_plan){
        .settings = {.simd = modifiers->simd,
                     .is_negated = field(descriptor, 13, 1) ^ field(descriptor, 14, 1),
                     .is_sparse = modifiers->is_sparse},
        .d_type = kinds[modifiers->kind].accumulators[field(descriptor, 4, 2)],
        .saturates = field(descriptor, 3, 1),
        .selector = field(descriptor, 0, 2)};
    if (!plan_shape(plan, modifiers, descriptor))
        return "has no such shape";
    if (field(descriptor, 2, 1) != modifiers->is_sparse)
        return modifiers->is_sparse ? "is sparse, and the descriptor is not"
                                    : "is dense, and the descriptor is not";
    for (unsigned is_b = 0; is_b < 2; is_b++) {
        const char *problem = plan_factor(plan, modifiers, descriptor, is_b);
        if (problem)
            return problem;
    }
    if (modifiers->kind >= SMF_KIND_MXF8F6F4) {
        plan->selector = 0;
        return plan_scales(plan, modifiers, descriptor);
    }
    if (modifiers->is_sparse && plan->selector && plan->formats->bits == 8)
        return "has no such sparsity selector";
    return plan->d_type ? NULL : "has no such type of accumulator";
}

/* Each part of the columns has spans of zeros and of B's own in turn, as the manual's examples
 * show. */
void smf_find_zero_columns(const struct smf_mma_plan *plan, uint64_t descriptor,
                           bool is_zero[SMF_MOST_COLUMNS]) {
    unsigned zeros = field(descriptor, 40, 8) + 1, period = zeros + field(descriptor, 48, 8) + 1;
    unsigned width = plan->columns / plan->parts;
    for (unsigned column = 0; column < plan->columns; column++) {
        unsigned part = column / width;
        unsigned start =
            field(descriptor, 8 * part, 8) + (field(descriptor, 32 + part, 1) ? 0 : zeros);
        is_zero[column] = field(descriptor, 39, 1) && (start + (column % width)) % period < zeros;
    }
}
