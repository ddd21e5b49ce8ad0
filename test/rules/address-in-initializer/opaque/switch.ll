; LLVM 21's optimiser makes a table of a switch that picks a shared array.
; RUN: %cases %s %t
; RUN: %llc < %t/table.ll | tee %t/table.ptx | not %assembles

; RUN: %repair %t/table.ll %t/out.ll
; RUN: %llc < %t/out.ll | tee %t/out.ptx | FileCheck %s
; RUN: %assembles %t/out.ptx
; RUN: %opt -O2 -S %t/in.ll | %llc | FileCheck %s
; CHECK-NOT: ld.global
; CHECK: st.shared

; llc declares the arrays only after the table.
; RUN: %untouched %t/table.ptx | FileCheck %s --check-prefix=PTX
; PTX: error: the address of the shared variable 'first' {{.*}} [address-in-initializer]
; PTX: help: {{.*}}give smemfix the IR

;--- table.ll
@first = internal addrspace(3) global i32 undef, align 4
@second = internal addrspace(3) global i32 undef, align 4
@switch.table = private constant [2 x ptr addrspace(3)] [ptr addrspace(3) @first, ptr addrspace(3) @second]
define ptx_kernel void @pick(i32 %which) {
  %entry = getelementptr [2 x ptr addrspace(3)], ptr @switch.table, i32 0, i32 %which
  %p = load ptr addrspace(3), ptr %entry
  store i32 %which, ptr addrspace(3) %p
  ret void
}
;--- in.ll
@first = internal addrspace(3) global i32 undef, align 4
@second = internal addrspace(3) global i32 undef, align 4
@third = internal addrspace(3) global i32 undef, align 4
@fourth = internal addrspace(3) global i32 undef, align 4
define ptx_kernel void @pick(i32 %which) {
entry:
  switch i32 %which, label %never [i32 0, label %done i32 1, label %one i32 2, label %two i32 3, label %three]
one:
  br label %done
two:
  br label %done
three:
  br label %done
never:
  unreachable
done:
  %p = phi ptr addrspace(3) [@first, %entry], [@second, %one], [@third, %two], [@fourth, %three]
  store i32 %which, ptr addrspace(3) %p
  ret void
}
