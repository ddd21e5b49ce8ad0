// Near misses of the excuses, and causes that no barrier cures.
// RUN: %to-ptx %s -o %t.ptx && %to-ptx -DREPAIRED %s -o %t.repaired.ptx
// RUN: %simulate --block=64 --dynamic-bytes=512 '--args=ptr(u32:fill=1)' %t.ptx | FileCheck %s --implicit-check-not='[race]'
// RUN: %simulate --block=64 --dynamic-bytes=512 '--args=ptr(u32:fill=1)' %t.repaired.ptx | not grep -F '[race]'
#include "ordering.h"

KERNEL(new_tile_is_like_the_last) {
    __shared__ unsigned row[64];
    unsigned sum = 0;
#pragma nounroll
    for (unsigned round = 0; round < 2; round++) {
        row[T] = ((__attribute__((address_space(1))) unsigned *)data)[round * 64 + T];
        __syncthreads();
        // CHECK: :[[@LINE+1]]:{{.*}} error: data race on row[{{.*}}[race]
        sum += row[63 - T];
        REPAIR(__syncthreads());
    }
    data[128 + T] = sum;
}

KERNEL(many_equal_stores) {
    __shared__ volatile unsigned found;
    found = 0;
    __syncthreads();
#pragma nounroll
    for (unsigned i = 0; T < 32 && i < 500; i++)
        found = 1;
    REPAIR(__syncthreads());
    if (T == 32)
        // CHECK: :[[@LINE+1]]:{{.*}} error: data race on found[0] [race]
        data[0] = found;
}

KERNEL(test_before_an_addition) {
    __shared__ int count;
    count = 0;
    __syncthreads();
    bool has_room = count < 10;
    REPAIR(__syncthreads());
    if (has_room)
        // CHECK: :[[@LINE+1]]:{{.*}} error: data race on count[0] [race]
        __nvvm_atom_add_gen_i(&count, 1);
    __syncthreads();
    data[T] = count;
}

KERNEL(lockstep_after_a_spin) {
    __shared__ volatile unsigned row[64], ready;
    row[T] = T;
    ready = 0;
    __syncthreads();
    if (T == 63)
        ready = 1;
    while (!ready) {
    }
    unsigned other = row[T ^ 1];
    REPAIR(SYNC_WARP(~0U));
    // CHECK: :[[@LINE+1]]:{{.*}} error: data race on row[{{.*}}[race]
    row[T] = other;
}

KERNEL(matrix_read_back) {
    __shared__ __align__(16) unsigned rows[2][32];
    PTX("stmatrix.sync.aligned.m8n8.x1.shared.b16 [%0], {%1};", "r"(AT(&rows[T / 32][T % 8 * 4])),
        "r"(T + 1));
    REPAIR(SYNC_WARP(~0U));
    // CHECK: :[[@LINE+1]]:{{.*}} error: data race on rows[{{.*}}[race]
    data[T] = rows[T / 32][31 - T % 32];
}

// The second race is on bytes that the first has raced on, and that were overwritten since.
KERNEL(one_race_hides_no_other) {
    __shared__ unsigned value;
    if (T == 0) {
        PTX("st.shared.u32 [%0], 1;", "r"(AT(&value)));
        PTX("st.shared.u32 [%0], 2;", "r"(AT(&value)));
        PTX("st.shared.u32 [%0], 3;", "r"(AT(&value)));
    }
    REPAIR(__syncthreads());
    if (T == 32)
        // CHECK-COUNT-3: :[[@LINE+1]]:{{.*}} error: data race on value[0] [race]
        data[0] = value;
}

KERNEL(lost_update) {
    __shared__ unsigned total;
    total = 0;
    __syncthreads();
    if (T % FAULTY_OR(32, 64) == 0)
        // CHECK: :[[@LINE+2]]:{{.*}} error: data race on total[0] [race]
        // CHECK: help: {{.*}}use an atomic
        total += T + 1;
    __syncthreads();
    data[T] = total;
}

KERNEL(two_dynamic_arrays) {
    extern __shared__ volatile unsigned keys[], values[];
    keys[T] = T;
    __syncthreads();
    values[FAULTY_OR(0, 64) + T] = T + 100;
    // CHECK: :[[@LINE+2]]:{{.*}} error: data race on {{.*}}[race]
    // CHECK: help: {{.*}}at an offset
    data[T] = keys[63 - T];
}

KERNEL(sum_of_zeros) {
    __shared__ unsigned row[64];
    row[T] = data[T] - 1;
    SYNC_WARP(~0U);
    unsigned other = row[T ^ 1];
    REPAIR(SYNC_WARP(~0U));
    // CHECK: :[[@LINE+1]]:{{.*}} data race on row[{{.*}}[race]
    ((volatile unsigned *)row)[T] += other;
}
