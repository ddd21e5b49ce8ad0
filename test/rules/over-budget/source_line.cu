// A simulation reports a kernel over its limit at the first use of its largest variable, and only
// there.
// RUN: %bare-clang -O2 -gline-tables-only -S %s -o %t.ptx
// RUN: %simulate --block=32 %t.ptx | FileCheck %s --implicit-check-not='[over-budget]'
// RUN: %ptxas %t.ptx | FileCheck %s --check-prefix=PTXAS
// PTXAS: uses too much shared data
#include "ordering.h"

KERNEL(too_large) {
    __shared__ unsigned row[32];
    __shared__ unsigned tile[12288];
    row[T] = data[T];
    // CHECK: :[[@LINE+2]]:{{.*}} error: kernel 'too_large' has 49280 bytes {{.*}}[over-budget]
    // CHECK-NEXT: are 'too_large::tile' (49152),
    tile[T] = data[T];
    __syncthreads();
    data[T] = row[T ^ 1] + tile[T ^ 2];
}
