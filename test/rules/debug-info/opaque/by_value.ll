; Nothing reads this parameter's members, so only its byval type tells what they hold.
; RUN: %cases %s %t
; RUN: %repair %t/in.ll %t/out.ll | FileCheck %s --check-prefix=FOUND --implicit-check-not=debug-info]
; FOUND: 'copy.second' holds a shared-window address{{.*}}[debug-info]
; RUN: %debug-llc < %t/in.ll | %dwarf | FileCheck %s --check-prefix=FAULT
; FAULT: copy: {first: int*, second: int*};
; RUN: %debug-llc < %t/out.ll | %dwarf | FileCheck %s
; CHECK: copy: {first: int*, second: int* class 8};

;--- in.ll
target triple = "nvptx64-nvidia-cuda"
define ptx_kernel void @kernel(ptr byval({ ptr, ptr addrspace(3) }) %copy, ptr addrspace(3) %other) !dbg !5 {
    #dbg_declare(ptr %copy, !30, !DIExpression(), !8)
  ret void, !dbg !8
}
!llvm.dbg.cu = !{!0}
!llvm.module.flags = !{!2}
!0 = distinct !DICompileUnit(language: DW_LANG_C_plus_plus, file: !1, emissionKind: FullDebug)
!1 = !DIFile(filename: "by_value.cu", directory: ".")
!2 = !{i32 2, !"Debug Info Version", i32 3}
!5 = distinct !DISubprogram(name: "kernel", scope: !1, file: !1, line: 1, type: !DISubroutineType(types: !{null}), spFlags: DISPFlagDefinition, unit: !0, retainedNodes: !{!30})
!8 = !DILocation(line: 2, scope: !5)
!21 = !DIDerivedType(tag: DW_TAG_pointer_type, baseType: !DIBasicType(name: "int", size: 32, encoding: DW_ATE_signed), size: 64)
!24 = !DICompositeType(tag: DW_TAG_structure_type, name: "Two", size: 128, elements: !{!25, !26})
!25 = !DIDerivedType(tag: DW_TAG_member, name: "first", baseType: !21, size: 64)
!26 = !DIDerivedType(tag: DW_TAG_member, name: "second", baseType: !21, size: 64, offset: 64)
!30 = !DILocalVariable(name: "copy", arg: 1, scope: !5, file: !1, line: 1, type: !24)
