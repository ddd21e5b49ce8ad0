; Offsets that depend on the path or on the launch. IR reports only what is certain.
; RUN: %cases %s %t
; RUN: %untouched %t/in.ll | FileCheck %s --implicit-check-not=]
; RUN: %smemfix check --disable=misaligned-offset %t/in.ll 2>&1 | count 0

; The others are reported once it is compiled.
; RUN: %llc < %t/in.ll > %t/in.ptx
; RUN: %untouched %t/in.ptx | FileCheck %s --check-prefix=PTX --implicit-check-not=]
; RUN: %simulate --kernel=kernel_after_a_trap_on_its_low_bits %t/in.ptx | FileCheck %s --check-prefix=SIMULATED

;--- in.ll
declare i32 @llvm.nvvm.read.ptx.sreg.tid.x()
define internal void @put_if(i8* %p, i1 %wanted) {
  br i1 %wanted, label %yes, label %no
yes:
  %q = bitcast i8* %p to i64*
  store i64 0, i64* %q, align 8
  br label %no
no:
  ret void
}

; SIMULATED: thread 0 writes 8 bytes at byte 4 of 'after_a_trap_on_its_low_bits'{{.*}} [misaligned-offset]
@after_a_trap_on_its_low_bits = internal addrspace(3) global [64 x i8] undef, align 16
define void @kernel_after_a_trap_on_its_low_bits() {
  %s = addrspacecast [64 x i8] addrspace(3)* @after_a_trap_on_its_low_bits to i8*
  %a = ptrtoint i8* %s to i32
  %low = and i32 %a, 7
  %bad = icmp ne i32 %low, 0
  br i1 %bad, label %yes, label %no
yes:
  call void asm sideeffect "trap\3B", ""()
  br label %no
no:
  %at = getelementptr i8, i8* %s, i32 4
  %word = bitcast i8* %at to i64*
  store i64 0, i64* %word, align 8
  ret void
}

; CHECK: error: {{.*}}'one_thread'{{.*}}at byte 12{{.*}} [misaligned-offset]
; PTX: error: {{.*}}'one_thread'{{.*}} [misaligned-offset]
@one_thread = external addrspace(3) global [0 x i8], align 16
define void @kernel_one_thread() {
  %dyn = addrspacecast [0 x i8] addrspace(3)* @one_thread to i8*
  %t = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %first = icmp eq i32 %t, 0
  br i1 %first, label %yes, label %no
yes:
  %at = getelementptr i8, i8* %dyn, i32 12
  %word = bitcast i8* %at to i64*
  store i64 0, i64* %word, align 8
  br label %no
no:
  ret void
}

; PTX: warning: {{.*}}'one_of_two_pointers'{{.*}} [misaligned-offset]
@one_of_two_pointers = internal addrspace(3) global [64 x i8] undef, align 16
define void @kernel_one_of_two_pointers(i8* %global) {
  %s = addrspacecast [64 x i8] addrspace(3)* @one_of_two_pointers to i8*
  %t = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %first = icmp eq i32 %t, 0
  %p = getelementptr i8, i8* %s, i32 4
  %q = select i1 %first, i8* %p, i8* %global
  %at = getelementptr i8, i8* %q, i32 0
  %word = bitcast i8* %at to i64*
  store i64 0, i64* %word, align 8
  ret void
}

; PTX: warning: {{.*}}'for_some_callers'{{.*}} [misaligned-offset]
@for_some_callers = internal addrspace(3) global [64 x i8] undef, align 16
define void @kernel_for_some_callers() {
  %s = addrspacecast [64 x i8] addrspace(3)* @for_some_callers to i8*
  %p = getelementptr i8, i8* %s, i32 4
  call void @put_if(i8* %p, i1 false)
  call void @put_if(i8* %s, i1 true)
  ret void
}

; CHECK: warning: {{.*}} its offset in 'launch_argument' {{.*}} [misaligned-offset]
; CHECK: a kernel argument moves its offset in steps of 4
@launch_argument = external addrspace(3) global [0 x i8], align 16
define void @kernel_launch_argument(i32 %n) {
  %dyn = addrspacecast [0 x i8] addrspace(3)* @launch_argument to i8*
  %t = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %a = shl i32 %n, 2
  %b = shl i32 %t, 3
  %c = add i32 %a, %b
  %at = getelementptr i8, i8* %dyn, i32 %c
  %word = bitcast i8* %at to i64*
  store i64 0, i64* %word, align 8
  ret void
}
