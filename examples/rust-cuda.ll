; A kernel as Rust-CUDA emits it: a 1 KiB static array, and dynamic shared memory declared as an i128.
; Launched with 256 threads and 1024 dynamic bytes, it should copy 0 to 255 into `out`.
target datalayout = "e-i64:64-i128:128-v16:16-v32:32-n16:32:64"
target triple = "nvptx64-nvidia-cuda"

@tile = internal addrspace(3) global [256 x i32] undef, align 4
@_Zcuda_std_dyn_shared = external addrspace(3) global i128

declare i32 @llvm.nvvm.read.ptx.sreg.tid.x()

define ptx_kernel void @kernel(ptr %out) {
  %t = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %static = getelementptr i32, ptr addrspace(3) @tile, i32 %t
  %dynamic = getelementptr i32, ptr addrspace(3) @_Zcuda_std_dyn_shared, i32 %t
  store i32 %t, ptr addrspace(3) %static, align 4
  call void asm sideeffect "bar.sync 0;", "~{memory}"()
  store i32 -1, ptr addrspace(3) %dynamic, align 4
  call void asm sideeffect "bar.sync 0;", "~{memory}"()
  %word = load i32, ptr addrspace(3) %static, align 4
  %slot = getelementptr i32, ptr %out, i32 %t
  store i32 %word, ptr %slot, align 4
  ret void
}

!nvvmir.version = !{!0}
!0 = !{i32 2, i32 0}
