// 1,024 threads on 227 KiB: every word is written, and then read by all 32 warps.
// RUN: %to-ptx %s -o %t.ptx && %to-ptx -DREPAIRED %s -o %t.repaired.ptx
// RUN: %simulate --block=1024 --dynamic-bytes=232448 --args=ptr %t.ptx | FileCheck %s
// RUN: %quiet --block=1024 --dynamic-bytes=232448 --args=ptr %t.repaired.ptx
#include "ordering.h"

constexpr unsigned WORDS = 232448 / 4;

KERNEL(whole_window) {
    extern __shared__ unsigned pool[];
    for (unsigned i = T; i < WORDS; i += 1024)
        pool[i] = i;
    __syncthreads();
    unsigned sum = 0;
    for (unsigned i = T % 32; i < WORDS; i += 32)
        sum += pool[i];
    REPAIR(__syncthreads());
    if (T == 1023)
        // CHECK: error: data race on pool[58111] [race]
        // CHECK: help: add __syncthreads()
        pool[WORDS - 1] = 0;
    data[T] = sum;
}
