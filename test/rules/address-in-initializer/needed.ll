; Tables that someone may need as they are.
; RUN: %cases %s %t
; RUN: %untouched %t/in.ll | FileCheck %s --implicit-check-not=]

;--- in.ll
@a = addrspace(3) global i32 undef, align 4
declare void @elsewhere(i32 addrspace(3)**)
; CHECK-COUNT-6: error: {{.*}} [address-in-initializer]{{[[:space:]].*[[:space:]]+}}help: assign it at run time
@written = internal global i32 addrspace(3)* @a
@passed = internal constant i32 addrspace(3)* @a
@halved = internal constant i32 addrspace(3)* @a
@set_by_the_host = internal externally_initialized global i32 addrspace(3)* @a
@exported = constant i32 addrspace(3)* @a
@listed = internal constant i32 addrspace(3)* @a
@list = constant [1 x i32 addrspace(3)**] [i32 addrspace(3)** @listed]
define void @kernel() {
  store i32 addrspace(3)* null, i32 addrspace(3)** @written
  call void @elsewhere(i32 addrspace(3)** @passed)
  %half = load volatile i32, i32* getelementptr (i32, i32* bitcast (i32 addrspace(3)** @halved to i32*), i32 1)
  %p = load volatile i32 addrspace(3)*, i32 addrspace(3)** @set_by_the_host
  ret void
}
