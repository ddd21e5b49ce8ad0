; A descriptor's swizzle is seen in IR too.
; RUN: %cases %s %t
; RUN: %repair %t/in.ll %t/out.ll
; RUN: grep '@tile = .*align 512' %t/out.ll
; RUN: sed 's/-9223372036854775808/0/' %t/in.ll > %t/plain.ll
; RUN: %untouched %t/plain.ll | count 1
; RUN: sed 's/store i8 %value/store i8 0/' %t/in.ll > %t/cleared.ll
; RUN: %untouched %t/cleared.ll | count 1

;--- in.ll
@flag = internal addrspace(3) global i32 undef, align 4
@tile = internal addrspace(3) global [8192 x i8] undef, align 128
define internal void @multiply(i64 %descriptor) {
  call void asm sideeffect "wgmma.mma_async.sync.aligned.m64n8k16.f32.f16.f16 {f, f, f, f}, $0, $0, 0, 1, 1, 0, 0;", "l"(i64 %descriptor)
  ret void
}
define void @kernel(i32 %i, i8 %value) {
  %at = getelementptr [8192 x i8], [8192 x i8] addrspace(3)* @tile, i32 0, i32 %i
  store i8 %value, i8 addrspace(3)* %at, align 1
  store volatile i32 1, i32 addrspace(3)* @flag, align 4
  %address = ptrtoint [8192 x i8] addrspace(3)* @tile to i64
  %field = lshr i64 %address, 4
  %descriptor = or i64 %field, -9223372036854775808
  call void @multiply(i64 %descriptor)
  ret void
}
