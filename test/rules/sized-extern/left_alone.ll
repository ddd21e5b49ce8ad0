; RUN: %cases %s %t

; Another unit may define it.
; RUN: %untouched %t/sized.ll --relocatable | FileCheck %s -DWHY=--relocatable
; RUN: %untouched %t/sized.ll --keep=ns::dyn | FileCheck %s -DWHY=--keep
; RUN: %untouched %t/sized.ll --keep=_ZN2ns3dynE | FileCheck %s -DWHY=--keep
; RUN: %untouched %t/clang.ll | FileCheck %s -DWHY=-fgpu-rdc
; CHECK: note: the sized shared extern 'ns::dyn' is left alone
; CHECK: [[WHY]]
; CHECK: exit status 0

; RUN: %smemfix check %t/sized.ll %t/definer.ll 2>&1 | FileCheck %s --check-prefix=DEFINED
; DEFINED: note: {{.*}} is left alone
; DEFINED-NEXT: another input defines it
; RUN: not %smemfix check %t/sized.ll %t/private.ll

; The user knows better; and libdevice's identification is not the front end's.
; RUN: %repair %t/clang.ll %t/out.ll --whole-program
; RUN: %repair %t/sized.ll %t/out.ll --relocatable --dynamic=ns::dyn
; RUN: %repair %t/libdevice.ll %t/out.ll

; RUN: %untouched %t/sized.ll --disable=sized-extern | FileCheck %s --check-prefix=SILENT
; RUN: %untouched %t/unsized.ll | FileCheck %s --check-prefix=SILENT
; RUN: %untouched %t/amd.ll | FileCheck %s --check-prefix=SILENT
; SILENT-NOT: [
; SILENT: exit status 0

;--- sized.ll
@_ZN2ns3dynE = external addrspace(3) global i32, align 4
define void @kernel() {
  store i32 1, i32 addrspace(3)* @_ZN2ns3dynE, align 4
  ret void
}
;--- clang.ll
@_ZN2ns3dynE = external addrspace(3) global i32, align 4
!llvm.ident = !{!0}
!0 = !{!"Debian clang version 21.1.8"}
;--- libdevice.ll
@_ZN2ns3dynE = external addrspace(3) global i32, align 4
!llvm.ident = !{!0, !1}
!0 = !{!"rustc version 1.93.0"}
!1 = !{!"clang version 3.8.0 (tags/RELEASE_380/final)"}
;--- definer.ll
@_ZN2ns3dynE = addrspace(3) global i32 undef, align 4
;--- private.ll
@_ZN2ns3dynE = internal addrspace(3) global i32 undef, align 4
;--- unsized.ll
%Opaque = type opaque
@bytes = external addrspace(3) global [0 x i8]
@empty = external addrspace(3) global {}
@nested = external addrspace(3) global { [0 x i128] }
@opaque = external addrspace(3) global %Opaque
@device = external addrspace(1) global i128
@weak_definition = weak addrspace(3) global i32 undef, align 4
;--- amd.ll
target triple = "amdgcn-amd-amdhsa"
@dyn = external addrspace(3) global i128
