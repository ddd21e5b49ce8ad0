; RUN: %cases %s %t

; RUN: not %nvvm --verify %t/zero.ll 2>&1 | FileCheck %s --check-prefix=REJECTED
; REJECTED: can't be initialized
; RUN: %repair %t/zero.ll %t/out.ll | FileCheck %s --check-prefix=ZERO
; ZERO-COUNT-3: note: the zero initializer{{.*}} [initializer]{{[[:space:]].*}}repaired with undef in its place
; RUN: %nvvm --verify %t/out.ll
; RUN: %untouched %t/zero.ll --keep=written --keep=passed --keep=partly

; The optimiser makes this program right as it is, and undef would make it wrong.
; RUN: %untouched %t/read.ll | FileCheck %s --check-prefix=READ
; READ: warning: the shared variable 'zeros' is read and never written
; RUN: %llvm-bin/opt -O2 -S %t/read.ll | grep 'store i32 0'

; RUN: %untouched %t/value.ll | FileCheck %s --check-prefix=VALUE
; VALUE: error: the shared variable 'answer' has an initializer, which is never applied
; VALUE-NEXT: note: it starts with arbitrary contents
; VALUE-NEXT: help: store the value
; VALUE-NEXT: error: the shared variable 'minus_zero'
; VALUE-NEXT: note:
; VALUE-NEXT: help:
; VALUE-NEXT: exit status 1
; RUN: sed 's/float -0.0/float undef/' %t/value.ll | %llc | FileCheck %s --check-prefix=DROPPED
; DROPPED: .b8 answer[8];

;--- zero.ll
@written = common addrspace(3) global i32 0, align 4
@passed = internal addrspace(3) global [4 x i32] zeroinitializer, align 4
@partly = internal addrspace(3) global { i32, i32 } { i32 0, i32 undef }, align 4
declare void @elsewhere([4 x i32] addrspace(3)*)
define void @kernel(i32* %out) {
  store i32 0, i32 addrspace(3)* @written
  %old = atomicrmw add i32 addrspace(3)* @written, i32 1 seq_cst
  call void @elsewhere([4 x i32] addrspace(3)* @passed)
  %word = load i32, i32 addrspace(3)* getelementptr ([4 x i32], [4 x i32] addrspace(3)* @passed, i32 0, i32 1), align 4
  store i32 %word, i32* %out
  ret void
}
;--- read.ll
@zeros = internal addrspace(3) global i32 0, align 4
define void @kernel(i32* %out) {
  %word = load i32, i32 addrspace(3)* @zeros, align 4
  store i32 %word, i32* %out
  ret void
}
;--- value.ll
@answer = internal addrspace(3) global [2 x i32] [i32 0, i32 42], align 4
@minus_zero = internal addrspace(3) global float -0.0, align 4
@undefined = addrspace(3) global i32 undef, align 4
define void @kernel() {
  store volatile i32 1, i32 addrspace(3)* getelementptr ([2 x i32], [2 x i32] addrspace(3)* @answer, i32 0, i32 0), align 4
  store volatile float 1.0, float addrspace(3)* @minus_zero, align 4
  ret void
}
