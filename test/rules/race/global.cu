// Races in global memory, within a block and between blocks, with one job and with four.
// RUN: %to-ptx %s -o %t.ptx && %to-ptx -DREPAIRED %s -o %t.repaired.ptx
// RUN: %assembles %t.repaired.ptx
// RUN: %python %S/Inputs/run_each.py %t.ptx 1 | FileCheck %s --implicit-check-not='[race]'
// RUN: %python %S/Inputs/run_each.py %t.ptx 4 | FileCheck %s --implicit-check-not='[race]'
// RUN: %python %S/Inputs/run_each.py %t.repaired.ptx 4 | FileCheck %s --check-prefix=QUIET --implicit-check-not='[race]'
// QUIET: all_store_one_value {'own-value': 1, 'same-value': 2}
// QUIET: last_block_sums {'unfenced-reader': 1}
// QUIET: opened_by_the_last_block {'unfenced-reader': 1}
#include "ordering.h"

#define B blockIdx.x
#define FENCE_GRID() PTX("fence.acq_rel.gpu;")
#define PUT(kind, at, value) PTX("st." kind ".u32 [%0], %1;", "l"(at), "r"(value))
#define AWAIT(kind, at, value)                                                                     \
    PTX("{ .reg .pred p; .reg .u32 v; again: ld." kind ".u32 v, [%0]; setp.lt.u32 p, v, %1; "      \
        "@p bra again; }",                                                                         \
        "l"(at), "r"(value))

KERNEL(within_a_block) {
    unsigned *own = data + B * 128;
    own[T] = T + 1;
    REPAIR(__syncthreads());
    // CHECK: :[[@LINE+1]]:{{.*}} error: data race on byte {{.*}}[race]
    own[64 + T] = own[63 - T];
}

KERNEL(block_index_left_out) {
    // CHECK: :[[@LINE+2]]:{{.*}} error: data race on byte 0 of {{.*}}[race]
    // CHECK: a thread of another block writes it
    data[FAULTY_OR(0, B * 64) + T] = B + 1;
}

KERNEL(neighbouring_block) {
    unsigned next = data[FAULTY_OR(0, 1024) + B * 64 + 64];
    // CHECK: :[[@LINE+1]]:{{.*}} error: data race on byte 256 of {{.*}}[race]
    data[B * 64 + T] = next + 1;
}

KERNEL(lost_update) {
    if (T == 0)
        // CHECK: :[[@LINE+2]]:{{.*}} error: data race on byte 0 of {{.*}}[race]
        // CHECK: help: {{.*}}use an atomic
        (void)FAULTY_OR(data[0] += 3, __nvvm_atom_add_gen_i((int *)data, 3));
}

KERNEL(atomic_for_one_block) {
    // CHECK: :[[@LINE+2]]:{{.*}} error: data race on byte 0 of {{.*}}[race]
    // CHECK: help: the scope
    PTX("red.relaxed.cta.add.u32 [%0], 1;", "l"(data + FAULTY_OR(0, B)));
}

// The last block reads with no fence of its own, and clears the counter with a plain store.
KERNEL(last_block_sums) {
    __shared__ bool is_last;
    data[64 + B * 64 + T] = T + 1;
    __syncthreads();
    if (T == 0) {
        REPAIR(FENCE_GRID());
        is_last = __nvvm_atom_add_gen_i((int *)data, 1) == 7;
    }
    __syncthreads();
    unsigned sum = 0;
#pragma nounroll
    for (unsigned i = 0; is_last && i < 8; i++)
        // CHECK: :[[@LINE+1]]:{{.*}} error: data race on byte 256 of {{.*}}[race]
        sum += data[64 + i * 64 + T];
    if (is_last)
        data[1024 + T] = sum;
    if (is_last && T == 0)
        data[0] = 0;
}

// Each thread runs its own fence, and none follows the barrier.
KERNEL(fences_before_the_barrier) {
    data[64 + B * 64 + T] = T + 1;
    REPAIR(PTX("membar.gl;"));
    __syncthreads();
    if (T == 0 && __nvvm_atom_add_gen_i((int *)data, 1) == 7)
#pragma nounroll
        for (unsigned i = 0; i < 8; i++)
            // CHECK: :[[@LINE+1]]:{{.*}} error: data race on byte 508 of {{.*}}[race]
            data[1024 + i] = data[64 + i * 64 + 63];
}

KERNEL(released_before_the_block_is_done) {
    data[64 + B * 64 + T] = T + 1;
    REPAIR(__syncthreads());
    if (T == 0) {
        PUT("release.gpu", data + B + 1, 1);
        AWAIT("acquire.gpu", data + B, B ? 1 : 0);
    }
    __syncthreads();
    // CHECK: :[[@LINE+1]]:{{.*}} error: data race on byte 384 of {{.*}}[race]
    data[1024 + B * 64 + T] = B ? data[B * 64 + T] : 0;
}

// Each block reads what the first has stored, so the order must be transitive.
KERNEL(semaphore) {
    if (T == 0)
        AWAIT("relaxed.gpu", data, B);
    FENCE();
    REPAIR(FENCE_GRID());
    __syncthreads();
    // CHECK: :[[@LINE+1]]:{{.*}} error: data race on byte 256 of {{.*}}[race]
    data[64 + B * 64 + T] = data[64 + T] + 1;
    __syncthreads();
    if (T == 0)
        PUT("release.gpu", data, B + 1);
}

KERNEL(grid_barriers) {
#pragma nounroll
    for (unsigned round = 0; round < 6; round++) {
        unsigned *from = data + 64 + round % 2 * 512, *to = data + 64 + (round + 1) % 2 * 512;
        // CHECK: :[[@LINE+1]]:{{.*}} error: data race on byte {{.*}}[race]
        to[B * 64 + T] = from[(B + 1) % 8 * 64 + T] + 1;
        __syncthreads();
        if (T == 0) {
            PTX("red.release.gpu.add.u32 [%0], 1;", "l"(data));
            AWAIT("acquire.gpu", data, 8 * (round + 1));
        }
        REPAIR(__syncthreads());
    }
}

KERNEL(lock) {
    if (T % 32)
        return;
    while (__nvvm_atom_cas_gen_i((int *)data, 0, 1)) {
    }
    FENCE_GRID();
    // CHECK: :[[@LINE+1]]:{{.*}} error: data race on byte 4 of {{.*}}[race]
    data[1] = 3 * data[1] + 1;
    REPAIR(FENCE_GRID());
    __nvvm_atom_xchg_gen_i((int *)data, 0);
}

KERNEL(all_store_one_value) {
    data[0] = 7;
    data[64 + T] = T + 1;
    data[1024 + B * 64 + T] = *(volatile unsigned *)(data + 64 + T);
}

KERNEL(bytes_of_one_word) {
    ((unsigned char *)data)[T * 8 + B] = B + 1;
}

// Each block moves its items into the room of the one before, whose flag says that it has them.
KERNEL(compaction_in_place) {
    unsigned item = data[128 + B * 64 + T];
    __syncthreads();
    if (T == 0) {
        PUT("relaxed.gpu", data + B + 1, item + 1);
        REPAIR(AWAIT("relaxed.gpu", data + B, B ? 1 : 0));
    }
    __syncthreads();
    // CHECK: :[[@LINE+1]]:{{.*}} error: data race on byte 512 of {{.*}}[race]
    data[64 + B * 64 + T] = item + 1;
}

// The last block to arrive opens the barrier with no second fence.
KERNEL(opened_by_the_last_block) {
    data[64 + B * 64 + T] = T + 1;
    __syncthreads();
    if (T == 0) {
        REPAIR(PTX("membar.gl;"));
        if (__nvvm_atom_add_gen_i((int *)data, 1) == 7)
            PUT("volatile", data + 1, 1);
        AWAIT("volatile", data + 1, 1);
        PTX("membar.gl;");
    }
    __syncthreads();
    // CHECK: :[[@LINE+1]]:{{.*}} error: data race on byte 256 of {{.*}}[race]
    data[1024 + B * 64 + T] = data[64 + (B + 1) % 8 * 64 + T];
}

// Each later block finds its own value there, but may have come before the first store.
KERNEL(cleared_by_the_first_block) {
    if (B + T == 0)
        data[FAULTY_OR(0, 1)] = 7;
    __syncthreads();
    if (T == 5)
        // CHECK: :[[@LINE+1]]:{{.*}} error: data race on byte 0 of {{.*}}[race]
        data[0] = 1;
}

// One lane reads the flag for its warp.
KERNEL(told_by_a_shuffle) {
    if (B == 0) {
        // CHECK: :[[@LINE+1]]:{{.*}} error: data race on byte 256 of {{.*}}[race]
        data[64 + T] = T + 1;
        __syncthreads();
        if (T == 0)
            PUT("release.gpu", data, 1);
        return;
    }
    int is_ready = 0;
    while (!is_ready)
        is_ready = __nvvm_shfl_sync_idx_i32(~0U, T % 32 ? 0 : *(volatile int *)data, 0, 31);
    REPAIR(FENCE_GRID());
    data[1024 + B * 64 + T] = data[64 + T];
}

// The second warp knows of the earlier stores, its own block's too, only through the copy.
KERNEL(overwritten_after_a_copy) {
    __shared__ unsigned row[32];
    __shared__ Mbarrier full;
    SET_UP(&full, 32);
    unsigned *at = data + 64 + T % 32;
    if (T < 32 && B == T / 16) {
        *at = T + 1;
        PTX("red.release.gpu.add.u32 [%0], 1;", "l"(data));
    }
    if (B != 1)
        return;
    if (T < 32) {
        AWAIT("acquire.gpu", data, 32);
        COPY(row + T, at + FAULTY_OR(32, 0));
        PTX("cp.async.mbarrier.arrive.noinc.shared.b64 [%0];", "r"(AT(&full)));
    } else {
        WAIT(&full, 0);
        // CHECK: :[[@LINE+1]]:{{.*}} error: data race on byte {{.*}}[race]
        *at = row[T - 32] + 100;
    }
}
