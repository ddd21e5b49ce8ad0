// What nvcc builds is read as it is, with no toolkit.
// DEFINE: %{nvcc} = %nvcc -lineinfo -Xcompiler -fPIC
// RUN: rm -rf %t && mkdir %t && cd %t
// RUN: %{nvcc} -c %s -o two.o -gencode arch=compute_80,code=[sm_80,compute_80] \
// RUN:   -gencode arch=compute_90a,code=[sm_90a,compute_90a]
// RUN: %{nvcc} -shared two.o -o libtwo.so && %{nvcc} two.o -o program && ar rc libtwo.a two.o
// RUN: for file in two.o libtwo.so program libtwo.a; do \
// RUN:   not %plain-smemfix check $file 2>&1 | FileCheck %s --implicit-check-not=: || exit; done

// RUN: %smemfix layout libtwo.a | FileCheck %s --check-prefix=LAYOUT
// LAYOUT: libtwo.a(two.o)(1.sm_80.ptx):
// LAYOUT-NEXT: kernel(int*) on sm_80
// LAYOUT: libtwo.a(two.o)(2.sm_90a.ptx):

// RUN: %{nvcc} -c %s -o sass.o -gencode arch=compute_90,code=sm_90
// RUN: %{nvcc} -dc %s -o lto.o -gencode arch=compute_90,code=lto_90
// RUN: not %plain-smemfix check sass.o lto.o 2>&1 | FileCheck %s --check-prefix=UNSEEN
// UNSEEN: sass.o: warning: not checked: it has only machine code (SASS) for sm_90
// UNSEEN-NEXT: note: build with PTX too
// UNSEEN-NEXT: lto.o: warning: not checked: it has only LTO code for sm_90;
// UNSEEN-NEXT: error: nothing was checked
// RUN: not %smemfix check --quiet sass.o 2>&1 | grep 'not checked'

// RUN: %{nvcc} -dc -DELSEWHERE %s -o rdc.o -arch=sm_90
// RUN: %smemfix check rdc.o 2>&1 | FileCheck %s --check-prefix=RELOCATABLE
// RELOCATABLE: note: the sized shared extern 'tile' is left alone

// What nvlink makes has no PTX, and yet nothing is lost if its objects have.
// RUN: %{nvcc} -dc -Xcompiler=-fPIC %s -o whole.o -arch=sm_90 && %{nvcc} -dlink -Xcompiler=-fPIC whole.o -o linked.o -arch=sm_90
// RUN: %smemfix check --werror --disable=out-of-bounds whole.o linked.o 2>&1 | grep 'linked.o: note: .* linked machine code'
// RUN: %cc -shared whole.o linked.o -o whole.so && objcopy --rename-section __nv_relfatbin=gone whole.so lost.so
// RUN: %smemfix check --werror --disable=out-of-bounds whole.so
// RUN: not %smemfix check --werror --disable=out-of-bounds whole.so lost.so 2>&1 | grep 'lost.so: error: .* machine code'

#ifdef ELSEWHERE
extern __shared__ int tile[64];
#else
__shared__ int tile[32];
#endif

__global__ void kernel(int *out) {
    volatile int *words = tile;
    // CHECK: nvcc.cu:[[# @LINE + 7]]:{{[0-9]+}}: error: {{.*}} [out-of-bounds]
    // CHECK-NEXT: [[# @LINE + 6]] |     words[40] = *out;
    // CHECK-NEXT: |     ^
    // CHECK-NEXT: note: that overwrites
    // CHECK-NEXT: note: on sm_80,sm_90a
    // CHECK-NEXT: help:
    // CHECK-NEXT: smemfix: checked 2 kernels in 2 modules: 1 error{{$}}
    words[40] = *out;
}

int main() {}
