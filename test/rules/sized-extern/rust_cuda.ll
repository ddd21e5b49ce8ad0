; Rust-CUDA's dynamic shared memory is a sized extern with no alignment of its own.
; RUN: %cases %s %t

; RUN: not %smemfix check %t/in.ll 2>&1 | FileCheck %s --check-prefix=FOUND
; FOUND: in.ll:4:1: error: {{.*}}'_Zcuda_std_dyn_shared' is given 16 static bytes{{.*}} [sized-extern]
; FOUND-NEXT: note: writes past them overwrite
; FOUND-NEXT: help: it needs an unsized declaration, which 'smemfix fix' provides

; RUN: %llc < %t/in.ll | %ptxas | FileCheck %s --check-prefix=FAULT
; RUN: %nvvm %t/in.ll | %ptxas | FileCheck %s --check-prefix=FAULT
; FAULT: Unresolved extern variable '_Zcuda_std_dyn_shared'
; FAULT: 1040 bytes smem

; RUN: %repair %t/in.ll %t/out.ll | FileCheck %s --check-prefix=REPAIRED
; REPAIRED: note: {{.*}} [sized-extern]
; REPAIRED-NEXT: note: {{.*}}; repaired with an unsized declaration

; RUN: %llc < %t/out.ll | tee %t/llc.ptx | FileCheck %s --check-prefix=PTX
; RUN: %nvvm --verify %t/out.ll | tee %t/nvvm.ptx | FileCheck %s --check-prefix=PTX
; PTX: .extern .shared .align 16 .b8 _Zcuda_std_dyn_shared[];

; RUN: %ptxas %t/llc.ptx | FileCheck %s --check-prefix=CLEAN --implicit-check-not=warning
; RUN: %ptxas %t/nvvm.ptx | FileCheck %s --check-prefix=CLEAN --implicit-check-not=warning
; CLEAN: 1024 bytes smem

; The repair is the same as a fix in the source.
; RUN: sed 's/global i128$/global [0 x i128], align 16/; s/i128 addrspace(3)\*/[0 x i128] addrspace(3)*/' %t/in.ll | %llc | diff - %t/llc.ptx

;--- in.ll
@tile = internal addrspace(3) global [256 x i32] undef, align 4
@_Zcuda_std_dyn_shared = external addrspace(3) global i128

define void @kernel(i32* %out, i32 %i) {
  %static = getelementptr [256 x i32], [256 x i32] addrspace(3)* @tile, i32 0, i32 %i
  store volatile i32 1, i32 addrspace(3)* %static, align 4
  %dynamic = getelementptr i32, i32 addrspace(3)* bitcast (i128 addrspace(3)* @_Zcuda_std_dyn_shared to i32 addrspace(3)*), i32 %i
  store volatile i32 2, i32 addrspace(3)* %dynamic, align 4
  %word = load volatile i32, i32 addrspace(3)* %static, align 4
  store i32 %word, i32* %out
  ret void
}
