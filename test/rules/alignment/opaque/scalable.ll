; NVPTX has no scalable vectors, but dead code may. LLVM aborts when it is asked for their size.
; RUN: %cases %s %t
; RUN: %repair %t/in.ll %t/out.ll | FileCheck %s --implicit-check-not=error
; CHECK: 's' is aligned to 1, but the store in 'kernel' needs 4

;--- in.ll
@s = internal addrspace(3) global [64 x i8] undef, align 1
%Two = type { <vscale x 2 x ptr addrspace(3)>, <vscale x 2 x ptr addrspace(3)> }
define internal void @dead(ptr %out) {
  %p = getelementptr <vscale x 4 x i32>, ptr addrspace(3) @s, i32 1
  store i8 0, ptr addrspace(3) getelementptr (i8, ptr addrspace(3) @s, i32 1)
  %before = getelementptr i8, ptr addrspace(3) %p, i32 -1
  store i8 0, ptr addrspace(3) %before
  store <vscale x 4 x i32> zeroinitializer, ptr addrspace(3) @s, align 1
  %v = insertelement <vscale x 2 x ptr addrspace(3)> poison, ptr addrspace(3) @s, i32 1
  %all = shufflevector <vscale x 2 x ptr addrspace(3)> %v, <vscale x 2 x ptr addrspace(3)> poison, <vscale x 2 x i32> zeroinitializer
  %two = insertvalue %Two poison, <vscale x 2 x ptr addrspace(3)> %all, 1
  store %Two %two, ptr %out
  store <vscale x 2 x ptr addrspace(3)> %v, ptr %out
  %back = load <vscale x 2 x ptr addrspace(3)>, ptr %out
  ret void
}
define void @kernel() {
  store i32 0, ptr addrspace(3) @s, align 4
  ret void
}
