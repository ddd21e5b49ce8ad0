// Correct kernels that look like races.
// RUN: %to-ptx %s -o %t.ptx
// RUN: %assembles %t.ptx
// RUN: %quiet --block=128 --args=ptr %t.ptx
// RUN: %to-ptx -O0 %s -o %t.O0.ptx
// RUN: %quiet --block=128 --args=ptr %t.O0.ptx
#include "ordering.h"

KERNEL(all_store_one_value_and_read_it) {
    __shared__ volatile unsigned size;
    size = data[0];
    data[T + 1] = size;
}

KERNEL(neighbouring_bytes) {
    __shared__ volatile unsigned char bytes[128];
    bytes[T] = T;
    data[T] = bytes[T];
}

KERNEL(order_is_transitive) {
    __shared__ unsigned row[128];
    row[T] = data[T];
    SYNC_WARP(3U << (T & 30));
    SYNC_WARP(5U << (T & 29));
    data[T] = row[T ^ 3];
}

KERNEL(producer_and_consumer) {
    __shared__ unsigned row[64];
    for (unsigned round = 0; round < 3; round++) {
        if (T < 64) {
            row[T] = data[round * 64 + T];
            ARRIVE_SOME(1, 128);
            SYNC_SOME(2, 128);
        } else {
            SYNC_SOME(1, 128);
            data[round * 64 + T + 512] = row[127 - T];
            ARRIVE_SOME(2, 128);
        }
    }
}

KERNEL(writer_exits) {
    __shared__ unsigned row[128];
    row[T] = data[T];
    if (T >= 48)
        return;
    __syncthreads();
    data[T] = row[127 - T];
}

KERNEL(load_seeds_compare_and_swap) {
    __shared__ int product;
    product = 1;
    __syncthreads();
    int seen = product, assumed = 0;
    do {
        assumed = seen;
        seen = __nvvm_atom_cas_gen_i(&product, assumed, assumed * 3);
    } while (seen != assumed);
    __syncthreads();
    data[T] = product;
}

KERNEL(load_spares_an_atomic) {
    __shared__ int most;
    most = 0;
    __syncthreads();
    if ((int)T > most)
        __nvvm_atom_max_gen_i(&most, (int)T);
    __syncthreads();
    data[T] = most;
}

KERNEL(load_spares_an_addition_that_is_tested) {
    __shared__ int taken;
    taken = 0;
    __syncthreads();
    if (taken < 100 && __nvvm_atom_add_gen_i(&taken, 1) < 100)
        data[T] = 1;
}

KERNEL(each_warp_initialises_one_mbarrier) {
    __shared__ Mbarrier done;
    if (T % 32 == 0)
        INIT(&done, blockDim.x);
    __syncthreads();
    ARRIVE(&done);
    WAIT(&done, 0);
}

KERNEL(volatile_flag_after_a_fence) {
    __shared__ unsigned message;
    __shared__ volatile unsigned flag;
    flag = 0;
    __syncthreads();
    if (T == 1) {
        message = data[0];
        FENCE();
        flag = 1;
        return;
    }
    while (!flag) {
    }
    FENCE();
    data[T + 1] = message;
}

KERNEL(lock_among_lanes) {
    __shared__ int lock;
    __shared__ unsigned total;
    lock = 0;
    total = 0;
    __syncthreads();
    while (__nvvm_atom_cas_gen_i(&lock, 0, 1)) {
    }
    FENCE();
    total = 3 * total + T;
    FENCE();
    __nvvm_atom_xchg_gen_i(&lock, 0);
    __syncthreads();
    data[T] = total;
}

KERNEL(spare_element_that_nothing_reads) {
    __shared__ unsigned row[65];
    row[T % 2 ? T / 2 : 64] = T;
    __syncthreads();
    data[T] = row[T / 2];
}

KERNEL(address_from_data) {
    __shared__ unsigned row[128];
    row[T] = 0;
    __syncthreads();
    row[data[T] % 128] = T;
    __syncthreads();
    data[T] = row[T];
}

KERNEL(copies_of_the_same_bytes) {
    __shared__ unsigned row[100];
    unsigned clamped = T < 100 ? T : 99;
    COPY(&row[clamped], data + clamped);
    COMMIT();
    WAIT_GROUPS(0);
    data[T + 128] = row[clamped];
}

KERNEL(copies_tracked_by_an_mbarrier) {
    __shared__ unsigned row[128];
    __shared__ Mbarrier full;
    SET_UP(&full, 128);
    COPY(&row[T], data + T);
    PTX("cp.async.mbarrier.arrive.noinc.shared.b64 [%0];", "r"(AT(&full)));
    WAIT(&full, 0);
    data[T + 128] = row[127 - T];
}
