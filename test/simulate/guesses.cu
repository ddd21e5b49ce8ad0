// With no launch, a guess seeks the code that shows a fault, and a race names the launch that has
// it.
// RUN: %to-ptx %s -o %t.ptx
// RUN: %simulate %t.ptx | FileCheck %s --implicit-check-not=error:
// RUN: %to-ptx -DREPAIRED %s -o %t.repaired.ptx
// RUN: %quiet %t.repaired.ptx
#include "ordering.h"

#define GUESSED(name, ...) extern "C" __global__ void name(unsigned *data, __VA_ARGS__)

// CHECK: warning: data race on row
// CHECK: note: in 'last_threads' with a guessed --block=256 --args=ptr,768
// CHECK-NEXT: help: add __syncthreads() before {{.*}}; the race is gone when it is run with that
GUESSED(last_threads, unsigned n) {
    __shared__ unsigned row[256];
    if (T < n)
        row[T] = data[T];
    REPAIR(__syncthreads());
    if (T < n && T >= 200)
        data[T] = row[T - 100];
}

// CHECK: warning: data race on row
// CHECK: note: in 'second_round'
GUESSED(second_round, unsigned items, unsigned parts) {
    __shared__ unsigned row[64];
#pragma unroll 1
    for (unsigned i = 0; i < items / parts; i++) {
        REPAIR(__syncthreads());
        row[T] = data[(i * 64) + T];
        __syncthreads();
        data[(i * 64) + T] = row[63 - T];
    }
}

// CHECK: warning: data race on row
// CHECK: note: in 'behind_a_constant' with a guessed --block=64 --args=ptr,4711
GUESSED(behind_a_constant, unsigned mode) {
    __shared__ unsigned row[64];
    if (mode != 4711)
        return;
    row[T] = data[T];
    REPAIR(__syncthreads());
    data[T] = row[63 - T];
}

// CHECK: warning: data race on row
// CHECK: note: in 'in_the_tail'
GUESSED(in_the_tail, unsigned n) {
    __shared__ unsigned row[64];
    if (n < 8 || n % 8 == 0)
        return;
    row[T] = data[T];
    REPAIR(__syncthreads());
    data[T] = row[63 - T];
}

// CHECK: warning: data race on row
// CHECK: note: in 'in_a_later_block' with a guessed --block=64 --grid=2
KERNEL(in_a_later_block) {
    __shared__ unsigned row[64];
    if (!blockIdx.x)
        return;
    row[T] = data[T];
    REPAIR(__syncthreads());
    data[T] = row[63 - T];
}

// One warp would be clean, and __syncwarp() is no cure.
// CHECK: warning: data race on parts
// CHECK: note: in 'across_warps'
// CHECK-NEXT: help: add __syncthreads()
KERNEL(across_warps) {
    __shared__ unsigned parts[32];
    if (T % 32 == 0)
        parts[T / 32] = data[T];
    REPAIR(__syncthreads());
    data[T] = parts[(blockDim.x / 32) - 1];
}

// CHECK: warning: {{.*}}waits for ever
// CHECK: note: in 'stage_never_freed'
extern "C" __global__ void __attribute__((launch_bounds(64))) stage_never_freed(unsigned *data,
                                                                                unsigned tiles) {
    __shared__ Mbarrier freed[2];
    if (T < 2)
        INIT(&freed[T], 1);
    __syncthreads();
#pragma unroll 1
    for (unsigned i = 0; i < tiles / 64 && T == 0; i++) {
        WAIT(&freed[i % 2], ~(i / 2) & 1);
        data[i] = i;
        REPAIR(ARRIVE(&freed[i % 2]));
    }
}

// The caller promises that the first part ends before the second starts.
GUESSED(two_parts, unsigned n) {
    __shared__ unsigned row[256];
    if (T < n)
        row[T] = data[T];
    if (T < 128)
        row[128 + T] = T;
    __syncthreads();
    data[T] = row[128 + (T % 128)];
}

// CHECK: warning: data race on row
// CHECK: note: in 'stride_from_an_argument'
GUESSED(stride_from_an_argument, unsigned stride) {
    __shared__ unsigned row[128];
    row[(T + stride) % 128] = data[T];
    REPAIR(__syncthreads());
    data[T] = row[T ^ 32];
}
