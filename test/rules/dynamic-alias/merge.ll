; RUN: %cases %s %t

; a[0] = 1; b[0] = 2; out = a[0]
; RUN: %llvm-bin/opt -O2 -S %t/pair.ll | FileCheck %s --check-prefix=FOLDED -DVALUE=1
; RUN: %smemfix check %t/pair.ll 2>&1 | FileCheck %s --check-prefix=FOUND
; FOUND: warning: 'b' and 'a' are the same dynamic shared memory{{.*}} [dynamic-alias]
; RUN: not %smemfix check --werror %t/pair.ll
; RUN: %repair %t/pair.ll %t/out.ll
; RUN: %llvm-bin/opt -O2 -S %t/out.ll | FileCheck %s --check-prefix=FOLDED -DVALUE=2
; FOLDED: store i32 [[VALUE]], {{.*}} %out
; RUN: %nvvm --verify %t/out.ll | FileCheck %s --check-prefix=ONE --implicit-check-not=.extern
; ONE: .extern .shared .align 64 .b8 a[];

; Through calls, recursion and a function pointer, and from one kernel to the next. A sized extern
; joins in. What no kernel reaches together stays apart.
; RUN: %repair %t/calls.ll %t/out.ll
; RUN: FileCheck %s --check-prefix=CALLS --implicit-check-not="addrspace(3) global" < %t/out.ll
; CALLS: @first = external addrspace(3) global [0 x i8], align 16
; CALLS: @apart = external addrspace(3) global [0 x i8], align 1
; RUN: %llc < %t/out.ll | %ptxas | FileCheck %s --check-prefix=ASSEMBLES
; ASSEMBLES-COUNT-4: Used {{[0-9]+}} registers

; RUN: %untouched %t/pair.ll --keep=b | FileCheck %s --check-prefix=KEPT
; KEPT: warning: {{.*}} [dynamic-alias]
; KEPT: --keep forbids the repair
; RUN: %untouched %t/assembly.ll | FileCheck %s --check-prefix=ASSEMBLY
; ASSEMBLY: warning: {{.*}} [dynamic-alias]
; ASSEMBLY: inline assembly names it

;--- pair.ll
@a = external addrspace(3) global [0 x i32], align 4
@b = external addrspace(3) global [0 x float], align 64
define void @kernel(i32* %out) {
  %a = getelementptr [0 x i32], [0 x i32] addrspace(3)* @a, i32 0, i32 0
  %b = bitcast [0 x float] addrspace(3)* @b to i32 addrspace(3)*
  store i32 1, i32 addrspace(3)* %a, align 4
  store i32 2, i32 addrspace(3)* %b, align 4
  %read = load i32, i32 addrspace(3)* %a, align 4
  store i32 %read, i32* %out, align 4
  ret void
}
;--- calls.ll
@first = external addrspace(3) global [0 x i8], align 1
@called = external addrspace(3) global i128
@chained = external addrspace(3) global [0 x i8], align 1
@pointed = external addrspace(3) global [0 x i8], align 1
@apart = external addrspace(3) global [0 x i8], align 1
@table = addrspace(1) global void ()* @target
define internal void @recurse(i1 %again) {
  store volatile i8 1, i8 addrspace(3)* bitcast (i128 addrspace(3)* @called to i8 addrspace(3)*)
  br i1 %again, label %more, label %done
more:
  call void @recurse(i1 false)
  br label %done
done:
  ret void
}
define internal void @target() {
  store volatile i8 1, i8 addrspace(3)* getelementptr ([0 x i8], [0 x i8] addrspace(3)* @pointed, i32 0, i32 0)
  ret void
}
define void @kernel1() {
  store volatile i8 1, i8 addrspace(3)* getelementptr ([0 x i8], [0 x i8] addrspace(3)* @first, i32 0, i32 0)
  call void @recurse(i1 true)
  ret void
}
define void @kernel2() {
  store volatile i8 1, i8 addrspace(3)* getelementptr ([0 x i8], [0 x i8] addrspace(3)* @chained, i32 0, i32 0)
  call void @recurse(i1 true)
  ret void
}
define void @kernel3(void ()* %function) {
  store volatile i8 1, i8 addrspace(3)* getelementptr ([0 x i8], [0 x i8] addrspace(3)* @chained, i32 0, i32 0)
  call void %function()
  ret void
}
define void @kernel4() {
  store volatile i8 1, i8 addrspace(3)* getelementptr ([0 x i8], [0 x i8] addrspace(3)* @apart, i32 0, i32 0)
  ret void
}
;--- assembly.ll
@a = external addrspace(3) global [0 x i8], align 4
@b = external addrspace(3) global [0 x i8], align 4
define void @kernel() {
  store volatile i8 1, i8 addrspace(3)* getelementptr ([0 x i8], [0 x i8] addrspace(3)* @a, i32 0, i32 0)
  store volatile i8 1, i8 addrspace(3)* getelementptr ([0 x i8], [0 x i8] addrspace(3)* @b, i32 0, i32 0)
  call void asm sideeffect "st.shared.u8 [b], 0;", ""()
  ret void
}
