// Faults that only some data shows, and their repairs.
// RUN: %to-ptx %s -o %t.ptx
// RUN: %simulate --block=128 --args=ptr %t.ptx | FileCheck %s
// RUN: %to-ptx -DREPAIRED %s -o %t.repaired.ptx
// RUN: %quiet --block=128 --args=ptr %t.repaired.ptx
// RUN: %quiet %t.repaired.ptx
#include "ordering.h"

#define COUNT(counter) __atomic_fetch_add(&(counter), 1, __ATOMIC_RELAXED)
#define CLEAR(array, count)                                                                        \
    for (unsigned i = T; i < (count); i += blockDim.x)                                             \
    (array)[i] = 0

// CHECK: warning: {{.*}}bins[64] of 64
// CHECK: note: in 'limit_let_through'
KERNEL(limit_let_through) {
    __shared__ unsigned bins[64];
    CLEAR(bins, 64);
    __syncthreads();
    unsigned bin = data[T];
    if (bin <= FAULTY_OR(64, 63))
        COUNT(bins[bin]);
    __syncthreads();
    data[T] = bins[T % 64];
}

// CHECK: warning: {{.*}}bins[-{{[0-9]+}}] of 256
// CHECK: note: in 'signed_byte'
KERNEL(signed_byte) {
    __shared__ unsigned bins[256];
    CLEAR(bins, 256);
    __syncthreads();
    COUNT(bins[((signed char *)data)[T] & FAULTY_OR(-1, 255)]);
    __syncthreads();
    data[T] = bins[T];
}

// CHECK: warning: {{.*}}[race]
// CHECK: note: in 'counts_read_early'
KERNEL(counts_read_early) {
    __shared__ unsigned bins[16];
    CLEAR(bins, 16);
    __syncthreads();
    COUNT(bins[data[T]]);
    REPAIR(__syncthreads());
    data[T] = bins[T % 16];
}

// CHECK: warning: {{.*}}[race]
// CHECK: note: in 'more_threads_than_bins'
// CHECK-NEXT: help: {{.*}}use an atomic
KERNEL(more_threads_than_bins) {
    __shared__ unsigned bins[32];
    CLEAR(bins, 32);
    __syncthreads();
    FAULTY_OR(bins[data[T] % 32]++, COUNT(bins[data[T] % 32]));
    __syncthreads();
    data[T] = bins[T % 32];
}

// CHECK: error: {{.*}}[uninitialized]
// CHECK: note: in 'half_cleared'
KERNEL(half_cleared) {
    __shared__ unsigned bins[64];
    CLEAR(bins, FAULTY_OR(32, 64));
    __syncthreads();
    COUNT(bins[data[T] % 64]);
    __syncthreads();
    data[T] = bins[T % 64];
}

// CHECK: warning: {{.*}}[uninitialized]
// CHECK: note: in 'counter_never_cleared'
KERNEL(counter_never_cleared) {
    __shared__ unsigned count;
    REPAIR(count = 0);
    __syncthreads();
    if (data[T] % 2)
        data[1024 + COUNT(count)] = T;
}

// CHECK: warning: {{.*}}[race]
// CHECK: note: in 'loaded_length'
KERNEL(loaded_length) {
    __shared__ unsigned tile[128];
    unsigned length = data[0], sum = 0;
    for (unsigned base = 0; base < length; base += 128) {
        tile[T] = data[base + T];
        __syncthreads();
        sum += tile[T ^ 1];
        REPAIR(__syncthreads());
    }
    data[T] = sum;
}

// CHECK: warning: {{.*}}[barrier-divergence]
// CHECK: note: in 'masked_threads_skip'
KERNEL(masked_threads_skip) {
    __shared__ unsigned row[128];
    for (unsigned i = 0; i < 512; i += 128) {
        if (FAULTY_OR(!data[i + T], false))
            continue;
        row[T] = i;
        __syncthreads();
        data[1024 + i + T] = row[T];
        __syncthreads();
    }
}

KERNEL(permutation_used_twice) {
    __shared__ volatile unsigned row[128];
    unsigned place = data[T] % 128;
    row[place] = T;
    row[place] = row[place] + 1;
    __syncthreads();
    data[T] = row[T];
}

KERNEL(one_of_two_kinds) {
    __shared__ volatile unsigned row[128];
    unsigned kind = data[T];
    if (kind == 0)
        row[T] = data[128 + T];
    else if (kind == 1)
        row[T] = T;
    __syncthreads();
    data[T] = row[T ^ 1];
}

KERNEL(every_bit_assigned) {
    __shared__ unsigned mask;
    __atomic_fetch_and(&mask, ~(1U << T % 32), __ATOMIC_RELAXED);
    __atomic_fetch_or(&mask, (data[T] % 2) << T % 32, __ATOMIC_RELAXED);
    __syncthreads();
    data[T] = mask;
}
