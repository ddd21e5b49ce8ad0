; Each variable reaches tile[3], which is 303, or local[3], which is 403. Line 20 is the place to stop.
@tile = internal addrspace(3) global [16 x i32] undef, align 4
%SharedArray = type { i64, i32 addrspace(3)* }
%LocalArray = type { i64, i32* }
declare void @llvm.dbg.declare(metadata, metadata, metadata)

define void @kernel(i32* %out) noinline optnone !dbg !5 {
  %window = alloca i32 addrspace(3)*, align 8
  %generic = alloca i32*, align 8
  %tagged = alloca i32*, align 8
  %shared_array = alloca %SharedArray, align 8
  %local_array = alloca %LocalArray, align 8
  %local = alloca [4 x i32], align 4
  call void @llvm.dbg.declare(metadata i32 addrspace(3)** %window, metadata !30, metadata !DIExpression()), !dbg !8
  call void @llvm.dbg.declare(metadata i32** %generic, metadata !31, metadata !DIExpression()), !dbg !8
  call void @llvm.dbg.declare(metadata i32** %tagged, metadata !32, metadata !DIExpression()), !dbg !8
  call void @llvm.dbg.declare(metadata %SharedArray* %shared_array, metadata !33, metadata !DIExpression()), !dbg !8
  call void @llvm.dbg.declare(metadata %LocalArray* %local_array, metadata !34, metadata !DIExpression()), !dbg !8
  call void @llvm.dbg.declare(metadata [16 x i32]* addrspacecast ([16 x i32] addrspace(3)* @tile to [16 x i32]*), metadata !35, metadata !DIExpression()), !dbg !8
  call void @llvm.dbg.declare(metadata i32* getelementptr ([16 x i32], [16 x i32]* addrspacecast ([16 x i32] addrspace(3)* @tile to [16 x i32]*), i32 0, i32 2), metadata !36, metadata !DIExpression()), !dbg !8

  %first = getelementptr [16 x i32], [16 x i32] addrspace(3)* @tile, i32 0, i32 0, !dbg !8
  %cast = addrspacecast i32 addrspace(3)* %first to i32*, !dbg !8
  %third = getelementptr i32, i32 addrspace(3)* %first, i32 3, !dbg !8
  store volatile i32 303, i32 addrspace(3)* %third, align 4, !dbg !8
  %local_first = getelementptr [4 x i32], [4 x i32]* %local, i32 0, i32 0, !dbg !8
  %local_third = getelementptr i32, i32* %local_first, i32 3, !dbg !8
  store volatile i32 403, i32* %local_third, align 4, !dbg !8

  store volatile i32 addrspace(3)* %first, i32 addrspace(3)** %window, align 8, !dbg !8
  store volatile i32* %cast, i32** %generic, align 8, !dbg !8
  store volatile i32* %cast, i32** %tagged, align 8, !dbg !8
  %shared_data = getelementptr %SharedArray, %SharedArray* %shared_array, i32 0, i32 1, !dbg !8
  store volatile i32 addrspace(3)* %first, i32 addrspace(3)** %shared_data, align 8, !dbg !8
  %local_data = getelementptr %LocalArray, %LocalArray* %local_array, i32 0, i32 1, !dbg !8
  store volatile i32* %local_first, i32** %local_data, align 8, !dbg !8

  ; An automatic array: its place is known only at run time.
  %zero = load volatile i32, i32* %out, align 4, !dbg !8
  %moved = getelementptr i32, i32* %cast, i32 %zero, !dbg !8
  call void @llvm.dbg.declare(metadata i32* %moved, metadata !37, metadata !DIExpression()), !dbg !8
  %moved_window = getelementptr i32, i32 addrspace(3)* %first, i32 %zero, !dbg !8
  call void @llvm.dbg.declare(metadata i32 addrspace(3)* %moved_window, metadata !38, metadata !DIExpression()), !dbg !8

  store volatile i32 1, i32* %out, align 4, !dbg !9
  store volatile i32 0, i32* %moved, align 4, !dbg !10
  store volatile i32 0, i32 addrspace(3)* %moved_window, align 4, !dbg !10
  ret void, !dbg !10
}

!llvm.dbg.cu = !{!0}
!llvm.module.flags = !{!2}
!0 = distinct !DICompileUnit(language: DW_LANG_C_plus_plus, file: !1, emissionKind: FullDebug)
!1 = !DIFile(filename: "pointers.cu", directory: ".")
!2 = !{i32 2, !"Debug Info Version", i32 3}
!5 = distinct !DISubprogram(name: "kernel", scope: !1, file: !1, line: 1, type: !6, isDefinition: true, unit: !0)
!6 = !DISubroutineType(types: !{null})
!8 = !DILocation(line: 10, scope: !5)
!9 = !DILocation(line: 20, scope: !5)
!10 = !DILocation(line: 21, scope: !5)

!20 = !DIBasicType(name: "int", size: 32, encoding: DW_ATE_signed)
!21 = !DIDerivedType(tag: DW_TAG_pointer_type, baseType: !20, size: 64)
!22 = !DIDerivedType(tag: DW_TAG_pointer_type, baseType: !20, size: 64, dwarfAddressSpace: 8)
!23 = !DIBasicType(name: "long", size: 64, encoding: DW_ATE_signed)
!24 = distinct !DICompositeType(tag: DW_TAG_structure_type, name: "Array", size: 128, elements: !{!25, !26}, identifier: "Array")
!25 = !DIDerivedType(tag: DW_TAG_member, name: "size", scope: !24, baseType: !23, size: 64)
!26 = !DIDerivedType(tag: DW_TAG_member, name: "data", scope: !24, baseType: !21, size: 64, offset: 64)
!27 = !DICompositeType(tag: DW_TAG_array_type, baseType: !20, size: 256, elements: !{!DISubrange(count: 8)})

!30 = !DILocalVariable(name: "window", scope: !5, file: !1, line: 2, type: !21)
!31 = !DILocalVariable(name: "generic", scope: !5, file: !1, line: 3, type: !21)
!32 = !DILocalVariable(name: "tagged", scope: !5, file: !1, line: 4, type: !22)
!33 = !DILocalVariable(name: "shared_array", scope: !5, file: !1, line: 5, type: !24)
!34 = !DILocalVariable(name: "local_array", scope: !5, file: !1, line: 6, type: !24)
!35 = !DILocalVariable(name: "direct", scope: !5, file: !1, line: 7, type: !27)
!36 = !DILocalVariable(name: "from_two", scope: !5, file: !1, line: 8, type: !27)
!37 = !DILocalVariable(name: "automatic", scope: !5, file: !1, line: 9, type: !27)
!38 = !DILocalVariable(name: "automatic_window", scope: !5, file: !1, line: 9, type: !27)
