// RUN: %to-ptx %s -o %t.ptx
// RUN: %simulate --kernel=halo --block=64 --dynamic-bytes=256 --args=ptr,2 %t.ptx | FileCheck %s --check-prefix=SHORT
// RUN: %quiet --kernel=halo --block=64 --dynamic-bytes=272 --args=ptr,2 %t.ptx
// RUN: %simulate --kernel=halo --block=64 --args=ptr,2 --format=json %t.ptx | FileCheck %s --check-prefix=NEEDS
// RUN: %simulate --kernel=halo --block=64 --args=ptr,2 --dynamic-bytes=232448 %t.ptx | FileCheck %s --check-prefix=BUDGET
// RUN: %quiet --kernel=halo --block=64 --args=ptr,2 --dynamic-bytes=232432 %t.ptx
// RUN: %simulate --kernel=beyond_any %t.ptx | FileCheck %s --check-prefix=ANY
#include "ordering.h"

extern __shared__ unsigned row[];

// NEEDS: "findings": []
// NEEDS: "dynamic_bytes_used": 272
// BUDGET: error: 232448 dynamic and 16 static bytes are more than the 232448 {{.*}} [over-budget]
// BUDGET: help: ask for at most 232432
extern "C" __global__ void halo(unsigned *data, unsigned radius) {
    __shared__ unsigned first;
    for (unsigned i = T; i < blockDim.x + 2 * radius; i += blockDim.x)
        // SHORT: :[[@LINE+2]]:{{.*}} error: thread 0 writes row[64], but the launch gives 256 dynamic bytes [dynamic-size]
        // SHORT: help: launch it with at least 272
        row[i] = data[i];
    if (T == 0)
        first = data[0];
    __syncthreads();
    data[T] = row[T + radius] - first;
}

KERNEL(beyond_any) {
    // ANY: :[[@LINE+1]]:{{.*}} warning: thread 0 writes row[65536], but no launch can give more than 232448 dynamic bytes
    row[65536 + T] = data[T];
}
