// A launch that asks for too much is shown where its dynamic array is declared.
// RUN: %bare-clang -O2 -gline-tables-only -S %s -o %t.ptx
// RUN: not %smemfix check --block=1 --dynamic-bytes=300000 %t.ptx 2>&1 | FileCheck %s

// CHECK-DAG: cu:[[# @LINE + 1]]:25: error: 300000 dynamic {{.*}} [over-budget]
extern __shared__ float row[];

__global__ void outside(int i) {
    row[i] = 1;
}

__global__ void inside(int i) {
    // Not __shared__ row.
    // CHECK-DAG: cu:[[# @LINE + 1]]:29: error: 300000 dynamic {{.*}} [over-budget]
    extern __shared__ float row[]; // NOLINT(readability-redundant-declaration)
    row[i] = 2;
}
