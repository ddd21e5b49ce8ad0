; Constant offsets outside the variable.
; RUN: %cases %s %t
; RUN: %untouched %t/in.ll | FileCheck %s --implicit-check-not=]
; RUN: %smemfix check --disable=out-of-bounds %t/in.ll 2>&1 | count 0

;--- in.ll
declare void @llvm.memset.p0i8.i32(i8*, i8, i32, i1)
define internal void @put(i8* %base, i32 %offset) {
  %p = getelementptr i8, i8* %base, i32 %offset
  %q = bitcast i8* %p to i64*
  store i64 0, i64* %q, align 8
  ret void
}

; CHECK: error: {{.*}}reaches 8 bytes at offset 64 of 'past_the_end', which has 64 bytes{{.*}} [out-of-bounds]
@past_the_end = internal addrspace(3) global [64 x i8] undef, align 16
define void @kernel_past_the_end() {
  %s = addrspacecast [64 x i8] addrspace(3)* @past_the_end to i8*
  %at = getelementptr i8, i8* %s, i32 64
  %word = bitcast i8* %at to i64*
  store i64 0, i64* %word, align 8
  ret void
}

; CHECK: error: {{.*}}offset -8{{.*}}'before_the_start'{{.*}} [out-of-bounds]
@before_the_start = internal addrspace(3) global [64 x i8] undef, align 16
define void @kernel_before_the_start() {
  %s = addrspacecast [64 x i8] addrspace(3)* @before_the_start to i8*
  %at = getelementptr i8, i8* %s, i32 -8
  %word = bitcast i8* %at to i64*
  store i64 0, i64* %word, align 8
  ret void
}

; CHECK: error: {{.*}}offset 60{{.*}}'across_the_end'{{.*}} [out-of-bounds]
@across_the_end = internal addrspace(3) global [64 x i8] undef, align 16
define void @kernel_across_the_end() {
  %s = addrspacecast [64 x i8] addrspace(3)* @across_the_end to i8*
  %at = getelementptr i8, i8* %s, i32 60
  %word = bitcast i8* %at to i64*
  store i64 0, i64* %word, align 4
  ret void
}

; CHECK: error: {{.*}}'a_load'{{.*}} [out-of-bounds]
; CHECK: reads other shared memory
@a_load = internal addrspace(3) global [64 x i8] undef, align 16
define void @kernel_a_load() {
  %s = addrspacecast [64 x i8] addrspace(3)* @a_load to i8*
  %end = getelementptr i8, i8* %s, i32 64
  %byte = load i8, i8* %end
  ret void
}

; CHECK: error: {{.*}}offset 72{{.*}}'among_good_ones'{{.*}} [out-of-bounds]
@among_good_ones = internal addrspace(3) global [64 x i8] undef, align 16
define void @kernel_among_good_ones() {
  %s = addrspacecast [64 x i8] addrspace(3)* @among_good_ones to i8*
  %a = getelementptr i8, i8* %s, i32 72
  %b = getelementptr i8, i8* %s, i32 8
  store i8 0, i8* %s
  store i8 0, i8* %a
  store i8 0, i8* %b
  ret void
}

; CHECK: error: the store in 'put'{{.*}}'in_a_callee'{{.*}} [out-of-bounds]
@in_a_callee = internal addrspace(3) global [64 x i8] undef, align 16
define void @kernel_in_a_callee() {
  %s = addrspacecast [64 x i8] addrspace(3)* @in_a_callee to i8*
  %end = getelementptr i8, i8* %s, i32 64
  call void @put(i8* %end, i32 0)
  ret void
}

; CHECK: error: {{.*}}65 bytes at offset 0{{.*}}'by_memset'{{.*}} [out-of-bounds]
@by_memset = internal addrspace(3) global [64 x i8] undef, align 16
define void @kernel_by_memset() {
  %s = addrspacecast [64 x i8] addrspace(3)* @by_memset to i8*
  call void @llvm.memset.p0i8.i32(i8* %s, i8 0, i32 65, i1 false)
  ret void
}

; CHECK: error: {{.*}}128 bytes{{.*}}'bulk_copy'{{.*}} [out-of-bounds]
@bulk_copy = internal addrspace(3) global [64 x i8] undef, align 16
define void @kernel_bulk_copy(i8* %global) {
  %s = addrspacecast [64 x i8] addrspace(3)* @bulk_copy to i8*
  call void asm sideeffect "cp.async.bulk.global.shared::cta.bulk_group [$0], [$1], 128\3B", "l,l"(i8* %global, i8* %s)
  ret void
}
