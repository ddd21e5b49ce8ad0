; nvlink's order of equal variables can change with any symbol. Where that order decides whether a
; kernel fits, a unit that will be linked is not merged.
; RUN: %untouched %s --relocatable | FileCheck %s
; CHECK: warning: 'second' and 'first' are the same
; CHECK: help: {{.*}} could stop it from linking
; RUN: %repair %s %t.ll --whole-program | FileCheck %s --check-prefix=ALONE
; RUN: sed 's/49143/40007/' %s > %t.small.ll
; RUN: %repair %t.small.ll %t.ll --relocatable | FileCheck %s --check-prefix=ALONE
; ALONE: repaired with 'first' in its place
target datalayout = "e-i64:64-i128:128-v16:16-v32:32-n16:32:64"
target triple = "nvptx64-nvidia-cuda"

@word = internal addrspace(3) global i64 undef, align 8
@flag = internal addrspace(3) global i8 undef, align 1
@bytes = internal addrspace(3) global [49143 x i8] undef, align 1
@first = external addrspace(3) global [0 x i8], align 16
@second = external addrspace(3) global [0 x i8], align 16

define ptx_kernel void @kernel() {
  store volatile i64 1, i64 addrspace(3)* @word, align 8
  store volatile i8 1, i8 addrspace(3)* @flag
  store volatile i8 1, i8 addrspace(3)* bitcast ([49143 x i8] addrspace(3)* @bytes to i8 addrspace(3)*)
  store i8 1, i8 addrspace(3)* bitcast ([0 x i8] addrspace(3)* @first to i8 addrspace(3)*)
  store i8 2, i8 addrspace(3)* bitcast ([0 x i8] addrspace(3)* @second to i8 addrspace(3)*)
  ret void
}
