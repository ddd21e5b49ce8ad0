// Only the four lines that cost most get a note, the dearest first, and none that a library wrote.
// RUN: %to-ptx %s -o %t.ptx
// RUN: %simulate --block=32 %t.ptx | FileCheck %s --implicit-check-not='[bank-conflict]'
// RUN: %simulate --block=32 --all-bank-conflicts %t.ptx | grep -c '.bank-conflict.$' | grep -x 6
#include "ordering.h"

__device__ void fill_column(volatile unsigned *row);

// CHECK: takes 32 passes{{.*}} [bank-conflict]
// CHECK: takes 16 passes{{.*}} [bank-conflict]
// CHECK: takes 8 passes{{.*}} [bank-conflict]
// CHECK: takes 4 passes{{.*}} [bank-conflict]
KERNEL(strides) {
    __shared__ volatile unsigned rows[6][1024];
    rows[0][T * 4] = T;
    rows[1][T * 2] = T;
    rows[2][T * 32] = T;
    rows[3][T * 8] = T;
    rows[4][T * 16] = T;
    fill_column(rows[5]);
}

#line 1 "/usr/include/columns.h"
__device__ void fill_column(volatile unsigned *row) {
    row[T * 32] = T;
}
