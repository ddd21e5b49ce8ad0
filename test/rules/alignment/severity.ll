; How bad an under-aligned variable is, and what raising it costs.
; RUN: %cases %s %t

; RUN: not %smemfix check %t/tma.ll 2>&1 | FileCheck %s --check-prefix=FAULTS
; FAULTS: error: 'dyn' is aligned to 16, but the cp.async.bulk.tensor in 'kernel' needs 128 [alignment]
; FAULTS: note: it faults
; FAULTS-NEXT: help: it needs alignment 128 (up to 80 more bytes of padding a block)
; RUN: %repair %t/tma.ll %t/out.ll
; RUN: %llc < %t/out.ll | FileCheck %s --check-prefix=RAISED
; RUN: %nvvm %t/out.ll | FileCheck %s --check-prefix=RAISED
; RAISED-DAG: .extern .shared .align 128 .b8 dyn[];
; RAISED-DAG: .shared .align 8 .b8 barriers[48];

; With no static variable, as in Triton, it cannot fault.
; RUN: sed 's/\[6 x i64\] addrspace(3)\* @barriers)/[0 x i8] addrspace(3)* @dyn)/' %t/tma.ll > %t/alone.ll
; RUN: %smemfix check %t/alone.ll 2>&1 | FileCheck %s --check-prefix=FREE
; FREE: note: 'dyn' is aligned to 16
; FREE: alignment 128 (no more padding)
; RUN: %repair %t/alone.ll %t/out.ll

; RUN: not %smemfix check %t/static.ll 2>&1 | FileCheck %s --check-prefix=STATIC
; STATIC: error: 'kernel()::bytes' is aligned to 1, but the store in 'kernel' needs 16
; STATIC: up to 12 more bytes
; First in the window it is aligned by luck, which another order would end.
; RUN: sed '/^@flag/d; /^define/i @flag = internal addrspace(3) global i32 undef, align 4' %t/static.ll > %t/lucky.ll
; RUN: %smemfix check %t/lucky.ll 2>&1 | FileCheck %s --check-prefix=LUCKY
; LUCKY: warning: {{.*}} [alignment]
; LUCKY: note: it may fault

; RUN: %untouched %t/tma.ll --keep=dyn | FileCheck %s --check-prefix=KEPT
; KEPT: error: {{.*}} [alignment]
; KEPT: left alone because --keep

; A raise must not stop a kernel from assembling.
; RUN: %llc < %t/full.ll | %ptxas | FileCheck %s --check-prefix=FITS
; FITS: 49152 bytes smem
; RUN: %untouched %t/full.ll | FileCheck %s --check-prefix=FULL
; FULL: left alone because the padding would put a kernel over its limit

;--- tma.ll
@barriers = internal addrspace(3) global [6 x i64] undef, align 8
@dyn = external addrspace(3) global [0 x i8], align 16
define void @kernel(i8* %map) {
  call void asm sideeffect "cp.async.bulk.tensor.1d.shared::cluster.global.mbarrier::complete_tx::bytes [$0], [$1, {0}], [$2];", "l,l,l"([0 x i8] addrspace(3)* @dyn, i8* %map, [6 x i64] addrspace(3)* @barriers)
  ret void
}
;--- static.ll
@flag = internal addrspace(3) global i32 undef, align 4
@_ZZ6kernelvE5bytes = internal addrspace(3) global [64 x i8] undef, align 1
define void @kernel() {
  store volatile i32 0, i32 addrspace(3)* @flag, align 4
  store volatile <4 x i32> zeroinitializer, <4 x i32> addrspace(3)* bitcast ([64 x i8] addrspace(3)* @_ZZ6kernelvE5bytes to <4 x i32> addrspace(3)*), align 16
  ret void
}
;--- full.ll
@flag = internal addrspace(3) global i32 undef, align 4
@rest = internal addrspace(3) global [49148 x i8] undef, align 4
define void @kernel() {
  store volatile i32 0, i32 addrspace(3)* @flag, align 4
  store volatile i64 0, i64 addrspace(3)* bitcast ([49148 x i8] addrspace(3)* @rest to i64 addrspace(3)*), align 8
  ret void
}
