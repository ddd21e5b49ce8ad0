; IR of separate units is known without !llvm.ident.
; RUN: %cases %s %t
; RUN: %untouched %t/flag.ll | FileCheck %s --check-prefix=CLANG
; CLANG: note: {{.*}}'count' is left alone
; CLANG-NEXT: clang accepts this only with -fgpu-rdc
; RUN: %untouched %t/library.ll | FileCheck %s --check-prefix=LIBRARY
; LIBRARY: warning: {{.*}}'table' is left alone
; LIBRARY-NEXT: the module has no kernel

; Rust-CUDA's form is repaired in any unit.
; RUN: %repair %t/rust.ll %t/out.ll
; RUN: grep -F '@dyn = external addrspace(3) global [0 x i8]' %t/out.ll

;--- flag.ll
@count = external addrspace(3) global i32, align 4
define void @kernel() {
  store i32 1, i32 addrspace(3)* @count, align 4
  ret void
}
!llvm.module.flags = !{!0}
!0 = !{i32 1, !"wchar_size", i32 4}
;--- library.ll
@table = external addrspace(3) global [64 x i32], align 4
define i32 @look_up(i32 %i) {
  %at = getelementptr [64 x i32], [64 x i32] addrspace(3)* @table, i32 0, i32 %i
  %value = load i32, i32 addrspace(3)* %at, align 4
  ret i32 %value
}
;--- rust.ll
@dyn = external addrspace(3) global i128
define i128 addrspace(3)* @region() {
  ret i128 addrspace(3)* @dyn
}
