; MLIR's and older flang's form of the dynamic region.
; RUN: %cases %s %t
; RUN: not %smemfix check %t/in.ll 2>&1 | FileCheck %s --check-prefix=FOUND
; FOUND: error: {{.*}}'dyn' is empty yet accessed{{.*}} [zero-size-definition]
; RUN: %llc < %t/in.ll | FileCheck %s --check-prefix=FAULT
; FAULT: {{^[[:space:]]*}}.shared .align 16 .b8 dyn

; RUN: %repair %t/in.ll %t/out.ll
; RUN: %llc < %t/out.ll | tee %t/out.ptx | FileCheck %s
; RUN: %nvvm --verify %t/out.ll | FileCheck %s
; CHECK: .extern .shared .align 16 .b8 dyn[];
; RUN: %ptxas %t/out.ptx | FileCheck %s --check-prefix=SIZE
; SIZE: 1024 bytes smem

; Through a call and a stack slot, and with a comdat that a declaration cannot have.
; RUN: %repair %t/indirect.ll %t/out.ll
; RUN: %llc < %t/out.ll | FileCheck %s

; RUN: %untouched %t/indirect.ll --relocatable --disable=initializer | FileCheck %s --check-prefix=OPEN
; OPEN: warning: {{.*}} is empty yet accessed
; OPEN-NEXT: unless another unit's definition replaces it
; RUN: %untouched %t/in.ll --keep=dyn | FileCheck %s --check-prefix=KEPT
; KEPT: note: {{.*}}--keep

; An alias must name a definition.
; RUN: %untouched %t/alias.ll | FileCheck %s --check-prefix=ALIAS
; RUN: %untouched %t/alias.ll --dynamic=dyn | FileCheck %s --check-prefix=ALIAS
; ALIAS: warning: {{.*}}'dyn'
; ALIAS: because an alias names it

; A real empty array may be accessed in a loop that never runs; the repair does it no harm.
; RUN: %smemfix check %t/guarded.ll 2>&1 | grep 'warning: .*\[zero-size-definition\]'
; RUN: %repair %t/guarded.ll %t/out.ll

; Or it is never accessed.
; RUN: %untouched %t/empty.ll | FileCheck %s --check-prefix=EMPTY --implicit-check-not=compared
; EMPTY: note: the empty shared variable 'passed' is left alone
; EMPTY-NEXT: note: no access to it can be seen
; EMPTY-NEXT: help: {{.*}}--dynamic=passed
; EMPTY-NEXT: exit status 0

; RUN: %repair %t/empty.ll %t/out.ll --dynamic=passed --dynamic=sized
; RUN: FileCheck %s --check-prefix=FORCED < %t/out.ll
; FORCED: @passed = external {{.*}}[0 x i8], align 4
; FORCED: @sized = external {{.*}}[0 x i8], align 8

;--- in.ll
@dyn = internal addrspace(3) global [0 x i8] undef, align 16
@tile = internal addrspace(3) global [256 x i32] undef, align 4
define void @kernel(i32 %i) {
  %p = getelementptr [0 x i8], [0 x i8] addrspace(3)* @dyn, i32 0, i32 %i
  store volatile i8 1, i8 addrspace(3)* %p
  %q = getelementptr [256 x i32], [256 x i32] addrspace(3)* @tile, i32 0, i32 %i
  store volatile i32 1, i32 addrspace(3)* %q, align 4
  ret void
}
;--- indirect.ll
$dyn = comdat any
@dyn = linkonce_odr addrspace(3) global [0 x i32] zeroinitializer, comdat, align 16
define internal void @write(i32* %p) {
  %slot = alloca i32*
  store i32* %p, i32** %slot
  %q = load i32*, i32** %slot
  store i32 1, i32* %q, align 4
  ret void
}
define void @kernel() {
  call void @write(i32* addrspacecast (i32 addrspace(3)* bitcast ([0 x i32] addrspace(3)* @dyn to i32 addrspace(3)*) to i32*))
  ret void
}
;--- alias.ll
@dyn = internal addrspace(3) global [0 x i8] undef, align 16
@view = internal alias i8, i8 addrspace(3)* getelementptr ([0 x i8], [0 x i8] addrspace(3)* @dyn, i32 0, i32 16)
define void @kernel() {
  store volatile i8 1, i8 addrspace(3)* @view
  ret void
}
;--- guarded.ll
@none = internal addrspace(3) global [0 x i8] undef, align 4
define void @kernel(i1 %any) {
  br i1 %any, label %yes, label %no
yes:
  store i8 1, i8 addrspace(3)* getelementptr ([0 x i8], [0 x i8] addrspace(3)* @none, i32 0, i32 0)
  br label %no
no:
  ret void
}
;--- empty.ll
@compared = internal addrspace(3) global [0 x i8] undef, align 4
@passed = internal addrspace(3) global [0 x i8] undef, align 4
@sized = internal addrspace(3) global i64 undef, align 8
declare void @elsewhere([0 x i8] addrspace(3)*)
declare void @llvm.memset.p3i8.i32(i8 addrspace(3)*, i8, i32, i1)
define void @kernel([0 x i8] addrspace(3)* %other, i1* %out) {
  %same = icmp eq [0 x i8] addrspace(3)* @compared, %other
  store i1 %same, i1* %out
  call void @llvm.memset.p3i8.i32(i8 addrspace(3)* getelementptr ([0 x i8], [0 x i8] addrspace(3)* @compared, i32 0, i32 0), i8 0, i32 0, i1 false)
  call void @elsewhere([0 x i8] addrspace(3)* @passed)
  ret void
}
