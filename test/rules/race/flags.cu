// What a flag or an mbarrier passes on, and to whom.
// RUN: %to-ptx %s -o %t.ptx && %to-ptx -DREPAIRED %s -o %t.repaired.ptx
// RUN: %assembles %t.repaired.ptx
// RUN: %simulate --block=96 --grid=2 --cluster=2 '--args=ptr(u32:iota)' %t.ptx | FileCheck %s --implicit-check-not='[race]'
// RUN: %quiet --block=96 --grid=2 --cluster=2 '--args=ptr(u32:iota)' %t.repaired.ptx
#include "ordering.h"

#define OUT data[1024 + blockIdx.x * 96 + T]
#define PEER(pointer) ((unsigned *)__nvvm_mapa(pointer, blockIdx.x ^ 1))
#define PUT(kind, at, value) PTX("st." kind " [%0], %1;", "l"(at), "r"(value))
#define AWAIT(kind, at, value)                                                                     \
    PTX("{ .reg .pred p; .reg .u32 v; again: ld." kind " v, [%0]; setp.ne.u32 p, v, %1; "          \
        "@p bra again; }",                                                                         \
        "l"(at), "r"(value))
#define CLEAR(flag)                                                                                \
    flag = 0;                                                                                      \
    SYNC_CLUSTER()

KERNEL(another_byte_of_the_word) {
    __shared__ unsigned message, flags;
    auto *bytes = (unsigned char *)&flags;
    CLEAR(flags);
    if (T == 0) {
        message = 5;
        PUT("release.cta.u8", bytes, 1);
    } else if (T == 32) {
        PUT("release.cta.u8", bytes + 1, 1);
    } else if (T == 64) {
        AWAIT("acquire.cta.u8", bytes + FAULTY_OR(1, 0), 1);
        // CHECK: :[[@LINE+1]]:{{.*}} error: data race on message[0] [race]
        OUT = message;
    }
}

// Its own thread's store carries a release on, and another's ends it.
KERNEL(release_sequence) {
    __shared__ unsigned message, flag;
    CLEAR(flag);
    if (T == 0) {
        message = 5;
        PUT("release.cta.u32", &flag, 1);
    }
    if (T == FAULTY_OR(32, 0)) {
        AWAIT("relaxed.cta.u32", &flag, 1);
        PUT("relaxed.cta.u32", &flag, 2);
    }
    if (T == 64) {
        AWAIT("relaxed.cta.u32", &flag, 2);
        AWAIT("acquire.cta.u32", &flag, 2);
        // CHECK: :[[@LINE+1]]:{{.*}} error: data race on message[0] [race]
        OUT = message;
    }
}

KERNEL(relaxed_read) {
    __shared__ unsigned message, flag;
    CLEAR(flag);
    if (T == 0) {
        message = 5;
        PUT("release.cta.u32", &flag, 1);
    } else if (T == 32) {
        AWAIT("relaxed.cta.u32", &flag, 1);
        REPAIR(FENCE());
        // CHECK: :[[@LINE+1]]:{{.*}} error: data race on message[0] [race]
        OUT = message;
    }
}

KERNEL(fence_for_one_block) {
    __shared__ unsigned message, flag;
    CLEAR(flag);
    if (T == 0) {
        *PEER(&message) = 5;
        FENCE();
        REPAIR(PTX("fence.acq_rel.cluster;"));
        PUT("relaxed.cluster.u32", PEER(&flag), 1);
        AWAIT("acquire.cluster.u32", &flag, 1);
        // CHECK: :[[@LINE+1]]:{{.*}} error: data race on message[0] [race]
        OUT = message;
    }
    SYNC_CLUSTER();
}

KERNEL(atomics_for_one_block) {
    __shared__ unsigned count;
    CLEAR(count);
    // CHECK: :[[@LINE+2]]:{{.*}} error: data race on count[0] [race]
    // CHECK: help: the scope
    PTX("red.relaxed.cta.add.u32 [%0], 1;", "l"(__nvvm_mapa(&count, FAULTY_OR(0, blockIdx.x))));
    SYNC_CLUSTER();
}

KERNEL(completion_releases_only_the_copy) {
    __shared__ __align__(16) unsigned row[96];
    __shared__ unsigned extra;
    __shared__ Mbarrier full;
    SET_UP(&full, 1);
    if (T == 0) {
        REPAIR(extra = 5);
        EXPECT(&full, 384);
        if (FAULTY_OR(true, false))
            extra = 5;
        BULK_LOAD(row, data, 384, &full);
    }
    WAIT(&full, 0);
    // CHECK: :[[@LINE+1]]:{{.*}} error: data race on extra[0] [race]
    OUT = row[T] + extra;
}

KERNEL(later_copy_is_over_first) {
    __shared__ __align__(16) unsigned rows[2][96];
    __shared__ Mbarrier full[2];
    SET_UP(&full[0], 1);
    SET_UP(&full[1], 1);
    for (unsigned i = 0; T == 0 && i < 2; i++) {
        EXPECT(&full[i], 384);
        BULK_LOAD(rows[i], data, 384, &full[i]);
    }
    WAIT(&full[1], 0);
    // CHECK: :[[@LINE+1]]:{{.*}} error: data race on rows[{{.*}}[race]
    OUT = rows[FAULTY_OR(0, 1)][T];
    WAIT(&full[0], 0);
}

KERNEL(relaxed_wait) {
    __shared__ __align__(16) unsigned row[96];
    __shared__ Mbarrier full;
    SET_UP(&full, 1);
    if (T == 0) {
        EXPECT(&full, 384);
        BULK_LOAD(row, data, 384, &full);
    }
    PTX("{ .reg .pred p; again: mbarrier.try_wait.parity.relaxed.cta.shared.b64 p, [%0], 0; "
        "@!p bra again; }",
        "r"(AT(&full)));
    REPAIR(FENCE());
    // CHECK: :[[@LINE+1]]:{{.*}} error: data race on row[{{.*}}[race]
    OUT = row[T];
}

// It is relaxed, and so needs a fence before it.
KERNEL(bytes_counted_by_hand) {
    __shared__ unsigned message;
    __shared__ Mbarrier full;
    SET_UP(&full, 1);
    if (T == 0)
        EXPECT(&full, 4);
    __syncthreads();
    if (T == 32) {
        message = data[5];
        REPAIR(FENCE());
        PTX("mbarrier.complete_tx.relaxed.cta.shared.b64 [%0], 4;", "r"(AT(&full)));
    }
    WAIT(&full, 0);
    // CHECK: :[[@LINE+1]]:{{.*}} error: data race on message[0] [race]
    OUT = message;
}
