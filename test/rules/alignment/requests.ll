; Alignment that no instruction asks for.
; RUN: %cases %s %t

; The back end prints less than the optimiser may assume.
; RUN: %llc < %t/implicit.ll | FileCheck %s --check-prefix=IMPLICIT -DALIGN=8
; RUN: %repair %t/implicit.ll %t/out.ll | FileCheck %s --check-prefix=PINNED
; PINNED: note: 'large' has no stated alignment, and the optimiser may assume 16 where the back end gives 8
; RUN: %llc < %t/out.ll | FileCheck %s --check-prefix=IMPLICIT -DALIGN=16
; IMPLICIT: .shared .align [[ALIGN]] .b8 large[64];
; RUN: grep -x '@small = internal addrspace(3) global \[2 x double\] undef' %t/out.ll

; RUN: %repair %t/dynamic.ll %t/out.ll --align=1024 | FileCheck %s --check-prefix=ASKED --implicit-check-not=warning
; ASKED: note: 'dyn' is aligned to 64, but --align asks for 1024
; RUN: grep '@dyn = .*align 1024' %t/out.ll
; RUN: grep '@fixed = .*align 4' %t/out.ll
; RUN: %untouched %t/dynamic.ll --align=32

; RUN: %repair %t/dynamic.ll %t/out.ll --align=2048 | FileCheck %s --check-prefix=UNMET
; RUN: %untouched %t/out.ll | FileCheck %s --check-prefix=UNMET
; UNMET: warning: 'dyn' asks for alignment 2048, but the GPU gives no more than 1024

;--- implicit.ll
@large = internal addrspace(3) global [8 x double] undef
@small = internal addrspace(3) global [2 x double] undef
define void @kernel() {
  store volatile double 0.0, double addrspace(3)* getelementptr ([8 x double], [8 x double] addrspace(3)* @large, i32 0, i32 1), align 8
  store volatile double 0.0, double addrspace(3)* getelementptr ([2 x double], [2 x double] addrspace(3)* @small, i32 0, i32 1), align 8
  ret void
}
;--- dynamic.ll
@dyn = external addrspace(3) global [0 x i8], align 64
@fixed = internal addrspace(3) global i32 undef, align 4
