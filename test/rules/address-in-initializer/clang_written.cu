// A table that is written cannot be repaired, so the plugin stops the build and says where.
// RUN: not %bare-clang-plugin -O0 -S %s -o %t.ptx 2>&1 | FileCheck %s

// CHECK: clang_written.cu:[[#@LINE+1]]:{{[0-9]+}}: error: the address of the shared variable
extern "C" __global__ void kernel(int **out) {
    __shared__ int tile[32];
    static int *latest = tile;
    out[0] = latest;
    latest = out[1];
}
