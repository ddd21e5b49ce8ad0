; Threads that may have ended before the access. IR reports only what is certain.
; RUN: %cases %s %t
; RUN: %untouched %t/in.ll | FileCheck %s --implicit-check-not=]
; RUN: %smemfix check --disable=out-of-bounds %t/in.ll 2>&1 | count 0

; The others are reported once it is compiled.
; RUN: %llc < %t/in.ll > %t/in.ptx
; RUN: %untouched %t/in.ptx | FileCheck %s --check-prefix=PTX --implicit-check-not=]
; RUN: %simulate --kernel=kernel_after_a_callee_that_may_exit %t/in.ptx | FileCheck %s --check-prefix=SIMULATED

;--- in.ll
declare i32 @llvm.nvvm.read.ptx.sreg.tid.x()
define internal void @put(i8* %base, i32 %offset) {
  %p = getelementptr i8, i8* %base, i32 %offset
  %q = bitcast i8* %p to i64*
  store i64 0, i64* %q, align 8
  ret void
}
declare void @llvm.trap()
define internal void @leave() {
  call void asm sideeffect "exit;", ""()
  ret void
}
define internal void @leave_if(i1 %wanted) {
  br i1 %wanted, label %yes, label %no
yes:
  call void @leave()
  br label %no
no:
  ret void
}

; PTX: warning: {{.*}}'after_an_exit_on_one_path'{{.*}} [out-of-bounds]
@after_an_exit_on_one_path = internal addrspace(3) global [64 x i8] undef, align 16
define void @kernel_after_an_exit_on_one_path() {
  %s = addrspacecast [64 x i8] addrspace(3)* @after_an_exit_on_one_path to i8*
  %t = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %first = icmp eq i32 %t, 0
  br i1 %first, label %yes, label %no
yes:
  call void asm sideeffect "exit\3B", ""()
  br label %no
no:
  %at = getelementptr i8, i8* %s, i32 64
  %word = bitcast i8* %at to i64*
  store i64 0, i64* %word, align 8
  ret void
}

; PTX: warning: {{.*}}'after_a_predicated_trap'{{.*}} [out-of-bounds]
@after_a_predicated_trap = internal addrspace(3) global [64 x i8] undef, align 16
define void @kernel_after_a_predicated_trap() {
  %s = addrspacecast [64 x i8] addrspace(3)* @after_a_predicated_trap to i8*
  %t = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %first = icmp eq i32 %t, 0
  call void asm sideeffect "@$0 trap\3B", "b"(i1 %first)
  %at = getelementptr i8, i8* %s, i32 64
  %word = bitcast i8* %at to i64*
  store i64 0, i64* %word, align 8
  ret void
}

; SIMULATED: warning: thread 1 writes after_a_callee_that_may_exit[8] of 8{{.*}} [out-of-bounds]
@after_a_callee_that_may_exit = internal addrspace(3) global [64 x i8] undef, align 16
define void @kernel_after_a_callee_that_may_exit() {
  %s = addrspacecast [64 x i8] addrspace(3)* @after_a_callee_that_may_exit to i8*
  %t = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %first = icmp eq i32 %t, 0
  call void @leave_if(i1 %first)
  %end = getelementptr i8, i8* %s, i32 64
  call void @put(i8* %end, i32 0)
  ret void
}

; PTX: warning: {{.*}}'after_a_trap_that_seems_to_return'{{.*}} [out-of-bounds]
@after_a_trap_that_seems_to_return = internal addrspace(3) global [64 x i8] undef, align 16
define void @kernel_after_a_trap_that_seems_to_return() {
  %s = addrspacecast [64 x i8] addrspace(3)* @after_a_trap_that_seems_to_return to i8*
  %t = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %first = icmp eq i32 %t, 0
  br i1 %first, label %yes, label %no
yes:
  call void @llvm.trap()
  br label %no
no:
  %at = getelementptr i8, i8* %s, i32 64
  %word = bitcast i8* %at to i64*
  store i64 0, i64* %word, align 8
  ret void
}

; CHECK: error: {{.*}}offset 64{{.*}}'before_an_exit'{{.*}} [out-of-bounds]
; PTX: error: {{.*}}'before_an_exit'{{.*}} [out-of-bounds]
@before_an_exit = internal addrspace(3) global [64 x i8] undef, align 16
define void @kernel_before_an_exit() {
  %s = addrspacecast [64 x i8] addrspace(3)* @before_an_exit to i8*
  %at = getelementptr i8, i8* %s, i32 64
  %word = bitcast i8* %at to i64*
  store i64 0, i64* %word, align 8
  call void @leave()
  ret void
}

; PTX: warning: {{.*}}'after_an_assertion'{{.*}} [out-of-bounds]
@after_an_assertion = internal addrspace(3) global [64 x i8] undef, align 16
define void @kernel_after_an_assertion() {
  %s = addrspacecast [64 x i8] addrspace(3)* @after_an_assertion to i8*
  %t = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %first = icmp eq i32 %t, 0
  br i1 %first, label %good, label %bad
bad:
  call void @llvm.trap()
  unreachable
good:
  %at = getelementptr i8, i8* %s, i32 64
  %word = bitcast i8* %at to i64*
  store i64 0, i64* %word, align 8
  ret void
}
