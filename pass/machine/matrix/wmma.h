/* Which lane holds which element of a wmma fragment. The manual leaves that open, but programs
 * index fragments, so it is as on sm_90: those of mma, side by side. */
#ifndef SMF_MATRIX_WMMA_H
#define SMF_MATRIX_WMMA_H

#include "machine/matrix/fragments.h"

enum smf_matrix_role { SMF_MATRIX_A, SMF_MATRIX_B, SMF_ACCUMULATOR };

struct smf_fragment {
    enum smf_matrix_role matrix;
    bool is_transposed;     /* its rows are the matrix's columns */
    unsigned rows, columns; /* a factor's columns are its depth */
    unsigned bits;          /* of an element */
    unsigned paired;        /* see smf_register_of */
    unsigned registers;     /* a factor of halves repeats itself to fill 8 */
};

struct smf_matrix_element {
    unsigned row, column;
};

/* m8n32 is computed as its transpose, with A and B in each other's place. */
static inline bool smf_wmma_swaps(unsigned m, unsigned n) {
    return m < n;
}

/* Returns false if wmma has no such fragment. */
bool smf_fragment_of(struct smf_fragment *fragment, enum smf_matrix_role matrix,
                     enum smf_scalar type, unsigned m, unsigned n, unsigned k);
/* The first that a lane has in a register. Any others follow in its row. */
struct smf_matrix_element smf_fragment_element(const struct smf_fragment *fragment, unsigned index,
                                               unsigned lane);

#endif
