; RUN: %cases %s %t
; RUN: not %smemfix check %t/dynamic.ll 2>&1 | FileCheck %s --check-prefix=FOUND
; FOUND: error: PTX cannot spell the dynamic shared symbol 'a.b'{{.*}} [invalid-name]
; RUN: %llc < %t/dynamic.ll | %ptxas | FileCheck %s --check-prefix=FAULT
; FAULT: syntax error

; RUN: %repair %t/dynamic.ll %t/out.ll
; RUN: %llc < %t/out.ll | %ptxas | FileCheck %s --check-prefix=ASSEMBLES
; RUN: %nvvm --verify %t/out.ll | %ptxas | FileCheck %s --check-prefix=ASSEMBLES
; ASSEMBLES: Used {{[0-9]+}} registers
; RUN: FileCheck %s < %t/out.ll
; CHECK: @a_b_1 = external addrspace(3)
; CHECK: @a_b = addrspace(1)

; RUN: %repair %t/odd.ll %t/out.ll
; RUN: %llc < %t/out.ll | FileCheck %s --check-prefix=ODD
; ODD-DAG: .b8 _9lives[];
; ODD-DAG: .b8 __[];
; ODD-DAG: .b8 _WARP_SZ[];
; ODD-DAG: .b8 gr____e[];
; ODD-DAG: .b8 $fine_1[];

; llc renames a local symbol itself, and other units may know an exported one.
; RUN: %untouched %t/static.ll | FileCheck %s --check-prefix=STATIC --implicit-check-not=local.name
; STATIC: warning: PTX cannot spell the external shared symbol 'exported.name'
; RUN: %untouched %t/dynamic.ll --keep=a.b | FileCheck %s --check-prefix=KEPT
; KEPT: exit status 1

; The assembly would keep the old name.
; RUN: %untouched %t/assembly.ll | FileCheck %s --check-prefix=ASSEMBLY
; ASSEMBLY: error: PTX cannot spell the external shared symbol 'a$.b'

;--- assembly.ll
@a$.b = external addrspace(3) global [0 x i8], align 4
define void @kernel() {
  call void asm sideeffect "st.shared.u8 [a$$.b+4], 0;", ""()
  ret void
}
;--- dynamic.ll
@a.b = external addrspace(3) global [0 x i8], align 4
@a_b = addrspace(1) global i32 0
define void @kernel() {
  store volatile i8 1, i8 addrspace(3)* getelementptr ([0 x i8], [0 x i8] addrspace(3)* @a.b, i32 0, i32 0)
  ret void
}
;--- odd.ll
@"9lives" = external addrspace(3) global [0 x i8]
@_ = external addrspace(3) global [0 x i8]
@WARP_SZ = external addrspace(3) global [0 x i8]
@"größe" = external addrspace(3) global [0 x i8]
@$fine_1 = external addrspace(3) global [0 x i8]
;--- static.ll
@local.name = internal addrspace(3) global i32 undef, align 4
@exported.name = addrspace(3) global i32 undef, align 4
