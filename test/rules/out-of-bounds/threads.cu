// Overruns that depend on the thread, a loop or data.
// RUN: %to-ptx %s -o %t.ptx && %to-ptx -DREPAIRED %s -o %t.repaired.ptx
// RUN: %assembles %t.ptx
// RUN: %simulate --block=128 --args=ptr %t.ptx | FileCheck %s --implicit-check-not='[out-of-bounds]'
// RUN: %quiet --block=128 --args=ptr %t.repaired.ptx
// RUN: %to-ptx -O0 %s -o %t.plain.ptx
// RUN: %simulate --block=128 --args=ptr %t.plain.ptx | FileCheck %s --implicit-check-not='[out-of-bounds]'
#include "ordering.h"

KERNEL(into_the_neighbour) {
    __shared__ unsigned tile[FAULTY_OR(128, 129)], neighbour[128];
    neighbour[T] = T;
    // CHECK: :[[@LINE+3]]:{{.*}} error: thread 127 writes tile[128] of 128 [out-of-bounds]
    // CHECK-NEXT: note: in 'into_the_neighbour' with --block=128 --args=ptr
    // CHECK-NEXT: help: correct the index
    tile[T + 1] = data[T];
    __syncthreads();
    data[T] = tile[1 + T % 64] + neighbour[T ^ 1];
}

KERNEL(before_the_start) {
    __shared__ unsigned tile[128];
    tile[T] = data[T];
    __syncthreads();
    if (FAULTY_OR(true, T > 0))
        // CHECK: :[[@LINE+1]]:{{.*}} error: thread 0 reads tile[-1] of 128 [out-of-bounds]
        data[T] = tile[(int)T - 1];
}

__device__ __attribute__((noinline)) void clear(unsigned *row, unsigned count) {
    for (unsigned i = T; i < count; i += 128)
        // CHECK: :[[@LINE+1]]:{{.*}} error: thread 0 writes tile[256] of 256 [out-of-bounds]
        row[i] = 0;
}

KERNEL(through_a_call) {
    __shared__ unsigned tile[256];
    clear(tile, FAULTY_OR(257, 256));
    clear(data, 1000);
}

KERNEL(bound_too_wide) {
    __shared__ unsigned bins[32];
    bins[T % 32] = 1;
    __syncthreads();
    // CHECK: :[[@LINE+2]]:{{.*}} warning: thread {{.*}} reads bins[{{[0-9]+}}] of 32 [out-of-bounds]
    // CHECK-NEXT: note: {{.*}} and made-up inputs
    data[T] = bins[data[T] >> 20 & FAULTY_OR(63, 31)];
}

KERNEL(remainder_too_large) {
    __shared__ unsigned slots[100];
    // CHECK: :[[@LINE+1]]:{{.*}} warning: thread {{.*}} writes slots[1{{[0-9]+}}] of 100 [out-of-bounds]
    slots[data[T] % FAULTY_OR(127, 97)] = 1;
    __syncthreads();
    data[T] = slots[0];
}

KERNEL(behind_a_test_of_data) {
    __shared__ unsigned tile[128];
    if ((int)data[T] < 0 || T < 64)
        // CHECK: :[[@LINE+1]]:{{.*}} warning: thread {{.*}} writes tile[{{[0-9]+}}] of 128 [out-of-bounds]
        tile[FAULTY_OR(2 * T, T)] = T;
    __syncthreads();
    data[T] = tile[0];
}
