// A size that is made up may be larger than the kernel allows.
// RUN: %to-ptx %s -o %t.ptx
// RUN: %simulate --block=128 %t.ptx | FileCheck %s --check-prefix=GUESSED --implicit-check-not='[race]'
// RUN: %quiet --kernel=rows --block=128 --args=ptr,8 %t.ptx
// RUN: %simulate --kernel=members --block=128 --args=ptr,34 %t.ptx | FileCheck %s --check-prefix=LONG
// RUN: %simulate --kernel=rows --block=128 --args=ptr,10 %t.ptx | FileCheck %s --check-prefix=GIVEN
#include "ordering.h"

extern "C" __global__ void rows(unsigned *data, unsigned width) {
    __shared__ unsigned pool[256];
    if (T % 32 < width) {
        pool[T / 32 * 8 + T % 32] = data[T];
        // GIVEN: error: {{.*}}pool[{{8|9}}]{{.*}}[race]
        SYNC_WARP(3U << (T & 30));
        data[T] = pool[T / 32 * 8 + (T % 32 ^ 1)];
    }
}

extern "C" __global__ void pairs(unsigned *data, unsigned count) {
    __shared__ unsigned row[128];
    if (T < count) {
        row[T] = data[T];
        // GUESSED: :[[@LINE+1]]:{{.*}} warning: {{.*}}[race]
        data[T] = row[T ^ 1];
    }
}

struct candidates {
    unsigned of_blocks[32], of_warps[32];
};

// Only the struct says that there are at most 32 blocks, so a guess of more gets a warning.
extern "C" __global__ void members(unsigned *data, unsigned blocks) {
    __shared__ candidates best;
    if (T % 32 == 0)
        best.of_warps[T / 32] = data[T];
    __syncthreads();
    data[T] = best.of_warps[T % 4];
    if (T < blocks)
        // GUESSED: :[[@LINE+2]]:{{.*}} warning: data race on best[32] [race]
        // LONG: :[[@LINE+1]]:{{.*}} error: {{.*}}best[{{32|33}}]{{.*}}[race]
        best.of_blocks[T] = data[T + 128];
    __syncthreads();
    data[T + 128] = best.of_blocks[T % 2];
}

extern "C" __global__ void one_member(unsigned *data, unsigned blocks) {
    __shared__ candidates best;
    if (T % 32 == 0)
        best.of_blocks[T / 32] = data[T];
    __syncthreads();
    data[T] = best.of_blocks[T % 4];
    if (T < blocks)
        // GUESSED: :[[@LINE+1]]:{{.*}} warning: data race on best[{{[0-3]}}] [race]
        best.of_blocks[T] = data[T + 128];
    __syncthreads();
    data[T + 128] = best.of_blocks[T % 2];
}

// A small size would skip the second round, and no size moves the read.
extern "C" __global__ void rounds(unsigned *data, unsigned count) {
    __shared__ unsigned pivot;
    for (unsigned round = 1; round < count; round++) {
        if (T == 0)
            pivot = data[round];
        __syncthreads();
        if (T < count)
            // GUESSED: :[[@LINE+1]]:{{.*}} warning: data race on pivot[0] [race]
            data[round * 128 + T] = pivot;
    }
}
