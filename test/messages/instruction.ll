; With no debug info, a finding of one access points at its instruction.
; RUN: %cases %s %t
; RUN: not %plain-smemfix check %t/in.ll 2>&1 | FileCheck %s
; CHECK: in.ll:12:3: error: the store in 'kernel' reaches 4 bytes at offset 160 of 'tile', which has 128 bytes [out-of-bounds]
; CHECK-NEXT: 12 | store i32 %word, i32 addrspace(3)* %past
; CHECK-NEXT: ^
; CHECK-NEXT: in.ll:3:1: note: declared here
; CHECK-NEXT: 3 | @tile =
; CHECK-NEXT: ^
; CHECK-NEXT: note: that overwrites other shared memory
; CHECK-NEXT: help: correct the index, or make the variable larger

; A comment at either place silences it.
; RUN: sed '/^@tile/s/$/ ; smemfix: ignore[out-of-bounds]/' %t/in.ll > %t/at_declaration.ll
; RUN: %smemfix check %t/at_declaration.ll
; RUN: sed '/store.*past$/s/$/ ; smemfix: ignore[out-of-bounds]/' %t/in.ll > %t/at_access.ll
; RUN: %smemfix check %t/at_access.ll

; Two instructions on one line spoil the count, and then the declaration has to do.
; RUN: sed '/%word =/{N;s/\n//}' %t/in.ll > %t/joined.ll
; RUN: not %smemfix check %t/joined.ll 2>&1 | grep 'joined.ll:3:1: error'

;--- in.ll
@tile = internal addrspace(3) global [32 x i32] undef, align 4
define void @kernel(i32* %in) {
entry:
  ; store i32 0, i32* %in
  %word = load i32, i32* %in
  store i32 %word, i32 addrspace(3)* getelementptr ([32 x i32], [32 x i32] addrspace(3)* @tile, i32 0, i32 1)
  br label %next
next:
  %past = getelementptr [32 x i32], [32 x i32] addrspace(3)* @tile, i32 0, i32 40
  store i32 %word, i32 addrspace(3)* %past
  store i32 0, i32* %in
  ret void
}
