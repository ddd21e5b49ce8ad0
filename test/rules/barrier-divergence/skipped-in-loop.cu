// Threads that stay in a loop and skip its barrier get a warning, though they do no more work.
// RUN: %to-ptx %s -o %t.ptx
// RUN: %simulate --block=128 --args=ptr,4 %t.ptx | FileCheck %s --implicit-check-not=warning: --implicit-check-not=error:
#include "ordering.h"

extern "C" __global__ void skips(unsigned *data, unsigned) {
    __shared__ unsigned row[128];
    row[T] = data[T];
    __syncthreads();
    for (unsigned half = blockDim.x / 2; half; half /= 2) {
        if (T < half) {
            row[T] += row[T + half];
            // CHECK: :[[@LINE+1]]:{{.*}} warning: only 32 of 64 {{.*}} go on without it [barrier-divergence]
            __syncthreads();
        }
    }
    if (T == 0)
        data[0] = row[0];
}

// All that are left agree on whether to take the barrier.
extern "C" __global__ void returns(unsigned *data, unsigned) {
    __shared__ unsigned row[128];
    row[T] = data[T];
    __syncthreads();
    for (unsigned half = blockDim.x / 2; half; half /= 2) {
        if (T >= half)
            return;
        row[T] += row[T + half];
        if (half > 1)
            __syncthreads();
    }
    data[0] = row[0];
}

// The only loop that a thread goes round alone has no barrier.
extern "C" __global__ void inner_loop(unsigned *data, unsigned n) {
    __shared__ unsigned row[128];
#pragma nounroll
    for (unsigned i = T; i < 48 * n; i += 128) {
        __syncthreads();
#pragma nounroll
        for (unsigned j = 0; j < n; j++)
            data[T] += row[T] = data[T] * j;
    }
}
