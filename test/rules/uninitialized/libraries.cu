// A library may branch on a key past the end, as a merge does. What it stores must be written.
// RUN: %to-ptx %s -o %t.ptx
// RUN: %simulate --block=32 --args=ptr %t.ptx | FileCheck %s --implicit-check-not='[uninitialized]'
#include "ordering.h"

__device__ void count_less(const volatile int *keys, int *out);
__device__ void copy_less(const volatile int *keys, int *out);

#define FILL_31                                                                                    \
    __shared__ int keys[32];                                                                       \
    if (T < 31)                                                                                    \
        keys[T] = (int)T;                                                                          \
    __syncthreads()

// CHECK-DAG: note: thread 31 reads {{.*}} reaches a branch [uninitialized]
KERNEL(only_compared) {
    FILL_31;
    count_less(keys, (int *)data);
}

// CHECK-DAG: error: thread 31 reads {{.*}} reaches a global store [uninitialized]
KERNEL(stored) {
    FILL_31;
    copy_less(keys, (int *)data);
}

#line 1 "/usr/include/merge.h"
__device__ void count_less(const volatile int *keys, int *out) {
    if (keys[T] < 100)
        out[T] = 1;
}

__device__ void copy_less(const volatile int *keys, int *out) {
    int key = keys[T];
    if (key != 100)
        out[T] = key;
}
