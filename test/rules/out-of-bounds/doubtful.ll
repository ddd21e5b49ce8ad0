; Accesses that need not happen, or need not reach the variable. IR reports only what is certain.
; RUN: %cases %s %t
; RUN: %untouched %t/in.ll | FileCheck %s --implicit-check-not=]
; RUN: %smemfix check --disable=out-of-bounds %t/in.ll 2>&1 | count 0

; The others are reported once it is compiled.
; RUN: %llc < %t/in.ll > %t/in.ptx
; RUN: %untouched %t/in.ptx | FileCheck %s --check-prefix=PTX --implicit-check-not=]
; RUN: %simulate --kernel=kernel_in_some_lane --args=ptr,0 %t/in.ptx | FileCheck %s --check-prefix=LAUNCH

;--- in.ll
declare i32 @llvm.nvvm.read.ptx.sreg.tid.x()

; PTX: warning: {{.*}}'one_of_two_pointers'{{.*}} [out-of-bounds]
@one_of_two_pointers = internal addrspace(3) global [64 x i8] undef, align 16
define void @kernel_one_of_two_pointers(i8* %global) {
  %s = addrspacecast [64 x i8] addrspace(3)* @one_of_two_pointers to i8*
  %t = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %first = icmp eq i32 %t, 0
  %end = getelementptr i8, i8* %s, i32 64
  %p = select i1 %first, i8* %end, i8* %global
  %at = getelementptr i8, i8* %p, i32 0
  %word = bitcast i8* %at to i64*
  store i64 0, i64* %word, align 8
  ret void
}

; CHECK: error: {{.*}}offset 64{{.*}}'in_one_thread'{{.*}} [out-of-bounds]
; PTX: error: {{.*}}'in_one_thread'{{.*}} [out-of-bounds]
@in_one_thread = internal addrspace(3) global [64 x i8] undef, align 16
define void @kernel_in_one_thread() {
  %s = addrspacecast [64 x i8] addrspace(3)* @in_one_thread to i8*
  %t = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %first = icmp eq i32 %t, 0
  br i1 %first, label %yes, label %no
yes:
  %at = getelementptr i8, i8* %s, i32 64
  %word = bitcast i8* %at to i64*
  store i64 0, i64* %word, align 8
  br label %no
no:
  ret void
}

; PTX: warning: {{.*}}'for_some_launches'{{.*}} [out-of-bounds]
@for_some_launches = internal addrspace(3) global [64 x i8] undef, align 16
define void @kernel_for_some_launches(i32 %n) {
  %s = addrspacecast [64 x i8] addrspace(3)* @for_some_launches to i8*
  %many = icmp sgt i32 %n, 32
  br i1 %many, label %yes, label %no
yes:
  %at = getelementptr i8, i8* %s, i32 64
  %word = bitcast i8* %at to i64*
  store i64 0, i64* %word, align 8
  br label %no
no:
  ret void
}

; PTX: warning: {{.*}}'where_a_case_falls_through'{{.*}} [out-of-bounds]
@where_a_case_falls_through = internal addrspace(3) global [64 x i8] undef, align 16
define void @kernel_where_a_case_falls_through(i32 %n) {
  %s = addrspacecast [64 x i8] addrspace(3)* @where_a_case_falls_through to i8*
  switch i32 %n, label %none [i32 2, label %two i32 1, label %one]
two:
  br label %one
one:
  %at = getelementptr i8, i8* %s, i32 64
  %word = bitcast i8* %at to i64*
  store i64 0, i64* %word, align 8
  br label %none
none:
  ret void
}

; PTX: error: {{.*}}'under_a_predicate'{{.*}} [out-of-bounds]
@under_a_predicate = internal addrspace(3) global [64 x i8] undef, align 16
define void @kernel_under_a_predicate() {
  %s = addrspacecast [64 x i8] addrspace(3)* @under_a_predicate to i8*
  %t = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %first = icmp eq i32 %t, 0
  %end = getelementptr i8, i8* %s, i32 64
  call void asm sideeffect "@$0 st.u8 [$1], 0\3B", "b,l"(i1 %first, i8* %end)
  ret void
}

; No finding.
@in_a_lane_that_was_replaced = internal addrspace(3) global [64 x i8] undef, align 16
define void @kernel_in_a_lane_that_was_replaced(i8* %global, i32 %n) {
  %s = addrspacecast [64 x i8] addrspace(3)* @in_a_lane_that_was_replaced to i8*
  %end = getelementptr i8, i8* %s, i32 64
  %v = insertelement <2 x i8*> undef, i8* %end, i32 %n
  %w = insertelement <2 x i8*> %v, i8* %global, i32 0
  %p = extractelement <2 x i8*> %w, i32 0
  %at = getelementptr i8, i8* %p, i32 0
  %word = bitcast i8* %at to i64*
  store i64 0, i64* %word, align 8
  ret void
}

; LAUNCH: thread 0 writes in_some_lane[8] of 8{{.*}} [out-of-bounds]
@in_some_lane = internal addrspace(3) global [64 x i8] undef, align 16
define void @kernel_in_some_lane(i8* %global, i32 %n) {
  %s = addrspacecast [64 x i8] addrspace(3)* @in_some_lane to i8*
  %end = getelementptr i8, i8* %s, i32 64
  %v = insertelement <2 x i8*> undef, i8* %end, i32 0
  %w = insertelement <2 x i8*> %v, i8* %global, i32 1
  %p = extractelement <2 x i8*> %w, i32 %n
  %at = getelementptr i8, i8* %p, i32 0
  %word = bitcast i8* %at to i64*
  store i64 0, i64* %word, align 8
  ret void
}
