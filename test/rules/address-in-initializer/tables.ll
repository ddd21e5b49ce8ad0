; Constant tables that are only read. Whoever reads an address gets it directly.
; RUN: %cases %s %t
; RUN: %llc < %t/in.ll | not %assembles
; RUN: not %smemfix check %t/in.ll 2>&1 | FileCheck %s --check-prefix=FOUND --implicit-check-not=]
; FOUND-COUNT-4: error: {{.*}}'a' is in the initializer of{{.*}} [address-in-initializer]
; FOUND: help: {{.*}}'smemfix fix' provides
; RUN: %repair %t/in.ll %t/out.ll
; RUN: %llc < %t/out.ll | %assembles
; RUN: %nvvm %t/out.ll | %assembles

; Each reader is called with known indices, so that the optimiser tells what it finds.
; RUN: %llvm-bin/opt -O2 -S %t/out.ll | FileCheck %s --check-prefix=VALUE

; RUN: %untouched %t/in.ll --keep=a | FileCheck %s --check-prefix=KEPT
; KEPT-COUNT-4: help: --keep forbids the repair

;--- in.ll
@a = addrspace(3) global i32 undef, align 4
@b = addrspace(3) global i32 undef, align 4
@c = addrspace(3) global i32 undef, align 4
%View = type { i32, i32 addrspace(3)* }
declare void @llvm.memcpy.p0i8.p0i8.i64(i8*, i8*, i64, i1)

@cases = private constant [3 x i32 addrspace(3)*] [i32 addrspace(3)* @a, i32 addrspace(3)* @b, i32 addrspace(3)* @c]
define internal void @by_case(i32 %i) {
  %entry = getelementptr [3 x i32 addrspace(3)*], [3 x i32 addrspace(3)*]* @cases, i32 0, i32 %i
  %p = load i32 addrspace(3)*, i32 addrspace(3)** %entry
  store volatile i32 %i, i32 addrspace(3)* %p
  ret void
}
; VALUE-LABEL: @kernel_cases(
; VALUE-NEXT: store volatile i32 0, {{.*}} @a
; VALUE-NEXT: store volatile i32 1, {{.*}} @b
; VALUE-NEXT: store volatile i32 2, {{.*}} @c
define void @kernel_cases() {
  call void @by_case(i32 0)
  call void @by_case(i32 1)
  call void @by_case(i32 2)
  ret void
}

@views = private constant [2 x [2 x %View]] [[2 x %View] [%View { i32 10, i32 addrspace(3)* @a }, %View { i32 11, i32 addrspace(3)* null }], [2 x %View] [%View { i32 12, i32 addrspace(3)* @b }, %View { i32 13, i32 addrspace(3)* @c }]]
define internal void @by_view(i32 %i, i64 %j, %View* %out) {
  %view = getelementptr [2 x [2 x %View]], [2 x [2 x %View]]* @views, i32 0, i32 %i, i64 %j
  %size_field = getelementptr %View, %View* %view, i32 0, i32 0
  %data_field = getelementptr %View, %View* %view, i32 0, i32 1
  %size = load i32, i32* %size_field
  %data = load i32 addrspace(3)*, i32 addrspace(3)** %data_field
  %to_size = getelementptr %View, %View* %out, i32 0, i32 0
  %to_data = getelementptr %View, %View* %out, i32 0, i32 1
  store volatile i32 %size, i32* %to_size
  store volatile i32 addrspace(3)* %data, i32 addrspace(3)** %to_data
  ret void
}
; VALUE-LABEL: @kernel_views(
; VALUE: store volatile i32 11,
; VALUE-NEXT: store volatile {{.*}} null,
; VALUE-NEXT: store volatile i32 12,
; VALUE-NEXT: store volatile {{.*}} @b,
define void @kernel_views(%View* %out) {
  call void @by_view(i32 0, i64 1, %View* %out)
  call void @by_view(i32 1, i64 0, %View* %out)
  ret void
}

@single = internal addrspace(1) global i32 addrspace(3)* @a
; VALUE-LABEL: @kernel_single(
; VALUE-NEXT: store volatile i32 7, {{.*}} @a
define void @kernel_single() {
  %p = load i32 addrspace(3)*, i32 addrspace(3)* addrspace(1)* @single
  store volatile i32 7, i32 addrspace(3)* %p
  ret void
}

@model = private constant %View { i32 5, i32 addrspace(3)* @a }
; VALUE-LABEL: @kernel_copy(
; VALUE: store volatile i32 5, {{.*}} @a
define void @kernel_copy() {
  %view = alloca %View, align 8
  %bytes = bitcast %View* %view to i8*
  call void @llvm.memcpy.p0i8.p0i8.i64(i8* align 8 %bytes, i8* bitcast (%View* @model to i8*), i64 16, i1 false)
  %size_field = getelementptr %View, %View* %view, i32 0, i32 0
  %data_field = getelementptr %View, %View* %view, i32 0, i32 1
  %size = load i32, i32* %size_field
  %data = load i32 addrspace(3)*, i32 addrspace(3)** %data_field
  store volatile i32 %size, i32 addrspace(3)* %data
  ret void
}
