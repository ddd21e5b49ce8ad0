; The global keeps its place and everything else about it, in text and in bitcode.
; RUN: %cases %s %t
; RUN: %repair %t/in.ll %t/out.ll
; RUN: FileCheck %s < %t/out.ll
; RUN: %llvm-bin/llvm-as %t/in.ll -o %t/in.bc
; RUN: %repair %t/in.bc %t/out.bc
; RUN: %llvm-bin/llvm-dis < %t/out.bc | FileCheck %s

; CHECK: @before =
; CHECK-NEXT: @dyn = external dso_local local_unnamed_addr addrspace(3) externally_initialized global [0 x i8], section "s", align 32, !custom !{{[0-9]+}} #0
; CHECK-NEXT: @after =
; CHECK: attributes #0 = { "key"="value" }
; CHECK: !nvvm.annotations

;--- in.ll
@before = addrspace(1) global i32 0
@dyn = external dso_local local_unnamed_addr addrspace(3) externally_initialized global i128, section "s", align 32, !custom !0 #0
@after = addrspace(1) global i32 0
define void @kernel() {
  ret void
}
attributes #0 = { "key"="value" }
!0 = !{}
