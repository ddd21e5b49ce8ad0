; Optimised code: values, fragments, parameters, and variables that hold both kinds of address.
; RUN: %cases %s %t
; RUN: %repair %t/in.ll %t/out.ll | FileCheck %s --check-prefix=FOUND --implicit-check-not=debug-info]
; FOUND: 'parameter' holds a shared-window address{{.*}}[debug-info]
; FOUND: 'pieces.second' holds a shared-window address{{.*}}[debug-info]
; FOUND: 'in_bytes' holds a shared-window address{{.*}}[debug-info]

; RUN: %debug-llc < %t/out.ll | %dwarf | FileCheck %s
; RUN: %nvvm --verify -g -opt=0 %t/out.ll | %dwarf | FileCheck %s
; CHECK-DAG: in_bytes: int* class 8;
; CHECK-DAG: parameter: int* class 8;
; CHECK-DAG: pieces: {first: int*, second: int* class 8};
; CHECK-DAG: reused: int*;

;--- in.ll
declare void @llvm.dbg.value(metadata, metadata, metadata)
declare void @llvm.dbg.declare(metadata, metadata, metadata)
define void @function(i32 addrspace(3)* %shared, i32* %generic, i64 %number) noinline optnone !dbg !5 {
  %bytes = alloca [8 x i8], align 8
  %reused = alloca i32*, align 8
  call void @llvm.dbg.value(metadata i32 addrspace(3)* %shared, metadata !30, metadata !DIExpression()), !dbg !8
  call void @llvm.dbg.value(metadata i32* %generic, metadata !31, metadata !DIExpression(DW_OP_LLVM_fragment, 0, 64)), !dbg !8
  call void @llvm.dbg.value(metadata i32 addrspace(3)* %shared, metadata !31, metadata !DIExpression(DW_OP_LLVM_fragment, 64, 64)), !dbg !8

  ; Two inlined copies of one variable.
  call void @llvm.dbg.value(metadata i32 addrspace(3)* %shared, metadata !32, metadata !DIExpression()), !dbg !40
  call void @llvm.dbg.value(metadata i32* %generic, metadata !32, metadata !DIExpression()), !dbg !41
  call void @llvm.dbg.value(metadata i32 addrspace(3)* %shared, metadata !36, metadata !DIExpression()), !dbg !40
  call void @llvm.dbg.value(metadata i32* %generic, metadata !36, metadata !DIExpression()), !dbg !41

  call void @llvm.dbg.value(metadata i32 addrspace(3)* %shared, metadata !33, metadata !DIExpression()), !dbg !8
  call void @llvm.dbg.value(metadata i64 %number, metadata !33, metadata !DIExpression()), !dbg !8

  call void @llvm.dbg.declare(metadata [8 x i8]* %bytes, metadata !34, metadata !DIExpression()), !dbg !8
  %typed = bitcast [8 x i8]* %bytes to i32 addrspace(3)**
  store volatile i32 addrspace(3)* %shared, i32 addrspace(3)** %typed, align 8, !dbg !8

  call void @llvm.dbg.declare(metadata i32** %reused, metadata !35, metadata !DIExpression()), !dbg !8
  store volatile i32* %generic, i32** %reused, align 8, !dbg !8
  %retyped = bitcast i32** %reused to i32 addrspace(3)**
  store volatile i32 addrspace(3)* %shared, i32 addrspace(3)** %retyped, align 8, !dbg !8
  call void @llvm.dbg.value(metadata i32* undef, metadata !30, metadata !DIExpression()), !dbg !8
  ret void, !dbg !8
}
define void @kernel(i32 addrspace(3)* %shared, i32* %generic) !dbg !42 {
  call void @function(i32 addrspace(3)* %shared, i32* %generic, i64 0), !dbg !DILocation(line: 1, scope: !42)
  ret void
}
!llvm.dbg.cu = !{!0}
!llvm.module.flags = !{!2}
!0 = distinct !DICompileUnit(language: DW_LANG_C_plus_plus, file: !1, emissionKind: FullDebug)
!1 = !DIFile(filename: "values.cu", directory: ".")
!2 = !{i32 2, !"Debug Info Version", i32 3}
!4 = !DISubroutineType(types: !{null})
!5 = distinct !DISubprogram(name: "function", scope: !1, file: !1, line: 1, type: !4, isDefinition: true, unit: !0)
!6 = distinct !DISubprogram(name: "inlined", scope: !1, file: !1, line: 1, type: !4, isDefinition: true, unit: !0)
!8 = !DILocation(line: 10, scope: !5)
!20 = !DIBasicType(name: "int", size: 32, encoding: DW_ATE_signed)
!21 = !DIDerivedType(tag: DW_TAG_pointer_type, baseType: !20, size: 64)
!22 = !DIDerivedType(tag: DW_TAG_typedef, name: "Pointer", baseType: !DIDerivedType(tag: DW_TAG_const_type, baseType: !21))
!23 = !DIDerivedType(tag: DW_TAG_pointer_type, baseType: !20, size: 64, dwarfAddressSpace: 8)
!24 = !DICompositeType(tag: DW_TAG_structure_type, name: "Two", size: 128, elements: !{!25, !26})
!25 = !DIDerivedType(tag: DW_TAG_member, name: "first", baseType: !21, size: 64)
!26 = !DIDerivedType(tag: DW_TAG_member, name: "second", baseType: !22, size: 64, offset: 64)
!30 = !DILocalVariable(name: "parameter", arg: 1, scope: !5, file: !1, line: 2, type: !22)
!31 = !DILocalVariable(name: "pieces", scope: !5, file: !1, line: 3, type: !24)
!32 = !DILocalVariable(name: "both", scope: !6, file: !1, line: 4, type: !21)
!33 = !DILocalVariable(name: "sometimes_a_number", scope: !5, file: !1, line: 5, type: !21)
!34 = !DILocalVariable(name: "in_bytes", scope: !5, file: !1, line: 6, type: !21)
!35 = !DILocalVariable(name: "reused", scope: !5, file: !1, line: 7, type: !21)
!36 = !DILocalVariable(name: "both_and_tagged", scope: !6, file: !1, line: 4, type: !23)
!40 = !DILocation(line: 4, scope: !6, inlinedAt: !8)
!41 = !DILocation(line: 4, scope: !6, inlinedAt: !DILocation(line: 11, scope: !5))
!42 = distinct !DISubprogram(name: "kernel", scope: !1, file: !1, line: 1, type: !4, isDefinition: true, unit: !0)
