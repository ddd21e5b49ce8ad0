// The shared memory of other blocks in a cluster.
// RUN: %to-ptx %s -o %t.ptx && %to-ptx -DREPAIRED %s -o %t.repaired.ptx
// RUN: %assembles %t.ptx
// RUN: %simulate --block=128 --grid=2 --cluster=2 --args=ptr %t.ptx | FileCheck %s --implicit-check-not='[race]'
// RUN: %quiet --block=128 --grid=2 --cluster=2 --args=ptr %t.repaired.ptx
#include "ordering.h"

#define PEER(pointer) ((unsigned *)__nvvm_mapa(pointer, blockIdx.x ^ 1))

KERNEL(block_barrier_is_too_narrow) {
    __shared__ unsigned row[128];
    SYNC_CLUSTER();
    row[T] = data[blockIdx.x * 128 + T];
    __syncthreads();
    REPAIR(SYNC_CLUSTER());
    // CHECK: :[[@LINE+2]]:{{.*}} error: {{.*}}[race]
    // CHECK: cluster.sync() before
    data[blockIdx.x * 128 + T] = PEER(row)[T];
    SYNC_CLUSTER();
}

KERNEL(relaxed_arrival) {
    __shared__ unsigned row[128];
    row[T] = data[blockIdx.x * 128 + T];
    REPAIR(PTX("fence.acq_rel.cluster;"));
    PTX("barrier.cluster.arrive.relaxed; barrier.cluster.wait;");
    // CHECK: :[[@LINE+2]]:{{.*}} error: {{.*}}[race]
    // CHECK: no barrier lies between
    data[blockIdx.x * 128 + T] = PEER(row)[T];
    PTX("barrier.cluster.arrive.relaxed; barrier.cluster.wait;");
}

KERNEL(peer_has_not_started) {
    __shared__ unsigned row[128];
    REPAIR(SYNC_CLUSTER());
    // CHECK: :[[@LINE+1]]:{{.*}} error: access to row[0] of block 1, which may not have started yet [race]
    PEER(row)[T] = T;
    SYNC_CLUSTER();
    data[blockIdx.x * 128 + T] = row[T];
}

KERNEL(peer_has_exited) {
    __shared__ unsigned row[128];
    row[T] = T;
    SYNC_CLUSTER();
    // CHECK: :[[@LINE+2]]:{{.*}} error: {{.*}} may have exited by then [race]
    // CHECK: help: add cluster.sync() before the kernel returns
    data[blockIdx.x * 128 + T] = PEER(row)[T];
    REPAIR(SYNC_CLUSTER());
}

KERNEL(multicast_over_a_reader) {
    __shared__ __align__(16) unsigned row[128];
    __shared__ Mbarrier full;
    SET_UP(&full, 1);
    SYNC_CLUSTER();
    for (unsigned round = 0; round < 2; round++) {
        if (T == 0)
            EXPECT(&full, 512);
        if (T == 0 && blockIdx.x == 0)
            PTX("cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes.multicast::"
                "cluster [%0], [%1], 512, [%2], 3;",
                "r"(AT(row)), "l"(data), "r"(AT(&full)));
        WAIT(&full, round);
        // CHECK: :[[@LINE+2]]:{{.*}} error: {{.*}}[race]
        // CHECK: of block 1 reads
        data[(round * 2 + blockIdx.x + 1) * 128 + T] = row[T];
        __syncthreads();
        REPAIR(SYNC_CLUSTER());
    }
    SYNC_CLUSTER();
}

KERNEL(asynchronous_store) {
    __shared__ unsigned row[128];
    __shared__ Mbarrier full;
    SET_UP(&full, 1);
    SYNC_CLUSTER();
    if (T == 0)
        EXPECT(&full, 512);
    PTX("st.async.mbarrier::complete_tx::bytes.u32 [%0], 7, [%1];", "l"(PEER(row) + T),
        "l"(PEER(&full)));
    REPAIR(WAIT(&full, 0));
    // CHECK: :[[@LINE+2]]:{{.*}} error: {{.*}}[race]
    // CHECK: st.async
    data[blockIdx.x * 128 + T] = row[T];
    WAIT(&full, 0);
    SYNC_CLUSTER();
}
