/* The layouts of wmma's fragments. */
#include "machine/matrix/wmma.h"

static bool has_shape(unsigned m, unsigned n, unsigned k) {
    if (m == 8 && n == 8)
        return k == 4 || k == 32 || k == 128;
    if (m == 16 && n == 16)
        return k == 8 || k == 16;
    return k == 16 && ((m == 8 && n == 32) || (m == 32 && n == 8));
}

static bool has_type(enum smf_matrix_role matrix, unsigned bits, unsigned k) {
    if (k == 4 || matrix == SMF_ACCUMULATOR)
        return k == 4 ? bits == 64 : bits == 32 || (bits == 16 && k == 16);
    return k == 16 ? bits == 8 || bits == 16 : bits * k == (k == 8 ? 256 : 128);
}

static unsigned distinct_registers(const struct smf_fragment *fragment) {
    return fragment->rows * fragment->columns * SMF_MIN(fragment->bits, 32) / 8 / SMF_SLOT_BYTES;
}

bool smf_fragment_of(struct smf_fragment *fragment, enum smf_matrix_role matrix,
                     enum smf_scalar type, unsigned m, unsigned n, unsigned k) {
    bool swaps = smf_wmma_swaps(m, n), is_b = matrix == SMF_MATRIX_B;
    unsigned bits = smf_bits_of(type);
    if (!has_shape(m, n, k) || !has_type(matrix, bits, k))
        return false;
    if (matrix == SMF_ACCUMULATOR)
        *fragment =
            (struct smf_fragment){matrix, swaps, SMF_MAX(m, n), SMF_MIN(m, n), .bits = bits};
    else
        *fragment = (struct smf_fragment){matrix, is_b, is_b ? n : m, k, .bits = bits};
    bool leads = matrix == SMF_ACCUMULATOR || is_b == swaps;
    fragment->paired = leads && fragment->rows > SMF_TILE ? 2 : 1;
    fragment->registers =
        type == SMF_F16 && matrix != SMF_ACCUMULATOR ? 8 : distinct_registers(fragment);
    return true;
}

struct smf_matrix_element smf_fragment_element(const struct smf_fragment *fragment, unsigned index,
                                               unsigned lane) {
    unsigned in_register = SMF_MAX(32 / fragment->bits, 1);
    unsigned in_lane = fragment->matrix == SMF_ACCUMULATOR ? 2 : in_register;
    unsigned chunks = fragment->columns / (4 * in_lane), paired = fragment->paired;
    unsigned element = index % distinct_registers(fragment) * in_register,
             place = element / in_lane;
    unsigned tile = (place / paired / chunks * paired) + (place % paired);
    unsigned chunk = place / paired % chunks;
    return (struct smf_matrix_element){(tile * SMF_TILE) + (lane / 4),
                                       (((4 * chunk) + (lane % 4)) * in_lane) +
                                           (element % in_lane)};
}
