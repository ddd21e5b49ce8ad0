// Asynchronous copies, which are over only for those who have waited.
// RUN: %to-ptx %s -o %t.ptx && %to-ptx -DREPAIRED %s -o %t.repaired.ptx
// RUN: %assembles %t.ptx
// RUN: %simulate --block=128 --args=ptr %t.ptx | FileCheck %s --implicit-check-not='[race]'
// RUN: %quiet --block=128 --args=ptr %t.repaired.ptx
#include "ordering.h"

KERNEL(no_wait) {
    __shared__ unsigned row[128];
    COPY(&row[T], data + T);
    COMMIT();
    REPAIR(WAIT_GROUPS(0));
    __syncthreads();
    // CHECK: :[[@LINE+2]]:{{.*}} error: {{.*}}[race]
    // CHECK: cp.async.wait_all and then __syncthreads() before
    data[T + 128] = row[127 - T];
}

KERNEL(no_commit) {
    __shared__ unsigned row[128];
    COPY(&row[T], data + T);
    REPAIR(COMMIT());
    WAIT_GROUPS(0);
    // CHECK: :[[@LINE+2]]:{{.*}} error: {{.*}}[race]
    // CHECK: add cp.async.wait_all before
    data[T + 128] = row[T];
}

KERNEL(wait_after_the_barrier) {
    __shared__ unsigned row[128];
    COPY(&row[T], data + T);
    COMMIT();
    __syncthreads();
    WAIT_GROUPS(0);
    REPAIR(__syncthreads());
    // CHECK: :[[@LINE+2]]:{{.*}} error: {{.*}}[race]
    // CHECK: add __syncthreads() before
    data[T + 128] = row[127 - T];
}

KERNEL(group_left_pending) {
    __shared__ unsigned rows[2][128];
    for (unsigned i = 0; i < 2; i++) {
        COPY(&rows[i][T], data + i * 128 + T);
        COMMIT();
    }
    WAIT_GROUPS(FAULTY_OR(2, 1));
    // CHECK: :[[@LINE+2]]:{{.*}} error: {{.*}}[race]
    // CHECK: one group fewer pending at copies.cu:[[@LINE-2]]
    data[T + 256] = rows[0][T];
}

KERNEL(parity_never_flips) {
    __shared__ __align__(16) unsigned row[128];
    __shared__ Mbarrier full;
    SET_UP(&full, 1);
    for (unsigned round = 0; round < 2; round++) {
        if (T == 0) {
            EXPECT(&full, 512);
            BULK_LOAD(row, data + round * 128, 512, &full);
        }
        WAIT(&full, FAULTY_OR(0, round));
        // CHECK: :[[@LINE+2]]:{{.*}} error: {{.*}}[race]
        // CHECK: cp.async.bulk of thread 0, in another warp, writes it
        data[round * 128 + T + 256] = row[T];
        __syncthreads();
    }
}

KERNEL(second_copy_not_expected) {
    __shared__ __align__(16) unsigned row[128];
    __shared__ Mbarrier full;
    SET_UP(&full, 1);
    if (T == 0) {
        EXPECT(&full, FAULTY_OR(256, 512));
        BULK_LOAD(row, data, 256, &full);
        BULK_LOAD(row + 64, data + 64, 256, &full);
    }
    WAIT(&full, 0);
    // CHECK: :[[@LINE+1]]:{{.*}} error: data race on row[64] [race]
    data[T + 128] = row[T];
}

KERNEL(one_lane_frees_the_stage) {
    __shared__ __align__(16) unsigned row[128];
    __shared__ Mbarrier full, empty;
    SET_UP(&full, 1);
    SET_UP(&empty, 4);
    for (unsigned round = 0; round < 2; round++) {
        if (T == 0) {
            WAIT(&empty, round ^ 1);
            EXPECT(&full, 512);
            BULK_LOAD(row, data + round * 128, 512, &full);
        }
        WAIT(&full, round);
        // CHECK: :[[@LINE+1]]:{{.*}} error: {{.*}}[race]
        data[round * 128 + T + 256] = row[T];
        REPAIR(SYNC_WARP(~0U));
        if (T % 32 == 0)
            ARRIVE(&empty);
    }
}

KERNEL(mbarrier_used_before_it_is_set_up) {
    __shared__ Mbarrier met;
    if (T == 0)
        INIT(&met, 128);
    REPAIR(__syncthreads());
    // CHECK: :[[@LINE+2]]:{{.*}} error: {{.*}}[race]
    // CHECK: thread 0, in another warp, initialises it
    ARRIVE(&met);
}

KERNEL(source_overwritten) {
    __shared__ __align__(16) unsigned row[128];
    for (unsigned round = 0; round < 2; round++) {
        // CHECK: :[[@LINE+2]]:{{.*}} error: {{.*}}[race]
        // CHECK: cp.async.bulk of thread 0, in another warp, reads it
        row[T] = data[round * 128 + T];
        FENCE_PROXY();
        __syncthreads();
        if (T == 0)
            BULK_STORE(data + round * 128 + 256, row, 512);
        REPAIR(WAIT_BULK());
        __syncthreads();
    }
    WAIT_BULK();
}

KERNEL(exit_before_the_store_has_read) {
    __shared__ __align__(16) unsigned row[128];
    row[T] = data[T];
    FENCE_PROXY();
    __syncthreads();
    if (T == 0)
        // CHECK: :[[@LINE+2]]:{{.*}} warning: {{.*}}[race]
        // CHECK: wait_group.read 0 before the kernel returns
        BULK_STORE(data + 128, row, 512);
    REPAIR(WAIT_BULK());
}

KERNEL(exit_before_the_load_has_landed) {
    __shared__ __align__(16) unsigned row[128];
    __shared__ Mbarrier full;
    SET_UP(&full, 1);
    if (T == 0) {
        EXPECT(&full, 512);
        // CHECK: :[[@LINE+1]]:{{.*}} warning: the block may exit while a copy still writes row[0] [race]
        BULK_LOAD(row, data, 512, &full);
    }
    REPAIR(WAIT(&full, 0));
}
