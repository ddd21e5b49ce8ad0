; A variable that is only ever updated counts on its zero, which undef would not give it.
; RUN: %cases %s %t
; RUN: %untouched %t/updated.ll | FileCheck %s --implicit-check-not=]
; RUN: %repair %t/set.ll %t/out.ll | FileCheck %s --check-prefix=SET --implicit-check-not=]
; RUN: %nvvm --verify %t/out.ll

;--- updated.ll
; CHECK: warning: the shared variable 'counter' is updated and never set{{.*}} [initializer]
@counter = internal addrspace(3) global i32 0, align 4
; CHECK: warning: the shared variable 'lock' is updated and never set{{.*}} [initializer]
@lock = internal addrspace(3) global i32 0, align 4
; CHECK: warning: the shared variable 'sums' is updated and never set{{.*}} [initializer]
@sums = internal addrspace(3) global [32 x float] zeroinitializer, align 4
define internal void @count(i32* %p) {
  %old = atomicrmw add i32* %p, i32 1 monotonic
  ret void
}
define void @kernel(i32 %i) {
  call void @count(i32* addrspacecast (i32 addrspace(3)* @counter to i32*))
  %old = cmpxchg i32 addrspace(3)* @lock, i32 0, i32 1 seq_cst seq_cst
  %own = getelementptr [32 x float], [32 x float] addrspace(3)* @sums, i32 0, i32 %i
  %sum = load float, float addrspace(3)* %own
  %more = fadd float %sum, 1.0
  store float %more, float addrspace(3)* %own
  ret void
}
;--- set.ll
; SET-COUNT-4: note: {{.*}} [initializer]{{[[:space:]].*}}repaired with undef in its place
@cleared = internal addrspace(3) global i32 0, align 4
@exchanged = internal addrspace(3) global i32 0, align 4
@copied = internal addrspace(3) global i32 0, align 4
@by_assembly = internal addrspace(3) global i32 0, align 4
define void @kernel() {
  store i32 0, i32 addrspace(3)* @cleared
  %a = atomicrmw add i32 addrspace(3)* @cleared, i32 1 monotonic
  %b = atomicrmw xchg i32 addrspace(3)* @exchanged, i32 1 monotonic
  %c = load i32, i32 addrspace(3)* @cleared
  store i32 %c, i32 addrspace(3)* @copied
  call void asm sideeffect "st.shared.u32 [$0], 0;", "l"(i32 addrspace(3)* @by_assembly)
  %d = atomicrmw add i32 addrspace(3)* @by_assembly, i32 1 monotonic
  ret void
}
