// Ordinary accesses that lack a barrier, each with the cure that is found for it.
// RUN: %to-ptx %s -o %t.ptx && %to-ptx -DREPAIRED %s -o %t.repaired.ptx
// RUN: %assembles %t.ptx
// RUN: %simulate --block=128 --args=ptr %t.ptx | FileCheck %s --implicit-check-not='[race]'
// RUN: %quiet --block=128 --args=ptr %t.repaired.ptx
#include "ordering.h"

KERNEL(read_after_write) {
    __shared__ unsigned row[128];
    row[T] = data[T];
    REPAIR(__syncthreads());
    // CHECK: :[[@LINE+3]]:{{.*}} error: data race on row[{{[0-9]+}}] [race]
    // CHECK: :[[@LINE-3]]:{{.*}} in another warp, writes it, and no barrier lies between
    // CHECK: help: add __syncthreads() before threads.cu:[[@LINE+1]];
    data[T] = row[127 - T];
}

KERNEL(next_round_overwrites) {
    __shared__ unsigned row[128];
#pragma nounroll
    for (unsigned round = 0; round < 3; round++) {
        row[T] = data[round * 128 + T];
        __syncthreads();
        // CHECK: :[[@LINE+2]]:{{.*}} error: {{.*}}[race]
        // CHECK: __syncthreads() before threads.cu:[[@LINE-3]]
        data[round * 128 + T] = row[127 - T];
        REPAIR(__syncthreads());
    }
}

KERNEL(within_a_warp) {
    __shared__ unsigned row[128];
    row[T] = data[T];
    REPAIR(SYNC_WARP(~0U));
    // CHECK: :[[@LINE+2]]:{{.*}} error: {{.*}}[race]
    // CHECK: __syncwarp() before threads.cu:[[@LINE+1]]
    data[T] = row[T ^ 1];
}

KERNEL(mask_too_narrow) {
    __shared__ unsigned row[128];
    row[T] = data[T];
    SYNC_WARP(FAULTY_OR(0xffffU << (T & 16), ~0U));
    // CHECK: :[[@LINE+1]]:{{.*}} error: {{.*}}[race]
    data[T] = row[T ^ 16];
}

KERNEL(read_under_a_condition) {
    __shared__ unsigned total;
    if (T == 127)
        total = data[0];
    REPAIR(__syncthreads());
    if (T < 8)
        // CHECK: :[[@LINE+2]]:{{.*}} error: {{.*}}[race]
        // CHECK: __syncthreads() before the condition at threads.cu:[[@LINE-2]]
        data[T + 1] = total;
}

KERNEL(volatile_reduction) {
    __shared__ volatile unsigned part[128];
    part[T] = data[T];
    __syncthreads();
    for (unsigned step = 4; step; step /= 2) {
        unsigned other = part[T ^ step];
        REPAIR(SYNC_WARP(~0U));
        // CHECK: :[[@LINE+1]]:{{.*}} error: {{.*}}[race]
        part[T] = 3 * other + T;
        REPAIR(SYNC_WARP(~0U));
    }
}

KERNEL(one_place_for_two_lanes) {
    __shared__ unsigned short half[128];
    // CHECK: :[[@LINE+2]]:{{.*}} error: {{.*}}[race]
    // CHECK: a place of its own
    half[FAULTY_OR(T / 2, T)] = T;
    __syncthreads();
    data[T] = half[T / 2];
}

KERNEL(cleared_while_counted) {
    __shared__ int count;
    if (T == 0)
        count = 0;
    REPAIR(__syncthreads());
    // CHECK: :[[@LINE+2]]:{{.*}} error: {{.*}}[race]
    // CHECK: atomically updates
    __nvvm_atom_add_gen_i(&count, 1);
    __syncthreads();
    data[T] = count;
}

KERNEL(mbarrier_given_two_counts) {
    __shared__ Mbarrier done;
    if (T % 32 == 0)
        // CHECK: :[[@LINE+1]]:{{.*}} error: {{.*}}done{{.*}}[race]
        INIT(&done, FAULTY_OR(T + 1, 128));
}

KERNEL(flag_cleared_for_the_next_round) {
    __shared__ volatile unsigned found;
#pragma nounroll
    for (unsigned round = 0; round < 2; round++) {
        if (T == 0)
            found = 0;
        __syncthreads();
        if (data[round * 128 + T] == 0xdeadbeef)
            found = 1;
        __syncthreads();
        unsigned seen = found;
        REPAIR(__syncthreads());
        // CHECK: {{error|warning}}: {{.*}}found{{.*}}[race]
        data[round * 128 + T] = seen;
    }
}

KERNEL(plain_flag_cleared) {
    __shared__ unsigned seen;
    unsigned sum = 0;
    for (unsigned round = 0; round < 3; round++) {
        if (T == 0)
            seen = 0;
        __syncthreads();
        if (data[round * 128 + T] == 0xdeadbeef)
            seen = 1;
        __syncthreads();
        // CHECK: {{error|warning}}: {{.*}}seen{{.*}}[race]
        sum = 3 * sum + seen;
        REPAIR(__syncthreads());
    }
    data[T] = sum;
}

KERNEL(table_used_while_it_is_filled) {
    __shared__ unsigned table[128];
    table[T] = T * T;
    REPAIR(__syncthreads());
    // CHECK: :[[@LINE+1]]:{{.*}} warning: data race on table[{{[0-9]+}}] [race]
    data[T] = table[data[T] % 128];
}

KERNEL(arrive_acquires_nothing) {
    __shared__ unsigned row[128];
    row[T] = data[T];
    if (FAULTY_OR(T < 64, false))
        ARRIVE_SOME(1, 128);
    if (FAULTY_OR(T >= 64, true))
        SYNC_SOME(1, 128);
    // CHECK: :[[@LINE+1]]:{{.*}} error: {{.*}}[race]
    data[T] = row[T ^ 64];
}

KERNEL(flag_without_fences) {
    __shared__ unsigned message;
    __shared__ int flag;
    flag = 0;
    __syncthreads();
    if (T == 64) {
        message = data[0];
        REPAIR(FENCE());
        __nvvm_atom_add_gen_i(&flag, 1);
    } else if (T == 0) {
        while (!__nvvm_atom_or_gen_i(&flag, 0)) {
        }
        FENCE();
        // CHECK: {{.*}} error: {{.*}}message{{.*}}[race]
        data[1] = message;
    }
}
