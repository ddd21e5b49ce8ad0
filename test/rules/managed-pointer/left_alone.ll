; RUN: %cases %s %t
; DEFINE: %{silent} = %untouched %t/in.ll | FileCheck %s --implicit-check-not=]
; CHECK: exit status 0

; A local SAVE variable keeps its own pointer, with its base and without. Only the initialisation moves.
; RUN: %repair %t/saved.ll %t/in.ll | FileCheck %s --check-prefix=MOVED --implicit-check-not=] && %{silent}
; RUN: grep '@_QMmFsubEsaved.managed.ptr = internal global' %t/in.ll
; RUN: sed '/^@_QMmFsubEsaved = /d' %t/saved.ll > %t/baseless.ll
; RUN: %repair %t/baseless.ll %t/in.ll | FileCheck %s --check-prefix=MOVED --implicit-check-not=] && %{silent}
; RUN: grep '@_QMmFsubEsaved.managed.ptr = internal global' %t/in.ll
; MOVED: [managed-pointer]
; MOVED-NEXT: repaired with a later constructor for the initialisation

; A repaired unit, and pointers that are not flang's.
; RUN: %repair %t/definer.ll %t/in.ll && %{silent}
; RUN: sed 's/__nv_managed_data__/.data/' %t/definer.ll > %t/in.ll && %{silent}
; RUN: sed 's/\.managed\.ptr/.pointer/' %t/definer.ll > %t/in.ll && %{silent}

; RUN: %untouched %t/definer.ll --keep=m::g

;--- saved.ll
target triple = "x86_64-unknown-linux-gnu"
@_QMmFsubEsaved = internal global [4 x i32] zeroinitializer
@_QMmFsubEsaved.managed.ptr = internal global i8* null, section "__nv_managed_data__"
@name0 = private constant [15 x i8] c"_QMmFsubEsaved\00"
define i8* @a_0() {
  %p = load i8*, i8** @_QMmFsubEsaved.managed.ptr
  ret i8* %p
}
define internal void @__cudaFortranConstructor() {
  %image = call i8* @_FortranACUFRegisterModule(i8* null)
  call void @_FortranACUFRegisterManagedVariable(i8* %image, i8** @_QMmFsubEsaved.managed.ptr, i8* getelementptr ([15 x i8], [15 x i8]* @name0, i32 0, i32 0), i64 16)
  call void @_FortranACUFInitModule(i8* %image)
  ret void
}
@llvm.global_ctors = appending global [1 x { i32, void ()*, i8* }] [{ i32, void ()*, i8* } { i32 0, void ()* @__cudaFortranConstructor, i8* null }]
declare i8* @_FortranACUFRegisterModule(i8*)
declare void @_FortranACUFRegisterManagedVariable(i8*, i8**, i8*, i64)
declare void @_FortranACUFInitModule(i8*)
;--- definer.ll
target triple = "x86_64-unknown-linux-gnu"
@_QMmEg = global [4 x i32] zeroinitializer
@_QMmEg.managed.ptr = internal global i8* null, section "__nv_managed_data__"
@name0 = private constant [7 x i8] c"_QMmEg\00"
define i8* @a_0() {
  %p = load i8*, i8** @_QMmEg.managed.ptr
  ret i8* %p
}
define internal void @__cudaFortranConstructor() {
  %image = call i8* @_FortranACUFRegisterModule(i8* null)
  call void @_FortranACUFRegisterManagedVariable(i8* %image, i8** @_QMmEg.managed.ptr, i8* getelementptr ([7 x i8], [7 x i8]* @name0, i32 0, i32 0), i64 16)
  call void @_FortranACUFInitModule(i8* %image)
  ret void
}
@llvm.global_ctors = appending global [1 x { i32, void ()*, i8* }] [{ i32, void ()*, i8* } { i32 0, void ()* @__cudaFortranConstructor, i8* null }]
declare i8* @_FortranACUFRegisterModule(i8*)
declare void @_FortranACUFRegisterManagedVariable(i8*, i8**, i8*, i64)
declare void @_FortranACUFInitModule(i8*)
