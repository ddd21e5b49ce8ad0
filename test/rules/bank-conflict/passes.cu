// Passes for each line, and the padding that removes a conflict. test/gpu has them counted by ncu.
// RUN: %to-ptx %s -o %t.ptx && %to-ptx -DREPAIRED %s -o %t.repaired.ptx
// RUN: %simulate --block=32 %t.ptx | FileCheck %s --implicit-check-not='[bank-conflict]'
// RUN: %simulate --block=32 %t.repaired.ptx | not grep bank-conflict
#include "ordering.h"

#define LOAD(shape, registers, pointer)                                                            \
    PTX("{ .reg .b32 a, b, c, d; " shape " " registers ", [%0]; }", "r"(AT(pointer)))

KERNEL(column) {
    __shared__ volatile unsigned tile[32][FAULTY_OR(32, 33)];
    for (unsigned i = 0; i < 4; i++)
        // CHECK: :[[@LINE+3]]:{{.*}} note: bank conflict on 'tile': this store takes 32 passes, where 1 would do [bank-conflict]
        // CHECK-NEXT: over the whole run, 128 passes where 4 would do
        // CHECK: help: rows are 128 bytes apart; padding each by 4, to 132, removes it
        tile[T][i] = i;
}

KERNEL(column_of_doubles) {
    __shared__ volatile double tile[32][FAULTY_OR(8, 9)];
    // CHECK: :[[@LINE+2]]:{{.*}} note: {{.*}}16 passes{{.*}} 2 would do{{.*}}[bank-conflict]
    // CHECK: help: {{.*}}padding each by 8, to 72
    tile[T][0] = 1;
}

KERNEL(rows_of_a_matrix) {
    __shared__ __align__(16) unsigned short tile[16][FAULTY_OR(64, 72)];
    // CHECK: :[[@LINE+2]]:{{.*}} note: {{.*}}32 passes{{.*}} 4 would do{{.*}}[bank-conflict]
    // CHECK: help: {{.*}}padding each by 16, to 144
    LOAD("ldmatrix.sync.aligned.m8n8.x4.shared.b16", "{a, b, c, d}", &tile[T % 16][T / 16 * 8]);
}

KERNEL(pairs_of_lanes) {
    __shared__ __align__(16) unsigned row[128];
    // CHECK: :[[@LINE+1]]:{{.*}} note: {{.*}}4 passes{{.*}} 2 would do{{.*}}[bank-conflict]
    LOAD("ld.shared.v4.b32", "{a, b, c, d}", &row[T / 2 * FAULTY_OR(8, 4)]);
}

KERNEL(eight_lanes_to_a_row) {
    __shared__ volatile unsigned tile[4][FAULTY_OR(32, 40)];
    // CHECK: :[[@LINE+2]]:{{.*}} note: {{.*}}4 passes{{.*}}[bank-conflict]
    // CHECK: help: {{.*}}padding each by 32, to 160
    tile[T / 8][T % 8] = T;
}

KERNEL(stride_within_a_row) {
    __shared__ volatile unsigned row[64];
    // CHECK: :[[@LINE+2]]:{{.*}} note: {{.*}}2 passes{{.*}}[bank-conflict]
    // CHECK: help: {{.*}}neighbouring words
    row[T * FAULTY_OR(2, 1)] = T;
}

KERNEL(no_conflict) {
    __shared__ __align__(16) volatile unsigned row[1024];
    __shared__ volatile unsigned char bytes[32];
    bytes[T] = T;
    LOAD("ld.shared.b32", "a", &row[7]);
    LOAD("ld.shared.v4.b32", "{a, b, c, d}", &row[T * 4]);
    LOAD("ld.shared.b32", "a", &row[T * 32 + (T ^ 5)]);
    LOAD("ld.shared.b32", "a", &row[data[T] % 32 * 32]);
}
