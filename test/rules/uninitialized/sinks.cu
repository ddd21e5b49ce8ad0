// Unwritten bytes are a fault where they matter, and not where they are discarded.
// RUN: %to-ptx %s -o %t.ptx && %to-ptx -DREPAIRED %s -o %t.repaired.ptx
// RUN: %assembles %t.ptx
// RUN: %simulate --block=64 --args=ptr %t.ptx | FileCheck %s --implicit-check-not='[uninitialized]'
// RUN: %quiet --block=64 --args=ptr %t.repaired.ptx
#include "ordering.h"

#define FILL(type)                                                                                 \
    __shared__ __align__(16) type row[64];                                                         \
    if (T < FAULTY_OR(60, 64))                                                                     \
        row[T] = (type)(T % 7);                                                                    \
    __syncthreads()
#define FILL_SOME(type)                                                                            \
    __shared__ __align__(16) type row[64];                                                         \
    if (T < 60)                                                                                    \
        row[T] = (type)data[T];                                                                    \
    __syncthreads()

KERNEL(times_zero) {
    FILL(float);
    // CHECK: :[[@LINE+2]]:{{.*}} error: thread 0 reads row[63], which nothing has written, and it reaches a global store [uninitialized]
    // CHECK: :[[@LINE+2]]:{{.*}} note: the value reaches a global store here
    float product = row[63 - T] * (T < 4 ? 0.F : 1.F);
    ((float *)data)[T] = product;
}

KERNEL(as_an_index) {
    FILL(unsigned);
    // CHECK: :[[@LINE+1]]:{{.*}} error: {{.*}} reaches an address [uninitialized]
    data[row[63 - T]] = 1;
}

KERNEL(as_a_condition) {
    FILL(unsigned);
    // CHECK: :[[@LINE+1]]:{{.*}} error: {{.*}} reaches a branch [uninitialized]
    if (row[63 - T] == 3)
        data[T] = 1;
}

KERNEL(copied_and_shuffled) {
    __shared__ unsigned copy[64];
    FILL(unsigned);
    // CHECK: :[[@LINE+1]]:{{.*}} error: {{.*}} reads row[6{{[0-3]}}], {{.*}}[uninitialized]
    copy[T] = row[63 - T];
    __syncthreads();
    unsigned other = __nvvm_shfl_sync_down_i32(~0U, (int)copy[T ^ 1], 1, 31);
    if (T == 0)
        data[0] = other;
}

KERNEL(summed_in_place) {
    FILL(float);
    if (T < 32)
        // CHECK: :[[@LINE+1]]:{{.*}} error: {{.*}} reads row[6{{[0-3]}}], {{.*}}[uninitialized]
        row[T] = row[T + 32] + 1;
    __syncthreads();
    ((float *)data)[T] = row[T % 32];
}

KERNEL(largest_in_place) {
    FILL(int);
    if (T < 32)
        // CHECK: :[[@LINE+1]]:{{.*}} error: {{.*}} reads row[6{{[0-3]}}], {{.*}}[uninitialized]
        row[T] = row[T + 32] > 3 ? row[T + 32] : 3;
    __syncthreads();
    data[T] = row[T % 32];
}

KERNEL(integer_summed_in_place) {
    FILL(int);
    if (T < 32)
        // CHECK: :[[@LINE+1]]:{{.*}} error: {{.*}} reads row[6{{[0-3]}}], {{.*}}[uninitialized]
        row[T] = row[T + 32] + 7;
    __syncthreads();
    data[T] = row[T % 32];
}

KERNEL(flagged_in_place) {
    FILL(int);
    if (T < 32)
        // CHECK: :[[@LINE+1]]:{{.*}} error: {{.*}} reads row[6{{[0-3]}}], {{.*}}[uninitialized]
        row[T] = row[T + 32] > 3 ? 9 : 5;
    __syncthreads();
    data[T] = row[T % 32];
}

KERNEL(largest_of_halves) {
    FILL(unsigned short);
    // CHECK: :[[@LINE+1]]:{{.*}} error: {{.*}} reads row[63], {{.*}}[uninitialized]
    unsigned short most = row[63 - T];
    asm("max.f16 %0, %0, %1;" : "+h"(most) : "h"((unsigned short)0x3c00));
    data[T] = most;
}

KERNEL(largest_in_a_warp) {
    FILL(int);
    // CHECK: :[[@LINE+1]]:{{.*}} error: {{.*}} reads row[6{{[0-3]}}], {{.*}}[uninitialized]
    int most = row[63 - T];
    asm volatile("redux.sync.max.s32 %0, %0, -1;" : "+r"(most));
    data[T] = most;
}

KERNEL(counted_up_from_nothing) {
    __shared__ unsigned total;
    REPAIR(if (T == 0) total = 0; __syncthreads());
    // CHECK: :[[@LINE+2]]:{{.*}} error: {{.*}} reads total[0], {{.*}}[uninitialized]
    // CHECK: help: clear it first
    __atomic_fetch_add(&total, data[T], __ATOMIC_RELAXED);
    __syncthreads();
    data[T] = total;
}

KERNEL(written_for_some_data) {
    __shared__ unsigned row[64];
    REPAIR(row[T] = 0);
    if ((int)data[T] > 0)
        row[T] = T;
    __syncthreads();
    // CHECK: :[[@LINE+2]]:{{.*}} warning: {{.*}} reads row[{{[0-9]+}}], {{.*}}[uninitialized]
    // CHECK: note: in 'written_for_some_data' {{.*}} and made-up inputs
    data[T] = row[63 - T];
}

KERNEL(promised_one_writer) {
    __shared__ unsigned winner;
    if (data[T] == 0)
        winner = T;
    __syncthreads();
    data[T] = winner;
}

KERNEL(written_in_a_grid_stride) {
    __shared__ unsigned row[64];
    REPAIR(row[T] = 0);
    for (unsigned i = blockIdx.x * 64 + T; i < 100; i += gridDim.x * 64)
        row[T / 2 * 2 + T % 2] = i < 60 ? i : *(volatile unsigned *)&row[T];
    // CHECK: :[[@LINE-1]]:{{.*}} warning: thread 60 reads row[60], {{.*}}[uninitialized]
    data[T] = row[T];
}

KERNEL(discarded_by_a_select) {
    FILL_SOME(unsigned);
    unsigned value = *(volatile unsigned *)&row[63 - T];
    data[T] = T < 4 ? 0 : value;
}

KERNEL(discarded_by_a_mask) {
    FILL_SOME(unsigned);
    unsigned mask = 0;
    asm("shr.s32 %0, %1, 31;" : "=r"(mask) : "r"(3 - T));
    data[T] = row[63 - T] & mask;
}

KERNEL(discarded_by_the_first_test) {
    FILL_SOME(unsigned);
    unsigned value = *(volatile unsigned *)&row[63 - T];
    if ((T >= 4) & (value > 9))
        data[T] = 1;
}

KERNEL(part_of_a_word) {
    __shared__ __align__(4) unsigned char bytes[256];
    bytes[4 * T] = (unsigned char)T;
    __syncthreads();
    data[T] = ((volatile unsigned *)bytes)[63 - T] & 255;
}

KERNEL(scattered_by_data) {
    __shared__ unsigned row[64];
    row[data[T] % 64] = T;
    __syncthreads();
    data[T] = row[T];
}
