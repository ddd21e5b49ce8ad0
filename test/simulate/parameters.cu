// Kernels whose arguments follow from one another, as the parameters of CUTLASS's do.
// RUN: %to-ptx %s -o %t.ptx && %to-ptx -DREPAIRED %s -o %t.repaired.ptx
// RUN: %simulate %t.ptx | FileCheck %s --implicit-check-not=error: --implicit-check-not=deadlock --implicit-check-not=rows
// RUN: %quiet %t.repaired.ptx
// RUN: %simulate --format=json %t.repaired.ptx | grep -c '"complete"' | grep -x 2
#include "ordering.h"

#define BOUNDED(name, ...)                                                                         \
    extern "C" __global__ void __attribute__((launch_bounds(64))) name(unsigned *data, __VA_ARGS__)

// CHECK: warning: data race on {{.*}}tiles
// CHECK: note: in 'expects_an_argument'
BOUNDED(expects_an_argument, const void *map, unsigned bytes) {
    __shared__ __align__(128) unsigned tiles[5][64];
    __shared__ Mbarrier full;
    SET_UP(&full, 1);
    if (T == 0) {
        EXPECT(&full, bytes);
        for (int i = 0; i < 5; i++)
            PTX("cp.async.bulk.tensor.2d.shared::cluster.global.mbarrier::complete_tx::bytes [%0], "
                "[%1, {0, 0}], [%2];",
                "r"(AT(tiles[i])), "l"(map), "r"(AT(&full)));
    }
    WAIT(&full, 0);
    data[T] = tiles[1][T % 4];
    REPAIR(__syncthreads());
    tiles[1][T] = T;
}

// CHECK: warning: data race on row
// CHECK: note: in 'factor_behind_a_pointer'
BOUNDED(factor_behind_a_pointer, const float *beta) {
    __shared__ unsigned row[64];
    if (*beta != 0)
        return;
    row[T] = data[T];
    REPAIR(__syncthreads());
    data[T] = row[63 - T];
}

// The host passes the reciprocal of 32, so that each warp keeps to its own row.
BOUNDED(divides_by_a_reciprocal, unsigned reciprocal) {
    __shared__ unsigned rows[2][32];
    rows[T / 32][T % 32] = data[T];
    SYNC_WARP(~0U);
    data[T] = rows[__nvvm_mulhi_ui(T, reciprocal)][31 - (T % 32)];
}
