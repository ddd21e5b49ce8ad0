// RUN: %to-ptx %s -o %t.ptx
// RUN: %simulate --block=32 --args=ptr,25 %t.ptx | FileCheck %s
// RUN: %quiet --block=32 --args=ptr,28 %t.ptx
// RUN: %quiet %t.ptx
#include "ordering.h"

extern "C" __global__ void tail(unsigned *data, unsigned words) {
    __shared__ __align__(16) unsigned row[32];
    row[T % 32] = 1;
    FENCE_PROXY();
    __syncthreads();
    if (T == 0) {
        // CHECK: :[[@LINE+1]]:{{.*}} error: thread 0's cp.async.bulk reads 100 bytes at byte 0 of 'row'{{.*}} multiple of 16{{.*}}[misaligned-offset]
        BULK_STORE(data, row, 4 * words);
        WAIT_BULK();
    }
}

extern "C" __global__ void fetch(unsigned *data, unsigned words) {
    __shared__ __align__(16) unsigned row[32];
    __shared__ Mbarrier full;
    SET_UP(&full, 1);
    if (T == 0) {
        EXPECT(&full, 4 * (words & ~3U));
        // CHECK: :[[@LINE+1]]:{{.*}} error: thread 0's cp.async.bulk writes 100 bytes at byte 0 of 'row'{{.*}}[misaligned-offset]
        BULK_LOAD(row, data, 4 * words, &full);
    }
    WAIT(&full, 0);
}
