; RUN: %cases %s %t
; RUN: %debug-llc < %t/in.ll | %dwarf | FileCheck %s --check-prefix=BEFORE --implicit-check-not=dyn --implicit-check-not=unlisted
; BEFORE: plain: int

; RUN: %repair %t/in.ll %t/out.ll
; RUN: FileCheck %s --check-prefix=IR --implicit-check-not="DIExpression()" --implicit-check-not="constu, 5" < %t/out.ll
; IR: @_ZN2ns3dynE = {{.*}} !dbg !{{[0-9]+}}, !dbg !{{[0-9]+}}
; IR-COUNT-8: !DIExpression(DW_OP_constu, 8, DW_OP_swap, DW_OP_xderef)

; The two dynamic symbols are now one, under both names.
; RUN: %debug-llc < %t/out.ll | %dwarf | FileCheck %s
; RUN: %nvvm --verify -g -opt=0 %t/out.ll | %dwarf | FileCheck %s
; CHECK: counter: long long in class 8
; CHECK-NEXT: disputed: unsigned char[16] in class 8
; CHECK-NEXT: ns::dyn: float[] in class 8 at [[REGION:.*]];
; CHECK-NEXT: plain: int in class 8
; CHECK-NEXT: same_dyn: short[] in class 8 at [[REGION]];
; CHECK-NEXT: tile: double[8] in class 8
; CHECK-NEXT: unlisted: int in class 8
; CHECK-NEXT: wrong: int in class 8

; RUN: sed s/FullDebug/LineTablesOnly/ %t/in.ll > %t/lines.ll
; RUN: %untouched %t/lines.ll --disable=dynamic-alias
; RUN: %llvm-bin/opt -strip-debug -S %t/in.ll -o %t/none.ll
; RUN: %untouched %t/none.ll --disable=dynamic-alias

;--- in.ll
@_ZN2ns3dynE = external addrspace(3) global [0 x i8], align 16
@same_dyn = external addrspace(3) global [0 x i8], align 16
@tile = internal addrspace(3) global [64 x i8] undef, align 16
@disputed = internal addrspace(3) global [4 x i32] undef, align 4
@counter = internal addrspace(3) global i64 undef, align 8
@plain = internal addrspace(3) global i32 undef, align 4, !dbg !10
@wrong = internal addrspace(3) global i32 undef, align 4, !dbg !12
@unlisted = internal addrspace(3) global i32 undef, align 4, !dbg !14
define void @kernel() !dbg !5 {
  store volatile float 1.0, float addrspace(3)* bitcast ([0 x i8] addrspace(3)* @_ZN2ns3dynE to float addrspace(3)*), align 4, !dbg !8
  store volatile i16 1, i16 addrspace(3)* bitcast ([0 x i8] addrspace(3)* @same_dyn to i16 addrspace(3)*), align 2, !dbg !8
  store volatile double 1.0, double addrspace(3)* bitcast ([64 x i8] addrspace(3)* @tile to double addrspace(3)*), align 8, !dbg !8
  store volatile <2 x double> zeroinitializer, <2 x double> addrspace(3)* bitcast ([64 x i8] addrspace(3)* @tile to <2 x double> addrspace(3)*), align 16, !dbg !8
  store volatile float 1.0, float addrspace(3)* bitcast ([4 x i32] addrspace(3)* @disputed to float addrspace(3)*), align 4, !dbg !8
  store volatile i32 1, i32 addrspace(3)* bitcast ([4 x i32] addrspace(3)* @disputed to i32 addrspace(3)*), align 4, !dbg !8
  store volatile i64 1, i64 addrspace(3)* @counter, align 8, !dbg !8
  store volatile i32 1, i32 addrspace(3)* @plain, align 4, !dbg !8
  store volatile i32 1, i32 addrspace(3)* @wrong, align 4, !dbg !8
  store volatile i32 1, i32 addrspace(3)* @unlisted, align 4, !dbg !8
  ret void, !dbg !8
}
!llvm.dbg.cu = !{!0}
!llvm.module.flags = !{!2}
!0 = distinct !DICompileUnit(language: DW_LANG_C_plus_plus, file: !1, emissionKind: FullDebug, globals: !{!10, !12})
!1 = !DIFile(filename: "globals.cu", directory: ".")
!2 = !{i32 2, !"Debug Info Version", i32 3}
!5 = distinct !DISubprogram(name: "kernel", scope: !1, file: !1, line: 1, type: !DISubroutineType(types: !{null}), isDefinition: true, unit: !0)
!8 = !DILocation(line: 10, scope: !5)
!9 = !DIBasicType(name: "int", size: 32, encoding: DW_ATE_signed)
!10 = !DIGlobalVariableExpression(var: !11, expr: !DIExpression())
!11 = distinct !DIGlobalVariable(name: "plain", scope: !0, file: !1, line: 2, type: !9, isLocal: true, isDefinition: true)
!12 = !DIGlobalVariableExpression(var: !13, expr: !DIExpression(DW_OP_constu, 5, DW_OP_swap, DW_OP_xderef))
!13 = distinct !DIGlobalVariable(name: "wrong", scope: !0, file: !1, line: 3, type: !9, isLocal: true, isDefinition: true)
!14 = !DIGlobalVariableExpression(var: !15, expr: !DIExpression())
!15 = distinct !DIGlobalVariable(name: "unlisted", scope: !0, file: !1, line: 4, type: !9, isLocal: true, isDefinition: true)
