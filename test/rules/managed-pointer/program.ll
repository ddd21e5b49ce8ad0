; Two units are linked in either order, and run. Both must see one g, and the second its h.
; RUN: %cases %s %t
; RUN: %cc -c %S/Inputs/runtime.c -o %t/runtime.o

; DEFINE: %{compile} = %llvm-bin/llc -filetype=obj -relocation-model=pic
; DEFINE: %{check} = \
; DEFINE:   for unit in first second; do \
; DEFINE:     %{compile} $unit.ll -o $unit.o && \
; DEFINE:     %repair $unit.ll fixed.ll && %{compile} fixed.ll -o fixed-$unit.o || exit; \
; DEFINE:   done && \
; DEFINE:   %cc first.o second.o runtime.o && not ./a.out && \
; DEFINE:   %cc second.o first.o runtime.o && not ./a.out && \
; DEFINE:   %cc fixed-first.o fixed-second.o runtime.o && ./a.out && \
; DEFINE:   %cc fixed-second.o fixed-first.o runtime.o && ./a.out
; RUN: cd %t
; RUN: %{check}

; The same with a common variable, a user from which -O2 took the declaration, and the other suffix.
; RUN: sed -i 's/^@_QMmEg = global/@_QMmEg = common global/; /^@_QMmEg = external/d; s/\.managed\.ptr/XmanagedXptr/' first.ll second.ll
; RUN: %{check}

; A unit with no managed variable must not initialise early either.
; RUN: %{compile} bystander.ll -o bystander.o
; RUN: %cc bystander.o fixed-first.o fixed-second.o runtime.o && not ./a.out
; RUN: %repair bystander.ll fixed.ll && %{compile} fixed.ll -o bystander.o
; RUN: %cc bystander.o fixed-first.o fixed-second.o runtime.o && ./a.out

; A program in which only some units are repaired is reported.
; RUN: %repair first.ll fixed-first.ll
; RUN: %repair second.ll fixed-second.ll
; RUN: status=0; %smemfix check fixed-first.ll second.ll 2> message || status=$?; test $status = 1
; RUN: grep -A2 error: message | grep 'note: repaired and unrepaired units are mixed' | count 1
; RUN: status=0; %smemfix check first.ll fixed-second.ll 2> message || status=$?; test $status = 1
; RUN: grep -A2 error: message | grep 'note: repaired and unrepaired units are mixed' | count 1
; RUN: %smemfix check fixed-first.ll fixed-second.ll 2>&1 | count 0

;--- first.ll
target triple = "x86_64-unknown-linux-gnu"
@_QMmEg = global [4 x i32] zeroinitializer
@_QMmEg.managed.ptr = internal global i8* null, section "__nv_managed_data__"
@name0 = private constant [7 x i8] c"_QMmEg\00"
define i8* @g_in_first() {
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
;--- second.ll
target triple = "x86_64-unknown-linux-gnu"
@_QMmEg = external global [4 x i32]
@_QMmEg.managed.ptr = internal global i8* null, section "__nv_managed_data__"
@name0 = private constant [7 x i8] c"_QMmEg\00"
define i8* @g_in_second() {
  %p = load i8*, i8** @_QMmEg.managed.ptr
  ret i8* %p
}
@_QMnEh = global [4 x i32] zeroinitializer
@_QMnEh.managed.ptr = internal global i8* null, section "__nv_managed_data__"
@name1 = private constant [7 x i8] c"_QMnEh\00"
define i8* @h_in_second() {
  %p = load i8*, i8** @_QMnEh.managed.ptr
  ret i8* %p
}
define internal void @__cudaFortranConstructor() {
  %image = call i8* @_FortranACUFRegisterModule(i8* null)
  call void @_FortranACUFRegisterManagedVariable(i8* %image, i8** @_QMmEg.managed.ptr, i8* getelementptr ([7 x i8], [7 x i8]* @name0, i32 0, i32 0), i64 16)
  call void @_FortranACUFRegisterManagedVariable(i8* %image, i8** @_QMnEh.managed.ptr, i8* getelementptr ([7 x i8], [7 x i8]* @name1, i32 0, i32 0), i64 16)
  call void @_FortranACUFInitModule(i8* %image)
  ret void
}
@llvm.global_ctors = appending global [1 x { i32, void ()*, i8* }] [{ i32, void ()*, i8* } { i32 0, void ()* @__cudaFortranConstructor, i8* null }]
declare i8* @_FortranACUFRegisterModule(i8*)
declare void @_FortranACUFRegisterManagedVariable(i8*, i8**, i8*, i64)
declare void @_FortranACUFInitModule(i8*)
;--- bystander.ll
target triple = "x86_64-unknown-linux-gnu"
define internal void @__cudaFortranConstructor() {
  %image = call i8* @_FortranACUFRegisterModule(i8* null)
  call void @_FortranACUFInitModule(i8* %image)
  ret void
}
@llvm.global_ctors = appending global [1 x { i32, void ()*, i8* }] [{ i32, void ()*, i8* } { i32 0, void ()* @__cudaFortranConstructor, i8* null }]
declare i8* @_FortranACUFRegisterModule(i8*)
declare void @_FortranACUFInitModule(i8*)
