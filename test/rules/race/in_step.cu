// A warp that reads and then writes in step has a race, which only a given launch makes a fault.
// RUN: %to-ptx %s -o %t.ptx
// RUN: %simulate %t.ptx | FileCheck %s -DKIND=note --implicit-check-not='[race]'
// RUN: %simulate --block=32 %t.ptx | FileCheck %s -DKIND=error --implicit-check-not='[race]'
#include "ordering.h"

KERNEL(rotate) {
    __shared__ unsigned row[1024];
    row[T] = data[T];
    __syncthreads();
    // CHECK: :[[@LINE+2]]:{{.*}} [[KIND]]: data race on row[{{[0-9]+}}] [race]
    // CHECK: help: {{.*}}__syncwarp()
    row[T] = row[T ^ 1] + 1;
    __syncthreads();
    data[T] = row[T];
}
