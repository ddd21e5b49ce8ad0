// Two names for the dynamic region are safe if barriers keep their uses apart.
// RUN: %to-ptx %s -o %t.ptx && %to-ptx -DREPAIRED %s -o %t.repaired.ptx
// RUN: %smemfix check %t.ptx 2>&1 | grep -c 'warning: .*dynamic-alias' | grep -x 3
// RUN: %smemfix check %t.repaired.ptx 2>&1 | count 0
#include "ordering.h"

extern __shared__ unsigned keys[];
extern __shared__ unsigned values[];

KERNEL(one_after_the_other) {
    keys[T] = T;
    __syncthreads();
    data[T] = keys[63 - T];
    REPAIR(__syncthreads());
    values[T] = 2 * T;
    __syncthreads();
    data[64 + T] = values[63 - T];
}

KERNEL(round_a_loop) {
#pragma nounroll
    for (unsigned i = 0; i < data[0]; i++) {
        keys[T] = i;
        __syncthreads();
        data[1 + T] += values[T ^ 1];
        REPAIR(__syncthreads());
    }
}

KERNEL(barrier_on_one_path) {
    keys[T] = T;
    if (FAULTY_OR(data[0], true))
        __syncthreads();
    data[T] = values[T];
}
