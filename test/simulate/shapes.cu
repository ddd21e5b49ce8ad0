// With no launch, a fault of memory is a warning only if no plausible block is free of it.
// RUN: %to-ptx %s -o %t.ptx
// RUN: %simulate %t.ptx | FileCheck %s --implicit-check-not=warning: --implicit-check-not=error:
// RUN: %simulate --format=json %t.ptx | FileCheck %s --check-prefix=SHAPE
#include "ordering.h"

#define BOUNDED(name, threads)                                                                     \
    extern "C" __global__ void __attribute__((launch_bounds(threads))) name(unsigned *data)
#define REVERSE(size)                                                                              \
    __shared__ unsigned row[size];                                                                 \
    row[T] = data[T];                                                                              \
    __syncthreads();                                                                               \
    data[T] = row[(size) - 1 - T]

extern __shared__ unsigned pool[];

// SHAPE: "name": "below_its_bound"{{.*}} "launch": "--block=64"
BOUNDED(below_its_bound, 256) {
    REVERSE(64);
}

// SHAPE: "name": "odd_size"{{.*}} "launch": "--block=100"
KERNEL(odd_size) {
    REVERSE(100);
}

// SHAPE: "name": "half_a_warp"{{.*}} "launch": "--block=16"
KERNEL(half_a_warp) {
    REVERSE(16);
}

// SHAPE: "name": "square"{{.*}} "launch": "--block=12,12"
KERNEL(square) {
    __shared__ unsigned tile[12][13];
    tile[threadIdx.y][T] = data[threadIdx.y * 12 + T];
    __syncthreads();
    data[threadIdx.y * 12 + T] = tile[11 - T][11 - threadIdx.y];
}

// SHAPE: "name": "oblong"{{.*}} "launch": "--block=20,10"
KERNEL(oblong) {
    __shared__ unsigned tile[10][20];
    tile[threadIdx.y][T] = data[threadIdx.y * 1000 + T];
    __syncthreads();
    data[threadIdx.y * 1000 + T] = tile[9 - T / 2][19 - threadIdx.y * 2 - T % 2];
}

// SHAPE: "name": "one_warp"{{.*}} "launch": "--block=32"
KERNEL(one_warp) {
    __shared__ unsigned row[32];
    row[T % 32] = data[T];
    SYNC_WARP(~0U);
    data[T] = row[31 - T % 32];
}

KERNEL(for_one_thread) {
    __shared__ unsigned total;
    *(volatile unsigned *)&total = 1;
    *(volatile unsigned *)&total += data[1];
    data[2] = total;
}

// SHAPE: "name": "checks_its_block"{{.*}} "simulated": "complete"{{.*}} "launch": "--block=96"
KERNEL(checks_its_block) {
    if (blockDim.x != 96)
        __builtin_trap();
    pool[T] = data[T];
    __syncthreads();
    data[T] = pool[95 - T];
}

KERNEL(always_outside) {
    __shared__ unsigned row[256];
    row[T] = 1;
    __syncthreads();
    // CHECK: :[[@LINE+2]]:{{.*}} warning: thread {{.*}} reads row[{{[0-9]+}}] of 256
    // CHECK: note: in 'always_outside' with a guessed --block=256
    data[T] = row[T + 256];
}

KERNEL(lanes_into_half) {
    __shared__ unsigned row[16];
    // CHECK: :[[@LINE+1]]:{{.*}} warning: thread 16 writes row[16] of 16
    row[T & 31] = 1;
    __syncthreads();
    data[T] = row[T % 2];
}

KERNEL(never_cleared) {
    __shared__ unsigned bins[64];
    // CHECK: warning: {{.*}} reads bins[{{.*}}[uninitialized]
    __atomic_fetch_add(&bins[data[T] & 63], 1, __ATOMIC_RELAXED);
    __syncthreads();
    data[T] = bins[63 - T % 2];
}

// More warps would wrap round into the slots of the first four.
// SHAPE: "name": "spare_warps"{{.*}} "launch": "--block=128"
KERNEL(spare_warps) {
    pool[T] = data[T];
    __syncthreads();
    unsigned own = pool[T % 128];
    pool[T] = own + data[1024 + T];
    __syncthreads();
    data[T] = pool[T ^ 1];
}

// SHAPE: "name": "two_rows"{{.*}} "launch": "--block=16,2"
KERNEL(two_rows) {
    __shared__ unsigned tile[16][2];
    unsigned row = threadIdx.y % 2;
    tile[T][row] = data[(blockIdx.x * 1000) + (T * 2) + row];
    __syncthreads();
    data[(T * 2) + row] = tile[15 - T][1 - row];
}

// SHAPE: "name": "warp_for_each_z"{{.*}} "launch": "--block=8,4,4"
BOUNDED(warp_for_each_z, 128) {
    __shared__ unsigned tiles[4][48];
    unsigned lane = (threadIdx.y * 8) + T, thread = 0;
    asm("mad.lo.u32 %0, %1, 32, %2;" : "=r"(thread) : "r"(threadIdx.z), "r"(lane));
    tiles[threadIdx.z][lane] = data[thread];
    SYNC_WARP(~0U);
    data[thread] = tiles[threadIdx.z][31 - (lane % 32)];
}

// Cooperative groups read every axis, which does not make the block two-dimensional.
// SHAPE: "name": "ranks_its_threads"{{.*}} "launch": "--block=256"
KERNEL(ranks_its_threads) {
    unsigned rank = (((threadIdx.z * blockDim.y) + threadIdx.y) * blockDim.x) + T;
    pool[T] = 1;
    __syncthreads();
    if (T == 0)
        pool[1 + (rank % 2)] = data[rank];
    if (rank == 2000)
        pool[3] = 0;
    if (T == 0)
        data[1] = pool[1];
}
