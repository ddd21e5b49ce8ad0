// Where no barrier is the cure, none is offered.
// RUN: %to-ptx %s -o %t.ptx
// RUN: %simulate --block=32,2 %t.ptx | FileCheck %s --implicit-check-not='help: add'
#include "ordering.h"

__device__ void publish(unsigned *sums);
__device__ unsigned total(const unsigned *sums);

// CHECK-DAG: help: if they are meant to be apart, declare one array and put the second at an offset in it
// CHECK-DAG: help: '{{high|low}}' and '{{high|low}}' both start where dynamic shared memory does
KERNEL(two_dynamic_arrays) {
    extern __shared__ unsigned high[];
    extern __shared__ unsigned low[];
    const unsigned thread = (threadIdx.y * 32) + threadIdx.x;
    high[thread] = thread;
    low[63 - thread] = thread + 100;
}

// CHECK-DAG: help: CUB must be told the block's shape, which is (32,2)
KERNEL(flat_reduction) {
    __shared__ unsigned sums[2];
    publish(sums);
    __syncthreads();
    data[threadIdx.y] = sums[0];
}

// CHECK: [uninitialized]
// CHECK: help: CUB must be told the block's shape, which is (32,2)
KERNEL(too_few_threads) {
    __shared__ unsigned sums[4];
    sums[threadIdx.y] = 1;
    __syncthreads();
    data[(threadIdx.y * 32) + threadIdx.x] = total(sums);
}

#line 1 "/usr/include/cub/block/block_reduce.cuh"
__device__ unsigned total(const unsigned *sums) {
    return sums[0] + sums[1] + sums[2] + sums[3];
}

__device__ void publish(unsigned *sums) {
    if (threadIdx.x % 32 == 0)
        sums[threadIdx.x / 32] = threadIdx.y;
}
