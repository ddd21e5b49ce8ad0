// Waits that nothing can end.
// RUN: %to-ptx %s -o %t.ptx && %to-ptx -DREPAIRED %s -o %t.repaired.ptx
// RUN: %assembles %t.ptx
// RUN: %simulate --block=128 --args=ptr %t.ptx | FileCheck %s --implicit-check-not='[deadlock]' --implicit-check-not=divergence
// RUN: %quiet --block=128 --args=ptr %t.repaired.ptx
#include "ordering.h"

KERNEL(too_many_bytes_expected) {
    __shared__ __align__(16) unsigned row[512];
    __shared__ Mbarrier full;
    SET_UP(&full, 1);
    if (T == 0) {
        EXPECT(&full, FAULTY_OR(4096, 2048));
        BULK_LOAD(row, data, 2048, &full);
    }
    // CHECK: :[[@LINE+1]]:{{.*}} error: {{.*}}expects 4096 bytes, 2048 arrive{{.*}}[deadlock]
    WAIT(&full, 0);
}

KERNEL(too_few_bytes_expected) {
    __shared__ __align__(16) unsigned row[512];
    __shared__ Mbarrier full;
    SET_UP(&full, 1);
    if (T == 0) {
        EXPECT(&full, FAULTY_OR(512, 2048));
        BULK_LOAD(row, data, 2048, &full);
    }
    // CHECK: :[[@LINE+1]]:{{.*}} error: {{.*}}expects 512 bytes, 2048 arrive{{.*}}[deadlock]
    WAIT(&full, 0);
}

KERNEL(count_of_threads_but_one_arrival_a_warp) {
    __shared__ Mbarrier empty;
    SET_UP(&empty, FAULTY_OR(128, 4));
    if (T % 32 == 0)
        ARRIVE(&empty);
    // CHECK: :[[@LINE+1]]:{{.*}} error: {{.*}}expects 128 arrivals, 4 arrive{{.*}}[deadlock]
    WAIT(&empty, 0);
}

KERNEL(one_lane_waits_for_its_warp) {
    __shared__ Mbarrier full;
    SET_UP(&full, FAULTY_OR(2, 1));
    if (T == 0) {
        ARRIVE(&full);
        // CHECK: :[[@LINE+1]]:{{.*}} error: {{.*}}expects 2 arrivals, 1 arrive{{.*}}[deadlock]
        WAIT(&full, 0);
    }
    SYNC_WARP(~0U);
}

KERNEL(producer_starts_on_the_wrong_parity) {
    __shared__ Mbarrier empty, full;
    SET_UP(&empty, 96);
    SET_UP(&full, 32);
    if (T < 32) {
        // CHECK: :[[@LINE+2]]:{{.*}} error: {{.*}}expects 96 arrivals, 0 arrive [deadlock]
        // CHECK: help: check the parity
        WAIT(&empty, FAULTY_OR(0, 1));
        ARRIVE(&full);
    } else {
        // CHECK: :[[@LINE+1]]:{{.*}} error: {{.*}}[deadlock]
        WAIT(&full, 0);
        ARRIVE(&empty);
    }
}

KERNEL(phases_run_ahead) {
    __shared__ Mbarrier full;
    SET_UP(&full, FAULTY_OR(16, 32));
    if (T >= 96)
        ARRIVE(&full);
    else
        // CHECK: :[[@LINE+1]]:{{.*}} error: {{.*}}two phases ahead{{.*}}[deadlock]
        WAIT(&full, 0);
}

KERNEL(never_initialised) {
    __shared__ Mbarrier full;
    REPAIR(SET_UP(&full, 128));
    ARRIVE(&full);
    // CHECK: :[[@LINE+1]]:{{.*}} error: {{.*}}nothing initialises{{.*}}[deadlock]
    WAIT(&full, 0);
}

KERNEL(named_barrier_counts_too_many) {
    __shared__ volatile unsigned row[128];
    row[T] = 1;
    if (T >= 32)
        // CHECK: :[[@LINE+2]]:{{.*}} error: {{.*}}barrier 1, which expects 128 threads, 96 arrive [deadlock]
        // CHECK-NEXT: :[[@LINE+2]]:{{.*}} note: thread 0 waits here
        SYNC_SOME(1, FAULTY_OR(128, 96));
    __syncthreads();
}

KERNEL(producer_leaves_an_arrival_out) {
    __shared__ volatile unsigned row[128];
    row[T] = 1;
    if (T < 64) {
        ARRIVE_SOME(1, 128);
        SYNC_SOME(2, 128);
        REPAIR(ARRIVE_SOME(1, 128));
    } else {
        SYNC_SOME(1, 128);
        ARRIVE_SOME(2, 128);
        // The manual does not say whether threads that have exited release such a barrier.
        // CHECK: :[[@LINE+2]]:{{.*}} warning: {{.*}}expects 128 threads, 64 arrive [deadlock]
        // CHECK-NEXT: all others have exited
        SYNC_SOME(1, 128);
    }
}

KERNEL(cluster_barrier_in_one_warp) {
    __shared__ volatile unsigned row[128];
    row[T] = 1;
    if (T < FAULTY_OR(32, 128))
        // CHECK: :[[@LINE+1]]:{{.*}} error: {{.*}}cluster's barrier, which expects 128 threads, 32 arrive{{.*}}[deadlock]
        SYNC_CLUSTER();
    __syncthreads();
}

KERNEL(count_comes_from_data) {
    __shared__ Mbarrier met;
    SET_UP(&met, data[0] + 200);
    ARRIVE(&met);
    WAIT(&met, 0);
}

KERNEL(threads_drop_out) {
    __shared__ Mbarrier met;
    SET_UP(&met, 128);
    if (T >= 50) {
        PTX("mbarrier.arrive_drop.shared.b64 _, [%0];", "r"(AT(&met)));
        return;
    }
    for (unsigned round = 0; round < 3; round++) {
        ARRIVE(&met);
        WAIT(&met, round % 2);
    }
}

KERNEL(more_arrivals_than_it_counts) {
    __shared__ Mbarrier full;
    SET_UP(&full, FAULTY_OR(2, 3));
    if (T == 0)
        // CHECK: :[[@LINE+1]]:{{.*}} error: {{.*}}too many arrivals{{.*}}room for 2 more of its 2{{.*}}[deadlock]
        PTX("mbarrier.arrive.shared.b64 _, [%0], 3;", "r"(AT(&full)));
    WAIT(&full, 0);
}
