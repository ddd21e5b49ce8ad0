; IR is compiled to be simulated. Its own findings stay, and none comes twice.
; RUN: %cases %s %t
; RUN: not %smemfix check --block=64 --dynamic-bytes=1024 --args= %t/in.ll 2>&1 | FileCheck %s --implicit-check-not=error: --implicit-check-not=warning:
; CHECK-DAG: in.ll:5:1: error: {{.*}}'dyn'{{.*}} [sized-extern]
; CHECK-DAG: error: {{.*}}'fixed.size'{{.*}} [out-of-bounds]
; CHECK-DAG: in.ll:7:1: error: {{.*}}tile[32]{{.*}} [out-of-bounds]

; IR that the back end refuses still has its own findings.
; RUN: not %smemfix check --simulate %t/refused.ll 2>&1 | FileCheck %s --check-prefix=REFUSED
; REFUSED: [sized-extern]
; REFUSED: warning: not checked: its kernels were not simulated; cannot compile it to PTX

;--- in.ll
@tile = internal addrspace(3) global [32 x i32] undef, align 4
@fixed.size = internal addrspace(3) global [4 x i32] undef, align 4
@dyn = external addrspace(3) global i32, align 4
declare i32 @llvm.nvvm.read.ptx.sreg.tid.x()
define void @kernel() {
  %t = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %word = getelementptr [32 x i32], [32 x i32] addrspace(3)* @tile, i32 0, i32 %t
  %past = getelementptr [4 x i32], [4 x i32] addrspace(3)* @fixed.size, i32 0, i32 400
  %own = getelementptr i32, i32 addrspace(3)* @dyn, i32 %t
  store volatile i32 1, i32 addrspace(3)* %past, align 4
  store volatile i32 1, i32 addrspace(3)* %own, align 4
  store volatile i32 1, i32 addrspace(3)* %word, align 4
  ret void
}
;--- refused.ll
@dyn = external addrspace(3) global i32, align 4
declare i32 @llvm.amdgcn.workitem.id.x()
define void @kernel() {
  %t = call i32 @llvm.amdgcn.workitem.id.x()
  store volatile i32 %t, i32 addrspace(3)* @dyn, align 4
  ret void
}
