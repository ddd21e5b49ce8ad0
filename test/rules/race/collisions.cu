// Warps that collide on a word which nothing reads have raced if they leave another unwritten.
// RUN: %to-ptx %s -o %t.ptx && %to-ptx -DREPAIRED %s -o %t.repaired.ptx
// RUN: %simulate --block=16,4 --args=ptr %t.ptx | FileCheck %s --implicit-check-not='[race]'
// RUN: %quiet --block=16,4 --args=ptr %t.repaired.ptx
#include "ordering.h"

#define FLAT (T + (threadIdx.y * 16))

KERNEL(warp_from_one_dimension) {
    __shared__ unsigned partial[2];
    if (FLAT % 32 == 0)
        // CHECK: :[[@LINE+1]]:{{.*}} error: data race on partial[0] [race]
        partial[FAULTY_OR(T, FLAT) / 32] = FLAT + 1;
    __syncthreads();
    data[FLAT] = partial[1];
}

KERNEL(spare_element_beside_an_unwritten_one) {
    __shared__ unsigned row[65];
    row[FLAT % 2 ? FLAT / 2 : 64] = FLAT;
    __syncthreads();
    // CHECK: :[[@LINE+1]]:{{.*}} error: {{.*}} [uninitialized]
    data[FLAT] = row[(FLAT / 2) + FAULTY_OR(1, 0)];
}
