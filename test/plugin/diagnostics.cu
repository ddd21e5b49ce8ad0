// Findings are clang's own diagnostics, at the source line.
// RUN: not %bare-clang-plugin -O0 -gline-tables-only -Rpass=smemfix -S %s -o %t.ptx 2>%t.log
// RUN: FileCheck %s < %t.log
// RUN: not %bare-clang-plugin -O2 -gline-tables-only -Rpass=smemfix -S %s -o %t.ptx 2>%t.log
// RUN: FileCheck %s < %t.log

// Without line tables they are at the function, and notes are silent unless asked for.
// RUN: not %bare-clang-plugin -O2 -S %s -o %t.ptx 2>&1 | FileCheck %s --check-prefix=BARE
// BARE-NOT: remark
// BARE: diagnostics.cu:[[#@LINE+6]]:{{[0-9]+}}: warning:
// BARE: diagnostics.cu:[[#@LINE+5]]:{{[0-9]+}}: error:
// RUN: env SMEMFIX_OPTIONS=disable=out-of-bounds %bare-clang-plugin -O2 -S %s -o %t.ptx

extern __shared__ float dyn[];

__global__ void kernel(double *out, int n) {
    __shared__ int tile[8];
    auto *doubles = reinterpret_cast<double *>(dyn + n);
    // CHECK: diagnostics.cu:[[#@LINE+2]]:{{[0-9]+}}: remark: 'dyn' is aligned to 4
    // CHECK: diagnostics.cu:[[#@LINE+1]]:{{[0-9]+}}: warning: {{.*}} [misaligned-offset]
    out[0] = doubles[threadIdx.x];
    int *past = tile + 8;
    // CHECK: diagnostics.cu:[[#@LINE+2]]:{{[0-9]+}}: error: {{.*}} of 'tile', which has
    // CHECK: help: correct the index
    *past = 1;
}
