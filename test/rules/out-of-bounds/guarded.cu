// Correct kernels, in which something other than a plain branch keeps an access from happening.
// RUN: %bare-clang-plugin -O0 -Werror -S %s -o %t.ptx
// RUN: %bare-clang-plugin -O2 -Werror -S %s -o %t.ptx
// RUN: not %bare-clang-plugin -O2 -DFAULTY -S %s -o %t.ptx 2>&1 | FileCheck %s
// CHECK: error: {{.*}} reaches 4 bytes at offset 32
// CHECK-NEXT: called from 'callsUnderAGuard(int)'
// CHECK: 1 error generated

extern __shared__ __attribute__((aligned(16))) float dyn[];

__global__ void branchesInAssembly(int count) {
    __shared__ float tile[8];
    asm volatile("{ .reg .pred p; setp.le.s32 p, %1, 8; @p bra over; st.u32 [%0], 0; over: }"
                 :
                 : "l"(tile + 8), "r"(count));
}

__global__ void dispatchesByRemainder() {
    __shared__ __attribute__((aligned(8))) int words[514];
    const int i = (2 * static_cast<int>(threadIdx.x)) + 1;
    if (i % 2 == 0)
        *reinterpret_cast<long long *>(words + i) = 0;
}

static __device__ void clearNinth() {
    __shared__ int few[8];
    int *ninth = few + 8;
    *ninth = 0;
}

__global__ void callsUnderAGuard(int count) {
#ifdef FAULTY
    clearNinth();
#endif
    if (count > 8)
        clearNinth();
}

__global__ void assumesItsArgument(int count) {
    __builtin_assume(count % 2 == 0);
    *reinterpret_cast<double *>(dyn + count) = 0;
}

__global__ void checksItsArgument(int count) {
    if (count & 1)
        asm volatile("trap;");
    *reinterpret_cast<double *>(dyn + count) = 0;
}
