; RUN: %cases %s %t
; RUN: %llc < %t/held.ll | %ptxas | FileCheck %s --check-prefix=FAULT
; FAULT: {{error|fatal}}
; RUN: %untouched %t/held.ll | FileCheck %s
; CHECK: error: the address of the shared variable 'tile' is in the initializer of 'descriptor' [address-in-initializer]
; CHECK-NEXT: note: ptxas rejects that
; CHECK-NEXT: help: assign it at run time
; CHECK-NEXT: exit status 1

; RUN: %untouched %t/listed.ll | FileCheck %s --check-prefix=SILENT
; SILENT-NOT: [
; SILENT: exit status 0
; RUN: %llc < %t/listed.ll | %ptxas | FileCheck %s --check-prefix=ASSEMBLES
; ASSEMBLES: Used {{[0-9]+}} registers

;--- held.ll
@tile = addrspace(3) global [8 x i32] undef, align 4
@descriptor = addrspace(1) global { i32*, i64 } { i32* addrspacecast (i32 addrspace(3)* getelementptr ([8 x i32], [8 x i32] addrspace(3)* @tile, i32 0, i32 2) to i32*), i64 6 }
;--- listed.ll
@tile = internal addrspace(3) global i8 undef, align 4
@pointer = addrspace(1) global i8* null
@llvm.used = appending global [1 x i8*] [i8* addrspacecast (i8 addrspace(3)* @tile to i8*)], section "llvm.metadata"
define void @kernel() {
  store i8* addrspacecast (i8 addrspace(3)* @tile to i8*), i8* addrspace(1)* @pointer
  ret void
}
