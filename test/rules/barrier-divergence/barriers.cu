// Threads that miss each other at a barrier.
// RUN: %to-ptx %s -o %t.ptx && %to-ptx -DREPAIRED %s -o %t.repaired.ptx
// RUN: %assembles %t.ptx
// RUN: %simulate --block=128 --args=ptr %t.ptx | FileCheck %s --implicit-check-not='[barrier-divergence]'
// RUN: %quiet --block=128 --args=ptr %t.repaired.ptx
#include "ordering.h"

KERNEL(some_threads_skip_it) {
    __shared__ volatile unsigned row[128];
    if (T < FAULTY_OR(40, 128))
        // CHECK: :[[@LINE+1]]:{{.*}} error: {{.*}}goes past it to barriers.cu:[[@LINE+2]]{{.*}}[barrier-divergence]
        __syncthreads();
    row[T] = data[T];
}

KERNEL(loop_bounded_by_thread) {
    unsigned sum = 0;
    __shared__ volatile unsigned row[128];
#pragma nounroll
    for (unsigned i = T; i < FAULTY_OR(200, 256); i += 128) {
        row[T] = data[i];
        // CHECK: :[[@LINE+1]]:{{.*}} warning: {{.*}}goes past it{{.*}}[barrier-divergence]
        __syncthreads();
        sum += row[T];
    }
    data[T] = sum;
}

KERNEL(warps_fall_out_of_step) {
    __shared__ volatile unsigned row[128];
    if (T < FAULTY_OR(64, 128)) {
        row[T] = 1;
        // CHECK: :[[@LINE+1]]:{{.*}} error: {{.*}}stay out of step{{.*}}[barrier-divergence]
        __syncthreads();
    }
    row[T] = 2;
    __syncthreads();
}

KERNEL(lanes_at_two_barriers) {
    __shared__ volatile unsigned row[128];
    if (T % 32 < FAULTY_OR(16, 32)) {
        // CHECK: error: {{.*}}of the same warp{{.*}}[barrier-divergence]
        __syncthreads();
        row[T] = 1;
    } else {
        row[T] = 2;
        PTX("bar.sync 0;");
    }
}

KERNEL(mask_names_an_absent_lane) {
    __shared__ volatile unsigned row[128];
    row[T] = 1;
    if (T % 32 < 16)
        // CHECK: :[[@LINE+1]]:{{.*}} error: {{.*}}for thread 16{{.*}}[barrier-divergence]
        SYNC_WARP(FAULTY_OR(~0U, 0xffffU));
    __syncthreads();
}

KERNEL(lanes_leave_a_loop_early) {
    unsigned sum = 0;
    __shared__ volatile unsigned row[128];
#pragma nounroll
    for (unsigned i = T % 32; i < FAULTY_OR(40, 64); i += 32) {
        row[T] = data[i];
        // CHECK: :[[@LINE+1]]:{{.*}} warning: {{.*}}thread 8 goes past it{{.*}}[barrier-divergence]
        SYNC_WARP(~0U);
        sum += row[T];
    }
    data[T] = sum;
}

KERNEL(data_decides) {
    __shared__ volatile unsigned row[128];
    if (FAULTY_OR((int)data[T] >= 0, data[0] != 0))
        // CHECK: :[[@LINE+2]]:{{.*}} warning: {{.*}}goes past it{{.*}}[barrier-divergence]
        // CHECK: note: in 'data_decides' {{.*}} and made-up inputs
        __syncthreads();
    row[T] = 1;
}

KERNEL(counts_differ) {
    __shared__ volatile unsigned row[128];
    row[T] = 1;
    if (T < 32)
        ARRIVE_SOME(1, 128);
    else
        // CHECK: :[[@LINE+1]]:{{.*}} error: {{.*}}count of 96 threads{{.*}}gives it 128{{.*}}[barrier-divergence]
        SYNC_SOME(1, FAULTY_OR(96, 128));
}

KERNEL(two_groups_share_a_number) {
    __shared__ volatile unsigned row[128];
    row[T] = 1;
    // CHECK: :[[@LINE+1]]:{{.*}} error: {{.*}}counts 64 threads, but more can come{{.*}}[barrier-divergence]
    SYNC_SOME(FAULTY_OR(1, 1 + T / 64), 64);
}

KERNEL(roles_meet_at_their_own_barriers) {
    __shared__ unsigned row[64];
    if (T < 64) {
        row[T] = data[T];
        // CHECK: note: {{.*}}the hardware pairs them{{.*}}[barrier-divergence]
        __syncthreads();
    } else {
        PTX("bar.sync 0;");
        data[T] = row[T - 64];
    }
}

KERNEL(barrier_that_is_not_aligned) {
    __shared__ unsigned row[128];
    if (T % 2) {
        row[T] = data[T];
        PTX("barrier.sync 0; // odd");
    } else {
        PTX("barrier.sync 0; // even");
        data[T] = row[T + 1];
    }
}

KERNEL(vote_keeps_the_block_together) {
    __shared__ volatile unsigned row[128];
    for (unsigned left = T; __nvvm_bar0_or(left > 0); left /= 2)
        row[T] = left;
    // Out of bounds, unless all 43 votes are counted.
    row[T + __nvvm_bar0_popc(T % 3 == 0) - 43] = 0;
}
