// An overrun that needs more rounds than the first guess gives is no finding, but it is a gap.
// RUN: %to-ptx %s -o %t.ptx
// RUN: %simulate --block=128 %t.ptx | FileCheck %s --implicit-check-not=error: --implicit-check-not=warning:
#include "ordering.h"

// CHECK: was simulated only in part
// CHECK-NEXT: a fault of rule out-of-bounds was put down to made-up arguments
extern "C" __global__ void one_stage(unsigned *data, unsigned n) {
    __shared__ unsigned stages[1][128];
#pragma nounroll
    for (unsigned k = 0; k < (n + 511) / 512; k++) {
        ((volatile unsigned *)stages)[(k % 2 * 128) + T] = data[T];
        __syncthreads();
    }
}
