// clang needs no plugin under exec. Its driver compiles a single job in its own process.
// RUN: %smemfix exec -- %bare-clang -O2 -S %s -o - 2>%t.log | FileCheck %s
// RUN: FileCheck %s --check-prefix=LOG < %t.log
// CHECK:     .extern .shared .align 16 .b8 first[];
// CHECK-NOT: second
// CHECK:     st.global.b32 [{{.*}}], 2;
// LOG: clang.cu: note: 'second' and 'first' {{.*}} [dynamic-alias]
// LOG-NEXT: repaired with 'first' in its place

// Through ptxas too, the cubin is that of the corrected source, and nothing is found twice.
// RUN: %bare-clang -O2 -c -Dsecond=first %s -o %t.correct
// RUN: %smemfix exec -- %bare-clang -O2 -c %s -o %t.repaired 2>&1 | FileCheck %s --check-prefix=LOG --implicit-check-not=alias
// RUN: cmp %t.correct %t.repaired
// RUN: %smemfix exec -- %bare-clang -O2 -c -Dsecond=first %s -o %t.same && cmp %t.correct %t.same

extern __shared__ __attribute__((aligned(16))) int first[];
extern __shared__ __attribute__((aligned(16))) int second[];

extern "C" __global__ void kernel(int *out) {
    first[0] = 1;
    second[0] = 2;
    out[0] = first[0];
}
