// __syncthreads() is barrier 0, so a barrier for some warps must not use that number beside it.
// RUN: %to-ptx %s -o %t.ptx && %to-ptx -DREPAIRED %s -o %t.repaired.ptx
// RUN: %simulate --block=96 --args=ptr %t.ptx | FileCheck %s --implicit-check-not=error:
// RUN: %quiet --block=96 --args=ptr %t.repaired.ptx
#include "ordering.h"

// CHECK: error: {{.*}}barrier 0 a count of 96 threads, and {{.*}} gives it 64 [barrier-divergence]
// CHECK: note: in 'beside'
KERNEL(beside) {
    __shared__ volatile unsigned row[96];
    row[T] = data[T];
    if (T < 64)
        SYNC_SOME(FAULTY_OR(0, 1), 64);
    __syncthreads();
}

KERNEL(one_after_the_other) {
    __shared__ volatile unsigned row[96];
    row[T] = data[T];
    if (T < 64)
        SYNC_SOME(0, 64);
    SYNC_SOME(1, 96);
    __syncthreads();
}
