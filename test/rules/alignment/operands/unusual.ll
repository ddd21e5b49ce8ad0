; RUN: %cases %s %t

; The size of a copy may be an operand of the assembly.
; RUN: %repair %t/sized.ll %t/out.ll
; RUN: %llc < %t/out.ll | FileCheck %s
; CHECK: .shared .align 8 .b8 a[1024];

; It may declare registers in a scope of its own, and an operand that it does not name needs nothing.
; RUN: %repair %t/scoped.ll %t/out.ll
; RUN: FileCheck %s --check-prefix=SCOPED < %t/out.ll
; SCOPED: @a = {{.*}} align 8{{$}}
; SCOPED: @unnamed = {{.*}} align 1{{$}}

; An instruction that we do not know needs nothing.
; RUN: %untouched %t/future.ll
; RUN: %untouched %t/future.ptx

;--- sized.ll
@a = addrspace(3) global [1024 x i8] undef, align 1
define void @kernel() {
  call void asm sideeffect "cp.async.ca.shared.global [$0], [g], $1;", "l,l"([1024 x i8] addrspace(3)* @a, i64 8)
  ret void
}
;--- scoped.ll
@a = addrspace(3) global [1024 x i8] undef, align 1
@unnamed = addrspace(3) global [1024 x i8] undef, align 1
define void @kernel() {
  call void asm sideeffect "{ .reg .b32 r<8>; .reg .pred p; @p mbarrier.try_wait.parity.shared.b64 p, [$0], r0; }", "l,l,~{memory}"([1024 x i8] addrspace(3)* @a, [1024 x i8] addrspace(3)* @unnamed)
  ret void
}
;--- future.ll
@a = addrspace(3) global [1024 x i8] undef, align 1
define void @kernel() {
  call void asm sideeffect "future.op.b128 [$0], r0;", "l"([1024 x i8] addrspace(3)* @a)
  ret void
}
;--- future.ptx
.version 8.7
.target sm_90a
.shared .align 1 .b8 a[1024];
.entry kernel() { .reg .b32 x; mov.u32 x, a; future.op.b128 [x], x; }
