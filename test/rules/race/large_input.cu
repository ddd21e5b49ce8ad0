// A large input that few warps share leaves room to check the result that many do.
// RUN: %to-ptx %s -o %t.ptx
// RUN: %python %S/Inputs/run_each.py %t.ptx 1 | FileCheck %s --implicit-check-not='[race]'
// CHECK: last_block_sums {{.*}}'unfenced-reader': 1
#include "ordering.h"

constexpr unsigned ROWS = 96 * 1024;
__device__ unsigned input[ROWS][128];

KERNEL(last_block_sums) {
    __shared__ bool is_last;
    unsigned sum = 0;
#pragma nounroll
    for (unsigned row = T; row < ROWS; row += 64)
        sum += input[row][blockIdx.x];
    if (T % 32 == 0)
        data[1 + blockIdx.x * 2 + T / 32] = sum + 1;
    __syncthreads();
    if (T == 0) {
        PTX("fence.acq_rel.gpu;");
        is_last = __nvvm_atom_add_gen_i((int *)data, 1) == 7;
    }
    __syncthreads();
    if (is_last && T < 16)
        data[1024 + T] = data[1 + T];
}
