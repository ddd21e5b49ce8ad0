// What wgmma and TMA touch, by their descriptors and tensor maps.
// RUN: %to-ptx %s -o %t.ptx && %to-ptx -DREPAIRED %s -o %t.repaired.ptx
// RUN: %assembles %t.ptx
// RUN: %simulate --block=128 '--args=tensormap(box=64x64,element=2,swizzle=128)' %t.ptx | FileCheck %s --implicit-check-not='[race]'
// RUN: %quiet --block=128 '--args=tensormap(box=64x64,element=2,swizzle=128)' %t.repaired.ptx
// Without the tensor map, one is made up.
// RUN: %quiet --block=128 %t.repaired.ptx
#include "ordering.h"

enum : unsigned long { PLAIN = 0, SWIZZLE_128 = 1UL << 62 };

#define DESCRIBE(tile, leading, stride, mode)                                                      \
    (AT(tile) / 16 | (leading) / 16UL << 16 | (stride) / 16UL << 32 | (mode))
#define MULTIPLY(a, b, transposes_b)                                                               \
    PTX("{ .reg .f32 d<4>; wgmma.fence.sync.aligned; "                                             \
        "wgmma.mma_async.sync.aligned.m64n8k16.f32.f16.f16 {d0, d1, d2, d3}, %0, %1, 0, 1, 1, 0, " \
        "%2; wgmma.commit_group.sync.aligned; }",                                                  \
        "l"(a), "l"(b), "n"(transposes_b))
#define WAIT_PRODUCTS(pending) PTX("wgmma.wait_group.sync.aligned %0;", "n"(pending))
#define LOAD_BOX(tile, mbarrier)                                                                   \
    PTX("cp.async.bulk.tensor.2d.shared::cluster.global.mbarrier::complete_tx::bytes "             \
        "[%0], [%1, {0, 0}], [%2];",                                                               \
        "r"(AT(tile)), "l"(data), "r"(AT(mbarrier)))

// In row 1 the swizzle swaps the first two units, and in row 2 it moves them to the next two.
KERNEL(swizzled_rows) {
    __shared__ __align__(1024) volatile unsigned char tile[64][128];
    MULTIPLY(DESCRIBE(tile, 16, 1024, SWIZZLE_128), DESCRIBE(tile, 16, 1024, SWIZZLE_128), 0);
    if (T == 0)
        // CHECK: :[[@LINE+2]]:{{.*}} error: {{.*}}[race]
        // CHECK: wgmma.mma_async of thread 96, in another warp, reads
        tile[58][FAULTY_OR(32, 31)] = 1;
    WAIT_PRODUCTS(0);
}

KERNEL(transposed_columns) {
    __shared__ __align__(128) volatile unsigned char a[2048], b[1024];
    MULTIPLY(DESCRIBE(a, 128, 256, PLAIN), DESCRIBE(b, 512, 128, PLAIN), 1);
    if (T == 0)
        // CHECK: :[[@LINE+2]]:{{.*}} error: {{.*}}[race]
        // CHECK: wgmma.wait_group 0
        b[FAULTY_OR(639, 640)] = 1;
    WAIT_PRODUCTS(0);
}

// One thread's wait speaks for the warpgroup.
KERNEL(stage_refilled_under_a_product) {
    __shared__ __align__(1024) unsigned char tile[8192];
    __shared__ Mbarrier full;
    SET_UP(&full, 1);
    for (unsigned round = 0; round < 2; round++) {
        if (T == 0) {
            EXPECT(&full, 8192);
            // CHECK: :[[@LINE+2]]:{{.*}} error: {{.*}}[race]
            // CHECK: one group fewer pending
            LOAD_BOX(tile, &full);
        }
        WAIT(&full, round);
        MULTIPLY(DESCRIBE(tile, 16, 1024, SWIZZLE_128), DESCRIBE(tile, 16, 1024, SWIZZLE_128), 0);
        WAIT_PRODUCTS(FAULTY_OR(1, 0));
    }
    WAIT_PRODUCTS(0);
}

KERNEL(end_of_a_box) {
    __shared__ __align__(1024) volatile unsigned char pool[8208];
    __shared__ Mbarrier full;
    SET_UP(&full, 1);
    if (T == 0) {
        EXPECT(&full, 8192);
        LOAD_BOX(pool, &full);
        // CHECK: :[[@LINE+1]]:{{.*}} error: data race on pool[8191] [race]
        pool[FAULTY_OR(8191, 8192)] = 1;
    }
    WAIT(&full, 0);
}
