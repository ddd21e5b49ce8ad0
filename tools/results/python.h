/* Words the findings of numba, Triton and Gluon kernels in their own language. */
#ifndef SMF_RESULTS_PYTHON_H
#define SMF_RESULTS_PYTHON_H

#include "results/results.h"

/* Puts findings on the lines that the user wrote, and drops the notes on shared memory that
 * Triton's compiler manages. */
void python_place(struct results *results);

/* Gives arrays their names, and spells launches and cures. A baseline knows a finding as it was
 * before this. */
void python_reword(struct results *results);

#endif
