// Ordinary accesses that come before asynchronous ones.
// RUN: %to-ptx %s -o %t.ptx && %to-ptx -DREPAIRED %s -o %t.repaired.ptx
// RUN: %assembles %t.ptx
// RUN: %simulate --block=128 --args=ptr %t.ptx | FileCheck %s --implicit-check-not='[proxy-fence]'
// RUN: %quiet --block=128 --args=ptr %t.repaired.ptx
#include "ordering.h"

KERNEL(no_fence) {
    __shared__ __align__(16) unsigned row[128];
    row[T] = data[T];
    REPAIR(FENCE_PROXY());
    __syncthreads();
    if (T == 0)
        // CHECK: :[[@LINE+2]]:{{.*}} error: {{.*}}[proxy-fence]
        // CHECK: add fence.proxy.async after fences.cu:[[@LINE-5]]
        BULK_STORE(data, row, 512);
    WAIT_BULK();
}

KERNEL(fence_before_the_write) {
    __shared__ __align__(16) unsigned row[128];
    FENCE_PROXY();
    row[T] = data[T];
    REPAIR(FENCE_PROXY());
    __syncthreads();
    if (T == 0)
        // CHECK: :[[@LINE+1]]:{{.*}} error: {{.*}}[proxy-fence]
        BULK_STORE(data, row, 512);
    WAIT_BULK();
}

KERNEL(only_one_writer_fences) {
    __shared__ __align__(16) unsigned row[128];
    row[T] = data[T];
    if (T < FAULTY_OR(1, 128))
        FENCE_PROXY();
    __syncthreads();
    if (T == 0)
        // CHECK: :[[@LINE+1]]:{{.*}} error: row[1] reaches the async proxy with no fence [proxy-fence]
        BULK_STORE(data, row, 512);
    WAIT_BULK();
}

KERNEL(fence_of_the_wrong_kind) {
    __shared__ __align__(16) unsigned row[128];
    __shared__ Mbarrier full;
    row[T] = 0;
    FENCE();
    PTX("fence.proxy.async.global;");
    REPAIR(FENCE_PROXY());
    SET_UP(&full, 1);
    if (T == 0) {
        EXPECT(&full, 256);
        // CHECK: :[[@LINE+2]]:{{.*}} error: {{.*}}[proxy-fence]
        // CHECK: the cp.async.bulk of thread 0 writes
        BULK_LOAD(row, data, 256, &full);
    }
    WAIT(&full, 0);
    data[T] = row[T];
}

KERNEL(issuer_fences_after_the_barrier) {
    __shared__ __align__(16) unsigned row[128];
    row[T] = data[T];
    __syncthreads();
    if (T == 0) {
        FENCE_PROXY();
        // CHECK: :[[@LINE+2]]:{{.*}} note: {{.*}}[proxy-fence]
        // CHECK: only another thread
        BULK_STORE(data, row, 512);
    }
    WAIT_BULK();
}

KERNEL(refill_after_a_read) {
    __shared__ __align__(16) unsigned row[128];
    __shared__ Mbarrier full;
    SET_UP(&full, 1);
    for (unsigned round = 0; round < 2; round++) {
        if (T == 0) {
            EXPECT(&full, 512);
            // CHECK: :[[@LINE+2]]:{{.*}} note: {{.*}}[proxy-fence]
            // CHECK: reads it first
            BULK_LOAD(row, data, 512, &full);
        }
        WAIT(&full, round);
        data[round * 128 + T + 128] = row[T];
        __syncthreads();
    }
}
